//! Values for a statement's `:name` and `?` markers. A value becomes a literal in the tree, and is never parsed.

use std::collections::BTreeMap;

use siltstone_plan::{Expression, Literal};
use siltstone_rules::{DataType, Result};

use crate::literals::number_literal;

/// The values for a statement's markers.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Parameters {
    /// The statement has no markers.
    #[default]
    None,
    /// For `:name`. Names match in their exact case.
    Named(BTreeMap<String, Parameter>),
    /// For each `?`, in order.
    Positional(Vec<Parameter>),
}

/// The value of one parameter.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Parameter {
    /// NULL.
    Null,
    /// A BOOLEAN.
    Boolean(bool),
    /// An INT where it fits one, else a BIGINT.
    Integer(i64),
    /// A DOUBLE.
    Double(f64),
    /// A DECIMAL with the digits given, such as `-12.50`.
    Decimal(String),
    /// A STRING.
    String(String),
    /// A BINARY.
    Binary(Vec<u8>),
    /// A DATE, such as `2031-03-04`.
    Date(String),
    /// A TIMESTAMP, such as `2031-03-04 05:06:07+01:00`. Without an offset it is in the session's time zone.
    Timestamp(String),
    /// A TIMESTAMP_NTZ, such as `2031-03-04 05:06:07`.
    TimestampNtz(String),
    /// A TIME, such as `05:06:07.25`.
    Time(String),
    /// An ARRAY of the elements' common type.
    Array(Vec<Parameter>),
    /// A MAP, as keys with their values.
    Map(Vec<(Parameter, Parameter)>),
    /// A constant that a client has built.
    #[doc(hidden)]
    Built(Expression),
}

impl Parameter {
    /// How many arrays and maps lie inside each other here, counted up to `limit`.
    pub(crate) fn depth(&self, limit: usize) -> usize {
        let Some(below) = limit.checked_sub(1) else { return 0 };
        self.inner().map(|inner| inner.depth(below) + 1).max().unwrap_or(0)
    }

    fn inner(&self) -> Box<dyn Iterator<Item = &Parameter> + '_> {
        match self {
            Self::Array(elements) => Box::new(elements.iter()),
            Self::Map(entries) => Box::new(entries.iter().flat_map(|(key, value)| [key, value])),
            _ => Box::new(std::iter::empty()),
        }
    }

    #[doc(hidden)]
    pub fn literal(&self) -> Result<Expression> {
        let collection =
            |name: &str| Ok(Expression::call(name, self.inner().map(Self::literal).collect::<Result<_>>()?));
        Ok(Expression::Literal(match self {
            Self::Null => Literal::Null,
            Self::Boolean(value) => Literal::Boolean(*value),
            Self::Integer(value) => return Ok(Expression::integer(*value)),
            Self::Double(value) if value.is_finite() => number_literal(&format!("{value:E}D"))?,
            Self::Double(value) => {
                return Ok(Expression::string(value.to_string().replace("inf", "Infinity")).cast(DataType::Double));
            }
            Self::Decimal(digits) => number_literal(&format!("{digits}BD"))?,
            Self::String(text) => Literal::String(text.clone()),
            Self::Binary(bytes) => Literal::Binary(bytes.clone()),
            Self::Time(text) => Literal::Datetime(DataType::TIME, text.clone()),
            Self::Date(text) => Literal::Datetime(DataType::Date, text.clone()),
            Self::Timestamp(text) => Literal::Datetime(DataType::Timestamp, text.clone()),
            Self::TimestampNtz(text) => Literal::Datetime(DataType::TimestampNtz, text.clone()),
            Self::Array(_) => return collection("array"),
            Self::Map(_) => return collection("map"),
            Self::Built(constant) => return Ok(constant.clone()),
        }))
    }
}

macro_rules! parameter_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Parameter {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

parameter_from!(bool => Boolean, i32 => Integer, i64 => Integer, f64 => Double, &str => String, String => String);
