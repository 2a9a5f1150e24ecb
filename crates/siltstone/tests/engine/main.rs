//! Tests of the Rust library. They are one program, because linking DataFusion is slow.
#![allow(clippy::unwrap_used, clippy::panic)]

mod catalogs;
mod faults;
mod formats;
mod functions;
mod round_trips;
mod streams;
mod typed_calls;

use siltstone::DataFrame;
use siltstone::arrow::util::display::array_value_to_string;

/// Each row as its values with spaces between, sorted.
async fn rows(frame: DataFrame) -> Vec<String> {
    let mut rows = Vec::new();
    for batch in frame.collect().await.unwrap() {
        let row =
            |row| batch.columns().iter().map(|values| array_value_to_string(values, row).unwrap()).collect::<Vec<_>>();
        rows.extend((0..batch.num_rows()).map(|at| row(at).join(" ").trim().to_owned()));
    }
    rows.sort();
    rows
}
