//! Builds a snapshot from a listing of the log, reading as little as gives its metadata and protocol.

use std::sync::Arc;

use siltstone_rules::properties::ENABLE_IN_COMMIT_TIMESTAMPS;
use siltstone_rules::{Class, Definition, Error, Metadata, Protocol, Result};

use super::parts::{Lazy, Registers};
use super::{Shared, Snapshot, replay};
use crate::changes::{Changes, Depth};
use crate::checksum::Checksum;
use crate::damage;
use crate::folder::{Listing, LogFolder, checksum_name};
use crate::segment::{Detours, Segment, SegmentFault, read_steps};

/// Commits up to this size in all are read at once, and kept. That is cheap, and shows damage before a write.
const SMALL_LOG: u64 = 1 << 20;
/// A listing is no snapshot of the folder: while others commit, it can miss a file and show the next.
const LISTINGS: usize = 3;
/// This release respelt the schema in its checksums. Spark fails on any later checksum that copies that text.
const RESPELLER: &str = "Siltstone/0.1.0";
/// A commit names its writer in its first line.
const COMMIT_INFO_BYTES: u64 = 64 << 10;

impl Snapshot {
    /// The table at a version, or at the latest. `None` says that there is no table.
    pub(crate) async fn open(log: &Arc<LogFolder>, wanted: Option<i64>) -> Result<Option<Self>> {
        let mut listings = 0;
        let (listing, mut segment) = loop {
            let listing = log.list_for(wanted).await?;
            listings += 1;
            // It may be the checksum of a commit that this listing missed.
            if wanted.is_none() && listings < LISTINGS && orphans(&listing).next().is_some() {
                continue;
            }
            match choose(log, &listing, wanted) {
                Ok(Some(segment)) => break (listing, segment),
                Ok(None) => return Ok(None),
                Err(error) if error.condition() == damage::MISSING_COMMIT && listings < LISTINGS => {}
                Err(error) => return Err(error),
            }
        };
        let (version, mut detours) = (segment.version, Detours::default());
        loop {
            match Self::build(log, &listing, segment).await {
                Ok(snapshot) if wanted.is_some() => return Ok(Some(snapshot)),
                Ok(snapshot) => {
                    return ensure_none_is_lost(log, &listing, &snapshot.metadata().id).await.map(|()| Some(snapshot));
                }
                Err(fault) => segment = detours.around(fault, log, version).await?,
            }
        }
    }

    async fn build(log: &Arc<LogFolder>, listing: &Listing, mut segment: Segment) -> Result<Self, SegmentFault> {
        let version = segment.version;
        let start = segment.checkpoint.as_ref().map_or(-1, |checkpoint| checkpoint.version);
        let is_a_stop = |at: &i64| *at == start || segment.steps.iter().any(|step| step.last == *at);
        let mut checksum = match listing.checksums.range(start..=version).copied().rfind(is_a_stop) {
            Some(at) => Checksum::read(log, at).await?.map(|checksum| (at, checksum)),
            None => None,
        };

        let is_small = segment.steps.iter().map(|step| step.file.size).sum::<u64>() <= SMALL_LOG;
        if let Some((at, found)) = checksum.as_mut().filter(|(at, _)| !is_small && *at > start)
            && let Some(file) = listing.commits.get(at)
        {
            let head =
                log.commit(*at)?.read_ranges(std::slice::from_ref(&(0..file.size.min(COMMIT_INFO_BYTES)))).await?;
            let says = |text: &str| head.iter().any(|head| String::from_utf8_lossy(head).contains(text));
            // Without its metadata the commits are read, and then show whose checksum it is.
            let is_stray = found.txn_id.as_deref().is_some_and(|id| says("\"txnId\"") && !says(id));
            found.metadata.take_if(|_| is_stray || says(RESPELLER));
        }
        let defined_at = checksum.as_ref().filter(|(_, found)| found.metadata.is_some() && found.protocol.is_some());
        let skipped = defined_at
            .filter(|_| !is_small)
            .map_or(0, |(at, _)| segment.steps.partition_point(|step| step.last <= *at));
        let depth = if is_small { Depth::Everything } else { Depth::WithoutFiles };
        let commits = read_steps(log, &segment.steps[skipped..], depth).await?;
        let commit_at = |at: i64| commits.iter().find(|commit| commit.version == at);
        checksum.take_if(|(at, found)| found.is_of_another_commit(commit_at(*at).and_then(|commit| commit.txn_id())));
        if let Some((at, found)) = &mut checksum {
            let engine = commit_at(*at).and_then(|commit| commit.info.as_ref()?.engine_info.as_deref());
            found.metadata.take_if(|_| engine == Some(RESPELLER));
        }

        let (mut metadata, mut protocol) = newest_definition(&commits);
        protocol.iter().try_for_each(Protocol::ensure_readable)?;
        if let Some((at, found)) = &checksum {
            let (logged_metadata, logged_protocol) =
                newest_definition(&commits[..commits.partition_point(|commit| commit.version <= *at)]);
            if let Some(difference) = found.difference(logged_metadata.as_ref(), logged_protocol.as_ref()) {
                return Err(replay::blame(log, *at, &difference).await);
            }
            if start < 0 && skipped == 0 && (logged_metadata.is_none() || logged_protocol.is_none()) {
                return Err(damage::checksum_mismatch(
                    log.commit(0)?,
                    &checksum_name(0),
                    "it does not define the table",
                )
                .into());
            }
            (metadata, protocol) =
                (metadata.or_else(|| found.metadata.clone()), protocol.or_else(|| found.protocol.clone()));
        }
        if let Some(checkpoint) = segment.checkpoint.as_ref().filter(|_| metadata.is_none() || protocol.is_none()) {
            let found = checkpoint
                .definition(log)
                .await
                .map_err(|error| SegmentFault::in_dispensable(checkpoint.name(), error))?;
            (metadata, protocol) = (metadata.or(found.metadata), protocol.or(found.protocol));
        }
        let protocol = protocol.ok_or_else(|| damage::lacks_action(log, "protocol", version))?;
        protocol.ensure_readable()?;
        let metadata = metadata.ok_or_else(|| damage::lacks_action(log, "metaData", version))?;

        let last_file =
            segment.steps.last().map(|step| &step.file).or_else(|| segment.checkpoint.as_ref()?.parts.first());
        let head = listing
            .commits
            .get(&version)
            .or(last_file)
            .cloned()
            .ok_or_else(|| Error::internal("a segment is empty"))?;
        let current = checksum.as_ref().filter(|(at, _)| *at == version).map(|(_, found)| found);
        let stamped = commit_at(version).and_then(|commit| commit.in_commit_timestamp());
        let timestamp = match stamped.or_else(|| current?.in_commit_timestamp_opt) {
            _ if !ENABLE_IN_COMMIT_TIMESTAMPS.is_on(&metadata) => None,
            Some(timestamp) => Some(timestamp),
            None => Changes::read(log.commit(version)?, version, Depth::WithoutFiles)
                .await?
                .and_then(|(commit, _)| commit.in_commit_timestamp()),
        };

        let tail = if is_small { commits } else { Vec::new() };
        if is_small {
            (segment.version, segment.steps) = (start, Vec::new());
        }
        let registers = checksum.as_ref().filter(|(at, _)| *at >= segment.version);
        let registers = registers.and_then(|(at, found)| Some((*at, Arc::new(Registers::from_checksum(found)?))));
        let expected = checksum.as_ref().map(|(at, found)| (*at, found.totals()));
        let totals = expected.filter(|(at, _)| *at >= segment.version).and_then(|(at, totals)| {
            tail.iter()
                .filter(|commit| commit.version > at)
                .try_fold(totals, |sum, commit| super::advance::totals_after(sum, commit))
        });
        Ok(Self(Arc::new(Shared {
            log: log.clone(),
            version,
            timestamp: timestamp.unwrap_or(head.modified),
            definition: Arc::new(Definition { metadata, protocol }),
            head,
            segment: Arc::new(segment),
            tail,
            advances: 0,
            expected,
            totals,
            files: Lazy::starting_from(None),
            tombstones: Lazy::starting_from(None),
            registers: Lazy::starting_from(registers),
        })))
    }
}

/// The versions after the latest that have a checksum file.
fn orphans(listing: &Listing) -> impl Iterator<Item = &i64> {
    listing.checksums.range(listing.latest().map_or(0, |latest| latest + 1)..)
}

/// A checksum without its commit shows a loss, unless a slow writer of an earlier table in this folder left it.
async fn ensure_none_is_lost(log: &LogFolder, listing: &Listing, table_id: &str) -> Result<()> {
    for &orphan in orphans(listing) {
        let table = Checksum::read(log, orphan).await?.and_then(|checksum| checksum.metadata);
        if table.is_none_or(|table| table.id == table_id) {
            return Err(damage::missing_last_commit(log.commit(orphan)?, &checksum_name(orphan)));
        }
    }
    Ok(())
}

fn choose(log: &LogFolder, listing: &Listing, wanted: Option<i64>) -> Result<Option<Segment>> {
    let Some(latest) = listing.latest() else { return Ok(None) };
    let version = wanted.unwrap_or(latest);
    if version > latest || listing.earliest().is_some_and(|earliest| version < earliest) || version < 0 {
        let message = format!("the table {} has no version {version}", log.table.location());
        let help = match listing.earliest() {
            Some(earliest) if version < earliest => format!("its log has the versions from {earliest} to {latest}"),
            _ => format!("its latest version is {latest}"),
        };
        return Err(Error::new(Class::DELTA_VERSION_NOT_FOUND, message).with_help(help));
    }
    Segment::choose(log, listing, version, &[]).map(Some)
}

pub(super) fn newest_definition(commits: &[Arc<Changes>]) -> (Option<Metadata>, Option<Protocol>) {
    let newest_first = || commits.iter().rev();
    (
        newest_first().find_map(|commit| commit.metadata.clone()),
        newest_first().find_map(|commit| commit.protocol.clone()),
    )
}
