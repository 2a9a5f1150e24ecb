//! Functions of dates, and the parts of dates, timestamps and intervals.

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::IntervalMonthDayNanoType;
use siltstone_rules::DataType::{self, Byte, Date, Decimal, Integer, String as Text, Timestamp, TimestampNtz};
use siltstone_rules::{Class, Error, Result};

use super::rows::{Place, Prepared, Rows};
use super::{Call, Function};
use crate::errors::shortened;
use crate::expression::Typed;
use crate::time::interval::counts_months;
use crate::time::pattern::{MONTHS, WEEKDAYS};
use crate::time::time_of_day::{NANOS_IN_MICRO, truncated};
use crate::time::{Civil, DAY, HOUR, MINUTE, SECOND, Zone, add_months, day_of_year, iso_week, weekday};

pub(super) fn functions() -> Vec<Function> {
    let part = |name| Function::named(name).takes([Date]).returns(Integer);
    vec![
        Function::named("current_date")
            .alias("curdate")
            .planned_by(|call| Typed::literal(call.zone().to_local(call.context().now()).div_euclid(DAY), Date)),
        part("year").infallible(|rows| rows.map(|days| Civil::of(days).year)),
        part("quarter").infallible(|rows| rows.map(|days| (Civil::of(days).month + 2) / 3)),
        part("month").infallible(|rows| rows.map(|days| Civil::of(days).month)),
        part("day").alias("dayofmonth").infallible(|rows| rows.map(|days| Civil::of(days).day)),
        part("dayofyear").infallible(|rows| rows.map(day_of_year)),
        part("dayofweek").infallible(|rows| rows.map(|days| (weekday(days) + 1) % 7 + 1)),
        part("weekday").infallible(|rows| rows.map(weekday)),
        part("weekofyear").infallible(|rows| rows.map(iso_week)),
        part("unix_date").infallible(unchanged),
        Function::named("monthname")
            .takes([Date])
            .returns(Text)
            .infallible(|rows| rows.map(|days| &MONTHS[Civil::of(days).month as usize - 1][..3])),
        Function::named("dayname")
            .takes([Date])
            .returns(Text)
            .infallible(|rows| rows.map(|days| &WEEKDAYS[weekday(days) as usize][..3])),
        Function::named("hour").arguments(1..=1).planned_by(|call| of_clock(call, Integer, |clock| clock / HOUR)),
        Function::named("minute")
            .arguments(1..=1)
            .planned_by(|call| of_clock(call, Integer, |clock| clock % HOUR / MINUTE)),
        Function::named("second")
            .arguments(1..=1)
            .planned_by(|call| of_clock(call, Integer, |clock| clock % MINUTE / SECOND)),
        Function::named("date_part").alias("datepart").alias("extract").arguments(2..=2).planned_by(date_part),
        Function::named("date_from_unix_date").takes([Integer]).returns(Date).infallible(unchanged),
        Function::named("date_add").alias("dateadd").arguments(2..=2).planned_by(|call| moved_by_days(call, 1)),
        Function::named("date_sub").arguments(2..=2).planned_by(|call| moved_by_days(call, -1)),
        Function::named("datediff")
            .alias("date_diff")
            .takes([Date, Date])
            .returns(Integer)
            .infallible(|rows| rows.map(|(end, start): (i64, i64)| end - start)),
        Function::named("add_months")
            .takes([Date, Integer])
            .returns(Date)
            .fallible(|rows| rows.try_map(|(days, months)| date(add_months(days, months)))),
        Function::named("last_day").takes([Date]).returns(Date).infallible(|rows| {
            rows.map(|days: i64| {
                let civil = Civil::of(days);
                days + civil.month_length() - civil.day
            })
        }),
        Function::named("next_day").takes([Date, Text]).planned_by(|call| {
            call.lenient(&[Class::ILLEGAL_DAY_OF_WEEK], Date, |rows| {
                let mut weekdays = Prepared::by(weekday_named);
                rows.try_map(|(days, name): (i64, &str)| {
                    date(Some(days + 1 + (*weekdays.get(name)? - weekday(days + 1)).rem_euclid(7)))
                })
            })
        }),
        Function::named("trunc").takes([Date, Text]).planned_by(|call| {
            call.infallible_or_null(Date, |rows| {
                let mut periods = Prepared::by(|name| Ok(Period::named(name)));
                rows.try_map(|(days, name)| Ok(periods.get(name)?.and_then(|period| period.first_day(days))))
            })
        }),
        Function::named("make_date").takes([Integer, Integer, Integer]).planned_by(|call| {
            call.lenient(&[Class::DATETIME_FIELD_OUT_OF_BOUNDS], Date, |rows| {
                rows.try_map(|(year, month, day)| date(Some(day_of(Civil { year, month, day })?)))
            })
        }),
    ]
}

const SECONDS: DataType = Decimal { precision: 8, scale: 6 };

/// The same numbers as another type.
pub(super) fn unchanged(rows: Rows) -> Result<ArrayRef> {
    rows.map(|number: i64| number)
}

/// Days since 1970, if a DATE can hold them.
fn date(days: Option<i64>) -> Result<i64> {
    days.filter(|days| i32::try_from(*days).is_ok())
        .ok_or_else(|| Error::new(Class::ARITHMETIC_OVERFLOW, "the result lies outside the range of dates"))
}

/// The call with an argument as a timestamp of either kind, and the zone in which that has its wall-clock time.
pub(super) fn on_the_clock(call: Call, position: usize) -> Result<(Call, Zone)> {
    let zone = call.zone();
    if call.type_of(position) == TimestampNtz {
        Ok((call, Zone::UTC))
    } else {
        Ok((call.cast_one(position, &Timestamp)?, zone))
    }
}

fn of_number(call: Call, result: DataType, part: impl Fn(i64) -> i64 + Send + Sync + 'static) -> Result<Typed> {
    call.infallible(result, move |rows| rows.map(&part))
}

fn of_clock(call: Call, result: DataType, part: impl Fn(i64) -> i64 + Send + Sync + 'static) -> Result<Typed> {
    if let Some(precision) = call.type_of(0).time_precision() {
        return of_number(call, result, move |time| part(truncated(time, precision) / NANOS_IN_MICRO));
    }
    let (call, zone) = on_the_clock(call, 0)?;
    of_number(call, result, move |instant| part(zone.to_local(instant).rem_euclid(DAY)))
}

fn moved_by_days(call: Call, sign: i64) -> Result<Typed> {
    // With ANSI off only a constant may be text, and it must spell a number.
    if call.type_of(1) == Text && !call.context().is_ansi() {
        let days =
            Some(call.get(1)).filter(|days| days.scalar().is_some()).ok_or_else(|| call.unexpected(1, Integer))?;
        let days = days.converted(&Integer, &call.context().with_ansi(true))?;
        return moved_by_days(Call { arguments: vec![call.get(0), days], ..call }, sign);
    }
    if !matches!(call.type_of(1), Byte | DataType::Short | Integer | Text | DataType::Null) {
        return Err(call.unexpected(1, Integer));
    }
    call.cast(&[Date, Integer])?
        .fallible(Date, move |rows| rows.try_map(|(days, count): (i64, i64)| date(Some(days + sign * count))))
}

pub(super) fn day_of(civil @ Civil { year, month, day }: Civil) -> Result<i64> {
    civil.days().ok_or_else(|| out_of_bounds(format!("there is no date {year}-{month}-{day}")))
}

pub(super) fn out_of_bounds(message: String) -> Error {
    Error::new(Class::DATETIME_FIELD_OUT_OF_BOUNDS, message)
}

/// Monday is 0.
fn weekday_named(name: &str) -> Result<i64> {
    let is_named = |full: &&str| [2, 3, full.len()].iter().any(|length| full[..*length].eq_ignore_ascii_case(name));
    let unknown = || Error::new(Class::ILLEGAL_DAY_OF_WEEK, format!("'{}' is no day of the week", shortened(name)));
    WEEKDAYS.iter().position(is_named).map(|position| position as i64).ok_or_else(unknown)
}

/// What a date can be truncated to.
#[derive(Clone, Copy)]
pub(super) enum Period {
    Week,
    Month,
    Quarter,
    Year,
}

impl Period {
    pub fn named(name: &str) -> Option<Self> {
        match name.to_lowercase().as_str() {
            "week" => Some(Self::Week),
            "month" | "mon" | "mm" => Some(Self::Month),
            "quarter" => Some(Self::Quarter),
            "year" | "yyyy" | "yy" => Some(Self::Year),
            _ => None,
        }
    }

    /// Of the one that holds this day.
    pub fn first_day(self, days: i64) -> Option<i64> {
        match self {
            Self::Week => Some(days - weekday(days)),
            Self::Month => Some(days + 1 - Civil::of(days).day),
            Self::Quarter => {
                let civil = Civil::of(days);
                Civil { month: (civil.month - 1) / 3 * 3 + 1, day: 1, ..civil }.days()
            }
            Self::Year => Some(days + 1 - day_of_year(days)),
        }
    }
}

fn date_part(call: Call) -> Result<Typed> {
    let written = call.constant(0)?.text().to_lowercase();
    let field = match written.as_str() {
        "y" | "years" | "yr" | "yrs" => "year",
        "qtr" => "quarter",
        "mon" | "mons" | "months" => "month",
        "week" | "w" | "weeks" => "weekofyear",
        "d" | "days" => "day",
        "dow" => "dayofweek",
        "doy" => "dayofyear",
        "h" | "hours" | "hr" | "hrs" => "hour",
        "m" | "min" | "mins" | "minutes" => "minute",
        "s" | "sec" | "seconds" | "secs" => "second",
        other => other,
    };
    let name = format!("{field} part");
    let call = Call { name: &name, arguments: vec![call.get(1)], ..call };
    if call.type_of(0) == DataType::CalendarInterval {
        return part_of_span(call, field);
    }
    let (source, is_interval) = (call.type_of(0), matches!(call.type_of(0), DataType::Interval { .. }));
    let no_such_part = || Error::new(Class::INVALID_EXTRACT_FIELD, format!("{source} has no part called {written}"));
    match (field, is_interval, counts_months(&source)) {
        _ if source.is_time() && !["hour", "minute", "second"].contains(&field) => Err(no_such_part()),
        ("year", true, true) => of_number(call, Integer, |months| months / 12),
        ("month", true, true) => of_number(call, Byte, |months| months % 12),
        ("day", true, false) => of_number(call, Integer, |micros| micros / DAY),
        ("hour", true, false) => of_number(call, Byte, |micros| micros % DAY / HOUR),
        ("minute", true, false) => of_number(call, Byte, |micros| micros % HOUR / MINUTE),
        ("second", true, false) => of_number(call, SECONDS, |micros| micros % MINUTE),
        ("second", false, _) => of_clock(call, SECONDS, |clock| clock % MINUTE),
        ("yearofweek", false, _) => {
            of_number(call.cast(&[Date])?, Integer, |days| Civil::of(days - weekday(days) + 3).year)
        }
        ("dayofweek_iso" | "dow_iso", false, _) => of_number(call.cast(&[Date])?, Integer, |days| weekday(days) + 1),
        (
            "year" | "quarter" | "month" | "weekofyear" | "day" | "dayofweek" | "dayofyear" | "hour" | "minute",
            false,
            _,
        ) => call.apply(field, call.arguments.clone()),
        _ => Err(no_such_part()),
    }
}

fn part_of_span(call: Call, field: &str) -> Result<Typed> {
    // From its months, its days and its microseconds.
    let (result, part): (DataType, fn(i64, i64, i64) -> i64) = match field {
        "year" => (Integer, |months, _, _| months / 12),
        "month" => (Byte, |months, _, _| months % 12),
        "day" => (Integer, |_, days, micros| days + micros / DAY),
        "hour" => (Byte, |_, _, micros| micros % DAY / HOUR),
        "minute" => (Byte, |_, _, micros| micros % HOUR / MINUTE),
        "second" => (SECONDS, |_, _, micros| micros % MINUTE),
        _ => return Err(Error::new(Class::INVALID_EXTRACT_FIELD, format!("an interval has no part called {field}"))),
    };
    call.infallible(result, move |rows| {
        let spans = rows.array(0).as_primitive::<IntervalMonthDayNanoType>();
        rows.map(|place: Option<Place>| {
            let span = spans.value(place?.0);
            Some(part(span.months.into(), span.days.into(), span.nanoseconds / 1000))
        })
    })
}
