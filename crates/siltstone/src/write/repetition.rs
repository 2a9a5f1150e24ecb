//! Finds the columns that a dictionary would not make smaller. Building one is much of the work on a small file.

use arrow::array::{Array, RecordBatch};
use arrow::row::{RowConverter, SortField};
use datafusion::common::HashSet;

/// One page, by which Spark's writer decides the same.
pub(super) const SAMPLE_ROWS: usize = 20_000;
/// One in so many values may be a repeat.
const VALUES_PER_REPEAT: usize = 100;

/// Whether nearly all of the column's first [`SAMPLE_ROWS`] values differ. NULLs take no room either way, so they do not
/// count, unless they leave too few values to tell. A nested column is not looked at.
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
    let is_valid =
        batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |row| batch.column(column).is_valid(row)));
    let present: Vec<&[u8]> =
        values.iter().zip(is_valid).filter(|(_, is_valid)| *is_valid).map(|(value, _)| value.data()).collect();
    let mut seen: HashSet<&[u8]> = HashSet::with_capacity_and_hasher(SAMPLE_ROWS, Default::default());
    2 * present.len() >= SAMPLE_ROWS
        && present.iter().filter(|value| !seen.insert(**value)).nth(present.len() / VALUES_PER_REPEAT).is_none()
}
