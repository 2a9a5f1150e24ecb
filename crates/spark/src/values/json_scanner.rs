//! Walks through JSON text in one pass, and builds nothing.
//!
//! It takes only JSON's own grammar, and no escape in the name of a member that it is to hand over. It gives up on all
//! else, which is left to the lenient [`super::json_reader`].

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

    #[inline]
    fn take(&mut self, is_wanted: impl FnOnce(u8) -> bool) -> bool {
        let is_there = self.byte().is_some_and(is_wanted);
        self.at += usize::from(is_there);
        is_there
    }

    #[inline]
    fn sign(&mut self, wanted: u8) -> bool {
        self.peek().is_some() && self.take(|next| next == wanted)
    }

    /// The next value, as it is written.
    pub fn value(&mut self) -> Option<&'t str> {
        let first = self.peek()?;
        let start = self.at;
        match first {
            b'"' => self.string().map(drop),
            b'{' => self.each(*b"{}", |inside| inside.name().and_then(|_| inside.value()).map(drop)),
            b'[' => self.items(|inside| inside.value().map(drop)),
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
            (name, false) => take(inside, name),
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
                if is_named { inside.find(rest, found) } else { inside.value().map(drop) }
            }),
            (b'[', [Step::Index(index), rest @ ..]) => {
                let mut positions = 0..;
                self.items(|inside| match positions.next() == Some(*index) {
                    true => inside.find(rest, found),
                    false => inside.value().map(drop),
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
        take(self)?;
        while self.sign(b',') {
            take(self)?;
        }
        self.depth -= 1;
        self.sign(close).then_some(())
    }

    /// With its colon.
    #[inline]
    fn name(&mut self) -> Option<(&'t str, bool)> {
        self.string().filter(|_| self.sign(b':'))
    }

    /// What stands between the quotes, and whether that has an escape.
    #[inline]
    fn string(&mut self) -> Option<(&'t str, bool)> {
        self.sign(b'"').then_some(())?;
        let (start, mut has_escape) = (self.at, false);
        loop {
            self.at += plain_length(self.text.as_bytes().get(self.at..)?);
            if self.take(|next| next == b'"') {
                return Some((self.text.get(start..self.at - 1)?, has_escape));
            }
            has_escape = true;
            let is_escape = self.take(|next| next == b'\\')
                && (self.take(|sign| br#""\/bfnrt"#.contains(&sign))
                    || (self.take(|sign| sign == b'u') && (0..4).all(|_| self.take(|it| it.is_ascii_hexdigit()))));
            is_escape.then_some(())?;
        }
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

/// How many bytes come before the first quote, backslash or control character. Eight are looked at in one step.
#[inline]
pub fn plain_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 0xFF;
    // The lowest byte that is below the limit gets its top bit set, and none before it does.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    let (words, tail) = bytes.as_chunks::<8>();
    for (number, word) in words.iter().map(|word| u64::from_le_bytes(*word)).enumerate() {
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let stops = equal(b'"') | equal(b'\\') | below(word, b' ');
        if stops != 0 {
            return number * 8 + stops.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' ')).count()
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
