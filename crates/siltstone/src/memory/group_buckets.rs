//! The last stage of an aggregate with many groups. Their partial states are split into buckets by their keys, and
//! DataFusion's aggregate runs for each bucket. Buckets that do not fit the memory wait on disk.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::common::NullEquality;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use futures::future::BoxFuture;
use futures::stream::{iter, once};
use futures::{FutureExt, StreamExt, TryStreamExt};
use siltstone_rules::Result;
use siltstone_spark::{engine_error, external};

use super::batch_size::BatchSize;
use super::buckets::Keys;
use super::{PhysicalPlan, over_rows, stream_of};
use crate::batches::{BatchStream, relabel};
use crate::input::{SpillFile, Spilled, size_of_rows};

/// Fewer states are not worth a split.
const MANY_ROWS: usize = 1 << 19;
/// Unless they fill so many of the largest batches. DataFusion would spill them in batches that are bounded by rows.
const MANY_BATCHES: usize = 16;
const BUCKETS: usize = 64;
/// Up to so many rows are split at once, so that each bucket's part is a fair batch.
const SPLIT_ROWS: usize = 1 << 18;
/// After so many splits, a bucket that is still large has many states of one group.
const MOST_ROUNDS: u64 = 2;
/// A bucket's states of equal groups are merged once it has so many, or `GROWTH` times what a merge has left.
const LEAST_MERGED_ROWS: usize = 1 << 15;
const GROWTH: usize = 4;

pub(super) fn rows(stage: AggregateExec, input: BatchStream, context: Arc<TaskContext>) -> BatchStream {
    Arc::new(LastStage { planned: Arc::new(stage), context }).rows(input, 0)
}

struct LastStage {
    planned: Arc<AggregateExec>,
    context: Arc<TaskContext>,
}

#[derive(Default)]
struct Bucket {
    /// These came before those in memory, and aggregates such as `first` keep to that order.
    on_disk: Vec<Spilled>,
    in_memory: Vec<RecordBatch>,
    /// Of those in memory.
    rows: usize,
    bytes: usize,
}

impl Bucket {
    fn push(&mut self, states: RecordBatch) {
        self.rows += states.num_rows();
        self.bytes += size_of_rows(&states);
        self.in_memory.push(states);
    }

    fn take(&mut self) -> Vec<RecordBatch> {
        (self.rows, self.bytes) = (0, 0);
        std::mem::take(&mut self.in_memory)
    }

    fn spill(&mut self, file: &Arc<SpillFile>) -> Result<()> {
        for states in self.take() {
            self.on_disk.push(file.write(&states)?);
        }
        Ok(())
    }

    fn into_rows(self) -> BatchStream {
        iter(self.on_disk).map(|states: Spilled| states.read()).chain(stream_of(self.in_memory)).boxed()
    }
}

impl LastStage {
    fn rows(self: Arc<Self>, input: BatchStream, round: u64) -> BatchStream {
        once(self.started(input, round)).try_flatten().boxed()
    }

    fn started(self: Arc<Self>, input: BatchStream, round: u64) -> BoxFuture<'static, Result<BatchStream>> {
        let start = async move {
            let memory = MemoryConsumer::new("many groups").with_can_spill(true).register(self.context.memory_pool());
            let (mut input, mut trial) = (input.fuse(), Bucket::default());
            let (most_bytes, mut is_many) = (MANY_BATCHES * BatchSize::of(&self.context).bytes, false);
            while round < MOST_ROUNDS
                && !is_many
                && let Some(states) = input.try_next().await?
            {
                trial.push(states);
                // A bucket that is refused memory is small already: others hold it.
                let is_refused = memory.try_resize(trial.bytes).is_err() && round == 0;
                is_many = is_refused || trial.rows >= MANY_ROWS || trial.bytes >= most_bytes;
            }
            let all = trial.into_rows().chain(input).boxed();
            if !is_many {
                let planned: PhysicalPlan = self.planned.clone();
                return over_rows(&planned, all, &self.context);
            }
            let buckets = self.split(all, round, &memory).await?;
            let each = iter(buckets).flat_map(move |bucket: Bucket| {
                memory.shrink(bucket.bytes.min(memory.size()));
                self.clone().rows(bucket.into_rows(), round + 1)
            });
            Ok(each.boxed())
        };
        start.boxed()
    }

    async fn split(&self, input: BatchStream, round: u64, memory: &MemoryReservation) -> Result<Vec<Bucket>> {
        let keys = Keys { values: self.planned.group_expr().input_exprs(), nulls: NullEquality::NullEqualsNull };
        let size = BatchSize { rows: SPLIT_ROWS, ..BatchSize::of(&self.context) };
        let mut input = size.gathered(input.map_err(external).boxed());
        let mut buckets: Vec<Bucket> = std::iter::repeat_with(Bucket::default).take(BUCKETS).collect();
        let (mut file, mut most_rows): (Option<Arc<SpillFile>>, _) = (None, LEAST_MERGED_ROWS);
        while let Some(states) = input.try_next().await.map_err(engine_error)? {
            for (number, part) in keys.parts(&states, round, BUCKETS)? {
                let bucket = &mut buckets[number];
                bucket.push(part);
                if bucket.rows > most_rows {
                    self.merge(bucket).await?;
                    // The buckets are alike, so one tells for all whether a merge is worth it.
                    most_rows = most_rows.max(GROWTH * bucket.rows);
                }
            }
            if memory.try_resize(buckets.iter().map(|bucket| bucket.bytes).sum()).is_err() {
                let open = file.take().map_or_else(SpillFile::new, Ok)?;
                buckets.iter_mut().try_for_each(|bucket| bucket.spill(&open))?;
                memory.free();
                file = Some(open);
            }
        }
        Ok(buckets)
    }

    /// Leaves one state in memory for each group. The bucket is a small part of all, so this runs without a limit.
    async fn merge(&self, bucket: &mut Bucket) -> Result<()> {
        let step = &self.planned;
        let merging = AggregateExec::try_new(
            AggregateMode::PartialReduce,
            step.group_expr().clone(),
            step.aggr_expr().to_vec(),
            step.filter_expr().to_vec(),
            step.input().clone(),
            step.input_schema(),
        );
        let (merging, schema): (PhysicalPlan, _) = (Arc::new(merging.map_err(engine_error)?), step.input().schema());
        let unlimited = Arc::new(TaskContext::default().with_session_config(self.context.session_config().clone()));
        let mut merged = over_rows(&merging, stream_of(bucket.take()), &unlimited)?;
        while let Some(states) = merged.try_next().await? {
            bucket.push(relabel(&schema, &states)?);
        }
        Ok(())
    }
}
