//! The part of a file's text that a parser looks at.

use std::sync::Arc;

use siltstone_rules::{Error, Result};

use super::decoding::{BLOCK_BYTES, Decoding};
use super::line_breaks;
use super::pieces::{Boundary, PieceSize, Upcoming};
use crate::{Input, ReadOptions, errors};

/// The decoded text of an input. It holds the part that has not been consumed, and knows its line number.
pub(crate) struct TextWindow {
    name: String,
    /// Nothing for a window on one piece, which cannot be extended.
    upcoming: Option<Box<Upcoming>>,
    max_record_bytes: usize,
    text: Arc<String>,
    consumed: usize,
    line: u64,
    is_complete: bool,
}

impl TextWindow {
    pub(crate) fn open(input: &dyn Input, options: &ReadOptions) -> Result<Self> {
        let (mut upcoming, mut text) = (Upcoming::new(Decoding::open(input, options)?), String::new());
        upcoming.append_to(&mut text, 1)?;
        // Binary files and UTF-16 can be valid in another encoding, but then have zeros where the header should be.
        let top = if options.encoding.is_some() { 8 } else { line_breaks::first_line(&text) + 2 };
        // Unicode has no U+0A00, which is a line break of UTF-16 in the other byte order.
        let is_swapped = options.encoding.is_some() && !text.contains('\n') && text.contains('\u{a00}');
        if is_swapped || text.bytes().take(top).any(|byte| byte == 0) {
            return Err(upcoming.decoding.undecodable(1));
        }
        Ok(Self {
            name: input.name().to_owned(),
            is_complete: upcoming.is_empty(),
            upcoming: Some(Box::new(upcoming)),
            max_record_bytes: options.max_record_bytes,
            text: Arc::new(text),
            consumed: 0,
            line: 1,
        })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn rest(&self) -> &str {
        &self.text[self.consumed..]
    }

    /// Whether [`Self::rest`] reaches to the end of the input.
    pub(crate) fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Whether it is on one piece, and has passed all of it.
    pub(crate) fn is_at_end_of_piece(&self) -> bool {
        self.upcoming.is_none() && self.consumed == self.text.len()
    }

    /// The line on which [`Self::rest`] starts.
    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    /// The line of a position in [`Self::rest`].
    pub(crate) fn line_at(&self, offset: usize) -> u64 {
        self.line + line_breaks::count(self.rest(), offset)
    }

    pub(crate) fn consume(&mut self, length: usize) {
        if length > 0 {
            self.consume_to_line(length, self.line_at(length));
        }
    }

    /// For a caller that has counted the lines. Returns what it has passed.
    pub(crate) fn consume_to_line(&mut self, length: usize, line: u64) -> &str {
        (self.consumed, self.line) = (self.consumed + length, line);
        &self.text[self.consumed - length..self.consumed]
    }

    pub(crate) fn skip_to_line(&mut self, line: u64) -> Result<()> {
        while self.line < line && !(self.is_complete && self.rest().is_empty()) {
            match self.rest().find(['\n', '\r']) {
                Some(end) => self.consume(end + 1),
                None if self.is_complete => self.consume(self.rest().len()),
                None => self.extend()?,
            }
        }
        Ok(())
    }

    pub(crate) fn max_record_bytes(&self) -> usize {
        self.max_record_bytes
    }

    /// Whether the window may still be extended.
    pub(crate) fn has_room(&self) -> bool {
        self.rest().len() <= self.max_record_bytes
    }

    pub(crate) fn ensure_within_limit(&self, record_bytes: usize) -> Result<()> {
        if record_bytes > self.max_record_bytes {
            return Err(errors::record_too_large(&self.name, self.line, self.max_record_bytes));
        }
        Ok(())
    }

    /// Reads on, for a record that the window cuts off. The window doubles, so that re-parsing stays linear.
    pub(crate) fn extend(&mut self) -> Result<()> {
        self.ensure_within_limit(self.rest().len())?;
        let Some(upcoming) = &mut self.upcoming else { return Err(Error::internal("a record runs past its piece")) };
        let text = Arc::make_mut(&mut self.text);
        text.drain(..self.consumed);
        self.consumed = 0;
        upcoming.append_to(text, self.line)?;
        self.is_complete = upcoming.is_empty();
        Ok(())
    }

    /// How many pieces have been cut that the window has neither taken in nor skipped.
    pub(crate) fn pieces_ahead(&self) -> usize {
        self.upcoming.as_ref().map_or(0, |upcoming| upcoming.pieces.len())
    }

    /// Whether there may be a piece's worth of text, and the window has not grown so that cutting it up is costly.
    pub(crate) fn is_worth_cutting(&self, size: PieceSize) -> bool {
        (!self.is_complete || self.rest().len() > size.bytes) && self.rest().len() <= 4 * BLOCK_BYTES
    }

    /// A window on one more piece. If there are none ahead, it starts where this window does, and leaves that empty.
    pub(crate) fn cut(&mut self, size: PieceSize, boundary: Boundary) -> Option<Self> {
        let upcoming = self.upcoming.as_mut()?;
        let line = upcoming.pieces.back().map_or(self.line, |last| last.next_line);
        if upcoming.pieces.is_empty() {
            upcoming.put_back(&self.text[self.consumed..]);
            (self.text, self.consumed, self.is_complete) = (Arc::default(), 0, false);
        }
        let piece = upcoming.cut(size, boundary, line)?;
        Some(self.on_piece(piece.text, piece.line))
    }

    /// A window on a copy of the records that it holds, within `most_bytes`.
    pub(crate) fn head(&self, most_bytes: usize, boundary: Boundary) -> Option<Self> {
        let rest = self.rest();
        let length = boundary.find(&rest.as_bytes()[..most_bytes.min(rest.len())])?;
        Some(self.on_piece(Arc::new(rest[..length].to_owned()), self.line))
    }

    fn on_piece(&self, text: Arc<String>, line: u64) -> Self {
        let (name, max_record_bytes) = (self.name.clone(), self.max_record_bytes);
        Self { name, upcoming: None, max_record_bytes, text, consumed: 0, line, is_complete: false }
    }

    /// Moves an empty window past the next piece.
    pub(crate) fn skip_piece(&mut self) {
        if let Some(piece) = self.upcoming.as_mut().and_then(|upcoming| upcoming.pieces.pop_front()) {
            self.line = piece.next_line;
        }
    }
}
