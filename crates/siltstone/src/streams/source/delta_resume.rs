//! What a stream checks of a Delta table before it goes on from an offset: that nothing is lost, and by which
//! definition it is to read.

use siltstone_rules::streaming::{DeltaOffset, is_tracked_change};
use siltstone_rules::{Class, Definition, Error, MappingMode, Result};

use super::delta_mark::{CommitMark, put_back};
use super::schema_log::{SchemaLog, evolved};
use crate::resolve::OpenTable;

pub(super) fn ensure_has_reached(table: &OpenTable, latest: i64, offset: DeltaOffset) -> Result<()> {
    match offset.last_version() {
        read if read > latest => {
            Err(put_back(&format!("it has read version {read} of {}, whose latest is {latest}", table.label)))
        }
        _ => Ok(()),
    }
}

/// The mark of a stream that has come to this offset, if the table still has what the checkpoint has marked.
pub(super) async fn mark_at(
    table: &OpenTable,
    offset: DeltaOffset,
    stored: Option<&str>,
) -> Result<Option<CommitMark>> {
    // In this order, no table that is put back meanwhile goes unnoticed.
    let (found, stored) =
        (CommitMark::at(table, offset.last_version()).await?, stored.map(CommitMark::parse).transpose()?);
    if let Some(stored) = stored.filter(|stored| found != Some(*stored)) {
        stored.ensure_in(table).await?;
    }
    Ok(found.or(stored))
}

/// The table's definition at a version, or else at the next, with which of the two it is. The log may have neither.
pub(super) async fn definition_near(table: &OpenTable, version: i64) -> Result<Option<(i64, Definition)>> {
    for version in version.max(0)..=table.snapshot.version().min(version + 1) {
        match table.log.snapshot_at(version).await {
            Ok(snapshot) => return Ok(Some((version, snapshot.definition().clone()))),
            Err(error) if error.condition() == Class::DELTA_VERSION_NOT_FOUND => {}
            Err(error) => return Err(error),
        }
    }
    if table.log.commit(version + 1).await?.is_none() {
        return Err(lost(table, version + 1));
    }
    if table.snapshot.metadata().mapping_mode() == MappingMode::None {
        return Ok(None);
    }
    let message = format!("the log of {} no longer says which columns it had at version {version}", table.label);
    Err(Error::new(Class::DELTA_STREAMING_CHECK_COLUMN_MAPPING_NO_SNAPSHOT, message).with_help(START_ANEW))
}

/// The definition that a stream which tracks it reads by. `then` is the table's where the stream stands.
pub(super) async fn tracked(
    log: &mut SchemaLog,
    table: &OpenTable,
    then: &(i64, Definition),
) -> Result<(i64, Definition)> {
    log.take_up_following(table).await?;
    let (today, (version, definition)) = (table.snapshot.definition(), then);
    let known = log.tracked(today)?;
    // The query was made for what the log had, or else for the table of today.
    let expected = known.as_ref().map_or(today, |(_, known)| known);
    let is_unexpected = is_tracked_change(expected, definition);
    match known {
        Some(known) if known.0 >= *version || !is_unexpected => Ok(known),
        _ => {
            log.record(*version, definition).await?;
            if is_unexpected { Err(evolved(&table.label, *version, definition)) } else { Ok(then.clone()) }
        }
    }
}

const START_ANEW: &str = "give the stream a new checkpoint and an empty sink, or a startingVersion if the gap does no \
                          harm; delta.logRetentionDuration says how long a stream may pause";

pub(super) fn lost(table: &OpenTable, version: i64) -> Error {
    let message = format!("the stream needs version {version} of {}, which its log no longer has", table.label);
    Error::new(Class::DELTA_MISSING_FILES_UNEXPECTED_VERSION, message).with_help(START_ANEW)
}

pub(super) fn no_snapshot(error: Error, version: i64) -> Error {
    if error.condition() != Class::DELTA_VERSION_NOT_FOUND {
        return error;
    }
    let message = format!("the stream has read a part of version {version}, and {}", error.message());
    Error::new(Class::DELTA_LOG_FILE_NOT_FOUND_FOR_STREAMING_SOURCE, message).with_help(START_ANEW)
}

pub(super) fn outside_checkpoint() -> Error {
    let message = "the schemaTrackingLocation does not lie in the stream's checkpointLocation";
    Error::new(Class::DELTA_STREAMING_SCHEMA_LOCATION_NOT_UNDER_CHECKPOINT, message)
        .with_help("give both options the same folder, so that neither is deleted without the other")
}
