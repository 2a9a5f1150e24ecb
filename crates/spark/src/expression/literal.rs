//! Literals, with the types that Spark gives them.

use siltstone_rules::{Class, DataType, Error, Result};
use sqlparser::ast;

use crate::context::Context;
use crate::errors::{not_supported, shortened};
use crate::time::interval::{self, Spelled};
use crate::time::parse::{parse_date, parse_local, parse_timestamp};
use crate::typed::Typed;
use crate::values::Value;
use crate::values::decimal::Exact;
use crate::values::text::unhex;

pub(super) fn value(written: &ast::Value) -> Result<Typed> {
    let literal = match written {
        ast::Value::Null => Typed::null(DataType::Null)?,
        ast::Value::Boolean(flag) => Typed::literal(*flag, DataType::Boolean)?,
        ast::Value::SingleQuotedString(text) => Typed::string(text),
        ast::Value::HexStringLiteral(digits) => {
            Typed::literal(unhex(digits.as_bytes()).map(Value::Bytes), DataType::Binary)?
        }
        ast::Value::Number(text, _) => number(text)?,
        other => return Err(not_supported(format!("the literal {other}"))),
    };
    Ok(Typed { is_written_literal: true, ..literal })
}

fn number(text: &str) -> Result<Typed> {
    let siltstone_sql::NumberLiteral { digits, data_type } = siltstone_sql::number_literal(text)?;
    let value = match &data_type {
        DataType::Float => digits.parse::<f32>().ok().map(|number| Value::Float(number.into())),
        DataType::Double => digits.parse().ok().map(Value::Float),
        DataType::Decimal { precision, scale } => {
            Exact::parse(&digits).and_then(|exact| exact.fit(*precision, *scale)).map(Value::Decimal)
        }
        _ => digits.parse().ok().map(Value::Int),
    };
    Typed::literal(value.ok_or_else(|| invalid(&data_type, text))?, data_type)
}

pub(super) fn typed(written: &ast::TypedString, context: &Context) -> Result<Typed> {
    let text = written.value.value.clone().into_string().unwrap_or_default();
    let (data_type, parsed) = match written.data_type {
        ast::DataType::Date => (DataType::Date, parse_date(&text)),
        ast::DataType::TimestampNtz(_) => (DataType::TimestampNtz, parse_local(&text)),
        _ => (DataType::Timestamp, parse_timestamp(&text, context.zone())),
    };
    Typed::literal(parsed.ok_or_else(|| invalid(&data_type, &text))?, data_type)
}

pub(super) fn interval(written: &ast::Interval) -> Result<Typed> {
    let text = match &*written.value {
        ast::Expr::Value(text) => text.value.clone().into_string().unwrap_or_default(),
        other => other.to_string(),
    };
    let unit = |field: &ast::DateTimeField| interval::unit_named(&field.to_string());
    let parsed = match (&written.leading_field, &written.last_field) {
        (Some(first), Some(last)) => unit(first).zip(unit(last)).and_then(|(first, last)| {
            Some((interval::parse(&text, first, last)?.into(), DataType::Interval { first, last }))
        }),
        (Some(only), None) => Spelled::parse(&format!("{text} {only}")).and_then(|sum| sum.to_interval()),
        (None, _) => Spelled::parse(&text).and_then(|sum| sum.to_interval()),
    };
    let (value, data_type) = parsed.ok_or_else(|| {
        invalid(&DataType::CalendarInterval, &text).with_help("an interval counts months and years, or days and less")
    })?;
    Typed::literal(value, data_type)
}

fn invalid(data_type: &DataType, text: &str) -> Error {
    Error::new(Class::INVALID_TYPED_LITERAL, format!("'{}' is not a valid {data_type}", shortened(text)))
}
