//! A hash join that spills. Where the left side does not fit, both sides are split into buckets on disk, and
//! DataFusion's join runs for each pair of them.

use std::sync::{Arc, Mutex};

use arrow::array::RecordBatch;
use datafusion::common::{JoinSide, JoinType};
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::joins::{HashJoinExec, PartitionMode};
use datafusion::physical_plan::limit::LocalLimitExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use futures::future::{BoxFuture, Shared};
use futures::stream::{empty, iter, once};
use futures::{FutureExt, StreamExt, TryStreamExt};
use siltstone_rules::Result;
use siltstone_spark::engine_error;

use super::batch_size::{BatchSize, may_be_wide, width_of};
use super::buckets::{Bucket, Keys, cost_in_join};
use super::feed::Feed;
use super::repeated_keys::RepeatedKeys;
use super::{Bounded, PhysicalPlan, source, stream_of};
use crate::batches::{BatchStream, partition_of};
use crate::input::streams_plan;
use crate::tasks::locked;

/// After so many splits, a bucket that is still too large has many rows of one key.
const MOST_ROUNDS: u64 = 6;
/// The join copies its left side into one batch, whose texts have 32-bit offsets.
const MOST_COST: usize = 2 * i32::MAX as usize;

/// The left side of a join whose partitions all read the whole of it. Each takes its own handle away, so the memory is
/// given back when the last one ends.
pub(super) type SharedLeft = Mutex<Vec<Option<Shared<BoxFuture<'static, Result<Left>>>>>>;

#[derive(Debug, Clone)]
pub(super) enum Left {
    InMemory(Held),
    OnDisk(Vec<Bucket>),
}

#[derive(Debug, Clone)]
pub(super) struct Held {
    /// DataFusion's join of these rows with the right side.
    join: PhysicalPlan,
    memory: Arc<MemoryReservation>,
    width: usize,
    /// The right side, where the width of its rows matters.
    right: Option<Arc<Feed>>,
}

struct Join {
    planned: HashJoinExec,
    context: Arc<TaskContext>,
}

/// The rows of one partition of the join.
pub(super) fn rows(
    planned: &HashJoinExec,
    shared: &SharedLeft,
    partition: usize,
    context: Arc<TaskContext>,
) -> Result<BatchStream> {
    let join = Arc::new(Join { planned: planned.builder().build().map_err(engine_error)?, context });
    let right = planned.right().clone();
    let (left, own_output) = match planned.partition_mode() {
        PartitionMode::Partitioned => (join.clone().read_left(partition, vec![partition]).boxed(), 0),
        _ => {
            let (mut handles, count) = (locked(shared), right.output_partitioning().partition_count());
            let own = handles.get_mut(partition).and_then(Option::take).unwrap_or_else(|| {
                let left = join.clone().read_left(0, (0..count).collect()).boxed().shared();
                *handles = (0..count).map(|other| (other != partition).then(|| left.clone())).collect();
                left
            });
            (own.boxed(), partition)
        }
    };
    let rows = async move {
        let buckets = match left.await? {
            Left::InMemory(held) => {
                let right_width = match &held.right {
                    Some(right) => right.width(partition).await,
                    None => 0,
                };
                return Ok(join.run(&held.join, own_output, held.memory, held.width + right_width));
            }
            Left::OnDisk(buckets) => buckets,
        };
        let right = match join.needs_all_partitions() {
            false => partition_of(&right, partition, &join.context),
            true if partition > 0 => return Ok(empty().boxed()),
            true => partition_of(&(Arc::new(CoalescePartitionsExec::new(right)) as _), 0, &join.context),
        };
        join.as_planned(join.clone().by_buckets(buckets, right, 0))
    };
    Ok(once(rows).try_flatten().boxed())
}

impl Join {
    /// Whether a left row's fate depends on right rows that other partitions read.
    fn needs_all_partitions(&self) -> bool {
        use JoinType::{Full, Left, LeftAnti, LeftMark, LeftSemi};
        *self.planned.partition_mode() != PartitionMode::Partitioned
            && matches!(self.planned.join_type(), Left | Full | LeftSemi | LeftAnti | LeftMark)
    }

    /// NOT IN looks at every NULL of the right side, so its rows cannot be split by their keys.
    fn keys(&self) -> (Keys, Keys) {
        let (left, right) = self.planned.on().iter().filter(|_| !self.planned.null_aware).cloned().unzip();
        let nulls = self.planned.null_equality();
        (Keys { values: left, nulls }, Keys { values: right, nulls })
    }

    fn reservation(&self, can_spill: bool) -> MemoryReservation {
        let name = if can_spill { "a join" } else { "one key of a join" };
        MemoryConsumer::new(name).with_can_spill(can_spill).register(self.context.memory_pool())
    }

    async fn read_left(self: Arc<Self>, partition: usize, right_partitions: Vec<usize>) -> Result<Left> {
        let (mut rows, memory) = (partition_of(self.planned.left(), partition, &self.context), self.reservation(true));
        let (mut held, mut width) = (Vec::<RecordBatch>::new(), 0);
        while let Some(batch) = rows.try_next().await? {
            let fits = takes(&memory, cost_in_join(&batch));
            width = width_of(&batch).max(width);
            held.push(batch);
            if !fits {
                drop(memory);
                let repeated = self.repeated_keys(&held)?;
                let all = repeated.thinned(JoinSide::Left, stream_of(held).chain(rows).boxed());
                return self.keys().0.split(all, 0).await.map(Left::OnDisk);
            }
        }
        let (right, context) = (self.planned.right().clone(), self.context.clone());
        // With no left row, the right side may not be read at all.
        let feed = (!held.is_empty() && may_be_wide(&self.planned.schema())).then(|| Feed::new(&right, &context));
        let right = feed.clone().map_or(right, |feed| feed as PhysicalPlan);
        let repeated = self.repeated_keys(&held)?;
        let left = repeated.thinned(JoinSide::Left, stream_of(held));
        let right = streams_plan(right.schema(), right_partitions.len(), move |number| {
            repeated.thinned(JoinSide::Right, partition_of(&right, right_partitions[number], &context))
        });
        let join = self.over(left, right?)?;
        Ok(Left::InMemory(Held { join, memory: memory.into(), width, right: feed }))
    }

    fn repeated_keys(&self, left: &[RecordBatch]) -> Result<RepeatedKeys> {
        RepeatedKeys::among(left, &self.planned).map_err(engine_error)
    }

    /// The planned join, over other inputs.
    fn over(&self, left: BatchStream, right: PhysicalPlan) -> Result<PhysicalPlan> {
        let inputs = vec![source(self.planned.left().schema(), left)?, right];
        let join = self.planned.builder().reset_state().with_partition_mode(PartitionMode::CollectLeft);
        join.recompute_properties().with_new_children(inputs).and_then(|join| join.build_exec()).map_err(engine_error)
    }

    /// Its memory is already counted, so it runs without a limit. `width` is that of a left and a right row together.
    fn run(&self, join: &PhysicalPlan, partition: usize, memory: Arc<MemoryReservation>, width: usize) -> BatchStream {
        let batch_rows = BatchSize::of(&self.context).rows_of_width(width);
        let config = self.context.session_config().clone().with_batch_size(batch_rows);
        let unlimited = TaskContext::default().with_session_config(config);
        let rows = (partition_of(join, partition, &unlimited.into()), memory);
        let next = |(mut rows, memory): (BatchStream, _)| async { Some((rows.next().await?, (rows, memory))) };
        futures::stream::unfold(rows, next).boxed()
    }

    fn in_memory(&self, left: &Bucket, right: &Bucket, memory: MemoryReservation) -> Result<BatchStream> {
        let held = left.read()?;
        let repeated = self.repeated_keys(&held)?;
        let others = source(self.planned.right().schema(), repeated.thinned(JoinSide::Right, right.rows()))?;
        let join = self.over(repeated.thinned(JoinSide::Left, stream_of(held)), others)?;
        Ok(self.run(&join, 0, memory.into(), left.width() + right.width()))
    }

    fn by_buckets(self: Arc<Self>, left: Vec<Bucket>, right: BatchStream, round: u64) -> BatchStream {
        let pairs = async move {
            let right = self.keys().1.split(right, round).await?;
            let is_one_key = left.iter().filter(|bucket| !bucket.0.is_empty()).count() == 1;
            let next_round = if is_one_key { MOST_ROUNDS } else { round + 1 };
            let joined = move |(left, right)| self.clone().of_pair(left, right, next_round);
            Result::Ok(iter(left.into_iter().zip(right)).then(joined).try_flatten())
        };
        once(pairs).try_flatten().boxed()
    }

    async fn of_pair(self: Arc<Self>, left: Bucket, right: Bucket, round: u64) -> Result<BatchStream> {
        use JoinType::{Inner, Left, LeftAnti, LeftMark, LeftSemi};
        let memory = self.reservation(true);
        if left.0.iter().all(|piece| takes(&memory, piece.cost)) {
            return self.in_memory(&left, &right, memory);
        }
        drop(memory);
        if round < MOST_ROUNDS {
            let smaller = self.keys().0.split(left.rows(), round).await?;
            return Ok(self.by_buckets(smaller, right.rows(), round));
        }
        if matches!(self.planned.join_type(), Inner | Left | LeftSemi | LeftAnti | LeftMark) {
            return Ok(self.in_blocks(left, right));
        }
        let memory = self.reservation(false);
        memory.try_grow(left.cost()).map_err(engine_error)?;
        self.in_memory(&left, &right, memory)
    }

    /// Joins as many left rows as fit with all the right ones, until none is left. It cannot tell unmatched right rows.
    fn in_blocks(self: Arc<Self>, Bucket(left): Bucket, right: Bucket) -> BatchStream {
        let mut rest = left.into_iter().peekable();
        let blocks = std::iter::from_fn(move || {
            let (memory, first) = (self.reservation(true), rest.next()?);
            memory.grow(first.cost);
            let more = std::iter::from_fn(|| rest.next_if(|piece| takes(&memory, piece.cost)));
            let block = Bucket([first].into_iter().chain(more).collect());
            Some(self.in_memory(&block, &right, memory))
        });
        iter(blocks).try_flatten().boxed()
    }

    /// The rows of all buckets, in the order and within the limit that the plan expects of the join.
    fn as_planned(&self, rows: BatchStream) -> Result<BatchStream> {
        let mut plan = source(self.planned.schema(), rows)?;
        if let Some(order) = self.planned.properties().output_ordering() {
            plan = Bounded::around(Arc::new(SortExec::new(order.clone(), plan)));
        }
        if let Some(most) = self.planned.fetch() {
            plan = Arc::new(LocalLimitExec::new(plan, most));
        }
        Ok(partition_of(&plan, 0, &self.context))
    }
}

fn takes(memory: &MemoryReservation, cost: usize) -> bool {
    memory.size() + cost <= MOST_COST && memory.try_grow(cost).is_ok()
}
