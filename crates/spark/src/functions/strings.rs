//! Functions of text. Positions count characters, from 1.

use std::sync::Arc;

use arrow::array::{AsArray, Int32Array, StringArray};
use arrow::compute::kernels::comparison;
use datafusion_spark::function::string as spark;
use siltstone_rules::DataType::{self, Binary, Integer, Long, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::{Call, Function, MANY, arrays, text_arrays};
use crate::errors::result_too_large;
use crate::expression::Typed;
use crate::expression::kernel::Behaviour;
use crate::values::{Value, printf};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("upper").alias("ucase").arguments(1..=1).planned_by(|call| mapped(call, str::to_uppercase)),
        Function::named("lower").alias("lcase").arguments(1..=1).planned_by(|call| mapped(call, str::to_lowercase)),
        Function::named("initcap")
            .arguments(1..=1)
            .planned_by(|call| mapped(call, |text| text.split_inclusive(' ').map(capitalised).collect())),
        Function::named("length")
            .alias("len")
            .alias("char_length")
            .alias("character_length")
            .arguments(1..=1)
            .planned_by(|call| match call.type_of(0) {
                Binary => call.by_row(Integer, |row| Value::count(row[0].bytes().len())),
                _ => call.cast(&[Text])?.by_batch(Integer, Behaviour::Infallible, |inputs, _| {
                    let texts = inputs[0].array.as_string::<i32>().iter();
                    Ok(Arc::new(texts.map(|text| Some(text?.chars().count() as i32)).collect::<Int32Array>()))
                }),
            }),
        Function::named("octet_length")
            .arguments(1..=1)
            .planned_by(|call| text_or_bytes(call, 1)?.0.by_row(Integer, |row| Value::count(row[0].bytes().len()))),
        Function::named("bit_length")
            .arguments(1..=1)
            .planned_by(|call| text_or_bytes(call, 1)?.0.by_row(Integer, |row| Value::count(row[0].bytes().len() * 8))),
        Function::named("ascii")
            .takes([Text])
            .returns(Integer)
            .by_row(|row| row[0].text().chars().next().map_or(0, |letter| i64::from(u32::from(letter)))),
        Function::named("char")
            .alias("chr")
            .takes([Long])
            .returns(Text)
            .by_row(|row| if row[0].int() < 0 { String::new() } else { char::from(row[0].int() as u8).to_string() }),
        Function::named("concat").arguments(0..=MANY).planned_by(concat),
        Function::named("concat_ws").arguments(1..=MANY).planned_by(concat_ws),
        Function::named("substring")
            .alias("substr")
            .arguments(2..=3)
            .planned_by(|call| substring(call.or_default(2, Typed::integer(i32::MAX)))),
        Function::named("left").arguments(2..=2).planned_by(|call| {
            substring(Call { arguments: vec![call.get(0), Typed::integer(1), call.get(1)], ..call })
        }),
        Function::named("right")
            .takes([Text, Integer])
            .returns(Text)
            .by_row(|row| part(&row[0], -row[1].int().max(0), if row[1].int() > 0 { i64::MAX } else { 0 })),
        Function::named("trim")
            .arguments(1..=2)
            .planned_by(|call| trim(call, |text, unwanted| text.trim_matches(unwanted))),
        Function::named("ltrim")
            .arguments(1..=2)
            .planned_by(|call| trim(call, |text, unwanted| text.trim_start_matches(unwanted))),
        Function::named("rtrim")
            .arguments(1..=2)
            .planned_by(|call| trim(call, |text, unwanted| text.trim_end_matches(unwanted))),
        Function::named("btrim")
            .arguments(1..=2)
            .planned_by(|call| call.apply("trim", call.arguments.iter().rev().cloned().collect())),
        Function::named("lpad").alias("rpad").arguments(2..=3).planned_by(pad),
        Function::named("repeat")
            .takes([Text, Integer])
            .returns(Text)
            .try_by_row(|row| repeated(row[0].text(), row[1].int())),
        Function::named("space").takes([Integer]).returns(Text).try_by_row(|row| repeated(" ", row[0].int())),
        Function::named("reverse").arguments(1..=1).planned_by(|call| match call.type_of(0) {
            list @ DataType::Array { .. } => {
                call.by_row(list, |row| row[0].items().iter().rev().cloned().collect::<Value>())
            }
            _ => mapped(call, |text| text.chars().rev().collect()),
        }),
        Function::named("replace").arguments(2..=3).planned_by(|call| {
            let call = call.or_default(2, Typed::string("")).cast(&[Text])?;
            call.by_row(Text, |row| {
                if row[1].text().is_empty() {
                    row[0].clone()
                } else {
                    row[0].text().replace(row[1].text(), row[2].text()).into()
                }
            })
        }),
        Function::named("translate").takes([Text, Text, Text]).returns(Text).by_row(|row| {
            let swap = |letter| {
                row[1]
                    .text()
                    .chars()
                    .position(|from| from == letter)
                    .map_or(Some(letter), |at| row[2].text().chars().nth(at))
            };
            row[0].text().chars().filter_map(swap).collect::<String>()
        }),
        Function::named("overlay").arguments(3..=4).planned_by(|call| {
            let (call, kind) = text_or_bytes(call.or_default(3, Typed::integer(-1)), 2)?;
            call.cast(&[kind.clone(), kind.clone(), Integer])?.by_row(kind, |row| {
                let covered = if row[3].int() >= 0 { row[3].int() } else { size(&row[1]) as i64 };
                let parts =
                    [&part(&row[0], 1, row[2].int() - 1), &row[1], &part(&row[0], row[2].int() + covered, i64::MAX)];
                match row[0] {
                    Value::Bytes(_) => Value::Bytes(parts.map(Value::bytes).concat()),
                    _ => parts.map(Value::text).concat().into(),
                }
            })
        }),
        Function::named("instr")
            .takes([Text, Text])
            .returns(Integer)
            .by_row(|row| position(row[0].text(), row[1].text(), 1)),
        Function::named("locate").alias("position").alias("charindex").arguments(2..=3).planned_by(|call| {
            call.or_default(2, Typed::integer(1)).cast(&[Text, Text, Integer])?.by_row_with_nulls(Integer, |row| {
                Ok((row[2].is_null() || !row.iter().any(Value::is_null))
                    .then(|| position(row[1].text(), row[0].text(), row[2].int()))
                    .into())
            })
        }),
        Function::named("contains")
            .arguments(2..=2)
            .planned_by(|call| text_arrays::tested(text_or_bytes(call, 2)?.0, comparison::contains)),
        Function::named("startswith")
            .arguments(2..=2)
            .planned_by(|call| text_arrays::tested(text_or_bytes(call, 2)?.0, comparison::starts_with)),
        Function::named("endswith")
            .arguments(2..=2)
            .planned_by(|call| text_arrays::tested(text_or_bytes(call, 2)?.0, comparison::ends_with)),
        Function::named("find_in_set").takes([Text, Text]).returns(Integer).by_row(|row| {
            Value::count(row[1].text().split(',').position(|it| it == row[0].text()).map_or(0, |at| at + 1))
        }),
        Function::named("substring_index")
            .takes([Text, Text, Integer])
            .returns(Text)
            .by_row(|row| Value::from(before(row[0].text(), row[1].text(), row[2].int()))),
        Function::named("split_part")
            .takes([Text, Text, Integer])
            .returns(Text)
            .try_by_row(|row| split_part(row[0].text(), row[1].text(), row[2].int())),
        Function::named("levenshtein").takes([Text, Text, Integer]).arguments(2..=3).returns(Integer).by_row(|row| {
            let distance = strsim::levenshtein(row[0].text(), row[1].text()) as i64;
            if row.get(2).is_some_and(|limit| distance > limit.int()) { -1 } else { distance }
        }),
        Function::named("soundex")
            .arguments(1..=1)
            .planned_by(|call| call.cast(&[Text])?.borrowed(spark::soundex(), Text)),
        Function::named("format_string").alias("printf").arguments(1..=MANY).planned_by(|call| {
            // The borrowed function does not round as Java does.
            let types: Vec<_> = call.arguments[1..].iter().map(|one| one.data_type.clone()).collect();
            if types.iter().any(|kind| kind.is_numeric() && !kind.is_integral()) {
                return call.cast_one(0, &Text)?.by_row_with_nulls(Text, move |row| match &row[0] {
                    Value::Text(template) => printf::format(template, &row[1..], &types).map(Value::Text),
                    _ => Ok(Value::Null),
                });
            }
            call.cast_one(0, &Text)?.borrowed(spark::format_string(), Text)
        }),
        Function::named("elt").arguments(2..=MANY).planned_by(|call| {
            let chosen =
                call.cast(&[Integer, Text])?.by_row_with_nulls(Text, |row| match usize::try_from(row[0].int()) {
                    _ if row[0].is_null() => Ok(Value::Null),
                    Ok(at) if (1..row.len()).contains(&at) => Ok(row[at].clone()),
                    _ => Err(arrays::out_of_bounds(Class::INVALID_ARRAY_INDEX, row[0].int(), row.len() - 1)),
                });
            Ok(chosen?.nullable_if(true))
        }),
    ]
}

fn mapped(call: Call, change: fn(&str) -> String) -> Result<Typed> {
    call.cast(&[Text])?.by_batch(Text, Behaviour::Infallible, move |inputs, _| {
        Ok(Arc::new(inputs[0].array.as_string::<i32>().iter().map(|text| text.map(change)).collect::<StringArray>()))
    })
}

fn capitalised(word: &str) -> String {
    let lower = word.to_lowercase();
    let mut letters = lower.chars();
    let first: String = letters.next().into_iter().flat_map(char::to_uppercase).collect();
    let mut first = first.chars();
    first.next().into_iter().chain(first.flat_map(char::to_lowercase)).chain(letters).collect()
}

/// The first arguments as BINARY if all of them are, and else as text.
fn text_or_bytes(call: Call, count: usize) -> Result<(Call, DataType)> {
    let kind =
        if count > 0 && call.arguments.iter().take(count).all(|one| one.data_type == Binary) { Binary } else { Text };
    Ok(((0..count).try_fold(call, |call, position| call.cast_one(position, &kind))?, kind))
}

fn concat(call: Call) -> Result<Typed> {
    if call.arguments.iter().any(|one| matches!(one.data_type, DataType::Array { .. })) {
        let (call, common) = call.unified()?;
        return call.by_row(common, |lists| lists.iter().flat_map(Value::items).cloned().collect::<Value>());
    }
    let count = call.count();
    match text_or_bytes(call, count)? {
        (call, Binary) => {
            call.by_row(Binary, |parts| Value::Bytes(parts.iter().flat_map(Value::bytes).copied().collect()))
        }
        (call, _) => text_arrays::concat(call),
    }
}

fn concat_ws(call: Call) -> Result<Typed> {
    let wanted = |(at, one): (usize, &Typed)| match one.data_type {
        DataType::Array { .. } if at > 0 => DataType::array(Text),
        _ => Text,
    };
    let types: Vec<_> = call.arguments.iter().enumerate().map(wanted).collect();
    let nullable = call.get(0).nullable;
    if types.iter().all(DataType::is_string) {
        return Ok(text_arrays::joined(call.cast(&types)?)?.nullable_if(nullable));
    }
    let joined = call.cast(&types)?.by_row_with_nulls(Text, |row| {
        let parts = row[1..]
            .iter()
            .flat_map(|part| if let Value::List(items) = part { items } else { std::slice::from_ref(part) });
        let parts: Vec<_> = parts.filter(|part| !part.is_null()).map(Value::text).collect();
        Ok((!row[0].is_null()).then(|| parts.join(row[0].text())).into())
    });
    Ok(joined?.nullable_if(nullable))
}

fn substring(call: Call) -> Result<Typed> {
    match text_or_bytes(call, 1)? {
        (call, Binary) => {
            call.cast(&[Binary, Integer])?.by_row(Binary, |row| part(&row[0], row[1].int(), row[2].int()))
        }
        (call, _) => text_arrays::substring(call.cast(&[Text, Integer])?),
    }
}

fn size(whole: &Value) -> usize {
    if let Value::Bytes(bytes) = whole { bytes.len() } else { whole.text().chars().count() }
}

fn part(whole: &Value, position: i64, length: i64) -> Value {
    let (skipped, taken) = text_arrays::skipped_and_taken(|| size(whole), position, length);
    match whole {
        Value::Bytes(bytes) => Value::Bytes(bytes.iter().skip(skipped).take(taken).copied().collect()),
        _ => whole.text().chars().skip(skipped).take(taken).collect::<String>().into(),
    }
}

/// The characters to remove come first.
fn trim(mut call: Call, cut: for<'t> fn(&'t str, &dyn Fn(char) -> bool) -> &'t str) -> Result<Typed> {
    if call.count() == 1 {
        call.arguments.insert(0, Typed::string(" "));
    }
    text_arrays::trimmed(call.cast(&[Text])?, cut)
}

fn pad(call: Call) -> Result<Typed> {
    let on_the_left = call.name == "lpad";
    if call.type_of(0) == Binary && (call.count() == 2 || call.type_of(2) == Binary) {
        let call = call.or_default(2, Typed::literal(Value::Bytes(vec![0]), Binary)?).cast_one(1, &Integer)?;
        return call.by_row(Binary, move |row| {
            let (kept, wanted) = (part(&row[0], 1, row[1].int()), row[1].int().max(0) as usize);
            let filler: Vec<_> = row[2].bytes().iter().copied().cycle().take(wanted - kept.bytes().len()).collect();
            Value::Bytes(if on_the_left { [&filler, kept.bytes()] } else { [kept.bytes(), &filler] }.concat())
        });
    }
    call.or_default(2, Typed::string(" ")).cast(&[Text, Integer, Text])?.try_by_row(Text, move |row| {
        let (kept, wanted) = (part(&row[0], 1, row[1].int()), row[1].int().max(0) as usize);
        let filler: String = row[2].text().chars().cycle().take(wanted - kept.text().chars().count()).collect();
        Ok(if on_the_left { filler + kept.text() } else { kept.text().to_owned() + &filler }.into())
    })
}

fn repeated(text: &str, times: i64) -> Result<Value> {
    let times = times.max(0) as usize;
    i32::try_from(text.len().saturating_mul(times)).map(|_| text.repeat(times).into()).map_err(|_| result_too_large())
}

fn position(text: &str, sought: &str, from: i64) -> i64 {
    if from < 1 || sought.is_empty() {
        return i64::from(from >= 1);
    }
    let Some((start, _)) = text.char_indices().nth(from as usize - 1) else { return 0 };
    text[start..].find(sought).map_or(0, |at| text[..start + at].chars().count() as i64 + 1)
}

/// The text before the nth delimiter or, for a negative count, after the nth from the end.
fn before<'t>(text: &'t str, delimiter: &str, count: i64) -> &'t str {
    let mut places = text.char_indices().map(|(at, _)| at).filter(|at| text[*at..].starts_with(delimiter));
    match count {
        _ if count == 0 || delimiter.is_empty() => "",
        1.. => places.nth(count as usize - 1).map_or(text, |at| &text[..at]),
        _ => places.nth_back(count.unsigned_abs() as usize - 1).map_or(text, |at| &text[at + delimiter.len()..]),
    }
}

fn split_part(text: &str, delimiter: &str, number: i64) -> Result<Value> {
    let parts: Vec<_> = if delimiter.is_empty() { vec![text] } else { text.split(delimiter).collect() };
    let at = match number {
        0 => return Err(Error::new(Class::INVALID_INDEX_OF_ZERO, "split_part counts from 1, or back from -1")),
        1.. => Some(number as usize - 1),
        _ => parts.len().checked_sub(number.unsigned_abs() as usize),
    };
    Ok(at.and_then(|at| parts.get(at).copied()).unwrap_or_default().into())
}
