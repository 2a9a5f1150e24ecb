//! The work on folders that follows a commit of the catalog. Its statement does it, or else whoever comes next.

use std::sync::Arc;
use std::time::Duration;

use siltstone_log::{DeltaLog, Durability, Storage, now_millis};
use siltstone_rules::{Result, Warnings};

use super::state::{CatalogState, Chore, ChoreKind, StoredLocation, StoredTable};
use super::{Ownership, TableId, Warehouse, random_id};
use crate::folders::{Mark, departure, swap};

/// A statement whose chore is older than this is dead, and none of its requests is still on the way.
pub(super) const PATIENCE_MILLIS: i64 = 60 * 60 * 1000;
/// How often, and how long, a new table waits for the one before it to be deleted from a bucket.
const WAITS: u32 = 30;
const WAIT: Duration = Duration::from_millis(100);

impl Chore {
    fn is_abandoned(&self) -> bool {
        now_millis() - self.since > PATIENCE_MILLIS
    }

    pub(super) fn takes_away(&self, folder: &StoredLocation) -> bool {
        matches!(self.work, ChoreKind::Move { .. } | ChoreKind::Erase { .. }) && self.folder == *folder
    }

    /// Whether a reader of the name must see it done.
    pub(super) fn precedes_reads(&self) -> bool {
        matches!(self.work, ChoreKind::Name { .. } | ChoreKind::Swap { .. } | ChoreKind::Move { .. })
    }
}

impl Warehouse {
    /// The state once these chores are done, as far as they can be.
    pub(super) async fn settled(&self, is_wanted: impl Fn(&Chore) -> bool + Send + Sync) -> Result<Arc<CatalogState>> {
        let mut tried = Vec::new();
        loop {
            let state = self.journal.state().await?;
            let next = state.chores.iter().find(|(id, chore)| is_wanted(chore) && !tried.contains(*id));
            let Some((id, chore)) = next.map(|(id, chore)| (id.clone(), chore.clone())) else { return Ok(state) };
            self.help(&id, &chore).await?;
            tried.push(id);
        }
    }

    /// Does what statements have left undone: for this name, and what can be done for others without waiting.
    pub(super) async fn tidy(&self, table: &TableId) -> Result<Arc<CatalogState>> {
        for (id, chore) in self.journal.state().await?.chores.clone() {
            let is_local = self.locate(&chore.folder)?.local_path().is_some();
            if chore.table != *table && (is_local || chore.is_abandoned()) {
                // Another table's trouble is not this statement's.
                drop(self.help(&id, &chore).await);
            }
        }
        self.settled(|chore| chore.table == *table).await
    }

    /// Does the chore of a statement that may be dead, or may be at it too.
    async fn help(&self, id: &str, chore: &Chore) -> Result<()> {
        let (folder, durability) = (self.folder(&chore.folder)?, Durability::Synced);
        match &chore.work {
            ChoreKind::Name { table_id, .. } if log_of(&folder)?.was_created_as(table_id).await? => {
                self.give_name(id, durability).await.map(drop)
            }
            ChoreKind::Name { .. } | ChoreKind::Undo { .. } if !chore.is_abandoned() => Ok(()),
            ChoreKind::Name { .. } => self.cross_off(id, durability).await,
            ChoreKind::Undo { table_id } => self.undo(id, chore, table_id, durability).await.map(drop),
            ChoreKind::Swap { family } => {
                swap::help(&folder, family, true).await?;
                self.cross_off(id, durability).await
            }
            ChoreKind::Move { .. } => self.move_folder(id, chore, durability).await.map(drop),
            ChoreKind::Erase { .. } if folder.as_file().is_local() || chore.is_abandoned() => {
                departure::erase(&folder, id).await?;
                self.cross_off(id, durability).await
            }
            ChoreKind::Erase { helped } => self.help_erase_in_bucket(id, &folder, *helped).await,
        }
    }

    /// A bucket deletes by name, so a slow deleter would hit the first commits of the next table. Once two may be at
    /// work, the chore therefore stays, and keeps new tables out of the folder until it is abandoned.
    async fn help_erase_in_bucket(&self, id: &str, folder: &Storage, helped: bool) -> Result<()> {
        for _ in 0..if helped { 0 } else { WAITS } {
            tokio::time::sleep(WAIT).await;
            if !self.journal.state().await?.chores.contains_key(id) {
                return Ok(());
            }
        }
        let join = |state: &mut CatalogState| {
            let chore = state.chores.get_mut(id).map(Arc::make_mut);
            Ok(chore.map(|chore| chore.work = ChoreKind::Erase { helped: true }).is_some())
        };
        if self.journal.edit(Durability::Synced, join).await? {
            departure::erase(folder, id).await?;
        }
        Ok(())
    }

    /// The dropping statement's own part.
    pub(super) async fn erase(&self, id: &str, folder: &Storage, durability: Durability) -> Result<()> {
        let is_written = departure::erase(folder, id).await?.is_some_and(|at| now_millis() - at < PATIENCE_MILLIS);
        let cross_off = |state: &mut CatalogState| {
            // A late commit would land in the next table's log, so the chore stays and keeps that out.
            if let Some(chore) = state.chores.get_mut(id).filter(|_| is_written) {
                Arc::make_mut(chore).work = ChoreKind::Erase { helped: true };
            }
            state.chores.retain(|key, chore| key != id || chore.work == ChoreKind::Erase { helped: true });
            Ok(())
        };
        self.journal.edit(durability, cross_off).await
    }

    pub(super) async fn cross_off(&self, id: &str, durability: Durability) -> Result<()> {
        self.journal.edit(durability, |state| Ok(state.chores.remove(id))).await.map(drop)
    }

    /// Gives a created table its name. Returns the chore if the name has gone to another.
    pub(super) async fn give_name(&self, id: &str, durability: Durability) -> Result<Option<Arc<Chore>>> {
        let give = |state: &mut CatalogState| {
            let Some(chore) = state.chores.get(id).cloned() else { return Ok(None) };
            let ChoreKind::Name { entry, .. } = &chore.work else { return Ok(Some(chore)) };
            state.chores.remove(id);
            state.tables.insert(chore.table.key(), Arc::new(entry.clone()));
            Ok(None)
        };
        self.journal.edit(durability, give).await
    }

    /// Takes back a table that got no name, and says whether it has gone. One that has come into use stays.
    pub(super) async fn undo(&self, id: &str, chore: &Chore, table_id: &str, durability: Durability) -> Result<bool> {
        let is_named = |table: &Arc<StoredTable>| {
            table.ownership == Ownership::External && table.format == "delta" && table.location == chore.folder
        };
        let is_used = self.journal.state().await?.tables.values().any(is_named);
        let is_gone = !is_used && log_of(&self.folder(&chore.folder)?)?.undo_creation(table_id).await?;
        self.cross_off(id, durability).await.map(|()| is_gone)
    }

    /// If the folder cannot be moved, the table keeps it under its new name, and this gives the reason.
    pub(super) async fn move_folder(&self, id: &str, chore: &Chore, durability: Durability) -> Result<Option<String>> {
        let ChoreKind::Move { to } = &chore.work else { return Ok(None) };
        let (source, target) = (self.folder(&chore.folder)?, self.folder(to)?);
        if let Some(_lock) = departure::lock_if_there(&source, id).await?
            && self.journal.state().await?.chores.contains_key(id)
            && let Err(error) = departure::relocate(&source, &target, id, durability).await
        {
            let stay = |state: &mut CatalogState| {
                if let Some(table) = state.chores.remove(id).and(state.tables.get_mut(&chore.table.key())) {
                    *table = Arc::new(StoredTable {
                        revision: random_id(),
                        location: chore.folder.clone(),
                        ..(**table).clone()
                    });
                    state.move_clone(to, &chore.folder);
                }
                Ok(())
            };
            self.journal.edit(durability, stay).await?;
            departure::call_off(&source, id).await;
            return Ok(Some(error.message().to_owned()));
        }
        log_of(&target)?.repoint_manifests(source.location(), durability).await?;
        Mark::Leaving.file(&target, id)?.delete().await?;
        self.cross_off(id, durability).await.map(|()| None)
    }
}

fn log_of(folder: &Storage) -> Result<DeltaLog> {
    DeltaLog::new(folder.clone(), Warnings::default())
}
