//! Who decides which writer gets a table's next version: the store, or a catalog.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use siltstone_rules::{Class, Error, Result};

use crate::folder::commit_name;
use crate::storage::{Anchor, Claim, Durability, Storage};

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
}

/// Gives each version of a table to exactly one commit.
#[async_trait]
pub trait Committer: Send + Sync {
    /// Says who has the version. The winner's commit must then be in the log, where a loser reads it.
    ///
    /// After an error whose kind is not `OutcomeUnknown`, the commit must never count: its data files are deleted.
    async fn commit(&self, proposed: ProposedCommit<'_>) -> Result<Claim>;
}

/// The first writer to create the version's file wins.
#[derive(Debug, Clone, Copy)]
pub struct PutIfAbsent;

#[async_trait]
impl Committer for PutIfAbsent {
    async fn commit(&self, proposed: ProposedCommit<'_>) -> Result<Claim> {
        let ProposedCommit { log, version, content, anchor, durability } = proposed;
        let new_folders = if version == 0 { FOLDERS_OF_A_NEW_TABLE } else { 0 };
        log.claim(&commit_name(version), content, anchor, durability, new_folders).await
    }
}

/// The error of a writer that another got ahead of.
pub(crate) fn conflict(class: Class, message: String) -> Error {
    Error::new(class, format!("{message}; nothing was committed"))
        .with_help("run the command again; the setting siltstone.conflictRetries does that for you")
}
