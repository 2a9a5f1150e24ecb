//! The most used functions of text, over whole arrays and without a copy for each row.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Datum, NullBufferBuilder, StringArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::Int32Type;
use arrow::error::ArrowError;
use siltstone_rules::DataType::{Boolean, String as Text};
use siltstone_rules::{Error, Result};

use super::Call;
use crate::errors::result_too_large;
use crate::expression::Typed;
use crate::expression::kernel::{Behaviour, Input};

fn texts<'a>(input: &'a Input) -> impl Fn(usize) -> Option<&'a str> {
    let array = input.array.as_string::<i32>();
    move |row| {
        Some(if input.is_constant { 0 } else { row }).filter(|row| array.is_valid(*row)).map(|row| array.value(row))
    }
}

fn integers(input: &Input) -> impl Fn(usize) -> Option<i64> {
    let array = input.array.as_primitive::<Int32Type>();
    move |row| {
        Some(if input.is_constant { 0 } else { row })
            .filter(|row| array.is_valid(*row))
            .map(|row| array.value(row).into())
    }
}

/// `append` adds a row's text to all before it, or says that the row is NULL.
fn written(rows: usize, append: impl Fn(usize, &mut String) -> Option<()>) -> Result<ArrayRef> {
    let (mut all, mut ends, mut nulls) = (String::new(), Vec::with_capacity(rows + 1), NullBufferBuilder::new(rows));
    ends.push(0);
    for row in 0..rows {
        let start = all.len();
        let is_present = append(row, &mut all).is_some();
        all.truncate(if is_present { all.len() } else { start });
        nulls.append(is_present);
        ends.push(i32::try_from(all.len()).map_err(|_| result_too_large())?);
    }
    let array = StringArray::try_new(OffsetBuffer::new(ends.into()), all.into_bytes().into(), nulls.finish());
    Ok(Arc::new(array.map_err(Error::wrap)?))
}

pub(super) fn concat(call: Call) -> Result<Typed> {
    call.by_batch(Text, Behaviour::Infallible, |inputs, rows| {
        let parts: Vec<_> = inputs.iter().map(texts).collect();
        written(rows, |row, all| parts.iter().try_for_each(|part| part(row).map(|text| all.push_str(text))))
    })
}

/// The first argument is the separator. NULL parts are left out.
pub(super) fn joined(call: Call) -> Result<Typed> {
    call.by_batch(Text, Behaviour::Infallible, |inputs, rows| {
        let (separator, parts) = (texts(&inputs[0]), inputs[1..].iter().map(texts).collect::<Vec<_>>());
        written(rows, |row, all| {
            let separators = [""].into_iter().chain(std::iter::repeat(separator(row)?));
            all.extend(separators.zip(parts.iter().filter_map(|part| part(row))).flat_map(<[_; 2]>::from));
            Some(())
        })
    })
}

/// How many items a part of so many skips and takes. A negative position counts from the end, and may lie before the start.
pub(super) fn skipped_and_taken(size: impl FnOnce() -> usize, position: i64, length: i64) -> (usize, usize) {
    let start = if position < 0 { size() as i64 + position } else { (position - 1).max(0) };
    (start.max(0) as usize, (start.saturating_add(length) - start.max(0)).max(0) as usize)
}

pub(super) fn substring(call: Call) -> Result<Typed> {
    call.by_batch(Text, Behaviour::Infallible, |inputs, rows| {
        let (whole, position, length) = (texts(&inputs[0]), integers(&inputs[1]), integers(&inputs[2]));
        let after = |text: &str, count| text.char_indices().nth(count).map_or(text.len(), |(at, _)| at);
        written(rows, |row, all| {
            let text = whole(row)?;
            let (skipped, taken) = skipped_and_taken(|| text.chars().count(), position(row)?, length(row)?);
            let rest = &text[after(text, skipped)..];
            all.push_str(&rest[..after(rest, taken)]);
            Some(())
        })
    })
}

/// The characters to remove come first.
pub(super) fn trimmed(call: Call, cut: for<'t> fn(&'t str, &dyn Fn(char) -> bool) -> &'t str) -> Result<Typed> {
    call.by_batch(Text, Behaviour::Infallible, move |inputs, rows| {
        let (unwanted, whole) = (texts(&inputs[0]), texts(&inputs[1]));
        written(rows, |row, all| {
            let unwanted = unwanted(row)?;
            all.push_str(cut(whole(row)?, &|letter| unwanted.chars().any(|other| other == letter)));
            Some(())
        })
    })
}

/// One of Arrow's tests of two texts, or of two BINARY values.
pub(super) fn tested(
    call: Call,
    test: fn(&dyn Datum, &dyn Datum) -> Result<BooleanArray, ArrowError>,
) -> Result<Typed> {
    call.by_batch(Boolean, Behaviour::Infallible, move |inputs, _| {
        Ok(Arc::new(test(&inputs[0], &inputs[1]).map_err(Error::wrap)?))
    })
}
