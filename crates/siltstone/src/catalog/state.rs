//! Everything that the warehouse's catalog knows at one version, and the difference between two versions.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use siltstone_rules::Properties;

use super::{DEFAULT_DATABASE, Description, FunctionDefinition, Ownership, TableId, ViewDefinition};

/// A folder inside the warehouse is stored relative to it, so that a warehouse can be moved or copied.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum StoredLocation {
    InWarehouse(String),
    Url(String),
}

impl StoredLocation {
    pub fn key(&self) -> String {
        let (Self::InWarehouse(text) | Self::Url(text)) = self;
        text.clone()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct StoredDatabase {
    pub location: StoredLocation,
    pub comment: Option<String>,
    pub properties: Properties,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct StoredTable {
    /// New with each change of the entry.
    #[serde(alias = "writeId")]
    pub revision: String,
    pub format: String,
    pub location: StoredLocation,
    pub ownership: Ownership,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<Description>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct StoredDefinition<D> {
    /// New with each change of the entry.
    pub revision: String,
    pub definition: D,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StoredClone {
    pub location: StoredLocation,
    pub source: Option<StoredLocation>,
    pub pending_since: Option<i64>,
}

/// The part of a statement that lies outside the catalog, and is not known to be done.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Chore {
    pub table: TableId,
    pub folder: StoredLocation,
    /// Milliseconds since 1970.
    pub since: i64,
    pub work: ChoreKind,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[expect(clippy::large_enum_variant, reason = "each chore is behind an Arc")]
pub(super) enum ChoreKind {
    /// The name gets this entry if the Delta table with this id appears in the folder.
    Name { entry: StoredTable, replaces: Option<String>, table_id: String },
    /// The same, after the name has gone to another: the table must not stay.
    Undo { table_id: String },
    /// A prepared swap of Parquet files counts.
    Swap { family: String },
    /// The folder moves to where the table's entry says that it is.
    Move { to: StoredLocation },
    /// The folder is deleted. In a bucket, `helped` says that another process may be at it too, or still writing to it.
    Erase { helped: bool },
}

pub(super) type Records<T> = BTreeMap<String, Arc<T>>;
/// `None` removes a record.
type Edits<T> = BTreeMap<String, Option<Arc<T>>>;

#[derive(Debug, Clone, Default)]
pub(super) struct CatalogState {
    pub databases: Records<StoredDatabase>,
    /// By [`TableId::key`].
    pub tables: Records<StoredTable>,
    pub views: Records<StoredDefinition<ViewDefinition>>,
    pub functions: Records<StoredDefinition<FunctionDefinition>>,
    /// By the key of the clone's folder.
    pub clones: Records<StoredClone>,
    /// By a random id.
    pub chores: Records<Chore>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Difference {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    databases: Edits<StoredDatabase>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    tables: Edits<StoredTable>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    views: Edits<StoredDefinition<ViewDefinition>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    functions: Edits<StoredDefinition<FunctionDefinition>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    clones: Edits<StoredClone>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    chores: Edits<Chore>,
}

impl Difference {
    pub fn concerns_views(&self) -> bool {
        !self.views.is_empty()
    }

    pub fn concerns_functions(&self) -> bool {
        !self.functions.is_empty()
    }
}

impl CatalogState {
    pub fn since(&self, earlier: &Self) -> Difference {
        Difference {
            databases: edits(&earlier.databases, &self.databases),
            tables: edits(&earlier.tables, &self.tables),
            views: edits(&earlier.views, &self.views),
            functions: edits(&earlier.functions, &self.functions),
            clones: edits(&earlier.clones, &self.clones),
            chores: edits(&earlier.chores, &self.chores),
        }
    }

    pub fn apply(&mut self, difference: Difference) {
        apply(&mut self.databases, difference.databases);
        apply(&mut self.tables, difference.tables);
        apply(&mut self.views, difference.views);
        apply(&mut self.functions, difference.functions);
        apply(&mut self.clones, difference.clones);
        apply(&mut self.chores, difference.chores);
    }

    pub fn revision(&self, id: &TableId) -> Option<&str> {
        self.tables.get(&id.key()).map(|table| table.revision.as_str())
    }

    /// Whether the name is as a statement found it: free in a database that exists, or at that revision.
    pub fn is_as_read(&self, id: &TableId, revision: Option<&str>) -> bool {
        self.revision(id) == revision && !self.views.contains_key(&id.key()) && self.has_database(&id.database)
    }

    pub fn has_database(&self, name: &str) -> bool {
        name == DEFAULT_DATABASE || self.databases.contains_key(name)
    }

    pub fn tables_in(&self, database: &str) -> Vec<String> {
        names_in(&self.tables, database)
    }

    pub fn views_in(&self, database: &str) -> Vec<String> {
        names_in(&self.views, database)
    }

    pub fn functions_in(&self, database: &str) -> Vec<String> {
        names_in(&self.functions, database)
    }

    pub fn add_chore(&mut self, id: &str, table: &TableId, folder: StoredLocation, work: ChoreKind) {
        let chore = Chore { table: table.clone(), folder, since: siltstone_log::now_millis(), work };
        self.chores.insert(id.to_owned(), Arc::new(chore));
    }

    /// Keeps the note of a clone with its folder.
    pub fn move_clone(&mut self, from: &StoredLocation, to: &StoredLocation) {
        if let Some(note) = self.clones.remove(&from.key()) {
            self.clones.insert(to.key(), Arc::new(StoredClone { location: to.clone(), ..(*note).clone() }));
        }
    }

    /// Tells the creators whose name is no longer as they found it.
    pub fn cancel_outdated_creations(&mut self) {
        for (id, chore) in self.chores.clone() {
            if let ChoreKind::Name { replaces, table_id, .. } = &chore.work
                && !self.is_as_read(&chore.table, replaces.as_deref())
            {
                self.add_chore(&id, &chore.table, chore.folder.clone(), ChoreKind::Undo { table_id: table_id.clone() });
            }
        }
    }
}

fn names_in<T>(records: &Records<T>, database: &str) -> Vec<String> {
    records.keys().filter_map(|key| Some(key.strip_prefix(database)?.strip_prefix('.')?.to_owned())).collect()
}

fn edits<T: Eq>(before: &Records<T>, after: &Records<T>) -> Edits<T> {
    let removed = before.keys().filter(|key| !after.contains_key(*key)).map(|key| (key.clone(), None));
    let changed = after.iter().filter(|(key, record)| before.get(*key) != Some(record));
    removed.chain(changed.map(|(key, record)| (key.clone(), Some(record.clone())))).collect()
}

fn apply<T>(records: &mut Records<T>, edits: Edits<T>) {
    for (key, edit) in edits {
        match edit {
            Some(record) => records.insert(key, record),
            None => records.remove(&key),
        };
    }
}
