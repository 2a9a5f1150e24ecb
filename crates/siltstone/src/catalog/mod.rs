//! The catalog: which names stand for which folders.

mod chores;
mod format_one;
mod journal;
mod neighbours;
mod state;
mod warehouse;

use std::fmt;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use siltstone_log::{Durability, Location};
use siltstone_rules::{Error, ErrorKind, Properties, Result, StructType};
pub(crate) use warehouse::Warehouse;

pub(crate) const DEFAULT_DATABASE: &str = "default";
/// The class of a statement that lost a race for a name. It is run again.
pub(crate) const CATALOG_CHANGED: &str = "SILTSTONE_CATALOG_CHANGED";
const MAX_NAME_LENGTH: usize = 200;

/// A table's full name: valid, and in lower case.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TableId {
    pub database: String,
    pub name: String,
}

impl TableId {
    pub fn new(database: &str, name: &str) -> Result<Self> {
        Ok(Self { database: database_name(database)?, name: valid_name(name, "table")? })
    }

    fn key(&self) -> String {
        format!("{}.{}", self.database, self.name)
    }

    fn from_key(key: &str) -> Result<Self> {
        let (database, name) = key.split_once('.').unwrap_or((DEFAULT_DATABASE, key));
        Self::new(database, name)
    }
}

impl fmt::Display for TableId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.database.as_str() {
            DEFAULT_DATABASE => f.write_str(&self.name),
            database => write!(f, "{database}.{}", self.name),
        }
    }
}

pub(crate) fn database_name(name: &str) -> Result<String> {
    valid_name(name, "database")
}

/// Names become folders, so they hold nothing that a path gives a meaning to.
fn valid_name(name: &str, what: &str) -> Result<String> {
    if (1..=MAX_NAME_LENGTH).contains(&name.len()) && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_') {
        return Ok(name.to_ascii_lowercase());
    }
    Err(Error::refused("INVALID_SCHEMA_OR_RELATION_NAME", format!("a {what} cannot be called {name:?}"))
        .with_help(format!("use up to {MAX_NAME_LENGTH} letters, digits and underscores")))
}

pub(crate) fn changed(what: impl fmt::Display) -> Error {
    Error::new(
        ErrorKind::Conflict,
        CATALOG_CHANGED,
        format!("another statement came first: {what}; nothing was changed"),
    )
    .with_help("run the statement again")
}

fn random_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// Whether dropping a table deletes its files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Ownership {
    Managed,
    External,
}

#[derive(Debug, Clone)]
pub(crate) struct TableEntry {
    pub id: TableId,
    /// Of the entry that was read, which a change must still find. A new name has none.
    pub revision: Option<String>,
    /// In lower case.
    pub format: String,
    pub location: Location,
    pub ownership: Ownership,
    /// Empty for a Delta table, whose log holds its definition.
    pub described: Description,
}

/// The definition of a table whose format keeps none.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Description {
    /// With the partition columns last. It is empty where the files give the columns.
    pub schema: StructType,
    pub partition_columns: Vec<String>,
    pub comment: Option<String>,
    pub properties: Properties,
    pub options: Properties,
}

#[derive(Debug, Clone)]
pub(crate) struct DatabaseEntry {
    pub name: String,
    /// The folder of its managed tables.
    pub location: Location,
    pub comment: Option<String>,
    pub properties: Properties,
}

/// What the catalog knows to lie in, around or behind a folder.
#[derive(Debug, Clone, Default)]
pub(crate) struct Neighbours {
    /// Those whose folder is this one, holds it or lies in it.
    pub tables: Vec<Tenant>,
    /// Those whose folder is this one or lies in it.
    pub databases: Vec<String>,
    /// Those that may read files from it.
    pub clones: Vec<CloneNote>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Tenant {
    pub id: TableId,
    pub format: String,
    pub ownership: Ownership,
    /// Without links.
    pub location: Location,
}

/// A Delta table that may read files outside its own folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct CloneNote {
    pub location: Location,
    /// A folder that holds all those files, if one is known.
    pub source: Option<Location>,
    /// Set while the clone is being made.
    pub pending_since: Option<i64>,
}

/// A name that is held for a Delta table whose first commit is about to be made.
#[must_use]
pub(crate) struct Reservation {
    id: String,
    since: i64,
}

/// A store of names, which several processes may use at once.
///
/// Each change happens whole or not at all, also if its process dies. One that was decided on an entry which has changed
/// since fails with [`CATALOG_CHANGED`].
#[async_trait]
pub(crate) trait Catalog: Send + Sync {
    /// The folder for a database that is given none.
    fn database_location(&self, name: &str) -> Result<Location>;

    /// The names, sorted. The default database is always there.
    async fn databases(&self) -> Result<Vec<String>>;

    async fn database(&self, name: &str) -> Result<Option<DatabaseEntry>>;

    /// False if the name is taken. Of two that try at once, one succeeds.
    async fn create_database(&self, database: &DatabaseEntry, durability: Durability) -> Result<bool>;

    /// The names in a database, sorted.
    async fn tables(&self, database: &str) -> Result<Vec<String>>;

    /// The entry, once its folder is as the entry says. That may wait for the folder's lock.
    async fn table(&self, id: &TableId) -> Result<Option<TableEntry>>;

    /// Of the entry as it is now. It waits for no lock.
    async fn revision(&self, id: &TableId) -> Result<Option<String>>;

    /// Finishes what statements that were cut off have left undone, above all for this name.
    async fn finish_pending(&self, id: &TableId) -> Result<()>;

    /// The folder for a new managed table: that of its name, unless a renamed or dropped table still has it.
    async fn home(&self, id: &TableId) -> Result<Location>;

    async fn neighbours(&self, folder: &Location) -> Result<Neighbours>;

    /// As they are now. It waits for no lock.
    async fn neighbours_now(&self, folder: &Location) -> Result<Neighbours>;

    /// Makes or replaces an entry, and with it commits the prepared swap of Parquet files that has this family.
    async fn put_table(&self, table: &TableEntry, swap: Option<&str>, durability: Durability) -> Result<()>;

    /// From now on, the name has this entry as soon as the Delta table with this id is in the entry's folder.
    async fn reserve(&self, table: &TableEntry, table_id: &str, durability: Durability) -> Result<Reservation>;

    /// After the table's first commit. If the name has gone to another meanwhile, that commit is taken back.
    async fn confirm(&self, reservation: Reservation, durability: Durability) -> Result<()>;

    /// After a first commit that was not made.
    async fn cancel(&self, reservation: Reservation, durability: Durability) -> Result<()>;

    /// Renames, and moves the folder if the two entries' differ. Gives what went wrong after the commit, in words.
    async fn rename(
        &self,
        old: &TableEntry,
        new: &TableEntry,
        seen: &Neighbours,
        durability: Durability,
    ) -> Result<Option<String>>;

    /// Drops the tables, and the database that has just those. The folder of each that comes with its neighbours is
    /// deleted. Gives what went wrong after the commit, in words.
    async fn drop_tables(
        &self,
        tables: &[(TableEntry, Option<Neighbours>)],
        database: Option<&str>,
        durability: Durability,
    ) -> Result<Option<String>>;

    /// Removes the notes that are still as `forgotten`, and adds the others.
    async fn note_clones(&self, notes: &[CloneNote], forgotten: &[CloneNote], durability: Durability) -> Result<()>;
}
