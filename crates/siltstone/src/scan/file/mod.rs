//! Reads one Parquet file as rows of the table.

mod assemble;
mod batches;
mod calendar;
mod convert;
mod decode;
mod fields;
pub mod footer;
mod group;
mod listed;
mod positions;
mod pruning;
mod shape;
mod shredded;
mod whole;

use std::sync::{Arc, OnceLock};

use arrow::datatypes::SchemaRef;
use assemble::Assembler;
use async_trait::async_trait;
use batches::FileBatches;
pub(super) use convert::pad_char;
use datafusion::logical_expr::Expr;
use footer::ParquetBytes;
use futures::{StreamExt, stream};
use listed::Listed;
use parquet::file::metadata::ParquetMetaData;
use positions::RowPositions;
use serde::{Deserialize, Serialize};
use shape::{Projection, Wanted};
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_log::{Location, Stores, deletion_vector};
use siltstone_rules::{Class, Error, Result};
pub use whole::WholeFile;

use super::hint::Hint;
use super::layout::{ChosenFile, Layout, Origin, RowColumn, Rows};
use super::skipping::{self, Condition};
use super::source::{Portion, Reader, Share};
use crate::batches::{BatchStream, MOST_BATCH_BYTES};

/// A file of a scan.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ScanFile {
    pub index: usize,
    pub location: Location,
    pub chosen: ChosenFile,
    /// Of a plain Parquet file, the store's mark of the version that was listed.
    pub tag: Option<String>,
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
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reading {
    layout: Arc<Layout>,
    /// Positions in the layout.
    columns: Vec<usize>,
    /// Rows that cannot meet it may be left out.
    condition: Condition,
    skipped_files: usize,
    pub(super) batch_bytes: usize,
    #[serde(skip)]
    hints: Vec<Hint>,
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

    fn with_hints(&self, hints: Vec<Hint>) -> Option<Self> {
        let mut informed = self.clone();
        informed.hints.extend(hints);
        Some(informed)
    }

    fn describe(&self) -> Option<String> {
        let dynamic = self.hints.iter().filter(|hint| hint.is_dynamic()).count();
        let counts = [("row_filters", self.hints.len() - dynamic), ("dynamic_filters", dynamic)];
        let counts =
            counts.into_iter().filter(|(_, count)| *count > 0).map(|(name, count)| format!(", {name}={count}"));
        Some(format!("skipped_files={}{}", self.skipped_files, counts.collect::<String>()))
    }

    async fn open(self: Arc<Self>, share: Share<ScanFile>, stores: &Stores, batch_rows: usize) -> Result<BatchStream> {
        let Some(tag) = share.portion.tag.clone() else { return self.rows(share, stores, batch_rows).await };
        let listed = Listed { file: stores.file(share.portion.location.clone())?, size: share.portion.size(), tag };
        Ok(listed.guard(self.rows(share, stores, batch_rows).await))
    }
}

impl Reading {
    async fn rows(self: Arc<Self>, share: Share<ScanFile>, stores: &Stores, batch_rows: usize) -> Result<BatchStream> {
        let Share { portion: file, bytes } = share;
        let learnt = self.learnt();
        if !skipping::file_may_match(&learnt, &self.layout, &file.chosen.add) {
            return Ok(stream::empty().boxed());
        }
        tracing::debug!("reading {}", file.location);
        let stored = stores.file(file.location.clone())?;
        let mut source = ParquetBytes::new(stored.clone(), file.size());
        let footer = source.footer().await?;
        let unreadable = |error| footer::unreadable(&stored, error);
        let fields = fields::reader_metadata(footer.clone()).map_err(unreadable)?;
        let projection = Projection::new(&self.wanted(), &fields, &self.layout, &stored)?;

        let both = (!learnt.is_trivial()).then(|| self.condition.clone().and(learnt));
        let condition = both.as_ref().unwrap_or(&self.condition);
        let (footer, mut positions) = pruning::positions(condition, &self.layout, &fields, &mut source, &bytes).await?;
        if positions.is_empty() {
            return Ok(stream::empty().boxed());
        }
        self.leave_out_deleted(&mut positions, &file, &footer, stores).await?;
        let batch_rows = rows_per_batch(&footer, &projection.leaves, batch_rows, self.batch_bytes);
        let fields = match Arc::ptr_eq(&footer, fields.metadata()) {
            true => fields,
            false => fields::reader_metadata(footer).map_err(unreadable)?,
        };
        let assembler = Assembler::new(self.clone(), file, projection);
        Ok(FileBatches::new(self, source, fields, assembler, positions, batch_rows).into_stream())
    }

    pub(super) fn new(layout: Arc<Layout>, columns: Vec<usize>, condition: Condition, skipped_files: usize) -> Self {
        Self {
            layout,
            columns,
            condition,
            skipped_files,
            batch_bytes: MOST_BATCH_BYTES,
            hints: Vec::new(),
            schema: OnceLock::new(),
        }
    }

    /// What joins and limited sorts have found out by now about the rows that they need.
    fn learnt(&self) -> Condition {
        let predicates: Vec<Expr> = self.hints.iter().filter_map(Hint::learnt).collect();
        skipping::condition(&predicates.iter().collect::<Vec<_>>(), &self.layout)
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

fn rows_per_batch(footer: &ParquetMetaData, leaves: &[usize], most: usize, bytes: usize) -> usize {
    let widest_row = footer.row_groups().iter().map(|group| {
        let chunks = leaves.iter().filter_map(|leaf| group.columns().get(*leaf));
        let sizes = chunks.map(|chunk| chunk.unencoded_byte_array_data_bytes().unwrap_or(chunk.uncompressed_size()));
        sizes.fold(0_i64, i64::saturating_add).unsigned_abs() / group.num_rows().unsigned_abs().max(1)
    });
    let fitting = bytes as u64 / widest_row.max().unwrap_or(0).max(1);
    usize::try_from(fitting).unwrap_or(most).clamp(1, most.max(1))
}
