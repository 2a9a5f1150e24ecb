//! The files of one partition: their names, when each is full, and the actions that name them.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use siltstone_log::actions::{Add, PartitionValues};
use siltstone_log::partition;
use siltstone_log::storage::{FileWriter, WrittenFile, escape_path};
use siltstone_rules::{Error, Result};
use uuid::Uuid;

use super::encoder::Encoder;
use super::encoding::Turn;
use super::output::{FileKind, Output};
use super::partitioner::Piece;
use super::statistics::FileStatistics;
use super::text::TextEncoder;

const MOST_MEMORY_PER_FILE: usize = 128 << 20;
/// The encoder is slow on batches smaller than this.
const LEAST_ROWS_AT_ONCE: usize = 4096;

/// The files of one partition, one after another.
pub(super) struct FileSeries {
    output: Arc<Output>,
    pub values: PartitionValues,
    /// Empty, or with a slash at its end.
    folder: String,
    memory: usize,
    file: Option<Box<OpenFile>>,
    done: Vec<Add>,
}

struct OpenFile {
    path: String,
    encoder: FileEncoder,
    statistics: Option<FileStatistics>,
    /// Rows that the encoder has, and the statistics not yet.
    unmeasured: Vec<RecordBatch>,
    rows: usize,
}

fn measure(statistics: &mut Option<FileStatistics>, unmeasured: &mut Vec<RecordBatch>) -> Result<()> {
    unmeasured.drain(..).try_for_each(|rows| statistics.iter_mut().try_for_each(|statistics| statistics.add(&rows)))
}

enum FileEncoder {
    Parquet(Box<Encoder>),
    Text(Box<TextEncoder>),
}

impl FileSeries {
    /// The series may use one in `shares` of a task's memory.
    pub fn new(output: &Arc<Output>, sample: Option<&RecordBatch>, shares: usize) -> Result<Self> {
        let (mut values, mut folder) = (PartitionValues::new(), String::new());
        for (place, ((at, name), sample)) in output.partitioning.iter().zip(sample.into_iter().cycle()).enumerate() {
            let ours = partition::to_text(sample.column(*at), 0)?;
            values.insert(name.clone(), ours.map(|ours| output.options.spellings.text(place, ours)));
            let text = partition::to_folder_text(sample.column(*at), 0, &output.options.time_zone)?;
            folder += &(partition::folder([(name.as_str(), text.as_deref())]) + "/");
        }
        let memory = (output.memory / shares.max(2)).min(MOST_MEMORY_PER_FILE);
        Ok(Self { output: output.clone(), values, folder, memory, file: None, done: Vec::new() })
    }

    fn start(&self) -> Result<Box<OpenFile>> {
        let (path, encoder) = match &self.output.kind {
            FileKind::Text(text) => {
                let counter = if self.folder.is_empty() { "-c000" } else { ".c000" };
                let (path, file) = self.next_file(&format!("{counter}{}", text.style.extension))?;
                (path, FileEncoder::Text(Box::new(TextEncoder::new(text, file)?)))
            }
            _ => self.create().map(|(path, encoder)| (path, FileEncoder::Parquet(Box::new(encoder))))?,
        };
        Ok(Box::new(OpenFile {
            path,
            encoder,
            statistics: self.output.statistics.clone(),
            unmeasured: Vec::new(),
            rows: 0,
        }))
    }

    /// The path of the next Parquet file, and its encoder.
    pub fn create(&self) -> Result<(String, Encoder)> {
        let output = &*self.output;
        let (path, file) = self.next_file(&format!(".c000{}", output.encoding.extension))?;
        let mut encoder = Encoder::new(output.encoding.clone(), file, self.memory, output.options.target_size)?;
        if let Some(syncs) = &output.syncs {
            encoder = encoder.syncing_early(syncs.clone(), output.folder.file(&path)?);
        }
        Ok((path, encoder))
    }

    fn next_file(&self, ending: &str) -> Result<(String, FileWriter)> {
        let (output, id) = (&*self.output, self.output.tracker.staging.fresh_id());
        // A long value would make a folder's name that no file system takes. Readers of a Delta table never look at it.
        let is_too_long = output.kind.has_log() && self.folder.split('/').any(|name| name.len() > 255);
        let folder = match output.random_prefix.or(is_too_long.then_some(2)) {
            Some(length) => format!("{}/", &Uuid::new_v4().simple().to_string()[..length]),
            None => self.folder.clone(),
        };
        let (root, stem) =
            if matches!(output.kind, FileKind::Changes) { ("_change_data/", "cdc") } else { ("", "part") };
        let path = format!("{root}{folder}{stem}-{:05}-{id}{ending}", self.done.len());
        output.tracker.staging.add(&output.folder, path.clone());
        let file = output.folder.create(&path)?;
        Ok((path, file))
    }

    pub async fn write(&mut self, mut rows: RecordBatch) -> Result<()> {
        while rows.num_rows() > 0 {
            let mut file = self.file.take().map_or_else(|| self.start(), Ok)?;
            let taken = rows.slice(0, rows.num_rows().min(self.output.options.most_rows - file.rows));
            rows = rows.slice(taken.num_rows(), rows.num_rows() - taken.num_rows());
            file.rows += taken.num_rows();
            let OpenFile { encoder, statistics, unmeasured, .. } = &mut *file;
            let is_large = match encoder {
                FileEncoder::Parquet(encoder) => {
                    let stored = self.output.layout.stored(&taken)?;
                    unmeasured.push(taken);
                    // The encoder's count of waiting bytes leaves out the partition columns, which these rows hold.
                    if !self.values.is_empty() {
                        measure(statistics, unmeasured)?;
                    }
                    encoder.write_beside(stored, || measure(statistics, unmeasured)).await?;
                    encoder.size() >= self.output.options.target_size
                }
                FileEncoder::Text(encoder) => encoder.write(&taken).await.map(|()| false)?,
            };
            let is_full = is_large || file.rows == self.output.options.most_rows;
            self.file = Some(file);
            if is_full {
                self.close_file().await?;
            }
        }
        Ok(())
    }

    pub async fn write_pieces(&mut self, pieces: Vec<Piece>) -> Result<()> {
        let (mut small, mut rows, last) = (Vec::new(), 0, pieces.len());
        for (number, piece) in (1..).zip(pieces) {
            let batch = piece.read()?;
            rows += batch.num_rows();
            let schema = batch.schema();
            small.push(batch);
            if rows >= LEAST_ROWS_AT_ONCE || number == last {
                rows = 0;
                self.write(concat_batches(&schema, &std::mem::take(&mut small)).map_err(Error::wrap)?).await?;
            }
        }
        Ok(())
    }

    async fn close_file(&mut self) -> Result<()> {
        let Some(mut file) = self.file.take() else { return Ok(()) };
        measure(&mut file.statistics, &mut file.unmeasured)?;
        let written = match file.encoder {
            FileEncoder::Parquet(encoder) => encoder.finish().await?,
            FileEncoder::Text(encoder) => encoder.finish().await?,
        };
        // Only the count is kept of a file that needs no statistics.
        let counted = || (!self.output.kind.has_log()).then(|| format!(r#"{{"numRecords":{}}}"#, file.rows));
        self.note(&file.path, written, file.statistics.as_ref().map(FileStatistics::to_json).or_else(counted));
        Ok(())
    }

    /// Adds a file that is complete.
    pub fn note(&mut self, path: &str, written: WrittenFile, stats: Option<String>) {
        self.output.tracker.meter.add_file(written.size);
        self.done.push(Add {
            path: escape_path(path),
            partition_values: self.values.clone(),
            size: written.size,
            modification_time: written.modification_time,
            data_change: true,
            stats,
            ..Add::default()
        });
    }

    /// Counts this series among those that are being encoded.
    pub fn take_turn(&self) -> Turn {
        self.output.encoding.enter()
    }

    /// Ends with one file that has no rows.
    pub async fn finish_empty(mut self) -> Result<Vec<Add>> {
        self.file = Some(self.start()?);
        self.finish().await
    }

    pub async fn finish(mut self) -> Result<Vec<Add>> {
        self.close_file().await?;
        Ok(self.done)
    }
}
