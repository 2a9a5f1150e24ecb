//! Whether the values that can be read in only one way are enough to decide those that can be read in two.

use std::fmt;

use chrono::NaiveDate;

/// How many ambiguous values one deciding value can speak for. In real data, more than half of all dates have a day
/// above 12, and a tenth of numbers with up to three decimals have fewer.
const MOST_DECIDED: u64 = 30;

/// A value that shows a decimal mark, or the order of day and month.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Witness {
    Line(u64),
    /// In JSON, whose survey keeps no lines.
    Date(NaiveDate),
}

impl fmt::Display for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "on line {line}"),
            Self::Date(date) => write!(f, "for the day {date}"),
        }
    }
}

/// The values that show one convention.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Witnesses {
    pub(crate) count: u64,
    pub(crate) first: Option<Witness>,
}

impl Witnesses {
    pub(crate) fn one(witness: Witness) -> Self {
        Self { count: 1, first: Some(witness) }
    }

    pub(crate) fn with(self, later: Self) -> Self {
        Self { count: self.count + later.count, first: self.first.or(later.first) }
    }

    /// The first of a column's, or else of its file's, if they are so few that they could be strays.
    pub(crate) fn too_few(self, file: Self, ambiguous: u64) -> Option<Witness> {
        self.first.or(file.first).filter(|_| self.count.max(file.count).saturating_mul(MOST_DECIDED) < ambiguous)
    }
}
