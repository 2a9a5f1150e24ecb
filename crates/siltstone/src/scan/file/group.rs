//! Decodes the stored columns of one row group, each only when and for the rows that it is asked for.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::compute::FilterBuilder;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::arrow::push_decoder::ParquetPushDecoderBuilder;
use parquet::errors::{ParquetError, Result};
use siltstone_pages::{ChunkDecoder, Fetched, Rows};

use super::decode;
use super::footer::ParquetBytes;
use super::positions::RowPositions;

enum Column {
    Flat(Box<ChunkDecoder>),
    /// The library decodes it with the others of its kind, for all rows.
    Other,
}

pub(super) struct RowGroup {
    pub source: ParquetBytes,
    first_row: u64,
    unread: RowPositions,
    batch_rows: usize,
    /// The top-level columns that are read, in the order of the file.
    columns: Vec<Column>,
    others: Option<BoxStream<'static, Result<RecordBatch>>>,
}

/// Some rows of a group, and those of their stored columns that are decoded so far.
pub(super) struct StoredRows {
    first_row: u64,
    pub rows: Rows,
    pub columns: Vec<Option<ArrayRef>>,
}

impl StoredRows {
    /// In the file.
    pub fn positions(&self) -> Vec<i64> {
        self.rows.map(|row| (self.first_row + row as u64).cast_signed())
    }

    pub fn keep(&mut self, bits: BooleanBuffer) -> Result<()> {
        self.rows = self.rows.kept(&bits);
        let filter = FilterBuilder::new(&BooleanArray::new(bits, None)).build();
        for column in self.columns.iter_mut().flatten() {
            *column = filter.filter(column.as_ref())?;
        }
        Ok(())
    }
}

impl RowGroup {
    /// `span` has all positions of the group with this number, and `unread` those to read.
    pub fn new(
        source: &ParquetBytes,
        file: &ArrowReaderMetadata,
        leaves: &[usize],
        (number, span): (usize, Range<u64>),
        unread: RowPositions,
        batch_rows: usize,
    ) -> Result<Self> {
        let (footer, schema) = (file.metadata(), file.parquet_schema());
        let index = footer.offset_index().and_then(|groups| groups.get(number));
        let is_wanted = |rows: Range<usize>| {
            unread.first_within(&(span.start + rows.start as u64..span.start + rows.end as u64)).is_some()
        };
        let root = |leaf: usize| schema.get_column_root_idx(leaf);
        // The library leaves out a group without leaves, and its fields then have other numbers than the file's.
        let fields = Some(file.schema().fields()).filter(|all| all.len() == schema.root_schema().get_fields().len());
        let (mut columns, mut other_leaves) = (Vec::new(), Vec::new());
        for siblings in leaves.chunk_by(|first, second| root(*first) == root(*second)) {
            let (leaf, rows) = (siblings[0], (span.end - span.start) as usize);
            let chunk = footer.row_group(number).column(leaf);
            let pages = index.and_then(|chunks| chunks.get(leaf)).map(|chunk| chunk.page_locations().as_slice());
            let decoder = match fields.and_then(|all| all.get(root(leaf))) {
                Some(field) => ChunkDecoder::new(chunk, field.data_type(), rows, pages, &is_wanted)?,
                None => None,
            };
            if decoder.is_none() {
                other_leaves.extend_from_slice(siblings);
            }
            columns.push(decoder.map_or(Column::Other, |decoder| Column::Flat(Box::new(decoder))));
        }
        let mut others = None;
        if !other_leaves.is_empty() {
            let mut decoder = ParquetPushDecoderBuilder::new_with_metadata(file.clone())
                .with_projection(ProjectionMask::leaves(schema, other_leaves))
                .with_row_groups(vec![number])
                .with_batch_size(batch_rows);
            if let Some(selection) = unread.selection(&span) {
                decoder = decoder.with_row_selection(selection);
            }
            others = Some(decode::batches(decoder.build()?, source.clone()).boxed());
        }
        Ok(Self { source: source.clone(), first_row: span.start, unread, batch_rows, columns, others })
    }

    pub async fn next_rows(&mut self) -> Result<Option<StoredRows>> {
        if self.unread.is_empty() {
            return Ok(None);
        }
        let uneven = || ParquetError::General("a column's pages do not hold the rows of its row group".to_owned());
        let others = match &mut self.others {
            Some(others) => Some(others.try_next().await?.ok_or_else(uneven)?),
            None => None,
        };
        let rows = self.unread.take(others.as_ref().map_or(self.batch_rows, RecordBatch::num_rows));
        let rows = rows.counted_from(self.first_row);
        if others.as_ref().is_some_and(|others| others.num_rows() != rows.len()) {
            return Err(uneven());
        }
        let mut decoded = others.iter().flat_map(RecordBatch::columns).cloned();
        let columns = self.columns.iter().map(|it| if matches!(it, Column::Other) { decoded.next() } else { None });
        Ok(Some(StoredRows { first_row: self.first_row, rows, columns: columns.collect() }))
    }

    /// Decodes those of the columns at these positions that the rows lack.
    pub async fn decode(&mut self, positions: &[usize], stored: &mut StoredRows) -> Result<()> {
        self.fetch(positions).await?;
        for position in positions {
            if let (Some(Column::Flat(decoder)), Some(slot)) =
                (self.columns.get_mut(*position), stored.columns.get_mut(*position))
                && slot.is_none()
            {
                *slot = Some(decoder.read(&stored.rows)?);
            }
        }
        Ok(())
    }

    /// A request to a bucket costs more than bytes that are not needed after all, so there one fetches all columns.
    async fn fetch(&mut self, positions: &[usize]) -> Result<()> {
        if self.missing(positions).is_empty() {
            return Ok(());
        }
        let positions = if self.source.is_local() { positions.to_vec() } else { (0..self.columns.len()).collect() };
        let ranges = self.missing(&positions);
        let parts = self.source.read_ranges(ranges.clone()).await?;
        let fetched = Arc::new(ranges.into_iter().map(|range| range.start).zip(parts).collect::<Fetched>());
        for position in positions {
            if let Some(Column::Flat(decoder)) = self.columns.get_mut(position) {
                decoder.supply(&fetched);
            }
        }
        Ok(())
    }

    fn missing(&self, positions: &[usize]) -> Vec<Range<u64>> {
        let mut ranges = Vec::new();
        for position in positions {
            if let Some(Column::Flat(decoder)) = self.columns.get(*position) {
                ranges.extend_from_slice(decoder.missing());
            }
        }
        ranges.sort_by_key(|range| range.start);
        decode::joined(ranges)
    }
}
