//! A value on a tape: its text, its items and its fields.

use std::borrow::Cow;

use super::tape::{Kind, Node};
use crate::output::push_json_string;
use crate::run::{Form, Token};

/// A parsed value, borrowed from its tape and its text.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub(super) nodes: &'a [Node],
    pub(super) text: &'a str,
    pub(super) index: usize,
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

    /// The text that it stands in, and its place there, if it is a number, a word or a string without escapes.
    pub(crate) fn token(self) -> Option<(&'a str, Token)> {
        let Node { kind, start, end, unescaped, .. } = &self.nodes[self.index];
        let token = match kind {
            _ if u32::try_from(*end).is_err() => return None,
            Kind::Boolean => Token::new(Form::Boolean, *start, *end),
            Kind::Number => Token::new(Form::Number, *start, *end),
            Kind::String if unescaped.is_none() => Token::new(Form::String, start + 1, end - 1),
            _ => return None,
        };
        Some((self.text, token))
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
