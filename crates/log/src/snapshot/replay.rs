//! Loads a part of a snapshot from its checkpoint and commits, and holds the file list against the checksum.

use std::sync::Arc;

use siltstone_rules::Result;

use super::Snapshot;
use super::open::newest_definition;
use super::parts::{Files, Lazy, Part};
use crate::changes::{Changes, Depth};
use crate::checksum::{Checksum, Totals};
use crate::damage;
use crate::folder::{LogFolder, checksum_name};
use crate::segment::{Detours, Segment, SegmentFault, read_steps};

impl Snapshot {
    pub(super) async fn load<'a, T: Part>(&self, part: &'a Lazy<T>) -> Result<&'a T> {
        let load = || async {
            let mut segment = Segment::clone(&self.0.segment);
            let (mut earlier, mut detours) = (part.earlier.clone(), Detours::default());
            loop {
                match self.replay(&segment, earlier.take()).await {
                    Ok(part) => return Ok(part),
                    Err(fault) => segment = detours.around(fault, &self.0.log, self.version()).await?,
                }
                if !self.is_still_there().await? && !self.0.head.path.contains("checkpoint") {
                    return Err(crate::table_is_gone(self));
                }
            }
        };
        Ok(part.now.get_or_try_init(load).await?)
    }

    async fn replay<T: Part>(&self, segment: &Segment, earlier: Option<(i64, Arc<T>)>) -> Result<Arc<T>, SegmentFault> {
        let log = &self.0.log;
        let (start, mut part, mut commits) = match earlier {
            Some((version, part)) => (version, part, Vec::new()),
            None => {
                let (start, commits) =
                    futures::try_join!(start_of(log, segment), read_steps(log, &segment.steps, T::DEPTH))?;
                (start.0, start.1, commits)
            }
        };
        let reached = start.max(segment.version);
        commits.extend(self.0.tail.iter().filter(|commit| commit.version > reached).cloned());

        let is_a_stop = |at: i64| at == start || commits.iter().any(|commit| commit.version == at);
        let Some((at, expected)) = self.0.expected.filter(|(at, _)| is_a_stop(*at)) else {
            return Ok(part.after(&commits));
        };
        let (until, later) = commits.split_at(commits.partition_point(|commit| commit.version <= at));
        part = part.after(until);
        match part.totals().and_then(|found| expected.difference(found)) {
            Some(difference) => Err(blame_from(log, segment, at, &difference).await),
            None => Ok(part.after(later)),
        }
    }
}

async fn start_of<T: Part>(log: &LogFolder, segment: &Segment) -> Result<(i64, Arc<T>), SegmentFault> {
    let Some(checkpoint) = &segment.checkpoint else { return Ok((-1, Arc::default())) };
    match T::from_checkpoint(checkpoint, log).await {
        Ok(part) => Ok((checkpoint.version, Arc::new(part))),
        Err(error) => Err(SegmentFault::in_dispensable(checkpoint.name(), error)),
    }
}

/// The log disagrees with the checksum of `version`. Finds the first file after which it does, from the newest checkpoint.
pub(super) async fn blame(log: &LogFolder, version: i64, difference: &str) -> SegmentFault {
    match log.list_from(0).await.and_then(|listing| Segment::choose(log, &listing, version, &[])) {
        Ok(segment) => blame_from(log, &segment, version, difference).await,
        Err(error) => error.into(),
    }
}

async fn blame_from(log: &LogFolder, segment: &Segment, version: i64, difference: &str) -> SegmentFault {
    let last_resort = |file| damage::checksum_mismatch(file, &checksum_name(version), difference);
    match verify_each_version(log, segment, version).await {
        Err(fault) => fault,
        Ok(()) => log.commit(version).map_or_else(|error| error, last_resort).into(),
    }
}

/// Holds the state after the segment's checkpoint, and after each commit up to `last`, against that version's checksum.
pub(crate) async fn verify_each_version(log: &LogFolder, segment: &Segment, last: i64) -> Result<(), SegmentFault> {
    let (start, mut files) = start_of::<Files>(log, segment).await?;
    let (mut metadata, mut protocol) = (None, None);
    if let Some(checkpoint) = &segment.checkpoint {
        let dispensable = |error| SegmentFault::in_dispensable(checkpoint.name(), error);
        let found = checkpoint.definition(log).await.map_err(dispensable)?;
        (metadata, protocol) = (found.metadata, found.protocol);
        if let Some(checksum) = Checksum::read(log, start).await?
            && let Some(difference) = checksum.totals().difference(Totals::of(&files.0))
        {
            return Err(dispensable(damage::unreadable_checkpoint(log.files.file(checkpoint.name())?, difference)));
        }
    }
    let mut unverified_from = start + 1;
    for version in start + 1..=last {
        let file = log.commit(version)?;
        let Some((commit, _)) = Changes::read(file.clone(), version, Depth::Everything).await? else {
            return Err(damage::missing_commit(file).into());
        };
        let checksum = Checksum::read(log, version).await?.filter(|found| !found.is_of_another_commit(commit.txn_id()));
        let commit = [Arc::new(commit)];
        let changed = newest_definition(&commit);
        (metadata, protocol, files) = (changed.0.or(metadata), changed.1.or(protocol), files.after(&commit));
        let Some(checksum) = checksum else { continue };
        let difference = checksum.totals().difference(Totals::of(&files.0));
        if let Some(difference) = difference.or_else(|| checksum.difference(metadata.as_ref(), protocol.as_ref())) {
            let others = if unverified_from < version {
                format!(", or a commit from version {unverified_from} on,")
            } else {
                String::new()
            };
            return Err(damage::checksum_mismatch(
                format!("the commit {file}{others}"),
                &checksum_name(version),
                &difference,
            )
            .into());
        }
        unverified_from = version + 1;
    }
    // The commits are sound, so a compaction that stood in for them is not.
    match segment.steps.iter().find(|step| step.first < step.last) {
        Some(step) => {
            let error =
                damage::unreadable_checkpoint(log.files.file(&step.file.path)?, "it disagrees with the commits");
            Err(SegmentFault::in_dispensable(&step.file.path, error))
        }
        None => Ok(()),
    }
}
