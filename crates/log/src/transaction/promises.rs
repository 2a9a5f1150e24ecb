//! What table features ask of every commit: append-only, deletion vectors, domains, row ids and in-commit timestamps.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use siltstone_rules::properties::{
    ENABLE_IN_COMMIT_TIMESTAMPS, ENABLE_ROW_TRACKING, IN_COMMIT_TIMESTAMP_TIMESTAMP, IN_COMMIT_TIMESTAMP_VERSION,
    ROW_TRACKING_SUSPENDED,
};
use siltstone_rules::{Class, Error, Feature, Metadata, Protocol, Result, other_readers};

use super::Transaction;
use crate::Snapshot;
use crate::actions::{Add, DomainMetadata};
use crate::changes::{Changes, FileAction};

pub(super) const ROW_TRACKING_DOMAIN: &str = "delta.rowTracking";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RowTracking {
    row_id_high_water_mark: i64,
}

/// The metadata and the protocol that the table has once `changes` follow `before`.
pub(super) fn definition_after<'a>(
    changes: &'a Changes,
    before: Option<&'a Snapshot>,
) -> Result<(&'a Metadata, &'a Protocol)> {
    let metadata = changes.metadata.as_ref().or(before.map(Snapshot::metadata));
    let protocol = changes.protocol.as_ref().or(before.map(Snapshot::protocol));
    metadata.zip(protocol).ok_or_else(|| Error::internal("the first commit of a table must define it"))
}

impl Transaction {
    /// Completes the changes and checks them, once, before the first attempt.
    pub(super) async fn prepare(&mut self) -> Result<()> {
        if self.changes.removes().any(|remove| remove.data_change) {
            self.ensure_may_remove_rows()?;
        }
        if let Some(metadata) = &mut self.changes.metadata {
            metadata.created_time.get_or_insert_with(crate::now_millis);
        }
        self.complete_removed_domains().await?;
        self.backfill_row_ids().await?;

        let (metadata, protocol) = definition_after(&self.changes, self.snapshot.as_ref())?;
        protocol.ensure_writable()?;
        if !self.changes.files.is_empty() {
            other_readers::ensure_files_may_change(metadata)?;
        } else if self.changes.metadata.is_some() {
            other_readers::ensure_no_uniform(metadata)?;
        }
        crate::manifest::ensure_can_follow(metadata, &self.changes, self.snapshot.as_ref()).await?;
        if let Some(domain) = self.changes.domains.iter().find(|domain| !domain.removed)
            && !protocol.supports(Feature::DomainMetadata)
        {
            let message = format!("the domain {} needs the table feature domainMetadata", domain.domain);
            return Err(Error::new(Class::DELTA_DOMAIN_METADATA_NOT_SUPPORTED, message));
        }
        if !protocol.supports(Feature::DeletionVectors) && self.changes.adds().any(|add| add.deletion_vector.is_some())
        {
            let message = "a file with a deletion vector needs the table feature deletionVectors";
            return Err(Error::new(Class::DELTA_ADDING_DELETION_VECTORS_DISALLOWED, message));
        }
        if let Some(add) =
            self.changes.adds().find(|add| add.partition_values.len() != metadata.partition_columns.len())
        {
            let message = format!("the partition values of {} do not fit the table's partition columns", add.path);
            return Err(Error::new(Class::DELTA_INVALID_PARTITIONING_SCHEMA, message));
        }
        // Files that others add meanwhile would lie in the wrong partitions.
        if self
            .snapshot
            .as_ref()
            .is_some_and(|old| old.metadata().partition_columns.len() != metadata.partition_columns.len())
        {
            self.reads.whole_table = true;
        }
        Ok(())
    }

    /// A domain's tombstone repeats its last configuration. A domain that is not there needs none.
    async fn complete_removed_domains(&mut self) -> Result<()> {
        for mut domain in std::mem::take(&mut self.changes.domains) {
            if domain.removed {
                let Some(snapshot) = &self.snapshot else { continue };
                let Some(last) = snapshot.domain(&domain.domain).await? else { continue };
                domain.configuration = last.to_owned();
            }
            self.changes.domains.push(domain);
        }
        Ok(())
    }

    /// Every file needs row ids from the version that enables row tracking, so those without are added again.
    async fn backfill_row_ids(&mut self) -> Result<()> {
        let enables = self.changes.metadata.as_ref().is_some_and(|new| ENABLE_ROW_TRACKING.is_on(new));
        let Some(snapshot) = self.snapshot.as_ref().filter(|old| enables && !ENABLE_ROW_TRACKING.is_on(old.metadata()))
        else {
            return Ok(());
        };
        let files = snapshot.files().await?;
        let touched: HashSet<_> = self.changes.files.iter().map(FileAction::key).collect();
        let lacking = files.iter().filter(|add| add.base_row_id.is_none() && !touched.contains(&add.key()));
        let again: Vec<_> = lacking.map(|add| Add { data_change: false, ..Add::clone(add) }).collect();
        self.extend(again);
        self.read_whole_table();
        Ok(())
    }
}

/// Gives fresh row ids to the files that have none, and raises the high-water mark past every id in the commit.
pub(super) async fn assign_row_ids(commit: &mut Changes, before: Option<&Snapshot>) -> Result<()> {
    let (metadata, protocol) = definition_after(commit, before)?;
    if !protocol.supports(Feature::RowTracking) || ROW_TRACKING_SUSPENDED.is_on(metadata) {
        return Ok(());
    }
    let stored = match before {
        Some(before) => before.domain(ROW_TRACKING_DOMAIN).await?.map(high_water_mark).transpose()?,
        None => None,
    };
    // A clone brings its source's mark and ids along.
    let given = commit.domains.extract_if(.., |domain| domain.domain == ROW_TRACKING_DOMAIN && !domain.removed).last();
    let given = given.map(|domain| high_water_mark(&domain.configuration)).transpose()?;
    let brought =
        commit.adds().filter_map(|add| add.base_row_id?.checked_add_unsigned(add.num_records()?)?.checked_sub(1));
    let mut mark = brought.chain(stored).chain(given).max().unwrap_or(-1);
    for action in &mut commit.files {
        let FileAction::Add(add) = action else { continue };
        if add.base_row_id.is_none() {
            let last =
                add.num_records().and_then(|rows| mark.checked_add_unsigned(rows)).filter(|last| *last < i64::MAX);
            let last = last.ok_or_else(|| without_row_count(add))?;
            Arc::make_mut(add).base_row_id = Some(mark + 1);
            mark = last;
        }
        if add.default_row_commit_version.is_none() {
            Arc::make_mut(add).default_row_commit_version = Some(commit.version);
        }
    }
    if mark != stored.unwrap_or(-1) {
        let configuration =
            serde_json::to_string(&RowTracking { row_id_high_water_mark: mark }).map_err(Error::wrap)?;
        commit.domains.retain(|domain| domain.domain != ROW_TRACKING_DOMAIN);
        commit.domains.push(DomainMetadata::new(ROW_TRACKING_DOMAIN, configuration));
    }
    Ok(())
}

fn high_water_mark(configuration: &str) -> Result<i64> {
    serde_json::from_str(configuration).map(|stored: RowTracking| stored.row_id_high_water_mark).map_err(|error| {
        let message = format!("the domain {ROW_TRACKING_DOMAIN} holds no high-water mark: {error}");
        Error::new(Class::SILTSTONE_MALFORMED_ROW_TRACKING, message).with_help(crate::damage::ASK_THE_DOCTOR)
    })
}

fn without_row_count(add: &Add) -> Error {
    let message = format!("the file {} cannot get row ids, because its statistics do not count its rows", add.path);
    Error::new(Class::DELTA_ROW_ID_ASSIGNMENT_WITHOUT_STATS, message)
        .with_help("write with statistics; OPTIMIZE gives them to the files that it rewrites")
}

/// The commit's in-commit timestamp, if the table keeps them. New metadata is told since when it does.
pub(super) fn stamp(commit: &mut Changes, before: Option<&Snapshot>, now: i64) -> Result<Option<i64>> {
    let (metadata, protocol) = definition_after(commit, before)?;
    if !ENABLE_IN_COMMIT_TIMESTAMPS.is_on(metadata) || !protocol.supports(Feature::InCommitTimestamp) {
        return Ok(None);
    }
    let timestamp = before.map_or(now, |before| now.max(before.timestamp().saturating_add(1)));
    if let Some(metadata) = &mut commit.metadata {
        for (property, if_new) in
            [(IN_COMMIT_TIMESTAMP_VERSION, commit.version), (IN_COMMIT_TIMESTAMP_TIMESTAMP, timestamp)]
        {
            let value = before.map(Snapshot::metadata).and_then(|old| match ENABLE_IN_COMMIT_TIMESTAMPS.is_on(old) {
                true => property.get(old).map(str::to_owned),
                false => Some(if_new.to_string()),
            });
            metadata.configuration.remove(property.key);
            metadata.configuration.extend(value.map(|value| (property.key.to_owned(), value)));
        }
    }
    Ok(Some(timestamp))
}
