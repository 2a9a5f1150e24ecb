//! Runs the plans of a write into its [`Destination`], here or on the session's cluster.

use std::sync::Arc;

use datafusion::logical_expr::LogicalPlan;
use futures::{StreamExt, TryStreamExt};
use siltstone_rules::Result;

use super::destination::Drained;
use super::{Destination, Step, Written, remote, tasks};
use crate::frame::BatchStream;
use crate::run::{Flow, Run};

/// Rows, and what becomes of them.
pub(crate) struct Part {
    pub rows: LogicalPlan,
    pub flow: Flow,
    pub step: Step,
}

/// Rows that are written apart from those of other groups.
pub(crate) enum Group {
    /// By one task, in turn.
    Together(Vec<Part>),
    /// By a task for each partition of the plan.
    Spread(Part),
}

impl Destination {
    pub async fn store(self: &Arc<Self>, run: &Run, groups: Vec<Group>) -> Result<Written> {
        if let Some(cluster) = run.remote() {
            return remote::store(&cluster, &self.target, groups).await;
        }
        let jobs: Vec<_> = groups.into_iter().map(|group| self.clone().drain_group(run.clone(), group)).collect();
        self.finish(tasks::limited(run.limits().rewrites(), jobs).await?.into_iter().flatten().collect()).await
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

    async fn drain_group(self: Arc<Self>, run: Run, group: Group) -> Result<Vec<Drained>> {
        match group {
            Group::Spread(part) => {
                self.drain_each(run.streams_to_write(&part.rows, part.flow).await?, &part.step).await
            }
            Group::Together(parts) => {
                // A plan that has started holds its join's table and its first rows, so each waits for its turn.
                let start_when_read = |Part { rows, flow, step }| {
                    let run = run.clone();
                    (
                        futures::stream::once(async move { run.stream_here(&rows, flow).await }).try_flatten().boxed(),
                        step,
                    )
                };
                Ok(vec![self.drain(parts.into_iter().map(start_when_read).collect()).await?])
            }
        }
    }
}
