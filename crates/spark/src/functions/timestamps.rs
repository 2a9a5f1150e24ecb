//! Functions of timestamps: making, parsing, formatting, truncating and moving them.

use siltstone_rules::DataType::{
    self, Boolean, Date, Decimal, Double, Integer, Long, String as Text, Timestamp, TimestampNtz,
};
use siltstone_rules::{Class, Error, Result};

use super::dates::{day_of, on_the_clock, out_of_bounds, start_of};
use super::{Call, Function};
use crate::coercion::is_datetime;
use crate::errors::{bad_parameter, datetime_overflow, not_supported, shortened};
use crate::expression::Typed;
use crate::time::interval::{self, DAY_TO_SECOND, YEAR_TO_MONTH};
use crate::time::pattern::Pattern;
use crate::time::{Civil, DAY, HOUR, MINUTE, SECOND, Zone, add_calendar};
use crate::values::Value;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("current_timestamp")
            .alias("now")
            .planned_by(|call| Typed::literal(call.context().now(), Timestamp)),
        Function::named("localtimestamp")
            .planned_by(|call| Typed::literal(call.zone().to_local(call.context().now()), TimestampNtz)),
        Function::named("date_format").arguments(2..=2).planned_by(|call| format(call.cast(&[Timestamp, Text])?, 1)),
        Function::named("from_unixtime")
            .arguments(1..=2)
            .planned_by(|call| format(call.or_default(1, Typed::string(DEFAULT_PATTERN)).cast(&[Long, Text])?, SECOND)),
        Function::named("to_timestamp")
            .alias("to_timestamp_ltz")
            .arguments(1..=2)
            .planned_by(|call| parse(call, Timestamp)),
        Function::named("to_timestamp_ntz").arguments(1..=2).planned_by(|call| parse(call, TimestampNtz)),
        Function::named("to_date").arguments(1..=2).planned_by(|call| match (call.count(), *call.context()) {
            (1, _) => call.get(0).converted(&Date, call.context()),
            (_, context) => parse(call, Timestamp)?.converted(&Date, &context),
        }),
        Function::named("unix_timestamp").alias("to_unix_timestamp").arguments(0..=2).planned_by(|call| {
            let (builder, maker, now) =
                (call.builder, call.maker.clone(), Typed::literal(call.context().now(), Timestamp)?);
            let instant = parse(call.or_default(0, now).or_default(1, Typed::string(DEFAULT_PATTERN)), Timestamp)?;
            Call { builder, maker, name: "whole seconds", arguments: vec![instant] }
                .by_row(Long, |row| row[0].int() / SECOND)
        }),
        Function::named("unix_seconds").takes([Timestamp]).returns(Long).by_row(|row| row[0].int().div_euclid(SECOND)),
        Function::named("unix_millis").takes([Timestamp]).returns(Long).by_row(|row| row[0].int().div_euclid(1000)),
        Function::named("unix_micros").takes([Timestamp]).returns(Long).by_row(|row| row[0].int()),
        Function::named("timestamp_seconds").arguments(1..=1).planned_by(|call| match call.type_of(0) {
            kind if kind.is_numeric() && !kind.is_integral() => call.get(0).converted(&Timestamp, call.context()),
            _ => call.cast(&[Long])?.try_by_row(Timestamp, |row| checked(row[0].int().checked_mul(SECOND))),
        }),
        Function::named("timestamp_millis")
            .takes([Long])
            .returns(Timestamp)
            .try_by_row(|row| checked(row[0].int().checked_mul(1000))),
        Function::named("timestamp_micros").takes([Long]).returns(Timestamp).by_row(|row| row[0].int()),
        Function::named("from_utc_timestamp")
            .takes([Timestamp, Text])
            .returns(Timestamp)
            .try_by_row(|row| Ok(Zone::parse(row[1].text())?.to_local(row[0].int()).into())),
        Function::named("to_utc_timestamp")
            .takes([Timestamp, Text])
            .returns(Timestamp)
            .try_by_row(|row| Ok(Zone::parse(row[1].text())?.to_instant(row[0].int()).into())),
        Function::named("date_trunc").arguments(2..=2).planned_by(|call| {
            let zone = call.zone();
            call.cast(&[Text, Timestamp])?
                .by_row_or_null(Timestamp, move |row| truncate(row[0].text(), row[1].int(), zone))
        }),
        Function::named("months_between").arguments(2..=3).planned_by(|call| {
            let zone = call.zone();
            let call = call.or_default(2, Typed::literal(true, Boolean)?).cast(&[Timestamp, Timestamp, Boolean])?;
            call.by_row(Double, move |row| months_between(row[0].int(), row[1].int(), row[2].is_true(), zone))
        }),
        Function::named("timestampadd").arguments(3..=3).planned_by(|call| {
            let (call, zone) = on_the_clock(call.cast_one(0, &Text)?.cast_one(1, &Long)?, 2)?;
            let result = call.type_of(2);
            call.try_by_row(result, move |row| checked(add(step(row[0].text())?, row[1].int(), row[2].int(), zone)))
        }),
        Function::named("timestampdiff").arguments(3..=3).planned_by(|call| {
            let zone = call.zone();
            call.cast(&[Text, Timestamp])?.try_by_row(Long, move |row| {
                checked(between(step(row[0].text())?, zone.to_local(row[1].int()), zone.to_local(row[2].int())))
            })
        }),
        Function::named("convert_timezone").arguments(2..=3).planned_by(|mut call| {
            if call.count() == 2 {
                call.arguments.insert(0, Typed::string(&call.zone().to_string()));
            }
            let zones =
                [0, 1].map(|position| call.get(position).value().and_then(|name| Zone::parse(name.text()).ok()));
            call.cast(&[Text, Text, TimestampNtz])?.try_by_row(TimestampNtz, move |row| {
                let zone = |at: usize| zones[at].map_or_else(|| Zone::parse(row[at].text()), Ok);
                Ok(zone(1)?.to_local(zone(0)?.to_instant(row[2].int())).into())
            })
        }),
        Function::named("make_timestamp").arguments(1..=7).planned_by(|call| match call.count() {
            1 => Ok(call.cast(&[Date])?.cast(&[Timestamp])?.get(0)),
            6.. => make(call, Timestamp),
            _ => Err(not_supported("make_timestamp of a date and a TIME").with_help("give it the six numbers")),
        }),
        Function::named("make_timestamp_ltz").arguments(6..=7).planned_by(|call| make(call, Timestamp)),
        Function::named("make_timestamp_ntz").arguments(6..=6).planned_by(|call| make(call, TimestampNtz)),
        Function::named("make_ym_interval")
            .takes([Integer])
            .arguments(0..=2)
            .returns(YEAR_TO_MONTH)
            .try_by_row(|row| checked(sum(row, &[12, 1]).filter(|months| i32::try_from(*months).is_ok()))),
        Function::named("make_dt_interval")
            .takes([Integer, Integer, Integer, FRACTIONAL])
            .arguments(0..=4)
            .returns(DAY_TO_SECOND)
            .try_by_row(|row| checked(sum(row, &[DAY, HOUR, MINUTE, 1]))),
        Function::named("make_interval")
            .takes([Integer, Integer, Integer, Integer, Integer, Integer, FRACTIONAL])
            .arguments(0..=7)
            .returns(DataType::CalendarInterval)
            .try_by_row(|row| {
                let span = || {
                    interval::calendar(
                        sum(row, &[12, 1])?,
                        sum(row, &[0, 0, 7, 1])?,
                        sum(row, &[0, 0, 0, 0, HOUR, MINUTE, 1])?,
                    )
                };
                span().ok_or_else(datetime_overflow)
            }),
    ]
}

const DEFAULT_PATTERN: &str = "yyyy-MM-dd HH:mm:ss";
/// Seconds, whose unscaled value is microseconds.
const FRACTIONAL: DataType = Decimal { precision: 18, scale: 6 };

fn checked(value: Option<i64>) -> Result<Value> {
    value.map(Value::Int).ok_or_else(datetime_overflow)
}

fn sum(values: &[Value], weights: &[i64]) -> Option<i64> {
    values
        .iter()
        .zip(weights)
        .map(|(value, weight)| value.unscaled() * i128::from(*weight))
        .sum::<i128>()
        .try_into()
        .ok()
}

/// A function that uses the pattern in the second argument, which is checked once if it is a constant.
fn with_pattern(
    call: Call,
    result: DataType,
    check: fn(&str) -> Result<Pattern>,
    body: impl Fn(&Pattern, &[Value]) -> Result<Value> + Send + Sync + 'static,
) -> Result<Typed> {
    let known =
        call.get(1).value().filter(|pattern| !pattern.is_null()).map(|pattern| check(pattern.text())).transpose()?;
    call.try_by_row(result, move |row| match &known {
        Some(pattern) => body(pattern, row),
        None => body(&check(row[1].text())?, row),
    })
}

fn format(call: Call, unit: i64) -> Result<Typed> {
    let zone = call.zone();
    with_pattern(call, Text, Pattern::new, move |pattern, row| {
        Ok(pattern.format(checked(row[0].int().checked_mul(unit))?.int(), zone).into())
    })
}

fn parse(call: Call, result: DataType) -> Result<Typed> {
    if call.count() == 1 || is_datetime(&call.type_of(0)) {
        return call.get(0).converted(&result, call.context());
    }
    let (session_zone, is_local) = (call.zone(), result == TimestampNtz);
    let parsed = with_pattern(call.cast(&[Text])?, result, Pattern::for_parsing, move |pattern, row| {
        match pattern.parse(row[0].text()) {
            Some((local, _)) if is_local => Ok(local.into()),
            Some((local, zone)) => Ok(zone.unwrap_or(session_zone).to_instant(local).into()),
            None => {
                let message = format!("'{}' does not fit the pattern '{}'", shortened(row[0].text()), row[1].text());
                Err(Error::new(Class::CANNOT_PARSE_TIMESTAMP, message)
                    .with_help("try_to_timestamp gives NULL for such a value"))
            }
        }
    });
    Ok(parsed?.nullable_if(true))
}

fn truncate(unit: &str, instant: i64, zone: Zone) -> Option<i64> {
    let within_day = |size: i64| zone.change_local(instant, |local| Some(local - local.rem_euclid(size)));
    match unit.to_lowercase().as_str() {
        "microsecond" => Some(instant),
        "millisecond" => within_day(1000),
        "second" => within_day(SECOND),
        "minute" => within_day(MINUTE),
        "hour" => within_day(HOUR),
        "day" | "dd" => within_day(DAY),
        _ => Some(zone.to_instant(start_of(unit, zone.to_local(instant).div_euclid(DAY))?.checked_mul(DAY)?)),
    }
}

/// Whole months between like days, and otherwise a month counts as 31 days.
fn months_between(end: i64, start: i64, rounded: bool, zone: Zone) -> f64 {
    let day = |instant: i64| zone.to_local(instant).div_euclid(DAY);
    let since_midnight =
        |instant: i64| instant.saturating_sub(zone.to_instant(day(instant).saturating_mul(DAY))) / SECOND;
    let (last, first) = (Civil::of(day(end)), Civil::of(day(start)));
    let months = (last.months_since_year_zero() - first.months_since_year_zero()) as f64;
    if last.day == first.day || (last.day == last.month_length() && first.day == first.month_length()) {
        return months;
    }
    let seconds = (last.day - first.day) * (DAY / SECOND) + since_midnight(end) - since_midnight(start);
    let exact = months + seconds as f64 / (31 * DAY / SECOND) as f64;
    if rounded { (exact * 1e8 + 0.5).floor() / 1e8 } else { exact }
}

#[derive(Clone, Copy)]
enum TimeUnit {
    Months(i64),
    Micros(i64),
}

fn step(unit: &str) -> Result<TimeUnit> {
    Ok(match unit.to_lowercase().as_str() {
        "year" => TimeUnit::Months(12),
        "quarter" => TimeUnit::Months(3),
        "month" => TimeUnit::Months(1),
        "week" => TimeUnit::Micros(7 * DAY),
        "day" | "dayofyear" => TimeUnit::Micros(DAY),
        "hour" => TimeUnit::Micros(HOUR),
        "minute" => TimeUnit::Micros(MINUTE),
        "second" => TimeUnit::Micros(SECOND),
        "millisecond" => TimeUnit::Micros(1000),
        "microsecond" => TimeUnit::Micros(1),
        _ => return Err(bad_parameter("the unit", format!("there is none called {unit}"))),
    })
}

fn add(step: TimeUnit, count: i64, instant: i64, zone: Zone) -> Option<i64> {
    let (months, micros) = match step {
        TimeUnit::Months(size) => (count.checked_mul(size)?, 0),
        // Unlike an interval of 24 hours, these count the time that passes, whatever the clock does.
        TimeUnit::Micros(size) if size < DAY => return instant.checked_add(count.checked_mul(size)?),
        TimeUnit::Micros(size) => (0, count.checked_mul(size)?),
    };
    zone.change_local(instant, |local| add_calendar(local, months, micros / DAY))
}

/// The whole steps between two wall-clock times.
fn between(step: TimeUnit, start: i64, end: i64) -> Option<i64> {
    let place = |local: i64| {
        let civil = Civil::of(local.div_euclid(DAY));
        i128::from(civil.months_since_year_zero() * 32 + civil.day) * i128::from(DAY)
            + i128::from(local.rem_euclid(DAY))
    };
    match step {
        TimeUnit::Micros(size) => Some(end.checked_sub(start)? / size),
        TimeUnit::Months(size) => ((place(end) - place(start)) / i128::from(32 * DAY * size)).try_into().ok(),
    }
}

fn make(call: Call, result: DataType) -> Result<Typed> {
    let session_zone = if result == Timestamp { call.zone() } else { Zone::UTC };
    call.cast(&[Integer, Integer, Integer, Integer, Integer, FRACTIONAL, Text])?.try_by_row(result, move |row| {
        if !(0..24).contains(&row[3].int())
            || !(0..60).contains(&row[4].int())
            || !(0..=i128::from(MINUTE)).contains(&row[5].unscaled())
        {
            return Err(out_of_bounds("the hour, the minute or the second is out of range".to_owned()));
        }
        let zone = row.get(6).map_or(Ok(session_zone), |name| Zone::parse(name.text()))?;
        let local = day_of(row)?
            .checked_mul(DAY)
            .and_then(|midnight| midnight.checked_add(sum(&row[3..6], &[HOUR, MINUTE, 1])?));
        checked(local.map(|local| zone.to_instant(local)))
    })
}
