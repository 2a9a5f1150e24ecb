//! Ballista's way to run a task, with what it tells the scheduler put right, and with writes that can be stopped.

use std::error::Error as StdError;
use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use ballista_core::JobId;
use ballista_core::error::BallistaError;
use ballista_core::serde::protobuf::ShuffleWritePartition;
use ballista_executor::execution_engine::{DefaultExecutionEngine, ExecutionEngine, QueryStageExecutor};
use datafusion::common::tree_node::TreeNode;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::TaskContext;
use datafusion::physical_plan::metrics::MetricsSet;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use datafusion::prelude::SessionConfig;
use siltstone::wire::{encode_error, engine_error, external, stop_when_dropped};
use siltstone::{Class, Error, ErrorKind};

#[derive(Default)]
pub struct Engine(DefaultExecutionEngine);

impl ExecutionEngine for Engine {
    fn create_query_stage_exec(
        &self,
        job: JobId,
        stage: usize,
        task: usize,
        partitions: Vec<usize>,
        plan: Arc<dyn ExecutionPlan>,
        work_dir: &str,
        config: &SessionConfig,
    ) -> Result<Arc<dyn QueryStageExecutor>> {
        let inner = self.0.create_query_stage_exec(job, stage, task, partitions, plan.clone(), work_dir, config)?;
        Ok(Arc::new(Task { inner, plan }))
    }
}

/// A task is one partition of its stage. If it holds more, or shuffles rows, it would overwrite another task's result.
fn ensure_one_partition(task: &Arc<dyn ExecutionPlan>) -> Result<()> {
    let holds_several = task.children().iter().any(|rows| rows.output_partitioning().partition_count() > 1);
    if !holds_several && !task.exists(|node| Ok(node.is::<RepartitionExec>()))? {
        return Ok(());
    }
    let error = Error::new(Class::SILTSTONE_CLUSTER_PLAN, "the scheduler cut the plan in a way that could lose rows");
    Err(external(error.with_help("run the statement without the cluster, and report it")))
}

#[derive(Debug)]
struct Task {
    inner: Arc<dyn QueryStageExecutor>,
    plan: Arc<dyn ExecutionPlan>,
}

#[async_trait]
impl QueryStageExecutor for Task {
    async fn execute_query_stage(&self, task: usize, context: Arc<TaskContext>) -> Result<Vec<ShuffleWritePartition>> {
        ensure_one_partition(&self.plan).map_err(passed_on)?;
        // Ballista cancels a task by dropping this future, and the plan would run on and leave its files.
        let _running = stop_when_dropped(&self.plan);
        self.inner.execute_query_stage(task, context).await.map_err(passed_on)
    }

    /// None. The tasks of a UNION differ in how many they have, and the scheduler then drops a task's rows in silence.
    fn collect_plan_metrics(&self) -> Vec<MetricsSet> {
        Vec::new()
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.inner, f)
    }
}

/// Ballista passes a task's error on as text. This puts ours into that text whole, with its class.
fn passed_on(error: DataFusionError) -> DataFusionError {
    let causes = || std::iter::successors(Some(&error as &(dyn StdError + 'static)), |cause| cause_of(*cause));
    let is_failed_fetch =
        |cause: &(dyn StdError + 'static)| matches!(cause.downcast_ref(), Some(BallistaError::FetchFailed(..)));
    // The scheduler must recognise this one, since it then has the lost rows computed again.
    if causes().any(is_failed_fetch) {
        return error;
    }
    let ours = causes().find_map(|cause| cause.downcast_ref::<Error>()).cloned();
    let error = of_this_executor(ours.unwrap_or_else(|| engine_error(error)));
    tracing::warn!("a task failed with {}", error.class());
    DataFusionError::Execution(encode_error(&error))
}

/// The client's user would otherwise look for the fault in the client's own login and settings.
fn of_this_executor(error: Error) -> Error {
    if error.kind() != ErrorKind::Storage {
        return error;
    }
    let own = "executors have their own logins and settings: their variables, --conf and --properties-file";
    let help = error.help().map_or_else(|| own.to_owned(), |help| format!("{help}; {own}"));
    error.context("on an executor").with_help(help)
}

/// Ballista's errors do not tell their source.
fn cause_of<'a>(error: &'a (dyn StdError + 'static)) -> Option<&'a (dyn StdError + 'static)> {
    match error.downcast_ref() {
        Some(BallistaError::DataFusionError(inner)) => Some(&**inner),
        Some(BallistaError::ArrowError(inner)) => Some(&**inner),
        _ => error.source(),
    }
}
