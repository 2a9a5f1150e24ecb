//! Functions that make a TIME, or take one.

use siltstone_rules::DataType::{self, Date, Decimal, Integer, Long, String as Text, Timestamp, TimestampNtz};
use siltstone_rules::types::MAX_TIME_PRECISION;
use siltstone_rules::{Class, Error, Result};

use super::call::RowsKernel;
use super::dates::out_of_bounds;
use super::rows::Prepared;
use super::timestamps::checked;
use super::{Call, Function, wrong_count};
use crate::errors::{bad_parameter, shortened};
use crate::expression::Typed;
use crate::time::pattern::Pattern;
use crate::time::time_of_day::{self, NANOS_IN_MICRO, NANOS_IN_SECOND, truncated, within_day};
use crate::time::{DAY, HOUR, MINUTE, SECOND, Zone};
use crate::values::Value;
use crate::values::decimal::{self, Rounding};
use crate::values::unscaled::rescaled;

const TIME: DataType = DataType::TIME;
const MILLISECOND: i64 = 1000;

pub(super) fn functions() -> Vec<Function> {
    let of_one = |name| Function::named(name).arguments(1..=1);
    vec![
        Function::named("current_time").takes([Integer]).arguments(0..=1).planned_by(current_time),
        Function::named("make_time")
            .takes([Integer, Integer, Decimal { precision: 16, scale: 6 }])
            .returns(TIME)
            .fallible(|rows| rows.try_map(|(hour, minute, micros): (i64, i64, i64)| of_fields(hour, minute, micros))),
        Function::named("to_time").alias("try_to_time").arguments(1..=2).planned_by(to_time),
        Function::named("time_diff").arguments(3..=3).planned_by(|call| {
            with_time(with_time(call.cast_one(0, &Text)?, 1)?, 2)?.fallible(Long, |rows| {
                let mut units = Prepared::by(|name| nanos_in(name, "time_diff"));
                rows.try_map(|(unit, start, end): (&str, i64, i64)| Ok((end - start) / *units.get(unit)?))
            })
        }),
        Function::named("time_trunc").arguments(2..=2).planned_by(|call| {
            let call = with_time(call.cast_one(0, &Text)?, 1)?;
            let result = call.type_of(1);
            call.fallible(result, |rows| {
                let mut units = Prepared::by(|name| nanos_in(name, "time_trunc"));
                rows.try_map(|(unit, time): (&str, i64)| Ok(time - time % *units.get(unit)?))
            })
        }),
        of_one("time_from_seconds").planned_by(from_seconds),
        of_one("time_from_millis").planned_by(|call| from_count(call, MILLISECOND)),
        of_one("time_from_micros").planned_by(|call| from_count(call, 1)),
        of_one("time_to_seconds").planned_by(|call| to_count(call, Decimal { precision: 14, scale: 6 }, 1)),
        of_one("time_to_millis").planned_by(|call| to_count(call, Long, MILLISECOND)),
        of_one("time_to_micros").planned_by(|call| to_count(call, Long, 1)),
    ]
}

/// `make_timestamp` and its kin, of a date that a TIME and a zone may follow.
pub(super) fn timestamp_on_date(call: Call, result: DataType) -> Result<Typed> {
    let (usual_zone, most) = if result == Timestamp { (call.zone(), 3) } else { (Zone::UTC, 2) };
    if call.count() > most {
        let message = format!("{} takes a date and a TIME, or six numbers, and got {}", call.name, call.count());
        return Err(wrong_count(format!("{message} arguments")));
    }
    if !matches!(call.type_of(0), Date | DataType::Null) {
        return Err(call.unexpected(0, Date));
    }
    call.ensure_text(2)?;
    let call = call.or_default(1, Typed::literal(0_i64, TIME)?).or_default(2, Typed::string(&usual_zone.to_string()));
    let call = with_time(call, 1)?.cast_one(0, &Date)?.cast_one(2, &Text)?;
    let is_local = result == TimestampNtz;
    unless_tried(call, &[Class::DATETIME_OVERFLOW], result, move |rows| {
        let mut zones = Prepared::by(Zone::parse);
        rows.try_map(|(days, time, zone): (i64, i64, &str)| {
            let local = checked(days.checked_mul(DAY).and_then(|start| start.checked_add(time / NANOS_IN_MICRO)))?;
            Ok(if is_local { local } else { zones.get(zone)?.to_instant(local) })
        })
    })
}

/// Spark reads no text as a TIME for a function.
fn with_time(call: Call, position: usize) -> Result<Call> {
    match call.type_of(position) {
        DataType::Time { .. } => Ok(call),
        DataType::Null => call.cast_one(position, &TIME),
        _ => Err(call.unexpected(position, "a TIME")),
    }
}

/// These errors give NULL under a name that starts with `try_`. ANSI off does not make them do so.
fn unless_tried(call: Call, errors: &'static [Class], result: DataType, kernel: impl RowsKernel) -> Result<Typed> {
    if call.name.starts_with("try_") { call.lenient(errors, result, kernel) } else { call.fallible(result, kernel) }
}

fn current_time(call: Call) -> Result<Typed> {
    let digits = if call.count() == 0 { MAX_TIME_PRECISION.into() } else { call.required_constant(0)?.int() };
    let precision = u8::try_from(digits).ok().filter(|digits| *digits <= MAX_TIME_PRECISION).ok_or_else(|| {
        let message = format!("the precision of current_time is from 0 to {MAX_TIME_PRECISION}, not {digits}");
        Error::new(Class::DATATYPE_MISMATCH__VALUE_OUT_OF_RANGE, message)
    })?;
    let clock = call.zone().to_local(call.context().now()).rem_euclid(DAY);
    Typed::literal(truncated(clock * NANOS_IN_MICRO, precision), DataType::Time { precision })
}

fn of_fields(hour: i64, minute: i64, micros: i64) -> Result<i64> {
    if (0..24).contains(&hour) && (0..60).contains(&minute) && (0..MINUTE).contains(&micros) {
        return Ok((hour * HOUR + minute * MINUTE + micros) * NANOS_IN_MICRO);
    }
    Err(out_of_bounds(format!("there is no time {hour}:{minute}:{}", micros as f64 / SECOND as f64)))
}

fn to_time(call: Call) -> Result<Typed> {
    const UNREADABLE: &[Class] = &[
        Class::CANNOT_PARSE_TIME,
        Class::INVALID_DATETIME_PATTERN,
        Class::INCONSISTENT_BEHAVIOR_CROSS_VERSION__DATETIME_WEEK_BASED_PATTERN,
    ];
    call.ensure_text(0).and_then(|()| call.ensure_text(1))?;
    let unreadable = |text: &str, form: &str| {
        Error::new(Class::CANNOT_PARSE_TIME, format!("'{}' is no time of the form {form}", shortened(text)))
            .with_help("correct the text or the pattern, or use try_to_time to get NULL for it")
    };
    let has_pattern = call.count() == 2;
    unless_tried(call.cast(&[Text])?, UNREADABLE, TIME, move |rows| {
        if !has_pattern {
            return rows.try_map(|text: &str| time_of_day::parse(text).ok_or_else(|| unreadable(text, "HH:mm:ss")));
        }
        let mut patterns = Prepared::by(Pattern::for_parsing);
        rows.try_map(|(text, pattern): (&str, &str)| {
            patterns.get(pattern)?.parse_time_of_day(text).ok_or_else(|| unreadable(text, &shortened(pattern)))
        })
    })
}

fn nanos_in(unit: &str, function: &str) -> Result<i64> {
    let micros = match unit.to_lowercase().as_str() {
        "hour" => HOUR,
        "minute" => MINUTE,
        "second" => SECOND,
        "millisecond" => MILLISECOND,
        "microsecond" => 1,
        _ => {
            return Err(bad_parameter(function, format!("a TIME has no unit '{}'", shortened(unit)))
                .with_help("use HOUR, MINUTE, SECOND, MILLISECOND or MICROSECOND"));
        }
    };
    Ok(micros * NANOS_IN_MICRO)
}

fn since_midnight(nanos: Option<i128>) -> Result<i64> {
    nanos
        .and_then(within_day)
        .ok_or_else(|| out_of_bounds("the time since midnight must be at least 0, and less than 24 hours".to_owned()))
}

fn from_seconds(call: Call) -> Result<Typed> {
    let given = call.type_of(0);
    if given.is_integral() || given == DataType::Null {
        return from_count(call, SECOND);
    }
    if !given.is_numeric() {
        return Err(call.unexpected(0, "a number"));
    }
    let scale = i32::from(decimal::scale_of(&given));
    call.try_by_row(TIME, move |v| {
        let nanos = match v[0] {
            Value::Float(seconds) => seconds.is_finite().then(|| (seconds * NANOS_IN_SECOND as f64).round() as i128),
            _ => rescaled(v[0].unscaled(), 9 - scale, Rounding::Down),
        };
        since_midnight(nanos).map(|nanos| Value::Int(truncated(nanos, MAX_TIME_PRECISION)))
    })
}

/// From a count of units of so many microseconds.
fn from_count(call: Call, unit: i64) -> Result<Typed> {
    if !call.type_of(0).is_integral() && call.type_of(0) != DataType::Null {
        return Err(call.unexpected(0, "an integer"));
    }
    call.cast(&[Long])?.fallible(TIME, move |rows| {
        rows.try_map(|count: i64| since_midnight(Some(i128::from(count) * i128::from(unit * NANOS_IN_MICRO))))
    })
}

/// To a count of units of so many microseconds.
fn to_count(call: Call, result: DataType, unit: i64) -> Result<Typed> {
    with_time(call, 0)?.infallible(result, move |rows| rows.map(|time: i64| time / (unit * NANOS_IN_MICRO)))
}
