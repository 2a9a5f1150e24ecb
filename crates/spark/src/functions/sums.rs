//! Sums and averages, which never wrap around.

use arrow::array::AsArray;
use arrow::datatypes::{DataType as Arrow, Decimal256Type};
use datafusion::functions_aggregate::{average, sum};
use datafusion::logical_expr::expr_fn;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType::{self, Decimal, Long};
use siltstone_rules::Result;

use super::aggregates::Aggregation;
use super::{Call, Function};
use crate::errors::overflow;
use crate::expression::Typed;
use crate::expression::arithmetic::Operation;
use crate::expression::kernel::{Behaviour, Kernel, row_by_row};
use crate::expression::maker::Maker;
use crate::time::interval::{DAY_TO_SECOND, YEAR_TO_MONTH, counts_months};
use crate::values::decimal::{self, Exact};
use crate::values::{Value, build_array};

pub(super) fn functions() -> Vec<Function> {
    let of_one = |name| Function::named(name).arguments(1..=1);
    vec![
        of_one("sum").aggregate(|all, call| all.sum(call, Overflow::Fails)),
        of_one("try_sum").aggregate(|all, call| all.sum(call, Overflow::GivesNull)),
        of_one("avg").alias("mean").aggregate(|all, call| all.average(call, Overflow::Fails)),
        of_one("try_avg").aggregate(|all, call| all.average(call, Overflow::GivesNull)),
    ]
}

/// What becomes of a sum that does not fit its type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Overflow {
    Fails,
    GivesNull,
}

impl Aggregation<'_> {
    fn sum(&self, call: Call, overflow: Overflow) -> Result<Typed> {
        match call.type_of(0) {
            kind if kind.is_integral() || matches!(kind, Decimal { .. }) => self.exact_sum(call.get(0), overflow),
            kind @ DataType::Interval { .. } => {
                let unit = Typed::literal(1_i64, if counts_months(&kind) { YEAR_TO_MONTH } else { DAY_TO_SECOND })?;
                let units =
                    self.exact_sum(Operation::Quotient.apply(call.get(0), unit.clone(), call.context())?, overflow)?;
                let total = match overflow {
                    Overflow::Fails => Operation::Multiply.apply(unit, units, call.context())?,
                    Overflow::GivesNull => call.apply("try_multiply", vec![unit, units])?,
                };
                total.converted(&kind, call.context())
            }
            _ => self.real(sum::sum_udaf(), call),
        }
    }

    pub(super) fn average(&self, call: Call, overflow: Overflow) -> Result<Typed> {
        let value = call.get(0);
        match call.type_of(0) {
            Decimal { precision, scale } => {
                let (sum, count) = (self.exact_sum(value.clone(), overflow)?, self.count(value)?);
                Ok(average_of(sum, count, decimal::bounded(precision + 4, scale + 4), overflow))
            }
            DataType::Interval { .. } => {
                Operation::Divide.apply(self.sum(call, overflow)?, self.count(value)?, &self.builder.context)
            }
            _ => self.real(average::avg_udaf(), call),
        }
    }

    /// DataFusion's sums wrap around, so they are made in a type that cannot overflow, and then narrowed.
    fn exact_sum(&self, value: Typed, overflow: Overflow) -> Result<Typed> {
        let (scale, result) = match value.data_type {
            Decimal { precision, scale } => (scale, decimal::bounded(precision + 10, scale)),
            Long => (0, Long),
            _ => return self.compute(sum::sum_udaf(), vec![value.converted(&Long, &self.builder.context)?], Long),
        };
        let wide = Typed::new(expr_fn::cast(value.expr, Arrow::Decimal256(60, scale.cast_signed())), result.clone());
        let total = self.compute(sum::sum_udaf(), vec![wide], result.clone())?;
        Ok(self.builder.input(narrowed(total, overflow)))
    }
}

impl Overflow {
    fn settle(self, outcome: Result<Value>) -> Result<Value> {
        if self == Self::GivesNull { Ok(outcome.unwrap_or_default()) } else { outcome }
    }
}

/// A sum that was made in 256 bits, in its own type.
pub(crate) fn narrowed(total: Typed, on_overflow: Overflow) -> Typed {
    let (result, scale) = (total.data_type.clone(), decimal::scale_of(&total.data_type));
    let maker = Maker::Narrow(on_overflow);
    let kernel = Kernel::new("narrow", maker, result.clone(), Behaviour::Infallible, move |inputs, _| {
        let narrow = |unscaled| {
            let exact = Exact { unscaled, scale: scale.into() };
            let fitted = match &result {
                Decimal { precision, scale } => exact.fit(*precision, *scale).map(Value::Decimal),
                _ => exact.to_integer(decimal::Rounding::Down).map(Value::Int),
            };
            on_overflow.settle(fitted.ok_or_else(|| overflow("a sum")))
        };
        let totals =
            inputs[0].array.as_primitive::<Decimal256Type>().iter().map(|total| total.map_or(Ok(Value::Null), narrow));
        build_array(totals.collect::<Result<_>>()?, &to_arrow_type(&result))
    });
    kernel.variant(on_overflow).call(vec![total])
}

pub(crate) fn average_of(sum: Typed, count: Typed, result: DataType, overflow: Overflow) -> Typed {
    let (scale, maker) = (decimal::scale_of(&sum.data_type), Maker::Average(result.clone(), overflow));
    let name = if overflow == Overflow::Fails { "avg" } else { "try_avg" };
    row_by_row(name, maker, vec![sum, count], result.clone(), move |row| {
        let (sum, count) = (Exact::new(row[0].unscaled(), scale), Exact::new(row[1].unscaled(), 0));
        overflow.settle(Operation::Divide.on_exact(sum, count, &result))
    })
}
