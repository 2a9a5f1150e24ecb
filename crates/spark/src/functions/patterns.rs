//! The functions that take a regular expression.

use std::iter::Peekable;
use std::str::Chars;

use arrow::array::ArrayRef;
use siltstone_rules::DataType::{self, Boolean, Integer, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::aggregates::out_of_range;
use super::arrays::list;
use super::java_pattern::{JavaPattern, Search, Wanted};
use super::java_regex::as_literal;
use super::rows::{Entries, Place, Prepared, Rows, Separators, Stretch, Written, append};
use super::{Call, Function};
use crate::errors::{bad_parameter, shortened};
use crate::expression::Typed;
use crate::values::Value;

pub(super) fn functions() -> Vec<Function> {
    let with_number = |name| Function::named(name).takes([Text, Text, Integer]).arguments(2..=3);
    vec![
        Function::named("rlike").alias("regexp").alias("regexp_like").takes([Text, Text]).planned_by(|call| {
            matching(call, Boolean, |rows, mut patterns| {
                rows.try_map(|(text, pattern)| patterns.get(pattern)?.is_match(text))
            })
        }),
        Function::named("regexp_count").takes([Text, Text]).planned_by(|call| {
            matching(call, Integer, |rows, mut patterns| {
                rows.try_map(|(text, pattern)| {
                    let (mut search, mut count) = (patterns.get(pattern)?.search(text, Wanted::Whole), 0_i64);
                    while search.next_match()?.is_some() {
                        count += 1;
                    }
                    Ok(count)
                })
            })
        }),
        Function::named("regexp_substr").takes([Text, Text]).planned_by(|call| {
            matching(call, Text, |rows, mut patterns| {
                rows.try_map(|(text, pattern): (&str, &str)| {
                    let found = patterns.get(pattern)?.search(text, Wanted::Whole).next_match()?;
                    Ok(found.filter(|found| !found.is_empty()).map(|found| &text[found]))
                })
            })
        }),
        // Like Spark's, it takes the number of a group and ignores it.
        with_number("regexp_instr").planned_by(|call| {
            matching(call.or_default(2, Typed::integer(0)), Integer, |rows, mut patterns| {
                rows.try_map(|(text, pattern, _): (&str, &str, i64)| {
                    let found = patterns.get(pattern)?.search(text, Wanted::Whole).next_match()?;
                    Ok(found.map_or(0, |found| text[..found.start].encode_utf16().count() as i64 + 1))
                })
            })
        }),
        with_number("regexp_extract").planned_by(|call| {
            matching(call.or_default(2, Typed::integer(1)), Text, |rows, mut patterns| {
                rows.try_map(|(text, pattern, number)| {
                    let mut search = patterns.get(pattern)?.search(text, wanted_for(number));
                    Ok(next_group(&mut search, number)?.unwrap_or_default())
                })
            })
        }),
        with_number("regexp_extract_all").planned_by(|call| {
            matching(call.or_default(2, Typed::integer(1)), DataType::array(Text), |rows, mut patterns| {
                rows.lists(Written::default(), |out, (text, pattern, number)| {
                    let mut search = patterns.get(pattern)?.search(text, wanted_for(number));
                    while let Some(group) = next_group(&mut search, number)? {
                        out.push(group)?;
                    }
                    Ok(())
                })
            })
        }),
        Function::named("regexp_replace").takes([Text, Text, Text, Integer]).arguments(3..=4).planned_by(|call| {
            let call = call.or_default(3, Typed::integer(1));
            if let Value::Int(..1) = call.constant(3)? {
                return Err(out_of_range("the position of regexp_replace counts from 1".to_owned()));
            }
            matching(call, Text, |rows, mut patterns| {
                rows.try_write(|out, (text, pattern, replacement, position)| {
                    replace(out, patterns.get(pattern)?, text, replacement, position)
                })
            })
        }),
        with_number("split").planned_by(|call| {
            matching(call.or_default(2, Typed::integer(-1)), list(Text, false), |rows, mut patterns| {
                let literal = rows.constant::<&str>(1).filter(|_| !rows.inputs[0].is_constant).and_then(as_literal);
                if let Some(separators) = literal.as_ref().and_then(|literal| Separators::new(literal.as_bytes())) {
                    return split_at_literal(rows, separators);
                }
                rows.lists(Written::default(), |out, (text, pattern, limit)| {
                    split(patterns.get(pattern)?, text, limit, |part| out.push(part))
                })
            })
        }),
        Function::named("str_to_map").takes([Text]).arguments(1..=3).planned_by(str_to_map),
    ]
}

/// A kernel with a pattern in its second argument.
fn matching(
    call: Call,
    result: DataType,
    kernel: impl Fn(Rows, Prepared<JavaPattern>) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Result<Typed> {
    let patterns = call.prepared(1, JavaPattern::new)?;
    Ok(call.fallible(result, move |rows| kernel(rows, patterns.clone()))?.nullable_if(true))
}

fn wanted_for(group: i64) -> Wanted {
    if group == 0 { Wanted::Whole } else { Wanted::Groups }
}

/// One group of the next match.
fn next_group<'t>(search: &mut Search<'_, 't>, number: i64) -> Result<Option<&'t str>> {
    match (search.next_match()?, usize::try_from(number)) {
        (None, _) => Ok(None),
        (_, Ok(number)) if number <= search.pattern.group_count() => Ok(Some(search.group(number))),
        _ => Err(bad_parameter("the pattern", format!("it has no group {number}"))),
    }
}

/// What lies before the position is left as it is, and the pattern does not see it. Java counts in UTF-16.
fn replace(out: &mut Vec<u8>, pattern: &mut JavaPattern, text: &str, replacement: &str, position: i64) -> Result<()> {
    let (mut skipped, mut rest) = (1, text.chars());
    while skipped < position {
        skipped += rest.next().map_or(position, |letter| letter.len_utf16() as i64);
    }
    let (kept, text) = text.split_at(text.len() - rest.as_str().len());
    append(out, kept.as_bytes())?;
    if text.is_empty() && position > 1 {
        return Ok(());
    }
    let is_plain = !replacement.bytes().any(|byte| byte == b'$' || byte == b'\\');
    let (mut search, mut done) = (pattern.search(text, if is_plain { Wanted::Whole } else { Wanted::Groups }), 0);
    while let Some(found) = search.next_match()? {
        append(out, &text.as_bytes()[done..found.start])?;
        if is_plain {
            append(out, replacement.as_bytes())?
        } else {
            push_expanded(out, &search, replacement)?
        }
        done = found.end;
    }
    append(out, &text.as_bytes()[done..])
}

fn push_expanded(out: &mut Vec<u8>, search: &Search, replacement: &str) -> Result<()> {
    let (mut rest, mut room) = (replacement.chars().peekable(), [0; 4]);
    while let Some(next) = rest.next() {
        let part = match next {
            '\\' => rest.next().map(|literal| &*literal.encode_utf8(&mut room)),
            '$' => referenced(search.pattern, &mut rest).map(|number| search.group(number)),
            plain => Some(&*plain.encode_utf8(&mut room)),
        };
        append(out, part.ok_or_else(|| bad_replacement(replacement))?.as_bytes())?;
    }
    Ok(())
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

/// Hands over the parts, which are at most `limit` if that is positive.
#[inline]
fn split<'t>(
    pattern: &mut JavaPattern,
    text: &'t str,
    limit: i64,
    mut receive: impl FnMut(&'t str) -> Result<()>,
) -> Result<()> {
    let (is_by_characters, mut search) = (pattern.is_empty(), pattern.search(text, Wanted::Whole));
    let (mut parts, mut start) = (1, 0);
    while parts != limit
        && let Some(cut) = search.next_match()?
    {
        if cut.end > 0 && !(is_by_characters && cut.end == text.len()) {
            receive(&text[start..cut.start])?;
            (parts, start) = (parts + 1, cut.end);
        }
    }
    receive(&text[start..])
}

fn split_at_literal(rows: Rows, mut separators: Separators) -> Result<ArrayRef> {
    rows.lists(Written::default(), |out, (mut rest, _, limit): (Stretch, Place, i64)| {
        let mut parts = 1;
        while parts != limit
            && let Some((part, after)) = separators.split_once(rest)
        {
            out.push(part)?;
            (parts, rest) = (parts + 1, after);
        }
        out.push(rest)
    })
}

fn str_to_map(call: Call) -> Result<Typed> {
    let call = call.or_default(1, Typed::string(",")).or_default(2, Typed::string(":"));
    let (separators, repeated) = (call.prepared(2, JavaPattern::new)?, call.context().repeated_key());
    matching(call, DataType::map(Text, Text), move |rows, mut patterns| {
        let mut separators = separators.clone();
        let entries = Entries::of(Written::default(), Written::default(), repeated);
        rows.fill(entries, |out, (text, between_entries, separator)| {
            let separator = separators.get(separator)?;
            split(patterns.get(between_entries)?, text, -1, |entry| {
                let (mut key, mut value) = (None, None);
                split(separator, entry, 2, |part| {
                    *(if key.is_none() { &mut key } else { &mut value }) = Some(part);
                    Ok(())
                })?;
                out.keys.push(key).and_then(|()| out.values.push(value))
            })?;
            Ok(true)
        })
    })
}
