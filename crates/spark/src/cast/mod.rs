//! Spark's cast: the only one that queries, writes and row changes use.

mod allowed;
mod array;
mod by_name;
mod leaf;
mod value;

pub use allowed::{can_assign, can_cast, ensure_castable};
pub(crate) use array::convert;
use arrow::array::ArrayRef;
pub use by_name::cast_by_name;
use siltstone_log::arrow_types::{from_arrow_type, to_arrow_type};
use siltstone_rules::{DataType, Result};
pub(crate) use value::Caster;

use crate::context::{Context, StorePolicy};

/// Why a value is cast. With the session's settings, it decides what happens to a value that does not fit.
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
    /// An integer wraps around, and any other value that does not fit becomes NULL. `Explicit` is this with ANSI off,
    /// and the two that store are under the store assignment policy LEGACY.
    Legacy,
}

impl CastMode {
    /// The mode that the settings make of it.
    pub(crate) fn under(self, context: &Context) -> Self {
        match self {
            Self::Explicit if !context.is_ansi() => Self::Legacy,
            _ if self.stores() && context.store_policy() == StorePolicy::Legacy => Self::Legacy,
            _ => self,
        }
    }

    fn stores(self) -> bool {
        matches!(self, Self::TableInsert | Self::Assignment)
    }

    /// Whether a value that does not fit is an error. Intervals and variants are younger than the legacy rules.
    pub(crate) fn may_refuse(self, from: &DataType, to: &DataType) -> bool {
        let is_young = |kind: &DataType| matches!(kind, DataType::Interval { .. } | DataType::Variant);
        match self {
            Self::Try => false,
            Self::Legacy => from.contains(&is_young) || to.contains(&is_young),
            _ => true,
        }
    }
}

/// Casts an array of a canonical Arrow type. Lengths of CHAR and VARCHAR are not checked here.
pub fn cast_array(array: &ArrayRef, to: &DataType, mode: CastMode, context: &Context) -> Result<ArrayRef> {
    if array.data_type() == &to_arrow_type(to) {
        return Ok(array.clone());
    }
    let (from, to, mode) = (from_arrow_type(array.data_type())?, without_lengths(to), mode.under(context));
    allowed::ensure_exists(&from, &to, mode)?;
    convert(array, &from, &to, Caster { mode, zone: context.zone() })
}

pub(crate) fn without_lengths(data_type: &DataType) -> DataType {
    data_type.map_leaves(&|leaf| if leaf.is_string() { DataType::String } else { leaf.clone() })
}

#[cfg(test)]
mod tests;
