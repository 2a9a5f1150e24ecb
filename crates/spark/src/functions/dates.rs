//! Functions of dates, and the parts of dates, timestamps and intervals.

use siltstone_rules::DataType::{self, Byte, Date, Decimal, Integer, String as Text, Timestamp, TimestampNtz};
use siltstone_rules::{Class, Error, Result};

use super::{Call, Entry};
use crate::expression::temporal::date;
use crate::time::interval::counts_months;
use crate::time::pattern::{MONTHS, WEEKDAYS, name_text};
use crate::time::{Civil, DAY, HOUR, MINUTE, SECOND, Zone, add_months, day_of_year, iso_week, weekday};
use crate::typed::Typed;
use crate::values::Value;

pub(super) const FUNCTIONS: &[Entry] = &[
    ("current_date curdate", 0, 0, |c| Typed::literal(c.zone().to_local(c.context().now()).div_euclid(DAY), Date)),
    ("year", 1, 1, |c| of_date(c, |days| Civil::of(days).year)),
    ("quarter", 1, 1, |c| of_date(c, |days| (Civil::of(days).month + 2) / 3)),
    ("month", 1, 1, |c| of_date(c, |days| Civil::of(days).month)),
    ("day dayofmonth", 1, 1, |c| of_date(c, |days| Civil::of(days).day)),
    ("dayofyear", 1, 1, |c| of_date(c, day_of_year)),
    ("dayofweek", 1, 1, |c| of_date(c, |days| (weekday(days) + 1) % 7 + 1)),
    ("weekday", 1, 1, |c| of_date(c, weekday)),
    ("weekofyear", 1, 1, |c| of_date(c, iso_week)),
    ("unix_date", 1, 1, |c| of_date(c, |days| days)),
    ("monthname", 1, 1, |c| c.cast(&[Date])?.total(Text, |v| name_text(&MONTHS, Civil::of(v[0].int()).month - 1, 3))),
    ("dayname", 1, 1, |c| c.cast(&[Date])?.total(Text, |v| name_text(&WEEKDAYS, weekday(v[0].int()), 3))),
    ("hour", 1, 1, |c| of_clock(c, Integer, |clock| (clock / HOUR).into())),
    ("minute", 1, 1, |c| of_clock(c, Integer, |clock| (clock % HOUR / MINUTE).into())),
    ("second", 1, 1, |c| of_clock(c, Integer, |clock| (clock % MINUTE / SECOND).into())),
    ("date_part datepart", 2, 2, date_part),
    ("date_from_unix_date", 1, 1, |c| c.cast(&[Integer])?.total(Date, |v| v[0].int())),
    ("date_add dateadd", 2, 2, |c| by_days(c)?.fallible(Date, |v| date(Some(v[0].int() + v[1].int())))),
    ("date_sub", 2, 2, |c| by_days(c)?.fallible(Date, |v| date(Some(v[0].int() - v[1].int())))),
    ("datediff date_diff", 2, 2, |c| c.cast(&[Date])?.total(Integer, |v| v[0].int() - v[1].int())),
    ("add_months", 2, 2, |c| c.cast(&[Date, Integer])?.fallible(Date, |v| date(add_months(v[0].int(), v[1].int())))),
    ("last_day", 1, 1, |c| {
        c.cast(&[Date])?.total(Date, |v| v[0].int() + Civil::of(v[0].int()).month_length() - Civil::of(v[0].int()).day)
    }),
    ("next_day", 2, 2, |c| c.cast(&[Date, Text])?.fallible(Date, |v| next_day(v[0].int(), v[1].text()))),
    ("trunc", 2, 2, |c| c.cast(&[Date, Text])?.partial(Date, |v| start_of(v[1].text(), v[0].int()))),
    ("make_date", 3, 3, |c| c.cast(&[Integer])?.fallible(Date, |v| date(Some(day_of(v)?)))),
];

const SECONDS: DataType = Decimal { precision: 8, scale: 6 };

fn of_date(c: Call, part: fn(i64) -> i64) -> Result<Typed> {
    c.cast(&[Date])?.total(Integer, move |v| part(v[0].int()))
}

/// The call with an argument as a timestamp of either kind, and the zone in which that has its wall-clock time.
pub(super) fn on_the_clock(c: Call, position: usize) -> Result<(Call, Zone)> {
    let zone = c.zone();
    if c.type_of(position) == TimestampNtz { Ok((c, Zone::UTC)) } else { Ok((c.cast_one(position, &Timestamp)?, zone)) }
}

fn of_clock(c: Call, result: DataType, part: fn(i64) -> Value) -> Result<Typed> {
    let (c, zone) = on_the_clock(c, 0)?;
    c.total(result, move |v| part(zone.to_local(v[0].int()).rem_euclid(DAY)))
}

fn by_days(c: Call) -> Result<Call> {
    match c.type_of(1) {
        Byte | DataType::Short | Integer | Text | DataType::Null => c.cast(&[Date, Integer]),
        _ => Err(c.unexpected(1, Integer)),
    }
}

/// The day that the first three values name.
pub(super) fn day_of(v: &[Value]) -> Result<i64> {
    let (year, month, day) = (v[0].int(), v[1].int(), v[2].int());
    Civil { year, month, day }.days().ok_or_else(|| out_of_bounds(format!("there is no date {year}-{month}-{day}")))
}

pub(super) fn out_of_bounds(message: String) -> Error {
    Error::new(Class::DATETIME_FIELD_OUT_OF_BOUNDS, message)
}

fn next_day(days: i64, name: &str) -> Result<Value> {
    let is_named = |full: &&str| [2, 3, full.len()].iter().any(|length| full[..*length].eq_ignore_ascii_case(name));
    let wanted = WEEKDAYS.iter().position(is_named);
    let wanted =
        wanted.ok_or_else(|| Error::new(Class::ILLEGAL_DAY_OF_WEEK, format!("'{name}' is no day of the week")))?;
    date(Some(days + 1 + (wanted as i64 - weekday(days + 1)).rem_euclid(7)))
}

/// The first day of the week, month, quarter or year.
pub(super) fn start_of(unit: &str, days: i64) -> Option<i64> {
    let civil = Civil { day: 1, ..Civil::of(days) };
    match unit.to_lowercase().as_str() {
        "week" => Some(days - weekday(days)),
        "month" | "mon" | "mm" => civil.days(),
        "quarter" => Civil { month: (civil.month - 1) / 3 * 3 + 1, ..civil }.days(),
        "year" | "yyyy" | "yy" => Civil { month: 1, ..civil }.days(),
        _ => None,
    }
}

fn date_part(c: Call) -> Result<Typed> {
    let written = c.constant(0)?.text().to_lowercase();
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
    let c = Call { name: &name, arguments: vec![c.get(1)], binder: c.binder };
    let (source, is_interval) = (c.type_of(0), matches!(c.type_of(0), DataType::Interval { .. }));
    match (field, is_interval, counts_months(&source)) {
        ("year", true, true) => c.total(Integer, |v| v[0].int() / 12),
        ("month", true, true) => c.total(Byte, |v| v[0].int() % 12),
        ("day", true, false) => c.total(Integer, |v| v[0].int() / DAY),
        ("hour", true, false) => c.total(Byte, |v| v[0].int() % DAY / HOUR),
        ("minute", true, false) => c.total(Byte, |v| v[0].int() % HOUR / MINUTE),
        ("second", true, false) => c.total(SECONDS, |v| Value::Decimal((v[0].int() % MINUTE).into())),
        ("second", false, _) => of_clock(c, SECONDS, |clock| Value::Decimal((clock % MINUTE).into())),
        ("yearofweek", false, _) => of_date(c, |days| Civil::of(days - weekday(days) + 3).year),
        ("dayofweek_iso" | "dow_iso", false, _) => of_date(c, |days| weekday(days) + 1),
        (
            "year" | "quarter" | "month" | "weekofyear" | "day" | "dayofweek" | "dayofyear" | "hour" | "minute",
            false,
            _,
        ) => c.binder.apply(field, c.arguments),
        _ => Err(Error::new(Class::INVALID_EXTRACT_FIELD, format!("{source} has no part called {written}"))),
    }
}
