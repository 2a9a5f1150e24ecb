//! The one place that decides whether a folder may be taken over, emptied, moved or deleted.
//!
//! It looks above and below for other tables, on storage and in the catalog. It follows no links, and refuses when it
//! cannot tell.

use futures::{StreamExt, TryStreamExt, stream};
use siltstone_log::storage::{FileInfo, REQUESTS_AT_ONCE};
use siltstone_log::{Location, Storage};
use siltstone_rules::{Error, Result};

use crate::catalog::{Neighbours, Ownership, TableEntry, Tenant};
use crate::clones;
use crate::delta::DELTA;
use crate::folders::{Contents, DELTA_LOG, SINK_LOG, delta_table_around, is_hidden, split_path};
use crate::resolve::Target;
use crate::run::Run;

const IN_USE: &str = "SILTSTONE_FOLDER_IN_USE";
const PARQUET_MAGIC: &[u8] = b"PAR1";

/// What a new table may find in its folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tolerance {
    Nothing,
    /// Neither a reader nor VACUUM touches those, and no DROP deletes a table without a name.
    HiddenFiles,
}

fn in_use(message: String, help: &str) -> Error {
    Error::refused(IN_USE, format!("{message}; nothing was changed")).with_help(help)
}

fn shown(folder: &Location, path: &str) -> String {
    folder.join(path).map_or_else(|_| path.to_owned(), |place| place.to_string())
}

fn others<'a>(neighbours: &'a Neighbours, own: Option<&'a TableEntry>) -> impl Iterator<Item = &'a Tenant> {
    neighbours.tables.iter().filter(move |table| own.is_none_or(|own| own.id != table.id))
}

/// A new table takes its folder over: VACUUM deletes the files that it does not know, and DROP may delete them all.
pub(crate) async fn ensure_free(run: &Run, target: &Target, tolerance: Tolerance) -> Result<()> {
    let (folder, label) = (run.stores().open(&target.location)?, &target.label);
    let neighbours = ensure_apart(run, target).await?;
    // Two listings, because one can show a rival's file and miss the marker that says whose it is.
    if first_foreign(&Contents::of(&folder).await?, tolerance).is_some()
        && let Some(file) = first_foreign(&Contents::of(&folder).await?, tolerance)
    {
        let class = if target.format == DELTA {
            "DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION"
        } else {
            "LOCATION_ALREADY_EXISTS"
        };
        let message =
            format!("{label} cannot get the folder {}, which already holds files, such as {file}", target.location);
        return Err(Error::refused(class, message).with_help(
            "choose an empty folder. CONVERT TO DELTA makes a table of Parquet files, and CREATE TABLE ... LOCATION \
             without a query gives a name to a table that is there",
        ));
    }
    ensure_holds_no_tenant(target, &neighbours)
}

fn first_foreign(contents: &Contents, tolerance: Tolerance) -> Option<String> {
    let counts = |path: &&str| tolerance == Tolerance::Nothing || !path.split('/').any(is_hidden);
    let own_level = contents.tables().into_iter().find(|(folder, _)| folder.is_empty());
    contents.foreign().find(counts).or(own_level.map(|(_, sign)| sign)).map(str::to_owned)
}

/// A folder whose files are about to become a Delta table's must hold no other table.
pub(crate) async fn ensure_convertible(run: &Run, target: &Target) -> Result<()> {
    let as_parquet = Target { format: crate::files::PARQUET.to_owned(), ..target.clone() };
    ensure_holds_no_tenant(target, &ensure_apart(run, &as_parquet).await?)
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
pub(crate) async fn ensure_apart(run: &Run, target: &Target) -> Result<Neighbours> {
    let (folder, is_delta) = (target.location.real(), target.format == DELTA);
    let neighbours = run.catalog().neighbours(&target.location).await?;
    if let Some(table) = delta_table_around(run.stores(), &target.location).await? {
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
    match others(&neighbours, target.entry.as_ref()).find(is_mixed) {
        Some(Tenant { id, format, .. }) => Err(in_use(
            format!("{} belongs to the table {id}, which is stored as {format}", target.location),
            "choose another folder",
        )),
        None => Ok(neighbours.clone()),
    }
}

/// A Delta table's folder also holds the files of its old versions, so its rows are not those of its files.
pub(crate) fn part_of_delta_table(place: &Location, table: &Location) -> Error {
    let what = if place == table { "a Delta table".to_owned() } else { format!("part of the Delta table {table}") };
    Error::refused("DELTA_INVALID_FORMAT", format!("{place} is {what}, and cannot be used as a folder of plain files"))
        .with_help(format!("use the format delta, as in delta.`{table}`; WHERE or replaceWhere picks a partition"))
}

/// What a write of Parquet files may delete. It is worked out before the folder's lock is taken.
pub(crate) struct PlainFolder<'a> {
    target: &'a Target,
    folder: Storage,
    neighbours: Neighbours,
    clones: Vec<clones::Reader>,
}

impl<'a> PlainFolder<'a> {
    pub async fn open(run: &Run, target: &'a Target, may_delete: bool) -> Result<Self> {
        let neighbours = ensure_apart(run, target).await?;
        let clones = if may_delete { clones::readers(run, &target.location, &neighbours).await? } else { Vec::new() };
        Ok(Self { target, folder: run.stores().open(&target.location)?, neighbours, clones })
    }

    /// New files must land in this folder, and count there.
    pub fn ensure_may_add(&self, contents: &Contents, new: &[String]) -> Result<()> {
        let folder = &self.target.location;
        let holds_new = |above: &str| above.is_empty() || new.iter().any(|path| is_below(path, above));
        match contents.tables().into_iter().find(|(above, _)| holds_new(above)) {
            Some((table, DELTA_LOG)) => return Err(part_of_delta_table(&folder.join(table)?, &folder.join(table)?)),
            Some((table, sign)) => {
                let owner = if sign == SINK_LOG {
                    "the output of a stream, which lists its own files"
                } else {
                    "another program's"
                };
                return Err(in_use(
                    format!("{} is {owner}: it has {sign}", shown(folder, table)),
                    "write to another folder",
                ));
            }
            None => {}
        }
        contents.links.iter().find(|link| holds_new(link)).map_or(Ok(()), |link| Err(self.through_link(link)))
    }

    /// `is_whole` says that no old row may stay.
    pub async fn ensure_may_delete(&self, contents: &Contents, doomed: &[FileInfo], is_whole: bool) -> Result<()> {
        let (folder, real) = (&self.target.location, self.target.location.real());
        let is_visible = |path: &&str| !path.split('/').any(is_hidden);
        if let Some(link) = contents.links.iter().map(String::as_str).find(is_visible) {
            return Err(self.through_link(link));
        }
        let named =
            others(&self.neighbours, self.target.entry.as_ref()).filter_map(|it| it.location.relative_to(&real));
        let mut tables = contents.tables().into_iter().map(|(table, _)| table).chain(named).filter(is_visible);
        if let Some(table) = tables.find(|table| is_whole || doomed.iter().any(|file| is_below(&file.path, table))) {
            let message =
                format!("{folder} cannot be overwritten, because another table lies at {}", shown(folder, table));
            return Err(in_use(message, "write to a folder of its own"));
        }
        if let Some(clone) = self.clones.iter().find(|clone| doomed.iter().any(|file| clone.files.contains(&file.path)))
        {
            return Err(read_by_clone(&self.target.label, "overwritten", clone));
        }
        let is_in_plain_folder =
            |file: &&FileInfo| split_path(&file.path).0.split('/').any(|it| !it.is_empty() && !it.contains('='));
        let mut foreign = doomed.iter().find(is_in_plain_folder).map(|file| file.path.clone());
        if foreign.is_none() {
            foreign = self.first_not_parquet(doomed).await?;
        }
        foreign.map_or(Ok(()), |file| {
            let message =
                format!("{folder} cannot be overwritten, because it holds {file}, which is none of its Parquet files");
            Err(in_use(message, "move that away or delete it, or write to another folder"))
        })
    }

    fn through_link(&self, link: &str) -> Error {
        let message =
            format!("{} is a link, and what it leads to may be another's", shown(&self.target.location, link));
        in_use(message, "remove the link, or write to the folder that it leads to")
    }

    /// Hive and others give Parquet files no extension.
    async fn first_not_parquet(&self, files: &[FileInfo]) -> Result<Option<String>> {
        let mut looks = Vec::new();
        for info in files.iter().filter(|file| file.size > 0 && !file.path.ends_with(".parquet")) {
            let (file, path) = (self.folder.file(&info.path)?, info.path.clone());
            looks
                .push(async move { file.read_range(0..4).await.map(|start| (start != PARQUET_MAGIC).then_some(path)) });
        }
        let found: Vec<_> = stream::iter(looks).buffered(REQUESTS_AT_ONCE).boxed().try_collect().await?;
        Ok(found.into_iter().flatten().next())
    }
}

fn is_below(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

fn read_by_clone(label: &str, verb: &str, clone: &clones::Reader) -> Error {
    let message = format!("{label} cannot be {verb}, because the shallow clone at {} reads its files", clone.location);
    in_use(message, "drop the clone first; CREATE TABLE ... AS SELECT makes a copy of it that needs no other table")
}

/// Whether a managed table's folder may go: to be `dropped`, or `renamed`. `together` are the tables that are dropped
/// with it. Gives the neighbours that it found, or nothing if the folder is another managed table's too, and so stays.
pub(crate) async fn ensure_may_take_away(
    run: &Run,
    table: &TableEntry,
    verb: &str,
    together: &[TableEntry],
) -> Result<Option<Neighbours>> {
    let (folder, label) = (table.location.real(), table.id.to_string());
    let neighbours = run.catalog().neighbours(&table.location).await?;
    let goes_too = |other: &Tenant| together.iter().any(|it| it.id == other.id);
    let is_twin = |other: &Tenant| other.location == folder && other.ownership == Ownership::Managed;
    if others(&neighbours, Some(table)).any(|other| is_twin(other) && !goes_too(other)) {
        return Ok(None);
    }
    let is_in_the_way =
        |other: &&Tenant| other.location.is_within(&folder) && !(goes_too(other) && other.location == folder);
    let named = others(&neighbours, Some(table)).find(is_in_the_way).map(|other| format!("the table {}", other.id));
    let contents = Contents::of(&run.stores().open(&table.location)?).await?;
    let is_own = |(path, sign): &(&str, &str)| path.is_empty() && *sign == DELTA_LOG;
    let unnamed = contents.tables().into_iter().find(|found| !is_own(found));
    let tenant = named
        .or_else(|| neighbours.databases.first().map(|name| format!("the database {name}")))
        .or_else(|| unnamed.map(|(path, _)| format!("the table at {}", shown(&table.location, path))));
    if let Some(tenant) = tenant {
        let message = format!("{label} cannot be {verb}, because {tenant} lies in its folder");
        return Err(in_use(message, "drop that first, and move its files out of the folder or delete them"));
    }
    let is_erased = |clone: &clones::Reader| {
        together.iter().any(|it| it.location == clone.location && it.ownership == Ownership::Managed)
    };
    match clones::readers(run, &table.location, &neighbours).await?.iter().find(|clone| !is_erased(clone)) {
        Some(clone) => Err(read_by_clone(&label, verb, clone)),
        None => Ok(Some(neighbours)),
    }
}

/// The files in a Delta table's folder that could be its data: nothing hidden, and nothing that another table has or
/// reads. Only those may VACUUM delete.
pub(crate) async fn collectable(run: &Run, folder: &Storage, mut contents: Contents) -> Result<Vec<FileInfo>> {
    let (real, neighbours) = (folder.location().real(), run.catalog().neighbours(folder.location()).await?);
    let named = neighbours.tables.iter().filter_map(|table| table.location.relative_to(&real));
    let mut tables: Vec<_> =
        contents.tables().into_iter().map(|(table, _)| table).chain(named).map(str::to_owned).collect();
    tables.retain(|table| !table.is_empty());
    let clones = clones::readers(run, folder.location(), &neighbours).await?;
    let is_hidden = |name: &str| is_hidden(name) && name != "_change_data" && !name.contains('=');
    contents.files.retain(|file| {
        !file.path.split('/').any(is_hidden)
            && !tables.iter().any(|table| is_below(&file.path, table))
            && !clones.iter().any(|clone| clone.files.contains(&file.path))
            && folder.file(&file.path).is_ok_and(|file| file.is_reachable())
    });
    Ok(contents.files)
}
