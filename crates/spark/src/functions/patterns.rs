//! LIKE and regular expressions.

use std::iter::Peekable;
use std::str::Chars;

use datafusion::logical_expr::{Expr, Like};
use regex::Regex;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType::{self, Boolean, Integer, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::aggregates::out_of_range;
use super::java_pattern::{JavaPattern, unusable};
use super::{Call, Function, maps};
use crate::errors::{bad_parameter, shortened};
use crate::expression::Typed;
use crate::expression::kernel::{Behaviour, each_row};
use crate::values::Value;

pub(super) fn functions() -> Vec<Function> {
    let with_number = |name| Function::named(name).takes([Text, Text, Integer]).arguments(2..=3);
    vec![
        Function::named("like").arguments(2..=3).planned_by(like),
        Function::named("ilike").arguments(2..=3).planned_by(|mut call| {
            for position in 0..2 {
                call.arguments[position] = call.apply("lower", vec![call.get(position)])?;
            }
            like(call)
        }),
        Function::named("rlike")
            .alias("regexp")
            .alias("regexp_like")
            .takes([Text, Text])
            .planned_by(|call| matching(call, Boolean, |pattern, row| Ok(pattern.is_match(row[0].text())?.into()))),
        Function::named("regexp_count").takes([Text, Text]).planned_by(|call| {
            matching(call, Integer, |pattern, row| {
                pattern
                    .matches(row[0].text(), false)
                    .try_fold(0, |count, found| found.map(|_| count + 1))
                    .map(Value::Int)
            })
        }),
        Function::named("regexp_substr").takes([Text, Text]).planned_by(|call| {
            matching(call, Text, |pattern, row| {
                let found = pattern.matches(row[0].text(), false).next().transpose()?;
                Ok(found.map(|found| &row[0].text()[found.whole]).filter(|part| !part.is_empty()).into())
            })
        }),
        // Like Spark's, it takes the number of a group and ignores it.
        with_number("regexp_instr").planned_by(|call| {
            matching(call, Integer, |pattern, row| {
                let found = pattern.matches(row[0].text(), false).next().transpose()?;
                Ok(Value::count(found.map_or(0, |found| row[0].text()[..found.whole.start].encode_utf16().count() + 1)))
            })
        }),
        with_number("regexp_extract").planned_by(|call| {
            matching(call.or_default(2, Typed::integer(1)), Text, |pattern, row| {
                groups(pattern, row[0].text(), row[2].int()).next().unwrap_or(Ok("".into()))
            })
        }),
        with_number("regexp_extract_all").planned_by(|call| {
            matching(call.or_default(2, Typed::integer(1)), DataType::array(Text), |pattern, row| {
                groups(pattern, row[0].text(), row[2].int()).collect()
            })
        }),
        Function::named("regexp_replace").takes([Text, Text, Text, Integer]).arguments(3..=4).planned_by(|call| {
            let call = call.or_default(3, Typed::integer(1));
            let skipped = match call.constant(3)? {
                Value::Int(..1) => return Err(out_of_range("the position of regexp_replace counts from 1".to_owned())),
                position => position.int().max(1) as usize - 1,
            };
            matching(call, Text, move |pattern, row| replace(pattern, row[0].text(), row[2].text(), skipped))
        }),
        with_number("split").planned_by(|call| {
            let parts = DataType::Array { element: Box::new(Text), contains_null: false };
            matching(call.or_default(2, Typed::integer(-1)), parts, |pattern, row| {
                Ok(split(pattern, row[0].text(), row[2].int())?.into_iter().map(Value::from).collect())
            })
        }),
        Function::named("str_to_map").takes([Text]).arguments(1..=3).planned_by(str_to_map),
    ]
}

/// Computes row by row with the pattern in the second argument. A constant one is compiled, or refused, at once.
fn with_pattern<Pattern: Send + Sync + 'static>(
    call: Call,
    result: DataType,
    compile: impl Fn(&str) -> Result<Pattern> + Send + Sync + 'static,
    body: impl Fn(&Pattern, &[Value]) -> Result<Value> + Send + Sync + 'static,
) -> Result<Typed> {
    let (known, arrow) = (known_pattern(&call, 1, &compile)?, to_arrow_type(&result));
    call.by_batch(result, Behaviour::Fallible, move |inputs, rows| {
        // The next row seldom has another pattern.
        let mut last: Option<(String, Pattern)> = None;
        each_row(inputs, rows, &arrow, |row| match (&known, &last) {
            _ if row.iter().any(Value::is_null) => Ok(Value::Null),
            (Some(pattern), _) => body(pattern, row),
            (None, Some((written, pattern))) if written == row[1].text() => body(pattern, row),
            (None, _) => body(&last.insert((row[1].text().to_owned(), compile(row[1].text())?)).1, row),
        })
    })
}

fn known_pattern<Pattern>(
    call: &Call,
    position: usize,
    compile: impl Fn(&str) -> Result<Pattern>,
) -> Result<Option<Pattern>> {
    call.get(position).value().filter(|written| !written.is_null()).map(|written| compile(written.text())).transpose()
}

fn matching(
    call: Call,
    result: DataType,
    body: impl Fn(&JavaPattern, &[Value]) -> Result<Value> + Send + Sync + 'static,
) -> Result<Typed> {
    Ok(with_pattern(call, result, JavaPattern::new, body)?.nullable_if(true))
}

/// One group of each match.
fn groups(pattern: &JavaPattern, text: &str, number: i64) -> impl Iterator<Item = Result<Value>> {
    pattern.matches(text, number != 0).map(move |found| match usize::try_from(number) {
        Ok(number) if number <= pattern.group_count() => Ok(text[found?.group(number)].into()),
        _ => Err(bad_parameter("the pattern", format!("it has no group {number}"))),
    })
}

/// The first characters are left as they are, and the pattern does not see them.
fn replace(pattern: &JavaPattern, text: &str, replacement: &str, skipped: usize) -> Result<Value> {
    let start = text.char_indices().nth(skipped).map(|(at, _)| at);
    let Some(start) = start.or((skipped == 0).then_some(0)) else { return Ok(text.into()) };
    let (mut result, text, mut done) = (text[..start].to_owned(), &text[start..], 0);
    for found in pattern.matches(text, replacement.contains('$')) {
        let found = found?;
        result += &text[done..found.whole.start];
        done = found.whole.end;
        let mut rest = replacement.chars().peekable();
        while let Some(next) = rest.next() {
            match next {
                '\\' => result.push(rest.next().ok_or_else(|| bad_replacement(replacement))?),
                '$' => {
                    result +=
                        &text[found.group(referenced(pattern, &mut rest).ok_or_else(|| bad_replacement(replacement))?)]
                }
                plain => result.push(plain),
            }
        }
    }
    Ok((result + &text[done..]).into())
}

/// The group after a `$`: `{name}`, or as many digits as still name one.
fn referenced(pattern: &JavaPattern, rest: &mut Peekable<Chars>) -> Option<usize> {
    if rest.next_if_eq(&'{').is_some() {
        return pattern.group_named(&rest.take_while(|letter| *letter != '}').collect::<String>());
    }
    let mut number = rest.next()?.to_digit(10)? as usize;
    while let Some(longer) = rest.peek().and_then(|digit| digit.to_digit(10)).map(|digit| number * 10 + digit as usize)
        && longer <= pattern.group_count()
    {
        (number, _) = (longer, rest.next());
    }
    (number <= pattern.group_count()).then_some(number)
}

fn bad_replacement(replacement: &str) -> Error {
    let message =
        format!("the replacement '{}' names no group of the pattern, or ends in a backslash", shortened(replacement));
    Error::new(Class::INVALID_REGEXP_REPLACE, message).with_help("put a backslash before a literal $ or backslash")
}

fn split<'t>(pattern: &JavaPattern, text: &'t str, limit: i64) -> Result<Vec<&'t str>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for found in pattern.matches(text, false) {
        let cut = found?.whole;
        if parts.len() as i64 + 1 == limit {
            break;
        }
        if cut.end > 0 && !(pattern.written.is_empty() && cut.end == text.len()) {
            parts.push(&text[start..cut.start]);
            start = cut.end;
        }
    }
    parts.push(&text[start..]);
    Ok(parts)
}

fn str_to_map(call: Call) -> Result<Typed> {
    let call = call.or_default(1, Typed::string(",")).or_default(2, Typed::string(":"));
    let known = known_pattern(&call, 2, JavaPattern::new)?;
    matching(call, DataType::map(Text, Text), move |between_entries, row| {
        let own;
        let separator = match &known {
            Some(separator) => separator,
            None => {
                own = JavaPattern::new(row[2].text())?;
                &own
            }
        };
        let pair = |entry| {
            split(separator, entry, 2)
                .map(|parts| Value::pair(parts.first().copied().into(), parts.get(1).copied().into()))
        };
        maps::of_pairs(
            split(between_entries, row[0].text(), -1)?.into_iter().map(pair).collect::<Result<Vec<_>>>()?.into_iter(),
        )
    })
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
    let compile =
        move |written: &str| Regex::new(&like_pattern(written, escape)?).map_err(|error| unusable(written, error));
    with_pattern(call, Boolean, compile, |pattern, row| Ok(pattern.is_match(row[0].text()).into()))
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
