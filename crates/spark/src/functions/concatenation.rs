//! `concat`, `concat_ws` and `array_join`.

use siltstone_rules::DataType::{self, String as Text};
use siltstone_rules::Result;

use super::rows::{Items, Row, Rows, Stretch};
use super::substrings::text_or_bytes;
use super::{Call, Function, MANY, arrays};
use crate::expression::Typed;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("concat").arguments(0..=MANY).planned_by(concat),
        Function::named("concat_ws").arguments(1..=MANY).planned_by(concat_ws),
        Function::named("array_join").takes([DataType::array(Text), Text]).arguments(2..=3).planned_by(array_join),
    ]
}

fn concat(call: Call) -> Result<Typed> {
    if call.arguments.iter().any(|one| matches!(one.data_type, DataType::Array { .. })) {
        return arrays::concat(call);
    }
    let count = call.count();
    let (call, kind) = text_or_bytes(call, count)?;
    call.infallible(kind, |rows| {
        let parts = rows.readers::<Stretch>(0)?;
        rows.write_or_null(|out, Row(row)| {
            for part in &parts {
                let Some(part) = part(row) else { return Ok(false) };
                part.append_to(out)?;
            }
            Ok(true)
        })
    })
}

#[inline]
fn push_joined<'t>(out: &mut Vec<u8>, separator: &[u8], mut parts: impl Iterator<Item = Stretch<'t>>) -> Result<()> {
    parts.next().unwrap_or_default().append_to(out)?;
    parts.try_for_each(|part| {
        match separator {
            [single] => out.push(*single),
            _ => out.extend_from_slice(separator),
        }
        part.append_to(out)
    })
}

/// NULL parts are left out. An array counts as its items.
fn concat_ws(mut call: Call) -> Result<Typed> {
    let (nullable, is_array) = (call.get(0).nullable, |one: &Typed| matches!(one.data_type, DataType::Array { .. }));
    if !call.arguments[1..].iter().any(is_array) {
        let joined = call.cast(&[Text])?.infallible(Text, |rows| {
            let (separator, parts) = (rows.reader(0)?, rows.readers::<Stretch>(1)?);
            rows.write_or_null(|out, Row(row)| {
                let Some(separator) = separator(row) else { return Ok(false) };
                push_joined(out, separator, parts.iter().filter_map(|part| part(row))).map(|()| true)
            })
        });
        return Ok(joined?.nullable_if(nullable));
    }
    for position in 1..call.count() {
        if !is_array(&call.arguments[position]) {
            call = call.cast_one(position, &Text)?;
            call.arguments[position] = call.apply("array", vec![call.get(position)])?;
        }
    }
    let joined = call.cast(&[Text, DataType::array(Text)])?.infallible(Text, |rows| {
        let (separator, lists) = (rows.reader(0)?, rows.readers::<Items>(1)?);
        let items = (1..rows.inputs.len()).map(|position| rows.items(position)).collect::<Result<Vec<_>>>()?;
        let texts = items.iter().map(Rows::reader_of::<Stretch>).collect::<Result<Vec<_>>>()?;
        rows.write_or_null(|out, Row(row)| {
            let Some(separator) = separator(row) else { return Ok(false) };
            let parts = lists.iter().zip(&texts).flat_map(|(list, text)| list(row).unwrap_or(0..0).filter_map(text));
            push_joined(out, separator, parts).map(|()| true)
        })
    });
    Ok(joined?.nullable_if(nullable))
}

/// NULL items are left out, unless a third argument stands in for them.
fn array_join(call: Call) -> Result<Typed> {
    call.infallible(Text, |rows| {
        let items = rows.items(0)?;
        let text = Rows::reader_of::<Stretch>(&items)?;
        match rows.inputs.len() {
            2 => rows.try_write(|out, (list, separator): (Items, &[u8])| {
                push_joined(out, separator, list.filter_map(&text))
            }),
            _ => rows.try_write(|out, (list, separator, stand_in): (Items, &[u8], Stretch)| {
                push_joined(out, separator, list.map(|at| text(at).unwrap_or(stand_in)))
            }),
        }
    })
}
