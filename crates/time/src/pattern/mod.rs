//! Java's date patterns, such as `yyyy-MM-dd HH:mm`, as far as Spark allows them.

mod format;
mod read;

use std::iter::Peekable;
use std::str::Chars;

pub use format::name_text;
pub use read::WallClock;
use siltstone_rules::{Class, Error, Result};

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
pub struct Pattern(Vec<Piece>);

#[derive(Debug, Clone)]
enum Piece {
    Literal(char),
    /// A letter, and how often it is repeated.
    Field(char, usize),
    Optional(Pattern),
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self> {
        Self::section(&mut text.chars().peekable(), text, 0)
    }

    /// A pattern for reading text, where Spark allows fewer letters.
    pub fn for_parsing(text: &str) -> Result<Self> {
        Self::new(text)?.without("EFQq", text)
    }

    /// A pattern for [`Self::parse_leniently`], which also reads a weekday.
    pub fn for_lenient_parsing(text: &str) -> Result<Self> {
        Self::new(text)?.without("FQq", text)
    }

    fn without(self, unreadable: &str, text: &str) -> Result<Self> {
        match unreadable.chars().find(|letter| self.uses(*letter)) {
            Some(letter) => Err(bad_pattern(text, &format!("{letter} can format a date but not read one"))),
            None if self.uses('G') => Err(Error::unsupported("reading an era (G) in a date pattern is not supported")),
            None => Ok(self),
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
