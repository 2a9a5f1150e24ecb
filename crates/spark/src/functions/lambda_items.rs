//! The items of a batch's arrays or maps, as a lambda's parameters, and what becomes of its results for them.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int32Array, ListArray, MapArray, StructArray, UInt32Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{filter, take};
use arrow::datatypes::DataType as Arrow;
use siltstone_rules::{Error, Result};

use super::arrays::field_of;
use super::rows::{Entries, Picks, Row, Rows};
use crate::context::RepeatedKey;
use crate::errors::result_too_large;
use crate::values::children::visible_items;

/// What a parameter of a lambda stands for.
#[derive(Clone, Copy)]
pub(super) enum Parameter {
    /// Of the first or the second array.
    Item(usize),
    Position,
    Key,
    Value,
    /// The value in the first or the second of two maps that have been aligned.
    Side(usize),
}

/// What a function makes of the lambda's results.
#[derive(Clone, Copy)]
pub(super) enum Outcome {
    Items,
    Keys(RepeatedKey),
    Values,
    Kept,
    /// This answer as soon as an item gives it.
    Decided(bool),
}

/// One collection for each row, or two that are padded with NULL to one length.
pub(super) struct Collections {
    /// A row that is NULL has no items.
    pub offsets: OffsetBuffer<i32>,
    pub nulls: Option<NullBuffer>,
    /// Of each argument. A map's items are its entries.
    pub items: Vec<ArrayRef>,
}

impl Collections {
    /// Each array has a value for each row.
    pub fn of(arguments: &[ArrayRef]) -> Result<Self> {
        let nulls = arguments
            .iter()
            .fold(None, |nulls: Option<NullBuffer>, one| NullBuffer::union(nulls.as_ref(), one.nulls()));
        let visible = |one: &ArrayRef| match one.as_map_opt() {
            Some(maps) => {
                visible_items(maps.offsets(), &(Arc::new(maps.entries().clone()) as ArrayRef), nulls.as_ref())
            }
            None => visible_items(one.as_list::<i32>().offsets(), one.as_list::<i32>().values(), nulls.as_ref()),
        };
        let sides = arguments.iter().map(visible).collect::<Result<Vec<_>>>()?;
        if sides.iter().all(|side| side.0[..] == sides[0].0[..]) {
            return Ok(Self {
                offsets: sides[0].0.clone(),
                nulls,
                items: sides.into_iter().map(|side| side.1).collect(),
            });
        }
        let length = |row: usize| sides.iter().map(|(ends, _)| (ends[row + 1] - ends[row]) as usize).max().unwrap_or(0);
        let rows = 0..arguments[0].len();
        i32::try_from(rows.clone().map(length).sum::<usize>()).map_err(|_| result_too_large())?;
        let padded = |(ends, items): &(OffsetBuffer<i32>, ArrayRef)| {
            let of_row = |row: usize| {
                (ends[row] as u32..).take(length(row)).map(move |at| (at < ends[row + 1] as u32).then_some(at))
            };
            take(items.as_ref(), &rows.clone().flat_map(of_row).collect::<UInt32Array>(), None).map_err(Error::wrap)
        };
        let items = sides.iter().map(padded).collect::<Result<_>>()?;
        Ok(Self { offsets: OffsetBuffer::from_lengths(rows.map(length)), nulls, items })
    }

    /// The row of each item.
    pub fn owners(&self) -> Vec<u32> {
        self.offsets.lengths().zip(0..).flat_map(|(length, row)| std::iter::repeat_n(row, length)).collect()
    }

    pub fn parameter(&self, parameter: Parameter) -> Result<ArrayRef> {
        match parameter {
            Parameter::Item(argument) => Ok(self.items[argument].clone()),
            Parameter::Position => {
                let positions: Vec<i32> = self.offsets.lengths().flat_map(|length| 0..length as i32).collect();
                Ok(Arc::new(Int32Array::from(positions)))
            }
            Parameter::Key => field_of(&self.items[0], 0),
            Parameter::Value => field_of(&self.items[0], 1),
            Parameter::Side(side) => field_of(&field_of(&self.items[0], 1)?, side),
        }
    }

    /// `results` has a value for each item.
    pub fn combined(&self, outcome: Outcome, results: ArrayRef, rows: Rows) -> Result<ArrayRef> {
        let is_present = |row| self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        let places = |row: usize| self.offsets[row] as usize..self.offsets[row + 1] as usize;
        match outcome {
            Outcome::Items => self.with_items(self.offsets.clone(), results, rows.result),
            Outcome::Values => {
                let Arrow::Map(entry, _) = rows.result else { return Err(Error::internal("a result is no map")) };
                let Arrow::Struct(pair) = entry.data_type() else { return Err(Error::internal("a map has no pairs")) };
                let entries = StructArray::try_new(pair.clone(), vec![self.parameter(Parameter::Key)?, results], None);
                self.with_items(self.offsets.clone(), Arc::new(entries.map_err(Error::wrap)?), rows.result)
            }
            Outcome::Keys(repeated) => {
                let values = Picks::among([self.parameter(Parameter::Value)?]);
                rows.fill(Entries::of(Picks::among([results]), values, repeated), |out, Row(row)| {
                    out.keys.extend(places(row))?;
                    out.values.extend(places(row)).map(|()| is_present(row))
                })
            }
            Outcome::Kept => {
                let marks = results.as_boolean();
                let count = |row| places(row).filter(|at| marks.value(*at) && marks.is_valid(*at)).count();
                let kept = filter(self.items[0].as_ref(), marks).map_err(Error::wrap)?;
                self.with_items(OffsetBuffer::from_lengths((0..rows.count).map(count)), kept, rows.result)
            }
            Outcome::Decided(decisive) => {
                let answers = results.as_boolean();
                rows.map(|Row(row)| {
                    let is_decided = places(row).any(|at| answers.value(at) == decisive && answers.is_valid(at));
                    let is_known = is_decided || places(row).all(|at| answers.is_valid(at));
                    (is_known && is_present(row)).then_some(is_decided == decisive)
                })
            }
        }
    }

    fn with_items(&self, offsets: OffsetBuffer<i32>, items: ArrayRef, result: &Arrow) -> Result<ArrayRef> {
        let nulls = self.nulls.clone();
        Ok(match result {
            Arrow::List(item) => {
                Arc::new(ListArray::try_new(item.clone(), offsets, items, nulls).map_err(Error::wrap)?)
            }
            Arrow::Map(entry, is_sorted) => {
                let maps = MapArray::try_new(entry.clone(), offsets, items.as_struct().clone(), nulls, *is_sorted);
                Arc::new(maps.map_err(Error::wrap)?)
            }
            _ => return Err(Error::internal("a result is no collection")),
        })
    }
}
