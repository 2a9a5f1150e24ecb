//! The text that `CAST(value AS STRING)` gives.

use std::fmt::{UpperExp, Write};

use arrow::array::ArrayRef;
use siltstone_log::arrow_types::from_arrow_type;
use siltstone_rules::names::string_literal;
use siltstone_rules::{DataType, Result};

use super::variant::Variant;
use super::{Reader, Value, decimal};
use crate::context::Context;
use crate::time::{self, Zone, interval};

/// Spark's text for one row of an array, or nothing for NULL.
pub fn value_text(array: &ArrayRef, row: usize, context: &Context) -> Result<Option<String>> {
    let (value, data_type) = (Reader::new(array)?.get(row), from_arrow_type(array.data_type())?);
    if value.is_null() { Ok(None) } else { to_text(&value, &data_type, context.zone()).map(Some) }
}

pub fn to_text(value: &Value, data_type: &DataType, zone: Zone) -> Result<String> {
    let mut writer = TextWriter { text: String::new(), zone, is_legacy: false };
    writer.write(value, data_type).map(|()| writer.text)
}

/// Writes values one after another.
pub struct TextWriter {
    pub text: String,
    pub zone: Zone,
    /// With ANSI off, and in JSON, a tiny decimal has an exponent.
    pub is_legacy: bool,
}

impl TextWriter {
    pub fn write(&mut self, value: &Value, data_type: &DataType) -> Result<()> {
        let Self { text, zone, is_legacy } = self;
        match (value, data_type) {
            (Value::Null, _) => text.push_str("null"),
            (Value::Bool(flag), _) => text.push_str(if *flag { "true" } else { "false" }),
            (Value::Text(given), _) => text.push_str(given),
            (Value::Bytes(bytes), _) => text.push_str(&String::from_utf8_lossy(bytes)),
            (Value::Float(number), DataType::Float) => push_float(text, *number as f32),
            (Value::Float(number), _) => push_float(text, *number),
            (Value::Decimal(unscaled), _) => {
                let push = if *is_legacy { decimal::push_as_java } else { decimal::push_plain };
                push(text, *unscaled, decimal::scale_of(data_type));
            }
            (Value::Calendar(span), _) => text.push_str(&interval::calendar_text(*span)),
            (Value::Int(nanos), DataType::Time { .. }) => time::time_of_day::push_text(text, *nanos),
            (Value::Int(days), DataType::Date) => time::push_date(text, *days),
            (Value::Int(instant), DataType::Timestamp) => time::push_timestamp(text, zone.to_local(*instant)),
            (Value::Int(local), DataType::TimestampNtz) => time::push_timestamp(text, *local),
            (Value::Int(amount), DataType::Interval { first, last }) => {
                text.push_str(&interval::text(*amount, *first, *last));
            }
            (Value::Int(number), _) => text.push_str(itoa::Buffer::new().format(*number)),
            (Value::List(items), DataType::Array { element, .. }) => {
                self.enclosed(['[', ']'], items, |writer, item| writer.write(item, element))?;
            }
            (Value::List(pairs), DataType::Map { key, value, .. }) => {
                self.enclosed(['{', '}'], pairs, |writer, pair| {
                    writer.write(pair.item(0), key)?;
                    writer.text.push_str(" -> ");
                    writer.write(pair.item(1), value)
                })?
            }
            (Value::List(items), DataType::Struct(inner)) => {
                let fields = items.iter().zip(&inner.fields);
                self.enclosed(['{', '}'], fields, |writer, (item, field)| writer.write(item, &field.data_type))?;
            }
            (Value::List(_), _) => text.push_str(&Variant::of(value).to_json(*zone)?),
        }
        Ok(())
    }

    fn enclosed<Part>(
        &mut self,
        [opening, closing]: [char; 2],
        parts: impl IntoIterator<Item = Part>,
        write: impl Fn(&mut Self, Part) -> Result<()>,
    ) -> Result<()> {
        self.text.push(opening);
        for (position, part) in parts.into_iter().enumerate() {
            self.text.push_str(if position == 0 { "" } else { ", " });
            write(self, part)?;
        }
        self.text.push(closing);
        Ok(())
    }
}

/// A value as an error message shows it.
pub fn shown(value: &Value, data_type: &DataType, zone: Zone) -> String {
    let short = crate::errors::shortened(&to_text(value, data_type, zone).unwrap_or_default());
    if data_type.is_string() { string_literal(&short) } else { short }
}

/// Java's text for a float: plain from 0.001 up to ten million, else with an exponent, and always with a point.
pub fn float_text<F: UpperExp + Into<f64> + ryu::Float>(number: F) -> String {
    let mut text = String::new();
    push_float(&mut text, number);
    text
}

pub fn push_float<F: UpperExp + Into<f64> + ryu::Float>(text: &mut String, number: F) {
    let wide: f64 = number.into();
    if wide.is_infinite() {
        text.push_str(if wide > 0.0 { "Infinity" } else { "-Infinity" });
    } else if wide.is_nan() || wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        text.push_str(ryu::Buffer::new().format(number));
    } else {
        let start = text.len();
        _ = write!(text, "{number:E}");
        // Java never prints fewer than two digits, and takes the closest two: 4.9E-324, not 5.0E-324.
        if !text[start..].contains('.') {
            text.truncate(start);
            _ = write!(text, "{number:.1E}");
        }
    }
}
