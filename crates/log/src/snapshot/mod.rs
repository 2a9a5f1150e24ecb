//! One version of a table. Its definition is at hand; its files, tombstones and registers are loaded when asked for.

mod advance;
mod open;
mod parts;
mod replay;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use siltstone_rules::properties::SET_TRANSACTION_RETENTION;
use siltstone_rules::{Class, ColumnPath, Definition, Error, Feature, Metadata, Protocol, Result, clustering};

use crate::actions::{Add, Remove, SetTransaction};
use crate::changes::Changes;
use crate::checksum::Totals;
use crate::committer::conflict;
use crate::folder::LogFolder;
use crate::segment::Segment;
use crate::storage::{Anchor, FileInfo, Location, Storage};
use parts::{Files, Lazy, Registers, Tombstones};

/// A table as it was at one version. Clones share what has been loaded.
#[derive(Clone)]
pub struct Snapshot(Arc<Shared>);

struct Shared {
    log: Arc<LogFolder>,
    version: i64,
    timestamp: i64,
    definition: Arc<Definition>,
    /// The newest file of this version. When it is gone or different, so is the table.
    head: FileInfo,
    /// The files on storage that lead to an earlier version, or to this one.
    segment: Arc<Segment>,
    /// The commits from the segment's version to this one.
    tail: Vec<Arc<Changes>>,
    /// How many commits have joined the tail since the segment was chosen.
    advances: usize,
    /// The newest checksum that was read. The file list must agree with it at its version.
    expected: Option<(i64, Totals)>,
    /// The totals at this version, where they are known without the file list.
    totals: Option<Totals>,
    files: Lazy<Files>,
    tombstones: Lazy<Tombstones>,
    registers: Lazy<Registers>,
}

impl Snapshot {
    pub fn version(&self) -> i64 {
        self.0.version
    }

    /// The commit's in-commit timestamp where the table keeps those, else the time of its file.
    pub fn timestamp(&self) -> i64 {
        self.0.timestamp
    }

    pub fn definition(&self) -> &Definition {
        &self.0.definition
    }

    pub fn metadata(&self) -> &Metadata {
        &self.0.definition.metadata
    }

    pub fn protocol(&self) -> &Protocol {
        &self.0.definition.protocol
    }

    /// The table's folder.
    pub fn storage(&self) -> &Storage {
        &self.0.log.table
    }

    pub fn location(&self) -> &Location {
        self.storage().location()
    }

    /// The data files, oldest first. Statistics that a checkpoint holds only as structs are turned into JSON text.
    pub async fn files(&self) -> Result<&[Arc<Add>]> {
        Ok(&self.load(&self.0.files).await?.0)
    }

    /// The files that have left the table. Those older than its retention may be left out.
    pub async fn tombstones(&self) -> Result<&[Arc<Remove>]> {
        Ok(&self.load(&self.0.tombstones).await?.0)
    }

    /// The number and size of the data files. This loads the file list only if there is no checksum.
    pub async fn totals(&self) -> Result<Totals> {
        match self.0.totals {
            Some(totals) => Ok(totals),
            None => Ok(Totals::of(self.files().await?)),
        }
    }

    /// The last version that an application has recorded, unless `delta.setTransactionRetentionDuration` has passed.
    pub async fn transaction_version(&self, app_id: &str) -> Result<Option<i64>> {
        Ok(self.transactions().await?.get(app_id).filter(|found| !self.has_forgotten(found)).map(|found| found.version))
    }

    /// Every application's last record, by its id.
    pub async fn transactions(&self) -> Result<&BTreeMap<String, SetTransaction>> {
        Ok(&self.load(&self.0.registers).await?.transactions)
    }

    /// The configuration of one metadata domain.
    pub async fn domain(&self, name: &str) -> Result<Option<&str>> {
        Ok(self.domains().await?.get(name).map(String::as_str))
    }

    pub async fn domains(&self) -> Result<&BTreeMap<String, String>> {
        static NONE: BTreeMap<String, String> = BTreeMap::new();
        match self.protocol().supports(Feature::DomainMetadata) {
            true => Ok(&self.load(&self.0.registers).await?.domains),
            false => Ok(&NONE),
        }
    }

    /// The logical columns of CLUSTER BY. They are empty after CLUSTER BY NONE, and absent if it was never used.
    pub async fn clustering_columns(&self) -> Result<Option<Vec<ColumnPath>>> {
        self.domain(clustering::DOMAIN).await?.map(|stored| clustering::columns(self.metadata(), stored)).transpose()
    }

    pub(crate) fn has_forgotten(&self, transaction: &SetTransaction) -> bool {
        let expiry = SET_TRANSACTION_RETENTION.retention(self.metadata()).ok().flatten().map(crate::millis_ago);
        expiry.is_some_and(|expiry| transaction.last_updated.is_none_or(|updated| updated <= expiry))
    }

    /// A measure of its size. A file that is both in a list and in a recent commit counts twice.
    pub(crate) fn files_in_memory(&self) -> usize {
        let files = self.0.files.in_memory().map_or(0, |files| files.0.len());
        let tombstones = self.0.tombstones.in_memory().map_or(0, |tombstones| tombstones.0.len());
        files + tombstones + self.0.tail.iter().map(|commit| commit.files.len()).sum::<usize>()
    }

    /// Whether the log still holds this version's own file, and so is still the same table's.
    pub async fn is_still_there(&self) -> Result<bool> {
        self.anchor()?.holds().await
    }

    pub(crate) fn log_folder(&self) -> &Arc<LogFolder> {
        &self.0.log
    }

    pub(crate) fn anchor(&self) -> Result<Anchor> {
        self.0.log.anchor(&self.0.head)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Snapshot({} at version {})", self.location(), self.version())
    }
}

/// The error of whoever still holds a version of a table that has been taken away.
pub fn table_is_gone(snapshot: &Snapshot) -> Error {
    let (table, version) = (snapshot.location(), snapshot.version());
    conflict(
        Class::DELTA_METADATA_CHANGED,
        format!(
            "the table {table} was dropped, renamed, made again or cleaned up since its version {version} was read"
        ),
    )
}
