//! JSON text as Spark writes it, and the paths that lead into JSON and into variants.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use siltstone_rules::{DataType, Error, Result};

use super::Value;
use super::json_scanner::plain_length;
use super::text::to_text;
use crate::time::Zone;
use crate::time::pattern::Pattern;

/// The deepest nesting of a JSON document or a variant.
pub const MAX_DEPTH: usize = 256;

pub fn too_deep() -> Error {
    Error::new(
        siltstone_rules::Class::SILTSTONE_LIMIT_EXCEEDED,
        format!("JSON nests more than {MAX_DEPTH} levels deep"),
    )
    .with_help("filter such rows out, or keep them as text")
}

/// One step of a path such as `$.items[0]`.
#[derive(Debug, Clone)]
pub enum Step {
    Key(String),
    Index(usize),
    /// `[*]`
    Each,
}

/// `to_json`, which leaves out the NULL fields of structs.
pub fn to_json(value: &Value, data_type: &DataType, zone: Zone) -> Result<String> {
    let items = value.items().iter();
    let time = |pattern: &str, zone| Ok(quoted(&Pattern::new(pattern)?.format(value.int(), zone)));
    match data_type {
        _ if value.is_null() => Ok("null".to_owned()),
        DataType::Variant => to_text(value, data_type, zone),
        DataType::Array { element, .. } => array(items.map(|item| to_json(item, element, zone))),
        DataType::Map { key, value, .. } => {
            object(items.map(|pair| Ok((key_text(pair.item(0), key, zone)?, to_json(pair.item(1), value, zone)?))))
        }
        DataType::Struct(inner) => {
            let present = items.zip(&inner.fields).filter(|(item, _)| !item.is_null());
            object(present.map(|(item, field)| Ok((&field.name, to_json(item, &field.data_type, zone)?))))
        }
        DataType::Timestamp => time("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", zone),
        DataType::TimestampNtz => time("yyyy-MM-dd'T'HH:mm:ss.SSS", Zone::UTC),
        // A variant's decimals lose their trailing zeros. These keep them.
        DataType::Decimal { .. } => {
            let mut writer = super::text::TextWriter { text: String::new(), zone, is_legacy: true };
            writer.write(value, data_type).map(|()| writer.text)
        }
        _ => leaf(value, data_type, zone),
    }
}

pub(super) fn array(items: impl Iterator<Item = Result<String>>) -> Result<String> {
    Ok(format!("[{}]", items.collect::<Result<Vec<_>>>()?.join(",")))
}

pub(super) fn object(members: impl Iterator<Item = Result<(impl AsRef<str>, String)>>) -> Result<String> {
    let members = members.map(|member| member.map(|(key, json)| format!("{}:{json}", quoted(key.as_ref()))));
    Ok(format!("{{{}}}", members.collect::<Result<Vec<_>>>()?.join(",")))
}

pub(crate) fn key_text(key: &Value, data_type: &DataType, zone: Zone) -> Result<String> {
    match key {
        // Spark writes a date or a timestamp that is a key as the number that it stores.
        Value::Int(number) => Ok(number.to_string()),
        Value::Null => Ok("null".to_owned()),
        Value::List(items) if matches!(data_type, DataType::Array { .. } | DataType::Struct(_)) => {
            let kind = |at: usize| {
                data_type.as_struct().map_or(data_type.child("element"), |it| Some(&it.fields.get(at)?.data_type))
            };
            let texts =
                items.iter().enumerate().map(|(at, item)| key_text(item, kind(at).unwrap_or(&DataType::Null), zone));
            array(texts)
        }
        // Spark writes the address at which it holds these.
        Value::List(_) | Value::Bytes(_) => {
            Err(Error::unsupported(format!("a key of {data_type} cannot be written as text")))
        }
        _ => to_text(key, data_type, zone),
    }
}

pub(crate) fn leaf(value: &Value, data_type: &DataType, zone: Zone) -> Result<String> {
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
    let mut out = String::new();
    push_quoted(&mut out, text);
    out
}

pub(super) fn push_quoted(out: &mut String, mut text: &str) {
    out.push('"');
    loop {
        let (plain, rest) = text.split_at(plain_length(text.as_bytes()));
        out.push_str(plain);
        match rest.bytes().next() {
            None => return out.push('"'),
            Some(sign @ (b'"' | b'\\')) => out.extend(['\\', sign.into()]),
            Some(b'\n') => out.push_str("\\n"),
            Some(b'\r') => out.push_str("\\r"),
            Some(b'\t') => out.push_str("\\t"),
            Some(0x08) => out.push_str("\\b"),
            Some(0x0C) => out.push_str("\\f"),
            Some(control) => out.push_str(&format!("\\u{control:04X}")),
        }
        text = &rest[1..];
    }
}

/// Adds JSON, with `\uXXXX` for each character past ASCII.
pub fn push_in_ascii(out: &mut String, json: &str) {
    for unit in json.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => out.push(byte.into()),
            _ => out.push_str(&format!("\\u{unit:04X}")),
        }
    }
}

/// Compact JSON with a line for each member of an object. The items of an array stay on its line.
pub fn indented(json: &str) -> String {
    let (mut out, mut open, mut rest) = (String::new(), Vec::new(), json.chars().peekable());
    let line = |open: &[char]| format!("\n{}", "  ".repeat(open.iter().filter(|it| **it == '{').count()));
    while let Some(next) = rest.next() {
        match next {
            '"' => {
                out.push(next);
                while let Some(inside) = rest.next_if(|it| *it != '"') {
                    out.push(inside);
                    out.extend((inside == '\\').then(|| rest.next()).flatten());
                }
                out.extend(rest.next());
            }
            '{' | '[' if let Some(close) = rest.next_if(|it| "}]".contains(*it)) => out.extend([next, ' ', close]),
            '{' | '[' | ',' => {
                open.extend((next != ',').then_some(next));
                out.push(next);
                out += &if open.last() == Some(&'{') { line(&open) } else { " ".to_owned() };
            }
            '}' | ']' => {
                open.pop();
                out += &if next == '}' { line(&open) } else { " ".to_owned() };
                out.push(next);
            }
            ':' => out += " : ",
            _ => out.push(next),
        }
    }
    out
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
        } else if let Some(tail) = rest.strip_prefix("[*]") {
            steps.push(Step::Each);
            rest = tail;
        } else {
            let (index, tail) = rest.strip_prefix('[')?.split_once(']')?;
            steps.push(Step::Index(index.parse().ok().filter(|_| !index.starts_with('+'))?));
            rest = tail;
        }
    }
    Some(steps)
}
