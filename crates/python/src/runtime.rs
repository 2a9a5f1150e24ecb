//! Runs the engine's futures for a Python caller: without the GIL, open to Ctrl-C, and afresh after a fork.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures::Stream;
use pyo3::prelude::*;
use siltstone::{Class, Error};
use tokio::runtime::{Handle, Runtime};

use crate::errors::{self, Result};

const SIGNAL_CHECKS: Duration = Duration::from_millis(50);

/// This process's runtime. It is only locked under the GIL, so a fork never finds it locked.
pub fn handle(_: Python<'_>) -> Result<Handle> {
    static RUNTIME: Mutex<Option<(u32, &Runtime)>> = Mutex::new(None);
    let mut slot = RUNTIME.lock().unwrap_or_else(PoisonError::into_inner);
    let runtime = match *slot {
        Some((owner, runtime)) if owner == std::process::id() => runtime,
        // A parent's runtime has no threads in its child, and dropping it would wait for them.
        _ => Box::leak(Box::new(siltstone_cli::runtime()?)),
    };
    *slot = Some((std::process::id(), runtime));
    Ok(runtime.handle().clone())
}

/// Runs a session's work, and holds its warnings until there is a Python caller to give them to.
#[derive(Clone, Default)]
pub struct Runner {
    warnings: Arc<Mutex<Vec<String>>>,
}

impl Runner {
    pub fn note_warning(&self, message: &str) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(message.to_owned());
    }

    /// Hands on the outcome of some work, after raising its warnings.
    pub fn finish<T>(&self, py: Python<'_>, outcome: siltstone::Result<T>) -> Result<T> {
        let warnings = std::mem::take(&mut *self.warnings.lock().unwrap_or_else(PoisonError::into_inner));
        let warned = warnings.iter().try_for_each(|message| errors::warn(py, message));
        let value = outcome?;
        warned?;
        Ok(value)
    }

    /// Runs `work` on the runtime's threads, whose stacks are deep enough for it.
    pub fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl Future<Output = siltstone::Result<T>> + Send + 'static,
    ) -> Result<T> {
        let (sender, mut receiver) = mpsc::channel();
        let task = handle(py)?.spawn(async move { sender.send(work.await).is_ok() });
        let mut interrupt = None;
        loop {
            match (wait(py, &mut receiver), interrupt.take()) {
                (Err(RecvTimeoutError::Timeout), earlier) => match (py.check_signals(), earlier) {
                    (Ok(()), earlier) => interrupt = earlier,
                    // The work is waited for until it has stopped, so that nothing is written after the exception.
                    (Err(error), None) => {
                        task.abort();
                        interrupt = Some(error);
                    }
                    (Err(second), Some(_)) => return Err(second.into()),
                },
                (_, Some(interrupt)) => return Err(interrupt.into()),
                (Ok(outcome), None) => return self.finish(py, outcome),
                (Err(RecvTimeoutError::Disconnected), None) => {
                    let message = "the work stopped on a fault in Siltstone, which is described on standard error";
                    return Err(Error::new(Class::INTERNAL_ERROR, message).into());
                }
            }
        }
    }
}

fn wait<T: Send>(py: Python<'_>, receiver: &mut Receiver<T>) -> std::result::Result<T, RecvTimeoutError> {
    py.detach(move || receiver.recv_timeout(SIGNAL_CHECKS))
}

/// A stream for a consumer of Arrow's C interface, which may or may not hold the GIL when it asks for a batch.
pub fn blocking_iterator<T: Send>(stream: impl Stream<Item = T> + Send + 'static) -> impl Iterator<Item = T> + Send {
    let mut items = futures::executor::block_on_stream(Box::pin(stream));
    // The work may itself be reading a Python generator, which needs the GIL.
    std::iter::from_fn(move || Python::try_attach(|py| py.detach(|| items.next())).unwrap_or_else(|| items.next()))
}
