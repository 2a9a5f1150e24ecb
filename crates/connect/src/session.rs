//! What one client has on the server: the engine's session, and the DataFrames, files and Python processes kept for it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use siltstone::{DataFrame, Kept, Outcome, Plan, Session};
use siltstone_plan::Command;
use siltstone_rules::{Error, Result};

use crate::artifacts::Artifacts;
use crate::errors::locked;
use crate::proto;
use crate::python::Python;

/// How many analysed sources a session keeps.
const KEPT_SOURCES: usize = 256;

/// What the sessions of a server share.
pub(crate) struct Shared {
    pub python: String,
    /// Set where nothing may be written. It is given each plan.
    pub dry_run: Option<Box<dyn Fn(&Plan) + Send + Sync>>,
    pub refused_plans: AtomicUsize,
    /// How often any session has changed something that has no version, such as a Parquet table.
    pub unversioned_changes: AtomicUsize,
}

/// A DataFrame on which `cache` was called.
pub(crate) struct Cached {
    pub relation: proto::Relation,
    pub level: proto::StorageLevel,
    pub rows: Kept,
    /// The count of `Shared::unversioned_changes` at its last use.
    pub seen_changes: AtomicUsize,
}

#[derive(Default)]
pub(crate) struct Holdings {
    /// By the client's id of the plan.
    pub cached: HashMap<i64, Arc<Cached>>,
    /// The folded names that CACHE TABLE was given.
    pub cached_tables: HashSet<String>,
    /// The plans of `catalog.createTable` that have been run.
    pub created_tables: HashSet<i64>,
    pub checkpoints: HashMap<String, DataFrame>,
    /// Queries and reads of files, the latest first. A client sends them again with each action.
    sources: VecDeque<(proto::Relation, DataFrame)>,
    /// The settings that were refused while the client was not listening, by key.
    pub refused_settings: HashMap<String, Error>,
    pub last_plan: Option<String>,
}

pub(crate) struct ClientSession {
    pub engine: Session,
    pub shared: Arc<Shared>,
    pub artifacts: Arc<Artifacts>,
    pub python: Arc<Python>,
    pub holdings: Mutex<Holdings>,
    /// Makes its random values differ from those of another session with the same plans.
    pub salt: u64,
}

impl ClientSession {
    /// Starts as `origin` is now.
    pub fn new(origin: &Session, shared: Arc<Shared>, artifacts: Arc<Artifacts>) -> Self {
        let engine = origin.fork(shared.dry_run.is_some());
        let python = Arc::new(Python::new(shared.python.clone(), artifacts.clone(), engine.settings()));
        engine.set_interpreter(python.clone());
        Self { engine, shared, artifacts, python, holdings: Mutex::default(), salt: siltstone_plan::PlanId::fresh().0 }
    }

    /// As in a local Spark, a DataFrame keeps the files, views and random values that it had when it was first analysed.
    pub async fn source(
        &self,
        relation: &proto::Relation,
        analyze: impl Future<Output = Result<DataFrame>>,
    ) -> Result<DataFrame> {
        if relation.common.as_ref().is_none_or(|common| common.plan_id.is_none()) {
            return analyze.await;
        }
        let known = {
            let sources = &mut locked(&self.holdings).sources;
            sources.iter().position(|(known, _)| known == relation).and_then(|position| sources.remove(position))
        };
        let (relation, rows) = match known {
            Some(known) => known,
            None => (relation.clone(), analyze.await?),
        };
        let sources = &mut locked(&self.holdings).sources;
        sources.truncate(KEPT_SOURCES - 1);
        sources.push_front((relation, rows.clone()));
        Ok(rows)
    }

    /// Must be told of every command that changes something, or would.
    pub fn note(&self, outcome: &Outcome) {
        match outcome.plan() {
            Some(plan) => {
                locked(&self.holdings).last_plan = Some(plan.to_string());
                self.shared.refused_plans.fetch_add(plan.refusal.is_some().into(), Ordering::Relaxed);
                self.shared.dry_run.iter().for_each(|show| show(plan));
            }
            None if outcome.version().is_none() => _ = self.shared.unversioned_changes.fetch_add(1, Ordering::Relaxed),
            None => {}
        }
    }

    pub fn noted(&self, result: DataFrame) -> DataFrame {
        result.outcome().iter().for_each(|outcome| self.note(outcome));
        result
    }

    /// Runs a statement, and gives its rows.
    pub async fn run(&self, command: Command) -> Result<DataFrame> {
        let of_catalog = if let Command::Catalog(command) = &command { Some(command.clone()) } else { None };
        let result = self.noted(self.engine.run(command).await?);
        if let Some(command) = of_catalog {
            crate::catalog::follow_cache_command(self, &command).await?;
        }
        Ok(result)
    }

    /// Files are listed again, and cached rows computed again, at their next use.
    pub fn forget_sources(&self) {
        let mut holdings = locked(&self.holdings);
        holdings.sources.clear();
        holdings.cached.values().for_each(|cached| cached.rows.clear());
    }

    /// Frees what it holds, even if a late request still has the session.
    pub fn clear(&self) {
        *locked(&self.holdings) = Holdings::default();
    }
}
