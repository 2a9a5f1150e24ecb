//! One JSON value as a flat list of positions in its text, so that every number stays as it was written.
//!
//! `serde_json` does the parsing, one level at a time.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer as _;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::output::push_json_string;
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

struct Node {
    kind: Kind,
    start: usize,
    end: usize,
    /// The node after this one's last descendant.
    next: usize,
    /// The content of a string that has escapes.
    unescaped: Option<Box<str>>,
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
        Value { nodes: &self.nodes, text, index: 0 }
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

/// A parsed value, borrowed from its tape and its text.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    nodes: &'a [Node],
    text: &'a str,
    index: usize,
}

impl<'a> Value<'a> {
    pub fn kind(self) -> Kind {
        self.nodes[self.index].kind
    }

    /// The value as it was written.
    pub fn raw(self) -> &'a str {
        let node = &self.nodes[self.index];
        &self.text[node.start..node.end]
    }

    /// A string's content, a number as it was written, or compact JSON.
    pub fn text(self) -> Cow<'a, str> {
        let (node, raw) = (&self.nodes[self.index], self.raw());
        match node.kind {
            Kind::String => Cow::Borrowed(node.unescaped.as_deref().unwrap_or(&raw[1..raw.len() - 1])),
            Kind::Array | Kind::Object => Cow::Owned(self.to_json()),
            _ => Cow::Borrowed(raw),
        }
    }

    /// Whether a string in it has a `\u` escape for half a character, and so has no text.
    pub fn has_broken_escape(self) -> bool {
        let mut strings =
            self.nodes[self.index..self.nodes[self.index].next].iter().filter(|node| node.kind == Kind::String);
        strings.any(|node| node.unescaped.is_none() && self.text[node.start..node.end].contains('\\'))
    }

    /// Whether there is nothing in it but `null`, `[]` and `{}`.
    pub(crate) fn is_vacant(self) -> bool {
        match self.kind() {
            Kind::Null => true,
            Kind::Array => self.items().all(Self::is_vacant),
            Kind::Object => self.fields().all(|(_, value)| value.is_vacant()),
            _ => false,
        }
    }

    /// Compact JSON that any parser reads.
    pub(crate) fn to_json(self) -> String {
        let mut json = String::new();
        self.push_json(&mut json);
        json
    }

    fn push_json(self, out: &mut String) {
        match self.kind() {
            Kind::Number if self.raw().ends_with(['N', 'y']) => push_json_string(self.raw(), out),
            Kind::Null | Kind::Boolean | Kind::Number => out.push_str(self.raw()),
            Kind::String => push_json_string(&self.text(), out),
            Kind::Array | Kind::Object => {
                let is_object = self.kind() == Kind::Object;
                out.push(if is_object { '{' } else { '[' });
                for (position, item) in self.items().enumerate() {
                    if position > 0 {
                        out.push(if is_object && position % 2 == 1 { ':' } else { ',' });
                    }
                    item.push_json(out);
                }
                out.push(if is_object { '}' } else { ']' });
            }
        }
    }

    /// An array's items; an object's keys and values in turn.
    pub fn items(self) -> impl Iterator<Item = Value<'a>> {
        let (mut index, end) = (self.index + 1, self.nodes[self.index].next);
        std::iter::from_fn(move || {
            let item = (index < end).then_some(Value { index, ..self })?;
            index = self.nodes[index].next;
            Some(item)
        })
    }

    pub fn fields(self) -> impl Iterator<Item = (Cow<'a, str>, Value<'a>)> {
        let mut items = self.items();
        std::iter::from_fn(move || Some((items.next()?.text(), items.next()?)))
    }
}
