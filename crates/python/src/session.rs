//! The engine's session, and the ways to a frame: SQL, files and tables, Arrow data and plain rows.

use std::collections::BTreeMap;

use arrow::array::{RecordBatchIterator, RecordBatchReader};
use arrow::error::ArrowError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use siltstone::{DataFrame, DataFrameReader, DeltaTable, Error, Parameters};
use siltstone_log::arrow_types::ensure_no_period;

use crate::capsule;
use crate::errors::Result;
use crate::frame::{Fetched, Frame, Report, report};
use crate::runtime::Runner;
use crate::table::Table;
use crate::values::{
    Refit, Value, as_clock_readings, build_batch, context_of, infer_schema, keeping_clocks, schema_of_json,
};

type Pairs = Vec<(String, String)>;
type Options = BTreeMap<String, String>;

/// Keeps a batch's text far below the 2 GB that Arrow's offsets can address.
const ROWS_IN_BATCH: usize = 8192;

#[pyclass(frozen, module = "siltstone._native")]
pub struct Session {
    session: siltstone::Session,
    runner: Runner,
}

#[pymethods]
impl Session {
    #[new]
    fn new(
        py: Python<'_>,
        warehouse: Option<String>,
        conf: Pairs,
        storage_options: Pairs,
        cluster: Option<&str>,
    ) -> Result<Self> {
        let runner = Runner::default();
        let listener = runner.clone();
        let builder = siltstone::Session::builder().on_warning(move |message| listener.note_warning(message));
        let builder =
            storage_options.into_iter().fold(builder, |so_far, (key, value)| so_far.storage_option(key, value));
        Ok(Self { session: runner.finish(py, siltstone_cli::configured(builder, warehouse, conf, cluster))?, runner })
    }

    fn get_conf(&self, key: &str) -> Option<String> {
        self.session.conf(key)
    }

    fn set_conf(&self, py: Python<'_>, key: &str, value: &str) -> Result<()> {
        self.runner.finish(py, self.session.set_conf(key, value))
    }

    fn unset_conf(&self, key: &str) {
        self.session.unset_conf(key);
    }

    fn sql<'py>(
        &self,
        py: Python<'py>,
        text: String,
        named: Option<BTreeMap<String, Bound<'py, PyAny>>>,
        positional: Option<Vec<Bound<'py, PyAny>>>,
    ) -> Result<Frame> {
        let parameter = |object| Value::read(&object)?.into_parameter();
        let parameters = match (named, positional) {
            (Some(named), _) => {
                let pairs = named.into_iter().map(|(name, object)| Ok((name, parameter(object)?)));
                Parameters::Named(pairs.collect::<Result<_>>()?)
            }
            (_, Some(objects)) => Parameters::Positional(objects.into_iter().map(parameter).collect::<Result<_>>()?),
            (None, None) => Parameters::None,
        };
        let session = self.session.clone();
        self.frame(py, async move { session.sql_with(&text, &parameters).await })
    }

    fn load(
        &self,
        py: Python<'_>,
        format: Option<String>,
        options: Options,
        schema: Option<&str>,
        paths: Vec<String>,
    ) -> Result<Frame> {
        let reader = self.reader(format, options, schema)?;
        self.frame(py, async move { reader.load_all(&paths).await })
    }

    fn table(
        &self,
        py: Python<'_>,
        format: Option<String>,
        options: Options,
        schema: Option<&str>,
        name: String,
    ) -> Result<Frame> {
        let reader = self.reader(format, options, schema)?;
        self.frame(py, async move { reader.table(&name).await })
    }

    /// `source` is a table's name, or else a path.
    fn read_stream(
        &self,
        py: Python<'_>,
        format: Option<String>,
        options: Options,
        schema: Option<&str>,
        source: String,
        is_name: bool,
    ) -> Result<Frame> {
        let reader = self.session.read_stream();
        let reader = options.into_iter().fold(reader, |reader, (key, value)| reader.option(key, value));
        let reader = format.into_iter().fold(reader, |reader, format| reader.format(format));
        let reader = schema.map(schema_of_json).transpose()?.into_iter().fold(reader, |it, schema| it.schema(schema));
        self.frame(py, async move { if is_name { reader.table(&source).await } else { reader.load(&source).await } })
    }

    fn read_rows(
        &self,
        py: Python<'_>,
        rows: &Bound<'_, PyAny>,
        schema: Option<&str>,
        is_pandas: bool,
    ) -> Result<Frame> {
        let read = |row: PyResult<Bound<'_, PyAny>>| {
            py.check_signals()?;
            Value::read(&row?)
        };
        let rows = rows.try_iter()?.map(read).collect::<Result<Vec<_>>>()?;
        let given = schema.map(schema_of_json).transpose()?;
        let session = self.session.clone();
        self.frame(py, async move {
            let schema = given.map_or_else(|| infer_schema(&rows), Ok)?;
            let schema = if is_pandas { keeping_clocks(schema, &rows)? } else { schema };
            let batches = rows.chunks(ROWS_IN_BATCH).map(|rows| build_batch(rows, &schema));
            session.from_batches(build_batch(&[], &schema)?.schema(), batches.collect::<siltstone::Result<_>>()?)
        })
    }

    fn read_arrow(
        &self,
        py: Python<'_>,
        stream: &Bound<'_, PyCapsule>,
        schema: Option<&str>,
        in_memory: bool,
        is_pandas: bool,
    ) -> Result<Frame> {
        let mut reader = capsule::import_stream(stream)?;
        let (given, context) = (reader.schema(), context_of(&self.session)?);
        given.fields().iter().try_for_each(|field| ensure_no_period(field))?;
        let refit = match schema {
            Some(schema) => Some(Refit::new(&given, schema_of_json(schema)?, context)?),
            None => is_pandas.then(|| Refit::localizing(&given, context)),
        };
        if let Some(refit) = refit {
            let schema = refit.schema.clone();
            let batches =
                reader.map(move |batch| refit.apply(&batch?).map_err(|e| ArrowError::ExternalError(e.into())));
            reader = Box::new(RecordBatchIterator::new(batches, schema));
        }
        let frame = py.detach(|| match in_memory {
            true => {
                let schema = reader.schema();
                self.session.from_batches(schema, reader.collect::<std::result::Result<_, _>>().map_err(source_error)?)
            }
            false => self.session.from_reader(reader),
        });
        Ok(Frame::new(self.runner.finish(py, frame)?, &self.runner))
    }

    /// The rows with their times as the session's zone shows them.
    fn as_clock_readings(&self, rows: &Fetched) -> Result<Fetched> {
        let (schema, batches) = as_clock_readings(&rows.schema, &rows.batches, &context_of(&self.session)?)?;
        Ok(Fetched { schema, batches })
    }

    fn is_delta_table(&self, py: Python<'_>, path: String) -> Result<bool> {
        let session = self.session.clone();
        self.runner.run(py, async move { DeltaTable::exists(&session, &path).await })
    }

    fn delta_table(&self, py: Python<'_>, name: String) -> Result<Table> {
        let session = self.session.clone();
        let table = self.runner.run(py, async move { DeltaTable::for_name(&session, &name).await })?;
        Ok(Table { table, runner: self.runner.clone() })
    }

    fn migrate(&self, py: Python<'_>, declarations: String, apply: bool, allow_drop: bool) -> Result<Vec<Report>> {
        let migration = self.session.migrate(declarations);
        let migration = if allow_drop { migration.allow_drop() } else { migration };
        let tables =
            self.runner.run(py, async move { if apply { migration.apply().await } else { migration.plan().await } })?;
        tables.iter().map(report).collect()
    }

    fn register(&self, py: Python<'_>, folder: String, apply: bool) -> Result<Vec<Report>> {
        let search = self.session.register(folder);
        let tables =
            self.runner.run(py, async move { if apply { search.apply().await } else { search.plan().await } })?;
        tables.iter().map(report).collect()
    }

    fn doctor(&self, py: Python<'_>, table: String) -> Result<Report> {
        let session = self.session.clone();
        report(&self.runner.run(py, async move { session.doctor(&table).await })?)
    }
}

impl Session {
    fn frame(
        &self,
        py: Python<'_>,
        work: impl Future<Output = siltstone::Result<DataFrame>> + Send + 'static,
    ) -> Result<Frame> {
        Ok(Frame::new(self.runner.run(py, work)?, &self.runner))
    }

    fn reader(&self, format: Option<String>, options: Options, schema: Option<&str>) -> Result<DataFrameReader> {
        let reader = options.into_iter().fold(self.session.read(), |reader, (key, value)| reader.option(key, value));
        let reader = format.into_iter().fold(reader, DataFrameReader::format);
        Ok(schema.map(schema_of_json).transpose()?.into_iter().fold(reader, DataFrameReader::schema))
    }
}

fn source_error(error: ArrowError) -> Error {
    match error {
        ArrowError::ExternalError(_) => Error::wrap(error),
        other => capsule::unreadable(other),
    }
}
