//! Who decides which writer gets a table's next version: the store, or a catalog.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use siltstone_rules::{Class, Definition, Error, Metadata, Protocol, Result};

use crate::actions::DomainMetadata;
use crate::folder::commit_name;
use crate::storage::{Anchor, Claim, Durability, FileInfo, Storage, Unsynced};

/// `_delta_log`, the table's folder, its database's and the warehouse's may all be new with the first commit.
const FOLDERS_OF_A_NEW_TABLE: usize = 4;

/// All that it takes to read and to change one table.
#[derive(Clone)]
pub struct TableHandle {
    /// The table's location, in a store that is logged in for it.
    pub folder: Storage,
    /// What its commits go through.
    pub committer: Arc<dyn Committer>,
}

impl TableHandle {
    /// A table whose commits its store decides on.
    pub fn new(folder: Storage) -> Self {
        Self { folder, committer: Arc::new(PutIfAbsent) }
    }
}

/// One try at one version. The transaction has checked it against all versions before.
#[non_exhaustive]
#[derive(Clone)]
pub struct ProposedCommit<'a> {
    /// The table's `_delta_log`.
    pub log: &'a Storage,
    /// The version that it wants.
    pub version: i64,
    /// The actions, as lines of JSON. No other writer has the same text.
    pub content: Bytes,
    /// Holds for as long as the folder is the same table's.
    pub anchor: Option<&'a Anchor>,
    /// Whether a local commit waits for the disk.
    pub durability: Durability,
    /// When it was made, in milliseconds since 1970.
    pub timestamp: i64,
    /// The table before it, if there is one.
    pub before: Option<&'a Definition>,
    /// The table's metadata after it.
    pub metadata: &'a Metadata,
    /// The table's protocol after it.
    pub protocol: &'a Protocol,
    /// The domains that it sets or removes.
    pub domains: &'a [DomainMetadata],
    /// Only for a committer that `syncs_files`.
    pub(crate) unsynced: Option<Unsynced<'a>>,
}

/// Gives each version of a table to exactly one commit.
#[async_trait]
pub trait Committer: Send + Sync {
    /// Says who has the version. The winner's commit must then be in the log, where a loser reads it.
    ///
    /// After an error whose kind is not `OutcomeUnknown`, the commit must never count: its data files are deleted.
    async fn commit(&self, proposed: ProposedCommit<'_>) -> Result<Claim>;

    /// Whether `commit` does nothing but hand over to [`PutIfAbsent`], which can sync the commit's new files side by
    /// side with its text. Otherwise they are on disk before `commit` is called.
    fn syncs_files(&self) -> bool {
        false
    }

    /// Refuses a change of definition that it is known to turn down as one commit. It is asked when planning, so that a
    /// dry run foresees the refusal.
    fn ensure_takes(&self, _before: Option<&Metadata>, _after: &Metadata) -> Result<()> {
        Ok(())
    }

    /// The catalog of a table that has the feature `catalogManaged`. Then only the first commit comes to `commit`.
    fn ratifier(&self) -> Option<&dyn Ratifier> {
        None
    }
}

/// What a catalog says of a table's commits.
#[derive(Debug, Clone, Default)]
pub struct Ratified {
    /// Files of later versions do not count.
    pub latest: i64,
    /// The names in `_staged_commits` of the commits that it does not know to be published, by version.
    pub staged: BTreeMap<i64, String>,
    /// What it lets a client do, besides writing checkpoints and checksums.
    pub upkeep: Vec<Upkeep>,
}

/// Work on a catalog-managed table that changes no row, and that its catalog must allow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Upkeep {
    /// OPTIMIZE, REORG, and a write with `dataChange=false`.
    DataReorganization,
    /// VACUUM.
    DataCleanup,
    /// Deleting the log's old files.
    MetadataCleanup,
}

/// A catalog's answer to a proposed commit.
#[derive(Debug)]
pub enum Verdict {
    Ratified,
    /// The version is taken or being taken, perhaps by this very commit.
    Contested(Error),
    /// The catalog is busy, and may ratify it if it is proposed again.
    Deferred(Error),
    /// It did not reach the catalog.
    Unsent(Error),
    /// It may have been ratified, or may yet be.
    Unknown(Error),
}

/// The catalog of one catalog-managed table.
#[async_trait]
pub trait Ratifier: Send + Sync {
    /// `None` for a table that is yet to be created. One that has been dropped is an error of the kind `Conflict`.
    async fn ratified(&self) -> Result<Option<Ratified>>;

    /// Asks for the version, for the file of this name in `_staged_commits`. An error is a refusal of this request.
    async fn ratify(&self, commit: &ProposedCommit<'_>, staged: &FileInfo) -> Result<Verdict>;

    /// Tells the catalog that all commits up to this version are published.
    async fn note_published(&self, version: i64) -> Result<()>;
}

/// The first writer to create the version's file wins.
#[derive(Debug, Clone, Copy)]
pub struct PutIfAbsent;

#[async_trait]
impl Committer for PutIfAbsent {
    async fn commit(&self, proposed: ProposedCommit<'_>) -> Result<Claim> {
        let ProposedCommit { log, version, content, anchor, durability, unsynced, .. } = proposed;
        let new_folders = if version == 0 { FOLDERS_OF_A_NEW_TABLE } else { 0 };
        log.claim_after(unsynced, &commit_name(version), content, anchor, durability, new_folders).await
    }

    fn syncs_files(&self) -> bool {
        true
    }
}

/// The error of a writer that another got ahead of.
pub(crate) fn conflict(class: Class, message: String) -> Error {
    Error::new(class, format!("{message}; nothing was committed"))
        .with_help("run the command again; the setting siltstone.conflictRetries does that for you")
}
