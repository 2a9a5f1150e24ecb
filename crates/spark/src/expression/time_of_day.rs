//! Arithmetic on a TIME, which never passes midnight.

use siltstone_rules::{Class, DataType, Error, IntervalUnit, Result};

use super::Typed;
use super::arithmetic::Operation::{self, Add, Subtract};
use super::arithmetic::Overflow;
use super::kernel::row_by_row;
use super::maker::Maker;
use crate::context::Context;
use crate::errors::overflow;
use crate::time::interval::{self, DAY_TO_SECOND};
use crate::time::time_of_day::{self, NANOS_IN_MICRO, truncated, within_day};
use crate::values::Value;

const HOUR_TO_SECOND: DataType = DataType::Interval { first: IntervalUnit::Hour, last: IntervalUnit::Second };

/// One of the operands is a TIME.
pub(super) fn apply(
    operation: Operation,
    on_overflow: Overflow,
    left: Typed,
    right: Typed,
    context: &Context,
) -> Result<Typed> {
    use DataType::{Interval, Null, String, Time};
    let maker = Maker::Arithmetic(operation, on_overflow, *context);
    let can_be_time = |kind: &DataType| matches!(kind, Time { .. } | Null) || (*kind == String && context.is_ansi());
    match (operation, &left.data_type.clone(), &right.data_type.clone()) {
        (Add, Interval { .. } | Null, Time { .. }) => apply(Add, on_overflow, right, left, context),
        (Add, Time { .. }, Null) => apply(Add, on_overflow, left, right.converted(&DAY_TO_SECOND, context)?, context),
        (Add | Subtract, time @ Time { .. }, Interval { first, last }) if *first >= IntervalUnit::Day => {
            let result = if *last == IntervalUnit::Second { DataType::TIME } else { time.clone() };
            let precision = result.time_precision().unwrap_or_default();
            Ok(row_by_row(operation.symbol(), maker, vec![left, right], result, move |v| {
                moved(v[0].int(), operation, v[1].int()).map(|nanos| Value::Int(truncated(nanos, precision)))
            }))
        }
        (Subtract, a, b) if can_be_time(a) && can_be_time(b) => {
            let as_time = |side: Typed| match side.data_type {
                Time { .. } => Ok(side),
                _ => side.converted(&DataType::TIME, context),
            };
            Ok(row_by_row(operation.symbol(), maker, vec![as_time(left)?, as_time(right)?], HOUR_TO_SECOND, |v| {
                Ok(Value::Int((v[0].int() - v[1].int()) / NANOS_IN_MICRO))
            }))
        }
        (_, a, b) => Err(operation.unfit(a, b)),
    }
}

fn moved(time: i64, operation: Operation, micros: i64) -> Result<i64> {
    let nanos = i128::from(micros.checked_mul(NANOS_IN_MICRO).ok_or_else(|| overflow("a TIME's change"))?);
    within_day(i128::from(time) + if operation == Subtract { -nanos } else { nanos }).ok_or_else(|| {
        let span = interval::text(micros, IntervalUnit::Day, IntervalUnit::Second);
        let message = format!("{} {} {span} lies outside the day", time_of_day::text(time), operation.symbol());
        Error::new(Class::DATETIME_OVERFLOW, message)
            .with_help("try_add and try_subtract give NULL for it, and a timestamp can pass midnight")
    })
}
