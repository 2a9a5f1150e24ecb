//! The engine's DataFrame: its verbs, and its rows as Python values, as text and as Arrow.

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use futures::{SinkExt, StreamExt};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use siltstone::{DataFrame, Error, Outcome};
use siltstone_formats::output::{escape_controls, page_cells, terminal_cells};

use crate::capsule;
use crate::errors::Result;
use crate::runtime::{self, Runner};
use crate::values::collect_rows;
use crate::writers::Request;

/// A report's text and its JSON.
pub type Report = (String, String);

pub fn report(value: &(impl std::fmt::Display + serde::Serialize)) -> Result<Report> {
    Ok((value.to_string(), serde_json::to_string(value).map_err(Error::wrap)?))
}

#[pyclass(frozen, module = "siltstone._native")]
pub struct Frame {
    pub frame: DataFrame,
    pub runner: Runner,
}

impl Frame {
    pub fn new(frame: DataFrame, runner: &Runner) -> Self {
        Self { frame, runner: runner.clone() }
    }

    fn run<T: Send + 'static, F>(&self, py: Python<'_>, work: impl FnOnce(DataFrame) -> F) -> Result<T>
    where
        F: Future<Output = siltstone::Result<T>> + Send + 'static,
    {
        self.runner.run(py, work(self.frame.clone()))
    }

    fn derive<F>(&self, py: Python<'_>, verb: impl FnOnce(DataFrame) -> F) -> Result<Self>
    where
        F: Future<Output = siltstone::Result<DataFrame>> + Send + 'static,
    {
        Ok(Self::new(self.run(py, verb)?, &self.runner))
    }

    fn batches(&self, py: Python<'_>) -> Result<Vec<RecordBatch>> {
        self.run(py, |frame| async move { frame.collect().await })
    }

    /// With each variant as its JSON.
    fn printable_batches(&self, py: Python<'_>) -> Result<Vec<RecordBatch>> {
        let batches = self.batches(py)?.into_iter().map(|batch| self.frame.printable(batch));
        Ok(batches.collect::<siltstone::Result<Vec<_>>>()?)
    }
}

#[pymethods]
impl Frame {
    fn schema_json(&self) -> String {
        self.frame.schema().to_json()
    }

    fn is_streaming(&self) -> bool {
        self.frame.is_streaming()
    }

    fn columns(&self) -> Vec<&str> {
        self.frame.schema().names().collect()
    }

    /// The plan, if this is the result of an EXPLAIN.
    fn plan(&self) -> Result<Option<Report>> {
        self.frame.outcome().and_then(Outcome::plan).map(report).transpose()
    }

    fn select(&self, py: Python<'_>, items: Vec<String>) -> Result<Self> {
        self.derive(py, |frame| async move { frame.select(&items).await })
    }

    fn filter(&self, py: Python<'_>, condition: String) -> Result<Self> {
        self.derive(py, |frame| async move { frame.filter(&condition).await })
    }

    fn with_column(&self, py: Python<'_>, name: String, expression: String) -> Result<Self> {
        self.derive(py, |frame| async move { frame.with_column(&name, &expression).await })
    }

    fn drop(&self, py: Python<'_>, columns: Vec<String>) -> Result<Self> {
        self.derive(py, |frame| async move { DataFrame::drop(&frame, &columns) })
    }

    fn rename(&self, py: Python<'_>, old: String, new: String) -> Result<Self> {
        self.derive(py, |frame| async move { frame.with_column_renamed(&old, &new) })
    }

    fn to_df(&self, py: Python<'_>, names: Vec<String>) -> Result<Self> {
        self.derive(py, |frame| async move { frame.to_df(&names) })
    }

    fn limit(&self, py: Python<'_>, rows: usize) -> Result<Self> {
        self.derive(py, |frame| async move { frame.limit(rows) })
    }

    fn alias(&self, py: Python<'_>, name: String) -> Result<Self> {
        self.derive(py, |frame| async move { Ok(frame.alias(&name)) })
    }

    fn create_view(&self, py: Python<'_>, name: String) -> Result<()> {
        self.run(py, |frame| async move { frame.create_or_replace_temp_view(&name) })
    }

    fn count(&self, py: Python<'_>) -> Result<u64> {
        self.run(py, |frame| async move { frame.count().await })
    }

    fn collect<'py>(&self, py: Python<'py>) -> Result<Vec<Bound<'py, PyAny>>> {
        collect_rows(py, &self.columns(), &self.printable_batches(py)?)
    }

    /// The names and then each row, as text that is safe on a terminal.
    fn text_rows(&self, py: Python<'_>) -> Result<Vec<Vec<String>>> {
        let mut lines = vec![self.columns().into_iter().map(|name| escape_controls(name).into_owned()).collect()];
        for batch in self.printable_batches(py)? {
            let columns = batch.columns().iter().map(|column| terminal_cells(column));
            let columns = columns.collect::<siltstone::Result<Vec<_>>>()?;
            lines.extend((0..batch.num_rows()).map(|row| columns.iter().map(|cells| cells[row].clone()).collect()));
        }
        Ok(lines)
    }

    /// The rows for a notebook, with their line breaks and their NULLs.
    fn page_rows(&self, py: Python<'_>) -> Result<Vec<Vec<Option<String>>>> {
        let mut lines: Vec<Vec<Option<String>>> = Vec::new();
        for batch in self.printable_batches(py)? {
            let columns = batch.columns().iter().map(|column| page_cells(column));
            let columns = columns.collect::<siltstone::Result<Vec<_>>>()?;
            lines.extend((0..batch.num_rows()).map(|row| columns.iter().map(|cells| cells[row].clone()).collect()));
        }
        Ok(lines)
    }

    fn fetch(&self, py: Python<'_>) -> Result<Fetched> {
        Ok(Fetched { schema: self.frame.arrow_schema(), batches: self.batches(py)? })
    }

    fn stream<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyCapsule>> {
        let (frame, runtime) = (self.frame.clone(), runtime::handle(py)?);
        // Consumers often export a stream only to learn its schema, so nothing runs until the first batch is asked for.
        let batches = std::iter::once_with(move || {
            let (mut sender, receiver) = futures::channel::mpsc::channel(1);
            let task = runtime.spawn(async move {
                match frame.stream().await {
                    Ok(stream) => stream.map(Ok).forward(sender).await,
                    Err(error) => sender.send(Err(error)).await,
                }
            });
            // A task that broke off must not look like the end of the rows.
            let fault = futures::stream::once(task).filter_map(|end| std::future::ready(end.err()));
            let all = receiver.chain(fault.map(|fault| Err(Error::wrap(fault))));
            runtime::blocking_iterator(all)
        });
        capsule::export_stream(py, self.frame.arrow_schema(), batches.flatten())
    }

    fn write(&self, py: Python<'_>, request: Request, call: String, target: String) -> Result<Option<Report>> {
        let outcome = self.run(py, |frame| request.write(frame, call, target))?;
        outcome.plan().map(report).transpose()
    }

    fn write_to(
        &self,
        py: Python<'_>,
        request: Request,
        call: String,
        table: String,
        condition: String,
    ) -> Result<Option<Report>> {
        let outcome = self.run(py, |frame| request.write_to(frame, call, table, condition))?;
        outcome.plan().map(report).transpose()
    }
}

/// Rows that are complete, so that a failure was raised as one of our exceptions and not as Arrow's.
#[pyclass(frozen, module = "siltstone._native")]
pub struct Fetched {
    pub schema: SchemaRef,
    pub batches: Vec<RecordBatch>,
}

#[pymethods]
impl Fetched {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> Result<Bound<'py, PyCapsule>> {
        // The interface lets a producer pass the request over.
        drop(requested_schema);
        capsule::export_stream(py, self.schema.clone(), self.batches.clone().into_iter().map(Ok))
    }
}
