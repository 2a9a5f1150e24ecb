//! The rows of `range`, in the partitions that Spark gives them.

use std::sync::Arc;

use arrow::array::{Int64Array, RecordBatch};
use arrow::datatypes::SchemaRef;
use datafusion::catalog::streaming::StreamingTable;
use datafusion::catalog::{MemTable, TableProvider};
use datafusion::datasource::provider_as_source;
use datafusion::error::Result as EngineResult;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::LogicalPlanBuilder;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::PartitionStream;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_rules::{DataType, Result, StructField, StructType};

use crate::engine::FEW_ROWS;
use crate::engine::arrange::MOST_PARTITIONS;
use crate::engine::sized::SizedTable;
use crate::errors::Planned;
use crate::frame::Frame;

/// Some of a range's rows, by their positions in it.
#[derive(Debug, Clone)]
struct Slice {
    schema: SchemaRef,
    start: i64,
    step: i64,
    positions: std::ops::Range<u64>,
}

pub(super) fn range(start: i64, end: i64, step: i64, partitions: u64) -> Result<Frame> {
    let columns = StructType::new([StructField::new("id", DataType::Long).not_null()]);
    let span = (i128::from(end) - i128::from(start)) * i128::from(step.signum());
    let count = u64::try_from(span).unwrap_or(0).div_ceil(step.unsigned_abs());
    let (schema, partitions) = (to_arrow_schema(&columns), partitions.min(MOST_PARTITIONS as u64));
    let first = |partition: u64| (u128::from(count) * u128::from(partition) / u128::from(partitions)) as u64;
    let slices =
        (0..partitions).map(|at| Slice { schema: schema.clone(), start, step, positions: first(at)..first(at + 1) });
    // Only rows in memory tell the optimizer how few they are.
    let table: Arc<dyn TableProvider> = if count <= FEW_ROWS as u64 {
        let batches = slices.map(|slice| slice.batches(FEW_ROWS).collect()).collect::<EngineResult<_>>();
        Arc::new(MemTable::try_new(schema.clone(), batches.planned()?).planned()?)
    } else {
        let streams = StreamingTable::try_new(schema.clone(), slices.map(|slice| Arc::new(slice) as _).collect());
        Arc::new(SizedTable(Arc::new(streams.planned()?), count))
    };
    let plan = LogicalPlanBuilder::scan("range", provider_as_source(table), None).and_then(LogicalPlanBuilder::build);
    Ok(Frame::new(plan.planned()?, columns))
}

impl Slice {
    fn batches(self, size: usize) -> impl Iterator<Item = EngineResult<RecordBatch>> {
        let Self { schema, start, step, positions } = self;
        positions.clone().step_by(size).map(move |first| {
            let ids =
                (first..positions.end).take(size).map(|at| start.wrapping_add(step.wrapping_mul(at.cast_signed())));
            Ok(RecordBatch::try_new(schema.clone(), vec![Arc::new(Int64Array::from_iter_values(ids))])?)
        })
    }
}

impl PartitionStream for Slice {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let batches = self.clone().batches(context.session_config().batch_size());
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), futures::stream::iter(batches)))
    }
}
