//! A Spark Connect server inside the Python process.

use pyo3::prelude::*;
use siltstone_connect::{Server, ServerOptions};

use crate::errors::Result;

#[pyclass(frozen, module = "siltstone._native")]
pub struct ConnectServer {
    /// Only `stop` ends it. Dropping it in a forked child would wait for threads that the child does not have.
    server: std::mem::ManuallyDrop<Server>,
    owner: u32,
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
        Ok(Self { server: std::mem::ManuallyDrop::new(server), owner: std::process::id() })
    }

    #[getter]
    fn address(&self) -> &str {
        self.server.address()
    }

    #[getter]
    fn refused_plans(&self) -> usize {
        self.server.refused_plans()
    }

    fn stop(&self, py: Python<'_>) {
        if self.owner == std::process::id() {
            py.detach(|| self.server.stop());
        }
    }
}
