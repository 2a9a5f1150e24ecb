//! An executor.

use std::net::{IpAddr, Ipv4Addr};
use std::num::NonZeroU16;
use std::sync::Arc;

use ballista_core::error::Result;
use ballista_core::extension::SessionConfigExt;
use ballista_core::utils::default_config_producer;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use siltstone::wire::Logins;
use siltstone_cluster::{Address, Codec, MOST_MESSAGE_BYTES, Token};
use tokio::net::TcpListener;

use crate::conf::Conf;
use crate::gate::{self, BEHIND_GATE};
use crate::task::Engine;

pub const HEARTBEAT_SECONDS: u64 = 1;
const TASK_SERVICE: &str = "/ballista.protobuf.ExecutorGrpc/";

#[derive(clap::Args)]
pub struct Options {
    /// The scheduler's address
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:50050")]
    scheduler: Address,
    /// The address to listen on
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    pub bind: IpAddr,
    /// The port from which clients and other executors fetch rows
    #[arg(long, default_value_t = 50051)]
    port: u16,
    /// The port at which the scheduler hands over tasks; with a token it is on loopback, behind --port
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
    #[command(flatten)]
    pub settings: Conf,
}

pub async fn run(options: Options, token: Option<Token>, logins: Logins) -> Result<()> {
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
        override_physical_codec: Some(Arc::new(Codec::new(logins))),
        override_execution_engine: Some(Arc::new(Engine::default())),
        ..ExecutorProcessConfig::default()
    };
    match token {
        Some(token) => run_behind_gate(config, TcpListener::bind((options.bind, options.port)).await?, token).await,
        None => start_executor_process(Arc::new(config)).await,
    }
}

async fn run_behind_gate(open: ExecutorProcessConfig, listener: TcpListener, token: Token) -> Result<()> {
    let rows_port = TcpListener::bind((BEHIND_GATE, 0)).await?.local_addr()?.port();
    let (routes, signer) = ([(TASK_SERVICE, open.grpc_port), ("/", rows_port)], token.signer());
    let config = ExecutorProcessConfig {
        bind_host: BEHIND_GATE.to_string(),
        // Ballista advertises the ports that it listens on. After the slash they become a URL's path, which no client sends.
        external_host: open.external_host.as_ref().map(|host| format!("{host}:{}/", open.port)),
        port: rows_port,
        override_create_grpc_client_endpoint: Some(token.signer()),
        // For the rows that a task fetches from other executors.
        override_config_producer: Some(Arc::new(move || {
            default_config_producer().with_ballista_override_create_grpc_client_endpoint(signer.clone())
        })),
        ..open
    };
    tokio::select! {
        ended = start_executor_process(Arc::new(config)) => ended,
        ended = gate::serve(listener, token, &routes) => ended,
    }
}
