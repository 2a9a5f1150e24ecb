//! How many rows make a batch. DataFusion's steps count rows alone, and 8,192 wide ones can pass the limit, or the 2 GB
//! that a column of text holds.

use std::sync::Arc;
use std::task::Poll;

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use arrow::datatypes::{DataType, Schema};
use datafusion::common::human_readable_size;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::MemoryLimit;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use siltstone_spark::within_budget;

use crate::batches::{MOST_BATCH_BYTES, batch_bytes};
use crate::input::size_of_rows;

pub(super) type Batches = BoxStream<'static, Result<RecordBatch>>;

/// The first batch of a step that makes new values, from which it is seen how large they are.
pub(super) const TRIAL_ROWS: usize = 128;

pub(super) fn has_fixed_size(kind: &DataType) -> bool {
    kind.is_primitive() || matches!(kind, DataType::Boolean | DataType::Null)
}

pub(super) fn may_be_wide(schema: &Schema) -> bool {
    !schema.fields().iter().all(|field| has_fixed_size(field.data_type()))
}

/// The bytes of an average row.
pub(super) fn width_of(rows: &RecordBatch) -> usize {
    size_of_rows(rows) / rows.num_rows().max(1)
}

/// What one batch may hold.
#[derive(Debug, Clone, Copy)]
pub(super) struct BatchSize {
    pub rows: usize,
    pub bytes: usize,
}

impl BatchSize {
    pub fn of(context: &TaskContext) -> Self {
        let config = context.session_config();
        Self {
            rows: config.batch_size(),
            bytes: batch_bytes(context.memory_pool().as_ref(), config.target_partitions()),
        }
    }

    pub fn rows_of_width(self, width: usize) -> usize {
        (self.bytes / width.max(1)).clamp(1, self.rows.max(1))
    }

    /// The batch in slices, if its rows are wide.
    pub fn slices(self, batch: RecordBatch) -> impl Iterator<Item = RecordBatch> {
        let (rows, most) = (batch.num_rows(), (self.bytes / width_of(&batch).max(1)).max(1));
        (0..rows).step_by(most).map(move |start| batch.slice(start, most.min(rows - start)))
    }

    /// The same rows, with small batches put together.
    pub fn gathered(self, batches: Batches) -> Batches {
        let next = move |(mut batches, mut waiting): (stream::Fuse<Batches>, Option<RecordBatch>)| async move {
            let (mut held, mut rows, mut bytes) = (Vec::new(), 0, 0);
            while 2 * rows < self.rows && 2 * bytes < self.bytes {
                let batch = match waiting.take() {
                    None => batches.try_next().await?,
                    batch => batch,
                };
                let Some(batch) = batch else { break };
                (rows, bytes) = (rows + batch.num_rows(), bytes + size_of_rows(&batch));
                if !held.is_empty() && (rows > self.rows || bytes > self.bytes) {
                    waiting = Some(batch);
                    break;
                }
                held.push(batch);
            }
            let batch = match held.as_slice() {
                [] => return Ok(None),
                [only] => only.clone(),
                [first, ..] => concat_batches(first.schema_ref(), &held)?,
            };
            Result::<_>::Ok(Some((batch, (batches, waiting))))
        };
        stream::try_unfold((batches.fuse(), None), next).boxed()
    }
}

/// The context in which a step makes batches of so many rows.
pub(super) fn with_batch_rows(context: &Arc<TaskContext>, rows: usize) -> Arc<TaskContext> {
    if rows == context.session_config().batch_size() {
        return context.clone();
    }
    let config = context.session_config().clone().with_batch_size(rows);
    let (scalar, higher_order, aggregate, window) = Default::default();
    let (task, session) = (context.task_id(), context.session_id());
    Arc::new(TaskContext::new(task, session, config, scalar, higher_order, aggregate, window, context.runtime_env()))
}

/// The same rows, or an error once a function's values for one batch pass the limit. Only a projection can begin a
/// batch again. A limit that leaves no room for a few batches of the usual size is not taken at its word.
pub(super) fn with_values_within(limit: MemoryLimit, mut rows: Batches) -> Batches {
    let MemoryLimit::Finite(limit) = limit else { return rows };
    let budget = limit.max(4 * MOST_BATCH_BYTES);
    let watched = stream::poll_fn(move |waker| match within_budget(budget, || rows.poll_next_unpin(waker)) {
        Some(next) => next,
        None => {
            rows = stream::empty().boxed();
            let (budget, limit) = (human_readable_size(budget), human_readable_size(limit));
            let reason = format!("a function's values for one batch need over {budget}, and the limit is {limit}");
            Poll::Ready(Some(Err(DataFusionError::ResourcesExhausted(reason))))
        }
    });
    watched.boxed()
}
