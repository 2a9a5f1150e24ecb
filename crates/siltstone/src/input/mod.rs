//! Data that arrives as Arrow, in whatever types its producer likes, and batches that wait on disk.

mod canonical;
mod spill;

mod stream;
mod times_of_day;

use std::sync::Arc;

use arrow::array::{BooleanArray, Int64Array, RecordBatch, RecordBatchReader};
use arrow::compute::filter_record_batch;
use arrow::datatypes::SchemaRef;
pub use canonical::Canonical;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder};
use futures::StreamExt;
use roaring::RoaringTreemap;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{Class, Error, Result};
use siltstone_spark::{Frame, SizedTable, engine_error};
pub(crate) use siltstone_spark::{size_of_rows, size_of_values};
pub(crate) use spill::{KeptBatch, SpillFile, Spilled};
pub(crate) use stream::{distinct_schema, frame_of, streams_plan, streams_table};
pub(crate) use times_of_day::as_times_of_day;

use crate::batches::{batch_of, scan_of};
use crate::limits::Limits;

/// Longer batches are cut, so that they are converted and written in steps.
const MOST_ROWS: usize = 1 << 16;
/// Fewer rows than this make one stream, and so one file.
const LEAST_ROWS_PER_STREAM: usize = 1 << 18;

pub(crate) fn in_steps(batch: RecordBatch) -> impl Iterator<Item = RecordBatch> {
    (0..batch.num_rows())
        .step_by(MOST_ROWS)
        .map(move |start| batch.slice(start, MOST_ROWS.min(batch.num_rows() - start)))
}

pub(crate) fn from_batches(limits: Limits, canonical: Canonical, batches: Vec<RecordBatch>) -> Result<Frame> {
    let canonical = Arc::new(canonical);
    let batches: Vec<_> = batches.into_iter().flat_map(in_steps).collect();
    let rows: usize = batches.iter().map(RecordBatch::num_rows).sum();
    let streams = (rows / LEAST_ROWS_PER_STREAM).clamp(1, limits.threads);
    let shares: Vec<_> = batches.chunks(batches.len().div_ceil(streams).max(1)).map(<[_]>::to_vec).collect();
    let columns = canonical.columns.clone();
    let table = streams_table(distinct_schema(&columns), shares.len(), move |share| {
        let canonical = canonical.clone();
        futures::stream::iter(shares[share].clone()).map(move |batch| canonical.convert(&batch)).boxed()
    });
    scan_of(Arc::new(SizedTable(table, rows as u64)), columns)
}

pub(crate) fn from_reader(limits: Limits, reader: Box<dyn RecordBatchReader + Send>) -> Result<Frame> {
    let canonical = Canonical::new(&reader.schema())?;
    let columns = canonical.columns.clone();
    let batches = reader.flat_map(|batch| match batch {
        Ok(batch) => in_steps(batch).map(Ok).collect(),
        Err(error) => {
            vec![Err(Error::new(Class::SILTSTONE_INPUT_FAILED, format!("the input stream failed: {error}")))]
        }
    });
    let replay =
        stream::Replay::new(Box::new(batches.map(move |batch| canonical.convert(&batch?))), limits.for_writing() / 4);
    frame_of(columns, 1, move |_| replay.clone().stream())
}

/// The rows of another provider, in the Arrow types that its columns have here.
pub(crate) fn with_canonical_types(frame: Frame) -> Result<Frame> {
    let columns = frame.plan.schema().iter().zip(&frame.schema.fields).map(|((qualifier, field), column)| {
        let (values, wanted) = (Expr::Column((qualifier, field).into()), to_arrow_type(&column.data_type));
        if *field.data_type() == wanted {
            values
        } else {
            canonical::conversion(field.data_type(), wanted).call(vec![values]).alias(field.name())
        }
    });
    let plan = LogicalPlanBuilder::from(frame.plan.clone())
        .project(columns.collect::<Vec<_>>())
        .and_then(LogicalPlanBuilder::build);
    Ok(Frame::new(plan.map_err(engine_error)?, frame.schema))
}

/// The rows, numbered from `first` in a last column, but for those whose numbers are unwanted.
pub(crate) fn numbered(
    schema: &SchemaRef,
    rows: &RecordBatch,
    first: u64,
    unwanted: &RoaringTreemap,
) -> Result<RecordBatch> {
    let numbers = first..first + rows.num_rows() as u64;
    let mut values = rows.columns().to_vec();
    values.push(Arc::new(Int64Array::from_iter_values(numbers.clone().map(u64::cast_signed))));
    let wanted: BooleanArray = numbers.map(|number| Some(!unwanted.contains(number))).collect();
    filter_record_batch(&batch_of(schema, values, rows.num_rows())?, &wanted).map_err(Error::wrap)
}
