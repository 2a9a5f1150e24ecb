//! `parse_url`, which gives a URL's parts as they are written. A browser's parser would normalise them.

use std::sync::LazyLock;

use regex::Regex;
use siltstone_rules::DataType::String as Text;
use siltstone_rules::{Class, Error, Result};

use super::Function;
use crate::errors::shortened;
use crate::values::Value;

pub(super) fn functions() -> Vec<Function> {
    vec![Function::named("parse_url").arguments(2..=3).planned_by(|call| {
        (0..call.count()).try_for_each(|position| call.ensure_text(position))?;
        let is_ansi = call.context().is_ansi();
        let parsed = call.cast(&[Text])?.try_by_row(Text, move |row| {
            match part(row[0].text(), row[1].text(), row.get(2).map(Value::text)) {
                Err(error) if !is_ansi && error.condition() == Class::INVALID_URL => Ok(Value::Null),
                outcome => Ok(outcome?.into()),
            }
        });
        Ok(parsed?.nullable_if(true))
    })]
}

static URL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(concat!(
        r"^(?:(?<PROTOCOL>[A-Za-z][A-Za-z0-9+.-]*):)?(?://(?<AUTHORITY>[^/?#]+)?)?",
        r"(?<FILE>(?<PATH>[^?#\[\]]*)(?:\?(?<QUERY>[^#]*))?)(?:#(?<REF>[^#]*))?$",
    ))
    .ok()
});

/// Java finds a host only in an authority of this form.
static SERVER: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(concat!(
        r"^(?:(?<USERINFO>[^@]*)@)?(?<HOST>\[[0-9A-Fa-f:.]+\]|[0-9]{1,3}(?:\.[0-9]{1,3}){3}|[0-9][A-Za-z0-9]*|",
        r"(?:[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?\.)*[A-Za-z](?:[A-Za-z0-9-]*[A-Za-z0-9])?\.?)(?::[0-9]*)?$",
    ))
    .ok()
});

fn part<'a>(url: &'a str, name: &str, key: Option<&str>) -> Result<Option<&'a str>> {
    let is_illegal = |letter: char| letter.is_whitespace() || letter.is_control() || r#""<>\^`{|}"#.contains(letter);
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    let after_scheme =
        url.split_once(':').filter(|(scheme, _)| !scheme.contains(['/', '?', '#'])).map(|(_, rest)| rest);
    let is_cut_short = after_scheme.unwrap_or(url) == "//"
        || after_scheme.is_some_and(|rest| rest.is_empty() || rest.starts_with('#'));
    let is_legal = !is_cut_short && !url.contains(is_illegal) && url.split('%').skip(1).all(is_escape);
    let parts = URL.as_ref().and_then(|pattern| pattern.captures(url)).filter(|_| is_legal).ok_or_else(|| {
        Error::new(Class::INVALID_URL, format!("'{}' is not a URL", shortened(url)))
            .with_help("url_encode escapes the characters that a URL cannot hold")
    })?;
    let text = |name: &str| parts.name(name).map(|found| found.as_str());
    // As in `mailto:a@b`, which has no path.
    let is_opaque = text("PROTOCOL").is_some_and(|scheme| !url[scheme.len()..].starts_with(":/"));
    Ok(match (name, key) {
        ("PATH" | "FILE" | "QUERY", _) if is_opaque => None,
        ("QUERY", Some(key)) => {
            text("QUERY").and_then(|query| query.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('=')))
        }
        (_, Some(_)) => None,
        ("HOST" | "USERINFO", None) => text("AUTHORITY")
            .and_then(|authority| SERVER.as_ref()?.captures(authority)?.name(name))
            .map(|found| found.as_str()),
        (_, None) => text(name),
    })
}
