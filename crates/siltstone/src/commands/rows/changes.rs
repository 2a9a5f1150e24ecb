//! Reads the change data feed: from change files where a commit has them, and else from the files that it adds and removes.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch, StringArray, TimestampMicrosecondArray};
use arrow::datatypes::Int64Type;
use futures::{StreamExt, TryStreamExt};
use roaring::RoaringTreemap;
use siltstone_log::actions::{Action, Add, DeletionVectorDescriptor, Remove};
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_log::{Commit, Snapshot, deletion_vector};
use siltstone_rules::settings::CHANGE_FEED_OUT_OF_RANGE;
use siltstone_rules::{DataType, Error, MappingMode, Metadata, Options, Result, StructField, StructType};
use siltstone_spark::{Constant, Frame};
use siltstone_sql::{TableRef, TimeTravel};

use crate::frame::batch_of;
use crate::input::frame_of;
use crate::resolve::OpenTable;
use crate::run::{Flow, Run};
use crate::scan::{Bitmap, ChosenFile, DeltaScan, RowColumn, Rows};
use crate::write::CHANGE_TYPE;

/// `table_changes(name, start [, end])` and `table_changes_by_path`.
pub(crate) async fn table_function(run: &Run, name: &str, arguments: &[Constant]) -> Result<Option<Frame>> {
    if !matches!(name, "table_changes" | "table_changes_by_path") {
        return Ok(None);
    }
    let wrong = || {
        Error::refused(
            "INCORRECT_NUMBER_OF_ARGUMENTS",
            format!("{name} takes a table, a start and an optional end: versions, or times as text"),
        )
    };
    let ([table, _] | [table, _, _]) = arguments else { return Err(wrong()) };
    let table = table.text(run.spark())?.ok_or_else(wrong)?;
    let table =
        if name == "table_changes" { siltstone_sql::parse_table_ref(&table)? } else { TableRef::delta_path(table) };
    let mut options = Options::default();
    for (side, bound) in ["starting", "ending"].into_iter().zip(&arguments[1..]) {
        let kind = if bound.data_type.is_integral() { "Version" } else { "Timestamp" };
        options.set(format!("{side}{kind}"), bound.text(run.spark())?.ok_or_else(wrong)?);
    }
    read_changes(run, run.open_delta(&table, name).await?, &options).await.map(Some)
}

pub(crate) async fn read_changes(run: &Run, table: OpenTable, options: &Options) -> Result<Frame> {
    let Some((start, end)) = versions(run, &table, options).await? else {
        return frame(run, table.snapshot, Listed::default());
    };
    let (first, last) = (table.log.snapshot_at(start).await?, table.log.snapshot_at(end).await?);
    // Under column mapping a later rename or drop would hide columns, so the range's own end gives the schema.
    let is_mapped =
        [&first, &last, &table.snapshot].iter().any(|snapshot| snapshot.metadata().mapping_mode() != MappingMode::None);
    let reader = if is_mapped { last } else { table.snapshot.clone() };
    ensure_recorded(first.metadata(), start)?;
    let mut listed = Listed::default();
    for commit in table.log.commits(start..=end).await? {
        for action in &commit.actions {
            if let Action::Metadata(metadata) = action
                && commit.version > start
            {
                ensure_recorded(metadata, commit.version)?;
                ensure_readable(
                    metadata,
                    commit.version,
                    &reader,
                    "DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_SCHEMA_CHANGE",
                )?;
            }
        }
        listed.add(&commit, &reader).await?;
    }
    ensure_readable(first.metadata(), start, &reader, "DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_DATA_SCHEMA")?;
    frame(run, reader, listed)
}

/// The first and the last version. Nothing if the times lie outside the log, and the session allows that.
async fn versions(run: &Run, table: &OpenTable, options: &Options) -> Result<Option<(i64, i64)>> {
    let latest = table.snapshot.version();
    let bound = |side: &str| {
        let version =
            options.parsed(&format!("{side}Version"), "a whole number", |text| text.trim().parse::<i64>().ok())?;
        match (version, options.get(&format!("{side}Timestamp")).map(TimeTravel::timestamp)) {
            (Some(_), Some(_)) => Err(Error::refused(
                "DELTA_MULTIPLE_CDC_BOUNDARY",
                format!("both {side}Version and {side}Timestamp are given"),
            )),
            (None, Some(TimeTravel::Timestamp(time))) => Ok((None, Some(crate::delta::moment(run, &time)?))),
            (version, _) => Ok((version, None)),
        }
    };
    let is_lenient = run.settings().is_on(&CHANGE_FEED_OUT_OF_RANGE);
    let too_late = || {
        Error::refused(
            "DELTA_TIMESTAMP_GREATER_THAN_COMMIT",
            format!("the time lies after the table's latest version, {latest}"),
        )
        .with_help(format!("set {} to true to allow that", CHANGE_FEED_OUT_OF_RANGE.key))
    };
    let start = match bound("starting")? {
        (Some(version), _) => Some(version),
        (_, Some(time)) => table
            .log
            .first_version_from(time)
            .await?
            .map_or_else(|| if is_lenient { Ok(None) } else { Err(too_late()) }, |version| Ok(Some(version)))?,
        _ => {
            return Err(Error::refused("DELTA_NO_START_FOR_CDC_READ", "a read of changes needs a start")
                .with_help("give startingVersion or startingTimestamp"));
        }
    };
    let end = match bound("ending")? {
        (_, Some(time)) if time > table.snapshot.timestamp() && is_lenient => None,
        (_, Some(time)) => Some(table.log.version_at(time).await?),
        (version, None) => version,
    };
    match (start, end) {
        (Some(start), Some(end)) if end < start => Err(Error::refused(
            "DELTA_INVALID_CDC_RANGE",
            format!("the range ends at version {end}, before its start at {start}"),
        )),
        (Some(start), _) if start > latest && !is_lenient => Err(Error::refused(
            "DELTA_CDC_START_VERSION_AFTER_LATEST",
            format!("the range starts at version {start}, and the latest is {latest}"),
        )),
        _ => Ok(start.filter(|start| *start <= latest).map(|start| (start, end.unwrap_or(latest).min(latest)))),
    }
}

fn ensure_recorded(then: &Metadata, version: i64) -> Result<()> {
    if !then.change_data_feed_enabled() {
        return Err(Error::refused(
            "DELTA_MISSING_CHANGE_DATA",
            format!("the table did not record its changes at version {version}"),
        )
        .with_help("start at a version from which delta.enableChangeDataFeed is true"));
    }
    Ok(())
}

/// Every column of that time must still be there to show its values.
fn ensure_readable(then: &Metadata, version: i64, reader: &Snapshot, class: &'static str) -> Result<()> {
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
        Some(what) => Err(Error::refused(
            class,
            format!("{what} of version {version} is not the same at version {}", reader.version()),
        )
        .with_help("read the changes before and after that change apart")),
        None => Ok(()),
    }
}

/// What a file's rows mean: their commit, its time in milliseconds, and the kind of change unless the file says it.
#[derive(Clone, Copy)]
struct Origin {
    version: i64,
    timestamp: i64,
    change: Option<&'static str>,
}

#[derive(Default)]
struct Listed {
    files: Vec<ChosenFile>,
    origins: Vec<Origin>,
}

impl Listed {
    async fn add(&mut self, commit: &Commit, table: &Snapshot) -> Result<()> {
        let mut push = |add: Add, rows: Rows, change| {
            self.files.push(ChosenFile { add: Arc::new(add), rows });
            self.origins.push(Origin { version: commit.version, timestamp: commit.timestamp, change });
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
                // Spark's MERGE may copy files without changing a row.
                Action::CommitInfo(info) if info.operation.as_deref() == Some("MERGE") => {
                    let is_zero = |kind: &str| {
                        info.operation_metrics.get(&format!("numTargetRows{kind}")).is_some_and(|count| count == "0")
                    };
                    has_change_files |= ["Inserted", "Updated", "Deleted"].into_iter().all(is_zero);
                }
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
        return Err(Error::refused(
            "DELTA_REMOVE_FILE_CDC_MISSING_EXTENDED_METADATA",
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

fn frame(run: &Run, table: Snapshot, Listed { files, origins }: Listed) -> Result<Frame> {
    let mut stored = table.metadata().clone();
    stored.schema.fields.push(StructField::new(CHANGE_TYPE, DataType::String));
    let commit = [
        StructField::new("_commit_version", DataType::Long),
        StructField::new("_commit_timestamp", DataType::Timestamp),
    ];
    let columns: StructType = stored.schema.without_table_rules().fields.into_iter().chain(commit).collect();
    let rows = DeltaScan::with_metadata(table, &stored, run.settings())
        .with_files(files)
        .with_columns(&[RowColumn::FileIndex])
        .into_frame()?;
    let (schema, origins, run) = (to_arrow_schema(&columns), Arc::new(origins), run.clone());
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
    run.note_local("reading the change data feed");
    frame_of(columns, 1, move |_| {
        let (run, plan, complete) = (run.clone(), rows.plan.clone(), complete.clone());
        futures::stream::once(async move { run.stream_here(&plan, Flow::InOrder).await })
            .try_flatten()
            .map(move |batch| complete(batch?))
            .boxed()
    })
}
