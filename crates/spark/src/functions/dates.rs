//! Functions of dates, and the parts of dates, timestamps and intervals.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::{Date32Type, Int32Type};
use siltstone_rules::DataType::{self, Byte, Date, Decimal, Integer, String as Text, Timestamp, TimestampNtz};
use siltstone_rules::{Class, Error, Result};

use super::{Call, Function};
use crate::expression::Typed;
use crate::expression::kernel::Behaviour;
use crate::expression::temporal::date;
use crate::time::interval::counts_months;
use crate::time::pattern::{MONTHS, WEEKDAYS, name_text};
use crate::time::{Civil, DAY, HOUR, MINUTE, SECOND, Zone, add_months, day_of_year, iso_week, weekday};
use crate::values::Value;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("current_date")
            .alias("curdate")
            .planned_by(|call| Typed::literal(call.zone().to_local(call.context().now()).div_euclid(DAY), Date)),
        Function::named("year").arguments(1..=1).planned_by(|call| of_date(call, |days| Civil::of(days).year)),
        Function::named("quarter")
            .arguments(1..=1)
            .planned_by(|call| of_date(call, |days| (Civil::of(days).month + 2) / 3)),
        Function::named("month").arguments(1..=1).planned_by(|call| of_date(call, |days| Civil::of(days).month)),
        Function::named("day")
            .alias("dayofmonth")
            .arguments(1..=1)
            .planned_by(|call| of_date(call, |days| Civil::of(days).day)),
        Function::named("dayofyear").arguments(1..=1).planned_by(|call| of_date(call, day_of_year)),
        Function::named("dayofweek")
            .arguments(1..=1)
            .planned_by(|call| of_date(call, |days| (weekday(days) + 1) % 7 + 1)),
        Function::named("weekday").arguments(1..=1).planned_by(|call| of_date(call, weekday)),
        Function::named("weekofyear").arguments(1..=1).planned_by(|call| of_date(call, iso_week)),
        Function::named("unix_date").arguments(1..=1).planned_by(|call| of_date(call, |days| days)),
        Function::named("monthname")
            .takes([Date])
            .returns(Text)
            .by_row(|row| name_text(&MONTHS, Civil::of(row[0].int()).month - 1, 3)),
        Function::named("dayname")
            .takes([Date])
            .returns(Text)
            .by_row(|row| name_text(&WEEKDAYS, weekday(row[0].int()), 3)),
        Function::named("hour")
            .arguments(1..=1)
            .planned_by(|call| of_clock(call, Integer, |clock| (clock / HOUR).into())),
        Function::named("minute")
            .arguments(1..=1)
            .planned_by(|call| of_clock(call, Integer, |clock| (clock % HOUR / MINUTE).into())),
        Function::named("second")
            .arguments(1..=1)
            .planned_by(|call| of_clock(call, Integer, |clock| (clock % MINUTE / SECOND).into())),
        Function::named("date_part").alias("datepart").alias("extract").arguments(2..=2).planned_by(date_part),
        Function::named("date_from_unix_date").takes([Integer]).returns(Date).by_row(|row| row[0].int()),
        Function::named("date_add")
            .alias("dateadd")
            .arguments(2..=2)
            .planned_by(|call| by_days(call)?.try_by_row(Date, |row| date(Some(row[0].int() + row[1].int())))),
        Function::named("date_sub")
            .arguments(2..=2)
            .planned_by(|call| by_days(call)?.try_by_row(Date, |row| date(Some(row[0].int() - row[1].int())))),
        Function::named("datediff")
            .alias("date_diff")
            .takes([Date, Date])
            .returns(Integer)
            .by_row(|row| row[0].int() - row[1].int()),
        Function::named("add_months")
            .takes([Date, Integer])
            .returns(Date)
            .try_by_row(|row| date(add_months(row[0].int(), row[1].int()))),
        Function::named("last_day")
            .takes([Date])
            .returns(Date)
            .by_row(|row| row[0].int() + Civil::of(row[0].int()).month_length() - Civil::of(row[0].int()).day),
        Function::named("next_day")
            .takes([Date, Text])
            .returns(Date)
            .try_by_row(|row| next_day(row[0].int(), row[1].text())),
        Function::named("trunc")
            .takes([Date, Text])
            .returns(Date)
            .by_row_or_null(|row| start_of(row[1].text(), row[0].int())),
        Function::named("make_date")
            .takes([Integer, Integer, Integer])
            .returns(Date)
            .try_by_row(|row| date(Some(day_of(row)?))),
    ]
}

const SECONDS: DataType = Decimal { precision: 8, scale: 6 };

fn of_date(call: Call, part: fn(i64) -> i64) -> Result<Typed> {
    call.cast(&[Date])?.by_batch(Integer, Behaviour::Infallible, move |inputs, _| {
        let days = inputs[0].array.as_primitive::<Date32Type>();
        Ok(Arc::new(days.unary::<_, Int32Type>(|day| part(day.into()) as i32)))
    })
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

fn of_clock(call: Call, result: DataType, part: fn(i64) -> Value) -> Result<Typed> {
    let (call, zone) = on_the_clock(call, 0)?;
    call.by_row(result, move |row| part(zone.to_local(row[0].int()).rem_euclid(DAY)))
}

fn by_days(call: Call) -> Result<Call> {
    match call.type_of(1) {
        Byte | DataType::Short | Integer | Text | DataType::Null => call.cast(&[Date, Integer]),
        _ => Err(call.unexpected(1, Integer)),
    }
}

/// The day that the first three values name.
pub(super) fn day_of(row: &[Value]) -> Result<i64> {
    let (year, month, day) = (row[0].int(), row[1].int(), row[2].int());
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
    match (field, is_interval, counts_months(&source)) {
        ("year", true, true) => call.by_row(Integer, |row| row[0].int() / 12),
        ("month", true, true) => call.by_row(Byte, |row| row[0].int() % 12),
        ("day", true, false) => call.by_row(Integer, |row| row[0].int() / DAY),
        ("hour", true, false) => call.by_row(Byte, |row| row[0].int() % DAY / HOUR),
        ("minute", true, false) => call.by_row(Byte, |row| row[0].int() % HOUR / MINUTE),
        ("second", true, false) => call.by_row(SECONDS, |row| Value::Decimal((row[0].int() % MINUTE).into())),
        ("second", false, _) => of_clock(call, SECONDS, |clock| Value::Decimal((clock % MINUTE).into())),
        ("yearofweek", false, _) => of_date(call, |days| Civil::of(days - weekday(days) + 3).year),
        ("dayofweek_iso" | "dow_iso", false, _) => of_date(call, |days| weekday(days) + 1),
        (
            "year" | "quarter" | "month" | "weekofyear" | "day" | "dayofweek" | "dayofyear" | "hour" | "minute",
            false,
            _,
        ) => call.apply(field, call.arguments.clone()),
        _ => Err(Error::new(Class::INVALID_EXTRACT_FIELD, format!("{source} has no part called {written}"))),
    }
}

fn part_of_span(call: Call, field: &str) -> Result<Typed> {
    // From its months, its days and its microseconds.
    let (result, part): (DataType, fn(i64, i64, i64) -> Value) = match field {
        "year" => (Integer, |months, _, _| (months / 12).into()),
        "month" => (Byte, |months, _, _| (months % 12).into()),
        "day" => (Integer, |_, days, micros| (days + micros / DAY).into()),
        "hour" => (Byte, |_, _, micros| (micros % DAY / HOUR).into()),
        "minute" => (Byte, |_, _, micros| (micros % HOUR / MINUTE).into()),
        "second" => (SECONDS, |_, _, micros| Value::Decimal((micros % MINUTE).into())),
        _ => return Err(Error::new(Class::INVALID_EXTRACT_FIELD, format!("an interval has no part called {field}"))),
    };
    call.by_row(result, move |row| match row[0] {
        Value::Calendar(span) => part(span.months.into(), span.days.into(), span.nanoseconds / 1000),
        _ => Value::Null,
    })
}
