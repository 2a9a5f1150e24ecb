//! Rows that a query spells out: VALUES and `range`.

use std::sync::Arc;

use arrow::array::{Int64Array, RecordBatch};
use arrow::datatypes::SchemaRef;
use datafusion::catalog::streaming::StreamingTable;
use datafusion::common::ScalarValue;
use datafusion::datasource::provider_as_source;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::LogicalPlanBuilder;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::PartitionStream;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_plan::Expression;
use siltstone_rules::{Class, DataType, Error, Result, StructField, StructType};

use super::binder::Binder;
use super::calls::field_name;
use super::rows::RowNumber;
use super::scope::Scope;
use super::statement::Surroundings;
use crate::coercion::common_type;
use crate::errors::Planned;
use crate::expression::Typed;
use crate::frame::Frame;

pub(super) fn values(surroundings: Surroundings, written: &[Vec<Expression>]) -> Result<Frame> {
    // Each call has a seed of its own, and gives one value.
    let (no_columns, only_row) = (Scope::default(), RowNumber(Typed::literal(0_i64, DataType::Long)?));
    let binder = Binder::new(surroundings, &no_columns).numbering(Some(&only_row));
    let first = written.first().map_or(&[][..], Vec::as_slice);
    let mut columns = vec![Vec::with_capacity(written.len()); first.len()];
    for (number, row) in written.iter().enumerate() {
        if row.len() != first.len() {
            let message =
                format!("row {} of VALUES has {} values, and the first has {}", number + 1, row.len(), first.len());
            return Err(Error::new(Class::INVALID_INLINE_TABLE__NUM_COLUMNS_MISMATCH, message));
        }
        columns.iter_mut().zip(binder.bind_all(row)?).for_each(|(column, value)| column.push(value));
    }
    let (mut fields, mut arrays) = (Vec::new(), Vec::new());
    for (position, values) in columns.into_iter().enumerate() {
        let name = field_name(&first[position], position);
        let field = StructField {
            nullable: values.iter().any(|value| value.nullable),
            ..StructField::new(&name, column_type(&name, &values)?)
        };
        let cell = |value: Typed| Ok(value.converted(&field.data_type, &surroundings.context)?.evaluate()?.value);
        arrays.push(ScalarValue::iter_to_array(values.into_iter().map(cell).collect::<Result<Vec<_>>>()?).planned()?);
        fields.push(field);
    }
    let schema = StructType::new(fields);
    let batch = RecordBatch::try_new(to_arrow_schema(&schema), arrays).map_err(Error::wrap)?;
    Frame::from_batches(schema, vec![batch])
}

/// Unlike in a comparison, text is not read as a value of the other type.
fn column_type(name: &str, values: &[Typed]) -> Result<DataType> {
    values.iter().try_fold(DataType::Null, |common, Typed { data_type: next, .. }| {
        let mixes_text = common.is_string() != next.is_string() && ![&common, next].contains(&&DataType::Null);
        common_type(&common, next).filter(|_| !mixes_text).ok_or_else(|| {
            let message = format!("column {name} of VALUES has both {common} and {next}");
            Error::new(Class::INVALID_INLINE_TABLE__INCOMPATIBLE_TYPES_IN_INLINE_TABLE, message)
                .with_help("cast them to one type")
        })
    })
}

#[derive(Debug)]
struct Range {
    schema: SchemaRef,
    start: i64,
    step: i64,
    count: u64,
}

pub(super) fn range(start: i64, end: i64, step: i64) -> Result<Frame> {
    let columns = StructType::new([StructField::new("id", DataType::Long).not_null()]);
    let span = (i128::from(end) - i128::from(start)) * i128::from(step.signum());
    let count = u64::try_from(span).unwrap_or(0).div_ceil(step.unsigned_abs());
    let schema = to_arrow_schema(&columns);
    let table =
        StreamingTable::try_new(schema.clone(), vec![Arc::new(Range { schema, start, step, count })]).planned()?;
    let plan = LogicalPlanBuilder::scan("range", provider_as_source(Arc::new(table)), None)
        .and_then(LogicalPlanBuilder::build);
    Ok(Frame::new(plan.planned()?, columns))
}

impl PartitionStream for Range {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let Self { start, step, count, .. } = *self;
        let (schema, size) = (self.schema.clone(), context.session_config().batch_size());
        let batches = (0..count).step_by(size).map(move |first| {
            let ids = (first..count).take(size).map(|at| start.wrapping_add(step.wrapping_mul(at.cast_signed())));
            Ok(RecordBatch::try_new(schema.clone(), vec![Arc::new(Int64Array::from_iter_values(ids))])?)
        });
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), futures::stream::iter(batches)))
    }
}
