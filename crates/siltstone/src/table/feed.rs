//! Reads the change data feed: from change files where a commit has them, and else from the files that it adds and removes.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch, StringArray, TimestampMicrosecondArray};
use arrow::datatypes::Int64Type;
use futures::{StreamExt, TryStreamExt};
use roaring::RoaringTreemap;
use siltstone_log::actions::{Action, Add, CommitInfo, DeletionVectorDescriptor, Remove};
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_log::{Commit, DeltaLog, Snapshot, deletion_vector};
use siltstone_rules::{Class, DataType, Error, MappingMode, Metadata, Result, StructField, StructType};
use siltstone_spark::Frame;

use crate::batches::batch_of;
use crate::executor::{Executor, Flow};
use crate::input::frame_of;
use crate::scan::{Bitmap, ChosenFile, DeltaScan, RowColumn, Rows};
use crate::write::CHANGE_TYPE;

/// The changes from the first to the last of these versions, or none. `latest` is the table as the statement sees it.
pub(crate) async fn read_changes(
    executor: &Executor,
    log: &DeltaLog,
    latest: Snapshot,
    versions: Option<(i64, i64)>,
) -> Result<Frame> {
    let Some((start, end)) = versions else { return frame(executor, &latest, latest.metadata(), Listed::default()) };
    let (first, last) = (log.snapshot_at(start).await?, log.snapshot_at(end).await?);
    // Under column mapping a later rename or drop would hide columns, so the range's own end gives the schema.
    let is_mapped =
        [&first, &last, &latest].iter().any(|snapshot| snapshot.metadata().mapping_mode() != MappingMode::None);
    let reader = if is_mapped { last } else { latest.clone() };
    ensure_recorded(first.metadata(), start)?;
    let mut listed = Listed::default();
    for commit in log.commits(start..=end).await? {
        for action in &commit.actions {
            if let Action::Metadata(metadata) = action
                && commit.version > start
            {
                ensure_recorded(metadata, commit.version)?;
                ensure_readable(
                    metadata,
                    commit.version,
                    &reader,
                    Class::DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_SCHEMA_CHANGE,
                )?;
            }
        }
        listed.add(&commit, &reader).await?;
    }
    ensure_readable(first.metadata(), start, &reader, Class::DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_DATA_SCHEMA)?;
    frame(executor, &reader, reader.metadata(), listed)
}

/// The changes in these commits, under the columns of `read_by`. Of a commit, only some files may be given.
pub(crate) async fn changes_in(
    executor: &Executor,
    table: Snapshot,
    read_by: &Metadata,
    commits: &[Commit],
) -> Result<Frame> {
    let mut listed = Listed::default();
    for commit in commits {
        listed.add(commit, &table).await?;
    }
    frame(executor, &table, read_by, listed)
}

/// Spark's MERGE may copy files without changing a row.
pub(crate) fn changes_no_row(info: &CommitInfo) -> bool {
    let is_zero =
        |kind: &str| info.operation_metrics.get(&format!("numTargetRows{kind}")).is_some_and(|count| count == "0");
    info.operation.as_deref() == Some("MERGE") && ["Inserted", "Updated", "Deleted"].into_iter().all(is_zero)
}

pub(crate) fn ensure_recorded(then: &Metadata, version: i64) -> Result<()> {
    if !then.change_data_feed_enabled() {
        return Err(Error::new(
            Class::DELTA_MISSING_CHANGE_DATA,
            format!("the table did not record its changes at version {version}"),
        )
        .with_help("start at a version from which delta.enableChangeDataFeed is true"));
    }
    Ok(())
}

/// Every column of that time must still be there to show its values.
fn ensure_readable(then: &Metadata, version: i64, reader: &Snapshot, class: Class) -> Result<()> {
    let now = reader.metadata();
    let is_kept = |(path, field): &(siltstone_rules::ColumnPath, &StructField)| {
        now.schema.field_at(path).is_some_and(|kept| {
            kept.physical_name(now.mapping_mode()) == field.physical_name(then.mapping_mode())
                && (kept.nullable || !field.nullable)
                && (kept.data_type.same_type(&field.data_type)
                    || field.data_type.contains(&|kind| kind.as_struct().is_some()))
        })
    };
    let lost =
        then.schema.all_fields().into_iter().find(|field| !is_kept(field)).map(|(path, _)| format!("column {path}"));
    match lost.or_else(|| (then.partition_columns != now.partition_columns).then(|| "the partitioning".to_owned())) {
        Some(what) => Err(Error::new(
            class,
            format!("{what} of version {version} is not the same at version {}", reader.version()),
        )
        .with_help("read the changes before and after that change apart")),
        None => Ok(()),
    }
}

/// What a file's rows mean: their commit, its time in milliseconds, and the kind of change unless the file says it.
#[derive(Clone, Copy)]
struct FeedSource {
    version: i64,
    timestamp: i64,
    change: Option<&'static str>,
}

#[derive(Default)]
struct Listed {
    files: Vec<ChosenFile>,
    origins: Vec<FeedSource>,
}

impl Listed {
    async fn add(&mut self, commit: &Commit, table: &Snapshot) -> Result<()> {
        let mut push = |add: Add, rows: Rows, change| {
            self.files.push(ChosenFile { add: Arc::new(add), rows });
            self.origins.push(FeedSource { version: commit.version, timestamp: commit.timestamp, change });
        };
        let (mut adds, mut removes, mut has_change_files) = (Vec::new(), HashMap::new(), false);
        for action in &commit.actions {
            match action {
                Action::Cdc(file) => {
                    has_change_files = true;
                    push(
                        Add {
                            path: file.path.clone(),
                            partition_values: file.partition_values.clone(),
                            size: file.size,
                            ..Add::default()
                        },
                        Rows::Live,
                        None,
                    );
                }
                Action::Add(file) if file.data_change => adds.push(file),
                Action::Remove(file) if file.data_change => drop(removes.insert(file.key().path, file)),
                Action::CommitInfo(info) => has_change_files |= changes_no_row(info),
                _ => {}
            }
        }
        if has_change_files {
            return Ok(());
        }
        for add in adds {
            let Some(remove) = removes.remove(&add.key().path) else {
                push(add.clone(), Rows::Live, Some("insert"));
                continue;
            };
            let (before, after) = (
                hidden(table, remove.deletion_vector.as_ref()).await?,
                hidden(table, add.deletion_vector.as_ref()).await?,
            );
            for (rows, change) in [(&after - &before, "delete"), (&before - &after, "insert")]
                .into_iter()
                .filter(|(rows, _)| !rows.is_empty())
            {
                push(add.clone(), Rows::Only(Arc::new(Bitmap::from(rows))), Some(change));
            }
        }
        for remove in removes.into_values() {
            push(as_file(table, remove).await?, Rows::Live, Some("delete"));
        }
        Ok(())
    }
}

async fn hidden(table: &Snapshot, vector: Option<&DeletionVectorDescriptor>) -> Result<RoaringTreemap> {
    match vector {
        Some(vector) => deletion_vector::read(table.storage(), vector).await,
        None => Ok(RoaringTreemap::new()),
    }
}

async fn as_file(table: &Snapshot, remove: &Remove) -> Result<Add> {
    let Remove { path, partition_values, deletion_vector, .. } = remove.clone();
    if partition_values.is_none() && !table.metadata().partition_columns.is_empty() {
        return Err(Error::new(
            Class::DELTA_REMOVE_FILE_CDC_MISSING_EXTENDED_METADATA,
            format!("the log does not say in which partition the removed file {path} lay"),
        ));
    }
    let file = table.storage().resolve(&path)?;
    let size = match remove.size {
        Some(size) => size,
        None => file.info().await?.ok_or_else(|| file.missing())?.size,
    };
    Ok(Add { path, partition_values: partition_values.unwrap_or_default(), size, deletion_vector, ..Add::default() })
}

fn frame(
    executor: &Executor,
    table: &Snapshot,
    read_by: &Metadata,
    Listed { files, origins }: Listed,
) -> Result<Frame> {
    let mut stored = read_by.clone();
    stored.schema.fields.push(StructField::new(CHANGE_TYPE, DataType::String));
    let commit = [
        StructField::new("_commit_version", DataType::Long),
        StructField::new("_commit_timestamp", DataType::Timestamp),
    ];
    let columns: StructType = stored.schema.without_table_rules().fields.into_iter().chain(commit).collect();
    let rows = DeltaScan::with_metadata(table.clone(), &stored, &executor.env.settings)
        .with_files(files)
        .with_columns(&[RowColumn::FileIndex])
        .into_frame()?;
    let (schema, origins, executor) = (to_arrow_schema(&columns), Arc::new(origins), executor.clone());
    let complete = move |batch: RecordBatch| {
        let (mut columns, count) = (batch.columns().to_vec(), batch.num_rows());
        let (Some(files), Some(changes)) = (columns.pop(), columns.pop()) else {
            return Err(Error::internal("the feed has lost its columns"));
        };
        let origins = || files.as_primitive::<Int64Type>().values().iter().map(|file| origins[*file as usize]);
        let changes: StringArray =
            origins().zip(changes.as_string::<i32>()).map(|(origin, stored)| origin.change.or(stored)).collect();
        let times =
            TimestampMicrosecondArray::from_iter_values(origins().map(|origin| origin.timestamp.saturating_mul(1000)))
                .with_timezone("UTC");
        columns.extend([
            Arc::new(changes) as ArrayRef,
            Arc::new(Int64Array::from_iter_values(origins().map(|origin| origin.version))),
            Arc::new(times),
        ]);
        batch_of(&schema, columns, count)
    };
    executor.note_local("reading the change data feed");
    frame_of(columns, 1, move |_| {
        let (executor, plan, complete) = (executor.clone(), rows.plan.clone(), complete.clone());
        futures::stream::once(async move { executor.stream_here(&plan, Flow::InOrder).await })
            .try_flatten()
            .map(move |batch| complete(batch?))
            .boxed()
    })
}
