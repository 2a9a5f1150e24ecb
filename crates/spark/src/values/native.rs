//! Loops over arrays of plain numbers, for a rule that has no answer for some of them.
//!
//! The rule also sees what lies under a NULL, which keeps the loop tight. Only a row that failed is looked at again.

use std::sync::Arc;

use arrow::array::{Array, ArrayData, ArrayRef, AsArray, BooleanArray, BooleanBufferBuilder, make_array};
use arrow::buffer::{Buffer, NullBuffer, ScalarBuffer};
use arrow::datatypes::{ArrowNativeType, DataType as Arrow};
use siltstone_rules::{Error, Result};

use super::Value;

/// What a rule gives. It is narrowed to the array's type, which it already fits.
pub trait Native: Copy + Default {
    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, to: &Arrow) -> Result<ArrayRef>;
    fn value(self) -> Value;
}

/// What a rule takes: `i64` for integers and times, `f64` for both floats, and `i128` for decimals.
pub trait Number: ArrowNativeType {
    fn all_of(array: &dyn Array) -> Result<ScalarBuffer<Self>>;
}

impl Native for bool {
    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, _: &Arrow) -> Result<ArrayRef> {
        Ok(Arc::new(BooleanArray::new(values.into(), nulls)))
    }

    fn value(self) -> Value {
        Value::Bool(self)
    }
}

impl Native for i64 {
    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, to: &Arrow) -> Result<ArrayRef> {
        match to.primitive_width() {
            Some(1) => array_of(values.iter().map(|value| *value as i8).collect(), nulls, to),
            Some(2) => array_of(values.iter().map(|value| *value as i16).collect(), nulls, to),
            Some(4) => array_of(values.iter().map(|value| *value as i32).collect(), nulls, to),
            _ => array_of(values, nulls, to),
        }
    }

    fn value(self) -> Value {
        Value::Int(self)
    }
}

impl Native for f64 {
    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, to: &Arrow) -> Result<ArrayRef> {
        match to {
            Arrow::Float32 => array_of(values.iter().map(|value| *value as f32).collect(), nulls, to),
            _ => array_of(values, nulls, to),
        }
    }

    fn value(self) -> Value {
        Value::Float(self)
    }
}

impl Native for i128 {
    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, to: &Arrow) -> Result<ArrayRef> {
        array_of(values, nulls, to)
    }

    fn value(self) -> Value {
        Value::Decimal(self)
    }
}

impl Number for i64 {
    fn all_of(array: &dyn Array) -> Result<ScalarBuffer<Self>> {
        match (array.data_type(), array.data_type().primitive_width()) {
            (Arrow::Null, _) => Ok(vec![0; array.len()].into()),
            (Arrow::Boolean, _) => Ok(array.as_boolean().values().iter().map(Self::from).collect()),
            (_, Some(1)) => widened::<i8, _>(array),
            (_, Some(2)) => widened::<i16, _>(array),
            (_, Some(4)) => widened::<i32, _>(array),
            _ => stored(array),
        }
    }
}

impl Number for f64 {
    fn all_of(array: &dyn Array) -> Result<ScalarBuffer<Self>> {
        if *array.data_type() == Arrow::Float32 { widened::<f32, _>(array) } else { stored(array) }
    }
}

impl Number for i128 {
    fn all_of(array: &dyn Array) -> Result<ScalarBuffer<Self>> {
        match array.data_type() {
            Arrow::Decimal128(..) => stored(array),
            _ => Ok(i64::all_of(array)?.iter().map(|number| Self::from(*number)).collect()),
        }
    }
}

fn stored<T: ArrowNativeType>(array: &dyn Array) -> Result<ScalarBuffer<T>> {
    let data = array.to_data();
    match data.buffers() {
        [values] if data.data_type().primitive_width() == Some(size_of::<T>()) => {
            Ok(ScalarBuffer::new(values.clone(), data.offset(), data.len()))
        }
        _ => Err(Error::internal(format!("{} was read as another type", data.data_type()))),
    }
}

fn widened<T: ArrowNativeType, Wide: ArrowNativeType + From<T>>(array: &dyn Array) -> Result<ScalarBuffer<Wide>> {
    Ok(stored::<T>(array)?.iter().map(|number| Wide::from(*number)).collect())
}

fn array_of<T: ArrowNativeType>(values: Vec<T>, nulls: Option<NullBuffer>, to: &Arrow) -> Result<ArrayRef> {
    let data = ArrayData::builder(to.clone()).len(values.len()).nulls(nulls).add_buffer(Buffer::from_vec(values));
    Ok(make_array(data.build().map_err(Error::wrap)?))
}

/// A rule's answers for a batch.
pub struct Answers<T> {
    values: Vec<T>,
    failed_rows: Vec<usize>,
}

impl<T: Native> Answers<T> {
    #[inline]
    pub fn of(answers: impl Iterator<Item = Option<T>>) -> Self {
        let mut failed_rows = Vec::new();
        let values = answers.enumerate().map(|(row, answer)| {
            answer.unwrap_or_else(|| {
                failed_rows.push(row);
                T::default()
            })
        });
        Self { values: values.collect(), failed_rows }
    }

    /// A row without an answer is NULL, unless `refusal` has an error for it.
    pub fn finish(
        self,
        nulls: Option<NullBuffer>,
        to: &Arrow,
        refusal: &dyn Fn(usize) -> Option<Error>,
    ) -> Result<ArrayRef> {
        if self.failed_rows.is_empty() {
            return T::array(self.values, nulls, to);
        }
        let mut present = BooleanBufferBuilder::new(self.values.len());
        match &nulls {
            Some(nulls) => present.append_buffer(nulls.inner()),
            None => present.append_n(self.values.len(), true),
        }
        for row in self.failed_rows {
            if let Some(error) = present.get_bit(row).then(|| refusal(row)).flatten() {
                return Err(error);
            }
            present.set_bit(row, false);
        }
        T::array(self.values, Some(present.finish().into()), to)
    }
}

/// The rule's answer for each number. See [`Answers::finish`].
pub fn map_numbers<A: Number, T: Native>(
    array: &dyn Array,
    to: &Arrow,
    rule: impl Fn(A) -> Option<T>,
    refusal: &dyn Fn(A) -> Option<Error>,
) -> Result<ArrayRef> {
    let numbers = A::all_of(array)?;
    let answers = Answers::of(numbers.iter().map(|number| rule(*number)));
    answers.finish(array.logical_nulls(), to, &|row| refusal(numbers[row]))
}

/// The rule's answer for each pair of numbers. See [`Answers::finish`].
pub fn map_pairs<A: Number, T: Native>(
    [left, right]: &[ArrayRef; 2],
    to: &Arrow,
    rule: impl Fn(A, A) -> Option<T>,
    refusal: &dyn Fn(A, A) -> Option<Error>,
) -> Result<ArrayRef> {
    let nulls = NullBuffer::union(left.logical_nulls().as_ref(), right.logical_nulls().as_ref());
    let (left, right) = (A::all_of(left)?, A::all_of(right)?);
    let answers = Answers::of(left.iter().zip(right.iter()).map(|(left, right)| rule(*left, *right)));
    answers.finish(nulls, to, &|row| refusal(left[row], right[row]))
}

/// How many bits an integer, date, timestamp or interval type has.
pub fn bits_of(data_type: &Arrow) -> u32 {
    data_type.primitive_width().map_or(64, |bytes| bytes as u32 * 8)
}

/// The number's lowest bits, as Java narrows an integer.
#[inline]
pub fn wrapped(number: i64, bits: u32) -> i64 {
    number << (64 - bits) >> (64 - bits)
}

/// The number, if an integer of so many bits holds it.
#[inline]
pub fn within(number: i128, bits: u32) -> Option<i64> {
    Some(wrapped(number as i64, bits)).filter(|narrow| i128::from(*narrow) == number)
}
