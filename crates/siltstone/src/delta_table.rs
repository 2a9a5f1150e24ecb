//! A handle to one Delta table, for the typed calls. Each command's module adds its own.

use std::future::Future;
use std::sync::Arc;

use datafusion::catalog::TableProvider;
use siltstone_rules::{Result, StructType};
use siltstone_sql::{Command, TableRef};

use crate::commands;
use crate::delta::LiveTable;
use crate::frame::DataFrame;
use crate::outcome::Outcome;
use crate::resolve::{self, OpenTable};
use crate::run::{self, Mode, Run};
use crate::session::Session;

/// A Delta table. Each call works on the table as it is at that moment.
#[derive(Debug, Clone)]
pub struct DeltaTable {
    pub(crate) session: Session,
    pub(crate) table: TableRef,
    pub(crate) alias: Option<String>,
    pub(crate) mode: Mode,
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
        Ok(session.logs().open(&siltstone_log::Location::parse(path)?)?.latest().await?.is_some())
    }

    pub(crate) async fn open(session: &Session, mut table: TableRef) -> Result<Self> {
        let open = session.start()?.open_delta(&table, "DeltaTable").await?;
        // A later USE must not make the handle mean another table.
        if let (TableRef::Name(name), Some(entry)) = (&mut table, open.entry) {
            name.database = Some(entry.id.database);
        }
        Ok(Self { session: session.clone(), table, alias: None, mode: Mode::Real })
    }

    /// The same table, on which every changing call writes nothing and returns its [`Plan`](crate::Plan).
    #[must_use]
    pub fn dry_run(&self) -> Self {
        Self { mode: Mode::Dry, ..self.clone() }
    }

    /// The same table under a name that qualifies its columns, as in `target.id`.
    #[must_use]
    pub fn alias(&self, name: &str) -> Self {
        Self { alias: Some(name.to_owned()), ..self.clone() }
    }

    /// The rows that a command on this table returns in SQL.
    #[doc(hidden)]
    pub fn result_of(&self, outcome: Outcome) -> Result<DataFrame> {
        commands::result_of(&self.session, outcome)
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
        let frame = self.session.start()?.read_table(&self.table, None, &Default::default(), None).await?;
        Ok(DataFrame::new(self.session.clone(), frame.qualified(self.alias.as_slice())))
    }

    /// The table for your own DataFusion context. Each scan reads the latest version.
    pub async fn table_provider(&self) -> Result<Arc<dyn TableProvider>> {
        let (run, table) = self.latest().await?;
        Ok(Arc::new(LiveTable::new(&run, table)))
    }

    pub(crate) async fn latest(&self) -> Result<(Run, OpenTable)> {
        let run = self.session.start()?;
        let table = run.open_delta(&self.table, "DeltaTable").await?;
        Ok((run, table))
    }

    /// Runs the same changing command that SQL would.
    pub(crate) async fn execute(&self, command: Command) -> Result<Outcome> {
        commands::change(&self.session, self.mode, &command).await
    }

    /// Runs a change that no `Command` can say, such as a MERGE from a DataFrame.
    pub(crate) async fn change<F: Future<Output = Result<Outcome>>>(
        &self,
        operation: &str,
        command: impl Fn(Run) -> F,
    ) -> Result<Outcome> {
        run::change(&self.session, self.mode, (&resolve::label(&self.table), operation), command).await
    }
}
