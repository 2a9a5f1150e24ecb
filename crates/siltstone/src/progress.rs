//! How far a statement's writing has come.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What a statement has written so far. Nothing of it is visible before the commit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The rows that were checked and handed to the files.
    pub rows: u64,
    /// The rows that the input has, where that is known beforehand.
    pub expected_rows: Option<u64>,
    /// The files that are complete.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
}

pub(crate) type Watcher = Arc<dyn Fn(Progress) + Send + Sync>;

/// Adds up the work of one statement's tasks.
#[derive(Default)]
pub(crate) struct Meter {
    watcher: Option<Watcher>,
    rows: AtomicU64,
    expected_rows: AtomicU64,
    files: AtomicU64,
    bytes: AtomicU64,
}

impl Meter {
    pub fn new(watcher: Option<Watcher>) -> Self {
        Self { watcher, ..Self::default() }
    }

    pub fn expect_rows(&self, rows: u64) {
        self.expected_rows.store(rows, Relaxed);
    }

    pub fn add_rows(&self, rows: u64) {
        self.rows.fetch_add(rows, Relaxed);
        self.report();
    }

    pub fn rows(&self) -> u64 {
        self.rows.load(Relaxed)
    }

    pub fn add_file(&self, bytes: u64) {
        self.files.fetch_add(1, Relaxed);
        self.bytes.fetch_add(bytes, Relaxed);
        self.report();
    }

    fn report(&self) {
        let Some(watcher) = &self.watcher else { return };
        let rows = self.rows.load(Relaxed);
        let expected_rows = Some(self.expected_rows.load(Relaxed)).filter(|&expected| expected >= rows.max(1));
        watcher(Progress { rows, expected_rows, files: self.files.load(Relaxed), bytes: self.bytes.load(Relaxed) });
    }
}
