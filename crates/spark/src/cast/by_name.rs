//! The cast that finds fields by name at any depth, as UPDATE, MERGE and a write by name do.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, MapArray, StructArray, new_null_array};
use arrow::datatypes::DataType as Arrow;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::names::same_name;
use siltstone_rules::{DataType, Error, Result};

use super::{CastMode, cast_array};
use crate::context::Context;
use crate::values::children::{masked, visible_items};

/// A field that the values lack is NULL.
pub fn cast_by_name(array: &ArrayRef, to: &DataType, mode: CastMode, context: &Context) -> Result<ArrayRef> {
    let target = to_arrow_type(to);
    if *array.data_type() == target || !to.contains(&|kind| kind.as_struct().is_some()) {
        return cast_array(array, to, mode, context);
    }
    let nulls = array.nulls().cloned();
    Ok(match (array.data_type(), to, &target) {
        (Arrow::Struct(given), DataType::Struct(wanted), Arrow::Struct(fields)) => {
            let columns = wanted.fields.iter().zip(fields).map(|(wanted, field)| {
                match given.iter().position(|given| same_name(given.name(), &wanted.name)) {
                    Some(at) => cast_by_name(
                        &masked(array.as_struct().column(at), nulls.as_ref())?,
                        &wanted.data_type,
                        mode,
                        context,
                    ),
                    None => Ok(new_null_array(field.data_type(), array.len())),
                }
            });
            let columns = columns.collect::<Result<_>>()?;
            Arc::new(
                StructArray::try_new_with_length(fields.clone(), columns, nulls, array.len()).map_err(Error::wrap)?,
            )
        }
        (Arrow::List(_), DataType::Array { element, .. }, Arrow::List(field)) => {
            let list = array.as_list::<i32>();
            let (offsets, items) = visible_items(list.offsets(), list.values(), nulls.as_ref())?;
            let items = cast_by_name(&items, element, mode, context)?;
            Arc::new(ListArray::try_new(field.clone(), offsets, items, nulls).map_err(Error::wrap)?)
        }
        (Arrow::Map(..), DataType::Map { key, value, .. }, Arrow::Map(entry, sorted))
            if let Arrow::Struct(pair) = entry.data_type() =>
        {
            let map = array.as_map();
            let visible = |items| visible_items(map.offsets(), items, nulls.as_ref());
            let ((offsets, keys), (_, values)) = (visible(map.keys())?, visible(map.values())?);
            let sides = vec![cast_by_name(&keys, key, mode, context)?, cast_by_name(&values, value, mode, context)?];
            let entries = StructArray::try_new(pair.clone(), sides, None).map_err(Error::wrap)?;
            Arc::new(MapArray::try_new(entry.clone(), offsets, entries, nulls, *sorted).map_err(Error::wrap)?)
        }
        _ => cast_array(array, to, mode, context)?,
    })
}
