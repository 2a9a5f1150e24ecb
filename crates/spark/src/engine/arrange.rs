//! A step that changes no row: it says which rows share a partition, and in what order. A write makes files of those.
//!
//! DataFusion removes each shuffle and sort that no operator asks for, so this step runs them out of its sight.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::catalog::Session;
use datafusion::common::DFSchemaRef;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, Extension, LogicalPlan, SortExpr, UserDefinedLogicalNodeCore};
use datafusion::physical_expr::{EquivalenceProperties, LexOrdering, PhysicalExpr, create_physical_sort_exprs};
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::limit::GlobalLimitExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning, PlanProperties,
};
use futures::{StreamExt, TryStreamExt, stream};

use super::only;

type PhysicalPlan = Arc<dyn ExecutionPlan>;

/// A write keeps a file open for each.
pub(crate) const MOST_PARTITIONS: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Hash)]
pub(crate) enum Arrangement {
    /// Each partition by the keys.
    Sorted,
    /// Equal keys together, in so many partitions or else one for each thread.
    Hashed(Option<usize>),
    /// Evenly over so many partitions.
    Dealt(usize),
    /// Neighbours joined, until no more than so many partitions are left.
    Joined(usize),
    /// One task, in a form that a cluster can run.
    OneTask,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Hash)]
pub(crate) struct Arrange {
    input: LogicalPlan,
    pub how: Arrangement,
    pub keys: Vec<SortExpr>,
}

impl Arrange {
    pub fn above(input: LogicalPlan, how: Arrangement, keys: Vec<SortExpr>) -> LogicalPlan {
        LogicalPlan::Extension(Extension { node: Arc::new(Self { input, how, keys }) })
    }

    pub fn of(plan: &LogicalPlan) -> Option<&Self> {
        if let LogicalPlan::Extension(step) = plan { step.node.as_any().downcast_ref() } else { None }
    }

    /// Whether the plan's partitions are those that a `repartition` or a `coalesce` has asked for.
    pub fn decides_partitions(plan: &LogicalPlan) -> bool {
        fn below<'a>(step: &&'a LogicalPlan) -> Option<&'a LogicalPlan> {
            use LogicalPlan::{Extension, Filter, Projection, SubqueryAlias};
            let keeps_them = matches!(step, Extension(_) | Filter(_) | Projection(_) | SubqueryAlias(_));
            step.inputs().first().copied().filter(|_| keeps_them)
        }
        std::iter::successors(Some(plan), below).filter_map(Self::of).any(|step| step.how != Arrangement::Sorted)
    }

    pub(super) fn physical(&self, input: PhysicalPlan, session: &dyn Session) -> Result<PhysicalPlan> {
        let keys =
            create_physical_sort_exprs(&self.keys, self.schema(), session.execution_props(), &Default::default())?;
        let how = match self.how {
            Arrangement::OneTask => return Ok(Arc::new(GlobalLimitExec::new(input, 0, None))),
            Arrangement::Hashed(None) => Arrangement::Hashed(Some(session.config().target_partitions())),
            other => other,
        };
        ArrangeExec::above(input, how, LexOrdering::new(keys))
    }
}

impl UserDefinedLogicalNodeCore for Arrange {
    fn name(&self) -> &str {
        "Arrange"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        self.input.schema()
    }

    fn expressions(&self) -> Vec<Expr> {
        self.keys.iter().map(|key| key.expr.clone()).collect()
    }

    fn prevent_predicate_push_down_columns(&self) -> HashSet<String> {
        HashSet::new()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Arrange: {:?}", self.how)
    }

    fn with_exprs_and_inputs(&self, exprs: Vec<Expr>, inputs: Vec<LogicalPlan>) -> Result<Self> {
        let keys = self.keys.iter().zip(exprs).map(|(key, expr)| key.with_expr(expr)).collect();
        Ok(Self { input: only(inputs)?, how: self.how, keys })
    }

    fn necessary_children_exprs(&self, wanted: &[usize]) -> Option<Vec<Vec<usize>>> {
        Some(vec![wanted.to_vec()])
    }
}

#[derive(Debug)]
struct ArrangeExec {
    input: PhysicalPlan,
    how: Arrangement,
    keys: Option<LexOrdering>,
    arranged: PhysicalPlan,
    properties: Arc<PlanProperties>,
}

impl ArrangeExec {
    fn above(input: PhysicalPlan, how: Arrangement, keys: Option<LexOrdering>) -> Result<PhysicalPlan> {
        let arranged = arranged(input.clone(), how, keys.clone())?;
        let properties = Arc::new(PlanProperties::new(
            EquivalenceProperties::new(input.schema()),
            Partitioning::UnknownPartitioning(arranged.output_partitioning().partition_count()),
            arranged.pipeline_behavior(),
            input.boundedness(),
        ));
        Ok(Arc::new(Self { input, how, keys, arranged, properties }))
    }
}

/// Whether the step hides a sort or a shuffle, which makes new batches.
pub fn rearranges_rows(step: &PhysicalPlan) -> bool {
    let hidden = step.downcast_ref::<ArrangeExec>().map(|step| &step.arranged);
    hidden.is_some_and(|hidden| hidden.is::<SortExec>() || hidden.is::<RepartitionExec>())
}

/// One partition that has the rows of all, in their order where they can be read in turn.
pub(super) fn in_turn(input: PhysicalPlan) -> Result<PhysicalPlan> {
    ArrangeExec::above(input, Arrangement::Joined(1), None)
}

fn arranged(input: PhysicalPlan, how: Arrangement, keys: Option<LexOrdering>) -> Result<PhysicalPlan> {
    let present = input.output_partitioning().partition_count();
    let shuffled = |input, partitioning| Ok(Arc::new(RepartitionExec::try_new(input, partitioning)?) as PhysicalPlan);
    // The partitions of a join may wait for each other, so they cannot be read in turn.
    let may_wait = || input.exists(|step| Ok(step.is::<RepartitionExec>() || step.name().contains("Join")));
    match (how, keys) {
        (Arrangement::Sorted, Some(keys)) => Ok(Arc::new(SortExec::new(keys, input).with_preserve_partitioning(true))),
        (Arrangement::Hashed(Some(count)), Some(keys)) => {
            let keys = keys.into_iter().map(|key| key.expr).collect();
            shuffled(input, Partitioning::Hash(keys, count.min(MOST_PARTITIONS)))
        }
        (Arrangement::Joined(count), _) if count >= present => Ok(input),
        (Arrangement::Joined(count), _) if !may_wait()? => {
            read_as(&input, (0..count).map(|at| at * present / count..(at + 1) * present / count), 1)
        }
        (Arrangement::Dealt(1) | Arrangement::Joined(1), _) => Ok(Arc::new(CoalescePartitionsExec::new(input))),
        (Arrangement::Dealt(count) | Arrangement::Joined(count), _) => {
            let count = count.min(MOST_PARTITIONS);
            shuffled(read_as(&input, (0..present).map(|at| at..at + 1), count)?, Partitioning::RoundRobinBatch(count))
        }
        _ => Ok(input),
    }
}

/// One partition for each range of the input's, with every batch cut into so many slices.
fn read_as(input: &PhysicalPlan, ranges: impl Iterator<Item = Range<usize>>, slices: usize) -> Result<PhysicalPlan> {
    let reading =
        |partitions| Arc::new(Reading { schema: input.schema(), input: input.clone(), partitions, slices }) as _;
    Ok(Arc::new(StreamingTableExec::try_new(input.schema(), ranges.map(reading).collect(), None, [], false, None)?))
}

#[derive(Debug)]
struct Reading {
    input: PhysicalPlan,
    schema: SchemaRef,
    partitions: Range<usize>,
    slices: usize,
}

impl PartitionStream for Reading {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let (input, slices) = (self.input.clone(), self.slices);
        let partitions = stream::iter(self.partitions.clone()).map(move |at| input.execute(at, context.clone()));
        let cut = move |batch: RecordBatch| {
            let (rows, slices) = (batch.num_rows(), slices.min(batch.num_rows()));
            let start = move |at| at * rows / slices;
            stream::iter((0..slices).map(move |at| Ok(batch.slice(start(at), start(at + 1) - start(at)))))
        };
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), partitions.try_flatten().map_ok(cut).try_flatten()))
    }
}

impl DisplayAs for ArrangeExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "ArrangeExec: {:?}", self.how)
    }
}

impl ExecutionPlan for ArrangeExec {
    fn name(&self) -> &str {
        "ArrangeExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&PhysicalPlan> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<PhysicalPlan>) -> Result<PhysicalPlan> {
        Self::above(only(children)?, self.how, self.keys.clone())
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        self.arranged.execute(partition, context)
    }
}
