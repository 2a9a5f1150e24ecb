//! Literals, with the types that Spark gives them.

use siltstone_plan::Literal;
use siltstone_rules::{Class, DataType, Error, Result};

use crate::context::Context;
use crate::errors::shortened;
use crate::expression::Typed;
use crate::time::interval::{self, Spelled};
use crate::time::parse::{parse_date, parse_local, parse_timestamp};
use crate::time::time_of_day;
use crate::values::Value;
use crate::values::decimal::Exact;

pub(super) fn typed(written: &Literal, context: &Context) -> Result<Typed> {
    let literal = match written {
        Literal::Null => Typed::null(DataType::Null)?,
        Literal::Boolean(flag) => Typed::literal(*flag, DataType::Boolean)?,
        Literal::String(text) => Typed::string(text),
        Literal::Binary(bytes) => Typed::literal(Value::Bytes(bytes.clone()), DataType::Binary)?,
        Literal::Number { digits, data_type } => number(digits, data_type)?,
        Literal::Datetime(data_type, text) => {
            let parsed = match data_type {
                DataType::Date => parse_date(text),
                DataType::Time { .. } => time_of_day::parse(text),
                DataType::TimestampNtz => parse_local(text),
                _ => parse_timestamp(text, context.zone()),
            };
            Typed::literal(parsed.ok_or_else(|| invalid(data_type, text))?, data_type.clone())?
        }
        Literal::Interval(text, range) => {
            let parsed = match *range {
                Some((first, last)) => {
                    interval::parse(text, first, last).map(|it| (it.into(), DataType::Interval { first, last }))
                }
                None => Spelled::parse(text).and_then(|sum| sum.to_interval()),
            };
            let help = "an interval counts months and years, or days and less";
            let (value, data_type) =
                parsed.ok_or_else(|| invalid(&DataType::CalendarInterval, text).with_help(help))?;
            Typed::literal(value, data_type)?
        }
    };
    Ok(Typed { is_written_literal: true, ..literal })
}

fn number(digits: &str, data_type: &DataType) -> Result<Typed> {
    let value = match data_type {
        DataType::Float => digits.parse::<f32>().ok().map(|number| Value::Float(number.into())),
        DataType::Double => digits.parse().ok().map(Value::Float),
        DataType::Decimal { precision, scale } => {
            Exact::parse(digits).and_then(|exact| exact.fit(*precision, *scale)).map(Value::Decimal)
        }
        _ => digits.parse().ok().map(Value::Int),
    };
    Typed::literal(value.ok_or_else(|| invalid(data_type, digits))?, data_type.clone())
}

fn invalid(data_type: &DataType, text: &str) -> Error {
    Error::new(Class::INVALID_TYPED_LITERAL, format!("'{}' is not a valid {data_type}", shortened(text)))
}
