//! Ctrl-C and SIGTERM. Both drop the running work, which then cleans up after itself. SIGTERM also ends the prompt.

use std::sync::LazyLock;

use siltstone::{Class, Error, Result};
use tokio::runtime::Runtime;
use tokio::sync::{oneshot, watch};

use crate::{GRACE, Status};

static IS_TERMINATED: LazyLock<watch::Sender<bool>> = LazyLock::new(|| watch::Sender::new(false));

pub fn is_terminated() -> bool {
    *IS_TERMINATED.borrow()
}

/// Listens for as long as the runtime lives, since a signal that was once caught never again ends the process by itself.
#[cfg(unix)]
pub fn listen_for_termination(runtime: &Runtime) -> Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = runtime.block_on(async { signal(SignalKind::terminate()) }).map_err(Error::wrap)?;
    runtime.spawn(async move {
        if terminate.recv().await.is_some() {
            IS_TERMINATED.send_replace(true);
            // Once for the work to stop, and once for its uploads to be ended.
            tokio::time::sleep(GRACE * 2).await;
            std::process::exit(Status::Terminated as i32);
        }
    });
    Ok(())
}

#[cfg(not(unix))]
pub fn listen_for_termination(_: &Runtime) -> Result<()> {
    Ok(())
}

async fn termination() {
    IS_TERMINATED.subscribe().wait_for(|is_terminated| *is_terminated).await.ok();
}

/// Drops the work on either signal. Work that is stuck, say on a full pipe, ends the process a little later.
pub async fn interruptible<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let (stop, stopped) = oneshot::channel();
    let listener = tokio::spawn(async {
        if tokio::signal::ctrl_c().await.is_ok() && stop.send(()).is_ok() {
            tokio::time::sleep(GRACE).await;
            std::process::exit(Status::Interrupted as i32);
        }
    });
    let outcome = tokio::select! {
        biased;
        outcome = work => outcome,
        Ok(()) = stopped => Err(interrupted()),
        () = termination() => Err(interrupted()),
    };
    listener.abort();
    outcome
}

fn interrupted() -> Error {
    Error::new(Class::SILTSTONE_INTERRUPTED, "interrupted")
        .with_help("a table holds all of a commit or none of it; `siltstone history` shows which")
}
