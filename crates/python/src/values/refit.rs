//! Arrow data under a schema that its owner gave: matched by position, and cast only where no value changes.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, Schema, SchemaRef, TimeUnit};
use arrow::error::ArrowError;
use siltstone::rules::{StructField, StructType};
use siltstone::{Error, Result};
use siltstone_log::arrow_types::to_arrow_field;

pub struct Refit {
    fields: Vec<StructField>,
    pub schema: SchemaRef,
    time_zone: Arc<str>,
}

impl Refit {
    pub fn new(given: &Schema, wanted: StructType, time_zone: &str) -> Result<Self> {
        if given.fields().len() != wanted.fields.len() {
            let message = format!("the data has {} columns, and its schema is ({wanted})", given.fields().len());
            return Err(Error::refused("AXIS_LENGTH_MISMATCH", message).with_help("give one field for each column"));
        }
        let fields = wanted.fields.iter().map(|field| to_arrow_field(field).with_nullable(field.nullable));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        Ok(Self { fields: wanted.fields, schema, time_zone: time_zone.into() })
    }

    pub fn apply(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let targets = self.fields.iter().zip(self.schema.fields());
        let columns = batch.columns().iter().zip(targets).map(|(column, (field, target))| {
            self.cast(column, target.data_type()).map_err(|error| {
                let message = format!("column {} cannot become {}: {error}", field.name, field.data_type);
                Error::invalid_data("FIELD_DATA_TYPE_UNACCEPTABLE", message)
                    .with_help("leave the schema out, and cast the column with selectExpr")
            })
        });
        RecordBatch::try_new(self.schema.clone(), columns.collect::<Result<_>>()?)
            .map_err(|error| Error::invalid_data("FIELD_NOT_NULLABLE", error.to_string()))
    }

    fn cast(&self, column: &ArrayRef, to: &DataType) -> std::result::Result<ArrayRef, ArrowError> {
        let strict = CastOptions { safe: false, ..CastOptions::default() };
        let from = column.data_type();
        let cast = match (from, to) {
            _ if from == to => return Ok(column.clone()),
            (DataType::Timestamp(_, None), DataType::Timestamp(_, Some(_))) => {
                let in_session = DataType::Timestamp(TimeUnit::Microsecond, Some(self.time_zone.clone()));
                return cast_with_options(&cast_with_options(column, &in_session, &strict)?, to, &strict);
            }
            _ => cast_with_options(column, to, &strict)?,
        };
        let cannot_lose = matches!((from, to), (DataType::Null, _) | (DataType::Float64, DataType::Float32));
        if cannot_lose || cast_with_options(&cast, from, &strict)?.as_ref() == column.as_ref() {
            return Ok(cast);
        }
        Err(ArrowError::CastError(format!("some of its {from} values would change")))
    }
}
