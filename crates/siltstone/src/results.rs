//! The small tables that commands return.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, RecordBatchOptions, StringArray};
use siltstone_log::arrow_types::{from_arrow_type, to_arrow_schema};
use siltstone_rules::{Error, Result, StructField, StructType};
use siltstone_spark::Frame;

/// Named columns of equal length, with canonical Arrow types.
pub(crate) fn of_columns(columns: Vec<(&str, ArrayRef)>) -> Result<Frame> {
    let field = |(name, values): &(&str, ArrayRef)| Ok(StructField::new(*name, from_arrow_type(values.data_type())?));
    let schema = columns.iter().map(field).collect::<Result<StructType>>()?;
    let rows = RecordBatchOptions::new().with_row_count(Some(columns.first().map_or(0, |(_, values)| values.len())));
    let arrays = columns.into_iter().map(|(_, values)| values).collect();
    let batch = RecordBatch::try_new_with_options(to_arrow_schema(&schema), arrays, &rows).map_err(Error::wrap)?;
    Frame::from_batches(schema, vec![batch])
}

/// Rows in which every column is a string.
pub(crate) fn of_text<const N: usize>(names: [&str; N], rows: &[[Option<String>; N]]) -> Result<Frame> {
    let column = |at: usize| Arc::new(rows.iter().map(|row| row[at].as_deref()).collect::<StringArray>()) as ArrayRef;
    of_columns(names.into_iter().enumerate().map(|(at, name)| (name, column(at))).collect())
}

pub(crate) fn nothing() -> Result<Frame> {
    of_columns(Vec::new())
}

/// One row of BIGINTs.
pub(crate) fn of_counts(counts: &[(&str, u64)]) -> Result<Frame> {
    of_columns(
        counts
            .iter()
            .map(|(name, count)| (*name, Arc::new(Int64Array::from(vec![count.cast_signed()])) as ArrayRef))
            .collect(),
    )
}

/// Rows of the columns that `schema` lists in SQL. A timestamp is given in microseconds.
pub(crate) fn of_json(schema: &str, rows: &[serde_json::Value]) -> Result<Frame> {
    let schema = siltstone_sql::parse_schema(schema)?;
    let reader = arrow::json::ReaderBuilder::new(to_arrow_schema(&schema)).with_batch_size(rows.len().max(1));
    let batch = reader.build_decoder().and_then(|mut decoder| decoder.serialize(rows).and_then(|()| decoder.flush()));
    Frame::from_batches(schema, batch.map_err(Error::wrap)?.into_iter().collect())
}
