//! Aggregate functions. Each becomes one or more of DataFusion's aggregates, and an expression over their results.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::{DataType as Arrow, Decimal256Type};
use datafusion::functions_aggregate::{
    average, bool_and_or, correlation, count, covariance, median, min_max, stddev, sum, variance,
};
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::{AggregateUDF, Expr, expr_fn};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType::{self, Boolean, Decimal, Double, Long};
use siltstone_rules::{Class, Error, Result};
use sqlparser::ast::{self, FunctionArg, FunctionArgExpr, FunctionArguments, NullTreatment};

use super::fold::{Fold, Keep};
use super::{Call, ensure_count, plain_argument, written_arguments};
use crate::errors::{not_supported, overflow};
use crate::expression::arithmetic::Operation;
use crate::expression::comparison::{comparable, ensure_orderable};
use crate::expression::{Binder, conditions};
use crate::kernel::{Behaviour, Kernel, row_by_row};
use crate::portable::Maker;
use crate::typed::Typed;
use crate::values::decimal::{self, Exact};
use crate::values::{Value, build_array};

pub(super) const NAMES: &str = "count count_if approx_count_distinct sum avg mean min max min_by max_by first first_value \
    last last_value any_value collect_list array_agg collect_set bool_and every bool_or any some stddev std stddev_samp \
    stddev_pop variance var_samp var_pop corr covar_pop covar_samp median";

pub(super) fn exists(name: &str) -> bool {
    NAMES.split_whitespace().any(|known| known == name)
}

/// Computes one of DataFusion's aggregates over a group or a window, and gives the column that holds its result.
pub(super) type Lift<'a> = &'a dyn Fn(AggregateFunction, &DataType) -> Result<Expr>;

pub(super) fn call(binder: &Binder, name: &str, function: &ast::Function) -> Result<Typed> {
    let Some(clause) = binder.clause else {
        return Err(Error::new(
            Class::INVALID_WHERE_CONDITION,
            format!("the aggregate {name} is not allowed in an expression over one row"),
        )
        .with_help("aggregates belong in SELECT, HAVING or ORDER BY"));
    };
    if binder.inside_aggregate.replace(true) {
        return Err(Error::new(Class::NESTED_AGGREGATE_FUNCTION, format!("{name} stands inside another aggregate")));
    }
    let lift = |call, data_type: &DataType| {
        Ok(binder.lift(&clause.lifted.aggregates, Expr::AggregateFunction(call), data_type))
    };
    let planned = plan(binder, name, function, &lift);
    binder.inside_aggregate.set(false);
    planned
}

struct Aggregation<'a> {
    binder: &'a Binder<'a>,
    lift: Lift<'a>,
    distinct: bool,
    filter: Option<Expr>,
}

pub(super) fn plan(binder: &Binder, name: &str, function: &ast::Function, lift: Lift) -> Result<Typed> {
    if !function.within_group.is_empty() {
        return Err(not_supported("WITHIN GROUP"));
    }
    let argument = |written: &FunctionArg| match written {
        FunctionArg::Unnamed(FunctionArgExpr::Wildcard) if name == "count" => Typed::literal(1_i64, Long),
        other => binder.bind(plain_argument(other)?),
    };
    let c = Call { binder, name, arguments: written_arguments(function).iter().map(argument).collect::<Result<_>>()? };
    let (fewest, most) = match name {
        "count" => (1, super::MANY),
        "min_by" | "max_by" | "corr" | "covar_pop" | "covar_samp" => (2, 2),
        "first" | "first_value" | "last" | "last_value" | "any_value" => (1, 2),
        _ => (1, 1),
    };
    ensure_count(name, c.count(), fewest, most)?;
    let distinct = matches!(&function.args, FunctionArguments::List(list) if list.duplicate_treatment.is_some());
    let filter = function
        .filter
        .as_ref()
        .map(|condition| binder.predicate(condition))
        .transpose()?
        .map(|condition| condition.expr);
    let all = Aggregation { binder, lift, distinct, filter };
    let (value, kind) = (c.get(0), c.type_of(0));
    let real = |function| {
        all.compute(function, Call { arguments: c.arguments.clone(), ..c }.cast(&[Double])?.arguments, Double)
    };
    match name {
        "count" if c.count() == 1 => all.count(value),
        "count" => {
            let fields = c.arguments.iter().enumerate().map(|(at, value)| (at.to_string(), value.clone())).collect();
            c.arguments.iter().fold(all, Aggregation::where_present).count(Typed::structure(fields)?)
        }
        "approx_count_distinct" => Aggregation { distinct: true, ..all }.count(value),
        "count_if" => all.only_where(binder.boolean(value.clone(), name)?.expr).count(value),
        "sum" if kind.is_integral() || matches!(kind, Decimal { .. }) => all.exact_sum(value),
        "sum" => real(sum::sum_udaf()),
        "avg" | "mean" if matches!(kind, Decimal { .. }) => all.exact_average(value),
        "avg" | "mean" => real(average::avg_udaf()),
        "min" | "max" => all.extreme(value, name),
        "min_by" | "max_by" => {
            ensure_orderable(&c.type_of(1), name)?;
            let pair = Typed::structure(vec![("order".to_owned(), c.get(1)), ("value".to_owned(), value)])?;
            all.where_present(&c.get(1))
                .one(if name == "min_by" { Keep::Least } else { Keep::Greatest }, pair)?
                .field("value")
        }
        "collect_list" | "array_agg" | "collect_set" => {
            let list = Aggregation { distinct: false, ..all }.where_present(&value).keep(Keep::All, value)?;
            if distinct || name == "collect_set" { binder.apply("array_distinct", vec![list]) } else { Ok(list) }
        }
        "bool_and" | "every" => all.compute(bool_and_or::bool_and_udaf(), vec![binder.boolean(value, name)?], Boolean),
        "bool_or" | "any" | "some" => {
            all.compute(bool_and_or::bool_or_udaf(), vec![binder.boolean(value, name)?], Boolean)
        }
        "stddev" | "std" | "stddev_samp" => real(stddev::stddev_udaf()),
        "stddev_pop" => real(stddev::stddev_pop_udaf()),
        "variance" | "var_samp" => real(variance::var_samp_udaf()),
        "var_pop" => real(variance::var_pop_udaf()),
        "corr" => real(correlation::corr_udaf()),
        "covar_pop" => real(covariance::covar_pop_udaf()),
        "covar_samp" => real(covariance::covar_samp_udaf()),
        "median" => real(median::median_udaf()),
        _ => {
            let ignores_nulls = function.null_treatment == Some(NullTreatment::IgnoreNulls)
                || (c.count() == 2 && c.constant(1)?.is_true());
            let all = if ignores_nulls { all.where_present(&value) } else { all };
            all.one(if name.starts_with("last") { Keep::Last } else { Keep::First }, value)
        }
    }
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
        all.binder.apply("get", vec![all.keep(keep, value)?, Typed::integer(0)])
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
            _ => return self.compute(sum::sum_udaf(), vec![value.converted(&Long, self.binder.context())?], Long),
        };
        let wide = Typed::new(expr_fn::cast(value.expr, Arrow::Decimal256(60, scale.cast_signed())), result.clone());
        let total = self.compute(sum::sum_udaf(), vec![wide], result.clone())?;
        let narrowed = narrowed(total);
        self.binder.environment.statement.note_opaque(&narrowed);
        Ok(narrowed)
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
    let kernel = Kernel::new("narrow", Maker::Narrow, result.clone(), Behaviour::Total, move |inputs, _| {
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
    row_by_row("avg", Maker::Average(result.clone()), vec![sum, count], result.clone(), move |v| {
        Operation::Divide.on_exact(Exact::new(v[0].unscaled(), scale), Exact::new(v[1].unscaled(), 0), &result)
    })
}
