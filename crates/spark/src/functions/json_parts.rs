//! Functions that take parts out of JSON text, as text. Each tries the scanner, and then the lenient reader.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, ListArray, NullBufferBuilder, StructArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::DataType as Arrow;
use siltstone_formats::json::Kind;
use siltstone_log::arrow_types::{list_element, to_arrow_fields};
use siltstone_rules::DataType::{self, Integer, String as Text};
use siltstone_rules::{Error, Result, StructField, StructType};

use super::rows::{Cell, Lists, Sink, Written};
use super::{Call, Function, MANY};
use crate::expression::Typed;
use crate::values::json_reader::{JsonReader, Leniency};
use crate::values::json_scanner::JsonScanner;
use crate::values::json_text::{content, content_of_written, extract, path_of};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("get_json_object").takes([Text, Text]).planned_by(|call| {
            let paths = call.prepared(1, |written| Ok(path_of(written)))?;
            call.infallible_or_null(Text, move |rows| {
                let (mut paths, mut reader) = (paths.clone(), usual_reader());
                let parts = rows.try_map(|(text, path)| {
                    Ok(paths.get(path)?.as_ref().and_then(|it| extract(&mut reader, text, it)))
                });
                reader.finish(parts)
            })
        }),
        Function::named("json_array_length").arguments(1..=1).planned_by(|call| {
            call.ensure_text(0)?;
            call.cast(&[Text])?.infallible_or_null(Integer, |rows| {
                let mut reader = usual_reader();
                let lengths = rows.map(|text| array_length(&mut reader, text));
                reader.finish(lengths)
            })
        }),
        Function::named("json_object_keys").arguments(1..=1).planned_by(object_keys),
        Function::named("#members").takes([Text]).arguments(2..=MANY).planned_by(members),
    ]
}

fn usual_reader() -> JsonReader {
    JsonReader::new(Leniency::usual())
}

fn array_length(reader: &mut JsonReader, text: &str) -> Option<i64> {
    let mut count = 0;
    match JsonScanner::new(text).items(|inside| inside.value().map(|_| count += 1)) {
        Some(()) => Some(count),
        None => reader.read(text, |json| (json.kind() == Kind::Array).then(|| json.items().count() as i64))?,
    }
}

fn object_keys(call: Call) -> Result<Typed> {
    call.ensure_text(0)?;
    call.cast(&[Text])?.infallible_or_null(DataType::array(Text), |rows| {
        let (mut reader, mut names) = (usual_reader(), Vec::new());
        let keys = rows.fill(Lists::of(Written::default()), |out, text| {
            names.clear();
            let pushed = match JsonScanner::new(text).members(|inside, name| inside.value().map(|_| names.push(name))) {
                Some(()) => Some(out.extend(names.iter().copied())),
                None => reader
                    .read(text, |json| (json.kind() == Kind::Object).then(|| out.extend(json.fields().map(|it| it.0))))
                    .flatten(),
            };
            Ok(pushed.transpose()?.is_some())
        });
        reader.finish(keys)
    })
}

/// The one row of `json_tuple`, in an array.
fn members(call: Call) -> Result<Typed> {
    let shape = StructType::new((0..call.count() - 1).map(|at| StructField::new(format!("c{at}"), Text)));
    let fields = to_arrow_fields(&shape);
    call.infallible_or_null(DataType::array(DataType::Struct(shape)), move |rows| {
        let (text, readers, mut reader) = (rows.reader::<&str>(0)?, rows.readers::<&str>(1)?, usual_reader());
        let mut columns: Vec<(Written, _)> =
            readers.iter().map(|_| (Written::default(), NullBufferBuilder::new(rows.count))).collect();
        let (mut names, mut found) = (Vec::new(), vec![None; readers.len()]);
        for row in 0..rows.count {
            names.clear();
            names.extend(readers.iter().map(|name| name(row)));
            find_members(&mut reader, text(row).unwrap_or_default(), &names, &mut found);
            for (member, (texts, nulls)) in found.iter_mut().zip(&mut columns) {
                let is_present = member.take().put(texts);
                nulls.append(is_present);
                texts.end_value(is_present)?;
            }
        }
        let columns = columns.into_iter().map(|(texts, mut nulls)| texts.finish(nulls.finish(), &Arrow::Utf8));
        let structs = StructArray::try_new(fields.clone(), reader.finish(columns.collect::<Result<_>>())?, None);
        let structs: ArrayRef = Arc::new(structs.map_err(Error::wrap)?);
        let (element, offsets) =
            (list_element(structs.data_type().clone()), OffsetBuffer::from_repeated_length(1, rows.count));
        Ok(Arc::new(ListArray::try_new(element, offsets, structs, None).map_err(Error::wrap)?))
    })
}

/// Of members with one name, the last that is not null counts.
fn find_members<'t>(
    reader: &mut JsonReader,
    text: &'t str,
    names: &[Option<&str>],
    found: &mut [Option<Cow<'t, str>>],
) {
    let scanned = JsonScanner::new(text).members(|inside, name| {
        let written = inside.value()?;
        for (slot, _) in found.iter_mut().zip(names).filter(|(_, wanted)| **wanted == Some(name) && written != "null") {
            *slot = content_of_written(reader, written);
        }
        Some(())
    });
    if scanned.is_some() {
        return;
    }
    found.fill(None);
    reader.read(text, |json| {
        for (name, member) in json.fields().filter(|(_, it)| json.kind() == Kind::Object && it.kind() != Kind::Null) {
            let wanting = found.iter_mut().zip(names).filter(|(_, wanted)| **wanted == Some(&*name));
            wanting.for_each(|(slot, _)| *slot = content(member).map(Cow::Owned));
        }
    });
}
