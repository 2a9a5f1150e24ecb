//! Keeps a commit from bringing back files that a VACUUM is deleting.
//!
//! A VACUUM commits its start, and only then chooses its files. A commit before that start is thus safe, one that
//! races it conflicts, and one that begins after it is refused here.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;
use siltstone_rules::{Class, Result};

use super::Transaction;
use crate::actions::Add;
use crate::changes::{Changes, Depth};
use crate::committer::conflict;
use crate::{DeltaLog, Snapshot};

pub(super) const VACUUM_START: &str = "VACUUM START";
const VACUUM_END: &str = "VACUUM END";
/// A VACUUM that has not ended after this long was killed.
const LONGEST_VACUUM_MILLIS: i64 = 24 * 60 * 60 * 1000;

impl Transaction {
    /// Declares that the commit adds these files again, which the table had at the version `since`.
    pub async fn revive(&mut self, files: &[Arc<Add>], since: i64) -> Result<()> {
        let Some(snapshot) = self.snapshot.as_ref().filter(|_| !files.is_empty()) else { return Ok(()) };
        self.revives_files = true;
        self.log.ensure_no_vacuum_takes(snapshot, files, since).await
    }
}

impl DeltaLog {
    /// Refuses to use files again, which the table had at the version `since` and lacks in `snapshot`, its latest, while a
    /// VACUUM may delete them.
    pub async fn ensure_no_vacuum_takes(&self, snapshot: &Snapshot, files: &[Arc<Add>], since: i64) -> Result<()> {
        let Some((version, cutoff)) = self.running_vacuum(snapshot.version(), since).await? else { return Ok(()) };
        let tombstones = snapshot.tombstones().await?.iter();
        let retained: HashSet<_> =
            tombstones.filter(|gone| gone.deletion_timestamp >= Some(cutoff)).map(|gone| gone.key()).collect();
        if files.iter().all(|file| retained.contains(&file.key())) {
            return Ok(());
        }
        let message = format!(
            "the VACUUM that began with version {version} of {} may delete files that this command brings back",
            snapshot.location()
        );
        Err(conflict(Class::DELTA_CONCURRENT_DELETE_READ, message)
            .with_help("wait for its end; if it was stopped, run VACUUM again, or choose a later version"))
    }

    /// The version at which it began, and the time before which it deletes.
    async fn running_vacuum(&self, latest: i64, since: i64) -> Result<Option<(i64, i64)>> {
        let now = crate::now_millis();
        for version in (since + 1..=latest).rev() {
            let read = Changes::read(self.folder.commit(version)?, version, Depth::WithoutFiles).await?;
            let Some((commit, _)) = read.filter(|(_, file)| now - file.modified < LONGEST_VACUUM_MILLIS) else { break };
            match commit.operation() {
                Some(VACUUM_END) => break,
                Some(VACUUM_START) => return Ok(Some((version, now.saturating_sub(retention_millis(&commit))))),
                _ => {}
            }
        }
        Ok(None)
    }
}

fn retention_millis(start: &Changes) -> i64 {
    let parameter = |key: &str| match start.info.as_ref()?.operation_parameters.get(key)? {
        Value::String(text) => text.parse().ok(),
        other => other.as_i64(),
    };
    parameter("specifiedRetentionMillis").or_else(|| parameter("defaultRetentionMillis")).unwrap_or(0)
}
