//! Dates and timestamps as Spark's casts write them.

use std::fmt::Write;

use super::{Civil, DAY, HOUR, MINUTE, SECOND};

pub fn date_text(days: i64) -> String {
    written(days, push_date)
}

pub fn timestamp_text(local: i64) -> String {
    written(local, push_timestamp)
}

/// `.25` for 250,000 microseconds, and nothing for none.
pub fn fraction_text(micros: i64) -> String {
    written(micros, push_fraction)
}

/// The microseconds that the digits after a point stand for. Further digits are dropped.
pub fn fraction_micros(digits: &str) -> Option<i64> {
    let padded = digits.bytes().chain(std::iter::repeat(b'0')).take(6);
    let is_valid = digits.bytes().all(|digit| digit.is_ascii_digit());
    is_valid.then(|| padded.fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0')))
}

pub fn push_date(text: &mut String, days: i64) {
    let Civil { year, month, day } = Civil::of(days);
    match year {
        ..0 => _ = write!(text, "{year:05}"),
        10_000.. => _ = write!(text, "{year:+}"),
        _ => push_digits::<4>(text, year),
    }
    push_fields(text, [('-', month), ('-', day)]);
}

pub fn push_timestamp(text: &mut String, local: i64) {
    let clock = local.rem_euclid(DAY);
    push_date(text, local.div_euclid(DAY));
    push_fields(text, [(' ', clock / HOUR), (':', clock % HOUR / MINUTE), (':', clock % MINUTE / SECOND)]);
    push_fraction(text, clock % SECOND);
}

fn push_fraction(text: &mut String, micros: i64) {
    if micros != 0 {
        text.push('.');
        push_digits::<6>(text, micros);
        text.truncate(text.trim_end_matches('0').len());
    }
}

fn push_fields<const COUNT: usize>(text: &mut String, fields: [(char, i64); COUNT]) {
    for (separator, number) in fields {
        text.push(separator);
        push_digits::<2>(text, number);
    }
}

fn push_digits<const COUNT: u32>(text: &mut String, number: i64) {
    let digit = |place| char::from(b'0' + (number as u32 / 10_u32.pow(place) % 10) as u8);
    text.extend((0..COUNT).rev().map(digit));
}

fn written(number: i64, push: fn(&mut String, i64)) -> String {
    let mut text = String::new();
    push(&mut text, number);
    text
}
