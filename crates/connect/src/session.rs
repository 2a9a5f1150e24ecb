//! What one client has on the server: the engine's session, and the DataFrames, files and Python processes kept for it.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use siltstone::{DataFrame, Outcome, Plan, Session};
use siltstone_plan::Command;
use siltstone_rules::{Error, Result};

use crate::artifacts::Artifacts;
use crate::caches::Caches;
use crate::callbacks::Callbacks;
use crate::clients::Clients;
use crate::errors::locked;
use crate::pins::Pins;
use crate::proto;
use crate::python::Python;
use crate::queries::Queries;

/// Is given the plan of each dry run.
pub type PlanReceiver = Box<dyn Fn(&Plan) + Send + Sync>;

/// What the sessions of a server share.
pub(crate) struct Shared {
    pub python: String,
    /// With the token.
    pub address: String,
    pub callbacks: Callbacks,
    pub clients: Weak<Clients>,
    /// Set where nothing may be written.
    pub dry_run: Option<PlanReceiver>,
    pub refused_plans: AtomicUsize,
}

#[derive(Default)]
pub(crate) struct Holdings {
    pub caches: Caches,
    /// The values that each pivot has found, by the client's id of its plan.
    pub pivot_values: HashMap<i64, Vec<proto::expression::Literal>>,
    /// The folded names that CACHE TABLE was given, each with its id among the caches.
    pub cached_tables: HashMap<String, i64>,
    /// The plans of `catalog.createTable` that have been run.
    pub created_tables: HashSet<i64>,
    pub checkpoints: HashMap<String, DataFrame>,
    /// The settings that were refused while the client was not listening, by key.
    pub refused_settings: HashMap<String, Error>,
    pub last_plan: Option<String>,
}

pub(crate) struct ClientSession {
    pub engine: Session,
    pub shared: Arc<Shared>,
    pub artifacts: Arc<Artifacts>,
    pub python: Arc<Python>,
    pub holdings: Arc<Mutex<Holdings>>,
    pub pins: Arc<Pins>,
    /// Whether it is a stream's copy of another session, whose holdings it shares.
    is_of_stream: bool,
    pub queries: Queries,
    /// Makes its random values differ from those of another session with the same plans.
    pub salt: u64,
}

impl ClientSession {
    /// Starts as `origin` is now.
    pub fn new(origin: &Session, shared: Arc<Shared>, artifacts: Arc<Artifacts>) -> Self {
        let engine = origin.fork(shared.dry_run.is_some());
        let python = Arc::new(Python::new(shared.python.clone(), artifacts.clone(), engine.settings()));
        engine.set_interpreter(python.clone());
        Self {
            engine,
            shared,
            artifacts,
            python,
            holdings: Arc::default(),
            pins: Arc::default(),
            is_of_stream: false,
            queries: Queries::default(),
            salt: siltstone_plan::PlanId::fresh().0,
        }
    }

    /// A copy with its own settings and views. A DataFrame of either means the same in both.
    pub fn for_stream(&self) -> Self {
        let copy = Self::new(&self.engine, self.shared.clone(), self.artifacts.clone());
        Self { holdings: self.holdings.clone(), pins: self.pins.clone(), is_of_stream: true, salt: self.salt, ..copy }
    }

    /// Hands on the plan, if the command was a dry run.
    pub fn note(&self, outcome: &Outcome) {
        let Some(plan) = outcome.plan() else { return };
        locked(&self.holdings).last_plan = Some(plan.to_string());
        self.shared.refused_plans.fetch_add(plan.refusal.is_some().into(), Ordering::Relaxed);
        self.shared.dry_run.iter().for_each(|show| show(plan));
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

    /// Whether it has work under way that no request waits for.
    pub fn has_streams(&self) -> bool {
        self.is_of_stream || !self.queries.active().is_empty()
    }

    /// Frees what it holds, even if a late request still has the session.
    pub fn clear(&self) {
        if !self.is_of_stream {
            *locked(&self.holdings) = Holdings::default();
        }
    }
}
