//! Dates and times in text, without a pattern to go by: ISO 8601, month names, and day and month in either order.
//!
//! Date parsers settle 03/04/2025 by a default. This one reports both meanings, and leaves the calendar to chrono.

use chrono::{Month, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use siltstone_time::Zone;
use siltstone_time::pattern::{Pattern, WallClock};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// A date, with as much of a time as the text gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Moment {
    pub(crate) date: NaiveDate,
    pub(crate) time: Option<NaiveTime>,
    pub(crate) zone: Option<Zone>,
}

impl Moment {
    pub(crate) fn by_pattern(text: &str, pattern: &Pattern) -> Option<Self> {
        let WallClock { days, nanos, zone } = pattern.parse_leniently(text)?;
        let time = nanos.map(|nanos| NaiveTime::MIN + TimeDelta::nanoseconds(nanos));
        Some(Self { date: NaiveDate::from_epoch_days(days.try_into().ok()?)?, time, zone })
    }

    pub(crate) fn days(self) -> i32 {
        self.date.to_epoch_days()
    }

    pub(crate) fn local_micros(self) -> i64 {
        self.local().and_utc().timestamp_micros()
    }

    pub(crate) fn utc_micros(self, default_zone: Zone) -> i64 {
        self.zone.unwrap_or(default_zone).to_instant(self.local_micros())
    }

    /// Whether the zone's clocks jump over its time of day.
    pub(crate) fn is_skipped(self, default_zone: Zone) -> bool {
        let (zone, local) = (self.zone.unwrap_or(default_zone), self.local_micros());
        self.time.is_some() && zone.to_local(zone.to_instant(local)) != local
    }

    pub(crate) fn is_finer_than_micros(self) -> bool {
        !self.local().and_utc().timestamp_subsec_nanos().is_multiple_of(1000)
    }

    fn local(self) -> NaiveDateTime {
        self.date.and_time(self.time.unwrap_or(NaiveTime::MIN))
    }
}

/// What a text can mean as a moment.
#[derive(Clone, Copy, Debug)]
pub(crate) enum MomentReading {
    /// ISO 8601, which is all that Spark reads without a pattern.
    Iso(Moment),
    /// Another spelling with one meaning, such as 2025/03/04, 4 Mar 2025 or 03/03/2025.
    Clear(Moment),
    /// A day above 12 shows the order.
    Ordered(DateOrder, Moment),
    Either {
        day_first: Moment,
        month_first: Moment,
    },
}

pub(crate) fn read(text: &str) -> Option<MomentReading> {
    let mut rest = MomentText(text);
    let sign = rest.take(&['-', '+']);
    let (is_signed, is_negative) = (sign.is_some(), sign == Some('-'));
    let first = rest.part()?;
    // A sign belongs to a year.
    if is_signed && (first.len() < 4 || month_number(first).is_some()) {
        return None;
    }
    let separator = rest.take(&['-', '/', '.', ' '])?;
    let second = rest.part()?;
    if separator == ' ' {
        rest.take(&[',']);
    }
    rest.take(&[separator])?;
    let third = rest.digits()?;
    let (time, zone) = rest.time_and_zone()?;
    let moment = |year: &str, month: u32, day: &str| {
        let year: i32 = year.parse().ok().filter(|_| (year.len() == 4 || is_signed) && year.len() >= 4)?;
        let date = NaiveDate::from_ymd_opt(if is_negative { -year } else { year }, month, small_number(day)?)?;
        Some(Moment { date, time, zone })
    };
    if let Some(month) = month_number(first) {
        return moment(third, month, second).map(MomentReading::Clear);
    }
    if let Some(month) = month_number(second) {
        return moment(third, month, first).map(MomentReading::Clear);
    }
    if separator == ' ' {
        return None;
    }
    if first.len() >= 4 {
        return moment(first, small_number(second)?, third).map(if separator == '-' {
            MomentReading::Iso
        } else {
            MomentReading::Clear
        });
    }
    match (moment(third, small_number(second)?, first), moment(third, small_number(first)?, second)) {
        (Some(day_first), Some(month_first)) if day_first == month_first => Some(MomentReading::Clear(day_first)),
        (Some(day_first), Some(month_first)) => Some(MomentReading::Either { day_first, month_first }),
        (Some(moment), None) => Some(MomentReading::Ordered(DateOrder::DayFirst, moment)),
        (None, moment) => moment.map(|moment| MomentReading::Ordered(DateOrder::MonthFirst, moment)),
    }
}

fn small_number(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| text.len() <= 2)
}

fn month_number(name: &str) -> Option<u32> {
    name.parse::<Month>().ok().map(|month| month.number_from_month())
}

struct MomentText<'a>(&'a str);

impl<'a> MomentText<'a> {
    fn take(&mut self, any_of: &[char]) -> Option<char> {
        let first = self.0.chars().next().filter(|first| any_of.contains(first))?;
        self.0 = &self.0[first.len_utf8()..];
        Some(first)
    }

    fn run(&mut self, belongs: fn(&u8) -> bool) -> Option<&'a str> {
        let (run, rest) = self.0.split_at(self.0.bytes().take_while(belongs).count());
        self.0 = rest;
        (!run.is_empty()).then_some(run)
    }

    fn digits(&mut self) -> Option<&'a str> {
        self.run(u8::is_ascii_digit)
    }

    fn part(&mut self) -> Option<&'a str> {
        self.digits().or_else(|| self.run(u8::is_ascii_alphabetic))
    }

    fn time_and_zone(mut self) -> Option<(Option<NaiveTime>, Option<Zone>)> {
        if self.0.is_empty() {
            return Some((None, None));
        }
        self.take(&['T', ' '])?;
        let hour = small_number(self.digits()?)?;
        self.take(&[':'])?;
        let minute = small_number(self.digits()?)?;
        let second = if self.take(&[':']).is_some() { small_number(self.digits()?)? } else { 0 };
        let fraction = if self.take(&['.', ',']).is_some() { self.digits()? } else { "0" };
        let nanos = fraction.parse::<u32>().ok()? * 10_u32.pow(9_u32.checked_sub(fraction.len() as u32)?);
        let rest = self.0.trim_start();
        let (hour, rest) = match rest.split_at_checked(2).filter(|_| (1..=12).contains(&hour)) {
            Some(("AM" | "am", rest)) => (hour % 12, rest.trim_start()),
            Some(("PM" | "pm", rest)) => (hour % 12 + 12, rest.trim_start()),
            _ => (hour, rest),
        };
        let zone = match rest {
            "" => None,
            "z" => Some(Zone::UTC),
            name => Some(Zone::find_unambiguous(name)?),
        };
        Some((Some(NaiveTime::from_hms_nano_opt(hour, minute, second, nanos)?), zone))
    }
}
