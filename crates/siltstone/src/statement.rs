//! What the statements of a session share, and the life of one: it is planned, then described or applied, and tried
//! again after a lost race.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use siltstone_log::Logs;
use siltstone_plan::DatabaseName;
use siltstone_rules::settings::{CONFLICT_RETRIES, DRY_RUN, WAREHOUSE};
use siltstone_rules::{Class, Error, ErrorKind, Result, Settings, Warnings};
use siltstone_spark::{Context, Definitions, Registry, View};

use crate::catalog::{CATALOG_CHANGED, Catalog, Catalogs, Connections, Purpose, first_database};
use crate::change::Change;
use crate::cluster::Cluster;
use crate::commit::CommitContext;
use crate::environment::Environment;
use crate::executor::Executor;
use crate::observed::Observed;
use crate::outcome::Outcome;
use crate::plan::Plan;
use crate::progress::{Meter, Watcher};
use crate::resolve::{Provider, Resolver, TemporaryViews};
use crate::runtime::Engines;
use crate::scan::Pins;
use crate::write::{Staging, WriteTracker};

/// How often a statement is run again because another changed what a name or a folder stands for.
const MOST_RESTARTS: u64 = 50;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum RunMode {
    #[default]
    Apply,
    /// The command is planned as usual, and that plan is its result.
    DryRun,
}

/// A session without its public calls.
pub(crate) struct SessionCore {
    pub logs: Logs,
    pub catalog: Arc<dyn Catalog>,
    /// To the servers of the catalogs that settings name.
    pub connections: Arc<Connections>,
    pub providers: Arc<BTreeMap<String, Provider>>,
    /// What RESET goes back to.
    pub initial_settings: Arc<Settings>,
    /// No setting turns this off.
    pub only_plans: bool,
    pub warnings: Warnings,
    pub watcher: Option<Watcher>,
    pub cluster: Option<Arc<dyn Cluster>>,
    pub engines: Arc<Engines>,
    /// Shared by the sessions of a server.
    pub global_views: Arc<Mutex<TemporaryViews>>,
    pub state: Mutex<MutableState>,
}

/// What statements can change. Each statement works on the copy that it took when it began.
#[derive(Clone)]
pub(crate) struct MutableState {
    pub settings: Arc<Settings>,
    /// What USE has named, with its catalog.
    pub database: Option<DatabaseName>,
    pub functions: Arc<Registry>,
    pub definitions: Arc<Definitions>,
    /// By folded name.
    pub views: Arc<BTreeMap<String, Arc<View>>>,
    /// In `foreachBatch`, the batch's id, unless an earlier run has begun that batch.
    pub new_batch: Option<i64>,
}

pub(crate) fn change_setting(settings: &mut Settings, key: &str, value: &str, warnings: &Warnings) -> Result<()> {
    settings.set(key, value, warnings)?;
    // The time zone is the one value that the settings cannot judge themselves.
    siltstone_spark::Context::new(settings).map(drop)
}

impl SessionCore {
    pub fn state(&self) -> MutexGuard<'_, MutableState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn conf(&self, key: &str) -> Option<String> {
        self.state().settings.get(key).map(str::to_owned)
    }

    pub fn set_conf(&self, key: &str, value: &str) -> Result<()> {
        if key == WAREHOUSE.key {
            return Err(Error::new(Class::CANNOT_MODIFY_CONFIG, "a session's warehouse cannot change")
                .with_help("start another session on that warehouse"));
        }
        // A receiver of warnings may call back into the session, so it is not called under the lock.
        change_setting(&mut Settings::default(), key, value, &self.warnings)?;
        Arc::make_mut(&mut self.state().settings).set(key, value, &Warnings::default())
    }

    pub fn unset_conf(&self, key: &str) {
        Arc::make_mut(&mut self.state().settings).reset(key, &self.initial_settings);
    }

    /// The mode in which a command really runs.
    pub fn run_mode(&self, asked: RunMode) -> RunMode {
        if self.only_plans || self.state().settings.is_on(&DRY_RUN) { RunMode::DryRun } else { asked }
    }

    /// Settings can say where a bucket is, and how to log in to it.
    pub fn logs_under(&self, settings: &Settings) -> Logs {
        self.logs.with_stores(self.logs.stores().with_settings(settings))
    }

    /// Begins a statement that only reads.
    pub fn resolver(&self) -> Result<Resolver> {
        self.start(self.cluster.clone(), Purpose::Show).map(|(resolver, _)| resolver)
    }

    /// With its catalog.
    pub fn current_database(&self) -> DatabaseName {
        let state = self.state();
        state.database.clone().unwrap_or_else(|| first_database(&*self.catalog, &state.settings))
    }

    fn start(&self, cluster: Option<Arc<dyn Cluster>>, purpose: Purpose) -> Result<(Resolver, CommitContext)> {
        let MutableState { settings, database, functions, definitions, views, new_batch } = self.state().clone();
        let (pins, observed) = (Arc::new(Pins::new(settings.clone())), Arc::<Observed>::default());
        let logs = self.logs_under(&settings);
        let (warnings, stores) = (self.warnings.clone(), logs.stores().clone());
        let catalogs = Catalogs {
            own: self.catalog.through(&stores)?.unwrap_or_else(|| self.catalog.clone()),
            settings: settings.clone(),
            connections: self.connections.clone(),
            stores: stores.clone(),
            warnings: warnings.clone(),
            purpose,
            opened: Arc::default(),
        };
        let database = database.unwrap_or_else(|| first_database(&*self.catalog, &settings));
        let has_cluster = cluster.is_some();
        let env = Environment {
            spark: Context::new(&settings)?,
            settings,
            functions,
            definitions,
            has_cluster,
            new_batch,
            warnings,
            stores,
        };
        let (staging, meter) = (Arc::<Staging>::default(), Arc::new(Meter::new(self.watcher.clone())));
        let commits =
            CommitContext::new(env.clone(), catalogs.clone(), staging.clone(), pins.clone(), observed.clone());
        let executor =
            Executor::new(env.clone(), WriteTracker { staging, meter }, pins.clone(), self.engines.clone(), cluster);
        let providers = self.providers.clone();
        let global_views = self.global_views.lock().unwrap_or_else(PoisonError::into_inner).clone();
        Ok((
            Resolver { env, catalogs, database, views, global_views, providers, logs, pins, observed, executor },
            commits,
        ))
    }

    /// Runs a command that changes something. It is planned again after a conflict, as often as the settings allow, and
    /// what a failed try wrote is deleted. In a dry run, a refusal is the plan.
    pub async fn change<F: Future<Output = Result<Change>>>(
        &self,
        mode: RunMode,
        (table, operation): (&str, &str),
        plan: impl Fn(Resolver) -> F,
    ) -> Result<Outcome> {
        let (mode, mut retries, mut restarts) = (self.run_mode(mode), 0, 0);
        loop {
            let (resolver, commits) = match mode {
                RunMode::Apply => self.start(self.cluster.clone(), Purpose::Apply)?,
                RunMode::DryRun => self.start(None, Purpose::Show)?,
            };
            let executor = resolver.executor.clone();
            let planned = Box::pin(plan(resolver)).await;
            if mode == RunMode::Apply {
                commits.correct_clone_notes(&self.logs_under(&commits.env.settings)).await;
            }
            let result = match (planned, mode) {
                (Ok(change), RunMode::Apply) => change.apply(&executor, &commits).await,
                (Ok(change), RunMode::DryRun) => change.describe().await,
                (Err(refusal), _) => Err(refusal),
            };
            executor.scratch.discard().await;
            commits.staging.discard().await;
            let Err(error) = result else { return result };
            let error = commits.clean_up_after(error).await;
            match error.kind() {
                _ if error.condition() == CATALOG_CHANGED && restarts < MOST_RESTARTS => {
                    tokio::time::sleep(Duration::from_millis(restarts)).await;
                    restarts += 1;
                }
                ErrorKind::Conflict if Some(retries) < commits.env.settings.number(&CONFLICT_RETRIES) => retries += 1,
                ErrorKind::Refused | ErrorKind::Unsupported | ErrorKind::InvalidData | ErrorKind::Syntax
                    if mode == RunMode::DryRun =>
                {
                    return Ok(Plan::new(table, operation).refused(&error).into());
                }
                _ => return Err(error),
            }
        }
    }
}
