//! The shapes of correlated subquery that DataFusion turns into a join with the same answer.

use std::sync::Arc;

use datafusion::common::Column;
use datafusion::common::tree_node::TreeNode;
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{
    BinaryExpr, Expr, FetchType, JoinType, LogicalPlan, LogicalPlanBuilder, Operator, SkipType, lit,
};
use siltstone_rules::Result;

use crate::errors::{Planned, unsupported_subquery};
use crate::expression::Builder;
use crate::expression::conditions::needs_join;

/// Whether it reads a column of the query around it.
pub(super) fn is_correlated(plan: &LogicalPlan) -> bool {
    plan.exists(|step| Ok(step.contains_outer_reference())).unwrap_or(true)
}

/// Whether an expression that names no column of its own query still needs rows: the outer query's, or a subquery's.
pub(super) fn reads_rows(expr: &Expr) -> bool {
    expr.contains_outer() || needs_join(expr)
}

/// Whether only filters read the outer query, and below a grouping only by comparing a column with `=`.
#[recursive::recursive]
pub(super) fn has_plain_conditions(plan: &LogicalPlan, is_grouped: bool) -> bool {
    let is_key = |inner: &Expr, outer: &Expr| {
        let inner = if let Expr::Cast(cast) = inner { &*cast.expr } else { inner };
        inner.try_as_col().is_some() && !outer.any_column_refs()
    };
    let is_plain = |part: &Expr| match part {
        _ if !part.contains_outer() || !is_grouped => true,
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) => is_key(left, right) || is_key(right, left),
        _ => false,
    };
    let is_own_plain = match plan {
        _ if !is_correlated(plan) => return true,
        LogicalPlan::Filter(filter) => split_conjunction(&filter.predicate).into_iter().all(is_plain),
        LogicalPlan::Unnest(_) | LogicalPlan::Extension(_) | LogicalPlan::Sort(_) | LogicalPlan::Limit(_) => false,
        LogicalPlan::SubqueryAlias(_) => false,
        LogicalPlan::Join(join) if matches!(join.join_type, JoinType::LeftSemi | JoinType::LeftAnti) => false,
        _ => !plan.contains_outer_reference(),
    };
    let is_grouped = is_grouped || matches!(plan, LogicalPlan::Aggregate(_) | LogicalPlan::Distinct(_));
    is_own_plain && plan.inputs().into_iter().all(|input| has_plain_conditions(input, is_grouped))
}

/// A correlated aggregate without GROUP BY. It has a row where nothing matches, unless a filter above it drops that.
pub(super) struct Total {
    /// Always one row.
    pub plan: LogicalPlan,
    /// Whether the subquery has that row.
    pub is_kept: Expr,
}

impl Total {
    /// Refuses a subquery that would be answered wrongly. Nothing for any other that is no total.
    pub fn of(plan: &LogicalPlan, builder: Builder) -> Result<Option<Self>> {
        if is_total(plan) {
            return Self::without_filters(plan, builder).map(Some);
        }
        ensure_joinable(plan, true).map(|()| None)
    }

    fn without_filters(plan: &LogicalPlan, builder: Builder) -> Result<Self> {
        // Where nothing matches, DataFusion's join gives NULL for a constant that lies above the aggregate.
        let is_constant = |value: &Expr| !value.any_column_refs();
        if matches!(plan, LogicalPlan::Projection(_) | LogicalPlan::Filter(_))
            && plan.expressions().iter().any(is_constant)
        {
            return Err(unsupported_subquery("that has a constant above its aggregate"));
        }
        let input = match (plan, plan.inputs().as_slice()) {
            (LogicalPlan::Aggregate(total), _) => {
                ensure_joinable(&total.input, false)?;
                return Ok(Self { plan: plan.clone(), is_kept: lit(true) });
            }
            (_, [input]) if !plan.contains_outer_reference() => Self::without_filters(input, builder)?,
            _ => return Err(unsupported_subquery("that reads the outer query above its aggregate")),
        };
        let (name, own) = (builder.fresh_name("kept"), || {
            plan.inputs()[0].schema().columns().into_iter().map(Expr::Column).collect()
        });
        match plan {
            LogicalPlan::Filter(filter) => Ok(Self { is_kept: input.is_kept.and(filter.predicate.clone()), ..input }),
            LogicalPlan::Projection(step) => input.projected(step.expr.clone(), &name, None).planned(),
            LogicalPlan::SubqueryAlias(step) => input.projected(own(), &name, Some(step.alias.table())).planned(),
            _ => Ok(input),
        }
    }

    fn projected(self, mut columns: Vec<Expr>, name: &str, alias: Option<&str>) -> EngineResult<Self> {
        let (alias, has_filter) = (alias.map(datafusion::common::TableReference::bare), self.is_kept != lit(true));
        columns.extend(has_filter.then(|| self.is_kept.alias(name)));
        let plan = LogicalPlanBuilder::from(self.plan).project(columns)?;
        let is_kept = if has_filter { Column::new(alias.clone(), name).into() } else { lit(true) };
        Ok(Self { plan: alias.into_iter().try_fold(plan, LogicalPlanBuilder::alias)?.build()?, is_kept })
    }

    /// The subquery whose one value this is.
    pub fn giving(&self, value: Expr, builder: Builder) -> Result<Arc<LogicalPlan>> {
        let plan = LogicalPlanBuilder::from(self.plan.clone()).project([value.alias(builder.fresh_name("total"))]);
        plan.and_then(LogicalPlanBuilder::build).map(Arc::new).planned()
    }
}

fn is_total(plan: &LogicalPlan) -> bool {
    match plan {
        LogicalPlan::Aggregate(total) => total.group_expr.is_empty() && is_correlated(plan),
        LogicalPlan::Limit(step) if keeps_first_row(plan) => is_total(&step.input),
        LogicalPlan::Projection(_)
        | LogicalPlan::SubqueryAlias(_)
        | LogicalPlan::Filter(_)
        | LogicalPlan::Sort(_)
        | LogicalPlan::Distinct(_) => plan.inputs().into_iter().all(is_total),
        _ => false,
    }
}

fn keeps_first_row(plan: &LogicalPlan) -> bool {
    matches!(plan, LogicalPlan::Limit(step)
        if matches!(step.get_skip_type(), Ok(SkipType::Literal(0))) && !matches!(step.get_fetch_type(), Ok(FetchType::Literal(Some(0)))))
}

/// The join applies the correlated conditions last, so no step above them may depend on which other rows there are.
#[recursive::recursive]
fn ensure_joinable(plan: &LogicalPlan, is_at_top: bool) -> Result<()> {
    if !is_correlated(plan) {
        return Ok(());
    }
    let obstacle = match plan {
        LogicalPlan::Window(_) => Some("a window"),
        LogicalPlan::Union(_) => Some("UNION"),
        LogicalPlan::Limit(step) if !is_at_top || !matches!(step.get_skip_type(), Ok(SkipType::Literal(0))) => {
            Some("LIMIT or OFFSET")
        }
        LogicalPlan::Aggregate(total) if total.group_expr.is_empty() => Some("more steps above an aggregate"),
        LogicalPlan::Join(join) if join.join_type != JoinType::Inner => {
            let optional = match join.join_type {
                JoinType::Right => Some(&join.left),
                JoinType::Full => None,
                _ => Some(&join.right),
            };
            (plan.contains_outer_reference() || optional.is_none_or(|side| is_correlated(side)))
                .then_some("an outer, semi or anti join")
        }
        _ => None,
    };
    if let Some(obstacle) = obstacle {
        return Err(unsupported_subquery(&format!("that reads the outer query, and has {obstacle},")));
    }
    let is_at_top =
        is_at_top && matches!(plan, LogicalPlan::Projection(_) | LogicalPlan::SubqueryAlias(_) | LogicalPlan::Sort(_));
    plan.inputs().into_iter().try_for_each(|input| ensure_joinable(input, is_at_top))
}
