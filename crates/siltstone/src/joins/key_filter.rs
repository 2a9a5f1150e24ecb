//! A join reads its left side first, and so knows which keys can match. The scans of its right side then leave out the
//! files, pages and rows that have others.
//!
//! DataFusion's own join cannot fill such a filter in, since `memory` runs a copy of it. This one follows only columns
//! that are passed on unchanged, so no expression is computed for a row that the query would have kept from it.

use std::sync::Arc;

use arrow::datatypes::FieldRef;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{JoinType, NullEquality};
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::Result;
use datafusion::physical_expr::expressions::{Column, DynamicFilterPhysicalExpr, lit};
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::coop::CooperativeExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::filter_pushdown::{ChildFilterPushdownResult, ChildPushdownResult, FilterPushdownPhase};
use datafusion::physical_plan::joins::HashJoinExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::recursive_query::RecursiveQueryExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::replace_children_if_necessary;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::sorts::sort_preserving_merge::SortPreservingMergeExec;
use datafusion::physical_plan::union::UnionExec;
use siltstone_spark::FEW_ROWS;

use super::collect_keys::{CollectKeysExec, Wanted};
use super::estimate::Estimate;
use super::key_set::takes;
use super::top_rows::with_top_filter;
use super::{Expression, PhysicalPlan, key_positions, position_of};

/// The plan must be optimized already.
pub(crate) fn with_key_filters(plan: PhysicalPlan, config: &ConfigOptions) -> Result<PhysicalPlan> {
    // Its steps run again, with other keys.
    if plan.exists(|step| Ok(step.is::<RecursiveQueryExec>()))? {
        return Ok(plan);
    }
    let filtered = |step: PhysicalPlan| {
        if step.is::<SortExec>() {
            return with_top_filter(step, config).map(Transformed::yes);
        }
        let Some(join) = step.downcast_ref::<HashJoinExec>().filter(|join| drops_unmatched_right_rows(join)) else {
            return Ok(Transformed::no(step));
        };
        let (mut left, mut right) = (join.left().clone(), join.right().clone());
        for (key, partner) in key_positions(join) {
            let field = right.schema().fields()[partner].clone();
            let mut descent = Descent::new(field, config);
            if takes(descent.wanted.field.data_type())
                && let Some(narrowed) = descent.narrowed(&right, partner)?
            {
                right = narrowed;
                left = CollectKeysExec::above(left, key, descent.wanted);
            }
        }
        replace_children_if_necessary(step, vec![left, right]).map(Transformed::yes)
    };
    Ok(plan.transform_down(filtered)?.data)
}

fn drops_unmatched_right_rows(join: &HashJoinExec) -> bool {
    use JoinType::{Inner, Left, LeftAnti, LeftMark, LeftSemi, RightSemi};
    matches!(join.join_type(), Inner | Left | LeftSemi | LeftAnti | LeftMark | RightSemi)
        && join.null_equality() == NullEquality::NullEqualsNothing
        && !join.null_aware
}

/// Carries one filter down to the scans.
struct Descent<'a> {
    wanted: Wanted,
    config: &'a ConfigOptions,
}

impl<'a> Descent<'a> {
    fn new(field: FieldRef, config: &'a ConfigOptions) -> Self {
        let column: Expression = Arc::new(Column::new(field.name(), 0));
        let filter = Arc::new(DynamicFilterPhysicalExpr::new(vec![column], lit(true)));
        Self { wanted: Wanted { field, filter, distinct: 0.0 }, config }
    }

    /// The filter, for a column of the step's rows.
    fn on(&self, step: &PhysicalPlan, column: usize) -> Result<Expression> {
        let filter: Expression = self.wanted.filter.clone();
        filter.with_new_children(vec![Arc::new(Column::new(step.schema().field(column).name(), column))])
    }

    /// The step, which may now leave out rows whose value in this column is no key. Nothing if no scan takes the
    /// filter.
    #[recursive::recursive]
    fn narrowed(&mut self, step: &PhysicalPlan, column: usize) -> Result<Option<PhysicalPlan>> {
        if step.fetch().is_some() {
            return Ok(None);
        }
        if step.is::<DataSourceExec>() {
            return self.narrowed_scan(step, column);
        }
        let (mut inputs, mut is_taken): (Vec<PhysicalPlan>, _) =
            (step.children().into_iter().cloned().collect(), false);
        for (input, position) in sources(step, column) {
            if let Some(narrowed) = self.narrowed(&inputs[input], position)? {
                (inputs[input], is_taken) = (narrowed, true);
            }
        }
        if !is_taken {
            return Ok(None);
        }
        let step = replace_children_if_necessary(step.clone(), inputs)?;
        // A scan may keep some rows of an unwanted group, and no later step must see their sums.
        if step.downcast_ref::<AggregateExec>().is_some_and(|groups| *groups.mode() != AggregateMode::Partial) {
            return Ok(Some(Arc::new(FilterExec::try_new(self.on(&step, column)?, step)?) as PhysicalPlan));
        }
        Ok(Some(step))
    }

    fn narrowed_scan(&mut self, scan: &PhysicalPlan, column: usize) -> Result<Option<PhysicalPlan>> {
        let estimate = Estimate::of_source(scan);
        if estimate.rows <= FEW_ROWS as f64 {
            return Ok(None);
        }
        self.wanted.distinct = self.wanted.distinct.max(estimate.column(column).distinct);
        let offer = ChildFilterPushdownResult { filter: self.on(scan, column)?, child_results: Vec::new() };
        let offers = ChildPushdownResult { parent_filters: vec![offer], self_filters: Vec::new() };
        Ok(scan.handle_child_pushdown_result(FilterPushdownPhase::Post, offers, self.config)?.updated_node)
    }
}

/// The inputs and their columns whose unwanted values give only rows with an unwanted value in this column.
pub(super) fn sources(step: &PhysicalPlan, column: usize) -> Vec<(usize, usize)> {
    let only = |position: Option<usize>| -> Vec<_> { position.map(|position| (0, position)).into_iter().collect() };
    if let Some(projection) = step.downcast_ref::<ProjectionExec>() {
        only(position_of(&projection.expr()[column].expr))
    } else if let Some(filter) = step.downcast_ref::<FilterExec>() {
        only(Some(filter.projection().as_ref().map_or(column, |picked| picked[column])))
    } else if let Some(groups) = step.downcast_ref::<AggregateExec>() {
        let is_plain = groups.group_expr().is_single() && groups.limit_options().is_none();
        only(groups.group_expr().expr().get(column).filter(|_| is_plain).and_then(|(key, _)| position_of(key)))
    } else if let Some(join) = step.downcast_ref::<HashJoinExec>() {
        sources_in_join(join, join.projection.as_ref().map_or(column, |picked| picked[column]))
    } else if step.is::<UnionExec>()
        || step.is::<RepartitionExec>()
        || step.is::<CoalescePartitionsExec>()
        || step.is::<CooperativeExec>()
        || step.is::<SortExec>()
        || step.is::<SortPreservingMergeExec>()
    {
        (0..step.children().len()).map(|input| (input, column)).collect()
    } else {
        Vec::new()
    }
}

/// A side that an outer join fills with NULL is never narrowed: rows that had a match would then seem to have none.
fn sources_in_join(join: &HashJoinExec, column: usize) -> Vec<(usize, usize)> {
    use JoinType::{Inner, Left, LeftAnti, LeftMark, LeftSemi, Right, RightAnti, RightMark, RightSemi};
    let (left_width, right_width) = (join.left().schema().fields().len(), join.right().schema().fields().len());
    let own = match join.join_type() {
        Inner | Left | LeftSemi | LeftAnti | LeftMark if column < left_width => (0, column),
        Inner | Right if column >= left_width => (1, column - left_width),
        RightSemi | RightAnti | RightMark if column < right_width => (1, column),
        _ => return Vec::new(),
    };
    let keys = key_positions(join).into_iter().filter(|_| matches!(join.join_type(), Inner | LeftSemi | RightSemi));
    let equal = keys.filter_map(|(left, right)| match own {
        (0, position) => (position == left).then_some((1, right)),
        (_, position) => (position == right).then_some((0, left)),
    });
    [own].into_iter().chain(equal).collect()
}
