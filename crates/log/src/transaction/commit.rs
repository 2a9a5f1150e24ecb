//! The commit itself: sync the data, take the next free version, then write the checksum and any checkpoint.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Map;
use siltstone_rules::properties::{APPEND_ONLY, ENABLE_CHANGE_DATA_FEED, ENABLE_ROW_TRACKING};
use siltstone_rules::{Class, Definition, Result};
use uuid::Uuid;

use super::conflicts::{Race, differ_only_in_identity};
use super::promises::{assign_row_ids, definition_after, stamp};
use super::{Committed, Operation, Transaction};
use crate::actions::CommitInfo;
use crate::changes::Changes;
use crate::committer::{ProposedCommit, conflict};
use crate::storage::{Claim, Durability, Location, Unsynced};
use crate::{ENGINE_NAME, Snapshot, table_is_gone};

/// Each lost attempt means that another writer has committed, so only a crowd of them reaches this.
const MOST_ATTEMPTS: u64 = 10_000;
const LONGEST_PAUSE_MILLIS: u64 = 50;
/// Where a catalog ratifies, the pause is counted in the time that one attempt takes.
const MOST_ATTEMPTS_SAT_OUT: u64 = 8;
const LONGEST_PAUSE_FOR_A_CATALOG: Duration = Duration::from_secs(5);

impl Transaction {
    /// Commits after whatever others have committed meanwhile, unless that conflicts.
    ///
    /// After an error whose kind is not `OutcomeUnknown`, nothing was committed. If the future is dropped, the commit
    /// may still land, so its data files must stay.
    pub async fn commit(mut self, operation: Operation) -> Result<Committed> {
        self.prepare().await?;
        if let Ok((table, _)) = definition_after(&self.changes, self.snapshot.as_ref()) {
            // Read as off, these would let rows go that must stay, or leave changes out of the feed.
            [APPEND_ONLY, ENABLE_CHANGE_DATA_FEED].iter().try_for_each(|switch| switch.ensure_readable(table))?;
        }
        let new_files = self.new_local_files()?;
        // A commit must never reach the disk before the files that it names.
        let mut unsynced = None;
        if self.durability == Durability::Synced && !new_files.is_empty() {
            if self.log.committer.syncs_files() && self.log.committer.ratifier().is_none() {
                unsynced = Some(Unsynced { table: self.log.storage(), files: &new_files });
            } else {
                self.log.storage().sync(new_files.clone()).await?;
            }
        }
        let txn_id = Uuid::new_v4().to_string();
        let mut before = self.snapshot.clone();
        for attempt in 0..MOST_ATTEMPTS {
            let started = Instant::now();
            let commit = Arc::new(self.following(before.as_ref(), &operation, &txn_id).await?);
            let anchor = before.as_ref().map(Snapshot::anchor).transpose()?.or_else(|| self.anchor.clone());
            let anchor = anchor.map(|anchor| anchor.with_files(&new_files));
            let (metadata, protocol) = definition_after(&commit, before.as_ref())?;
            self.log.ensure_may_commit(before.as_ref().map(Snapshot::protocol), protocol)?;
            let proposed = ProposedCommit {
                log: &self.log.folder.files,
                version: commit.version,
                content: commit.to_text()?,
                anchor: anchor.as_ref(),
                durability: self.durability,
                timestamp: commit.info.as_ref().and_then(|info| info.timestamp).unwrap_or_default(),
                before: before.as_ref().map(Snapshot::definition),
                metadata,
                protocol,
                domains: &commit.domains,
                unsynced: unsynced.take(),
            };
            let claim = match self.log.committer.ratifier().filter(|_| commit.version > 0) {
                Some(ratifier) => self.log.propose(ratifier, proposed).await?,
                None => self.log.committer.commit(proposed).await?,
            };
            let snapshot = match (claim, before) {
                (Claim::Ours(file), Some(before)) => before.after(commit.clone(), file),
                (Claim::Ours(file), None) => {
                    let (metadata, protocol) = definition_after(&commit, None)?;
                    let definition = Definition { metadata: metadata.clone(), protocol: protocol.clone() };
                    Snapshot::first(&self.log.folder, definition, commit.clone(), file)
                }
                (Claim::Adrift, Some(before)) => return Err(table_is_gone(&before)),
                (Claim::Theirs | Claim::Adrift, None) => return Err(self.created_meanwhile()),
                (Claim::Theirs, Some(lost)) => {
                    if attempt > 0 {
                        self.stand_back(attempt, started.elapsed()).await?;
                    }
                    before = Some(self.pass_winners(lost).await?);
                    continue;
                }
            };
            self.follow_up(&snapshot, &commit).await?;
            return Ok(Committed { version: commit.version, snapshot });
        }
        let message = format!("other writers took the next version of {} {MOST_ATTEMPTS} times", self.log.location());
        Err(conflict(Class::DELTA_MAX_COMMIT_RETRIES_EXCEEDED, message))
    }

    /// Writers that lost together would otherwise meet again at the next version. A lost attempt at a catalog takes
    /// several requests, which slow down the winner too.
    async fn stand_back(&self, losses: u64, one_attempt: Duration) -> Result<()> {
        let longest = match self.log.is_catalog_managed() {
            true => (one_attempt * losses.min(MOST_ATTEMPTS_SAT_OUT) as u32).min(LONGEST_PAUSE_FOR_A_CATALOG),
            false => Duration::from_millis((2 * losses).min(LONGEST_PAUSE_MILLIS)),
        };
        let pause = longest.mul_f64(rand::random::<f64>());
        tokio::time::sleep(pause).await;
        self.log.ask_catalog().await.map(drop)
    }

    /// The files that the commit brings into the table's own folder, if that is on disk.
    fn new_local_files(&self) -> Result<Vec<Location>> {
        let storage = self.log.storage();
        if storage.location().local_path().is_none() {
            return Ok(Vec::new());
        }
        let old: HashSet<_> = self.changes.removes().map(|remove| &remove.path).collect();
        let mut paths: HashSet<_> = self.changes.change_files.iter().map(|file| file.path.clone()).collect();
        for add in self.changes.adds() {
            paths.extend((!old.contains(&add.path)).then(|| add.path.clone()));
            paths.extend(add.deletion_vector.as_ref().map(|vector| vector.path()).transpose()?.flatten());
        }
        let mut files = paths.iter().map(|path| storage.locate(path)).collect::<Result<Vec<_>>>()?;
        files.retain(|file| file.is_within(storage.location()));
        Ok(files)
    }

    /// The commit as it must be to follow `before`.
    async fn following(&self, before: Option<&Snapshot>, operation: &Operation, txn_id: &str) -> Result<Changes> {
        let now = crate::now_millis();
        let mut commit = Changes { version: before.map_or(0, |before| before.version() + 1), ..self.changes.clone() };
        assign_row_ids(&mut commit, before).await?;
        let in_commit_timestamp = stamp(&mut commit, before, now)?;

        let only_adds = commit.removes().next().is_none() && commit.change_files.is_empty();
        let mut tags = Map::new();
        if ENABLE_ROW_TRACKING.is_on(definition_after(&commit, before)?.0) {
            let preserved = operation.preserves_row_ids || only_adds;
            tags.insert("delta.rowTracking.preserved".to_owned(), preserved.to_string().into());
        }
        if before.zip(commit.metadata.as_ref()).is_some_and(|(old, new)| differ_only_in_identity(old.metadata(), new)) {
            tags.insert("delta.identity.schemaUpdate".to_owned(), "true".into());
        }
        commit.info = Some(CommitInfo {
            in_commit_timestamp,
            timestamp: Some(in_commit_timestamp.unwrap_or(now)),
            operation: Some(operation.name.clone()),
            operation_parameters: operation.parameters.clone(),
            read_version: self.snapshot.as_ref().map(Snapshot::version),
            isolation_level: Some(if self.only_moves_rows() { "SnapshotIsolation" } else { "Serializable" }.to_owned()),
            is_blind_append: Some(only_adds && self.reads.is_empty()),
            operation_metrics: operation
                .metrics()
                .map(|(key, value)| (key.to_owned(), value.to_string().into()))
                .collect(),
            user_metadata: operation.user_metadata.clone().or_else(|| self.user_metadata.clone()),
            tags,
            engine_info: Some(format!("{ENGINE_NAME}{}", env!("CARGO_PKG_VERSION"))),
            txn_id: Some(txn_id.to_owned()),
            other: Map::new(),
        });
        Ok(commit)
    }

    /// The latest version, if no commit on the way there conflicts.
    async fn pass_winners(&self, lost: Snapshot) -> Result<Snapshot> {
        let mut before = lost.clone();
        while let Some((winner, file)) = before.read_next().await? {
            Race { ours: self, winner: &winner, before: &before }.ensure_no_conflict()?;
            before = before.after(winner, file);
        }
        // Those commits may have been of another table in the same folder.
        if lost.is_still_there().await? { Ok(before) } else { Err(table_is_gone(&lost)) }
    }
}
