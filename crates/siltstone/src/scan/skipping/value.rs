//! Values of any type in one order, so that bounds and literals compare without rounding.

use datafusion::scalar::ScalarValue;
use serde::{Deserialize, Serialize};
use siltstone_rules::DataType;

pub(super) const MICROS_PER_DAY: i128 = 86_400_000_000;
const NANOS_PER_DAY: i128 = MICROS_PER_DAY * 1000;
/// No UTF-8 text holds this byte, so a prefix followed by it lies above all text with that prefix.
const ABOVE_ALL_TEXT: u8 = 0xFF;

/// A value of one column. Values of different columns are never compared.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(in crate::scan) enum Value {
    Lowest,
    /// A count of the column's smallest step: ones, the last decimal place, days or microseconds. A float is
    /// numbered by its place among all doubles.
    Number(i128),
    Text(Vec<u8>),
    /// NaN belongs here too, as it does in Spark.
    Highest,
}

impl Value {
    pub fn float(value: f64) -> Option<Self> {
        let place = i128::from(value.abs().to_bits());
        (!value.is_nan()).then_some(Self::Number(if value < 0.0 { -place } else { place }))
    }

    pub fn above_prefix(prefix: &str) -> Self {
        Self::Text([prefix.as_bytes(), &[ABOVE_ALL_TEXT]].concat())
    }

    /// The nearest values of a column's type at or below a scalar, and at or above it.
    /// There are none for NULL, for NaN, and for a scalar of another kind.
    pub fn neighbours(scalar: &ScalarValue, column: &DataType) -> Option<(Self, Self)> {
        let exactly = |value: Self| (value.clone(), value);
        let numbers = |(below, above)| (Self::Number(below), Self::Number(above));
        match column {
            DataType::Boolean => match scalar {
                ScalarValue::Boolean(value) => Some(exactly(Self::Number((*value)?.into()))),
                _ => None,
            },
            DataType::String | DataType::Varchar(_) => Some(exactly(Self::Text(scalar.try_as_str()??.into()))),
            DataType::Float | DataType::Double => Some(exactly(Self::float(as_float(scalar)?)?)),
            DataType::Date => Some(numbers(divide(as_nanos(scalar)?, NANOS_PER_DAY))),
            DataType::Timestamp | DataType::TimestampNtz => Some(numbers(divide(as_nanos(scalar)?, 1000))),
            DataType::Decimal { scale, .. } => {
                let (digits, own_scale) = as_decimal(scalar)?;
                rescale(digits, i32::from(*scale) - own_scale).map(numbers)
            }
            _ if column.is_integral() => match as_decimal(scalar) {
                Some((digits, scale)) => rescale(digits, -scale).map(numbers),
                None => {
                    as_float(scalar).filter(|x| !x.is_nan()).map(|x| numbers((x.floor() as i128, x.ceil() as i128)))
                }
            },
            _ => None,
        }
    }

    /// The value so many steps away. Text has no steps, and stays.
    #[must_use]
    pub fn moved(self, steps: i128) -> Self {
        match self {
            Self::Number(number) => Self::Number(number.saturating_add(steps)),
            other => other,
        }
    }
}

/// `digits` times ten to the power, rounded down and up.
pub(super) fn rescale(digits: i128, power: i32) -> Option<(i128, i128)> {
    let factor = 10_i128.checked_pow(power.unsigned_abs())?;
    if power < 0 { Some(divide(digits, factor)) } else { digits.checked_mul(factor).map(|exact| (exact, exact)) }
}

/// The quotient, rounded down and up.
pub(super) fn divide(number: i128, divisor: i128) -> (i128, i128) {
    let below = number.div_euclid(divisor);
    (below, below + i128::from(number.rem_euclid(divisor) != 0))
}

fn as_decimal(scalar: &ScalarValue) -> Option<(i128, i32)> {
    Some(match *scalar {
        ScalarValue::Int8(value) => (value?.into(), 0),
        ScalarValue::Int16(value) => (value?.into(), 0),
        ScalarValue::Int32(value) => (value?.into(), 0),
        ScalarValue::Int64(value) => (value?.into(), 0),
        ScalarValue::Decimal128(digits, _, scale) => (digits?, scale.into()),
        _ => return None,
    })
}

fn as_float(scalar: &ScalarValue) -> Option<f64> {
    match *scalar {
        ScalarValue::Float32(value) => value.map(f64::from),
        ScalarValue::Float64(value) => value,
        ScalarValue::Int8(value) => value.map(f64::from),
        ScalarValue::Int16(value) => value.map(f64::from),
        ScalarValue::Int32(value) => value.map(f64::from),
        _ => None,
    }
}

fn as_nanos(scalar: &ScalarValue) -> Option<i128> {
    Some(match scalar {
        ScalarValue::Date32(days) => i128::from((*days)?) * NANOS_PER_DAY,
        ScalarValue::TimestampSecond(seconds, _) => i128::from((*seconds)?) * 1_000_000_000,
        ScalarValue::TimestampMillisecond(millis, _) => i128::from((*millis)?) * 1_000_000,
        ScalarValue::TimestampMicrosecond(micros, _) => i128::from((*micros)?) * 1000,
        ScalarValue::TimestampNanosecond(nanos, _) => i128::from((*nanos)?),
        _ => return None,
    })
}
