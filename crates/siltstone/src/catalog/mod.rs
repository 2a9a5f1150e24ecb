//! The catalog: which names stand for which tables, views and functions, and how each table is reached.
//!
//! A session's own is the one in its warehouse, unless [`SessionBuilder::catalog`](crate::SessionBuilder::catalog) gives
//! it another [`Catalog`]. The settings `spark.sql.catalog.NAME` add Unity Catalogs beside that.

mod catalogs;
mod chores;
mod definitions;
mod dropping;
mod format_one;
mod interface;
mod journal;
mod neighbours;
mod state;
mod stored_definitions;
mod unity;
mod warehouse;

use std::fmt;

pub(crate) use catalogs::{Catalogs, Purpose, first_database};
pub use definitions::{DefinedEntry, FunctionDefinition, FunctionEntry, FunctionResult, ViewDefinition, ViewEntry};
pub use interface::Catalog;
pub(crate) use interface::ensure_unchanged;
use serde::{Deserialize, Serialize};
pub use siltstone_log::storage::{Claim, FileInfo, VendedKeys, VendedLease, VendedLogin, Vendor};
pub use siltstone_log::{
    Committer, Durability, Location, ProposedCommit, PutIfAbsent, Ratified, Ratifier, Storage, Stores, TableHandle,
    Upkeep, Verdict,
};
use siltstone_plan::{DatabaseName, SESSION_CATALOG};
use siltstone_rules::{Class, Error, Properties, Result, StructType};
#[doc(hidden)]
pub use unity::Logins;
pub(crate) use unity::{Access, Connections};
pub(crate) use warehouse::Warehouse;

pub(crate) const DELTA: &str = "delta";
pub(crate) const PARQUET: &str = "parquet";
pub(crate) const DEFAULT_DATABASE: &str = "default";
/// Where the global temporary views are. No catalog knows of it.
pub const GLOBAL_DATABASE: &str = "global_temp";
/// The class of a statement that lost a race for a name. It is run again.
pub(crate) const CATALOG_CHANGED: Class = Class::SILTSTONE_CATALOG_CHANGED;
const MAX_NAME_LENGTH: usize = 200;

/// A table's name of three parts: valid, and in lower case unless its catalog spells it otherwise.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableId {
    /// The warehouse stores no name of its own.
    #[serde(skip, default = "session_catalog")]
    pub catalog: String,
    pub database: String,
    pub name: String,
}

fn session_catalog() -> String {
    SESSION_CATALOG.to_owned()
}

impl TableId {
    /// Refuses a name that no table can have.
    pub fn new(catalog: &str, database: &str, name: &str) -> Result<Self> {
        Ok(Self {
            catalog: catalog.to_ascii_lowercase(),
            database: database_name(database)?,
            name: valid_name(name, "table")?,
        })
    }

    pub(crate) fn parts(&self) -> [String; 3] {
        [&self.catalog, &self.database, &self.name].map(Clone::clone)
    }

    pub(crate) fn database_name(&self) -> DatabaseName {
        DatabaseName::in_catalog(&self.catalog, &self.database)
    }

    /// How a view or a function of this name stores the database that its query looks in. The catalog is left out where
    /// it is its own.
    pub(crate) fn stored_form_of(&self, current: &DatabaseName) -> String {
        match current.catalog.as_ref().filter(|catalog| **catalog != self.catalog) {
            Some(catalog) => format!("{catalog}.{}", current.name),
            None => current.name.clone(),
        }
    }

    /// The reverse of [`stored_form_of`](Self::stored_form_of).
    pub(crate) fn stored_database(&self, stored: &str) -> DatabaseName {
        let (catalog, name) = stored.split_once('.').unwrap_or((self.catalog.as_str(), stored));
        DatabaseName::in_catalog(catalog, name)
    }

    fn key(&self) -> String {
        format!("{}.{}", self.database, self.name)
    }

    fn from_key(key: &str) -> Result<Self> {
        let (database, name) = key.split_once('.').unwrap_or((DEFAULT_DATABASE, key));
        Self::new(SESSION_CATALOG, database, name)
    }
}

impl fmt::Display for TableId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.database.as_str() {
            database if self.catalog != SESSION_CATALOG => write!(f, "{}.{database}.{}", self.catalog, self.name),
            DEFAULT_DATABASE => f.write_str(&self.name),
            database => write!(f, "{database}.{}", self.name),
        }
    }
}

/// Whether a table of this format is just the files in its folder.
pub(crate) fn has_plain_files(format: &str) -> bool {
    format == PARQUET || siltstone_formats::writer::FileFormat::named(format).is_some()
}

pub(crate) fn database_name(name: &str) -> Result<String> {
    valid_name(name, "database")
}

/// Names become folders, so they hold nothing that a path gives a meaning to.
fn valid_name(name: &str, what: &str) -> Result<String> {
    if (1..=MAX_NAME_LENGTH).contains(&name.len()) && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_') {
        return Ok(name.to_ascii_lowercase());
    }
    Err(Error::new(Class::INVALID_SCHEMA_OR_RELATION_NAME, format!("a {what} cannot be called {name:?}"))
        .with_help(format!("use up to {MAX_NAME_LENGTH} letters, digits and underscores")))
}

pub(crate) fn changed(what: impl fmt::Display) -> Error {
    Error::new(CATALOG_CHANGED, format!("another statement came first: {what}; nothing was changed"))
        .with_help("run the statement again")
}

fn random_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// Whether dropping a table deletes its files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Ownership {
    Managed,
    External,
}

/// What a catalog has of a table.
#[derive(Debug, Clone)]
pub struct TableEntry {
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
pub struct Description {
    /// With the partition columns last. It is empty where the files give the columns.
    pub schema: StructType,
    pub partition_columns: Vec<String>,
    pub comment: Option<String>,
    pub properties: Properties,
    pub options: Properties,
}

/// What a catalog has of a database.
#[derive(Debug, Clone)]
pub struct DatabaseEntry {
    pub name: String,
    /// The folder of its managed tables.
    pub location: Location,
    pub comment: Option<String>,
    pub properties: Properties,
}

/// What the catalog knows to lie in, around or behind a folder.
#[derive(Debug, Clone, Default)]
pub struct Neighbours {
    /// Those whose folder is this one, holds it or lies in it.
    pub tables: Vec<Tenant>,
    /// Those whose folder is this one or lies in it.
    pub databases: Vec<String>,
    /// Those that may read files from it.
    pub clones: Vec<CloneNote>,
}

/// A table among the [`Neighbours`] of a folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tenant {
    pub id: TableId,
    pub format: String,
    pub ownership: Ownership,
    /// Without links.
    pub location: Location,
}

/// A Delta table that may read files outside its own folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CloneNote {
    pub location: Location,
    /// A folder that holds all those files, if one is known.
    pub source: Option<Location>,
    /// Set while the clone is being made.
    pub pending_since: Option<i64>,
}

/// A name that is held for a Delta table whose first commit is about to be made.
#[must_use]
pub struct Reservation {
    /// By which the catalog finds it again.
    pub id: String,
    /// Milliseconds since 1970.
    pub since: i64,
}
