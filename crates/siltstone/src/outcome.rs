//! What a command did.

use std::collections::BTreeMap;

use siltstone_log::Operation;
use siltstone_rules::Result;
use siltstone_spark::Frame;

use crate::plan::Plan;
use crate::results;

/// What a command did or, after a dry run, would do.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Outcome {
    table: String,
    operation: String,
    version: Option<i64>,
    metrics: BTreeMap<String, u64>,
    plan: Option<Box<Plan>>,
    /// What the statement returns in SQL.
    #[serde(skip)]
    rows: Option<Frame>,
    #[serde(skip)]
    lock_out: Option<String>,
}

impl Outcome {
    /// A command that made no commit.
    pub(crate) fn new(table: &str, operation: &str) -> Self {
        let (table, operation) = (table.to_owned(), operation.to_owned());
        Self { table, operation, version: None, metrics: BTreeMap::new(), plan: None, rows: None, lock_out: None }
    }

    pub(crate) fn of(table: &str, operation: &Operation) -> Self {
        Self::new(table, operation.name()).with_metrics(operation.metrics())
    }

    pub(crate) fn with_version(mut self, version: i64) -> Self {
        self.version = Some(version);
        self
    }

    pub(crate) fn with_metrics<'a>(mut self, metrics: impl IntoIterator<Item = (&'a str, u64)>) -> Self {
        self.metrics.extend(metrics.into_iter().map(|(name, value)| (name.to_owned(), value)));
        self
    }

    pub(crate) fn with_rows(mut self, rows: Frame) -> Self {
        self.rows = Some(rows);
        self
    }

    pub(crate) fn with_lock_out(self, lock_out: Option<String>) -> Self {
        Self { lock_out, ..self }
    }

    /// What the statement returns in SQL: its plan after a dry run, and else its own rows.
    pub(crate) fn to_frame(&self) -> Result<Frame> {
        match (&self.plan, &self.rows) {
            (Some(plan), _) => results::of_text(["plan"], &[[Some(plan.to_string())]]),
            (None, Some(rows)) => Ok(rows.clone()),
            (None, None) => results::nothing(),
        }
    }

    /// The table's name or path.
    pub fn table(&self) -> &str {
        &self.table
    }

    /// The operation, as a Delta table's history names it.
    pub fn operation(&self) -> &str {
        &self.operation
    }

    /// The version that the command committed. There is none if it had nothing to do, or the table is not Delta.
    pub fn version(&self) -> Option<i64> {
        self.version
    }

    /// The metrics, by Spark's names, such as `numOutputRows`.
    pub fn metrics(&self) -> &BTreeMap<String, u64> {
        &self.metrics
    }

    /// Says which readers can no longer open the table, if the command gave it a feature that they need.
    pub fn lock_out(&self) -> Option<&str> {
        self.lock_out.as_deref()
    }

    /// The plan, after a dry run.
    pub fn plan(&self) -> Option<&Plan> {
        self.plan.as_deref()
    }
}

impl From<Plan> for Outcome {
    fn from(plan: Plan) -> Self {
        Self { plan: Some(Box::new(plan.clone())), ..Self::new(&plan.table, &plan.operation) }
    }
}
