//! Deletes the part of the log that is older than the table's retention, and that a checkpoint has made needless.

use std::collections::HashSet;
use std::sync::atomic::Ordering;

use siltstone_rules::properties::{CHECKPOINT_PROTECTION_BEFORE, ENABLE_EXPIRED_LOG_CLEANUP, LOG_RETENTION};
use siltstone_rules::{ErrorKind, Feature, Result};

use crate::checkpoint;
use crate::folder::{Checkpoint, Kind, Listing, SIDECAR_FOLDER, classify};
use crate::history::file_times;
use crate::storage::Durability;
use crate::{DeltaLog, Snapshot, Upkeep};

const DAY: i64 = 24 * 60 * 60 * 1000;

/// The last midnight in UTC. Cutting there, as Spark does, keeps a short retention from pulling files from under readers.
fn midnight_before(millis: i64) -> i64 {
    millis.saturating_sub(millis.rem_euclid(DAY))
}

impl DeltaLog {
    /// Follows each checkpoint.
    pub(crate) async fn clean_up(&self, snapshot: &Snapshot) -> Result<()> {
        let table = snapshot.metadata();
        ENABLE_EXPIRED_LOG_CLEANUP.ensure_readable(table)?;
        if !ENABLE_EXPIRED_LOG_CLEANUP.is_on(table) {
            return Ok(());
        }
        let Some(retention) = LOG_RETENTION.retention(table)? else { return Ok(()) };
        let cutoff = midnight_before(crate::millis_ago(retention));
        // One look at the oldest commit saves listing a young log.
        let oldest = self.folder.commit(self.oldest_commit.load(Ordering::Relaxed))?.info().await?;
        if oldest.is_none_or(|oldest| oldest.modified <= cutoff) && self.allows(Upkeep::MetadataCleanup).await? {
            self.truncate_history(snapshot, cutoff).await?;
        }
        Ok(())
    }

    /// Deletes what lies before the newest checkpoint of a commit that is no younger than `cutoff`, and counts the files.
    pub async fn truncate_history(&self, snapshot: &Snapshot, cutoff: i64) -> Result<usize> {
        let log = &self.folder;
        let files = log.files.list_after("").await?;
        let listing = Listing::new(files.clone());
        let oldest = listing.commits.keys().next().copied().unwrap_or(0);
        self.oldest_commit.store(oldest, Ordering::Relaxed);

        let expired = file_times(&listing).into_iter().take_while(|(_, time)| *time <= cutoff).last();
        let Some((expired, _)) = expired else { return Ok(0) };
        // Protected history may hold features that the table has dropped. It goes all at once, or not at all.
        let is_protected = snapshot.protocol().supports(Feature::CheckpointProtection);
        let protected = CHECKPOINT_PROTECTION_BEFORE.number(snapshot.metadata()).filter(|_| is_protected).unwrap_or(0);
        let allowed = protected.max(oldest + 1)..=expired.min(snapshot.version());
        let Some(kept) = self
            .newest_sound(listing.checkpoints.iter().filter(|found| allowed.contains(&found.version)).collect())
            .await?
        else {
            return Ok(0);
        };
        checkpoint::write_classic_twin(log, kept, Durability::Synced).await?;
        log.files
            .sync(kept.parts.iter().map(|part| log.files.location().join(&part.path)).collect::<Result<_>>()?)
            .await?;

        let mut doomed = Vec::new();
        for file in files {
            match classify(&file.path) {
                Some((version, Kind::Compaction { .. })) if version <= kept.version => doomed.push((0, file.path)),
                // Commits go before checkpoints, so that no version is ever left to be built from protected commits.
                Some((version, Kind::Commit | Kind::Checksum)) if version < kept.version => doomed.push((1, file.path)),
                Some((version, _)) if version < kept.version => doomed.push((2, file.path)),
                // What a killed writer had begun.
                None if file.path.starts_with('.')
                    && file.path.ends_with(".tmp")
                    && file.modified <= cutoff.min(crate::now_millis() - DAY) =>
                {
                    doomed.push((2, file.path));
                }
                _ => {}
            }
        }
        doomed.sort();
        let doomed: Vec<_> = doomed.into_iter().map(|(_, name)| name).collect();
        log.files.delete(&doomed).await?;
        self.oldest_commit.store(kept.version, Ordering::Relaxed);
        let remaining = listing.checkpoints.iter().filter(|found| found.version >= kept.version).collect();
        let staged = self.delete_staged_before(kept.version).await?;
        Ok(doomed.len() + staged + self.delete_unused_sidecars(remaining).await?)
    }

    /// The commits are a damaged checkpoint's only stand-in, so a checkpoint is read before they go.
    async fn newest_sound<'a>(&self, checkpoints: Vec<&'a Checkpoint>) -> Result<Option<&'a Checkpoint>> {
        for checkpoint in checkpoints.into_iter().rev() {
            match futures::try_join!(checkpoint.definition(&self.folder), checkpoint.adds(&self.folder)) {
                Ok(_) => return Ok(Some(checkpoint)),
                Err(error) if error.kind() == ErrorKind::Damaged => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    async fn delete_unused_sidecars(&self, checkpoints: Vec<&Checkpoint>) -> Result<usize> {
        let folder = self.folder.files.folder(SIDECAR_FOLDER)?;
        let mut sidecars = folder.list_after("").await?;
        // A young one may belong to a checkpoint that is being written.
        sidecars.retain(|sidecar| sidecar.modified < midnight_before(crate::now_millis() - DAY));
        if sidecars.is_empty() {
            return Ok(0);
        }
        let used =
            crate::in_order(checkpoints.iter().map(|checkpoint| checkpoint.sidecars(&self.folder)).collect()).await?;
        let used: HashSet<_> = used.iter().flatten().map(|file| file.location.name()).collect();
        let unused: Vec<_> =
            sidecars.into_iter().map(|sidecar| sidecar.path).filter(|name| !used.contains(&**name)).collect();
        folder.delete(&unused).await?;
        Ok(unused.len())
    }
}
