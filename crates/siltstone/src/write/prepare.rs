//! From the rows that a write is given to rows of the table: cast, fill in, check.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, new_null_array};
use arrow::compute::kernels::{cmp, nullif::nullif};
use arrow::datatypes::SchemaRef;
use datafusion::common::ScalarValue;
use siltstone_log::arrow_types::{to_arrow_schema, to_arrow_type};
use siltstone_rules::names::fold;
use siltstone_rules::{Class, DataType, Error, Metadata, Result, StructField, StructType};
use siltstone_spark::{CastMode, Compiled, Context, cast_array, cast_by_name, ensure_castable};

use super::checks::Checks;
use super::fill::{Identities, Sequence, default_value, stored_expression};
use crate::batches::batch_of;

/// Where a column's values come from.
enum ValueSource {
    /// The input's column at this position, first cast to this type.
    Input(usize, DataType),
    Constant(ScalarValue),
    Identity(Arc<Sequence>),
    Generated(Compiled),
}

pub(crate) struct Preparer {
    columns: Vec<(StructField, ValueSource)>,
    schema: SchemaRef,
    text_partitions: Vec<usize>,
    has_generated: bool,
    pub checks: Checks,
    context: Context,
}

impl Preparer {
    /// `assigned` has the input's shape, with the names and types that its columns take.
    pub fn new(
        input: &StructType,
        assigned: &StructType,
        table: &Metadata,
        identities: &Identities,
        context: &Context,
    ) -> Result<Self> {
        input
            .fields
            .iter()
            .zip(&assigned.fields)
            .try_for_each(|(given, wanted)| ensure_assignable(&given.data_type, wanted, context))?;
        let positions = assigned.positions();
        let position = |column: &StructField| positions.get(&fold(&column.name)).copied();
        let origin = |column: &StructField| {
            Ok(match (position(column), column.generation_expression(), identities.find(column)) {
                (Some(at), ..) => ValueSource::Input(at, assigned.fields[at].data_type.clone()),
                (None, Some(text), _) => {
                    let value = stored_expression(
                        text,
                        &format!("the generated column {}", column.name),
                        &table.schema,
                        context,
                    )?;
                    ValueSource::Generated(Compiled::new(
                        &value.cast(&column.data_type, CastMode::TableInsert, context)?,
                        &table.schema,
                    )?)
                }
                (None, None, Some(sequence)) => ValueSource::Identity(sequence.clone()),
                (None, None, None) => ValueSource::Constant(
                    default_value(column, context)?.map_or(ScalarValue::Null, |default| default.value),
                ),
            })
        };
        let fields = &table.schema.fields;
        let is_text_partition =
            |at: &usize| fields[*at].data_type.is_string() && table.is_partition_column(&fields[*at].name);
        let columns = fields.iter().map(|column| Ok((column.clone(), origin(column)?))).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            has_generated: columns.iter().any(|(_, origin)| matches!(origin, ValueSource::Generated(_))),
            columns,
            schema: to_arrow_schema(&table.schema),
            text_partitions: (0..fields.len()).filter(is_text_partition).collect(),
            checks: Checks::new(table, &|column| position(column).is_some(), context)?,
            context: *context,
        })
    }

    /// The rows in the table's schema, checked.
    pub fn prepare(&self, input: &RecordBatch) -> Result<RecordBatch> {
        let rows = self.complete(input)?;
        self.checks.ensure(&rows)?;
        Ok(rows)
    }

    /// Whether a check or a generated column may look at the table's column in this position.
    pub fn may_read(&self, column: usize) -> bool {
        self.has_generated || self.checks.may_read(column)
    }

    /// The rows in the table's schema, not yet checked.
    pub fn complete(&self, input: &RecordBatch) -> Result<RecordBatch> {
        let rows = input.num_rows();
        let values = |(column, origin): &(StructField, ValueSource)| match origin {
            ValueSource::Input(at, assigned) => {
                cast_array(input.column(*at), assigned, CastMode::TableInsert, &self.context)
                    .and_then(|values| cast_by_name(&values, &column.data_type, CastMode::TableInsert, &self.context))
                    .map_err(|error| error.context(format!("column {}", column.name)))
            }
            ValueSource::Constant(value) if !value.is_null() => value.to_array_of_size(rows).map_err(Error::wrap),
            ValueSource::Identity(sequence) => sequence.take(rows),
            ValueSource::Constant(_) | ValueSource::Generated(_) => {
                Ok(new_null_array(&to_arrow_type(&column.data_type), rows))
            }
        };
        let mut columns = self.columns.iter().map(values).collect::<Result<Vec<_>>>()?;
        if self.has_generated {
            let sources = batch_of(&self.schema, columns.clone(), rows)?;
            for (values, (column, origin)) in columns.iter_mut().zip(&self.columns) {
                if let ValueSource::Generated(expression) = origin {
                    *values = expression
                        .evaluate(&sources)
                        .map_err(|error| error.context(format!("the generated column {}", column.name)))?;
                }
            }
        }
        for position in &self.text_partitions {
            columns[*position] = empty_as_null(&columns[*position])?;
        }
        batch_of(&self.schema, columns, rows)
    }
}

/// The log cannot tell an empty partition value from NULL, so the checks must see what readers will.
fn empty_as_null(texts: &ArrayRef) -> Result<ArrayRef> {
    let is_empty =
        cmp::eq(texts.as_string::<i32>(), &arrow::array::StringArray::new_scalar("")).map_err(Error::wrap)?;
    if is_empty.true_count() == 0 { Ok(Arc::clone(texts)) } else { nullif(texts, &is_empty).map_err(Error::wrap) }
}

fn ensure_assignable(given: &DataType, column: &StructField, context: &Context) -> Result<()> {
    let StructField { name, data_type: wanted, .. } = column;
    // Delta casts for itself, and does not ask Spark's stricter rule of store assignment.
    ensure_castable(given, wanted, CastMode::TableInsert, context).map_err(|error| match error.condition() {
        Class::CANNOT_UP_CAST_DATATYPE => error.context(format!("column {name}")),
        class => {
            let message = format!("column {name} is {wanted}, and the data has {given} for it; nothing was written");
            Error::new(class, message).with_help("check the order and the types of the columns")
        }
    })
}
