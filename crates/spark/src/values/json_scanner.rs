//! Walks through JSON text in one pass, and builds nothing.
//!
//! It takes only JSON's own grammar, and no escape in the name of a member that it is to hand over. It gives up on all
//! else, which is left to the lenient [`super::json_reader`].

use std::ops::Range;

use wide::u8x16;

use super::json::{MAX_DEPTH, Step};

/// Each method gives nothing where it gives up.
pub struct JsonScanner<'t> {
    text: &'t str,
    at: usize,
    depth: usize,
}

impl<'t> JsonScanner<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, at: 0, depth: 0 }
    }

    /// Whether the text is JSON up to a place where it nests deeper than is read.
    pub fn is_too_deep(text: &'t str) -> bool {
        let mut scanner = Self::new(text);
        scanner.value().is_none() && scanner.depth >= MAX_DEPTH
    }

    /// The first byte of what comes next.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match self.byte()? {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                other => return Some(other),
            }
        }
    }

    #[inline]
    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// With a branch, the next step need not wait for this byte: the rows of a column mostly have one shape.
    #[inline(always)]
    fn take(&mut self, is_wanted: impl FnOnce(u8) -> bool) -> bool {
        if self.byte().is_some_and(is_wanted) {
            self.at += 1;
            return true;
        }
        false
    }

    #[inline(always)]
    fn sign(&mut self, wanted: u8) -> bool {
        match self.byte() {
            Some(next) if next == wanted => {
                self.at += 1;
                true
            }
            Some(..=b' ') => self.sign_after_blanks(wanted),
            _ => false,
        }
    }

    #[inline(never)]
    fn sign_after_blanks(&mut self, wanted: u8) -> bool {
        self.peek().is_some() && self.take(|next| next == wanted)
    }

    /// Passes the next value.
    #[inline(always)]
    fn skip(&mut self) -> Option<()> {
        if self.byte()? == b'"' { self.string().map(drop) } else { self.value().map(drop) }
    }

    /// The next value, as it is written.
    pub fn value(&mut self) -> Option<&'t str> {
        let first = self.peek()?;
        let start = self.at;
        match first {
            b'"' => self.string().map(drop),
            b'{' => self.each(*b"{}", |inside| inside.name().and_then(|_| inside.skip())),
            b'[' => self.items(Self::skip),
            b't' => self.word("true"),
            b'f' => self.word("false"),
            b'n' => self.word("null"),
            _ => self.number(),
        }?;
        self.text.get(start..self.at)
    }

    /// An object. `take` gets each member's name, and must pass its value.
    #[inline]
    pub fn members(&mut self, mut take: impl FnMut(&mut Self, &'t str) -> Option<()>) -> Option<()> {
        self.each(*b"{}", |inside| match inside.name()? {
            (name, false) => {
                let name = inside.text.get(name)?;
                take(inside, name)
            }
            (_, true) => None,
        })
    }

    /// An array. `take` must pass each item.
    #[inline]
    pub fn items(&mut self, take: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.each(*b"[]", take)
    }

    /// Passes a value, and notes the first part of it that a path without wildcards names. A member that is null counts
    /// as missing.
    pub fn find(&mut self, path: &[Step], found: &mut Option<&'t str>) -> Option<()> {
        match (self.peek()?, path) {
            (_, []) => self.value().map(|value| *found = Some(value)),
            (b'{', [Step::Key(key), rest @ ..]) => self.members(|inside, name| {
                let is_named = found.is_none() && name == key && inside.peek()? != b'n';
                if is_named { inside.find(rest, found) } else { inside.skip() }
            }),
            (b'[', [Step::Index(index), rest @ ..]) => {
                let mut positions = 0..;
                self.items(|inside| match positions.next() == Some(*index) {
                    true => inside.find(rest, found),
                    false => inside.skip(),
                })
            }
            (_, [Step::Each, ..]) => None,
            _ => self.value().map(drop),
        }
    }

    #[inline]
    fn each(&mut self, [open, close]: [u8; 2], mut take: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        (self.sign(open) && self.depth < MAX_DEPTH).then_some(())?;
        if self.sign(close) {
            return Some(());
        }
        self.depth += 1;
        loop {
            take(self)?;
            if !self.sign(b',') {
                break;
            }
        }
        self.depth -= 1;
        self.sign(close).then_some(())
    }

    /// With its colon.
    #[inline(always)]
    fn name(&mut self) -> Option<(Range<usize>, bool)> {
        let name = self.string()?;
        self.sign(b':').then_some(name)
    }

    /// Where the part between the quotes lies, and whether that has an escape.
    #[inline(always)]
    fn string(&mut self) -> Option<(Range<usize>, bool)> {
        self.sign(b'"').then_some(())?;
        let (start, end) = (self.at, plain_end(self.text.as_bytes(), self.at));
        if self.text.as_bytes().get(end) == Some(&b'"') {
            self.at = end + 1;
            return Some((start..end, false));
        }
        self.at = end;
        self.rest_of_string().map(|end| (start..end, true))
    }

    /// From an escape on. It gives the place of the closing quote.
    #[inline(never)]
    fn rest_of_string(&mut self) -> Option<usize> {
        while !self.take(|next| next == b'"') {
            let is_escape = self.take(|next| next == b'\\')
                && (self.take(|sign| br#""\/bfnrt"#.contains(&sign))
                    || (self.take(|sign| sign == b'u') && (0..4).all(|_| self.take(|it| it.is_ascii_hexdigit()))));
            is_escape.then_some(())?;
            self.at = plain_end(self.text.as_bytes(), self.at);
        }
        Some(self.at - 1)
    }

    fn word(&mut self, word: &str) -> Option<()> {
        self.text.as_bytes().get(self.at..)?.starts_with(word.as_bytes()).then(|| self.at += word.len())
    }

    #[inline]
    fn digits(&mut self) -> Option<()> {
        let start = self.at;
        while self.take(|next| next.is_ascii_digit()) {}
        (self.at > start).then_some(())
    }

    #[inline]
    fn number(&mut self) -> Option<()> {
        self.take(|next| next == b'-');
        if !self.take(|next| next == b'0') {
            self.digits()?;
        }
        if self.take(|next| next == b'.') {
            self.digits()?;
        }
        if self.take(|next| matches!(next, b'e' | b'E')) {
            self.take(|next| matches!(next, b'+' | b'-'));
            self.digits()?;
        }
        Some(())
    }
}

/// How many bytes come before the first quote, backslash or control character.
#[inline]
pub fn plain_length(bytes: &[u8]) -> usize {
    plain_end(bytes, 0)
}

/// The first of those from a place on, or else the end. Sixteen bytes are looked at in one step.
#[inline(always)]
fn plain_end(bytes: &[u8], mut at: usize) -> usize {
    #[inline(always)]
    fn stops(chunk: [u8; 16]) -> u32 {
        let (chunk, each) = (u8x16::new(chunk), |byte: u8| u8x16::new([byte; 16]));
        let stops = chunk.cmp_eq(each(b'"')) | chunk.cmp_eq(each(b'\\')) | chunk.min(each(0x1F)).cmp_eq(chunk);
        stops.move_mask().cast_unsigned()
    }
    while let Some(chunk) = bytes[at..].first_chunk::<16>() {
        match stops(*chunk) {
            0 => at += 16,
            found => return at + found.trailing_zeros() as usize,
        }
    }
    let left = bytes.len() - at;
    match bytes.last_chunk::<16>() {
        Some(chunk) => at + left.min((stops(*chunk) >> (16 - left)).trailing_zeros() as usize),
        None => at + bytes[at..].iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' ')).count(),
    }
}

#[cfg(test)]
mod tests {
    use serde::de::IgnoredAny;

    use super::{JsonScanner, plain_length};

    #[test]
    fn a_stop_is_found_at_any_place_among_any_bytes() {
        for (filler, stop) in [b' ', b'#', b']', 0x80, 0xFF].into_iter().flat_map(|it| (0..=0xFF).map(move |b| (it, b)))
        {
            for place in 0..19 {
                let mut bytes = [filler; 19];
                bytes[place] = stop;
                assert_eq!(plain_length(&bytes), if stop < 0x20 || b"\"\\".contains(&stop) { place } else { 19 });
            }
        }
    }

    #[test]
    fn it_passes_what_serde_does_after_any_change_of_one_character() {
        let whole = r#"{"a": [0, -1.5e+3, true, null, {}], "é\u00e9\n": {"b": "x\"y", "c": [ ]}, "d": false}"#;
        for (at, old) in whole.char_indices() {
            for new in ["", " ", "\t", "0", "\"", "\\", ",", ":", "]", "}", "[", "e", ".", "-", "'", "é"] {
                let text = [&whole[..at], new, &whole[at + old.len_utf8()..]].concat();
                let is_passed = JsonScanner::new(&text).value() == Some(text.trim());
                assert_eq!(is_passed, serde_json::from_str::<IgnoredAny>(&text).is_ok(), "{text}");
            }
        }
    }
}
