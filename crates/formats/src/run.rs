//! A run of regular records, as a grid of positions in their text, so that it can be worked through column by column.

use std::ops::Range;

/// A run is short enough for the processor's nearest caches.
const MOST_TOKENS: usize = 4096;
const MOST_TEXT_BYTES: usize = 64 << 10;
/// Very wide rows still come several at a time.
const FEWEST_ROWS: usize = 16;

/// What stands at a token's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// The record has no such field.
    Absent,
    Null,
    /// A CSV field's text, as it stands.
    Cell,
    /// The inside of a CSV field's quotes, which is empty or has escapes.
    Quoted,
    Boolean,
    Number,
    /// The inside of a JSON string that has no escapes.
    String,
    /// Any other JSON value. In place of its end, the token has its number on a tape.
    Node,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    start: u32,
    end: u32,
    pub(crate) form: Form,
}

impl Token {
    pub(crate) const ABSENT: Self = Self { start: 0, end: 0, form: Form::Absent };

    /// Positions fit 32 bits, because a record's length is limited.
    #[inline]
    pub(crate) fn new(form: Form, start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32, form }
    }

    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub(crate) fn is_null(self) -> bool {
        matches!(self.form, Form::Absent | Form::Null)
    }
}

/// Where a record lies in its run's text.
pub(crate) struct Extent {
    pub(crate) text: Range<usize>,
    pub(crate) line: u64,
}

/// The columns of a run that held only NULLs and plain spellings of their type, which is not text. They cannot change a
/// type that was inferred from earlier records.
#[derive(Default)]
pub(crate) struct Fitting(pub(crate) Vec<bool>);

impl Fitting {
    pub(crate) fn has(&self, position: usize) -> bool {
        self.0.get(position) == Some(&true)
    }
}

#[derive(Default)]
pub(crate) struct Run {
    pub(crate) width: usize,
    /// Row after row, and then what earlier runs left.
    tokens: Vec<Token>,
    pub(crate) records: Vec<Extent>,
}

impl Run {
    pub(crate) fn restart(&mut self, width: usize) {
        self.width = width;
        self.records.clear();
    }

    /// Whether it takes another record, after `text_bytes`.
    #[inline]
    pub(crate) fn has_room(&self, most_rows: usize, text_bytes: usize) -> bool {
        let rows = self.records.len();
        rows < most_rows && text_bytes < MOST_TEXT_BYTES && (rows < FEWEST_ROWS || rows * self.width < MOST_TOKENS)
    }

    /// The place for the next record's tokens.
    #[inline]
    pub(crate) fn next_row(&mut self) -> &mut [Token] {
        let start = self.records.len() * self.width;
        if self.tokens.len() < start + self.width {
            self.tokens.resize(start + self.width, Token::ABSENT);
        }
        &mut self.tokens[start..start + self.width]
    }

    /// Each token of a column, with its row.
    #[inline]
    pub(crate) fn column(&self, position: usize) -> impl Iterator<Item = (usize, Token)> + '_ {
        (0..self.records.len()).map(move |row| (row, self.tokens[row * self.width + position]))
    }
}
