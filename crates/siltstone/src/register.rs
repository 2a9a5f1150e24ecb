//! Gives names to the tables in a warehouse that Spark made, whose metastore Siltstone does not read.

use std::fmt;

use futures::future::BoxFuture;
use serde::Serialize;
use siltstone_log::{Location, Storage};
use siltstone_plan::{Command, Partitioning, TableRef};
use siltstone_rules::names::{fold, quote, same_name, string_literal};
use siltstone_rules::{Class, ColumnPath, DataType, Error, Result, StructField, StructType};
use siltstone_sql::parse_statement;

use crate::catalog::{DEFAULT_DATABASE, DELTA, PARQUET};
use crate::folders::{Contents, SINK_LOG, is_hidden, split_path};
use crate::resolve::{Named, Resolver};
use crate::session::Session;
use crate::statement::RunMode;

const OTHER_FORMATS: [&str; 6] = ["avro", "csv", "json", "orc", "txt", "xml"];

/// A search of a folder for tables, which can then be named in the session's catalog. No file of theirs is changed.
#[derive(Debug, Clone)]
#[must_use]
pub struct Registration {
    session: Session,
    folder: String,
}

/// One folder of the warehouse. `Display` gives it as a line of text, and it serialises as stable JSON.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FoundTable {
    /// As `database.table`, in lower case.
    pub table: String,
    /// The folder's path or URL.
    pub location: String,
    /// `delta` or `parquet`, unless it is skipped.
    pub format: Option<String>,
    /// Of a Parquet table, as `name TYPE`. The types come from the folders' names.
    pub partition_columns: Vec<String>,
    /// What became of it.
    pub status: FoundStatus,
    /// Why it is skipped, or failed.
    pub reason: Option<String>,
}

/// What became of a [`FoundTable`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum FoundStatus {
    /// It can be registered.
    New,
    /// It has now been.
    Registered,
    /// The catalog had it already.
    Known,
    /// It is no table that can be read, or its name is taken.
    Skipped,
    /// The catalog did not take it.
    Failed,
}

/// A folder, and the name that Spark has for a table there.
struct Candidate {
    database: String,
    name: String,
    folder: Storage,
}

/// What the catalog must be told of a table. A Delta table's log has its columns.
struct Layout {
    format: &'static str,
    schema: StructType,
    partitions: Vec<StructField>,
}

impl Session {
    /// Starts to register the tables in a folder that Spark used as its warehouse: `table` and `database.db/table`.
    pub fn register(&self, folder: impl Into<String>) -> Registration {
        Registration { session: self.clone(), folder: folder.into() }
    }
}

impl Registration {
    /// What the folder holds. Nothing is written.
    pub fn plan(&self) -> BoxFuture<'_, Result<Vec<FoundTable>>> {
        Box::pin(self.run(RunMode::DryRun))
    }

    /// Makes each new table an external one, and creates its database. One that fails does not stop the others.
    pub fn apply(&self) -> BoxFuture<'_, Result<Vec<FoundTable>>> {
        Box::pin(self.run(self.session.0.run_mode(RunMode::Apply)))
    }

    async fn run(&self, mode: RunMode) -> Result<Vec<FoundTable>> {
        let mut tables: Vec<FoundTable> = Vec::new();
        for candidate in candidates(&self.session.0.resolver()?, &self.folder).await? {
            let mut found = FoundTable {
                table: fold(&format!("{}.{}", candidate.database, candidate.name)),
                location: candidate.folder.location().to_string(),
                format: None,
                partition_columns: Vec::new(),
                status: FoundStatus::Skipped,
                reason: None,
            };
            let is_taken = tables.iter().any(|other| other.table == found.table && other.format.is_some());
            let outcome = match is_taken {
                true => Err(unfit("another folder has the same name, but for its case")),
                false => self.examine(&candidate, mode, &mut found).await,
            };
            found.reason = outcome.err().map(|error| error.message().to_owned());
            tables.push(found);
        }
        Ok(tables)
    }

    /// An error leaves in `found` how far it came.
    async fn examine(&self, candidate: &Candidate, mode: RunMode, found: &mut FoundTable) -> Result<()> {
        let (resolver, location) = (self.session.0.resolver()?, candidate.folder.location());
        let (database, place) = (quote(&candidate.database), string_literal(&found.location));
        let statement = format!("CREATE TABLE {database}.{} LOCATION {place}", quote(&candidate.name));
        let Command::CreateTable(mut create) = parse_statement(&statement)? else {
            return Err(Error::internal("a CREATE TABLE was read as another statement"));
        };
        if let TableRef::Name(name) = &create.table {
            resolver.catalogs.of(&resolver.table_id(name)?)?.spelling(location)?;
            match resolver.find_in_catalog(name).await? {
                Some(Named::Table(known)) if known.location.real() == location.real() => {
                    (found.format, found.status) = (Some(known.format.clone()), FoundStatus::Known);
                    return Ok(());
                }
                Some(_) => return Err(unfit("the catalog has another table or a view of this name")),
                None => {}
            }
        }
        let own = &self.session.0.catalog;
        let catalog = own.through(&resolver.env.stores)?.unwrap_or_else(|| own.clone());
        let neighbours = catalog.neighbours(location).await?;
        if let Some(tenant) = neighbours.tables.first() {
            return Err(unfit(format!("the catalog has the table {} there", tenant.id)));
        }

        let Layout { format, schema, partitions } = self.layout_of(&resolver, &candidate.folder).await?;
        (found.format, found.status) = (Some(format.to_owned()), FoundStatus::New);
        found.partition_columns = partitions.iter().map(|it| format!("{} {}", it.name, it.data_type)).collect();
        if mode == RunMode::DryRun {
            return Ok(());
        }
        (create.format, create.schema) = (Some(format.to_owned()), schema);
        create.partitioning =
            partitions.iter().map(|column| Partitioning::Column(ColumnPath::column(&column.name))).collect();
        found.status = FoundStatus::Failed;
        self.session.sql(&format!("CREATE DATABASE IF NOT EXISTS {database}")).await?;
        self.session.run(Command::CreateTable(create)).await?;
        found.status = FoundStatus::Registered;
        Ok(())
    }

    async fn layout_of(&self, resolver: &Resolver, folder: &Storage) -> Result<Layout> {
        let path = folder.location().to_string();
        if resolver.logs.open(folder.location())?.exists().await? {
            self.session.read().format(DELTA).load(&path).await?;
            return Ok(Layout { format: DELTA, schema: StructType::default(), partitions: Vec::new() });
        }
        let partition_values = partition_values(&Contents::of(folder).await?)?;
        // Spark's ADD COLUMNS leaves the older files as they are.
        let rows = self.session.read().format(PARQUET).option("mergeSchema", "true").load(&path).await?;
        let (mut schema, mut partitions) = (rows.schema().clone(), Vec::new());
        for column in &mut schema.fields {
            let own = partition_values.iter().filter(|(name, _)| same_name(name, &column.name));
            let values: Vec<&str> = own.map(|(_, value)| value.as_str()).collect();
            if column.data_type.is_numeric() && !values.iter().all(|value| is_written_number(value)) {
                column.data_type = DataType::String;
            }
            partitions.extend((!values.is_empty()).then(|| column.clone()));
        }
        Ok(Layout { format: PARQUET, schema, partitions })
    }
}

fn unfit(reason: impl Into<String>) -> Error {
    Error::new(Class::SILTSTONE_INVALID_CALL, reason)
}

async fn candidates(resolver: &Resolver, folder: &str) -> Result<Vec<Candidate>> {
    let root = resolver.env.stores.open(&Location::parse(folder)?)?;
    if resolver.logs.open(root.location())?.exists().await? {
        return Err(unfit(format!("{} is one Delta table, and no warehouse", root.location()))
            .with_help("give the folder above it, or name it with CREATE TABLE .. LOCATION"));
    }
    let names = root.list_folders().await?;
    if names.is_empty() && root.list_here().await?.is_empty() {
        return Err(Error::new(Class::PATH_NOT_FOUND, format!("there is nothing at {}", root.location()))
            .with_help("give the folder that Spark has as spark.sql.warehouse.dir"));
    }
    let mut found = Vec::new();
    for name in names.into_iter().filter(|name| !is_hidden(name)) {
        let folder = root.folder(&name)?;
        let Some(database) = name.strip_suffix(".db") else {
            found.push(Candidate { database: DEFAULT_DATABASE.to_owned(), name: name.clone(), folder });
            continue;
        };
        for name in folder.list_folders().await?.into_iter().filter(|name| !is_hidden(name)) {
            found.push(Candidate { database: database.to_owned(), folder: folder.folder(&name)?, name });
        }
    }
    Ok(found)
}

/// Each `column=value` in the paths of a Parquet table's files. Anything else that could hold rows is refused.
fn partition_values(contents: &Contents) -> Result<Vec<(String, String)>> {
    if let Some((_, sign)) = contents.tables().into_iter().find(|table| *table != ("", SINK_LOG)) {
        return Err(unfit(format!("it is no plain Parquet table, since it holds a {sign}")));
    }
    let mut files = contents.visible();
    files.retain(|file| file.size > 0);
    if files.is_empty() {
        return Err(unfit("it has no data files to take the columns from"));
    }
    let mut values = std::collections::BTreeSet::new();
    for file in &files {
        let (folders, name) = split_path(&file.path);
        if let Some(format) = name.split('.').skip(1).find(|ending| OTHER_FORMATS.contains(ending)) {
            return Err(unfit(format!("it holds {format} files")));
        }
        for folder in folders.split('/').filter(|folder| !folder.is_empty()) {
            let pair = folder.split_once('=').ok_or_else(|| unfit(format!("its folder {folder} is no partition")))?;
            values.insert((siltstone_log::storage::unescape_path(pair.0), pair.1.to_owned()));
        }
    }
    Ok(values.into_iter().collect())
}

/// Whether Spark writes a whole number, or NULL, in this way. `007` was text, and `1.50` may have been.
fn is_written_number(value: &str) -> bool {
    value == "__HIVE_DEFAULT_PARTITION__" || value.parse::<i64>().is_ok_and(|number| number.to_string() == value)
}

impl fmt::Display for FoundTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = match self.status {
            FoundStatus::New => "new",
            FoundStatus::Registered => "registered",
            FoundStatus::Known => "known",
            FoundStatus::Skipped => "skipped",
            FoundStatus::Failed => "failed",
        };
        write!(f, "{status:10}  {:7}  {}", self.format.as_deref().unwrap_or("-"), self.table.escape_debug())?;
        if !self.partition_columns.is_empty() {
            write!(f, "  PARTITIONED BY ({})", self.partition_columns.join(", "))?;
        }
        self.reason.iter().try_for_each(|reason| write!(f, ": {reason}"))
    }
}
