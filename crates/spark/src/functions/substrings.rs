//! Functions that find or cut out a part of a text. Positions count from 1.

use arrow::array::{ArrayRef, AsArray, BooleanArray, Datum};
use arrow::compute::kernels::comparison;
use arrow::error::ArrowError;
use memchr::memmem::Finder;
use siltstone_rules::DataType::{self, Binary, Boolean, Integer, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::rows::{Place, Prepared, Rows, Stretch, append};
use super::strings::all_bytes;
use super::{Call, Function};
use crate::expression::Typed;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("substring")
            .alias("substr")
            .arguments(2..=3)
            .planned_by(|call| substring(call.or_default(2, Typed::integer(i32::MAX)))),
        Function::named("left").arguments(2..=2).planned_by(|call| {
            substring(Call { arguments: vec![call.get(0), Typed::integer(1), call.get(1)], ..call })
        }),
        Function::named("right").takes([Text, Integer]).returns(Text).infallible(|rows| {
            rows.map(|(text, count): (&[u8], i64)| Unit::Character.part(text, -count, count.max(0)))
        }),
        Function::named("trim").arguments(1..=2).planned_by(|call| trim(call, Ends::Both)),
        Function::named("ltrim").arguments(1..=2).planned_by(|call| trim(call, Ends::Start)),
        Function::named("rtrim").arguments(1..=2).planned_by(|call| trim(call, Ends::End)),
        Function::named("btrim")
            .arguments(1..=2)
            .planned_by(|call| call.apply("trim", call.arguments.iter().rev().cloned().collect())),
        Function::named("overlay").arguments(3..=4).planned_by(overlay),
        Function::named("instr").takes([Text, Text]).returns(Integer).infallible(|rows| {
            let mut finders = finders();
            rows.try_map(|(text, sought): (&[u8], &str)| Ok(position(text, finders.get(sought)?, 1)))
        }),
        Function::named("locate")
            .alias("position")
            .alias("charindex")
            .takes([Text, Text, Integer])
            .arguments(2..=3)
            .planned_by(|call| call.or_default(2, Typed::integer(1)).infallible(Integer, locate)),
        Function::named("contains").arguments(2..=2).planned_by(|call| tested(call, comparison::contains)),
        Function::named("startswith").arguments(2..=2).planned_by(|call| tested(call, comparison::starts_with)),
        Function::named("endswith").arguments(2..=2).planned_by(|call| tested(call, comparison::ends_with)),
        Function::named("find_in_set").takes([Text, Text]).returns(Integer).infallible(|rows| {
            rows.map(|(sought, set): (&str, &str)| {
                set.split(',').position(|member| member == sought).map_or(0, |at| at as i64 + 1)
            })
        }),
        Function::named("substring_index")
            .takes([Text, Text, Integer])
            .returns(Text)
            .infallible(|rows| rows.map(|(text, delimiter, count)| before(text, delimiter, count))),
        Function::named("split_part").takes([Text, Text, Integer]).returns(Text).fallible(|rows| {
            let mut finders = finders();
            rows.try_map(|(text, delimiter, number)| split_part(text, finders.get(delimiter)?, number))
        }),
    ]
}

/// The first arguments as BINARY if all of them are, and else as text.
pub(super) fn text_or_bytes(call: Call, count: usize) -> Result<(Call, DataType)> {
    let kind =
        if count > 0 && call.arguments.iter().take(count).all(|one| one.data_type == Binary) { Binary } else { Text };
    Ok(((0..count).try_fold(call, |call, position| call.cast_one(position, &kind))?, kind))
}

/// What a position or a length counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    Byte,
    Character,
}

fn starts_character(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

impl Unit {
    pub fn of(kind: &DataType) -> Self {
        if *kind == Binary { Self::Byte } else { Self::Character }
    }

    #[inline]
    pub fn count(self, whole: &[u8]) -> usize {
        match self == Self::Byte || whole.is_ascii() {
            true => whole.len(),
            false => whole.iter().filter(|byte| starts_character(**byte)).count(),
        }
    }

    /// The bytes of the first so many.
    #[inline]
    pub fn skip(self, whole: &[u8], count: usize) -> usize {
        if count >= whole.len() {
            return whole.len();
        }
        match self == Self::Byte || whole[..count].is_ascii() {
            true => count,
            false => (0..whole.len()).filter(|at| starts_character(whole[*at])).nth(count).unwrap_or(whole.len()),
        }
    }

    /// A negative position counts from the end, and may lie before the start.
    #[inline(always)]
    pub fn part(self, whole: &[u8], position: i64, length: i64) -> &[u8] {
        let start = if position < 0 { self.count(whole) as i64 + position } else { (position - 1).max(0) };
        let rest = &whole[self.skip(whole, start.max(0) as usize)..];
        &rest[..self.skip(rest, (start.saturating_add(length) - start.max(0)).max(0) as usize)]
    }
}

fn substring(call: Call) -> Result<Typed> {
    let (call, kind) = text_or_bytes(call, 1)?;
    let unit = Unit::of(&kind);
    call.cast(&[kind.clone(), Integer])?.infallible(kind, move |rows| {
        // One look at a batch of short texts is cheaper than two at each of them.
        let bytes = rows.array(0).as_string_opt::<i32>().map(all_bytes).filter(|bytes| bytes.len() < 256 * rows.count);
        let unit = if bytes.is_some_and(<[u8]>::is_ascii) { Unit::Byte } else { unit };
        rows.map(|(whole, position, length): (Stretch, i64, i64)| whole.cut(|bytes| unit.part(bytes, position, length)))
    })
}

fn overlay(call: Call) -> Result<Typed> {
    let (call, kind) = text_or_bytes(call.or_default(3, Typed::integer(-1)), 2)?;
    let unit = Unit::of(&kind);
    call.cast(&[kind.clone(), kind.clone(), Integer])?.infallible(kind, move |rows| {
        rows.try_write(|out, (whole, inserted, position, length): (&[u8], &[u8], i64, i64)| {
            let covered = if length >= 0 { length } else { unit.count(inserted) as i64 };
            let parts = [unit.part(whole, 1, position - 1), inserted, unit.part(whole, position + covered, i64::MAX)];
            parts.into_iter().try_for_each(|part| append(out, part))
        })
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ends {
    Start,
    End,
    Both,
}

impl Ends {
    #[inline]
    fn without_byte(self, mut text: &[u8], unwanted: u8) -> &[u8] {
        if self != Self::End {
            text = &text[text.iter().take_while(|byte| **byte == unwanted).count()..];
        }
        if self != Self::Start {
            text = &text[..text.len() - text.iter().rev().take_while(|byte| **byte == unwanted).count()];
        }
        text
    }

    fn without_any<'t>(self, text: &'t str, unwanted: &str) -> &'t str {
        let is_unwanted = |letter| unwanted.chars().any(|other| other == letter);
        let text = if self == Self::End { text } else { text.trim_start_matches(is_unwanted) };
        if self == Self::Start { text } else { text.trim_end_matches(is_unwanted) }
    }
}

/// The characters to remove come first.
fn trim(mut call: Call, ends: Ends) -> Result<Typed> {
    if call.count() == 1 {
        call.arguments.insert(0, Typed::string(" "));
    }
    call.cast(&[Text])?.infallible(Text, move |rows| match rows.constant::<&[u8]>(0) {
        Some(&[unwanted]) => {
            rows.map(|(_, text): (Place, Stretch)| text.cut(|bytes| ends.without_byte(bytes, unwanted)))
        }
        _ => rows.map(|(unwanted, text)| ends.without_any(text, unwanted)),
    })
}

/// One of Arrow's tests of two texts, or of two BINARY values.
fn tested(call: Call, test: fn(&dyn Datum, &dyn Datum) -> Result<BooleanArray, ArrowError>) -> Result<Typed> {
    text_or_bytes(call, 2)?.0.infallible(Boolean, move |rows| {
        Ok(std::sync::Arc::new(test(&rows.inputs[0], &rows.inputs[1]).map_err(Error::wrap)?))
    })
}

pub(super) fn finders() -> Prepared<Finder<'static>> {
    Prepared::by(|sought| Ok(Finder::new(sought).into_owned()))
}

/// A start that is NULL gives 0, whatever the texts are.
fn locate(rows: Rows) -> Result<ArrayRef> {
    let mut finders = finders();
    rows.try_map(|arguments: (Option<&str>, Option<&[u8]>, Option<i64>)| match arguments {
        (_, _, None) => Ok(Some(0)),
        (Some(sought), Some(text), Some(from)) => Ok(Some(position(text, finders.get(sought)?, from))),
        _ => Ok(None),
    })
}

fn position(text: &[u8], sought: &Finder, from: i64) -> i64 {
    if from < 1 || sought.needle().is_empty() {
        return i64::from(from >= 1);
    }
    let rest = &text[Unit::Character.skip(text, from as usize - 1)..];
    sought.find(rest).map_or(0, |at| from + Unit::Character.count(&rest[..at]) as i64)
}

/// The text before the nth delimiter or, for a negative count, after the nth from the end. Delimiters may overlap.
fn before<'t>(text: &'t [u8], delimiter: &[u8], count: i64) -> &'t [u8] {
    let Some(first) = delimiter.first().filter(|_| count != 0) else { return &[] };
    let mut places = memchr::memchr_iter(*first, text).filter(|at| text[*at..].starts_with(delimiter));
    match count {
        1.. => places.nth(count as usize - 1).map_or(text, |at| &text[..at]),
        _ => places.nth_back(count.unsigned_abs() as usize - 1).map_or(text, |at| &text[at + delimiter.len()..]),
    }
}

fn split_part<'t>(text: &'t [u8], delimiter: &Finder, number: i64) -> Result<&'t [u8]> {
    let width = delimiter.needle().len();
    let cuts = || delimiter.find_iter(text).take_while(|_| width > 0);
    let skipped = match number {
        0 => return Err(Error::new(Class::INVALID_INDEX_OF_ZERO, "split_part counts from 1, or back from -1")),
        1.. => Some(number as usize - 1),
        _ => (cuts().count() + 1).checked_sub(number.unsigned_abs() as usize),
    };
    let mut later = cuts();
    let start = match skipped {
        Some(0) => Some(0),
        skipped => skipped.and_then(|skipped| later.nth(skipped - 1)).map(|cut| cut + width),
    };
    Ok(start.map_or(&[], |start| &text[start..later.next().unwrap_or(text.len())]))
}

#[cfg(test)]
mod tests {
    use super::Unit;

    #[test]
    fn a_part_never_cuts_a_character() {
        for text in ["", "abc", "aé😀b", "ééé", "abcé"] {
            let letters: Vec<_> = text.chars().collect();
            for (position, length) in (-6..6).flat_map(|position| (-1..6).map(move |length| (position, length))) {
                let start = if position < 0 { letters.len() as i64 + position } else { 0.max(position - 1) };
                let wanted: String = (start..start + length).filter_map(|at| letters.get(at as usize)).collect();
                assert_eq!(Unit::Character.part(text.as_bytes(), position, length), wanted.as_bytes());
            }
        }
    }
}
