//! Java's date patterns, such as `yyyy-MM-dd HH:mm`, as far as Spark allows them.

mod fixed;
mod format;
mod read;
mod read_zone;

use std::iter::Peekable;
use std::str::Chars;

use fixed::FixedLayout;
pub use read::WallClock;
use siltstone_rules::{Class, Error, Result};

use crate::Zone;
use crate::zone_names::{Length, names_of};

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
const MAX_SECTION_DEPTH: usize = 16;

/// A checked pattern.
#[derive(Debug, Clone)]
pub struct Pattern {
    pieces: Vec<Piece>,
    layout: Option<Box<FixedLayout>>,
}

#[derive(Debug, Clone)]
enum Piece {
    Literal(char),
    /// A letter, and how often it is repeated.
    Field(char, usize),
    Optional(Pattern),
    /// A `z` in the zone that the pattern is for: its names in standard and in daylight time.
    ZoneName([String; 2]),
}

impl Pattern {
    /// A pattern for writing in any zone, which therefore cannot name one.
    pub fn new(text: &str) -> Result<Self> {
        match Self::as_written(text)? {
            pattern if pattern.uses('z') => {
                Err(Error::unsupported(format!("a zone's name (z) in the pattern {text:?} is not supported here"))
                    .with_help("XXX gives the offset, and VV the zone's id"))
            }
            pattern => Ok(pattern),
        }
    }

    /// A pattern for writing in this zone alone.
    pub fn for_zone(text: &str, zone: Zone) -> Result<Self> {
        let mut pattern = Self::as_written(text)?;
        pattern.name_zone(zone).map(|()| pattern)
    }

    /// A pattern for reading text, where Spark allows fewer letters.
    pub fn for_parsing(text: &str) -> Result<Self> {
        Self::as_written(text)?.without("EFQq", text)
    }

    /// A pattern for [`Self::parse_leniently`], which also reads a weekday.
    pub fn for_lenient_parsing(text: &str) -> Result<Self> {
        Self::new(text)?.without("FQq", text)
    }

    fn as_written(text: &str) -> Result<Self> {
        Self::section(&mut text.chars().peekable(), text, 0)
    }

    fn without(self, unreadable: &str, text: &str) -> Result<Self> {
        match unreadable.chars().find(|letter| self.uses(*letter)) {
            Some(letter @ ('E' | 'F')) => Err(Error::new(
                Class::INCONSISTENT_BEHAVIOR_CROSS_VERSION__DATETIME_PATTERN_RECOGNITION,
                format!("in the date pattern {text:?}, {letter} can format a date but not read one"),
            )
            .with_help("cut the weekday out of the text")),
            Some(letter) => Err(bad_pattern(text, &format!("{letter} can format a date but not read one"))),
            None if self.uses('g') => Err(Error::unsupported("reading a Julian day (g) is not supported")),
            None => Ok(self),
        }
    }

    fn name_zone(&mut self, zone: Zone) -> Result<()> {
        self.pieces.iter_mut().try_for_each(|piece| match piece {
            Piece::Optional(inner) => inner.name_zone(zone),
            Piece::Field('z', count) => {
                let unknown = || {
                    Error::unsupported(format!("the name (z) of the zone {zone} is not known"))
                        .with_help("XXX gives the offset, and VV the zone's id")
                };
                names_of(zone, Length::of(*count)).ok_or_else(unknown).map(|names| *piece = Piece::ZoneName(names))
            }
            _ => Ok(()),
        })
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
        Ok(Self { layout: FixedLayout::of(&pieces).map(Box::new), pieces })
    }

    fn uses(&self, letter: char) -> bool {
        self.pieces.iter().any(|piece| match piece {
            Piece::Field(found, _) => *found == letter,
            Piece::Optional(inner) => inner.uses(letter),
            Piece::Literal(_) | Piece::ZoneName(_) => false,
        })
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
        'G' | 'M' | 'L' | 'E' | 'Q' | 'q' | 'z' => 1..=4,
        'g' => 1..=19,
        'X' | 'x' | 'Z' => 1..=5,
        'y' => 1..=6,
        'S' => 1..=9,
        'V' => 2..=2,
        'O' if count == 1 => 1..=1,
        'O' => 4..=4,
        'v' => {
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
