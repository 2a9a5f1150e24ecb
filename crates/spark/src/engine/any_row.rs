//! A semi, anti or mark join without a condition, as an uncorrelated EXISTS is, asks only whether there is a row.
//! DataFusion would still visit every pair.

use std::sync::Arc;

use datafusion::common::tree_node::Transformed;
use datafusion::error::Result;
use datafusion::logical_expr::{Join, JoinType, LogicalPlan, LogicalPlanBuilder};

fn asks_for_any_row(join: &Join) -> bool {
    matches!(join.join_type, JoinType::LeftSemi | JoinType::LeftAnti | JoinType::LeftMark)
        && join.on.is_empty()
        && join.filter.is_none()
}

/// The optimized plan, in which such joins read one row of their right side.
pub(super) fn with_one_row_asked(plan: LogicalPlan) -> Result<LogicalPlan> {
    let shortened = |step: LogicalPlan| -> Result<Transformed<LogicalPlan>> {
        match step {
            LogicalPlan::Join(mut join) if asks_for_any_row(&join) => {
                let first = LogicalPlanBuilder::from(LogicalPlan::clone(&join.right)).limit(0, Some(1))?;
                join.right = Arc::new(first.build()?);
                Ok(Transformed::yes(LogicalPlan::Join(join)))
            }
            other => Ok(Transformed::no(other)),
        }
    };
    Ok(plan.transform_up_with_subqueries(shortened)?.data)
}
