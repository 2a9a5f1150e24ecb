//! Percentiles and the mode of a window's frame. Its values are kept in order as they enter and leave, so that no row
//! has to sort the frame again.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use arrow::array::ArrayRef;
use datafusion::common::{ScalarValue, internal_err};
use datafusion::error::Result;
use datafusion::logical_expr::Accumulator;
use siltstone_rules::DataType;

use super::fold::{Fold, Keep};
use super::gathered::{slot_of, slots_for};
use super::kept_values::{counted, values};
use crate::errors::external;
use crate::values::{Value, build_scalar};

/// How often each value that is not NULL lies in the frame.
#[derive(Debug)]
pub(super) struct FrameCounts {
    fold: Fold,
    counts: BTreeMap<Value, i64>,
    total: i64,
    /// The value that was found last, and how many are less. The next frame's is near it.
    cursor: (Value, i64),
    /// For the mode: the values by how often they occur, and then by their slots in a hash table of Spark's.
    by_count: BTreeSet<(Reverse<i64>, usize, Value)>,
    slots: usize,
}

impl FrameCounts {
    pub fn new(fold: Fold) -> Self {
        Self { fold, counts: BTreeMap::new(), total: 0, cursor: (Value::Null, 0), by_count: BTreeSet::new(), slots: 1 }
    }

    fn change(&mut self, inputs: &[ArrayRef], step: i64) -> Result<()> {
        let counted = counted(inputs)?;
        for value in values(&counted)?.filter(|value| !value.is_null()) {
            self.total += step;
            self.cursor.1 += if value < self.cursor.0 { step } else { 0 };
            let count = self.counts.entry(value.clone()).or_insert(0);
            let before = std::mem::replace(count, *count + step);
            if before + step == 0 {
                self.counts.remove(&value);
            }
            if let Keep::Mode(_) = self.fold.keep {
                let mut entry = mode_entry(value, before, &self.fold.element, self.slots);
                self.by_count.remove(&entry);
                entry.0 = Reverse(before + step);
                self.by_count.extend((before + step != 0).then_some(entry));
            }
        }
        Ok(())
    }

    /// Ranks count from 1.
    fn at_rank(&mut self, rank: i64) -> Value {
        loop {
            let (value, less) = &self.cursor;
            let reached = less + self.counts.get(value).copied().unwrap_or(0);
            let neighbour = if rank <= *less {
                self.counts.range::<Value, _>(..value).next_back().map(|(other, count)| (other.clone(), less - count))
            } else if rank > reached {
                let mut greater = self.counts.range::<Value, _>((Bound::Excluded(value), Bound::Unbounded));
                greater.next().map(|(other, _)| (other.clone(), reached))
            } else {
                return value.clone();
            };
            let Some(neighbour) = neighbour else { return Value::Null };
            self.cursor = neighbour;
        }
    }

    fn mode(&mut self, wants_greatest: Option<bool>) -> Option<Value> {
        let slots = slots_for(self.counts.len());
        if wants_greatest.is_none() && slots != self.slots {
            let entries =
                self.counts.iter().map(|(value, count)| mode_entry(value.clone(), *count, &self.fold.element, slots));
            (self.by_count, self.slots) = (entries.collect(), slots);
        }
        let first = self.by_count.first()?;
        let found = match wants_greatest {
            Some(true) => self.by_count.range(..(first.0, 1_usize, Value::Null)).next_back()?,
            _ => first,
        };
        Some(found.2.clone())
    }
}

fn mode_entry(value: Value, count: i64, kind: &DataType, slots: usize) -> (Reverse<i64>, usize, Value) {
    (Reverse(count), slot_of(&value, kind, slots), value)
}

impl Accumulator for FrameCounts {
    fn update_batch(&mut self, entering: &[ArrayRef]) -> Result<()> {
        self.change(entering, 1)
    }

    fn retract_batch(&mut self, leaving: &[ArrayRef]) -> Result<()> {
        self.change(leaving, -1)
    }

    fn supports_retract_batch(&self) -> bool {
        true
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let total = self.total;
        let found = match self.fold.keep {
            _ if total <= 0 => None,
            Keep::Mode(wants_greatest) => self.mode(wants_greatest),
            Keep::Percentile { fraction_bits, rule, is_descending } => {
                let ranked = |rank: i64| self.at_rank(if is_descending { total + 1 - rank } else { rank });
                Some(rule.pick(total, f64::from_bits(fraction_bits), ranked))
            }
            _ => None,
        };
        build_scalar(found.into_iter().collect(), &self.fold.list()).map_err(external)
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        internal_err!("a window's frame is never computed in parts")
    }

    fn merge_batch(&mut self, _: &[ArrayRef]) -> Result<()> {
        self.state().map(drop)
    }

    fn size(&self) -> usize {
        size_of_val(self) + (self.counts.len() + self.by_count.len()) * 2 * size_of::<Value>()
    }
}
