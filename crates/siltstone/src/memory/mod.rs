//! Keeps a running plan within the memory limit, where DataFusion's own steps would not.
//!
//! Its sorts, shuffles and grouped aggregates spill by themselves. Its hash join and its window over whole partitions
//! hold all their input, so they are replaced once the plan is optimized. A cluster's plans are left as they are.

mod buckets;
mod join;
mod pool;
mod window;

use std::fmt;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::error::Result as EngineResult;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::joins::HashJoinExec;
use datafusion::physical_plan::limit::LocalLimitExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::windows::WindowAggExec;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PhysicalExpr, PlanProperties};
use futures::TryStreamExt;
pub(crate) use pool::Pool;
use siltstone_spark::external;

type PhysicalPlan = Arc<dyn ExecutionPlan>;

/// A sort that keeps only its first rows cannot spill.
const MOST_TOP_ROWS: usize = 10_000;

/// The same plan, whose joins, windows and sorts keep to the limit. It must not be optimized again.
pub(crate) fn within_memory(plan: PhysicalPlan) -> EngineResult<PhysicalPlan> {
    let replace = |step: PhysicalPlan| {
        if let Some(sort) = step.downcast_ref::<SortExec>()
            && let Some(most) = sort.fetch().filter(|most| *most > MOST_TOP_ROWS)
        {
            return Ok(Transformed::yes(Arc::new(LocalLimitExec::new(Arc::new(sort.with_fetch(None)), most)) as _));
        }
        match step.is::<HashJoinExec>() || step.is::<WindowAggExec>() {
            true => Ok(Transformed::yes(Bounded::around(step))),
            false => Ok(Transformed::no(step)),
        }
    };
    Ok(plan.transform_up(replace)?.data)
}

/// Gives the rows that `step` would.
#[derive(Debug)]
struct Bounded {
    step: PhysicalPlan,
    shared_left: join::SharedLeft,
}

impl Bounded {
    fn around(step: PhysicalPlan) -> PhysicalPlan {
        Arc::new(Self { step, shared_left: join::SharedLeft::default() })
    }
}

impl DisplayAs for Bounded {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        self.step.fmt_as(format, f)
    }
}

impl ExecutionPlan for Bounded {
    fn name(&self) -> &str {
        self.step.name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.step.properties()
    }

    fn children(&self) -> Vec<&PhysicalPlan> {
        self.step.children()
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> EngineResult<TreeNodeRecursion>,
    ) -> EngineResult<TreeNodeRecursion> {
        self.step.apply_expressions(visit)
    }

    #[allow(deprecated)]
    fn with_new_children(self: Arc<Self>, children: Vec<PhysicalPlan>) -> EngineResult<PhysicalPlan> {
        self.step.clone().with_new_children(children).map(Self::around)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> EngineResult<SendableRecordBatchStream> {
        let rows = if let Some(join) = self.step.downcast_ref::<HashJoinExec>() {
            join::rows(join, &self.shared_left, partition, context)
        } else if let Some(window) = self.step.downcast_ref::<WindowAggExec>() {
            Ok(window::rows(window, partition, &context))
        } else {
            return self.step.execute(partition, context);
        };
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), rows.map_err(external)?.map_err(external))))
    }
}
