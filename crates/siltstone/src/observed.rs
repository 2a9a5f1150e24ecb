//! What a statement found when it looked up its tables. If it fails and that has changed, the change is the cause.

use std::sync::Mutex;

use siltstone_log::{DeltaLog, Location, Snapshot, table_is_gone};
use siltstone_rules::{Class, Error, ErrorKind, Result};

use crate::catalog::{Catalogs, CloneNote, Ownership, TableEntry, TableId, changed, ensure_unchanged};
use crate::tasks::locked;

#[derive(Default)]
pub(crate) struct Observed {
    names: Mutex<Vec<(TableId, Option<TableEntry>)>>,
    logs: Mutex<Vec<(DeltaLog, Option<Snapshot>)>>,
    /// The catalog's notes of clones that were found to be out of date, each with what it should be.
    stale_clones: Mutex<Vec<(CloneNote, Option<CloneNote>)>>,
}

impl Observed {
    pub fn note_name(&self, id: &TableId, entry: Option<&TableEntry>) {
        locked(&self.names).push((id.clone(), entry.cloned()));
    }

    pub fn note_log(&self, log: &DeltaLog, snapshot: Option<&Snapshot>) {
        let mut logs = locked(&self.logs);
        if logs.iter().all(|(known, _)| known.location() != log.location()) {
            logs.push((log.clone(), snapshot.cloned()));
        }
    }

    pub fn note_stale_clone(&self, old: CloneNote, new: Option<CloneNote>) {
        locked(&self.stale_clones).push((old, new));
    }

    pub fn take_stale_clones(&self) -> Vec<(CloneNote, Option<CloneNote>)> {
        std::mem::take(&mut locked(&self.stale_clones))
    }

    /// Refuses a commit to a table that was found by a name which it has lost. A managed table's local folder goes with
    /// its name, which the commit itself notices.
    pub async fn ensure_still_named(&self, catalogs: &Catalogs, table: &Location) -> Result<()> {
        let keeps_folder = |entry: &TableEntry| entry.ownership == Ownership::External || table.local_path().is_none();
        let names = locked(&self.names).clone();
        let entries = names.into_iter().filter_map(|(_, entry)| entry);
        let found = entries.into_iter().find(|entry| entry.location == *table && keeps_folder(entry));
        match found {
            Some(entry) => ensure_unchanged(&*catalogs.of(&entry.id)?, &entry.id, entry.revision.as_deref()).await,
            None => Ok(()),
        }
    }

    /// Whether the folder was found as a managed table's.
    pub fn is_managed(&self, table: &Location) -> bool {
        let is_it = |entry: &TableEntry| entry.location == *table && entry.ownership == Ownership::Managed;
        locked(&self.names).iter().any(|(_, entry)| entry.as_ref().is_some_and(is_it))
    }

    /// The error to report in place of this one.
    pub async fn explain(&self, catalogs: &Catalogs, error: Error) -> Error {
        use ErrorKind::{Conflict, Damaged, Refused, Storage};
        if !matches!(error.kind(), Conflict | Damaged | Refused | Storage)
            || error.condition() == Class::SILTSTONE_CATALOG_UNAVAILABLE
        {
            return error;
        }
        let (names, logs) = (locked(&self.names).clone(), locked(&self.logs).clone());
        for (id, entry) in names {
            // A catalog may spell the name otherwise than it was asked for.
            let (id, revision) = entry.map_or((id, None), |entry| (entry.id, entry.revision));
            let Ok(catalog) = catalogs.of(&id) else { continue };
            if let Some(change) =
                ensure_unchanged(&*catalog, &id, revision.as_deref()).await.err().filter(|it| it.kind() == Conflict)
            {
                return change;
            }
        }
        for (log, snapshot) in logs {
            match snapshot {
                None if matches!(log.exists().await, Ok(true)) => {
                    return changed(format!("the table {} was created", log.location()));
                }
                Some(snapshot)
                    if matches!(error.kind(), Damaged | Storage)
                        && matches!(snapshot.is_still_there().await, Ok(false)) =>
                {
                    return table_is_gone(&snapshot);
                }
                _ => {}
            }
        }
        error
    }
}
