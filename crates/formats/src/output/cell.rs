//! One Arrow value as plain text or as JSON, at any depth.

use std::fmt::Write;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryArray, Float32Array, Float64Array, RecordBatch, StringArray, StructArray,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::DataType;
use arrow::util::display::FormatOptions;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use siltstone_rules::{Error, Result};

use super::{is_json_text, moments_as_text, steers_terminal};

/// A column that is ready to be printed row by row.
pub(crate) struct Cells {
    nulls: Option<NullBuffer>,
    values: Values,
}

enum Values {
    /// Text that JSON takes without quotes: integers, decimals, booleans and JSON itself.
    Bare(StringArray),
    Quoted(StringArray),
    Float(Float32Array),
    Double(Float64Array),
    Binary(BinaryArray),
    Struct(Vec<(String, Cells)>),
    List(OffsetBuffer<i32>, Box<Cells>),
    Map(OffsetBuffer<i32>, Box<(Cells, Cells)>),
}

impl Cells {
    pub(crate) fn of_rows(batch: &RecordBatch) -> Result<Self> {
        Self::new(&StructArray::from(batch.clone()))
    }

    pub(crate) fn new(array: &dyn Array) -> Result<Self> {
        let as_text = || cast(array, &DataType::Utf8).map(|text| text.as_string::<i32>().clone());
        let values = match array.data_type() {
            DataType::Dictionary(_, plain) => return Self::new(&cast(array, plain)?),
            DataType::LargeList(item)
            | DataType::FixedSizeList(item, _)
            | DataType::ListView(item)
            | DataType::LargeListView(item) => return Self::new(&cast(array, &DataType::List(item.clone()))?),
            DataType::Float16 => return Self::new(&cast(array, &DataType::Float32)?),
            DataType::Float32 => Values::Float(array.as_primitive().clone()),
            DataType::Float64 => Values::Double(array.as_primitive().clone()),
            DataType::Binary | DataType::LargeBinary | DataType::BinaryView | DataType::FixedSizeBinary(_) => {
                Values::Binary(cast(array, &DataType::Binary)?.as_binary::<i32>().clone())
            }
            kind if is_json_text(kind) => Values::Bare(array.as_struct().column(0).as_string::<i32>().clone()),
            DataType::Struct(fields) => {
                let children = fields.iter().zip(array.as_struct().columns());
                let children = children.map(|(field, child)| Ok((field.name().clone(), Self::new(child)?)));
                Values::Struct(children.collect::<Result<_>>()?)
            }
            DataType::List(_) => {
                let list = array.as_list::<i32>();
                Values::List(list.offsets().clone(), Box::new(Self::new(list.values())?))
            }
            DataType::Map(..) => {
                let map = array.as_map();
                Values::Map(map.offsets().clone(), Box::new((Self::new(map.keys())?, Self::new(map.values())?)))
            }
            other if other.is_numeric() || other == &DataType::Boolean => Values::Bare(as_text()?),
            DataType::Date32 | DataType::Date64 | DataType::Timestamp(..) => Values::Quoted(moments_as_text(array)?),
            _ => Values::Quoted(as_text()?),
        };
        Ok(Self { nulls: array.logical_nulls(), values })
    }

    pub(crate) fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// The value without quotes; a nested one as JSON.
    pub(crate) fn push_text(&self, row: usize, out: &mut String) -> Result<()> {
        match &self.values {
            Values::Bare(text) | Values::Quoted(text) => out.push_str(text.value(row)),
            Values::Float(numbers) => push_float(numbers.value(row), out),
            Values::Double(numbers) => push_float(numbers.value(row), out),
            Values::Binary(bytes) => BASE64_STANDARD.encode_string(bytes.value(row), out),
            Values::Struct(_) | Values::List(..) | Values::Map(..) => self.push_json(row, out)?,
        }
        Ok(())
    }

    pub(crate) fn push_json(&self, row: usize, out: &mut String) -> Result<()> {
        if self.is_null(row) {
            out.push_str("null");
            return Ok(());
        }
        match &self.values {
            Values::Quoted(text) => push_json_string(text.value(row), out),
            Values::Bare(_) => self.push_text(row, out)?,
            Values::Float(numbers) if numbers.value(row).is_finite() => self.push_text(row, out)?,
            Values::Double(numbers) if numbers.value(row).is_finite() => self.push_text(row, out)?,
            Values::Float(_) | Values::Double(_) | Values::Binary(_) => self.push_as_string(row, out)?,
            Values::Struct(fields) => push_all(['{', '}'], fields, out, |(name, cells), out| {
                push_json_string(name, out);
                out.push(':');
                cells.push_json(row, out)
            })?,
            Values::List(offsets, items) => {
                push_all(['[', ']'], span(offsets, row), out, |item, out| items.push_json(item, out))?;
            }
            Values::Map(offsets, entries) => push_all(['{', '}'], span(offsets, row), out, |entry, out| {
                entries.0.push_as_string(entry, out)?;
                out.push(':');
                entries.1.push_json(entry, out)
            })?,
        }
        Ok(())
    }

    fn push_as_string(&self, row: usize, out: &mut String) -> Result<()> {
        let mut text = String::new();
        self.push_text(row, &mut text)?;
        push_json_string(&text, out);
        Ok(())
    }
}

/// Escapes more than JSON demands, so that the output is also safe on a terminal.
pub(crate) fn push_json_string(text: &str, out: &mut String) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => out.extend(character.escape_default()),
            _ if steers_terminal(character) => {
                let _ = write!(out, "\\u{:04x}", u32::from(character));
            }
            _ => out.push(character),
        }
    }
    out.push('"');
}

fn push_float<F: Copy + Into<f64> + std::fmt::Debug>(number: F, out: &mut String) {
    let wide: f64 = number.into();
    if wide.is_infinite() {
        out.push_str(if wide > 0.0 { "Infinity" } else { "-Infinity" });
    } else {
        // `Debug` prints the shortest text that reads back as the same number.
        let _ = write!(out, "{number:?}");
    }
}

fn push_all<T>(
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    out: &mut String,
    push: impl Fn(T, &mut String) -> Result<()>,
) -> Result<()> {
    out.push(open);
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            out.push(',');
        }
        push(item, out)?;
    }
    out.push(close);
    Ok(())
}

fn span(offsets: &OffsetBuffer<i32>, row: usize) -> std::ops::Range<usize> {
    offsets[row] as usize..offsets[row + 1] as usize
}

pub(super) fn cast(array: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    let format_options = FormatOptions::new().with_display_error(false);
    cast_with_options(array, to, &CastOptions { safe: false, format_options }).map_err(Error::wrap)
}
