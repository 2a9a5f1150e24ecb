//! Arithmetic on decimals, by Spark's rules for precision and scale. Each row takes the narrowest integers that do.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;
use arrow::datatypes::i256;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{Class, DataType, Error, Result};

use super::Typed;
use super::arithmetic::Operation::{self, Add, Divide, Multiply, PositiveRemainder, Quotient, Remainder, Subtract};
use super::arithmetic::Overflow;
use super::kernel::{Input, Kernel, both};
use super::maker::Maker;
use crate::context::Context;
use crate::errors::overflow;
use crate::values::decimal::{self, Exact, MAX_PRECISION};
use crate::values::native::{Native, Number, map_pairs};
use crate::values::small_decimals;
use crate::values::unscaled::{Rounding, Unscaled, divide, fits, shifted};

/// The places that a decimal result keeps when its whole digits need the room.
const LEAST_SCALE: u8 = 6;

pub(super) fn apply(
    operation: Operation,
    overflow: Overflow,
    [left, right]: [Typed; 2],
    common: &DataType,
    context: &Context,
) -> Result<Typed> {
    let (left, right) = (as_decimal(left, common, context)?, as_decimal(right, common, context)?);
    let shape = |side: &Typed| decimal::shape(&side.data_type).unwrap_or_default();
    let ((p1, s1), (p2, s2)) = (shape(&left), shape(&right));
    let (precision, scale) = match operation {
        Add | Subtract => ((p1 - s1).max(p2 - s2) + s1.max(s2) + 1, s1.max(s2)),
        Multiply => (p1 + p2 + 1, s1 + s2),
        Divide => (p1 - s1 + s2 + LEAST_SCALE.max(s1 + p2 + 1), LEAST_SCALE.max(s1 + p2 + 1)),
        Remainder | PositiveRemainder => ((p1 - s1).min(p2 - s2) + s1.max(s2), s1.max(s2)),
        Quotient => (MAX_PRECISION, 0),
    };
    let exact = decimal::keeping_whole_digits(precision, scale, LEAST_SCALE);
    let rule = DecimalRule::new(operation, [s1, s2], &exact);
    let result = if operation == Quotient { DataType::Long } else { exact };
    let behaviour = overflow.behaviour(!operation.divides() && precision <= MAX_PRECISION);
    let maker = Maker::Arithmetic(operation, overflow, *context);
    let kernel = Kernel::new(operation.symbol(), maker, result.clone(), behaviour, move |inputs, rows| {
        rule.over(inputs, rows, overflow, &result)
    });
    Ok(kernel.variant(overflow).call(vec![left, right]).nullable_if(true))
}

/// An operation on two decimals, with the places by which each number moves.
#[derive(Clone, Copy)]
pub(crate) struct DecimalRule {
    operation: Operation,
    left_shift: i32,
    right_shift: i32,
    result_shift: i32,
    precision: u8,
}

impl DecimalRule {
    pub fn new(operation: Operation, scales: [u8; 2], result: &DataType) -> Self {
        let (precision, scale) = decimal::shape(result).unwrap_or_default();
        let ([s1, s2], scale) = (scales.map(i32::from), i32::from(scale));
        let aligned = s1.max(s2);
        let (left_shift, right_shift, result_shift) = match operation {
            Multiply => (0, 0, scale - s1 - s2),
            Divide => ((scale + s2 - s1).max(0), (s1 - s2 - scale).max(0), 0),
            Quotient => (aligned - s1, aligned - s2, 0),
            _ => (aligned - s1, aligned - s2, scale - aligned),
        };
        Self { operation, left_shift, right_shift, result_shift, precision }
    }

    /// The unscaled result, unless the divisor is zero or the result has too many digits.
    #[inline(always)]
    pub fn apply(self, left: i128, right: i128) -> Option<i128> {
        let result = self.in_width::<i64>(left, right).or_else(|| self.in_more_bits(left, right))?;
        fits(result, self.precision).then_some(result)
    }

    #[inline(never)]
    fn in_more_bits(self, left: i128, right: i128) -> Option<i128> {
        self.in_width::<i128>(left, right).or_else(|| self.in_width::<i256>(left, right))
    }

    #[inline(always)]
    fn in_width<N: Unscaled>(self, left: i128, right: i128) -> Option<i128> {
        let a = shifted(N::try_from(left).ok()?, self.left_shift, Rounding::Down)?;
        let b = shifted(N::try_from(right).ok()?, self.right_shift, Rounding::Down)?;
        let exact = match self.operation {
            Add => a.checked_add(&b)?,
            Subtract => a.checked_sub(&b)?,
            Multiply => a.checked_mul(&b)?,
            Divide => divide(a, b, Rounding::HalfUp)?,
            Quotient => a.checked_div(&b)?,
            Remainder => a.checked_rem(&b)?,
            PositiveRemainder => match a.checked_rem(&b)? {
                rest if rest.is_negative() => rest.checked_add(&b)?.checked_rem(&b)?,
                rest => rest,
            },
        };
        shifted(exact, self.result_shift, Rounding::HalfUp)?.stored()
    }

    /// The results for a batch, unless a row needs a closer look.
    fn over_small(self, left: &[i128], right: &[i128]) -> Option<Vec<i128>> {
        let Self { operation, left_shift, right_shift, result_shift, precision } = self;
        let digits = if result_shift == 0 { precision } else { MAX_PRECISION };
        let exact = match operation {
            Add => small_decimals::sums(left, right, [left_shift, right_shift], 1, digits),
            Subtract => small_decimals::sums(left, right, [left_shift, right_shift], -1, digits),
            Multiply => small_decimals::products(left, right, digits),
            Divide if right_shift == 0 => small_decimals::quotients(left, right, left_shift, digits),
            _ => None,
        };
        if result_shift == 0 { exact } else { small_decimals::rescaled(&exact?, result_shift, precision) }
    }

    pub fn over(self, inputs: &[Input], rows: usize, on_overflow: Overflow, result: &DataType) -> Result<ArrayRef> {
        let (to, [left, right]) = (&to_arrow_type(result), [&inputs[0].array, &inputs[1].array]);
        if inputs.iter().all(|input| input.array.len() == rows || input.array.logical_null_count() == 0)
            && let Some(results) = self.over_small(&i128::all_of(left)?, &i128::all_of(right)?)
        {
            let [of_left, of_right] = [left, right].map(|side| side.logical_nulls().filter(|_| side.len() == rows));
            return i128::array(results, NullBuffer::union(of_left.as_ref(), of_right.as_ref()), to);
        }
        let operands = &both(inputs, rows)?;
        let refusal = &|_, divisor: i128| {
            on_overflow.refusal(|| match self.operation {
                operation if operation.divides() && divisor == 0 => operation.by_zero(),
                Quotient => overflow("a quotient"),
                _ => too_many_digits(result),
            })
        };
        match self.operation {
            Quotient => map_pairs(operands, to, |a, b| on_overflow.narrow(self.apply(a, b)?, 64), refusal),
            _ => map_pairs(operands, to, |a, b| self.apply(a, b), refusal),
        }
    }
}

pub(crate) fn too_many_digits(result: &DataType) -> Error {
    Error::new(Class::NUMERIC_VALUE_OUT_OF_RANGE__WITH_SUGGESTION, format!("a result has too many digits for {result}"))
        .with_help("cast an operand to DOUBLE, or to a DECIMAL with fewer places")
}

/// An integer literal counts for its own digits, and any other integer for those of its type.
fn as_decimal(value: Typed, common: &DataType, context: &Context) -> Result<Typed> {
    let (precision, scale) = match value.value().filter(|_| value.is_written_literal && value.data_type.is_integral()) {
        Some(number) if value.data_type != DataType::Byte => (Exact::new(number.unscaled(), 0).digits() as u8, 0),
        _ => decimal::shape(&value.data_type).or(decimal::shape(common)).unwrap_or_default(),
    };
    value.converted(&DataType::Decimal { precision, scale }, context)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_width_gives_the_answer_of_the_widest_or_none() {
        let limits = [i64::MAX.into(), i64::MIN.into(), 10_i128.pow(38) - 1, 1 - 10_i128.pow(38)];
        let numbers = [&[0, 1, -1, 5, -15, 3_037_000_500, 10_i128.pow(18), -10_i128.pow(19)][..], &limits].concat();
        for operation in [Add, Subtract, Multiply, Divide, Quotient, Remainder, PositiveRemainder] {
            for (scales, scale) in [([0, 0], 0), ([2, 7], 6), ([38, 1], 6), ([19, 19], 37)] {
                let rule = DecimalRule::new(operation, scales, &decimal::bounded(38, scale));
                for (a, b) in numbers.iter().flat_map(|a| numbers.iter().map(move |b| (*a, *b))) {
                    let widest = rule.in_width::<i256>(a, b).filter(|result| fits(*result, 38));
                    assert_eq!(rule.apply(a, b), widest, "{a} {operation:?} {b} at {scales:?}");
                    assert!(rule.over_small(&[a], &[b]).is_none_or(|small| Some(small[0]) == widest), "{a} {b}");
                }
            }
        }
    }
}
