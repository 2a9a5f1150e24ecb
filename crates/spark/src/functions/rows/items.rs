//! Values of any type, such as the items of arrays: comparing them, and picking them for a result without reading them.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryArray, make_array, new_null_array};
use arrow::buffer::NullBuffer;
use arrow::compute::{cast, interleave};
use arrow::datatypes::{DataType as Arrow, Float32Type, Float64Type};
use arrow::error::ArrowError;
use arrow::row::{RowConverter, SortField};
use datafusion::common::HashSet;
use siltstone_rules::{Error, Result};

use super::{Argument, Arguments, Cell, Items, Rows, Sink, misread};
use crate::errors::result_too_large;
use crate::values::canonical_float;

pub(super) fn offsets_of(array: &ArrayRef) -> Option<&[i32]> {
    array.as_list_opt::<i32>().map(|lists| lists.value_offsets()).or_else(|| Some(array.as_map_opt()?.value_offsets()))
}

impl<'a> Rows<'a> {
    /// The items of an argument's arrays, or the entries of its maps as structs.
    pub(in crate::functions) fn items(self, position: usize) -> Result<ArrayRef> {
        Self::items_of(self.array(position))
    }

    /// A slice of an array still holds the items of the whole. They are left out.
    pub(in crate::functions) fn items_of(array: &ArrayRef) -> Result<ArrayRef> {
        let offsets = offsets_of(array).ok_or_else(misread)?;
        let (first, count) = (offsets[0] as usize, (offsets[offsets.len() - 1] - offsets[0]) as usize);
        Ok(match array.as_map_opt() {
            Some(maps) => Arc::new(maps.entries().slice(first, count)),
            None => array.as_list::<i32>().values().slice(first, count),
        })
    }

    /// What reads an array that is no argument, such as the items of one.
    pub(in crate::functions) fn reader_of<'b, A: Argument<'b>>(
        array: &'b ArrayRef,
    ) -> Result<impl Fn(usize) -> Option<A>> {
        <Option<A> as Argument>::reader(array).ok_or_else(misread)
    }

    /// For each row, the value at one position of `source`.
    pub(in crate::functions) fn pick<A: Arguments<'a>>(
        self,
        source: ArrayRef,
        mut position: impl FnMut(A) -> Result<Option<usize>>,
    ) -> Result<ArrayRef> {
        self.fill(Picks::among([source]), |picks, arguments| Ok(position(arguments)?.put(picks)))
    }
}

/// A value of a result, by the number of its source and its position there. A bare position is in the first source.
#[derive(Clone, Copy)]
pub(crate) struct Pick(pub usize, pub usize);

/// Values that are copied from other arrays, all at once in the end.
pub(crate) struct Picks {
    sources: Vec<ArrayRef>,
    places: Vec<(usize, usize)>,
    has_null: bool,
}

impl Picks {
    pub fn among(sources: impl IntoIterator<Item = ArrayRef>) -> Self {
        Self { sources: sources.into_iter().collect(), places: Vec::new(), has_null: false }
    }
}

impl Cell for Pick {
    type Sink = Picks;

    #[inline]
    fn put(self, sink: &mut Picks) -> bool {
        sink.places.push((self.0, self.1));
        true
    }
}

impl Cell for usize {
    type Sink = Picks;

    #[inline]
    fn put(self, sink: &mut Picks) -> bool {
        Pick(0, self).put(sink)
    }
}

impl Sink for Picks {
    fn reserve(&mut self, values: usize) {
        self.places.reserve_exact(values);
    }

    #[inline]
    fn end_value(&mut self, is_present: bool) -> Result<()> {
        if !is_present {
            self.has_null = true;
            self.places.push((self.sources.len(), 0));
        }
        Ok(())
    }

    fn finish(mut self, _: Option<NullBuffer>, data_type: &Arrow) -> Result<ArrayRef> {
        if self.has_null || self.sources.is_empty() {
            self.sources.push(new_null_array(data_type, 1));
        }
        let sources: Vec<_> = self.sources.iter().map(AsRef::as_ref).collect();
        interleave(&sources, &self.places).map_err(|error| match error {
            ArrowError::OffsetOverflowError(_) => result_too_large(),
            ArrowError::InvalidArgumentError(reason) if reason.contains("overflow") => result_too_large(),
            other => Error::wrap(other),
        })
    }
}

/// Values as bytes that compare as the values do in Spark, also with those of another array of the same type.
pub(crate) struct Keys {
    bytes: BinaryArray,
    nulls: Option<NullBuffer>,
}

impl Keys {
    pub fn of(values: &ArrayRef) -> Result<Self> {
        Self::of_canonical(&with_canonical_floats(values)?)
    }

    /// As members of a set, where Spark tells 0.0 from -0.0 unless they lie inside another value.
    pub fn of_members(values: &ArrayRef) -> Result<Self> {
        if !values.data_type().is_floating() {
            return Self::of(values);
        }
        let numbers = cast(values, &Arrow::Float64).map_err(Error::wrap)?;
        let with_one_nan = |number: f64| if number.is_nan() { f64::NAN } else { number };
        Self::of_canonical(
            &(Arc::new(numbers.as_primitive::<Float64Type>().unary::<_, Float64Type>(with_one_nan)) as _),
        )
    }

    fn of_canonical(values: &ArrayRef) -> Result<Self> {
        let bytes = match values.data_type() {
            Arrow::Utf8 => BinaryArray::from(values.as_string::<i32>().clone()),
            Arrow::Binary => values.as_binary().clone(),
            kind => {
                let converter = RowConverter::new(vec![SortField::new(kind.clone())]).map_err(Error::wrap)?;
                let encoded = converter.convert_columns(std::slice::from_ref(values)).map_err(Error::wrap)?;
                encoded.try_into_binary().map_err(|_| result_too_large())?
            }
        };
        Ok(Self { bytes, nulls: values.logical_nulls() })
    }

    /// Nothing for NULL, which thereby sorts first.
    #[inline]
    pub fn get(&self, position: usize) -> Option<&[u8]> {
        self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(position)).then(|| self.bytes.value(position))
    }

    pub fn within(&self, items: Items) -> impl Iterator<Item = Option<&[u8]>> {
        items.map(|position| self.get(position))
    }
}

/// With one NaN and one zero, at any depth.
fn with_canonical_floats(values: &ArrayRef) -> Result<ArrayRef> {
    Ok(match values.data_type() {
        Arrow::Float64 => Arc::new(values.as_primitive::<Float64Type>().unary::<_, Float64Type>(canonical_float)),
        Arrow::Float32 => {
            let canonical = |number: f32| if number.is_nan() { f32::NAN } else { number + 0.0 };
            Arc::new(values.as_primitive::<Float32Type>().unary::<_, Float32Type>(canonical))
        }
        Arrow::List(_) | Arrow::Struct(_) => {
            let data = values.to_data();
            let children = data.child_data().iter().map(|child| with_canonical_floats(&make_array(child.clone())));
            let children = children.map(|child| Ok(child?.to_data())).collect::<Result<_>>()?;
            make_array(data.into_builder().child_data(children).build().map_err(Error::wrap)?)
        }
        _ => values.clone(),
    })
}

/// A set of [`Keys`] that serves one row after another. It hashes only when it has more than a few.
#[derive(Default)]
pub(crate) struct Seen<'k> {
    first: Vec<Option<&'k [u8]>>,
    others: HashSet<Option<&'k [u8]>>,
}

impl<'k> Seen<'k> {
    const FEW: usize = 8;

    pub fn clear(&mut self) {
        self.first.clear();
        // Clearing costs by the capacity, which one long array must not leave to all short ones after it.
        self.others.shrink_to(self.others.len());
        self.others.clear();
    }

    pub fn contains(&self, key: Option<&'k [u8]>) -> bool {
        self.first.contains(&key) || (!self.others.is_empty() && self.others.contains(&key))
    }

    /// Whether the key is new.
    pub fn insert(&mut self, key: Option<&'k [u8]>) -> bool {
        if self.first.contains(&key) {
            return false;
        }
        if self.first.len() < Self::FEW {
            self.first.push(key);
            return true;
        }
        self.others.insert(key)
    }
}
