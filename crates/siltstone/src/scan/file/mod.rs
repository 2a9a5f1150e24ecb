//! Reads one Parquet file as rows of the table.

mod calendar;
mod convert;
mod decode;
mod dictionaries;
mod fields;
pub mod footer;
mod positions;
mod pruning;
mod shape;
mod shredded;
mod whole;

use std::sync::{Arc, OnceLock};

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::{Int64Type, SchemaRef};
use async_trait::async_trait;
pub(super) use convert::pad_char;
use footer::ParquetBytes;
use futures::{StreamExt, stream};
use parquet::arrow::ProjectionMask;
use parquet::arrow::push_decoder::ParquetPushDecoderBuilder;
use parquet::file::metadata::ParquetMetaData;
use positions::RowPositions;
use serde::{Deserialize, Serialize};
use shape::{Projection, Wanted};
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_log::{Location, Stores, deletion_vector, partition};
use siltstone_rules::{Class, DataType, Error, Result, StructField};
pub use whole::WholeFile;

use super::FileFact;
use super::layout::{ChosenFile, Layout, Origin, RowColumn, Rows};
use super::skipping::Condition;
use super::source::{Portion, Reader, Share};
use crate::batches::BatchStream;

/// Batches of wide rows are cut to about this size, which also keeps their strings within Arrow's 2 GB.
const BATCH_BYTES: u64 = 16 << 20;

/// A file of a scan.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ScanFile {
    pub index: usize,
    pub location: Location,
    pub chosen: ChosenFile,
}

impl Portion for ScanFile {
    fn location(&self) -> Option<&Location> {
        Some(&self.location)
    }

    fn size(&self) -> u64 {
        self.chosen.add.size
    }
}

/// What a scan takes from each of its files.
#[derive(Debug, Serialize, Deserialize)]
pub struct Reading {
    layout: Arc<Layout>,
    /// Positions in the layout.
    columns: Vec<usize>,
    /// Rows that cannot meet it may be left out.
    condition: Condition,
    skipped_files: usize,
    #[serde(skip)]
    schema: OnceLock<SchemaRef>,
}

#[async_trait]
impl Reader for Reading {
    type Portion = ScanFile;

    fn schema(&self) -> Result<SchemaRef> {
        let fields =
            || self.columns.iter().filter_map(|at| Some(self.layout.columns.get(*at)?.field.clone())).collect();
        Ok(self.schema.get_or_init(|| to_arrow_schema(&fields())).clone())
    }

    fn describe(&self) -> Option<String> {
        Some(format!("skipped_files={}", self.skipped_files))
    }

    /// The rows of the row groups that start within the share's bytes.
    async fn open(self: Arc<Self>, share: Share<ScanFile>, stores: &Stores, batch_rows: usize) -> Result<BatchStream> {
        let Share { portion: file, bytes } = share;
        tracing::debug!("reading {}", file.location);
        let stored = stores.file(file.location.clone())?;
        let mut source = ParquetBytes::new(stored.clone(), file.size());
        let footer = source.footer().await?;
        let unreadable = |error| footer::unreadable(&stored, error);
        let fields = fields::reader_metadata(footer.clone()).map_err(unreadable)?;
        let projection = Projection::new(&self.wanted(), &fields, &self.layout, &stored)?;

        let (footer, mut positions) = pruning::positions(&self, &fields, &mut source, &bytes).await?;
        if positions.is_empty() {
            return Ok(stream::empty().boxed());
        }
        self.leave_out_deleted(&mut positions, &file, &footer, stores).await?;
        let footer = dictionaries::without_needless(footer, &projection.leaves, &positions).map_err(unreadable)?;
        let (row_groups, selection) = positions.selection(&footer);
        let batch_rows = rows_per_batch(&footer, &projection.leaves, batch_rows);
        let mask = ProjectionMask::leaves(fields.parquet_schema(), projection.leaves.iter().copied());
        let fields = match Arc::ptr_eq(&footer, fields.metadata()) {
            true => fields,
            false => fields::reader_metadata(footer).map_err(unreadable)?,
        };
        let mut reader = ParquetPushDecoderBuilder::new_with_metadata(fields)
            .with_projection(mask)
            .with_row_groups(row_groups)
            .with_batch_size(batch_rows);
        if let Some(selection) = selection {
            reader = reader.with_row_selection(selection);
        }
        let batches = decode::batches(reader.build().map_err(unreadable)?, source);
        let mut assembler =
            Assembler { repeated: vec![None; self.columns.len()], reading: self, file, projection, positions };
        Ok(batches.map(move |rows| assembler.batch(&rows.map_err(|error| footer::unreadable(&stored, error))?)).boxed())
    }
}

impl Reading {
    pub(super) fn new(layout: Arc<Layout>, columns: Vec<usize>, condition: Condition, skipped_files: usize) -> Self {
        Self { layout, columns, condition, skipped_files, schema: OnceLock::new() }
    }

    pub(super) fn layout(&self) -> &Layout {
        &self.layout
    }

    /// What to look for in a file, for each column of the output.
    fn wanted(&self) -> Vec<Option<Wanted<'_>>> {
        let layout = &*self.layout;
        let wanted = |position: &usize| {
            let column = layout.columns.get(*position)?;
            match column.origin {
                Origin::Data => Some(Wanted::Column(&column.field)),
                Origin::Row(RowColumn::RowId) => layout.stored_row_ids.as_deref().map(Wanted::Hidden),
                Origin::Row(RowColumn::RowCommitVersion) => {
                    layout.stored_commit_versions.as_deref().map(Wanted::Hidden)
                }
                Origin::Partition | Origin::Row(_) => None,
            }
        };
        self.columns.iter().map(wanted).collect()
    }

    async fn leave_out_deleted(
        &self,
        positions: &mut RowPositions,
        file: &ScanFile,
        footer: &ParquetMetaData,
        stores: &Stores,
    ) -> Result<()> {
        if let Rows::Only(rows) = &file.chosen.rows {
            positions.keep_only(rows);
            return Ok(());
        }
        if let (Some(vector), Some(folder)) = (&file.chosen.add.deletion_vector, &self.layout.table_folder) {
            let deleted = deletion_vector::read(&stores.open(folder)?, vector).await?;
            if deleted.max().is_some_and(|last| last >= footer.file_metadata().num_rows().cast_unsigned()) {
                let message = format!("the deletion vector of {} lists a row that the file lacks", file.location);
                return Err(
                    Error::new(Class::SILTSTONE_DELETION_VECTOR_INVALID, message).with_help(footer::ASK_THE_DOCTOR)
                );
            }
            positions.remove(&deleted);
        }
        if let Rows::Except(rows) = &file.chosen.rows {
            positions.remove(rows);
        }
        Ok(())
    }
}

fn rows_per_batch(footer: &ParquetMetaData, leaves: &[usize], most: usize) -> usize {
    let widest_row = footer.row_groups().iter().map(|group| {
        let chunks = leaves.iter().filter_map(|leaf| group.columns().get(*leaf));
        let sizes = chunks.map(|chunk| chunk.unencoded_byte_array_data_bytes().unwrap_or(chunk.uncompressed_size()));
        sizes.fold(0_i64, i64::saturating_add).unsigned_abs() / group.num_rows().unsigned_abs().max(1)
    });
    let fitting = BATCH_BYTES / widest_row.max().unwrap_or(0).max(1);
    usize::try_from(fitting).unwrap_or(most).clamp(1, most.max(1))
}

/// Puts a file's stored columns together with those that the log and the rows' positions give.
struct Assembler {
    reading: Arc<Reading>,
    file: Arc<ScanFile>,
    projection: Projection,
    /// Of the rows still to come.
    positions: RowPositions,
    /// For each partition column, its value as often as the longest batch so far.
    repeated: Vec<Option<ArrayRef>>,
}

impl Assembler {
    fn batch(&mut self, stored: &RecordBatch) -> Result<RecordBatch> {
        let rows = stored.num_rows();
        let reading = self.reading.clone();
        let columns = reading.columns.iter().filter_map(|position| reading.layout.columns.get(*position));
        let has_row_columns = columns.clone().any(|column| matches!(column.origin, Origin::Row(_)));
        let positions = if has_row_columns { self.positions.take(rows) } else { RowPositions::default() };
        let mut arrays = Vec::with_capacity(reading.columns.len());
        for (output, column) in columns.enumerate() {
            let array = match column.origin {
                Origin::Data => self.projection.column(output, stored, &column.field.data_type),
                Origin::Partition => self.partition_column(output, &column.field, rows),
                Origin::Row(kind) => self.row_column(kind, output, stored, &positions),
            };
            arrays.push(
                array.map_err(|e| e.context(format!("column `{}` of {}", column.field.name, self.file.location)))?,
            );
        }
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        RecordBatch::try_new_with_options(reading.schema()?, arrays, &options).map_err(Error::wrap)
    }

    fn partition_column(&mut self, output: usize, field: &StructField, rows: usize) -> Result<ArrayRef> {
        let slot = self.repeated.get_mut(output).ok_or_else(|| Error::internal("a scan lost a partition column"))?;
        if let Some(repeated) = slot.as_ref().filter(|repeated| repeated.len() >= rows) {
            return Ok(repeated.slice(0, rows));
        }
        let layout = &self.reading.layout;
        let text = layout.partition_text(field, &self.file.chosen.add);
        let value = pad_char(partition::to_array([text], &field.data_type, &layout.time_zone)?, &field.data_type);
        let repeated = take(&value, &UInt32Array::from_value(0, rows), None).map_err(Error::wrap)?;
        Ok(slot.insert(repeated).clone())
    }

    fn row_column(
        &self,
        kind: RowColumn,
        output: usize,
        stored: &RecordBatch,
        rows: &RowPositions,
    ) -> Result<ArrayRef> {
        let (add, count) = (&self.file.chosen.add, stored.num_rows());
        let tracked = |fresh: &dyn Fn(i64) -> Option<i64>| -> Result<ArrayRef> {
            let kept = self.projection.column(output, stored, &DataType::Long)?;
            let pairs = kept.as_primitive::<Int64Type>().iter().zip(rows.iter());
            Ok(Arc::new(pairs.map(|(kept, row)| kept.or_else(|| fresh(row.cast_signed()))).collect::<Int64Array>()))
        };
        Ok(match kind {
            RowColumn::FileIndex => Arc::new(Int64Array::from_value(self.file.index as i64, count)),
            RowColumn::RowIndex => Arc::new(Int64Array::from(rows.to_vec(count))),
            RowColumn::RowId => tracked(&|row| add.base_row_id?.checked_add(row))?,
            RowColumn::RowCommitVersion => tracked(&|_| add.default_row_commit_version)?,
            RowColumn::BaseRowId => Arc::new(Int64Array::from(vec![add.base_row_id; count])),
            RowColumn::DefaultRowCommitVersion => {
                Arc::new(Int64Array::from(vec![add.default_row_commit_version; count]))
            }
            // Delta spells both paths alike.
            RowColumn::File(FileFact::InputName) if self.reading.layout.table_folder.is_some() => {
                FileFact::Path.repeated(&self.file.location, add.size, add.modification_time, count)
            }
            RowColumn::File(fact) => fact.repeated(&self.file.location, add.size, add.modification_time, count),
        })
    }
}
