//! Encodes one Parquet file, with its columns side by side where cores are free.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arrow::array::RecordBatch;
use parquet::errors::ParquetError;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use siltstone_log::storage::{FileRef, FileWriter, WrittenFile};
use siltstone_rules::{Error, Result};

use super::blocks::Blocks;
use super::column::{BYTES_PER_OPEN_LEAF, ColumnWriter};
use super::early_syncs::{EarlySyncs, LEAST_BYTES_TO_SYNC, MOST_BYTES_UNSYNCED};
use super::encoding::Encoding;

const ROWS_IN_GROUP: usize = 1 << 20;
/// A local row group ends sooner, once it has both of these. Its bytes then stay in the processor's cache, and the
/// commit waits for few of them. In a bucket each group costs its readers a request.
const ROWS_IN_LOCAL_GROUP: usize = 1 << 17;
const BYTES_IN_LOCAL_GROUP: usize = 8 << 20;
/// Rows wait until there is enough of them to be worth a thread.
const STEP_BYTES: usize = 4 << 20;
/// What an array takes beside its values, which is most of a wide batch with few rows.
const BYTES_PER_ARRAY: usize = 256;

pub(super) struct Encoder {
    encoding: Arc<Encoding>,
    file: FileWriter,
    parquet: SerializedFileWriter<Blocks>,
    /// The open row group's writers: none, or one for each column.
    columns: Vec<ColumnWriter>,
    /// How long each column took in the last step. The slowest begins first, so that the threads end together.
    costs: Vec<Duration>,
    /// The writers would not all fit in memory. So a whole group's rows wait, and each column is finished in turn.
    is_wide: bool,
    waiting: Vec<RecordBatch>,
    waiting_bytes: usize,
    most_waiting_bytes: usize,
    rows_in_group: usize,
    most_memory: usize,
    /// With the file, if its commit will wait for the disk.
    syncs: Option<(Arc<EarlySyncs>, FileRef)>,
    unsynced_bytes: usize,
}

impl Encoder {
    pub fn new(encoding: Arc<Encoding>, file: FileWriter, most_memory: usize, target_size: usize) -> Result<Self> {
        let parquet = SerializedFileWriter::new(
            Blocks::default(),
            encoding.parquet.root_schema_ptr(),
            encoding.properties.clone(),
        );
        let is_wide = encoding.parquet.num_columns() * BYTES_PER_OPEN_LEAF > most_memory;
        let step = if is_wide { target_size.max(STEP_BYTES) } else { STEP_BYTES };
        Ok(Self {
            encoding,
            file,
            parquet: parquet.map_err(Error::wrap)?,
            columns: Vec::new(),
            costs: Vec::new(),
            is_wide,
            waiting: Vec::new(),
            waiting_bytes: 0,
            most_waiting_bytes: step.min(most_memory / 2),
            rows_in_group: 0,
            most_memory,
            syncs: None,
            unsynced_bytes: 0,
        })
    }

    #[must_use]
    pub fn syncing_early(self, syncs: Arc<EarlySyncs>, file: FileRef) -> Self {
        Self { syncs: Some((syncs, file)), ..self }
    }

    /// About what the file would take without the rows that wait.
    pub fn size(&self) -> usize {
        self.parquet.bytes_written() + self.columns.iter().map(ColumnWriter::encoded_bytes).sum::<usize>()
    }

    pub async fn write(&mut self, rows: RecordBatch) -> Result<()> {
        self.write_beside(rows, || Ok(())).await
    }

    /// `beside` is the caller's own work on the rows since its last turn. It is left undone while few rows wait, and
    /// gets its turn when other threads begin to encode them.
    pub async fn write_beside(&mut self, rows: RecordBatch, beside: impl FnOnce() -> Result<()>) -> Result<()> {
        self.rows_in_group += rows.num_rows();
        self.waiting_bytes += crate::input::size_of_rows(&rows) + self.encoding.parquet.num_columns() * BYTES_PER_ARRAY;
        self.waiting.push(rows);
        let has_step = self.waiting_bytes >= self.most_waiting_bytes;
        if self.rows_in_group >= ROWS_IN_GROUP || (has_step && self.is_wide) {
            beside()?;
            return self.close_group().await;
        }
        if self.is_wide {
            return beside();
        }
        if has_step {
            self.columns = self.encode_waiting(beside, Ok)?;
            if self.has_full_group() {
                self.close_group().await?;
            }
        }
        Ok(())
    }

    fn has_full_group(&self) -> bool {
        let is_enough = self.file.is_local()
            && self.rows_in_group >= ROWS_IN_LOCAL_GROUP
            && self.columns.iter().map(ColumnWriter::encoded_bytes).sum::<usize>() >= BYTES_IN_LOCAL_GROUP;
        is_enough || self.columns.iter().map(ColumnWriter::memory).sum::<usize>() >= self.most_memory
    }

    pub async fn finish(mut self) -> Result<WrittenFile> {
        self.end_group()?;
        self.parquet.finish().map_err(Error::wrap)?;
        self.send().await?;
        self.file.finish().await
    }

    /// Adds a row group, to which `fill` appends every leaf.
    pub async fn add_group(
        &mut self,
        fill: impl FnOnce(&mut SerializedRowGroupWriter<'_, Blocks>) -> Result<(), ParquetError>,
    ) -> Result<()> {
        self.append_group(fill)?;
        self.send().await
    }

    fn append_group(
        &mut self,
        fill: impl FnOnce(&mut SerializedRowGroupWriter<'_, Blocks>) -> Result<(), ParquetError>,
    ) -> Result<()> {
        let added = self.parquet.next_row_group().and_then(|mut group| fill(&mut group).and_then(|()| group.close()));
        added.map(drop).map_err(Error::wrap)
    }

    /// Gives each column's waiting values to its writer, and hands that to `then` before it opens the next.
    fn encode_waiting<T: Send>(
        &mut self,
        beside: impl FnOnce() -> Result<()>,
        then: impl Fn(ColumnWriter) -> Result<T, ParquetError> + Sync,
    ) -> Result<Vec<T>> {
        let (batches, bytes) = (std::mem::take(&mut self.waiting), std::mem::take(&mut self.waiting_bytes));
        let encoding = &*self.encoding;
        if self.columns.is_empty() {
            encoding.learn_from(&batches);
        }
        let mut open = std::mem::take(&mut self.columns).into_iter();
        let mut jobs: Vec<_> = (0..encoding.column_count()).map(|column| (column, open.next())).collect();
        jobs.sort_by_key(|(column, _)| Reverse(self.costs.get(*column)));
        let done = encoding.share(jobs, bytes, beside, |column, open| {
            let started = Instant::now();
            let mut writer = open.map_or_else(|| encoding.column_writer(column), Ok)?;
            batches.iter().try_for_each(|batch| writer.write(batch.column(column)))?;
            Ok((then(writer)?, started.elapsed()))
        })?;
        let (results, costs) = done.into_iter().unzip();
        if !batches.is_empty() {
            self.costs = costs;
        }
        Ok(results)
    }

    pub async fn close_group(&mut self) -> Result<()> {
        self.end_group()?;
        self.send().await
    }

    /// The group is not sent yet, so that a small file takes one write.
    fn end_group(&mut self) -> Result<()> {
        if std::mem::take(&mut self.rows_in_group) == 0 {
            return Ok(());
        }
        let columns = self.encode_waiting(|| Ok(()), ColumnWriter::close)?;
        if columns.is_empty() {
            return Ok(());
        }
        self.append_group(|group| columns.into_iter().flatten().try_for_each(|leaf| leaf.append_to_row_group(group)))
    }

    async fn send(&mut self) -> Result<()> {
        self.parquet.flush().map_err(Error::wrap)?;
        for block in self.parquet.inner_mut().take() {
            self.unsynced_bytes += block.len();
            self.file.write(block).await?;
            self.sync_from(MOST_BYTES_UNSYNCED)?;
        }
        self.sync_from(LEAST_BYTES_TO_SYNC)
    }

    fn sync_from(&mut self, least_bytes: usize) -> Result<()> {
        if let Some((syncs, file)) = &self.syncs
            && self.unsynced_bytes >= least_bytes
        {
            self.unsynced_bytes = 0;
            syncs.start(file)?;
        }
        Ok(())
    }
}
