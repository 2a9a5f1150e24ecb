//! Rows as Arrow batches: the few helpers that every layer needs.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::SchemaRef;
use datafusion::catalog::TableProvider;
use datafusion::datasource::provider_as_source;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryLimit, MemoryPool};
use datafusion::logical_expr::{LogicalPlanBuilder, UNNAMED_TABLE};
use datafusion::physical_plan::ExecutionPlan;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use siltstone_rules::{Error, Result, StructType};
use siltstone_spark::{Frame, engine_error};

/// Rows as they are computed.
pub type BatchStream = BoxStream<'static, Result<RecordBatch>>;

/// Batches of wide rows are cut to about this size, which also keeps their strings within Arrow's 2 GB.
pub(crate) const MOST_BATCH_BYTES: usize = 16 << 20;
const LEAST_BATCH_BYTES: usize = 256 << 10;
/// A thread's share of the memory has room for so many batches. A sort's merge needs several for each file.
const BATCHES_PER_THREAD: usize = 64;

/// About how large a batch may be under the pool's limit.
pub(crate) fn batch_bytes(pool: &dyn MemoryPool, threads: usize) -> usize {
    let MemoryLimit::Finite(limit) = pool.memory_limit() else { return MOST_BATCH_BYTES };
    (limit / threads.max(1) / BATCHES_PER_THREAD).clamp(LEAST_BATCH_BYTES, MOST_BATCH_BYTES)
}

/// The batch's columns, by position, under another schema of the same types.
pub(crate) fn relabel(schema: &SchemaRef, batch: &RecordBatch) -> Result<RecordBatch> {
    batch_of(schema, batch.columns().to_vec(), batch.num_rows())
}

/// A batch that may have rows without columns.
pub(crate) fn batch_of(schema: &SchemaRef, columns: Vec<arrow::array::ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    RecordBatch::try_new_with_options(schema.clone(), columns, &options).map_err(Error::wrap)
}

/// All rows of a provider that has these columns.
pub(crate) fn scan_of(provider: Arc<dyn TableProvider>, schema: StructType) -> Result<Frame> {
    let plan = LogicalPlanBuilder::scan(UNNAMED_TABLE, provider_as_source(provider), None);
    Ok(Frame::new(plan.and_then(LogicalPlanBuilder::build).map_err(engine_error)?, schema))
}

/// The rows of one partition of a plan.
pub(crate) fn partition_of(plan: &Arc<dyn ExecutionPlan>, number: usize, context: &Arc<TaskContext>) -> BatchStream {
    futures::stream::iter([plan.execute(number, context.clone())]).try_flatten().map_err(engine_error).boxed()
}

/// `TableProvider::scan`, as a call of an `async fn` of the table.
///
/// `async_trait` would box the future under bounds on its lifetimes. rustc then proves all of DataFusion's syntax tree
/// `Send` anew, which takes seconds for each method.
macro_rules! scan_by {
    ($table:ident::$method:ident) => {
        fn scan<'table, 'state, 'columns, 'filters, 'call>(
            &'table self,
            state: &'state dyn Session,
            projection: Option<&'columns Vec<usize>>,
            filters: &'filters [Expr],
            limit: Option<usize>,
        ) -> futures::future::BoxFuture<'call, EngineResult<Arc<dyn ExecutionPlan>>>
        where
            'table: 'call,
            'state: 'call,
            'columns: 'call,
            'filters: 'call,
            Self: 'call,
        {
            fn boxed<'a>(
                table: &'a $table,
                state: &'a dyn Session,
                projection: Option<&'a Vec<usize>>,
                filters: &'a [Expr],
                limit: Option<usize>,
            ) -> futures::future::BoxFuture<'a, EngineResult<Arc<dyn ExecutionPlan>>> {
                Box::pin(table.$method(state, projection, filters, limit))
            }
            boxed(self, state, projection, filters, limit)
        }
    };
}
pub(crate) use scan_by;
