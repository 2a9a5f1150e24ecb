//! A stream's batches, one at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use pyo3::prelude::*;
use siltstone::streams::{MicroBatch, MicroBatches, OutputMode, Trigger};
use tokio::sync::Mutex;

use crate::errors::Result;
use crate::frame::{Frame, Report, report};
use crate::runtime::Runner;

#[pyclass(frozen, module = "siltstone._native")]
pub struct Batches {
    /// Nothing once it is closed.
    batches: Arc<Mutex<Option<MicroBatches>>>,
    runner: Runner,
}

#[pymethods]
impl Batches {
    #[new]
    fn new(py: Python<'_>, rows: &Frame, checkpoint: Option<String>, mode: &str, follows: bool) -> Result<Self> {
        let trigger = if follows { Trigger::default() } else { Trigger::AvailableNow };
        let writer = rows.frame.write_stream().output_mode(mode.parse::<OutputMode>()?).trigger(trigger);
        let writer = checkpoint.into_iter().fold(writer, |writer, folder| writer.option("checkpointLocation", folder));
        let batches = rows.runner.run(py, writer.batches())?;
        Ok(Self { batches: Arc::new(Mutex::new(Some(batches))), runner: rows.runner.clone() })
    }

    /// Commits the batch before.
    fn advance(&self, py: Python<'_>) -> Result<Option<Batch>> {
        let batches = self.batches.clone();
        let batch = self.runner.run(py, async move {
            let mut batches = batches.lock().await;
            match batches.as_mut() {
                Some(batches) => batches.next().await,
                None => Ok(None),
            }
        })?;
        Ok(batch.map(|batch| Batch { batch, runner: self.runner.clone() }))
    }

    /// Lets go of the checkpoint. The batch at hand is not committed.
    fn close(&self) {
        if let Ok(mut batches) = self.batches.try_lock() {
            *batches = None;
        }
    }
}

#[pyclass(frozen, module = "siltstone._native")]
pub struct Batch {
    batch: MicroBatch,
    runner: Runner,
}

#[pymethods]
impl Batch {
    #[getter]
    fn id(&self) -> i64 {
        self.batch.id()
    }

    #[getter]
    fn query_id(&self) -> &str {
        self.batch.query_id()
    }

    fn rows(&self) -> Frame {
        Frame::new(self.batch.rows().clone(), &self.runner)
    }

    fn write_to(&self, py: Python<'_>, table: String, options: BTreeMap<String, String>) -> Result<Option<Report>> {
        let (batch, options) = (self.batch.clone(), Vec::from_iter(options));
        let outcome = self.runner.run(py, async move { batch.write_to(&table, &options).await })?;
        outcome.plan().map(report).transpose()
    }
}
