//! Keeps the hash table of a grouped aggregate about as small as a processor's cache, however many groups there are.
//!
//! DataFusion's table only grows, so each row of a large input waits for the memory, and it spills by sorting. Here its
//! first stage runs in rounds, and its last stage for one bucket of groups after another.

use std::sync::{Arc, Mutex};
use std::task::{Poll, ready};

use arrow::array::RecordBatch;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::InputOrderMode;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use futures::{StreamExt, TryStreamExt, stream};
use siltstone_rules::Result;

use super::batch_size::BatchSize;
use super::{PhysicalPlan, group_buckets, over_rows};
use crate::batches::{BatchStream, partition_of};
use crate::tasks::locked;

/// A smaller input is aggregated at once.
const FIRST_ROUND_ROWS: usize = 1 << 19;
/// With more groups than this in no order, DataFusion gives its first stage up anyway.
const GROUPS_PER_ROUND: usize = 1 << 18;
const MOST_GROWTH: usize = 8;

/// The step, if it is a stage of an aggregate that nothing but a hash table serves.
pub(super) fn stage(step: &PhysicalPlan) -> Option<&AggregateExec> {
    step.downcast_ref::<AggregateExec>().filter(|groups| {
        matches!(groups.mode(), AggregateMode::Partial | AggregateMode::FinalPartitioned)
            && *groups.input_order_mode() == InputOrderMode::Linear
            && groups.group_expr().is_single()
            && !groups.group_expr().is_empty()
            && groups.limit_options().is_none()
            && groups.aggr_expr().iter().all(|call| call.order_bys().is_empty())
    })
}

/// States can be far wider than the first rows of the input, by which the stage's batches are sized.
pub(super) fn rows(stage: &AggregateExec, partition: usize, context: Arc<TaskContext>) -> BatchStream {
    let size = BatchSize::of(&context);
    let slices = move |batch: RecordBatch| stream::iter(size.slices(batch).map(Result::<RecordBatch>::Ok));
    whole_batches(stage, partition, context).map_ok(slices).try_flatten().boxed()
}

fn whole_batches(stage: &AggregateExec, partition: usize, context: Arc<TaskContext>) -> BatchStream {
    let input = partition_of(stage.input(), partition, &context);
    if *stage.mode() != AggregateMode::Partial {
        return group_buckets::rows(stage.clone(), input, context);
    }
    let input = Arc::new(Mutex::new(Input { rows: input, read: 0, has_ended: false }));
    let rounds =
        Rounds { stage: Arc::new(stage.clone()), context, input, length: FIRST_ROUND_ROWS, output: None, groups: 0 };
    stream::try_unfold(rounds, Rounds::next_batch).boxed()
}

/// The rows of the round after one that made so many groups of so many rows.
fn next_length(rows: usize, groups: usize) -> usize {
    let longest = rows.saturating_mul(MOST_GROWTH);
    // DataFusion has then passed most rows on without a table, and each round would try one again.
    if groups > rows / 5 * 4 {
        return longest;
    }
    (rows.saturating_mul(GROUPS_PER_ROUND) / groups.max(1)).min(longest).max(GROUPS_PER_ROUND)
}

struct Input {
    rows: BatchStream,
    /// In this round.
    read: usize,
    has_ended: bool,
}

struct Rounds {
    stage: PhysicalPlan,
    context: Arc<TaskContext>,
    input: Arc<Mutex<Input>>,
    /// This round's share of the input, its output, and how much of that has come.
    length: usize,
    output: Option<BatchStream>,
    groups: usize,
}

impl Rounds {
    async fn next_batch(mut self) -> Result<Option<(RecordBatch, Self)>> {
        loop {
            let mut output = match self.output.take() {
                Some(output) => output,
                None => over_rows(&self.stage, self.share(), &self.context)?,
            };
            if let Some(batch) = output.try_next().await? {
                (self.output, self.groups) = (Some(output), self.groups + batch.num_rows());
                return Ok(Some((batch, self)));
            }
            let Some(read) = self.end_round() else { return Ok(None) };
            (self.length, self.groups) = (next_length(read, self.groups), 0);
        }
    }

    /// The rows that it has read, or nothing if they were the last.
    fn end_round(&self) -> Option<usize> {
        let mut input = locked(&self.input);
        (!input.has_ended).then(|| std::mem::take(&mut input.read))
    }

    fn share(&self) -> BatchStream {
        let (input, length) = (self.input.clone(), self.length);
        let share = stream::poll_fn(move |waker| {
            let mut input = locked(&input);
            if input.has_ended || input.read >= length {
                return Poll::Ready(None);
            }
            let next = ready!(input.rows.poll_next_unpin(waker));
            match &next {
                Some(Ok(batch)) => input.read += batch.num_rows(),
                Some(Err(_)) | None => input.has_ended = true,
            }
            Poll::Ready(next)
        });
        share.boxed()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_grow_unless_their_groups_would() {
        assert_eq!(next_length(1 << 20, 4), 8 << 20);
        assert_eq!(next_length(1 << 20, 1 << 17), 2 << 20);
        assert_eq!(next_length(4 << 20, 1 << 20), 1 << 20);
        assert_eq!(next_length(1 << 20, 1 << 20), 8 << 20);
    }
}
