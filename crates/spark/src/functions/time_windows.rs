//! The windows of time that a timestamp lies in.

use siltstone_rules::DataType::{self, Timestamp, TimestampNtz};
use siltstone_rules::{Class, Error, Result, StructField, StructType};

use super::aggregates::out_of_range;
use super::{Call, Function};
use crate::errors::{datetime_overflow, not_supported, result_too_large};
use crate::expression::Typed;
use crate::expression::arithmetic::Operation;
use crate::time::interval::{DAY_TO_SECOND, Spelled, counts_months};
use crate::time::{Civil, DAY, Zone, add_calendar};
use crate::values::Value;

/// How many windows one timestamp may lie in.
const MOST_OVERLAPPING: i64 = 100_000;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("#windows").arguments(2..=4).planned_by(|call| windows(Call { name: "window", ..call })),
        // The analyzer computes it, since it needs the other keys of GROUP BY.
        Function::named("session_window")
            .arguments(2..=2)
            .planned_by(|_| Err(not_supported("session_window outside GROUP BY"))),
        Function::named("time_bucket").arguments(2..=3).planned_by(time_bucket),
        Function::named("window_time").arguments(1..=1).planned_by(|call| {
            if ![Timestamp, TimestampNtz].iter().any(|kind| call.type_of(0).same_type(&bounds(kind))) {
                return Err(call.unexpected(0, "a result of window"));
            }
            Operation::Subtract.apply(call.get(0).field("end")?, Typed::literal(1_i64, DAY_TO_SECOND)?, call.context())
        }),
    ]
}

fn bounds(kind: &DataType) -> DataType {
    DataType::Struct(StructType::new(["start", "end"].map(|name| StructField::new(name, kind.clone()))))
}

/// In microseconds, from those or from a text such as `5 minutes`.
fn duration(call: &Call, position: usize) -> Result<i64> {
    match call.required_constant(position)? {
        Value::Int(micros) if call.type_of(position).is_integral() => Ok(micros),
        Value::Text(text) => {
            let unreadable =
                || Error::new(Class::CANNOT_PARSE_INTERVAL, format!("'{text}' is no duration such as '5 minutes'"));
            match Spelled::parse(&text).ok_or_else(unreadable)?.to_interval() {
                Some((micros, kind)) if !counts_months(&kind) => Ok(micros.int()),
                _ => Err(not_supported("a window of months or years").with_help("group by date_trunc")),
            }
        }
        _ => Err(call.unexpected(position, "a text such as '5 minutes'")),
    }
}

/// The rows of `window`, latest first. Windows count from 1970 in UTC, whatever the session's zone.
fn windows(mut call: Call) -> Result<Typed> {
    if call.type_of(0).as_struct().is_some() {
        call.arguments[0] = call.apply("window_time", vec![call.get(0)])?;
    }
    let kind = if call.type_of(0) == TimestampNtz { TimestampNtz } else { Timestamp };
    let given = |position, usual| if position < call.count() { duration(&call, position) } else { Ok(usual) };
    let length = duration(&call, 1)?;
    let (slide, offset) = (given(2, length)?, given(3, 0)?);
    if length <= 0 || slide <= 0 {
        return Err(out_of_range("a window's length and slide must be more than 0".to_owned()));
    }
    if slide > length || offset.unsigned_abs() >= slide.unsigned_abs() {
        let message = "a window's slide cannot exceed its length, and its start must be less than its slide";
        return Err(Error::new(Class::DATATYPE_MISMATCH__PARAMETER_CONSTRAINT_VIOLATION, message));
    }
    if length / slide > MOST_OVERLAPPING {
        return Err(result_too_large());
    }
    let row = DataType::Struct(StructType::new([StructField::new("window", bounds(&kind)).not_null()]));
    call.cast_one(0, &kind)?.try_by_row(DataType::array(row), move |row| {
        let (time, length, slide) = (row[0].unscaled(), i128::from(length), i128::from(slide));
        let latest = time - (time - i128::from(offset)).rem_euclid(slide);
        let starts = (0..).map(|back| latest - back * slide).take_while(|start| start + length > time);
        let moment = |micros| Value::integer(micros, &Timestamp).ok_or_else(datetime_overflow);
        starts.map(|start| Ok(Value::List(vec![Value::pair(moment(start)?, moment(start + length)?)]))).collect()
    })
}

/// Months and whole days follow the session's clocks, and shorter buckets the time that passes.
fn time_bucket(call: Call) -> Result<Typed> {
    if !matches!(call.type_of(0), DataType::Interval { .. } | DataType::Null) {
        return Err(call.unexpected(0, "an INTERVAL"));
    }
    let (kind, zone) =
        if call.type_of(1) == TimestampNtz { (TimestampNtz, Zone::UTC) } else { (Timestamp, call.zone()) };
    let call =
        call.or_default(2, Typed::literal(zone.to_instant(0), kind.clone())?).cast_one(1, &kind)?.cast_one(2, &kind)?;
    let (is_months, size, origin) = (counts_months(&call.type_of(0)), call.constant(0)?, call.constant(2)?.int());
    if !size.is_null() && size.int() <= 0 {
        return Err(out_of_range("the size of a bucket must be more than 0".to_owned()));
    }
    let size = size.int();
    let start_of = move |bucket: i64| match size.checked_mul(bucket)? {
        months if is_months => zone.change_local(origin, |local| add_calendar(local, months, 0)),
        micros if size < DAY => origin.checked_add(micros),
        micros => zone.change_local(origin, |local| add_calendar(local, 0, micros / DAY))?.checked_add(micros % DAY),
    };
    call.try_by_row(kind, move |row| {
        let month = |time| Civil::of(zone.to_local(time).div_euclid(DAY)).months_since_year_zero();
        let time = row[1].int();
        let distance = if is_months { Some(month(time) - month(origin)) } else { time.checked_sub(origin) };
        // A change of the clocks, or the day within its month, puts the guess off by one at most.
        let guess = distance.ok_or_else(datetime_overflow)?.div_euclid(size);
        let mut starts = [1, 0, -1].into_iter().filter_map(|step| start_of(guess.checked_add(step)?));
        starts.find(|start| *start <= time).map(Value::Int).ok_or_else(datetime_overflow)
    })
}
