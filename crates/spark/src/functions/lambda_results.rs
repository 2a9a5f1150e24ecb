//! Runs a lambda over the items of a batch, beside the columns that it reads from their rows.
//!
//! Such a column needs a value for each item. Small values are copied, some megabytes at a time. A row with a large one
//! is run alone, with its values as constants.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array, new_empty_array};
use arrow::compute::{concat, take};
use arrow::datatypes::DataType as Arrow;
use datafusion::common::ScalarValue;
use siltstone_rules::{Error, Result};

use crate::errors::{Planned, result_too_large};
use crate::expression::deferred::Deferred;
use crate::expression::kernel::Input;

const MOST_COPIED_FOR_A_ROW: usize = 64 << 10;
const MOST_COPIED_AT_ONCE: usize = 8 << 20;

/// The lambda's results, of this type, for these values of its parameters. `owners` are the rows that they come from.
pub(super) fn evaluate(
    deferred: &Deferred,
    given: &[ArrayRef],
    captured: &[Input],
    owners: impl FnOnce() -> Vec<u32>,
    result: &Arrow,
) -> Result<ArrayRef> {
    match given[0].len() {
        0 => return Ok(new_empty_array(result)),
        count if captured.is_empty() => return deferred.evaluate(0, &deferred.batch(given.to_vec(), count)?),
        _ => {}
    }
    let owners = owners();
    let place = |input: &Input, row: u32| if input.is_constant { 0 } else { row };
    let mut results = Vec::new();
    let mut run = |items: Range<usize>, is_one_row: bool| -> Result<()> {
        let Some(first) = owners[items.clone()].first() else { return Ok(()) };
        let mut columns: Vec<ArrayRef> = given.iter().map(|it| it.slice(items.start, items.len())).collect();
        let computed = if is_one_row {
            let constant = |input: &Input| ScalarValue::try_from_array(&input.array, place(input, *first) as usize);
            let constants = captured.iter().map(constant).collect::<Result<Vec<_>, _>>().planned()?;
            deferred.evaluate_beside(columns, &constants, items.len())?
        } else {
            for input in captured {
                let places: UInt32Array = owners[items.clone()].iter().map(|row| place(input, *row)).collect();
                columns.push(take(&input.array, &places, None).map_err(Error::wrap)?);
            }
            deferred.evaluate(0, &deferred.batch(columns, items.len())?)?
        };
        results.push(computed);
        Ok(())
    };
    let (mut start, mut end, mut copied) = (0, 0, 0);
    for items in owners.chunk_by(|left, right| left == right) {
        let size_in = |input: &Input| {
            let at = place(input, items[0]) as usize;
            varying_size(input.array.as_ref(), at..at + 1)
        };
        let size = items.len().saturating_mul(captured.iter().map(size_in).sum());
        if size > MOST_COPIED_FOR_A_ROW || copied > MOST_COPIED_AT_ONCE {
            run(start..end, false)?;
            (start, copied) = (end, 0);
        }
        end += items.len();
        if size > MOST_COPIED_FOR_A_ROW {
            run(start..end, true)?;
            start = end;
        } else {
            copied += size;
        }
    }
    run(start..end, false)?;
    concat(&results.iter().map(|part| part.as_ref()).collect::<Vec<&dyn Array>>()).map_err(|_| result_too_large())
}

/// About how many bytes the texts and the items of some values take.
fn varying_size(array: &dyn Array, values: Range<usize>) -> usize {
    let inner = |offsets: &[i32]| offsets[values.start] as usize..offsets[values.end] as usize;
    let with_items = |items: &dyn Array, range: Range<usize>| range.len() * 8 + varying_size(items, range);
    match array.data_type() {
        Arrow::Utf8 => inner(array.as_string::<i32>().value_offsets()).len(),
        Arrow::Binary => inner(array.as_binary::<i32>().value_offsets()).len(),
        Arrow::List(_) => {
            let lists = array.as_list::<i32>();
            with_items(lists.values().as_ref(), inner(lists.value_offsets()))
        }
        Arrow::Map(..) => with_items(array.as_map().entries(), inner(array.as_map().value_offsets())),
        Arrow::Struct(_) => {
            array.as_struct().columns().iter().map(|it| varying_size(it.as_ref(), values.clone())).sum()
        }
        _ => 0,
    }
}
