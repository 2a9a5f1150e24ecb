//! The `siltstone` command, as a library so that the Python package can offer it too.

mod args;
mod commands;
mod follow;
mod messages;
mod prompt;
mod results;
mod script;
mod signals;
mod spark;
mod summaries;
mod write;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::time::Duration;

use clap::CommandFactory;
use siltstone::{Error, ErrorKind, Result, Session, SessionBuilder};
pub use spark::{print_plan, start_server};
use tokio::runtime::Runtime;

use crate::args::{Arguments, Command, TableCommand};
use crate::commands::App;

/// Planning recurses over expressions and schemas, as deep as their limits allow.
const STACK_SIZE: usize = 16 << 20;
/// How long interrupted work has to stop and clean up before the process ends regardless.
const GRACE: Duration = Duration::from_secs(2);

/// The exit status. Wrong usage, which is 2, comes from clap.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Done = 0,
    Failed = 1,
    FoundChanges = 3,
    Interrupted = 130,
    Terminated = 143,
}

/// A runtime on which the engine can run.
pub fn runtime() -> Result<Runtime> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.enable_all().thread_name("siltstone").thread_stack_size(STACK_SIZE).build().map_err(Error::wrap)
}

/// The session that the options of every command describe.
pub fn configured(
    builder: SessionBuilder,
    warehouse: Option<String>,
    conf: Vec<(String, String)>,
    cluster: Option<&str>,
) -> Result<Session> {
    let builder = warehouse.into_iter().fold(builder, |builder, warehouse| builder.warehouse(warehouse));
    with_cluster(conf.into_iter().fold(builder, |builder, (key, value)| builder.conf(key, value)), cluster)?.build()
}

/// Has the session use the cluster whose scheduler is at this address, if one is given.
fn with_cluster(session: SessionBuilder, address: Option<&str>) -> Result<SessionBuilder> {
    match address {
        None => Ok(session),
        #[cfg(feature = "cluster")]
        Some(address) => Ok(session.cluster(siltstone_cluster::Ballista::new(address)?)),
        #[cfg(not(feature = "cluster"))]
        Some(_) => Err(Error::unsupported("this build of Siltstone has no client for a cluster").with_help(
            "build it with the cargo feature `cluster`: `cargo install --locked --path crates/cli --features cluster`, \
             or `MATURIN_PEP517_ARGS='--features cluster' pip install .`",
        )),
    }
}

/// Runs a command line, whose first item is the program's name, and returns the exit status.
///
/// `python` runs jobs and their functions, unless the environment names another.
pub fn main(arguments: Vec<OsString>, python: String) -> u8 {
    let arguments = match Arguments::checked(&arguments) {
        Ok(arguments) => arguments,
        Err(usage) => {
            usage.print().ok();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(move || run(arguments, &python));
    let outcome = thread.map_err(Error::wrap).and_then(|thread| {
        thread.join().unwrap_or_else(|_| Err(Error::internal("the command stopped on a fault in Siltstone")))
    });
    let status = outcome.unwrap_or_else(|error| {
        messages::error(&error);
        match error.kind() {
            ErrorKind::Interrupted if signals::is_terminated() => Status::Terminated,
            ErrorKind::Interrupted => Status::Interrupted,
            _ => Status::Failed,
        }
    });
    status as u8
}

fn run(Arguments { command, shared }: Arguments, python: &str) -> Result<Status> {
    match command {
        Command::Serve(server) => spark::serve(shared, server, python).map(|()| Status::Done),
        Command::Submit(job) => Err(spark::submit(shared, job, python)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "siltstone", &mut script);
            results::print(&script).map(|_| Status::Done)
        }
        Command::OnTables(command) => run_on_tables(App::new(shared)?, command),
    }
}

fn run_on_tables(mut app: App, command: TableCommand) -> Result<Status> {
    if matches!(command, TableCommand::Sql { dry_run: true, .. }) {
        // Unlike the setting, this is beyond the reach of a SET in the script.
        app.session = app.session.fork(true);
    }
    let runtime = runtime()?;
    signals::listen_for_termination(&runtime)?;
    let outcome = match command {
        TableCommand::Sql { text: None, file: None, .. } if std::io::stdin().is_terminal() => {
            prompt::run(&app, runtime.handle())
        }
        command => runtime.block_on(signals::interruptible(app.run(command))),
    };
    // A store keeps, and charges for, the parts of an upload that nobody ends.
    runtime.block_on(async { tokio::time::timeout(GRACE, app.session.abort_uploads()).await.ok() });
    // Failed work may still be removing its files. A read of standard input may never return, so the wait is bounded.
    runtime.shutdown_timeout(GRACE);
    outcome
}
