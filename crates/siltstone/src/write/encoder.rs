//! Encodes one Parquet file, with its columns side by side where cores are free.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::SchemaRef;
use parquet::arrow::ArrowSchemaConverter;
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::{Compression, GzipLevel, Type, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor};
use siltstone_log::storage::{FileWriter, WrittenFile};
use siltstone_rules::{Error, Result};

use super::blocks::Blocks;
use super::repetition::{SAMPLE_ROWS, hardly_repeats};

const ROWS_IN_GROUP: usize = 1 << 20;
/// Rows wait until there is enough of them to be worth a thread.
const STEP_BYTES: usize = 4 << 20;
const LEAST_PARALLEL_BYTES: usize = 1 << 20;
/// A column with more distinct values than fit here is stored plainly.
const DICTIONARY_BYTES: usize = 256 << 10;

/// Such a leaf gets no bounds. Parquet's leave NaN out, and readers that trust them skip rows which Spark would match.
pub(super) fn is_float(leaf: &ColumnDescriptor) -> bool {
    matches!(leaf.physical_type(), Type::FLOAT | Type::DOUBLE)
}

/// What all files of one write share.
pub(super) struct Encoding {
    schema: SchemaRef,
    pub parquet: SchemaDescriptor,
    pub compression: Compression,
    properties: Arc<WriterProperties>,
    /// The same without useless dictionaries, once a file has had enough rows to tell.
    tuned: OnceLock<Arc<WriterProperties>>,
    pub extension: &'static str,
    threads: usize,
    /// How many files are being encoded at this moment.
    busy: AtomicUsize,
}

impl Encoding {
    pub fn new(schema: SchemaRef, codec: &str, threads: usize) -> Result<Self> {
        let (compression, extension) = match codec.to_lowercase().as_str() {
            "snappy" => (Compression::SNAPPY, ".snappy.parquet"),
            "zstd" => (Compression::ZSTD(ZstdLevel::default()), ".zstd.parquet"),
            "gzip" => (Compression::GZIP(GzipLevel::default()), ".gz.parquet"),
            "lz4_raw" => (Compression::LZ4_RAW, ".lz4raw.parquet"),
            "none" | "uncompressed" => (Compression::UNCOMPRESSED, ".parquet"),
            _ => {
                return Err(Error::refused("CODEC_NOT_AVAILABLE", format!("there is no compression {codec}"))
                    .with_help("use snappy, zstd, gzip, lz4_raw or none"));
            }
        };
        let parquet = ArrowSchemaConverter::new().schema_root("spark_schema").convert(&schema).map_err(Error::wrap)?;
        let properties =
            WriterProperties::builder().set_compression(compression).set_dictionary_page_size_limit(DICTIONARY_BYTES);
        let floats = parquet.columns().iter().filter(|leaf| is_float(leaf));
        let properties = floats.fold(properties, |all, column| {
            all.set_column_statistics_enabled(column.path().clone(), EnabledStatistics::None)
        });
        Ok(Self {
            schema,
            parquet,
            compression,
            properties: Arc::new(properties.build()),
            tuned: OnceLock::new(),
            extension,
            threads,
            busy: AtomicUsize::new(0),
        })
    }

    fn learn_from(&self, batches: &[RecordBatch]) {
        if batches.iter().map(RecordBatch::num_rows).sum::<usize>() < SAMPLE_ROWS {
            return;
        }
        self.tuned.get_or_init(|| {
            let mut properties = WriterProperties::clone(&self.properties).into_builder();
            for (number, leaf) in self.parquet.columns().iter().enumerate() {
                if hardly_repeats(batches, self.parquet.get_column_root_idx(number)) {
                    properties = properties.set_column_dictionary_enabled(leaf.path().clone(), false);
                }
            }
            Arc::new(properties.build())
        });
    }

    /// Does the jobs, on as many threads as no other file of the write is using.
    fn share<J: Send>(
        &self,
        jobs: Vec<J>,
        bytes: usize,
        work: impl Fn(J) -> Result<(), ParquetError> + Sync,
    ) -> Result<()> {
        let helpers = if bytes < LEAST_PARALLEL_BYTES {
            0
        } else {
            (self.threads / self.busy.load(Relaxed).max(1)).min(jobs.len()).saturating_sub(1)
        };
        let jobs = Mutex::new(jobs.into_iter());
        let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
        let drain = || std::iter::from_fn(next).try_for_each(&work).map_err(Error::wrap);
        std::thread::scope(|scope| {
            let helpers: Vec<_> = (0..helpers).map(|_| scope.spawn(drain)).collect();
            let own = drain();
            helpers
                .into_iter()
                .try_for_each(|helper| helper.join().unwrap_or_else(|_| Err(Error::internal("an encoder stopped"))))
                .and(own)
        })
    }

    /// Counts a task among those that encode, for as long as the result lives.
    pub fn enter(self: &Arc<Self>) -> Turn {
        self.busy.fetch_add(1, Relaxed);
        Turn(self.clone())
    }
}

pub(super) struct Turn(Arc<Encoding>);

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.busy.fetch_sub(1, Relaxed);
    }
}

pub(super) struct Encoder {
    encoding: Arc<Encoding>,
    file: FileWriter,
    parquet: SerializedFileWriter<Blocks>,
    /// The open row group's writers, one for each leaf.
    leaves: Vec<ArrowColumnWriter>,
    waiting: Vec<RecordBatch>,
    waiting_bytes: usize,
    rows_in_group: usize,
    most_memory: usize,
}

impl Encoder {
    pub fn new(encoding: Arc<Encoding>, file: FileWriter, most_memory: usize) -> Result<Self> {
        let parquet = SerializedFileWriter::new(
            Blocks::default(),
            encoding.parquet.root_schema_ptr(),
            encoding.properties.clone(),
        );
        let (leaves, waiting) = Default::default();
        Ok(Self {
            encoding,
            file,
            parquet: parquet.map_err(Error::wrap)?,
            leaves,
            waiting,
            waiting_bytes: 0,
            rows_in_group: 0,
            most_memory,
        })
    }

    /// About what the file would take if it were closed now.
    pub fn size(&self) -> usize {
        self.parquet.bytes_written()
            + self.leaves.iter().map(ArrowColumnWriter::get_estimated_total_bytes).sum::<usize>()
    }

    pub async fn write(&mut self, rows: RecordBatch) -> Result<()> {
        self.rows_in_group += rows.num_rows();
        self.waiting_bytes += crate::input::size_of_rows(&rows);
        self.waiting.push(rows);
        if self.waiting_bytes >= STEP_BYTES.min(self.most_memory / 2) || self.rows_in_group >= ROWS_IN_GROUP {
            self.encode_waiting()?;
            if self.rows_in_group >= ROWS_IN_GROUP
                || self.leaves.iter().map(ArrowColumnWriter::memory_size).sum::<usize>() >= self.most_memory
            {
                self.close_group().await?;
            }
        }
        Ok(())
    }

    pub async fn finish(mut self) -> Result<WrittenFile> {
        self.encode_waiting()?;
        self.close_group().await?;
        self.parquet.finish().map_err(Error::wrap)?;
        self.send().await?;
        self.file.finish().await
    }

    /// The writers of the next row group.
    pub fn new_leaves(&self) -> Result<Vec<ArrowColumnWriter>> {
        let Encoding { schema, parquet, properties, tuned, .. } = &*self.encoding;
        let properties = tuned.get().unwrap_or(properties).clone();
        // The library takes the columns' properties only from a file's writer.
        let unused = SerializedFileWriter::new(std::io::sink(), parquet.root_schema_ptr(), properties);
        let factory = ArrowRowGroupWriterFactory::new(&unused.map_err(Error::wrap)?, schema.clone());
        factory.create_column_writers(self.parquet.flushed_row_groups().len()).map_err(Error::wrap)
    }

    /// For a caller that makes its own row groups: gives one column's values to its own of the group's `leaves`.
    pub fn encode_column(&self, leaves: &mut [ArrowColumnWriter], column: usize, values: &ArrayRef) -> Result<()> {
        let Encoding { parquet, schema, .. } = &*self.encoding;
        let own =
            leaves.iter_mut().enumerate().skip(column).filter(|(leaf, _)| parquet.get_column_root_idx(*leaf) == column);
        let parts = compute_leaves(schema.field(column), values).map_err(Error::wrap)?;
        parts.iter().zip(own).try_for_each(|(part, (_, writer))| writer.write(part)).map_err(Error::wrap)
    }

    /// Adds such a row group, to which `fill` appends every leaf.
    pub async fn add_group(
        &mut self,
        fill: impl FnOnce(&mut SerializedRowGroupWriter<'_, Blocks>) -> Result<(), ParquetError>,
    ) -> Result<()> {
        let added = self.parquet.next_row_group().and_then(|mut group| fill(&mut group).and_then(|()| group.close()));
        added.map_err(Error::wrap)?;
        self.send().await
    }

    fn encode_waiting(&mut self) -> Result<()> {
        let (batches, bytes) = (std::mem::take(&mut self.waiting), std::mem::take(&mut self.waiting_bytes));
        if self.leaves.is_empty() && !batches.is_empty() {
            self.encoding.learn_from(&batches);
            self.leaves = self.new_leaves()?;
        }
        let encoding = &*self.encoding;
        let mut columns: Vec<Vec<_>> = encoding.schema.fields().iter().map(|_| Vec::new()).collect();
        for (leaf, writer) in self.leaves.iter_mut().enumerate() {
            columns[encoding.parquet.get_column_root_idx(leaf)].push(writer);
        }
        encoding.share(columns.into_iter().enumerate().collect(), bytes, |(column, mut writers)| {
            for batch in &batches {
                let leaves = compute_leaves(encoding.schema.field(column), batch.column(column))?;
                leaves.iter().zip(&mut writers).try_for_each(|(leaf, writer)| writer.write(leaf))?;
            }
            Ok(())
        })
    }

    async fn close_group(&mut self) -> Result<()> {
        self.rows_in_group = 0;
        let leaves = std::mem::take(&mut self.leaves);
        if leaves.is_empty() {
            return Ok(());
        }
        self.add_group(|group| leaves.into_iter().try_for_each(|leaf| leaf.close()?.append_to_row_group(group))).await
    }

    async fn send(&mut self) -> Result<()> {
        self.parquet.flush().map_err(Error::wrap)?;
        for block in self.parquet.inner_mut().take() {
            self.file.write(block).await?;
        }
        Ok(())
    }
}
