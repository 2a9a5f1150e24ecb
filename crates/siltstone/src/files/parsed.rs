//! Keeps the rows that were built while the types of files were inferred, so that the first scan need not parse them.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use arrow::array::RecordBatch;
use siltstone_formats::{Allowance, ParsedFile};
use siltstone_rules::StructType;

use super::source::SourceFile;
use crate::tasks::locked;

/// A smaller file is parsed again in no time.
const LEAST_FILE_BYTES: u64 = 1 << 20;
/// A DataFrame that is not run at once may never be.
const LIFETIME: Duration = Duration::from_secs(10);

/// The bytes that all sessions of the process keep.
static KEPT_BYTES: AtomicUsize = AtomicUsize::new(0);

/// One file's part of [`KEPT_BYTES`].
struct Reservation {
    bytes: AtomicUsize,
    limit: usize,
}

impl Reservation {
    fn grow(&self, bytes: usize) -> bool {
        let grown = |kept: usize| kept.checked_add(bytes).filter(|total| *total <= self.limit);
        KEPT_BYTES.fetch_update(Relaxed, Relaxed, grown).map(|_| self.bytes.fetch_add(bytes, Relaxed)).is_ok()
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        KEPT_BYTES.fetch_sub(*self.bytes.get_mut(), Relaxed);
    }
}

/// Leave to keep the rows of one file, which is taken before the file is read.
pub(super) struct Permit {
    reservation: Arc<Reservation>,
    version: String,
}

impl Permit {
    /// `limit` is for all the rows that are kept. They take about as much memory as their text.
    pub async fn for_file(file: &SourceFile, limit: usize) -> Option<Self> {
        let free = limit.saturating_sub(KEPT_BYTES.load(Relaxed)) as u64;
        if !(LEAST_FILE_BYTES..=free).contains(&file.size) {
            return None;
        }
        Some(Self { version: version(file).await?, reservation: Arc::new(Reservation { bytes: 0.into(), limit }) })
    }

    pub fn allowance(&self) -> Allowance {
        let reservation = self.reservation.clone();
        Arc::new(move |bytes| reservation.grow(bytes))
    }
}

/// What is another after any write to the file. Nothing if a write could go unnoticed.
async fn version(source: &SourceFile) -> Option<String> {
    match source.file.location.local_path() {
        Some(path) => super::source::blocking(move |_| Ok(local_version(&path))).await.ok()?,
        None => source.file.info().await.ok()??.tag,
    }
}

/// It goes by the time of the last change, which no program can set back.
#[cfg(unix)]
fn local_version(path: &std::path::Path) -> Option<String> {
    use std::os::unix::fs::MetadataExt;

    // A network file system asks its server only when a file is opened.
    let found = std::fs::File::open(path).ok()?.metadata().ok()?;
    let changed = Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec().try_into().ok()?);
    // Two writes within one tick of the file system's clock leave the same time.
    let tick = Duration::from_millis(if changed.subsec_nanos() == 0 { 2000 } else { 20 });
    let age = std::time::UNIX_EPOCH.elapsed().ok()?.checked_sub(changed)?;
    (age > tick).then(|| format!("{}:{}:{}:{changed:?}", found.dev(), found.ino(), found.len()))
}

#[cfg(not(unix))]
fn local_version(_: &std::path::Path) -> Option<String> {
    None
}

/// By the position of each file in its read.
#[derive(Default)]
pub(super) struct ParsedFiles(Mutex<HashMap<usize, (ParsedFile, Permit)>>);

impl ParsedFiles {
    pub fn insert(&self, position: usize, rows: ParsedFile, permit: Permit) {
        locked(&self.0).insert(position, (rows, permit));
    }

    /// Keeps, for a while, the files whose own columns are those of all files together.
    pub fn keep_those_of(self: &Arc<Self>, columns: &StructType) {
        let mut files = locked(&self.0);
        files.retain(|_, (rows, _)| rows.schema == *columns);
        if !files.is_empty() {
            let unused = Arc::downgrade(self);
            tokio::spawn(async move {
                tokio::time::sleep(LIFETIME).await;
                if let Some(unused) = unused.upgrade() {
                    locked(&unused.0).clear();
                }
            });
        }
    }

    /// The file's rows, once, and only if it has not changed.
    pub async fn take(&self, position: usize, file: &SourceFile) -> Option<KeptRows> {
        let (rows, permit) = locked(&self.0).remove(&position)?;
        let is_current = version(file).await? == permit.version;
        is_current.then(|| KeptRows { batches: rows.batches.into_iter(), _reservation: permit.reservation })
    }
}

impl fmt::Debug for ParsedFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ParsedFiles")
    }
}

pub(super) struct KeptRows {
    batches: std::vec::IntoIter<RecordBatch>,
    _reservation: Arc<Reservation>,
}

impl Iterator for KeptRows {
    type Item = RecordBatch;

    fn next(&mut self) -> Option<RecordBatch> {
        self.batches.next()
    }
}
