//! Finds the columns that a dictionary would not make smaller. Building one is much of the work on a small file.

use arrow::array::RecordBatch;
use arrow::row::{RowConverter, SortField};
use datafusion::common::HashSet;

/// One page, by which Spark's writer decides the same.
pub(super) const SAMPLE_ROWS: usize = 20_000;
const MOST_REPEATS: usize = SAMPLE_ROWS / 100;

/// Whether nearly all of the column's first [`SAMPLE_ROWS`] values differ. A nested column is not looked at.
pub(super) fn hardly_repeats(batches: &[RecordBatch], column: usize) -> bool {
    let Some(kind) = batches.first().map(|batch| batch.column(column).data_type()) else { return false };
    if kind.is_nested() {
        return false;
    }
    let Ok(converter) = RowConverter::new(vec![SortField::new(kind.clone())]) else { return false };
    let mut values = converter.empty_rows(SAMPLE_ROWS, 0);
    for batch in batches {
        let wanted = batch.num_rows().min(SAMPLE_ROWS - values.num_rows());
        if converter.append(&mut values, &[batch.column(column).slice(0, wanted)]).is_err() {
            return false;
        }
    }
    let mut seen: HashSet<&[u8]> = HashSet::with_capacity_and_hasher(SAMPLE_ROWS, Default::default());
    values.iter().filter(|value| !seen.insert(value.data())).nth(MOST_REPEATS).is_none()
}
