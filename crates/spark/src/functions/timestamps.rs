//! Functions that make, truncate and move timestamps and intervals.

use arrow::array::ArrayRef;
use arrow::datatypes::IntervalMonthDayNano;
use siltstone_rules::DataType::{
    self, Boolean, Decimal, Double, Integer, Long, String as Text, Timestamp, TimestampNtz,
};
use siltstone_rules::{Class, Error, Result};

use super::dates::{Period, day_of, on_the_clock, out_of_bounds, unchanged};
use super::rows::{Cell, Prepared, Row, Rows};
use super::times_of_day::timestamp_on_date;
use super::{Call, Function};
use crate::errors::{bad_parameter, datetime_overflow};
use crate::expression::Typed;
use crate::time::interval::{DAY_TO_SECOND, YEAR_TO_MONTH};
use crate::time::{Civil, DAY, HOUR, MINUTE, SECOND, Zone, add_calendar};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("current_timestamp")
            .alias("now")
            .planned_by(|call| Typed::literal(call.context().now(), Timestamp)),
        Function::named("localtimestamp")
            .planned_by(|call| Typed::literal(call.zone().to_local(call.context().now()), TimestampNtz)),
        Function::named("unix_seconds")
            .takes([Timestamp])
            .returns(Long)
            .infallible(|rows| rows.map(|instant: i64| instant.div_euclid(SECOND))),
        Function::named("unix_millis")
            .takes([Timestamp])
            .returns(Long)
            .infallible(|rows| rows.map(|instant: i64| instant.div_euclid(1000))),
        Function::named("unix_micros").takes([Timestamp]).returns(Long).infallible(unchanged),
        Function::named("timestamp_seconds").arguments(1..=1).planned_by(|call| match call.type_of(0) {
            Decimal { scale, .. } => call.try_by_row(Timestamp, move |row| {
                let micros = row[0].unscaled().checked_mul(10_i128.pow(6_u32.saturating_sub(scale.into())));
                let unit = 10_i128.pow(u32::from(scale).saturating_sub(6));
                let exact =
                    micros.filter(|micros| micros % unit == 0).and_then(|micros| i64::try_from(micros / unit).ok());
                exact.map(Into::into).ok_or_else(|| {
                    bad_parameter("timestamp_seconds", "the seconds are too many, or have more than six places")
                })
            }),
            kind if kind.is_floating() => call.by_row_or_null(Timestamp, |row| {
                row[0].float().is_finite().then(|| (row[0].float() * SECOND as f64) as i64)
            }),
            _ => call
                .cast(&[Long])?
                .fallible(Timestamp, |rows| rows.try_map(|seconds: i64| checked(seconds.checked_mul(SECOND)))),
        }),
        Function::named("timestamp_millis")
            .takes([Long])
            .returns(Timestamp)
            .fallible(|rows| rows.try_map(|millis: i64| checked(millis.checked_mul(1000)))),
        Function::named("timestamp_micros").takes([Long]).returns(Timestamp).infallible(unchanged),
        Function::named("from_utc_timestamp").takes([Timestamp, Text]).returns(Timestamp).fallible(|rows| {
            let mut zones = Prepared::by(Zone::parse);
            rows.try_map(|(instant, zone)| Ok(zones.get(zone)?.to_local(instant)))
        }),
        Function::named("to_utc_timestamp").takes([Timestamp, Text]).returns(Timestamp).fallible(|rows| {
            let mut zones = Prepared::by(Zone::parse);
            rows.try_map(|(local, zone)| Ok(zones.get(zone)?.to_instant(local)))
        }),
        Function::named("convert_timezone").arguments(2..=3).planned_by(|mut call| {
            if call.count() == 2 {
                call.arguments.insert(0, Typed::string(&call.zone().to_string()));
            }
            call.cast(&[Text, Text, TimestampNtz])?.fallible(TimestampNtz, |rows| {
                let (mut sources, mut targets) = (Prepared::by(Zone::parse), Prepared::by(Zone::parse));
                rows.try_map(|(from, to, local)| Ok(targets.get(to)?.to_local(sources.get(from)?.to_instant(local))))
            })
        }),
        Function::named("date_trunc").takes([Text, Timestamp]).planned_by(|call| {
            let zone = call.zone();
            call.infallible_or_null(Timestamp, move |rows| {
                let mut precisions = Prepared::by(|name| Ok(Precision::named(name)));
                rows.try_map(|(name, instant)| Ok(precisions.get(name)?.and_then(|it| it.truncate(instant, zone))))
            })
        }),
        Function::named("months_between").takes([Timestamp, Timestamp, Boolean]).arguments(2..=3).planned_by(|call| {
            let zone = call.zone();
            call.or_default(2, Typed::literal(true, Boolean)?).infallible(Double, move |rows| {
                rows.map(|(end, start, is_rounded)| months_between(end, start, is_rounded, zone))
            })
        }),
        Function::named("timestampadd").arguments(3..=3).planned_by(|call| {
            let (call, zone) = on_the_clock(call.cast_one(0, &Text)?.cast_one(1, &Long)?, 2)?;
            let result = call.type_of(2);
            call.fallible(result, move |rows| {
                let mut steps = Prepared::by(step);
                rows.try_map(|(unit, count, instant)| checked(add(*steps.get(unit)?, count, instant, zone)))
            })
        }),
        Function::named("timestampdiff").takes([Text, Timestamp, Timestamp]).planned_by(|call| {
            let zone = call.zone();
            call.fallible(Long, move |rows| {
                let mut steps = Prepared::by(step);
                rows.try_map(|(unit, start, end)| {
                    checked(between(*steps.get(unit)?, zone.to_local(start), zone.to_local(end)))
                })
            })
        }),
        Function::named("make_timestamp")
            .alias("try_make_timestamp")
            .arguments(1..=7)
            .planned_by(|call| make(call, Timestamp)),
        Function::named("make_timestamp_ltz")
            .alias("try_make_timestamp_ltz")
            .arguments(2..=7)
            .planned_by(|call| make(call, Timestamp)),
        Function::named("make_timestamp_ntz")
            .alias("try_make_timestamp_ntz")
            .arguments(2..=6)
            .planned_by(|call| make(call, TimestampNtz)),
        Function::named("make_ym_interval").takes([Integer]).arguments(0..=2).returns(YEAR_TO_MONTH).fallible(|rows| {
            of_amounts(rows, Class::INTERVAL_ARITHMETIC_OVERFLOW, |amounts| {
                sum(amounts, &[12, 1]).filter(|months| i32::try_from(*months).is_ok())
            })
        }),
        Function::named("make_dt_interval")
            .takes([Integer, Integer, Integer, FRACTIONAL])
            .arguments(0..=4)
            .returns(DAY_TO_SECOND)
            .fallible(|rows| {
                of_amounts(rows, Class::INTERVAL_ARITHMETIC_OVERFLOW, |amounts| sum(amounts, &[DAY, HOUR, MINUTE, 1]))
            }),
        Function::named("make_interval").takes(SPAN_PARTS).arguments(0..=7).planned_by(make_interval),
        Function::named("try_make_interval").takes(SPAN_PARTS).arguments(1..=7).planned_by(make_interval),
    ]
}

/// Seconds, whose unscaled value is microseconds.
const FRACTIONAL: DataType = Decimal { precision: 18, scale: 6 };
/// Years, months, weeks, days, hours, minutes and seconds.
const SPAN_PARTS: [DataType; 7] = [Integer, Integer, Integer, Integer, Integer, Integer, FRACTIONAL];

pub(super) fn checked<T>(value: Option<T>) -> Result<T> {
    value.ok_or_else(datetime_overflow)
}

fn sum(amounts: &[i64], weights: &[i64]) -> Option<i64> {
    let terms = amounts.iter().zip(weights).map(|(amount, weight)| i128::from(*amount) * i128::from(*weight));
    terms.sum::<i128>().try_into().ok()
}

/// An interval from as many amounts as were given.
fn of_amounts<C: Cell<Sink: Default>>(
    rows: Rows,
    too_large: Class,
    interval: impl Fn(&[i64]) -> Option<C>,
) -> Result<ArrayRef> {
    let (readers, mut amounts) = (rows.readers::<i64>(0)?, Vec::new());
    rows.try_map(|Row(row)| {
        amounts.clear();
        amounts.extend(readers.iter().map_while(|amount| amount(row)));
        (amounts.len() == readers.len())
            .then(|| interval(&amounts).ok_or_else(|| Error::new(too_large, "the amounts do not fit an interval")))
            .transpose()
    })
}

fn make_interval(call: Call) -> Result<Typed> {
    call.lenient(&[Class::ARITHMETIC_OVERFLOW], DataType::CalendarInterval, |rows| {
        of_amounts(rows, Class::ARITHMETIC_OVERFLOW, |amounts| {
            let (months, days) = (sum(amounts, &[12, 1])?, sum(amounts, &[0, 0, 7, 1])?);
            let nanoseconds = sum(amounts, &[0, 0, 0, 0, HOUR, MINUTE, 1])?.checked_mul(1000)?;
            Some(IntervalMonthDayNano::new(months.try_into().ok()?, days.try_into().ok()?, nanoseconds))
        })
    })
}

/// What a timestamp can be truncated to.
#[derive(Clone, Copy)]
enum Precision {
    /// So many microseconds, up to a day.
    Clock(i64),
    Calendar(Period),
}

impl Precision {
    fn named(name: &str) -> Option<Self> {
        Some(Self::Clock(match name.to_lowercase().as_str() {
            "microsecond" => 1,
            "millisecond" => 1000,
            "second" => SECOND,
            "minute" => MINUTE,
            "hour" => HOUR,
            "day" | "dd" => DAY,
            _ => return Period::named(name).map(Self::Calendar),
        }))
    }

    fn truncate(self, instant: i64, zone: Zone) -> Option<i64> {
        match self {
            Self::Clock(size) => zone.change_local(instant, |local| local.checked_sub(local.rem_euclid(size))),
            Self::Calendar(period) => {
                Some(zone.to_instant(period.first_day(zone.to_local(instant).div_euclid(DAY))?.checked_mul(DAY)?))
            }
        }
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
    let place = |days: i64| Civil::of(days).months_since_year_zero() * 32 + Civil::of(days).day;
    match step {
        TimeUnit::Micros(size) => Some(end.checked_sub(start)? / size),
        // A last day that is not whole does not count.
        TimeUnit::Months(size) => {
            let first = start.div_euclid(DAY);
            Some((place(first + end.checked_sub(start)? / DAY) - place(first)) / (32 * size))
        }
    }
}

fn make(call: Call, result: DataType) -> Result<Typed> {
    if call.count() < 6 {
        return timestamp_on_date(call, result);
    }
    let usual_zone = if result == Timestamp { call.zone() } else { Zone::UTC };
    let call = call.or_default(6, Typed::string(&usual_zone.to_string()));
    call.cast(&[Integer, Integer, Integer, Integer, Integer, FRACTIONAL, Text])?.lenient(
        &[Class::DATETIME_FIELD_OUT_OF_BOUNDS],
        result,
        |rows| {
            let mut zones = Prepared::by(Zone::parse);
            rows.try_map(|(year, month, day, hour, minute, micros, zone): (i64, i64, i64, i64, i64, i64, &str)| {
                let zone = zones.get(zone)?;
                if !(0..24).contains(&hour) || !(0..60).contains(&minute) || !(0..=MINUTE).contains(&micros) {
                    return Err(out_of_bounds("the hour, the minute or the second is out of range".to_owned()));
                }
                let midnight = day_of(Civil { year, month, day })?.checked_mul(DAY);
                let local = midnight.and_then(|midnight| midnight.checked_add(hour * HOUR + minute * MINUTE + micros));
                checked(local.map(|local| zone.to_instant(local)))
            })
        },
    )
}
