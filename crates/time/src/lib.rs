//! The proleptic Gregorian calendar over Spark's whole range, with Java's time zones and date patterns.
//!
//! A date is days since 1970. An *instant* is microseconds since 1970 in UTC, and a *local* time is the same count
//! on a wall clock.

pub mod parse;
pub mod pattern;
#[cfg(test)]
mod tests;
mod text;
pub mod time_of_day;
mod zone;
mod zone_names;

use chrono::{Datelike, NaiveDate};
pub use text::{date_text, fraction_micros, fraction_text, push_date, push_timestamp, timestamp_text};
pub use zone::Zone;

pub const SECOND: i64 = 1_000_000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// The calendar repeats, weekdays included, after 400 years. That takes chrono past its own range.
const DAYS_IN_400_YEARS: i64 = 146_097;

/// A day of the calendar.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Civil {
    pub year: i64,
    pub month: i64,
    pub day: i64,
}

impl Civil {
    #[inline]
    pub fn of(days: i64) -> Self {
        let date = in_first_cycle(days);
        let year = i64::from(date.year()) + 400 * days.div_euclid(DAYS_IN_400_YEARS);
        Self { year, month: date.month().into(), day: date.day().into() }
    }

    /// Days since 1970, if there is such a day.
    #[inline]
    pub fn days(self) -> Option<i64> {
        let (month, day) = (self.month.try_into().ok()?, self.day.try_into().ok()?);
        let date = NaiveDate::from_ymd_opt(self.year.rem_euclid(400) as i32, month, day)?;
        self.year.div_euclid(400).checked_mul(DAYS_IN_400_YEARS)?.checked_add(date.to_epoch_days().into())
    }

    pub fn month_length(self) -> i64 {
        (29..=31).rev().find(|day| Self { day: *day, ..self }.days().is_some()).unwrap_or(28)
    }

    pub fn months_since_year_zero(self) -> i64 {
        self.year * 12 + self.month - 1
    }
}

#[inline]
fn in_first_cycle(days: i64) -> NaiveDate {
    NaiveDate::from_epoch_days(days.rem_euclid(DAYS_IN_400_YEARS) as i32).unwrap_or_default()
}

/// Monday is 0.
#[inline]
pub fn weekday(days: i64) -> i64 {
    (days + 3).rem_euclid(7)
}

pub fn day_of_year(days: i64) -> i64 {
    in_first_cycle(days).ordinal().into()
}

pub fn iso_week(days: i64) -> i64 {
    in_first_cycle(days).iso_week().week().into()
}

/// The same day of another month, or that month's last day.
pub fn add_months(days: i64, months: i64) -> Option<i64> {
    let start = Civil::of(days);
    let total = start.months_since_year_zero().checked_add(months)?;
    let end = Civil { year: total.div_euclid(12), month: total.rem_euclid(12) + 1, day: start.day };
    Civil { day: end.day.min(end.month_length()), ..end }.days()
}

/// Moves a local time by calendar months, then days.
pub fn add_calendar(local: i64, months: i64, days: i64) -> Option<i64> {
    let date = add_months(local.div_euclid(DAY), months)?.checked_add(days)?;
    date.checked_mul(DAY)?.checked_add(local.rem_euclid(DAY))
}
