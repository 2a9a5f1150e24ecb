//! The files that a statement has written and no commit has taken yet. They are deleted if it fails or is dropped.

use std::sync::{Mutex, MutexGuard, PoisonError};

use siltstone_log::{Location, Storage};

/// A table's folder, and paths inside it.
pub(crate) type Staged = Vec<(Storage, Vec<String>)>;

#[derive(Default)]
pub(crate) struct Staging(Mutex<Staged>);

impl Staging {
    fn folders(&self) -> MutexGuard<'_, Staged> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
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
        self.folders().extract_if(.., |(folder, _)| folder.location() == location).collect()
    }

    pub fn put_back(&self, staged: Staged) {
        self.folders().extend(staged);
    }

    pub async fn discard(&self) {
        let staged = std::mem::take(&mut *self.folders());
        delete(staged).await;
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
