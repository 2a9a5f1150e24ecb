//! Respells as strict JSON what Spark's reader takes and `serde_json` does not: the bare `NaN` and `Infinity` that
//! Python writes, and strings in single quotes.

use std::sync::LazyLock;

use regex::Regex;

/// Strings, the words for non-finite numbers, and brackets. A brace at the start of a line is the next record's.
static TOKEN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"\\\r\n]|\\.)*"|'(?:[^'\\\r\n]|\\.)*'|[+-]?Infinity|NaN|\}[\r\n]+\{|[\[\]{}]|["'].*"#).ok()
});

pub(super) struct Respelt {
    pub(super) json: String,
    /// Where the non-finite numbers start, which are strings now.
    pub(super) non_finite: Vec<usize>,
    /// How much of the original the value takes, unless the text ends inside it.
    pub(super) length: Option<usize>,
}

/// Whether what the strict parser stopped at is worth respelling.
pub(super) fn may_explain(text: &str, offset: usize) -> bool {
    text.starts_with(['{', '[']) && text.get(offset..).is_some_and(|rest| rest.starts_with(['N', 'I', '+', '\'']))
}

/// Respells the object or array at the start of `text`.
pub(super) fn respell(text: &str) -> Respelt {
    let mut respelt = Respelt { json: String::new(), non_finite: Vec::new(), length: None };
    let (json, mut copied, mut depth) = (&mut respelt.json, 0, 0);
    for token in TOKEN.iter().flat_map(|pattern| pattern.find_iter(text)) {
        json.push_str(&text[copied..token.start()]);
        copied = token.end();
        let written = token.as_str();
        match written.as_bytes() {
            [b'\'', .., b'\''] => push_requoted(&written[1..written.len() - 1], json),
            [b'N' | b'I' | b'+' | b'-', ..] => {
                respelt.non_finite.push(json.len());
                json.extend(["\"", written, "\""]);
            }
            [b'}' | b']', following @ ..] => {
                json.push_str(&written[..1]);
                depth -= 1;
                if depth == 0 || !following.is_empty() {
                    respelt.length = Some(token.start() + 1);
                    break;
                }
            }
            other => {
                depth += usize::from(matches!(other, b"{" | b"["));
                json.push_str(written);
            }
        }
    }
    respelt
}

fn push_requoted(content: &str, json: &mut String) {
    json.push('"');
    let mut characters = content.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => json.push_str("\\\""),
            '\\' => match characters.next() {
                Some('\'') => json.push('\''),
                escaped => json.extend(['\\'].into_iter().chain(escaped)),
            },
            other => json.push(other),
        }
    }
    json.push('"');
}
