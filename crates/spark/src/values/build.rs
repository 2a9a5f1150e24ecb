//! Builds Arrow arrays of the engine's canonical types from values.

use std::sync::Arc;

use arrow::array::{
    ArrayData, ArrayRef, BinaryArray, BooleanArray, ListArray, MapArray, NullArray, StringArray, StructArray,
    make_array,
};
use arrow::buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType as Arrow, Fields, IntervalMonthDayNano, IntervalUnit};
use datafusion::common::ScalarValue;
use siltstone_rules::{Error, Result};

use super::Value;

/// An array of the values, which already fit the type.
pub fn build_array(values: Vec<Value>, data_type: &Arrow) -> Result<ArrayRef> {
    let nulls = values.iter().any(Value::is_null).then(|| values.iter().map(|value| !value.is_null()).collect());
    let present = || values.iter().map(|value| (!value.is_null()).then_some(value));
    Ok(match data_type {
        Arrow::Null => Arc::new(NullArray::new(values.len())),
        Arrow::Boolean => Arc::new(BooleanArray::new(values.iter().map(Value::is_true).collect(), nulls)),
        Arrow::Utf8 | Arrow::Binary => {
            ensure_addressable(values.iter().map(|value| value.bytes().len()).sum())?;
            match data_type {
                Arrow::Utf8 => Arc::new(present().map(|value| value.map(Value::text)).collect::<StringArray>()),
                _ => Arc::new(present().map(|value| value.map(Value::bytes)).collect::<BinaryArray>()),
            }
        }
        Arrow::List(element) => {
            let (offsets, items) = flatten(values)?;
            let items = build_array(items, element.data_type())?;
            Arc::new(ListArray::try_new(element.clone(), offsets, items, nulls).map_err(Error::wrap)?)
        }
        Arrow::Map(entry, sorted) => {
            let (offsets, pairs) = flatten(values)?;
            let entries = StructArray::from(build_array(pairs, entry.data_type())?.to_data());
            Arc::new(MapArray::try_new(entry.clone(), offsets, entries, nulls, *sorted).map_err(Error::wrap)?)
        }
        Arrow::Struct(fields) => build_struct(values, fields, nulls)?,
        _ => {
            let data = ArrayData::builder(data_type.clone()).len(values.len()).nulls(nulls);
            make_array(data.add_buffer(fixed_width(&values, data_type)?).build().map_err(Error::wrap)?)
        }
    })
}

pub fn build_scalar(value: Value, data_type: &Arrow) -> Result<ScalarValue> {
    match (value, data_type) {
        (Value::Int(number), Arrow::Int32) => Ok(ScalarValue::Int32(Some(number as i32))),
        (Value::Int(number), Arrow::Int64) => Ok(ScalarValue::Int64(Some(number))),
        (Value::Text(text), Arrow::Utf8) => Ok(ScalarValue::Utf8(Some(text))),
        (value, _) => ScalarValue::try_from_array(&build_array(vec![value], data_type)?, 0).map_err(Error::wrap),
    }
}

fn fixed_width(values: &[Value], data_type: &Arrow) -> Result<Buffer> {
    let values = values.iter();
    let calendar = |value: &Value| if let Value::Calendar(span) = value { *span } else { IntervalMonthDayNano::ZERO };
    Ok(match data_type {
        Arrow::Int8 => values.map(|value| value.int() as i8).collect(),
        Arrow::Int16 => values.map(|value| value.int() as i16).collect(),
        Arrow::Int32 | Arrow::Date32 | Arrow::Interval(IntervalUnit::YearMonth) => {
            values.map(|value| value.int() as i32).collect()
        }
        Arrow::Int64 | Arrow::Time64(_) | Arrow::Timestamp(..) | Arrow::Duration(_) => values.map(Value::int).collect(),
        Arrow::Float32 => values.map(|value| value.float() as f32).collect(),
        Arrow::Float64 => values.map(Value::float).collect(),
        Arrow::Decimal128(..) => values.map(Value::unscaled).collect(),
        Arrow::Interval(IntervalUnit::MonthDayNano) => values.map(calendar).collect(),
        other => return Err(Error::internal(format!("{other} is not one of the engine's Arrow types"))),
    })
}

fn into_items(value: Value) -> Vec<Value> {
    if let Value::List(items) = value { items } else { Vec::new() }
}

fn flatten(lists: Vec<Value>) -> Result<(OffsetBuffer<i32>, Vec<Value>)> {
    ensure_addressable(lists.iter().map(|list| list.items().len()).sum())?;
    let offsets = OffsetBuffer::from_lengths(lists.iter().map(|list| list.items().len()));
    Ok((offsets, lists.into_iter().flat_map(into_items).collect()))
}

fn build_struct(rows: Vec<Value>, fields: &Fields, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let length = rows.len();
    let mut rows: Vec<_> = rows.into_iter().map(|row| into_items(row).into_iter()).collect();
    let columns = fields.iter().map(|field| {
        build_array(rows.iter_mut().map(|row| row.next().unwrap_or_default()).collect(), field.data_type())
    });
    let columns = columns.collect::<Result<Vec<_>>>()?;
    Ok(Arc::new(StructArray::try_new_with_length(fields.clone(), columns, nulls, length).map_err(Error::wrap)?))
}

fn ensure_addressable(size: usize) -> Result<()> {
    if i32::try_from(size).is_ok() { Ok(()) } else { Err(crate::errors::result_too_large()) }
}
