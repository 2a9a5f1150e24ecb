//! Short turns on a folder that has no log to order its writers.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use bytes::Bytes;
use siltstone_rules::Result;

use super::{Durability, FileRef, Storage, local, storage_failed};

/// A bucket cannot tell whether a holder is alive, so its turn ends after this long.
const LEASE: Duration = Duration::from_secs(20);
const LEASE_SUFFIX: &str = ".lock";

/// On disk it ends when this is dropped, or with the process.
#[derive(Debug, Default)]
#[must_use]
pub struct Lock {
    file: Option<File>,
    lease: Option<(FileRef, Instant)>,
}

impl Lock {
    /// Waits for a local file or folder, if there is one. A file system without locks gives an empty one.
    fn on_disk(path: &Path, take: fn(&File) -> io::Result<()>) -> io::Result<Self> {
        loop {
            let Ok(file) = File::open(path).and_then(|file| take(&file).map(|()| file)) else {
                return Ok(Self::default());
            };
            // The holder before us may have moved it away.
            if local::if_found(fs::metadata(path))?
                .is_some_and(|now| file.metadata().is_ok_and(|ours| is_same(&now, &ours)))
            {
                return Ok(Self { file: Some(file), lease: None });
            }
        }
    }

    /// Refuses once a lease has too little left for one more request.
    pub fn ensure_held(&self) -> Result<()> {
        match &self.lease {
            Some((file, since)) if since.elapsed() > LEASE / 2 => {
                Err(storage_failed(format!("the store was too slow to hold {file}; nothing was changed"))
                    .with_help("run the statement again; a Delta table needs no lock"))
            }
            _ => Ok(()),
        }
    }

    pub async fn release(self) {
        if let Some((file, _)) = &self.lease {
            // If it stays, it runs out.
            drop(file.delete().await);
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A forked child shares the descriptor, so closing ours would not be enough.
        self.file.iter().for_each(|file| drop(file.unlock()));
    }
}

#[cfg(unix)]
fn is_same(left: &fs::Metadata, right: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    (left.dev(), left.ino()) == (right.dev(), right.ino())
}

#[cfg(not(unix))]
fn is_same(left: &fs::Metadata, right: &fs::Metadata) -> bool {
    left.created().ok() == right.created().ok()
}

impl FileRef {
    /// Shows other processes that this one is alive, where the file is local.
    pub async fn hold(&self) -> Result<Lock> {
        if self.is_local() {
            self.on_disk("lock", |path| Lock::on_disk(path, File::lock)).await
        } else {
            Ok(Lock::default())
        }
    }

    /// Whether it is certain that no process on this machine holds the file.
    pub fn is_let_go(&self) -> bool {
        let file = self.location.local_path().and_then(|path| File::open(path).ok());
        file.is_some_and(|file| file.try_lock().is_ok() && file.unlock().is_ok())
    }
}

impl Storage {
    /// Keeps the holders of [`lock`](Self::lock) out of a local folder.
    pub async fn lock_for_reading(&self) -> Result<Lock> {
        match self.folder.is_local() {
            true => self.folder.on_disk("lock", |path| Lock::on_disk(path, File::lock_shared)).await,
            false => Ok(Lock::default()),
        }
    }

    /// Waits for the folder. In a bucket, each rival puts a file whose name starts with `prefix`, and steps back if it
    /// then sees another's.
    pub async fn lock(&self, prefix: &str) -> Result<Lock> {
        if self.folder.is_local() {
            return self.folder.hold().await;
        }
        let lease_millis = LEASE.as_millis() as i64;
        for round in 1_u64.. {
            let name = format!("{prefix}{}{LEASE_SUFFIX}", uuid::Uuid::new_v4());
            let (own, since) = (self.file(&name)?, Instant::now());
            own.put(Bytes::new(), Durability::Buffered).await?;
            let mut leases = self.list_here().await?;
            leases.retain(|file| file.path.starts_with(prefix) && file.path.ends_with(LEASE_SUFFIX));
            // Both times are the store's, so the machines' clocks do not matter.
            let now = leases.iter().map(|file| file.modified).max().unwrap_or_default();
            leases.retain(|file| file.path != name);
            if leases.iter().all(|file| now - file.modified > lease_millis) {
                self.delete(&leases.into_iter().map(|file| file.path).collect::<Vec<_>>()).await?;
                return Ok(Lock { file: None, lease: Some((own, since)) });
            }
            own.delete().await?;
            tokio::time::sleep(Duration::from_millis(rand::random_range(0..(50 * round).min(1000)))).await;
        }
        Err(storage_failed(format!("cannot lock {}", self.location())))
    }
}
