//! Spark's types as Arrow types, and back.
//!
//! Each Spark type has one canonical Arrow type, and all data inside the engine has it. Nullability is a rule that
//! the write path checks, not a part of the Arrow type: every field is nullable, except a map's entries and keys.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::{
    DataType as Arrow, Field, FieldRef, Fields, IntervalUnit as ArrowInterval, Schema, SchemaRef, TimeUnit,
};
use siltstone_rules::{Class, DataType, Error, IntervalUnit, Result, StructField, StructType};

const MAX_DECIMAL_DIGITS: u8 = 38;
const VARIANT_KEY: &str = "variant";

/// The canonical Arrow type of a Spark type.
pub fn to_arrow_type(data_type: &DataType) -> Arrow {
    match data_type {
        DataType::Null => Arrow::Null,
        DataType::Boolean => Arrow::Boolean,
        DataType::Byte => Arrow::Int8,
        DataType::Short => Arrow::Int16,
        DataType::Integer => Arrow::Int32,
        DataType::Long => Arrow::Int64,
        DataType::Float => Arrow::Float32,
        DataType::Double => Arrow::Float64,
        DataType::Decimal { precision, scale } => Arrow::Decimal128(*precision, scale.cast_signed()),
        DataType::String | DataType::Char(_) | DataType::Varchar(_) => Arrow::Utf8,
        DataType::Binary => Arrow::Binary,
        DataType::Date => Arrow::Date32,
        DataType::Timestamp => Arrow::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        DataType::TimestampNtz => Arrow::Timestamp(TimeUnit::Microsecond, None),
        DataType::Time { .. } => Arrow::Time64(TimeUnit::Nanosecond),
        DataType::Variant => Arrow::Struct(variant_fields()),
        DataType::Interval { first: IntervalUnit::Year | IntervalUnit::Month, .. } => {
            Arrow::Interval(ArrowInterval::YearMonth)
        }
        DataType::Interval { .. } => Arrow::Duration(TimeUnit::Microsecond),
        DataType::CalendarInterval => Arrow::Interval(ArrowInterval::MonthDayNano),
        DataType::Array { element, .. } => Arrow::List(list_element(to_arrow_type(element))),
        DataType::Map { key, value, .. } => Arrow::Map(map_entries(to_arrow_type(key), to_arrow_type(value)), false),
        DataType::Struct(fields) => Arrow::Struct(to_arrow_fields(fields)),
    }
}

/// The canonical Arrow field of a column: nullable, and without metadata.
pub fn to_arrow_field(field: &StructField) -> Field {
    Field::new(&field.name, to_arrow_type(&field.data_type), true)
}

pub fn to_arrow_fields(fields: &StructType) -> Fields {
    fields.fields.iter().map(to_arrow_field).collect()
}

pub fn to_arrow_schema(schema: &StructType) -> SchemaRef {
    Arc::new(Schema::new(to_arrow_fields(schema)))
}

/// The child of a canonical list.
pub fn list_element(element: Arrow) -> FieldRef {
    Arc::new(Field::new("element", element, true))
}

/// The child of a canonical map.
pub fn map_entries(key: Arrow, value: Arrow) -> FieldRef {
    let pair = Fields::from(vec![Field::new("key", key, false), Field::new("value", value, true)]);
    Arc::new(Field::new("entries", Arrow::Struct(pair), false))
}

/// The children of a variant, marked as Spark marks them in Arrow.
pub fn variant_fields() -> Fields {
    let mark = HashMap::from([(VARIANT_KEY.to_owned(), "true".to_owned())]);
    let metadata = Field::new("metadata", Arrow::Binary, true).with_metadata(mark);
    Fields::from(vec![Field::new("value", Arrow::Binary, true), metadata])
}

/// Whether this struct stands for a variant.
pub fn is_variant(data_type: &Arrow) -> bool {
    let Arrow::Struct(fields) = data_type else { return false };
    let marked = |field: &FieldRef| field.metadata().get(VARIANT_KEY).is_some_and(|mark| mark == "true");
    fields.len() == 2 && fields.find("value").is_some() && fields.find("metadata").is_some_and(|(_, f)| marked(f))
}

/// The Spark type that holds every value of an Arrow type. Nested fields keep Arrow's nullability.
pub fn from_arrow_type(data_type: &Arrow) -> Result<DataType> {
    Ok(match data_type {
        Arrow::Null => DataType::Null,
        Arrow::Boolean => DataType::Boolean,
        Arrow::Int8 => DataType::Byte,
        Arrow::Int16 | Arrow::UInt8 => DataType::Short,
        Arrow::Int32 | Arrow::UInt16 => DataType::Integer,
        Arrow::Int64 | Arrow::UInt32 => DataType::Long,
        Arrow::UInt64 => DataType::Decimal { precision: 20, scale: 0 },
        Arrow::Float16 | Arrow::Float32 => DataType::Float,
        Arrow::Float64 => DataType::Double,
        Arrow::Decimal32(precision, scale)
        | Arrow::Decimal64(precision, scale)
        | Arrow::Decimal128(precision, scale)
        | Arrow::Decimal256(precision, scale) => decimal(*precision, *scale).ok_or_else(|| no_such_type(data_type))?,
        Arrow::Utf8 | Arrow::LargeUtf8 | Arrow::Utf8View => DataType::String,
        Arrow::Binary | Arrow::LargeBinary | Arrow::BinaryView | Arrow::FixedSizeBinary(_) => DataType::Binary,
        Arrow::Date32 | Arrow::Date64 => DataType::Date,
        Arrow::Timestamp(_, Some(_)) => DataType::Timestamp,
        Arrow::Timestamp(_, None) => DataType::TimestampNtz,
        Arrow::Time32(_) | Arrow::Time64(_) => DataType::TIME,
        Arrow::Dictionary(_, values) => from_arrow_type(values)?,
        Arrow::RunEndEncoded(_, values) => from_arrow_type(values.data_type())?,
        Arrow::List(element)
        | Arrow::LargeList(element)
        | Arrow::ListView(element)
        | Arrow::LargeListView(element)
        | Arrow::FixedSizeList(element, _) => DataType::Array {
            element: Box::new(from_arrow_type(element.data_type())?),
            contains_null: element.is_nullable(),
        },
        Arrow::Map(entries, _) => from_arrow_map(entries).ok_or_else(|| no_such_type(data_type))??,
        Arrow::Struct(_) if is_variant(data_type) => DataType::Variant,
        Arrow::Struct(fields) => DataType::Struct(from_arrow_fields(fields)?),
        _ => return Err(no_such_type(data_type)),
    })
}

/// The column for an Arrow field. It keeps the field's nullability and drops its metadata.
pub fn from_arrow_field(field: &Field) -> Result<StructField> {
    ensure_no_period(field)?;
    let data_type = from_arrow_type(field.data_type()).map_err(|e| e.context(format!("column `{}`", field.name())))?;
    Ok(StructField { nullable: field.is_nullable(), ..StructField::new(field.name(), data_type) })
}

/// pandas stores a Period as a count from 1970, which means nothing without its type.
pub fn ensure_no_period(field: &Field) -> Result<()> {
    if field.extension_type_name() != Some("pandas.period") {
        return Ok(());
    }
    Err(Error::new(Class::UNSUPPORTED_ARROWTYPE, format!("column `{}`: Delta has no type for a Period", field.name()))
        .with_help("convert it in pandas first, with dt.to_timestamp() or astype(str)"))
}

pub fn from_arrow_fields(fields: &Fields) -> Result<StructType> {
    fields.iter().map(|field| from_arrow_field(field)).collect()
}

pub fn from_arrow_schema(schema: &Schema) -> Result<StructType> {
    let schema = from_arrow_fields(schema.fields())?;
    schema.ensure_depth()?;
    Ok(schema)
}

fn from_arrow_map(entries: &Field) -> Option<Result<DataType>> {
    let Arrow::Struct(pair) = entries.data_type() else { return None };
    let [key, value] = &pair[..] else { return None };
    Some(from_arrow_type(key.data_type()).and_then(|key| {
        let value_contains_null = value.is_nullable();
        let value = Box::new(from_arrow_type(value.data_type())?);
        Ok(DataType::Map { key: Box::new(key), value, value_contains_null })
    }))
}

/// Arrow allows a negative scale, and a scale above the precision. Spark needs more digits for both.
fn decimal(precision: u8, scale: i8) -> Option<DataType> {
    let (precision, scale) = match u8::try_from(scale) {
        Ok(scale) => (precision.max(scale), scale),
        Err(_) => (precision.checked_add(scale.unsigned_abs())?, 0),
    };
    (precision <= MAX_DECIMAL_DIGITS).then_some(DataType::Decimal { precision, scale })
}

fn no_such_type(data_type: &Arrow) -> Error {
    let help = match data_type {
        Arrow::Decimal128(..) | Arrow::Decimal256(..) => "cast it to a decimal of at most 38 digits, or to a string",
        Arrow::Duration(_) | Arrow::Interval(_) => "cast it to a number, such as a count of microseconds",
        _ => "cast it to a type that Delta has, such as a string",
    };
    Error::new(Class::UNSUPPORTED_ARROWTYPE, format!("Delta has no type for Arrow's {data_type}")).with_help(help)
}
