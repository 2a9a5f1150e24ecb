//! What a process remembers of a catalog's word on one table: its latest version, and its unpublished commits.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::storage::FileInfo;

/// By version, with paths that are relative to the log.
pub(crate) type StagedFiles = BTreeMap<i64, FileInfo>;

/// Answers can arrive out of order, so it never goes back to an earlier version.
#[derive(Default)]
pub(crate) struct RatifiedFiles(Mutex<Option<(i64, StagedFiles)>>);

impl RatifiedFiles {
    fn lock(&self) -> MutexGuard<'_, Option<(i64, StagedFiles)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn now(&self) -> Option<(i64, StagedFiles)> {
        self.lock().clone()
    }

    pub fn latest(&self) -> Option<i64> {
        self.lock().as_ref().map(|(latest, _)| *latest)
    }

    pub fn staged(&self, version: i64) -> Option<FileInfo> {
        self.lock().as_ref()?.1.get(&version).cloned()
    }

    pub fn replace(&self, latest: i64, staged: StagedFiles) {
        let mut known = self.lock();
        if known.as_ref().is_none_or(|(known, _)| *known <= latest) {
            *known = Some((latest, staged));
        }
    }

    /// For a commit of ours, which follows a version that is known here.
    pub fn add(&self, version: i64, file: FileInfo) {
        let mut known = self.lock();
        let (latest, staged) = known.get_or_insert_default();
        if *latest < version {
            *latest = version;
            staged.insert(version, file);
        }
    }

    pub fn forget_up_to(&self, published: i64) {
        if let Some((_, staged)) = self.lock().as_mut() {
            staged.retain(|version, _| *version > published);
        }
    }
}
