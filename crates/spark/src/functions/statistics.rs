//! Aggregates of DOUBLEs that describe a distribution, or a line through pairs.

use datafusion::functions_aggregate::{covariance, regr, stddev, variance};
use datafusion::logical_expr::Operator;
use siltstone_rules::DataType::{self, Double, Long};
use siltstone_rules::Result;

use super::aggregates::Aggregation;
use super::fold::Keep;
use super::moments::Moments;
use super::{Call, Function};
use crate::expression::Typed;
use crate::expression::arithmetic::{Operation, Overflow};
use crate::expression::comparison::compare;
use crate::expression::conditions::is_not_null;

pub(super) fn functions() -> Vec<Function> {
    let statistic = |name, count| Function::named(name).takes(vec![Double; count]).returns(Double);
    let of_moments = |name| Function::named(name).takes([DataType::array(Double)]).returns(Double);
    vec![
        statistic("stddev", 1)
            .alias("std")
            .alias("stddev_samp")
            .aggregate(|all, call| all.real(stddev::stddev_udaf(), call)),
        statistic("stddev_pop", 1).aggregate(|all, call| all.real(stddev::stddev_pop_udaf(), call)),
        statistic("variance", 1).alias("var_samp").aggregate(|all, call| all.real(variance::var_samp_udaf(), call)),
        statistic("var_pop", 1).aggregate(|all, call| all.real(variance::var_pop_udaf(), call)),
        statistic("corr", 2).aggregate(correlation),
        statistic("covar_pop", 2).aggregate(|all, call| all.real(covariance::covar_pop_udaf(), call)),
        statistic("covar_samp", 2).aggregate(|all, call| all.real(covariance::covar_samp_udaf(), call)),
        statistic("product", 1)
            .aggregate(|all, call| call.apply("get", vec![folded(all, &call, Keep::Product)?, Typed::integer(0)])),
        statistic("skewness", 1)
            .aggregate(|all, call| call.apply("#skewness", vec![folded(all, &call, Keep::Moments)?])),
        statistic("kurtosis", 1)
            .aggregate(|all, call| call.apply("#kurtosis", vec![folded(all, &call, Keep::Moments)?])),
        of_moments("#skewness").by_row_or_null(|row| Moments::of(row[0].items()).skewness()),
        of_moments("#kurtosis").by_row_or_null(|row| Moments::of(row[0].items()).kurtosis()),
        statistic("regr_count", 2).returns(Long).aggregate(|all, call| all.count_rows(call)),
        Function::named("regr_avgy").arguments(2..=2).aggregate(|all, call| average_of_pairs(all, call, 0)),
        Function::named("regr_avgx").arguments(2..=2).aggregate(|all, call| average_of_pairs(all, call, 1)),
        statistic("regr_sxx", 2).aggregate(|all, call| all.real(regr::regr_sxx_udaf(), call)),
        statistic("regr_syy", 2).aggregate(|all, call| all.real(regr::regr_syy_udaf(), call)),
        statistic("regr_sxy", 2).aggregate(|all, call| all.real(regr::regr_sxy_udaf(), call)),
        statistic("regr_slope", 2).aggregate(|all, call| all.real(regr::regr_slope_udaf(), call)),
        statistic("regr_intercept", 2).aggregate(|all, call| all.real(regr::regr_intercept_udaf(), call)),
        statistic("regr_r2", 2).aggregate(determination),
    ]
}

/// The numbers of a group, folded.
fn folded(all: Aggregation, call: &Call, keep: Keep) -> Result<Typed> {
    all.where_present(&call.get(0)).keep(keep, call.get(0))
}

fn average_of_pairs(all: Aggregation, call: Call, side: usize) -> Result<Typed> {
    let call = call.cast_one(1 - side, &Double)?;
    all.where_present(&call.get(1 - side))
        .average(Overflow::of(call.context()), Call { arguments: vec![call.get(side)], ..call })
}

/// It is NULL for fewer than two pairs, and divides by zero where x or y does not vary.
fn correlation(all: Aggregation, call: Call) -> Result<Typed> {
    let (context, of_pairs) = (call.context(), |function| all.compute(function, call.arguments.clone(), Double));
    let squares =
        Operation::Multiply.apply(of_pairs(regr::regr_sxx_udaf())?, of_pairs(regr::regr_syy_udaf())?, context)?;
    let ratio =
        Operation::Divide.apply(of_pairs(regr::regr_sxy_udaf())?, call.apply("sqrt", vec![squares])?, context)?;
    let has_several = is_not_null(of_pairs(covariance::covar_samp_udaf())?);
    call.builder.choose(vec![(has_several, ratio)], None)
}

/// As in Spark 4.1, it is NULL where y does not vary, and else 1 where x does not.
fn determination(all: Aggregation, call: Call) -> Result<Typed> {
    let of_pairs = |function| all.compute(function, call.arguments.clone(), Double);
    let is_zero = |function| compare(of_pairs(function)?, Operator::Eq, Typed::integer(0), call.context());
    let arms = vec![
        (is_zero(regr::regr_syy_udaf())?, Typed::null(Double)?),
        (is_zero(regr::regr_sxx_udaf())?, Typed::literal(1.0, Double)?),
    ];
    call.builder.choose(arms, Some(of_pairs(regr::regr_r2_udaf())?))
}
