//! `get_json_object`, which reads JSON more leniently than `parse_json`, and takes every fraction for a DOUBLE.

use std::borrow::Cow;

use serde_json::value::RawValue;

use super::json::{MAX_DEPTH, Step, members, parse_path, quoted};
use super::text::float_text;

/// The part of the first JSON value in `text` that the path names: a string's content, or else JSON.
pub fn extract(text: &str, path: &str) -> Option<String> {
    let path = parse_path(path).filter(|_| !path.contains("[\""))?;
    let text = first_value(text).map(Cow::Borrowed).or_else(|| Some(first_value(&strict(text))?.to_owned().into()))?;
    let found = find(&text, &path)?;
    if found.starts_with('"') { serde_json::from_str(found).ok() } else { respelt(found, 0) }
}

fn first_value(text: &str) -> Option<&str> {
    Some(serde_json::Deserializer::from_str(text).into_iter::<&RawValue>().next()?.ok()?.get())
}

/// The text with its strings in double quotes, and with the control characters in them escaped.
fn strict(text: &str) -> String {
    let (mut strict, mut quote, mut rest) = (String::new(), None, text.chars());
    while let Some(next) = rest.next() {
        match (quote, next) {
            (None, '"' | '\'') => {
                quote = Some(next);
                strict.push('"');
            }
            (Some(opening), _) if next == opening => {
                quote = None;
                strict.push('"');
            }
            (Some(_), '\\') => match rest.next() {
                Some('\'') => strict.push('\''),
                escaped => strict.extend(['\\'].into_iter().chain(escaped)),
            },
            (Some(_), '"' | ..' ') => strict += &format!("\\u{:04x}", u32::from(next)),
            _ => strict.push(next),
        }
    }
    strict
}

/// A member that is null counts as missing, and an item that is null does not.
fn find<'a>(json: &'a str, path: &[Step]) -> Option<&'a str> {
    match path.split_first() {
        None => Some(json),
        Some(_) if path.len() > MAX_DEPTH => None,
        Some((Step::Index(index), rest)) => find(items(json)?.get(*index)?.get(), rest),
        Some((Step::Key(key), rest)) => {
            let named = members(json)?.into_iter().filter(|(name, _)| name == key.trim_start());
            named.map(|(_, value)| value.get()).filter(|value| *value != "null").find_map(|value| find(value, rest))
        }
    }
}

fn items(array: &str) -> Option<Vec<&RawValue>> {
    serde_json::from_str(array).ok()
}

fn respelt(json: &str, depth: usize) -> Option<String> {
    let inner = |value: &RawValue| respelt(value.get(), depth + 1);
    Some(match json.as_bytes().first().filter(|_| depth < MAX_DEPTH)? {
        b'{' => {
            let members =
                members(json)?.into_iter().map(|(key, value)| Some(format!("{}:{}", quoted(&key), inner(value)?)));
            format!("{{{}}}", members.collect::<Option<Vec<_>>>()?.join(","))
        }
        b'[' => format!("[{}]", items(json)?.into_iter().map(inner).collect::<Option<Vec<_>>>()?.join(",")),
        b'"' => quoted(&serde_json::from_str::<String>(json).ok()?),
        b'-' | b'0'..=b'9' if json.contains(['.', 'e', 'E']) => match json.parse::<f64>().ok()? {
            number if number.is_finite() => float_text(number),
            number => quoted(&float_text(number)),
        },
        _ if json == "-0" => "0".to_owned(),
        _ => json.to_owned(),
    })
}
