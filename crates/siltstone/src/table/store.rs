//! Runs the plans of a write into its [`Destination`], here or on the session's cluster.

use std::sync::Arc;

use datafusion::logical_expr::LogicalPlan;
use futures::{StreamExt, TryStreamExt};
use siltstone_rules::Result;

use super::remote;
use crate::batches::BatchStream;
use crate::executor::{Executor, Flow};
use crate::tasks;
use crate::write::{Destination, Drained, Step, Written};

/// Rows, and what becomes of them.
pub(crate) struct WritePart {
    pub rows: LogicalPlan,
    pub flow: Flow,
    pub step: Step,
}

impl WritePart {
    fn is_copy(&self) -> bool {
        matches!(self.step, Step::Copy | Step::Thin(_))
    }
}

/// When the rows that are only copied are read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pace {
    InStep,
    Ahead,
}

/// Rows that are written apart from those of other groups.
pub(crate) enum WriteGroup {
    /// By one task, in turn.
    Together(Vec<WritePart>),
    /// By a task for each partition of the plan.
    Spread(WritePart),
}

impl Destination {
    pub async fn store(self: &Arc<Self>, executor: &Executor, groups: Vec<WriteGroup>) -> Result<Written> {
        if let Some(cluster) = executor.remote() {
            return remote::store(&cluster, &self.target, groups).await;
        }
        let limits = executor.env.limits();
        let copies = groups
            .iter()
            .filter(|group| matches!(group, WriteGroup::Together(parts) if parts.iter().any(WritePart::is_copy)));
        // A free core decodes the rows to copy while others are encoded. Those that wait are not counted by the limit.
        let pace = if limits.memory.is_none() && copies.count() < limits.threads { Pace::Ahead } else { Pace::InStep };
        let jobs: Vec<_> =
            groups.into_iter().map(|group| self.clone().drain_group(executor.clone(), group, pace)).collect();
        self.finish(tasks::limited(limits.rewrites(), jobs).await?.into_iter().flatten().collect()).await
    }

    /// Writes streams that exist in this process, each by a task of its own.
    pub async fn store_streams(self: &Arc<Self>, streams: Vec<BatchStream>, step: &Step) -> Result<Written> {
        self.finish(self.drain_each(streams, step).await?).await
    }

    /// The partitions of one plan wait for each other, so all are read at once.
    async fn drain_each(self: &Arc<Self>, streams: Vec<BatchStream>, step: &Step) -> Result<Vec<Drained>> {
        let drain = |stream| self.clone().drain(vec![(stream, step.clone())]);
        tasks::all(streams.into_iter().map(drain).collect::<Vec<_>>()).await
    }

    async fn drain_group(self: Arc<Self>, executor: Executor, group: WriteGroup, pace: Pace) -> Result<Vec<Drained>> {
        match group {
            WriteGroup::Spread(part) => {
                self.drain_each(executor.streams_to_write(&part.rows, part.flow).await?, &part.step).await
            }
            WriteGroup::Together(parts) => {
                // A plan that has started holds its join's table and its first rows, so each waits for its turn.
                let start_when_read = |part: WritePart| {
                    let (executor, is_ahead) = (executor.clone(), pace == Pace::Ahead && part.is_copy());
                    let WritePart { rows, flow, step } = part;
                    let start = async move {
                        let batches = executor.stream_here(&rows, flow).await;
                        if is_ahead { batches.map(tasks::read_ahead) } else { batches }
                    };
                    (futures::stream::once(start).try_flatten().boxed(), step)
                };
                Ok(vec![self.drain(parts.into_iter().map(start_when_read).collect()).await?])
            }
        }
    }
}
