//! Functions of text. Positions count characters, from 1.

use std::sync::Arc;

use arrow::array::{AsArray, Int32Array, StringArray};
use datafusion_spark::function::string as spark;
use siltstone_rules::DataType::{self, Binary, Boolean, Integer, Long, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::{Call, Entry, MANY, arrays};
use crate::errors::result_too_large;
use crate::kernel::Behaviour;
use crate::typed::Typed;
use crate::values::Value;

pub(super) const FUNCTIONS: &[Entry] = &[
    ("upper ucase", 1, 1, |c| mapped(c, str::to_uppercase)),
    ("lower lcase", 1, 1, |c| mapped(c, str::to_lowercase)),
    ("initcap", 1, 1, |c| mapped(c, |text| text.split_inclusive(' ').map(capitalised).collect())),
    ("length len char_length character_length", 1, 1, |c| match c.type_of(0) {
        Binary => c.total(Integer, |v| Value::count(v[0].bytes().len())),
        _ => c.cast(&[Text])?.columns(Integer, Behaviour::Total, |inputs, _| {
            let texts = inputs[0].array.as_string::<i32>().iter();
            Ok(Arc::new(texts.map(|text| Some(text?.chars().count() as i32)).collect::<Int32Array>()))
        }),
    }),
    ("octet_length", 1, 1, |c| text_or_bytes(c, 1)?.0.total(Integer, |v| Value::count(v[0].bytes().len()))),
    ("bit_length", 1, 1, |c| text_or_bytes(c, 1)?.0.total(Integer, |v| Value::count(v[0].bytes().len() * 8))),
    ("ascii", 1, 1, |c| {
        c.cast(&[Text])?.total(Integer, |v| v[0].text().chars().next().map_or(0, |c| i64::from(u32::from(c))))
    }),
    ("char chr", 1, 1, |c| {
        c.cast(&[Long])?
            .total(Text, |v| if v[0].int() < 0 { String::new() } else { char::from(v[0].int() as u8).to_string() })
    }),
    ("concat", 0, MANY, concat),
    ("concat_ws", 1, MANY, concat_ws),
    ("substring substr", 2, 3, |c| substring(c.or_default(2, Typed::integer(i32::MAX)))),
    ("left", 2, 2, |c| substring(Call { arguments: vec![c.get(0), Typed::integer(1), c.get(1)], ..c })),
    ("right", 2, 2, |c| {
        c.cast(&[Text, Integer])?
            .total(Text, |v| part(&v[0], -v[1].int().max(0), if v[1].int() > 0 { i64::MAX } else { 0 }))
    }),
    ("trim", 1, 2, |c| trim(c, |text, unwanted| text.trim_matches(unwanted))),
    ("ltrim", 1, 2, |c| trim(c, |text, unwanted| text.trim_start_matches(unwanted))),
    ("rtrim", 1, 2, |c| trim(c, |text, unwanted| text.trim_end_matches(unwanted))),
    ("btrim", 1, 2, |c| c.binder.apply("trim", c.arguments.into_iter().rev().collect())),
    ("lpad rpad", 2, 3, pad),
    ("repeat", 2, 2, |c| c.cast(&[Text, Integer])?.fallible(Text, |v| repeated(v[0].text(), v[1].int()))),
    ("space", 1, 1, |c| c.cast(&[Integer])?.fallible(Text, |v| repeated(" ", v[0].int()))),
    ("reverse", 1, 1, |c| match c.type_of(0) {
        list @ DataType::Array { .. } => c.total(list, |v| v[0].items().iter().rev().cloned().collect::<Value>()),
        _ => mapped(c, |text| text.chars().rev().collect()),
    }),
    ("replace", 2, 3, |c| {
        let c = c.or_default(2, Typed::string("")).cast(&[Text])?;
        c.total(Text, |v| {
            if v[1].text().is_empty() { v[0].clone() } else { v[0].text().replace(v[1].text(), v[2].text()).into() }
        })
    }),
    ("translate", 3, 3, |c| {
        c.cast(&[Text])?.total(Text, |v| {
            let swap =
                |c| v[1].text().chars().position(|from| from == c).map_or(Some(c), |at| v[2].text().chars().nth(at));
            v[0].text().chars().filter_map(swap).collect::<String>()
        })
    }),
    ("overlay", 3, 4, |c| {
        c.or_default(3, Typed::integer(-1)).cast(&[Text, Text, Integer])?.total(Text, |v| {
            let covered = if v[3].int() >= 0 { v[3].int() } else { v[1].text().chars().count() as i64 };
            [part(&v[0], 1, v[2].int() - 1).text(), v[1].text(), part(&v[0], v[2].int() + covered, i64::MAX).text()]
                .concat()
        })
    }),
    ("instr", 2, 2, |c| c.cast(&[Text])?.total(Integer, |v| position(v[0].text(), v[1].text(), 1))),
    ("locate position charindex", 2, 3, |c| {
        c.or_default(2, Typed::integer(1)).cast(&[Text, Text, Integer])?.with_nulls(Integer, |v| {
            Ok((v[2].is_null() || !v.iter().any(Value::is_null))
                .then(|| position(v[1].text(), v[0].text(), v[2].int()))
                .into())
        })
    }),
    ("contains", 2, 2, |c| {
        text_or_bytes(c, 2)?.0.total(Boolean, |v| {
            v[1].bytes().is_empty() || v[0].bytes().windows(v[1].bytes().len()).any(|it| it == v[1].bytes())
        })
    }),
    ("startswith", 2, 2, |c| text_or_bytes(c, 2)?.0.total(Boolean, |v| v[0].bytes().starts_with(v[1].bytes()))),
    ("endswith", 2, 2, |c| text_or_bytes(c, 2)?.0.total(Boolean, |v| v[0].bytes().ends_with(v[1].bytes()))),
    ("find_in_set", 2, 2, |c| {
        c.cast(&[Text])?.total(Integer, |v| {
            Value::count(v[1].text().split(',').position(|it| it == v[0].text()).map_or(0, |at| at + 1))
        })
    }),
    ("substring_index", 3, 3, |c| {
        c.cast(&[Text, Text, Integer])?.total(Text, |v| Value::from(before(v[0].text(), v[1].text(), v[2].int())))
    }),
    ("split_part", 3, 3, |c| {
        c.cast(&[Text, Text, Integer])?.fallible(Text, |v| split_part(v[0].text(), v[1].text(), v[2].int()))
    }),
    ("levenshtein", 2, 2, |c| {
        c.cast(&[Text])?.total(Integer, |v| Value::count(strsim::levenshtein(v[0].text(), v[1].text())))
    }),
    ("soundex", 1, 1, |c| c.cast(&[Text])?.borrowed(spark::soundex(), Text)),
    ("format_string printf", 1, MANY, |c| {
        // Java rounds the decimal digits half up, and the borrowed function does not.
        if c.arguments.iter().any(|one| one.data_type.is_numeric() && !one.data_type.is_integral()) {
            return Err(crate::errors::not_supported("format_string with a fractional number")
                .with_help("use format_number, or cast it to STRING"));
        }
        c.cast_one(0, &Text)?.borrowed(spark::format_string(), Text)
    }),
    ("elt", 2, MANY, |c| {
        let chosen = c.cast(&[Integer, Text])?.with_nulls(Text, |v| match usize::try_from(v[0].int()) {
            _ if v[0].is_null() => Ok(Value::Null),
            Ok(at) if (1..v.len()).contains(&at) => Ok(v[at].clone()),
            _ => Err(arrays::out_of_bounds(Class::INVALID_ARRAY_INDEX, v[0].int(), v.len() - 1)),
        });
        Ok(chosen?.nullable_if(true))
    }),
];

fn mapped(c: Call, change: fn(&str) -> String) -> Result<Typed> {
    c.cast(&[Text])?.columns(Text, Behaviour::Total, move |inputs, _| {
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
fn text_or_bytes(c: Call, count: usize) -> Result<(Call, DataType)> {
    let kind =
        if count > 0 && c.arguments.iter().take(count).all(|one| one.data_type == Binary) { Binary } else { Text };
    Ok(((0..count).try_fold(c, |c, position| c.cast_one(position, &kind))?, kind))
}

fn concat(c: Call) -> Result<Typed> {
    if c.arguments.iter().any(|one| matches!(one.data_type, DataType::Array { .. })) {
        let (c, common) = c.unified()?;
        return c.total(common, |lists| lists.iter().flat_map(Value::items).cloned().collect::<Value>());
    }
    let count = c.count();
    match text_or_bytes(c, count)? {
        (c, Binary) => c.total(Binary, |parts| Value::Bytes(parts.iter().flat_map(Value::bytes).copied().collect())),
        (c, _) => c.total(Text, |parts| parts.iter().map(Value::text).collect::<String>()),
    }
}

fn concat_ws(c: Call) -> Result<Typed> {
    let wanted = |(at, one): (usize, &Typed)| match one.data_type {
        DataType::Array { .. } if at > 0 => DataType::array(Text),
        _ => Text,
    };
    let types: Vec<_> = c.arguments.iter().enumerate().map(wanted).collect();
    let nullable = c.get(0).nullable;
    let joined = c.cast(&types)?.with_nulls(Text, |v| {
        let parts = v[1..]
            .iter()
            .flat_map(|part| if let Value::List(items) = part { items } else { std::slice::from_ref(part) });
        let parts: Vec<_> = parts.filter(|part| !part.is_null()).map(Value::text).collect();
        Ok((!v[0].is_null()).then(|| parts.join(v[0].text())).into())
    });
    Ok(joined?.nullable_if(nullable))
}

fn substring(c: Call) -> Result<Typed> {
    let (c, kind) = text_or_bytes(c, 1)?;
    c.cast(&[kind.clone(), Integer])?.total(kind, |v| part(&v[0], v[1].int(), v[2].int()))
}

/// A negative position counts from the end, and may lie before the start.
fn part(whole: &Value, position: i64, length: i64) -> Value {
    let size = || if let Value::Bytes(bytes) = whole { bytes.len() } else { whole.text().chars().count() };
    let start = if position < 0 { size() as i64 + position } else { (position - 1).max(0) };
    let (skipped, taken) = (start.max(0) as usize, (start.saturating_add(length) - start.max(0)).max(0) as usize);
    match whole {
        Value::Bytes(bytes) => Value::Bytes(bytes.iter().skip(skipped).take(taken).copied().collect()),
        _ => whole.text().chars().skip(skipped).take(taken).collect::<String>().into(),
    }
}

/// The characters to remove come first.
fn trim(mut c: Call, cut: for<'t> fn(&'t str, &dyn Fn(char) -> bool) -> &'t str) -> Result<Typed> {
    if c.count() == 1 {
        c.arguments.insert(0, Typed::string(" "));
    }
    c.cast(&[Text])?.total(Text, move |v| Value::from(cut(v[1].text(), &|c| v[0].text().contains(c))))
}

fn pad(c: Call) -> Result<Typed> {
    if c.type_of(0) == Binary {
        return Err(crate::errors::not_supported(format!("{} of BINARY", c.name)));
    }
    let on_the_left = c.name == "lpad";
    c.or_default(2, Typed::string(" ")).cast(&[Text, Integer, Text])?.fallible(Text, move |v| {
        let (kept, wanted) = (part(&v[0], 1, v[1].int()), v[1].int().max(0) as usize);
        let filler: String = v[2].text().chars().cycle().take(wanted - kept.text().chars().count()).collect();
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
