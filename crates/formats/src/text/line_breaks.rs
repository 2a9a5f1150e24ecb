//! Finds and counts line breaks, which are `\n`, `\r\n` and `\r`.

use memchr::{memchr_iter, memchr2};

/// The length of the first line, without its break.
pub(crate) fn first_line(text: &str) -> usize {
    memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())
}

pub(crate) fn has_line_break(text: &[u8]) -> bool {
    memchr2(b'\n', b'\r', text).is_some()
}

/// How many lines end within the first `length` bytes.
pub(super) fn count(text: &str, length: usize) -> u64 {
    memchr_iter(b'\n', &text.as_bytes()[..length]).count() as u64 + lone_returns(text, length)
}

/// How many of those end with `\r`.
pub(super) fn lone_returns(text: &str, length: usize) -> u64 {
    let text = text.as_bytes();
    memchr_iter(b'\r', &text[..length]).filter(|at| text.get(at + 1) != Some(&b'\n')).count() as u64
}
