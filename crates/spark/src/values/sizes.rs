//! The memory that rows take, not counting the rest of the buffers that they are a slice of.

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};

use super::Value;

pub fn size_of_rows(rows: &RecordBatch) -> usize {
    rows.columns().iter().map(size_of_values).sum()
}

/// Arrow counts all items of the lists that a slice was taken from.
pub fn size_of_values(values: &ArrayRef) -> usize {
    let with_items = |offsets: &[i32], items: &dyn Array| {
        let (first, last) = (offsets[0] as usize, offsets[offsets.len() - 1] as usize);
        size_of_val(offsets) + size_of_values(&items.slice(first, last - first))
    };
    if let Some(lists) = values.as_list_opt::<i32>() {
        with_items(lists.value_offsets(), lists.values().as_ref())
    } else if let Some(maps) = values.as_map_opt() {
        with_items(maps.value_offsets(), maps.entries())
    } else if let Some(structs) = values.as_struct_opt() {
        structs.columns().iter().map(size_of_values).sum()
    } else {
        values.to_data().get_slice_memory_size().unwrap_or_else(|_| values.get_buffer_memory_size())
    }
}

/// The bytes that a value holds beyond its own.
pub fn held_by(value: &Value) -> usize {
    value.bytes().len() + value.items().iter().map(|item| size_of::<Value>() + held_by(item)).sum::<usize>()
}
