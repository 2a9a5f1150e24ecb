//! Single values, for the operations that Arrow has no kernel for.
//!
//! A [`Value`] does not know its SQL type. The planner does, and it only hands a function the values that the
//! function asked for, so the accessors here return a neutral value instead of an error.

mod build;
pub mod characters;
pub mod children;
pub mod decimal;
pub mod decimal_pattern;
pub mod digits;
pub mod json;
pub mod json_reader;
pub mod json_scanner;
pub mod json_text;
pub mod json_writer;
pub mod leaders;
pub mod md5;
pub mod murmur;
pub mod native;
pub mod number_format;
pub mod pretty;
pub mod printf;
mod read;
pub mod sizes;
pub mod small_decimals;
pub mod style;
pub mod text;
pub mod unscaled;
pub mod variant;

use std::cmp::Ordering;

use arrow::datatypes::IntervalMonthDayNano;
pub use build::{build_array, build_scalar};
pub use read::{Reader, read_scalar};
use siltstone_rules::DataType;

use crate::time::interval::counts_months;

/// One cell.
#[derive(Debug, Clone, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    /// An integer, the days of a date, the nanoseconds of a TIME, the microseconds of a timestamp, or the months or
    /// microseconds of an interval.
    Int(i64),
    Float(f64),
    /// A decimal without its scale.
    Decimal(i128),
    Text(String),
    Bytes(Vec<u8>),
    Calendar(IntervalMonthDayNano),
    /// The elements of an array or the fields of a struct. A map is a list of key-value pairs.
    List(Vec<Value>),
}

impl Value {
    pub fn pair(key: Value, value: Value) -> Self {
        Self::List(vec![key, value])
    }

    /// The number as a value of an integer, date, timestamp or interval type, if it fits.
    pub fn integer(number: i128, data_type: &DataType) -> Option<Self> {
        let bits = match data_type {
            DataType::Byte => 8,
            DataType::Short => 16,
            DataType::Integer | DataType::Date => 32,
            _ if counts_months(data_type) => 32,
            _ => 64,
        };
        matches!(number >> (bits - 1), 0 | -1).then_some(Self::Int(number as i64))
    }

    pub fn count(number: usize) -> Self {
        Self::Int(number as i64)
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    pub fn int(&self) -> i64 {
        if let Self::Int(number) = self { *number } else { 0 }
    }

    pub fn float(&self) -> f64 {
        if let Self::Float(number) = self { *number } else { 0.0 }
    }

    /// An integer, or a decimal without its scale.
    pub fn unscaled(&self) -> i128 {
        if let Self::Decimal(number) = self { *number } else { self.int().into() }
    }

    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    /// The bytes of a binary value or of a string.
    pub fn bytes(&self) -> &[u8] {
        if let Self::Bytes(bytes) = self { bytes } else { self.text().as_bytes() }
    }

    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// A field or an element. Past the end there is NULL.
    pub fn item(&self, position: usize) -> &Value {
        self.items().get(position).unwrap_or(&Self::Null)
    }

    /// Spark's order: NULL first, NaN last and equal to itself, and both zeros equal.
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Null, Self::Null) => Ordering::Equal,
            (Self::Null, _) => Ordering::Less,
            (_, Self::Null) => Ordering::Greater,
            (Self::Bool(left), Self::Bool(right)) => left.cmp(right),
            (Self::Float(left), Self::Float(right)) => canonical_float(*left).total_cmp(&canonical_float(*right)),
            (Self::Text(_) | Self::Bytes(_), _) => self.bytes().cmp(other.bytes()),
            (Self::Calendar(left), Self::Calendar(right)) => left.cmp(right),
            (Self::List(left), Self::List(right)) => {
                let mut orders = left.iter().zip(right).map(|(left, right)| left.compare(right));
                orders.find(|order| order.is_ne()).unwrap_or_else(|| left.len().cmp(&right.len()))
            }
            _ => self.unscaled().cmp(&other.unscaled()),
        }
    }
}

/// The one representative of all NaNs, and of both zeros.
pub fn canonical_float(number: f64) -> f64 {
    if number.is_nan() { f64::NAN } else { number + 0.0 }
}

impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        self.compare(other)
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.compare(other).is_eq()
    }
}

impl Eq for Value {}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<i64> for Value {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        Self::Float(value)
    }
}

impl From<String> for Value {
    fn from(value: String) -> Self {
        Self::Text(value)
    }
}

impl From<&str> for Value {
    fn from(value: &str) -> Self {
        Self::Text(value.to_owned())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Self::List(items.into_iter().collect())
    }
}
