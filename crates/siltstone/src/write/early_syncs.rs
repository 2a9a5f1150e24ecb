//! Has the disk take local files and row groups while later ones are encoded. The commit then waits only for the rest.

use std::sync::Mutex;

use siltstone_log::storage::{FileRef, sync_local};
use siltstone_rules::{Error, Result};
use tokio::task::JoinSet;

use crate::tasks::locked;

/// Less is left to the commit.
pub(super) const LEAST_BYTES_TO_SYNC: usize = 256 << 10;
/// A larger row group is synced in parts, while the rest of it is written.
pub(super) const MOST_BYTES_UNSYNCED: usize = 12 << 20;
/// Each takes a thread, and a disk that is behind gains nothing from more.
const MOST_AT_ONCE: usize = 8;

#[derive(Default)]
pub(super) struct EarlySyncs {
    running: Mutex<JoinSet<Result<()>>>,
}

impl EarlySyncs {
    /// Fails if an earlier one has.
    pub fn start(&self, file: &FileRef) -> Result<()> {
        let (mut running, file) = (locked(&self.running), file.clone());
        while let Some(ended) = running.try_join_next() {
            ended.map_err(Error::wrap)??;
        }
        if running.len() < MOST_AT_ONCE {
            running.spawn(async move { file.on_disk("sync", sync_local).await });
        }
        Ok(())
    }

    /// The system reports a failed write to one sync only, so the commit's own would not see it again.
    pub async fn wait(&self) -> Result<()> {
        let mut running = std::mem::take(&mut *locked(&self.running));
        while let Some(ended) = running.join_next().await {
            ended.map_err(Error::wrap)??;
        }
        Ok(())
    }
}
