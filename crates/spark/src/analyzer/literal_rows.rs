//! Rows that a query spells out: VALUES.

use arrow::array::RecordBatch;
use datafusion::common::ScalarValue;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_plan::Expression;
use siltstone_rules::{Class, DataType, Error, Result, StructField, StructType};

use super::binder::Binder;
use super::calls::field_name;
use super::correlation::reads_rows;
use super::rows::RowNumber;
use super::scope::Scope;
use super::statement::Surroundings;
use crate::coercion::{common_type, mixes_text};
use crate::context::Context;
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
        if row.iter().any(Expression::has_subquery) {
            return Err(Error::new(Class::UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY, "VALUES takes no subquery")
                .with_help("use SELECT"));
        }
        let values = binder.bind_all(row)?;
        if values.iter().any(|value| reads_rows(&value.expr)) {
            return Err(Error::new(
                Class::INVALID_INLINE_TABLE__CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE,
                "VALUES takes only constants",
            )
            .with_help("use SELECT"));
        }
        columns.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
    }
    let (mut fields, mut arrays) = (Vec::new(), Vec::new());
    for (position, values) in columns.into_iter().enumerate() {
        let name = field_name(&first[position], position);
        let field = StructField {
            nullable: values.iter().any(|value| value.nullable),
            ..StructField::new(&name, column_type(&name, &values, &surroundings.context)?)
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
fn column_type(name: &str, values: &[Typed], context: &Context) -> Result<DataType> {
    values.iter().try_fold(DataType::Null, |common, Typed { data_type: next, .. }| {
        common_type(&common, next, context).filter(|_| !mixes_text(&common, next)).ok_or_else(|| {
            let message = format!("column {name} of VALUES has both {common} and {next}");
            Error::new(Class::INVALID_INLINE_TABLE__INCOMPATIBLE_TYPES_IN_INLINE_TABLE, message)
                .with_help("cast them to one type")
        })
    })
}
