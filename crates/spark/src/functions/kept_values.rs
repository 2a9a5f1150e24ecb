//! The accumulators of a [`Fold`] that keep values as they came, and what all its accumulators share.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int32Array, ListArray};
use arrow::buffer::OffsetBuffer;
use arrow::compute::filter;
use arrow::datatypes::DataType as Arrow;
use datafusion::common::{ScalarValue, internal_err};
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::Accumulator;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType;

use super::fold::{Fold, Keep};
use super::moments::Moments;
use crate::errors::external;
use crate::values::sizes::held_by;
use crate::values::{Reader, Value, build_array, build_scalar};

/// The values of the rows that count.
pub(super) fn counted(inputs: &[ArrayRef]) -> EngineResult<ArrayRef> {
    Ok(inputs.get(1).map_or(Ok(inputs[0].clone()), |wanted| filter(&inputs[0], wanted.as_boolean()))?)
}

/// One array of these items.
pub(super) fn list_of(items: ArrayRef, element: DataType) -> EngineResult<ScalarValue> {
    let Arrow::List(field) = to_arrow_type(&DataType::array(element)) else {
        return internal_err!("an array is no list");
    };
    let ends = OffsetBuffer::from_lengths([items.len()]);
    Ok(ScalarValue::List(Arc::new(ListArray::try_new(field, ends, items, None)?)))
}

pub(super) fn values(array: &ArrayRef) -> EngineResult<impl Iterator<Item = Value>> {
    let reader = Reader::new(array).map_err(external)?;
    Ok((0..array.len()).map(move |row| reader.get(row)))
}

#[derive(Debug)]
pub(super) struct KeptValues {
    keep: Keep,
    list: Arrow,
    values: Vec<Value>,
    /// By the values. Where few are kept, the first stands for them.
    bytes_held: usize,
}

impl KeptValues {
    pub fn new(keep: Keep, list: Arrow) -> Self {
        Self { keep, list, values: Vec::new(), bytes_held: 0 }
    }

    fn rank(&mut self, value: Value, better: Ordering, most: usize) {
        let place = self.values.partition_point(|kept| kept.item(0).cmp(value.item(0)) == better);
        if place < most {
            self.values.truncate(most - 1);
            self.values.insert(place, value);
        }
    }

    fn offer(&mut self, value: Value) {
        match (self.keep, self.values.first_mut()) {
            (Keep::All, _) | (_, None) => {
                self.bytes_held += held_by(&value);
                self.values.push(value);
            }
            (Keep::Product, Some(kept)) => *kept = (kept.float() * value.float()).into(),
            (Keep::Least, Some(kept)) if value < *kept => *kept = value,
            (Keep::Greatest, Some(kept)) if value > *kept => *kept = value,
            (Keep::LeastKeys(most), _) => self.rank(value, Ordering::Less, most),
            (Keep::GreatestKeys(most), _) => self.rank(value, Ordering::Greater, most),
            (Keep::Last, Some(kept)) => *kept = value,
            _ => {}
        }
    }
}

impl Accumulator for KeptValues {
    fn update_batch(&mut self, inputs: &[ArrayRef]) -> EngineResult<()> {
        let counted = counted(inputs)?;
        let entering = values(&counted)?;
        if self.keep == Keep::Moments {
            self.values = entering.map(|value| value.float()).fold(Moments::of(&self.values), Moments::with).values();
        } else {
            entering.for_each(|value| self.offer(value));
        }
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> EngineResult<()> {
        for state in values(&states[0])? {
            if self.keep == Keep::Moments {
                self.values = Moments::of(&self.values).merged(Moments::of(state.items())).values();
            } else {
                state.items().iter().for_each(|value| self.offer(value.clone()));
            }
        }
        Ok(())
    }

    fn evaluate(&mut self) -> EngineResult<ScalarValue> {
        build_scalar(Value::List(self.values.clone()), &self.list).map_err(external)
    }

    fn state(&mut self) -> EngineResult<Vec<ScalarValue>> {
        Ok(vec![self.evaluate()?])
    }

    fn size(&self) -> usize {
        size_of_val(self) + self.values.capacity() * size_of::<Value>() + self.bytes_held
    }
}

/// Each value once. They are folded at the end, in the order in which they first came.
#[derive(Debug)]
pub(super) struct DistinctValues {
    fold: Fold,
    places: BTreeMap<Value, usize>,
    bytes_held: usize,
}

impl DistinctValues {
    pub fn new(fold: Fold) -> Self {
        Self { fold, places: BTreeMap::new(), bytes_held: 0 }
    }

    fn offer(&mut self, value: Value) {
        let next = self.places.len();
        if let Entry::Vacant(entry) = self.places.entry(value) {
            self.bytes_held += size_of::<(Value, usize)>() + held_by(entry.key());
            entry.insert(next);
        }
    }

    fn in_order(&self) -> EngineResult<ArrayRef> {
        let mut all = vec![Value::Null; self.places.len()];
        self.places.iter().for_each(|(value, place)| all[*place] = value.clone());
        build_array(all, &to_arrow_type(&self.fold.element)).map_err(external)
    }
}

impl Accumulator for DistinctValues {
    fn update_batch(&mut self, inputs: &[ArrayRef]) -> EngineResult<()> {
        values(&counted(inputs)?)?.for_each(|value| self.offer(value));
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> EngineResult<()> {
        states[0].as_list::<i32>().iter().flatten().try_for_each(|part| self.update_batch(&[part]))
    }

    fn evaluate(&mut self) -> EngineResult<ScalarValue> {
        if self.fold.keep == Keep::DistinctCount {
            let count = i32::try_from(self.places.len()).ok();
            return list_of(Arc::new(Int32Array::from(vec![count])), DataType::Integer);
        }
        let mut folded = self.fold.start();
        folded.update_batch(&[self.in_order()?])?;
        folded.evaluate()
    }

    fn state(&mut self) -> EngineResult<Vec<ScalarValue>> {
        Ok(vec![list_of(self.in_order()?, self.fold.element.clone())?])
    }

    fn size(&self) -> usize {
        size_of_val(self) + self.bytes_held
    }
}
