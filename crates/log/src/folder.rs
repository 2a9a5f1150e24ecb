//! The `_delta_log` folder: the names of its files, and what a listing of it shows.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Deserialize;
use siltstone_rules::{Result, Warnings};

use crate::ratified::RatifiedFiles;
use crate::storage::{Anchor, FileInfo, FileRef, Storage};

pub(crate) const LOG_FOLDER: &str = "_delta_log";
pub(crate) const SIDECAR_FOLDER: &str = "_sidecars";
pub(crate) const LAST_CHECKPOINT: &str = "_last_checkpoint";
const VERSION_DIGITS: usize = 20;

pub(crate) fn commit_name(version: i64) -> String {
    format!("{version:020}.json")
}

pub(crate) fn checksum_name(version: i64) -> String {
    format!("{version:020}.crc")
}

/// What a file in the log is, by the part of its name that follows the version.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Commit,
    Checksum,
    /// A classic checkpoint, or one named by a UUID.
    Checkpoint,
    CheckpointPart {
        part: u32,
        of: u32,
    },
    Compaction {
        last: i64,
    },
}

/// The version and the kind of a file. Anything else in the folder is no part of the log.
pub(crate) fn classify(name: &str) -> Option<(i64, Kind)> {
    let number = |digits: &str| {
        let version: i64 = digits.parse().ok()?;
        // The bound keeps arithmetic on versions from overflowing.
        let plain = digits.len() == VERSION_DIGITS && digits.bytes().all(|digit| digit.is_ascii_digit());
        (plain && version < i64::MAX / 2).then_some(version)
    };
    let (version, rest) = name.split_once('.')?;
    let version = number(version)?;
    let kind = match *rest.split('.').collect::<Vec<_>>() {
        ["json"] => Kind::Commit,
        ["crc"] => Kind::Checksum,
        ["checkpoint", "parquet"] | ["checkpoint", _, "parquet" | "json"] => Kind::Checkpoint,
        ["checkpoint", part, of, "parquet"] => Kind::CheckpointPart { part: part.parse().ok()?, of: of.parse().ok()? },
        [last, "compacted", "json"] => Kind::Compaction { last: number(last).filter(|last| *last > version)? },
        _ => return None,
    };
    Some((version, kind))
}

/// The files of one checkpoint, apart from its sidecars.
#[derive(Debug, Clone)]
pub(crate) struct Checkpoint {
    pub version: i64,
    pub parts: Vec<FileInfo>,
}

/// The files of the log from some version on.
#[derive(Debug, Default)]
pub(crate) struct Listing {
    pub commits: BTreeMap<i64, FileInfo>,
    pub checksums: BTreeSet<i64>,
    /// Those that have all their parts, oldest first.
    pub checkpoints: Vec<Checkpoint>,
    /// By first and last version.
    pub compactions: BTreeMap<(i64, i64), FileInfo>,
    /// The latest version, where a catalog says which that is.
    ratified: Option<i64>,
}

impl Listing {
    pub fn new(files: Vec<FileInfo>) -> Self {
        let mut listing = Self::default();
        let mut in_parts: BTreeMap<(i64, u32), Vec<FileInfo>> = BTreeMap::new();
        for file in files {
            match classify(&file.path) {
                Some((version, Kind::Commit)) => drop(listing.commits.insert(version, file)),
                Some((version, Kind::Checksum)) => drop(listing.checksums.insert(version)),
                Some((version, Kind::Checkpoint)) => {
                    listing.checkpoints.push(Checkpoint { version, parts: vec![file] })
                }
                Some((version, Kind::CheckpointPart { part, of })) if (1..=of).contains(&part) => {
                    in_parts.entry((version, of)).or_default().push(file);
                }
                Some((first, Kind::Compaction { last })) => drop(listing.compactions.insert((first, last), file)),
                _ => {}
            }
        }
        let complete = in_parts.into_iter().filter(|((_, of), parts)| parts.len() == *of as usize);
        listing.checkpoints.extend(complete.map(|((version, _), parts)| Checkpoint { version, parts }));
        listing.checkpoints.sort_by_key(|checkpoint| checkpoint.version);
        listing
    }

    pub fn latest(&self) -> Option<i64> {
        let checkpoint = self.checkpoints.last().map(|checkpoint| checkpoint.version);
        self.ratified.or(self.commits.keys().next_back().copied().max(checkpoint))
    }

    /// The oldest version that a replay can start from.
    pub fn earliest(&self) -> Option<i64> {
        if self.commits.contains_key(&0) { Some(0) } else { self.checkpoints.first().map(|oldest| oldest.version) }
    }
}

/// What `_last_checkpoint` says.
pub(crate) enum Hint {
    Absent,
    Unreadable,
    Version(i64),
}

/// A table's log. Its only state is what a catalog has said of it.
pub(crate) struct LogFolder {
    pub table: Storage,
    pub files: Storage,
    pub warnings: Warnings,
    pub ratified: RatifiedFiles,
}

impl LogFolder {
    pub fn new(table: Storage, warnings: Warnings) -> Result<Self> {
        Ok(Self { files: table.folder(LOG_FOLDER)?, table, warnings, ratified: RatifiedFiles::default() })
    }

    pub fn commit(&self, version: i64) -> Result<FileRef> {
        self.files.file(&self.commit_path(version))
    }

    /// A commit that a catalog has ratified is read where it was staged, until that catalog knows it to be published.
    pub fn commit_path(&self, version: i64) -> String {
        self.ratified.staged(version).map_or_else(|| commit_name(version), |file| file.path)
    }

    /// Holds while this file of the log is there, and has not been written again.
    pub fn anchor(&self, file: &FileInfo) -> Result<Anchor> {
        Ok(Anchor::new(self.files.file(&file.path)?, file.clone()))
    }

    pub async fn list_from(&self, version: i64) -> Result<Listing> {
        // In this order, each commit is either among the staged ones or was published before the listing.
        let ratified = self.ratified.now();
        let mut files = self.files.list_after(&format!("{version:020}")).await?;
        let Some((latest, mut staged)) = ratified else { return Ok(Listing::new(files)) };
        files.retain(|file| classify(&file.path).is_some_and(|(version, _)| version <= latest));
        let mut listing = Listing { ratified: Some(latest), ..Listing::new(files) };
        listing.commits.extend(staged.split_off(&version));
        Ok(listing)
    }

    pub async fn hint(&self) -> Result<Hint> {
        #[derive(Deserialize)]
        struct LastCheckpoint {
            version: u64,
        }
        let Some((text, _)) = self.files.file(LAST_CHECKPOINT)?.read().await? else { return Ok(Hint::Absent) };
        let version = serde_json::from_slice(&text).ok().and_then(|last: LastCheckpoint| last.version.try_into().ok());
        Ok(version.map_or(Hint::Unreadable, Hint::Version))
    }

    /// Enough of the log to build `version`, or the latest. A wrong `_last_checkpoint` costs a full listing.
    pub async fn list_for(&self, version: Option<i64>) -> Result<Listing> {
        let problem = match self.hint().await? {
            Hint::Version(hint) if version.into_iter().chain(self.ratified.latest()).all(|last| hint <= last) => {
                let listing = self.list_from(hint).await?;
                if listing.checkpoints.first().is_some_and(|first| version.is_none_or(|wanted| first.version <= wanted))
                {
                    return Ok(listing);
                }
                format!("names a checkpoint of version {hint}, which is missing or incomplete")
            }
            Hint::Unreadable => "cannot be read".to_owned(),
            _ => return self.list_from(0).await,
        };
        self.warnings.warn(format!("{self}/{LAST_CHECKPOINT} {problem}; reading the rest of the log instead"));
        self.list_from(0).await
    }
}

impl fmt::Display for LogFolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.files.location().fmt(f)
    }
}
