//! Functions that measure, pad and change text.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StringArray};
use arrow::buffer::OffsetBuffer;
use arrow::compute::kernels::length;
use datafusion::common::HashMap;
use datafusion_spark::function::string as spark;

use siltstone_rules::DataType::{self, Binary, Integer, Long, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::rows::{Cell, Pick, Picks, Place, Row, Rows, Separators, Stretch, append, ensure_room};
use super::substrings::{Unit, finders, text_or_bytes};
use super::{Call, Function, MANY, arrays};
use crate::expression::Typed;
use crate::values::Value;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("length")
            .alias("len")
            .alias("char_length")
            .alias("character_length")
            .arguments(1..=1)
            .planned_by(|call| text_or_bytes(call, 1)?.0.infallible(Integer, length_in_units)),
        Function::named("octet_length").arguments(1..=1).planned_by(|call| {
            text_or_bytes(call, 1)?.0.infallible(Integer, |rows| length::length(rows.array(0)).map_err(Error::wrap))
        }),
        Function::named("bit_length").arguments(1..=1).planned_by(|call| {
            text_or_bytes(call, 1)?.0.infallible(Integer, |rows| length::bit_length(rows.array(0)).map_err(Error::wrap))
        }),
        Function::named("ascii").takes([Text]).planned_by(|call| call.borrowed_infallible(spark::ascii(), Integer)),
        Function::named("char")
            .alias("chr")
            .takes([Long])
            .planned_by(|call| call.borrowed_infallible(spark::char(), Text)),
        Function::named("soundex").takes([Text]).planned_by(|call| call.borrowed_infallible(spark::soundex(), Text)),
        Function::named("lpad").alias("rpad").arguments(2..=3).planned_by(pad),
        Function::named("repeat").takes([Text, Integer]).returns(Text).fallible(|rows| {
            rows.try_write(|out, (text, times): (&[u8], i64)| {
                push_cycled(out, text, text.len().saturating_mul(times.max(0) as usize))
            })
        }),
        Function::named("space")
            .takes([Integer])
            .returns(Text)
            .fallible(|rows| rows.try_write(|out, count: i64| push_cycled(out, b" ", count.max(0) as usize))),
        Function::named("reverse").arguments(1..=1).planned_by(|call| match call.type_of(0) {
            DataType::Array { .. } => arrays::reverse(call),
            Binary => call.infallible(Binary, |rows| {
                rows.write(|out: &mut Vec<u8>, bytes: &[u8]| out.extend(bytes.iter().rev()))
            }),
            _ => call
                .cast(&[Text])?
                .infallible(Text, |rows| rows.write(|out: &mut String, text: &str| out.extend(text.chars().rev()))),
        }),
        Function::named("replace")
            .takes([Text])
            .arguments(2..=3)
            .planned_by(|call| call.or_default(2, Typed::string("")).infallible(Text, replace)),
        Function::named("translate").takes([Text, Text, Text]).returns(Text).infallible(translate),
        Function::named("levenshtein").takes([Text, Text, Integer]).arguments(2..=3).planned_by(|call| {
            call.or_default(2, Typed::integer(i32::MAX)).infallible(Integer, |rows| {
                rows.map(|(left, right, limit): (&str, &str, i64)| {
                    Some(strsim::levenshtein(left, right) as i64).filter(|distance| *distance <= limit).unwrap_or(-1)
                })
            })
        }),
        Function::named("elt").arguments(2..=MANY).planned_by(elt),
    ]
}

/// The bytes of all texts of a batch, with those in the slots of NULLs.
pub(super) fn all_bytes(texts: &StringArray) -> &[u8] {
    &texts.value_data()[texts.value_offsets()[0] as usize..texts.value_offsets()[texts.len()] as usize]
}

fn length_in_units(rows: Rows) -> Result<ArrayRef> {
    match rows.array(0).as_string_opt::<i32>().is_none_or(|texts| all_bytes(texts).is_ascii()) {
        true => length::length(rows.array(0)).map_err(Error::wrap),
        false => rows.map(|text: &[u8]| Unit::Character.count(text) as i64),
    }
}

/// Texts of the same lengths, in one pass over their bytes. `change` takes ASCII to ASCII, and leaves the rest.
pub(super) fn with_bytes_changed(texts: &StringArray, change: impl Fn(&u8) -> u8) -> Result<ArrayRef> {
    let offsets = match texts.value_offsets()[0] {
        0 => texts.offsets().clone(),
        first => OffsetBuffer::new(texts.value_offsets().iter().map(|offset| offset - first).collect()),
    };
    let bytes: Vec<u8> = all_bytes(texts).iter().map(change).collect();
    Ok(Arc::new(StringArray::try_new(offsets, bytes.into(), texts.nulls().cloned()).map_err(Error::wrap)?))
}

/// So many bytes of a part that is repeated without end.
fn push_cycled(out: &mut Vec<u8>, part: &[u8], size: usize) -> Result<()> {
    let (start, end) = (out.len(), ensure_room(out.len().saturating_add(size))? as usize);
    if let [single] = part {
        out.resize(end, *single);
    } else if !part.is_empty() {
        out.extend_from_slice(&part[..part.len().min(size)]);
        while out.len() < end {
            out.extend_from_within(start..start + (out.len() - start).min(end - out.len()));
        }
    }
    Ok(())
}

fn pad(call: Call) -> Result<Typed> {
    let is_on_the_left = call.name == "lpad";
    let (call, kind) = match call.type_of(0) == Binary && (call.count() == 2 || call.type_of(2) == Binary) {
        true => (call.or_default(2, Typed::literal(Value::Bytes(vec![0]), Binary)?), Binary),
        false => (call.or_default(2, Typed::string(" ")), Text),
    };
    let unit = Unit::of(&kind);
    call.cast(&[kind.clone(), Integer, kind.clone()])?.fallible(kind, move |rows| {
        rows.try_write(|out, (whole, wanted, filler): (&[u8], i64, &[u8])| {
            let kept = unit.part(whole, 1, wanted);
            let (lacking, period) = (wanted.max(0) as usize - unit.count(kept), unit.count(filler).max(1));
            let size = (lacking / period).saturating_mul(filler.len()) + unit.skip(filler, lacking % period);
            match is_on_the_left {
                true => push_cycled(out, filler, size).and_then(|()| append(out, kept)),
                false => append(out, kept).and_then(|()| push_cycled(out, filler, size)),
            }
        })
    })
}

fn replace(rows: Rows) -> Result<ArrayRef> {
    if let (Some(&[from]), Some(&[to])) = (rows.constant::<&[u8]>(1), rows.constant::<&[u8]>(2)) {
        return with_bytes_changed(rows.array(0).as_string(), |byte| if *byte == from { to } else { *byte });
    }
    if let Some(mut sought) =
        rows.constant::<&[u8]>(1).and_then(Separators::new).filter(|_| !rows.inputs[0].is_constant)
    {
        return rows.try_write(|out: &mut Vec<u8>, (mut rest, _, replacement): (Stretch, Place, &[u8])| {
            while let Some((before, after)) = sought.split_once(rest) {
                before.append_to(out)?;
                append(out, replacement)?;
                rest = after;
            }
            rest.append_to(out)
        });
    }
    let mut finders = finders();
    rows.try_write(|out: &mut Vec<u8>, (text, sought, replacement): (&[u8], &str, &[u8])| {
        let (finder, mut rest) = (finders.get(sought)?, text);
        while let Some(at) = finder.find(rest).filter(|_| !sought.is_empty()) {
            out.extend_from_slice(&rest[..at]);
            append(out, replacement)?;
            rest = &rest[at + sought.len()..];
        }
        append(out, rest)
    })
}

/// What `translate` makes of each character. Nothing for one that it drops.
struct Translation {
    ascii: [Option<char>; 128],
    others: HashMap<char, Option<char>>,
}

impl Translation {
    /// Of a character that stands twice, the first counts. NUL stands for none.
    fn new(from: &str, to: &str) -> Self {
        let mut others = HashMap::new();
        let replacements = to.chars().map(|letter| (letter != '\0').then_some(letter)).chain(std::iter::repeat(None));
        for (letter, replacement) in from.chars().zip(replacements) {
            others.entry(letter).or_insert(replacement);
        }
        let ascii = std::array::from_fn(|code| char::from(code as u8)).map(|it| others.remove(&it).unwrap_or(Some(it)));
        Self { ascii, others }
    }

    fn of(&self, letter: char) -> Option<char> {
        self.ascii.get(letter as usize).or_else(|| self.others.get(&letter)).copied().unwrap_or(Some(letter))
    }
}

fn translate(rows: Rows) -> Result<ArrayRef> {
    let (mut written, mut translation) = (("", ""), Translation::new("", ""));
    rows.write(|out: &mut String, (text, from, to): (&str, &str, &str)| {
        if written != (from, to) {
            (written, translation) = ((from, to), Translation::new(from, to));
        }
        out.extend(text.chars().filter_map(|letter| translation.of(letter)));
    })
}

fn elt(call: Call) -> Result<Typed> {
    let kind = if call.arguments[1..].iter().all(|one| one.data_type == Binary) { Binary } else { Text };
    let chosen = call.cast(&[Integer, kind.clone()])?.lenient(&[Class::INVALID_ARRAY_INDEX], kind, |rows| {
        let (number, places) = (rows.reader::<i64>(0)?, rows.readers::<Place>(1)?);
        let choices = Picks::among(rows.inputs[1..].iter().map(|choice| choice.array.clone()));
        rows.fill(choices, |picks, Row(row)| {
            let Some(number) = number(row) else { return Ok(false) };
            let choice = usize::try_from(number - 1).ok().filter(|choice| *choice < places.len());
            let choice =
                choice.ok_or_else(|| arrays::out_of_bounds(Class::INVALID_ARRAY_INDEX, number, places.len()))?;
            Ok(places[choice](row).map(|Place(at)| Pick(choice, at)).put(picks))
        })
    });
    Ok(chosen?.nullable_if(true))
}
