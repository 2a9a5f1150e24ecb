//! Parts of JSON text as text, as `get_json_object` gives them. It takes every fraction for a DOUBLE.

use std::borrow::Cow;

use siltstone_formats::json::{Kind, Value};
use siltstone_rules::{Error, Result};

use super::json::{Step, array, object, parse_path, quoted};
use super::json_reader::JsonReader;
use super::json_scanner::JsonScanner;
use super::text::float_text;

/// A path of `get_json_object`. Nothing for one that finds nothing in any text.
pub fn path_of(text: &str) -> Option<Vec<Step>> {
    let finds_nothing = |step: &Step| matches!(step, Step::Key(key) if key == "*" || key.is_empty());
    let path = parse_path(text).filter(|path| !text.contains("[\"") && !path.iter().any(finds_nothing))?;
    let trimmed = |step| if let Step::Key(key) = step { Step::Key(key.trim_start().to_owned()) } else { step };
    Some(path.into_iter().map(trimmed).collect())
}

/// The part of the first JSON value in `text` that the path names: a string's content, or else JSON.
pub fn extract<'t>(reader: &mut JsonReader, text: &'t str, path: &[Step]) -> Option<Cow<'t, str>> {
    let (mut scanner, mut written) = (JsonScanner::new(text), None);
    // What follows an object or an array does not matter.
    if matches!(scanner.peek()?, b'{' | b'[') && scanner.find(path, &mut written).is_some() {
        return content_of_written(reader, written?);
    }
    let mut found = Vec::new();
    let json = reader.read(text, |json| collect(json, path, Style::Bare, &mut found))??.then(|| found.join(" "))?;
    Some(if has_hits_escaped(path) { with_halves_escaped(json) } else { json }.into())
}

/// Whether the path has wildcards, and none that leaves out its brackets. Spark gathers the hits of that one as they are.
fn has_hits_escaped(mut path: &[Step]) -> bool {
    let (mut style, mut has_wildcard) = (Style::Bare, false);
    loop {
        (style, path) = match path {
            [] => return has_wildcard,
            [Step::Index(_), rest @ ..] if matches!(rest, [Step::Each, ..]) => (Style::Quoted, rest),
            [Step::Each, Step::Each, rest @ ..] => (Style::Flattened, rest),
            [Step::Each, ..] if style != Style::Quoted => return false,
            [_, rest @ ..] => (style, rest),
        };
        has_wildcard |= style != Style::Bare;
    }
}

/// The [`content`] of a value that [`JsonScanner`] has passed. Mostly that is written there already.
#[inline]
pub fn content_of_written<'t>(reader: &mut JsonReader, written: &'t str) -> Option<Cow<'t, str>> {
    match written.as_bytes() {
        [b'"', inside @ .., _] if !inside.contains(&b'\\') => Some(written[1..written.len() - 1].into()),
        [b't' | b'f' | b'n', ..] => Some(written.into()),
        [b'-' | b'0'..=b'9', ..] if is_spelt_as_in_java(written) => Some(written.into()),
        _ => reader.read(written, content)?.map(Cow::Owned),
    }
}

/// An integer, or a fraction in the range without exponents whose few digits all survive as a DOUBLE.
fn is_spelt_as_in_java(number: &str) -> bool {
    let size = number.strip_prefix('-').unwrap_or(number).as_bytes();
    match size.split_at(size.iter().take_while(|byte| byte.is_ascii_digit()).count()) {
        (_, []) => number != "-0",
        (whole, [b'.', fraction @ ..]) => {
            let has_no_spare_zero = fraction.len() == 1 || !fraction.ends_with(b"0");
            let is_in_range = whole.len() <= 7 && !size.starts_with(b"0.000");
            size.len() <= 16 && is_in_range && has_no_spare_zero && fraction.iter().all(u8::is_ascii_digit)
        }
        _ => false,
    }
}

/// A string's content, or else JSON.
pub fn content(json: Value) -> Option<String> {
    match json.kind() {
        _ if json.has_broken_escape() => None,
        Kind::String => Some(json.text().into()),
        _ => respelt(json).ok().map(with_halves_escaped),
    }
}

/// How what a path finds is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// A string has no quotes.
    Bare,
    Quoted,
    /// Arrays give their items.
    Flattened,
}

/// Adds what the path finds, and says whether it found something. Nothing if that cannot be written.
fn collect(json: Value, path: &[Step], style: Style, found: &mut Vec<String>) -> Option<bool> {
    let of_items = |rest, style| {
        let mut parts = Vec::new();
        let hits =
            json.items().map(|item| collect(item, rest, style, &mut parts).map(usize::from)).sum::<Option<usize>>()?;
        Some((hits, parts.join(",")))
    };
    let (hits, text) = match (json.kind(), path) {
        (Kind::Array, []) if style == Style::Flattened => of_items(path, style)?,
        (_, []) if style == Style::Bare => (1, content(json)?),
        (_, []) => (1, respelt(json).ok().filter(|_| !json.has_broken_escape())?),
        (Kind::Object, [Step::Key(key), rest @ ..]) => {
            // A member that is null counts as missing, and an item that is null does not.
            let named = json.fields().filter(|(name, value)| name == key && value.kind() != Kind::Null);
            let mut outcomes = named.map(|(_, value)| collect(value, rest, style, found));
            return outcomes.find(|outcome| *outcome != Some(false)).unwrap_or(Some(false));
        }
        (Kind::Array, [Step::Index(index), rest @ ..]) => {
            let style = if let [Step::Each, ..] = rest { Style::Quoted } else { style };
            return json.items().nth(*index).map_or(Some(false), |item| collect(item, rest, style, found));
        }
        (Kind::Array, [Step::Each, Step::Each, rest @ ..]) => bracketed(of_items(rest, Style::Flattened)?),
        (Kind::Array, [Step::Each, rest @ ..]) if style == Style::Quoted => bracketed(of_items(rest, style)?),
        // Only the outermost wildcard leaves out the brackets around a single hit.
        (Kind::Array, [Step::Each, rest @ ..]) => {
            match of_items(rest, if style == Style::Bare { Style::Quoted } else { style })? {
                (0, _) => return Some(false),
                single @ (1, _) => single,
                several => bracketed(several),
            }
        }
        _ => return Some(false),
    };
    found.extend((hits > 0 || !text.is_empty()).then_some(text));
    Some(hits > 0)
}

fn bracketed((hits, items): (usize, String)) -> (usize, String) {
    (hits, format!("[{items}]"))
}

/// Spark writes a character beyond 16 bits here as the escapes of its two halves.
fn with_halves_escaped(json: String) -> String {
    if json.bytes().all(|byte| byte < 0xF0) {
        return json;
    }
    let spelt = |letter: char| match *letter.encode_utf16(&mut [0; 2]) {
        [high, low] => format!("\\u{high:04X}\\u{low:04X}"),
        _ => letter.to_string(),
    };
    json.chars().map(spelt).collect()
}

fn respelt(json: Value) -> Result<String> {
    Ok(match (json.kind(), json.raw()) {
        (Kind::Object, _) => object(json.fields().map(|(key, value)| Ok((key, respelt(value)?))))?,
        (Kind::Array, _) => array(json.items().map(respelt))?,
        (Kind::String, _) => quoted(&json.text()),
        (Kind::Number, raw) if raw.contains(['.', 'e', 'E', 'N', 'I']) => {
            match raw.parse::<f64>().map_err(Error::wrap)? {
                number if number.is_finite() => float_text(number),
                number => quoted(&float_text(number)),
            }
        }
        (_, "-0") => "0".to_owned(),
        (_, raw) => raw.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use crate::values::json_reader::{JsonReader, Leniency};

    fn extract(text: &str, path: &str) -> Option<String> {
        super::extract(&mut JsonReader::new(Leniency::usual()), text, &super::path_of(path)?).map(String::from)
    }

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
