//! Values for a statement's `:name` and `?` markers. A value becomes a literal in the tree, and is never parsed.

use std::collections::BTreeMap;

use siltstone_rules::names::string_literal;
use siltstone_rules::{DataType, Result};
use sqlparser::ast::{self, CastKind, Expr, TimezoneInfo, Value};

use crate::grammar::build::{call, cast, typed_string};
use crate::literals::{number_literal, string};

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
    /// An ARRAY of the elements' common type.
    Array(Vec<Parameter>),
    /// A MAP, as keys with their values.
    Map(Vec<(Parameter, Parameter)>),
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

    /// The literal, and SQL that reads back as it, for an expression that a table or its history stores.
    pub(crate) fn literal(&self) -> Result<(Expr, String)> {
        let plain = |value: Value| (Expr::value(value.clone()), value.to_string());
        let number = |text: String| plain(Value::Number(text, false));
        let typed = |kind: ast::DataType, text: &str| {
            (typed_string(kind.clone(), text.to_owned()), format!("{kind} {}", string_literal(text)))
        };
        let collection = |name: &str| {
            let (items, texts): (_, Vec<_>) = self.inner().map(Self::literal).collect::<Result<_>>()?;
            Ok((call(name, items), format!("{name}({})", texts.join(", "))))
        };
        Ok(match self {
            Self::Null => plain(Value::Null),
            Self::Boolean(value) => plain(Value::Boolean(*value)),
            Self::Integer(value) => number(value.to_string()),
            Self::Double(value) if value.is_finite() => number(format!("{value:E}D")),
            Self::Double(value) => {
                let name = value.to_string().replace("inf", "Infinity");
                let text = format!("CAST('{name}' AS DOUBLE)");
                (cast(CastKind::Cast, string(name), &DataType::Double), text)
            }
            Self::Decimal(digits) => number(number_literal(&format!("{digits}BD"))?.digits + "BD"),
            Self::String(text) => (string(text.clone()), string_literal(text)),
            Self::Binary(bytes) => plain(Value::HexStringLiteral(bytes.iter().map(|b| format!("{b:02X}")).collect())),
            Self::Date(text) => typed(ast::DataType::Date, text),
            Self::Timestamp(text) => typed(ast::DataType::Timestamp(None, TimezoneInfo::None), text),
            Self::TimestampNtz(text) => typed(ast::DataType::TimestampNtz(None), text),
            Self::Array(_) => return collection("array"),
            Self::Map(_) => return collection("map"),
        })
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
