//! A row for each item of a list, in batches that are bounded by bytes. DataFusion makes all of one list's rows at
//! once, each with a copy of the other columns.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, AsArray, ListArray, RecordBatch, UInt32Array, new_null_array};
use arrow::buffer::NullBuffer;
use arrow::compute::take;
use arrow::datatypes::{DataType, SchemaRef};
use datafusion::common::NullHandling;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::unnest::UnnestExec;
use futures::stream::iter;
use futures::{StreamExt, TryStreamExt};

use super::batch_size::{BatchSize, Batches};
use crate::input::size_of_values;

/// A row with more items than this is measured. The others count as average ones.
const FEW_ITEMS: usize = 64;

/// The position of the list, if the step is one that a generator makes.
pub(super) fn list_position(step: &UnnestExec) -> Option<usize> {
    let [list] = step.list_column_indices() else { return None };
    let is_list = matches!(step.input().schema().field(list.index_in_input_schema).data_type(), DataType::List(_));
    let is_plain = list.depth == 1 && step.struct_column_indices().is_empty();
    (is_list && is_plain && step.options().null_handling != NullHandling::Preserve)
        .then_some(list.index_in_input_schema)
}

pub(super) fn rows(step: &UnnestExec, list: usize, partition: usize, context: Arc<TaskContext>) -> Result<Batches> {
    let (schema, size) = (step.schema(), BatchSize::of(&context));
    let least_rows = usize::from(step.options().null_handling == NullHandling::PreserveAndExpandEmpty);
    let spread = move |rows: RecordBatch| {
        let mut items = Items { rows, list, schema: schema.clone(), size, least_rows, row: 0, done: 0 };
        iter(std::iter::from_fn(move || items.next_batch().transpose()))
    };
    Ok(step.input().execute(partition, context)?.map_ok(spread).try_flatten().boxed())
}

/// Works through one batch of the input.
struct Items {
    rows: RecordBatch,
    list: usize,
    schema: SchemaRef,
    size: BatchSize,
    /// One where a row without items is kept, with NULL for its item.
    least_rows: usize,
    /// The row that is next, and how many rows it has given.
    row: usize,
    done: usize,
}

fn items_of(lists: &ListArray, row: usize) -> Range<usize> {
    let offsets = lists.value_offsets();
    if lists.is_null(row) { 0..0 } else { offsets[row] as usize..offsets[row + 1] as usize }
}

impl Items {
    /// The bytes that are copied for each item of an average one of these rows.
    fn width(&self, rows: Range<usize>) -> usize {
        let others = self.rows.columns().iter().enumerate().filter(|(position, _)| *position != self.list);
        let bytes: usize = others.map(|(_, column)| size_of_values(&column.slice(rows.start, rows.len()))).sum();
        (bytes / rows.len().max(1)).max(1)
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let lists = self.rows.column(self.list).as_list::<i32>().clone();
        let (usual_width, mut room) = (self.width(0..lists.len()), self.size.bytes);
        let (mut rows, mut items, mut is_item) = (Vec::<u32>::new(), Vec::<u32>::new(), Vec::<bool>::new());
        while self.row < lists.len() && rows.len() < self.size.rows && room > 0 {
            let own = items_of(&lists, self.row);
            let width = if own.len() > FEW_ITEMS { self.width(self.row..self.row + 1) } else { usual_width };
            let all = own.len().max(self.least_rows);
            let count = (all - self.done).min(self.size.rows - rows.len()).min(room.div_ceil(width));
            rows.resize(rows.len() + count, self.row as u32);
            items.extend((own.start + self.done..).take(count).map(|item| item as u32));
            is_item.resize(rows.len(), !own.is_empty());
            room = room.saturating_sub(count * width);
            (self.row, self.done) =
                if self.done + count == all { (self.row + 1, 0) } else { (self.row, self.done + count) };
        }
        if rows.is_empty() {
            return Ok(None);
        }
        let nulls = Some(NullBuffer::from(is_item)).filter(|nulls| nulls.null_count() > 0);
        let (rows, items) = (UInt32Array::from(rows), UInt32Array::new(items.into(), nulls));
        let mut columns = Vec::new();
        for (position, column) in self.rows.columns().iter().enumerate() {
            columns.push(match position == self.list {
                true if items.null_count() == items.len() => new_null_array(lists.values().data_type(), items.len()),
                true => take(lists.values(), &items, None)?,
                false => take(column, &rows, None)?,
            });
        }
        Ok(Some(RecordBatch::try_new(self.schema.clone(), columns)?))
    }
}
