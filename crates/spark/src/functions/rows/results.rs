//! The arrays that a kernel builds, value by value.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{
    ArrayData, ArrayRef, BinaryArray, BooleanArray, IntervalMonthDayNanoArray, ListArray, NullBufferBuilder,
    StringArray, make_array,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType as Arrow, IntervalMonthDayNano};
use siltstone_rules::{Error, Result};

use super::misread;
use crate::errors::result_too_large;

/// More items than this in the arrays of one batch would exhaust the memory before they reached Arrow's limit.
const MOST_ITEMS: usize = 1 << 26;

/// An array that is being built.
pub(crate) trait Sink {
    fn reserve(&mut self, _values: usize) {}

    /// About what it holds beyond a fixed size for each value.
    #[inline]
    fn grown_bytes(&self) -> usize {
        0
    }

    /// Follows each value, and stands alone for a NULL.
    fn end_value(&mut self, is_present: bool) -> Result<()>;

    fn finish(self, nulls: Option<NullBuffer>, data_type: &Arrow) -> Result<ArrayRef>;
}

/// One value of a result.
pub(crate) trait Cell {
    type Sink: Sink;

    /// Adds it, or gives false for NULL.
    fn put(self, sink: &mut Self::Sink) -> bool;
}

impl<C: Cell> Cell for Option<C> {
    type Sink = C::Sink;

    #[inline]
    fn put(self, sink: &mut C::Sink) -> bool {
        self.is_some_and(|value| value.put(sink))
    }
}

/// A value of a fixed size.
pub(crate) trait Fixed: Default {
    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, data_type: &Arrow) -> Result<ArrayRef>;
}

impl<T: Fixed> Sink for Vec<T> {
    fn reserve(&mut self, values: usize) {
        self.reserve_exact(values);
    }

    #[inline]
    fn end_value(&mut self, is_present: bool) -> Result<()> {
        if !is_present {
            self.push(T::default());
        }
        Ok(())
    }

    fn finish(self, nulls: Option<NullBuffer>, data_type: &Arrow) -> Result<ArrayRef> {
        T::array(self, nulls, data_type)
    }
}

macro_rules! fixed_cells {
    ($($kind:ty),+) => {$(
        impl Cell for $kind {
            type Sink = Vec<Self>;

            #[inline]
            fn put(self, sink: &mut Vec<Self>) -> bool {
                sink.push(self);
                true
            }
        }
    )+};
}

fixed_cells!(bool, i64, f64, IntervalMonthDayNano);

impl Fixed for bool {
    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, _: &Arrow) -> Result<ArrayRef> {
        Ok(Arc::new(BooleanArray::new(values.into(), nulls)))
    }
}

/// For all that an `i64` parameter reads. The numbers fit the type.
impl Fixed for i64 {
    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, data_type: &Arrow) -> Result<ArrayRef> {
        let data = ArrayData::builder(data_type.clone()).len(values.len()).nulls(nulls);
        let stored = match data_type.primitive_width().ok_or_else(misread)? {
            1 => values.iter().map(|number| *number as i8).collect(),
            2 => values.iter().map(|number| *number as i16).collect(),
            4 => values.iter().map(|number| *number as i32).collect(),
            8 => arrow::buffer::Buffer::from_vec(values),
            _ => values.iter().map(|number| i128::from(*number)).collect(),
        };
        data.add_buffer(stored).build().map(make_array).map_err(Error::wrap)
    }
}

impl Fixed for f64 {
    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, _: &Arrow) -> Result<ArrayRef> {
        Ok(Arc::new(arrow::array::Float64Array::new(values.into(), nulls)))
    }
}

impl Fixed for IntervalMonthDayNano {
    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, _: &Arrow) -> Result<ArrayRef> {
        Ok(Arc::new(IntervalMonthDayNanoArray::new(values.into(), nulls)))
    }
}

/// What text or bytes are appended to. Either kind can become text, which is checked once for the batch.
pub(crate) trait Buffer: Default + AsRef<[u8]> + Into<Vec<u8>> {
    fn cut_to(&mut self, length: usize);
}

impl Buffer for String {
    fn cut_to(&mut self, length: usize) {
        self.truncate(length);
    }
}

impl Buffer for Vec<u8> {
    fn cut_to(&mut self, length: usize) {
        self.truncate(length);
    }
}

/// Refuses a size that Arrow's offsets cannot reach. A row that may multiply its input asks before it writes.
#[inline]
pub(crate) fn ensure_room(size: usize) -> Result<i32> {
    i32::try_from(size).map_err(|_| result_too_large())
}

#[inline]
pub(crate) fn append(out: &mut Vec<u8>, part: &[u8]) -> Result<()> {
    ensure_room(out.len() + part.len()).map(|_| out.extend_from_slice(part))
}

/// Text or BINARY values, in one buffer.
pub(crate) struct Written<B = Vec<u8>> {
    pub(super) all: B,
    offsets: Vec<i32>,
}

impl<B: Default> Default for Written<B> {
    fn default() -> Self {
        Self { all: B::default(), offsets: vec![0] }
    }
}

impl<B: Buffer> Sink for Written<B> {
    #[inline]
    fn grown_bytes(&self) -> usize {
        self.all.as_ref().len()
    }

    fn reserve(&mut self, values: usize) {
        self.offsets.reserve_exact(values);
    }

    #[inline]
    fn end_value(&mut self, is_present: bool) -> Result<()> {
        if !is_present {
            self.all.cut_to(self.offsets.last().map_or(0, |start| *start as usize));
        }
        ensure_room(self.all.as_ref().len()).map(|end| self.offsets.push(end))
    }

    fn finish(self, nulls: Option<NullBuffer>, data_type: &Arrow) -> Result<ArrayRef> {
        let (offsets, bytes) =
            (OffsetBuffer::new(self.offsets.into()), arrow::buffer::Buffer::from_vec(self.all.into()));
        Ok(match data_type {
            Arrow::Utf8 => Arc::new(StringArray::try_new(offsets, bytes, nulls).map_err(Error::wrap)?),
            _ => Arc::new(BinaryArray::try_new(offsets, bytes, nulls).map_err(Error::wrap)?),
        })
    }
}

impl Cell for &[u8] {
    type Sink = Written;

    #[inline]
    fn put(self, sink: &mut Written) -> bool {
        sink.all.extend_from_slice(self);
        true
    }
}

impl Cell for &str {
    type Sink = Written;

    #[inline]
    fn put(self, sink: &mut Written) -> bool {
        self.as_bytes().put(sink)
    }
}

impl Cell for Cow<'_, str> {
    type Sink = Written;

    #[inline]
    fn put(self, sink: &mut Written) -> bool {
        self.as_bytes().put(sink)
    }
}

/// Arrays, whose items all go to one sink.
pub(crate) struct Lists<S> {
    items: S,
    item_nulls: NullBufferBuilder,
    offsets: Vec<i32>,
}

impl<S: Sink> Lists<S> {
    pub fn of(items: S) -> Self {
        Self { items, item_nulls: NullBufferBuilder::new(0), offsets: vec![0] }
    }

    #[inline]
    pub fn push(&mut self, item: impl Cell<Sink = S>) -> Result<()> {
        let is_present = item.put(&mut self.items);
        self.item_nulls.append(is_present);
        self.items.end_value(is_present)
    }

    pub fn extend<C: Cell<Sink = S>>(&mut self, items: impl IntoIterator<Item = C>) -> Result<()> {
        items.into_iter().try_for_each(|item| self.push(item))
    }

    pub(super) fn into_parts(mut self, item_type: &Arrow) -> Result<(OffsetBuffer<i32>, ArrayRef)> {
        Ok((OffsetBuffer::new(self.offsets.into()), self.items.finish(self.item_nulls.finish(), item_type)?))
    }
}

impl<S: Sink> Sink for Lists<S> {
    #[inline]
    fn grown_bytes(&self) -> usize {
        self.items.grown_bytes() + self.item_nulls.len() * size_of::<i64>()
    }

    fn reserve(&mut self, values: usize) {
        self.offsets.reserve_exact(values);
    }

    #[inline]
    fn end_value(&mut self, _: bool) -> Result<()> {
        if self.item_nulls.len() > MOST_ITEMS {
            return Err(result_too_large());
        }
        self.offsets.push(self.item_nulls.len() as i32);
        Ok(())
    }

    fn finish(self, nulls: Option<NullBuffer>, data_type: &Arrow) -> Result<ArrayRef> {
        let Arrow::List(element) = data_type else { return Err(misread()) };
        let (offsets, items) = self.into_parts(element.data_type())?;
        Ok(Arc::new(ListArray::try_new(element.clone(), offsets, items, nulls).map_err(Error::wrap)?))
    }
}
