//! A plan over few rows is not spread over threads. Its result then has the same order in every run, which is mostly
//! the one that Spark shows, and it comes sooner.

use std::sync::Arc;

use datafusion::common::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::ensure_requirements::EnsureRequirements;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::statistics::{StatisticsArgs, StatisticsContext};

/// In all of a plan's sources together.
pub const FEW_ROWS: usize = 1000;

/// DataFusion's rule that puts in the shuffles.
#[derive(Debug)]
pub(super) struct Shuffles;

/// Nothing if a source does not know its number.
#[recursive::recursive]
fn source_rows(plan: &Arc<dyn ExecutionPlan>) -> Option<usize> {
    match plan.children().as_slice() {
        [] => {
            StatisticsContext::new().compute(plan.as_ref(), &StatisticsArgs::new()).ok()?.num_rows.get_value().copied()
        }
        inputs => inputs.iter().try_fold(0, |rows: usize, input| rows.checked_add(source_rows(input)?)),
    }
}

impl PhysicalOptimizerRule for Shuffles {
    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, config: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        if source_rows(&plan).is_none_or(|rows| rows > FEW_ROWS) {
            return EnsureRequirements::new().optimize(plan, config);
        }
        let mut on_one_thread = config.clone();
        on_one_thread.execution.target_partitions = 1;
        EnsureRequirements::new().optimize(plan, &on_one_thread)
    }

    fn name(&self) -> &str {
        "EnsureRequirements"
    }

    fn schema_check(&self) -> bool {
        true
    }
}
