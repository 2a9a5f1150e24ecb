//! Reads values out of Arrow arrays of the engine's canonical types.

use arrow::array::{Array, AsArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{
    DataType as Arrow, Date32Type, Decimal128Type, DurationMicrosecondType, Float32Type, Float64Type, Int8Type,
    Int16Type, Int32Type, Int64Type, IntervalMonthDayNanoType, IntervalUnit, IntervalYearMonthType,
    Time64NanosecondType, TimeUnit, TimestampMicrosecondType,
};
use datafusion::common::ScalarValue;
use siltstone_rules::{Error, Result};

use super::Value;

type Cell<'a> = Box<dyn Fn(usize) -> Value + 'a>;

/// An array whose type has been looked at once, so that reading a row is cheap.
pub struct Reader<'a> {
    nulls: Option<&'a NullBuffer>,
    cell: Cell<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(array: &'a dyn Array) -> Result<Self> {
        Ok(Self { nulls: array.nulls(), cell: cell_reader(array)? })
    }

    pub fn get(&self, row: usize) -> Value {
        if self.nulls.is_some_and(|nulls| nulls.is_null(row)) { Value::Null } else { (self.cell)(row) }
    }
}

pub fn read_scalar(scalar: &ScalarValue) -> Result<Value> {
    Ok(match scalar {
        ScalarValue::Int32(number) => number.map(i64::from).into(),
        ScalarValue::Int64(number) => (*number).into(),
        ScalarValue::Utf8(text) => text.as_deref().into(),
        other => Reader::new(&other.to_array().map_err(Error::wrap)?)?.get(0),
    })
}

fn cell_reader<'a>(array: &'a dyn Array) -> Result<Cell<'a>> {
    Ok(match array.data_type() {
        Arrow::Null => Box::new(|_| Value::Null),
        Arrow::Boolean => {
            let flags = array.as_boolean();
            Box::new(|row| Value::Bool(flags.value(row)))
        }
        Arrow::Int8 => integers(array.as_primitive::<Int8Type>().values()),
        Arrow::Int16 => integers(array.as_primitive::<Int16Type>().values()),
        Arrow::Int32 => integers(array.as_primitive::<Int32Type>().values()),
        Arrow::Int64 => integers(array.as_primitive::<Int64Type>().values()),
        Arrow::Date32 => integers(array.as_primitive::<Date32Type>().values()),
        Arrow::Timestamp(TimeUnit::Microsecond, _) => {
            integers(array.as_primitive::<TimestampMicrosecondType>().values())
        }
        Arrow::Time64(TimeUnit::Nanosecond) => integers(array.as_primitive::<Time64NanosecondType>().values()),
        Arrow::Duration(TimeUnit::Microsecond) => integers(array.as_primitive::<DurationMicrosecondType>().values()),
        Arrow::Interval(IntervalUnit::YearMonth) => integers(array.as_primitive::<IntervalYearMonthType>().values()),
        Arrow::Interval(IntervalUnit::MonthDayNano) => {
            let spans = array.as_primitive::<IntervalMonthDayNanoType>();
            Box::new(|row| Value::Calendar(spans.value(row)))
        }
        Arrow::Float32 => {
            let numbers = array.as_primitive::<Float32Type>();
            Box::new(|row| Value::Float(numbers.value(row).into()))
        }
        Arrow::Float64 => {
            let numbers = array.as_primitive::<Float64Type>();
            Box::new(|row| Value::Float(numbers.value(row)))
        }
        Arrow::Decimal128(..) => {
            let numbers = array.as_primitive::<Decimal128Type>();
            Box::new(|row| Value::Decimal(numbers.value(row)))
        }
        Arrow::Utf8 => {
            let texts = array.as_string::<i32>();
            Box::new(|row| texts.value(row).into())
        }
        Arrow::Binary => {
            let bytes = array.as_binary::<i32>();
            Box::new(|row| Value::Bytes(bytes.value(row).to_vec()))
        }
        Arrow::List(_) => ranges(array.as_list::<i32>().value_offsets(), array.as_list::<i32>().values())?,
        Arrow::Map(..) => ranges(array.as_map().value_offsets(), array.as_map().entries())?,
        Arrow::Struct(_) => {
            let fields = array.as_struct().columns().iter().map(|field| Reader::new(field));
            let fields = fields.collect::<Result<Vec<_>>>()?;
            Box::new(move |row| fields.iter().map(|field| field.get(row)).collect())
        }
        other => return Err(Error::internal(format!("{other} is not one of the engine's Arrow types"))),
    })
}

fn integers<T: Copy + Into<i64>>(numbers: &[T]) -> Cell<'_> {
    Box::new(|row| Value::Int(numbers[row].into()))
}

fn ranges<'a>(offsets: &'a [i32], items: &'a dyn Array) -> Result<Cell<'a>> {
    let items = Reader::new(items)?;
    Ok(Box::new(move |row| (offsets[row]..offsets[row + 1]).map(|at| items.get(at as usize)).collect()))
}
