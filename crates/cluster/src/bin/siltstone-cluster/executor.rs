//! An executor.

use std::net::{IpAddr, Ipv4Addr};
use std::num::NonZeroU16;
use std::sync::Arc;

use ballista_core::error::Result;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use siltstone_cluster::{Address, Codec, MOST_MESSAGE_BYTES};

use crate::task::Engine;

pub const HEARTBEAT_SECONDS: u64 = 1;

#[derive(clap::Args)]
pub struct Options {
    /// The scheduler's address
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:50050")]
    scheduler: Address,
    /// The address to listen on
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    bind: IpAddr,
    /// The port from which clients and other executors fetch rows
    #[arg(long, default_value_t = 50051)]
    port: u16,
    /// The port at which the scheduler hands over tasks
    #[arg(long, value_name = "PORT", default_value_t = 50052)]
    task_port: u16,
    /// The name by which the others reach this machine [default: the address that it listens on]
    #[arg(long, value_name = "HOST")]
    advertise: Option<String>,
    /// How many tasks run at once [default: one for each core]
    #[arg(long)]
    tasks: Option<NonZeroU16>,
    /// The folder for shuffled and spilled rows [default: a temporary one]
    #[arg(long, value_name = "DIR")]
    work_dir: Option<String>,
}

pub async fn run(options: Options) -> Result<()> {
    tracing::info!("the executor joins the scheduler at {}", options.scheduler);
    let config = ExecutorProcessConfig {
        bind_host: crate::url_host(options.bind),
        external_host: Some(crate::advertised(options.advertise, options.bind)?),
        port: options.port,
        grpc_port: options.task_port,
        scheduler_host: options.scheduler.host,
        scheduler_port: options.scheduler.port,
        vcores: options.tasks.map_or(0, |tasks| tasks.get().into()),
        work_dir: options.work_dir,
        executor_heartbeat_interval_seconds: HEARTBEAT_SECONDS,
        grpc_max_decoding_message_size: MOST_MESSAGE_BYTES,
        grpc_max_encoding_message_size: MOST_MESSAGE_BYTES,
        override_physical_codec: Some(Arc::new(Codec::default())),
        override_execution_engine: Some(Arc::new(Engine::default())),
        ..ExecutorProcessConfig::default()
    };
    start_executor_process(Arc::new(config)).await
}
