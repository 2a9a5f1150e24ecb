//! Spares a semi, anti or mark join the pairs that tell it nothing new.
//!
//! DataFusion visits every pair of equal keys, though the side whose rows are not returned needs each key only once.
//! That costs much only where the held side has a key many times, so just those keys are looked after.

use std::future::ready;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, RecordBatch, UInt32Array};
use arrow::compute::{filter_record_batch, take_arrays};
use arrow::row::{RowConverter, SortField};
use datafusion::common::hash_utils::{QualityRandomState, create_hashes};
use datafusion::common::{HashSet, JoinSide, JoinType};
use datafusion::error::Result;
use datafusion::physical_plan::PhysicalExpr;
use datafusion::physical_plan::joins::HashJoinExec;
use futures::{StreamExt, TryStreamExt};
use siltstone_spark::engine_error;

use crate::batches::BatchStream;

/// A key that a sample of a sixteenth has so often is worth the trouble.
const OFTEN: usize = 4;

/// The keys that a join's left side has many times.
#[derive(Clone)]
pub(super) struct RepeatedKeys {
    hashes: Arc<HashSet<u64>>,
    /// The side whose rows are not returned, and its keys.
    side: JoinSide,
    keys: Vec<Arc<dyn PhysicalExpr>>,
}

/// One row in sixteen. Steps of the golden ratio fall in with no period of the data.
fn is_sampled(row: u64) -> bool {
    row.wrapping_mul(0x9E37_79B9_7F4A_7C15) < u64::MAX / 16
}

fn values_of(keys: &[Arc<dyn PhysicalExpr>], batch: &RecordBatch) -> Result<Vec<ArrayRef>> {
    keys.iter().map(|key| key.evaluate(batch)?.into_array(batch.num_rows())).collect()
}

fn hashes_of(values: &[ArrayRef], rows: usize) -> Result<Vec<u64>> {
    let mut hashes = vec![0_u64; rows];
    create_hashes(values, &QualityRandomState::with_seed(0), &mut hashes)?;
    Ok(hashes)
}

impl RepeatedKeys {
    /// None, if the join needs all its pairs.
    pub fn among(left: &[RecordBatch], join: &HashJoinExec) -> Result<Self> {
        let (left_keys, right_keys): (Vec<_>, Vec<_>) = join.on().iter().cloned().unzip();
        let (side, keys) = match join.join_type() {
            _ if join.filter().is_some() => (JoinSide::None, Vec::new()),
            JoinType::LeftSemi | JoinType::LeftAnti | JoinType::LeftMark => (JoinSide::Right, right_keys),
            JoinType::RightSemi | JoinType::RightAnti | JoinType::RightMark => (JoinSide::Left, left_keys.clone()),
            _ => (JoinSide::None, Vec::new()),
        };
        let (mut sample, mut start) = (Vec::<u64>::new(), 0_u64);
        for batch in left.iter().filter(|_| !keys.is_empty()) {
            let rows = (0..batch.num_rows() as u32).filter(|row| is_sampled(start + u64::from(*row)));
            let rows = UInt32Array::from(rows.collect::<Vec<u32>>());
            sample.extend(hashes_of(&take_arrays(&values_of(&left_keys, batch)?, &rows, None)?, rows.len())?);
            start += batch.num_rows() as u64;
        }
        sample.sort_unstable();
        let hashes = sample.chunk_by(|one, next| one == next).filter(|run| run.len() >= OFTEN).map(|run| run[0]);
        Ok(Self { hashes: Arc::new(hashes.collect()), side, keys })
    }

    /// The rows of this side that the join needs.
    pub fn thinned(&self, side: JoinSide, rows: BatchStream) -> BatchStream {
        if side != self.side || self.hashes.is_empty() {
            return rows;
        }
        let (repeated, mut seen) = (self.clone(), HashSet::<Vec<u8>>::default());
        rows.and_then(move |batch| ready(repeated.unseen(batch, &mut seen).map_err(engine_error))).boxed()
    }

    /// A hash only says which rows to look at. One is dropped when its very key has passed before.
    fn unseen(&self, batch: RecordBatch, seen: &mut HashSet<Vec<u8>>) -> Result<RecordBatch> {
        let values = values_of(&self.keys, &batch)?;
        let hashes = hashes_of(&values, batch.num_rows())?;
        let fields: Vec<_> = values.iter().map(|key| SortField::new(key.data_type().clone())).collect();
        if !RowConverter::supports_fields(&fields) || !hashes.iter().any(|hash| self.hashes.contains(hash)) {
            return Ok(batch);
        }
        let keys = RowConverter::new(fields)?.convert_columns(&values)?;
        let mut is_new = |key: &[u8]| !seen.contains(key) && seen.insert(key.to_vec());
        let kept = hashes.iter().zip(keys.iter()).map(|(hash, key)| !self.hashes.contains(hash) || is_new(key.data()));
        Ok(filter_record_batch(&batch, &BooleanArray::from(kept.collect::<Vec<bool>>()))?)
    }
}
