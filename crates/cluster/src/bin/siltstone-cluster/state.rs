//! The scheduler's state, with two faults of Ballista's recovery kept out.
//!
//! It gives a core back only if the task's stage is still running when the task ends, so every failed or cancelled job
//! would take cores away for good. And when it runs a stage again, the next stage keeps the rows of the first attempt too.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use async_trait::async_trait;
use ballista_core::JobId;
use ballista_core::error::Result;
use ballista_core::serde::protobuf::ExecutorHeartbeat;
use ballista_core::serde::scheduler::{ExecutorData, ExecutorMetadata};
use ballista_scheduler::cluster::{BoundTask, ClusterState, ClusterStateEventStream, ExecutorSlot};
use ballista_scheduler::config::TaskDistributionPolicy;
use ballista_scheduler::state::task_manager::JobInfoCache;
use tokio::sync::Mutex;
use tokio::sync::mpsc::UnboundedSender;

type Jobs = Arc<HashMap<JobId, JobInfoCache>>;

/// Before tasks are handed out, it gives back every core that no running task holds. It hands out no stage twice.
pub struct Guarded {
    inner: Arc<dyn ClusterState>,
    /// By executor, the cores that `inner` counts as taken.
    taken: Mutex<HashMap<String, u32>>,
    to_cancel: UnboundedSender<JobId>,
}

impl Guarded {
    pub fn new(inner: Arc<dyn ClusterState>, to_cancel: UnboundedSender<JobId>) -> Self {
        Self { inner, taken: Mutex::default(), to_cancel }
    }
}

async fn cores_in_use(jobs: &Jobs) -> HashMap<String, u32> {
    let mut cores = HashMap::new();
    for job in jobs.values() {
        let graph = job.execution_graph.read().await;
        for task in graph.running_tasks() {
            *cores.entry(task.executor_id).or_default() += graph.task_vcores(task.stage_id, task.task_id).unwrap_or(1);
        }
    }
    cores
}

#[async_trait]
impl ClusterState for Guarded {
    async fn bind_schedulable_tasks(
        &self,
        distribution: TaskDistributionPolicy,
        jobs: Jobs,
        executors: Option<HashSet<String>>,
    ) -> Result<Vec<BoundTask>> {
        let (mut taken, in_use) = (self.taken.lock().await, cores_in_use(&jobs).await);
        let give_back = |(executor, taken): (&String, &mut u32)| {
            let idle = taken.saturating_sub(in_use.get(executor).copied().unwrap_or(0));
            *taken -= idle;
            (executor.clone(), idle)
        };
        self.inner.unbind_tasks(taken.iter_mut().map(give_back).collect()).await?;
        let bound = self.inner.bind_schedulable_tasks(distribution, jobs, executors).await?;
        bound.iter().for_each(|(executor, task)| *taken.entry(executor.clone()).or_default() += task.vcores_consumed);
        let (fresh, repeated): (Vec<_>, Vec<_>) = bound.into_iter().partition(|(_, task)| task.stage_attempt_num == 0);
        repeated.into_iter().for_each(|(_, task)| drop(self.to_cancel.send(task.key.job_id)));
        Ok(fresh)
    }

    /// The next count finds these too.
    async fn unbind_tasks(&self, _: Vec<ExecutorSlot>) -> Result<()> {
        Ok(())
    }

    async fn register_executor(&self, metadata: ExecutorMetadata, cores: ExecutorData) -> Result<()> {
        let mut taken = self.taken.lock().await;
        taken.remove(&metadata.id);
        self.inner.register_executor(metadata, cores).await
    }

    async fn remove_executor(&self, executor: &str) -> Result<()> {
        self.taken.lock().await.remove(executor);
        self.inner.remove_executor(executor).await
    }

    async fn init(&self) -> Result<()> {
        self.inner.init().await
    }

    async fn save_executor_metadata(&self, metadata: ExecutorMetadata) -> Result<()> {
        self.inner.save_executor_metadata(metadata).await
    }

    async fn get_executor_metadata(&self, executor: &str) -> Result<ExecutorMetadata> {
        self.inner.get_executor_metadata(executor).await
    }

    async fn registered_executor_metadata(&self) -> Vec<ExecutorMetadata> {
        self.inner.registered_executor_metadata().await
    }

    async fn save_executor_heartbeat(&self, heartbeat: ExecutorHeartbeat) -> Result<()> {
        self.inner.save_executor_heartbeat(heartbeat).await
    }

    fn executor_heartbeats(&self) -> HashMap<String, ExecutorHeartbeat> {
        self.inner.executor_heartbeats()
    }

    fn get_executor_heartbeat(&self, executor: &str) -> Option<ExecutorHeartbeat> {
        self.inner.get_executor_heartbeat(executor)
    }

    async fn cluster_state_events(&self) -> Result<ClusterStateEventStream> {
        self.inner.cluster_state_events().await
    }
}
