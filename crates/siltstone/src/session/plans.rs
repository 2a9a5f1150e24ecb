//! The calls of a front end that builds plans itself, and has a session for each of its clients.

use std::sync::{Arc, Mutex};

use arrow::array::RecordBatch;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_plan::{Code, Command, Merge, Relation};
use siltstone_rules::{Result, Settings, StructType};
use siltstone_spark::{FEW_ROWS, Frame, Interpreter, Supplies};
use siltstone_sql::Parameters;

use super::Session;
use crate::batches::BatchStream;
use crate::commands::{self, Answer};
use crate::frame::DataFrame;
use crate::input::{self, Canonical};
use crate::statement::{RunMode, SessionCore};

#[doc(hidden)]
impl Session {
    /// A session that starts as this one is now, and shares its catalog and caches. RESET goes back to that start.
    pub fn fork(&self, only_plans: bool) -> Self {
        let (core, state) = (&self.0, self.0.state().clone());
        Self(Arc::new(SessionCore {
            logs: core.logs.clone(),
            catalog: core.catalog.clone(),
            connections: core.connections.clone(),
            providers: core.providers.clone(),
            initial_settings: state.settings.clone(),
            only_plans: only_plans || core.only_plans,
            warnings: core.warnings.clone(),
            watcher: core.watcher.clone(),
            cluster: core.cluster.clone(),
            engines: core.engines.clone(),
            global_views: core.global_views.clone(),
            state: Mutex::new(state),
        }))
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.0.state().settings.clone()
    }

    pub fn has_cluster(&self) -> bool {
        self.0.cluster.is_some()
    }

    pub fn set_interpreter(&self, interpreter: Arc<dyn Interpreter>) {
        Arc::make_mut(&mut self.0.state().functions).set_interpreter(interpreter);
    }

    /// Lets SQL call a user's Python function by its name.
    pub fn define_function(&self, code: Arc<Code>) {
        Arc::make_mut(&mut self.0.state().functions).define(code);
    }

    pub fn parse(&self, text: &str, parameters: &Parameters) -> Result<Command> {
        self.ensure_no_variable(text)?;
        commands::parse(&self.0, text, parameters)
    }

    /// Like `sql`, for a statement that is parsed or built.
    pub async fn run(&self, command: Command) -> Result<DataFrame> {
        match commands::execute(&self.0, command).await? {
            Answer::Rows(rows) => Ok(DataFrame::of(self.clone(), rows)),
            Answer::Changed(outcome) => DataFrame::of_outcome(self.clone(), *outcome),
        }
    }

    pub async fn query(&self, plan: &Relation, supplies: &Supplies) -> Result<DataFrame> {
        Ok(DataFrame::of(self.clone(), self.0.resolver()?.analyzer().supplied(plan, supplies).await?))
    }

    /// The columns and the rows of a plan that is run once. It is analysed once too.
    pub async fn stream(&self, plan: &Relation, supplies: &Supplies) -> Result<(StructType, BatchStream)> {
        let resolver = self.0.resolver()?;
        let rows = resolver.analyzer().supplied_rows(plan, supplies).await?;
        let batches = resolver.executor.result(&rows.plan, to_arrow_schema(&rows.schema)).await?;
        Ok((rows.schema, batches))
    }

    /// Runs a MERGE whose source is these rows, in place of its query.
    pub async fn merge(&self, merge: &Merge, source: &DataFrame) -> Result<DataFrame> {
        let outcome = commands::rows::merge_from(&self.0, RunMode::Apply, merge, &source.rows).await?;
        DataFrame::of_outcome(self.clone(), outcome)
    }

    /// Arrow data whose columns are, by position, these.
    pub fn from_batches_as(&self, columns: StructType, batches: Vec<RecordBatch>) -> Result<DataFrame> {
        let canonical = Canonical::to(columns);
        // Only rows that are converted tell the optimizer how few they are.
        let rows = if batches.iter().map(RecordBatch::num_rows).sum::<usize>() <= FEW_ROWS {
            let converted = batches.iter().map(|batch| canonical.convert(batch)).collect::<Result<_>>()?;
            Frame::from_batches(canonical.columns, converted)
        } else {
            input::from_batches(self.limits(), canonical, batches)
        };
        Ok(DataFrame::new(self.clone(), rows?))
    }
}
