//! Reads chosen columns of one Parquet file of a checkpoint, on several cores.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, RecordBatch};
use arrow::compute::{filter, is_not_null};
use arrow::datatypes::{DataType, Field, FieldRef, Schema, TimeUnit};
use arrow::json::LineDelimitedWriter;
use bytes::{Buf, Bytes};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Type as PhysicalType;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, FooterTail, ParquetMetaDataReader, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use siltstone_rules::{Error, Result};

use super::{adds, as_damage};
use crate::actions::{Action, Add, parse_actions};
use crate::storage::FileRef;

/// The end of the file is fetched in one request. It holds the footer, and all of a small checkpoint.
const TAIL_BYTES: u64 = 256 << 10;
/// Columns that lie closer together than this are fetched in one request.
const JOINED_GAP: u64 = 64 << 10;
const BATCH_ROWS: usize = 4096;
/// Most checkpoints have one row group. Each thread that takes a part of it reads its dictionaries again.
const LEAST_ROWS_PER_THREAD: usize = 25_000;
const MOST_THREADS_PER_GROUP: usize = 8;

pub(super) struct ParquetCheckpoint {
    file: FileRef,
    tail: (u64, Bytes),
    metadata: ArrowReaderMetadata,
}

impl ParquetCheckpoint {
    pub async fn open(file: FileRef, size: u64) -> Result<Self> {
        match read_footer(&file, size).await {
            Ok((tail, metadata)) => Ok(Self { file, tail, metadata }),
            Err(error) => Err(as_damage(&file, error)),
        }
    }

    /// The actions in these top-level columns. They are few, or rarely needed, so they go through their JSON form.
    pub async fn actions(&self, columns: &'static [&'static str]) -> Result<Vec<Action>> {
        let wanted = |_: &RowGroupMetaData, path: &[String]| match path {
            [_, field, ..] if field.ends_with("_parsed") => false,
            [column, ..] => columns.contains(&column.as_str()),
            [] => false,
        };
        self.decode(wanted, through_json).await
    }

    pub async fn adds(&self) -> Result<Vec<Arc<Add>>> {
        let wanted = |group: &RowGroupMetaData, path: &[String]| match path {
            [column, ..] if column != "add" => false,
            [_, field, ..] if field == "stats_parsed" => !has_all_stats_as_text(group),
            [_, field, ..] => adds::FIELDS.contains(&field.as_str()),
            _ => false,
        };
        self.decode(wanted, adds::from_batch).await
    }

    async fn decode<T: Send + 'static>(
        &self,
        wanted: impl Fn(&RowGroupMetaData, &[String]) -> bool,
        convert: fn(&RecordBatch, &mut Vec<T>) -> Result<()>,
    ) -> Result<Vec<T>> {
        let mut groups = Vec::new();
        for (index, group) in self.metadata.metadata().row_groups().iter().enumerate() {
            let leaves =
                group.columns().iter().enumerate().filter(|(_, leaf)| wanted(group, leaf.column_path().parts()));
            let leaves: Vec<_> = leaves.collect();
            if leaves.iter().any(|(_, leaf)| nulls(leaf) != u64::try_from(leaf.num_values()).ok()) {
                groups.push(self.decode_group(index, leaves, convert));
            }
        }
        let decoded = crate::in_order(groups).await.map_err(|error| as_damage(&self.file, error))?;
        Ok(decoded.into_iter().flatten().collect())
    }

    async fn decode_group<T: Send + 'static>(
        &self,
        group: usize,
        leaves: Vec<(usize, &ColumnChunkMetaData)>,
        convert: fn(&RecordBatch, &mut Vec<T>) -> Result<()>,
    ) -> Result<Vec<T>> {
        let ranges = leaves.iter().map(|(_, leaf)| byte_range(leaf)).collect::<Option<Vec<_>>>();
        let pieces = self.fetch(ranges.ok_or_else(|| Error::internal("a column has a negative offset"))?).await?;
        let mask = ProjectionMask::leaves(self.metadata.parquet_schema(), leaves.iter().map(|(index, _)| *index));
        let rows = self.metadata.metadata().row_group(group).num_rows().unsigned_abs() as usize;
        let threads = (rows / LEAST_ROWS_PER_THREAD).clamp(1, MOST_THREADS_PER_GROUP);
        let part = |number: usize| {
            let mut builder = ParquetRecordBatchReaderBuilder::new_with_metadata(pieces.clone(), self.metadata.clone())
                .with_projection(mask.clone())
                .with_row_groups(vec![group])
                .with_batch_size(BATCH_ROWS);
            if threads > 1 {
                builder = builder.with_offset(number * rows.div_ceil(threads)).with_limit(rows.div_ceil(threads));
            }
            let decode = move || -> Result<Vec<T>> {
                let mut decoded = Vec::new();
                for batch in builder.build().map_err(Error::wrap)? {
                    convert(&batch.map_err(Error::wrap)?, &mut decoded)?;
                }
                Ok(decoded)
            };
            async move { crate::blocking(decode).await? }
        };
        let parts = (0..threads).map(part).collect();
        Ok(crate::in_order(parts).await?.into_iter().flatten().collect())
    }

    async fn fetch(&self, mut ranges: Vec<Range<u64>>) -> Result<Pieces> {
        let file_end = self.tail.0 + self.tail.1.len() as u64;
        ranges.retain(|range| range.start < self.tail.0 && range.end <= file_end);
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let joins = next.start <= kept.end + JOINED_GAP;
            kept.end = if joins { kept.end.max(next.end) } else { kept.end };
            joins
        });
        let fetch = |range: Range<u64>| async move { Ok((range.start, self.file.read_range(range).await?)) };
        let mut pieces = crate::in_order(ranges.into_iter().map(fetch).collect()).await?;
        pieces.push(self.tail.clone());
        Ok(Pieces(pieces))
    }
}

async fn read_footer(file: &FileRef, size: u64) -> Result<((u64, Bytes), ArrowReaderMetadata)> {
    let cut_short = || Error::internal("it is cut short");
    let mut start = size.saturating_sub(TAIL_BYTES);
    let mut tail = if size == 0 { Bytes::new() } else { file.read_range(start..size).await? };
    let end = FooterTail::try_new(tail.last_chunk().ok_or_else(cut_short)?).map_err(|_| cut_short())?;
    let footer_length = end.metadata_length() + parquet::file::FOOTER_SIZE;
    if footer_length > tail.len() {
        start = size.checked_sub(footer_length as u64).ok_or_else(cut_short)?;
        tail = file.read_range(start..size).await?;
    }
    let footer = tail.slice(tail.len().checked_sub(footer_length).ok_or_else(cut_short)?..);
    Ok(((start, tail), crate::blocking(move || decode_footer(&footer)).await?.map_err(Error::wrap)?))
}

fn decode_footer(footer: &[u8]) -> Result<ArrowReaderMetadata, ParquetError> {
    let parquet = Arc::new(crate::parquet_footer::readable(ParquetMetaDataReader::decode_metadata(footer)?)?);
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let metadata = ArrowReaderMetadata::try_new(parquet.clone(), options.clone())?;
    if metadata.parquet_schema().columns().iter().all(|leaf| leaf.physical_type() != PhysicalType::INT96) {
        return Ok(metadata);
    }
    let fields: Vec<_> = metadata.schema().fields().iter().map(in_microseconds).collect();
    ArrowReaderMetadata::try_new(parquet, options.with_schema(Arc::new(Schema::new(fields))))
}

/// Read as nanoseconds, an INT96 bound after the year 2262 would wrap round.
fn in_microseconds(field: &FieldRef) -> Field {
    field.as_ref().clone().with_data_type(match field.data_type() {
        DataType::Timestamp(TimeUnit::Nanosecond, None) => {
            DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))
        }
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(in_microseconds).collect()),
        other => other.clone(),
    })
}

fn nulls(leaf: &ColumnChunkMetaData) -> Option<u64> {
    leaf.statistics()?.null_count_opt()
}

fn byte_range(leaf: &ColumnChunkMetaData) -> Option<Range<u64>> {
    let start = u64::try_from(leaf.dictionary_page_offset().unwrap_or(leaf.data_page_offset())).ok()?;
    Some(start..start + u64::try_from(leaf.compressed_size()).ok()?)
}

fn has_all_stats_as_text(group: &RowGroupMetaData) -> bool {
    let nulls_in =
        |field: &str| nulls(group.columns().iter().find(|leaf| leaf.column_path().parts() == ["add", field])?);
    nulls_in("stats").is_some_and(|count| Some(count) == nulls_in("path"))
}

fn through_json(batch: &RecordBatch, actions: &mut Vec<Action>) -> Result<()> {
    let mut writer = LineDelimitedWriter::new(Vec::new());
    for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        if column.null_count() < column.len() {
            let rows = is_not_null(column).and_then(|present| filter(column, &present));
            let rows = rows.and_then(|rows| RecordBatch::try_from_iter([(field.name(), rows)]));
            rows.and_then(|rows| writer.write(&rows)).map_err(Error::wrap)?;
        }
    }
    actions.extend(parse_actions(&writer.into_inner()).map_err(Error::wrap)?);
    Ok(())
}

/// The parts of a file that have been fetched, each with its offset.
#[derive(Clone)]
struct Pieces(Vec<(u64, Bytes)>);

impl Pieces {
    fn rest_of_piece(&self, offset: u64) -> Result<Bytes, ParquetError> {
        let rest = |(start, bytes): &(u64, Bytes)| {
            let skipped = usize::try_from(offset.checked_sub(*start)?).ok().filter(|skipped| *skipped < bytes.len())?;
            Some(bytes.slice(skipped..))
        };
        self.0.iter().filter_map(rest).max_by_key(Bytes::len).ok_or_else(outside_the_file)
    }
}

fn outside_the_file() -> ParquetError {
    ParquetError::EOF("a column lies outside the file".to_owned())
}

impl Length for Pieces {
    fn len(&self) -> u64 {
        self.0.iter().map(|(start, bytes)| start + bytes.len() as u64).max().unwrap_or(0)
    }
}

impl ChunkReader for Pieces {
    type T = bytes::buf::Reader<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(self.rest_of_piece(start)?.reader())
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        let rest = self.rest_of_piece(start)?;
        if length <= rest.len() { Ok(rest.slice(..length)) } else { Err(outside_the_file()) }
    }
}
