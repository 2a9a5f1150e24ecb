//! Splits runs of regular CSV records, by jumping from one byte that may mean something to the next.
//!
//! A regular record has one line, the expected number of fields, no flaw and some content. [`Dialect::split`] is the
//! rule, and takes all others.

use wide::u8x16;

use super::fields::Dialect;
use crate::run::{Extent, Form, Run, Token};

const BLOCK: usize = 64;

/// The positions of separators, quotes, escapes and line breaks.
#[derive(Clone, Copy)]
struct Marks<'a> {
    text: &'a [u8],
    wanted: [u8x16; 3],
    /// Where the next block starts.
    next_block: usize,
    /// A bit for each mark that is left in the block before it.
    found: u64,
}

impl Marks<'_> {
    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.found == 0 {
            self.found = marks_in(self.text.get(self.next_block..)?, self.wanted);
            self.next_block += BLOCK;
        }
        let at = self.next_block - BLOCK + self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        Some(at)
    }
}

#[inline(always)]
fn marks_in(text: &[u8], wanted: [u8x16; 3]) -> u64 {
    let Some(block) = text.first_chunk::<BLOCK>() else { return marks_at_end(text, wanted) };
    let mut found = 0;
    for (number, bytes) in block.as_chunks::<16>().0.iter().enumerate() {
        let bytes = u8x16::new(*bytes);
        let breaks = bytes.cmp_eq(u8x16::splat(b'\n')) | bytes.cmp_eq(u8x16::splat(b'\r'));
        let marks = breaks | bytes.cmp_eq(wanted[0]) | bytes.cmp_eq(wanted[1]) | bytes.cmp_eq(wanted[2]);
        found |= u64::from(marks.move_mask() as u16) << (16 * number);
    }
    found
}

#[cold]
#[inline(never)]
fn marks_at_end(text: &[u8], wanted: [u8x16; 3]) -> u64 {
    let mut padded = [0; BLOCK];
    padded[..text.len()].copy_from_slice(text);
    marks_in(&padded, wanted) & ((1 << text.len()) - 1)
}

pub(super) struct RunSplitter<'a> {
    text: &'a str,
    dialect: &'a Dialect,
    separator: u8,
    null_value: Option<&'a str>,
}

impl<'a> RunSplitter<'a> {
    /// Nothing unless the separator is one byte, which means nothing else.
    pub(super) fn new(text: &'a str, dialect: &'a Dialect, null_value: Option<&'a str>) -> Option<Self> {
        let &[separator] = dialect.separator.as_bytes() else { return None };
        (![dialect.quote, dialect.escape].contains(&Some(separator))).then_some(Self {
            text,
            dialect,
            separator,
            null_value,
        })
    }

    /// Adds the regular records at the start of the text to an empty run, and returns their length.
    pub(super) fn split(&self, run: &mut Run, first_line: u64, most_rows: usize, max_record_bytes: usize) -> usize {
        let wanted =
            [None, self.dialect.quote, self.dialect.escape].map(|byte| u8x16::splat(byte.unwrap_or(self.separator)));
        let mut marks = Marks { text: self.text.as_bytes(), wanted, next_block: 0, found: 0 };
        let mut start = 0;
        while run.has_room(most_rows, start)
            && !self.dialect.comment.is_some_and(|mark| self.text[start..].starts_with(mark))
        {
            let row = run.next_row();
            let Some((end, next)) = self.record(&mut marks, start, row) else { break };
            if end - start > max_record_bytes || !self.has_content(row) {
                break;
            }
            if self.dialect.trim_end || self.null_value.is_some() {
                row.iter_mut().filter(|token| token.form == Form::Cell).for_each(|token| *token = self.refined(*token));
            }
            run.records.push(Extent { text: start..end, line: first_line + run.records.len() as u64 });
            start = next;
        }
        start
    }

    /// Whether the record is surely not blank.
    #[inline]
    fn has_content(&self, row: &[Token]) -> bool {
        let starts_with_sign =
            |token: &Token| !token.range().is_empty() && self.text.as_bytes()[token.range().start].is_ascii_graphic();
        row.first().is_some_and(starts_with_sign) || row.iter().any(|token| !self.text[token.range()].trim().is_empty())
    }

    /// Applies the options that few files have. A quoted cell is not trimmed.
    fn refined(&self, token: Token) -> Token {
        let place = token.range();
        let is_quoted = self.text.as_bytes().get(place.end).copied() == self.dialect.quote;
        let cell = &self.text[place.clone()];
        let cell = if self.dialect.trim_end && !is_quoted { cell.trim_end_matches([' ', '\t']) } else { cell };
        let is_null = cell.is_empty() || self.null_value == Some(cell);
        Token::new(if is_null { Form::Null } else { Form::Cell }, place.start, place.start + cell.len())
    }

    /// Where the record ends, and where the next one starts. Inlined, it would have too few registers.
    #[inline(never)]
    fn record(&self, shared: &mut Marks<'_>, mut start: usize, row: &mut [Token]) -> Option<(usize, usize)> {
        let (mut marks, mut last) = (*shared, self.separator);
        let (bytes, separator, trims) = (marks.text, self.separator, self.dialect.trim_start);
        for slot in row {
            if last != separator {
                return None;
            }
            if trims {
                start = self.dialect.skip_padding(bytes, start);
            }
            let mut end = marks.next()?;
            last = *bytes.get(end)?;
            if last == separator || last == b'\n' {
                *slot = bare(start, end);
            } else {
                (*slot, end) = self.field_with_marks(&mut marks, start, end)?;
                last = *bytes.get(end)?;
            }
            start = end + 1;
        }
        let next = match (last, self.dialect.line_end) {
            (b'\n', None) => start,
            (b'\r', None | Some("\r\n")) if bytes.get(start) == Some(&b'\n') => marks.next()? + 1,
            _ => return None,
        };
        (shared.next_block, shared.found) = (marks.next_block, marks.found);
        Some((start - 1, next))
    }

    /// The field whose first mark is at `mark`, and the position of the mark right after it.
    #[inline(always)]
    fn field_with_marks(&self, marks: &mut Marks<'_>, start: usize, mut mark: usize) -> Option<(Token, usize)> {
        let bytes = marks.text;
        if mark != start || Some(bytes[mark]) != self.dialect.quote {
            while bytes[mark] != self.separator && !matches!(bytes[mark], b'\n' | b'\r') {
                mark = marks.next()?;
            }
            return Some((bare(start, mark), mark));
        }
        let mut has_escapes = false;
        let end = loop {
            let mark = marks.next()?;
            if self.dialect.is_escape(bytes[mark], bytes.get(mark + 1).copied()) {
                has_escapes = true;
                marks.next()?;
            } else if Some(bytes[mark]) == self.dialect.quote {
                break mark;
            } else if matches!(bytes[mark], b'\n' | b'\r') {
                return None;
            }
        };
        let form = if has_escapes || end == start + 1 { Form::Quoted } else { Form::Cell };
        Some((Token::new(form, start + 1, end), marks.next().filter(|mark| *mark == end + 1)?))
    }
}

#[inline(always)]
fn bare(start: usize, end: usize) -> Token {
    Token::new(if start == end { Form::Null } else { Form::Cell }, start, end)
}
