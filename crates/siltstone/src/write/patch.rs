//! An UPDATE of a large file that leaves its rows where they are, so that the other columns need not be encoded again.

use arrow::array::{Array, ArrayRef, AsArray, NullArray, RecordBatch};
use arrow::compute::interleave;
use arrow::datatypes::Int64Type;
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use siltstone_rules::{Error, Result};

use crate::batches::BatchStream;
use crate::scan::WholeFile;

#[derive(Serialize, Deserialize)]
pub(crate) struct Patch {
    /// With the table's columns and the hidden ones. It has no deletion vector.
    pub file: WholeFile,
    /// The positions of the columns that may get other values. There is at least one.
    pub changed: Vec<usize>,
}

/// Updated rows, and the position of each in its file. Only the changed and the partition columns are sure to have values.
pub(super) struct Updates {
    pub rows: RecordBatch,
    pub positions: ArrayRef,
}

impl Updates {
    fn positions(&self) -> &[i64] {
        self.positions.as_primitive::<Int64Type>().values()
    }
}

/// Puts updated rows, which come in the order of the file, in place of the old ones.
pub(super) struct Overlay {
    /// The columns that `old` has.
    columns: Vec<usize>,
    /// The columns that are taken from the updates.
    changed: Vec<usize>,
    width: usize,
    old: BatchStream,
    /// Old rows that were read and not handed out yet, and the position of the first.
    unread: Option<RecordBatch>,
    position: i64,
    waiting: Vec<Updates>,
}

fn out_of_order() -> Error {
    Error::internal("the updated rows of a file did not come in its order")
}

impl Overlay {
    pub fn new(old: BatchStream, columns: Vec<usize>, changed: Vec<usize>, width: usize) -> Self {
        Self { columns, changed, width, old, unread: None, position: 0, waiting: Vec::new() }
    }

    /// Up to `most` rows. A column that is not among the overlay's is a placeholder.
    pub async fn next(&mut self, most: usize, updates: &mut impl UpdateSource) -> Result<Option<RecordBatch>> {
        let Some(old) = self.old_rows(most).await? else {
            let is_done = self.waiting.is_empty() && updates.next().await?.is_none();
            return if is_done { Ok(None) } else { Err(out_of_order()) };
        };
        let (start, end) = (self.position, self.position + old.num_rows() as i64);
        while self.waiting.last().and_then(|last| last.positions().last()).is_none_or(|last| *last < end - 1)
            && let Some(more) = updates.next().await?
        {
            self.waiting.push(more);
        }
        let mut picks: Vec<(usize, usize)> = (0..old.num_rows()).map(|row| (0, row)).collect();
        let (mut used, mut least) = (Vec::new(), start);
        for (source, batch) in (1..).zip(&self.waiting) {
            let here = batch.positions().iter().take_while(|position| **position < end);
            used.push(here.clone().count());
            for (row, position) in here.enumerate() {
                if *position < least {
                    return Err(out_of_order());
                }
                (picks[(position - start) as usize], least) = ((source, row), position + 1);
            }
        }
        let mut all = vec![std::sync::Arc::new(NullArray::new(old.num_rows())) as ArrayRef; self.width];
        for (at, values) in self.columns.iter().zip(old.columns()) {
            let new = self.waiting.iter().map(|batch| batch.rows.column(*at));
            let sources: Vec<&dyn Array> = [values].into_iter().chain(new).map(AsRef::as_ref).collect();
            let is_same = least == start || !self.changed.contains(at);
            all[*at] = if is_same { values.clone() } else { interleave(&sources, &picks).map_err(Error::wrap)? };
        }
        let rest = |(Updates { rows, positions }, used): (Updates, usize)| {
            let left = rows.num_rows() - used;
            (left > 0).then(|| Updates { rows: rows.slice(used, left), positions: positions.slice(used, left) })
        };
        self.waiting = std::mem::take(&mut self.waiting).into_iter().zip(used).filter_map(rest).collect();
        self.position = end;
        RecordBatch::try_from_iter_with_nullable(all.into_iter().map(|values| ("", values, true)))
            .map(Some)
            .map_err(Error::wrap)
    }

    async fn old_rows(&mut self, most: usize) -> Result<Option<RecordBatch>> {
        let next = if self.unread.is_some() { self.unread.take() } else { self.old.try_next().await? };
        let Some(rows) = next else { return Ok(None) };
        self.unread = (rows.num_rows() > most).then(|| rows.slice(most, rows.num_rows() - most));
        Ok(Some(rows.slice(0, rows.num_rows().min(most))))
    }
}

/// Gives batches that are not empty.
pub(super) trait UpdateSource: Send {
    fn next(&mut self) -> impl Future<Output = Result<Option<Updates>>> + Send;
}
