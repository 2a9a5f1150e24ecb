//! A handle to one Delta table. Its typed calls run the same commands as SQL.

mod alter;
mod maintenance;
mod rows;

use std::sync::Arc;

use datafusion::catalog::TableProvider;
pub use rows::MergeBuilder;
use siltstone_plan::{Command, Read, TableRef};
use siltstone_rules::{Result, StructType};

use crate::commands;
use crate::environment::Environment;
use crate::frame::DataFrame;
use crate::outcome::Outcome;
use crate::resolve::OpenTable;
use crate::session::Session;
use crate::statement::RunMode;

/// A Delta table. Each call works on the table as it is at that moment.
#[derive(Debug, Clone)]
pub struct DeltaTable {
    session: Session,
    table: TableRef,
    alias: Option<String>,
    mode: RunMode,
}

impl DeltaTable {
    /// The table in a folder.
    pub async fn for_path(session: &Session, path: &str) -> Result<Self> {
        Self::open(session, TableRef::delta_path(path)).await
    }

    /// The table of this name in SQL.
    pub async fn for_name(session: &Session, name: &str) -> Result<Self> {
        Self::open(session, siltstone_sql::parse_table_ref(name)?).await
    }

    /// Whether a folder holds a Delta table.
    pub async fn exists(session: &Session, path: &str) -> Result<bool> {
        let logs = session.0.logs_under(&session.settings());
        Ok(logs.open(&siltstone_log::Location::parse(path)?)?.latest().await?.is_some())
    }

    #[doc(hidden)]
    pub async fn open(session: &Session, mut table: TableRef) -> Result<Self> {
        let open = session.0.resolver()?.open_delta(&table, "DeltaTable").await?;
        // A later USE must not make the handle mean another table.
        if let (TableRef::Name(name), Some(entry)) = (&mut table, open.entry) {
            name.database = Some(entry.id.database_name());
        }
        Ok(Self { session: session.clone(), table, alias: None, mode: RunMode::Apply })
    }

    /// The same table, on which every changing call writes nothing and returns its [`Plan`](crate::Plan).
    #[must_use]
    pub fn dry_run(&self) -> Self {
        Self { mode: RunMode::DryRun, ..self.clone() }
    }

    /// The same table under a name that qualifies its columns, as in `target.id`.
    #[must_use]
    pub fn alias(&self, name: &str) -> Self {
        Self { alias: Some(name.to_owned()), ..self.clone() }
    }

    /// The rows that a command on this table returns in SQL.
    #[doc(hidden)]
    pub fn result_of(&self, outcome: Outcome) -> Result<DataFrame> {
        DataFrame::of_outcome(self.session.clone(), outcome)
    }

    /// The latest version.
    pub async fn version(&self) -> Result<i64> {
        Ok(self.latest().await?.1.snapshot.version())
    }

    /// The columns.
    pub async fn schema(&self) -> Result<StructType> {
        Ok(self.to_df().await?.schema().clone())
    }

    /// The rows.
    pub async fn to_df(&self) -> Result<DataFrame> {
        let rows = DataFrame::reading(self.session.clone(), Read::new(self.table.clone(), None)).await?;
        Ok(self.alias.iter().fold(rows, |rows, name| rows.alias(name)))
    }

    /// The table for your own DataFusion context. Each scan reads the latest version.
    pub async fn table_provider(&self) -> Result<Arc<dyn TableProvider>> {
        let (env, table) = self.latest().await?;
        Ok(Arc::new(table.into_live(&env)))
    }

    pub(crate) async fn latest(&self) -> Result<(Environment, OpenTable)> {
        let resolver = self.session.0.resolver()?;
        let table = resolver.open_delta(&self.table, "DeltaTable").await?;
        Ok((resolver.env, table))
    }

    /// Runs the same changing command that SQL would.
    async fn execute(&self, command: Command) -> Result<Outcome> {
        commands::change(&self.session.0, self.mode, &command).await
    }
}
