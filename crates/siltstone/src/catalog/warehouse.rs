//! The catalog that lives in the warehouse. Each statement is one commit of its journal, or the first commit of a Delta
//! table for which the journal holds the name.

use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use siltstone_log::{Durability, Location, Storage, Stores, now_millis};
use siltstone_rules::{Class, Error, Properties, Result};

use super::chores::PATIENCE_MILLIS;
use super::journal::Journal;
use super::neighbours::is_occupied;
use super::state::{CatalogState, Chore, ChoreKind, StoredClone, StoredDatabase, StoredLocation, StoredTable};
use super::{
    Catalog, CloneNote, DEFAULT_DATABASE, DatabaseEntry, Description, FunctionEntry, Neighbours, Ownership,
    Reservation, TableEntry, TableId, ViewEntry, changed, random_id,
};

const LOGINS_KEPT: usize = 16;

pub(crate) struct Warehouse {
    pub(super) root: Storage,
    pub(super) journal: Journal,
    /// The same warehouse under the logins that sessions have set since, each with what it has read.
    other_logins: Mutex<Vec<Arc<Warehouse>>>,
}

impl Warehouse {
    pub fn new(root: Storage) -> Self {
        Self { journal: Journal::new(root.clone()), root, other_logins: Mutex::default() }
    }

    pub(super) fn place(&self, location: &Location) -> StoredLocation {
        match location.relative_to(self.root.location()) {
            Some(relative) if !relative.is_empty() => StoredLocation::InWarehouse(relative.to_owned()),
            _ => StoredLocation::Url(location.url()),
        }
    }

    pub(super) fn locate(&self, place: &StoredLocation) -> Result<Location> {
        match place {
            StoredLocation::InWarehouse(relative) => self.root.location().join(relative),
            StoredLocation::Url(url) => Location::from_uri(url),
        }
    }

    pub(super) fn folder(&self, place: &StoredLocation) -> Result<Storage> {
        self.root.stores().open(&self.locate(place)?)
    }

    fn stored(&self, table: &TableEntry) -> StoredTable {
        StoredTable {
            revision: random_id(),
            format: table.format.clone(),
            location: self.place(&table.location),
            ownership: table.ownership,
            description: Some(table.described.clone()).filter(|described| *described != Description::default()),
        }
    }

    fn stored_clone(&self, note: &CloneNote) -> StoredClone {
        let source = note.source.as_ref().map(|source| self.place(source));
        StoredClone { location: self.place(&note.location), source, pending_since: note.pending_since }
    }

    fn database_in(&self, state: &CatalogState, name: &str) -> Result<Option<DatabaseEntry>> {
        let entry =
            |location, comment, properties| DatabaseEntry { name: name.to_owned(), location, comment, properties };
        if name == DEFAULT_DATABASE {
            return Ok(Some(entry(
                self.database_location(name)?,
                Some("default database".to_owned()),
                Properties::new(),
            )));
        }
        let Some(stored) = state.databases.get(name) else { return Ok(None) };
        Ok(Some(entry(self.locate(&stored.location)?, stored.comment.clone(), stored.properties.clone())))
    }
}

#[async_trait]
impl Catalog for Warehouse {
    fn through(&self, stores: &Stores) -> Result<Option<Arc<dyn Catalog>>> {
        if self.root.stores().has_options_of(stores) {
            return Ok(None);
        }
        let mut others = self.other_logins.lock().unwrap_or_else(PoisonError::into_inner);
        let found = match others.iter().position(|other| other.root.stores().has_options_of(stores)) {
            Some(at) => others.remove(at),
            None => Arc::new(Self::new(stores.open_later(self.root.location())?)),
        };
        others.insert(0, found.clone());
        others.truncate(LOGINS_KEPT);
        Ok(Some(found))
    }

    fn database_location(&self, name: &str) -> Result<Location> {
        match name {
            DEFAULT_DATABASE => Ok(self.root.location().clone()),
            _ => self.root.location().join(&format!("{name}.db")),
        }
    }

    async fn databases(&self) -> Result<Vec<String>> {
        let mut names: Vec<_> = self.journal.state().await?.databases.keys().cloned().collect();
        names.push(DEFAULT_DATABASE.to_owned());
        names.sort();
        Ok(names)
    }

    async fn database(&self, name: &str) -> Result<Option<DatabaseEntry>> {
        let state = if name == DEFAULT_DATABASE { Arc::default() } else { self.journal.state().await? };
        self.database_in(&state, name)
    }

    async fn create_database(&self, database: &DatabaseEntry, durability: Durability) -> Result<bool> {
        let DatabaseEntry { name, location, comment, properties } = database.clone();
        let stored = Arc::new(StoredDatabase { location: self.place(&location), comment, properties });
        let create = |state: &mut CatalogState| {
            let is_new = name != DEFAULT_DATABASE && !state.databases.contains_key(&name);
            state.databases.extend(is_new.then(|| (name.clone(), stored.clone())));
            Ok(is_new)
        };
        self.journal.edit(durability, create).await
    }

    async fn tables(&self, database: &str) -> Result<Vec<String>> {
        let is_named_here =
            |chore: &Chore| chore.table.database == database && matches!(chore.work, ChoreKind::Name { .. });
        Ok(self.settled(is_named_here).await?.tables_in(database))
    }

    async fn table(&self, id: &TableId) -> Result<Option<TableEntry>> {
        let state = self.settled(|chore| chore.table == *id && chore.precedes_reads()).await?;
        let Some(stored) = state.tables.get(&id.key()) else { return Ok(None) };
        Ok(Some(TableEntry {
            id: id.clone(),
            revision: Some(stored.revision.clone()),
            format: stored.format.clone(),
            location: self.locate(&stored.location)?,
            ownership: stored.ownership,
            described: stored.description.clone().unwrap_or_default(),
        }))
    }

    async fn revision(&self, id: &TableId) -> Result<Option<String>> {
        Ok(self.journal.state().await?.revision(id).map(str::to_owned))
    }

    async fn finish_pending(&self, id: &TableId) -> Result<()> {
        self.tidy(id).await.map(drop)
    }

    async fn home(&self, id: &TableId) -> Result<Location> {
        let state = self.tidy(id).await?;
        let database = self.database_in(&state, &id.database)?;
        let above = database.ok_or_else(|| changed(format!("the database {} was dropped", id.database)))?.location;
        let mut home = above.join(&id.name)?;
        let usual = self.place(&home);
        let state = self.settled(|chore| chore.takes_away(&usual) && home.local_path().is_some()).await?;
        for number in 2.. {
            if !is_occupied(&state, &self.place(&home), id) {
                break;
            }
            // No table's name has a hyphen.
            home = above.join(&format!("{}-{number}", id.name))?;
        }
        Ok(home)
    }

    async fn neighbours(&self, folder: &Location) -> Result<Neighbours> {
        let place = self.place(folder);
        let concerns =
            |chore: &Chore| chore.folder == place || matches!(&chore.work, ChoreKind::Move { to } if *to == place);
        self.neighbours_in(&*self.settled(concerns).await?, folder)
    }

    async fn neighbours_now(&self, folder: &Location) -> Result<Neighbours> {
        self.neighbours_in(&*self.journal.state().await?, folder)
    }

    async fn put_table(&self, table: &TableEntry, swap: Option<&str>, durability: Durability) -> Result<()> {
        let (stored, id) = (Arc::new(self.stored(table)), random_id());
        let put = |state: &mut CatalogState| {
            self.ensure_may_enter(state, table)?;
            state.tables.insert(table.id.key(), stored.clone());
            if table.format == "delta" {
                // A table that was there before its name may be another program's clone.
                let unknown = StoredClone { location: stored.location.clone(), source: None, pending_since: None };
                state.clones.entry(stored.location.key()).or_insert_with(|| Arc::new(unknown));
            }
            if let Some(family) = swap {
                state.add_chore(&id, &table.id, stored.location.clone(), ChoreKind::Swap { family: family.to_owned() });
            }
            Ok(())
        };
        self.journal.edit(durability, put).await
    }

    async fn reserve(&self, table: &TableEntry, table_id: &str, durability: Durability) -> Result<Reservation> {
        let (entry, reservation) = (self.stored(table), Reservation { id: random_id(), since: now_millis() });
        let work =
            ChoreKind::Name { entry: entry.clone(), replaces: table.revision.clone(), table_id: table_id.to_owned() };
        let reserve = |state: &mut CatalogState| {
            self.ensure_may_enter(state, table)?;
            state.add_chore(&reservation.id, &table.id, entry.location.clone(), work.clone());
            Ok(())
        };
        self.journal.edit(durability, reserve).await.map(|()| reservation)
    }

    async fn confirm(&self, reservation: Reservation, durability: Durability) -> Result<()> {
        let unknown = |problem: &str| {
            let message = format!("the table was written, and may or may not have got its name: {problem}");
            Error::new(Class::SILTSTONE_COMMIT_OUTCOME_UNKNOWN, message)
                .with_help("nothing was deleted. Look at SHOW TABLES before you run the statement again")
        };
        if now_millis() - reservation.since > PATIENCE_MILLIS / 2 {
            return Err(unknown("its commit took too long"));
        }
        let lost = self.give_name(&reservation.id, durability).await.map_err(|error| unknown(error.message()))?;
        let Some(chore) = lost else { return Ok(()) };
        let ChoreKind::Undo { table_id } = &chore.work else { return Ok(()) };
        match self.undo(&reservation.id, &chore, table_id, durability).await {
            Ok(true) => Err(changed(format!("the name {} was taken, or its database dropped", chore.table))),
            Ok(false) => Err(unknown("another statement took the name, and has used the folder")),
            Err(error) => Err(unknown(error.message())),
        }
    }

    async fn cancel(&self, reservation: Reservation, durability: Durability) -> Result<()> {
        self.cross_off(&reservation.id, durability).await
    }

    async fn rename(
        &self,
        old: &TableEntry,
        new: &TableEntry,
        seen: &Neighbours,
        durability: Durability,
    ) -> Result<Option<String>> {
        let (id, from, stored) = (random_id(), self.place(&old.location), Arc::new(self.stored(new)));
        let moves = old.location != new.location;
        let rename = |state: &mut CatalogState| {
            self.ensure_may_enter(state, old)?;
            if moves {
                self.ensure_no_newcomer(state, old, seen)?;
            }
            state.tables.remove(&old.id.key());
            self.ensure_may_enter(
                state,
                &TableEntry { ownership: if moves { new.ownership } else { Ownership::External }, ..new.clone() },
            )?;
            state.tables.insert(new.id.key(), stored.clone());
            if moves {
                state.add_chore(&id, &new.id, from.clone(), ChoreKind::Move { to: stored.location.clone() });
                state.move_clone(&from, &stored.location);
            }
            Ok(())
        };
        let leaving = Vec::from_iter(moves.then_some((id.clone(), self.folder(&from)?)));
        self.commit_departures(&leaving, durability, rename).await?;
        if !moves {
            return Ok(None);
        }
        let chore = Chore {
            table: new.id.clone(),
            folder: from,
            since: now_millis(),
            work: ChoreKind::Move { to: stored.location.clone() },
        };
        Ok(match self.move_folder(&id, &chore, durability).await {
            Ok(stayed) => stayed.map(|reason| format!("it stays at {}: {reason}", old.location)),
            Err(error) => Some(format!("its next use finishes the move: {}", error.message())),
        })
    }

    async fn drop_tables(
        &self,
        tables: &[(TableEntry, Option<Neighbours>)],
        database: Option<&str>,
        durability: Durability,
    ) -> Result<Option<String>> {
        self.drop_all(tables, &[], &[], database, durability).await
    }

    async fn drop_database(
        &self,
        database: &str,
        tables: &[(TableEntry, Option<Neighbours>)],
        views: &[ViewEntry],
        functions: &[FunctionEntry],
        durability: Durability,
    ) -> Result<Option<String>> {
        self.drop_all(tables, views, functions, Some(database), durability).await
    }

    async fn views(&self, database: &str) -> Result<Vec<String>> {
        Ok(self.journal.state().await?.views_in(database))
    }

    async fn view(&self, id: &TableId) -> Result<Option<ViewEntry>> {
        Ok(self.journal.state().await?.defined(id))
    }

    async fn exchange_view(
        &self,
        old: Option<&ViewEntry>,
        new: Option<&ViewEntry>,
        durability: Durability,
    ) -> Result<()> {
        self.journal.edit(durability, |state| state.exchange(old, new)).await
    }

    async fn functions(&self, database: &str) -> Result<Vec<String>> {
        Ok(self.journal.state().await?.functions_in(database))
    }

    async fn function(&self, id: &TableId) -> Result<Option<FunctionEntry>> {
        Ok(self.journal.state().await?.defined(id))
    }

    async fn exchange_function(
        &self,
        old: Option<&FunctionEntry>,
        new: Option<&FunctionEntry>,
        durability: Durability,
    ) -> Result<()> {
        self.journal.edit(durability, |state| state.exchange(old, new)).await
    }

    async fn note_clone(&self, note: &CloneNote, durability: Durability) -> Result<()> {
        let note = Arc::new(self.stored_clone(note));
        self.journal
            .edit(durability, |state| Ok(state.clones.insert(note.location.key(), note.clone())))
            .await
            .map(drop)
    }

    async fn correct_clones(&self, notes: &[(CloneNote, Option<CloneNote>)], durability: Durability) -> Result<()> {
        let correct = |state: &mut CatalogState| {
            for (old, new) in notes.iter().map(|(old, new)| (self.stored_clone(old), new)) {
                let key = old.location.key();
                if state.clones.get(&key).is_some_and(|now| **now == old) {
                    state.clones.remove(&key);
                    state.clones.extend(new.iter().map(|new| (key.clone(), Arc::new(self.stored_clone(new)))));
                }
            }
            Ok(())
        };
        self.journal.edit(durability, correct).await
    }
}
