//! Has the disk take a local file's row groups while later ones are encoded. The commit then waits only for the rest.

use std::sync::Mutex;

use siltstone_log::{Location, Storage};
use siltstone_rules::{Error, Result};
use tokio::task::JoinSet;

use crate::tasks::locked;

/// Less is left to the commit.
pub(super) const LEAST_BYTES_TO_SYNC: usize = 8 << 20;
/// Each takes a thread, and a disk that is behind gains nothing from more.
const MOST_AT_ONCE: usize = 8;

pub(super) struct EarlySyncs {
    folder: Storage,
    running: Mutex<JoinSet<Result<()>>>,
}

impl EarlySyncs {
    pub fn new(folder: &Storage) -> Self {
        Self { folder: folder.clone(), running: Mutex::default() }
    }

    /// Fails if an earlier one has.
    pub fn start(&self, file: &Location) -> Result<()> {
        let (mut running, folder, files) = (locked(&self.running), self.folder.clone(), vec![file.clone()]);
        while let Some(ended) = running.try_join_next() {
            ended.map_err(Error::wrap)??;
        }
        if running.len() < MOST_AT_ONCE {
            running.spawn(async move { folder.sync(files).await });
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
