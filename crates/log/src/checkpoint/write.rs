//! Writes a checkpoint, classic or V2 as the table asks, and then `_last_checkpoint`.

use std::sync::Arc;

use arrow::array::{RecordBatch, new_null_array};
use arrow::datatypes::{Fields, Schema, SchemaRef};
use arrow::json::ReaderBuilder;
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use serde_json::json;
use siltstone_rules::properties::{DELETED_FILE_RETENTION, PARQUET_CODEC};
use siltstone_rules::{Error, Feature, Metadata, Result};
use uuid::Uuid;

use super::{Checkpoint, CheckpointFile, adds, schema};
use crate::Snapshot;
use crate::actions::{Action, Add, CheckpointMetadata, DomainMetadata, Remove, Sidecar, write_actions};
use crate::folder::{Hint, LAST_CHECKPOINT, LogFolder, SIDECAR_FOLDER};
use crate::storage::Durability;

/// Readers decode row groups side by side, and skip those without the actions that they want.
const GROUP_ROWS: usize = 16 << 10;

/// What a checkpoint holds.
struct CheckpointContent {
    table_actions: Vec<Action>,
    adds: Vec<Arc<Add>>,
    removes: Vec<Arc<Remove>>,
}

impl CheckpointContent {
    async fn of(snapshot: &Snapshot) -> Result<Self> {
        let mut table_actions = vec![snapshot.protocol().clone().into(), snapshot.metadata().clone().into()];
        let transactions = snapshot.transactions().await?.values();
        table_actions.extend(transactions.filter(|found| !snapshot.has_forgotten(found)).cloned().map(Action::from));
        table_actions
            .extend(snapshot.domains().await?.iter().map(|(name, text)| DomainMetadata::new(name, text).into()));
        // A retention that cannot be read ends no tombstone.
        let retention = DELETED_FILE_RETENTION.retention(snapshot.metadata()).ok().flatten();
        let expiry = retention.map_or(i64::MIN, crate::millis_ago);
        let recent = |remove: &&Arc<Remove>| remove.deletion_timestamp.unwrap_or_default() > expiry;
        let removes = snapshot.tombstones().await?.iter().filter(recent).cloned().collect();
        Ok(Self { table_actions, adds: snapshot.files().await?.to_vec(), removes })
    }

    fn to_parquet(&self, columns: &[Fields], table: &Metadata) -> Result<Bytes> {
        let schema = Arc::new(Schema::new(columns.iter().flatten().cloned().collect::<Fields>()));
        let own = PARQUET_CODEC.get(table).and_then(|codec| crate::codec::named(codec).ok());
        let properties = WriterProperties::builder()
            .set_compression(own.map_or(Compression::SNAPPY, |(compression, _)| compression))
            .set_dictionary_enabled(false)
            .set_key_value_metadata(Some(crate::parquet_footer::calendar_note()))
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_max_row_group_row_count(Some(GROUP_ROWS));
        let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
        let mut writer = ArrowWriter::try_new_with_options(Vec::new(), schema.clone(), options).map_err(Error::wrap)?;
        write_through_json(&mut writer, &schema, &self.table_actions)?;
        if self.adds.len() + self.removes.len() > GROUP_ROWS {
            writer.flush().map_err(Error::wrap)?;
        }
        let add_fields = schema::add(table);
        for chunk in self.adds.chunks(GROUP_ROWS) {
            let adds = adds::to_array(chunk, &add_fields, table)?;
            let columns = schema.fields().iter().map(|field| match field.name() == "add" {
                true => adds.clone(),
                false => new_null_array(field.data_type(), chunk.len()),
            });
            let batch = RecordBatch::try_new(schema.clone(), columns.collect()).map_err(Error::wrap)?;
            writer.write(&batch).map_err(Error::wrap)?;
        }
        for chunk in self.removes.chunks(GROUP_ROWS) {
            let tombstone =
                |gone: &Arc<Remove>| Remove { data_change: false, stats: None, tags: None, ..Remove::clone(gone) };
            write_through_json(
                &mut writer,
                &schema,
                &chunk.iter().map(tombstone).map(Action::from).collect::<Vec<_>>(),
            )?;
        }
        Ok(writer.into_inner().map_err(Error::wrap)?.into())
    }
}

fn write_through_json(writer: &mut ArrowWriter<Vec<u8>>, schema: &SchemaRef, actions: &[Action]) -> Result<()> {
    let text = write_actions(actions)?;
    let reader = ReaderBuilder::new(schema.clone()).with_batch_size(actions.len().clamp(1, GROUP_ROWS));
    for batch in reader.build(text.as_slice()).map_err(Error::wrap)? {
        writer.write(&batch.map_err(Error::wrap)?).map_err(Error::wrap)?;
    }
    Ok(())
}

fn classic_name(version: i64) -> String {
    format!("{version:020}.checkpoint.parquet")
}

pub(crate) async fn write(log: &LogFolder, snapshot: &Snapshot, durability: Durability) -> Result<Checkpoint> {
    let (version, table, anchor) = (snapshot.version(), snapshot.metadata().clone(), snapshot.anchor()?);
    let mut content = CheckpointContent::of(snapshot).await?;
    let files = content.adds.len();
    let rows = content.table_actions.len() + files + content.removes.len();
    let mut pointer = json!({"version": version, "size": rows, "numOfAddFiles": files});

    let written = if table.uses_v2_checkpoints() && snapshot.protocol().supports(Feature::V2Checkpoint) {
        let table_actions = std::mem::take(&mut content.table_actions);
        let bytes = crate::blocking(move || content.to_parquet(&[schema::file_actions(&table)], &table)).await??;
        let path = format!("{version:020}.checkpoint.0000000001.0000000001.{}.parquet", Uuid::new_v4());
        let sidecar = log.files.folder(SIDECAR_FOLDER)?.file(&path)?;
        let info = anchor.put(&sidecar, bytes, durability).await?;
        if durability == Durability::Synced {
            log.files.sync(vec![sidecar.location]).await?;
        }
        // The checkpoint's own metadata comes last, so that a file that has lost lines is never taken for a whole one.
        let mut actions = vec![Sidecar { path, size_in_bytes: info.size, modification_time: info.modified }.into()];
        actions.extend(table_actions.into_iter().rev());
        actions.push(CheckpointMetadata { version }.into());
        let file = log.files.file(&format!("{version:020}.checkpoint.{}.json", Uuid::new_v4()))?;
        let written = anchor.put(&file, write_actions(&actions)?.into(), durability).await?;
        pointer["size"] = (rows + 2).into();
        pointer["sizeInBytes"] = (written.size + info.size).into();
        pointer["v2Checkpoint"] =
            json!({"path": written.path, "sizeInBytes": written.size, "modificationTime": written.modified});
        written
    } else {
        let encode = move || content.to_parquet(&[schema::table_actions(), schema::file_actions(&table)], &table);
        let bytes = crate::blocking(encode).await??;
        let written = anchor.put(&log.files.file(&classic_name(version))?, bytes, durability).await?;
        pointer["sizeInBytes"] = written.size.into();
        written
    };

    // A slow writer must not point readers back to an older checkpoint. A hint of a version that is not there is wrong.
    let overtaken = match log.hint().await? {
        Hint::Version(hint) if hint > version => log.commit(hint)?.info().await?.is_some(),
        _ => false,
    };
    if !overtaken {
        anchor.put(&log.files.file(LAST_CHECKPOINT)?, format!("{pointer}\n").into(), durability).await?;
    }
    Ok(Checkpoint { version, parts: vec![written] })
}

/// Repeats a JSON checkpoint under the classic name. Once the first commits are gone, that is where a reader that
/// knows no V2 checkpoints finds the protocol, and with it the reason why it cannot read the table.
pub(crate) async fn write_classic_twin(log: &LogFolder, checkpoint: &Checkpoint, durability: Durability) -> Result<()> {
    let Some(CheckpointFile::Json(actions)) = checkpoint.open(log).await?.pop() else { return Ok(()) };
    let Some(table) = actions.iter().find_map(Action::as_metadata).cloned() else { return Ok(()) };
    let content = CheckpointContent { table_actions: actions, adds: Vec::new(), removes: Vec::new() };
    let columns = [schema::table_actions(), schema::file_actions(&table), schema::v2_actions()];
    let bytes = crate::blocking(move || content.to_parquet(&columns, &table)).await??;
    log.files.file(&classic_name(checkpoint.version))?.put(bytes, durability).await.map(drop)
}
