//! A window function that needs the whole of a window's partition. Only one partition is held at a time.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::{concat_batches, partition};
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryLimit, MemoryReservation};
use datafusion::physical_plan::windows::WindowAggExec;
use datafusion::physical_plan::{ExecutionPlan, WindowExpr};
use futures::{StreamExt, TryStreamExt, stream};
use siltstone_spark::engine_error;

use super::batch_size::BatchSize;
use super::window_results::Finished;
use crate::batches::{BatchStream, partition_of};
use crate::input::size_of_rows;

/// Its input is sorted by the partitions' keys.
struct Windows {
    functions: Vec<Arc<dyn WindowExpr>>,
    /// The memory limit, in bytes.
    limit: usize,
    /// The rows so far of the last partition, which the next batch may continue.
    open: Vec<RecordBatch>,
    memory: MemoryReservation,
}

pub(super) fn rows(planned: &WindowAggExec, number: usize, context: &Arc<TaskContext>) -> BatchStream {
    let memory = MemoryConsumer::new("one partition of a window").register(context.memory_pool());
    let limit = if let MemoryLimit::Finite(bytes) = context.memory_pool().memory_limit() { bytes } else { usize::MAX };
    let mut windows = Windows { functions: planned.window_expr().to_vec(), limit, open: Vec::new(), memory };
    let input = partition_of(planned.input(), number, context).map_ok(Some).chain(stream::iter([Ok(None)]));
    let finished = input.map(move |batch| windows.finished_by(batch?).map_err(engine_error));
    let (schema, size) = (planned.schema(), BatchSize::of(context));
    let in_batches = move |finished: Option<Finished>| {
        let schema = schema.clone();
        let batches = finished.into_iter().flat_map(move |finished| finished.batches(schema.clone(), size));
        stream::iter(batches.map(|batch| batch.map_err(engine_error)))
    };
    finished.map_ok(in_batches).try_flatten().boxed()
}

impl Windows {
    /// The results of the partitions that end before this batch does. No batch is the end of the input.
    fn finished_by(&mut self, batch: Option<RecordBatch>) -> Result<Option<Finished>> {
        let Some(batch) = batch else { return self.finish() };
        let (count, mut results) = (batch.num_rows(), None);
        if count == 0 {
            return Ok(results);
        }
        let last_start = self.starts(&batch)?.pop().unwrap_or(0);
        if last_start > 0 {
            self.open.push(batch.slice(0, last_start));
        }
        if last_start > 0 || !self.continues_with(&batch)? {
            results = self.finish()?;
        }
        let last = batch.slice(last_start, count - last_start);
        // The rows are copied into one batch at the end.
        self.memory.try_grow(2 * size_of_rows(&last))?;
        self.open.push(last);
        Ok(results)
    }

    fn continues_with(&self, batch: &RecordBatch) -> Result<bool> {
        let Some(open) = self.open.last() else { return Ok(true) };
        Ok(self.starts(&concat_batches(batch.schema_ref(), [&open.slice(0, 1), &batch.slice(0, 1)])?)?.len() == 1)
    }

    /// Where each partition begins.
    fn starts(&self, rows: &RecordBatch) -> Result<Vec<usize>> {
        let keys = self.functions.iter().take(1).flat_map(|function| function.partition_by());
        let keys = keys.map(|key| key.evaluate(rows)?.into_array(rows.num_rows())).collect::<Result<Vec<_>>>()?;
        if keys.is_empty() {
            return Ok(vec![0]);
        }
        Ok(partition(&keys)?.ranges().into_iter().map(|range| range.start).collect())
    }

    fn finish(&mut self) -> Result<Option<Finished>> {
        let Some(first) = self.open.first() else { return Ok(None) };
        let rows = concat_batches(first.schema_ref(), &self.open)?;
        self.open.clear();
        let bounds: Vec<_> = self.starts(&rows)?.into_iter().chain([rows.num_rows()]).collect();
        let finished = Finished::new(rows, bounds, &self.functions, self.limit)?;
        self.memory.free();
        Ok(Some(finished))
    }
}
