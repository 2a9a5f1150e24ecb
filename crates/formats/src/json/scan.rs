//! Finds where the tokens of well-formed JSON end. It gives nothing for any other text, and does not say why.

use wide::u8x16;

use crate::run::{Form, Token};
use crate::values::plain::digits_end;

/// The value at `at` and its end, if it is a number, a word or a string without escapes.
#[inline(always)]
pub(super) fn scalar(text: &[u8], at: usize) -> Option<(Token, usize)> {
    let (form, end) = match *text.get(at)? {
        b'"' => {
            let end = plain_string_end(text, at + 1)?;
            return Some((Token::new(Form::String, at + 1, end), end + 1));
        }
        b'-' | b'0'..=b'9' => (Form::Number, number_end(text, at)?),
        b't' if text[at..].starts_with(b"true") => (Form::Boolean, at + 4),
        b'f' if text[at..].starts_with(b"false") => (Form::Boolean, at + 5),
        b'n' if text[at..].starts_with(b"null") => (Form::Null, at + 4),
        _ => return None,
    };
    Some((Token::new(form, at, end), end))
}

/// The position of the closing quote of a string without escapes, whose content starts at `start`.
#[inline(always)]
pub(super) fn plain_string_end(text: &[u8], start: usize) -> Option<usize> {
    next_in_string(text, start).filter(|end| text[*end] == b'"')
}

/// The same for any string. Its escapes are not checked.
pub(super) fn string_end(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at = next_in_string(text, at)?;
        match text[at] {
            b'"' => return Some(at),
            b'\\' => at += 2,
            _ => return None,
        }
    }
}

/// The next quote, backslash or control character.
#[inline(always)]
fn next_in_string(text: &[u8], mut at: usize) -> Option<usize> {
    while let Some(bytes) = text.get(at..)?.first_chunk::<16>() {
        let bytes = u8x16::new(*bytes);
        let controls = bytes.min(u8x16::splat(0x1f)).cmp_eq(bytes);
        match (controls | bytes.cmp_eq(u8x16::splat(b'"')) | bytes.cmp_eq(u8x16::splat(b'\\'))).move_mask() {
            0 => at += 16,
            found => return Some(at + found.trailing_zeros() as usize),
        }
    }
    (at..text.len()).find(|at| matches!(text[*at], b'"' | b'\\' | ..b' '))
}

#[inline(always)]
fn number_end(text: &[u8], at: usize) -> Option<usize> {
    let digits = |start: usize| Some(digits_end(text, start)).filter(|end| *end > start);
    let first = at + usize::from(text[at] == b'-');
    let mut end = digits(first).filter(|end| text[first] != b'0' || *end == first + 1)?;
    if text.get(end) == Some(&b'.') {
        end = digits(end + 1)?;
    }
    if matches!(text.get(end), Some(b'e' | b'E')) {
        end = digits(end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Some(end)
}

#[inline(always)]
pub(super) fn skip_blanks(text: &[u8], mut at: usize) -> usize {
    while matches!(text.get(at), Some(b' ' | b'\t' | b'\n' | b'\r')) {
        at += 1;
    }
    at
}
