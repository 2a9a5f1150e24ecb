//! JSON as Spark reads and writes it: numbers keep their digits, and objects keep their order and repeated keys.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use siltstone_rules::{DataType, Error, Result};

use super::decimal::{Exact, MAX_PRECISION};
use super::text::to_text;
use super::{Value, variant};
use crate::time::Zone;
use crate::time::pattern::Pattern;

/// The deepest nesting of a JSON document or a variant.
pub const MAX_DEPTH: usize = 256;

/// A JSON document or a variant. Leaves are typed, because a variant's are.
#[derive(Debug, Clone)]
pub enum Document {
    Leaf(Value, DataType),
    Array(Vec<Document>),
    Object(Vec<(String, Document)>),
}

/// One step of a path such as `$.items[0]`.
#[derive(Debug, Clone)]
pub enum Step {
    Key(String),
    Index(usize),
}

impl Document {
    pub const NULL: Self = Self::Leaf(Value::Null, DataType::Null);

    pub fn parse(text: &str) -> Option<Self> {
        Self::from_raw(serde_json::from_str(text).ok()?, 0)
    }

    fn from_raw(raw: &RawValue, depth: usize) -> Option<Self> {
        let text = raw.get();
        Some(match text.as_bytes().first().filter(|_| depth < MAX_DEPTH)? {
            b'{' => {
                let members = members(text)?.into_iter().map(|(key, raw)| Some((key, Self::from_raw(raw, depth + 1)?)));
                Self::Object(members.collect::<Option<_>>()?)
            }
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
                Self::Array(items.into_iter().map(|raw| Self::from_raw(raw, depth + 1)).collect::<Option<_>>()?)
            }
            b'"' => Self::Leaf(Value::Text(serde_json::from_str(text).ok()?), DataType::String),
            b'n' => Self::NULL,
            b't' | b'f' => Self::Leaf((text == "true").into(), DataType::Boolean),
            _ => Self::number(text)?,
        })
    }

    fn number(text: &str) -> Option<Self> {
        if let Ok(integer) = text.parse::<i64>() {
            return Some(Self::Leaf(integer.into(), DataType::Long));
        }
        let decimal = Exact::parse(text).filter(|_| !text.contains(['e', 'E'])).and_then(|exact| {
            let scale = u8::try_from(exact.scale).ok().filter(|scale| *scale <= MAX_PRECISION)?;
            let unscaled = exact.fit(MAX_PRECISION, scale)?;
            let precision = scale.max(exact.digits() as u8);
            Some(Self::Leaf(Value::Decimal(unscaled), DataType::Decimal { precision, scale }))
        });
        decimal.or_else(|| Some(Self::Leaf(Value::Float(text.parse().ok()?), DataType::Double)))
    }

    /// The document that `to_json` writes for a value: NULL fields of structs are left out.
    pub fn of_value(value: &Value, data_type: &DataType, zone: Zone) -> Result<Self> {
        let items = value.items().iter();
        Ok(match data_type {
            _ if value.is_null() => Self::NULL,
            DataType::Variant => variant::decode(value)?,
            DataType::Array { element, .. } => {
                Self::Array(items.map(|item| Self::of_value(item, element, zone)).collect::<Result<_>>()?)
            }
            DataType::Map { key, value, .. } => {
                let member =
                    |pair: &Value| Ok((key_text(pair.item(0), key, zone)?, Self::of_value(pair.item(1), value, zone)?));
                Self::Object(items.map(member).collect::<Result<_>>()?)
            }
            DataType::Struct(inner) => {
                let present = items.zip(&inner.fields).filter(|(item, _)| !item.is_null());
                let members = present
                    .map(|(item, field)| Ok((field.name.clone(), Self::of_value(item, &field.data_type, zone)?)));
                Self::Object(members.collect::<Result<_>>()?)
            }
            DataType::Timestamp => Self::time(value, "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", zone)?,
            DataType::TimestampNtz => Self::time(value, "yyyy-MM-dd'T'HH:mm:ss.SSS", Zone::UTC)?,
            // A variant's decimals lose their trailing zeros. These keep them.
            DataType::Decimal { .. } => {
                Self::Leaf(Value::Text(scientific_if_tiny(value, data_type, zone)?), data_type.clone())
            }
            _ => Self::Leaf(value.clone(), data_type.clone()),
        })
    }

    fn time(value: &Value, pattern: &str, zone: Zone) -> Result<Self> {
        Ok(Self::Leaf(Pattern::new(pattern)?.format(value.int(), zone).into(), DataType::String))
    }

    pub fn at(&self, path: &[Step]) -> Option<&Self> {
        path.iter().try_fold(self, |document, step| match (document, step) {
            (Self::Object(members), Step::Key(key)) => {
                members.iter().find(|(name, _)| name == key).map(|(_, found)| found)
            }
            (Self::Array(items), Step::Index(index)) => items.get(*index),
            _ => None,
        })
    }

    pub fn to_json(&self, zone: Zone) -> Result<String> {
        let join = |parts: Result<Vec<String>>| parts.map(|parts| parts.join(","));
        match self {
            Self::Array(items) => Ok(format!("[{}]", join(items.iter().map(|item| item.to_json(zone)).collect())?)),
            Self::Object(members) => {
                let member = |(key, item): &(String, Self)| Ok(format!("{}:{}", quoted(key), item.to_json(zone)?));
                Ok(format!("{{{}}}", join(members.iter().map(member).collect())?))
            }
            Self::Leaf(value, data_type) => leaf_json(value, data_type, zone),
        }
    }
}

fn key_text(key: &Value, data_type: &DataType, zone: Zone) -> Result<String> {
    match key {
        // Spark writes a date or a timestamp that is a key as the number that it stores.
        Value::Int(number) => Ok(number.to_string()),
        Value::List(_) | Value::Bytes(_) => Err(Error::unsupported(format!("to_json of a map with {data_type} keys"))),
        _ => to_text(key, data_type, zone),
    }
}

/// Java writes a decimal below a millionth with an exponent.
fn scientific_if_tiny(value: &Value, data_type: &DataType, zone: Zone) -> Result<String> {
    let digits = value.unscaled().unsigned_abs().to_string();
    let exponent = digits.len() as i32 - 1 - i32::from(super::decimal::scale_of(data_type));
    if exponent >= -6 {
        return to_text(value, data_type, zone);
    }
    let (first, rest) = digits.split_at(1);
    let (sign, point) = (if value.unscaled() < 0 { "-" } else { "" }, if rest.is_empty() { "" } else { "." });
    Ok(format!("{sign}{first}{point}{rest}E{exponent}"))
}

fn leaf_json(value: &Value, data_type: &DataType, zone: Zone) -> Result<String> {
    let text = to_text(value, data_type, zone)?;
    Ok(match (value, data_type) {
        (Value::Float(number), _) if !number.is_finite() => quoted(&text),
        (Value::Decimal(_), _) if text.contains('.') => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        (Value::Bytes(bytes), _) => quoted(&BASE64_STANDARD.encode(bytes)),
        (_, DataType::Timestamp) => quoted(&(text + &Pattern::new("xxx")?.format(value.int(), zone))),
        (_, DataType::Null | DataType::Boolean) => text,
        _ if data_type.is_numeric() => text,
        _ => quoted(&text),
    })
}

pub(super) fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            '\u{8}' => out.push_str("\\b"),
            '\u{c}' => out.push_str("\\f"),
            ..' ' => out.push_str(&format!("\\u{:04X}", u32::from(c))),
            _ => out.push(c),
        }
    }
    out + "\""
}

/// Reads `$.a['b c'][0]`.
pub fn parse_path(path: &str) -> Option<Vec<Step>> {
    let mut rest = path.strip_prefix('$')?;
    let mut steps = Vec::new();
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix('.') {
            let (key, tail) = after.split_at(after.find(['.', '[']).unwrap_or(after.len()));
            steps.push(Step::Key(Some(key).filter(|key| !key.is_empty())?.to_owned()));
            rest = tail;
        } else if let Some(quote) = ["'", "\""].into_iter().find(|quote| rest.starts_with(&format!("[{quote}"))) {
            let (key, tail) = rest.get(2..)?.split_once(&format!("{quote}]"))?;
            steps.push(Step::Key(key.to_owned()));
            rest = tail;
        } else {
            let (index, tail) = rest.strip_prefix('[')?.split_once(']')?;
            steps.push(Step::Index(index.parse().ok().filter(|_| !index.starts_with('+'))?));
            rest = tail;
        }
    }
    Some(steps)
}

/// An object's members in order, with repeated keys.
pub(super) fn members(object: &str) -> Option<Vec<(String, &RawValue)>> {
    serde_json::Deserializer::from_str(object).deserialize_map(Members).ok()
}

struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
