//! The text beyond a window, cut into pieces that probably hold whole records.
//!
//! Where a record ends is only guessed here. A wrong guess costs time, and changes no result.

use std::collections::VecDeque;
use std::mem::{replace, take};
use std::sync::Arc;

use memchr::{memchr_iter, memmem, memrchr, memrchr_iter};
use siltstone_rules::{Error, Result};

use super::decoding::{BLOCK_BYTES, Decoding};
use super::line_breaks;

/// How much is decoded, and how much is searched, before looking again whether a piece is full.
const READ_BYTES: usize = 128 * 1024;
const SEARCH_BYTES: usize = 8 * 1024;

/// A piece ends with whichever it reaches first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PieceSize {
    pub(crate) lines: usize,
    pub(crate) bytes: usize,
}

/// What the end of a record looks like.
#[derive(Clone, Copy)]
pub(crate) enum Boundary {
    Line,
    /// A line break with an even number of this quote before it.
    LineOutsideQuotes(u8),
    /// The start of a JSON object that is like the piece's first.
    Object,
}

impl Boundary {
    /// The last one in the text.
    pub(super) fn find(self, text: &[u8]) -> Option<usize> {
        let line_end = memrchr(b'\n', text).map(|at| at + 1);
        let better = match self {
            Self::Line => None,
            Self::LineOutsideQuotes(quote) => outside_quotes(&text[..line_end?], quote),
            Self::Object => object_start(text),
        };
        better.or(line_end)
    }
}

fn outside_quotes(lines: &[u8], quote: u8) -> Option<usize> {
    let (mut quotes, mut end) = (memchr_iter(quote, lines).count(), lines.len());
    while quotes % 2 == 1 {
        let start = memrchr_iter(b'\n', &lines[..end]).nth(1)? + 1;
        quotes -= memchr_iter(quote, &lines[start..end]).count();
        end = start;
    }
    Some(end)
}

/// One at the left margin, or else one that has the first object's first key, with the same indent.
fn object_start(text: &[u8]) -> Option<usize> {
    let first = &text[memchr_iter(b'{', text).next()?..];
    let opening = &first[..=memchr_iter(b'"', first).nth(1)?];
    let at_margin = memmem::rfind(text, b"\n{").map(|at| at + 1);
    at_margin.or_else(|| memmem::rfind(text, opening)).filter(|at| *at > text.len() - first.len())
}

#[derive(Clone)]
pub(super) struct Piece {
    pub(super) text: Arc<String>,
    pub(super) line: u64,
    /// The line on which the text after it starts.
    pub(super) next_line: u64,
}

/// What follows a window: the pieces, then the tail, then what is not yet decoded.
pub(super) struct Upcoming {
    pub(super) pieces: VecDeque<Piece>,
    tail: String,
    pub(super) decoding: Decoding,
    /// What went wrong after the tail. It is raised once the records before it are read.
    failure: Option<Error>,
}

impl Upcoming {
    pub(super) fn new(decoding: Decoding) -> Self {
        Self { pieces: VecDeque::new(), tail: String::new(), decoding, failure: None }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.pieces.is_empty() && self.tail.is_empty() && self.decoding.is_complete() && self.failure.is_none()
    }

    /// About doubles a text that starts on `line`.
    pub(super) fn append_to(&mut self, text: &mut String, line: u64) -> Result<()> {
        let length = text.len();
        if !self.pieces.is_empty() {
            while text.len() <= length * 2
                && let Some(piece) = self.pieces.pop_front()
            {
                text.push_str(&piece.text);
            }
            return Ok(());
        }
        text.push_str(&take(&mut self.tail));
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        self.decoding.append(BLOCK_BYTES.max(length), text, line)?;
        // Whether a carriage return ends a line by itself shows only in the character after it.
        for _ in 0..4 {
            if text.ends_with('\r') {
                self.decoding.append(1, text, line)?;
            }
        }
        Ok(())
    }

    /// Takes back the end of the window. There must be no pieces.
    pub(super) fn put_back(&mut self, text: &str) {
        self.tail.insert_str(0, text);
    }

    /// Cuts a piece off the tail, which starts on `line`. The end of the file is left to the window.
    pub(super) fn cut(&mut self, size: PieceSize, boundary: Boundary, line: u64) -> Option<Piece> {
        let (reach, lines) = self.reach(size, line)?;
        let length = boundary.find(&self.tail.as_bytes()[..reach])?;
        let lines = lines - memchr_iter(b'\n', &self.tail.as_bytes()[length..reach]).count();
        let next_line = line + lines as u64 + line_breaks::lone_returns(&self.tail, length);
        let mut rest = String::with_capacity(self.tail.len() + READ_BYTES + 16);
        rest.push_str(&self.tail[length..]);
        self.tail.truncate(length);
        let piece = Piece { text: Arc::new(replace(&mut self.tail, rest)), line, next_line };
        self.pieces.push_back(piece.clone());
        Some(piece)
    }

    /// How much of the tail a piece may take, once that much is decoded, and how many `\n` that has.
    fn reach(&mut self, size: PieceSize, line: u64) -> Option<(usize, usize)> {
        let (mut searched, mut lines) = (0, 0);
        while searched < size.bytes {
            if searched == self.tail.len() {
                if self.decoding.is_complete() || self.failure.is_some() {
                    return None;
                }
                self.failure = self.decoding.append(READ_BYTES, &mut self.tail, line).err();
            }
            let part = &self.tail.as_bytes()[searched..self.tail.len().min(searched + SEARCH_BYTES).min(size.bytes)];
            let found = memchr_iter(b'\n', part).count();
            if lines + found >= size.lines {
                return memchr_iter(b'\n', part).nth(size.lines - lines - 1).map(|at| (searched + at + 1, size.lines));
            }
            (searched, lines) = (searched + part.len(), lines + found);
        }
        Some((searched, lines))
    }
}
