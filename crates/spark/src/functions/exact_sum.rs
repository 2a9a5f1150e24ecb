//! The sum of BIGINTs or of large decimals, in a type that it cannot overflow. The terms are read as they are stored.

use std::sync::{Arc, LazyLock};

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Decimal128Array, Decimal256Array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{DataType as Arrow, Decimal128Type, Decimal256Type, Int64Type, i256};
use datafusion::common::{ScalarValue, internal_err};
use datafusion::error::Result;
use datafusion::logical_expr::function::AccumulatorArgs;
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, EmitTo, GroupsAccumulator, Signature, Volatility,
};

/// It takes no DISTINCT. BIGINTs give a decimal of 128 bits, and decimals one of 256.
pub(super) fn function() -> Arc<AggregateUDF> {
    static ONLY: LazyLock<Arc<AggregateUDF>> =
        LazyLock::new(|| Arc::new(ExactSum(Signature::any(1, Volatility::Immutable)).into()));
    ONLY.clone()
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct ExactSum(Signature);

impl AggregateUDFImpl for ExactSum {
    fn name(&self) -> &str {
        "exact sum"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, terms: &[Arrow]) -> Result<Arrow> {
        match terms {
            [Arrow::Int64] => Ok(Arrow::Decimal128(38, 0)),
            [Arrow::Decimal128(_, scale)] => Ok(Arrow::Decimal256(76, *scale)),
            _ => internal_err!("an exact sum got {terms:?}"),
        }
    }

    fn accumulator(&self, call: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(Total { result: call.return_field.data_type().clone(), sum: i256::ZERO, terms: 0 }))
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs) -> bool {
        true
    }

    fn create_groups_accumulator(&self, call: AccumulatorArgs) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(Box::new(Totals::new(call.return_field.data_type().clone())))
    }
}

/// Calls `add` with the row and the value of each term or partial sum that is present. A value is its lowest 128 bits,
/// signed, and so many times 2^128.
#[inline(always)]
fn each_term(terms: &dyn Array, present: Option<&NullBuffer>, mut add: impl FnMut(usize, i128, i64)) {
    #[inline(always)]
    fn each<T: Copy>(values: &[T], present: Option<&NullBuffer>, mut visit: impl FnMut(usize, T)) {
        match present.filter(|present| present.null_count() > 0) {
            None => {
                for (row, value) in values.iter().enumerate() {
                    visit(row, *value);
                }
            }
            Some(present) => present.valid_indices().for_each(|row| visit(row, values[row])),
        }
    }
    if let Some(terms) = terms.as_primitive_opt::<Int64Type>() {
        each(&terms.values()[..], present, |row, term| add(row, i128::from(term), 0));
    } else if let Some(terms) = terms.as_primitive_opt::<Decimal128Type>() {
        each(&terms.values()[..], present, |row, term| add(row, term, 0));
    } else {
        each(&terms.as_primitive::<Decimal256Type>().values()[..], present, |row, term| {
            let (low, high) = term.to_parts();
            add(row, low.cast_signed(), high as i64 + i64::from(low.cast_signed() < 0));
        });
    }
}

/// Adds to the lowest 128 bits, and gives what is carried beyond them.
#[inline(always)]
fn add_with_carry(sum: &mut i128, term: i128) -> i64 {
    let (wrapped, has_overflowed) = sum.overflowing_add(term);
    *sum = wrapped;
    if has_overflowed { term.signum() as i64 } else { 0 }
}

fn joined(low: i128, carry: i64) -> i256 {
    i256::from_i128(low).wrapping_add(i256::from_parts(0, carry.into()))
}

/// Of all rows, or of a window's frame.
#[derive(Debug)]
struct Total {
    result: Arrow,
    sum: i256,
    terms: usize,
}

fn sum_of(terms: &dyn Array) -> i256 {
    let (mut sum, mut carry) = (0, 0);
    each_term(terms, terms.nulls(), |_, low, high| carry += high + add_with_carry(&mut sum, low));
    joined(sum, carry)
}

impl Accumulator for Total {
    fn update_batch(&mut self, inputs: &[ArrayRef]) -> Result<()> {
        self.sum = self.sum.wrapping_add(sum_of(inputs[0].as_ref()));
        self.terms += inputs[0].len() - inputs[0].null_count();
        Ok(())
    }

    fn retract_batch(&mut self, inputs: &[ArrayRef]) -> Result<()> {
        self.sum = self.sum.wrapping_sub(sum_of(inputs[0].as_ref()));
        self.terms -= inputs[0].len() - inputs[0].null_count();
        Ok(())
    }

    fn supports_retract_batch(&self) -> bool {
        true
    }

    fn merge_batch(&mut self, totals: &[ArrayRef]) -> Result<()> {
        self.update_batch(totals)
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let sum = (self.terms > 0).then_some(self.sum);
        Ok(match self.result {
            Arrow::Decimal256(precision, scale) => ScalarValue::Decimal256(sum, precision, scale),
            _ => ScalarValue::Decimal128(sum.map(|sum| sum.as_i128()), 38, 0),
        })
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(vec![self.evaluate()?])
    }

    fn size(&self) -> usize {
        size_of_val(self)
    }
}

/// Of each group.
struct Totals {
    result: Arrow,
    sums: Vec<i128>,
    has_term: Vec<bool>,
    /// It stays empty until a sum passes 128 bits.
    carries: Vec<i64>,
}

impl Totals {
    fn new(result: Arrow) -> Self {
        Self { result, sums: Vec::new(), has_term: Vec::new(), carries: Vec::new() }
    }
}

#[cold]
fn note_carry(carries: &mut Vec<i64>, group: usize, carry: i64) {
    carries.resize(carries.len().max(group + 1), 0);
    carries[group] += carry;
}

impl GroupsAccumulator for Totals {
    fn update_batch(
        &mut self,
        inputs: &[ArrayRef],
        groups: &[usize],
        counted: Option<&BooleanArray>,
        group_count: usize,
    ) -> Result<()> {
        self.sums.resize(group_count, 0);
        self.has_term.resize(group_count, false);
        let counted = counted.and_then(|it| NullBuffer::union(Some(&NullBuffer::new(it.values().clone())), it.nulls()));
        let present = NullBuffer::union(inputs[0].nulls(), counted.as_ref());
        let (sums, has_term, carries) = (&mut self.sums[..], &mut self.has_term[..], &mut self.carries);
        each_term(
            inputs[0].as_ref(),
            present.as_ref(),
            #[inline(always)]
            move |row, low, high| {
                let group = groups[row];
                let carry = high + add_with_carry(&mut sums[group], low);
                has_term[group] = true;
                if carry != 0 {
                    note_carry(carries, group, carry);
                }
            },
        );
        Ok(())
    }

    fn merge_batch(&mut self, totals: &[ArrayRef], groups: &[usize], group_count: usize) -> Result<()> {
        self.update_batch(totals, groups, None, group_count)
    }

    fn evaluate(&mut self, groups: EmitTo) -> Result<ArrayRef> {
        let (sums, nulls) =
            (groups.take_needed(&mut self.sums), NullBuffer::from(groups.take_needed(&mut self.has_term)));
        let (nulls, result) = (Some(nulls).filter(|nulls| nulls.null_count() > 0), self.result.clone());
        if let Arrow::Decimal128(..) = result {
            return Ok(Arc::new(Decimal128Array::new(sums.into(), nulls).with_data_type(result)));
        }
        let carries = self.carries.drain(..sums.len().min(self.carries.len())).chain(std::iter::repeat(0));
        let sums: Vec<i256> = sums.into_iter().zip(carries).map(|(low, carry)| joined(low, carry)).collect();
        Ok(Arc::new(Decimal256Array::new(sums.into(), nulls).with_data_type(result)))
    }

    fn state(&mut self, groups: EmitTo) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.evaluate(groups)?])
    }

    fn convert_to_state(&self, inputs: &[ArrayRef], counted: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        let (mut each_row, rows) = (Self::new(self.result.clone()), inputs[0].len());
        each_row.update_batch(inputs, &(0..rows).collect::<Vec<_>>(), counted, rows)?;
        each_row.state(EmitTo::All)
    }

    fn size(&self) -> usize {
        self.sums.capacity() * size_of::<i128>() + self.has_term.capacity() + self.carries.capacity() * size_of::<i64>()
    }
}
