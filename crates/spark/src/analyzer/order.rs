//! Sorts and partitions, and how an order reaches the steps above it that depend on one.
//!
//! DataFusion drops a sort that no operator asks for. So a step that follows the order gets the sort's keys, and asks.

use std::sync::Arc;

use datafusion::common::Column;
use datafusion::error::Result as EngineResult;
use datafusion::functions_window::row_number::row_number;
use datafusion::logical_expr::{
    Expr, ExprFunctionExt, LogicalPlan, LogicalPlanBuilder, Projection, SortExpr, WindowFrame, lit,
};
use siltstone_plan::{Expression, PlanId, SortKey};
use siltstone_rules::{Class, Error, Result};

use super::left_out::{keeps_rows, passing_on};
use super::rows::{RowNumber, Rows};
use super::select::sort_key;
use super::statement::Surroundings;
use crate::engine::arrange::{Arrange, Arrangement};
use crate::errors::Planned;
use crate::expression::Builder;
use crate::expression::comparison::comparable;

impl Surroundings<'_> {
    pub(super) fn sort(self, input: Rows, keys: &[SortKey], is_within_partitions: bool) -> Result<Rows> {
        let values: Vec<_> = keys.iter().map(|key| super::collated::sorted(&key.value)).collect();
        let (rows, values) = self.with_keys(input, values.iter().map(AsRef::as_ref))?;
        let keys = values.into_iter().zip(keys).map(|(value, key)| sort_key(value, key));
        match keys.collect::<Result<Vec<_>>>()?.concat() {
            keys if keys.is_empty() => Ok(rows),
            keys if is_within_partitions && !self.statement.is_for_cluster => {
                Ok(Rows { plan: Arrange::above(rows.plan, Arrangement::Sorted, keys), ..rows })
            }
            keys => rows.change(|plan| plan.sort(keys)),
        }
    }

    pub(super) fn repartition(
        self,
        input: Rows,
        count: Option<usize>,
        by: &[Expression],
        shuffles: bool,
    ) -> Result<Rows> {
        if count == Some(0) {
            return Err(Error::new(Class::INVALID_PARAMETER_VALUE, "the number of partitions must be 1 or more"));
        }
        let (rows, keys) = self.with_keys(input, by)?;
        let how = match count {
            // Sorted rows are one partition already.
            _ if (count == Some(1) || !shuffles) && is_sorted(&rows.plan) => return Ok(rows),
            Some(1) if self.statement.is_for_cluster => Arrangement::OneTask,
            _ if self.statement.is_for_cluster => return Ok(rows),
            _ if !keys.is_empty() => Arrangement::Hashed(count),
            Some(count) if shuffles => Arrangement::Dealt(count),
            Some(count) => Arrangement::Joined(count),
            None => return Ok(rows),
        };
        let keys = keys.into_iter().map(|key| comparable(key).expr.sort(true, true)).collect();
        Ok(Rows { plan: Arrange::above(rows.plan, how, keys), ..rows })
    }

    /// For a step that keeps its input's order without DataFusion knowing so.
    pub(super) fn holding_order(self, rows: Rows) -> Result<Rows> {
        let number = self.row_number(&rows).filter(|_| is_sorted(&rows.plan));
        rows.numbered(number.as_ref(), number.iter().map(|RowNumber(number)| &number.expr))
    }
}

/// Whether all the rows are in the order of one sort.
pub(super) fn is_sorted(mut plan: &LogicalPlan) -> bool {
    loop {
        plan = match (plan, plan.inputs().as_slice()) {
            (LogicalPlan::Sort(_), _) => return true,
            (LogicalPlan::Window(_), _) => return false,
            (_, [input]) if Arrange::of(plan).is_none() && passes_order(plan) => input,
            _ => return false,
        };
    }
}

fn passes_order(plan: &LogicalPlan) -> bool {
    keeps_rows(plan) || matches!(plan, LogicalPlan::SubqueryAlias(_))
}

/// The plan with the keys of its last sort as further columns, and the order by those. Nothing if it has no sort.
#[recursive::recursive]
pub(super) fn with_sort_keys(plan: &LogicalPlan) -> EngineResult<Option<(LogicalPlan, Vec<SortExpr>)>> {
    let [input] = plan.inputs()[..] else { return Ok(None) };
    let own = match plan {
        LogicalPlan::Sort(sort) => Some(&sort.expr),
        _ => Arrange::of(plan).filter(|step| step.how == Arrangement::Sorted).map(|step| &step.keys),
    };
    if let Some(own) = own {
        // The sort may be from another analysis, whose names this statement does not know.
        let names: Vec<_> = own.iter().map(|_| format!("order#{}", PlanId::fresh().0)).collect();
        let values = own.iter().zip(&names).map(|(key, name)| key.expr.clone().alias(name));
        let columns = input.schema().columns().into_iter().map(Expr::Column).chain(values).collect();
        let input = LogicalPlan::Projection(Projection::try_new(columns, Arc::new(input.clone()))?);
        let keys: Vec<_> =
            own.iter().zip(names).map(|(key, name)| key.with_expr(Column::from_name(name).into())).collect();
        return Ok(Some((plan.with_new_exprs(keys.iter().map(|key| key.expr.clone()).collect(), vec![input])?, keys)));
    }
    let Some((input, mut keys)) = passes_order(plan).then(|| with_sort_keys(input)).transpose()?.flatten() else {
        return Ok(None);
    };
    let columns: Vec<_> = keys.iter().filter_map(|key| key.expr.try_as_col().cloned()).collect();
    if let LogicalPlan::SubqueryAlias(step) = plan {
        keys.iter_mut()
            .zip(&columns)
            .for_each(|(key, column)| key.expr = column.with_relation(step.alias.clone()).into());
    }
    Ok(Some((passing_on(plan, input, &columns)?, keys)))
}

/// The plan with each row's place among those of equal keys, counted from 1.
pub(super) fn ranked(
    plan: LogicalPlan,
    keys: Vec<Expr>,
    order: Vec<SortExpr>,
    builder: Builder,
) -> Result<(LogicalPlan, Expr)> {
    let (name, frame) = (builder.fresh_name("place"), WindowFrame::new((!order.is_empty()).then_some(true)));
    let place = row_number().partition_by(keys).order_by(order).window_frame(frame).build().planned()?;
    let plan = LogicalPlanBuilder::from(plan).window([place.alias(&name)]).and_then(LogicalPlanBuilder::build);
    Ok((plan.planned()?, Column::from_name(name).into()))
}

/// If the plan has a sort, each group's rows come in one partition and in its order. A window sees to both.
pub(super) fn with_groups_in_order(plan: LogicalPlan, keys: Vec<Expr>, builder: Builder) -> Result<LogicalPlan> {
    let Some((plan, order)) = with_sort_keys(&plan).planned()? else { return Ok(plan) };
    let (plan, place) = ranked(plan, keys, order, builder)?;
    // Always true. It keeps the window from being pruned.
    LogicalPlanBuilder::from(plan).filter(place.not_eq(lit(0_u64))).and_then(LogicalPlanBuilder::build).planned()
}

/// If the plan has a sort, it decides wherever one of these windows counts rows and leaves their order open.
pub(super) fn with_ties_in_order<'e>(
    plan: LogicalPlan,
    windows: impl Iterator<Item = &'e mut Expr>,
) -> Result<LogicalPlan> {
    let calls = windows.filter_map(|call| if let Expr::WindowFunction(call) = call { Some(call) } else { None });
    let open: Vec<_> =
        calls.filter(|call| call.params.order_by.is_empty() || call.fun.name() == "row_number").collect();
    let Some((plan, order)) = (!open.is_empty()).then(|| with_sort_keys(&plan)).transpose().planned()?.flatten() else {
        return Ok(plan);
    };
    open.into_iter().for_each(|call| call.params.order_by.extend(order.clone()));
    Ok(plan)
}
