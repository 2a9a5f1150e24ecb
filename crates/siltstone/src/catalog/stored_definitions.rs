//! How the warehouse's catalog finds, adds and removes views and SQL functions.

use std::sync::Arc;

use siltstone_rules::Result;

use super::state::{CatalogState, Records, StoredDefinition};
use super::{DefinedEntry, FunctionDefinition, TableId, ViewDefinition, changed, random_id};

/// What sets a view and a function apart in the catalog.
pub(super) trait Definition: Clone {
    const KIND: &'static str;
    const SHARES_NAMES_WITH_TABLES: bool;

    fn records(state: &CatalogState) -> &Records<StoredDefinition<Self>>;

    fn records_mut(state: &mut CatalogState) -> &mut Records<StoredDefinition<Self>>;
}

impl Definition for ViewDefinition {
    const KIND: &'static str = "view";
    const SHARES_NAMES_WITH_TABLES: bool = true;

    fn records(state: &CatalogState) -> &Records<StoredDefinition<Self>> {
        &state.views
    }

    fn records_mut(state: &mut CatalogState) -> &mut Records<StoredDefinition<Self>> {
        &mut state.views
    }
}

impl Definition for FunctionDefinition {
    const KIND: &'static str = "function";
    const SHARES_NAMES_WITH_TABLES: bool = false;

    fn records(state: &CatalogState) -> &Records<StoredDefinition<Self>> {
        &state.functions
    }

    fn records_mut(state: &mut CatalogState) -> &mut Records<StoredDefinition<Self>> {
        &mut state.functions
    }
}

impl CatalogState {
    pub fn defined<D: Definition>(&self, id: &TableId) -> Option<DefinedEntry<D>> {
        let stored = D::records(self).get(&id.key())?;
        Some(DefinedEntry {
            id: id.clone(),
            revision: Some(stored.revision.clone()),
            definition: stored.definition.clone(),
        })
    }

    /// Refuses an entry that is no longer as its statement found it.
    pub fn remove_defined<D: Definition>(&mut self, entry: &DefinedEntry<D>) -> Result<()> {
        match D::records_mut(self).remove(&entry.id.key()) {
            Some(stored) if entry.revision.as_ref() == Some(&stored.revision) => Ok(()),
            _ => Err(changed(format!("the {} {} was dropped or changed", D::KIND, entry.id))),
        }
    }

    /// Removes one entry and adds another.
    pub fn exchange<D: Definition>(
        &mut self,
        old: Option<&DefinedEntry<D>>,
        new: Option<&DefinedEntry<D>>,
    ) -> Result<()> {
        if let Some(old) = old {
            self.remove_defined(old)?;
        }
        let Some(DefinedEntry { id, definition, .. }) = new else { return Ok(()) };
        let key = id.key();
        let is_taken =
            D::records(self).contains_key(&key) || (D::SHARES_NAMES_WITH_TABLES && self.tables.contains_key(&key));
        if is_taken || !self.has_database(&id.database) {
            return Err(changed(format!("the name {id} was taken, or its database dropped")));
        }
        let stored = StoredDefinition { revision: random_id(), definition: definition.clone() };
        D::records_mut(self).insert(key, Arc::new(stored));
        Ok(())
    }
}
