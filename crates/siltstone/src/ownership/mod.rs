//! The one place that decides whether a folder may be taken over, emptied, moved or deleted.
//!
//! It looks above and below for other tables, on storage and in the catalog. It follows no links, and refuses when it
//! cannot tell.

pub(crate) mod clones;
mod plain_folder;

use std::sync::Arc;

pub(crate) use clones::CloneFinder;
pub(crate) use plain_folder::PlainFolder;
use siltstone_log::storage::FileInfo;
use siltstone_log::{Location, Storage};
use siltstone_rules::{Class, Error, Result};

use crate::catalog::{DELTA, Neighbours, Ownership, PARQUET, TableEntry, Tenant};
use crate::folders::{Contents, DELTA_LOG, delta_table_around, is_hidden, part_of_delta_table};
use crate::resolve::{Resolver, Target};

const IN_USE: Class = Class::SILTSTONE_FOLDER_IN_USE;

/// What a new table may find in its folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tolerance {
    Nothing,
    /// Neither a reader nor VACUUM touches those, and no DROP deletes a table without a name.
    HiddenFiles,
}

fn in_use(message: String, help: &str) -> Error {
    Error::new(IN_USE, format!("{message}; nothing was changed")).with_help(help)
}

fn shown(folder: &Location, path: &str) -> String {
    folder.join(path).map_or_else(|_| path.to_owned(), |place| place.to_string())
}

fn others<'a>(neighbours: &'a Neighbours, own: Option<&'a TableEntry>) -> impl Iterator<Item = &'a Tenant> {
    neighbours.tables.iter().filter(move |table| own.is_none_or(|own| own.id != table.id))
}

/// A new table takes its folder over: VACUUM deletes the files that it does not know, and DROP may delete them all.
pub(crate) async fn ensure_free(resolver: &Resolver, target: &Target, tolerance: Tolerance) -> Result<()> {
    let class = if target.format == DELTA {
        Class::DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION
    } else {
        Class::LOCATION_ALREADY_EXISTS
    };
    ensure_free_or(class, resolver, target, tolerance).await
}

/// The same for the folder that a renamed table moves to.
pub(crate) async fn ensure_may_move_to(resolver: &Resolver, target: &Target) -> Result<()> {
    ensure_free_or(Class::LOCATION_ALREADY_EXISTS, resolver, target, Tolerance::Nothing).await
}

pub(crate) async fn ensure_no_foreign_files(class: Class, folder: &Storage, tolerance: Tolerance) -> Result<()> {
    // Two listings, because one can show a rival's file and miss the marker that says whose it is.
    if first_foreign(&Contents::of(folder).await?, tolerance).is_some()
        && let Some(file) = first_foreign(&Contents::of(folder).await?, tolerance)
    {
        let message =
            format!("a table cannot be made at {}, which already holds files, such as {file}", folder.location());
        return Err(Error::new(class, message).with_help(
            "choose an empty folder. CONVERT TO DELTA makes a table of Parquet files, and CREATE TABLE ... LOCATION \
             without a query gives a name to a table that is there",
        ));
    }
    Ok(())
}

async fn ensure_free_or(class: Class, resolver: &Resolver, target: &Target, tolerance: Tolerance) -> Result<()> {
    let folder = resolver.handle(target).await?.folder;
    let neighbours = ensure_apart(resolver, target).await?;
    ensure_no_foreign_files(class, &folder, tolerance).await?;
    ensure_holds_no_tenant(target, &neighbours)
}

fn first_foreign(contents: &Contents, tolerance: Tolerance) -> Option<String> {
    let counts = |path: &&str| tolerance == Tolerance::Nothing || !path.split('/').any(is_hidden);
    let own_level = contents.tables().into_iter().find(|(folder, _)| folder.is_empty());
    contents.foreign().find(counts).or(own_level.map(|(_, sign)| sign)).map(str::to_owned)
}

/// A folder whose files are about to become a Delta table's must hold no other table.
pub(crate) async fn ensure_convertible(resolver: &Resolver, target: &Target) -> Result<()> {
    let as_parquet = Target { format: PARQUET.to_owned(), ..target.clone() };
    ensure_holds_no_tenant(target, &ensure_apart(resolver, &as_parquet).await?)
}

fn ensure_holds_no_tenant(target: &Target, neighbours: &Neighbours) -> Result<()> {
    let folder = target.location.real();
    let is_managed = target.ownership == Ownership::Managed;
    let is_inside = |table: &&Tenant| {
        table.location.relative_to(&folder).is_some()
            || (is_managed && table.location == folder && target.entry.is_none())
    };
    let table = others(neighbours, target.entry.as_ref()).find(is_inside).map(|table| format!("table {}", table.id));
    match table.or_else(|| neighbours.databases.first().map(|name| format!("database {name}"))) {
        Some(tenant) => Err(in_use(
            format!("{} cannot take over {}, where the {tenant} lies", target.label, target.location),
            "choose another name or LOCATION",
        )),
        None => Ok(()),
    }
}

/// The files of one table must not be taken for another's, by its readers or by its VACUUM.
pub(crate) async fn ensure_apart(resolver: &Resolver, target: &Target) -> Result<Neighbours> {
    let (folder, is_delta) = (target.location.real(), target.format == DELTA);
    let mut neighbours = resolver.catalogs.own.neighbours(&target.location).await?;
    let listed = neighbours_in_other_catalog(resolver, target).await?;
    let seen = delta_table_around(resolver.handle(target).await?.folder.stores(), &target.location).await?;
    let is_around = |table: &&Tenant| {
        table.format == DELTA && folder.relative_to(&table.location).is_some_and(|path| !path.split('/').any(is_hidden))
    };
    let around: Vec<Location> = listed.iter().filter(is_around).map(|table| table.location.clone()).collect();
    neighbours.tables.extend(listed);
    for table in seen.into_iter().chain(around) {
        // Our VACUUM leaves a Delta table inside another alone, but one in a partition's folder is a mistake.
        let is_in_partition = folder.relative_to(&table.real()).is_some_and(|path| path.contains('='));
        if !is_delta || is_in_partition {
            return Err(part_of_delta_table(&target.location, &table));
        }
    }
    let is_mixed = |table: &&Tenant| match folder.relative_to(&table.location) {
        Some(path) => table.format != target.format && table.format != DELTA && !path.split('/').any(is_hidden),
        None => table.format != target.format && table.location == folder,
    };
    let mixed = others(&neighbours, target.entry.as_ref()).find(is_mixed);
    match mixed {
        Some(Tenant { id, format, .. }) => Err(in_use(
            format!("{} belongs to the table {id}, which is stored as {format}", target.location),
            "choose another folder",
        )),
        None => Ok(neighbours),
    }
}

/// Those of a new external table in a Unity Catalog. The keys that it vends for a folder show nothing around it.
async fn neighbours_in_other_catalog(resolver: &Resolver, target: &Target) -> Result<Vec<Tenant>> {
    let Some(id) = target.new_name.as_ref().filter(|_| target.ownership == Ownership::External) else {
        return Ok(Vec::new());
    };
    let catalog = resolver.catalogs.of(id)?;
    if Arc::ptr_eq(&catalog, &resolver.catalogs.own) {
        return Ok(Vec::new());
    }
    Ok(catalog.neighbours(&target.location).await?.tables)
}

fn is_below(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

pub(crate) fn read_by_clone(label: &str, verb: &str, clone: &clones::ReadingClone) -> Error {
    if clone.is_being_made {
        let message =
            format!("{label} cannot be {verb}, because a shallow clone of it is being made at {}", clone.location);
        return in_use(message, "wait for its end, or for ten minutes if it was cut off");
    }
    let message = format!("{label} cannot be {verb}, because the shallow clone at {} reads its files", clone.location);
    in_use(message, "drop the clone first; CREATE TABLE ... AS SELECT makes a copy of it that needs no other table")
}

/// Whether a managed table's folder may go: to be `dropped`, or `renamed`. `together` are the tables that are dropped
/// with it, and `database` is the folder of a database that is.
///
/// Gives the neighbours that it found, or nothing if the folder is another managed table's too, and so stays.
pub(crate) async fn ensure_may_take_away(
    resolver: &Resolver,
    table: &TableEntry,
    verb: &str,
    together: &[TableEntry],
    database: Option<&Location>,
) -> Result<Option<Neighbours>> {
    let (folder, label) = (table.location.real(), table.id.to_string());
    let neighbours = resolver.catalogs.own.neighbours(&table.location).await?;
    let goes_too = |other: &Tenant| together.iter().any(|it| it.id == other.id);
    let is_twin = |other: &Tenant| other.location == folder && other.ownership == Ownership::Managed;
    if others(&neighbours, Some(table)).any(|other| is_twin(other) && !goes_too(other)) {
        return Ok(None);
    }
    let is_in_the_way =
        |other: &&Tenant| other.location.is_within(&folder) && !(goes_too(other) && other.location == folder);
    if let Some(Tenant { id, .. }) =
        others(&neighbours, Some(table)).filter(is_in_the_way).find(|it| it.location == folder)
    {
        let message = format!("{label} cannot be {verb}, because the table {id} is another name for its folder");
        return Err(in_use(message, &format!("run DROP TABLE {id} first, which deletes no file")));
    }
    let named = others(&neighbours, Some(table)).find(is_in_the_way).map(|other| format!("the table {}", other.id));
    let contents =
        Contents::of(&resolver.catalogs.of(&table.id)?.open(table, &resolver.env.stores).await?.folder).await?;
    let is_own = |(path, sign): &(&str, &str)| path.is_empty() && *sign == DELTA_LOG;
    let unnamed = contents.tables().into_iter().find(|found| !is_own(found));
    let tenant = named
        .or_else(|| neighbours.databases.first().map(|name| format!("the database {name}")))
        .or_else(|| unnamed.map(|(path, _)| format!("the table at {}", shown(&table.location, path))));
    if let Some(tenant) = tenant {
        let message = format!("{label} cannot be {verb}, because {tenant} lies in its folder");
        return Err(in_use(message, "drop that first, and move its files out of the folder or delete them"));
    }
    let is_erased = |clone: &clones::ReadingClone| {
        // A clone that is still being made cannot get its name in a database that has gone.
        (clone.is_being_made && database.is_some_and(|folder| clone.location.parent().as_ref() == Some(folder)))
            || together.iter().any(|it| it.location == clone.location && it.ownership == Ownership::Managed)
    };
    match CloneFinder::new(resolver).readers(&table.location, &neighbours).await?.iter().find(|clone| !is_erased(clone))
    {
        Some(clone) => Err(read_by_clone(&label, verb, clone)),
        None => Ok(Some(neighbours)),
    }
}

/// The files in a Delta table's folder that could be its data: nothing hidden, and nothing that another table has or
/// reads. Only those may VACUUM delete.
pub(crate) async fn collectable(
    resolver: &Resolver,
    folder: &Storage,
    mut contents: Contents,
) -> Result<Vec<FileInfo>> {
    let (real, neighbours) = (folder.location().real(), resolver.catalogs.own.neighbours(folder.location()).await?);
    let named = neighbours.tables.iter().filter_map(|table| table.location.relative_to(&real));
    let mut tables: Vec<_> =
        contents.tables().into_iter().map(|(table, _)| table).chain(named).map(str::to_owned).collect();
    tables.retain(|table| !table.is_empty());
    let clones = CloneFinder::new(resolver).readers(folder.location(), &neighbours).await?;
    let is_hidden = |name: &str| is_hidden(name) && name != "_change_data" && !name.contains('=');
    contents.files.retain(|file| {
        !file.path.split('/').any(is_hidden)
            && !tables.iter().any(|table| is_below(&file.path, table))
            && !clones.iter().any(|clone| clone.files.contains(&file.path))
            && folder.file(&file.path).is_ok_and(|file| file.is_reachable())
    });
    Ok(contents.files)
}
