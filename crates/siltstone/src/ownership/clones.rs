//! Which shallow clones read a folder's files. The catalog notes each clone, and its log says what it reads today.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use siltstone_log::actions::{Add, DeletionVectorDescriptor};
use siltstone_log::storage::is_access_denied;
use siltstone_log::{Location, Logs, Storage, now_millis};
use siltstone_rules::{ErrorKind, Result};

use crate::catalog::{Catalog, CloneNote, Neighbours};
use crate::commit::CommitContext;
use crate::observed::Observed;
use crate::outcome::Outcome;
use crate::resolve::Resolver;

/// A clone that has no commit after this long was cut off.
const TIME_TO_COMMIT_MILLIS: i64 = 10 * 60 * 1000;

/// A clone that needs files of the folder, or is being made.
pub(crate) struct ReadingClone {
    pub location: Location,
    /// Relative to the folder.
    pub files: HashSet<String>,
    /// It has no commit yet, so it may come to read any file.
    pub is_being_made: bool,
}

/// Finds the clones that read a folder. A change keeps one, to look again just before it deletes.
#[derive(Clone)]
pub(crate) struct CloneFinder {
    catalog: Arc<dyn Catalog>,
    logs: Logs,
    observed: Arc<Observed>,
}

impl CloneFinder {
    pub fn new(resolver: &Resolver) -> Self {
        Self {
            catalog: resolver.catalogs.own.clone(),
            logs: resolver.logs.clone(),
            observed: resolver.observed.clone(),
        }
    }

    /// The readers at this moment, for a statement that is about to delete files and has made that known.
    ///
    /// A clone is noted before it looks for such a statement, so one of the two always sees the other.
    pub async fn readers_now(&self, folder: &Location) -> Result<Vec<ReadingClone>> {
        self.readers(folder, &self.catalog.neighbours_now(folder).await?).await
    }

    /// The notes that planning finds out of date are corrected if the statement is applied.
    pub async fn readers(&self, folder: &Location, neighbours: &Neighbours) -> Result<Vec<ReadingClone>> {
        let (folder, mut readers) = (folder.real(), Vec::new());

        for note in neighbours.clones.iter().filter(|note| note.location.real() != folder) {
            let borrowed = match borrowed_today(&self.logs, &note.location).await {
                // Nothing says that this table is a clone, and it is unreadable or beyond this login.
                Err(error)
                    if note.source.is_none() && (error.kind() != ErrorKind::Storage || is_access_denied(&error)) =>
                {
                    continue;
                }
                found => found
                    .map_err(|error| error.context(format!("cannot tell what the clone at {} reads", note.location)))?,
            };
            let files: HashSet<_> =
                borrowed.iter().filter_map(|file| file.relative_to(&folder)).map(str::to_owned).collect();
            let is_pending = note.pending_since.is_some_and(|since| now_millis() - since < TIME_TO_COMMIT_MILLIS);
            if is_pending || !files.is_empty() {
                let is_being_made = is_pending && files.is_empty() && note.source.is_some();
                readers.push(ReadingClone { location: note.location.clone(), files, is_being_made });
            }
            // RESTORE can make a known clone read its source again, so its note stays for as long as the table does.
            let is_over =
                borrowed.is_empty() && (note.source.is_none() || !self.logs.open(&note.location)?.exists().await?);
            let now = CloneNote {
                source: note.source.clone().or(common_folder(&borrowed)),
                pending_since: None,
                ..note.clone()
            };
            match (is_pending, is_over) {
                (false, true) => self.observed.note_stale_clone(note.clone(), None),
                (false, false) if now != *note => self.observed.note_stale_clone(note.clone(), Some(now)),
                _ => {}
            }
        }

        Ok(readers)
    }
}

/// Runs the commit of a clone, which the catalog knows of before, so that its source is not taken away meanwhile.
pub(crate) async fn noting(
    commits: &CommitContext,
    clone: &Location,
    borrowed: &[Location],
    commit: impl Future<Output = Result<Outcome>>,
) -> Result<Outcome> {
    let note = CloneNote { location: clone.clone(), source: common_folder(borrowed), pending_since: None };
    let pending = CloneNote { pending_since: Some(now_millis()), ..note.clone() };
    match commits.catalogs.own.note_clone(&pending, commits.env.durability()).await {
        Err(error) if is_access_denied(&error) => {
            return Err(error.context(format!("cannot note the clone {clone} in the catalog")).with_help(
                "use a warehouse that you may write to: the note keeps VACUUM and DROP off the clone's files",
            ));
        }
        noted => noted?,
    }
    let outcome = commit.await;
    // If the note stays pending, it runs out.
    drop(commits.catalogs.own.note_clone(&note, commits.env.durability()).await);
    outcome
}

async fn borrowed_today(logs: &Logs, table: &Location) -> Result<Vec<Location>> {
    match logs.open(table)?.latest().await? {
        Some(snapshot) => borrowed(snapshot.storage(), snapshot.files().await?.iter().map(AsRef::as_ref)),
        None => Ok(Vec::new()),
    }
}

/// The data files and deletion vectors that lie outside the table's folder, without links.
pub(crate) fn borrowed<'a>(table: &Storage, files: impl Iterator<Item = &'a Add>) -> Result<Vec<Location>> {
    let (mut outside, mut real_folders) = (Vec::new(), HashMap::new());
    for file in files {
        let vector = file.deletion_vector.as_ref().map(DeletionVectorDescriptor::path).transpose()?.flatten();
        for path in [&file.path].into_iter().chain(&vector) {
            let place = table.locate(path)?;
            if let Some(folder) = place.parent().filter(|_| !place.is_within(table.location())) {
                outside.push(real_folders.entry(folder).or_insert_with_key(Location::real).join(place.name())?);
            }
        }
    }
    Ok(outside)
}

fn common_folder(files: &[Location]) -> Option<Location> {
    std::iter::successors(files.first()?.parent(), Location::parent)
        .find(|folder| files.iter().all(|it| it.is_within(folder)))
}
