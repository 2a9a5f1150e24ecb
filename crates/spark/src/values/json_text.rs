//! `get_json_object`, which reads JSON more leniently than `parse_json`, and takes every fraction for a DOUBLE.

use siltstone_formats::json::{Kind, Tape, Value};
use siltstone_rules::{Error, Result};

use super::json::{MAX_DEPTH, Step, array, object, parse_path, quoted};
use super::text::float_text;

/// The part of the first JSON value in `text` that the path names: a string's content, or else JSON.
pub fn extract(text: &str, path: &str) -> Option<String> {
    let path = parse_path(path).filter(|_| !path.contains("[\""))?;
    let mut tape = Tape::strict(MAX_DEPTH);
    let mut extract_from = |text: &str| {
        let (json, _) = tape.parse_first(text).filter(|(json, rest)| is_delimited(*json, rest))?;
        let found = find(json, &path).filter(|found| !found.has_broken_escape());
        Some(found.and_then(
            |found| if found.kind() == Kind::String { Some(found.text().into()) } else { respelt(found).ok() },
        ))
    };
    extract_from(text).or_else(|| extract_from(&strict(text)))?
}

/// Text may follow a value, but `2024-01-01` is not the number 2024.
fn is_delimited(json: Value, rest: &str) -> bool {
    json.raw().starts_with(['{', '[', '"']) || rest.chars().take(1).all(|next| " \t\r\n\"[]{},:".contains(next))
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
fn find<'a>(json: Value<'a>, path: &[Step]) -> Option<Value<'a>> {
    match (path.split_first(), json.kind()) {
        (None, _) => Some(json),
        (Some((Step::Index(index), rest)), Kind::Array) => find(json.items().nth(*index)?, rest),
        (Some((Step::Key(key), rest)), Kind::Object) => {
            let mut named =
                json.fields().filter(|(name, value)| name == key.trim_start() && value.kind() != Kind::Null);
            named.find_map(|(_, value)| find(value, rest))
        }
        _ => None,
    }
}

fn respelt(json: Value) -> Result<String> {
    Ok(match (json.kind(), json.raw()) {
        (Kind::Object, _) => object(json.fields().map(|(key, value)| Ok((key, respelt(value)?))))?,
        (Kind::Array, _) => array(json.items().map(respelt))?,
        (Kind::String, _) => quoted(&json.text()),
        (Kind::Number, raw) if raw.contains(['.', 'e', 'E']) => match raw.parse::<f64>().map_err(Error::wrap)? {
            number if number.is_finite() => float_text(number),
            number => quoted(&float_text(number)),
        },
        (_, "-0") => "0".to_owned(),
        (_, raw) => raw.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::extract;

    #[test]
    fn half_a_character_spoils_only_its_own_value() {
        let text = r#"{"a": 1, "b": ["\ud800"]}"#;
        assert_eq!(["$.a", "$.b", "$.b[0]"].map(|path| extract(text, path)), [Some("1".to_owned()), None, None]);
    }

    #[test]
    fn text_that_only_starts_like_a_value_is_not_json() {
        assert_eq!(["2024-01-01", "trueish", "1 x"].map(|text| extract(text, "$")), [None, None, Some("1".to_owned())]);
    }
}
