//! Joins on `<=>`, and on structs and arrays.
//!
//! DataFusion has one flag for all keys of a join, which says whether NULL matches NULL. Its rules add keys to a join
//! and merge joins without regard to it, so `=` would come to match NULLs, or `<=>` not to. Here `<=>` stays in the
//! join's filter while the plan is optimized, and becomes a key afterwards. So does a comparison of nested values,
//! which DataFusion knows only as one of our functions.

use datafusion::common::tree_node::Transformed;
use datafusion::common::{NullEquality, ScalarValue};
use datafusion::error::Result;
use datafusion::logical_expr::utils::{conjunction, find_valid_equijoin_key_pair, split_conjunction_owned};
use datafusion::logical_expr::{
    BinaryExpr, Expr, ExprSchemable, Join, JoinType, LogicalPlan, Operator, binary_expr, lit, when,
};
use datafusion::optimizer::extract_equijoin_predicate::ExtractEquijoinPredicate;
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};

use crate::expression::comparison::nested_comparison;

/// DataFusion's rule, for `=` alone.
#[derive(Debug)]
pub(super) struct StrictKeys;

fn is_null_safe(condition: &Expr) -> bool {
    matches!(condition, Expr::BinaryExpr(BinaryExpr { op: Operator::IsNotDistinctFrom, .. }))
}

fn conditions_of(join: &mut Join) -> Vec<Expr> {
    join.filter.take().map(split_conjunction_owned).unwrap_or_default()
}

impl OptimizerRule for StrictKeys {
    fn name(&self) -> &str {
        "extract_equijoin_predicate"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::BottomUp)
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        let LogicalPlan::Join(mut join) = plan else { return Ok(Transformed::no(plan)) };
        let has_null_safe_keys = join.null_equality == NullEquality::NullEqualsNull;
        // Those of INTERSECT and EXCEPT, which no rule changes.
        if has_null_safe_keys && matches!(join.join_type, JoinType::LeftSemi | JoinType::LeftAnti) {
            return Ok(Transformed::no(LogicalPlan::Join(join)));
        }
        let (mut null_safe, others): (Vec<_>, Vec<_>) = conditions_of(&mut join).into_iter().partition(is_null_safe);
        if has_null_safe_keys {
            null_safe
                .extend(join.on.drain(..).map(|(left, right)| binary_expr(left, Operator::IsNotDistinctFrom, right)));
        }
        let strict = Join { filter: conjunction(others), null_equality: NullEquality::NullEqualsNothing, ..join };
        let mut rewritten = ExtractEquijoinPredicate::new().rewrite(LogicalPlan::Join(strict), config)?;
        if let LogicalPlan::Join(join) = &mut rewritten.data {
            join.filter = conjunction(join.filter.take().into_iter().chain(null_safe));
        }
        rewritten.transformed |= has_null_safe_keys;
        Ok(rewritten)
    }
}

/// The optimized plan, whose joins hash on `<=>` too.
pub(super) fn with_null_safe_keys(plan: LogicalPlan) -> Result<LogicalPlan> {
    let with_keys = |step: LogicalPlan| match step {
        LogicalPlan::Join(join) if join.filter.is_some() && !join.null_aware => {
            keyed(join).map(|join| Transformed::yes(LogicalPlan::Join(join)))
        }
        other => Ok(Transformed::no(other)),
    };
    Ok(plan.transform_up_with_subqueries(with_keys)?.data)
}

fn keyed(mut join: Join) -> Result<Join> {
    let is_strict = join.null_equality == NullEquality::NullEqualsNothing;
    let (mut others, mut kept) = (Vec::new(), Vec::new());
    for condition in conditions_of(&mut join) {
        match sides_of(&condition, Operator::Eq, &join)?.filter(|_| is_strict) {
            Some(keys) => join.on.push(keys),
            None => others.push(condition),
        }
    }
    let has_strict_keys = is_strict && !join.on.is_empty();
    for condition in others {
        match sides_of(&condition, Operator::IsNotDistinctFrom, &join)? {
            // NULL is hashed as some other value, and the condition tells them apart.
            Some((left, right)) if has_strict_keys => {
                if let Ok(stand_in) = ScalarValue::new_default(&left.get_type(join.left.schema())?) {
                    let never_null = |key: Expr| when(key.clone().is_null(), lit(stand_in.clone())).otherwise(key);
                    join.on.push((never_null(left)?, never_null(right)?));
                }
                kept.push(condition);
            }
            Some(keys) => {
                join.on.push(keys);
                join.null_equality = NullEquality::NullEqualsNull;
            }
            None => kept.push(condition),
        }
    }
    Ok(Join { filter: conjunction(kept), ..join })
}

/// The operands of such a comparison between the join's left side and its right, in that order.
fn sides_of(condition: &Expr, wanted: Operator, join: &Join) -> Result<Option<(Expr, Expr)>> {
    let comparison = match condition {
        Expr::BinaryExpr(BinaryExpr { left, op: op @ Operator::IsNotDistinctFrom, right }) => {
            Some((&**left, *op, &**right))
        }
        other => nested_comparison(other),
    };
    let Some((left, _, right)) = comparison.filter(|(_, operator, _)| *operator == wanted) else { return Ok(None) };
    let (ours, theirs) = (join.left.schema(), join.right.schema());
    let sides = find_valid_equijoin_key_pair(left, right, ours, theirs)?.filter(|_| !condition.is_volatile());
    let Some((left, right)) = sides else { return Ok(None) };
    let kind = left.get_type(ours)?;
    Ok((kind == right.get_type(theirs)? && !kind.is_null()).then_some((left, right)))
}
