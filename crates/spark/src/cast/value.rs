//! The cast of one value.

use siltstone_rules::{Class, DataType, Error, IntervalUnit, Result};

use super::{CastMode, can_cast};
use crate::time::parse::{parse_date, parse_local, parse_timestamp};
use crate::time::{DAY, SECOND, Zone, interval};
use crate::values::Value;
use crate::values::decimal::{self, Exact, Rounding};
use crate::values::text::{shown, to_text, trim_blanks};
use crate::values::variant::{self, Content, Nested, Variant};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Caster {
    pub mode: CastMode,
    pub zone: Zone,
}

/// Why a value has no counterpart in the other type.
enum Unfit {
    Malformed,
    Overflow,
    TooManyDigits,
}

impl Caster {
    pub fn cast(self, value: Value, from: &DataType, to: &DataType) -> Result<Value> {
        if value.is_null() || from == to {
            return Ok(value);
        }
        match self.cast_present(&value, from, to) {
            Err(_) if self.mode == CastMode::Try => Ok(Value::Null),
            outcome => outcome,
        }
    }

    fn cast_present(self, value: &Value, from: &DataType, to: &DataType) -> Result<Value> {
        let items = value.items().iter().cloned();
        match (from, to) {
            (DataType::Variant, _) => self.cast_variant(Variant::of(value), to),
            (_, DataType::Variant) => variant::encode((value, from)),
            (_, DataType::String) => to_text(value, from, self.zone).map(Value::Text),
            (DataType::Array { element: from, .. }, DataType::Array { element: to, .. }) => {
                items.map(|item| self.cast(item, from, to)).collect()
            }
            (DataType::Map { key, value, .. }, DataType::Map { key: to_key, value: to_value, .. }) => items
                .map(|pair| {
                    let key = self.cast_present_or_same(pair.item(0), key, to_key)?;
                    Ok(Value::pair(key, self.cast(pair.item(1).clone(), value, to_value)?))
                })
                .collect(),
            (DataType::Struct(from), DataType::Struct(to)) => {
                let types = from.fields.iter().zip(&to.fields);
                items.zip(types).map(|(item, (from, to))| self.cast(item, &from.data_type, &to.data_type)).collect()
            }
            _ => self.cast_leaf(value, from, to).map_err(|unfit| self.refusal(unfit, value, from, to)),
        }
    }

    fn cast_present_or_same(self, value: &Value, from: &DataType, to: &DataType) -> Result<Value> {
        if from == to { Ok(value.clone()) } else { self.cast_present(value, from, to) }
    }

    fn cast_leaf(self, value: &Value, from: &DataType, to: &DataType) -> Result<Value, Unfit> {
        use DataType::{Boolean, Date, Interval, Timestamp, TimestampNtz};
        let zone = self.zone;
        let midnight = || value.int().checked_mul(DAY).ok_or(Unfit::Overflow);
        Ok(match (from, to) {
            (DataType::String, _) => return from_text(value.text(), to, zone),
            (Date, Timestamp) => zone.to_instant(midnight()?).into(),
            (Date, TimestampNtz) => midnight()?.into(),
            (Timestamp, Date) => zone.to_local(value.int()).div_euclid(DAY).into(),
            (Timestamp, TimestampNtz) => zone.to_local(value.int()).into(),
            (TimestampNtz, Date) => value.int().div_euclid(DAY).into(),
            (TimestampNtz, Timestamp) => zone.to_instant(value.int()).into(),
            (Interval { .. }, Interval { last, .. }) => interval::truncate(value.int(), *last).into(),
            (Interval { last: IntervalUnit::Second, .. }, _) => return from_exact(Exact::new(value.unscaled(), 6), to),
            (Interval { last, .. }, _) => {
                return from_exact(Exact::new((value.int() / interval::size(*last)).into(), 0), to);
            }
            (Timestamp, _) if to.is_integral() => {
                return from_exact(Exact::new(value.int().div_euclid(SECOND).into(), 0), to);
            }
            (Timestamp, _) => return from_float(value.int() as f64 / SECOND as f64, to),
            (Boolean, _) => return from_exact(Exact::new(value.is_true().into(), 0), to),
            _ if from.is_floating() => return from_float(value.float(), to),
            _ => return from_exact(Exact::new(value.unscaled(), decimal::scale_of(from)), to),
        })
    }

    /// Casts a variant, or a part of one.
    pub fn cast_variant(self, variant: Variant, to: &DataType) -> Result<Value> {
        let converted = match (variant.content()?, to) {
            (_, DataType::Variant) => return variant::encode(variant),
            (Content::Leaf(Value::Null, _), _) => Some(Value::Null),
            (Content::Leaf(Value::Decimal(_), _), DataType::String) => Some(variant.to_json(self.zone)?.into()),
            (Content::Leaf(value, from), _) => {
                can_cast(&from, to).then(|| self.cast_present_or_same(&value, &from, to).ok()).flatten()
            }
            (_, DataType::String) => Some(variant.to_json(self.zone)?.into()),
            (Content::Array(items), DataType::Array { element, .. }) => {
                Some(items.iter().map(|item| self.cast_variant(*item, element)).collect::<Result<_>>()?)
            }
            (Content::Object(members), DataType::Map { value, .. }) => {
                let pair = |(key, member): &(String, _)| {
                    Ok(Value::pair(key.as_str().into(), self.cast_variant(*member, value)?))
                };
                Some(members.iter().map(pair).collect::<Result<_>>()?)
            }
            (Content::Object(members), DataType::Struct(shape)) => {
                let fields =
                    shape.fields.iter().map(|field| match members.iter().find(|(key, _)| *key == field.name) {
                        Some((_, member)) => self.cast_variant(*member, &field.data_type),
                        None => Ok(Value::Null),
                    });
                Some(fields.collect::<Result<_>>()?)
            }
            _ => None,
        };
        match converted {
            Some(value) => Ok(value),
            None if self.mode == CastMode::Try => Ok(Value::Null),
            None => {
                let text = crate::errors::shortened(&variant.to_json(self.zone)?);
                Err(Error::new(Class::INVALID_VARIANT_CAST, format!("the variant {text} cannot be cast to {to}"))
                    .with_help("try_variant_get gives NULL for such a value"))
            }
        }
    }

    fn refusal(self, unfit: Unfit, value: &Value, from: &DataType, to: &DataType) -> Error {
        let (class, reason) = match unfit {
            Unfit::Malformed if matches!(to, DataType::Interval { .. }) => {
                (Class::INVALID_INTERVAL_FORMAT, "is not a valid")
            }
            Unfit::Malformed => (Class::CAST_INVALID_INPUT, "is not a valid"),
            _ if self.mode == CastMode::TableInsert => (Class::CAST_OVERFLOW_IN_TABLE_INSERT, "does not fit in"),
            _ if self.mode == CastMode::Assignment && from.is_numeric() => {
                (Class::DELTA_CAST_OVERFLOW_IN_TABLE_WRITE, "does not fit in")
            }
            Unfit::Overflow => (Class::CAST_OVERFLOW, "does not fit in"),
            Unfit::TooManyDigits => (Class::NUMERIC_VALUE_OUT_OF_RANGE__WITH_SUGGESTION, "has too many digits for"),
        };
        Error::new(class, format!("the {from} value {} {reason} {to}", shown(value, from, self.zone)))
            .with_help("correct the value, or use try_cast to get NULL for it")
    }
}

fn from_text(text: &str, to: &DataType, zone: Zone) -> Result<Value, Unfit> {
    let trimmed = trim_blanks(text);
    let parsed = match to {
        DataType::Binary => Some(Value::Bytes(text.into())),
        DataType::Boolean => match trimmed.to_lowercase().as_str() {
            "t" | "true" | "y" | "yes" | "1" => Some(true.into()),
            "f" | "false" | "n" | "no" | "0" => Some(false.into()),
            _ => None,
        },
        DataType::Float => parse_float::<f32>(trimmed).map(|number| f64::from(number).into()),
        DataType::Double => parse_float::<f64>(trimmed).map(Value::from),
        DataType::Decimal { .. } => return from_exact(Exact::parse(trimmed).ok_or(Unfit::Malformed)?, to),
        DataType::Date => parse_date(text).map(Value::from),
        DataType::Timestamp => parse_timestamp(text, zone).map(Value::from),
        DataType::TimestampNtz => parse_local(text).map(Value::from),
        DataType::Interval { first, last } => interval::parse(text, *first, *last).map(Value::from),
        DataType::CalendarInterval => {
            interval::Spelled::parse(text).and_then(|sum| sum.to_calendar()).or(Some(Value::Null))
        }
        _ => trimmed.parse().ok().and_then(|number| Value::integer(number, to)),
    };
    parsed.ok_or(Unfit::Malformed)
}

/// Java also reads a type suffix, as in `1.5f`.
fn parse_float<F: std::str::FromStr>(text: &str) -> Option<F> {
    let suffixed = text
        .strip_suffix(['f', 'F', 'd', 'D'])
        .filter(|number| number.ends_with(|c: char| c.is_ascii_digit() || c == '.'));
    suffixed.unwrap_or(text).parse().ok()
}

fn from_exact(number: Exact, to: &DataType) -> Result<Value, Unfit> {
    let times = |factor: i64| Some(Exact { unscaled: number.unscaled.checked_mul(factor.into())?, ..number });
    let converted = match to {
        DataType::Boolean => Some((number.unscaled != 0.into()).into()),
        DataType::Float => Some(f64::from(number.to_single()).into()),
        DataType::Double => Some(number.to_float().into()),
        DataType::Decimal { precision, scale } => {
            return number.fit(*precision, *scale).map(Value::Decimal).ok_or(Unfit::TooManyDigits);
        }
        DataType::Timestamp => {
            let limit = if number.unscaled.is_negative() { i64::MIN } else { i64::MAX };
            Some(times(SECOND).and_then(|micros| micros.to_integer(Rounding::Down)).unwrap_or(limit).into())
        }
        DataType::Interval { last, .. } => {
            let amount = times(interval::size(*last)).and_then(|amount| amount.to_integer(Rounding::HalfUp));
            amount.and_then(|amount| Value::integer(amount.into(), to))
        }
        _ => number.to_integer(Rounding::Down).and_then(|whole| Value::integer(whole.into(), to)),
    };
    converted.ok_or(Unfit::Overflow)
}

fn from_float(number: f64, to: &DataType) -> Result<Value, Unfit> {
    // As in Java, 2^63 still counts as the largest BIGINT.
    let whole = |number: f64| Some(number as i64).filter(|_| number.abs() <= i64::MAX as f64).ok_or(Unfit::Overflow);
    Ok(match to {
        DataType::Boolean => (number != 0.0).into(),
        DataType::Float => f64::from(number as f32).into(),
        DataType::Double => number.into(),
        DataType::Decimal { .. } => {
            return Exact::from_float(number).map_or(Ok(Value::Null), |exact| from_exact(exact, to));
        }
        DataType::Timestamp if !number.is_finite() => return Err(Unfit::Malformed),
        DataType::Timestamp => whole(number * SECOND as f64)?.into(),
        _ => Value::integer(whole(number)?.into(), to).ok_or(Unfit::Overflow)?,
    })
}
