//! Typed loops over a batch of arguments, from which a kernel is put together.
//!
//! A closure's parameter says how the arguments are read, and its result goes straight into the array being built:
//!
//! ```text
//! rows.map(|(text, count): (&str, i64)| text.len() as i64 * count)
//! ```
//!
//! A row with a NULL argument is NULL, and is not computed, unless that parameter is an `Option`.

mod arguments;
mod entries;
mod items;
mod prepared;
mod results;
mod stretch;
#[cfg(test)]
mod tests;

use arrow::array::{Array, ArrayRef, NullBufferBuilder, new_null_array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType as Arrow;
use siltstone_rules::{Class, Error, Result};

pub(super) use self::arguments::{Argument, Arguments, Items, Place, Row};
pub(super) use self::entries::Entries;
pub(super) use self::items::{Keys, Pick, Picks, Seen};
pub(super) use self::prepared::Prepared;
pub(super) use self::results::{Buffer, Cell, Lists, Sink, Written, append, ensure_room};
pub(super) use self::stretch::{Separators, Stretch};
use crate::expression::budget;
use crate::expression::kernel::Input;

/// The arguments of one call for one batch, and what is asked of its results.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub inputs: &'a [Input],
    pub count: usize,
    pub result: &'a Arrow,
    /// The errors that make their row NULL.
    pub tolerated: &'a [Class],
}

impl<'a> Rows<'a> {
    /// An argument as it came. A constant has one value.
    pub(super) fn array(self, position: usize) -> &'a ArrayRef {
        &self.inputs[position].array
    }

    /// An argument's value, if it is the same in all rows and not NULL.
    pub(super) fn constant<A: Argument<'a>>(self, position: usize) -> Option<A> {
        let input = self.inputs.get(position).filter(|input| input.is_constant && input.array.is_valid(0))?;
        Some(A::reader(&input.array)?(0))
    }

    /// What reads an argument by the number of a [`Row`].
    pub(super) fn reader<A: Argument<'a>>(self, position: usize) -> Result<impl Fn(usize) -> Option<A>> {
        arguments::by_row::<Option<A>>(&self.inputs[position]).ok_or_else(misread)
    }

    /// For any number of like arguments: the readers of those from `first` on.
    pub(super) fn readers<A: Argument<'a>>(self, first: usize) -> Result<Vec<impl Fn(usize) -> Option<A>>> {
        (first..self.inputs.len()).map(|position| self.reader::<A>(position)).collect()
    }

    /// One value for each row.
    pub(super) fn map<A: Arguments<'a>, C: Cell<Sink: Default>>(
        self,
        mut compute: impl FnMut(A) -> C,
    ) -> Result<ArrayRef> {
        self.try_map(|arguments| Ok(compute(arguments)))
    }

    pub(super) fn try_map<A: Arguments<'a>, C: Cell<Sink: Default>>(
        self,
        mut compute: impl FnMut(A) -> Result<C>,
    ) -> Result<ArrayRef> {
        self.fill(C::Sink::default(), |sink, arguments| Ok(compute(arguments)?.put(sink)))
    }

    /// Text or bytes that each row appends to those of all rows before it.
    pub(super) fn write<A: Arguments<'a>, B: Buffer>(self, mut write: impl FnMut(&mut B, A)) -> Result<ArrayRef> {
        self.try_write(|out, arguments| {
            write(out, arguments);
            Ok(())
        })
    }

    pub(super) fn try_write<A: Arguments<'a>, B: Buffer>(
        self,
        mut write: impl FnMut(&mut B, A) -> Result<()>,
    ) -> Result<ArrayRef> {
        self.write_or_null(|out, arguments| write(out, arguments).map(|()| true))
    }

    /// A row for which `write` gives false is NULL, whatever it has appended.
    pub(super) fn write_or_null<A: Arguments<'a>, B: Buffer>(
        self,
        mut write: impl FnMut(&mut B, A) -> Result<bool>,
    ) -> Result<ArrayRef> {
        self.fill(Written::<B>::default(), |sink, arguments| write(&mut sink.all, arguments))
    }

    /// An array for each row, whose items `push` adds to `items`.
    pub(super) fn lists<A: Arguments<'a>, S: Sink>(
        self,
        items: S,
        mut push: impl FnMut(&mut Lists<S>, A) -> Result<()>,
    ) -> Result<ArrayRef> {
        self.fill(Lists::of(items), |list, arguments| push(list, arguments).map(|()| true))
    }

    /// The loop behind all others. `compute` adds a row's value to the sink, or gives false for NULL.
    pub(super) fn fill<A: Arguments<'a>, S: Sink>(
        self,
        mut sink: S,
        mut compute: impl FnMut(&mut S, A) -> Result<bool>,
    ) -> Result<ArrayRef> {
        let read = A::reader(self.inputs).ok_or_else(misread)?;
        let mut skipped = None;
        for (input, _) in self.inputs.iter().zip(A::TAKE_NULL).filter(|(_, takes_null)| !**takes_null) {
            match input.array.logical_nulls().filter(|nulls| nulls.null_count() > 0) {
                Some(_) if input.is_constant => return Ok(new_null_array(self.result, self.count)),
                nulls => skipped = NullBuffer::union(skipped.as_ref(), nulls.as_ref()),
            }
        }
        let mut nulls = NullBufferBuilder::new(self.count);
        sink.reserve(self.count);
        let most_bytes = budget::most_bytes();
        for row in 0..self.count {
            if sink.grown_bytes() > most_bytes {
                return Err(budget::exceeded());
            }
            let is_present = skipped.as_ref().is_none_or(|skipped| skipped.is_valid(row))
                && match compute(&mut sink, read(row)) {
                    Err(error) if self.tolerated.contains(&error.condition()) => false,
                    outcome => outcome?,
                };
            sink.end_value(is_present)?;
            if !is_present {
                nulls.append_n_non_nulls(row - nulls.len());
                nulls.append_null();
            }
        }
        nulls.append_n_non_nulls(self.count - nulls.len());
        sink.finish(nulls.finish(), self.result)
    }
}

fn misread() -> Error {
    Error::internal("a kernel does not read the types that its function takes")
}
