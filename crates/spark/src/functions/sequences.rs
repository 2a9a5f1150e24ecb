//! `sequence`, of integers, dates or timestamps.

use arrow::array::ArrayRef;
use siltstone_rules::DataType::{self, Date, Timestamp};
use siltstone_rules::{Class, Error, Result};

use super::arrays::{bounded, list};
use super::rows::{Lists, Place, Rows};
use super::{Call, Function};
use crate::coercion::{common_type, is_datetime, is_interval};
use crate::errors::bad_parameter;
use crate::expression::Typed;
use crate::time::interval::counts_months;
use crate::time::{DAY, Zone, add_calendar};
use crate::values::{Reader, Value};

pub(super) fn functions() -> Vec<Function> {
    vec![Function::named("sequence").arguments(2..=3).planned_by(|call| {
        let has_time_step = call.count() == 2 || is_interval(&call.type_of(2));
        match common_type(&call.type_of(0), &call.type_of(1), call.context()) {
            Some(kind) if is_datetime(&kind) && has_time_step => of_times(call, kind),
            _ => match call.unified() {
                Ok((call, kind)) if kind.is_integral() => call.fallible(list(kind, false), of_integers),
                _ => {
                    let message = "sequence takes integers, or two dates or timestamps and an interval";
                    Err(Error::new(Class::DATATYPE_MISMATCH__SEQUENCE_WRONG_INPUT_TYPES, message))
                }
            },
        }
    })]
}

/// How many values there are, counting both ends.
fn count(span: i128, step: i128) -> Result<usize> {
    if span != 0 && span.signum() != step.signum() {
        return Err(bad_parameter("sequence", "the step leads away from the end"));
    }
    bounded(span.checked_div(step).unwrap_or(0) + 1)
}

fn of_integers(rows: Rows) -> Result<ArrayRef> {
    let push = |out: &mut Lists<Vec<i64>>, start: i64, end: i64, step: i64| {
        let count = count(i128::from(end) - i128::from(start), step.into())? as i64;
        out.extend((0..count).map(|at| start.wrapping_add(at.wrapping_mul(step))))
    };
    match rows.inputs.len() {
        2 => rows
            .lists(Vec::new(), |out, (start, end): (i64, i64)| push(out, start, end, if end < start { -1 } else { 1 })),
        _ => rows.lists(Vec::new(), |out, (start, end, step)| push(out, start, end, step)),
    }
}

/// Each value is a multiple of the step after the start, so that a short month does not shorten the later ones.
fn of_times(call: Call, kind: DataType) -> Result<Typed> {
    let (unit, zone) = (if kind == Date { DAY } else { 1 }, if kind == Timestamp { call.zone() } else { Zone::UTC });
    let by_months = counts_months(&call.type_of(2));
    let push = move |out: &mut Lists<Vec<i64>>, start: i64, end: i64, step: Option<&Value>| {
        let (start, end) = (start.saturating_mul(unit), end.saturating_mul(unit));
        let (months, days, micros) = match step {
            None => (0, if end < start { -1 } else { 1 }, 0),
            Some(Value::Calendar(step)) => (step.months.into(), step.days.into(), step.nanoseconds / 1000),
            Some(step) if by_months => (step.int(), 0, 0),
            Some(step) => (0, step.int() / DAY, step.int() % DAY),
        };
        if unit == DAY && months == 0 && days == 0 {
            return Err(bad_parameter("sequence", "the step between dates must be at least a day"));
        }
        let shortest = (i128::from(months) * 28 + i128::from(days)) * i128::from(DAY) + i128::from(micros);
        // A change of the clock can make room for one more.
        let most = count(i128::from(end) - i128::from(start), shortest)? + usize::from(start != end);
        let moved = (0..most as i64).map_while(|times| {
            let by_calendar = |local| add_calendar(local, months.checked_mul(times)?, days.checked_mul(times)?);
            zone.change_local(start, by_calendar)?.checked_add(micros.checked_mul(times)?)
        });
        let within = moved.take_while(|time| if shortest < 0 { *time >= end } else { *time <= end });
        out.extend(within.map(|time| time.div_euclid(unit)))
    };
    call.cast_one(0, &kind)?.cast_one(1, &kind)?.fallible(list(kind, false), move |rows| {
        let Some(steps) = rows.inputs.get(2) else {
            return rows.lists(Vec::new(), |out, (start, end)| push(out, start, end, None));
        };
        let steps = Reader::new(&steps.array)?;
        rows.fill(Lists::of(Vec::new()), |out, (start, end, step): (i64, i64, Option<Place>)| match step {
            Some(Place(at)) => push(out, start, end, Some(&steps.get(at))).map(|()| true),
            None => Ok(false),
        })
    })
}
