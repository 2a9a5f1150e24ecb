//! A lazy table of rows, and the readers and writers around it.

mod reader;
mod temp_view;
mod writer;
mod writer_v2;

use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::{Int64Type, SchemaRef};
use futures::TryStreamExt;
pub use reader::DataFrameReader;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_plan::{Read, Relation, Step};
use siltstone_rules::{Result, StructType};
use siltstone_spark::{Dataset, Frame};
use siltstone_sql::{parse_expression, parse_select_item};
pub use writer::DataFrameWriter;
pub(crate) use writer::one_path;
pub use writer_v2::DataFrameWriterV2;

use crate::batches::{BatchStream, relabel};
use crate::executor::Executor;
use crate::outcome::Outcome;
use crate::session::Session;
use crate::tasks;

/// Rows that are computed when they are asked for, from the latest version of each table.
///
/// It holds an unresolved plan, which each action analyses anew. Expressions are Spark SQL.
#[derive(Debug, Clone)]
pub struct DataFrame {
    pub(crate) session: Session,
    pub(crate) rows: Dataset,
    outcome: Option<Arc<Outcome>>,
}

impl DataFrame {
    pub(crate) fn of(session: Session, rows: Dataset) -> Self {
        Self { session, rows, outcome: None }
    }

    /// Rows that no plan describes.
    pub(crate) fn new(session: Session, rows: Frame) -> Self {
        Self::of(session, Dataset::holding(rows))
    }

    pub(crate) async fn reading(session: Session, read: Read) -> Result<Self> {
        let rows = session.0.resolver()?.analyzer().dataset(&Step::Read(read).into()).await?;
        Ok(Self::of(session, rows))
    }

    /// What a changing statement returns.
    pub(crate) fn of_outcome(session: Session, outcome: Outcome) -> Result<Self> {
        Ok(Self { session, rows: Dataset::holding(outcome.to_frame()?), outcome: Some(Arc::new(outcome)) })
    }

    /// With a step whose expressions may name tables and functions.
    async fn then(&self, step: impl FnOnce(Relation) -> Relation) -> Result<Self> {
        Ok(Self::of(self.session.clone(), self.session.0.resolver()?.analyzer().derive(&self.rows, step).await?))
    }

    fn then_plainly(&self, step: impl FnOnce(Relation) -> Relation) -> Result<Self> {
        Ok(Self::of(self.session.clone(), self.rows.derive(step)?))
    }

    /// A batch of these rows for `siltstone_formats::output`: each variant is the JSON that it stands for.
    #[doc(hidden)]
    pub fn printable(&self, batch: RecordBatch) -> Result<RecordBatch> {
        if !self.schema().contains(&|kind| *kind == siltstone_rules::DataType::Variant) {
            return Ok(batch);
        }
        let zone = siltstone_spark::Context::new(&self.session.settings())?.zone();
        let rows: arrow::array::ArrayRef = Arc::new(arrow::array::StructArray::from(batch));
        Ok(arrow::array::as_struct_array(siltstone_spark::with_variants_as_json(&rows, zone)?.as_ref()).into())
    }

    /// Begins an action.
    async fn analyzed(&self) -> Result<(Executor, Frame)> {
        let resolver = self.session.0.resolver()?;
        let rows = resolver.analyzer().rows(&self.rows).await?;
        Ok((resolver.executor, rows))
    }

    /// What the statement did, if this is the result of a command that changes something, or of its EXPLAIN.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.outcome.as_deref()
    }

    /// The columns, in Spark's types.
    pub fn schema(&self) -> &StructType {
        self.rows.schema()
    }

    #[doc(hidden)]
    pub fn dataset(&self) -> &Dataset {
        &self.rows
    }

    /// The same rows, as the start of a plan.
    #[doc(hidden)]
    pub async fn without_lineage(&self) -> Result<Self> {
        Ok(Self::new(self.session.clone(), self.analyzed().await?.1))
    }

    /// The plan that an action would run, as text.
    #[doc(hidden)]
    pub async fn explain(&self) -> Result<String> {
        let (executor, rows) = self.analyzed().await?;
        executor.explain(&rows.plan).await
    }

    /// The schema of the batches.
    pub fn arrow_schema(&self) -> SchemaRef {
        to_arrow_schema(self.schema())
    }

    /// One column for each item, such as `id`, `*` or `price * 2 AS doubled`.
    pub async fn select(&self, items: &[impl AsRef<str> + Sync]) -> Result<Self> {
        let items = items.iter().map(|item| parse_select_item(item.as_ref())).collect::<Result<Vec<_>>>()?;
        self.then(|input| input.select(items)).await
    }

    /// The rows for which the condition is true.
    pub async fn filter(&self, condition: &str) -> Result<Self> {
        let condition = parse_expression(condition)?;
        self.then(|input| input.filter(condition)).await
    }

    /// Adds a column, or replaces the one of that name.
    pub async fn with_column(&self, name: &str, expression: &str) -> Result<Self> {
        let expression = parse_expression(expression)?;
        self.then(|input| input.reshape(siltstone_plan::Reshape::WithColumns(vec![expression.alias(name)]))).await
    }

    /// Renames a column. As in Spark, a name that is not there changes nothing.
    pub fn with_column_renamed(&self, old: &str, new: &str) -> Result<Self> {
        self.then_plainly(|input| Step::Rename { input, from: old.to_owned(), to: new.to_owned() }.into())
    }

    /// The same rows, with a new name for each column.
    pub fn to_df(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        self.then_plainly(|input| Step::NameColumns(input, owned(names)).into())
    }

    /// Leaves columns out. As in Spark, a name that is not there changes nothing.
    pub fn drop(&self, columns: &[impl AsRef<str>]) -> Result<Self> {
        self.then_plainly(|input| Step::Drop(input, owned(columns)).into())
    }

    /// At most so many rows.
    pub fn limit(&self, rows: usize) -> Result<Self> {
        self.then_plainly(|input| input.limit(rows))
    }

    /// The same rows under a name that qualifies their columns, as in `source.id`.
    pub fn alias(&self, name: &str) -> Self {
        Self::of(self.session.clone(), self.rows.alias(name))
    }

    /// The number of rows.
    pub async fn count(&self) -> Result<u64> {
        let (executor, rows) = self.analyzed().await?;
        let batches: Vec<_> = executor.stream(&rows.count()?.plan).await?.try_collect().await?;
        let counts = batches.iter().filter_map(|batch| batch.columns().first()?.as_primitive_opt::<Int64Type>());
        Ok(counts.flatten().flatten().map(i64::unsigned_abs).sum())
    }

    /// The rows, as they are computed. Unless the query orders them, their order is not fixed.
    pub async fn stream(&self) -> Result<BatchStream> {
        let (executor, rows) = self.analyzed().await?;
        executor.result(&rows.plan, self.arrow_schema()).await
    }

    /// All rows, in memory.
    pub async fn collect(&self) -> Result<Vec<RecordBatch>> {
        let (executor, rows) = self.analyzed().await?;
        let streams = executor.streams(&rows.plan).await?;
        let parts = tasks::all(streams.into_iter().map(TryStreamExt::try_collect::<Vec<_>>)).await?;
        let schema = self.arrow_schema();
        parts.iter().flatten().map(|batch| relabel(&schema, batch)).collect()
    }

    /// Makes the rows a view that this session's SQL can name.
    pub fn create_or_replace_temp_view(&self, name: &str) -> Result<()> {
        self.create_temp_view(name, false, true)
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

fn owned(names: &[impl AsRef<str>]) -> Vec<String> {
    names.iter().map(|name| name.as_ref().to_owned()).collect()
}
