//! What the files of one write share: their Parquet schema and settings, and the threads that encode them.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use parquet::arrow::ArrowSchemaConverter;
use parquet::basic::{Compression, Type};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor};
use siltstone_log::parquet_footer::calendar_note;
use siltstone_rules::{Error, Result};

use super::column::ColumnWriter;
use super::repetition::{SAMPLE_ROWS, hardly_repeats};

const LEAST_PARALLEL_BYTES: usize = 1 << 20;
/// A column with more distinct values than fit here is stored plainly.
const DICTIONARY_BYTES: usize = 256 << 10;

/// Such a leaf gets no bounds. Parquet's leave NaN out, and readers that trust them skip rows which Spark would match.
pub(super) fn is_float(leaf: &ColumnDescriptor) -> bool {
    matches!(leaf.physical_type(), Type::FLOAT | Type::DOUBLE)
}

pub(super) struct Encoding {
    schema: SchemaRef,
    pub parquet: SchemaDescriptor,
    pub compression: Compression,
    pub properties: Arc<WriterProperties>,
    /// The same without useless dictionaries, once a file has had enough rows to tell.
    tuned: OnceLock<Arc<WriterProperties>>,
    pub extension: &'static str,
    threads: usize,
    /// How many files are being encoded at this moment.
    busy: AtomicUsize,
}

impl Encoding {
    pub fn new(schema: SchemaRef, codec: &str, threads: usize) -> Result<Self> {
        let (compression, extension) = siltstone_log::codec::named(codec)?;
        let parquet = ArrowSchemaConverter::new().schema_root("spark_schema").convert(&schema).map_err(Error::wrap)?;
        let properties = WriterProperties::builder()
            .set_compression(compression)
            .set_dictionary_page_size_limit(DICTIONARY_BYTES)
            .set_key_value_metadata(Some(calendar_note()));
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

    pub fn column_count(&self) -> usize {
        self.schema.fields().len()
    }

    pub fn column_writer(&self, column: usize) -> Result<ColumnWriter, ParquetError> {
        let properties = self.tuned.get().unwrap_or(&self.properties).clone();
        ColumnWriter::new(&self.schema.fields()[column], &self.parquet.root_schema().get_fields()[column], properties)
    }

    pub fn learn_from(&self, batches: &[RecordBatch]) {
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
    ///
    /// The jobs begin in their order, and the results come in that of their numbers. This thread does `beside` first.
    pub fn share<J: Send, T: Send>(
        &self,
        jobs: Vec<(usize, J)>,
        bytes: usize,
        beside: impl FnOnce() -> Result<()>,
        work: impl Fn(usize, J) -> Result<T, ParquetError> + Sync,
    ) -> Result<Vec<T>> {
        let helpers = if bytes < LEAST_PARALLEL_BYTES {
            0
        } else {
            (self.threads / self.busy.load(Relaxed).max(1)).saturating_sub(1).min(jobs.len())
        };
        let jobs = Mutex::new(jobs.into_iter());
        let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
        let drain = || -> Result<Vec<_>> {
            std::iter::from_fn(next)
                .map(|(number, job)| Ok((number, work(number, job).map_err(Error::wrap)?)))
                .collect()
        };
        let shares: Vec<_> = std::thread::scope(|scope| {
            let helpers: Vec<_> = (0..helpers).map(|_| scope.spawn(drain)).collect();
            let own = beside().and_then(|()| drain());
            let joined = helpers
                .into_iter()
                .map(|helper| helper.join().unwrap_or_else(|_| Err(Error::internal("an encoder stopped"))));
            joined.chain([own]).collect()
        });
        let mut done = Vec::new();
        for share in shares {
            done.extend(share?);
        }
        done.sort_by_key(|(number, _)| *number);
        Ok(done.into_iter().map(|(_, result)| result).collect())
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
