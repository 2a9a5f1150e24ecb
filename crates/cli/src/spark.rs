//! `serve` and `submit`.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use siltstone::{Class, Error, Plan, Result};
use siltstone_connect::{Server, ServerOptions, Tls};

use crate::args::{Serve, Shared, Submit};
use crate::messages;

/// Spark's own variables.
const TOKEN_VARIABLE: &str = "SPARK_CONNECT_AUTHENTICATE_TOKEN";
const WORKER_PYTHON_VARIABLE: &str = "PYSPARK_PYTHON";
const DRIVER_PYTHON_VARIABLE: &str = "PYSPARK_DRIVER_PYTHON";
/// It hands `submit`'s options to Python. Arguments would show a secret in the list of processes for as long as the job runs.
const JOB_VARIABLE: &str = "SILTSTONE_SUBMIT";

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Starts a server whose warnings go to standard error, and whose dry runs go to standard output.
pub fn start_server(
    warehouse: Option<String>,
    conf: Vec<(String, String)>,
    cluster: Option<&str>,
    options: ServerOptions,
) -> Result<Server> {
    let builder = siltstone_connect::spark_defaults().on_warning(messages::warning);
    Server::start(crate::configured(builder, warehouse, conf, cluster)?, options)
}

pub fn print_plan(plan: &Plan) {
    writeln!(anstream::stdout(), "{}\n", messages::coloured(&plan.to_string())).ok();
}

/// Returns when the process is told to end.
pub fn serve(shared: Shared, Serve { host, port, token, tls_cert, tls_key }: Serve, python: &str) -> Result<()> {
    let read = |path: &Path| std::fs::read(path).map_err(|error| Error::wrap(error).context(path.display()));
    let tls = tls_cert
        .zip(tls_key)
        .map(|(certificate, key)| Ok::<_, Error>(Tls { certificate: read(&certificate)?, key: read(&key)? }));
    let (token, python) =
        (token.or(variable(TOKEN_VARIABLE)), variable(WORKER_PYTHON_VARIABLE).unwrap_or(python.to_owned()));
    let options = ServerOptions { host, port, token, tls: tls.transpose()?, python, dry_run: None };

    let signals = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::wrap)?;
    let told_to_end = signals.block_on(async { listen_for_end() }).map_err(Error::wrap)?;
    let server = start_server(shared.warehouse, shared.conf, shared.cluster.as_deref(), options)?;
    let outcome = writeln!(std::io::stdout(), "{}", server.address()).map(|()| signals.block_on(told_to_end));
    server.stop();
    outcome.map_err(Error::wrap)
}

#[cfg(unix)]
fn listen_for_end() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn listen_for_end() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

/// Hands the process over to Python, which embeds the server. It returns only if that fails.
pub fn submit(shared: Shared, job: Submit, python: &str) -> Error {
    let python = variable(DRIVER_PYTHON_VARIABLE).or(variable(WORKER_PYTHON_VARIABLE)).unwrap_or(python.to_owned());
    let options = serde_json::json!({
        "warehouse": shared.warehouse,
        "conf": shared.conf,
        "cluster": shared.cluster,
        "dryRun": job.dry_run,
        "pyFiles": job.py_files,
    });
    let mut command = Command::new(&python);
    command.args(["-m", "siltstone.spark.submit", JOB_VARIABLE]).args(job.job).env(JOB_VARIABLE, options.to_string());
    #[cfg(unix)]
    let failure = std::os::unix::process::CommandExt::exec(&mut command);
    #[cfg(not(unix))]
    let failure =
        command.status().map_or_else(|failure| failure, |status| std::process::exit(status.code().unwrap_or(1)));
    Error::new(Class::SILTSTONE_INVALID_CALL, format!("cannot start {python}: {failure}")).with_help(format!(
        "install Siltstone's package with its extra `spark`, or name a Python that has it in {WORKER_PYTHON_VARIABLE}"
    ))
}
