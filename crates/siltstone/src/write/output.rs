//! The files of one write: what they share, and which of them gets each row.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{RecordBatch, StringArray};
use arrow::datatypes::{DataType as Arrow, Field, Schema};
use futures::TryStreamExt;
use indexmap::IndexMap;
use siltstone_log::Storage;
use siltstone_log::actions::{Add, PartitionValues};
use siltstone_rules::properties::{
    PARQUET_CODEC, RANDOM_PREFIX_LENGTH, RANDOMIZE_FILE_PREFIXES, WRITE_PARTITION_COLUMNS,
};
use siltstone_rules::{DataType, Definition, Feature, MappingMode, Result, StructField};

use super::early_syncs::EarlySyncs;
use super::encoding::{Encoding, Turn};
use super::layout::FileLayout;
use super::partitioner::{Partitioner, Piece};
use super::series::FileSeries;
use super::statistics::FileStatistics;
use super::text::TextEncoding;
use super::{FileOptions, Staging};
use crate::batches::{BatchStream, batch_of};
use crate::progress::Meter;
use crate::tasks;

pub(crate) const CHANGE_TYPE: &str = "_change_type";
/// A task keeps this many partitions' files open. The rows of the others wait until all input is read.
const OPEN_FILES_PER_TASK: usize = 8;
const MOST_HELD_PER_TASK: usize = 512 << 20;

/// What a set of files is for.
#[derive(Debug, Clone)]
pub(crate) enum FileKind {
    /// Rows of a Delta table, followed by these hidden columns.
    Data(Vec<StructField>),
    /// Its change data feed. The rows are followed by [`CHANGE_TYPE`].
    Changes,
    /// Rows of a Parquet folder.
    Plain,
    /// The records of a folder of CSV, JSON or text files.
    Text(Arc<TextEncoding>),
}

impl FileKind {
    pub(super) fn has_log(&self) -> bool {
        matches!(self, Self::Data(_) | Self::Changes)
    }
}

/// Who is told of the files that are written.
#[derive(Clone, Default)]
pub(crate) struct WriteTracker {
    pub staging: Arc<Staging>,
    pub meter: Arc<Meter>,
}

/// The files that one statement writes into one folder.
pub(crate) struct Output {
    pub(super) tracker: WriteTracker,
    pub(super) options: FileOptions,
    pub(super) folder: Storage,
    pub(super) kind: FileKind,
    pub(super) layout: FileLayout,
    pub(super) encoding: Arc<Encoding>,
    /// The position and the physical name of each partition column.
    pub(super) partitioning: Vec<(usize, String)>,
    pub(super) random_prefix: Option<usize>,
    pub(super) statistics: Option<FileStatistics>,
    /// For each task.
    pub(super) memory: usize,
    pub(super) syncs: Option<Arc<EarlySyncs>>,
}

impl Output {
    pub fn new(
        tracker: &WriteTracker,
        folder: &Storage,
        table: &Definition,
        kind: FileKind,
        options: &FileOptions,
    ) -> Result<Self> {
        let (metadata, limits) = (&table.metadata, options.limits);
        let mapping = metadata.mapping_mode();
        let hidden = match &kind {
            FileKind::Data(hidden) => hidden.clone(),
            FileKind::Changes => vec![StructField::new(CHANGE_TYPE, DataType::String)],
            FileKind::Plain | FileKind::Text(_) => Vec::new(),
        };
        let keeps_partitions =
            table.protocol.supports(Feature::MaterializePartitionColumns) || WRITE_PARTITION_COLUMNS.is_on(metadata);
        let codec = PARQUET_CODEC.get(metadata).filter(|_| !options.is_codec_asked_for).unwrap_or(&options.codec);
        let stored = metadata.schema.fields.iter().chain(&hidden).enumerate();
        let layout = FileLayout::new(
            stored.filter(|(_, column)| keeps_partitions || !metadata.is_partition_column(&column.name)),
            mapping,
        )?;
        let place = |name: &String| {
            metadata.schema.index_of(name).map(|at| (at, metadata.schema.fields[at].physical_name(mapping).to_owned()))
        };
        let is_random = mapping != MappingMode::None || RANDOMIZE_FILE_PREFIXES.is_on(metadata);
        let has_statistics = matches!(kind, FileKind::Data(_))
            && (options.collects_statistics || table.protocol.supports(Feature::RowTracking));
        Ok(Self {
            encoding: Arc::new(Encoding::new(layout.schema.clone(), codec, limits.threads)?),
            partitioning: metadata.partition_columns.iter().filter_map(place).collect(),
            random_prefix: is_random.then(|| RANDOM_PREFIX_LENGTH.number(metadata).unwrap_or(2).clamp(1, 32) as usize),
            statistics: has_statistics.then(|| FileStatistics::new(table)),
            memory: limits.for_writing() / limits.threads,
            syncs: (options.is_synced && folder.location().local_path().is_some()).then(Arc::default),
            tracker: tracker.clone(),
            options: options.clone(),
            folder: folder.clone(),
            kind,
            layout,
        })
    }

    /// One for each task.
    pub fn writer(self: &Arc<Self>) -> RowWriter {
        let partitioner = Partitioner::new(self.partitioning.iter().map(|(at, _)| *at).collect());
        RowWriter { output: self.clone(), partitioner, open: HashMap::new(), turn: None }
    }

    /// Writes each stream's rows, as `step` returns them.
    pub async fn write(
        self: &Arc<Self>,
        streams: Vec<BatchStream>,
        step: impl Fn(RecordBatch) -> Result<RecordBatch> + Clone + Send + 'static,
    ) -> Result<Vec<Add>> {
        let drain = |mut stream: BatchStream| {
            let (mut writer, step) = (self.writer(), step.clone());
            async move {
                while let Some(rows) = stream.try_next().await? {
                    writer.push(step(rows)?).await?;
                }
                writer.close().await
            }
        };
        let closed =
            tasks::limited(self.options.limits.threads, streams.into_iter().map(drain).collect::<Vec<_>>()).await?;
        self.finish(closed).await
    }

    /// Writes the rows that the tasks have kept back, one partition at a time, and returns all files.
    pub async fn finish(self: &Arc<Self>, closed: Vec<Closed>) -> Result<Vec<Add>> {
        let (mut files, mut waiting) = (Vec::new(), IndexMap::<PartitionValues, (FileSeries, Vec<Piece>)>::new());
        for one in closed {
            files.extend(one.files);
            for (series, pieces) in one.waiting {
                waiting.entry(series.values.clone()).or_insert((series, Vec::new())).1.extend(pieces);
            }
        }
        let write = |(mut series, pieces): (FileSeries, Vec<Piece>)| async move {
            let _turn = series.take_turn();
            series.write_pieces(pieces).await?;
            series.finish().await
        };
        files.extend(
            tasks::limited(self.options.limits.threads, waiting.into_values().map(write)).await?.into_iter().flatten(),
        );
        if let Some(syncs) = &self.syncs {
            syncs.wait().await?;
        }
        Ok(files)
    }

    /// A file without rows, which keeps the columns of an empty folder.
    pub async fn empty_file(self: &Arc<Self>) -> Result<Vec<Add>> {
        FileSeries::new(self, None, 1)?.finish_empty().await
    }
}

/// One task's part of a write.
pub(crate) struct RowWriter {
    output: Arc<Output>,
    partitioner: Partitioner,
    /// By the partition's number.
    open: HashMap<usize, FileSeries>,
    turn: Option<Turn>,
}

/// What a task has written, and the rows that it leaves for [`Output::finish`].
pub(crate) struct Closed {
    files: Vec<Add>,
    waiting: Vec<(FileSeries, Vec<Piece>)>,
}

impl RowWriter {
    pub async fn push(&mut self, rows: RecordBatch) -> Result<()> {
        if rows.num_rows() == 0 {
            return Ok(());
        }
        let output = self.output.clone();
        self.turn.get_or_insert_with(|| output.encoding.enter());
        if !matches!(output.kind, FileKind::Changes) {
            output.tracker.meter.add_rows(rows.num_rows() as u64);
        }
        if output.partitioning.is_empty() {
            return match self.open.entry(0) {
                std::collections::hash_map::Entry::Occupied(series) => series.into_mut().write(rows).await,
                std::collections::hash_map::Entry::Vacant(none) => {
                    none.insert(FileSeries::new(&output, None, 1)?).write(rows).await
                }
            };
        }
        self.partitioner.push(rows)?;
        if self.partitioner.held_bytes >= (output.memory / 2).min(MOST_HELD_PER_TASK) {
            self.make_room().await
        } else {
            Ok(())
        }
    }

    /// Large partitions go straight into files, and the rest to disk.
    async fn make_room(&mut self) -> Result<()> {
        let large = self.partitioner.held_bytes / (2 * OPEN_FILES_PER_TASK);
        for (number, partition) in self.partitioner.partitions.iter_mut().enumerate() {
            if partition.held_bytes >= large
                && self.open.len() < OPEN_FILES_PER_TASK
                && !self.open.contains_key(&number)
            {
                self.open
                    .insert(number, FileSeries::new(&self.output, Some(&partition.sample), 2 * OPEN_FILES_PER_TASK)?);
            }
            if let Some(series) = self.open.get_mut(&number) {
                series.write_pieces(partition.take_held().into_iter().map(Piece::Held).collect()).await?;
            }
        }
        self.partitioner.spill()
    }

    pub async fn close(mut self) -> Result<Closed> {
        self.partitioner.sort_run()?;
        let mut closed = Closed { files: Vec::new(), waiting: Vec::new() };
        for (number, partition) in self.partitioner.partitions.into_iter().enumerate() {
            match self.open.get_mut(&number) {
                Some(series) => series.write_pieces(partition.pieces).await?,
                None => {
                    closed.waiting.push((FileSeries::new(&self.output, Some(&partition.sample), 4)?, partition.pieces))
                }
            }
        }
        for series in self.open.into_values() {
            closed.files.extend(series.finish().await?);
        }
        Ok(closed)
    }
}

/// The rows as the change data feed stores them.
pub(super) fn with_change_type(rows: &RecordBatch, change: &str) -> Result<RecordBatch> {
    let fields =
        rows.schema_ref().fields().iter().cloned().chain([Arc::new(Field::new(CHANGE_TYPE, Arrow::Utf8, true))]);
    let mut columns = rows.columns().to_vec();
    columns.push(Arc::new(StringArray::new_repeated(change, rows.num_rows())));
    batch_of(&Arc::new(Schema::new(fields.collect::<Vec<_>>())), columns, rows.num_rows())
}
