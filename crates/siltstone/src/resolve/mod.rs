//! From the name or path in a statement to a table, as that statement sees it.
//!
//! Nothing here changes a table or a name. A look-up may only finish what a statement that was cut off had committed.

mod changes;
mod delta;
mod file_scans;
mod functions;
mod plain_files;
mod provider;
mod stored_query;
mod views;

use std::collections::BTreeMap;
use std::sync::Arc;

use datafusion::catalog::TableProvider;
pub(crate) use delta::{moment, snapshot_at, wants_changes};
use futures::future::BoxFuture;
pub(crate) use provider::{AddedFormat, Declaration, Epoch, Provider, ResolvedWrite};
use siltstone_log::{DeltaLog, Location, Logs, Snapshot, TableHandle, Transaction, Upkeep};
use siltstone_plan::{DatabaseName, Read, Step, TableName, TableRef, TimeTravel};
use siltstone_rules::names::{did_you_mean, fold};
use siltstone_rules::settings::DEFAULT_FORMAT;
use siltstone_rules::{Class, Error, Options, Result, StructType};
use siltstone_spark::{Analyzer, Constant, FileScan, Found, Frame, SqlFunction, Tables};
pub(crate) use views::{Named, TemporaryViews};

use crate::catalog::{Catalog, Catalogs, DELTA, DatabaseEntry, Ownership, TableEntry, TableId};
use crate::environment::Environment;
use crate::executor::Executor;
use crate::files::ReadRequest;
use crate::observed::Observed;
use crate::scan::{LiveTable, Pins, missing_table};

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
    /// The name that it is to get, while it has no entry.
    pub new_name: Option<TableId>,
}

/// A Delta table that exists, as the statement sees it.
#[derive(Clone)]
pub(crate) struct OpenTable {
    pub label: String,
    pub entry: Option<TableEntry>,
    pub log: DeltaLog,
    pub snapshot: Snapshot,
}

impl OpenTable {
    /// A transaction on this version.
    pub fn begin(&self, env: &Environment) -> Result<Transaction> {
        Transaction::new(&self.log, Some(self.snapshot.clone()), &env.settings)
    }

    /// The table with these columns, and with the rows that it has whenever it is scanned.
    pub fn into_live(self, env: &Environment) -> LiveTable {
        LiveTable::new(self.label, self.entry.is_some(), self.log, self.snapshot, env.settings.clone())
    }
}

impl Target {
    pub fn at_path(format: &str, path: &str) -> Result<Self> {
        let location = Location::parse(path)?;
        // A URL may hold a password, which the parsed location has dropped.
        let label = if path.contains("://") { location.to_string() } else { path.to_owned() };
        Ok(Self { label, format: fold(format), location, ownership: Ownership::External, entry: None, new_name: None })
    }

    pub fn of(entry: TableEntry) -> Self {
        let (label, format, location) = (entry.id.to_string(), entry.format.clone(), entry.location.clone());
        Self { label, format, location, ownership: entry.ownership, entry: Some(entry), new_name: None }
    }
}

/// A table's name or path for messages, before it is looked up.
pub(crate) fn label(table: &TableRef) -> String {
    match table {
        TableRef::Name(name) => name.to_string(),
        TableRef::Path { format, path } => Target::at_path(format, path).map_or_else(|_| format.clone(), |it| it.label),
    }
}

/// Finds tables and views, and notes what it found: a commit holds only if that is still so.
pub(crate) struct Resolver {
    pub env: Environment,
    pub catalogs: Catalogs,
    /// The current database, with its catalog.
    pub database: DatabaseName,
    pub views: TemporaryViews,
    pub global_views: TemporaryViews,
    /// By folded name.
    pub providers: Arc<BTreeMap<String, Provider>>,
    pub logs: Logs,
    pub pins: Arc<Pins>,
    pub observed: Arc<Observed>,
    /// For the sources that run a plan of their own once their rows are asked for.
    pub executor: Executor,
}

impl Resolver {
    pub fn analyzer(&self) -> Analyzer<'_> {
        Analyzer { tables: self, ..self.env.analyzer() }
    }

    pub fn provider(&self, name: &str) -> Result<&Provider> {
        let known = || self.providers.keys().map(String::as_str);
        self.providers.get(&fold(name)).ok_or_else(|| {
            Error::new(
                Class::DATA_SOURCE_NOT_FOUND,
                format!("there is no format {name}{}", did_you_mean(name, known())),
            )
            .with_help(format!("use one of {}", known().collect::<Vec<_>>().join(", ")))
        })
    }

    pub fn default_format(&self) -> String {
        fold(self.env.settings.text(&DEFAULT_FORMAT).unwrap_or(DELTA))
    }

    /// The full name of a table to create, or the refusal of a name that no table can have.
    pub fn table_id(&self, name: &TableName) -> Result<TableId> {
        let database = name.database.as_ref().unwrap_or(&self.database);
        let catalog = self.catalog_of(database)?;
        Ok(TableId {
            catalog: catalog.name().to_ascii_lowercase(),
            database: catalog.valid_name(&database.name, "database")?,
            name: catalog.valid_name(&name.name, "table")?,
        })
    }

    /// The full name to look for. Nothing for a name that no table can have.
    pub fn possible_id(&self, name: &TableName) -> Result<Option<TableId>> {
        match self.table_id(name) {
            Err(error) if error.condition() == Class::INVALID_SCHEMA_OR_RELATION_NAME => Ok(None),
            id => id.map(Some),
        }
    }

    pub fn catalog_of(&self, database: &DatabaseName) -> Result<Arc<dyn Catalog>> {
        let Some(name) = database.beside(&self.database).catalog else { return Ok(self.catalogs.own.clone()) };
        self.catalogs.named(&name).map_err(|error| match error.condition() {
            // To Spark, a first part that is no catalog's name belongs to that of the database.
            Class::CATALOG_NOT_FOUND if database.catalog.is_some() && database.catalog != self.database.catalog => {
                let message = format!("the name {database} has too many parts for a database: {}", error.message());
                Error::new(Class::REQUIRES_SINGLE_PART_NAMESPACE, message).with_help(error.help().unwrap_or_default())
            }
            _ => error,
        })
    }

    pub async fn database(&self, name: &DatabaseName) -> Result<DatabaseEntry> {
        let catalog = self.catalog_of(name)?;
        if let Ok(name) = catalog.valid_name(&name.name, "database")
            && let Some(entry) = catalog.database(&name).await?
        {
            return Ok(entry);
        }
        let known = catalog.databases().await?;
        let hint = did_you_mean(&name.name, known.iter().map(String::as_str));
        Err(Error::new(Class::SCHEMA_NOT_FOUND, format!("there is no database {name}{hint}"))
            .with_help("SHOW DATABASES lists them, and CREATE DATABASE makes one"))
    }

    /// The catalog's entry of this name.
    pub async fn look_up(&self, id: &TableId) -> Result<Option<TableEntry>> {
        let entry = self.catalogs.of(id)?.table(id).await?;
        self.observed.note_name(id, entry.as_ref());
        Ok(entry)
    }

    pub async fn find_table(&self, name: &TableName) -> Result<Option<TableEntry>> {
        match self.possible_id(name)? {
            Some(id) => self.look_up(&id).await,
            None => Ok(None),
        }
    }

    /// A table in the catalog, or a path at which there may be nothing.
    pub async fn target(&self, table: &TableRef) -> Result<Target> {
        let (what, help) = match self.named(table).await? {
            Named::Table(target) => return Ok(*target),
            Named::TemporaryView(_) => ("a temporary view", "name the table with its database, or drop the view"),
            Named::View(_) => ("a view", "name a table that the view reads; ALTER VIEW changes the view itself"),
        };
        Err(Error::new(Class::EXPECT_TABLE_NOT_VIEW, format!("{table} is {what}, and this needs a table"))
            .with_help(help))
    }

    /// Like `target`, with the columns of a table of plain files whose entry has none.
    pub async fn described_target(&self, table: &TableRef) -> Result<Target> {
        let mut target = self.target(table).await?;
        self.discover_columns(target.entry.as_mut()).await?;
        Ok(target)
    }

    /// The names of a database's tables and views, sorted.
    pub async fn names_in(&self, database: &DatabaseName) -> Result<Vec<String>> {
        let catalog = self.catalog_of(database)?;
        let mut names = [catalog.tables(&database.name).await?, catalog.views(&database.name).await?].concat();
        names.sort();
        Ok(names)
    }

    pub async fn no_such_table(&self, name: &TableName) -> Error {
        let known = match self.table_id(name) {
            Ok(id) => self.names_in(&id.database_name()).await.unwrap_or_default(),
            Err(_) => Vec::new(),
        };
        let hint = did_you_mean(&name.name, known.iter().chain(self.views.keys()).map(String::as_str));
        Error::new(Class::TABLE_OR_VIEW_NOT_FOUND, format!("the table or view {name} cannot be found{hint}"))
            .with_help("SHOW TABLES lists those of a database; a folder is named as delta.`path`")
    }

    /// The catalog says how a table that it has, or is to have, is reached.
    pub async fn handle(&self, target: &Target) -> Result<TableHandle> {
        match (&target.entry, &target.new_name) {
            (Some(entry), _) => self.catalogs.of(&entry.id)?.open(entry, &self.env.stores).await,
            (None, Some(id)) => self.catalogs.of(id)?.open_new(id, &target.location, &self.env.stores).await,
            (None, None) => self.env.stores.open(&target.location).map(TableHandle::new),
        }
    }

    pub async fn log(&self, target: &Target) -> Result<DeltaLog> {
        self.logs.open_handle(self.handle(target).await?)
    }

    /// The table as this statement sees it: the latest snapshot when it first asked.
    pub async fn latest(&self, log: &DeltaLog) -> Result<Option<Snapshot>> {
        let latest = self.pins.latest(log).await?;
        self.observed.note_log(log, latest.as_ref());
        Ok(latest)
    }

    /// A transaction on the table that the statement is to change. Dropping it changes nothing.
    pub async fn begin(&self, log: &DeltaLog) -> Result<Transaction> {
        self.executor.changed_folder.get_or_init(|| log.storage().clone());
        Transaction::new(log, self.latest(log).await?, &self.env.settings)
    }

    /// The Delta table that a command works on. `command`, such as `OPTIMIZE`, is for the refusal of anything else.
    pub async fn open_delta(&self, table: &TableRef, command: &str) -> Result<OpenTable> {
        self.open_target(self.target(table).await?, command).await
    }

    /// The same for a command that deletes or rearranges files, which a table's catalog may keep to itself.
    pub async fn open_for_upkeep(&self, table: &TableRef, upkeep: Upkeep, command: &str) -> Result<OpenTable> {
        let table = self.open_delta(table, command).await?;
        table.log.ensure_allows(upkeep, command).await?;
        Ok(table)
    }

    pub async fn open_target(&self, target: Target, command: &str) -> Result<OpenTable> {
        let Target { label, format, .. } = &target;
        if format != DELTA {
            let message = format!("{command} needs a Delta table, and {label} is stored as {format}");
            let changes_rows = ["DELETE", "UPDATE", "MERGE"].contains(&command);
            return Err(Error::new(
                if changes_rows { Class::UNSUPPORTED_FEATURE__TABLE_OPERATION } else { Class::DELTA_ONLY_OPERATION },
                message,
            )
            .with_help("CONVERT TO DELTA turns a Parquet table into a Delta table in place"));
        }
        let (log, Target { label, entry, .. }) = (self.log(&target).await?, target);
        match self.latest(&log).await? {
            Some(snapshot) => Ok(OpenTable { label, entry, log, snapshot }),
            None => Err(missing_table(&label, &log, entry.is_some())),
        }
    }

    /// The columns of a view, a table or a path.
    pub async fn schema_of(&self, table: &TableRef) -> Result<StructType> {
        Ok(self.analyzer().query(&Step::Read(Read::new(table.clone(), None)).into()).await?.schema)
    }

    /// The rows of a table or a path, with a reader's options and schema.
    pub async fn read_table(
        &self,
        table: &TableRef,
        as_of: Option<&TimeTravel>,
        options: &Options,
        schema: Option<&StructType>,
    ) -> Result<Frame> {
        let target = match table {
            TableRef::Path { .. } => None,
            TableRef::Name(_) => Some(self.target(table).await?),
        };
        self.read_target(table, target, as_of, options, schema).await
    }

    /// A path has no target, since it may be a glob.
    async fn read_target(
        &self,
        table: &TableRef,
        target: Option<Target>,
        as_of: Option<&TimeTravel>,
        options: &Options,
        schema: Option<&StructType>,
    ) -> Result<Frame> {
        let (format, path, entry) = match (table, target) {
            (_, Some(Target { format, location, entry, .. })) => (format, location.to_string(), entry),
            (TableRef::Path { format, path }, None) => (format.clone(), path.clone(), None),
            (TableRef::Name(name), None) => return Err(self.no_such_table(name).await),
        };
        let request = ReadRequest { paths: vec![path], options: options.clone(), schema: schema.cloned(), entry };
        match as_of {
            None => self.read(&format, request).await,
            Some(_) if format == DELTA => delta::read(self, request, as_of.cloned()).await,
            Some(_) => Err(no_versions(table)),
        }
    }

    pub async fn read(&self, format: &str, request: ReadRequest) -> Result<Frame> {
        match self.provider(format)? {
            Provider::Delta => delta::read(self, request, None).await,
            Provider::Added(format) => format.read(request).await,
            Provider::Parquet | Provider::Text(_) => {
                let (env, found) = self.find_files(&request).await?;
                self.read_files(&env, format, found).await
            }
        }
    }
}

fn no_versions(table: &TableRef) -> Error {
    Error::new(Class::UNSUPPORTED_FEATURE__TIME_TRAVEL, format!("{table} is no Delta table, so it has no versions"))
}

impl Tables for Resolver {
    fn current_database(&self) -> &DatabaseName {
        &self.database
    }

    fn table<'a>(&'a self, read: &'a Read) -> BoxFuture<'a, Result<Found>> {
        Box::pin(self.find_rows(read, &[]))
    }

    fn function<'a>(
        &'a self,
        name: &'a str,
        arguments: &'a [Constant],
        database: &'a DatabaseName,
    ) -> BoxFuture<'a, Result<Option<Frame>>> {
        Box::pin(changes::table_function(self, name, arguments, database))
    }

    fn sql_function<'a>(&'a self, name: &'a TableName) -> BoxFuture<'a, Result<Option<SqlFunction>>> {
        Box::pin(self.open_function(name, &[]))
    }

    fn file_scan(&self, table: &dyn TableProvider) -> Option<FileScan> {
        file_scans::of(table)
    }
}
