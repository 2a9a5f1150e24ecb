//! Plans the joins that run in this process: their order, which side is held in memory, and what that side's keys spare
//! the other.
//!
//! DataFusion keeps the order that the query wrote. Here it follows from the sizes that the log lets us estimate.

mod collect_keys;
mod estimate;
mod key_filter;
mod key_set;
mod region;
mod selectivity;
mod top_rows;

use std::sync::Arc;

use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::join_selection::JoinSelection;
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExec, NestedLoopJoinExec, PartitionMode};
use datafusion::physical_plan::{ExecutionPlan, PhysicalExpr, replace_children_if_necessary};
use estimate::{Estimate, source_rows};
pub(crate) use key_filter::with_key_filters;

type PhysicalPlan = Arc<dyn ExecutionPlan>;
type Expression = Arc<dyn PhysicalExpr>;

/// One thread hashes so many rows in about the time that a shuffle takes to start.
const ALWAYS_SHARED_ROWS: f64 = 130_000.0;
/// A larger side may spill, and each thread would then read all of it back.
const MOST_SHARED_ROWS: f64 = 4_000_000.0;

/// Takes the place of DataFusion's rule, and leaves to it a plan with a source of unknown size.
#[derive(Debug)]
pub(crate) struct JoinOrder;

impl PhysicalOptimizerRule for JoinOrder {
    fn optimize(&self, plan: PhysicalPlan, config: &ConfigOptions) -> Result<PhysicalPlan> {
        let is_join = |step: &PhysicalPlan| {
            Ok(step.is::<HashJoinExec>() || step.is::<NestedLoopJoinExec>() || step.is::<CrossJoinExec>())
        };
        let is_unknown = |step: &PhysicalPlan| Ok(step.children().is_empty() && source_rows(step).is_none());
        if config.optimizer.join_reordering && plan.exists(is_join)? && !plan.exists(is_unknown)? {
            Ok(planned(&plan, config)?.plan)
        } else {
            JoinSelection::new().optimize(plan, config)
        }
    }

    fn name(&self) -> &str {
        "join_selection"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

/// A step whose joins are planned, and what it is expected to give.
struct Planned {
    plan: PhysicalPlan,
    estimate: Estimate,
}

#[recursive::recursive]
fn planned(step: &PhysicalPlan, config: &ConfigOptions) -> Result<Planned> {
    if region::begins_at(step) {
        return region::reordered(step, config);
    }
    let inputs = step.children().into_iter().map(|input| planned(input, config)).collect::<Result<Vec<_>>>()?;
    let (plans, inputs): (Vec<_>, Vec<_>) = inputs.into_iter().map(|input| (input.plan, input.estimate)).unzip();
    let step = replace_children_if_necessary(step.clone(), plans)?;
    let estimate = Estimate::of(&step, &inputs);
    let plan = match inputs.as_slice() {
        [left, right] => with_held_side_left(step, left, right, config)?,
        _ => step,
    };
    Ok(Planned { plan, estimate })
}

/// For a join that stays where the query wrote it. DataFusion holds the left side in memory.
fn with_held_side_left(
    step: PhysicalPlan,
    left: &Estimate,
    right: &Estimate,
    config: &ConfigOptions,
) -> Result<PhysicalPlan> {
    if let Some(join) = step.downcast_ref::<HashJoinExec>() {
        return if join.null_aware {
            join.builder().with_partition_mode(PartitionMode::CollectLeft).build_exec()
        } else if join.join_type().supports_swap() && estimate::holds_right(left, right, &key_positions(join)) {
            join.swap_inputs(partition_mode(right, left, config))
        } else {
            join.builder().with_partition_mode(partition_mode(left, right, config)).build_exec()
        };
    }
    match step.downcast_ref::<NestedLoopJoinExec>() {
        Some(join) if join.join_type().supports_swap() && right.rows < left.rows => join.swap_inputs(),
        _ => Ok(step),
    }
}

/// All threads share one hash table, unless the time that they wait for it is more than a shuffle of both sides takes.
fn partition_mode(held: &Estimate, other: &Estimate, config: &ConfigOptions) -> PartitionMode {
    let threads = config.execution.target_partitions as f64;
    let is_small =
        held.rows <= (other.rows / (2.0 * threads - 3.0).max(1.0)).clamp(ALWAYS_SHARED_ROWS, MOST_SHARED_ROWS);
    if is_small || threads < 2.0 || !config.optimizer.repartition_joins {
        PartitionMode::CollectLeft
    } else {
        PartitionMode::Partitioned
    }
}

/// The position of the column that the expression is, if it is one.
fn position_of(expr: &Expression) -> Option<usize> {
    expr.downcast_ref::<Column>().map(Column::index)
}

/// The keys that are plain columns, in the left side and in the right.
fn key_positions(join: &HashJoinExec) -> Vec<(usize, usize)> {
    join.on().iter().filter_map(|(left, right)| position_of(left).zip(position_of(right))).collect()
}

/// The expression, whose columns have other positions.
pub(crate) fn renumbered(expr: Expression, number: impl Fn(usize) -> usize) -> Result<Expression> {
    let moved = |node: Expression| {
        Ok(match node.downcast_ref::<Column>().map(|column| Column::new(column.name(), number(column.index()))) {
            Some(column) => Transformed::yes(Arc::new(column) as Expression),
            None => Transformed::no(node),
        })
    };
    Ok(expr.transform_up(moved)?.data)
}
