//! Moves or erases a managed table's folder, after the catalog has committed its rename or its drop.
//!
//! The statement marks the folder before that commit. Only a folder with that mark is touched, so a process that
//! repeats the work late cannot harm the next table in the same place.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use bytes::Bytes;
use siltstone_log::storage::{Lock, if_found, sync_local};
use siltstone_log::{Durability, Storage};
use siltstone_rules::{Class, Error, ErrorKind, Result};
use walkdir::WalkDir;

use super::marker::PREFIX;
use super::{Contents, DELTA_LOG, Mark, Marker};

/// Writers that have not yet noticed the end of their table can add a file while the others are removed.
const ROUNDS: u32 = 100;
const PAUSE: Duration = Duration::from_millis(50);

pub(crate) async fn announce(folder: &Storage, id: &str, durability: Durability) -> Result<()> {
    let marker = Mark::Leaving.file(folder, id)?;
    marker.put(Bytes::new(), durability).await?;
    if durability == Durability::Synced { folder.sync(vec![marker.location]).await } else { Ok(()) }
}

/// For a statement that did not commit. If the mark stays, it means nothing.
pub(crate) async fn call_off(folder: &Storage, id: &str) {
    if let Ok(marker) = Mark::Leaving.file(folder, id)
        && marker.delete().await.is_ok()
        && let Some(path) = folder.location().local_path()
    {
        // Announcing makes the folder again if a rival had just taken it away.
        drop(fs::remove_dir(path));
    }
}

/// The lock of a local folder that has not left yet.
pub(crate) async fn lock_if_there(folder: &Storage, id: &str) -> Result<Option<Lock>> {
    let lock = folder.lock(PREFIX).await?;
    Ok(Mark::Leaving.file(folder, id)?.info().await?.map(|_| lock))
}

/// Runs a commit to a bucket under a marker, by which a DROP knows to keep the next table out of the folder.
///
/// The commit looks for its predecessor after the marker is there, and a DROP lists the folder after the log has gone.
/// So one of the two always sees the other.
pub(crate) async fn while_sending<T>(folder: &Storage, commit: impl Future<Output = Result<T>>) -> Result<T> {
    let marker = Mark::Sending.file(folder, &uuid::Uuid::new_v4().to_string())?;
    marker.put(Bytes::new(), Durability::Buffered).await?;
    let result = commit.await;
    if !result.as_ref().is_err_and(|error| error.kind() == ErrorKind::OutcomeUnknown) {
        // If it stays, it runs out, and VACUUM deletes it.
        drop(marker.delete().await);
    }
    result
}

/// Moves a local folder, whose lock the caller holds.
pub(crate) async fn relocate(from: &Storage, to: &Storage, id: &str, durability: Durability) -> Result<()> {
    let target = to.location().local_path().ok_or_else(|| Error::internal("a folder was moved into a bucket"))?;
    let is_rivals = |path: &String| Marker::at(path).is_some_and(|it| it.mark == Mark::Leaving && it.id != id);
    from.delete(&from.list_here().await?.into_iter().map(|file| file.path).filter(is_rivals).collect::<Vec<_>>())
        .await?;
    let work = move |source: &Path| {
        let mut moved = Ok(());
        for _ in 0..ROUNDS {
            target.parent().map_or(Ok(()), fs::create_dir_all)?;
            moved = fs::rename(source, &target);
            if !moved.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::DirectoryNotEmpty) {
                break;
            }
            if !evict(&target)? {
                std::thread::sleep(PAUSE);
            }
        }
        moved?;
        if durability == Durability::Synced {
            // The move has happened, and the catalog must not be told otherwise.
            [source, &target].into_iter().filter_map(Path::parent).for_each(|above| drop(sync_local(above)));
        }
        Ok(())
    };
    from.as_file().on_disk("move", work).await
}

/// Clears a folder of what creators that lost its name have written, unless it holds anything else.
fn evict(folder: &Path) -> io::Result<bool> {
    let mut contents = Contents::on_disk(folder)?;
    if contents.foreign().next().is_some() {
        return Ok(false);
    }
    // Without its marker a writer cannot commit.
    contents.files.sort_by_key(|file| Marker::at(&file.path).is_none());
    contents.files.iter().try_for_each(|file| if_found(fs::remove_file(folder.join(&file.path))).map(drop))?;
    WalkDir::new(folder)
        .contents_first(true)
        .into_iter()
        .flatten()
        .for_each(|entry| drop(fs::remove_dir(entry.path())));
    Ok(true)
}

/// Deletes the folder and everything in it. No link is followed. Gives the time at which the last writer began
/// whose requests may still arrive.
pub(crate) async fn erase(folder: &Storage, id: &str) -> Result<Option<i64>> {
    if !folder.as_file().is_local() {
        return erase_in_bucket(folder, id).await;
    }
    let (lock, marker) = (lock_if_there(folder, id).await?, Marker { id: id.to_owned(), mark: Mark::Leaving });
    let work = move |path: &Path| {
        // Moving it away ends the table for all its writers at once, and frees its place.
        let rubbish = path.with_file_name(format!("{PREFIX}{}.dropped", marker.id));
        if let Some(_lock) = lock {
            fs::rename(path, &rubbish)?;
        }
        // The folder may be a link, whose target stays.
        if_found(fs::remove_file(rubbish.join(marker.to_string())))?;
        let mut tries = (0..ROUNDS).map(|_| if_found(fs::remove_dir_all(&rubbish)).map(drop));
        tries.find(Result::is_ok).unwrap_or_else(|| fs::remove_dir_all(&rubbish))
    };
    folder.as_file().on_disk("delete", work).await.map(|()| None)
}

async fn erase_in_bucket(folder: &Storage, id: &str) -> Result<Option<i64>> {
    let marker = Marker { id: id.to_owned(), mark: Mark::Leaving }.to_string();
    // An empty file that stands for a folder ends in a slash, which no request can name. It is tried once.
    let (mut tried, mut last_sender) = (HashSet::new(), None);
    for _ in 0..ROUNDS {
        let files = Contents::of(folder).await?.files;
        let senders = files.iter().filter(|file| Marker::at(&file.path).is_some_and(|it| it.mark == Mark::Sending));
        last_sender = last_sender.max(senders.map(|file| file.modified).max());
        if files.iter().all(|file| file.path != marker) {
            return Ok(last_sender);
        }
        let mut paths: Vec<_> = files
            .into_iter()
            .filter(|file| file.size > 0 || tried.insert(file.path.clone()))
            .map(|file| file.path)
            .collect();
        paths.retain(|path| *path != marker && folder.file(path).is_ok_and(|file| file.is_reachable()));
        if paths.is_empty() {
            return folder.file(&marker)?.delete().await.map(|()| last_sender);
        }
        // Commits hold on to markers and to the log, so no writer commits once those have gone.
        let (markers, rest): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| Marker::at(path).is_some());
        let (log, data): (Vec<_>, Vec<_>) = rest.into_iter().partition(|path| path.starts_with(DELTA_LOG));
        for paths in [markers, log, data] {
            folder.delete(&paths).await?;
        }
    }
    let message = format!("files keep appearing in {} while it is deleted", folder.location());
    Err(Error::new(Class::SILTSTONE_STORAGE_FAILED, message))
}
