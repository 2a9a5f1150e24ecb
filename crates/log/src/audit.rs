//! Reads every file of a log, to find the damage that opening the latest version steps around or never meets.

use std::sync::{Arc, Mutex, PoisonError};

use futures::StreamExt;
use siltstone_rules::{Class, Error, ErrorKind, Result, Warnings};

use crate::changes::{Changes, Depth};
use crate::checksum::Checksum;
use crate::committer::TableHandle;
use crate::damage;
use crate::log::DeltaLog;
use crate::snapshot::Snapshot;
use crate::storage::REQUESTS_AT_ONCE;

/// What reading a whole log found.
#[derive(Debug)]
pub struct Audit {
    pub commits: usize,
    pub damage: Vec<Error>,
    /// Unless the damage keeps it from being read.
    pub latest: Option<Snapshot>,
}

const REDUNDANT: &str = "no row is lost, since the commits say the same. Delete the file: other engines may fail on it";

/// Takes nothing from any cache. It fails only where there is no table, or the store does.
pub async fn audit(table: TableHandle) -> Result<Audit> {
    let detours = Arc::new(Mutex::new(Vec::new()));
    let noted = detours.clone();
    let note = move |message: &str| noted.lock().unwrap_or_else(PoisonError::into_inner).push(message.to_owned());
    let mut log = DeltaLog::new(table.folder, Warnings::new(note))?;
    log.committer = table.committer;
    log.ask_catalog().await?;
    let (folder, mut damage) = (&log.folder, Vec::new());
    let listing = folder.list_from(0).await?;
    let mut keep = |error: Error| match error.kind() {
        ErrorKind::Damaged => {
            damage.push(error);
            Ok(())
        }
        _ => Err(error),
    };

    let versions: Vec<i64> = listing.commits.keys().copied().collect();
    for pair in versions.windows(2).filter(|pair| pair[0] + 1 != pair[1]) {
        keep(damage::missing_commit(folder.commit(pair[0] + 1)?))?;
    }
    let read = |version: i64| async move {
        Changes::read(folder.commit(version)?, version, Depth::Everything).await?;
        Checksum::read(folder, version).await.map(drop)
    };
    let mut reads = futures::stream::iter(versions.clone()).map(read).buffered(REQUESTS_AT_ONCE);
    while let Some(result) = reads.next().await {
        result.or_else(&mut keep)?;
    }

    // Listing a version's files reads its checkpoint, and holds the commits before it against its checksum.
    let stops = listing.checkpoints.iter().flat_map(|checkpoint| [checkpoint.version - 1, checkpoint.version]);
    let stops: Vec<i64> = stops.filter(|version| Some(*version) >= listing.earliest()).collect();
    let mut latest = None;
    for wanted in stops.into_iter().map(Some).chain([None]) {
        let whole = async {
            let snapshot = Snapshot::open(folder, wanted).await?.ok_or_else(|| log.no_table())?;
            log.ensure_reached_rightly(snapshot.protocol())?;
            snapshot.files().await?;
            Ok(snapshot)
        };
        latest = whole.await.map(Some).or_else(|error| keep(error).map(|()| None))?;
    }

    let detours = std::mem::take(&mut *detours.lock().unwrap_or_else(PoisonError::into_inner));
    damage.extend(
        detours.into_iter().map(|message| Error::new(Class::SILTSTONE_LOG_FILE_IGNORED, message).with_help(REDUNDANT)),
    );
    let mut seen = std::collections::HashSet::new();
    damage.retain(|error| seen.insert(error.message().to_owned()));
    Ok(Audit { commits: versions.len(), damage, latest })
}
