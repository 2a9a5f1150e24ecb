//! LIKE and regular expressions.

use std::iter::Peekable;
use std::str::Chars;
use std::sync::{Arc, Mutex, PoisonError};

use datafusion::logical_expr::{Expr, Like};
use regex::{Captures, Match, Regex};
use siltstone_rules::DataType::{self, Boolean, Integer, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::java_regex::{Dollar, Translated, translate};
use super::{Call, Function, maps};
use crate::errors::{bad_parameter, not_supported, shortened};
use crate::expression::Typed;
use crate::values::Value;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("like").arguments(2..=3).planned_by(like),
        Function::named("ilike").arguments(2..=3).planned_by(|mut call| {
            for position in 0..2 {
                call.arguments[position] = call.apply("lower", vec![call.get(position)])?;
            }
            like(call)
        }),
        Function::named("rlike").alias("regexp").alias("regexp_like").arguments(2..=2).planned_by(|call| {
            let (call, patterns) = (call.cast(&[Text])?, PatternCache::new(JavaPattern::new));
            patterns.check(&call)?;
            Ok(call
                .try_by_row(Boolean, move |row| Ok(patterns.get(row[1].text())?.is_match(row[0].text())?.into()))?
                .nullable_if(true))
        }),
        Function::named("regexp_count").arguments(2..=2).planned_by(|call| {
            matching(call.cast(&[Text])?, Integer, |regex, row| {
                Ok(Value::count(all_matches(regex, row[0].text()).count()))
            })
        }),
        Function::named("regexp_substr").arguments(2..=2).planned_by(|call| {
            matching(call.cast(&[Text])?, Text, |regex, row| {
                Ok(regex.find(row[0].text()).map(|it| it.as_str()).filter(|it| !it.is_empty()).into())
            })
        }),
        Function::named("regexp_extract").arguments(2..=3).planned_by(|call| {
            matching(call.or_default(2, Typed::integer(1)).cast(&[Text, Text, Integer])?, Text, |regex, row| {
                regex.captures(row[0].text()).map_or(Ok("".into()), |found| group(&found, row[2].int()))
            })
        }),
        Function::named("regexp_extract_all").arguments(2..=3).planned_by(|call| {
            matching(
                call.or_default(2, Typed::integer(1)).cast(&[Text, Text, Integer])?,
                DataType::array(Text),
                |regex, row| all_matches(regex, row[0].text()).map(|found| group(&found, row[2].int())).collect(),
            )
        }),
        Function::named("regexp_replace").arguments(3..=3).planned_by(|call| {
            matching(call.cast(&[Text])?, Text, |regex, row| replace(regex, row[0].text(), row[2].text()))
        }),
        Function::named("split").arguments(2..=3).planned_by(|call| {
            let parts = DataType::Array { element: Box::new(Text), contains_null: false };
            matching(call.or_default(2, Typed::integer(-1)).cast(&[Text, Text, Integer])?, parts, |regex, row| {
                Ok(split(regex, row[0].text(), row[2].int()).into_iter().map(Value::from).collect())
            })
        }),
        Function::named("str_to_map").arguments(1..=3).planned_by(|call| {
            let separators = PatternCache::new(JavaPattern::new);
            let call = call.or_default(1, Typed::string(",")).or_default(2, Typed::string(":")).cast(&[Text])?;
            matching(call, DataType::map(Text, Text), move |regex, row| {
                let separator = separators.get(row[2].text())?;
                let pair = |entry| {
                    let parts = split(separator.for_places_in(entry)?, entry, 2);
                    Ok(Value::pair(parts.first().copied().into(), parts.get(1).copied().into()))
                };
                maps::of_pairs(
                    split(regex, row[0].text(), -1).into_iter().map(pair).collect::<Result<Vec<_>>>()?.into_iter(),
                )
            })
        }),
    ]
}

type Compile<T> = Box<dyn Fn(&str) -> Result<T> + Send + Sync>;

/// Keeps the last pattern compiled, since it is seldom another in the next row.
struct PatternCache<T> {
    compile: Compile<T>,
    last: Mutex<Option<(String, Arc<T>)>>,
}

impl<T> PatternCache<T> {
    fn new(compile: impl Fn(&str) -> Result<T> + Send + Sync + 'static) -> Self {
        Self { compile: Box::new(compile), last: Mutex::default() }
    }

    /// Refuses a constant pattern before any row is read.
    fn check(&self, call: &Call) -> Result<()> {
        if let Some(Value::Text(pattern)) = call.get(1).value() { self.get(&pattern).map(drop) } else { Ok(()) }
    }

    fn get(&self, pattern: &str) -> Result<Arc<T>> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, compiled)) = last.as_ref().filter(|(known, _)| known == pattern) {
            return Ok(compiled.clone());
        }
        Ok(last.insert((pattern.to_owned(), (self.compile)(pattern)?.into())).1.clone())
    }
}

fn compiled(translated: &str, written: &str) -> Result<Regex> {
    Regex::new(translated).map_err(|error| {
        bad_parameter("the pattern", format!("'{}' cannot be used", shortened(written))).with_details(error.to_string())
    })
}

/// The line breaks that Java knows besides `\r` and `\n`.
const RARE_BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];

/// A Java pattern, with both readings of its `$`.
struct JavaPattern {
    written: String,
    translated: Translated,
    end_only: Regex,
    with_last_break: Regex,
}

impl JavaPattern {
    fn new(written: &str) -> Result<Self> {
        let translated = translate(written, Dollar::EndOnly)?;
        Ok(Self {
            written: written.to_owned(),
            end_only: compiled(&translated.pattern, written)?,
            with_last_break: compiled(&translate(written, Dollar::WithLastBreak)?.pattern, written)?,
            translated,
        })
    }

    fn is_match(&self, text: &str) -> Result<bool> {
        self.ensure_same_lines(text, || self.with_last_break.find(text))?;
        Ok(self.with_last_break.is_match(text))
    }

    /// The expression whose matches in this text lie where Java's do.
    fn for_places_in(&self, text: &str) -> Result<&Regex> {
        self.ensure_same_lines(text, || self.end_only.find_iter(text).last())?;
        let places = |regex: &Regex| regex.find_iter(text).map(|found| found.range()).collect::<Vec<_>>();
        if ends_in_break(text) && places(&self.end_only) != places(&self.with_last_break) {
            let what = format!("the $ in '{}', on a text that ends in a line break,", shortened(&self.written));
            return Err(not_supported(what).with_help(r"write \z"));
        }
        Ok(&self.end_only)
    }

    fn ensure_same_lines<'t>(&self, text: &'t str, deciding: impl Fn() -> Option<Match<'t>>) -> Result<()> {
        let has_empty_last_line = self.translated.has_line_start && (text.is_empty() || ends_in_break(text));
        if (has_empty_last_line && deciding().is_some_and(|found| found.start() == text.len()))
            || (self.translated.has_line_anchor && text.contains(RARE_BREAKS))
        {
            let what = format!(
                "'{}', on a text with an empty last line or with Unicode's line breaks,",
                shortened(&self.written)
            );
            return Err(not_supported(what).with_help("split the text into lines, and leave the flag m out"));
        }
        Ok(())
    }
}

fn ends_in_break(text: &str) -> bool {
    text.ends_with(['\n', '\r']) || text.ends_with(RARE_BREAKS)
}

fn matching(
    call: Call,
    result: DataType,
    body: impl Fn(&Regex, &[Value]) -> Result<Value> + Send + Sync + 'static,
) -> Result<Typed> {
    let patterns = PatternCache::new(JavaPattern::new);
    patterns.check(&call)?;
    Ok(call
        .try_by_row(result, move |row| body(patterns.get(row[1].text())?.for_places_in(row[0].text())?, row))?
        .nullable_if(true))
}

/// As in Java, an empty match may directly follow another match.
fn all_matches<'t>(regex: &'t Regex, text: &'t str) -> impl Iterator<Item = Captures<'t>> {
    let mut from = Some(0);
    std::iter::from_fn(move || {
        let found = regex.captures_at(text, from?)?;
        let whole = found.get(0)?;
        from = if whole.is_empty() {
            text[whole.end()..].chars().next().map(|next| whole.end() + next.len_utf8())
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
        let mut rest = replacement.chars().peekable();
        while let Some(next) = rest.next() {
            match next {
                '\\' => result.push(rest.next().ok_or_else(|| bad_replacement(replacement))?),
                '$' => result += referenced(regex, &found, &mut rest).ok_or_else(|| bad_replacement(replacement))?,
                plain => result.push(plain),
            }
        }
    }
    Ok((result + &text[done..]).into())
}

/// The group after a `$`: `{name}`, or as many digits as still name one.
fn referenced<'t>(regex: &Regex, found: &Captures<'t>, rest: &mut Peekable<Chars>) -> Option<&'t str> {
    let number = if rest.next_if_eq(&'{').is_some() {
        let name: String = rest.take_while(|letter| *letter != '}').collect();
        regex.capture_names().position(|known| known == Some(&name))?
    } else {
        let mut number = rest.next()?.to_digit(10)? as usize;
        while let Some(longer) =
            rest.peek().and_then(|digit| digit.to_digit(10)).map(|digit| number * 10 + digit as usize)
            && longer < found.len()
        {
            (number, _) = (longer, rest.next());
        }
        number
    };
    (number < found.len()).then(|| found.get(number).map_or("", |part| part.as_str()))
}

fn bad_replacement(replacement: &str) -> Error {
    let message =
        format!("the replacement '{}' names no group of the pattern, or ends in a backslash", shortened(replacement));
    Error::new(Class::INVALID_REGEXP_REPLACE, message).with_help("put a backslash before a literal $ or backslash")
}

fn split<'t>(regex: &'t Regex, text: &'t str, limit: i64) -> Vec<&'t str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    let is_cut = |cut: &Match| cut.end() > 0 && !(regex.as_str().is_empty() && cut.end() == text.len());
    let cuts = all_matches(regex, text).filter_map(|found| found.get(0)).filter(is_cut);
    for cut in cuts.take(if limit > 0 { limit as usize - 1 } else { usize::MAX }) {
        parts.push(&text[start..cut.start()]);
        start = cut.end();
    }
    parts.push(&text[start..]);
    parts
}

fn like(call: Call) -> Result<Typed> {
    let call = call.or_default(2, Typed::string("\\")).cast(&[Text])?;
    let escape = call.constant(2)?.text().chars().next().unwrap_or('\\');
    let (subject, pattern) = (call.get(0), call.get(1));
    let is_plain =
        pattern.value().is_some_and(|pattern| !pattern.is_null() && !pattern.text().contains([escape, '\\']));
    if is_plain && subject.scalar().is_none() {
        let like = Like::new(false, Box::new(subject.expr), Box::new(pattern.expr), None, false);
        return Ok(Typed::condition(Expr::Like(like), subject.nullable));
    }
    let patterns = PatternCache::new(move |pattern| compiled(&like_pattern(pattern, escape)?, pattern));
    call.try_by_row(Boolean, move |row| Ok(patterns.get(row[1].text())?.is_match(row[0].text()).into()))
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
                    return Err(Error::new(Class::INVALID_FORMAT, message));
                }
            },
            '%' => ".*".to_owned(),
            '_' => ".".to_owned(),
            plain => regex::escape(&plain.to_string()),
        };
    }
    Ok(translated + "$")
}
