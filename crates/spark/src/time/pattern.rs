//! Java's date patterns, such as `yyyy-MM-dd HH:mm`, as far as Spark allows them.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::Chars;

use siltstone_rules::{Class, Error, Result};

use super::parse::Cursor;
use super::{Civil, DAY, HOUR, MINUTE, SECOND, Zone, day_of_year, fraction_micros, weekday};

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const QUARTERS: [&str; 4] = ["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"];
const MAX_SECTION_DEPTH: usize = 16;

/// A checked pattern.
#[derive(Debug, Clone)]
pub struct Pattern(Vec<Piece>);

#[derive(Debug, Clone)]
enum Piece {
    Literal(char),
    /// A letter, and how often it is repeated.
    Field(char, usize),
    Optional(Pattern),
}

/// What parsing has found so far, by pattern letter.
#[derive(Debug, Clone, Default)]
struct Found {
    fields: BTreeMap<char, i64>,
    zone: Option<Zone>,
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self> {
        Self::section(&mut text.chars().peekable(), text, 0)
    }

    /// A pattern for reading text, where Spark allows fewer letters.
    pub fn for_parsing(text: &str) -> Result<Self> {
        let pattern = Self::new(text)?;
        match "EFQq".chars().find(|letter| pattern.uses(*letter)) {
            Some(letter) => Err(bad_pattern(text, &format!("{letter} can format a date but not read one"))),
            None if pattern.uses('G') => {
                Err(Error::unsupported("reading an era (G) in a date pattern is not supported"))
            }
            None => Ok(pattern),
        }
    }

    fn section(chars: &mut Peekable<Chars<'_>>, text: &str, depth: usize) -> Result<Self> {
        let mut pieces = Vec::new();
        while let Some(c) = chars.next() {
            match c {
                '\'' if chars.next_if_eq(&'\'').is_some() => pieces.push(Piece::Literal('\'')),
                '\'' => loop {
                    match chars.next().ok_or_else(|| bad_pattern(text, "a quote is not closed"))? {
                        '\'' if chars.next_if_eq(&'\'').is_none() => break,
                        quoted => pieces.push(Piece::Literal(quoted)),
                    }
                },
                '[' if depth < MAX_SECTION_DEPTH => {
                    pieces.push(Piece::Optional(Self::section(chars, text, depth + 1)?))
                }
                ']' if depth > 0 => break,
                '[' | ']' | '{' | '}' | '#' => return Err(bad_pattern(text, &format!("{c} cannot stand here"))),
                _ if c.is_ascii_alphabetic() => {
                    let count = 1 + std::iter::from_fn(|| chars.next_if_eq(&c)).count();
                    check_field(c, count, text)?;
                    pieces.push(Piece::Field(c, count));
                }
                _ => pieces.push(Piece::Literal(c)),
            }
        }
        Ok(Self(pieces))
    }

    fn uses(&self, letter: char) -> bool {
        self.0.iter().any(|piece| match piece {
            Piece::Field(found, _) => *found == letter,
            Piece::Optional(inner) => inner.uses(letter),
            Piece::Literal(_) => false,
        })
    }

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

    /// The wall-clock time that the text spells, and its zone if it names one.
    pub fn parse(&self, text: &str) -> Option<(i64, Option<Zone>)> {
        let (mut text, mut found) = (Cursor(text), Found::default());
        self.read(&mut text, &mut found).filter(|()| text.0.is_empty())?;
        Some((found.local()?, found.zone))
    }

    fn read(&self, text: &mut Cursor<'_>, found: &mut Found) -> Option<()> {
        for (at, piece) in self.0.iter().enumerate() {
            match piece {
                Piece::Literal(c) => {
                    (text.eat(c.to_ascii_lowercase()) || text.eat(c.to_ascii_uppercase())).then_some(())?;
                }
                Piece::Optional(inner) => {
                    let (mut ahead, mut more) = (Cursor(text.0), found.clone());
                    if inner.read(&mut ahead, &mut more).is_some() {
                        (*text, *found) = (ahead, more);
                    }
                }
                Piece::Field(letter @ ('X' | 'x' | 'Z' | 'O' | 'V'), count) => {
                    found.zone = Some(read_zone(*letter, *count, text)?);
                }
                Piece::Field(letter, count) => {
                    let reserved = self.0.iter().skip(at + 1).map_while(Piece::fixed_digits).sum();
                    let amount = read_field(*letter, *count, reserved, text)?;
                    let earlier = found.fields.insert(if *letter == 'L' { 'M' } else { *letter }, amount);
                    earlier.is_none_or(|earlier| earlier == amount).then_some(())?;
                }
            }
        }
        Some(())
    }
}

impl Piece {
    /// The digits that this piece needs, which a number just before it must leave: `yyyyMMdd`.
    fn fixed_digits(&self) -> Option<usize> {
        match self {
            Self::Field('M' | 'L' | 'd' | 'H' | 'h' | 'k' | 'K' | 'm' | 's', 2) => Some(2),
            Self::Field('y' | 'S' | 'D', count @ 2..) => Some(*count),
            _ => None,
        }
    }
}

impl Found {
    fn local(&self) -> Option<i64> {
        let get = |letter: char| self.fields.get(&letter).copied();
        let within =
            |letter: char, least: i64, most: i64| get(letter).is_none_or(|amount| (least..=most).contains(&amount));
        let limits = [('H', 0, 23), ('k', 1, 24), ('h', 1, 12), ('K', 0, 11), ('m', 0, 59), ('s', 0, 59)];
        limits.into_iter().all(|(letter, least, most)| within(letter, least, most)).then_some(())?;
        let year = get('y').unwrap_or(1970);
        let days = match get('D') {
            Some(ordinal) => Civil { year, month: 1, day: 1 }.days()? + ordinal - 1,
            None => Civil { year, month: get('M').unwrap_or(1), day: get('d').unwrap_or(1) }.days()?,
        };
        let date = Civil::of(days);
        let half_day = get('h').or(get('K')).unwrap_or(0) % 12 + 12 * get('a').unwrap_or(0);
        let hour = get('H').or(get('k')).unwrap_or(half_day) % 24;
        let agrees = within('M', date.month, date.month) && within('d', date.day, date.day);
        (agrees && date.year == year && within('a', hour / 12, hour / 12)).then_some(())?;
        let clock =
            hour * HOUR + get('m').unwrap_or(0) * MINUTE + get('s').unwrap_or(0) * SECOND + get('S').unwrap_or(0);
        days.checked_mul(DAY)?.checked_add(clock)
    }
}

fn bad_pattern(pattern: &str, reason: &str) -> Error {
    Error::new(Class::INVALID_DATETIME_PATTERN, format!("{pattern:?} is not a date pattern: {reason}"))
        .with_help("a pattern looks like yyyy-MM-dd HH:mm:ss; put other letters in single quotes")
}

fn check_field(letter: char, count: usize, pattern: &str) -> Result<()> {
    let counts = match letter {
        'a' | 'F' => 1..=1,
        'd' | 'H' | 'h' | 'k' | 'K' | 'm' | 's' => 1..=2,
        'D' => 1..=3,
        'G' | 'M' | 'L' | 'E' | 'Q' | 'q' => 1..=4,
        'X' | 'x' | 'Z' => 1..=5,
        'y' => 1..=6,
        'S' => 1..=9,
        'V' => 2..=2,
        'O' if count == 1 => 1..=1,
        'O' => 4..=4,
        'z' | 'v' | 'g' => {
            return Err(Error::unsupported(format!(
                "the letter {letter} in the date pattern {pattern:?} is not supported"
            )));
        }
        'Y' | 'W' | 'w' | 'u' | 'e' | 'c' => {
            let message = format!("the date pattern {pattern:?} counts by weeks ({letter}), which Spark 3 gave up");
            return Err(Error::new(Class::INCONSISTENT_BEHAVIOR_CROSS_VERSION__DATETIME_WEEK_BASED_PATTERN, message)
                .with_help("the year is yyyy; for weeks use weekofyear() or extract()"));
        }
        _ => return Err(bad_pattern(pattern, &format!("{letter} has no meaning"))),
    };
    if counts.contains(&count) {
        Ok(())
    } else {
        Err(bad_pattern(pattern, &format!("{letter} cannot stand {count} times")))
    }
}

/// The full name for four letters, else its first three characters.
pub fn name_text(names: &[&str], position: i64, count: usize) -> String {
    let name = names.get(position as usize).copied().unwrap_or_default();
    name.chars().take(if count == 4 { usize::MAX } else { 3 }).collect()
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

fn offset_text(letter: char, count: usize, offset: i64) -> String {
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

fn read_zone(letter: char, count: usize, text: &mut Cursor<'_>) -> Option<Zone> {
    let belongs = |c: char| c.is_ascii_alphanumeric() || "+-:/_".contains(c);
    let (name, rest) = text.0.split_at(text.0.find(|c| !belongs(c)).unwrap_or(text.0.len()));
    let zone = Zone::find(name)?;
    text.0 = rest;
    // An offset must be spelt as the pattern would print it, but zero may be in digits.
    let spelt = |letter: char| offset_text(letter, count, zone.offset_at(0) / SECOND) == name;
    (letter == 'V' || spelt(letter) || (letter == 'X' && spelt('x'))).then_some(zone)
}

fn read_field(letter: char, count: usize, reserved: usize, text: &mut Cursor<'_>) -> Option<i64> {
    let mut read_name = |names: &[&str]| {
        (0..names.len() as i64).find(|at| {
            let name = name_text(names, *at, count);
            let split = text.0.split_at_checked(name.len()).filter(|(head, _)| head.eq_ignore_ascii_case(&name));
            split.map(|(_, rest)| text.0 = rest).is_some()
        })
    };
    let (least, most) = match (letter, count) {
        ('a', _) => return read_name(&["AM", "PM"]),
        ('M' | 'L', 3..) => return Some(read_name(&MONTHS)? + 1),
        ('S', _) => return fraction_micros(Some(text.digits_up_to(count)).filter(|digits| !digits.is_empty())?),
        ('y', 2) => {
            return Some(2000 + Some(text.digits_up_to(2)).filter(|digits| digits.len() == 2)?.parse::<i64>().ok()?);
        }
        ('y', 4..) if !text.0.starts_with(['+', '-']) => (count, count),
        ('y', _) | (_, 1) => (count, 9),
        ('D', _) => (count, 3),
        _ => (count, count),
    };
    let sign = if letter == 'y' { text.sign() } else { 1 };
    let available = Cursor(text.0).digits().len().saturating_sub(reserved);
    let digits = text.digits_up_to(available.clamp(least, most));
    Some(sign * Some(digits).filter(|digits| digits.len() >= least)?.parse::<i64>().ok()?)
}
