//! Runs one statement's plans, in this process or on the session's cluster.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arrow::datatypes::SchemaRef;
use datafusion::common::tree_node::TreeNode;
use datafusion::execution::SessionState;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::statistics::{StatisticsArgs, StatisticsContext};
use datafusion::physical_plan::{ExecutionPlan, displayable, execute_stream, execute_stream_partitioned};
use futures::{StreamExt, TryStreamExt};
use siltstone_log::{Storage, Stores};
use siltstone_rules::Result;
use siltstone_spark::engine_error;

use crate::batches::{BatchStream, relabel};
use crate::cluster::{Cluster, Remote};
use crate::environment::Environment;
use crate::runtime::Engines;
use crate::scan::Pins;
use crate::tasks::one_after_another;
use crate::write::{Staging, WriteTracker};

/// What a command needs of the order of a plan's rows, or knows of its joins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    Any,
    /// A plain scan, in the order of its files.
    InOrder,
    /// A join, whose left side would take about so many bytes as a hash table.
    Joined(usize),
}

/// How many rows a plan gives, if that is known without running it.
fn known_rows(plan: &Arc<dyn ExecutionPlan>) -> Option<u64> {
    match StatisticsContext::new().compute(plan.as_ref(), &StatisticsArgs::new()).ok()?.num_rows {
        datafusion::common::stats::Precision::Exact(rows) => Some(rows as u64),
        _ => None,
    }
}

/// Clones work for the same statement.
#[derive(Clone)]
pub(crate) struct Executor {
    pub env: Environment,
    pub tracker: WriteTracker,
    /// The files that are deleted when the statement ends, however it does.
    pub scratch: Arc<Staging>,
    /// The folder of the table that the statement changes. A cluster keeps rows there for a while.
    pub changed_folder: Arc<OnceLock<Storage>>,
    cluster: Option<Arc<dyn Cluster>>,
    engines: Arc<Engines>,
    engine: Arc<OnceLock<SessionState>>,
    pins: Arc<Pins>,
    notes: Arc<Mutex<HashSet<String>>>,
}

impl Executor {
    pub fn new(
        env: Environment,
        tracker: WriteTracker,
        pins: Arc<Pins>,
        engines: Arc<Engines>,
        cluster: Option<Arc<dyn Cluster>>,
    ) -> Self {
        let (scratch, changed_folder, engine, notes) = Default::default();
        Self { env, tracker, scratch, changed_folder, cluster, engines, engine, pins, notes }
    }

    pub fn remote(&self) -> Option<Remote<'_>> {
        self.cluster.as_deref().map(|cluster| Remote { executor: self, cluster })
    }

    /// Under the login of the table that the statement changes, which a catalog may have vended.
    pub fn stores(&self) -> &Stores {
        self.changed_folder.get().map_or(&self.env.stores, Storage::stores)
    }

    /// Tells the user of a cluster that it is not used for this.
    pub fn note_local(&self, work: &str) {
        let is_new = || self.notes.lock().unwrap_or_else(PoisonError::into_inner).insert(work.to_owned());
        if self.cluster.is_some() && is_new() {
            self.env.warnings.warn(format!("{work} runs on this machine, not on the cluster"));
        }
    }

    pub fn engine(&self) -> Result<&SessionState> {
        if let Some(engine) = self.engine.get() {
            return Ok(engine);
        }
        let mut engine = self.engines.state(self.env.limits())?;
        engine.config_mut().set_extension(self.pins.clone());
        Ok(self.engine.get_or_init(|| engine))
    }

    pub async fn physical(&self, plan: &LogicalPlan) -> Result<Arc<dyn ExecutionPlan>> {
        self.physical_with(plan, Flow::Any).await
    }

    pub async fn physical_with(&self, plan: &LogicalPlan, flow: Flow) -> Result<Arc<dyn ExecutionPlan>> {
        let mut engine = Cow::Borrowed(self.engine()?);
        match flow {
            Flow::Any => {}
            Flow::InOrder => engine.to_mut().config_mut().options_mut().execution.target_partitions = 1,
            Flow::Joined(_) => engine.to_mut().config_mut().options_mut().optimizer.repartition_joins = false,
        }
        engine.create_physical_plan(plan).await.map_err(engine_error)
    }

    fn remote_for(&self, plan: &LogicalPlan) -> Option<Remote<'_>> {
        self.remote().filter(|_| !Remote::is_at_hand(plan))
    }

    /// The plan's rows as one stream.
    pub async fn stream(&self, plan: &LogicalPlan) -> Result<BatchStream> {
        match self.remote_for(plan) {
            Some(remote) => remote.stream(plan).await,
            None => self.stream_here(plan, Flow::Any).await,
        }
    }

    /// The rows that a user has asked for, under this schema.
    pub async fn result(&self, plan: &LogicalPlan, schema: SchemaRef) -> Result<BatchStream> {
        Ok(self.stream_in_order(plan).await?.map(move |batch| relabel(&schema, &batch?)).boxed())
    }

    /// Like `stream`. Rows that no step has shuffled come in the order of their files.
    async fn stream_in_order(&self, plan: &LogicalPlan) -> Result<BatchStream> {
        if let Some(remote) = self.remote_for(plan) {
            return remote.stream(plan).await;
        }
        let plan = self.physical(plan).await?;
        // A shuffle would have to keep all rows for the streams that wait.
        let is_shuffled = plan.exists(|step| Ok(step.is::<RepartitionExec>())).map_err(engine_error)?;
        if is_shuffled { self.merged(plan) } else { Ok(one_after_another(self.split(plan)?)) }
    }

    pub async fn explain(&self, plan: &LogicalPlan) -> Result<String> {
        Ok(displayable(self.physical(plan).await?.as_ref()).indent(false).to_string())
    }

    /// Like `stream`, and never on a cluster.
    pub async fn stream_here(&self, plan: &LogicalPlan, flow: Flow) -> Result<BatchStream> {
        let plan = self.physical_with(plan, flow).await?;
        if flow == Flow::InOrder {
            Ok(futures::stream::iter(self.split(plan)?).flatten().boxed())
        } else {
            self.merged(plan)
        }
    }

    pub fn merged(&self, plan: Arc<dyn ExecutionPlan>) -> Result<BatchStream> {
        let stream = execute_stream(plan, self.engine()?.task_ctx());
        Ok(stream.map_err(engine_error)?.map_err(engine_error).boxed())
    }

    /// The plan's rows as streams that can be read side by side.
    pub async fn streams(&self, plan: &LogicalPlan) -> Result<Vec<BatchStream>> {
        match self.remote_for(plan) {
            Some(remote) => Ok(vec![remote.stream(plan).await?]),
            None => self.split(self.physical(plan).await?),
        }
    }

    /// The streams of a write's input, never on a cluster. Whoever watches the progress is told how many rows to expect.
    pub async fn streams_to_write(&self, plan: &LogicalPlan, flow: Flow) -> Result<Vec<BatchStream>> {
        let plan = self.physical_with(plan, flow).await?;
        self.tracker.meter.expect_rows(known_rows(&plan).unwrap_or(0));
        self.split(plan)
    }

    pub fn split(&self, plan: Arc<dyn ExecutionPlan>) -> Result<Vec<BatchStream>> {
        let streams = execute_stream_partitioned(plan, self.engine()?.task_ctx()).map_err(engine_error)?;
        Ok(streams.into_iter().map(|stream| stream.map_err(engine_error).boxed()).collect())
    }
}
