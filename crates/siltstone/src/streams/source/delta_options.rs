//! The options of a stream that reads a Delta table.

use siltstone_log::Location;
use siltstone_rules::{Class, Error, Options, Result, Warnings};

use super::Allowance;
use crate::resolve::wants_changes;

const IMPLEMENTED: [&str; 18] = [
    "startingVersion",
    "startingTimestamp",
    "maxFilesPerTrigger",
    "maxBytesPerTrigger",
    "skipChangeCommits",
    "ignoreDeletes",
    "ignoreChanges",
    "ignoreFileDeletion",
    "readChangeFeed",
    "readChangeData",
    "failOnDataLoss",
    "schemaTrackingLocation",
    "schemaLocation",
    "streamingSourceTrackingId",
    "allowSourceColumnRename",
    "allowSourceColumnDrop",
    "allowSourceColumnTypeChange",
    "mergeSchema",
];
const LACKING: [&str; 7] = [
    "excludeRegex",
    "versionAsOf",
    "timestampAsOf",
    "endingVersion",
    "endingTimestamp",
    "ignoreMissingFiles",
    "ignoreCorruptFiles",
];
const DEFAULT_FILES: u64 = 1000;

/// Where a stream begins whose checkpoint is new.
#[derive(Debug, Clone)]
pub(super) enum Start {
    /// With all rows that the table has.
    Snapshot,
    Version(i64),
    /// With the next commit.
    Latest,
    Timestamp(String),
}

/// What becomes of a commit that takes rows away.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Removals {
    Refused,
    /// It is passed if it adds no file.
    IgnoredAlone,
    /// The files that it adds are read, with the rows that they only carry over.
    Ignored,
    Skipped,
    /// Every change is a row of the change data feed.
    Shown,
}

#[derive(Debug, Clone)]
pub(super) struct DeltaOptions {
    pub given: Options,
    pub start: Start,
    pub removals: Removals,
    pub allowance: Allowance,
    pub schema_location: Option<Location>,
}

impl DeltaOptions {
    pub fn parse(given: &Options, warnings: &Warnings) -> Result<Self> {
        given.review(&IMPLEMENTED, &LACKING, warnings)?;
        if given.flag("failOnDataLoss")? == Some(false) {
            return Err(Error::unsupported("Siltstone does not pass over lost versions, as failOnDataLoss=false asks")
                .with_help(
                    "leave the option out; to go on after a loss, give a new checkpoint and a startingVersion",
                ));
        }
        let version = |text: &str| match text.trim() {
            latest if latest.eq_ignore_ascii_case("latest") => Some(Start::Latest),
            number => number.parse::<i64>().ok().filter(|version| *version >= 0).map(Start::Version),
        };
        let version = given.parsed("startingVersion", "latest, or a whole number that is not negative", version)?;
        let start = match (version, given.get("startingTimestamp")) {
            (Some(_), Some(_)) => {
                let message = "both startingVersion and startingTimestamp are given";
                return Err(
                    Error::new(Class::DELTA_STARTING_VERSION_AND_TIMESTAMP_BOTH_SET, message).with_help("keep one")
                );
            }
            (None, Some(time)) => Start::Timestamp(time.to_owned()),
            (version, None) => version.unwrap_or(Start::Snapshot),
        };
        let mut removals = Removals::Refused;
        // Each of these outdoes those before it.
        for (key, meaning) in [
            ("ignoreDeletes", Removals::IgnoredAlone),
            ("ignoreFileDeletion", Removals::Ignored),
            ("ignoreChanges", Removals::Ignored),
            ("skipChangeCommits", Removals::Skipped),
        ] {
            if given.flag(key)? == Some(true) {
                removals = meaning;
            }
        }
        let schema_location = given.get("schemaTrackingLocation").or(given.get("schemaLocation"));
        Ok(Self {
            given: given.clone(),
            start,
            removals: if wants_changes(given)? { Removals::Shown } else { removals },
            allowance: Allowance::of(given)?.unwrap_or(Allowance { files: DEFAULT_FILES, ..Allowance::ALL }),
            schema_location: schema_location.map(Location::parse).transpose()?,
        })
    }
}
