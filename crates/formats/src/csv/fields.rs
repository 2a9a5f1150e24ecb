//! Splits one CSV record into fields.
//!
//! This is not left to `csv` or `csv-core`, which never report a flaw and so would change data silently: they read `""`
//! as they read NULL, let an open quote swallow the rest of a file, read `"a"b` as `ab`, and under Spark's default
//! escape read `"C:\dir"` as `C:dir`. They also lack Spark's separators of several characters. A property test holds
//! this splitter to `csv`'s answers on well-formed files.

use std::borrow::Cow;

#[derive(Clone, Debug)]
pub(crate) struct Dialect {
    pub(crate) separator: String,
    pub(crate) quote: Option<u8>,
    /// What takes the meaning from a quote inside quotes. A doubled quote is always understood.
    pub(crate) escape: Option<u8>,
    pub(crate) comment: Option<char>,
    /// Whether a quoted field may hold line breaks.
    pub(crate) multi_line: bool,
    /// The one line break that may end a record, if not any may.
    pub(crate) line_end: Option<&'static str>,
    /// Whether an empty line is a record.
    pub(crate) has_empty_records: bool,
    pub(crate) trim_start: bool,
    pub(crate) trim_end: bool,
}

/// Where a field's content lies in its record.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    start: usize,
    end: usize,
    quoted: bool,
    has_escapes: bool,
}

impl Span {
    /// Whether the field is empty, quoted or has a space before it.
    pub(crate) fn allows_padding(self, record: &str) -> bool {
        self.start == self.end || self.quoted || record[..self.start].ends_with(' ')
    }
}

pub(crate) struct Field<'a> {
    pub(crate) text: Cow<'a, str>,
    pub(crate) quoted: bool,
}

pub(crate) struct Split {
    /// Where the record's last field ends: at a line break, or at the end of the text.
    pub(crate) end: usize,
    pub(crate) flaw: Option<Flaw>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flaw {
    OpenQuote,
    TextAfterQuote,
}

impl Dialect {
    /// Splits the record at the start of `text` into `spans`. It ends with the line of its first flaw.
    pub(crate) fn split(&self, text: &str, spans: &mut Vec<Span>) -> Split {
        let bytes = text.as_bytes();
        spans.clear();
        let (mut at, mut flaw) = (0, None);
        loop {
            let start = if self.trim_start { self.skip_padding(bytes, at) } else { at };
            let quoted = self.quote.filter(|quote| bytes.get(start) == Some(quote));
            let (span, end) = match quoted {
                Some(quote) => self.quoted_field(bytes, start, quote, &mut flaw),
                None => self.bare_field(bytes, start, start),
            };
            spans.push(span);
            if !self.separates(bytes, end) {
                return Split { end, flaw };
            }
            at = end + self.separator.len();
        }
    }

    pub(crate) fn field<'a>(&self, record: &'a str, span: Span) -> Field<'a> {
        let content = &record[span.start..span.end];
        let text = if span.has_escapes {
            Cow::Owned(self.unescape(content))
        } else if self.trim_end && !span.quoted {
            Cow::Borrowed(content.trim_end_matches([' ', '\t']))
        } else {
            Cow::Borrowed(content)
        };
        Field { text, quoted: span.quoted }
    }

    fn separates(&self, bytes: &[u8], at: usize) -> bool {
        match self.separator.as_bytes() {
            [single] => bytes.get(at) == Some(single),
            several => bytes[at..].starts_with(several),
        }
    }

    pub(super) fn skip_padding(&self, bytes: &[u8], mut at: usize) -> usize {
        while matches!(bytes.get(at), Some(b' ' | b'\t')) && !self.separates(bytes, at) {
            at += 1;
        }
        at
    }

    fn ends_field(&self, bytes: &[u8], at: usize) -> bool {
        matches!(bytes.get(at), None | Some(b'\n' | b'\r')) || self.separates(bytes, at)
    }

    fn bare_field(&self, bytes: &[u8], start: usize, mut end: usize) -> (Span, usize) {
        while !self.ends_field(bytes, end) {
            end += 1;
        }
        (Span { start, end, quoted: false, has_escapes: false }, end)
    }

    fn quoted_field(&self, bytes: &[u8], open: usize, quote: u8, flaw: &mut Option<Flaw>) -> (Span, usize) {
        let mut span = Span { start: open + 1, end: open + 1, quoted: true, has_escapes: false };
        loop {
            match bytes.get(span.end) {
                Some(byte) if self.is_escape(*byte, bytes.get(span.end + 1).copied()) => {
                    span.has_escapes = true;
                    span.end += 2;
                }
                Some(byte) if *byte == quote => break,
                Some(byte) if !matches!(byte, b'\n' | b'\r') || self.multi_line && flaw.is_none() => span.end += 1,
                _ => {
                    flaw.get_or_insert(Flaw::OpenQuote);
                    return (span, span.end);
                }
            }
        }
        let end = self.skip_padding(bytes, span.end + 1);
        if self.ends_field(bytes, end) {
            return (span, end);
        }
        flaw.get_or_insert(Flaw::TextAfterQuote);
        self.bare_field(bytes, open, end)
    }

    #[inline]
    pub(super) fn is_escape(&self, byte: u8, next: Option<u8>) -> bool {
        let byte = Some(byte);
        (byte == self.quote && next == self.quote) || (byte == self.escape && (next == self.quote || next == byte))
    }

    pub(super) fn unescape(&self, content: &str) -> String {
        let mut text = String::with_capacity(content.len());
        let mut characters = content.chars();
        while let Some(character) = characters.next() {
            let next = characters.as_str().bytes().next();
            let escapes = character.is_ascii() && next.is_some() && self.is_escape(character as u8, next);
            text.extend(if escapes { characters.next() } else { Some(character) });
        }
        text
    }
}
