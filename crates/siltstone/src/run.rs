//! The context of one statement: its settings, the snapshots that it reads, and the files that it has staged.

use std::future::Future;
use std::sync::{Arc, OnceLock};

use datafusion::execution::SessionState;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::statistics::{StatisticsArgs, StatisticsContext};
use datafusion::physical_plan::{ExecutionPlan, execute_stream, execute_stream_partitioned};
use futures::{StreamExt, TryStreamExt};
use siltstone_log::{DeltaLog, Durability, Location, Operation, Snapshot, Stores, Transaction};
use siltstone_rules::definition::Rules;
use siltstone_rules::settings::CONFLICT_RETRIES;
use siltstone_rules::{ErrorKind, Result, Settings, Warnings};
use siltstone_spark::{Context, Planner, engine_error};

use crate::catalog::Catalog;
use crate::delta::Pins;
use crate::frame::BatchStream;
use crate::outcome::Outcome;
use crate::plan::Plan;
use crate::progress::Meter;
use crate::runtime::Limits;
use crate::session::{Session, State};
use crate::write::Staging;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    #[default]
    Real,
    /// The command decides as usual, writes nothing, and returns its plan.
    Dry,
}

/// How a plan's joins are run, where the command knows better than the statistics.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Joins {
    /// By one hash table of the left side.
    HashLeft,
    /// By sorting both sides, which can spill.
    Sort,
}

/// How many rows a plan gives, if that is known without running it.
pub(crate) fn known_rows(plan: &Arc<dyn ExecutionPlan>) -> Option<u64> {
    match StatisticsContext::new().compute(plan.as_ref(), &StatisticsArgs::new()).ok()?.num_rows {
        datafusion::common::stats::Precision::Exact(rows) => Some(rows as u64),
        _ => None,
    }
}

/// Clones are the same statement.
#[derive(Clone)]
pub(crate) struct Run(Arc<Parts>);

struct Parts {
    session: Session,
    state: State,
    spark: Context,
    mode: Mode,
    pins: Arc<Pins>,
    staging: Arc<Staging>,
    meter: Arc<Meter>,
    engine: OnceLock<SessionState>,
}

/// Runs a command that changes something. It is run again after a conflict, as often as the settings allow, and
/// what a failed try wrote is deleted. In a dry run, a refusal is the plan.
pub(crate) async fn change<F: Future<Output = Result<Outcome>>>(
    session: &Session,
    mode: Mode,
    (table, operation): (&str, &str),
    command: impl Fn(Run) -> F,
) -> Result<Outcome> {
    let mut retries = 0;
    loop {
        let run = Run::new(session.clone(), mode)?;
        let result = command(run.clone()).await;
        run.staging().discard().await;
        let Err(error) = result else { return result };
        match error.kind() {
            ErrorKind::Conflict if Some(retries) < run.settings().number(&CONFLICT_RETRIES) => retries += 1,
            ErrorKind::Refused | ErrorKind::Unsupported | ErrorKind::InvalidData | ErrorKind::Syntax
                if run.is_dry() =>
            {
                return Ok(Plan::new(table, operation).refused(&error).into());
            }
            _ => return Err(error),
        }
    }
}

impl Run {
    pub fn new(session: Session, mode: Mode) -> Result<Self> {
        let state = session.state().clone();
        Ok(Self(Arc::new(Parts {
            spark: Context::new(&state.settings)?,
            meter: Arc::new(Meter::new(session.watcher().cloned())),
            pins: Arc::new(Pins::new(state.settings.clone())),
            staging: Arc::default(),
            engine: OnceLock::new(),
            session,
            state,
            mode,
        })))
    }

    pub fn session(&self) -> &Session {
        &self.0.session
    }

    /// The session's state when the statement began.
    pub fn state(&self) -> &State {
        &self.0.state
    }

    pub fn settings(&self) -> &Settings {
        &self.0.state.settings
    }

    pub fn spark(&self) -> &Context {
        &self.0.spark
    }

    pub fn warnings(&self) -> &Warnings {
        self.session().warnings()
    }

    pub fn catalog(&self) -> &dyn Catalog {
        self.session().catalog()
    }

    pub fn stores(&self) -> &Stores {
        self.session().logs().stores()
    }

    pub fn durability(&self) -> Durability {
        Durability::of(self.settings())
    }

    pub fn limits(&self) -> Limits {
        Limits::of(self.settings())
    }

    pub fn mode(&self) -> Mode {
        self.0.mode
    }

    pub fn is_dry(&self) -> bool {
        self.0.mode == Mode::Dry
    }

    /// The files that are deleted unless a commit takes them.
    pub fn staging(&self) -> &Arc<Staging> {
        &self.0.staging
    }

    pub fn meter(&self) -> &Arc<Meter> {
        &self.0.meter
    }

    pub fn rules(&self, transaction: &Transaction) -> Rules<'_> {
        Rules { settings: self.settings(), expressions: self.spark(), next_version: transaction.next_version() }
    }

    pub fn planner(&self) -> Planner<'_> {
        Planner::new(self.spark(), self)
    }

    pub fn log(&self, location: &Location) -> Result<DeltaLog> {
        self.session().logs().open(location)
    }

    /// The table as this statement sees it: the latest snapshot when it first asked, or that of its own last commit.
    pub async fn latest(&self, log: &DeltaLog) -> Result<Option<Snapshot>> {
        self.0.pins.latest(log).await
    }

    pub async fn begin(&self, log: &DeltaLog) -> Result<Transaction> {
        Transaction::new(log, self.latest(log).await?, self.settings())
    }

    /// Commits, with what this statement's queries read of the same table counted as read.
    pub async fn commit(&self, table: &str, mut transaction: Transaction, operation: Operation) -> Result<Outcome> {
        self.0.pins.declare_reads(&mut transaction).await?;
        let outcome = Outcome::of(table, &operation);
        // From here the files may belong to the table, so an interruption must leave them.
        let staged = self.staging().take(transaction.log().location());
        match transaction.commit(operation).await {
            Ok(committed) => {
                self.0.pins.advance(committed.snapshot);
                Ok(outcome.with_version(committed.version))
            }
            Err(error) => {
                if error.kind() != ErrorKind::OutcomeUnknown {
                    self.staging().put_back(staged);
                }
                Err(error)
            }
        }
    }

    /// Like `commit`, but as in Spark a command that changed nothing adds no version.
    pub async fn commit_if_needed(
        &self,
        table: &str,
        transaction: Transaction,
        operation: Operation,
    ) -> Result<Outcome> {
        if transaction.is_empty() && self.settings().is_on(&siltstone_rules::settings::SKIP_EMPTY_COMMITS) {
            return Ok(Outcome::of(table, &operation));
        }
        self.commit(table, transaction, operation).await
    }

    pub fn engine(&self) -> Result<&SessionState> {
        if let Some(engine) = self.0.engine.get() {
            return Ok(engine);
        }
        let mut engine = self.session().engines().state(self.limits())?;
        engine.config_mut().set_extension(self.0.pins.clone());
        Ok(self.0.engine.get_or_init(|| engine))
    }

    pub async fn physical(&self, plan: &LogicalPlan) -> Result<Arc<dyn ExecutionPlan>> {
        self.physical_with(plan, None).await
    }

    pub async fn physical_with(&self, plan: &LogicalPlan, joins: Option<Joins>) -> Result<Arc<dyn ExecutionPlan>> {
        let Some(joins) = joins else { return self.engine()?.create_physical_plan(plan).await.map_err(engine_error) };
        let mut engine = self.engine()?.clone();
        let options = engine.config_mut().options_mut();
        options.optimizer.repartition_joins = joins == Joins::Sort;
        options.optimizer.prefer_hash_join = joins == Joins::HashLeft;
        // DataFusion sorts for a join only where it has several partitions.
        options.execution.target_partitions =
            options.execution.target_partitions.max(if joins == Joins::Sort { 2 } else { 1 });
        engine.create_physical_plan(plan).await.map_err(engine_error)
    }

    /// The plan's rows as one stream.
    pub async fn stream(&self, plan: &LogicalPlan) -> Result<BatchStream> {
        self.merged(self.physical(plan).await?)
    }

    /// The rows of a plain scan, in the order of its files.
    pub async fn stream_in_order(&self, plan: &LogicalPlan) -> Result<BatchStream> {
        Ok(futures::stream::iter(self.streams(plan).await?).flatten().boxed())
    }

    pub fn merged(&self, plan: Arc<dyn ExecutionPlan>) -> Result<BatchStream> {
        let stream = execute_stream(plan, self.engine()?.task_ctx());
        Ok(stream.map_err(engine_error)?.map_err(engine_error).boxed())
    }

    /// The plan's rows as streams that can be read side by side.
    pub async fn streams(&self, plan: &LogicalPlan) -> Result<Vec<BatchStream>> {
        self.split(self.physical(plan).await?)
    }

    pub fn split(&self, plan: Arc<dyn ExecutionPlan>) -> Result<Vec<BatchStream>> {
        let streams = execute_stream_partitioned(plan, self.engine()?.task_ctx()).map_err(engine_error)?;
        Ok(streams.into_iter().map(|stream| stream.map_err(engine_error).boxed()).collect())
    }
}
