//! The share of its rows that a filter is expected to keep, if values are spread evenly and independently.

use std::collections::BTreeMap;

use datafusion::common::ScalarValue;
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{
    BinaryExpr, InListExpr, IsNotNullExpr, IsNullExpr, LikeExpr, Literal, NotExpr,
};
use datafusion::physical_expr::split_conjunction;

use super::estimate::Estimate;
use super::{Expression, position_of};

/// Of a comparison about which nothing is known.
pub(super) const UNKNOWN_SHARE: f64 = 0.33;
/// Of one value of a column whose distinct values are not known.
const ONE_VALUE_SHARE: f64 = 0.2;
/// Of a pattern, a function or a test for NULL.
const SEARCH_SHARE: f64 = 0.1;
/// A table of up to so many rows is taken for a list of names, each of which comes once.
const LIST_ROWS: f64 = 100.0;

#[recursive::recursive]
pub(super) fn share_kept(condition: &Expression, input: &Estimate) -> f64 {
    // The two ends of a range are not independent, so each column keeps the shares that lie below them.
    let (mut ranges, mut share) = (BTreeMap::new(), 1.0_f64);
    for part in split_conjunction(condition) {
        match range_of(part, input) {
            Some((column, from, to)) => {
                let range: &mut (f64, f64) = ranges.entry(column).or_insert((0.0, 1.0));
                *range = (range.0.max(from), range.1.min(to));
            }
            None => share *= share_of_one(part, input),
        }
    }
    ranges.values().fold(share, |share, (from, to)| share * (to - from).max(0.0))
}

fn share_of_one(condition: &Expression, input: &Estimate) -> f64 {
    let unless = |is_negated: bool, share: f64| if is_negated { 1.0 - share } else { share };
    if let Some(binary) = condition.downcast_ref::<BinaryExpr>() {
        let (left, right) = (binary.left(), binary.right());
        let equal = || share_of_value(left, input).min(share_of_value(right, input));
        match binary.op() {
            Operator::Or => 1.0 - (1.0 - share_kept(left, input)) * (1.0 - share_kept(right, input)),
            Operator::Eq | Operator::IsNotDistinctFrom => equal(),
            Operator::NotEq | Operator::IsDistinctFrom => 1.0 - equal(),
            _ => UNKNOWN_SHARE,
        }
    } else if let Some(among) = condition.downcast_ref::<InListExpr>() {
        let share = share_of_value(among.expr(), input) * among.list().len() as f64;
        unless(among.negated(), share.min(1.0 - SEARCH_SHARE))
    } else if let Some(not) = condition.downcast_ref::<NotExpr>() {
        1.0 - share_kept(not.arg(), input)
    } else if let Some(like) = condition.downcast_ref::<LikeExpr>() {
        unless(like.negated(), SEARCH_SHARE)
    } else if condition.downcast_ref::<IsNotNullExpr>().is_some() {
        1.0 - SEARCH_SHARE
    } else if condition.downcast_ref::<IsNullExpr>().is_some() || position_of(condition).is_none() {
        SEARCH_SHARE
    } else {
        UNKNOWN_SHARE
    }
}

/// The share of the rows in which the expression has a given value.
fn share_of_value(expr: &Expression, input: &Estimate) -> f64 {
    match position_of(expr).map(|position| input.column(position)) {
        Some(values) if values.span.is_some() || values.table_rows <= LIST_ROWS => 1.0 / values.distinct,
        None if expr.downcast_ref::<Literal>().is_some() => 1.0,
        _ => ONE_VALUE_SHARE,
    }
}

/// For a column that is compared with a constant: the column, and the shares of its span at which the range begins and
/// ends.
fn range_of(condition: &Expression, input: &Estimate) -> Option<(usize, f64, f64)> {
    let binary = condition.downcast_ref::<BinaryExpr>()?;
    let (column, operator, constant) = match position_of(binary.left()) {
        Some(column) => (column, *binary.op(), binary.right()),
        None => (position_of(binary.right())?, binary.op().swap()?, binary.left()),
    };
    let (steps, (low, high)) = (in_steps(constant.downcast_ref::<Literal>()?.value())?, input.column(column).span?);
    let below = |steps: f64| ((steps - low) / (high - low + 1.0)).clamp(0.0, 1.0);
    match operator {
        Operator::Lt => Some((column, 0.0, below(steps))),
        Operator::LtEq => Some((column, 0.0, below(steps + 1.0))),
        Operator::Gt => Some((column, below(steps + 1.0), 1.0)),
        Operator::GtEq => Some((column, below(steps), 1.0)),
        _ => None,
    }
}

fn in_steps(value: &ScalarValue) -> Option<f64> {
    match *value {
        ScalarValue::Int8(value) => value.map(f64::from),
        ScalarValue::Int16(value) => value.map(f64::from),
        ScalarValue::Int32(value) | ScalarValue::Date32(value) => value.map(f64::from),
        ScalarValue::Int64(value) | ScalarValue::TimestampMicrosecond(value, _) => value.map(|value| value as f64),
        ScalarValue::Decimal128(digits, ..) => digits.map(|digits| digits as f64),
        _ => None,
    }
}
