//! A table's log with its latest snapshot, and the cache that a session keeps of them.

use std::fmt;
use std::sync::atomic::AtomicI64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use siltstone_rules::{Error, Result, Settings, Warnings};

use crate::folder::LogFolder;
use crate::storage::{Durability, Location, Storage, Stores};
use crate::{Snapshot, Transaction, checkpoint};

/// The tables whose snapshots a session keeps. The one that was used longest ago makes room.
const CACHED_TABLES: usize = 64;

/// A session's logs, one for each table. Clones share them.
#[derive(Clone)]
pub struct Logs {
    stores: Stores,
    warnings: Warnings,
    tables: Arc<Mutex<IndexMap<Location, DeltaLog>>>,
}

impl Logs {
    pub fn new(stores: Stores, warnings: Warnings) -> Self {
        Self { stores, warnings, tables: Arc::default() }
    }

    pub fn stores(&self) -> &Stores {
        &self.stores
    }

    /// The log of the table at `location`, which need not exist. No request is made.
    pub fn open(&self, location: &Location) -> Result<DeltaLog> {
        let mut tables = self.tables.lock().unwrap_or_else(PoisonError::into_inner);
        let log = match tables.shift_remove(location) {
            Some(log) => log,
            None => DeltaLog::new(self.stores.open(location)?, self.warnings.clone())?,
        };
        if tables.len() == CACHED_TABLES {
            tables.shift_remove_index(0);
        }
        tables.insert(location.clone(), log.clone());
        Ok(log)
    }
}

impl fmt::Debug for Logs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Logs")
    }
}

/// One table's log. It keeps the newest snapshot that it has seen, and moves that forward instead of listing the log.
#[derive(Clone)]
pub struct DeltaLog {
    pub(crate) folder: Arc<LogFolder>,
    newest: Arc<Mutex<Option<Snapshot>>>,
    /// The oldest commit that the last clean-up left.
    pub(crate) oldest_commit: Arc<AtomicI64>,
}

impl DeltaLog {
    /// A log that shares nothing with any other.
    pub fn new(storage: Storage, warnings: Warnings) -> Result<Self> {
        Ok(Self {
            folder: Arc::new(LogFolder::new(storage, warnings)?),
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

    /// The latest version on storage, or `None` where there is no table.
    pub async fn latest(&self) -> Result<Option<Snapshot>> {
        let known = self.newest().clone();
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

    /// The latest version of a table that must exist.
    pub async fn snapshot(&self) -> Result<Snapshot> {
        self.latest().await?.ok_or_else(|| self.no_table())
    }

    /// The table as it was at a version. Later commits are not read, so damage in them does not matter.
    pub async fn snapshot_at(&self, version: i64) -> Result<Snapshot> {
        let known = self.newest().clone().filter(|known| known.version() == version);
        match known {
            Some(known) if known.is_still_there().await? => Ok(known),
            _ => Snapshot::open(&self.folder, Some(version)).await?.ok_or_else(|| self.no_table()),
        }
    }

    /// Starts a transaction on the latest version, or one that creates the table.
    pub async fn begin(&self, settings: &Settings) -> Result<Transaction> {
        Transaction::new(self, self.latest().await?, settings)
    }

    /// Writes a checkpoint of this version. Commits do that themselves at the table's interval.
    pub async fn checkpoint(&self, snapshot: &Snapshot, durability: Durability) -> Result<()> {
        snapshot.protocol().ensure_writable()?;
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

    fn newest(&self) -> MutexGuard<'_, Option<Snapshot>> {
        self.newest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn no_table(&self) -> Error {
        Error::refused("DELTA_MISSING_DELTA_TABLE", format!("there is no Delta table at {}", self.location()))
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
