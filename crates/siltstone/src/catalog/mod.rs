//! The catalog: which names stand for which folders.

mod warehouse;

use std::fmt;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use siltstone_log::{Durability, Location};
use siltstone_rules::{Error, Properties, Result, StructType};
pub(crate) use warehouse::Warehouse;

pub(crate) const DEFAULT_DATABASE: &str = "default";
const MAX_NAME_LENGTH: usize = 200;

/// A table's full name: valid, and in lower case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct TableId {
    pub database: String,
    pub name: String,
}

impl TableId {
    pub fn new(database: &str, name: &str) -> Result<Self> {
        Ok(Self { database: database_name(database)?, name: valid_name(name, "table")? })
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

/// A store of names. It never touches a table's files, and several processes may use it at once.
#[async_trait]
pub(crate) trait Catalog: Send + Sync {
    /// The folder for a database that is given none.
    fn database_location(&self, name: &str) -> Result<Location>;

    /// The names, sorted. The default database is always there.
    async fn databases(&self) -> Result<Vec<String>>;

    async fn database(&self, name: &str) -> Result<Option<DatabaseEntry>>;

    /// False if the name is taken. Of two that try at once, one succeeds.
    async fn create_database(&self, database: &DatabaseEntry, durability: Durability) -> Result<bool>;

    async fn drop_database(&self, name: &str) -> Result<()>;

    /// The names in a database, sorted.
    async fn tables(&self, database: &str) -> Result<Vec<String>>;

    async fn table(&self, id: &TableId) -> Result<Option<TableEntry>>;

    /// False if the name is taken. Of two that try at once, one succeeds.
    async fn create_table(&self, table: &TableEntry, durability: Durability) -> Result<bool>;

    /// Replaces the entry of that name in one step.
    async fn update_table(&self, table: &TableEntry, durability: Durability) -> Result<()>;

    async fn drop_table(&self, id: &TableId) -> Result<()>;
}
