//! From any Arrow type to the one that holds its values here. A value that would change is refused.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, Int64Array, ListArray, MapArray, RecordBatch, StringArray, StructArray, make_array,
};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType as Arrow, Field, Int64Type, SchemaRef, TimeUnit};
use arrow::error::ArrowError;
use datafusion::logical_expr::{ColumnarValue, ScalarUDF, Volatility, create_udf};
use siltstone_formats::output::moments_as_text;
use siltstone_log::arrow_types::{from_arrow_schema, to_arrow_schema};
use siltstone_rules::{Class, Error, Result, StructType};
use uuid::Uuid;

use super::as_times_of_day;
use crate::batches::batch_of;

pub struct Canonical {
    pub columns: StructType,
    schema: SchemaRef,
}

impl Canonical {
    pub fn new(given: &SchemaRef) -> Result<Self> {
        from_arrow_schema(given).map(Self::to)
    }

    /// A STRING among the `columns` takes the text of any value.
    pub fn to(columns: StructType) -> Self {
        Self { schema: to_arrow_schema(&columns), columns }
    }

    pub fn convert(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let columns = batch.columns().iter().zip(self.schema.fields()).map(|(values, field)| {
            convert(values, field.data_type()).map_err(|error| {
                Error::new(
                    Class::SILTSTONE_INPUT_FAILED,
                    format!("column {} has a value that Delta cannot hold: {error}", field.name()),
                )
            })
        });
        batch_of(&self.schema, columns.collect::<Result<_>>()?, batch.num_rows())
    }
}

pub(super) fn conversion(from: &Arrow, to: Arrow) -> ScalarUDF {
    let wanted = to.clone();
    let body = move |arguments: &[ColumnarValue]| {
        let values = ColumnarValue::values_to_arrays(arguments)?;
        Ok(convert(&values[0], &wanted)?.into())
    };
    create_udf("canonical", vec![from.clone()], to, Volatility::Immutable, Arc::new(body))
}

fn strictly(array: &dyn Array, to: &Arrow) -> Result<ArrayRef, ArrowError> {
    cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() })
}

fn convert(array: &ArrayRef, to: &Arrow) -> Result<ArrayRef, ArrowError> {
    let nulls = array.nulls().cloned();
    let fields_of = |parent: &StructArray, fields: &arrow::datatypes::Fields| {
        let columns = parent.columns().iter().zip(fields).map(|(column, field)| convert(column, field.data_type()));
        StructArray::try_new_with_length(
            fields.clone(),
            columns.collect::<Result<_, _>>()?,
            parent.nulls().cloned(),
            parent.len(),
        )
    };
    Ok(match (array.data_type(), to) {
        (Arrow::Time32(unit) | Arrow::Time64(unit), Arrow::Time64(_)) => as_times_of_day(array, *unit)?,
        (from, _) if from == to => array.clone(),
        (Arrow::Dictionary(_, values), _) => convert(&strictly(array, values)?, to)?,
        (Arrow::RunEndEncoded(_, values), _) => convert(&strictly(array, values.data_type())?, to)?,
        (Arrow::Struct(_), Arrow::Struct(fields)) => Arc::new(fields_of(array.as_struct(), fields)?),
        (Arrow::List(_), Arrow::List(element)) => {
            let list = array.as_list::<i32>();
            Arc::new(ListArray::try_new(
                element.clone(),
                list.offsets().clone(),
                convert(list.values(), element.data_type())?,
                nulls,
            )?)
        }
        (
            Arrow::LargeList(item) | Arrow::FixedSizeList(item, _) | Arrow::ListView(item) | Arrow::LargeListView(item),
            _,
        ) => {
            let plain = Arrow::List(Arc::new(Field::new_list_field(item.data_type().clone(), true)));
            convert(&strictly(array, &plain)?, to)?
        }
        (Arrow::Map(..), Arrow::Map(entry, sorted)) if let Arrow::Struct(pair) = entry.data_type() => {
            let map = array.as_map();
            Arc::new(MapArray::try_new(
                entry.clone(),
                map.offsets().clone(),
                fields_of(map.entries(), pair)?,
                nulls,
                *sorted,
            )?)
        }
        // Text would round a named zone's offset to minutes.
        (Arrow::Timestamp(unit, Some(_)), Arrow::Utf8) => {
            as_text(&strictly(array, &Arrow::Timestamp(*unit, Some("+00:00".into())))?)?
        }
        (Arrow::Timestamp(..), Arrow::Utf8) => as_text(array)?,
        // Only a UUID is asked for in this way.
        (Arrow::FixedSizeBinary(16), Arrow::Utf8) => {
            let text = |bytes: Option<&[u8]>| Some(Uuid::from_slice(bytes?).ok()?.to_string());
            Arc::new(array.as_fixed_size_binary().iter().map(text).collect::<StringArray>())
        }
        (Arrow::Timestamp(unit, _) | Arrow::Duration(unit), Arrow::Timestamp(..) | Arrow::Duration(_)) => {
            let counts = strictly(array, &Arrow::Int64)?;
            make_array(
                to_micros(counts.as_primitive::<Int64Type>(), *unit)?
                    .into_data()
                    .into_builder()
                    .data_type(to.clone())
                    .build()?,
            )
        }
        _ => strictly(array, to)?,
    })
}

fn as_text(moments: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    Ok(Arc::new(moments_as_text(moments).map_err(|error| ArrowError::CastError(error.message().to_owned()))?))
}

fn to_micros(counts: &Int64Array, unit: TimeUnit) -> Result<Int64Array, ArrowError> {
    let factor = match unit {
        TimeUnit::Second => 1_000_000,
        TimeUnit::Millisecond => 1000,
        TimeUnit::Microsecond => return Ok(counts.clone()),
        TimeUnit::Nanosecond => {
            let problem = "it has nanoseconds; round them to microseconds first, as pandas' dt.floor(\"us\") does";
            let exact = |nanos: i64| (nanos % 1000 == 0).then_some(nanos / 1000);
            return counts.try_unary(|nanos| exact(nanos).ok_or_else(|| ArrowError::CastError(problem.to_owned())));
        }
    };
    counts.try_unary(|count| {
        count.checked_mul(factor).ok_or_else(|| ArrowError::ComputeError(format!("the time {count} is out of range")))
    })
}
