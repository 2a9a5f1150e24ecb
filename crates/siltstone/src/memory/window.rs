//! A window function that needs the whole of a window's partition. Only one partition is held at a time.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, RecordBatch};
use arrow::compute::{concat, concat_batches, partition};
use arrow::datatypes::SchemaRef;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::physical_plan::windows::WindowAggExec;
use datafusion::physical_plan::{ExecutionPlan, WindowExpr};
use futures::{StreamExt, TryStreamExt, stream};
use siltstone_spark::engine_error;

use crate::batches::{BatchStream, partition_of};
use crate::input::size_of_rows;

/// Its input is sorted by the partitions' keys.
struct Windows {
    functions: Vec<Arc<dyn WindowExpr>>,
    schema: SchemaRef,
    /// The rows so far of the last partition, which the next batch may continue.
    open: Vec<RecordBatch>,
    memory: MemoryReservation,
}

pub(super) fn rows(planned: &WindowAggExec, number: usize, context: &Arc<TaskContext>) -> BatchStream {
    let memory = MemoryConsumer::new("one partition of a window").register(context.memory_pool());
    let mut windows =
        Windows { functions: planned.window_expr().to_vec(), schema: planned.schema(), open: Vec::new(), memory };
    let input = partition_of(planned.input(), number, context).map_ok(Some).chain(stream::iter([Ok(None)]));
    let finished = input.map(move |batch| windows.finished_by(batch?).map_err(engine_error));
    let most = context.session_config().batch_size();
    let in_batches = move |rows: RecordBatch| {
        let count = rows.num_rows();
        stream::iter((0..count).step_by(most).map(move |start| Ok(rows.slice(start, most.min(count - start)))))
    };
    finished.map_ok(in_batches).try_flatten().boxed()
}

impl Windows {
    /// The results of the partitions that end before this batch does. No batch is the end of the input.
    fn finished_by(&mut self, batch: Option<RecordBatch>) -> Result<RecordBatch> {
        let Some(batch) = batch else { return self.finish() };
        let (count, mut results) = (batch.num_rows(), RecordBatch::new_empty(self.schema.clone()));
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

    fn finish(&mut self) -> Result<RecordBatch> {
        let Some(first) = self.open.first() else { return Ok(RecordBatch::new_empty(self.schema.clone())) };
        let rows = concat_batches(first.schema_ref(), &self.open)?;
        self.open.clear();
        let bounds: Vec<_> = self.starts(&rows)?.into_iter().chain([rows.num_rows()]).collect();
        let partitions: Vec<_> = bounds.windows(2).map(|ends| rows.slice(ends[0], ends[1] - ends[0])).collect();
        let mut columns = rows.columns().to_vec();
        for function in &self.functions {
            let parts = partitions.iter().map(|rows| function.evaluate(rows)).collect::<Result<Vec<ArrayRef>>>()?;
            columns.push(concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<&dyn Array>>())?);
        }
        self.memory.free();
        Ok(RecordBatch::try_new(self.schema.clone(), columns)?)
    }
}
