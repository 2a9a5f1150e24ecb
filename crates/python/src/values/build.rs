//! Rows as an Arrow batch of a given schema. A value that its column cannot hold exactly is refused.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryArray, BooleanArray, ListArray, MapArray, NullArray, PrimitiveArray, RecordBatch, StringArray,
    StructArray,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{
    ArrowPrimitiveType, Date32Type, Decimal128Type, Field, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type,
    Int64Type, Schema, Time64NanosecondType, TimestampMicrosecondType,
};
use siltstone::rules::{ColumnPath, DataType, StructType};
use siltstone::{Class, Error, Result};
use siltstone_log::arrow_types::{list_element, map_entries, to_arrow_field, to_arrow_fields, to_arrow_type};
use siltstone_spark::time_of_day::truncated;

use super::Value;

/// A value, or `None` where there is none because its struct is NULL.
type Slot<'a> = Option<&'a Value>;

pub fn build_batch(rows: &[Value], schema: &StructType) -> Result<RecordBatch> {
    let path = ColumnPath::default();
    let slots: Vec<_> = rows.iter().map(Some).collect();
    let columns = ColumnBuilder { slots: &slots, data_type: &DataType::Null, path: &path }.fields(schema)?;
    let fields = schema.fields.iter().map(|field| to_arrow_field(field).with_nullable(field.nullable));
    RecordBatch::try_new(Arc::new(Schema::new(fields.collect::<Vec<Field>>())), columns).map_err(Error::wrap)
}

#[derive(Clone, Copy)]
struct ColumnBuilder<'a> {
    slots: &'a [Slot<'a>],
    data_type: &'a DataType,
    path: &'a ColumnPath,
}

impl<'a> ColumnBuilder<'a> {
    fn build(self) -> Result<ArrayRef> {
        Ok(match self.data_type {
            DataType::Boolean => Arc::new(BooleanArray::from(self.convert(|value| match value {
                Value::Boolean(flag) => Some(*flag),
                _ => None,
            })?)),
            DataType::Byte => self.primitive::<Int8Type>(whole)?,
            DataType::Short => self.primitive::<Int16Type>(whole)?,
            DataType::Integer => self.primitive::<Int32Type>(whole)?,
            DataType::Long => self.primitive::<Int64Type>(whole)?,
            DataType::Float => self.primitive::<Float32Type>(single)?,
            DataType::Double => self.primitive::<Float64Type>(double)?,
            DataType::Decimal { precision, scale } => {
                self.primitive::<Decimal128Type>(|value| unscaled(value, *precision, *scale))?
            }
            DataType::String | DataType::Char(_) | DataType::Varchar(_) => {
                Arc::new(self.convert(Value::as_text)?.into_iter().collect::<StringArray>())
            }
            DataType::Binary => Arc::new(BinaryArray::from(self.convert(|value| match value {
                Value::Bytes(bytes) => Some(bytes.as_slice()),
                _ => None,
            })?)),
            DataType::Date => self.primitive::<Date32Type>(|value| match value {
                Value::Date(days) => Some(*days),
                _ => None,
            })?,
            DataType::Timestamp => self.primitive::<TimestampMicrosecondType>(|value| match value {
                Value::Instant(instant) | Value::Local { instant, .. } => Some(*instant),
                _ => None,
            })?,
            DataType::TimestampNtz => self.primitive::<TimestampMicrosecondType>(|value| match value {
                Value::Local { clock, .. } => Some(*clock),
                _ => None,
            })?,
            DataType::Time { precision } => self.primitive::<Time64NanosecondType>(|value| match value {
                Value::Time(nanos) if truncated(*nanos, *precision) == *nanos => Some(*nanos),
                _ => None,
            })?,
            DataType::Array { element, contains_null } => self.list(element, *contains_null)?,
            DataType::Map { key, value, value_contains_null } => self.map(key, value, *value_contains_null)?,
            DataType::Struct(fields) => {
                let (columns, length) = (self.fields(fields)?, self.slots.len());
                let array = StructArray::try_new_with_length(to_arrow_fields(fields), columns, self.nulls(), length);
                Arc::new(array.map_err(Error::wrap)?)
            }
            DataType::Null => Arc::new(NullArray::new(self.convert(|_| None::<()>)?.len())),
            other => {
                return Err(Error::unsupported(format!("a {other} column cannot be made from Python values"))
                    .with_help("load the values as text, and convert them in SQL"));
            }
        })
    }

    fn present(self) -> impl Iterator<Item = Slot<'a>> {
        self.slots.iter().map(|slot| slot.filter(|value| **value != Value::Null))
    }

    fn nulls(self) -> Option<NullBuffer> {
        Some(self.present().map(|slot| slot.is_some()).collect())
    }

    fn convert<T>(self, to: impl Fn(&'a Value) -> Option<T>) -> Result<Vec<Option<T>>> {
        self.present().map(|slot| slot.map(|value| to(value).ok_or_else(|| self.misfit(value))).transpose()).collect()
    }

    fn primitive<T: ArrowPrimitiveType>(self, to: impl Fn(&'a Value) -> Option<T::Native>) -> Result<ArrayRef> {
        let array: PrimitiveArray<T> = self.convert(to)?.into_iter().collect();
        Ok(Arc::new(array.with_data_type(to_arrow_type(self.data_type))))
    }

    fn child(self, name: &str, slots: &[Slot<'_>], data_type: &DataType, nullable: bool) -> Result<ArrayRef> {
        let path = self.path.child(name);
        if !nullable && slots.contains(&Some(&Value::Null)) {
            let message = format!("column {path} is NOT NULL, and a row has no value for it");
            return Err(Error::new(Class::FIELD_NOT_NULLABLE, message));
        }
        ColumnBuilder { slots, data_type, path: &path }.build()
    }

    fn list(self, element: &DataType, contains_null: bool) -> Result<ArrayRef> {
        let lists = self.convert(|value| match value {
            Value::List(values) | Value::Tuple { values, .. } => Some(&values[..]),
            _ => None,
        })?;
        let slots: Vec<_> = lists.iter().flatten().flat_map(|values| values.iter().map(Some)).collect();
        let elements = self.child("element", &slots, element, contains_null)?;
        let array = ListArray::try_new(list_element(to_arrow_type(element)), offsets(&lists), elements, self.nulls());
        Ok(Arc::new(array.map_err(Error::wrap)?))
    }

    fn map(self, key: &DataType, value: &DataType, value_contains_null: bool) -> Result<ArrayRef> {
        let dicts = self.convert(|value| match value {
            Value::Dict(pairs) => Some(&pairs[..]),
            _ => None,
        })?;
        let (keys, values): (Vec<_>, Vec<_>) =
            dicts.iter().flatten().copied().flatten().map(|(key, value)| (Some(key), Some(value))).unzip();
        let columns =
            vec![self.child("key", &keys, key, false)?, self.child("value", &values, value, value_contains_null)?];
        let entries = map_entries(to_arrow_type(key), to_arrow_type(value));
        let arrow::datatypes::DataType::Struct(pair) = entries.data_type() else {
            return Err(Error::internal("a map's entries are no struct"));
        };
        let pairs = StructArray::try_new(pair.clone(), columns, None).map_err(Error::wrap)?;
        Ok(Arc::new(MapArray::try_new(entries, offsets(&dicts), pairs, self.nulls(), false).map_err(Error::wrap)?))
    }

    /// Takes a dict's values by name and a tuple's by position, as PySpark does.
    fn fields(self, schema: &StructType) -> Result<Vec<ArrayRef>> {
        let positions: HashMap<&str, usize> = schema.names().zip(0..).collect();
        let mut columns: Vec<Vec<Slot<'_>>> = vec![vec![None; self.slots.len()]; schema.fields.len()];
        for (row, record) in self.present().enumerate() {
            match record {
                None if self.path.is_empty() => return Err(self.not_a_record(&Value::Null, schema)),
                None => {}
                Some(Value::Dict(pairs)) => {
                    columns.iter_mut().for_each(|column| column[row] = Some(&Value::Null));
                    for (key, value) in pairs {
                        let position = if let Value::Text(name) = key { positions.get(name.as_str()) } else { None };
                        columns[*position.ok_or_else(|| self.unknown_key(key, schema))?][row] = Some(value);
                    }
                }
                Some(Value::Tuple { names: Some(names), .. }) if let Some(name) = misplaced(names, &positions) => {
                    let message =
                        format!("{} has {name} at another place than its schema ({schema})", self.record_name());
                    return Err(Error::new(Class::FIELD_STRUCT_LENGTH_MISMATCH, message).with_help(
                        "a Row's values are taken by position: give them in the schema's order, or give a dict",
                    ));
                }
                Some(Value::Tuple { values, .. } | Value::List(values)) if values.len() == columns.len() => {
                    columns.iter_mut().zip(values).for_each(|(column, value)| column[row] = Some(value));
                }
                Some(other) => return Err(self.not_a_record(other, schema)),
            }
        }
        let children = schema.fields.iter().zip(&columns);
        children.map(|(field, slots)| self.child(&field.name, slots, &field.data_type, field.nullable)).collect()
    }

    fn misfit(self, value: &Value) -> Error {
        let message = format!("column {} is {}, which cannot hold {}", self.path, self.data_type, value.describe());
        Error::new(Class::FIELD_DATA_TYPE_UNACCEPTABLE, message).with_help("change the value, or the schema")
    }

    fn not_a_record(self, value: &Value, schema: &StructType) -> Error {
        let message = format!("{} is {}, and its schema is ({schema})", self.record_name(), value.describe());
        Error::new(Class::FIELD_STRUCT_LENGTH_MISMATCH, message).with_help("give one value for each field")
    }

    fn unknown_key(self, key: &Value, schema: &StructType) -> Error {
        let message = format!("{} has {} as a key, and its schema is ({schema})", self.record_name(), key.describe());
        Error::new(Class::FIELD_NOT_FOUND, message).with_help("add the field to the schema, or drop it from the data")
    }

    fn record_name(self) -> String {
        if self.path.is_empty() { "a row".to_owned() } else { format!("a value of column {}", self.path) }
    }
}

/// A field whose value would be stored under another field's name.
fn misplaced<'a>(names: &'a [String], positions: &HashMap<&str, usize>) -> Option<&'a String> {
    names.iter().find(|name| positions.get(name.as_str()).is_some_and(|own| names.get(*own) != Some(*name)))
}

fn offsets<T>(lists: &[Option<&[T]>]) -> OffsetBuffer<i32> {
    OffsetBuffer::from_lengths(lists.iter().map(|list| list.map_or(0, <[T]>::len)))
}

fn whole<T: TryFrom<i128>>(value: &Value) -> Option<T> {
    if let Value::Integer(number) = value { T::try_from(*number).ok() } else { None }
}

fn double(value: &Value) -> Option<f64> {
    match value {
        Value::Float(number) => Some(*number),
        Value::Integer(number) => Some(*number as f64).filter(|float| *float as i128 == *number),
        _ => None,
    }
}

/// Python has no 32-bit float, so a float is rounded to one. An overflow and a rounded int are not accepted.
fn single(value: &Value) -> Option<f32> {
    let wide = double(value)?;
    let exact_enough = |narrow: &f32| match value {
        Value::Float(_) => narrow.is_finite() == wide.is_finite(),
        _ => f64::from(*narrow) == wide,
    };
    Some(wide as f32).filter(exact_enough)
}

fn unscaled(value: &Value, precision: u8, scale: u8) -> Option<i128> {
    let digits = match value {
        Value::Decimal(digits) => digits.clone(),
        Value::Integer(number) => number.to_string(),
        _ => return None,
    };
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let (fraction, scale) = (fraction.trim_end_matches('0'), usize::from(scale));
    let number: i128 = format!("{whole}{fraction:0<scale$}").parse().ok()?;
    (fraction.len() <= scale && number.unsigned_abs() < 10_u128.checked_pow(precision.into())?).then_some(number)
}
