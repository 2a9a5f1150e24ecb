//! Sums and averages. DataFusion's sums wrap around, so an exact one is made in a type that it cannot overflow.

use std::sync::Arc;

use arrow::array::{Array, AsArray};
use arrow::datatypes::{DataType as Arrow, Decimal128Type, Decimal256Type, i256};
use datafusion::functions_aggregate::{average, sum};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType::{self, Decimal, Double, Long};
use siltstone_rules::Result;

use super::aggregates::Aggregation;
use super::{Call, Function, exact_sum, running_sum};
use crate::errors::overflow;
use crate::expression::Typed;
use crate::expression::arithmetic::{Operation, Overflow};
use crate::expression::decimals::DecimalRule;
use crate::expression::kernel::{Behaviour, Kernel};
use crate::expression::maker::Maker;
use crate::time::interval::{DAY_TO_SECOND, YEAR_TO_MONTH, counts_months};
use crate::values::decimal;
use crate::values::native::{Answers, Native, Number, within};
use crate::values::unscaled::fits;

/// It takes 10^14 numbers of so many digits to overflow 128 bits.
const MOST_NARROW_DIGITS: u8 = 24;

pub(super) fn functions() -> Vec<Function> {
    let of_one = |name| Function::named(name).arguments(1..=1);
    vec![
        of_one("sum").aggregate(|all, call| all.sum(Overflow::of(call.context()), call)),
        of_one("try_sum").aggregate(|all, call| all.sum(Overflow::GivesNull, call)),
        of_one("avg").alias("mean").aggregate(|all, call| all.average(Overflow::of(call.context()), call)),
        of_one("try_avg").aggregate(|all, call| all.average(Overflow::GivesNull, call)),
    ]
}

impl Aggregation<'_> {
    fn sum(&self, overflow: Overflow, call: Call) -> Result<Typed> {
        match call.type_of(0) {
            kind if kind.is_integral() || matches!(kind, Decimal { .. }) => self.exact_sum(call.get(0), overflow),
            kind @ DataType::Interval { .. } => {
                // Intervals never wrap around.
                let overflow = if overflow == Overflow::Wraps { Overflow::Fails } else { overflow };
                let unit = Typed::literal(1_i64, if counts_months(&kind) { YEAR_TO_MONTH } else { DAY_TO_SECOND })?;
                let units =
                    self.exact_sum(Operation::Quotient.apply(call.get(0), unit.clone(), call.context())?, overflow)?;
                let total = match overflow {
                    Overflow::GivesNull => call.apply("try_multiply", vec![unit, units])?,
                    _ => Operation::Multiply.apply(unit, units, call.context())?,
                };
                total.converted(&kind, call.context())
            }
            _ => self.real_sum(as_double(call)?),
        }
    }

    pub(super) fn average(&self, overflow: Overflow, call: Call) -> Result<Typed> {
        let value = call.get(0);
        match call.type_of(0) {
            Decimal { precision, scale } => {
                let (sum, count) = (self.exact_sum(value.clone(), overflow)?, self.count(value)?);
                Ok(average_of(sum, count, decimal::bounded(precision + 4, scale + 4), overflow))
            }
            DataType::Interval { .. } => {
                Operation::Divide.apply(self.sum(overflow, call)?, self.count(value)?, &self.builder.context)
            }
            _ if self.distinct => self.compute(average::avg_udaf(), vec![as_double(call)?], Double),
            kind => {
                let term = as_double(call)?;
                // Text may become NULL, and a number is counted without its cast.
                let count = self.count(if kind.is_numeric() { value } else { term.clone() })?;
                Operation::Divide.apply_with(Overflow::GivesNull, self.real_sum(term)?, count, &self.builder.context)
            }
        }
    }

    fn real_sum(&self, term: Typed) -> Result<Typed> {
        self.compute(if self.distinct { sum::sum_udaf() } else { running_sum::function() }, vec![term], Double)
    }

    fn exact_sum(&self, value: Typed, overflow: Overflow) -> Result<Typed> {
        let context = &self.builder.context;
        let result = match value.data_type {
            Decimal { precision, scale } => decimal::bounded(precision + 10, scale),
            Long if overflow != Overflow::Wraps => Long,
            _ => return self.compute(sum::sum_udaf(), vec![value.converted(&Long, context)?], Long),
        };
        let (function, term) = match value.data_type {
            Decimal { precision: ..=MOST_NARROW_DIGITS, .. } => (sum::sum_udaf(), value),
            _ if !self.distinct => (exact_sum::function(), value),
            Long => (sum::sum_udaf(), value.converted(&decimal::bounded(20, 0), context)?),
            _ => (sum::sum_udaf(), widened(value)),
        };
        Ok(self.builder.input(narrowed(self.compute(function, vec![term], result)?, overflow)))
    }
}

/// A TIMESTAMP is summed as its seconds since 1970.
fn as_double(call: Call) -> Result<Typed> {
    match call.type_of(0) {
        DataType::Timestamp => call.get(0).converted(&Double, call.context()),
        _ => Ok(call.cast(&[Double])?.get(0)),
    }
}

/// A decimal in 256 bits. Arrow's cast would multiply each by one.
pub(crate) fn widened(term: Typed) -> Typed {
    let wide = Arrow::Decimal256(60, decimal::scale_of(&term.data_type).cast_signed());
    let layout = wide.clone();
    let kernel = Kernel::new("widen", Maker::Widen, term.data_type.clone(), Behaviour::Infallible, move |inputs, _| {
        let terms = inputs[0].array.as_primitive::<Decimal128Type>();
        Ok(Arc::new(terms.unary::<_, Decimal256Type>(i256::from_i128).with_data_type(wide.clone())))
    });
    kernel.laid_out_as(layout).call(vec![term])
}

/// A sum that was made in a wider decimal, in its own type.
pub(crate) fn narrowed(total: Typed, on_overflow: Overflow) -> Typed {
    fn fitted<T: Native>(totals: &dyn Array, fit: impl Fn(i128) -> Option<T>) -> Result<Answers<T>> {
        Ok(match totals.as_primitive_opt::<Decimal256Type>() {
            Some(wide) => Answers::of(wide.values().iter().map(|total| fit(total.to_i128()?))),
            None => Answers::of(i128::all_of(totals)?.iter().map(|total| fit(*total))),
        })
    }
    let (result, maker) = (total.data_type.clone(), Maker::Narrow(on_overflow));
    let kernel = Kernel::new("narrow", maker, result.clone(), Behaviour::Infallible, move |inputs, _| {
        let (totals, to) = (&inputs[0].array, &to_arrow_type(&result));
        let (nulls, refusal) = (totals.nulls().cloned(), &|_| on_overflow.refusal(|| overflow("a sum")));
        match result {
            Decimal { precision, .. } => {
                fitted(totals, |total| fits(total, precision).then_some(total))?.finish(nulls, to, refusal)
            }
            _ => fitted(totals, |total| within(total, 64))?.finish(nulls, to, refusal),
        }
    });
    kernel.variant(on_overflow).call(vec![total])
}

pub(crate) fn average_of(sum: Typed, count: Typed, result: DataType, overflow: Overflow) -> Typed {
    let rule = DecimalRule::new(Operation::Divide, [decimal::scale_of(&sum.data_type), 0], &result);
    let maker = Maker::Average(result.clone(), overflow);
    let kernel = Kernel::new("avg", maker, result.clone(), overflow.behaviour(false), move |inputs, rows| {
        rule.over(inputs, rows, overflow, &result)
    });
    kernel.variant(overflow).call(vec![sum, count])
}
