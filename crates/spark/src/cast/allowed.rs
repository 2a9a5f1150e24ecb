//! Which types can be cast to which.

use siltstone_rules::DataType;

use crate::coercion::{is_datetime, is_interval};
use crate::time::interval::counts_months;

/// Whether Spark has this cast. Fields of structs are matched by position, and nullability does not count.
pub fn can_cast(from: &DataType, to: &DataType) -> bool {
    exists(from, to, true)
}

/// Whether Spark makes this cast without being asked: text is not read as a number or a date.
pub fn can_assign(from: &DataType, to: &DataType) -> bool {
    exists(from, to, false)
}

fn exists(from: &DataType, to: &DataType, is_asked: bool) -> bool {
    use DataType::{Array, Interval, Map, Null, Struct};
    match (from, to) {
        (Null, _) => true,
        (Array { element: from, .. }, Array { element: to, .. }) => exists(from, to, is_asked),
        (Map { key, value, .. }, Map { key: to_key, value: to_value, .. }) => {
            exists(key, to_key, is_asked) && exists(value, to_value, is_asked)
        }
        (Struct(from), Struct(to)) => {
            from.fields.len() == to.fields.len()
                && from.fields.iter().zip(&to.fields).all(|(from, to)| exists(&from.data_type, &to.data_type, is_asked))
        }
        (Interval { .. }, Interval { .. }) => counts_months(from) == counts_months(to),
        _ if from == to || (from.is_numeric() && to.is_numeric()) || (is_datetime(from) && is_datetime(to)) => true,
        _ if to.is_string() => is_asked || !from.is_nested(),
        _ => is_asked && only_when_asked(from, to),
    }
}

fn only_when_asked(from: &DataType, to: &DataType) -> bool {
    use DataType::{Boolean, Interval, Map, Null, Struct, Timestamp, Variant};
    let is_exact = |data_type: &DataType| data_type.is_numeric() && !data_type.is_floating();
    match (from, to) {
        (_, Null) => false,
        (Variant, _) => {
            !to.contains(&|inner| is_interval(inner) || matches!(inner, Map { key, .. } if !key.is_string()))
        }
        (_, Variant) => !from.contains(&|inner| is_interval(inner) || matches!(inner, Map { .. } | Struct(_))),
        _ if from.is_string() => !to.is_nested(),
        (Boolean | Timestamp, other) | (other, Boolean | Timestamp) => other.is_numeric(),
        (Interval { .. }, other) | (other, Interval { .. }) => is_exact(other),
        _ => false,
    }
}
