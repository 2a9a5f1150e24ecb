//! The scheduler.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

use ballista_core::error::Result;
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::{SchedulerConfig, TaskDistributionPolicy};
use ballista_scheduler::scheduler_process::{create_scheduler, start_grpc_service_with_listener};
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use siltstone_cluster::{Address, Codec, MOST_MESSAGE_BYTES, Token};
use tokio::net::TcpListener;

use crate::executor::HEARTBEAT_SECONDS;
use crate::gate::{self, BEHIND_GATE};
use crate::state::Guarded;

/// How long a client has to read a result.
const RESULT_SECONDS: u64 = 3600;

#[derive(clap::Args)]
pub struct Options {
    /// The address to listen on
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    pub bind: IpAddr,
    /// The port for clients and executors
    #[arg(long, default_value_t = Address::DEFAULT_PORT)]
    port: u16,
    /// The name by which executors reach this machine [default: the address that it listens on]
    #[arg(long, value_name = "HOST")]
    advertise: Option<String>,
    /// After how long a silent executor's tasks go to the others
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    #[arg(value_parser = clap::value_parser!(u64).range(3 * HEARTBEAT_SECONDS..=86_400))]
    executor_timeout: u64,
}

pub async fn run(options: Options, token: Option<Token>) -> Result<()> {
    let listener = TcpListener::bind((options.bind, options.port)).await?;
    let address = listener.local_addr()?;
    let config = SchedulerConfig {
        bind_host: options.bind.to_string(),
        bind_port: address.port(),
        external_host: crate::advertised(options.advertise, options.bind)?,
        task_distribution: TaskDistributionPolicy::RoundRobin,
        executor_timeout_seconds: options.executor_timeout,
        no_executors_grace_period_seconds: options.executor_timeout,
        expire_dead_executor_interval_seconds: HEARTBEAT_SECONDS,
        finished_job_data_clean_up_interval_seconds: RESULT_SECONDS,
        // A finished job's plan names all its files, and only its client still asks for it.
        finished_job_state_clean_up_interval_seconds: 60,
        grpc_server_max_decoding_message_size: MOST_MESSAGE_BYTES,
        grpc_server_max_encoding_message_size: MOST_MESSAGE_BYTES,
        grpc_client_max_message_size: MOST_MESSAGE_BYTES,
        override_physical_codec: Some(Arc::new(Codec::default())),
        override_create_grpc_client_endpoint: token.as_ref().map(Token::signer),
        ..SchedulerConfig::default()
    };
    let cluster = BallistaCluster::new_from_config(&config).await?;
    let (to_cancel, mut lost_jobs) = tokio::sync::mpsc::unbounded_channel();
    let cluster = BallistaCluster::new(Arc::new(Guarded::new(cluster.cluster_state(), to_cancel)), cluster.job_state());
    let scheduler = create_scheduler::<LogicalPlanNode, PhysicalPlanNode>(cluster, Arc::new(config)).await?;
    tracing::info!("the scheduler listens on {address}");
    let cancel_lost_jobs = async {
        while let Some(job) = lost_jobs.recv().await {
            tracing::warn!("job {job} has lost finished work with an executor; its client will begin it again");
            scheduler.cancel_job(job).await?;
        }
        Ok(())
    };
    let serve = async {
        let Some(token) = token else { return start_grpc_service_with_listener(listener, scheduler.clone()).await };
        let inner = TcpListener::bind((BEHIND_GATE, 0)).await?;
        let routes = [("/", inner.local_addr()?.port())];
        let gate = gate::serve(listener, token, &routes);
        tokio::try_join!(start_grpc_service_with_listener(inner, scheduler.clone()), gate).map(drop)
    };
    tokio::try_join!(serve, cancel_lost_jobs).map(drop)
}
