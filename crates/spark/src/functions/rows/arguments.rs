//! How a kernel's parameters are read from arrays.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::{ArrowNativeType, DataType as Arrow};

use super::items::offsets_of;
use crate::expression::kernel::Input;

/// One parameter.
pub(crate) trait Argument<'a>: Sized {
    const TAKES_NULL: bool = false;

    /// What reads a position of the array. Nothing if the array has another type.
    fn reader(array: &'a ArrayRef) -> Option<impl Fn(usize) -> Self>;
}

/// All parameters: a single one, or a tuple of the first few.
pub(crate) trait Arguments<'a>: Sized {
    const TAKE_NULL: &'static [bool];

    fn reader(inputs: &'a [Input]) -> Option<impl Fn(usize) -> Self>;
}

/// The number of the row, in place of all parameters.
pub(crate) struct Row(pub usize);

/// Where a value of any type lies in its argument's array. It may be NULL.
#[derive(Clone, Copy)]
pub(crate) struct Place(pub usize);

/// Where the items of an array, or the entries of a map, lie in [`super::Rows::items`].
pub(crate) type Items = Range<usize>;

pub(super) fn by_row<'a, A: Argument<'a>>(input: &'a Input) -> Option<impl Fn(usize) -> A> {
    let (read, mask) = (A::reader(&input.array)?, if input.is_constant { 0 } else { usize::MAX });
    Some(move |row: usize| read(row & mask))
}

impl<'a> Argument<'a> for &'a str {
    fn reader(array: &'a ArrayRef) -> Option<impl Fn(usize) -> Self> {
        let texts = array.as_string_opt::<i32>()?;
        Some(move |at| texts.value(at))
    }
}

/// Of BINARY or of text.
impl<'a> Argument<'a> for &'a [u8] {
    fn reader(array: &'a ArrayRef) -> Option<impl Fn(usize) -> Self> {
        let (offsets, bytes) = match array.as_string_opt::<i32>() {
            Some(texts) => (texts.value_offsets(), texts.value_data()),
            None => array.as_binary_opt::<i32>().map(|values| (values.value_offsets(), values.value_data()))?,
        };
        Some(move |at: usize| &bytes[offsets[at] as usize..offsets[at + 1] as usize])
    }
}

impl<'a> Argument<'a> for bool {
    fn reader(array: &'a ArrayRef) -> Option<impl Fn(usize) -> Self> {
        let flags = array.as_boolean_opt()?;
        Some(move |at| flags.value(at))
    }
}

/// An integer, a date's days, a timestamp's microseconds, an interval's months or microseconds, or a decimal of up to 18
/// digits without its scale.
impl<'a> Argument<'a> for i64 {
    fn reader(array: &'a ArrayRef) -> Option<impl Fn(usize) -> Self> {
        fn stored<T: ArrowNativeType>(array: &ArrayRef) -> ScalarBuffer<T> {
            let data = array.to_data();
            ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len())
        }
        fn converted<T: ArrowNativeType>(array: &ArrayRef, convert: impl Fn(T) -> i64) -> ScalarBuffer<i64> {
            stored::<T>(array).iter().map(|number| convert(*number)).collect()
        }
        let numbers = match array.data_type() {
            Arrow::Int8 => converted::<i8>(array, i64::from),
            Arrow::Int16 => converted::<i16>(array, i64::from),
            Arrow::Decimal128(..=18, _) => converted::<i128>(array, |number| number as i64),
            kind if kind.is_floating() => return None,
            kind if kind.primitive_width() == Some(4) => converted::<i32>(array, i64::from),
            kind if kind.primitive_width() == Some(8) => stored(array),
            _ => return None,
        };
        Some(move |at: usize| numbers[at])
    }
}

impl<'a> Argument<'a> for Items {
    fn reader(array: &'a ArrayRef) -> Option<impl Fn(usize) -> Self> {
        let offsets = offsets_of(array)?;
        let first = offsets[0];
        Some(move |at: usize| (offsets[at] - first) as usize..(offsets[at + 1] - first) as usize)
    }
}

impl<'a> Argument<'a> for Place {
    const TAKES_NULL: bool = true;

    fn reader(_: &'a ArrayRef) -> Option<impl Fn(usize) -> Self> {
        Some(Place)
    }
}

impl<'a, A: Argument<'a>> Argument<'a> for Option<A> {
    const TAKES_NULL: bool = true;

    fn reader(array: &'a ArrayRef) -> Option<impl Fn(usize) -> Self> {
        let (read, nulls) = (A::reader(array)?, array.logical_nulls());
        Some(move |at| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(at)).then(|| read(at)))
    }
}

impl<'a> Arguments<'a> for Row {
    const TAKE_NULL: &'static [bool] = &[];

    fn reader(_: &'a [Input]) -> Option<impl Fn(usize) -> Self> {
        Some(Row)
    }
}

impl<'a, A: Argument<'a>> Arguments<'a> for A {
    const TAKE_NULL: &'static [bool] = &[A::TAKES_NULL];

    fn reader(inputs: &'a [Input]) -> Option<impl Fn(usize) -> Self> {
        by_row::<A>(inputs.first()?)
    }
}

macro_rules! tuples {
    ($(($($kind:ident $position:tt),+))+) => {$(
        impl<'a, $($kind: Argument<'a>),+> Arguments<'a> for ($($kind,)+) {
            const TAKE_NULL: &'static [bool] = &[$($kind::TAKES_NULL),+];

            fn reader(inputs: &'a [Input]) -> Option<impl Fn(usize) -> Self> {
                let readers = ($(by_row::<$kind>(inputs.get($position)?)?,)+);
                Some(move |row| ($(readers.$position(row),)+))
            }
        }
    )+};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
}
