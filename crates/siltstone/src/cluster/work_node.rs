//! The node that does a [`Work`] on each partition of its input, and gives one report for each.
//!
//! Ballista cuts a task's plan down to the task's own partition, so a task does not know which one that is. The node
//! therefore has one more child, whose partitions are cut alike and hold their own numbers. These numbers keep identity
//! values apart, and let the client see that every partition was done exactly once.

use std::fmt;
use std::sync::Arc;

use arrow::array::{AsArray, LargeStringArray, RecordBatch, UInt64Array};
use arrow::datatypes::{DataType as Arrow, Field, Schema, SchemaRef, UInt64Type};
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::error::Result as EngineResult;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{Distribution, EquivalenceProperties, OrderingRequirements, PhysicalExpr};
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, InputDistributionRequirements, Partitioning,
    PlanProperties,
};
use futures::{StreamExt, TryFutureExt, TryStreamExt};
use serde::de::DeserializeOwned;
use siltstone_log::Stores;
use siltstone_rules::{Class, Error, Result};
use siltstone_spark::{engine_error, external};
use tokio::sync::watch;

use super::work::{Assignment, Work};
use crate::batches::{BatchStream, batch_of};
use crate::write::TaskNumber;

type PhysicalPlan = Arc<dyn ExecutionPlan>;

impl TaskNumber {
    fn read(batch: &RecordBatch, row: usize) -> Option<Self> {
        let number = |at: usize| batch.columns().get(at)?.as_primitive_opt::<UInt64Type>()?.values().get(row).copied();
        Some(Self { number: number(0)?, of: number(1)? })
    }

    fn with_report(self, report: &str) -> Result<RecordBatch> {
        let [number, of] = [self.number, self.of].map(|it| Arc::new(UInt64Array::from(vec![it])) as _);
        batch_of(&report_schema(), vec![number, of, Arc::new(LargeStringArray::from(vec![report]))], 1)
    }
}

fn report_schema() -> SchemaRef {
    let columns = [("task", Arrow::UInt64), ("tasks", Arrow::UInt64), ("report", Arrow::LargeUtf8)];
    Arc::new(Schema::new(columns.map(|(name, kind)| Field::new(name, kind, false)).to_vec()))
}

/// The reports in the order of their tasks. A task that is missing or was done twice fails the statement.
pub(super) fn reports<R: DeserializeOwned>(batches: &[RecordBatch]) -> Result<Vec<R>> {
    let rows = batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |row| (batch, row)));
    let read = |(batch, row)| {
        Some((TaskNumber::read(batch, row)?, batch.columns().get(2)?.as_string_opt::<i64>()?.value(row)))
    };
    let mut reports: Vec<(TaskNumber, &str)> = rows.map(read).collect::<Option<_>>().unwrap_or_default();
    reports.sort_by_key(|(task, _)| *task);
    let of = reports.len() as u64;
    if of == 0 || !reports.iter().map(|(task, _)| *task).eq((0..of).map(|number| TaskNumber { number, of })) {
        let message = "the cluster did not do each part of the work exactly once; nothing was changed";
        return Err(Error::new(Class::SILTSTONE_CLUSTER_FAILED, message).with_help("run it again"));
    }
    reports.into_iter().map(|(_, report)| serde_json::from_str(report).map_err(Error::wrap)).collect()
}

fn partitions(plan: &PhysicalPlan) -> usize {
    plan.output_partitioning().partition_count()
}

fn gathered(plan: PhysicalPlan) -> PhysicalPlan {
    if partitions(&plan) == 1 { plan } else { Arc::new(CoalescePartitionsExec::new(plan)) }
}

fn numbered_tasks(count: usize) -> Result<PhysicalPlan> {
    let of = count as u64;
    let tasks =
        (0..of).map(|number| Ok(vec![TaskNumber { number, of }.with_report("")?])).collect::<Result<Vec<_>>>()?;
    Ok(MemorySourceConfig::try_new_exec(&tasks, report_schema(), None).map_err(engine_error)?)
}

fn properties(tasks: usize) -> Arc<PlanProperties> {
    let (columns, tasks) = (EquivalenceProperties::new(report_schema()), Partitioning::UnknownPartitioning(tasks));
    Arc::new(PlanProperties::new(columns, tasks, EmissionType::Final, Boundedness::Bounded))
}

/// Once the result is dropped, each work in the plan ends and deletes its files.
pub fn stop_when_dropped(plan: &PhysicalPlan) -> impl Send + use<> {
    struct Guard(PhysicalPlan);
    fn stop(plan: &PhysicalPlan) {
        plan.downcast_ref::<WorkExec>().map(|work| work.is_stopped.send_replace(true));
        plan.children().into_iter().for_each(stop);
    }
    impl Drop for Guard {
        fn drop(&mut self) {
            stop(&self.0);
        }
    }
    Guard(plan.clone())
}

#[derive(Clone)]
pub(super) struct WorkExec {
    pub assignment: Arc<Assignment>,
    pub stores: Stores,
    /// The inputs, and then the tasks' numbers.
    children: Vec<PhysicalPlan>,
    /// The order of each input, if all rows go into one task. The scheduler must then keep both.
    single: Option<Vec<Option<OrderingRequirements>>>,
    properties: Arc<PlanProperties>,
    is_stopped: watch::Sender<bool>,
}

impl WorkExec {
    /// A task for each partition of the input. The reports are gathered in a stage of their own, because Ballista
    /// computes the lost output of a stage again only for another stage.
    pub fn spread(work: Work, input: PhysicalPlan, stores: &Stores) -> Result<PhysicalPlan> {
        let input = if partitions(&input) == 0 { gathered(input) } else { input };
        let tasks = numbered_tasks(partitions(&input))?;
        Self::of_children(Arc::new(Assignment::new(work, stores)?), vec![input, tasks], stores).map(gathered)
    }

    /// One task, which reads the inputs in turn.
    pub fn single(work: Work, inputs: Vec<PhysicalPlan>, stores: &Stores) -> Result<PhysicalPlan> {
        let children = inputs.into_iter().map(gathered).chain([numbered_tasks(1)?]);
        Self::of_children(Arc::new(Assignment::new(work, stores)?), children.collect(), stores)
    }

    pub fn of_children(
        assignment: Arc<Assignment>,
        children: Vec<PhysicalPlan>,
        stores: &Stores,
    ) -> Result<PhysicalPlan> {
        let order = |child: &PhysicalPlan| child.output_ordering().cloned().map(OrderingRequirements::from);
        let single = children.iter().all(|child| partitions(child) == 1).then(|| children.iter().map(order).collect());
        let (stores, is_stopped) = (stores.clone(), watch::Sender::new(false));
        Self { assignment, stores, children: Vec::new(), single, properties: properties(1), is_stopped }.over(children)
    }

    fn over(self, mut children: Vec<PhysicalPlan>) -> Result<PhysicalPlan> {
        if self.single.is_some() {
            children = children.into_iter().map(gathered).collect();
        }
        let [input, .., tasks] = children.as_mut_slice() else { return Err(Error::internal("a work has no input")) };
        let count = partitions(input);
        // The scheduler may have chosen another kind of join.
        if partitions(tasks) != count {
            *tasks = numbered_tasks(count)?;
        }
        Ok(Arc::new(Self { children, properties: properties(count), ..self }))
    }

    async fn run(self, partition: usize, context: Arc<TaskContext>) -> Result<RecordBatch> {
        let start_when_read = |child: PhysicalPlan| -> BatchStream {
            let context = context.clone();
            futures::stream::once(async move { child.execute(partition, context) })
                .try_flatten()
                .map_err(engine_error)
                .boxed()
        };
        let mut inputs: Vec<_> = self.children.into_iter().map(start_when_read).collect();
        let tasks: Vec<_> = futures::stream::iter(inputs.pop()).flatten().try_collect().await?;
        let task = tasks.first().and_then(|batch| TaskNumber::read(batch, 0));
        let task = task.ok_or_else(|| Error::internal("a task has lost its number"))?;
        let mut is_stopped = self.is_stopped.subscribe();
        tokio::select! {
            biased;
            _ = is_stopped.wait_for(|is_stopped| *is_stopped) => {
                Err(Error::new(Class::SILTSTONE_INTERRUPTED, "the task was cancelled"))
            }
            report = self.assignment.run(inputs, task, &self.stores) => task.with_report(&report?),
        }
    }
}

impl fmt::Debug for WorkExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "WorkExec: {}", self.assignment.work.name())
    }
}

impl DisplayAs for WorkExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

impl ExecutionPlan for WorkExec {
    fn name(&self) -> &str {
        "WorkExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&PhysicalPlan> {
        self.children.iter().collect()
    }

    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        let each =
            if self.single.is_some() { Distribution::SinglePartition } else { Distribution::UnspecifiedDistribution };
        InputDistributionRequirements::new(vec![each; self.children.len()])
    }

    fn required_input_ordering(&self) -> Vec<Option<OrderingRequirements>> {
        self.single.clone().unwrap_or_else(|| vec![None; self.children.len()])
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false; self.children.len()]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> EngineResult<TreeNodeRecursion>,
    ) -> EngineResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<PhysicalPlan>) -> EngineResult<PhysicalPlan> {
        Self::clone(&self).over(children).map_err(external)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> EngineResult<SendableRecordBatchStream> {
        let report = self.clone().run(partition, context).map_err(external);
        Ok(Box::pin(RecordBatchStreamAdapter::new(report_schema(), futures::stream::once(report))))
    }
}
