//! Reads a date or a time by a pattern: strictly as Spark's functions do, or leniently for files.

use super::format::spelt;
use super::read_zone::read_zone;
use super::{MONTHS, Pattern, Piece, WEEKDAYS};
use crate::parse::Cursor;

use crate::{Civil, DAY, HOUR, MINUTE, SECOND, Zone, weekday};

/// The letters that give a number. `S` gives nanoseconds.
const LETTERS: &[u8] = b"GyMdDEaHkhKmsS";

/// What a text says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WallClock {
    pub days: i64,
    /// The time of day, if the text has one.
    pub nanos: Option<i64>,
    pub zone: Option<Zone>,
}

impl Pattern {
    /// The wall-clock time that the text spells, and its zone if it names one.
    #[inline]
    pub fn parse(&self, text: &str) -> Option<(i64, Option<Zone>)> {
        if let Some(local) = self.layout.as_ref().and_then(|layout| layout.read(text)) {
            return Some((local, None));
        }
        let WallClock { days, nanos, zone } = PartialReading::of(text, self, false)?;
        Some((days.checked_mul(DAY)?.checked_add(nanos.unwrap_or(0) / 1000)?, zone))
    }

    /// The nanoseconds since midnight that the text spells. Its date and its zone are left out.
    pub fn parse_time_of_day(&self, text: &str) -> Option<i64> {
        PartialReading::of(text, self, false).map(|clock| clock.nanos.unwrap_or(0))
    }

    /// Also takes what has the same meaning in another spelling: numbers without their leading zero, more or fewer
    /// spaces, long and short names, any form of an offset, and a fraction that is missing or has up to nine digits.
    pub fn parse_leniently(&self, text: &str) -> Option<WallClock> {
        PartialReading::of(text, self, true)
    }
}

impl Piece {
    /// The digits that this piece needs, which a number just before it must leave: `yyyyMMdd`.
    fn fixed_digits(&self, is_lenient: bool) -> Option<usize> {
        match self {
            Self::Field('y' | 'M' | 'L' | 'd' | 'H' | 'h' | 'k' | 'K' | 'm' | 's', 2) => Some(2),
            Self::Field('y' | 'S' | 'D', count @ 2..) if is_lenient => Some(*count),
            // The others may be shorter or longer in Spark, which therefore cannot read `yyyyMMddHHmmssSSS`.
            Self::Field('S', count @ 1) | Self::Field('D', count @ 3) if !is_lenient => Some(*count),
            _ => None,
        }
    }
}

/// A text that is read up to some point, and what it has said so far.
#[derive(Clone, Copy)]
struct PartialReading<'a> {
    rest: Cursor<'a>,
    is_lenient: bool,
    amounts: [Option<i64>; LETTERS.len()],
    zone: Option<Zone>,
}

impl PartialReading<'_> {
    fn of(text: &str, pattern: &Pattern, is_lenient: bool) -> Option<WallClock> {
        let mut progress =
            PartialReading { rest: Cursor(text), is_lenient, amounts: [None; LETTERS.len()], zone: None };
        progress.pieces(&pattern.pieces).filter(|()| progress.rest.0.is_empty())?;
        progress.wall_clock()
    }

    fn pieces(&mut self, mut pieces: &[Piece]) -> Option<()> {
        while let Some((piece, mut later)) = pieces.split_first() {
            match (piece, later) {
                (Piece::Literal('.'), [Piece::Field('S', _), after @ ..]) if self.is_lenient => {
                    if self.rest.eat('.') {
                        self.field('S', 9, 0)?;
                    }
                    later = after;
                }
                (Piece::Literal(' '), _) if self.is_lenient => self.rest.0 = self.rest.0.trim_start(),
                (Piece::Literal(c), _) => {
                    (self.rest.eat(c.to_ascii_lowercase()) || self.rest.eat(c.to_ascii_uppercase())).then_some(())?;
                }
                (Piece::Optional(inner), _) => {
                    let mut ahead = *self;
                    if ahead.pieces(&inner.pieces).is_some() {
                        *self = ahead;
                    }
                }
                (Piece::Field(letter @ ('X' | 'x' | 'Z' | 'O' | 'V' | 'z'), count), _) => {
                    self.zone = Some(self.zone(*letter, *count)?);
                }

                (Piece::ZoneName(_), _) => return None,
                (Piece::Field(letter, count), _) => {
                    let reserved = later.iter().map_while(|piece| piece.fixed_digits(self.is_lenient)).sum();
                    self.field(if *letter == 'L' { 'M' } else { *letter }, *count, reserved)?;
                }
            }
            pieces = later;
        }
        Some(())
    }

    /// A letter that stands twice must say the same twice.
    fn field(&mut self, letter: char, count: usize, reserved: usize) -> Option<()> {
        let amount = match (letter, count) {
            ('a', _) => self.name(&["AM", "PM"], count)?,
            ('E', _) => self.name(&WEEKDAYS, count)?,
            ('G', 4) => self.name(&["Before Christ", "Anno Domini"], count)?,
            ('G', _) => self.name(&["BC", "AD"], count)?,
            ('M', 3..) => self.name(&MONTHS, count)? + 1,
            ('S', _) => {
                let digits = self.rest.digits_up_to(count);
                digits.parse::<i64>().ok()? * 10_i64.pow(9 - digits.len() as u32)
            }
            _ => self.number(letter, count, reserved)?,
        };
        self.amounts[position(letter)?].replace(amount).is_none_or(|earlier| earlier == amount).then_some(())
    }

    fn name(&mut self, names: &[&str], count: usize) -> Option<i64> {
        let counts = if self.is_lenient { [4, 3] } else { [count, count] };
        let mut spellings = (0..).zip(names).flat_map(|(at, name)| counts.map(|count| (at, spelt(name, count))));
        spellings.find_map(|(at, name)| {
            self.rest.0 =
                self.rest.0.split_at_checked(name.len()).filter(|(head, _)| head.eq_ignore_ascii_case(name))?.1;
            Some(at)
        })
    }

    fn number(&mut self, letter: char, count: usize, reserved: usize) -> Option<i64> {
        if self.is_lenient {
            self.rest.0 = self.rest.0.trim_start();
        }
        let has_plus = self.rest.0.starts_with('+');
        let widest = if letter == 'D' { 3 } else { 2 };
        let (least, most) = match (letter, count) {
            ('y', 2) => (2, 2),
            ('y', 4..) if self.is_lenient && !self.rest.0.starts_with(['+', '-']) => (count, count),
            ('y', _) => (count, 9),
            _ if self.is_lenient => (if reserved == 0 { 1 } else { count }, widest),
            (_, 1) => (1, 9),
            _ => (count, widest),
        };
        let (sign, century) = match (letter, count) {
            ('y', 2) => (1, 2000),
            ('y', _) => (self.rest.sign(), 0),
            _ => (1, 0),
        };
        let available = Cursor(self.rest.0).digits().len().saturating_sub(reserved);
        let digits = self.rest.digits_up_to(available.clamp(least, most));
        let size = digits.parse::<i64>().ok().filter(|_| digits.len() >= least)?;
        // A year has a plus just if it is longer than a pattern of four letters or more, and there is no -0.
        let has_right_sign = if sign < 0 { size > 0 } else { has_plus == (count >= 4 && digits.len() > count) };
        (self.is_lenient || has_right_sign).then_some(century + sign * size)
    }

    fn zone(&mut self, letter: char, count: usize) -> Option<Zone> {
        if !self.is_lenient {
            return read_zone(&mut self.rest, letter, count);
        }
        let text = self.rest.0.trim_start();
        let belongs = |c: char| c.is_ascii_alphanumeric() || "+-:/_".contains(c);
        let name;
        (name, self.rest.0) = text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()));
        if name == "z" { Some(Zone::UTC) } else { Zone::find_unambiguous(name) }
    }

    /// Fills in what the pattern left out, and refuses fields that contradict each other.
    fn wall_clock(&self) -> Option<WallClock> {
        let get = |letter: char| self.amounts[position(letter)?];
        let within = |(letter, least, most)| get(letter).is_none_or(|amount| (least..=most).contains(&amount));
        let limits = [('H', 0, 23), ('k', 1, 24), ('h', 1, 12), ('K', 0, 11), ('m', 0, 59), ('s', 0, 59)];
        limits.into_iter().all(within).then_some(())?;
        let year = match (get('G'), get('y')) {
            (Some(_), Some(..1)) => return None,
            (Some(0), Some(before_christ)) => 1 - before_christ,
            (_, year) => year.unwrap_or(1970),
        };
        let days = match get('D') {
            Some(ordinal) => Civil { year, month: 1, day: 1 }.days()? + ordinal - 1,
            None => Civil { year, month: get('M').unwrap_or(1), day: get('d').unwrap_or(1) }.days()?,
        };
        let date = Civil::of(days);
        let half_day = get('h').or(get('K')).unwrap_or(0) % 12 + 12 * get('a').unwrap_or(0);
        let hour = get('H').or(get('k')).unwrap_or(half_day) % 24;
        let found = [
            ('M', date.month),
            ('d', date.day),
            ('E', weekday(days)),
            ('a', hour / 12),
            ('K', hour % 12),
            ('h', (hour + 11) % 12 + 1),
        ];
        let agrees = date.year == year && found.into_iter().all(|(letter, amount)| within((letter, amount, amount)));
        let micros = hour * HOUR + get('m').unwrap_or(0) * MINUTE + get('s').unwrap_or(0) * SECOND;
        let nanos = "aHkhKmsS".chars().find_map(get).map(|_| micros * 1000 + get('S').unwrap_or(0));
        agrees.then_some(WallClock { days, nanos, zone: self.zone })
    }
}

fn position(letter: char) -> Option<usize> {
    LETTERS.iter().position(|known| char::from(*known) == letter)
}
