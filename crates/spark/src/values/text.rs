//! The text that `CAST(value AS STRING)` gives.

use std::fmt::LowerExp;

use arrow::array::ArrayRef;
use siltstone_log::arrow_types::from_arrow_type;
use siltstone_rules::names::string_literal;
use siltstone_rules::{DataType, Result};

use super::variant::Variant;
use super::{Reader, Value, decimal};
use crate::context::Context;
pub use crate::time::parse::trim_blanks;
use crate::time::{self, Zone, interval};

/// Spark's text for one row of an array, or nothing for NULL.
pub fn value_text(array: &ArrayRef, row: usize, context: &Context) -> Result<Option<String>> {
    let (value, data_type) = (Reader::new(array)?.get(row), from_arrow_type(array.data_type())?);
    if value.is_null() { Ok(None) } else { to_text(&value, &data_type, context.zone()).map(Some) }
}

pub fn to_text(value: &Value, data_type: &DataType, zone: Zone) -> Result<String> {
    let join = |parts: Result<Vec<String>>| parts.map(|parts| parts.join(", "));
    Ok(match (value, data_type) {
        (Value::Null, _) => "null".to_owned(),
        (Value::Bool(flag), _) => flag.to_string(),
        (Value::Text(text), _) => text.clone(),
        (Value::Bytes(bytes), _) => String::from_utf8_lossy(bytes).into_owned(),
        (Value::Float(number), DataType::Float) => float_text(*number as f32),
        (Value::Float(number), _) => float_text(*number),
        (Value::Decimal(unscaled), _) => decimal::plain_text(*unscaled, decimal::scale_of(data_type)),
        (Value::Calendar(span), _) => interval::calendar_text(*span),
        (Value::Int(days), DataType::Date) => time::date_text(*days),
        (Value::Int(instant), DataType::Timestamp) => time::timestamp_text(zone.to_local(*instant)),
        (Value::Int(local), DataType::TimestampNtz) => time::timestamp_text(*local),
        (Value::Int(amount), DataType::Interval { first, last }) => interval::text(*amount, *first, *last),
        (Value::Int(number), _) => number.to_string(),
        (Value::List(items), DataType::Array { element, .. }) => {
            format!("[{}]", join(items.iter().map(|item| to_text(item, element, zone)).collect())?)
        }
        (Value::List(pairs), DataType::Map { key, value, .. }) => {
            let entry = |pair: &Value| {
                Ok(format!("{} -> {}", to_text(pair.item(0), key, zone)?, to_text(pair.item(1), value, zone)?))
            };
            format!("{{{}}}", join(pairs.iter().map(entry).collect())?)
        }
        (Value::List(items), DataType::Struct(inner)) => {
            let fields = items.iter().zip(&inner.fields).map(|(item, field)| to_text(item, &field.data_type, zone));
            format!("{{{}}}", join(fields.collect())?)
        }
        (Value::List(_), _) => Variant::of(value).to_json(zone)?,
    })
}

/// A value as an error message shows it.
pub fn shown(value: &Value, data_type: &DataType, zone: Zone) -> String {
    let short = crate::errors::shortened(&to_text(value, data_type, zone).unwrap_or_default());
    if data_type.is_string() { string_literal(&short) } else { short }
}

/// Java's text for a float: plain from 0.001 up to ten million, else with an exponent, and always with a point.
pub fn float_text<F: LowerExp + Into<f64> + Copy>(number: F) -> String {
    let wide: f64 = number.into();
    if !wide.is_finite() {
        return if wide.is_nan() {
            "NaN"
        } else if wide > 0.0 {
            "Infinity"
        } else {
            "-Infinity"
        }
        .to_owned();
    }
    let shortest = format!("{number:e}");
    // Java never prints fewer than two digits, and takes the closest two: 4.9E-324, not 5.0E-324.
    let scientific = if shortest.contains('.') { shortest } else { format!("{number:.1e}") };
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let exponent: i32 = exponent.parse().unwrap_or(0);
    if !(-3..7).contains(&exponent) {
        return format!("{mantissa}E{exponent}");
    }
    let sign = if wide.is_sign_negative() { "-" } else { "" };
    let digits: String = mantissa.chars().filter(char::is_ascii_digit).collect();
    match usize::try_from(exponent) {
        Ok(exponent) => {
            let padded = format!("{digits:0<width$}", width = exponent + 2);
            let (whole, fraction) = padded.split_at(exponent + 1);
            format!("{sign}{whole}.{fraction}")
        }
        Err(_) => format!("{sign}0.{}{}", "0".repeat((-exponent - 1) as usize), digits.trim_end_matches('0')),
    }
}
