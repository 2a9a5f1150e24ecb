//! What comes after a commit: its publication, its checksum, and any manifests, checkpoint and clean-up of the log.

use siltstone_rules::properties::CHECKPOINT_INTERVAL;
use siltstone_rules::{Class, Error, Result};

use super::Transaction;
use crate::Snapshot;
use crate::changes::Changes;

impl Transaction {
    /// The commit stands whatever happens here. Only a stale manifest gives wrong rows, so only that is an error.
    pub(super) async fn follow_up(&self, snapshot: &Snapshot, commit: &Changes) -> Result<()> {
        let failed = |what: &str, error: &Error| {
            let (version, table) = (commit.version, self.log.location());
            format!("version {version} of {table} is committed, but {what} failed: {}", error.message())
        };
        let warn = |what: &str, result: &Result<()>| {
            if let Err(error) = result {
                self.log.folder.warnings.warn(failed(what, error));
            }
        };
        self.log.remember(snapshot);
        let published = self.log.publish(commit.version, self.durability).await;
        if let Err(error) = &published
            && self.log.was_dropped_before(error).await
        {
            return Ok(());
        }
        warn("publishing it", &published);
        let manifest = self.log.update_manifest(snapshot, commit, self.durability).await;
        let interval = CHECKPOINT_INTERVAL.number(snapshot.metadata()).unwrap_or(1).max(1);
        let checkpoint_is_due = commit.version > 0 && commit.version % interval == 0;
        // A checkpoint needs the file list, and with that at hand there is always a checksum.
        let loaded = if checkpoint_is_due { snapshot.files().await.map(drop) } else { Ok(()) };
        warn("writing its checksum", &snapshot.write_checksum(commit).await);
        if checkpoint_is_due {
            let written = if loaded.is_ok() { self.log.checkpoint(snapshot, self.durability).await } else { loaded };
            warn("writing its checkpoint", &written);
            if written.is_ok() {
                warn("cleaning up the log", &self.log.clean_up(snapshot).await);
            }
        }
        // After an error of this kind the commit's files are kept.
        manifest.map_err(|error| {
            Error::new(Class::DELTA_POST_COMMIT_HOOK_FAILED, failed("updating its manifest", &error))
                .with_help("do not repeat the change; run GENERATE symlink_format_manifest FOR TABLE")
        })
    }
}
