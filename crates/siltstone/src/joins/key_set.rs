//! The keys of a join's left side, as a condition that is cheap to test. It may let other values pass too.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array};
use arrow::buffer::{BooleanBuffer, Buffer};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, FieldRef, Int64Type, Schema};
use datafusion::common::ScalarValue;
use datafusion::common::hash_utils::{QualityRandomState, create_hashes};
use datafusion::error::Result;
use datafusion::logical_expr::{ColumnarValue, Operator, Volatility, create_udf};
use datafusion::physical_expr::expressions::{BinaryExpr, Column, in_list, lit};
use datafusion::physical_expr::{ScalarFunctionExpr, conjunction};

use super::Expression;

/// So few keys are also listed, and a scan can then skip what lies between them.
const MOST_LISTED: usize = 64;
/// So many bits stay in a core's cache, however few of them are set.
const CACHED_BITS: u64 = 1 << 23;
/// A bit for each number is tested several times as fast as a hash, so it may take as much as the join's row does.
const MOST_BITS_PER_KEY: u64 = 512;
/// Odd, and with well-mixed bits: 2 to the 64 over the golden ratio.
const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;

fn is_countable(kind: &DataType) -> bool {
    kind.is_signed_integer() || matches!(kind, DataType::Date32 | DataType::Timestamp(..))
}

/// Floats are left out, since the bounds of a file may hide NaN.
pub(super) fn takes(kind: &DataType) -> bool {
    is_countable(kind) || matches!(kind, DataType::Utf8 | DataType::Binary | DataType::Decimal128(..))
}

/// Each value itself if it is a whole number, and else its hash.
fn numbers_of(values: &ArrayRef) -> Result<Int64Array> {
    if is_countable(values.data_type()) {
        return Ok(cast(values, &DataType::Int64)?.as_primitive::<Int64Type>().clone());
    }
    let mut hashes = vec![0_u64; values.len()];
    create_hashes([values], &QualityRandomState::with_seed(0), &mut hashes)?;
    Ok(Int64Array::new(hashes.into_iter().map(u64::cast_signed).collect(), values.logical_nulls()))
}

/// The keys that have come so far.
#[derive(Debug, Default)]
pub(super) struct Keys {
    numbers: Vec<i64>,
    /// All of them, for as long as they are few.
    listed: Vec<ScalarValue>,
}

impl Keys {
    pub fn count(&self) -> usize {
        self.numbers.len()
    }

    pub fn add(&mut self, values: &ArrayRef) -> Result<()> {
        self.numbers.extend(numbers_of(values)?.iter().flatten());
        if self.count() <= MOST_LISTED {
            for row in (0..values.len()).filter(|row| values.is_valid(*row)) {
                self.listed.push(ScalarValue::try_from_array(values, row)?);
            }
        }
        Ok(())
    }

    /// The condition on a table that has this column alone, and about how many distinct keys meet it. It takes up to
    /// `room` bytes.
    pub fn condition(&self, field: &FieldRef, room: usize) -> Result<(Expression, usize)> {
        let (Some(&least), Some(&greatest)) = (self.numbers.iter().min(), self.numbers.iter().max()) else {
            return Ok((lit(false), 0));
        };
        let (column, kind): (Expression, _) = (Arc::new(Column::new(field.name(), 0)), field.data_type());
        let (bits, distinct) = Bits::of(&self.numbers, least, greatest, room);
        let mut parts = vec![bits.into_test(column.clone(), kind)];
        if self.count() <= MOST_LISTED {
            let listed = self.listed.iter().cloned().map(lit).collect();
            parts.push(in_list(column, listed, &false, &Schema::new(vec![field.clone()]))?);
        } else if is_countable(kind) {
            for (operator, bound) in [(Operator::GtEq, least), (Operator::LtEq, greatest)] {
                let bound = lit(ScalarValue::Int64(Some(bound)).cast_to(kind)?);
                parts.push(Arc::new(BinaryExpr::new(column.clone(), operator, bound)));
            }
        }
        Ok((conjunction(parts), distinct))
    }
}

/// Where the numbers lie close together, one bit for each from the least on. Otherwise a Bloom filter, in which all the
/// bits of a number are in one word.
struct Bits {
    words: Vec<u64>,
    least: Option<i64>,
}

fn exact_place(number: i64, least: i64) -> (usize, u64) {
    let offset = number.wrapping_sub(least).cast_unsigned();
    (usize::try_from(offset / 64).unwrap_or(usize::MAX), 1 << (offset % 64))
}

/// Words with four bits set, or seldom fewer. To look one up is quicker than to make it.
static PATTERNS: [u64; 1024] = {
    let (mut patterns, mut seed, mut at) = ([0_u64; 1024], MIXER, 0);
    while at < 4 * 1024 {
        seed = (seed ^ (seed >> 29)).wrapping_mul(MIXER);
        patterns[at / 4] |= 1 << (seed >> 58);
        at += 1;
    }
    patterns
};

/// The hash is taken as a fraction of the words. What is left of it picks the pattern.
fn hashed_place(number: i64, words: usize) -> (usize, u64) {
    let hash = number.cast_unsigned().wrapping_mul(MIXER);
    let place = u128::from((hash ^ (hash >> 32)).wrapping_mul(MIXER)) * words as u128;
    ((place >> 64) as usize, PATTERNS[(place as u64 >> 54) as usize])
}

fn marked(numbers: &[i64], is_marked: impl Fn(i64) -> bool) -> BooleanBuffer {
    let word = |some: &[i64]| some.iter().rev().fold(0_u64, |word, number| (word << 1) | u64::from(is_marked(*number)));
    let words: Vec<u64> = numbers.chunks(64).map(|some| word(some).to_le()).collect();
    BooleanBuffer::new(Buffer::from_vec(words), 0, numbers.len())
}

impl Bits {
    /// The set, and about how many distinct numbers it has.
    fn of(numbers: &[i64], least: i64, greatest: i64, room: usize) -> (Self, usize) {
        let span = greatest.abs_diff(least);
        let most_bits = (MOST_BITS_PER_KEY * numbers.len() as u64).min((room as u64).saturating_mul(8));
        let least = (span < CACHED_BITS.max(most_bits)).then_some(least);
        let count = if least.is_some() { span as usize / 64 + 1 } else { (numbers.len() / 4).next_power_of_two() };
        let (mut words, mut distinct) = (vec![0_u64; count], 0);
        for &number in numbers {
            let (word, bits) = least.map_or_else(|| hashed_place(number, count), |least| exact_place(number, least));
            distinct += usize::from(words[word] & bits != bits);
            words[word] |= bits;
        }
        (Self { words, least }, distinct)
    }

    fn contains(&self, numbers: &[i64]) -> BooleanBuffer {
        let words = self.words.as_slice();
        let has = |(word, bits): (usize, u64)| words.get(word).is_some_and(|word| word & bits == bits);
        match self.least {
            Some(least) => marked(numbers, |number| has(exact_place(number, least))),
            None => marked(numbers, |number| has(hashed_place(number, words.len()))),
        }
    }

    fn into_test(self, column: Expression, kind: &DataType) -> Expression {
        const NAME: &str = "among_join_keys";
        let test = move |arguments: &[ColumnarValue]| -> Result<ColumnarValue> {
            let numbers = numbers_of(&ColumnarValue::values_to_arrays(arguments)?[0])?;
            let found = BooleanArray::new(self.contains(numbers.values()), numbers.nulls().cloned());
            Ok(ColumnarValue::Array(Arc::new(found)))
        };
        let function = create_udf(NAME, vec![kind.clone()], DataType::Boolean, Volatility::Immutable, Arc::new(test));
        let result = Field::new("", DataType::Boolean, true);
        Arc::new(ScalarFunctionExpr::new(NAME, function.into(), vec![column], result.into(), Arc::default()))
    }
}
