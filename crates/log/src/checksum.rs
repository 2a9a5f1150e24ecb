//! The checksum file beside each commit: the table's definition and totals at that version.
//!
//! It lets a snapshot open without a checkpoint, and shows when a commit has lost lines.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use siltstone_rules::{Metadata, Protocol, Result};

use crate::actions::{Add, DomainMetadata, SetTransaction};
use crate::folder::{LogFolder, checksum_name};
use crate::storage::{Anchor, Durability};

/// The number and the size of a table's data files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Totals {
    pub files: u64,
    pub bytes: u64,
}

impl Totals {
    pub fn of(files: &[Arc<Add>]) -> Self {
        Self::default().plus(files.iter().map(|add| &**add))
    }

    #[must_use]
    pub fn plus<'a>(self, files: impl IntoIterator<Item = &'a Add>) -> Self {
        let add = |sum: Self, add: &Add| Self {
            files: sum.files.saturating_add(1),
            bytes: sum.bytes.saturating_add(add.size),
        };
        files.into_iter().fold(self, add)
    }

    /// What is wrong, if the log's totals are not the checksum's.
    pub(crate) fn difference(self, found: Self) -> Option<String> {
        (self != found).then(|| {
            format!(
                "the log lists {} files of {} bytes, and the checksum file says {} files of {} bytes",
                found.files, found.bytes, self.files, self.bytes
            )
        })
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Checksum {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub txn_id: Option<String>,
    pub table_size_bytes: u64,
    pub num_files: u64,
    pub num_metadata: u64,
    pub num_protocol: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_commit_timestamp_opt: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set_transactions: Option<Vec<SetTransaction>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain_metadata: Option<Vec<DomainMetadata>>,
    /// Old versions of Spark wrote neither this nor the protocol.
    pub metadata: Option<Metadata>,
    pub protocol: Option<Protocol>,
}

impl Checksum {
    /// The checksum of a version, if there is one that can be read. The log is whole without it.
    pub async fn read(log: &LogFolder, version: i64) -> Result<Option<Self>> {
        let file = log.files.file(&checksum_name(version))?;
        let Some((text, _)) = file.read().await? else { return Ok(None) };
        let warn =
            |error: &_| log.warnings.warn(format!("ignoring the checksum file {file}, which cannot be read: {error}"));
        Ok(serde_json::from_slice(&text).inspect_err(warn).ok())
    }

    pub async fn write(&self, log: &LogFolder, version: i64, anchor: &Anchor) -> Result<()> {
        let mut text = serde_json::to_vec(self).map_err(siltstone_rules::Error::wrap)?;
        text.push(b'\n');
        let file = log.files.file(&checksum_name(version))?;
        // In a bucket the anchor would cost two requests for each commit, and a stray checksum is known by its `txnId`.
        match file.is_local() {
            true => anchor.put(&file, text.into(), Durability::Buffered).await.map(drop),
            false => file.put(text.into(), Durability::Buffered).await.map(drop),
        }
    }

    pub fn totals(&self) -> Totals {
        Totals { files: self.num_files, bytes: self.table_size_bytes }
    }

    /// Whether it was left behind by another commit of the same version, in a log that was rolled back by hand.
    pub fn is_of_another_commit(&self, txn_id: Option<&str>) -> bool {
        self.txn_id.as_deref().zip(txn_id).is_some_and(|(ours, commits)| ours != commits)
    }

    /// What is wrong, if the log's metadata or protocol is not the checksum's.
    pub fn difference(&self, metadata: Option<&Metadata>, protocol: Option<&Protocol>) -> Option<String> {
        let same_metadata = |(left, right): (&Metadata, &Metadata)| {
            // The checksums of Siltstone 0.1.0 lack user-defined types.
            (&left.id, &left.partition_columns, &left.configuration)
                == (&right.id, &right.partition_columns, &right.configuration)
                && (left.schema == right.schema || left.schema.is_stored_form_of(&right.schema))
        };
        let needs = |protocol: &Protocol| {
            let features = protocol.reader_features.iter().chain(&protocol.writer_features).flatten();
            (protocol.min_reader_version, protocol.min_writer_version, features.cloned().collect::<BTreeSet<_>>())
        };
        let part = if !self.metadata.as_ref().zip(metadata).is_none_or(same_metadata) {
            "metadata"
        } else if self.protocol.as_ref().zip(protocol).is_some_and(|(left, right)| needs(left) != needs(right)) {
            "protocol"
        } else {
            return None;
        };
        Some(format!("the log's {part} is not the one in the checksum file"))
    }
}
