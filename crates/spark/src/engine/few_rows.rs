//! A plan over few rows is not spread over threads, and its joins stay as they were written. Its result then comes
//! sooner, and mostly in the order that Spark shows.

use std::sync::Arc;

use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::limit::GlobalLimitExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::statistics::{StatisticsArgs, StatisticsContext};
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};

use super::arrange::in_turn;

type PhysicalPlan = Arc<dyn ExecutionPlan>;
type Rule = Arc<dyn PhysicalOptimizerRule + Send + Sync>;

/// In all of a plan's sources together.
pub const FEW_ROWS: usize = 1000;

/// All the rules, as one that treats few rows so.
#[derive(Debug)]
pub(super) struct OnOneThread(pub Vec<Rule>);

/// Nothing if a source does not know its number.
#[recursive::recursive]
fn source_rows(plan: &PhysicalPlan) -> Option<usize> {
    match plan.children().as_slice() {
        [] => {
            StatisticsContext::new().compute(plan.as_ref(), &StatisticsArgs::new()).ok()?.num_rows.get_value().copied()
        }
        inputs => inputs.iter().try_fold(0, |rows: usize, input| rows.checked_add(source_rows(input)?)),
    }
}

/// A step that merges partitions as their rows come reads them in turn instead.
fn in_order(step: PhysicalPlan) -> Result<Transformed<PhysicalPlan>> {
    let merges = step.is::<CoalescePartitionsExec>() || step.is::<RepartitionExec>();
    // The steps above may count on an order, a constant or equal columns, which the replacement would not report.
    let tells_nothing = step.output_ordering().is_none() && step.equivalence_properties().eq_group().is_empty();
    let is_plain = tells_nothing && step.output_partitioning().partition_count() == 1;
    let Some(input) = step.children().pop().filter(|_| merges && is_plain) else { return Ok(Transformed::no(step)) };
    let rows = in_turn(input.clone())?;
    Ok(Transformed::yes(match step.fetch() {
        Some(most) => Arc::new(GlobalLimitExec::new(rows, 0, Some(most))),
        None => rows,
    }))
}

impl PhysicalOptimizerRule for OnOneThread {
    fn optimize(&self, plan: PhysicalPlan, config: &ConfigOptions) -> Result<PhysicalPlan> {
        let optimized =
            |plan, config: &ConfigOptions| self.0.iter().try_fold(plan, |plan, rule| rule.optimize(plan, config));
        if source_rows(&plan).is_none_or(|rows| rows > FEW_ROWS) {
            // The step that this brings in does not travel to a cluster, and leaves few rows in another order than Spark's.
            let mut for_many = config.clone();
            for_many.optimizer.enable_window_topn = true;
            return optimized(plan, &for_many);
        }
        let mut modest = config.clone();
        (modest.execution.target_partitions, modest.optimizer.join_reordering) = (1, false);
        Ok(optimized(plan, &modest)?.transform_up(in_order)?.data)
    }

    fn name(&self) -> &str {
        "on_one_thread"
    }

    /// Some of the rules change whether a column can be NULL.
    fn schema_check(&self) -> bool {
        false
    }
}
