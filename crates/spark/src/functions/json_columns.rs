//! The fast way of `from_json`: a column at a time, for the rows that are plain JSON and fit their schema.
//!
//! Each level of the schema cuts its values into the parts for the level below. A row with anything else in it is marked
//! as irregular, and what is built for it does not count.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, MapArray, StringArray, StructArray, new_null_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::DataType as Arrow;
use siltstone_log::arrow_types::{list_element, map_entries, to_arrow_fields, to_arrow_type};
use siltstone_rules::{DataType, Error, Result, StructType};

use super::rows::{Cell, Sink};
use crate::records::json_typed::JsonTyper;
use crate::values::json_reader::{JsonReader, Leniency};
use crate::values::json_scanner::JsonScanner;
use crate::values::json_text::content_of_written;
use crate::values::{Value, build_array};

/// A value as it is written, and the row that it is in. A value that is missing is empty.
#[derive(Clone, Copy)]
struct Part<'t> {
    row: usize,
    written: &'t str,
}

impl Part<'_> {
    fn is_present(&self) -> bool {
        !matches!(self.written, "" | "null")
    }
}

struct ColumnReader<'a> {
    typer: JsonTyper<'a>,
    reader: JsonReader,
    is_irregular: Vec<bool>,
}

/// The values, and which rows are irregular. `wanted` is the schema without the field for a corrupt record.
pub(super) fn read(
    texts: &StringArray,
    schema: &DataType,
    wanted: &DataType,
    typer: JsonTyper,
) -> Result<(ArrayRef, Vec<bool>)> {
    if *wanted == DataType::Variant {
        let is_present = texts.iter().map(|text| text.is_some()).collect();
        return Ok((new_null_array(&to_arrow_type(schema), texts.len()), is_present));
    }
    let is_regular = |text: &str| text.starts_with(['{', '[']);
    let is_irregular = texts.iter().map(|text| text.is_some_and(|text| !is_regular(text))).collect();
    let part = |(row, text): (usize, Option<_>)| Part { row, written: text.filter(|&it| is_regular(it)).unwrap_or("") };
    let mut columns = ColumnReader { typer, reader: JsonReader::new(Leniency::default()), is_irregular };
    let mut values = columns.column(&texts.iter().enumerate().map(part).collect::<Vec<_>>(), wanted)?;
    if let (Some(all), Some(read)) = (schema.as_struct(), wanted.as_struct())
        && all.fields.len() > read.fields.len()
    {
        let mut fields = values.as_struct().columns().to_vec();
        let position = all.fields.iter().zip(&read.fields).take_while(|(one, other)| one == other).count();
        fields.insert(position, new_null_array(&Arrow::Utf8, texts.len()));
        values =
            Arc::new(StructArray::try_new(to_arrow_fields(all), fields, values.nulls().cloned()).map_err(Error::wrap)?);
    }
    Ok((values, columns.is_irregular))
}

fn nulls_of(parts: &[Part]) -> Option<NullBuffer> {
    Some(parts.iter().map(Part::is_present).collect::<NullBuffer>()).filter(|nulls| nulls.null_count() > 0)
}

impl ColumnReader<'_> {
    fn column<'t>(&mut self, parts: &[Part<'t>], data_type: &DataType) -> Result<ArrayRef> {
        let arrow = to_arrow_type(data_type);
        match data_type {
            DataType::Struct(shape) => self.structs(parts, shape),
            DataType::Array { element, .. } => {
                let (offsets, items) = self.cut(parts, |scanner, row, items| {
                    scanner.items(|inside| inside.value().map(|written| items.push(Part { row, written })))
                });
                let items = self.column(&items, element)?;
                let lists =
                    ListArray::try_new(list_element(items.data_type().clone()), offsets, items, nulls_of(parts));
                Ok(Arc::new(lists.map_err(Error::wrap)?))
            }
            DataType::Map { value, .. } => self.maps(parts, value),
            DataType::String => self.leaves(parts, &arrow, content_of_written),
            DataType::Boolean => self.leaves(parts, &arrow, |_, written| written.parse::<bool>().ok()),
            DataType::Double => self.leaves(parts, &arrow, |_, it| it.parse::<f64>().ok().filter(|_| it != "-0")),
            _ if data_type.is_integral() => self.leaves(parts, &arrow, |_, written| {
                written.parse::<i64>().ok().filter(|number| Value::integer((*number).into(), data_type).is_some())
            }),
            _ => {
                let typed = parts.iter().map(|Part { row, written }| {
                    let value = self.reader.read(written, |json| self.typer.typed(json, data_type)).flatten();
                    self.is_irregular[*row] |= value.is_none() && !written.is_empty();
                    value.unwrap_or_default()
                });
                build_array(typed.collect(), &arrow)
            }
        }
    }

    fn leaves<'t, C: Cell<Sink: Default>>(
        &mut self,
        parts: &[Part<'t>],
        arrow: &Arrow,
        read: impl Fn(&mut JsonReader, &'t str) -> Option<C>,
    ) -> Result<ArrayRef> {
        let mut sink = C::Sink::default();
        sink.reserve(parts.len());
        for part in parts {
            let is_read = part.is_present() && read(&mut self.reader, part.written).put(&mut sink);
            self.is_irregular[part.row] |= part.is_present() && !is_read;
            sink.end_value(is_read)?;
        }
        sink.finish(nulls_of(parts), arrow)
    }

    /// What `scan` finds inside all parts, and where the share of each starts.
    fn cut<'t, T>(
        &mut self,
        parts: &[Part<'t>],
        scan: impl Fn(&mut JsonScanner<'t>, usize, &mut Vec<T>) -> Option<()>,
    ) -> (OffsetBuffer<i32>, Vec<T>) {
        let mut found = Vec::new();
        let offsets = OffsetBuffer::from_lengths(parts.iter().map(|part| {
            let before = found.len();
            if part.is_present() && scan(&mut JsonScanner::new(part.written), part.row, &mut found).is_none() {
                self.is_irregular[part.row] = true;
            }
            found.len() - before
        }));
        (offsets, found)
    }

    fn maps(&mut self, parts: &[Part], value: &DataType) -> Result<ArrayRef> {
        let (offsets, members) = self.cut(parts, |scanner, row, members| {
            scanner.members(|inside, name| inside.value().map(|written| members.push((name, Part { row, written }))))
        });
        let (names, values): (Vec<&str>, Vec<Part>) = members.into_iter().unzip();
        let entry = map_entries(Arrow::Utf8, to_arrow_type(value));
        let Arrow::Struct(fields) = entry.data_type().clone() else {
            return Err(Error::internal("an entry is no struct"));
        };
        let pairs =
            StructArray::try_new(fields, vec![Arc::new(StringArray::from(names)), self.column(&values, value)?], None);
        let maps = pairs.and_then(|pairs| MapArray::try_new(entry, offsets, pairs, nulls_of(parts), false));
        Ok(Arc::new(maps.map_err(Error::wrap)?))
    }

    fn structs(&mut self, parts: &[Part], shape: &StructType) -> Result<ArrayRef> {
        let missing: Vec<_> = parts.iter().map(|part| Part { written: "", ..*part }).collect();
        let mut columns = vec![missing; shape.fields.len()];
        for (at, part) in parts.iter().enumerate().filter(|(_, part)| part.is_present()) {
            let mut expected = 0;
            let scanned = JsonScanner::new(part.written).members(|inside, name| {
                let written = inside.value()?;
                // Members mostly come in the order of the fields.
                let mut fields = (expected..columns.len()).chain(0..expected);
                let Some(field) = fields.find(|field| shape.fields[*field].name == name) else { return Some(()) };
                expected = field + 1;
                std::mem::replace(&mut columns[field][at].written, written).is_empty().then_some(())
            });
            self.is_irregular[part.row] |= scanned.is_none();
        }
        let columns = columns.iter().zip(&shape.fields).map(|(parts, field)| self.column(parts, &field.data_type));
        let columns = columns.collect::<Result<_>>()?;
        let structs = StructArray::try_new_with_length(to_arrow_fields(shape), columns, nulls_of(parts), parts.len());
        Ok(Arc::new(structs.map_err(Error::wrap)?))
    }
}
