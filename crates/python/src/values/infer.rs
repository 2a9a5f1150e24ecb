//! The schema of rows that came without one, from all of their values.

use std::collections::HashMap;

use siltstone::rules::{ColumnPath, DataType, StructField, StructType};
use siltstone::{Class, Error, Result};

use super::Value;
use super::times::replacing;

/// PySpark's type for a `Decimal`.
const DECIMAL: DataType = DataType::Decimal { precision: 38, scale: 18 };

pub fn infer_schema(rows: &[Value]) -> Result<StructType> {
    let mut lengths = rows.iter().zip(1..).filter_map(|(row, number)| match row {
        Value::Tuple { values, .. } | Value::List(values) => Some((number, values.len())),
        _ => None,
    });
    if let Some((first, expected)) = lengths.next()
        && let Some((number, length)) = lengths.find(|(_, length)| *length != expected)
    {
        let message = format!("row {number} has {length} value(s), and row {first} has {expected}");
        return Err(Error::new(Class::FIELD_STRUCT_LENGTH_MISMATCH, message)
            .with_help("give each row one value for each column, with None for those that it lacks"));
    }
    match infer(&rows.iter().collect::<Vec<_>>(), &ColumnPath::default())? {
        DataType::Struct(schema) if !schema.fields.is_empty() => Ok(schema),
        DataType::Struct(_) | DataType::Null => {
            Err(Error::new(Class::CANNOT_INFER_EMPTY_SCHEMA, "the data has no values to take a schema from")
                .with_help("give a schema, such as \"id BIGINT, name STRING\""))
        }
        other => Err(Error::new(Class::CANNOT_INFER_SCHEMA_FOR_TYPE, format!("a row cannot be a bare {other}"))
            .with_help("make each row a dict with str keys, a tuple or a Row")),
    }
}

/// pandas' times without a zone are the session's, and not the process's, so they stay clock readings for now.
pub fn keeping_clocks(schema: StructType, rows: &[Value]) -> Result<StructType> {
    let any = |test: fn(&Value) -> bool| rows.iter().any(|row| holds(row, test));
    if !any(|value| matches!(value, Value::Local { .. })) {
        return Ok(schema);
    }
    if any(|value| matches!(value, Value::Instant(_))) {
        let message = format!("column {} holds times with and without a time zone", schema.names().collect::<String>());
        return Err(Error::new(Class::CANNOT_MERGE_TYPE, message).with_help("give all of them a zone, or none"));
    }
    let clocks = |field: &StructField| {
        let kind = replacing(&field.data_type, &DataType::Timestamp, &DataType::TimestampNtz);
        kind.map_or_else(|| field.clone(), |kind| field.with_type(kind))
    };
    Ok(schema.fields.iter().map(clocks).collect())
}

fn holds(value: &Value, test: fn(&Value) -> bool) -> bool {
    match value {
        Value::List(values) | Value::Tuple { values, .. } => values.iter().any(|value| holds(value, test)),
        Value::Dict(pairs) => pairs.iter().any(|(key, value)| holds(key, test) || holds(value, test)),
        other => test(other),
    }
}

fn infer(values: &[&Value], path: &ColumnPath) -> Result<DataType> {
    let present = || values.iter().copied().filter(|value| **value != Value::Null);
    let Some(first) = present().next() else { return Ok(DataType::Null) };
    let any = |test: fn(&Value) -> bool| present().any(test);
    let is_number = |value: &Value| matches!(value, Value::Integer(_) | Value::Float(_) | Value::Decimal(_));
    let is_record = |value: &Value| match value {
        Value::List(_) | Value::Dict(_) => path.is_empty(),
        other => matches!(other, Value::Tuple { .. }),
    };
    if any(|value| matches!(value, Value::Text(_))) && present().all(|value| value.as_text().is_some()) {
        return Ok(DataType::String);
    }
    let is_time = |value: &Value| matches!(value, Value::Instant(_) | Value::Local { .. });
    let alike = |value: &Value| {
        std::mem::discriminant(value) == std::mem::discriminant(first)
            || is_number(value) && is_number(first)
            || is_time(value) && is_time(first)
            || is_record(value) && is_record(first)
    };
    if let Some(other) = present().find(|value| !alike(value)) {
        let place = if path.is_empty() { "the data".to_owned() } else { format!("column {path}") };
        let message = format!("{place} holds both {} and {}", first.describe(), other.describe());
        return Err(Error::new(Class::CANNOT_MERGE_TYPE, message)
            .with_help("give its values one type; a dict is a MAP, and a Row is a STRUCT"));
    }
    let has_other_keys = |value: &Value| match value {
        Value::Dict(pairs) => pairs.iter().any(|(key, _)| !matches!(key, Value::Text(_))),
        _ => false,
    };
    Ok(match first {
        _ if any(|value| matches!(value, Value::Decimal(_))) => DECIMAL,
        _ if any(|value| matches!(value, Value::Float(_))) => DataType::Double,
        _ if any(|value| matches!(value, Value::Integer(whole) if i64::try_from(*whole).is_err())) => {
            DataType::Decimal { precision: 38, scale: 0 }
        }
        _ if any(has_other_keys) => infer_map(present(), path)?,
        _ if is_record(first) => DataType::Struct(infer_struct(present(), path)?),
        Value::Dict(_) => infer_map(present(), path)?,
        Value::List(_) => {
            let elements = present().flat_map(|value| if let Value::List(items) = value { &items[..] } else { &[] });
            DataType::array(infer(&elements.collect::<Vec<_>>(), &path.child("element"))?)
        }
        Value::Boolean(_) => DataType::Boolean,
        Value::Bytes(_) => DataType::Binary,
        Value::Date(_) => DataType::Date,
        Value::Time(_) => DataType::TIME,
        Value::Instant(_) | Value::Local { .. } => DataType::Timestamp,
        _ => DataType::Long,
    })
}

fn infer_map<'a>(dicts: impl Iterator<Item = &'a Value>, path: &ColumnPath) -> Result<DataType> {
    let pairs = dicts.flat_map(|value| if let Value::Dict(pairs) = value { &pairs[..] } else { &[] });
    let (keys, values): (Vec<_>, Vec<_>) = pairs.map(|(key, value)| (key, value)).unzip();
    Ok(DataType::map(infer(&keys, &path.child("key"))?, infer(&values, &path.child("value"))?))
}

/// The fields come in the order of their first appearance, with a dict's keys sorted as in PySpark.
/// Those of plain tuples are `_1`, `_2` and so on.
fn infer_struct<'a>(records: impl Iterator<Item = &'a Value>, path: &ColumnPath) -> Result<StructType> {
    let mut positions: HashMap<String, usize> = HashMap::new();
    let mut fields: Vec<(String, Vec<&Value>)> = Vec::new();
    let mut add = |name: &str, value: &'a Value| match positions.get(name) {
        Some(&at) => fields[at].1.push(value),
        None => {
            positions.insert(name.to_owned(), fields.len());
            fields.push((name.to_owned(), vec![value]));
        }
    };
    for record in records {
        match record {
            Value::Tuple { names: Some(names), values } => {
                names.iter().zip(values).for_each(|(name, value)| add(name, value));
            }
            Value::Tuple { values, .. } | Value::List(values) => {
                (1..).zip(values).for_each(|(number, value)| add(&format!("_{number}"), value));
            }
            Value::Dict(pairs) => {
                let mut named: Vec<_> = pairs.iter().filter_map(|(key, value)| Some((key.as_text()?, value))).collect();
                named.sort_by(|left, right| left.0.cmp(&right.0));
                named.iter().for_each(|(name, value)| add(name, value));
            }
            _ => {}
        }
    }
    fields.iter().map(|(name, values)| Ok(StructField::new(name, infer(values, &path.child(name))?))).collect()
}
