//! Writes a file that has the row groups of an old one, and copies some of its columns without decoding them.

use std::sync::Arc;

use arrow::array::RecordBatch;
use bytes::{Buf, Bytes};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::page_index::column_index::ColumnIndexMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::writer::SerializedRowGroupWriter;
use siltstone_log::actions::Add;
use siltstone_log::storage::FileRef;
use siltstone_rules::{Error, Result};

use super::blocks::Blocks;
use super::column::ColumnWriter;
use super::encoder::Encoder;
use super::encoding::is_float;
use super::patch::{Overlay, UpdateSource};
use super::series::FileSeries;
use super::{FileStatistics, Output};
use crate::scan::WholeFile;

pub(super) struct Splice {
    output: Arc<Output>,
    file: FileRef,
    pub footer: Arc<ParquetMetaData>,
    /// For each leaf of the new file, the old one's that is copied.
    sources: Vec<Option<usize>>,
    /// The positions in a row of the columns that are copied.
    pub copied: Vec<usize>,
}

/// A row group of the old file, and a writer for each stored column that is not copied.
pub(super) struct OpenGroup {
    number: usize,
    writers: Vec<(usize, ColumnWriter)>,
}

impl Splice {
    /// Nothing if no column can be copied. One can if it is stored as we would store it, and `may_copy` its position.
    pub async fn plan(
        output: &Arc<Output>,
        old: &WholeFile,
        mut may_copy: impl FnMut(usize) -> bool + Send,
    ) -> Result<Option<Self>> {
        let Some((file, footer)) = old.copyable(output.folder.stores()).await? else { return Ok(None) };
        let fits_memory = footer.row_groups().iter().all(|group| group.compressed_size() as usize <= output.memory / 2);
        if !fits_memory || footer.file_metadata().num_rows() as usize > output.options.most_rows {
            return Ok(None);
        }
        let (old, new) = (footer.file_metadata().schema_descr(), &output.encoding.parquet);
        let (mut sources, mut copied) = (Vec::new(), Vec::new());
        let (old_leaves, new_leaves) = (leaves_by_column(old), leaves_by_column(new));
        let by_name: std::collections::HashMap<_, _> = old
            .root_schema()
            .get_fields()
            .iter()
            .zip(old_leaves)
            .map(|(field, leaves)| (field.name(), (field, leaves)))
            .collect();
        for ((field, position), leaves) in
            new.root_schema().get_fields().iter().zip(output.layout.positions()).zip(new_leaves)
        {
            let chunks_fit = |leaves: &std::ops::Range<usize>| {
                let mut chunks =
                    footer.row_groups().iter().flat_map(|group| leaves.clone().map(|leaf| group.column(leaf)));
                chunks.all(|chunk| is_copyable(chunk, output))
            };
            let source = by_name
                .get(field.name())
                .filter(|(stored, leaves)| *stored == field && chunks_fit(leaves) && may_copy(*position));
            copied.extend(source.map(|_| *position));
            sources.extend((0..leaves.len()).map(|leaf| source.map(|(_, leaves)| leaves.start + leaf)));
        }
        Ok((!copied.is_empty()).then_some(Self { output: output.clone(), file, footer, sources, copied }))
    }

    /// Keeps every row in its place. `sample` is a row of the file's partition.
    pub async fn write(
        self,
        sample: &RecordBatch,
        mut statistics: Option<FileStatistics>,
        mut rows: Overlay,
        updates: &mut impl UpdateSource,
    ) -> Result<Vec<Add>> {
        let (output, uneven) = (self.output.clone(), || Error::internal("a file's rows and its footer disagree"));
        let mut series = FileSeries::new(&output, Some(sample), 1)?;
        let (path, mut encoder) = series.create()?;
        for (number, group) in self.footer.row_groups().iter().enumerate().filter(|(_, group)| group.num_rows() > 0) {
            let (mut open, mut left) = (self.open_group(number)?, group.num_rows() as usize);
            while left > 0 {
                let batch = rows.next(left, updates).await?.ok_or_else(uneven)?;
                left -= batch.num_rows();
                output.tracker.meter.add_rows(batch.num_rows() as u64);
                statistics.iter_mut().try_for_each(|statistics| statistics.add(&batch))?;
                self.encode(&mut open, &batch)?;
            }
            self.close_group(open, &mut encoder).await?;
        }
        if rows.next(1, updates).await?.is_some() {
            return Err(uneven());
        }
        series.note(&path, encoder.finish().await?, statistics.as_ref().map(FileStatistics::to_json));
        series.finish().await
    }

    pub fn open_group(&self, number: usize) -> Result<OpenGroup> {
        let positions = self.output.layout.positions();
        let encoded = (0..positions.len()).filter(|column| self.copied.binary_search(&positions[*column]).is_err());
        let writers = encoded.map(|column| self.output.encoding.column_writer(column).map(|writer| (column, writer)));
        Ok(OpenGroup { number, writers: writers.collect::<Result<_, ParquetError>>().map_err(Error::wrap)? })
    }

    pub fn encode(&self, group: &mut OpenGroup, rows: &RecordBatch) -> Result<()> {
        for (column, writer) in &mut group.writers {
            writer.write(&self.output.layout.stored_column(rows, *column)?).map_err(Error::wrap)?;
        }
        Ok(())
    }

    pub async fn close_group(&self, OpenGroup { number, writers }: OpenGroup, encoder: &mut Encoder) -> Result<()> {
        let range = |leaf: &usize| {
            let (start, length) = self.footer.row_group(number).column(*leaf).byte_range();
            start..start.saturating_add(length)
        };
        let ranges: Vec<_> = self.sources.iter().flatten().map(range).collect();
        let mut chunks = self.file.read_ranges(&ranges).await?.into_iter();
        let encoded: Result<Vec<_>, _> = writers.into_iter().map(|(_, writer)| writer.close()).collect();
        let mut encoded = encoded.map_err(Error::wrap)?.into_iter().flatten();
        let fill = |group: &mut SerializedRowGroupWriter<'_, Blocks>| {
            self.sources.iter().try_for_each(|source| match source {
                Some(leaf) => {
                    group.append_column(&Chunk(chunks.next().unwrap_or_default()), self.described(number, *leaf)?)
                }
                None => {
                    let mut chunk = encoded.next().ok_or_else(|| ParquetError::General("a leaf is missing".into()))?;
                    if !self.has_page_index() {
                        chunk.drop_page_index();
                    }
                    chunk.append_to_row_group(group)
                }
            })
        };
        encoder.add_group(fill).await
    }

    /// The library takes a page index for all chunks or for none.
    pub fn has_page_index(&self) -> bool {
        let leaves = self.footer.file_metadata().schema_descr().num_columns();
        let is_whole = |groups: &Vec<Vec<_>>| {
            groups.iter().filter(|group| group.len() == leaves).count() == self.footer.num_row_groups()
        };
        self.footer.offset_index().is_some_and(is_whole)
    }

    fn described(&self, group: usize, leaf: usize) -> Result<ColumnCloseResult, ParquetError> {
        let old = self.footer.row_group(group);
        let (mut metadata, has_bounds) = (old.column(leaf).clone(), !is_float(old.column(leaf).column_descr()));
        if !has_bounds {
            metadata = metadata.into_builder().clear_statistics().build()?;
        }
        let offset_index = self
            .footer
            .offset_index()
            .filter(|_| self.has_page_index())
            .and_then(|all| all.get(group)?.get(leaf).cloned());
        let column_index = self.footer.column_index().and_then(|all| all.get(group)?.get(leaf).cloned());
        Ok(ColumnCloseResult {
            bytes_written: metadata.compressed_size().unsigned_abs(),
            rows_written: old.num_rows().unsigned_abs(),
            bloom_filter: None,
            column_index: column_index
                .filter(|index| has_bounds && offset_index.is_some() && *index != ColumnIndexMetaData::NONE),
            offset_index,
            metadata,
        })
    }
}

fn leaves_by_column(schema: &parquet::schema::types::SchemaDescriptor) -> Vec<std::ops::Range<usize>> {
    let mut ranges = vec![0..0; schema.root_schema().get_fields().len()];
    for leaf in 0..schema.num_columns() {
        let range = &mut ranges[schema.get_column_root_idx(leaf)];
        *range = if range.end == 0 { leaf } else { range.start }..leaf + 1;
    }
    ranges
}

/// The first writers' bounds are in another order, which the new footer could not state.
fn is_copyable(chunk: &ColumnChunkMetaData, output: &Output) -> bool {
    let has_old_bounds =
        chunk.statistics().is_some_and(|it| it.is_min_max_deprecated() && it.min_bytes_opt().is_some());
    let (own, wanted) = (chunk.compression(), output.encoding.compression);
    std::mem::discriminant(&own) == std::mem::discriminant(&wanted) && !has_old_bounds
}

/// One column chunk, which the library asks for by its place in the old file.
struct Chunk(Bytes);

impl Length for Chunk {
    fn len(&self) -> u64 {
        self.0.len() as u64
    }
}

impl ChunkReader for Chunk {
    type T = bytes::buf::Reader<Bytes>;

    fn get_read(&self, _: u64) -> Result<Self::T, ParquetError> {
        Ok(self.0.clone().reader())
    }

    fn get_bytes(&self, _: u64, _: usize) -> Result<Bytes, ParquetError> {
        Ok(self.0.clone())
    }
}
