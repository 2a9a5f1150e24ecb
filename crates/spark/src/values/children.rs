//! The children of a nested array, without what lies hidden under its NULLs or outside its rows.

use arrow::array::{Array, ArrayRef, UInt32Array, make_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::take;
use arrow::datatypes::DataType as Arrow;
use siltstone_rules::{Error, Result};

/// A struct's field, which is NULL where the struct is.
pub fn masked(child: &ArrayRef, parent: Option<&NullBuffer>) -> Result<ArrayRef> {
    if parent.is_none_or(|nulls| nulls.null_count() == 0) || child.data_type() == &Arrow::Null {
        return Ok(child.clone());
    }
    let nulls = NullBuffer::union(parent, child.nulls());
    Ok(make_array(child.to_data().into_builder().nulls(nulls).build().map_err(Error::wrap)?))
}

/// The items of the lists that are not NULL, and where each list ends among those.
pub fn visible_items(
    offsets: &OffsetBuffer<i32>,
    items: &ArrayRef,
    nulls: Option<&NullBuffer>,
) -> Result<(OffsetBuffer<i32>, ArrayRef)> {
    let visible = |(row, ends): (usize, &[i32])| match nulls.is_some_and(|nulls| nulls.is_null(row)) {
        true => 0..0,
        false => ends[0] as u32..ends[1] as u32,
    };
    let ranges = || offsets.windows(2).enumerate().map(visible);
    let kept = OffsetBuffer::<i32>::from_lengths(ranges().map(|range| range.len()));
    let (start, count) = (offsets[0], kept[kept.len() - 1]);
    if count == offsets[offsets.len() - 1] - start {
        return Ok((kept, items.slice(start as usize, count as usize)));
    }
    Ok((kept, take(items, &UInt32Array::from_iter_values(ranges().flatten()), None).map_err(Error::wrap)?))
}
