//! The context of one statement: its settings, the snapshots that it reads, and the files that it has staged.

use std::collections::HashSet;
use std::future::Future;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use datafusion::execution::SessionState;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::statistics::{StatisticsArgs, StatisticsContext};
use datafusion::physical_plan::{ExecutionPlan, execute_stream, execute_stream_partitioned};
use futures::{StreamExt, TryStreamExt};
use siltstone_log::{DeltaLog, Durability, Location, Operation, Snapshot, Storage, Stores, Transaction};
use siltstone_rules::definition::Rules;
use siltstone_rules::settings::CONFLICT_RETRIES;
use siltstone_rules::{Error, ErrorKind, Result, Settings, Warnings};
use siltstone_spark::{Context, Planner, engine_error};

use crate::catalog::{self, CATALOG_CHANGED, Catalog, TableEntry, TableId};
use crate::cluster::Remote;
use crate::delta::Pins;
use crate::folders::{Stake, departure};
use crate::frame::BatchStream;
use crate::observed::Observed;
use crate::outcome::Outcome;
use crate::plan::Plan;
use crate::progress::Meter;
use crate::runtime::Limits;
use crate::session::{Session, State};
use crate::write::{Site, Staging};

/// How often a statement is run again because another changed what a name or a folder stands for.
const MOST_RESTARTS: u64 = 50;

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

/// What a command needs of the order of a plan's rows, or knows of its joins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    Any,
    /// A plain scan, in the order of its files.
    InOrder,
    Joined(Joins),
}

/// How many rows a plan gives, if that is known without running it.
fn known_rows(plan: &Arc<dyn ExecutionPlan>) -> Option<u64> {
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
    scratch: Staging,
    observed: Observed,
    stake: Mutex<Option<Arc<Stake>>>,
    changed_folder: OnceLock<Storage>,
    notes: Mutex<HashSet<String>>,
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
    let (mut retries, mut restarts) = (0, 0);
    loop {
        let run = Run::new(session.clone(), mode)?;
        let result = command(run.clone()).await;
        run.scratch().discard().await;
        run.staging().discard().await;
        let Err(error) = result else { return result };
        let error = run.clean_up_after(error).await;
        match error.kind() {
            _ if error.class() == CATALOG_CHANGED && restarts < MOST_RESTARTS => {
                tokio::time::sleep(std::time::Duration::from_millis(restarts)).await;
                restarts += 1;
            }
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
            scratch: Staging::default(),
            observed: Observed::default(),
            stake: Mutex::default(),
            changed_folder: OnceLock::new(),
            notes: Mutex::default(),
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

    /// The files that are deleted when the statement ends, however it does.
    pub fn scratch(&self) -> &Staging {
        &self.0.scratch
    }

    /// The folder of the table that the statement has begun to change.
    pub fn changed_folder(&self) -> Option<&Storage> {
        self.0.changed_folder.get()
    }

    pub fn site(&self) -> Site {
        Site { staging: self.0.staging.clone(), meter: self.0.meter.clone() }
    }

    pub fn remote(&self) -> Option<Remote<'_>> {
        self.session().cluster().map(|cluster| Remote { run: self, cluster })
    }

    /// Tells the user of a cluster that it is not used for this.
    pub fn note_local(&self, work: &str) {
        let is_new = || self.0.notes.lock().unwrap_or_else(PoisonError::into_inner).insert(work.to_owned());
        if self.remote().is_some() && !self.is_dry() && is_new() {
            self.warnings().warn(format!("{work} runs on this machine, not on the cluster"));
        }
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
        let latest = self.0.pins.latest(log).await?;
        self.0.observed.note_log(log, latest.as_ref());
        Ok(latest)
    }

    /// The catalog's entry of this name.
    pub async fn look_up(&self, id: &TableId) -> Result<Option<TableEntry>> {
        let entry = self.catalog().table(id).await?;
        self.0.observed.note_name(id, entry.as_ref());
        Ok(entry)
    }

    /// Marks the folder without a log into which this statement writes, unless it has already.
    pub async fn stake(&self, folder: &Storage) -> Result<Arc<Stake>> {
        if let Some(stake) = self.0.stake.lock().unwrap_or_else(PoisonError::into_inner).clone() {
            return Ok(stake);
        }
        let stake = Arc::new(Stake::put(folder, self.staging().family_text()).await?);
        Ok(self.0.stake.lock().unwrap_or_else(PoisonError::into_inner).insert(stake).clone())
    }

    /// From now on a failure leaves the staked files.
    pub fn give_up_stake(&self) -> Option<Arc<Stake>> {
        self.0.stake.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Deletes what a failed statement has written, and gives the real cause of its failure.
    async fn clean_up_after(&self, error: Error) -> Error {
        if error.kind() == ErrorKind::OutcomeUnknown {
            return error;
        }
        self.staging().sweep().await;
        if let Some(stake) = self.give_up_stake() {
            let was_taken_away = matches!(stake.anchor().holds().await, Ok(false));
            // What stays is known for a leftover by its marker.
            drop(stake.abandon().await);
            if was_taken_away {
                return catalog::changed("the table's folder was dropped or moved");
            }
        }
        self.0.observed.explain(self.catalog(), error).await
    }

    pub async fn begin(&self, log: &DeltaLog) -> Result<Transaction> {
        self.0.changed_folder.get_or_init(|| log.storage().clone());
        Transaction::new(log, self.latest(log).await?, self.settings())
    }

    /// Commits, with what this statement's queries read of the same table counted as read.
    pub async fn commit(&self, table: &str, transaction: Transaction, operation: Operation) -> Result<Outcome> {
        let (folder, warehouse) =
            (transaction.log().storage().clone(), self.catalog().database_location(catalog::DEFAULT_DATABASE)?);
        let may_be_dropped = self.0.observed.is_managed(folder.location()) || folder.location().is_within(&warehouse);
        let may_come_late = may_be_dropped && transaction.snapshot().is_some() && !folder.as_file().is_local();
        let commit = Box::pin(self.commit_now(table, transaction, operation));
        if may_come_late { departure::while_sending(&folder, commit).await } else { commit.await }
    }

    async fn commit_now(&self, table: &str, mut transaction: Transaction, operation: Operation) -> Result<Outcome> {
        self.0.pins.declare_reads(&mut transaction).await?;
        if transaction.snapshot().is_some() {
            self.0.observed.ensure_still_named(self.catalog(), transaction.log().location()).await?;
        }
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
        self.physical_with(plan, Flow::Any).await
    }

    pub async fn physical_with(&self, plan: &LogicalPlan, flow: Flow) -> Result<Arc<dyn ExecutionPlan>> {
        let Flow::Joined(joins) = flow else {
            return self.engine()?.create_physical_plan(plan).await.map_err(engine_error);
        };
        let mut engine = self.engine()?.clone();
        let options = engine.config_mut().options_mut();
        options.optimizer.repartition_joins = joins == Joins::Sort;
        options.optimizer.prefer_hash_join = joins == Joins::HashLeft;
        // DataFusion sorts for a join only where it has several partitions.
        options.execution.target_partitions =
            options.execution.target_partitions.max(if joins == Joins::Sort { 2 } else { 1 });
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
        self.meter().expect_rows(known_rows(&plan).unwrap_or(0));
        self.split(plan)
    }

    pub fn split(&self, plan: Arc<dyn ExecutionPlan>) -> Result<Vec<BatchStream>> {
        let streams = execute_stream_partitioned(plan, self.engine()?.task_ctx()).map_err(engine_error)?;
        Ok(streams.into_iter().map(|stream| stream.map_err(engine_error).boxed()).collect())
    }
}
