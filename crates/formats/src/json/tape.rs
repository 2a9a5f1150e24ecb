//! One JSON value as a flat list of positions in its text, so that every number stays as it was written.
//!
//! Well-formed text is scanned in one pass. Any other goes to `serde_json`, one level at a time, which says what is wrong.

use std::fmt;

use serde::Deserializer as _;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::{Value, scan};
use crate::run::{Form, Token};
use crate::values::number::non_finite;

/// The deepest nesting of objects and arrays that is read.
const MAX_DEPTH: usize = 64;
pub(super) const CUT_SHORT: &str = "the record is cut short";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

pub(super) struct Node {
    pub(super) kind: Kind,
    pub(super) start: usize,
    pub(super) end: usize,
    /// The node after this one's last descendant.
    pub(super) next: usize,
    /// The content of a string that has escapes.
    pub(super) unescaped: Option<Box<str>>,
}

/// Why the text at `offset` is not JSON. An offset at the end of the text means that more text may mend it.
#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub(crate) offset: usize,
    pub(crate) problem: String,
}

impl SyntaxError {
    fn new(error: &serde_json::Error, text: &str) -> Self {
        let lines_before: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let offset = text.floor_char_boundary((lines_before + error.column()).saturating_sub(1));
        // A number that the text cuts off, such as `1.`, is called invalid.
        let is_cut = error.is_eof() || lines_before + error.column() >= text.len();
        let message = error.to_string();
        let problem = match message.split(" at line ").next().unwrap_or_default() {
            _ if error.is_eof() => CUT_SHORT.to_owned(),
            words => format!("not JSON ({words})"),
        };
        Self { offset: if is_cut { text.len() } else { offset }, problem }
    }
}

#[derive(Default)]
pub struct Tape {
    nodes: Vec<Node>,
    /// The depth that was given to [`Self::strict`].
    strict_depth: Option<usize>,
}

impl Tape {
    /// A tape for JSON's own grammar, which has no bare NaN, and allows [half a character](Value::has_broken_escape).
    pub fn strict(max_depth: usize) -> Self {
        Self { nodes: Vec::new(), strict_depth: Some(max_depth) }
    }

    /// The value at the start of `text`, and what follows it.
    pub fn parse_first<'a>(&'a mut self, text: &'a str) -> Option<(Value<'a>, &'a str)> {
        let end = self.parse(text).ok()?;
        Some((self.root(text), &text[end..]))
    }

    /// Parses the value at the start of `text`, and returns where it ends.
    pub(crate) fn parse(&mut self, text: &str) -> Result<usize, SyntaxError> {
        self.clear();
        if text.starts_with(['{', '['])
            && let Some(end) = self.push_well_formed(text, 0, 0)
        {
            return Ok(end);
        }
        let mut outcome = self.parse_as(text, text);
        // Python and Spark write NaN and Infinity bare. `serde_json` is shown numbers of the same length in their place.
        let is_word = |at: &usize| text.get(*at..).is_some_and(|rest| rest.starts_with(['N', 'I']));
        let mut end =
            outcome.as_ref().err().map(|error| error.offset).filter(|at| self.strict_depth.is_none() && is_word(at));
        while let Some(reached) = end {
            let part = &text[..text.floor_char_boundary(reached * 2 + 256)];
            outcome = self.parse_as(&part.replace("NaN", "0e0").replace("Infinity", "0e000000"), text);
            if let Err(error) = &mut outcome
                && ["NaN", "Infinity"].iter().any(|word| word.starts_with(&part[error.offset..]))
            {
                error.offset = part.len();
            }
            end = outcome.as_ref().err().map(|error| error.offset).filter(|at| *at == part.len() && *at < text.len());
        }
        outcome
    }

    /// The value of the last successful [`Self::parse`], which was given `text`.
    pub(crate) fn root<'a>(&'a self, text: &'a str) -> Value<'a> {
        self.value(text, 0)
    }

    pub(super) fn value<'a>(&'a self, text: &'a str, index: usize) -> Value<'a> {
        Value { nodes: &self.nodes, text, index }
    }

    pub(super) fn clear(&mut self) {
        self.nodes.clear();
    }

    /// The value of a scalar's token.
    pub(super) fn of_token<'a>(&'a mut self, text: &'a str, token: Token) -> Value<'a> {
        self.clear();
        self.push_token(token);
        self.root(text)
    }

    /// Appends the value of a record's field, if it is well-formed. Returns its number, and where it ends.
    pub(super) fn push_field(&mut self, text: &str, start: usize) -> Option<(usize, usize)> {
        let index = self.nodes.len();
        Some((index, self.push_well_formed(text, start, 1)?))
    }

    #[inline]
    fn push_token(&mut self, token: Token) {
        let (kind, quote) = match token.form {
            Form::String => (Kind::String, 1),
            Form::Number => (Kind::Number, 0),
            Form::Boolean => (Kind::Boolean, 0),
            _ => (Kind::Null, 0),
        };
        let (start, end) = (token.range().start - quote, token.range().end + quote);
        self.nodes.push(Node { kind, start, end, next: self.nodes.len() + 1, unescaped: None });
    }

    /// Returns where the value ends.
    #[inline(always)]
    fn push_well_formed(&mut self, text: &str, start: usize, depth: usize) -> Option<usize> {
        let Some((token, end)) = scan::scalar(text.as_bytes(), start) else {
            return self.push_compound(text, start, depth);
        };
        u32::try_from(end).ok()?;
        self.push_token(token);
        Some(end)
    }

    /// An object, an array or a string with escapes.
    fn push_compound(&mut self, text: &str, start: usize, depth: usize) -> Option<usize> {
        let (bytes, index) = (text.as_bytes(), self.nodes.len());
        let (kind, close) = match *bytes.get(start)? {
            b'"' => {
                let end = scan::string_end(bytes, start + 1)? + 1;
                let unescaped = Some(serde_json::from_str::<Box<str>>(&text[start..end]).ok()?);
                self.nodes.push(Node { kind: Kind::String, start, end, next: index + 1, unescaped });
                return Some(end);
            }
            _ if depth >= self.strict_depth.unwrap_or(MAX_DEPTH) => return None,
            b'{' => (Kind::Object, b'}'),
            b'[' => (Kind::Array, b']'),
            _ => return None,
        };
        self.nodes.push(Node { kind, start, end: start, next: index, unescaped: None });
        let mut at = scan::skip_blanks(bytes, start + 1);
        let mut has_item = *bytes.get(at)? != close;
        while has_item {
            if kind == Kind::Object {
                bytes.get(at).filter(|first| **first == b'"')?;
                at = scan::skip_blanks(bytes, self.push_well_formed(text, at, depth + 1)?);
                bytes.get(at).filter(|colon| **colon == b':')?;
                at = scan::skip_blanks(bytes, at + 1);
            }
            at = scan::skip_blanks(bytes, self.push_well_formed(text, at, depth + 1)?);
            has_item = *bytes.get(at).filter(|next| **next == b',' || **next == close)? == b',';
            if has_item {
                at = scan::skip_blanks(bytes, at + 1);
            }
        }
        (self.nodes[index].end, self.nodes[index].next) = (at + 1, self.nodes.len());
        Some(at + 1)
    }

    /// The value that is all of `text`, if there is one.
    pub(crate) fn parse_whole<'a>(&'a mut self, text: &'a str) -> Option<Value<'a>> {
        self.parse_first(text.trim()).and_then(|(value, rest)| rest.is_empty().then_some(value))
    }

    fn parse_as(&mut self, text: &str, written: &str) -> Result<usize, SyntaxError> {
        self.nodes.clear();
        let mut level = Level { nodes: &mut self.nodes, text, written, depth: 0, strict_depth: self.strict_depth };
        let outcome = if text.starts_with(['{', '[']) {
            level.push_container(0)
        } else {
            de::Deserialize::deserialize(&mut serde_json::Deserializer::from_str(text)).and_then(|raw| level.push(raw))
        };
        outcome.map_err(|error| SyntaxError::new(&error, text))
    }
}

/// Appends the nodes of the values at one depth of `text`. Its methods return where what they took ends.
struct Level<'t> {
    nodes: &'t mut Vec<Node>,
    text: &'t str,
    /// What the file has at the positions of `text`.
    written: &'t str,
    depth: usize,
    strict_depth: Option<usize>,
}

impl Level<'_> {
    fn push<E: de::Error>(&mut self, raw: &RawValue) -> Result<usize, E> {
        let raw = raw.get();
        let start = raw.as_ptr().addr() - self.text.as_ptr().addr();
        let kind = match raw.as_bytes().first() {
            Some(b'{' | b'[') => return self.push_container(start).map_err(E::custom),
            Some(b'"') => Kind::String,
            Some(b'n') => Kind::Null,
            Some(b't' | b'f') => Kind::Boolean,
            _ => Kind::Number,
        };
        let (shown, raw) = (raw, &self.written[start..start + raw.len()]);
        if kind == Kind::Number && shown != raw && non_finite(raw).is_none() {
            return Err(E::custom("invalid number"));
        }
        let has_escapes = kind == Kind::String && raw.as_bytes().contains(&b'\\');
        let unescaped = has_escapes.then(|| serde_json::from_str(raw)).transpose();
        if unescaped.is_err() && self.strict_depth.is_none() {
            return Err(E::custom("a \\u escape spells no character"));
        }
        let unescaped = unescaped.unwrap_or_default();
        self.nodes.push(Node { kind, start, end: start + raw.len(), next: self.nodes.len() + 1, unescaped });
        Ok(start + raw.len())
    }

    fn push_container(&mut self, start: usize) -> Result<usize, serde_json::Error> {
        let max_depth = self.strict_depth.unwrap_or(MAX_DEPTH);
        if self.depth >= max_depth {
            return Err(de::Error::custom(format!("values are nested more than {max_depth} levels deep")));
        }
        let (index, text) = (self.nodes.len(), &self.text[start..]);
        let kind = if text.starts_with('{') { Kind::Object } else { Kind::Array };
        self.nodes.push(Node { kind, start, end: start, next: index, unescaped: None });
        let inside = Level { nodes: self.nodes, depth: self.depth + 1, ..*self };
        let last_end = serde_json::Deserializer::from_str(text).deserialize_any(inside)?.unwrap_or(start);
        let end = last_end + self.text[last_end..].find(['}', ']']).map_or(0, |close| close + 1);
        (self.nodes[index].end, self.nodes[index].next) = (end, self.nodes.len());
        Ok(end)
    }
}

impl<'de> Visitor<'de> for Level<'_> {
    type Value = Option<usize>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Self::Value, A::Error> {
        let mut end = None;
        while let Some((key, value)) = fields.next_entry::<&RawValue, &RawValue>()? {
            self.push::<A::Error>(key)?;
            end = Some(self.push::<A::Error>(value)?);
        }
        Ok(end)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut end = None;
        while let Some(item) = items.next_element::<&RawValue>()? {
            end = Some(self.push::<A::Error>(item)?);
        }
        Ok(end)
    }
}
