//! LIKE and regular expressions. A Java pattern that the regex crate would read differently is refused.

use std::sync::{Mutex, PoisonError};

use datafusion::logical_expr::{Expr, Like};
use regex::{Captures, Regex};
use siltstone_rules::DataType::{self, Boolean, Integer, String as Text};
use siltstone_rules::{Error, Result};

use super::{Call, Entry, maps};
use crate::errors::{bad_parameter, not_supported, shortened};
use crate::typed::Typed;
use crate::values::Value;

pub(super) const FUNCTIONS: &[Entry] = &[
    ("like", 2, 3, like),
    ("ilike", 2, 3, |mut c| {
        for position in 0..2 {
            c.arguments[position] = c.binder.apply("lower", vec![c.get(position)])?;
        }
        like(c)
    }),
    ("rlike regexp regexp_like", 2, 2, |c| {
        let (c, patterns) = (c.cast(&[Text])?, Compiler::new(|pattern| java_pattern(pattern, BEFORE_LAST_LINE_END)));
        patterns.check(&c)?;
        Ok(c.fallible(Boolean, move |v| Ok(patterns.get(v[1].text())?.is_match(v[0].text()).into()))?.nullable_if(true))
    }),
    ("regexp_count", 2, 2, |c| {
        matching(c.cast(&[Text])?, Integer, |regex, v| Ok(Value::count(regex.find_iter(v[0].text()).count())))
    }),
    ("regexp_substr", 2, 2, |c| {
        matching(c.cast(&[Text])?, Text, |regex, v| {
            Ok(regex.find(v[0].text()).map(|it| it.as_str()).filter(|it| !it.is_empty()).into())
        })
    }),
    ("regexp_extract", 2, 3, |c| {
        matching(c.or_default(2, Typed::integer(1)).cast(&[Text, Text, Integer])?, Text, |regex, v| {
            regex.captures(v[0].text()).map_or(Ok("".into()), |found| group(&found, v[2].int()))
        })
    }),
    ("regexp_extract_all", 2, 3, |c| {
        matching(c.or_default(2, Typed::integer(1)).cast(&[Text, Text, Integer])?, DataType::array(Text), |regex, v| {
            all_matches(regex, v[0].text()).map(|found| group(&found, v[2].int())).collect()
        })
    }),
    ("regexp_replace", 3, 3, |c| matching(c.cast(&[Text])?, Text, |regex, v| replace(regex, v[0].text(), v[2].text()))),
    ("split", 2, 3, |c| {
        let parts = DataType::Array { element: Box::new(Text), contains_null: false };
        matching(c.or_default(2, Typed::integer(-1)).cast(&[Text, Text, Integer])?, parts, |regex, v| {
            Ok(split(regex, v[0].text(), v[2].int()).into_iter().map(Value::from).collect())
        })
    }),
    ("str_to_map", 1, 3, |c| {
        let separators = Compiler::new(|pattern| java_pattern(pattern, "$"));
        let c = c.or_default(1, Typed::string(",")).or_default(2, Typed::string(":")).cast(&[Text])?;
        matching(c, DataType::map(Text, Text), move |regex, v| {
            let separator = separators.get(v[2].text())?;
            maps::of_pairs(split(regex, v[0].text(), -1).into_iter().map(|entry| {
                let parts = split(&separator, entry, 2);
                Value::pair(parts.first().copied().into(), parts.get(1).copied().into())
            }))
        })
    }),
];

type Translate = Box<dyn Fn(&str) -> Result<String> + Send + Sync>;

/// Keeps the last pattern compiled, since it is seldom another in the next row.
struct Compiler {
    translate: Translate,
    last: Mutex<Option<(String, std::sync::Arc<Regex>)>>,
}

impl Compiler {
    fn new(translate: impl Fn(&str) -> Result<String> + Send + Sync + 'static) -> Self {
        Self { translate: Box::new(translate), last: Mutex::default() }
    }

    /// Refuses a constant pattern before any row is read.
    fn check(&self, call: &Call) -> Result<()> {
        if let Some(Value::Text(pattern)) = call.get(1).value() { self.get(&pattern).map(drop) } else { Ok(()) }
    }

    fn get(&self, pattern: &str) -> Result<std::sync::Arc<Regex>> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, regex)) = last.as_ref().filter(|(known, _)| known == pattern) {
            return Ok(regex.clone());
        }
        let regex = Regex::new(&(self.translate)(pattern)?).map_err(|error| {
            bad_parameter("the pattern", format!("'{}' cannot be used", shortened(pattern)))
                .with_details(error.to_string())
        })?;
        Ok(last.insert((pattern.to_owned(), regex.into())).1.clone())
    }
}

fn matching(
    c: Call,
    result: DataType,
    body: impl Fn(&Regex, &[Value]) -> Result<Value> + Send + Sync + 'static,
) -> Result<Typed> {
    let [patterns, lenient] =
        ["$", BEFORE_LAST_LINE_END].map(|end| Compiler::new(move |pattern| java_pattern(pattern, end)));
    patterns.check(&c)?;
    let call = c.fallible(result, move |v| {
        let (text, pattern) = (v[0].text(), v[1].text());
        let regex = patterns.get(pattern)?;
        let places = |regex: &Regex| regex.find_iter(text).map(|found| found.range()).collect::<Vec<_>>();
        if text.ends_with(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'])
            && places(&regex) != places(&*lenient.get(pattern)?)
        {
            return Err(not_supported(format!(
                "the $ in '{}', on a text that ends in a line break,",
                shortened(pattern)
            ))
            .with_help(r"write \z"));
        }
        body(&regex, v)
    });
    Ok(call?.nullable_if(true))
}

/// Java's `$` also matches before a last line end. This takes that line end into the match, which Java does not.
const BEFORE_LAST_LINE_END: &str = r"(?:(?:\r\n|[\n\r\x85\u2028\u2029])?$)";
const ASCII_CLASSES: [&str; 13] = [
    "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl", "XDigit",
    "Space",
];

/// Java's classes are ASCII, and its dot stops at more kinds of line end.
fn java_pattern(pattern: &str, end: &str) -> Result<String> {
    let (mut translated, mut in_class, mut rest) = (String::new(), 0_usize, pattern.chars().peekable());
    let lacking = |what: &str| not_supported(format!("{what} in the pattern '{pattern}'"));
    while let Some(next) = rest.next() {
        match next {
            '\\' => match rest.next() {
                Some('d') => translated += "[0-9]",
                Some('D') => translated += "[^0-9]",
                Some('w') => translated += "[0-9A-Za-z_]",
                Some('W') => translated += "[^0-9A-Za-z_]",
                Some('s') => translated += r"[ \t\n\x0B\f\r]",
                Some('S') => translated += r"[^ \t\n\x0B\f\r]",
                Some(sign @ ('p' | 'P')) if rest.peek() == Some(&'{') => {
                    let name: String = rest.by_ref().skip(1).take_while(|letter| *letter != '}').collect();
                    translated += &match ASCII_CLASSES.contains(&name.as_str()) {
                        true => format!("[[:{}{}:]]", if sign == 'P' { "^" } else { "" }, name.to_lowercase()),
                        false => format!(r"\{sign}{{{name}}}"),
                    };
                }
                Some('Q' | 'v' | 'Z' | '0'..='9') => return Err(lacking("that escape")),
                Some(literal) if !literal.is_ascii_alphanumeric() => translated += &regex::escape(&literal.to_string()),
                other => translated.extend(['\\'].into_iter().chain(other)),
            },
            '.' if in_class == 0 && !pattern.contains("(?s") => translated += r"[^\n\r\x85\u2028\u2029]",
            '$' if in_class == 0 && !pattern.contains("(?m") => translated += end,
            '+' if in_class == 0
                && translated.ends_with(['*', '+', '?'])
                && !translated[..translated.len() - 1].ends_with('\\') =>
            {
                return Err(lacking("a possessive quantifier"));
            }
            '[' if in_class > 0 && rest.peek() == Some(&':') => return Err(lacking("a POSIX class")),
            other => {
                in_class = (in_class + usize::from(other == '[')).saturating_sub(usize::from(other == ']'));
                translated.push(other);
            }
        }
    }
    Ok(translated)
}

/// As in Java, an empty match may directly follow another match.
fn all_matches<'t>(regex: &'t Regex, text: &'t str) -> impl Iterator<Item = Captures<'t>> {
    let mut from = Some(0);
    std::iter::from_fn(move || {
        let found = regex.captures_at(text, from?)?;
        let whole = found.get(0)?;
        from = if whole.is_empty() {
            text[whole.end()..].chars().next().map(|c| whole.end() + c.len_utf8())
        } else {
            Some(whole.end())
        };
        Some(found)
    })
}

fn group(found: &Captures, number: i64) -> Result<Value> {
    match usize::try_from(number).ok().filter(|number| *number < found.len()) {
        Some(number) => Ok(found.get(number).map_or("", |part| part.as_str()).into()),
        None => Err(bad_parameter("the pattern", format!("it has no group {number}"))),
    }
}

fn replace(regex: &Regex, text: &str, replacement: &str) -> Result<Value> {
    let (mut result, mut done) = (String::new(), 0);
    for found in all_matches(regex, text) {
        let Some(whole) = found.get(0) else { continue };
        result += &text[done..whole.start()];
        done = whole.end();
        let mut rest = replacement.chars();
        while let Some(next) = rest.next() {
            match next {
                '\\' => result.extend(rest.next()),
                '$' => {
                    result +=
                        group(&found, rest.next().and_then(|digit| digit.to_digit(10)).map_or(-1, i64::from))?.text()
                }
                plain => result.push(plain),
            }
        }
    }
    Ok((result + &text[done..]).into())
}

fn split<'t>(regex: &'t Regex, text: &'t str, limit: i64) -> Vec<&'t str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    let is_cut = |cut: &regex::Match| cut.end() > 0 && !(regex.as_str().is_empty() && cut.end() == text.len());
    let cuts = all_matches(regex, text).filter_map(|found| found.get(0)).filter(is_cut);
    for cut in cuts.take(if limit > 0 { limit as usize - 1 } else { usize::MAX }) {
        parts.push(&text[start..cut.start()]);
        start = cut.end();
    }
    parts.push(&text[start..]);
    parts
}

fn like(c: Call) -> Result<Typed> {
    let c = c.or_default(2, Typed::string("\\")).cast(&[Text])?;
    let escape = c.constant(2)?.text().chars().next().unwrap_or('\\');
    let (subject, pattern) = (c.get(0), c.get(1));
    let is_plain =
        pattern.value().is_some_and(|pattern| !pattern.is_null() && !pattern.text().contains([escape, '\\']));
    if is_plain && subject.scalar().is_none() {
        let like = Like::new(false, Box::new(subject.expr), Box::new(pattern.expr), None, false);
        return Ok(Typed::condition(Expr::Like(like), subject.nullable));
    }
    let patterns = Compiler::new(move |pattern| like_pattern(pattern, escape));
    c.fallible(Boolean, move |v| Ok(patterns.get(v[1].text())?.is_match(v[0].text()).into()))
}

fn like_pattern(pattern: &str, escape: char) -> Result<String> {
    let (mut translated, mut rest) = (String::from("(?s)^"), pattern.chars());
    while let Some(next) = rest.next() {
        translated += &match next {
            _ if next == escape => match rest.next() {
                Some(literal) if literal == escape || literal == '%' || literal == '_' => {
                    regex::escape(&literal.to_string())
                }
                _ => {
                    let message =
                        format!("in the pattern '{}', {escape} may only precede %, _ or itself", shortened(pattern));
                    return Err(Error::invalid_data("INVALID_FORMAT", message));
                }
            },
            '%' => ".*".to_owned(),
            '_' => ".".to_owned(),
            plain => regex::escape(&plain.to_string()),
        };
    }
    Ok(translated + "$")
}
