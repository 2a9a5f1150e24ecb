//! Keeps a running plan within the memory limit, where DataFusion's own steps would not.
//!
//! Its sorts and shuffles spill by themselves. Its hash join and its window over whole partitions hold all their input,
//! its aggregates are slow with many groups, and its batches are bounded only by rows. Such steps are replaced once the
//! plan is optimized. A cluster's plans are left as they are.

mod arguments;
mod batch_size;
mod buckets;
mod feed;
mod group_buckets;
mod groups;
mod join;
mod pool;
mod projection;
mod repeated_keys;
mod rivals;
mod unnest;
mod wide_rows;
mod window;
mod window_results;

use std::fmt;
use std::sync::{Arc, Mutex};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use batch_size::{Batches, with_values_within};
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::error::Result as EngineResult;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::HashJoinExec;
use datafusion::physical_plan::limit::LocalLimitExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::statistics::{ChildStats, StatisticsArgs};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::unnest::UnnestExec;
use datafusion::physical_plan::windows::WindowAggExec;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, PhysicalExpr, PlanProperties, Statistics,
    replace_children_if_necessary,
};
use futures::stream::iter;
use futures::{StreamExt, TryStreamExt};
pub(crate) use pool::Pool;
use siltstone_rules::Result;
use siltstone_spark::{engine_error, external};
use wide_rows::{Fed, Sizing};

use crate::batches::{BatchStream, partition_of};
use crate::input::streams_plan;
use crate::tasks::locked;

type PhysicalPlan = Arc<dyn ExecutionPlan>;

/// A sort that keeps only its first rows cannot spill.
const MOST_TOP_ROWS: usize = 10_000;

/// The same plan, whose steps keep to the limit. It must not be optimized again.
pub(crate) fn within_memory(plan: PhysicalPlan) -> EngineResult<PhysicalPlan> {
    let replace = |step: PhysicalPlan| {
        if let Some(sort) = step.downcast_ref::<SortExec>()
            && let Some(most) = sort.fetch().filter(|most| *most > MOST_TOP_ROWS)
        {
            let all = Bounded::around(Arc::new(sort.with_fetch(None)));
            return Ok(Transformed::yes(Arc::new(LocalLimitExec::new(all, most)) as PhysicalPlan));
        }
        let step = arguments::computed_ahead(&step)?.unwrap_or(step);
        let is_replaced = step.is::<HashJoinExec>()
            || step.is::<WindowAggExec>()
            || step.is::<UnnestExec>()
            || step.is::<AggregateExec>()
            || step.is::<FilterExec>()
            || step.downcast_ref::<ProjectionExec>().is_some_and(projection::computes);
        match is_replaced || Sizing::of(&step).is_some() {
            true => Ok(Transformed::yes(Bounded::around(step))),
            false => Ok(Transformed::no(step)),
        }
    };
    Ok(plan.transform_up(replace)?.data)
}

fn stream_of(batches: Vec<RecordBatch>) -> BatchStream {
    iter(batches).map(Ok).boxed()
}

/// A plan that gives these rows, once.
fn source(schema: SchemaRef, rows: BatchStream) -> Result<PhysicalPlan> {
    let rows = Mutex::new(Some(rows));
    streams_plan(schema, 1, move |_| iter(locked(&rows).take()).flatten().boxed())
}

/// What a step gives with these rows in the place of its one input.
fn over_rows(step: &PhysicalPlan, rows: BatchStream, context: &Arc<TaskContext>) -> Result<BatchStream> {
    let schema = step.children().first().map_or_else(|| step.schema(), |input| input.schema());
    let step = replace_children_if_necessary(step.clone(), vec![source(schema, rows)?]).map_err(engine_error)?;
    Ok(partition_of(&step, 0, context))
}

/// Gives the rows that `step` would, and passes for it.
#[derive(Debug)]
struct Bounded {
    step: PhysicalPlan,
    shared_left: join::SharedLeft,
    /// Made by the first partition that starts.
    fed: Mutex<Option<Fed>>,
}

impl Bounded {
    fn around(step: PhysicalPlan) -> PhysicalPlan {
        Arc::new(Self { step, shared_left: join::SharedLeft::default(), fed: Mutex::default() })
    }

    fn fed(&self, sizing: Sizing, context: &Arc<TaskContext>) -> EngineResult<Fed> {
        let mut kept = locked(&self.fed);
        let fed = kept.take().map_or_else(|| Fed::new(&self.step, sizing, context), Ok)?;
        Ok(kept.insert(fed).clone())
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

    fn downcast_delegate(&self) -> Option<&dyn ExecutionPlan> {
        Some(self.step.as_ref())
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

    fn child_stats_requests(&self, partition: Option<usize>) -> Vec<ChildStats> {
        self.step.child_stats_requests(partition)
    }

    fn statistics_from_inputs(
        &self,
        inputs: &[Arc<Statistics>],
        args: &StatisticsArgs,
    ) -> EngineResult<Arc<Statistics>> {
        self.step.statistics_from_inputs(inputs, args)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<PhysicalPlan>) -> EngineResult<PhysicalPlan> {
        replace_children_if_necessary(self.step.clone(), children).map(Self::around)
    }

    fn reset_state(self: Arc<Self>) -> EngineResult<PhysicalPlan> {
        self.step.clone().reset_state().map(Self::around)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> EngineResult<SendableRecordBatchStream> {
        let limit = context.memory_pool().memory_limit();
        let rows: Batches = if let Some(join) = self.step.downcast_ref::<HashJoinExec>() {
            join::rows(join, &self.shared_left, partition, context).map_err(external)?.map_err(external).boxed()
        } else if let Some(window) = self.step.downcast_ref::<WindowAggExec>() {
            window::rows(window, partition, &context).map_err(external).boxed()
        } else if let Some(step) = self.step.downcast_ref::<UnnestExec>()
            && let Some(list) = unnest::list_position(step)
        {
            unnest::rows(step, list, partition, context)?
        } else if let Some(step) = self.step.downcast_ref::<ProjectionExec>() {
            projection::rows(step, partition, context)?
        } else if let Some(sizing) = Sizing::of(&self.step) {
            self.fed(sizing, &context)?.rows(partition, context)
        } else if let Some(stage) = groups::stage(&self.step) {
            groups::rows(stage, partition, context).map_err(external).boxed()
        } else {
            self.step.execute(partition, context)?.boxed()
        };
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), with_values_within(limit, rows))))
    }
}
