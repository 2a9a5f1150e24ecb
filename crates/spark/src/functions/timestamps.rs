//! Functions of timestamps: making, parsing, formatting, truncating and moving them.

use siltstone_rules::DataType::{
    self, Boolean, Date, Decimal, Double, Integer, Long, String as Text, Timestamp, TimestampNtz,
};
use siltstone_rules::{Class, Error, Result};

use super::dates::{day_of, on_the_clock, out_of_bounds, start_of};
use super::{Call, Entry};
use crate::coercion::is_datetime;
use crate::errors::{bad_parameter, datetime_overflow, shortened};
use crate::time::interval::{self, DAY_TO_SECOND, YEAR_TO_MONTH};
use crate::time::pattern::Pattern;
use crate::time::{Civil, DAY, HOUR, MINUTE, SECOND, Zone, add_calendar};
use crate::typed::Typed;
use crate::values::Value;

pub(super) const FUNCTIONS: &[Entry] = &[
    ("current_timestamp now", 0, 0, |c| Typed::literal(c.context().now(), Timestamp)),
    ("localtimestamp", 0, 0, |c| Typed::literal(c.zone().to_local(c.context().now()), TimestampNtz)),
    ("date_format", 2, 2, |c| format(c.cast(&[Timestamp, Text])?, 1)),
    ("from_unixtime", 1, 2, |c| format(c.or_default(1, Typed::string(DEFAULT_PATTERN)).cast(&[Long, Text])?, SECOND)),
    ("to_timestamp to_timestamp_ltz", 1, 2, |c| parse(c, Timestamp)),
    ("to_timestamp_ntz", 1, 2, |c| parse(c, TimestampNtz)),
    ("to_date", 1, 2, |c| match (c.count(), c.binder) {
        (1, _) => c.get(0).converted(&Date, c.context()),
        (_, binder) => parse(c, Timestamp)?.converted(&Date, binder.context()),
    }),
    ("unix_timestamp to_unix_timestamp", 0, 2, |c| {
        let (binder, now) = (c.binder, Typed::literal(c.context().now(), Timestamp)?);
        let instant = parse(c.or_default(0, now).or_default(1, Typed::string(DEFAULT_PATTERN)), Timestamp)?;
        Call { binder, name: "whole seconds", arguments: vec![instant] }.total(Long, |v| v[0].int() / SECOND)
    }),
    ("unix_seconds", 1, 1, |c| c.cast(&[Timestamp])?.total(Long, |v| v[0].int().div_euclid(SECOND))),
    ("unix_millis", 1, 1, |c| c.cast(&[Timestamp])?.total(Long, |v| v[0].int().div_euclid(1000))),
    ("unix_micros", 1, 1, |c| c.cast(&[Timestamp])?.total(Long, |v| v[0].int())),
    ("timestamp_seconds", 1, 1, |c| match c.type_of(0) {
        kind if kind.is_numeric() && !kind.is_integral() => c.get(0).converted(&Timestamp, c.context()),
        _ => c.cast(&[Long])?.fallible(Timestamp, |v| checked(v[0].int().checked_mul(SECOND))),
    }),
    ("timestamp_millis", 1, 1, |c| c.cast(&[Long])?.fallible(Timestamp, |v| checked(v[0].int().checked_mul(1000)))),
    ("timestamp_micros", 1, 1, |c| c.cast(&[Long])?.total(Timestamp, |v| v[0].int())),
    ("from_utc_timestamp", 2, 2, |c| {
        c.cast(&[Timestamp, Text])?.fallible(Timestamp, |v| Ok(Zone::parse(v[1].text())?.to_local(v[0].int()).into()))
    }),
    ("to_utc_timestamp", 2, 2, |c| {
        c.cast(&[Timestamp, Text])?.fallible(Timestamp, |v| Ok(Zone::parse(v[1].text())?.to_instant(v[0].int()).into()))
    }),
    ("date_trunc", 2, 2, |c| {
        let zone = c.zone();
        c.cast(&[Text, Timestamp])?.partial(Timestamp, move |v| truncate(v[0].text(), v[1].int(), zone))
    }),
    ("months_between", 2, 3, |c| {
        let zone = c.zone();
        let c = c.or_default(2, Typed::literal(true, Boolean)?).cast(&[Timestamp, Timestamp, Boolean])?;
        c.total(Double, move |v| months_between(v[0].int(), v[1].int(), v[2].is_true(), zone))
    }),
    ("timestampadd", 3, 3, |c| {
        let (c, zone) = on_the_clock(c.cast_one(0, &Text)?.cast_one(1, &Long)?, 2)?;
        let result = c.type_of(2);
        c.fallible(result, move |v| checked(add(step(v[0].text())?, v[1].int(), v[2].int(), zone)))
    }),
    ("timestampdiff", 3, 3, |c| {
        let zone = c.zone();
        c.cast(&[Text, Timestamp])?.fallible(Long, move |v| {
            checked(between(step(v[0].text())?, zone.to_local(v[1].int()), zone.to_local(v[2].int())))
        })
    }),
    ("make_timestamp make_timestamp_ltz", 6, 7, |c| make(c, Timestamp)),
    ("make_timestamp_ntz", 6, 6, |c| make(c, TimestampNtz)),
    ("make_ym_interval", 0, 2, |c| {
        c.cast(&[Integer])?
            .fallible(YEAR_TO_MONTH, |v| checked(sum(v, &[12, 1]).filter(|months| i32::try_from(*months).is_ok())))
    }),
    ("make_dt_interval", 0, 4, |c| {
        c.cast(&[Integer, Integer, Integer, FRACTIONAL])?
            .fallible(DAY_TO_SECOND, |v| checked(sum(v, &[DAY, HOUR, MINUTE, 1])))
    }),
    ("make_interval", 0, 7, |c| {
        c.cast(&[Integer, Integer, Integer, Integer, Integer, Integer, FRACTIONAL])?.fallible(
            DataType::CalendarInterval,
            |v| {
                let span = || {
                    interval::calendar(
                        sum(v, &[12, 1])?,
                        sum(v, &[0, 0, 7, 1])?,
                        sum(v, &[0, 0, 0, 0, HOUR, MINUTE, 1])?,
                    )
                };
                span().ok_or_else(datetime_overflow)
            },
        )
    }),
];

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
    c: Call,
    result: DataType,
    check: fn(&str) -> Result<Pattern>,
    body: impl Fn(&Pattern, &[Value]) -> Result<Value> + Send + Sync + 'static,
) -> Result<Typed> {
    let known =
        c.get(1).value().filter(|pattern| !pattern.is_null()).map(|pattern| check(pattern.text())).transpose()?;
    c.fallible(result, move |v| match &known {
        Some(pattern) => body(pattern, v),
        None => body(&check(v[1].text())?, v),
    })
}

fn format(c: Call, unit: i64) -> Result<Typed> {
    let zone = c.zone();
    with_pattern(c, Text, Pattern::new, move |pattern, v| {
        Ok(pattern.format(checked(v[0].int().checked_mul(unit))?.int(), zone).into())
    })
}

fn parse(c: Call, result: DataType) -> Result<Typed> {
    if c.count() == 1 || is_datetime(&c.type_of(0)) {
        return c.get(0).converted(&result, c.context());
    }
    let (session_zone, is_local) = (c.zone(), result == TimestampNtz);
    let parsed = with_pattern(c.cast(&[Text])?, result, Pattern::for_parsing, move |pattern, v| {
        match pattern.parse(v[0].text()) {
            Some((local, _)) if is_local => Ok(local.into()),
            Some((local, zone)) => Ok(zone.unwrap_or(session_zone).to_instant(local).into()),
            None => {
                let message = format!("'{}' does not fit the pattern '{}'", shortened(v[0].text()), v[1].text());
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
enum Step {
    Months(i64),
    Micros(i64),
}

fn step(unit: &str) -> Result<Step> {
    Ok(match unit.to_lowercase().as_str() {
        "year" => Step::Months(12),
        "quarter" => Step::Months(3),
        "month" => Step::Months(1),
        "week" => Step::Micros(7 * DAY),
        "day" | "dayofyear" => Step::Micros(DAY),
        "hour" => Step::Micros(HOUR),
        "minute" => Step::Micros(MINUTE),
        "second" => Step::Micros(SECOND),
        "millisecond" => Step::Micros(1000),
        "microsecond" => Step::Micros(1),
        _ => return Err(bad_parameter("the unit", format!("there is none called {unit}"))),
    })
}

fn add(step: Step, count: i64, instant: i64, zone: Zone) -> Option<i64> {
    let (months, micros) = match step {
        Step::Months(size) => (count.checked_mul(size)?, 0),
        // Unlike an interval of 24 hours, these count the time that passes, whatever the clock does.
        Step::Micros(size) if size < DAY => return instant.checked_add(count.checked_mul(size)?),
        Step::Micros(size) => (0, count.checked_mul(size)?),
    };
    zone.change_local(instant, |local| add_calendar(local, months, micros / DAY))
}

/// The whole steps between two wall-clock times.
fn between(step: Step, start: i64, end: i64) -> Option<i64> {
    let place = |local: i64| {
        let civil = Civil::of(local.div_euclid(DAY));
        i128::from(civil.months_since_year_zero() * 32 + civil.day) * i128::from(DAY)
            + i128::from(local.rem_euclid(DAY))
    };
    match step {
        Step::Micros(size) => Some(end.checked_sub(start)? / size),
        Step::Months(size) => ((place(end) - place(start)) / i128::from(32 * DAY * size)).try_into().ok(),
    }
}

fn make(c: Call, result: DataType) -> Result<Typed> {
    let session_zone = if result == Timestamp { c.zone() } else { Zone::UTC };
    c.cast(&[Integer, Integer, Integer, Integer, Integer, FRACTIONAL, Text])?.fallible(result, move |v| {
        if !(0..24).contains(&v[3].int())
            || !(0..60).contains(&v[4].int())
            || !(0..=i128::from(MINUTE)).contains(&v[5].unscaled())
        {
            return Err(out_of_bounds("the hour, the minute or the second is out of range".to_owned()));
        }
        let zone = v.get(6).map_or(Ok(session_zone), |name| Zone::parse(name.text()))?;
        let local =
            day_of(v)?.checked_mul(DAY).and_then(|midnight| midnight.checked_add(sum(&v[3..6], &[HOUR, MINUTE, 1])?));
        checked(local.map(|local| zone.to_instant(local)))
    })
}
