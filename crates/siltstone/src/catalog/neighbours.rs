//! Who has which folder, by the catalog. These checks run inside a commit, so that no rival gets in after them.

use siltstone_log::Location;
use siltstone_rules::Result;

use super::state::{CatalogState, StoredLocation};
use super::{CloneNote, Neighbours, Ownership, TableEntry, TableId, Tenant, Warehouse, changed};

impl Warehouse {
    /// The tables and databases whose folders hold this one or lie in it, and the clones that may read from it.
    pub(super) fn neighbours_in(&self, state: &CatalogState, folder: &Location) -> Result<Neighbours> {
        let (root, spellings) = (self.root.location().real(), [folder.real(), real_but_for_name(folder)?]);
        let overlaps = |other: &Location| spellings.iter().any(|own| own.is_within(other) || other.is_within(own));
        let mut neighbours = Neighbours::default();
        for (key, table) in &state.tables {
            // The folders that we chose are no links, which saves asking the disk about each.
            let location = match (&table.location, table.ownership) {
                (StoredLocation::InWarehouse(relative), Ownership::Managed) => root.join(relative)?,
                (place, _) => self.locate(place)?.real(),
            };
            if overlaps(&location) {
                let location = if location == spellings[1] { spellings[0].clone() } else { location };
                let (id, format, ownership) = (TableId::from_key(key)?, table.format.clone(), table.ownership);
                neighbours.tables.push(Tenant { id, format, ownership, location });
            }
        }
        for (name, database) in &state.databases {
            if self.locate(&database.location)?.real().is_within(&spellings[0]) {
                neighbours.databases.push(name.clone());
            }
        }
        for clone in state.clones.values() {
            let source = clone.source.as_ref().map(|source| self.locate(source)).transpose()?;
            let location = self.locate(&clone.location)?;
            if location != *folder && source.as_ref().is_none_or(|source| overlaps(&source.real())) {
                neighbours.clones.push(CloneNote { location, source, pending_since: clone.pending_since });
            }
        }
        Ok(neighbours)
    }

    /// Refuses to take a folder away if anyone has come to depend on it since the statement looked.
    pub(super) fn ensure_no_newcomer(&self, state: &CatalogState, table: &TableEntry, seen: &Neighbours) -> Result<()> {
        let now = self.neighbours_in(state, &table.location)?;
        let is_new_clone = |clone: &CloneNote| {
            clone.pending_since.is_some() || seen.clones.iter().all(|it| it.location != clone.location)
        };
        let has_newcomer = now.tables.iter().any(|table| !seen.tables.contains(table))
            || now.databases != seen.databases
            || now.clones.iter().any(|clone| !seen.clones.contains(clone) && is_new_clone(clone));
        if has_newcomer {
            Err(changed(format!("another table has come to use the folder of {}", table.id)))
        } else {
            Ok(())
        }
    }

    /// Refuses an entry whose name or folder is no longer as its statement found them.
    pub(super) fn ensure_may_enter(&self, state: &CatalogState, table: &TableEntry) -> Result<()> {
        let place = self.place(&table.location);
        let is_new_place = state.tables.get(&table.id.key()).is_none_or(|old| old.location != place);
        let is_taken = is_new_place && table.ownership == Ownership::Managed && is_occupied(state, &place, &table.id);
        let is_leaving = state.chores.values().any(|chore| chore.takes_away(&place));
        match state.is_as_read(&table.id, table.revision.as_deref()) && !is_taken && !is_leaving {
            true => Ok(()),
            false => Err(changed(format!("the table {} was created, dropped, renamed or altered", table.id))),
        }
    }
}

fn real_but_for_name(folder: &Location) -> Result<Location> {
    folder.parent().map_or_else(|| Ok(folder.real()), |above| above.real().join(folder.name()))
}

/// Whether the folder is that of a managed table with another name, or is still being deleted.
pub(super) fn is_occupied(state: &CatalogState, place: &StoredLocation, id: &TableId) -> bool {
    let mut others = state.tables.iter().filter(|(key, _)| **key != id.key()).map(|(_, table)| table);
    others.any(|table| table.ownership == Ownership::Managed && table.location == *place)
        || state.chores.values().any(|chore| chore.takes_away(place))
}
