//! Tells the table that a stream has read from one that was put back from a copy. That has the same id, and gives the
//! numbers which were read to other commits.

use std::fmt;
use std::hash::Hasher;

use siltstone_log::Commit;
use siltstone_log::actions::Action;
use siltstone_rules::{Class, Error, Result};
use twox_hash::XxHash64;

use crate::resolve::OpenTable;
use crate::streams::journal::{mismatch, number_of};

/// The latest commit that a stream has read, known by its content. A faithful copy of the table has it too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct CommitMark {
    version: i64,
    digest: u64,
}

impl CommitMark {
    /// Checkpoints keep the digest, so what goes into it must never change.
    pub fn of(commit: &Commit) -> Self {
        let mut hasher = XxHash64::with_seed(0);
        let mut feed = |text: &str| {
            hasher.write(text.as_bytes());
            hasher.write(b"\n");
        };
        for action in &commit.actions {
            match action {
                Action::CommitInfo(info) => {
                    feed(info.txn_id.as_deref().unwrap_or_default());
                    feed(&info.in_commit_timestamp.or(info.timestamp).unwrap_or(0).to_string());
                }
                Action::Add(file) => feed(&file.path),
                Action::Remove(file) => feed(&file.path),
                Action::Cdc(file) => feed(&file.path),
                _ => {}
            }
        }
        Self { version: commit.version, digest: hasher.finish() }
    }

    /// Nothing if the log lacks that commit.
    pub async fn at(table: &OpenTable, version: i64) -> Result<Option<Self>> {
        if version < 0 {
            return Ok(None);
        }
        Ok(table.log.commit(version).await?.as_ref().map(Self::of))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let parts = text.split_once(':');
        let mark = parts.and_then(|(version, digest)| number_of(version).zip(u64::from_str_radix(digest, 16).ok()));
        let (version, digest) = mark.ok_or_else(|| {
            let message = format!("the checkpoint names the last commit that was read as '{text}', which is none");
            Error::new(Class::SILTSTONE_STREAM_CHECKPOINT_DAMAGED, message)
                .with_help("put its files back; a new checkpoint would read the sources from their start")
        })?;
        Ok(Self { version, digest })
    }

    /// A commit that has been cleaned from the log says nothing either way.
    pub async fn ensure_in(self, table: &OpenTable) -> Result<()> {
        match Self::at(table, self.version).await? {
            Some(found) if found != self => Err(put_back(&format!(
                "version {} of {} is not the commit that it has read",
                self.version, table.label
            ))),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for CommitMark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{:016x}", self.version, self.digest)
    }
}

pub(super) fn put_back(problem: &str) -> Error {
    mismatch(problem).with_help(
        "the table was put back from an older copy; put back the checkpoint and the sink of that time too, or give the \
         stream a new checkpoint with an empty sink or a startingVersion",
    )
}
