//! The maps that a kernel builds, with Spark's rules for their keys.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, MapArray, StructArray, UInt32Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::take;
use arrow::datatypes::DataType as Arrow;
use datafusion::common::HashMap;
use siltstone_rules::{Class, Error, Result};

use super::{Keys, Lists, Seen, Sink, misread};
use crate::context::RepeatedKey;

pub(crate) struct Entries<S> {
    pub keys: Lists<S>,
    pub values: Lists<S>,
    repeated: RepeatedKey,
}

impl<S: Sink> Entries<S> {
    pub fn of(keys: S, values: S, repeated: RepeatedKey) -> Self {
        Self { keys: Lists::of(keys), values: Lists::of(values), repeated }
    }
}

fn null_key() -> Error {
    Error::new(Class::NULL_MAP_KEY, "a map's key cannot be NULL")
}

fn repeated_key() -> Error {
    Error::new(Class::DUPLICATED_MAP_KEY, "a map would have the same key twice")
        .with_help("with spark.sql.mapKeyDedupPolicy=LAST_WIN, the last value is kept")
}

impl<S: Sink> Sink for Entries<S> {
    fn end_value(&mut self, is_present: bool) -> Result<()> {
        self.keys.end_value(is_present).and_then(|()| self.values.end_value(is_present))
    }

    fn finish(self, nulls: Option<NullBuffer>, data_type: &Arrow) -> Result<ArrayRef> {
        let Arrow::Map(entry, is_sorted) = data_type else { return Err(misread()) };
        let Arrow::Struct(fields) = entry.data_type() else { return Err(misread()) };
        let (mut offsets, mut keys) = self.keys.into_parts(fields[0].data_type())?;
        let (_, mut values) = self.values.into_parts(fields[1].data_type())?;
        if keys.logical_null_count() > 0 {
            return Err(null_key());
        }
        let comparable = Keys::of(&keys)?;
        if has_repeated_key(&offsets, &comparable) {
            if self.repeated == RepeatedKey::Refused {
                return Err(repeated_key());
            }
            let (firsts, lasts);
            (offsets, firsts, lasts) = first_and_last_of_each_key(&offsets, &comparable);
            keys = take(&keys, &UInt32Array::from(firsts), None).map_err(Error::wrap)?;
            values = take(&values, &UInt32Array::from(lasts), None).map_err(Error::wrap)?;
        }
        let entries = StructArray::try_new(fields.clone(), vec![keys, values], None).map_err(Error::wrap)?;
        Ok(Arc::new(MapArray::try_new(entry.clone(), offsets, entries, nulls, *is_sorted).map_err(Error::wrap)?))
    }
}

fn has_repeated_key(offsets: &[i32], keys: &Keys) -> bool {
    let mut seen = Seen::default();
    offsets.windows(2).any(|ends| {
        seen.clear();
        !keys.within(ends[0] as usize..ends[1] as usize).all(|key| seen.insert(key))
    })
}

/// The offsets of the maps with each key once, and where each key first and last stands.
fn first_and_last_of_each_key(offsets: &[i32], keys: &Keys) -> (OffsetBuffer<i32>, Vec<u32>, Vec<u32>) {
    let (mut firsts, mut lasts) = (Vec::new(), Vec::new());
    let kept = OffsetBuffer::from_lengths(offsets.windows(2).map(|ends| {
        let mut places = HashMap::new();
        for at in ends[0] as u32..ends[1] as u32 {
            let place = *places.entry(keys.get(at as usize)).or_insert(firsts.len());
            if place == firsts.len() {
                firsts.push(at);
                lasts.push(at);
            }
            lasts[place] = at;
        }
        places.len()
    }));
    (kept, firsts, lasts)
}
