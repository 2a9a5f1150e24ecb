//! The commits that take names out of the warehouse's catalog, and folders with them.

use siltstone_log::{Durability, Storage};
use siltstone_rules::{ErrorKind, Result};

use super::state::{CatalogState, ChoreKind};
use super::{FunctionEntry, Neighbours, TableEntry, ViewEntry, Warehouse, changed, random_id};
use crate::folders::departure;

impl Warehouse {
    pub(super) async fn drop_all(
        &self,
        tables: &[(TableEntry, Option<Neighbours>)],
        views: &[ViewEntry],
        functions: &[FunctionEntry],
        database: Option<&str>,
        durability: Durability,
    ) -> Result<Option<String>> {
        let mut leaving = Vec::new();
        for (table, _) in tables.iter().filter(|(_, seen)| seen.is_some()) {
            leaving.push((random_id(), self.root.stores().open(&table.location)?));
        }
        let remove = |state: &mut CatalogState| {
            views.iter().try_for_each(|view| state.remove_defined(view))?;
            functions.iter().try_for_each(|function| state.remove_defined(function))?;
            let has_others = |name| {
                state.tables_in(name).len() != tables.len()
                    || !state.views_in(name).is_empty()
                    || !state.functions_in(name).is_empty()
            };
            if database.is_some_and(|name| !state.databases.contains_key(name) || has_others(name)) {
                return Err(changed("the database was dropped, or got another table"));
            }
            for (table, seen) in tables {
                if !state.is_as_read(&table.id, table.revision.as_deref()) {
                    return Err(changed(format!("the table {} was dropped, renamed or altered", table.id)));
                }
                seen.iter().try_for_each(|seen| self.ensure_no_newcomer(state, table, seen))?;
            }
            tables.iter().for_each(|(table, _)| drop(state.tables.remove(&table.id.key())));
            database.iter().for_each(|name| drop(state.databases.remove(*name)));
            for ((table, _), (id, _)) in tables.iter().filter(|(_, seen)| seen.is_some()).zip(&leaving) {
                state.add_chore(id, &table.id, self.place(&table.location), ChoreKind::Erase { helped: false });
                state.clones.remove(&self.place(&table.location).key());
            }
            Ok(())
        };
        self.commit_departures(&leaving, durability, remove).await?;
        let mut problem = None;
        for (id, folder) in &leaving {
            problem = problem.or(self.erase(id, folder, durability).await.err());
        }
        Ok(problem.map(|error| format!("a later statement deletes what is left: {}", error.message())))
    }

    /// Marks folders before the commit that takes them away, and removes the marks if it is not made.
    pub(super) async fn commit_departures(
        &self,
        folders: &[(String, Storage)],
        durability: Durability,
        change: impl Fn(&mut CatalogState) -> Result<()> + Send + Sync,
    ) -> Result<()> {
        let committed = async {
            for (id, folder) in folders {
                departure::announce(folder, id, durability).await?;
            }
            self.journal.edit(durability, change).await
        };
        let committed = committed.await;
        if committed.as_ref().is_err_and(|error| error.kind() != ErrorKind::OutcomeUnknown) {
            for (id, folder) in folders {
                departure::call_off(folder, id).await;
            }
        }
        committed
    }
}
