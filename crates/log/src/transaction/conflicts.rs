//! Whether a transaction may still follow a commit that got in before it. Each of Spark's kinds of conflict has its check.

use std::collections::HashSet;

use siltstone_rules::types::keys::IDENTITY_HIGH_WATER_MARK;
use siltstone_rules::{Class, Error, Metadata, Result};

use super::Transaction;
use super::promises::ROW_TRACKING_DOMAIN;
use super::revival::VACUUM_START;
use crate::Snapshot;
use crate::changes::{Changes, FileAction};
use crate::committer::conflict;

/// A transaction, and a commit that took the version which it wanted.
pub(super) struct Race<'a> {
    pub ours: &'a Transaction,
    pub winner: &'a Changes,
    /// The table just before the winner.
    pub before: &'a Snapshot,
}

impl Race<'_> {
    pub fn ensure_no_conflict(&self) -> Result<()> {
        self.ensure_protocol_unchanged()?;
        self.ensure_metadata_unchanged()?;
        self.ensure_domains_untouched()?;
        self.ensure_applications_untouched()?;
        self.ensure_no_rows_added_where_we_read()?;
        self.ensure_nothing_we_read_was_removed()?;
        self.ensure_no_vacuum_has_begun()?;
        self.ensure_nothing_is_removed_twice()
    }

    /// A protocol that only gains features is harmless, unless we change the definition too.
    fn ensure_protocol_unchanged(&self) -> Result<()> {
        let (ours, had) = (&self.ours.changes, self.before.protocol().features());
        if let Some(theirs) = &self.winner.protocol {
            theirs.ensure_writable()?;
            if ours.protocol.is_some() || ours.metadata.is_some() || !had.is_subset(&theirs.features()) {
                return Err(self.conflict(Class::DELTA_PROTOCOL_CHANGED, "changed the table's protocol"));
            }
        }
        if ours.protocol.as_ref().is_some_and(|ours| !had.is_subset(&ours.features())) {
            let class = Class::DELTA_FEATURE_DROP_CONFLICT_REVALIDATION_FAIL;
            return Err(self.conflict(class, "may have used the feature that is being dropped"));
        }
        Ok(())
    }

    /// New identity values alone are harmless, unless we hand out some too.
    fn ensure_metadata_unchanged(&self) -> Result<()> {
        match &self.winner.metadata {
            Some(theirs)
                if self.ours.changes.metadata.is_some() || !differ_only_in_identity(self.before.metadata(), theirs) =>
            {
                Err(self.conflict(Class::DELTA_METADATA_CHANGED, "changed the table's metadata"))
            }
            _ => Ok(()),
        }
    }

    /// Row ids are assigned anew for each attempt, so their domain is no conflict.
    fn ensure_domains_untouched(&self) -> Result<()> {
        let ours: HashSet<_> = self.ours.changes.domains.iter().map(|domain| domain.domain.as_str()).collect();
        let mut theirs = self.winner.domains.iter().map(|domain| domain.domain.as_str());
        match theirs.find(|name| *name != ROW_TRACKING_DOMAIN && ours.contains(name)) {
            Some(name) => {
                Err(self.conflict(Class::DELTA_CONCURRENT_TRANSACTION, &format!("changed the domain {name}")))
            }
            None => Ok(()),
        }
    }

    fn ensure_applications_untouched(&self) -> Result<()> {
        let ours: HashSet<_> = self.ours.changes.transactions.iter().map(|found| &found.app_id).collect();
        match self.winner.transactions.iter().map(|found| &found.app_id).find(|id| ours.contains(id)) {
            Some(id) => {
                Err(self
                    .conflict(Class::DELTA_CONCURRENT_TRANSACTION, &format!("wrote for the same application, {id}")))
            }
            None => Ok(()),
        }
    }

    fn ensure_no_rows_added_where_we_read(&self) -> Result<()> {
        let reads = &self.ours.reads;
        if self.ours.only_moves_rows() || (!reads.whole_table && reads.predicates.is_empty()) {
            return Ok(());
        }
        // Files that only hold old rows anew matter no more than the files which they replace.
        let added: Vec<_> = self.winner.adds().filter(|add| add.data_change).cloned().collect();
        if added.is_empty() {
            return Ok(());
        }
        let mut answers = reads.predicates.iter().map(|could_match| could_match(&added));
        if reads.whole_table || answers.find(|answer| !matches!(answer, Ok(false))).transpose()?.is_some() {
            return Err(self.conflict(Class::DELTA_CONCURRENT_APPEND, "added rows that this command would have read"));
        }
        Ok(())
    }

    fn ensure_nothing_we_read_was_removed(&self) -> Result<()> {
        let reads = &self.ours.reads;
        match self.winner.removes().find(|gone| reads.whole_table || reads.files.contains(&*gone.key().path)) {
            Some(gone) => {
                let what = format!("removed the file {}, which this command read", gone.path);
                Err(self.conflict(Class::DELTA_CONCURRENT_DELETE_READ, &what))
            }
            None => Ok(()),
        }
    }

    /// A VACUUM chooses its files by the version at which it starts.
    fn ensure_no_vacuum_has_begun(&self) -> Result<()> {
        if self.ours.revives_files && self.winner.operation() == Some(VACUUM_START) {
            return Err(
                self.conflict(Class::DELTA_CONCURRENT_DELETE_READ, "may delete files that this command brings back")
            );
        }
        Ok(())
    }

    /// Paths count, not deletion vectors: a file that lost rows meanwhile must not come back whole.
    fn ensure_nothing_is_removed_twice(&self) -> Result<()> {
        let ours: HashSet<_> = self.ours.changes.removes().map(|gone| gone.key().path).collect();
        if let Some(gone) = self.winner.removes().find(|gone| ours.contains(&gone.key().path)) {
            let what = format!("removed the file {}, which this command removes too", gone.path);
            return Err(self.conflict(Class::DELTA_CONCURRENT_DELETE_DELETE, &what));
        }
        // A file that was added again in place, as when it gets row ids, is no longer the one that we rewrote.
        match self.winner.adds().find(|add| ours.contains(&add.key().path)) {
            Some(add) => {
                let what = format!("changed the file {}, which this command removes", add.path);
                Err(self.conflict(Class::DELTA_CONCURRENT_DELETE_DELETE, &what))
            }
            None => Ok(()),
        }
    }

    fn conflict(&self, class: Class, what: &str) -> Error {
        let operation = self.winner.operation().unwrap_or("commit");
        let (version, table) = (self.winner.version, self.before.location());
        conflict(class, format!("a concurrent {operation} (version {version} of {table}) {what}"))
    }
}

impl Transaction {
    /// Whether it only puts the same rows into other files. Then rows that others add do not concern it.
    pub(super) fn only_moves_rows(&self) -> bool {
        let Changes { files, metadata, protocol, .. } = &self.changes;
        metadata.is_none() && protocol.is_none() && !files.is_empty() && !files.iter().any(FileAction::changes_rows)
    }

    pub(super) fn created_meanwhile(&self) -> Error {
        conflict(
            Class::DELTA_PROTOCOL_CHANGED,
            format!("another writer has created the table {} meanwhile", self.log.location()),
        )
    }
}

pub(super) fn differ_only_in_identity(old: &Metadata, new: &Metadata) -> bool {
    let without_marks = |table: &Metadata| Metadata {
        schema: table.schema.without_metadata(&[IDENTITY_HIGH_WATER_MARK]),
        ..table.clone()
    };
    without_marks(old) == without_marks(new)
}
