//! pandas' times have no zone, and to PySpark they are clock readings in the session's.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
use siltstone::rules::settings::TIME_ZONE;
use siltstone::rules::{DataType, Settings, Warnings};
use siltstone::{Error, Result, Session};
use siltstone_log::arrow_types::{from_arrow_type, to_arrow_type};
use siltstone_spark::{CastMode, Context, cast_array};

/// What casts need to know of a session.
pub fn context_of(session: &Session) -> Result<Context> {
    let mut settings = Settings::default();
    session.conf(TIME_ZONE.key).iter().try_for_each(|zone| settings.set(TIME_ZONE.key, zone, &Warnings::default()))?;
    Context::new(&settings)
}

/// The type with `to` for each `from` in it, if it has one.
pub(super) fn replacing(data_type: &DataType, from: &DataType, to: &DataType) -> Option<DataType> {
    let replaced = data_type.map_leaves(&|leaf| if leaf == from { to } else { leaf }.clone());
    (replaced != *data_type).then_some(replaced)
}

/// The same rows, with clock readings for the instants at any depth.
pub fn as_clock_readings(
    schema: &Schema,
    batches: &[RecordBatch],
    context: &Context,
) -> Result<(SchemaRef, Vec<RecordBatch>)> {
    let clock_type = |own| replacing(&from_arrow_type(own).ok()?, &DataType::Timestamp, &DataType::TimestampNtz);
    let types: Vec<_> = schema.fields().iter().map(|field| clock_type(field.data_type())).collect();
    let fields = schema.fields().iter().zip(&types).map(|(field, to)| match to {
        Some(to) => Arc::new((**field).clone().with_data_type(to_arrow_type(to))),
        None => field.clone(),
    });
    let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
    let convert = |batch: &RecordBatch| {
        let columns = batch.columns().iter().zip(&types).map(|(values, to)| match to {
            Some(to) => cast_array(values, to, CastMode::Explicit, context),
            None => Ok(values.clone()),
        });
        let count = arrow::array::RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        RecordBatch::try_new_with_options(schema.clone(), columns.collect::<Result<_>>()?, &count).map_err(Error::wrap)
    };
    Ok((schema.clone(), batches.iter().map(convert).collect::<Result<_>>()?))
}
