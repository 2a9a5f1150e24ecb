//! Keeps a value from being computed for rows that the query drops.
//!
//! DataFusion moves a projection below a filter or a limited sort whenever it has fewer columns than its input. The
//! division of `SELECT a / b .. WHERE b <> 0` would then fail.

use std::sync::Arc;

use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::projection_pushdown::ProjectionPushdown;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::joins::HashJoinExec;
use datafusion::physical_plan::projection::ProjectionExec;

use super::barrier::{behind_fence, fenced};

type PhysicalPlan = Arc<dyn ExecutionPlan>;

/// DataFusion's rule, for projections that only pick columns.
#[derive(Debug)]
pub(super) struct ColumnPushdown;

/// With another input for each projection that computes a value.
fn with_inputs(plan: PhysicalPlan, other: fn(&PhysicalPlan) -> Option<PhysicalPlan>) -> Result<PhysicalPlan> {
    let computes = |step: &&ProjectionExec| step.expr().iter().any(|item| item.expr.downcast_ref::<Column>().is_none());
    let changed = plan.transform_up(|step| {
        match step.downcast_ref().filter(computes).and_then(|projection| other(projection.input())) {
            #[allow(deprecated)]
            Some(input) => step.with_new_children(vec![input]).map(Transformed::yes),
            None => Ok(Transformed::no(step)),
        }
    });
    Ok(changed?.data)
}

impl PhysicalOptimizerRule for ColumnPushdown {
    fn optimize(&self, plan: PhysicalPlan, config: &ConfigOptions) -> Result<PhysicalPlan> {
        // A join only learns from the projection which columns it need not copy.
        let plan = with_inputs(plan, |input| (!input.is::<HashJoinExec>()).then(|| fenced(input.clone())))?;
        with_inputs(ProjectionPushdown::new().optimize(plan, config)?, behind_fence)
    }

    fn name(&self) -> &str {
        "ProjectionPushdown"
    }

    fn schema_check(&self) -> bool {
        true
    }
}
