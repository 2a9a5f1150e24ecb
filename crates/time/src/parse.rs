//! The lenient date and timestamp text that Spark's casts and literals accept.

use std::ops::RangeInclusive;

use super::{Civil, DAY, HOUR, MINUTE, SECOND, Zone, fraction_micros};

/// Reads `yyyy`, `yyyy-m` or `yyyy-m-d`. After a whole date, anything may follow a space or a `T`.
pub fn parse_date(text: &str) -> Option<i64> {
    let mut text = Cursor(trim_blanks(text));
    let (days, whole) = text.date(7)?;
    let ends = text.0.is_empty() || (whole && text.0.starts_with([' ', 'T']));
    (ends && i32::try_from(days).is_ok()).then_some(days)
}

/// The instant that text names. Without a zone of its own it is a time in `zone`.
pub fn parse_timestamp(text: &str, zone: Zone) -> Option<i64> {
    let parts = TimestampText::parse(text)?;
    let zone = parts.zone.unwrap_or(zone);
    let today = || zone.to_local(chrono::Utc::now().timestamp_micros()).div_euclid(DAY);
    Some(zone.to_instant(parts.days.unwrap_or_else(today).checked_mul(DAY)?.checked_add(parts.clock)?))
}

/// The wall-clock time that text names. A zone in the text is ignored.
pub fn parse_local(text: &str) -> Option<i64> {
    let parts = TimestampText::parse(text)?;
    parts.days?.checked_mul(DAY)?.checked_add(parts.clock)
}

/// Text without the white space and control characters around it, which Spark's casts ignore.
#[inline]
pub fn trim_blanks(text: &str) -> &str {
    let is_blank = |byte: &u8| *byte <= b' ' || *byte == 0x7f;
    let text = &text[text.bytes().take_while(is_blank).count()..];
    &text[..text.len() - text.bytes().rev().take_while(is_blank).count()]
}

struct TimestampText {
    days: Option<i64>,
    clock: i64,
    zone: Option<Zone>,
}

impl TimestampText {
    fn parse(text: &str) -> Option<Self> {
        let mut text = Cursor(trim_blanks(text));
        let time_only = text.eat('T') || text.0.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(':');
        let mut parts = Self { days: None, clock: 0, zone: None };
        if !time_only {
            let (days, whole) = text.date(6)?;
            parts.days = Some(days);
            if text.0.is_empty() {
                return Some(parts);
            } else if !whole || !(text.eat(' ') || text.eat('T')) {
                return None;
            }
        }
        parts.clock = text.number(1..=2).filter(|hour| *hour < 24)? * HOUR;
        for unit in [MINUTE, SECOND] {
            if !text.eat(':') {
                return text.0.is_empty().then_some(parts);
            }
            parts.clock += text.number(1..=2).filter(|amount| *amount < 60)? * unit;
        }
        if text.eat('.') {
            parts.clock += fraction_micros(text.digits())?;
        }
        if !text.0.is_empty() {
            parts.zone = Some(Zone::find(text.0.trim())?);
        }
        Some(parts)
    }
}

/// The text that is still to be read.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a str);

impl<'a> Cursor<'a> {
    pub fn eat(&mut self, expected: char) -> bool {
        self.0.strip_prefix(expected).map(|rest| self.0 = rest).is_some()
    }

    pub fn digits(&mut self) -> &'a str {
        self.digits_up_to(usize::MAX)
    }

    pub fn digits_up_to(&mut self, most: usize) -> &'a str {
        let (digits, rest) = self.0.split_at(self.0.bytes().take(most).take_while(u8::is_ascii_digit).count());
        self.0 = rest;
        digits
    }

    pub fn number(&mut self, length: RangeInclusive<usize>) -> Option<i64> {
        Some(self.digits()).filter(|digits| length.contains(&digits.len()))?.parse().ok()
    }

    /// -1 after a minus, else 1.
    pub fn sign(&mut self) -> i64 {
        if !self.eat('+') && self.eat('-') { -1 } else { 1 }
    }

    /// The days, and whether year, month and day were all given.
    fn date(&mut self, year_digits: usize) -> Option<(i64, bool)> {
        let year = self.sign() * self.number(4..=year_digits)?;
        let month = if self.eat('-') { Some(self.number(1..=2)?) } else { None };
        let day = if self.eat('-') { Some(self.number(1..=2)?) } else { None };
        Some((Civil { year, month: month.unwrap_or(1), day: day.unwrap_or(1) }.days()?, day.is_some()))
    }
}
