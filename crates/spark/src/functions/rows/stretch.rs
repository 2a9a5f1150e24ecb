//! Text that knows what follows it in its array's buffer.
//!
//! Most texts are short, and a call that copies or searches one costs more than its work. With the bytes beyond it, a
//! copy can have a fixed size, and one search can run through many rows.

use arrow::array::{ArrayRef, AsArray};
use memchr::memmem::Finder;
use siltstone_rules::Result;

use super::{Argument, Cell, Written, ensure_room};

const FIXED_COPY: usize = 32;

/// Of BINARY or of text.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stretch<'a> {
    /// From its start to the end of the array's last value.
    rest: &'a [u8],
    length: usize,
}

impl<'a> Stretch<'a> {
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        &self.rest[..self.length]
    }

    /// The part of its bytes that `pick` gives.
    #[inline]
    pub fn cut(self, pick: impl FnOnce(&'a [u8]) -> &'a [u8]) -> Self {
        let part = pick(self.bytes());
        let skipped = part.as_ptr().addr().wrapping_sub(self.rest.as_ptr().addr());
        Self { rest: self.rest.get(skipped..).unwrap_or(part), length: part.len() }
    }

    #[inline]
    fn copy_to(self, out: &mut Vec<u8>) {
        let end = out.len() + self.length;
        match self.rest.first_chunk::<FIXED_COPY>() {
            Some(more) if self.length <= FIXED_COPY => {
                out.extend_from_slice(more);
                out.truncate(end);
            }
            _ => out.extend_from_slice(self.bytes()),
        }
    }

    #[inline]
    pub fn append_to(self, out: &mut Vec<u8>) -> Result<()> {
        ensure_room(out.len() + self.length).map(|_| self.copy_to(out))
    }
}

impl<'a> Argument<'a> for Stretch<'a> {
    fn reader(array: &'a ArrayRef) -> Option<impl Fn(usize) -> Self> {
        let (offsets, bytes) = match array.as_string_opt::<i32>() {
            Some(texts) => (texts.value_offsets(), texts.value_data()),
            None => array.as_binary_opt::<i32>().map(|values| (values.value_offsets(), values.value_data()))?,
        };
        let bytes = &bytes[..*offsets.last()? as usize];
        Some(move |at: usize| Stretch {
            rest: &bytes[offsets[at] as usize..],
            length: (offsets[at + 1] - offsets[at]) as usize,
        })
    }
}

impl Cell for Stretch<'_> {
    type Sink = Written;

    #[inline]
    fn put(self, sink: &mut Written) -> bool {
        self.copy_to(&mut sink.all);
        true
    }
}

/// Finds one separator in the stretches of one array, which must be asked for in their order.
pub(crate) struct Separators<'s> {
    finder: Finder<'s>,
    /// How far the next one lies before the end of the buffer. It is 0 if there is none.
    before_end: usize,
}

impl<'s> Separators<'s> {
    /// Nothing for an empty one.
    pub fn new(separator: &'s [u8]) -> Option<Self> {
        (!separator.is_empty()).then(|| Self { finder: Finder::new(separator), before_end: usize::MAX })
    }

    /// What stands before and after the first one in a text.
    #[inline]
    pub fn split_once<'a>(&mut self, text: Stretch<'a>) -> Option<(Stretch<'a>, Stretch<'a>)> {
        let Stretch { rest, length } = text;
        if self.before_end > rest.len() {
            self.before_end = self.finder.find(rest).map_or(0, |at| rest.len() - at);
        }
        let start = rest.len() - self.before_end;
        let end = start + self.finder.needle().len();
        (end <= length).then(|| (Stretch { rest, length: start }, Stretch { rest: &rest[end..], length: length - end }))
    }
}
