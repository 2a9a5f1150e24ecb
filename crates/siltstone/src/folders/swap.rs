//! Exchanges the files of a folder as one step, though it has no log.
//!
//! The new files are hidden while they are written. One marker that lists the old files then commits the swap. Showing
//! the new files and deleting the old ones can be repeated, so whoever finds that marker does it before reading.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use siltstone_log::storage::{FileInfo, Lock, if_found, is_access_denied, sync_local};
use siltstone_log::{Durability, Storage};
use siltstone_rules::{Error, Result};

use super::marker::PREFIX;
use super::{Contents, Mark, Marker, partitioned_folders_above, split_path};

const FORMAT_VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Swap {
    format_version: u64,
    replaced: HashSet<OldFile>,
}

/// With its size and time, so that a later file of the same name is not taken for it.
#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
struct OldFile {
    path: String,
    size: u64,
    modified: i64,
}

impl OldFile {
    fn of(file: &FileInfo) -> Self {
        Self { path: file.path.clone(), size: file.size, modified: file.modified }
    }
}

/// Where new local files wait. Other readers skip it by its name. An upload cannot be moved, so it goes to its place.
pub(crate) fn aside(family: &str) -> String {
    format!("_temporary-{family}")
}

/// On disk, a table and its partitions share one lock.
fn locked_folder(folder: &Storage) -> Result<Storage> {
    match partitioned_folders_above(folder.location()).last().filter(|_| folder.as_file().is_local()) {
        Some(table) => folder.stores().open(&table),
        None => Ok(folder.clone()),
    }
}

/// Runs `work` while no other writer commits to the folder.
pub(crate) async fn in_turn<T, F: Future<Output = Result<T>>>(
    folder: &Storage,
    work: impl FnOnce(Arc<Lock>) -> F,
) -> Result<T> {
    let lock = Arc::new(locked_folder(folder)?.lock(PREFIX).await?);
    let result = work(lock.clone()).await;
    if let Some(lock) = Arc::into_inner(lock) {
        lock.release().await;
    }
    result
}

/// Keeps swaps out of a local folder while it is listed.
pub(crate) async fn lock_for_reading(folder: &Storage) -> Result<Lock> {
    locked_folder(folder)?.lock_for_reading().await
}

/// The markers among a folder's files, and in the folders of which it is a partition, each with its own folder.
pub(crate) async fn markers_around(folder: &Storage, files: &[FileInfo]) -> Result<Vec<(Storage, Marker)>> {
    let mut markers = Vec::new();
    for (file, marker) in files.iter().filter_map(|file| Some((file, Marker::at(&file.path)?))) {
        markers.push((folder.folder(split_path(&file.path).0)?, marker));
    }
    for above in partitioned_folders_above(folder.location()).collect::<Vec<_>>() {
        let above = folder.stores().open(&above)?;
        let files = above
            .list_here()
            .await
            .or_else(|error| if is_access_denied(&error) { Ok(Vec::new()) } else { Err(error) })?;
        markers.extend(files.iter().filter_map(|file| Some((above.clone(), Marker::at(&file.path)?))));
    }
    Ok(markers)
}

/// Writes the list of old files, as a swap that is `Committed`, or only `Prepared`.
pub(crate) async fn record(
    folder: &Storage,
    family: &str,
    mark: Mark,
    replaced: &[FileInfo],
    durability: Durability,
) -> Result<()> {
    let swap = Swap { format_version: FORMAT_VERSION, replaced: replaced.iter().map(OldFile::of).collect() };
    let marker = mark.file(folder, family)?;
    let recorded = async {
        marker.put(serde_json::to_vec(&swap).map_err(Error::wrap)?.into(), durability).await?;
        if durability == Durability::Synced { folder.sync(vec![marker.location.clone()]).await } else { Ok(()) }
    };
    match recorded.await {
        Err(error) if mark == Mark::Committed && !(marker.is_local() && matches!(marker.info().await, Ok(None))) => {
            Err(marker.outcome_unknown(&error))
        }
        other => other,
    }
}

/// Commits a prepared swap, if it is still there.
pub(crate) async fn commit_prepared(folder: &Storage, family: &str, durability: Durability) -> Result<()> {
    let prepared = Mark::Prepared.file(folder, family)?;
    let Some((swap, _)) = prepared.read().await? else { return Ok(()) };
    Mark::Committed.file(folder, family)?.put(swap, durability).await?;
    prepared.delete().await
}

/// Finishes the swap of a writer that may be dead, or may be at it too.
pub(crate) async fn help(folder: &Storage, family: &str, is_prepared: bool) -> Result<()> {
    let lock = if folder.as_file().is_local() { locked_folder(folder)?.lock(PREFIX).await? } else { Lock::default() };
    if is_prepared {
        commit_prepared(folder, family, Durability::Synced).await?;
    }
    finish(folder, family, Arc::new(lock), Durability::Synced).await.map_err(|error| {
        error.context(format!("a write to {} was cut off, and must be finished first", folder.location()))
    })
}

/// Shows the new files of a committed swap, and deletes the old ones.
pub(crate) async fn finish(folder: &Storage, family: &str, lock: Arc<Lock>, durability: Durability) -> Result<()> {
    let (committed, writing) = (Mark::Committed.file(folder, family)?, Mark::Writing.file(folder, family)?);
    let Some((text, _)) = committed.read().await? else { return Ok(()) };
    let swap = serde_json::from_slice::<Swap>(&text).ok().filter(|swap| swap.format_version <= FORMAT_VERSION);
    let swap = swap.ok_or_else(|| {
        Error::unsupported(format!("{committed} is damaged, or from a later Siltstone")).with_help("upgrade Siltstone")
    })?;
    if committed.is_local() {
        let (family, markers) = (family.to_owned(), [writing, committed].map(|file| file.location.name().to_owned()));
        // One piece of blocking work, which keeps its lock and goes on when the statement is interrupted.
        let work = move |root: &Path| {
            let _lock = lock;
            finish_on_disk(root, &family, &swap, durability)?;
            markers.iter().try_for_each(|name| if_found(fs::remove_file(root.join(name))).map(drop))
        };
        return folder.as_file().on_disk("exchange the files of", work).await;
    }
    writing.delete().await?;
    if !swap.replaced.is_empty() {
        folder.delete(&still_there(&swap, &Contents::of(folder).await?)).await?;
    }
    committed.delete().await
}

fn still_there(swap: &Swap, contents: &Contents) -> Vec<String> {
    contents.files.iter().map(OldFile::of).filter(|file| swap.replaced.contains(file)).map(|file| file.path).collect()
}

fn finish_on_disk(root: &Path, family: &str, swap: &Swap, durability: Durability) -> io::Result<()> {
    let (aside, mut changed) = (root.join(aside(family)), HashSet::new());
    let old = if swap.replaced.is_empty() { Vec::new() } else { still_there(swap, &Contents::on_disk(root)?) };
    for file in Contents::on_disk(&aside)?.files {
        let place = root.join(&file.path);
        place.parent().map_or(Ok(()), fs::create_dir_all)?;
        if_found(fs::rename(aside.join(&file.path), &place))?;
        changed.extend(place.ancestors().skip(1).take_while(|above| above.starts_with(root)).map(Path::to_owned));
    }
    for path in old.iter().map(|path| root.join(path)) {
        siltstone_log::storage::delete_local(root, &path)?;
        changed.extend(path.parent().map(Path::to_owned));
    }
    if durability == Durability::Synced {
        changed.iter().try_for_each(|folder| sync_local(folder))?;
    }
    if_found(fs::remove_dir_all(aside)).map(drop)
}

/// The folder as it is once the swaps that were cut off are finished. `lock` is the folder's, if the caller holds it.
pub(crate) async fn settled_contents(folder: &Storage, lock: Option<&Arc<Lock>>) -> Result<Contents> {
    let contents = Contents::of(folder).await?;
    let mut markers = markers_around(folder, &contents.files).await?;
    markers.retain(|(_, marker)| marker.mark == Mark::Committed);
    for (table, marker) in &markers {
        match lock {
            Some(lock) => finish(table, &marker.id, lock.clone(), Durability::Synced).await?,
            None => help(table, &marker.id, false).await?,
        }
    }
    if markers.is_empty() { Ok(contents) } else { Contents::of(folder).await }
}

/// Waits for the writer that is exchanging the folder's files, if there is one.
pub(crate) async fn await_swaps(folder: &Storage) -> Result<()> {
    match in_turn(folder, |lock| async move { settled_contents(folder, Some(&lock)).await.map(drop) }).await {
        // A login that may only read cannot take a bucket's lease.
        Err(error) if is_access_denied(&error) => Ok(()),
        other => other,
    }
}
