//! Which type two values meet in, and which casts Spark adds unasked.
//!
//! With ANSI on, text gives way to the other type, and FLOAT meets an integer in DOUBLE. With ANSI off, text and FLOAT win.

use siltstone_rules::names::same_name;
use siltstone_rules::{Class, DataType, Error, Result, StructField};

use crate::cast::can_assign;
use crate::context::Context;
use crate::time::interval::counts_months;
use crate::values::decimal;

/// The type to which Spark casts two values that it puts in one column.
pub fn common_type(left: &DataType, right: &DataType, context: &Context) -> Option<DataType> {
    use DataType::{Array, Binary, Boolean, Decimal, Double, Float, Interval, Long, Map, Null, String, Struct};
    let common_part = |left: &DataType, right: &DataType| common_part(left, right, context);
    Some(match (left, right) {
        _ if left == right => left.clone(),
        (Null, other) | (other, Null) => other.clone(),
        _ if left.is_string() && right.is_string() => String,
        _ if left.is_integral() && right.is_integral() => wider(left, right),
        (Float, other) | (other, Float) if other.is_integral() && !context.is_ansi() => Float,
        _ if left.is_numeric() && right.is_numeric() => match (decimal::shape(left), decimal::shape(right)) {
            (Some((p1, s1)), Some((p2, s2))) => {
                let scale = s1.max(s2);
                decimal::keeping_whole_digits((p1 - s1).max(p2 - s2) + scale, scale, 0)
            }
            _ => Double,
        },
        _ if is_datetime(left) && is_datetime(right) => wider(left, right),
        (Interval { first: a, last: b }, Interval { first: c, last: d })
            if counts_months(left) == counts_months(right) =>
        {
            Interval { first: *a.min(c), last: *b.max(d) }
        }
        (String, other) | (other, String) => match other {
            _ if other.is_nested() || *other == DataType::CalendarInterval => return None,
            Binary | Boolean if !context.is_ansi() => return None,
            _ if !context.is_ansi() => String,
            _ if other.is_integral() => Long,
            Decimal { .. } | Float => Double,
            Interval { .. } => return None,
            _ => other.clone(),
        },
        (Array { element: a, contains_null: x }, Array { element: b, contains_null: y }) => {
            let (element, gains_nulls) = common_part(a, b)?;
            Array { element: Box::new(element), contains_null: *x || *y || gains_nulls }
        }
        (Map { key: k, value: a, value_contains_null: x }, Map { key: l, value: b, value_contains_null: y }) => {
            let (key, _) = common_part(k, l).filter(|(_, gains_nulls)| !gains_nulls)?;
            let (value, gains_nulls) = common_part(a, b)?;
            Map { key: Box::new(key), value: Box::new(value), value_contains_null: *x || *y || gains_nulls }
        }
        (Struct(a), Struct(b)) if a.fields.len() == b.fields.len() => {
            let field = |(a, b): (&StructField, &StructField)| {
                let (data_type, gains_nulls) =
                    common_part(&a.data_type, &b.data_type).filter(|_| same_name(&a.name, &b.name))?;
                Some(StructField {
                    nullable: a.nullable || b.nullable || gains_nulls,
                    ..StructField::new(&a.name, data_type)
                })
            };
            Struct(a.fields.iter().zip(&b.fields).map(field).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

/// The type in which Spark compares two values. Here text gives way in both modes, though to other types.
pub(crate) fn compared_type(left: &DataType, right: &DataType, context: &Context) -> Option<DataType> {
    match (left, right) {
        _ if context.is_ansi() => common_type(left, right, context),
        (DataType::String, other) | (other, DataType::String) if *other != DataType::Null => match other {
            DataType::Decimal { scale: 1.., .. } => Some(DataType::Double),
            _ => (!other.is_nested() && !is_interval(other)).then(|| other.clone()),
        },
        _ => common_type(left, right, context).filter(|_| !mixes_text(left, right)),
    }
}

/// Whether one has text where the other has another type.
pub(crate) fn mixes_text(left: &DataType, right: &DataType) -> bool {
    match corresponding_parts(left, right) {
        Some(parts) => parts.into_iter().any(|(left, right)| mixes_text(left, right)),
        None => left.is_string() != right.is_string() && ![left, right].contains(&&DataType::Null),
    }
}

/// The elements, the keys and values, or the fields by position of two containers of one kind.
pub(crate) fn corresponding_parts<'a>(
    left: &'a DataType,
    right: &'a DataType,
) -> Option<Vec<(&'a DataType, &'a DataType)>> {
    use DataType::{Array, Map, Struct};
    Some(match (left, right) {
        (Array { element: a, .. }, Array { element: b, .. }) => vec![(a, b)],
        (Map { key: k, value: a, .. }, Map { key: l, value: b, .. }) => vec![(k, l), (a, b)],
        (Struct(a), Struct(b)) if a.fields.len() == b.fields.len() => {
            a.fields.iter().zip(&b.fields).map(|(a, b)| (&a.data_type, &b.data_type)).collect()
        }
        _ => return None,
    })
}

/// The common type of two elements or fields, and whether the cast of either to it is nullable.
fn common_part(left: &DataType, right: &DataType, context: &Context) -> Option<(DataType, bool)> {
    let common = common_type(left, right, context)?;
    let gains_nulls = may_become_null(left, &common) || may_become_null(right, &common);
    Some((common, gains_nulls))
}

/// Whether Spark declares the result of a cast nullable even where its input is not.
pub(crate) fn may_become_null(from: &DataType, to: &DataType) -> bool {
    match (from, to) {
        _ if from == to || from == &DataType::Null => false,
        (DataType::Variant, _) => true,
        (DataType::String, _) => !matches!(to, DataType::Binary),
        (_, DataType::String) => false,
        (DataType::Date, _) => !is_datetime(to),
        (DataType::Boolean, DataType::Decimal { precision, scale }) => precision == scale,
        (_, DataType::Decimal { precision, scale }) => {
            decimal::shape(from).is_none_or(|(p, s)| p - s + u8::from(s > *scale) > precision - scale)
        }
        (DataType::Timestamp, DataType::Byte | DataType::Short | DataType::Integer) => true,
        (DataType::Time { .. }, DataType::Byte | DataType::Short) => true,
        (DataType::Float | DataType::Double, DataType::Timestamp) => true,
        _ => from.is_numeric() && !from.is_integral() && to.is_integral(),
    }
}

pub(crate) fn is_datetime(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Date | DataType::Timestamp | DataType::TimestampNtz)
}

pub(crate) fn is_interval(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Interval { .. } | DataType::CalendarInterval)
}

/// Whether values of the type can be compared and sorted.
pub(crate) fn is_orderable(data_type: &DataType) -> bool {
    !data_type.contains(&|inner| matches!(inner, DataType::Map { .. } | DataType::Variant | DataType::CalendarInterval))
}

/// The later of two integer types, or of two datetime types, in Spark's order of precedence.
fn wider(left: &DataType, right: &DataType) -> DataType {
    let rank = |data_type: &DataType| match data_type {
        DataType::Byte | DataType::Date => 0,
        DataType::Short | DataType::TimestampNtz => 1,
        DataType::Integer => 2,
        _ => 3,
    };
    if rank(left) < rank(right) { right.clone() } else { left.clone() }
}

/// Whether a function that wants `to` takes a value of `from`.
pub(crate) fn casts_implicitly(from: &DataType, to: &DataType, context: &Context) -> bool {
    let reads_text = match context.is_ansi() {
        true => !to.is_nested() && !is_interval(to),
        false => to.is_numeric() || is_datetime(to) || *to == DataType::Binary,
    };
    can_assign(from, to) || (from.is_string() && reads_text)
}

pub(crate) fn common_type_of<'a>(
    types: impl IntoIterator<Item = &'a DataType>,
    user: &str,
    context: &Context,
) -> Result<DataType> {
    let mut types: Vec<_> = types.into_iter().collect();
    if !context.is_ansi() {
        // Text comes first, since it unites types that have nothing else in common.
        types.sort_by_key(|kind| !kind.contains(&DataType::is_string));
    }
    types.into_iter().try_fold(DataType::Null, |common, next| {
        common_type(&common, next, context).ok_or_else(|| {
            Error::new(
                Class::DATATYPE_MISMATCH__DATA_DIFF_TYPES,
                format!("{user} needs values of one type, and got {common} and {next}"),
            )
            .with_help("cast them to one type")
        })
    })
}

#[cfg(test)]
mod tests;
