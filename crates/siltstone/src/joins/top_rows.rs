//! A sort that keeps only its first rows knows, as it reads, which values of its first key can still be among them. The
//! scans below it then leave out the files, row groups and rows that have others.

use std::sync::Arc;

use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::Result;
use datafusion::physical_expr::expressions::{Column, UnKnownColumn};
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::filter_pushdown::{ChildFilterPushdownResult, ChildPushdownResult, FilterPushdownPhase};
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::{ExecutionPlan, replace_children_if_necessary};

use super::key_filter::sources;
use super::{Expression, PhysicalPlan};
use crate::scan::columns_of;

/// The same step, or a limited sort whose scans have its filter.
pub(super) fn with_top_filter(step: PhysicalPlan, config: &ConfigOptions) -> Result<PhysicalPlan> {
    let Some(sort) = step.downcast_ref::<SortExec>().filter(|sort| sort.fetch().is_some()) else { return Ok(step) };
    let Some(filter) = sort.dynamic_expressions_produced().pop() else { return Ok(step) };
    let columns: Vec<Vec<usize>> = filter.children().into_iter().map(columns_of).collect();
    let Some(&[column]) = columns.first().map(Vec::as_slice) else { return Ok(step) };
    // DataFusion compares nested values otherwise than it sorts them, and confuses a key with one that it is part of.
    let is_nested = sort.input().schema().field(column).data_type().is_nested();
    if is_nested || columns[1..].iter().any(|others| others.contains(&column)) {
        return Ok(step);
    }
    let input = narrowed(sort.input(), column, &filter, config)?;
    replace_children_if_necessary(step, vec![input])
}

#[recursive::recursive]
fn narrowed(step: &PhysicalPlan, column: usize, filter: &Expression, config: &ConfigOptions) -> Result<PhysicalPlan> {
    // An aggregate has read all its rows before the sort sees the first.
    if step.fetch().is_some() || step.is::<AggregateExec>() {
        return Ok(step.clone());
    }
    if step.is::<DataSourceExec>() {
        let offer = ChildFilterPushdownResult { filter: over(filter, step, column)?, child_results: Vec::new() };
        let offers = ChildPushdownResult { parent_filters: vec![offer], self_filters: Vec::new() };
        let taken = step.handle_child_pushdown_result(FilterPushdownPhase::Post, offers, config)?;
        return Ok(taken.updated_node.unwrap_or_else(|| step.clone()));
    }
    let mut inputs: Vec<PhysicalPlan> = step.children().into_iter().cloned().collect();
    for (input, position) in sources(step, column) {
        inputs[input] = narrowed(&inputs[input], position, filter, config)?;
    }
    replace_children_if_necessary(step.clone(), inputs)
}

/// The filter, whose children are the sort's keys, with this column of a scan in the first and nothing in the others.
fn over(filter: &Expression, scan: &PhysicalPlan, column: usize) -> Result<Expression> {
    let column: Expression = Arc::new(Column::new(scan.schema().field(column).name(), column));
    let keys = filter.children();
    let first = Arc::clone(keys[0]).transform_up(|part| match part.is::<Column>() {
        true => Ok(Transformed::yes(column.clone())),
        false => Ok(Transformed::no(part)),
    })?;
    let others = keys[1..].iter().map(|_| Arc::new(UnKnownColumn::new("another key")) as Expression);
    filter.clone().with_new_children([first.data].into_iter().chain(others).collect())
}
