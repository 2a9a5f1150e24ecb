//! Spark's cast: the only one that queries, writes and row changes use.

mod allowed;
mod by_name;
mod value;

use std::sync::Arc;

pub use allowed::{can_assign, can_cast};
use arrow::array::{Array, ArrayRef, AsArray, ListArray, StructArray, new_null_array};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::DataType as Arrow;
pub use by_name::cast_by_name;
use siltstone_log::arrow_types::{from_arrow_type, to_arrow_type};
use siltstone_rules::{Class, DataType, Error, Result};
pub(crate) use value::Caster;

use crate::context::Context;
use crate::values::{Reader, build_array, decimal};

/// Why a value is cast. It decides what happens to a value that does not fit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum CastMode {
    /// `CAST(value AS type)`.
    Explicit,
    /// Storing in a table's column: an explicit cast, with an error class of its own for overflow.
    TableInsert,
    /// SET and INSERT in UPDATE and MERGE: an explicit cast, with an error class of its own for overflow.
    Assignment,
    /// `TRY_CAST`: a value that does not fit becomes NULL.
    Try,
}

/// Casts an array of a canonical Arrow type. Lengths of CHAR and VARCHAR are not checked here.
pub fn cast_array(array: &ArrayRef, to: &DataType, mode: CastMode, context: &Context) -> Result<ArrayRef> {
    if array.data_type() == &to_arrow_type(to) {
        return Ok(array.clone());
    }
    let (from, to) = (from_arrow_type(array.data_type())?, without_lengths(to));
    ensure_castable(&from, &to)?;
    convert(array, &from, &to, Caster { mode, zone: context.zone() })
}

pub(crate) fn without_lengths(data_type: &DataType) -> DataType {
    data_type.map_leaves(&|leaf| if leaf.is_string() { DataType::String } else { leaf.clone() })
}

pub(crate) fn ensure_castable(from: &DataType, to: &DataType) -> Result<()> {
    if can_cast(from, to) {
        return Ok(());
    }
    let error = Error::new(Class::DATATYPE_MISMATCH__CAST_WITHOUT_SUGGESTION, format!("{from} cannot be cast to {to}"));
    Err(match (from, to) {
        (DataType::Date, _) if to.is_numeric() => error.with_help("unix_date() gives the days since 1970"),
        (_, DataType::Date) if from.is_numeric() => error.with_help("date_from_unix_date() takes the days since 1970"),
        _ => error,
    })
}

pub(crate) fn convert(array: &ArrayRef, from: &DataType, to: &DataType, caster: Caster) -> Result<ArrayRef> {
    let target = to_arrow_type(to);
    if let Some(converted) = convert_whole(array, from, to, &target, caster) {
        return Ok(converted);
    }
    let reader = Reader::new(array)?;
    let values = (0..array.len()).map(|row| caster.cast(reader.get(row), from, to));
    build_array(values.collect::<Result<_>>()?, &target)
}

/// The cast by Arrow's kernels, where they give Spark's answer. A value that does not fit gives nothing: it may be
/// hidden under a NULL, and going row by row will tell.
fn convert_whole(array: &ArrayRef, from: &DataType, to: &DataType, target: &Arrow, caster: Caster) -> Option<ArrayRef> {
    let strictly = Caster { mode: CastMode::Explicit, ..caster };
    match (from, to, target) {
        _ if from == to => Some(array.clone()),
        (DataType::Null, ..) => Some(new_null_array(target, array.len())),
        (DataType::Struct(from), DataType::Struct(to), Arrow::Struct(fields)) => {
            let types = from.fields.iter().zip(&to.fields);
            let columns = array.as_struct().columns().iter().zip(types);
            let columns =
                columns.map(|(column, (from, to))| convert(column, &from.data_type, &to.data_type, strictly).ok());
            let columns = columns.collect::<Option<_>>()?;
            let whole = StructArray::try_new_with_length(fields.clone(), columns, array.nulls().cloned(), array.len());
            Some(Arc::new(whole.ok()?))
        }
        (DataType::Array { element: from, .. }, DataType::Array { element: to, .. }, Arrow::List(field)) => {
            let list = array.as_list_opt::<i32>()?;
            let items = convert(list.values(), from, to, strictly).ok()?;
            Some(Arc::new(
                ListArray::try_new(field.clone(), list.offsets().clone(), items, list.nulls().cloned()).ok()?,
            ))
        }
        _ if arrow_agrees(from, to) => {
            cast_with_options(array, target, &CastOptions { safe: false, ..Default::default() }).ok()
        }
        _ => None,
    }
}

fn arrow_agrees(from: &DataType, to: &DataType) -> bool {
    match (from, to) {
        (DataType::Decimal { .. }, DataType::Decimal { .. }) => decimal::scale_of(from) <= decimal::scale_of(to),
        (DataType::Decimal { .. }, _) => false,
        (DataType::String, _) => to == &DataType::Binary,
        _ if from.is_integral() => to.is_numeric() || to.is_string(),
        _ => from.is_floating() && (to.is_floating() || to.is_integral()),
    }
}

#[cfg(test)]
mod tests;
