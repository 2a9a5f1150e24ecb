//! Plans that are right in one process and would be wrong in several.

use std::sync::Arc;

use datafusion::common::JoinType;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::config::ConfigOptions;
use datafusion::error::Result as EngineResult;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::ensure_requirements::EnsureRequirements;
use datafusion::physical_optimizer::output_requirements::OutputRequirements;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExec, NestedLoopJoinExec, PartitionMode};
use datafusion::physical_plan::limit::GlobalLimitExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::union::UnionExec;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties, Partitioning, replace_children_if_necessary};
use siltstone_rules::{Error, Result};

type PhysicalPlan = Arc<dyn ExecutionPlan>;

/// Protocol Buffers are read to 100 levels, of which a node or an operator takes two or more.
const MOST_DEPTH: usize = 50;

/// The type of a join that gives every partition of its right side the whole of its left.
fn shares_left_side(plan: &PhysicalPlan) -> Option<JoinType> {
    let hashed =
        plan.downcast_ref::<HashJoinExec>().filter(|join| *join.partition_mode() == PartitionMode::CollectLeft);
    let looped = plan.downcast_ref::<NestedLoopJoinExec>().map(|join| *join.join_type());
    hashed.map(|join| *join.join_type()).or(looped).or(plan.is::<CrossJoinExec>().then_some(JoinType::Inner))
}

/// The same plan, in a shape that stays right when the scheduler cuts it into stages and tasks.
pub(super) fn fit_for_tasks(plan: PhysicalPlan, options: &ConfigOptions) -> EngineResult<PhysicalPlan> {
    let plan = OutputRequirements::new_add_mode().optimize(plan, options)?;
    let plan = with_all_shuffles(gather_outer_joins(plan, options)?, options)?;
    OutputRequirements::new_remove_mode().optimize(plan, options)
}

/// Such a join must see all of its right side to know that a row has no match, so it runs as one task unless it is an
/// inner join. Each task would also draw random values of its own for the left side. The scheduler may swap the sides.
fn gather_outer_joins(plan: PhysicalPlan, options: &ConfigOptions) -> EngineResult<PhysicalPlan> {
    let gather = |node: PhysicalPlan| match (shares_left_side(&node), node.children().as_slice()) {
        (Some(kind), &[left, right]) if kind != JoinType::Inner || is_random(left) || is_random(right) => {
            // A limit of all rows needs one partition, so no later rule splits it again.
            let children = vec![left.clone(), Arc::new(GlobalLimitExec::new(right.clone(), 0, None))];
            replace_children_if_necessary(node, children).map(Transformed::yes)
        }
        _ => Ok(Transformed::no(node)),
    };
    let gathered = plan.transform_up(gather)?;
    if gathered.transformed {
        EnsureRequirements::default().optimize(gathered.data, options)
    } else {
        Ok(gathered.data)
    }
}

/// Above a shuffle, the scheduler no longer knows which columns are equal. Where it then misses a shuffle, it adds one
/// inside each task, which sees only that task's rows. So the shuffles are placed here with as little knowledge.
fn with_all_shuffles(mut plan: PhysicalPlan, options: &ConfigOptions) -> EngineResult<PhysicalPlan> {
    let veil_input = |node: PhysicalPlan| match node.downcast_ref::<RepartitionExec>() {
        Some(shuffle)
            if matches!(shuffle.partitioning(), Partitioning::Hash(..)) && unveiled(shuffle.input()).is_none() =>
        {
            let input = veiled(shuffle.input().clone())?;
            replace_children_if_necessary(node, vec![input]).map(Transformed::yes)
        }
        _ => Ok(Transformed::no(node)),
    };
    // Each new shuffle hides more.
    for _ in 0..MOST_DEPTH {
        let next = plan.clone().transform_up(veil_input)?;
        if !next.transformed {
            break;
        }
        plan = EnsureRequirements::default().optimize(next.data, options)?;
    }
    Ok(plan.transform_up(|node| Ok(unveiled(&node).map_or(Transformed::no(node), Transformed::yes)))?.data)
}

/// A union with nothing has the same rows, and none of the equalities.
fn veiled(plan: PhysicalPlan) -> EngineResult<PhysicalPlan> {
    let nothing = Arc::new(EmptyExec::new(plan.schema()).with_partitions(0));
    UnionExec::try_new(vec![plan, nothing])
}

fn unveiled(plan: &PhysicalPlan) -> Option<PhysicalPlan> {
    let [rows, other] = plan.downcast_ref::<UnionExec>()?.inputs().as_slice() else { return None };
    // A sort may have been moved into both sides.
    let leaf = std::iter::successors(Some(other), |step| step.children().first().copied()).last()?;
    (leaf.is::<EmptyExec>() && leaf.output_partitioning().partition_count() == 0).then(|| rows.clone())
}

fn any_expression(plan: &PhysicalPlan, test: &dyn Fn(&Arc<dyn PhysicalExpr>) -> bool) -> bool {
    let mut look = |expr: &Arc<dyn PhysicalExpr>| {
        Ok(if test(expr) { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue })
    };
    plan.apply_expressions(&mut look).is_ok_and(|ending| ending == TreeNodeRecursion::Stop)
}

fn is_random(plan: &PhysicalPlan) -> bool {
    let draws = |expr: &Arc<dyn PhysicalExpr>| expr.exists(|it| Ok(it.is_volatile_node())).unwrap_or(true);
    any_expression(plan, &draws) || plan.children().into_iter().any(is_random)
}

/// Refuses a plan that is too deep to be read back, before writing it could use up the stack.
pub(super) fn ensure_shallow(plan: &PhysicalPlan) -> Result<()> {
    fn is_deeper(expr: &Arc<dyn PhysicalExpr>, levels: usize) -> bool {
        levels == 0 || expr.children().into_iter().any(|child| is_deeper(child, levels - 1))
    }
    fn is_too_deep(node: &PhysicalPlan, levels: usize) -> bool {
        levels == 0
            || any_expression(node, &|expr| is_deeper(expr, levels))
            || node.children().into_iter().any(|child| is_too_deep(child, levels - 1))
    }
    if is_too_deep(plan, MOST_DEPTH) { Err(Error::unsupported("its plan nests too deeply to be sent")) } else { Ok(()) }
}
