//! One side of a join on disk, split by its keys so that rows which can match are in buckets of the same number.

use std::sync::Arc;

use arrow::array::{RecordBatch, UInt32Array};
use arrow::buffer::NullBuffer;
use arrow::compute::take_record_batch;
use datafusion::common::NullEquality;
use datafusion::common::hash_utils::{QualityRandomState, create_hashes};
use datafusion::physical_plan::PhysicalExpr;
use futures::{StreamExt, TryStreamExt};
use siltstone_rules::{Error, Result};
use siltstone_spark::{columns_of, engine_error};

use super::batch_size::width_of;
use crate::batches::BatchStream;
use crate::input::{SpillFile, Spilled, size_of_rows};

const BUCKETS: usize = 16;
/// The hash table's entry, its chain and the computed keys.
const TABLE_BYTES_PER_ROW: usize = 40;

/// The memory that the rows take in a hash join, which copies them into one batch.
pub(super) fn cost_in_join(rows: &RecordBatch) -> usize {
    2 * size_of_rows(rows) + TABLE_BYTES_PER_ROW * rows.num_rows()
}

#[derive(Debug, Clone, Default)]
pub(super) struct Bucket(pub Vec<Piece>);

/// One batch of a bucket.
#[derive(Debug, Clone)]
pub(super) struct Piece {
    rows: Spilled,
    /// In a join.
    pub cost: usize,
    width: usize,
}

impl Bucket {
    pub fn cost(&self) -> usize {
        self.0.iter().map(|piece| piece.cost).sum()
    }

    /// Of its widest rows.
    pub fn width(&self) -> usize {
        self.0.iter().map(|piece| piece.width).max().unwrap_or(0)
    }

    /// All its rows at once.
    pub fn read(&self) -> Result<Vec<RecordBatch>> {
        self.0.iter().map(|piece| piece.rows.read()).collect()
    }

    pub fn rows(&self) -> BatchStream {
        let read = |piece: Piece| async move {
            tokio::task::consume_budget().await;
            piece.rows.read()
        };
        futures::stream::iter(self.0.clone()).then(read).boxed()
    }
}

/// The keys of one side. Without any, all rows stay together.
pub(super) struct Keys {
    pub values: Vec<Arc<dyn PhysicalExpr>>,
    pub nulls: NullEquality,
}

impl Keys {
    /// Each `round` splits in another way.
    pub async fn split(&self, mut rows: BatchStream, round: u64) -> Result<Vec<Bucket>> {
        let (file, mut buckets) = (SpillFile::new()?, vec![Bucket::default(); BUCKETS]);
        while let Some(batch) = rows.try_next().await? {
            for (number, part) in self.parts(&batch, round, BUCKETS)? {
                let piece = Piece { rows: file.write(&part)?, cost: cost_in_join(&part), width: width_of(&part) };
                buckets[number].0.push(piece);
            }
        }
        Ok(buckets)
    }

    /// The batch's rows for each of so many buckets that gets some, with the bucket's number.
    pub fn parts(&self, batch: &RecordBatch, round: u64, count: usize) -> Result<Vec<(usize, RecordBatch)>> {
        let positions = self.positions(batch, round, count)?.into_iter().enumerate();
        let part = |(number, rows): (usize, Vec<u32>)| -> Result<(usize, RecordBatch)> {
            Ok((number, take_record_batch(batch, &UInt32Array::from(rows)).map_err(Error::wrap)?))
        };
        positions.filter(|(_, rows)| !rows.is_empty()).map(part).collect()
    }

    fn positions(&self, batch: &RecordBatch, round: u64, count: usize) -> Result<Vec<Vec<u32>>> {
        let rows = batch.num_rows();
        let (keys, mut hashes) = (columns_of(self.values.iter(), batch).map_err(engine_error)?, vec![0; rows]);
        create_hashes(&keys, &QualityRandomState::with_seed(round), &mut hashes).map_err(engine_error)?;
        // A row that can match nothing may go anywhere, and many of them must not fill one bucket.
        let strict_keys = keys.iter().filter(|_| self.nulls == NullEquality::NullEqualsNothing);
        let can_match =
            strict_keys.fold(None, |all, key| NullBuffer::union(all.as_ref(), key.logical_nulls().as_ref()));
        let mut positions = vec![Vec::new(); count];
        for (row, hash) in hashes.into_iter().enumerate() {
            let is_loose = can_match.as_ref().is_some_and(|can_match| can_match.is_null(row));
            positions[if is_loose { row % count } else { (((hash >> 32) * count as u64) >> 32) as usize }]
                .push(row as u32);
        }
        Ok(positions)
    }
}
