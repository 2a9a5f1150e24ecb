//! Makes variants with `parquet_variant`'s builder.
//!
//! `parquet-variant-json` does not serve: it takes `1.50` for a DOUBLE where Spark keeps a DECIMAL, and drops a
//! repeated key where Spark refuses it.

use chrono::{DateTime, NaiveDate};
use parquet_variant::{
    ObjectFieldBuilder, Variant as Leaf, VariantBuilder, VariantBuilderExt, VariantDecimal4, VariantDecimal8,
    VariantDecimal16,
};
use siltstone_formats::json::{self, Kind, Tape};
use siltstone_rules::{Class, DataType, Error, Result};

use super::{Content, METADATA, Nested, VALUE, Variant};
use crate::errors::shortened;
use crate::values::Value;
use crate::values::decimal::{Exact, MAX_PRECISION};
use crate::values::json::{MAX_DEPTH, too_deep};
use crate::values::json_scanner::JsonScanner;

/// `parse_json`
pub fn from_json(text: &str) -> Result<Value> {
    match Tape::strict(MAX_DEPTH).parse_first(text) {
        Some((json, rest)) if rest.trim_ascii().is_empty() && !json.has_broken_escape() => encode(json),
        _ if JsonScanner::is_too_deep(text) => Err(too_deep()),
        _ => Err(Error::new(Class::MALFORMED_RECORD_IN_PARSING, format!("'{}' is not JSON", shortened(text)))
            .with_help("try_parse_json gives NULL for such text")),
    }
}

pub fn encode(source: impl Nested) -> Result<Value> {
    let mut builder = VariantBuilder::new();
    append(source, &mut builder)?;
    let (metadata, value) = builder.try_finish().map_err(Error::wrap)?;
    let mut fields = vec![Value::Null; 2];
    (fields[VALUE], fields[METADATA]) = (Value::Bytes(value), Value::Bytes(metadata));
    Ok(Value::List(fields))
}

fn append(source: impl Nested, builder: &mut impl VariantBuilderExt) -> Result<()> {
    match source.content()? {
        Content::Leaf(value, DataType::Variant) => append(Variant::of(&value), builder)?,
        Content::Leaf(value, data_type) => {
            let unfit = || Error::unsupported(format!("a variant cannot hold this {data_type}"));
            builder.append_value(leaf(&value, &data_type).ok_or_else(unfit)?);
        }
        Content::Array(items) => {
            let mut list = builder.try_new_list().map_err(Error::wrap)?;
            items.into_iter().try_for_each(|item| append(item, &mut list))?;
            list.finish();
        }
        Content::Object(members) => {
            ensure_distinct(members.iter().map(|(key, _)| key.as_str()).collect())?;
            let mut object = builder.try_new_object().map_err(Error::wrap)?;
            for (key, member) in members {
                append(member, &mut ObjectFieldBuilder::new(&key, &mut object))?;
            }
            object.finish();
        }
    }
    Ok(())
}

fn ensure_distinct(mut keys: Vec<&str>) -> Result<()> {
    keys.sort_unstable();
    let Some(pair) = keys.windows(2).find(|pair| pair[0] == pair[1]) else { return Ok(()) };
    let message = format!("a variant cannot hold the key {:?} twice in one object", pair[0]);
    Err(Error::new(Class::VARIANT_DUPLICATE_KEY, message))
}

/// As in Spark, a number takes the narrowest form that holds it.
fn leaf<'v>(value: &'v Value, data_type: &DataType) -> Option<Leaf<'static, 'v>> {
    Some(match (value, data_type) {
        (Value::Null, _) => Leaf::Null,
        (Value::Bool(flag), _) => (*flag).into(),
        (Value::Int(days), DataType::Date) => NaiveDate::from_epoch_days((*days).try_into().ok()?)?.into(),
        (Value::Int(instant), DataType::Timestamp) => Leaf::TimestampMicros(DateTime::from_timestamp_micros(*instant)?),
        (Value::Int(local), DataType::TimestampNtz) => {
            Leaf::TimestampNtzMicros(DateTime::from_timestamp_micros(*local)?.naive_utc())
        }
        (&Value::Int(number), _) if data_type.is_integral() => (number.try_into().map(Leaf::Int8))
            .or_else(|_| number.try_into().map(Leaf::Int16))
            .or_else(|_| number.try_into().map(Leaf::Int32))
            .unwrap_or(Leaf::Int64(number)),
        (Value::Float(number), DataType::Float) => Leaf::Float(*number as f32),
        (Value::Float(number), _) => Leaf::Double(*number),
        (&Value::Decimal(unscaled), &DataType::Decimal { scale, .. }) => {
            match unscaled.unsigned_abs().checked_ilog10().map_or(1, |log| log + 1).max(scale.into()) {
                ..=9 => VariantDecimal4::try_new(unscaled as i32, scale).ok()?.into(),
                10..=18 => VariantDecimal8::try_new(unscaled as i64, scale).ok()?.into(),
                _ => VariantDecimal16::try_new(unscaled, scale).ok()?.into(),
            }
        }
        (Value::Text(text), _) => text.as_str().into(),
        (Value::Bytes(bytes), _) => Leaf::Binary(bytes),
        _ => return None,
    })
}

impl Nested for (&Value, &DataType) {
    fn content(self) -> Result<Content<Self>> {
        Ok(match self {
            (Value::Null, _) => Content::Leaf(Value::Null, DataType::Null),
            (value, DataType::Array { element, .. }) => {
                Content::Array(value.items().iter().map(|item| (item, &**element)).collect())
            }
            (value, DataType::Struct(shape)) => {
                let members = shape.fields.iter().zip(value.items());
                Content::Object(members.map(|(field, item)| (field.name.clone(), (item, &field.data_type))).collect())
            }
            (pairs, DataType::Map { value, .. }) => Content::Object(
                pairs.items().iter().map(|pair| (pair.item(0).text().to_owned(), (pair.item(1), &**value))).collect(),
            ),
            (value, data_type) => Content::Leaf(value.clone(), data_type.clone()),
        })
    }
}

impl Nested for json::Value<'_> {
    fn content(self) -> Result<Content<Self>> {
        Ok(match self.kind() {
            Kind::Null => Content::Leaf(Value::Null, DataType::Null),
            Kind::Boolean => Content::Leaf((self.raw() == "true").into(), DataType::Boolean),
            Kind::String => Content::Leaf(self.text().into_owned().into(), DataType::String),
            Kind::Number => number(self.raw()),
            Kind::Array => Content::Array(self.items().collect()),
            Kind::Object => Content::Object(self.fields().map(|(key, member)| (key.into_owned(), member)).collect()),
        })
    }
}

/// A number keeps its digits, unless it has an exponent or no DECIMAL holds it.
fn number<Part>(text: &str) -> Content<Part> {
    if let Ok(integer) = text.parse::<i64>() {
        return Content::Leaf(integer.into(), DataType::Long);
    }
    let decimal = Exact::parse(text).filter(|_| !text.contains(['e', 'E'])).and_then(|exact| {
        let scale = u8::try_from(exact.scale).ok().filter(|scale| *scale <= MAX_PRECISION)?;
        let data_type = DataType::Decimal { precision: MAX_PRECISION, scale };
        Some(Content::Leaf(Value::Decimal(exact.fit(MAX_PRECISION, scale)?), data_type))
    });
    decimal.unwrap_or_else(|| Content::Leaf(text.parse::<f64>().ok().into(), DataType::Double))
}
