//! Results as the Arrow streams that a client expects.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, ListArray, MapArray, RecordBatch, RecordBatchOptions, StructArray, make_array,
};
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType as Arrow;
use arrow::error::ArrowError;
use siltstone_rules::{DataType, Error, Result, StructType};
use siltstone_spark::portable::encode_batch;

/// A batch that is larger is cut, unless it is one row.
const LARGEST_BATCH: usize = 8 << 20;

/// The stream and the number of rows of each part.
pub(crate) fn encoded_in_parts(columns: &StructType, rows: &RecordBatch) -> Result<Vec<(Vec<u8>, usize)>> {
    let (whole, count) = (encoded(columns, rows)?, rows.num_rows());
    if whole.len() <= LARGEST_BATCH || count <= 1 {
        return Ok(vec![(whole, count)]);
    }
    // Rows differ in size, so the parts aim at half of the limit.
    let step = count.div_ceil(whole.len().div_ceil(LARGEST_BATCH / 2));
    drop(whole);
    let mut parts = Vec::new();
    for start in (0..count).step_by(step) {
        parts.extend(encoded_in_parts(columns, &rows.slice(start, step.min(count - start)))?);
    }
    Ok(parts)
}

/// The client's `toArrow` fails on a NULL in a NOT NULL field, even where the struct around it is NULL.
pub(crate) fn encoded(columns: &StructType, rows: &RecordBatch) -> Result<Vec<u8>> {
    let values = rows.columns().iter().zip(&columns.fields).map(|(values, column)| filled(values, &column.data_type));
    let count = RecordBatchOptions::new().with_row_count(Some(rows.num_rows()));
    let rows =
        values.collect::<Result<_, _>>().and_then(|all| RecordBatch::try_new_with_options(rows.schema(), all, &count));
    encode_batch(&rows.map_err(Error::wrap)?)
}

/// The same values, with some value in the NOT NULL fields of each NULL struct.
fn filled(values: &ArrayRef, data_type: &DataType) -> Result<ArrayRef, ArrowError> {
    Ok(match (data_type, values.data_type()) {
        (DataType::Variant, _) => Arc::new(filled_fields(values.as_struct(), [(&DataType::Binary, false); 2])?),
        (DataType::Struct(inner), _) => {
            Arc::new(filled_fields(values.as_struct(), inner.fields.iter().map(|it| (&it.data_type, it.nullable)))?)
        }
        (DataType::Array { element, .. }, Arrow::List(field)) => {
            let list = values.as_list::<i32>();
            Arc::new(ListArray::try_new(
                field.clone(),
                list.offsets().clone(),
                filled(list.values(), element)?,
                list.nulls().cloned(),
            )?)
        }
        (DataType::Map { key, value, .. }, Arrow::Map(field, is_sorted)) => {
            let map = values.as_map();
            let entries = filled_fields(map.entries(), [(&**key, true), (&**value, true)])?;
            Arc::new(MapArray::try_new(
                field.clone(),
                map.offsets().clone(),
                entries,
                map.nulls().cloned(),
                *is_sorted,
            )?)
        }
        _ => values.clone(),
    })
}

/// `fields` has the type of each, and whether it may be NULL.
fn filled_fields<'a>(
    parent: &StructArray,
    fields: impl IntoIterator<Item = (&'a DataType, bool)>,
) -> Result<StructArray, ArrowError> {
    let child = |(values, (data_type, nullable)): (&ArrayRef, (&DataType, bool))| {
        let Some(absent) = parent.nulls().filter(|_| *data_type != DataType::Null) else {
            return filled(values, data_type);
        };
        let with_nulls =
            |values: &ArrayRef, nulls| values.to_data().into_builder().nulls(nulls).build().map(make_array);
        // The fields further down are absent in these rows too.
        let values = filled(&with_nulls(values, NullBuffer::union(values.nulls(), Some(absent)))?, data_type)?;
        match values.nulls() {
            Some(own) if !nullable => with_nulls(&values, Some(NullBuffer::new(own.inner() | &!absent.inner()))),
            _ => Ok(values),
        }
    };
    let children = parent.columns().iter().zip(fields).map(child).collect::<Result<_, _>>()?;
    StructArray::try_new_with_length(parent.fields().clone(), children, parent.nulls().cloned(), parent.len())
}
