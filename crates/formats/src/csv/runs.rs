//! Splits runs of regular CSV records, by jumping from one byte that may mean something to the next.
//!
//! A regular record has one line, the expected number of fields, no flaw and some content. [`Dialect::split`] is the
//! rule, and takes all others.

use wide::u8x16;

use super::fields::Dialect;
use crate::run::{Extent, Form, Run, Token};

const BLOCK: usize = 64;

/// The positions of separators, quotes, escapes and line breaks.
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
            self.found = marks_in(self.text.get(self.next_block..)?, &self.wanted);
            self.next_block += BLOCK;
        }
        let at = self.next_block - BLOCK + self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        Some(at)
    }
}

#[inline]
fn marks_in(text: &[u8], wanted: &[u8x16; 3]) -> u64 {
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
fn marks_at_end(text: &[u8], wanted: &[u8x16; 3]) -> u64 {
    let mut padded = [0; BLOCK];
    padded[..text.len()].copy_from_slice(text);
    marks_in(&padded, wanted) & ((1 << text.len()) - 1)
}

pub(super) struct RunSplitter<'a> {
    text: &'a str,
    dialect: &'a Dialect,
    separator: u8,
    null_value: Option<&'a [u8]>,
    marks: Marks<'a>,
}

impl<'a> RunSplitter<'a> {
    /// Nothing unless the separator is one byte, which means nothing else.
    pub(super) fn new(text: &'a str, dialect: &'a Dialect, null_value: Option<&'a str>) -> Option<Self> {
        let &[separator] = dialect.separator.as_bytes() else { return None };
        if [dialect.quote, dialect.escape].contains(&Some(separator)) {
            return None;
        }
        let wanted = [separator, dialect.quote.unwrap_or(separator), dialect.escape.unwrap_or(separator)];
        let marks = Marks { text: text.as_bytes(), wanted: wanted.map(u8x16::splat), next_block: 0, found: 0 };
        Some(Self { text, dialect, separator, null_value: null_value.map(str::as_bytes), marks })
    }

    /// Adds the regular records at the start of the text to an empty run, and returns their length.
    pub(super) fn split(mut self, run: &mut Run, first_line: u64, most_rows: usize, max_record_bytes: usize) -> usize {
        let mut start = 0;
        while run.has_room(most_rows, start) {
            let first_token = run.tokens.len();
            let Some((end, next)) = self.record(start, run.width, &mut run.tokens) else { break };
            if end - start > max_record_bytes || !run.tokens[first_token..].iter().any(|token| self.has_content(*token))
            {
                break;
            }
            run.records.push(Extent { text: start..end, line: first_line + run.records.len() as u64 });
            start = next;
        }
        start
    }

    /// Whether the field surely keeps its record from being blank.
    fn has_content(&self, token: Token) -> bool {
        let field = &self.text[token.range()];
        field.as_bytes().first().is_some_and(u8::is_ascii_graphic) || !field.trim().is_empty()
    }

    /// Where the record ends, and where the next one starts.
    #[inline(always)]
    fn record(&mut self, start: usize, width: usize, tokens: &mut Vec<Token>) -> Option<(usize, usize)> {
        if self.dialect.comment.is_some_and(|mark| self.text[start..].starts_with(mark)) {
            return None;
        }
        let (bytes, mut start, mut left) = (self.marks.text, start, width);
        let end = loop {
            let (token, end) = self.field(start)?;
            tokens.push(token);
            left = left.checked_sub(1)?;
            if bytes[end] != self.separator {
                break end;
            }
            start = end + 1;
        };
        match (left, &bytes[end..], self.dialect.line_end) {
            (0, [b'\n', ..], None) => Some((end, end + 1)),
            (0, [b'\r', b'\n', ..], None | Some("\r\n")) => self.marks.next().map(|_| (end, end + 2)),
            _ => None,
        }
    }

    /// The field, and the position of the mark right after it.
    #[inline(always)]
    fn field(&mut self, mut start: usize) -> Option<(Token, usize)> {
        let (bytes, dialect) = (self.marks.text, self.dialect);
        if dialect.trim_start {
            start = dialect.skip_padding(bytes, start);
        }
        let mut mark = self.marks.next()?;
        while bytes[mark] != self.separator && !matches!(bytes[mark], b'\n' | b'\r') {
            if mark == start && Some(bytes[mark]) == dialect.quote {
                return self.quoted_field(start + 1);
            }
            mark = self.marks.next()?;
        }
        let end =
            if dialect.trim_end { start + self.text[start..mark].trim_end_matches([' ', '\t']).len() } else { mark };
        Some((self.cell(start, end), mark))
    }

    #[inline(always)]
    fn quoted_field(&mut self, start: usize) -> Option<(Token, usize)> {
        let (bytes, mut has_escapes) = (self.marks.text, false);
        let end = loop {
            let mark = self.marks.next()?;
            if self.dialect.is_escape(bytes[mark], bytes.get(mark + 1).copied()) {
                has_escapes = true;
                self.marks.next()?;
            } else if Some(bytes[mark]) == self.dialect.quote {
                break mark;
            } else if matches!(bytes[mark], b'\n' | b'\r') {
                return None;
            }
        };
        let mark = self.marks.next().filter(|mark| *mark == end + 1)?;
        let token =
            if has_escapes || start == end { Token::new(Form::Quoted, start, end) } else { self.cell(start, end) };
        Some((token, mark))
    }

    #[inline(always)]
    fn cell(&self, start: usize, end: usize) -> Token {
        let is_null = start == end || self.null_value.is_some_and(|null| null == &self.marks.text[start..end]);
        Token::new(if is_null { Form::Null } else { Form::Cell }, start, end)
    }
}
