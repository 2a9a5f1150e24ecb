//! Spares a semi, anti or mark join the pairs that tell it nothing new.
//!
//! DataFusion visits every pair of equal keys, though the side whose rows are not returned needs few of each key.
//! That costs much only where the held side has a key many times, so just those keys are looked after.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, UInt32Array};
use arrow::compute::take_arrays;
use datafusion::common::hash_utils::{QualityRandomState, create_hashes};
use datafusion::common::{HashSet, JoinSide, JoinType};
use datafusion::error::Result;
use datafusion::physical_plan::PhysicalExpr;
use datafusion::physical_plan::joins::HashJoinExec;
use futures::{StreamExt, TryStreamExt, stream};
use siltstone_spark::{columns_of, engine_error};

use super::rivals::{Likeness, Rivals};
use crate::batches::BatchStream;

/// A key that a sample of a sixteenth has so often is worth the trouble.
const OFTEN: usize = 4;

/// The keys that a join's left side has many times.
pub(super) struct RepeatedKeys {
    hashes: Arc<HashSet<u64>>,
    /// The side whose rows are not returned.
    side: JoinSide,
    likeness: Option<Likeness>,
}

/// One row in sixteen. Steps of the golden ratio fall in with no period of the data.
fn is_sampled(row: u64) -> bool {
    row.wrapping_mul(0x9E37_79B9_7F4A_7C15) < u64::MAX / 16
}

fn hashes_of(values: &[ArrayRef], rows: usize) -> Result<Vec<u64>> {
    let mut hashes = vec![0_u64; rows];
    create_hashes(values, &QualityRandomState::with_seed(0), &mut hashes)?;
    Ok(hashes)
}

impl RepeatedKeys {
    /// None, if the join needs all its pairs.
    pub fn among(left: &[RecordBatch], join: &HashJoinExec) -> Result<Self> {
        let side = match join.join_type() {
            JoinType::LeftSemi | JoinType::LeftAnti | JoinType::LeftMark => JoinSide::Right,
            JoinType::RightSemi | JoinType::RightAnti | JoinType::RightMark => JoinSide::Left,
            _ => JoinSide::None,
        };
        let likeness = if side == JoinSide::None { None } else { Likeness::of(join, side)? };
        let (mut sample, mut start) = (Vec::<u64>::new(), 0_u64);
        for batch in left.iter().filter(|_| likeness.is_some()) {
            let keys = columns_of(join.on().iter().map(|(key, _)| key), batch)?;
            let rows = (0..batch.num_rows() as u32).filter(|row| is_sampled(start + u64::from(*row)));
            let rows = UInt32Array::from(rows.collect::<Vec<u32>>());
            sample.extend(hashes_of(&take_arrays(&keys, &rows, None)?, rows.len())?);
            start += batch.num_rows() as u64;
        }
        sample.sort_unstable();
        let hashes = sample.chunk_by(|one, next| one == next).filter(|run| run.len() >= OFTEN).map(|run| run[0]);
        Ok(Self { hashes: Arc::new(hashes.collect()), side, likeness })
    }

    /// The rows of this side that the join needs.
    pub fn thinned(&self, side: JoinSide, rows: BatchStream) -> BatchStream {
        let is_thinned = side == self.side && !self.hashes.is_empty();
        let Some(likeness) = self.likeness.clone().filter(|_| is_thinned) else { return rows };
        let thinning = Thinning {
            rows,
            hashes: self.hashes.clone(),
            keys: likeness.keys.clone(),
            rivals: Some(Rivals::new(likeness)),
        };
        stream::try_unfold(thinning, Thinning::next_batch).boxed()
    }
}

struct Thinning {
    rows: BatchStream,
    hashes: Arc<HashSet<u64>>,
    keys: Vec<Arc<dyn PhysicalExpr>>,
    /// Nothing once the rows have ended.
    rivals: Option<Rivals>,
}

impl Thinning {
    async fn next_batch(mut self) -> siltstone_rules::Result<Option<(RecordBatch, Self)>> {
        let Some(mut rivals) = self.rivals.take() else { return Ok(None) };
        let Some(batch) = self.rows.try_next().await? else {
            return Ok(rivals.into_rest().map_err(engine_error)?.map(|rest| (rest, self)));
        };
        let passing = self.passing(batch, &mut rivals).map_err(engine_error)?;
        Ok(Some((passing, Self { rivals: Some(rivals), ..self })))
    }

    /// A hash only says which rows to look at.
    fn passing(&self, batch: RecordBatch, rivals: &mut Rivals) -> Result<RecordBatch> {
        let hashes = hashes_of(&columns_of(self.keys.iter(), &batch)?, batch.num_rows())?;
        let is_suspect: Vec<bool> = hashes.iter().map(|hash| self.hashes.contains(hash)).collect();
        if is_suspect.contains(&true) { rivals.passing(batch, is_suspect) } else { Ok(batch) }
    }
}
