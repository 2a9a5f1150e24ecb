//! Writes a date or a time by a pattern.

use super::{MONTHS, Pattern, Piece, WEEKDAYS};
use crate::{Civil, DAY, HOUR, MINUTE, SECOND, Zone, day_of_year, weekday};

const QUARTERS: [&str; 4] = ["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"];

const MODIFIED_JULIAN_1970: i64 = 40_587;

impl Pattern {
    pub fn format(&self, instant: i64, zone: Zone) -> String {
        let mut text = String::new();
        self.write(&mut text, instant, zone);
        text
    }

    /// Appends what [`Self::format`] gives.
    #[inline]
    pub fn write(&self, out: &mut String, instant: i64, zone: Zone) {
        let local = zone.to_local(instant);
        if self.layout.as_ref().and_then(|layout| layout.write(out, local)).is_none() {
            let mut date = Civil::of(local.div_euclid(DAY));
            let is_before_christ = date.year <= 0 && self.uses('G');
            if is_before_christ {
                date.year = 1 - date.year;
            }
            self.push_pieces(out, &Moment { instant, zone, local, date, is_before_christ });
        }
    }

    /// Appends the same as bytes. `room` is for the patterns that are put together as text.
    #[inline]
    pub fn write_bytes(&self, out: &mut Vec<u8>, instant: i64, zone: Zone, room: &mut String) {
        if self.layout.as_ref().and_then(|layout| layout.write_bytes(out, zone.to_local(instant))).is_none() {
            room.clear();
            self.write(room, instant, zone);
            out.extend_from_slice(room.as_bytes());
        }
    }

    fn push_pieces(&self, out: &mut String, moment: &Moment) {
        let era = usize::from(!moment.is_before_christ);
        for piece in &self.pieces {
            match piece {
                Piece::Literal(c) => out.push(*c),
                Piece::Optional(inner) => inner.push_pieces(out, moment),
                Piece::ZoneName(names) => {
                    out.push_str(&names[usize::from(moment.zone.is_daylight_time(moment.instant))])
                }
                Piece::Field('G', 4) => out.push_str(["Before Christ", "Anno Domini"][era]),
                Piece::Field('G', _) => out.push_str(["BC", "AD"][era]),
                Piece::Field('V', _) => out.push_str(&moment.zone.to_string()),
                Piece::Field(letter @ ('X' | 'x' | 'Z' | 'O'), count) => {
                    push_offset(out, *letter, *count, moment.zone.offset_at(moment.instant) / SECOND);
                }
                Piece::Field(letter, count) => push_field(out, *letter, *count, moment.local, moment.date),
            }
        }
    }
}

struct Moment {
    instant: i64,
    zone: Zone,
    local: i64,
    /// Its year is that of the era, if the pattern prints one.
    date: Civil,
    is_before_christ: bool,
}

/// A number that is not negative, with zeros before it up to a width.
fn push_number(out: &mut String, number: i64, width: usize) {
    if number >= 10 || width > 1 {
        push_number(out, number / 10, width.saturating_sub(1));
    }
    out.push(char::from(b'0' + (number % 10) as u8));
}

/// The full name for four letters, else its first three characters.
pub(super) fn spelt(name: &str, count: usize) -> &str {
    name.get(..3).filter(|_| count != 4).unwrap_or(name)
}

fn push_field(out: &mut String, letter: char, count: usize, local: i64, date: Civil) {
    let (days, clock) = (local.div_euclid(DAY), local.rem_euclid(DAY));
    let (hour, quarter) = (clock / HOUR, (date.month + 2) / 3);
    let amount = match (letter, count) {
        ('y', 2) => date.year.abs() % 100,
        ('y', _) => {
            let is_overlong = count >= 4 && date.year >= 10_i64.pow(count as u32);
            out.extend((date.year < 0).then_some('-').or(is_overlong.then_some('+')));
            date.year.abs()
        }
        ('M' | 'L', 3..) => return out.push_str(spelt(MONTHS[date.month as usize - 1], count)),
        ('E', _) => return out.push_str(spelt(WEEKDAYS[weekday(days) as usize], count)),
        ('Q' | 'q', 3) => return out.push_str(["Q1", "Q2", "Q3", "Q4"][quarter as usize - 1]),
        ('Q' | 'q', 4) => return out.push_str(QUARTERS[quarter as usize - 1]),
        ('a', _) => return out.push_str(if hour < 12 { "AM" } else { "PM" }),
        ('S', _) => clock % SECOND * 1000 / 10_i64.pow(9 - count as u32),
        ('Q' | 'q', _) => quarter,
        ('M' | 'L', _) => date.month,
        ('d', _) => date.day,
        ('D', _) => day_of_year(days),
        ('g', _) => {
            out.extend((days + MODIFIED_JULIAN_1970 < 0).then_some('-'));
            (days + MODIFIED_JULIAN_1970).abs()
        }
        ('F', _) => (date.day - 1) % 7 + 1,
        ('H', _) => hour,
        ('k', _) => (hour + 23) % 24 + 1,
        ('K', _) => hour % 12,
        ('h', _) => (hour + 11) % 12 + 1,
        ('m', _) => clock % HOUR / MINUTE,
        _ => clock % MINUTE / SECOND,
    };
    push_number(out, amount, count);
}

fn push_offset(out: &mut String, letter: char, count: usize, offset: i64) {
    let (letter, count) = match (letter, count) {
        ('Z', 4) => ('O', 4),
        ('Z', 5) => ('X', 5),
        ('Z', _) => ('x', 2),
        other => other,
    };
    out.push_str(if letter == 'O' { "GMT" } else { "" });
    if offset == 0 && letter != 'x' {
        return out.push_str(if letter == 'X' { "Z" } else { "" });
    }
    let (hours, minutes, seconds) = (offset.abs() / 3600, offset.abs() / 60 % 60, offset.abs() % 60);
    out.push(if offset < 0 { '-' } else { '+' });
    push_number(out, hours, if (letter, count) == ('O', 1) { 1 } else { 2 });
    for (amount, is_shown) in [(minutes, count > 1 || minutes != 0), (seconds, count > 3 && seconds != 0)] {
        if is_shown {
            out.extend((letter == 'O' || count == 3 || count == 5).then_some(':'));
            push_number(out, amount, 2);
        }
    }
}
