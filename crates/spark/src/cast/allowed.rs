//! Which types can be cast to which.

use siltstone_rules::{Class, DataType, Error, Result};

use super::CastMode;
use crate::coercion::{corresponding_parts, is_datetime, is_interval, may_become_null};
use crate::context::{Context, StorePolicy};
use crate::time::interval::counts_months;
use crate::values::decimal;

/// Whether Spark has this cast with ANSI on. Fields of structs are matched by position, and nullability does not count.
pub fn can_cast(from: &DataType, to: &DataType) -> bool {
    at_every_leaf(from, to, &|from, to| is_made_unasked(from, to) || only_when_asked(from, to))
}

/// Whether Spark makes this cast without being asked: text is not read as a number or a date.
pub fn can_assign(from: &DataType, to: &DataType) -> bool {
    at_every_leaf(from, to, &is_made_unasked)
}

/// Refuses a pair of types that has no cast in this mode and under these settings.
pub fn ensure_castable(from: &DataType, to: &DataType, mode: CastMode, context: &Context) -> Result<()> {
    if !mode.stores() || context.store_policy() != StorePolicy::Strict {
        return ensure_exists(from, to, mode.under(context));
    }
    if at_every_leaf(from, to, &is_up_cast) {
        return ensure_exists(from, to, mode);
    }
    let message = format!("{from} may not fit in {to}, and spark.sql.storeAssignmentPolicy is STRICT");
    Err(Error::new(Class::CANNOT_UP_CAST_DATATYPE, message).with_help("cast the value, or widen the column"))
}

pub(super) fn ensure_exists(from: &DataType, to: &DataType, mode: CastMode) -> Result<()> {
    let is_legacy_cast = || at_every_leaf(from, to, &|from, to| can_cast(from, to) || only_in_legacy(from, to));
    let help = match (from, to) {
        _ if mode == CastMode::Legacy && has_keys_that_may_fail(from, to) => Some("a key could become NULL"),
        _ if can_cast(from, to) || (mode == CastMode::Legacy && is_legacy_cast()) => return Ok(()),
        (DataType::Date, _) if to.is_numeric() => Some("unix_date() gives the days since 1970"),
        (_, DataType::Date) if from.is_numeric() => Some("date_from_unix_date() takes the days since 1970"),
        _ => None,
    };
    let error = Error::new(Class::DATATYPE_MISMATCH__CAST_WITHOUT_SUGGESTION, format!("{from} cannot be cast to {to}"));
    Err(help.into_iter().fold(error, Error::with_help))
}

/// Whether the test holds wherever the two types are not the same kind of container.
fn at_every_leaf(from: &DataType, to: &DataType, test: &dyn Fn(&DataType, &DataType) -> bool) -> bool {
    match corresponding_parts(from, to) {
        Some(parts) => parts.into_iter().all(|(from, to)| at_every_leaf(from, to, test)),
        None => *from == DataType::Null || test(from, to),
    }
}

fn has_keys_that_may_fail(from: &DataType, to: &DataType) -> bool {
    matches!((from, to), (DataType::Map { key: from, .. }, DataType::Map { key: to, .. }) if may_become_null(from, to))
        || corresponding_parts(from, to).into_iter().flatten().any(|(from, to)| has_keys_that_may_fail(from, to))
}

fn is_made_unasked(from: &DataType, to: &DataType) -> bool {
    match (from, to) {
        (DataType::Interval { .. }, DataType::Interval { .. }) => counts_months(from) == counts_months(to),
        (DataType::Time { .. }, DataType::Time { .. }) => true,
        _ if to.is_string() => !from.is_nested(),
        _ => from == to || (from.is_numeric() && to.is_numeric()) || (is_datetime(from) && is_datetime(to)),
    }
}

fn only_in_legacy(from: &DataType, to: &DataType) -> bool {
    use DataType::{Binary, Boolean, Date, Timestamp};
    match (from, to) {
        (Date | Timestamp, Boolean) | (Boolean, Timestamp) => true,
        (Date, _) => to.is_numeric(),
        _ => from.is_integral() && *to == Binary,
    }
}

/// Whether Spark takes the other type for a wider one. It does so for BIGINT and FLOAT, although digits are lost.
fn is_up_cast(from: &DataType, to: &DataType) -> bool {
    use DataType::{Byte, Date, Decimal, Double, Float, Integer, Long, Short, Timestamp};
    let rank = |kind: &DataType| [Byte, Short, Integer, Long, Float, Double].iter().position(|it| it == kind);
    match (from, to, decimal::shape(from).zip(decimal::shape(to))) {
        (_, Decimal { .. }, Some(((p1, s1), (p2, s2)))) => p1 - s1 <= p2 - s2 && s1 <= s2,
        (Decimal { .. }, _, Some(((p1, s1), (p2, _)))) => s1 == 0 && p1 < p2,
        (Timestamp, Long, _) | (Long, Timestamp, _) => true,
        (_, Date, _) => from == to,
        (DataType::Time { precision: from }, DataType::Time { precision: to }, _) => from <= to,
        _ if from.is_numeric() && to.is_numeric() => rank(from).zip(rank(to)).is_some_and(|(from, to)| from <= to),
        _ => is_made_unasked(from, to),
    }
}

fn only_when_asked(from: &DataType, to: &DataType) -> bool {
    use DataType::{Boolean, Interval, Map, Null, Struct, Time, Timestamp, Variant};
    let is_exact = |data_type: &DataType| data_type.is_numeric() && !data_type.is_floating();
    match (from, to) {
        (_, Null) => false,
        _ if to.is_string() => true,
        (Variant, _) => {
            !to.contains(&|inner| is_interval(inner) || matches!(inner, Map { key, .. } if !key.is_string()))
        }
        (_, Variant) => {
            !from.contains(&|inner| is_interval(inner) || matches!(inner, Map { .. } | Struct(_) | Time { .. }))
        }
        (Time { .. }, _) => is_exact(to),
        _ if from.is_string() => !to.is_nested(),
        (Boolean | Timestamp, other) | (other, Boolean | Timestamp) => other.is_numeric(),
        (Interval { .. }, other) | (other, Interval { .. }) => is_exact(other),
        _ => false,
    }
}
