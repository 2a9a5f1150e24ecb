//! The files that a statement has written and no commit has taken yet. They are deleted if it fails or is dropped.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};
use siltstone_log::{Location, Storage};
use uuid::Uuid;

use crate::folders::Marker;

/// Half of an id, with its hyphens.
const FAMILY_LETTERS: usize = 18;

/// A table's folder, and paths inside it.
pub(crate) type Staged = Vec<(Storage, Vec<String>)>;

/// The first half of the id in the name of each file that a statement writes, on whatever machine.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct FileFamily(u64);

impl Default for FileFamily {
    fn default() -> Self {
        Self(Uuid::new_v4().as_u64_pair().0)
    }
}

#[derive(Default)]
pub(crate) struct Staging {
    family: FileFamily,
    folders: Mutex<Staged>,
    /// A folder that may hold files of the family whose names are not known.
    to_sweep: OnceLock<Storage>,
    has_handed_over: AtomicBool,
}

impl Staging {
    pub fn of(family: FileFamily) -> Self {
        Self { family, folders: Mutex::default(), to_sweep: OnceLock::new(), has_handed_over: AtomicBool::new(false) }
    }

    pub fn family(&self) -> FileFamily {
        self.family
    }

    pub fn fresh_id(&self) -> Uuid {
        Uuid::from_u64_pair(self.family.0, Uuid::new_v4().as_u64_pair().1)
    }

    /// What the name of each of the statement's files holds.
    pub fn family_text(&self) -> String {
        self.fresh_id().to_string()[..FAMILY_LETTERS].to_owned()
    }

    /// Notes that executors write in this folder, and may leave files there that no report names.
    pub fn expect_strays(&self, folder: &Storage) {
        self.to_sweep.get_or_init(|| folder.clone());
    }

    fn folders(&self) -> MutexGuard<'_, Staged> {
        self.folders.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, folder: &Storage, path: String) {
        let mut folders = self.folders();
        match folders.iter_mut().find(|(known, _)| known.location() == folder.location()) {
            Some((_, paths)) => paths.push(path),
            None => folders.push((folder.clone(), vec![path])),
        }
    }

    /// Hands over the files in one table's folder, which are then left alone.
    pub fn take(&self, location: &Location) -> Staged {
        self.has_handed_over.store(true, SeqCst);
        self.folders().extract_if(.., |(folder, _)| folder.location() == location).collect()
    }

    pub fn put_back(&self, staged: Staged) {
        self.folders().extend(staged);
    }

    pub async fn discard(&self) {
        let staged = std::mem::take(&mut *self.folders());
        delete(staged).await;
    }

    /// After a failure, deletes every file of the family, unless some may belong to a table.
    pub async fn sweep(&self) {
        let Some(folder) = self.to_sweep.get().filter(|_| !self.has_handed_over.load(SeqCst)) else { return };
        let family = self.family_text();
        let files = folder.list_files(|path| path == "_delta_log").await.unwrap_or_default();
        let strays = files.into_iter().map(|file| file.path).filter(|path| path.contains(&family));
        let strays = strays.filter(|path| Marker::at(path).is_none());
        delete(vec![(folder.clone(), strays.collect())]).await;
    }
}

/// A file that cannot be deleted is harmless: no version names it, and VACUUM removes it.
async fn delete(staged: Staged) {
    for (folder, paths) in staged {
        if let Err(error) = folder.delete(&paths).await {
            tracing::debug!("unused files stay in {}: {error}", folder.location());
        }
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // The runtime may be shutting down, so local files go at once.
        for (folder, paths) in std::mem::take(&mut *self.folders()) {
            match (folder.location().local_path(), tokio::runtime::Handle::try_current()) {
                (Some(root), _) => paths.iter().for_each(|path| drop(std::fs::remove_file(root.join(path)))),
                (None, Ok(runtime)) => drop(runtime.spawn(delete(vec![(folder, paths)]))),
                (None, Err(_)) => {}
            }
        }
    }
}
