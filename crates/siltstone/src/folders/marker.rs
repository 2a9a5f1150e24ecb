//! The hidden files by which a statement says what it is doing to a folder: `_siltstone.<id>.<mark>`.

use std::fmt;

use siltstone_log::Storage;
use siltstone_log::storage::FileRef;
use siltstone_rules::Result;

use super::split_path;

pub(super) const PREFIX: &str = "_siltstone.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mark {
    /// The files whose names hold the id are no table's yet.
    Writing,
    /// A swap of Parquet files that counts once the catalog says so.
    Prepared,
    /// A swap of Parquet files that counts, and is not finished.
    Committed,
    /// The folder that the catalog's record of this id moves or erases.
    Leaving,
    /// Requests for the Delta log are on their way to a bucket, and could arrive after the table's end.
    Sending,
}

const MARKS: [(Mark, &str); 5] = [
    (Mark::Writing, "writing"),
    (Mark::Prepared, "prepared"),
    (Mark::Committed, "committed"),
    (Mark::Leaving, "leaving"),
    (Mark::Sending, "sending"),
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Marker {
    pub id: String,
    pub mark: Mark,
}

impl Mark {
    pub fn file(self, folder: &Storage, id: &str) -> Result<FileRef> {
        folder.file(&Marker { id: id.to_owned(), mark: self }.to_string())
    }
}

impl Marker {
    /// The marker that the file at this path is, if it is one.
    pub fn at(path: &str) -> Option<Self> {
        let (id, word) = split_path(path).1.strip_prefix(PREFIX)?.split_once('.')?;
        // A short id would be found in the names of other people's files.
        let is_id = id.len() >= 16 && id.bytes().all(|letter| letter.is_ascii_hexdigit() || letter == b'-');
        Some(Self { id: id.to_owned(), mark: MARKS.iter().find(|(_, known)| is_id && *known == word)?.0 })
    }

    /// Whether it keeps the file at this path out of the table.
    pub fn hides(&self, path: &str) -> bool {
        self.mark == Mark::Writing && split_path(path).1.contains(&self.id)
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = MARKS.iter().find(|(mark, _)| *mark == self.mark).map_or("", |(_, word)| word);
        write!(f, "{PREFIX}{}.{word}", self.id)
    }
}

/// A marker or a lock, or one that is being written.
pub(super) fn is_bookkeeping(path: &str) -> bool {
    split_path(path).1.trim_start_matches('.').starts_with(PREFIX)
}
