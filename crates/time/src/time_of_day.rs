//! The values of the type TIME, which are nanoseconds since midnight, and their text.

use std::fmt::Write;

use crate::parse::{Cursor, trim_blanks};
use crate::{DAY, HOUR, MINUTE, SECOND, fraction_micros};

pub const NANOS_IN_MICRO: i64 = 1000;
pub const NANOS_IN_SECOND: i64 = SECOND * NANOS_IN_MICRO;

/// The number as a TIME, if it lies within a day.
pub fn within_day(nanos: i128) -> Option<i64> {
    i64::try_from(nanos).ok().filter(|nanos| (0..DAY * NANOS_IN_MICRO).contains(nanos))
}

/// With no more than so many digits after the point.
pub fn truncated(nanos: i64, precision: u8) -> i64 {
    nanos - nanos % 10_i64.pow(9_u32.saturating_sub(precision.into()))
}

/// Reads `h:m`, `h:m:s` or `h:m:s.f`, which AM or PM may follow. After a `T` the hour may stand alone.
pub fn parse(text: &str) -> Option<i64> {
    let (text, half) = without_half_of_day(trim_blanks(text));
    let mut text = Cursor(trim_blanks(text));
    let is_marked = text.eat('T');
    let hour = text.number(1..=2)?;
    let hour = match half {
        Some(half) => (1..=12).contains(&hour).then_some(hour % 12 + 12 * half)?,
        None => hour,
    };
    let mut sixtieths = || if text.eat(':') { text.number(1..=2).filter(|it| *it < 60).map(Some) } else { Some(None) };
    let (minute, second) = (sixtieths()?, sixtieths()?);
    let fraction = if second.is_some() && text.eat('.') { fraction_micros(text.digits())? } else { 0 };
    let micros = hour * HOUR + minute.unwrap_or(0) * MINUTE + second.unwrap_or(0) * SECOND + fraction;
    (text.0.is_empty() && hour < 24 && (is_marked || minute.is_some())).then_some(micros * NANOS_IN_MICRO)
}

/// The text before AM or PM, and 0 or 1 for those.
fn without_half_of_day(text: &str) -> (&str, Option<i64>) {
    match text.split_at_checked(text.len().saturating_sub(2)) {
        Some((clock, half)) if half.eq_ignore_ascii_case("AM") => (clock, Some(0)),
        Some((clock, half)) if half.eq_ignore_ascii_case("PM") => (clock, Some(1)),
        _ => (text, None),
    }
}

/// `09:05:00`, and a fraction without its trailing zeros.
pub fn push_text(text: &mut String, nanos: i64) {
    let (seconds, fraction) = (nanos / NANOS_IN_SECOND, nanos % NANOS_IN_SECOND);
    _ = write!(text, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if fraction != 0 {
        _ = write!(text, ".{fraction:09}");
        text.truncate(text.trim_end_matches('0').len());
    }
}

pub fn text(nanos: i64) -> String {
    let mut text = String::new();
    push_text(&mut text, nanos);
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_is_written_back_in_one_form() {
        let spellings = [
            ("9:5", "09:05:00"),
            ("T7", "07:00:00"),
            (" 23:59:59.9999999 ", "23:59:59.999999"),
            ("10:20:30.", "10:20:30"),
            ("12:10 am", "00:10:00"),
            ("12:10:00.50PM", "12:10:00.5"),
        ];
        for (given, written) in spellings {
            assert_eq!(parse(given).map(text).as_deref(), Some(written));
        }
    }

    #[test]
    fn what_is_no_time_of_day_is_not_read() {
        for given in ["", "7", "7 PM", "24:00", "1:60", "1:2:", "1:2.5", "0:10 AM", "13:00 PM", "1:2:3Z", "1:2€"] {
            assert_eq!(parse(given), None, "{given}");
        }
    }
}
