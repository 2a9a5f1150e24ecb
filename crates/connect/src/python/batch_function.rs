//! A pickled function of `foreachBatch`. It has a worker of its own, which joins the session as one more client.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use siltstone_plan::Code;
use siltstone_rules::{Error, Result};

use super::Python;
use super::worker::{Process, Reply, Worker};
use crate::errors::locked;

pub(crate) struct BatchFunction {
    python: Arc<Python>,
    code: Code,
    /// The server's address, and who the worker is there.
    client: Value,
    worker: Mutex<Option<Worker>>,
}

/// Ends a worker whose call is given up.
struct Leash(Option<Arc<Process>>);

impl Drop for Leash {
    fn drop(&mut self) {
        self.0.iter().for_each(|process| process.kill());
    }
}

impl BatchFunction {
    pub fn new(python: Arc<Python>, code: Code, client: Value) -> Self {
        Self { python, code, client, worker: Mutex::default() }
    }

    /// `rows` is the id by which the session knows the batch's rows.
    pub async fn call(&self, rows: &str, batch_id: i64) -> Result<()> {
        let kept = locked(&self.worker).take();
        let mut worker = kept.map_or_else(|| Worker::start(&self.python.program), Ok)?;
        let path: Vec<_> =
            self.python.artifacts.python_path().iter().map(|path| path.to_string_lossy().into_owned()).collect();
        let batch = json!({"client": self.client, "rows": rows, "id": batch_id});
        let task = json!({"pythonVersion": self.code.python_version, "path": path, "batch": batch}).to_string();
        let (mut leash, code) = (Leash(Some(worker.process.clone())), self.code.clone());
        let call = move || {
            worker.begin(&task, &code)?;
            match worker.reply()? {
                Reply::Done => Ok(worker),
                _ => Err(Error::internal("the worker of foreachBatch has sent rows")),
            }
        };
        let worker = tokio::task::spawn_blocking(call).await.map_err(Error::wrap)??;
        leash.0 = None;
        *locked(&self.worker) = Some(worker);
        Ok(())
    }
}
