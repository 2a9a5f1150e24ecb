//! A table's commits in time: its history, the version at a timestamp, and the commits of a range.

use std::ops::{Range, RangeInclusive};

use chrono::DateTime;
use siltstone_rules::properties::{ENABLE_IN_COMMIT_TIMESTAMPS, IN_COMMIT_TIMESTAMP_VERSION};
use siltstone_rules::{Class, Error, Result};

use crate::actions::{Action, CommitInfo};
use crate::changes::{Depth, read_actions};
use crate::folder::{Listing, LogFolder};
use crate::{DeltaLog, damage};

/// One line of a table's history.
#[derive(Debug, Clone, PartialEq)]
pub struct HistoryEntry {
    pub version: i64,
    pub timestamp: i64,
    /// Empty if the commit has none.
    pub info: CommitInfo,
}

/// A commit with all its actions.
#[derive(Debug, Clone, PartialEq)]
pub struct Commit {
    pub version: i64,
    pub timestamp: i64,
    pub actions: Vec<Action>,
}

/// Each commit's version and the time of its file. Clocks differ, so each time is made later than the one before.
pub(crate) fn file_times(listing: &Listing) -> Vec<(i64, i64)> {
    let mut previous = i64::MIN;
    let adjust = |(version, file): (&i64, &crate::storage::FileInfo)| {
        previous = file.modified.max(previous.saturating_add(1));
        (*version, previous)
    };
    listing.commits.iter().map(adjust).collect()
}

/// The commits that the log still has.
struct Timeline<'a> {
    log: &'a LogFolder,
    /// From `file_times`.
    commits: Vec<(i64, i64)>,
    /// The position from which commits carry their own timestamps.
    stamped_from: usize,
    /// The position from which versions can be read.
    readable_from: usize,
}

impl Timeline<'_> {
    fn position(&self, version: i64) -> usize {
        self.commits.partition_point(|(found, _)| *found < version)
    }

    async fn read(&self, position: usize, depth: Depth) -> Result<Commit> {
        let (version, file_time) = self.commits[position];
        let file = self.log.commit(version)?;
        let (actions, _) = read_actions(file.clone(), depth).await?.ok_or_else(|| damage::missing_commit(&file))?;
        let timestamp = match actions.iter().find_map(Action::as_commit_info).and_then(|info| info.in_commit_timestamp)
        {
            _ if position < self.stamped_from => file_time,
            Some(timestamp) => timestamp,
            None => {
                let message = format!("the commit {file} has no in-commit timestamp, though the table keeps them");
                return Err(
                    Error::new(Class::DELTA_MISSING_COMMIT_TIMESTAMP, message).with_help(damage::ASK_THE_DOCTOR)
                );
            }
        };
        Ok(Commit { version, timestamp, actions })
    }

    async fn timestamp(&self, position: usize) -> Result<i64> {
        match position < self.stamped_from {
            true => Ok(self.commits[position].1),
            false => Ok(self.read(position, Depth::WithoutFiles).await?.timestamp),
        }
    }

    /// The position of the first commit after `millis`.
    async fn first_after(&self, millis: i64) -> Result<usize> {
        // Copying a table gives its older commits file times after the stamped ones, so the two runs are searched apart.
        let is_stamped = self.stamped_from < self.commits.len() && self.timestamp(self.stamped_from).await? <= millis;
        let Range { mut start, mut end } =
            if is_stamped { self.stamped_from..self.commits.len() } else { 0..self.stamped_from };
        while start < end {
            let middle = start.midpoint(end);
            if self.timestamp(middle).await? <= millis { start = middle + 1 } else { end = middle }
        }
        Ok(start)
    }
}

impl DeltaLog {
    async fn timeline(&self) -> Result<Timeline<'_>> {
        let latest = self.snapshot().await?;
        let listing = self.folder.list_from(0).await?;
        let mut commits = file_times(&listing);
        commits.retain(|(version, _)| *version <= latest.version());
        let mut timeline = Timeline { log: &self.folder, stamped_from: commits.len(), readable_from: 0, commits };
        timeline.readable_from = timeline.position(listing.earliest().unwrap_or(0));
        if ENABLE_IN_COMMIT_TIMESTAMPS.is_on(latest.metadata()) {
            timeline.stamped_from =
                timeline.position(IN_COMMIT_TIMESTAMP_VERSION.number(latest.metadata()).unwrap_or(0));
        }
        Ok(timeline)
    }

    /// The version that TIMESTAMP AS OF reads. A time before the oldest version or after the latest is refused.
    pub async fn version_at(&self, millis: i64) -> Result<i64> {
        self.version_or(
            millis,
            Class::DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION,
            Class::DELTA_TIMESTAMP_GREATER_THAN_COMMIT,
        )
        .await
    }

    /// Like `version_at`, with the refusals of RESTORE.
    pub async fn version_to_restore_at(&self, millis: i64) -> Result<i64> {
        self.version_or(
            millis,
            Class::DELTA_CANNOT_RESTORE_TIMESTAMP_EARLIER,
            Class::DELTA_CANNOT_RESTORE_TIMESTAMP_GREATER,
        )
        .await
    }

    async fn version_or(&self, millis: i64, too_early: Class, too_late: Class) -> Result<i64> {
        let timeline = self.timeline().await?;
        if timeline.readable_from == timeline.commits.len() {
            let message = format!("the log of {} has no commits whose time could be read", self.location());
            return Err(Error::new(Class::DELTA_NO_COMMITS_FOUND, message).with_help("use VERSION AS OF"));
        }
        let after = timeline.first_after(millis).await?;
        let (class, position, side, which) = match after.checked_sub(1).filter(|last| *last >= timeline.readable_from) {
            None => (too_early, timeline.readable_from, "before", "oldest"),
            Some(last) if after == timeline.commits.len() && timeline.timestamp(last).await? < millis => {
                (too_late, last, "after", "latest")
            }
            Some(last) => return Ok(timeline.commits[last].0),
        };
        let (version, time) = (timeline.commits[position].0, show(timeline.timestamp(position).await?));
        let message = format!("{} is {side} the {which} version of {}, from {time}", show(millis), self.location());
        Err(Error::new(class, message).with_help(format!("use VERSION AS OF {version} for that version")))
    }

    /// The oldest commit that was made at or after this time.
    pub async fn first_version_from(&self, millis: i64) -> Result<Option<i64>> {
        let timeline = self.timeline().await?;
        Ok(timeline.commits.get(timeline.first_after(millis.saturating_sub(1)).await?).map(|(version, _)| *version))
    }

    /// The oldest version whose commit file the log still has.
    pub async fn earliest_commit(&self) -> Result<Option<i64>> {
        Ok(self.folder.list_from(0).await?.commits.keys().next().copied())
    }

    /// The oldest version that the log can still give.
    pub async fn earliest_version(&self) -> Result<Option<i64>> {
        Ok(self.folder.list_from(0).await?.earliest())
    }

    /// The latest commits, newest first.
    pub async fn history(&self, limit: Option<usize>) -> Result<Vec<HistoryEntry>> {
        let timeline = &self.timeline().await?;
        let entry = |position| async move {
            let Commit { version, timestamp, actions } = timeline.read(position, Depth::WithoutFiles).await?;
            let info = actions.iter().find_map(Action::as_commit_info).cloned().unwrap_or_default();
            Ok(HistoryEntry { version, timestamp, info })
        };
        crate::in_order((0..timeline.commits.len()).rev().take(limit.unwrap_or(usize::MAX)).map(entry).collect()).await
    }

    /// One commit, if the log has it. No listing is made, so without an in-commit timestamp its time is its file's own.
    pub async fn commit(&self, version: i64) -> Result<Option<Commit>> {
        let found = read_actions(self.folder.commit(version)?, Depth::Everything).await?;
        Ok(found.map(|(actions, file)| {
            let stamped = actions.iter().find_map(Action::as_commit_info).and_then(|info| info.in_commit_timestamp);
            Commit { version, timestamp: stamped.unwrap_or(file.modified), actions }
        }))
    }

    /// The commits of these versions, oldest first. The range may reach past the latest version.
    pub async fn commits(&self, versions: RangeInclusive<i64>) -> Result<Vec<Commit>> {
        let timeline = self.timeline().await?;
        let positions = timeline.position(*versions.start())..timeline.position(versions.end().saturating_add(1));
        let latest = timeline.commits.last().map_or(-1, |(version, _)| *version);
        let mut wanted = (*versions.start()..=latest.min(*versions.end())).zip(positions.start..);
        if let Some((version, position)) = wanted.find(|(version, position)| timeline.commits[*position].0 != *version)
        {
            if position > 0 {
                return Err(damage::missing_commit(self.folder.commit(version)?));
            }
            let message = format!("the log of {} no longer has version {version}", self.location());
            let help = format!("its oldest commit is version {}", timeline.commits[0].0);
            return Err(Error::new(Class::DELTA_VERSION_NOT_FOUND, message).with_help(help));
        }
        crate::in_order(positions.map(|position| timeline.read(position, Depth::Everything)).collect()).await
    }
}

fn show(millis: i64) -> String {
    let time = DateTime::from_timestamp_millis(millis);
    time.map_or_else(|| millis.to_string(), |time| time.format("%Y-%m-%d %H:%M:%S%.3f UTC").to_string())
}
