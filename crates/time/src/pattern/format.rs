//! Writes a date or a time by a pattern.

use super::{MONTHS, Pattern, Piece, WEEKDAYS};
use crate::{Civil, DAY, HOUR, MINUTE, SECOND, Zone, day_of_year, weekday};

const QUARTERS: [&str; 4] = ["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"];

impl Pattern {
    pub fn format(&self, instant: i64, zone: Zone) -> String {
        let local = zone.to_local(instant);
        let mut date = Civil::of(local.div_euclid(DAY));
        let era = usize::from(date.year > 0);
        if era == 0 && self.uses('G') {
            date.year = 1 - date.year;
        }
        let mut out = String::new();
        for piece in &self.0 {
            match piece {
                Piece::Literal(c) => out.push(*c),
                Piece::Optional(inner) => out.push_str(&inner.format(instant, zone)),
                Piece::Field('G', 4) => out.push_str(["Before Christ", "Anno Domini"][era]),
                Piece::Field('G', _) => out.push_str(["BC", "AD"][era]),
                Piece::Field('V', _) => out.push_str(&zone.to_string()),
                Piece::Field(letter @ ('X' | 'x' | 'Z' | 'O'), count) => {
                    out.push_str(&offset_text(*letter, *count, zone.offset_at(instant) / SECOND));
                }
                Piece::Field(letter, count) => out.push_str(&field_text(*letter, *count, local, date)),
            }
        }
        out
    }
}

/// The full name for four letters, else its first three characters.
pub fn name_text(names: &[&str], position: i64, count: usize) -> String {
    spelt(names.get(position as usize).copied().unwrap_or_default(), count).to_owned()
}

pub(super) fn spelt(name: &str, count: usize) -> &str {
    name.get(..3).filter(|_| count != 4).unwrap_or(name)
}

fn field_text(letter: char, count: usize, local: i64, date: Civil) -> String {
    let (days, clock) = (local.div_euclid(DAY), local.rem_euclid(DAY));
    let (hour, quarter) = (clock / HOUR, (date.month + 2) / 3);
    let amount = match (letter, count) {
        ('y', 2) => date.year.abs() % 100,
        ('y', _) => {
            let overlong = count >= 4 && date.year >= 10_i64.pow(count as u32);
            let sign = if date.year < 0 {
                "-"
            } else if overlong {
                "+"
            } else {
                ""
            };
            return format!("{sign}{:0count$}", date.year.abs());
        }
        ('M' | 'L', 3..) => return name_text(&MONTHS, date.month - 1, count),
        ('E', _) => return name_text(&WEEKDAYS, weekday(days), count),
        ('Q' | 'q', 3) => return format!("Q{quarter}"),
        ('Q' | 'q', 4) => return name_text(&QUARTERS, quarter - 1, count),
        ('a', _) => return if hour < 12 { "AM" } else { "PM" }.to_owned(),
        ('S', _) => return format!("{:06}000", clock % SECOND).chars().take(count).collect(),
        ('Q' | 'q', _) => quarter,
        ('M' | 'L', _) => date.month,
        ('d', _) => date.day,
        ('D', _) => day_of_year(days),
        ('F', _) => (date.day - 1) % 7 + 1,
        ('H', _) => hour,
        ('k', _) => (hour + 23) % 24 + 1,
        ('K', _) => hour % 12,
        ('h', _) => (hour + 11) % 12 + 1,
        ('m', _) => clock % HOUR / MINUTE,
        _ => clock % MINUTE / SECOND,
    };
    format!("{amount:0count$}")
}

pub(super) fn offset_text(letter: char, count: usize, offset: i64) -> String {
    let (letter, count) = match (letter, count) {
        ('Z', 4) => ('O', 4),
        ('Z', 5) => ('X', 5),
        ('Z', _) => ('x', 2),
        other => other,
    };
    let sign = if offset < 0 { '-' } else { '+' };
    let (hours, minutes, seconds) = (offset.abs() / 3600, offset.abs() / 60 % 60, offset.abs() % 60);
    let colon = if letter == 'O' || count == 3 || count == 5 { ":" } else { "" };
    let part = |amount: i64, shown: bool| if shown { format!("{colon}{amount:02}") } else { String::new() };
    let rest = part(minutes, count > 1 || minutes != 0) + &part(seconds, count > 3 && seconds != 0);
    match letter {
        'X' if offset == 0 => "Z".to_owned(),
        'O' if offset == 0 => "GMT".to_owned(),
        'O' if count == 1 => format!("GMT{sign}{hours}{rest}"),
        'O' => format!("GMT{sign}{hours:02}{rest}"),
        _ => format!("{sign}{hours:02}{rest}"),
    }
}
