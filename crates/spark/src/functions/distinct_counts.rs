//! `approx_count_distinct`, by HyperLogLog++ (Heule, Nunkesser and Hall, 2013) over Spark's hashes.
//!
//! The estimate depends only on the set of values, so it is Spark's however the rows are split.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array};
use arrow::datatypes::Int64Type;
use datafusion::common::ScalarValue;
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::Accumulator;
use hyperloglog::HyperLogLog;
use siltstone_rules::DataType::{self, Double, Long};
use siltstone_rules::{Class, Error, Result};

use super::aggregates::Aggregation;
use super::fold::Keep;
use super::kept_values::{counted, list_of};
use super::{Call, Function};

use crate::expression::Typed;

const USUAL_DEVIATION: f64 = 0.05;
/// How many bits of a hash may pick a register.
const INDEX_BITS: std::ops::RangeInclusive<i64> = 4..=16;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("approx_count_distinct").arguments(1..=2).returns(Long).aggregate(approximate),
        Function::named("#estimate").takes([DataType::array(Long)]).planned_by(|call| {
            let count = call.by_row_with_nulls(Long, |row| {
                let registers: Vec<_> = row[0].items().iter().flat_map(|word| word.int().to_le_bytes()).collect();
                Ok((estimate(&registers).round() as i64).into())
            });
            Ok(count?.nullable_if(false))
        }),
    ]
}

fn approximate(all: Aggregation, call: Call) -> Result<Typed> {
    let call = call.or_default(1, Typed::literal(USUAL_DEVIATION, Double)?);
    if !matches!(call.type_of(1), Double | DataType::Decimal { .. }) || call.get(1).value().is_none() {
        let message = "the deviation of approx_count_distinct must be a constant such as 0.05";
        return Err(Error::new(Class::DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE, message));
    }
    let call = call.cast_one(1, &Double)?;
    let bits = (2.0 * (1.106 / call.required_constant(1)?.float()).ln() / 2_f64.ln()).ceil() as i64;
    if bits < *INDEX_BITS.start() {
        return Err(Error::new(
            Class::FAILED_FUNCTION_CALL,
            "the deviation of approx_count_distinct must lie between 0 and 0.39",
        ));
    }
    match call.apply("xxhash64", vec![call.get(0)]) {
        Ok(hash) if INDEX_BITS.contains(&bits) => {
            let present = Aggregation { distinct: false, ..all }.where_present(&call.get(0));
            call.apply("#estimate", vec![present.keep(Keep::Registers(bits as u8), hash)?])
        }
        // The exact count lies within any deviation.
        _ => Aggregation { distinct: true, ..all }.count(call.get(0)),
    }
}

/// For each value of a hash's first bits, the furthest place at which the rest had its first 1. Eight make a BIGINT.
#[derive(Debug)]
pub(super) struct Registers(Vec<u8>);

impl Registers {
    pub fn new(index_bits: u8) -> Self {
        Self(vec![0; 1 << index_bits])
    }

    fn add(&mut self, hash: u64) {
        let bits = self.0.len().ilog2();
        let register = &mut self.0[(hash >> (u64::BITS - bits)) as usize];
        *register = (*register).max(((hash << bits).leading_zeros().min(u64::BITS - bits) + 1) as u8);
    }
}

impl Accumulator for Registers {
    fn update_batch(&mut self, inputs: &[ArrayRef]) -> EngineResult<()> {
        counted(inputs)?.as_primitive::<Int64Type>().iter().flatten().for_each(|hash| self.add(hash.cast_unsigned()));
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> EngineResult<()> {
        for words in states[0].as_list::<i32>().iter().flatten() {
            let others = words.as_primitive::<Int64Type>().values().iter().flat_map(|word| word.to_le_bytes());
            self.0.iter_mut().zip(others).for_each(|(own, other)| *own = other.max(*own));
        }
        Ok(())
    }

    fn evaluate(&mut self) -> EngineResult<ScalarValue> {
        let words = self.0.as_chunks().0.iter().copied().map(i64::from_le_bytes);
        list_of(Arc::new(Int64Array::from_iter_values(words)), Long)
    }

    fn state(&mut self) -> EngineResult<Vec<ScalarValue>> {
        Ok(vec![self.evaluate()?])
    }

    fn size(&self) -> usize {
        size_of_val(self) + self.0.len()
    }
}

fn estimate(registers: &[u8]) -> f64 {
    let (size, empty) = (registers.len() as f64, registers.iter().filter(|place| **place == 0).count() as f64);
    let factor = match registers.len() {
        0 => return 0.0,
        16 => 0.673,
        32 => 0.697,
        64 => 0.709,
        _ => 0.7213 / (1.0 + 1.079 / size),
    };
    let raw = factor * size * size / registers.iter().map(|place| 0.5_f64.powi((*place).into())).sum::<f64>();
    match raw {
        _ if empty > 0.0 && raw <= 2.5 * size => size * (size / empty).ln(),
        _ if raw < 5.0 * size => without_bias(registers),
        _ => raw,
    }
}

/// The crate has the paper's tables of biases, but it uses them only where no register is empty. So it gets registers
/// with the same raw estimate: an empty one is traded for two that hold 1, and two alike for one that holds 1 less.
fn without_bias(registers: &[u8]) -> f64 {
    let mut holding = [0_usize; 256];
    registers.iter().for_each(|place| holding[usize::from(*place)] += 1);
    while holding[0] > 0
        && let Some(place) = (2..holding.len()).find(|place| holding[*place] >= 2)
    {
        (holding[0], holding[place]) = (holding[0] - 1, holding[place] - 2);
        holding[1] += 2;
        holding[place - 1] += 1;
    }
    let bits = registers.len().ilog2();
    // This is the error from which the crate works out so many bits.
    let mut counter = HyperLogLog::new_deterministic(1.04 / ((f64::from(bits) - 0.5) / 2.0).exp(), 0);
    let places = (0_u32..).zip(holding).skip(1).flat_map(|(place, count)| std::iter::repeat_n(place, count));
    for (index, place) in (0_u64..).zip(places) {
        counter.insert_by_hash_value(((1_u64 << 63).unbounded_shr(place - 1) >> bits << bits) | index);
    }
    counter.len()
}

#[cfg(test)]
mod tests {
    use twox_hash::XxHash64;

    use super::{INDEX_BITS, Registers, estimate};

    #[test]
    fn the_estimate_is_near_at_every_size() {
        for bits in INDEX_BITS {
            let (mut registers, size) = (Registers::new(bits as u8), 1_u64 << bits);
            for count in 1..=6 * size {
                registers.add(XxHash64::oneshot(42, &count.to_le_bytes()));
                if count % size == 0 {
                    let error = estimate(&registers.0) / count as f64 - 1.0;
                    assert!(error.abs() < 4.0 / (size as f64).sqrt(), "{bits} bits, {count} values: {error}");
                }
            }
        }
    }
}
