//! What comes after a commit: its checksum, and any checkpoint and clean-up of the log.

use siltstone_rules::Result;
use siltstone_rules::properties::{CHECKPOINT_INTERVAL, SYMLINK_MANIFEST, UNIVERSAL_FORMATS};

use super::Transaction;
use crate::Snapshot;
use crate::changes::Changes;

impl Transaction {
    /// The commit stands whatever happens here, and a later one makes up for what is missing.
    pub(super) async fn follow_up(&self, snapshot: &Snapshot, commit: &Changes) {
        let warn = |what: &str, result: &Result<()>| {
            if let Err(error) = result {
                let (version, table) = (commit.version, self.log.location());
                let message =
                    format!("version {version} of {table} is committed, but {what} failed: {}", error.message());
                self.log.folder.warnings.warn(message);
            }
        };
        self.log.remember(snapshot);
        if SYMLINK_MANIFEST.is_on(snapshot.metadata()) || !UNIVERSAL_FORMATS.text(snapshot.metadata()).is_empty() {
            let table = self.log.location();
            self.log.folder.warnings.warn(format!("Siltstone does not update the symlink manifest or UniForm metadata of {table}; readers of those see an older version"));
        }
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
    }
}
