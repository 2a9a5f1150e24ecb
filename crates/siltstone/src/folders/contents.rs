//! What lies in a folder, and which Delta table it lies in.

use std::io;
use std::path::Path;

use futures::future::try_join_all;
use siltstone_log::storage::{FileInfo, describe_local, is_access_denied};
use siltstone_log::{DeltaLog, Location, Storage, Stores};
use siltstone_rules::{Class, Error, Result, Warnings};
use walkdir::WalkDir;

use super::marker::is_bookkeeping;
use super::{Marker, is_hidden, split_path};

pub(crate) const DELTA_LOG: &str = "_delta_log";
/// Where a Structured Streaming sink lists the files that count.
pub(crate) const SINK_LOG: &str = "_spark_metadata";
/// The folders that make the one above them a table of some kind, or a warehouse.
const SIGNS_OF_A_TABLE: [&str; 4] = [DELTA_LOG, SINK_LOG, ".hoodie", "_siltstone.catalog"];

/// Everything below a folder, hidden or not. No link is followed.
#[derive(Debug, Default)]
pub(crate) struct Contents {
    pub files: Vec<FileInfo>,
    /// Local links, and whatever else is neither a file nor a folder.
    pub links: Vec<String>,
    /// There an empty file may stand for a folder.
    is_in_bucket: bool,
}

impl Contents {
    pub async fn of(folder: &Storage) -> Result<Self> {
        match folder.as_file().is_local() {
            true => folder.as_file().on_disk("list", Self::on_disk).await,
            false => Ok(Self { files: folder.list_files(|_| false).await?, links: Vec::new(), is_in_bucket: true }),
        }
    }

    pub(super) fn on_disk(root: &Path) -> io::Result<Self> {
        let mut found = Self::default();
        for entry in WalkDir::new(root).min_depth(1).sort_by_file_name() {
            let (entry, metadata) = match entry.and_then(|entry| entry.metadata().map(|metadata| (entry, metadata))) {
                Err(error) if error.io_error().is_some_and(|cause| cause.kind() == io::ErrorKind::NotFound) => continue,
                other => other?,
            };
            let path = entry.path().strip_prefix(root).unwrap_or(entry.path()).to_string_lossy().into_owned();
            if metadata.is_file() {
                found.files.push(describe_local(path, &metadata));
            } else if !metadata.is_dir() {
                found.links.push(path);
            }
        }
        Ok(found)
    }

    fn markers(&self) -> Vec<Marker> {
        self.files.iter().filter_map(|file| Marker::at(&file.path)).collect()
    }

    /// The paths of all but what an unfinished statement of ours has left.
    pub fn foreign(&self) -> impl Iterator<Item = &str> {
        let markers = self.markers();
        let is_left_over = move |path: &str| {
            is_bookkeeping(path) || is_log_debris(path) || markers.iter().any(|marker| marker.hides(path))
        };
        let files = self.files.iter().filter(|file| file.size > 0 || !self.is_in_bucket);
        let files = files.map(|file| file.path.as_str()).filter(move |path| !is_left_over(path));
        files.chain(self.links.iter().map(String::as_str))
    }

    /// The files that a reader of plain files could take for data.
    pub fn visible(&self) -> Vec<FileInfo> {
        let markers = self.markers();
        let is_visible =
            |file: &&FileInfo| !file.path.split('/').any(is_hidden) && !markers.iter().any(|it| it.hides(&file.path));
        self.files.iter().filter(is_visible).cloned().collect()
    }

    /// The folder of each table, with the name of what shows it. The folder itself is the empty path.
    pub fn tables(&self) -> Vec<(&str, &'static str)> {
        let paths = self.files.iter().filter(|file| file.size > 0 || !self.is_in_bucket).map(|file| &file.path);
        let paths = paths.filter(|path| !is_log_debris(path)).chain(&self.links);
        let mut tables: Vec<_> = paths.filter_map(|path| table_of(path)).collect();
        tables.dedup();
        tables
    }
}

fn table_of(path: &str) -> Option<(&str, &'static str)> {
    let starts = std::iter::once(0).chain(path.match_indices('/').map(|(slash, _)| slash + 1));
    starts.zip(path.split('/')).find_map(|(start, name)| {
        let sign = SIGNS_OF_A_TABLE.into_iter().find(|sign| *sign == name)?;
        Some((&path[..start.saturating_sub(1)], sign))
    })
}

/// What a log can hold without a commit: a staged file, or the checksum of a commit that has gone.
fn is_log_debris(path: &str) -> bool {
    matches!(split_path(path), (DELTA_LOG, name) if name.ends_with(".tmp") || name.ends_with(".crc"))
}

/// The folders of which this one is a `column=value` partition, innermost first.
pub(crate) fn partitioned_folders_above(folder: &Location) -> impl Iterator<Item = Location> {
    let above = |folder: &Location| folder.parent().filter(|_| folder.name().contains('='));
    std::iter::successors(above(folder), above)
}

/// The Delta table whose folder this is, or that could have data files here.
///
/// A login may be confined to its own folders. That is an error only where this one is named like a partition.
pub(crate) async fn delta_table_around(stores: &Stores, folder: &Location) -> Result<Option<Location>> {
    // A table keeps nothing in a hidden folder, but for its change feed.
    let above =
        |folder: &Location| folder.parent().filter(|_| !is_hidden(folder.name()) || folder.name() == "_change_data");
    let (real, must_tell) = (folder.real(), partitioned_folders_above(folder).collect::<Vec<_>>());
    let mut candidates: Vec<_> = std::iter::successors(Some(folder.clone()), above).collect();
    if real != *folder {
        candidates.extend(std::iter::successors(Some(real), above));
    }
    let look = async |candidate: &Location| match DeltaLog::new(stores.open(candidate)?, Warnings::default())?
        .exists()
        .await
    {
        Err(error) if is_access_denied(&error) && candidate != folder && !must_tell.contains(candidate) => Ok(false),
        found => found.map_err(|error| error.context(format!("cannot tell whether {folder} is part of a table"))),
    };
    let mut looks = Vec::new();
    for candidate in &candidates {
        looks.push(look(candidate));
    }
    let found = try_join_all(looks).await?;
    Ok(candidates.iter().zip(found).find_map(|(candidate, is_table)| is_table.then(|| candidate.clone())))
}

/// A Delta table's folder also holds the files of its old versions, so its rows are not those of its files.
pub(crate) fn part_of_delta_table(place: &Location, table: &Location) -> Error {
    let what = if place == table { "a Delta table".to_owned() } else { format!("part of the Delta table {table}") };
    Error::new(Class::DELTA_INVALID_FORMAT, format!("{place} is {what}, and cannot be used as a folder of plain files"))
        .with_help(format!(
            "use the format delta, as in delta.`{table}`, or the table's name if a catalog manages it; WHERE or \
             replaceWhere picks a partition"
        ))
}
