//! Runs one of DataFusion's steps so that its batches are bounded by bytes.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::physical_expr::expressions::Literal;
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::{CrossJoinExec, NestedLoopJoinExec};
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::replace_children_if_necessary;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::sorts::sort_preserving_merge::SortPreservingMergeExec;
use datafusion::physical_plan::windows::BoundedWindowAggExec;
use futures::stream::{iter, once};
use futures::{StreamExt, TryStreamExt};
use siltstone_spark::{external, rearranges_rows};

use super::batch_size::{BatchSize, Batches, TRIAL_ROWS, has_fixed_size, may_be_wide, width_of, with_batch_rows};
use super::feed::Feed;
use super::{PhysicalPlan, groups};

/// A shorter constant can be repeated for each row of a whole batch.
const LONG_CONSTANT_BYTES: usize = 1024;

/// What keeps a step's batches small.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Sizing {
    /// The step passes on each batch as it comes, and small ones are put together afterwards.
    Gathered,
    /// Its input is cut, by the width of the last rows that it gave. Values may grow from row to row, so a batch has at
    /// most twice the rows of the last.
    ByGrowingOutput,
    /// It is told a number of rows, by the width of its input's first ones.
    ByInput,
    /// The same, for a step that reads all partitions at once.
    ByAllPartitions,
    /// The same, for a step that repeats a left row beside a whole batch of right ones. Those are cut too.
    ByBothSides,
}

impl Sizing {
    /// Nothing for a step whose batches are never much larger than those that it reads.
    pub fn of(step: &PhysicalPlan) -> Option<Self> {
        let schema = step.schema();
        let sizing = if let Some(window) = step.downcast_ref::<BoundedWindowAggExec>() {
            let mut results = schema.fields().iter().skip(window.input().schema().fields().len());
            results.any(|field| !has_fixed_size(field.data_type())).then_some(Self::ByGrowingOutput)?
        } else if let Some(shuffle) = step.downcast_ref::<RepartitionExec>() {
            if shuffle.preserve_order() { Self::ByAllPartitions } else { Self::Gathered }
        } else if step.is::<FilterExec>() {
            Self::Gathered
        } else if step.is::<SortExec>() || step.is::<AggregateExec>() || rearranges_rows(step) {
            Self::ByInput
        } else if step.is::<SortPreservingMergeExec>() {
            Self::ByAllPartitions
        } else if step.is::<CrossJoinExec>() || step.is::<NestedLoopJoinExec>() {
            Self::ByBothSides
        } else {
            return None;
        };
        (may_be_wide(&schema) || (sizing == Self::ByInput && long_constants(step) > 0)).then_some(sizing)
    }
}

/// Their bytes together. A key or an aggregate's argument is repeated for each row, even if it is a constant.
fn long_constants(step: &PhysicalPlan) -> usize {
    let mut bytes = 0;
    let counted = step.apply_expressions(&mut |expr| {
        expr.apply(|part| {
            let size = part.downcast_ref::<Literal>().map_or(0, |constant| constant.value().size());
            bytes += if size >= LONG_CONSTANT_BYTES { size } else { 0 };
            Ok(TreeNodeRecursion::Continue)
        })
    });
    counted.map_or(0, |_| bytes)
}

/// A step over feeds in place of its inputs. All its partitions share it.
#[derive(Debug, Clone)]
pub(super) struct Fed {
    step: PhysicalPlan,
    feeds: Vec<Arc<Feed>>,
    sizing: Sizing,
}

impl Fed {
    pub fn new(step: &PhysicalPlan, sizing: Sizing, context: &Arc<TaskContext>) -> Result<Self> {
        let feeds: Vec<_> = step.children().into_iter().map(|input| Feed::new(input, context)).collect();
        if sizing == Sizing::ByGrowingOutput {
            feeds.iter().for_each(|feed| feed.cut_to(TRIAL_ROWS));
        }
        // A filter has its own number, and not the context's.
        let step: PhysicalPlan = match step.downcast_ref::<FilterExec>() {
            Some(filter) => Arc::new(filter.with_batch_size(1)?),
            None => step.clone(),
        };
        let inputs = feeds.iter().map(|feed| feed.clone() as PhysicalPlan).collect();
        Ok(Self { step: replace_children_if_necessary(step, inputs)?, feeds, sizing })
    }

    pub fn rows(self, partition: usize, context: Arc<TaskContext>) -> Batches {
        let size = BatchSize::of(&context);
        match self.sizing {
            // A batch that has more rows than were asked for is left as it is.
            Sizing::Gathered => size.gathered(self.run(partition, with_batch_rows(&context, 1))),
            Sizing::ByGrowingOutput => {
                let rows = self.run(partition, context);
                let cut = move |batch: &RecordBatch| {
                    let most = TRIAL_ROWS.max(2 * batch.num_rows());
                    self.cut_last_input(size.rows_of_width(width_of(batch)).min(most));
                };
                rows.inspect_ok(cut).boxed()
            }
            Sizing::ByInput | Sizing::ByAllPartitions | Sizing::ByBothSides => {
                let started = async move {
                    let constants = long_constants(&self.step);
                    let rows = size.rows_of_width(constants + self.input_width(partition).await);
                    if (self.sizing == Sizing::ByBothSides || constants > 0) && rows < size.rows {
                        self.cut_last_input(rows);
                    }
                    self.run(partition, with_batch_rows(&context, rows))
                };
                once(started).flatten().boxed()
            }
        }
    }

    fn run(&self, partition: usize, context: Arc<TaskContext>) -> Batches {
        match groups::stage(&self.step) {
            Some(stage) => groups::rows(stage, partition, context).map_err(external).boxed(),
            None => iter([self.step.execute(partition, context)]).try_flatten().boxed(),
        }
    }

    /// A left side that is kept whole gains nothing by it.
    fn cut_last_input(&self, rows: usize) {
        if let Some(feed) = self.feeds.last() {
            feed.cut_to(rows);
        }
    }

    async fn input_width(&self, partition: usize) -> usize {
        let mut width = 0;
        for feed in &self.feeds {
            width += match self.sizing {
                Sizing::ByAllPartitions => feed.greatest_width().await,
                _ => feed.width(partition).await,
            };
        }
        width
    }
}
