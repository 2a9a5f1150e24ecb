//! From the name or path in a statement to a table.

use async_trait::async_trait;
use siltstone_log::{DeltaLog, Location, Snapshot};
use siltstone_rules::names::{did_you_mean, fold};
use siltstone_rules::settings::DEFAULT_FORMAT;
use siltstone_rules::{Error, Options, Result, StructType};
use siltstone_spark::{Constant, Frame, Tables};
use siltstone_sql::{TableName, TableRef, TimeTravel};

use crate::catalog::{DatabaseEntry, Ownership, TableEntry, TableId, database_name};
use crate::commands;
use crate::delta::{self, DELTA};
use crate::format::TableRead;
use crate::run::Run;

/// Where a table is, or will be.
#[derive(Debug, Clone)]
pub(crate) struct Target {
    /// The name or the path, for messages.
    pub label: String,
    /// In lower case.
    pub format: String,
    pub location: Location,
    pub ownership: Ownership,
    /// What the catalog has of it.
    pub entry: Option<TableEntry>,
}

/// A Delta table that exists, as the statement sees it.
#[derive(Clone)]
pub(crate) struct OpenTable {
    pub label: String,
    pub entry: Option<TableEntry>,
    pub log: DeltaLog,
    pub snapshot: Snapshot,
}

impl Target {
    pub fn at_path(format: &str, path: &str) -> Result<Self> {
        let location = Location::parse(path)?;
        // A URL may hold a password, which the parsed location has dropped.
        let label = if path.contains("://") { location.to_string() } else { path.to_owned() };
        Ok(Self { label, format: fold(format), location, ownership: Ownership::External, entry: None })
    }

    pub fn of(entry: TableEntry) -> Self {
        let (label, format, location) = (entry.id.to_string(), entry.format.clone(), entry.location.clone());
        Self { label, format, location, ownership: entry.ownership, entry: Some(entry) }
    }
}

/// A table's name or path for messages, before it is looked up.
pub(crate) fn label(table: &TableRef) -> String {
    match table {
        TableRef::Name(name) => name.to_string(),
        TableRef::Path { format, path } => Target::at_path(format, path).map_or_else(|_| format.clone(), |it| it.label),
    }
}

impl Run {
    pub fn default_format(&self) -> String {
        fold(self.settings().text(&DEFAULT_FORMAT).unwrap_or(DELTA))
    }

    /// The full name of a table to create, or the refusal of a name that no table can have.
    pub fn table_id(&self, name: &TableName) -> Result<TableId> {
        TableId::new(name.database.as_deref().unwrap_or(&self.state().database), &name.name)
    }

    pub async fn database(&self, name: &str) -> Result<DatabaseEntry> {
        if let Ok(name) = database_name(name)
            && let Some(entry) = self.catalog().database(&name).await?
        {
            return Ok(entry);
        }
        let known = self.catalog().databases().await?;
        let hint = did_you_mean(name, known.iter().map(String::as_str));
        Err(Error::refused("SCHEMA_NOT_FOUND", format!("there is no database {name}{hint}"))
            .with_help("SHOW DATABASES lists them, and CREATE DATABASE makes one"))
    }

    pub async fn find_table(&self, name: &TableName) -> Result<Option<TableEntry>> {
        match self.table_id(name) {
            Ok(id) => self.look_up(&id).await,
            Err(_) => Ok(None),
        }
    }

    pub fn find_view(&self, table: &TableRef) -> Option<&Frame> {
        match table {
            TableRef::Name(TableName { database: None, name }) => self.state().views.get(&fold(name)),
            _ => None,
        }
    }

    /// A table in the catalog, or a path at which there may be nothing.
    pub async fn target(&self, table: &TableRef) -> Result<Target> {
        match table {
            TableRef::Path { format, path } => Target::at_path(format, path),
            TableRef::Name(name) if self.find_view(table).is_some() => Err(Error::refused(
                "EXPECT_TABLE_NOT_VIEW",
                format!("{name} is a temporary view, and this needs a table"),
            )
            .with_help("name the table with its database, or drop the view")),
            TableRef::Name(name) => match self.find_table(name).await? {
                Some(entry) => Ok(Target::of(entry)),
                None => Err(self.no_such_table(name).await),
            },
        }
    }

    /// Like `target`, with the columns of a Parquet table whose entry has none.
    pub async fn described_target(&self, table: &TableRef) -> Result<Target> {
        let mut target = self.target(table).await?;
        crate::files::discover_columns(self, target.entry.as_mut()).await?;
        Ok(target)
    }

    pub async fn no_such_table(&self, name: &TableName) -> Error {
        let known = match self.table_id(name) {
            Ok(id) => self.catalog().tables(&id.database).await.unwrap_or_default(),
            Err(_) => Vec::new(),
        };
        let hint = did_you_mean(&name.name, known.iter().chain(self.state().views.keys()).map(String::as_str));
        Error::refused("TABLE_OR_VIEW_NOT_FOUND", format!("there is no table or view {name}{hint}"))
            .with_help("SHOW TABLES lists those in the warehouse; a folder is named as delta.`path`")
    }

    /// The Delta table that a command works on. `command`, such as `OPTIMIZE`, is for the refusal of anything else.
    pub async fn open_delta(&self, table: &TableRef, command: &str) -> Result<OpenTable> {
        self.open_target(self.target(table).await?, command).await
    }

    pub async fn open_target(&self, target: Target, command: &str) -> Result<OpenTable> {
        let Target { label, format, location, entry, .. } = target;
        if format != DELTA {
            let message = format!("{command} needs a Delta table, and {label} is stored as {format}");
            let changes_rows = ["DELETE", "UPDATE", "MERGE"].contains(&command);
            return Err(Error::refused(
                if changes_rows { "UNSUPPORTED_FEATURE.TABLE_OPERATION" } else { "DELTA_ONLY_OPERATION" },
                message,
            )
            .with_help("CONVERT TO DELTA turns a Parquet table into a Delta table in place"));
        }
        let log = self.log(&location)?;
        match self.latest(&log).await? {
            Some(snapshot) => Ok(OpenTable { label, entry, log, snapshot }),
            None => Err(delta::missing(&label, &log, entry.is_some())),
        }
    }

    /// The rows of a view, a table or a path, with a reader's options and schema.
    pub async fn read_table(
        &self,
        table: &TableRef,
        as_of: Option<&TimeTravel>,
        options: &Options,
        schema: Option<&StructType>,
    ) -> Result<Frame> {
        let no_versions = || {
            Error::refused(
                "UNSUPPORTED_FEATURE.TIME_TRAVEL",
                format!("{table} is no Delta table, so it has no versions"),
            )
        };
        if let Some(view) = self.find_view(table) {
            return as_of.map_or_else(|| Ok(view.clone()), |_| Err(no_versions()));
        }
        let (format, path, entry) = match table {
            TableRef::Path { format, path } => (format.clone(), path.clone(), None),
            TableRef::Name(_) => {
                let Target { format, location, entry, .. } = self.target(table).await?;
                (format, location.to_string(), entry)
            }
        };
        let request = TableRead {
            run: self.clone(),
            paths: vec![path],
            options: options.clone(),
            schema: schema.cloned(),
            entry,
        };
        match as_of {
            _ if format == DELTA => delta::read(request, as_of.cloned()).await,
            Some(_) => Err(no_versions()),
            None => Ok(self.session().format(&format)?.read(request).await?.0),
        }
    }
}

#[async_trait]
impl Tables for Run {
    async fn table(&self, table: &TableRef, as_of: Option<&TimeTravel>) -> Result<Frame> {
        self.read_table(table, as_of, &Options::default(), None).await
    }

    async fn function(&self, name: &str, arguments: &[Constant]) -> Result<Option<Frame>> {
        commands::rows::table_function(self, name, arguments).await
    }
}
