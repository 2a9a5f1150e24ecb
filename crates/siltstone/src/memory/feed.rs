//! Stands in for a step's input, so that the width of its rows can be seen before the step starts.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use arrow::array::RecordBatch;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, PhysicalExpr, PlanProperties,
};
use futures::future::{BoxFuture, Shared, join_all, ready};
use futures::stream::{iter, once};
use futures::{FutureExt, StreamExt, TryStreamExt};

use super::PhysicalPlan;
use super::batch_size::{Batches, width_of};
use crate::tasks::locked;

pub(super) struct Feed {
    input: PhysicalPlan,
    /// The step may run in one with another size of batches, which is not for its input.
    context: Arc<TaskContext>,
    partitions: Vec<Partition>,
    /// Longer batches are cut.
    most_rows: Arc<AtomicUsize>,
}

#[derive(Clone)]
struct Partition {
    /// Reads the first batch, and gives the width of its rows.
    width: Shared<BoxFuture<'static, usize>>,
    /// All the rows, from then until the step takes them.
    rows: Arc<Mutex<Option<Batches>>>,
}

fn rows_of(input: &PhysicalPlan, partition: usize, context: Arc<TaskContext>) -> Batches {
    iter([input.execute(partition, context)]).try_flatten().try_filter(|batch| ready(batch.num_rows() > 0)).boxed()
}

impl Feed {
    /// Nothing is read until it is asked for.
    pub fn new(input: &PhysicalPlan, context: &Arc<TaskContext>) -> Arc<Self> {
        let partition = |number: usize| {
            let (input, context, kept) = (input.clone(), context.clone(), Arc::new(Mutex::new(None)));
            let rows = kept.clone();
            let width = async move {
                let mut rest = rows_of(&input, number, context).fuse();
                let first = rest.next().await;
                let width = first.iter().flatten().map(width_of).sum::<usize>();
                *locked(&kept) = Some(iter(first).chain(rest).boxed());
                width
            };
            Partition { width: width.boxed().shared(), rows }
        };
        let partitions = (0..input.output_partitioning().partition_count()).map(partition).collect();
        Arc::new(Self {
            input: input.clone(),
            context: context.clone(),
            partitions,
            most_rows: Arc::new(usize::MAX.into()),
        })
    }

    /// The width of the first rows of this partition, or of the only one.
    pub async fn width(&self, partition: usize) -> usize {
        match self.partitions.get(partition).or(self.partitions.first()) {
            Some(partition) => partition.width.clone().await,
            None => 0,
        }
    }

    /// The greatest among all partitions, which start side by side. A panic shows when the rows are read.
    pub async fn greatest_width(&self) -> usize {
        let tasks: Vec<_> = self.partitions.iter().map(|it| SpawnedTask::spawn(it.width.clone())).collect();
        join_all(tasks).await.into_iter().flatten().max().unwrap_or(0)
    }

    pub fn cut_to(&self, rows: usize) {
        self.most_rows.store(rows.max(1), Relaxed);
    }
}

/// Each slice is as long as is allowed at the time when it is taken.
fn slices(batch: RecordBatch, most_rows: Arc<AtomicUsize>) -> impl Iterator<Item = Result<RecordBatch>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let length = most_rows.load(Relaxed).min(batch.num_rows() - start);
        start += length;
        (length > 0)
            .then(|| Ok(if length == batch.num_rows() { batch.clone() } else { batch.slice(start - length, length) }))
    })
}

impl fmt::Debug for Feed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl DisplayAs for Feed {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for Feed {
    fn name(&self) -> &str {
        "Feed"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.input.properties()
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

    fn with_new_children(self: Arc<Self>, inputs: Vec<PhysicalPlan>) -> Result<PhysicalPlan> {
        Ok(Self::new(inputs.first().unwrap_or(&self.input), &self.context))
    }

    fn execute(&self, partition: usize, _: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let (input, context, most_rows) = (self.input.clone(), self.context.clone(), self.most_rows.clone());
        let Some(Partition { width, rows }) = self.partitions.get(partition).cloned() else {
            return input.execute(partition, context);
        };
        // A nested loop that runs out of memory reads its left side again.
        let started = width.map(move |_| {
            let kept = locked(&rows).take();
            kept.unwrap_or_else(|| rows_of(&input, partition, context))
        });
        let cut = once(started).flatten().map_ok(move |batch| iter(slices(batch, most_rows.clone()))).try_flatten();
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), cut)))
    }
}
