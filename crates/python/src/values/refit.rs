//! Arrow data under a schema that its owner gave: matched by position, and cast only where no value changes.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType as Arrow, Field, Schema, SchemaRef};
use arrow::error::ArrowError;
use siltstone::rules::DataType::{Timestamp, TimestampNtz};
use siltstone::rules::{StructField, StructType};
use siltstone::{Class, Error, Result};
use siltstone_log::arrow_types::{from_arrow_field, from_arrow_type, to_arrow_field, to_arrow_type};
use siltstone_spark::{CastMode, Context, cast_array};

use super::times::replacing;

pub struct Refit {
    /// `None` for a column that stays as it is.
    fields: Vec<Option<StructField>>,
    pub schema: SchemaRef,
    context: Context,
}

impl Refit {
    pub fn new(given: &Schema, wanted: StructType, context: Context) -> Result<Self> {
        if given.fields().len() != wanted.fields.len() {
            let message = format!("the data has {} columns, and its schema is ({wanted})", given.fields().len());
            return Err(Error::new(Class::AXIS_LENGTH_MISMATCH, message).with_help("give one field for each column"));
        }
        Ok(Self::of(given, wanted.fields.into_iter().map(Some).collect(), context))
    }

    /// Changes only the times without a zone, which become TIMESTAMPs.
    pub fn localizing(given: &Schema, context: Context) -> Self {
        let localized = |field: &Arc<Field>| {
            let field = from_arrow_field(field).ok()?;
            Some(field.with_type(replacing(&field.data_type, &TimestampNtz, &Timestamp)?))
        };
        Self::of(given, given.fields().iter().map(localized).collect(), context)
    }

    fn of(given: &Schema, fields: Vec<Option<StructField>>, context: Context) -> Self {
        let field = |(own, wanted): (&Arc<Field>, &Option<StructField>)| match wanted {
            Some(wanted) => to_arrow_field(wanted).with_nullable(wanted.nullable),
            None => (**own).clone(),
        };
        let schema = Arc::new(Schema::new(given.fields().iter().zip(&fields).map(field).collect::<Vec<_>>()));
        Self { fields, schema, context }
    }

    pub fn apply(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let columns = batch.columns().iter().zip(&self.fields).map(|(column, field)| {
            field.as_ref().map_or_else(|| Ok(column.clone()), |field| self.convert(column, field))
        });
        let count = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        RecordBatch::try_new_with_options(self.schema.clone(), columns.collect::<Result<_>>()?, &count)
            .map_err(|error| Error::new(Class::FIELD_NOT_NULLABLE, error.to_string()))
    }

    /// Arrow would take a time without a zone for UTC, so such a column goes through Spark's cast.
    fn convert(&self, column: &ArrayRef, field: &StructField) -> Result<ArrayRef> {
        let has_clocks =
            from_arrow_type(column.data_type()).is_ok_and(|own| own.contains(&|part| *part == TimestampNtz));
        let clocks = replacing(&field.data_type, &Timestamp, &TimestampNtz).filter(|_| has_clocks);
        let values = exactly(column, &to_arrow_type(clocks.as_ref().unwrap_or(&field.data_type))).map_err(|error| {
            let message = format!("column {} cannot become {}: {error}", field.name, field.data_type);
            Error::new(Class::FIELD_DATA_TYPE_UNACCEPTABLE, message).with_help(
                "round the values first, as dt.floor(\"us\") does nanoseconds, or cast the column with selectExpr",
            )
        })?;
        cast_array(&values, &field.data_type, CastMode::Explicit, &self.context)
    }
}

fn exactly(column: &ArrayRef, to: &Arrow) -> std::result::Result<ArrayRef, ArrowError> {
    let (from, strict) = (column.data_type(), CastOptions { safe: false, ..CastOptions::default() });
    let cast = cast_with_options(column, to, &strict)?;
    let cannot_lose = from == to || matches!((from, to), (Arrow::Null, _) | (Arrow::Float64, Arrow::Float32));
    if cannot_lose || cast_with_options(&cast, from, &strict)?.as_ref() == column.as_ref() {
        return Ok(cast);
    }
    Err(ArrowError::CastError(format!("some of its {from} values would change")))
}
