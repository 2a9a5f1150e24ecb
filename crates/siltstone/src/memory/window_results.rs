//! The results of window functions for whole partitions, in batches that are bounded by bytes.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, RecordBatch, UInt64Array};
use arrow::compute::{concat, take};
use arrow::datatypes::SchemaRef;
use datafusion::common::human_readable_size;
use datafusion::error::{DataFusionError, Result};
use datafusion::physical_expr::window::PlainAggregateWindowExpr;
use datafusion::physical_plan::WindowExpr;

use super::batch_size::{BatchSize, has_fixed_size};
use crate::input::size_of_values;

/// The fewest rows of a partition from which it is seen how large its results will be.
const TRIAL_ROWS: usize = 16;

/// A partition with fewer rows is computed without a trial.
const FEW_ROWS: usize = 1024;

/// One function's values.
enum Results {
    ByRow(ArrayRef),
    /// They may be large, and are repeated only for the rows of one batch.
    ByPartition(ArrayRef),
}

pub(super) struct Finished {
    rows: RecordBatch,
    /// Where each partition begins, and where the last ends.
    bounds: Vec<usize>,
    results: Vec<Results>,
}

impl Finished {
    pub fn new(rows: RecordBatch, bounds: Vec<usize>, functions: &[Arc<dyn WindowExpr>], limit: usize) -> Result<Self> {
        let partitions: Vec<_> = bounds.windows(2).map(|ends| rows.slice(ends[0], ends[1] - ends[0])).collect();
        let results = functions.iter().map(|function| Results::of(function.as_ref(), &partitions, limit));
        Ok(Self { results: results.collect::<Result<_>>()?, rows, bounds })
    }

    pub fn batches(self, schema: SchemaRef, size: BatchSize) -> impl Iterator<Item = Result<RecordBatch>> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let partitions = self.partitions_from(start, size);
            let first = start;
            start += partitions.len();
            (!partitions.is_empty()).then(|| self.batch(&schema, first, &partitions))
        })
    }

    /// The partition of each row of the batch that starts here.
    fn partitions_from(&self, start: usize, size: BatchSize) -> UInt64Array {
        let (mut numbers, mut room) = (Vec::<u64>::new(), size.bytes.max(1));
        let mut number = self.bounds.partition_point(|bound| *bound <= start).saturating_sub(1);
        while number + 1 < self.bounds.len() && numbers.len() < size.rows && room > 0 {
            let width = self.results.iter().map(|results| results.repeated_bytes(number)).sum::<usize>().max(1);
            let left = self.bounds[number + 1] - start - numbers.len();
            let count = left.min(size.rows - numbers.len()).min(room.div_ceil(width));
            numbers.resize(numbers.len() + count, number as u64);
            room = room.saturating_sub(count * width);
            number += 1;
        }
        numbers.into()
    }

    fn batch(&self, schema: &SchemaRef, start: usize, partitions: &UInt64Array) -> Result<RecordBatch> {
        let mut columns = self.rows.slice(start, partitions.len()).columns().to_vec();
        for results in &self.results {
            columns.push(match results {
                Results::ByRow(values) => values.slice(start, partitions.len()),
                Results::ByPartition(values) => take(values.as_ref(), partitions, None)?,
            });
        }
        Ok(RecordBatch::try_new(schema.clone(), columns)?)
    }
}

impl Results {
    fn of(function: &dyn WindowExpr, partitions: &[RecordBatch], limit: usize) -> Result<Self> {
        if has_fixed_size(function.field()?.data_type()) {
            return joined(partitions, |rows| function.evaluate(rows)).map(Self::ByRow);
        }
        let frame = function.get_window_frame();
        let is_whole = frame.start_bound.is_unbounded() && frame.end_bound.is_unbounded();
        // The analyzer gives no window a FILTER.
        if is_whole && let Some(plain) = function.as_any().downcast_ref::<PlainAggregateWindowExpr>() {
            let once = |rows: &RecordBatch| {
                let mut accumulator = plain.get_aggregate_expr().create_accumulator()?;
                accumulator.update_batch(&function.evaluate_args(rows)?)?;
                accumulator.evaluate()?.to_array()
            };
            return joined(partitions, once).map(Self::ByPartition);
        }
        let mut held = 0;
        let checked = |rows: &RecordBatch| {
            ensure_results_fit(function, rows, held, limit)?;
            let values = function.evaluate(rows)?;
            held += size_of_values(&values);
            Ok(values)
        };
        joined(partitions, checked).map(Self::ByRow)
    }

    fn repeated_bytes(&self, partition: usize) -> usize {
        match self {
            Self::ByRow(_) => 0,
            Self::ByPartition(values) => size_of_values(&values.slice(partition, 1)),
        }
    }
}

fn joined(partitions: &[RecordBatch], compute: impl FnMut(&RecordBatch) -> Result<ArrayRef>) -> Result<ArrayRef> {
    let parts = partitions.iter().map(compute).collect::<Result<Vec<_>>>()?;
    Ok(concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<&dyn Array>>())?)
}

/// DataFusion makes all of a partition's results at once. Trials on its first rows, each on four times as many as the
/// last, show whether they grow with the rows or with their square.
fn ensure_results_fit(function: &dyn WindowExpr, rows: &RecordBatch, held: usize, limit: usize) -> Result<()> {
    let count = rows.num_rows();
    let trials = if count < FEW_ROWS { 0 } else { (count / TRIAL_ROWS).ilog(4) };
    let (mut last, mut expected) = (usize::MAX, 0_usize);
    for steps_left in (1..=trials).rev() {
        if held.saturating_add(expected) > limit {
            break;
        }
        let bytes = size_of_values(&function.evaluate(&rows.slice(0, count >> (2 * steps_left)))?);
        expected = bytes.saturating_mul((bytes / last.max(1)).clamp(4, 16));
        last = bytes;
    }
    if held.saturating_add(expected) > limit {
        let limit = human_readable_size(limit);
        return Err(DataFusionError::ResourcesExhausted(format!(
            "the results of a window need more at once than the limit of {limit}"
        )));
    }
    Ok(())
}
