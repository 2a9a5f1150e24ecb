//! Spark's types as protobuf, and back.

use siltstone_rules::types::{MAX_TYPE_DEPTH, keys};
use siltstone_rules::{DataType, IntervalUnit, Result, StructField, StructType};
use siltstone_sql::{parse_data_type, parse_schema};

use crate::errors::{invalid, required, unsupported};
use crate::proto;
use crate::proto::data_type::{self as wire, Kind};

/// The protocol numbers an interval's fields by their places here.
const MONTH_UNITS: &[IntervalUnit] = &[IntervalUnit::Year, IntervalUnit::Month];
const TIME_UNITS: &[IntervalUnit] =
    &[IntervalUnit::Day, IntervalUnit::Hour, IntervalUnit::Minute, IntervalUnit::Second];

pub(crate) fn from_proto(given: &proto::DataType) -> Result<DataType> {
    nested(Some(given), 0)
}

pub(crate) fn schema_from_proto(given: &proto::DataType) -> Result<StructType> {
    from_proto(given)?.as_struct().cloned().ok_or_else(|| invalid("a schema must be a struct"))
}

/// A type in Spark's JSON or in SQL, or a list of columns.
pub(crate) fn from_text(text: &str) -> Result<DataType> {
    match text.trim_start().chars().next() {
        Some('{' | '"') => serde_json::from_str(text).map_err(invalid),
        _ => parse_schema(text).map(DataType::Struct).or_else(|refusal| parse_data_type(text).map_err(|_| refusal)),
    }
}

pub(crate) fn schema_from_text(text: &str) -> Result<StructType> {
    from_text(text)?.as_struct().cloned().ok_or_else(|| invalid("a schema must be a list of columns"))
}

/// Outside a table, CHAR and VARCHAR are plain text.
pub(crate) fn without_lengths(data_type: &DataType) -> DataType {
    data_type.map_leaves(&|leaf| if leaf.is_string() { DataType::String } else { leaf.clone() })
}

fn nested(given: Option<&proto::DataType>, depth: usize) -> Result<DataType> {
    if depth > MAX_TYPE_DEPTH {
        return Err(invalid(format!("a type nests more than {MAX_TYPE_DEPTH} levels deep")));
    }
    let inner = |child: &Option<Box<proto::DataType>>| nested(child.as_deref(), depth + 1).map(Box::new);
    let length = |length: i32| u32::try_from(length).map_err(|_| invalid("a length is negative"));
    Ok(match required(given.and_then(|given| given.kind.as_ref()), "a type")? {
        Kind::Null(_) => DataType::Null,
        Kind::Binary(_) => DataType::Binary,
        Kind::Boolean(_) => DataType::Boolean,
        Kind::Byte(_) => DataType::Byte,
        Kind::Short(_) => DataType::Short,
        Kind::Integer(_) => DataType::Integer,
        Kind::Long(_) => DataType::Long,
        Kind::Float(_) => DataType::Float,
        Kind::Double(_) => DataType::Double,
        Kind::Decimal(it) => parse_data_type(&format!("DECIMAL({}, {})", it.precision.unwrap_or(10), it.scale()))?,
        Kind::String(it) if ["", "UTF8_BINARY"].contains(&it.collation.as_str()) => DataType::String,
        Kind::String(it) => return Err(unsupported(format!("the collation {}", it.collation))),
        Kind::Char(it) => DataType::Char(length(it.length)?),
        Kind::VarChar(it) => DataType::Varchar(length(it.length)?),
        Kind::Date(_) => DataType::Date,
        Kind::Timestamp(_) => DataType::Timestamp,
        Kind::TimestampNtz(_) => DataType::TimestampNtz,
        Kind::CalendarInterval(_) => DataType::CalendarInterval,
        Kind::YearMonthInterval(it) => interval(MONTH_UNITS, it.start_field, it.end_field)?,
        Kind::DayTimeInterval(it) => interval(TIME_UNITS, it.start_field, it.end_field)?,
        Kind::Variant(_) => DataType::Variant,
        Kind::Array(it) => DataType::Array { element: inner(&it.element_type)?, contains_null: it.contains_null },
        Kind::Map(it) => DataType::Map {
            key: inner(&it.key_type)?,
            value: inner(&it.value_type)?,
            value_contains_null: it.value_contains_null,
        },
        Kind::Struct(it) => DataType::Struct(it.fields.iter().map(|one| field(one, depth + 1)).collect::<Result<_>>()?),
        Kind::Unparsed(it) => from_text(&it.data_type_string)?,
        Kind::Udt(_) => return Err(unsupported("user-defined types")),
        Kind::Time(it) => time(it.precision)?,
        Kind::Geometry(_) | Kind::Geography(_) => return Err(unsupported("geospatial types")),
    })
}

fn field(given: &wire::StructField, depth: usize) -> Result<StructField> {
    let metadata = given.metadata.as_deref().filter(|json| !json.is_empty()).map(serde_json::from_str).transpose();
    Ok(StructField {
        name: given.name.clone(),
        data_type: nested(given.data_type.as_ref(), depth)?,
        nullable: given.nullable,
        metadata: metadata.map_err(invalid)?.unwrap_or_default(),
    })
}

pub(crate) fn time(precision: Option<i32>) -> Result<DataType> {
    precision.map_or(Ok(DataType::TIME), |digits| parse_data_type(&format!("TIME({digits})")))
}

fn interval(units: &[IntervalUnit], start: Option<i32>, end: Option<i32>) -> Result<DataType> {
    let unit = |number: Option<i32>, default| number.map_or(default, |number| units.get(usize::try_from(number).ok()?));
    match (unit(start, units.first()), unit(end, units.last())) {
        (Some(&first), Some(&last)) if first <= last => Ok(DataType::Interval { first, last }),
        _ => Err(invalid("an interval's fields are out of range")),
    }
}

pub(crate) fn schema_to_proto(schema: &StructType) -> proto::DataType {
    let field = |field: &StructField| {
        let mut metadata = field.metadata.clone();
        metadata.remove(keys::USER_DEFINED);
        wire::StructField {
            name: field.name.clone(),
            data_type: Some(to_proto(&field.data_type)),
            nullable: field.nullable,
            metadata: (!metadata.is_empty()).then(|| serde_json::Value::Object(metadata).to_string()),
        }
    };
    let fields = schema.fields.iter().map(field).collect();
    proto::DataType { kind: Some(Kind::Struct(wire::Struct { fields, ..Default::default() })) }
}

pub(crate) fn to_proto(data_type: &DataType) -> proto::DataType {
    let inner = |child: &DataType| Some(Box::new(to_proto(child)));
    let number = |units: &[IntervalUnit], unit: &IntervalUnit| (0..).zip(units).find(|it| it.1 == unit).map(|it| it.0);
    let kind = match data_type {
        DataType::Null => Kind::Null(Default::default()),
        DataType::Boolean => Kind::Boolean(Default::default()),
        DataType::Byte => Kind::Byte(Default::default()),
        DataType::Short => Kind::Short(Default::default()),
        DataType::Integer => Kind::Integer(Default::default()),
        DataType::Long => Kind::Long(Default::default()),
        DataType::Float => Kind::Float(Default::default()),
        DataType::Double => Kind::Double(Default::default()),
        DataType::Decimal { precision, scale } => Kind::Decimal(wire::Decimal {
            precision: Some((*precision).into()),
            scale: Some((*scale).into()),
            ..Default::default()
        }),
        DataType::String => Kind::String(wire::String { collation: "UTF8_BINARY".to_owned(), ..Default::default() }),
        DataType::Char(length) => Kind::Char(wire::Char { length: length.cast_signed(), ..Default::default() }),
        DataType::Varchar(length) => {
            Kind::VarChar(wire::VarChar { length: length.cast_signed(), ..Default::default() })
        }
        DataType::Binary => Kind::Binary(Default::default()),
        DataType::Date => Kind::Date(Default::default()),
        DataType::Timestamp => Kind::Timestamp(Default::default()),
        DataType::TimestampNtz => Kind::TimestampNtz(Default::default()),
        DataType::Time { precision } => {
            Kind::Time(wire::Time { precision: Some((*precision).into()), ..Default::default() })
        }
        DataType::Variant => Kind::Variant(Default::default()),
        DataType::CalendarInterval => Kind::CalendarInterval(Default::default()),
        DataType::Interval { first, last } if MONTH_UNITS.contains(first) => {
            let (start_field, end_field) = (number(MONTH_UNITS, first), number(MONTH_UNITS, last));
            Kind::YearMonthInterval(wire::YearMonthInterval { start_field, end_field, ..Default::default() })
        }
        DataType::Interval { first, last } => {
            let (start_field, end_field) = (number(TIME_UNITS, first), number(TIME_UNITS, last));
            Kind::DayTimeInterval(wire::DayTimeInterval { start_field, end_field, ..Default::default() })
        }
        DataType::Array { element, contains_null } => Kind::Array(Box::new(wire::Array {
            element_type: inner(element),
            contains_null: *contains_null,
            ..Default::default()
        })),
        DataType::Map { key, value, value_contains_null } => Kind::Map(Box::new(wire::Map {
            key_type: inner(key),
            value_type: inner(value),
            value_contains_null: *value_contains_null,
            ..Default::default()
        })),
        DataType::Struct(fields) => return schema_to_proto(fields),
    };
    proto::DataType { kind: Some(kind) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schema_comes_back_as_it_was() -> Result<()> {
        let schema = parse_schema(
            "a TINYINT NOT NULL COMMENT 'x', b DECIMAL(20, 3), c ARRAY<MAP<STRING, STRUCT<d: VARIANT, e: VARCHAR(3)>>>, \
             f INTERVAL HOUR TO SECOND, g INTERVAL MONTH, h TIMESTAMP_NTZ, i TIME(3)",
        )?;
        assert_eq!(schema_from_proto(&schema_to_proto(&schema))?, schema);
        assert_eq!(schema_from_text(&schema.to_json())?, schema);
        Ok(())
    }
}
