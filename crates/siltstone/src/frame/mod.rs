//! A lazy table of rows, and the readers and writers around it.

mod reader;
mod writer;
mod writer_v2;

use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::{Int64Type, SchemaRef};
use futures::{StreamExt, TryStreamExt};
pub use reader::DataFrameReader;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_rules::{Result, StructType};
use siltstone_spark::Frame;
use siltstone_sql::{parse_expression, parse_select_item};
pub use writer::DataFrameWriter;
pub use writer_v2::DataFrameWriterV2;

use crate::batches::{BatchStream, relabel};
use crate::outcome::Outcome;
use crate::session::Session;
use crate::{commands, tasks};

/// Rows that are computed when they are asked for, from the latest version of each table.
///
/// Expressions are Spark SQL.
#[derive(Debug, Clone)]
pub struct DataFrame {
    pub(crate) session: Session,
    pub(crate) frame: Frame,
    outcome: Option<Arc<Outcome>>,
}

impl DataFrame {
    pub(crate) fn new(session: Session, frame: Frame) -> Self {
        Self { session, frame, outcome: None }
    }

    /// What a changing statement returns.
    pub(crate) fn of_outcome(session: Session, outcome: Outcome) -> Result<Self> {
        Ok(Self { session, frame: outcome.to_frame()?, outcome: Some(Arc::new(outcome)) })
    }

    fn derive(&self, frame: Frame) -> Self {
        Self::new(self.session.clone(), frame)
    }

    /// What the statement did, if this is the result of a command that changes something, or of its EXPLAIN.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.outcome.as_deref()
    }

    /// The columns, in Spark's types.
    pub fn schema(&self) -> &StructType {
        &self.frame.schema
    }

    /// The schema of the batches.
    pub fn arrow_schema(&self) -> SchemaRef {
        to_arrow_schema(self.schema())
    }

    /// One column for each item, such as `id`, `*` or `price * 2 AS doubled`.
    pub async fn select(&self, items: &[impl AsRef<str> + Sync]) -> Result<Self> {
        let items = items.iter().map(|item| parse_select_item(item.as_ref())).collect::<Result<Vec<_>>>()?;
        Ok(self.derive(self.session.0.resolver()?.planner().select(&self.frame, &items).await?))
    }

    /// The rows for which the condition is true.
    pub async fn filter(&self, condition: &str) -> Result<Self> {
        Ok(self.derive(self.session.0.resolver()?.planner().filter(&self.frame, &parse_expression(condition)?).await?))
    }

    /// Adds a column, or replaces the one of that name.
    pub async fn with_column(&self, name: &str, expression: &str) -> Result<Self> {
        let expression = parse_expression(expression)?;
        Ok(self.derive(self.session.0.resolver()?.planner().with_column(&self.frame, name, &expression).await?))
    }

    /// Renames a column. As in Spark, a name that is not there changes nothing.
    pub fn with_column_renamed(&self, old: &str, new: &str) -> Result<Self> {
        Ok(self.derive(self.frame.rename(old, new)?))
    }

    /// The same rows, with a new name for each column.
    pub fn to_df(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        Ok(self.derive(self.frame.named(&names.iter().map(|name| name.as_ref().to_owned()).collect::<Vec<_>>())?))
    }

    /// Leaves columns out. As in Spark, a name that is not there changes nothing.
    pub fn drop(&self, columns: &[impl AsRef<str>]) -> Result<Self> {
        Ok(self.derive(self.frame.drop(&columns.iter().map(|name| name.as_ref().to_owned()).collect::<Vec<_>>())?))
    }

    /// At most so many rows.
    pub fn limit(&self, rows: usize) -> Result<Self> {
        Ok(self.derive(self.frame.limit(rows)?))
    }

    /// The same rows under a name that qualifies their columns, as in `source.id`.
    pub fn alias(&self, name: &str) -> Self {
        self.derive(self.frame.clone().qualified(&[name.to_owned()]))
    }

    /// The number of rows.
    pub async fn count(&self) -> Result<u64> {
        let batches = self.derive(self.frame.count()?).collect().await?;
        let counts = batches.iter().filter_map(|batch| batch.columns().first()?.as_primitive_opt::<Int64Type>());
        Ok(counts.flatten().flatten().map(i64::unsigned_abs).sum())
    }

    /// The rows, as they are computed. Unless the query orders them, their order is not fixed.
    pub async fn stream(&self) -> Result<BatchStream> {
        let schema = self.arrow_schema();
        let stream = self.session.0.executor()?.stream(&self.frame.plan).await?;
        Ok(stream.map(move |batch| relabel(&schema, &batch?)).boxed())
    }

    /// All rows, in memory.
    pub async fn collect(&self) -> Result<Vec<RecordBatch>> {
        let streams = self.session.0.executor()?.streams(&self.frame.plan).await?;
        let parts = tasks::all(streams.into_iter().map(TryStreamExt::try_collect::<Vec<_>>)).await?;
        let schema = self.arrow_schema();
        parts.iter().flatten().map(|batch| relabel(&schema, batch)).collect()
    }

    /// Makes the rows a view that this session's SQL can name.
    pub fn create_or_replace_temp_view(&self, name: &str) -> Result<()> {
        commands::views::register(&self.session.0, name, self.frame.clone())
    }

    /// Spark's first writer: save modes, to a path or a name.
    pub fn write(&self) -> DataFrameWriter {
        DataFrameWriter::new(self.clone())
    }

    /// Spark's second writer, whose calls say whether the table is defined anew.
    pub fn write_to(&self, table: &str) -> DataFrameWriterV2 {
        DataFrameWriterV2::new(self.clone(), table)
    }
}
