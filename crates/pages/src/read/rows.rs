//! Which rows of a row group to decode.

use std::ops::Range;

use arrow::buffer::BooleanBuffer;

/// Positions in a row group, in ascending order.
#[derive(Debug, Clone)]
pub enum Rows {
    Run(Range<usize>),
    Each(Vec<usize>),
}

impl Rows {
    pub fn len(&self) -> usize {
        self.picks().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Those whose bit is set. There is one bit for each row.
    #[must_use]
    pub fn kept(&self, bits: &BooleanBuffer) -> Self {
        let mut kept = Vec::with_capacity(bits.count_set_bits());
        match self {
            Self::Run(run) => kept.extend(bits.set_indices().map(|at| run.start + at)),
            Self::Each(rows) => kept.extend(bits.set_indices().map(|at| rows[at])),
        }
        Self::Each(kept)
    }

    pub fn map<T>(&self, convert: impl Fn(usize) -> T) -> Vec<T> {
        match self {
            Self::Run(run) => run.clone().map(convert).collect(),
            Self::Each(rows) => rows.iter().copied().map(convert).collect(),
        }
    }

    pub(super) fn picks(&self) -> Picks<'_> {
        match self {
            Self::Run(run) => Picks::Run(run.clone()),
            Self::Each(rows) => Picks::Each { rows, origin: 0 },
        }
    }
}

/// Positions in a row group or in one page.
pub(super) enum Picks<'a> {
    Run(Range<usize>),
    /// Each is `origin` less than it says.
    Each {
        rows: &'a [usize],
        origin: usize,
    },
}

impl Picks<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Run(run) => run.len(),
            Self::Each { rows, .. } => rows.len(),
        }
    }

    pub fn first(&self) -> Option<usize> {
        match self {
            Self::Run(run) => run.clone().next(),
            Self::Each { rows, origin } => rows.first().map(|row| row - origin),
        }
    }

    /// Takes out the rows of the page that holds the first, as positions in that page.
    pub fn split_off_page(&mut self, page: &Range<usize>) -> Self {
        match self {
            Self::Run(run) => {
                let end = run.end.min(page.end);
                Self::Run(std::mem::replace(&mut run.start, end) - page.start..end - page.start)
            }
            Self::Each { rows, .. } => {
                let all = *rows;
                let (here, rest) = all.split_at(all.partition_point(|row| *row < page.end));
                *rows = rest;
                Self::Each { rows: here, origin: page.start }
            }
        }
    }

    /// Appends what `convert` makes of the picked ones among a page's slots.
    #[inline]
    pub fn gather<S: Copy, T>(&self, slots: &[S], out: &mut Vec<T>, convert: impl Fn(S) -> T) {
        match *self {
            Self::Run(Range { start, end }) => out.extend(slots[start..end].iter().map(|slot| convert(*slot))),
            Self::Each { rows, origin } => out.extend(rows.iter().map(|row| convert(slots[row - origin]))),
        }
    }
}
