//! A Spark Connect server inside the Python process.

use std::sync::mpsc::Receiver;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use siltstone_connect::{Callback, Server, ServerOptions};

use crate::errors::Result;

#[pyclass(frozen, module = "siltstone._native")]
pub struct ConnectServer {
    /// Only `stop` ends it. Dropping it in a forked child would wait for threads that the child does not have.
    server: std::mem::ManuallyDrop<Server>,
    owner: u32,
    callbacks: Mutex<Receiver<Callback>>,
}

#[pymethods]
impl ConnectServer {
    #[new]
    fn new(
        warehouse: Option<String>,
        conf: Vec<(String, String)>,
        cluster: Option<&str>,
        dry_run: bool,
        python: String,
    ) -> Result<Self> {
        let dry_run = dry_run.then(|| Box::new(siltstone_cli::print_plan) as _);
        let options = ServerOptions { host: "localhost".to_owned(), port: 0, token: None, tls: None, python, dry_run };
        let server = siltstone_cli::start_server(warehouse, conf, cluster, options)?;
        let callbacks = Mutex::new(server.callbacks());
        Ok(Self { callbacks, server: std::mem::ManuallyDrop::new(server), owner: std::process::id() })
    }

    #[getter]
    fn address(&self) -> &str {
        self.server.address()
    }

    #[getter]
    fn refused_plans(&self) -> usize {
        self.server.refused_plans()
    }

    /// Waits for a batch of `foreachBatch`. Nothing once the server has stopped.
    fn next_call(&self, py: Python<'_>) -> Option<BatchCall> {
        let call = py.detach(|| self.callbacks.lock().unwrap_or_else(PoisonError::into_inner).recv().ok())?;
        let (function, rows, batch_id) = (call.function.clone(), call.rows.clone(), call.batch_id);
        Some(BatchCall { function, session: call.session.clone(), rows, batch_id, call: Mutex::new(Some(call)) })
    }

    fn stop(&self, py: Python<'_>) {
        if self.owner == std::process::id() {
            py.detach(|| self.server.stop());
        }
    }
}

#[pyclass(frozen, module = "siltstone._native")]
pub struct BatchCall {
    #[pyo3(get)]
    function: String,
    #[pyo3(get)]
    session: String,
    #[pyo3(get)]
    rows: String,
    #[pyo3(get)]
    batch_id: i64,
    call: Mutex<Option<Callback>>,
}

#[pymethods]
impl BatchCall {
    fn finish(&self, failure: Option<String>) {
        if let Some(call) = self.call.lock().unwrap_or_else(PoisonError::into_inner).take() {
            call.finish(failure);
        }
    }
}
