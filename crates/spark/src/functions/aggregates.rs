//! Aggregate functions. Each becomes one or more of DataFusion's aggregates, and an expression over their results.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::{DataType as Arrow, Decimal256Type};
use datafusion::functions_aggregate::{
    average, bool_and_or, correlation, count, covariance, median, min_max, stddev, sum, variance,
};
use datafusion::functions_window::nth_value;
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::{AggregateUDF, Expr, expr_fn};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType::{self, Boolean, Decimal, Double, Long};
use siltstone_rules::Result;

use super::fold::{Fold, Keep};
use super::{Call, Function, MANY};
use crate::errors::overflow;
use crate::expression::arithmetic::Operation;
use crate::expression::comparison::{comparable, ensure_orderable};
use crate::expression::kernel::{Behaviour, Kernel, row_by_row};
use crate::expression::maker::Maker;
use crate::expression::{Builder, Typed, conditions};
use crate::values::decimal::{self, Exact};
use crate::values::{Value, build_array};

pub(super) fn functions() -> Vec<Function> {
    let of_one = |name| Function::named(name).arguments(1..=1);
    let statistic = |name, count| Function::named(name).takes(vec![Double; count]).returns(Double);
    let picked = |name| Function::named(name).arguments(1..=2);
    vec![
        Function::named("count").arguments(1..=MANY).returns(Long).aggregate(count_rows),
        of_one("count_if").returns(Long).aggregate(|all, call| {
            all.only_where(call.builder.boolean(call.get(0), call.name)?.expr).count(call.get(0))
        }),
        of_one("approx_count_distinct")
            .returns(Long)
            .aggregate(|all, call| Aggregation { distinct: true, ..all }.count(call.get(0))),
        of_one("sum").aggregate(|all, call| match call.type_of(0) {
            kind if kind.is_integral() || matches!(kind, Decimal { .. }) => all.exact_sum(call.get(0)),
            _ => all.real(sum::sum_udaf(), call),
        }),
        of_one("avg").alias("mean").aggregate(|all, call| match call.type_of(0) {
            Decimal { .. } => all.exact_average(call.get(0)),
            _ => all.real(average::avg_udaf(), call),
        }),
        of_one("min").aggregate(|all, call| all.extreme(call.get(0), call.name)),
        of_one("max").aggregate(|all, call| all.extreme(call.get(0), call.name)),
        Function::named("min_by").arguments(2..=2).aggregate(|all, call| by_other_value(all, call, Keep::Least)),
        Function::named("max_by").arguments(2..=2).aggregate(|all, call| by_other_value(all, call, Keep::Greatest)),
        picked("first")
            .alias("first_value")
            .over_window(nth_value::first_value_udwf)
            .aggregate(|all, call| by_position(all, call, Keep::First)),
        picked("last")
            .alias("last_value")
            .over_window(nth_value::last_value_udwf)
            .aggregate(|all, call| by_position(all, call, Keep::Last)),
        picked("any_value").aggregate(|all, call| by_position(all, call, Keep::First)),
        of_one("collect_list").alias("array_agg").aggregate(collected),
        of_one("collect_set").aggregate(|all, call| collected(Aggregation { distinct: true, ..all }, call)),
        of_one("bool_and")
            .alias("every")
            .returns(Boolean)
            .aggregate(|all, call| all.logical(bool_and_or::bool_and_udaf(), call)),
        of_one("bool_or")
            .alias("any")
            .alias("some")
            .returns(Boolean)
            .aggregate(|all, call| all.logical(bool_and_or::bool_or_udaf(), call)),
        statistic("stddev", 1)
            .alias("std")
            .alias("stddev_samp")
            .aggregate(|all, call| all.real(stddev::stddev_udaf(), call)),
        statistic("stddev_pop", 1).aggregate(|all, call| all.real(stddev::stddev_pop_udaf(), call)),
        statistic("variance", 1).alias("var_samp").aggregate(|all, call| all.real(variance::var_samp_udaf(), call)),
        statistic("var_pop", 1).aggregate(|all, call| all.real(variance::var_pop_udaf(), call)),
        statistic("median", 1).aggregate(|all, call| all.real(median::median_udaf(), call)),
        statistic("corr", 2).aggregate(|all, call| all.real(correlation::corr_udaf(), call)),
        statistic("covar_pop", 2).aggregate(|all, call| all.real(covariance::covar_pop_udaf(), call)),
        statistic("covar_samp", 2).aggregate(|all, call| all.real(covariance::covar_samp_udaf(), call)),
    ]
}

/// Computes one of DataFusion's aggregates over a group or a window, and gives the column that holds its result.
pub(crate) type Lift<'a> = &'a dyn Fn(AggregateFunction, &DataType) -> Result<Expr>;

/// Which of a group's values a call aggregates.
pub(crate) struct Aggregation<'a> {
    pub builder: Builder<'a>,
    pub lift: Lift<'a>,
    pub distinct: bool,
    pub ignores_nulls: bool,
    pub filter: Option<Expr>,
}

/// The rows in which no argument is NULL.
fn count_rows(all: Aggregation, call: Call) -> Result<Typed> {
    if call.count() == 1 {
        return all.count(call.get(0));
    }
    let fields = call.arguments.iter().enumerate().map(|(at, value)| (at.to_string(), value.clone())).collect();
    call.arguments.iter().fold(all, Aggregation::where_present).count(Typed::structure(fields)?)
}

fn by_other_value(all: Aggregation, call: Call, keep: Keep) -> Result<Typed> {
    ensure_orderable(&call.type_of(1), call.name)?;
    let pair = Typed::structure(vec![("order".to_owned(), call.get(1)), ("value".to_owned(), call.get(0))])?;
    all.where_present(&call.get(1)).one(keep, pair)?.field("value")
}

fn by_position(all: Aggregation, call: Call, keep: Keep) -> Result<Typed> {
    let ignores_nulls = all.ignores_nulls || (call.count() == 2 && call.constant(1)?.is_true());
    if ignores_nulls { all.where_present(&call.get(0)) } else { all }.one(keep, call.get(0))
}

fn collected(all: Aggregation, call: Call) -> Result<Typed> {
    let distinct = all.distinct;
    let list = Aggregation { distinct: false, ..all }.where_present(&call.get(0)).keep(Keep::All, call.get(0))?;
    // A correlated subquery gives NULL where no row matches.
    let none = Typed::literal(Value::List(Vec::new()), list.data_type.clone())?;
    let list = call.apply("coalesce", vec![list, none])?;
    if distinct { call.apply("array_distinct", vec![list]) } else { Ok(list) }
}

impl Aggregation<'_> {
    fn only_where(self, condition: Expr) -> Self {
        Self { filter: Some(self.filter.into_iter().fold(condition, Expr::and)), ..self }
    }

    fn where_present(self, value: &Typed) -> Self {
        self.only_where(conditions::is_not_null(value.clone()).expr)
    }

    fn compute(&self, function: Arc<AggregateUDF>, arguments: Vec<Typed>, result: DataType) -> Result<Typed> {
        let arguments =
            arguments.into_iter().map(|value| if self.distinct { comparable(value) } else { value }.expr).collect();
        let call = AggregateFunction::new_udf(
            function,
            arguments,
            self.distinct,
            self.filter.clone().map(Box::new),
            Vec::new(),
            None,
        );
        Ok(Typed::new((self.lift)(call, &result)?, result))
    }

    fn real(&self, function: Arc<AggregateUDF>, call: Call) -> Result<Typed> {
        self.compute(function, call.cast(&[Double])?.arguments, Double)
    }

    fn logical(&self, function: Arc<AggregateUDF>, call: Call) -> Result<Typed> {
        self.compute(function, vec![self.builder.boolean(call.get(0), call.name)?], Boolean)
    }

    fn count(&self, value: Typed) -> Result<Typed> {
        Ok(self.compute(count::count_udaf(), vec![value], Long)?.nullable_if(false))
    }

    fn keep(&self, keep: Keep, value: Typed) -> Result<Typed> {
        let list = DataType::array(value.data_type.clone());
        Ok(self
            .compute(Fold { keep, element: value.data_type.clone(), is_filtered: false }.function(), vec![value], list)?
            .nullable_if(false))
    }

    fn one(self, keep: Keep, value: Typed) -> Result<Typed> {
        let all = Self { distinct: false, ..self };
        super::apply(all.builder, "get", vec![all.keep(keep, value)?, Typed::integer(0)])
    }

    fn extreme(self, value: Typed, name: &str) -> Result<Typed> {
        let kind = value.data_type.clone();
        ensure_orderable(&kind, name)?;
        if kind.is_floating() || kind.is_nested() || kind == DataType::Null {
            return self.where_present(&value).one(if name == "min" { Keep::Least } else { Keep::Greatest }, value);
        }
        self.compute(if name == "min" { min_max::min_udaf() } else { min_max::max_udaf() }, vec![value], kind)
    }

    /// DataFusion's sums wrap around, so they are made in a type that cannot overflow, and then narrowed.
    fn exact_sum(&self, value: Typed) -> Result<Typed> {
        let (scale, result) = match value.data_type {
            Decimal { precision, scale } => (scale, decimal::bounded(precision + 10, scale)),
            Long => (0, Long),
            _ => return self.compute(sum::sum_udaf(), vec![value.converted(&Long, &self.builder.context)?], Long),
        };
        let wide = Typed::new(expr_fn::cast(value.expr, Arrow::Decimal256(60, scale.cast_signed())), result.clone());
        let total = self.compute(sum::sum_udaf(), vec![wide], result.clone())?;
        Ok(self.builder.input(narrowed(total)))
    }

    fn exact_average(&self, value: Typed) -> Result<Typed> {
        let (precision, scale) = decimal::shape(&value.data_type).unwrap_or_default();
        let result = decimal::bounded(precision + 4, scale + 4);
        Ok(average_of(self.exact_sum(value.clone())?, self.count(value)?, result))
    }
}

/// A sum that was made in 256 bits, in its own type.
pub(crate) fn narrowed(total: Typed) -> Typed {
    let (result, scale) = (total.data_type.clone(), decimal::scale_of(&total.data_type));
    let kernel = Kernel::new("narrow", Maker::Narrow, result.clone(), Behaviour::Infallible, move |inputs, _| {
        let narrow = |unscaled| {
            let exact = Exact { unscaled, scale: scale.into() };
            let fitted = match &result {
                Decimal { precision, scale } => exact.fit(*precision, *scale).map(Value::Decimal),
                _ => exact.to_integer(decimal::Rounding::Down).map(Value::Int),
            };
            fitted.ok_or_else(|| overflow("a sum"))
        };
        let totals =
            inputs[0].array.as_primitive::<Decimal256Type>().iter().map(|total| total.map_or(Ok(Value::Null), narrow));
        build_array(totals.collect::<Result<_>>()?, &to_arrow_type(&result))
    });
    kernel.call(vec![total])
}

pub(crate) fn average_of(sum: Typed, count: Typed, result: DataType) -> Typed {
    let scale = decimal::scale_of(&sum.data_type);
    row_by_row("avg", Maker::Average(result.clone()), vec![sum, count], result.clone(), move |row| {
        Operation::Divide.on_exact(Exact::new(row[0].unscaled(), scale), Exact::new(row[1].unscaled(), 0), &result)
    })
}
