//! The `siltstone-cluster` command: Ballista's scheduler and executor, with Siltstone's codec.

mod conf;
mod executor;
mod gate;
mod scheduler;
mod state;
mod task;

use std::net::IpAddr;
use std::process::ExitCode;

use ballista_core::error::BallistaError;
use clap::Parser;
use siltstone::{Class, Error};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The last part would warn of every stage, since executors send no metrics.
const LOGGED: &str = "warn,siltstone=info,ballista_scheduler::state::execution_stage=error";

/// Run Siltstone's statements on several machines, through Apache DataFusion Ballista.
///
/// To listen on more than loopback, all processes and clients need the same SILTSTONE_CLUSTER_TOKEN.
/// RUST_LOG sets what is logged.
#[derive(Parser)]
#[command(name = "siltstone-cluster", version, max_term_width = 110)]
enum Role {
    /// Take the clients' plans, and hand their tasks to the executors
    Scheduler(scheduler::Options),
    /// Read and write files, with the logins of this process's environment and settings
    Executor(executor::Options),
}

#[tokio::main]
async fn main() -> ExitCode {
    let role = Role::parse();
    env_logger::Builder::from_env(env_logger::Env::default().default_filter_or(LOGGED)).init();
    let Err(error) = run(role).await else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

async fn run(role: Role) -> siltstone::Result<()> {
    let (ended, help) = match role {
        Role::Scheduler(options) => {
            let token = gate::token_for(options.bind)?;
            (scheduler::run(options, token).await, "check that --bind is this machine's and --port is free")
        }
        Role::Executor(options) => {
            let (token, logins) = (gate::token_for(options.bind)?, options.settings.logins()?);
            (
                executor::run(options, token, logins).await,
                "check that the scheduler is running, with the same token, and the ports are free",
            )
        }
    };
    ended.map_err(|reason| Error::new(Class::SILTSTONE_CLUSTER_FAILED, reason.to_string()).with_help(help))
}

/// The name by which other processes reach one that listens on `bind`.
fn advertised(given: Option<String>, bind: IpAddr) -> Result<String, BallistaError> {
    match given {
        Some(host) => Ok(host),
        None if bind.is_unspecified() => Err(BallistaError::Configuration(format!("--bind {bind} needs --advertise"))),
        None => Ok(url_host(bind)),
    }
}

fn url_host(address: IpAddr) -> String {
    if address.is_ipv6() { format!("[{address}]") } else { address.to_string() }
}
