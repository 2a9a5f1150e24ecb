//! What a session asks of a catalog.

use std::sync::Arc;

use async_trait::async_trait;
use siltstone_log::{Durability, Location, Stores, TableHandle};
use siltstone_rules::{Error, Properties, Result};

use super::{
    CloneNote, DatabaseEntry, FunctionEntry, Neighbours, Ownership, Reservation, SESSION_CATALOG, TableEntry, TableId,
    ViewEntry, changed, valid_name,
};

/// A store of names, which several processes may use at once.
///
/// Four methods make a catalog whose tables can be read and written. One that leaves out the others refuses to create,
/// rename or drop anything.
///
/// Each change happens whole or not at all, also if its process dies. One that was decided on an entry which has
/// changed since fails with `SILTSTONE_CATALOG_CHANGED`, and its statement is then run again.
#[async_trait]
#[allow(unused_variables)]
pub trait Catalog: Send + Sync {
    /// The names, sorted. A session starts in the database `default`.
    async fn databases(&self) -> Result<Vec<String>>;

    /// The database of this name, which is in lower case.
    async fn database(&self, name: &str) -> Result<Option<DatabaseEntry>>;

    /// The names of the tables in a database, sorted.
    async fn tables(&self, database: &str) -> Result<Vec<String>>;

    /// The entry, once its folder is as the entry says. That may wait for the folder's lock.
    async fn table(&self, id: &TableId) -> Result<Option<TableEntry>>;

    /// The first part of its tables' names.
    fn name(&self) -> &str {
        SESSION_CATALOG
    }

    /// The name of a `table` or a `database` as it is kept, or the refusal of one that it cannot have.
    fn valid_name(&self, name: &str, what: &str) -> Result<String> {
        valid_name(name, what)
    }

    /// A folder as it is kept, such as `s3://` for `s3a://`, or the refusal of one that no table of its can have.
    fn spelling(&self, location: &Location) -> Result<Location> {
        Ok(location.clone())
    }

    /// How the table is read and committed to. [`Stores::with_credentials`] gives it a login of its own. A statement
    /// may ask several times.
    async fn open(&self, table: &TableEntry, stores: &Stores) -> Result<TableHandle> {
        stores.open(&table.location).map(TableHandle::new)
    }

    /// For a catalog that lies on storage itself: the same catalog, as a statement with these stores reaches it.
    #[doc(hidden)]
    fn through(&self, stores: &Stores) -> Result<Option<Arc<dyn Catalog>>> {
        Ok(None)
    }

    /// Of the entry as it is now. It waits for no lock.
    async fn revision(&self, id: &TableId) -> Result<Option<String>> {
        Ok(self.table(id).await?.and_then(|entry| entry.revision))
    }

    /// What the catalog knows to lie in, around or behind a folder. Tables that storage shows are found without it.
    async fn neighbours(&self, folder: &Location) -> Result<Neighbours> {
        Ok(Neighbours::default())
    }

    /// As they are now. It waits for no lock.
    async fn neighbours_now(&self, folder: &Location) -> Result<Neighbours> {
        self.neighbours(folder).await
    }

    /// Finishes what statements that were cut off have left undone, above all for this name.
    async fn finish_pending(&self, id: &TableId) -> Result<()> {
        Ok(())
    }

    /// The folder for a database that is given none.
    fn database_location(&self, name: &str) -> Result<Location> {
        cannot(self.name(), "create a database")
    }

    /// False if the name is taken. Of two that try at once, one succeeds.
    async fn create_database(&self, database: &DatabaseEntry, durability: Durability) -> Result<bool> {
        cannot(self.name(), "create a database")
    }

    /// The folder for a new managed table: that of its name, unless a renamed or dropped table still has it.
    async fn home(&self, id: &TableId) -> Result<Location> {
        cannot(self.name(), "create a table")
    }

    /// Whether a managed table's folder has the table's name, and so moves when that changes.
    fn names_folders(&self) -> bool {
        true
    }

    /// Refuses a new table of a kind that it cannot have, before anything is planned for it.
    fn ensure_can_create(&self, format: &str, ownership: Ownership) -> Result<()> {
        Ok(())
    }

    /// Like [`open`](Self::open), for the folder of a table that is yet to get this name.
    async fn open_new(&self, id: &TableId, location: &Location, stores: &Stores) -> Result<TableHandle> {
        stores.open(location).map(TableHandle::new)
    }

    /// The properties that a managed table must be defined with, whether it is there or has just been given a home.
    async fn required_properties(&self, id: &TableId) -> Result<Properties> {
        Ok(Properties::new())
    }

    /// Refuses to change an entry in place, if it cannot.
    fn ensure_can_alter_entries(&self) -> Result<()> {
        Ok(())
    }

    /// Makes or replaces an entry, and with it commits the prepared swap of Parquet files that has this family.
    async fn put_table(&self, table: &TableEntry, swap: Option<&str>, durability: Durability) -> Result<()> {
        cannot(self.name(), "create or change an entry")
    }

    /// From now on, the name has this entry as soon as the Delta table with this id is in the entry's folder.
    async fn reserve(&self, table: &TableEntry, table_id: &str, durability: Durability) -> Result<Reservation> {
        cannot(self.name(), "create a table")
    }

    /// After the table's first commit. If the name has gone to another meanwhile, that commit is taken back.
    async fn confirm(&self, reservation: Reservation, durability: Durability) -> Result<()> {
        Ok(())
    }

    /// After a first commit that was not made.
    async fn cancel(&self, reservation: Reservation, durability: Durability) -> Result<()> {
        Ok(())
    }

    /// Renames, and moves the folder if the two entries' differ. Gives what went wrong after the commit, in words.
    async fn rename(
        &self,
        old: &TableEntry,
        new: &TableEntry,
        seen: &Neighbours,
        durability: Durability,
    ) -> Result<Option<String>> {
        cannot(self.name(), "rename a table")
    }

    /// Drops the tables, and the database that has just those. The folder of each that comes with its neighbours is
    /// deleted. Gives what went wrong after the commit, in words.
    async fn drop_tables(
        &self,
        tables: &[(TableEntry, Option<Neighbours>)],
        database: Option<&str>,
        durability: Durability,
    ) -> Result<Option<String>> {
        cannot(self.name(), "drop anything")
    }

    /// Like [`drop_tables`](Self::drop_tables), for a database that has just those tables, views and functions.
    async fn drop_database(
        &self,
        database: &str,
        tables: &[(TableEntry, Option<Neighbours>)],
        views: &[ViewEntry],
        functions: &[FunctionEntry],
        durability: Durability,
    ) -> Result<Option<String>> {
        match (views, functions) {
            ([], []) => self.drop_tables(tables, Some(database), durability).await,
            _ => cannot(self.name(), "drop a database that has views or functions"),
        }
    }

    /// The names of the views in a database, sorted.
    async fn views(&self, database: &str) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The view of this name. It is asked for only where no table has the name.
    async fn view(&self, id: &TableId) -> Result<Option<ViewEntry>> {
        Ok(None)
    }

    /// Removes one view and adds another, as one step. So it creates, replaces, renames or drops a view.
    async fn exchange_view(
        &self,
        old: Option<&ViewEntry>,
        new: Option<&ViewEntry>,
        durability: Durability,
    ) -> Result<()> {
        cannot(self.name(), "store a view")
    }

    /// The names of the SQL functions in a database, sorted.
    async fn functions(&self, database: &str) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The SQL function of this name. It is asked for only where no built-in or temporary one has the name.
    async fn function(&self, id: &TableId) -> Result<Option<FunctionEntry>> {
        Ok(None)
    }

    /// Removes one function and adds another, as one step. So it creates, replaces or drops a function.
    async fn exchange_function(
        &self,
        old: Option<&FunctionEntry>,
        new: Option<&FunctionEntry>,
        durability: Durability,
    ) -> Result<()> {
        cannot(self.name(), "store a function")
    }

    /// Remembers a shallow clone, so that it is among its source's [`neighbours`](Self::neighbours).
    async fn note_clone(&self, note: &CloneNote, durability: Durability) -> Result<()> {
        cannot(self.name(), "keep track of a shallow clone")
    }

    /// Replaces each note that is still as the first of a pair by the second, or by none.
    async fn correct_clones(&self, notes: &[(CloneNote, Option<CloneNote>)], durability: Durability) -> Result<()> {
        Ok(())
    }
}

fn cannot<T>(catalog: &str, what: &str) -> Result<T> {
    Err(Error::unsupported(format!("the catalog {catalog} cannot {what}")))
}

/// Refuses to go on with a name whose entry is no longer the one that was read.
pub(crate) async fn ensure_unchanged(catalog: &dyn Catalog, id: &TableId, revision: Option<&str>) -> Result<()> {
    match catalog.revision(id).await?.as_deref() == revision {
        true => Ok(()),
        false => Err(changed(format!("the table {id} was created, dropped, renamed or altered"))),
    }
}
