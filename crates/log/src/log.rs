//! A table's log with its latest snapshot.

use std::fmt;
use std::sync::atomic::AtomicI64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use siltstone_rules::{Class, Error, Result, Warnings};

use crate::changes::{Changes, Depth};
use crate::committer::{Committer, PutIfAbsent};
use crate::folder::{Kind, LOG_FOLDER, LogFolder, checksum_name, classify, commit_name};
use crate::storage::{Durability, Location, Storage};
use crate::{Snapshot, checkpoint};

/// One table's log. It keeps the newest snapshot that it has seen, and moves that forward instead of listing the log.
#[derive(Clone)]
pub struct DeltaLog {
    pub(crate) folder: Arc<LogFolder>,
    pub(crate) committer: Arc<dyn Committer>,
    newest: Arc<Mutex<Option<Snapshot>>>,
    /// The oldest commit that the last clean-up left.
    pub(crate) oldest_commit: Arc<AtomicI64>,
}

impl DeltaLog {
    /// A log that shares nothing with any other.
    pub fn new(storage: Storage, warnings: Warnings) -> Result<Self> {
        Ok(Self {
            folder: Arc::new(LogFolder::new(storage, warnings)?),
            committer: Arc::new(PutIfAbsent),
            newest: Arc::default(),
            oldest_commit: Arc::default(),
        })
    }

    /// The table's folder.
    pub fn storage(&self) -> &Storage {
        &self.folder.table
    }

    pub fn location(&self) -> &Location {
        self.storage().location()
    }

    /// The latest version, or `None` where there is no table.
    pub async fn latest(&self) -> Result<Option<Snapshot>> {
        if !self.ask_catalog().await? {
            return Ok(None);
        }
        let latest = self.latest_on_storage().await?;
        latest.iter().try_for_each(|latest| self.ensure_reached_rightly(latest.protocol()))?;
        Ok(latest)
    }

    async fn latest_on_storage(&self) -> Result<Option<Snapshot>> {
        let known = self.known();
        if let Some(known) = known
            && let Some(latest) = known.catch_up().await.or_else(list_if_damaged)?
        {
            self.remember(&latest);
            return Ok(Some(latest));
        }
        let latest = Snapshot::open(&self.folder, None).await;
        *self.newest() = latest.as_ref().ok().cloned().flatten();
        latest
    }

    /// Whether the folder has a commit or a checkpoint. None is read, so a damaged table counts too.
    pub async fn exists(&self) -> Result<bool> {
        let files = self.folder.files.list_after("").await?;
        Ok(files.iter().any(|file| classify(&file.path).is_some_and(|(_, kind)| kind != Kind::Checksum)))
    }

    /// Whether the first commit is there, and made the table with this id.
    pub async fn was_created_as(&self, table_id: &str) -> Result<bool> {
        let first = Changes::read(self.folder.commit(0)?, 0, Depth::WithoutFiles).await?;
        Ok(first.and_then(|(commit, _)| commit.metadata).is_some_and(|table| table.id == table_id))
    }

    /// Takes back the first commit of the table with this id, and says whether that table is now gone. It stays if a
    /// second commit has followed.
    pub async fn undo_creation(&self, table_id: &str) -> Result<bool> {
        if !self.was_created_as(table_id).await? {
            return Ok(true);
        }
        if self.folder.commit(1)?.info().await?.is_some() {
            return Ok(false);
        }
        let files = [checksum_name(0), commit_name(0)].map(|name| format!("{LOG_FOLDER}/{name}"));
        self.storage().delete(&files).await.map(|()| true)
    }

    /// The latest version of a table that must exist.
    pub async fn snapshot(&self) -> Result<Snapshot> {
        self.latest().await?.ok_or_else(|| self.no_table())
    }

    /// The table as it was at a version. Later commits are not read, so damage in them does not matter.
    pub async fn snapshot_at(&self, version: i64) -> Result<Snapshot> {
        if !self.ask_catalog().await? {
            return Err(self.no_table());
        }
        let known = self.known().filter(|known| known.version() == version);
        let snapshot = match known {
            Some(known) if known.is_still_there().await? => known,
            _ => Snapshot::open(&self.folder, Some(version)).await?.ok_or_else(|| self.no_table())?,
        };
        self.ensure_reached_rightly(snapshot.protocol()).map(|()| snapshot)
    }

    /// Writes a checkpoint of this version. Commits do that themselves at the table's interval.
    pub async fn checkpoint(&self, snapshot: &Snapshot, durability: Durability) -> Result<()> {
        snapshot.protocol().ensure_writable()?;
        self.publish(snapshot.version(), durability).await?;
        let checkpoint = checkpoint::write(&self.folder, snapshot, durability).await?;
        self.remember(&snapshot.with_checkpoint(checkpoint));
        Ok(())
    }

    pub(crate) fn remember(&self, snapshot: &Snapshot) {
        let mut newest = self.newest();
        if newest.as_ref().is_none_or(|known| known.version() <= snapshot.version()) {
            *newest = Some(snapshot.clone());
        }
    }

    pub(crate) fn files_in_memory(&self) -> usize {
        self.newest().as_ref().map_or(0, Snapshot::files_in_memory)
    }

    /// One that another log has read would not see what the catalog has told this one.
    fn known(&self) -> Option<Snapshot> {
        self.newest().clone().filter(|known| Arc::ptr_eq(known.log_folder(), &self.folder))
    }

    /// The log for a commit that follows this version. It knows of every unpublished commit up to there.
    pub(crate) fn following(&self, snapshot: Option<&Snapshot>) -> Self {
        let folder = snapshot.filter(|_| self.is_catalog_managed()).map_or(&self.folder, Snapshot::log_folder);
        Self { folder: folder.clone(), ..self.clone() }
    }

    fn newest(&self) -> MutexGuard<'_, Option<Snapshot>> {
        self.newest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn no_table(&self) -> Error {
        Error::new(Class::DELTA_MISSING_DELTA_TABLE, format!("{} is not a Delta table", self.location()))
            .with_help("check the path; a folder of Parquet files becomes a table with CONVERT TO DELTA")
    }
}

/// A damaged commit does not matter once a later checkpoint covers it, and only a listing finds that.
fn list_if_damaged(error: Error) -> Result<Option<Snapshot>> {
    if error.kind() == siltstone_rules::ErrorKind::Damaged { Ok(None) } else { Err(error) }
}

impl fmt::Debug for DeltaLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DeltaLog({})", self.location())
    }
}
