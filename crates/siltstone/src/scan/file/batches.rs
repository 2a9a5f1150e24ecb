//! The batches of one file. The columns of a hint are decoded first, and the others only for the rows that pass it.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::SchemaRef;
use datafusion::physical_expr::PhysicalExpr;
use futures::{StreamExt, stream};
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use siltstone_rules::{Error, Result};

use super::assemble::Assembler;
use super::footer::ParquetBytes;
use super::group::{RowGroup, StoredRows};
use super::positions::{RowPositions, row_group_spans};
use super::{Reading, pruning};
use crate::batches::{BatchStream, batch_of};
use crate::scan::hint::Hint;
use crate::scan::source::Reader;

/// Testing the rows of a smaller file twice would save nothing.
const LEAST_ROWS_FOR_HINTS: i64 = 2048;
/// A hint that keeps more of a batch than this does not pay, and is left aside for some batches.
const MOST_KEPT_PERCENT: usize = 70;
const BATCHES_ASIDE: usize = 31;

/// How a hint has done in this file.
struct Trial {
    hint: Hint,
    reads_only_numbers: bool,
    kept_percent: usize,
    batches_aside: usize,
}

pub(super) struct FileBatches {
    reading: Arc<Reading>,
    source: ParquetBytes,
    file: ArrowReaderMetadata,
    assembler: Assembler,
    /// The row groups that are not begun, and their rows to read.
    groups: std::vec::IntoIter<(usize, Range<u64>)>,
    positions: RowPositions,
    batch_rows: usize,
    trials: Vec<Trial>,
}

impl FileBatches {
    pub fn new(
        reading: Arc<Reading>,
        source: ParquetBytes,
        file: ArrowReaderMetadata,
        assembler: Assembler,
        positions: RowPositions,
        batch_rows: usize,
    ) -> Self {
        let trial =
            |hint: &Hint| Trial { hint: hint.clone(), reads_only_numbers: true, kept_percent: 0, batches_aside: 0 };
        let is_large = file.metadata().file_metadata().num_rows() >= LEAST_ROWS_FOR_HINTS;
        let trials = reading.hints.iter().filter(|_| is_large).map(trial).collect();
        let groups = row_group_spans(file.metadata()).enumerate().collect::<Vec<_>>().into_iter();
        Self { reading, source, file, assembler, groups, positions, batch_rows, trials }
    }

    pub fn into_stream(self) -> BatchStream {
        let batches = stream::try_unfold((self, None::<RowGroup>), |(mut file, mut open)| async move {
            let batch = file.next_batch(&mut open).await?;
            Ok::<_, Error>(batch.map(|batch| (batch, (file, open))))
        });
        batches.boxed()
    }

    async fn next_batch(&mut self, open: &mut Option<RowGroup>) -> Result<Option<RecordBatch>> {
        loop {
            if open.is_none() {
                *open = self.next_group()?;
            }
            let Some(group) = open.as_mut() else { return Ok(None) };
            let Some(mut stored) = group.next_rows().await.map_err(|error| self.source.unreadable(error))? else {
                *open = None;
                continue;
            };
            let schema = self.reading.schema()?;
            self.apply_hints(&schema, group, &mut stored).await?;
            if !stored.rows.is_empty() {
                let all: Vec<usize> = (0..schema.fields().len()).collect();
                let columns = self.assembler.columns(&all, group, &mut stored).await?;
                return batch_of(&schema, columns, stored.rows.len()).map(Some);
            }
        }
    }

    fn next_group(&mut self) -> Result<Option<RowGroup>> {
        for (number, span) in self.groups.by_ref() {
            let rows = self.positions.take_before(span.end);
            // A sort's limit gets tighter while it reads.
            if !rows.is_empty()
                && pruning::group_may_match(&self.reading.learnt(), &self.reading.layout, &self.file, number)
            {
                let leaves = &self.assembler.projection.leaves;
                let group = RowGroup::new(&self.source, &self.file, leaves, (number, span), rows, self.batch_rows);
                return group.map(Some).map_err(|error| self.source.unreadable(error));
            }
        }
        Ok(None)
    }

    async fn apply_hints(&mut self, schema: &SchemaRef, group: &mut RowGroup, stored: &mut StoredRows) -> Result<()> {
        self.trials.sort_by_key(|trial| (!trial.reads_only_numbers, trial.kept_percent));
        for trial in &mut self.trials {
            if trial.batches_aside > 0 || stored.rows.is_empty() {
                trial.batches_aside = trial.batches_aside.saturating_sub(1);
                continue;
            }
            let Some(test) = trial.hint.current() else { continue };
            let columns = self.assembler.columns(&trial.hint.columns, group, stored).await?;
            trial.reads_only_numbers = columns.iter().all(|column| column.data_type().is_primitive());
            let (rows, read) = (stored.rows.len(), schema.project(&trial.hint.columns).map_err(Error::wrap)?);
            let passes = passing(&test, &batch_of(&Arc::new(read), columns, rows)?);
            trial.kept_percent = passes.as_ref().map_or(100, |passes| passes.count_set_bits() * 100 / rows);
            match passes.filter(|_| trial.kept_percent <= MOST_KEPT_PERCENT) {
                Some(passes) => stored.keep(passes).map_err(Error::wrap)?,
                None => trial.batches_aside = BATCHES_ASIDE,
            }
        }
        Ok(())
    }
}

/// A failure is left for the step whose test it is, which may never see the row.
fn passing(test: &Arc<dyn PhysicalExpr>, rows: &RecordBatch) -> Option<BooleanBuffer> {
    let answers: ArrayRef = test.evaluate(rows).and_then(|answers| answers.into_array(rows.num_rows())).ok()?;
    let answers = answers.as_boolean_opt()?;
    Some(answers.nulls().map_or_else(|| answers.values().clone(), |nulls| answers.values() & nulls.inner()))
}
