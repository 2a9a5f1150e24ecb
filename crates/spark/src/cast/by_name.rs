//! The cast that finds fields by name at any depth, as UPDATE, MERGE and a write by name do.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, MapArray, StructArray, new_null_array};
use arrow::datatypes::DataType as Arrow;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, DataType, Error, Result, StructField};

use super::{CastMode, cast_array, ensure_castable};
use crate::context::Context;
use crate::kernel::{Behaviour, Kernel};
use crate::portable::Maker;
use crate::typed::Typed;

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
                    Some(at) => cast_by_name(array.as_struct().column(at), &wanted.data_type, mode, context),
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
            let items = cast_by_name(list.values(), element, mode, context)?;
            Arc::new(ListArray::try_new(field.clone(), list.offsets().clone(), items, nulls).map_err(Error::wrap)?)
        }
        (Arrow::Map(..), DataType::Map { key, value, .. }, Arrow::Map(entry, sorted))
            if let Arrow::Struct(pair) = entry.data_type() =>
        {
            let map = array.as_map();
            let sides =
                vec![cast_by_name(map.keys(), key, mode, context)?, cast_by_name(map.values(), value, mode, context)?];
            let entries = StructArray::try_new(pair.clone(), sides, None).map_err(Error::wrap)?;
            Arc::new(
                MapArray::try_new(entry.clone(), map.offsets().clone(), entries, nulls, *sorted)
                    .map_err(Error::wrap)?,
            )
        }
        _ => cast_array(array, to, mode, context)?,
    })
}

/// What an assignment does about fields that its column has and its value lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MissingFields {
    Refused,
    Null,
}

impl Typed {
    /// The value as UPDATE and MERGE store it in this column.
    pub fn assigned(self, column: &StructField, missing: MissingFields, context: &Context) -> Result<Self> {
        let to = column.data_type.as_nullable();
        ensure_fits(&self.data_type, &to, missing).map_err(|error| error.context(format!("column {}", column.name)))?;
        if self.data_type.as_nullable() == to || !self.data_type.contains(&|kind| kind.as_struct().is_some()) {
            return self.cast(&to, CastMode::Assignment, context);
        }
        let (context, maker) = (*context, Maker::Assign(to.clone(), *context));
        let convert = move |inputs: &[crate::kernel::Input], _| {
            cast_by_name(&inputs[0].array, &to, CastMode::Assignment, &context)
        };
        Ok(Kernel::new("assign", maker, column.data_type.as_nullable(), Behaviour::Fallible, convert).call(vec![self]))
    }
}

fn ensure_fits(from: &DataType, to: &DataType, missing: MissingFields) -> Result<()> {
    match (from, to) {
        (DataType::Struct(given), DataType::Struct(wanted)) => {
            let is_complete = missing == MissingFields::Null || given.fields.len() == wanted.fields.len();
            given.fields.iter().try_for_each(|field| match wanted.field(&field.name).filter(|_| is_complete) {
                Some(stored) => ensure_fits(&field.data_type, &stored.data_type, missing),
                None => Err(Error::new(
                    Class::DELTA_UPDATE_SCHEMA_MISMATCH_EXPRESSION,
                    format!("{from} has other fields than {to}"),
                )
                .with_help("give every field by its name, or set single fields")),
            })
        }
        (DataType::Array { element: from, .. }, DataType::Array { element: to, .. }) => ensure_fits(from, to, missing),
        (DataType::Map { key, value, .. }, DataType::Map { key: to_key, value: to_value, .. }) => {
            ensure_fits(key, to_key, missing).and_then(|()| ensure_fits(value, to_value, missing))
        }
        _ => ensure_castable(from, to),
    }
}
