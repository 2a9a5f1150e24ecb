//! An element as a variant, whose leaves have the types that their texts suggest.

use siltstone_rules::names::same_name;
use siltstone_rules::{DataType, Result};

use super::events::Event;
use super::{XmlNames, is_blank};
use crate::records::inferred::untyped_leaf;
use crate::values::Value;
use crate::values::variant::{Content, Nested};

pub(super) struct Element(Content<Element>);

impl Nested for Element {
    fn content(self) -> Result<Content<Self>> {
        Ok(self.0)
    }
}

impl Element {
    pub fn of_text(text: &str, names: &XmlNames) -> Self {
        let (value, kind) = names.content(text).map_or((Value::Null, DataType::Null), untyped_leaf);
        Self(Content::Leaf(value, kind))
    }

    /// Takes the events after its start, up to its end. A name that comes again is an array.
    pub fn read<'e>(
        events: &mut impl Iterator<Item = &'e Event>,
        attributes: &[(String, String)],
        names: &XmlNames,
    ) -> Self {
        let attributes = names.of_attributes(attributes).into_iter();
        let mut members: Vec<_> = attributes.map(|(name, text)| (name, vec![Self::of_text(text, names)])).collect();
        loop {
            let (name, child) = match events.next() {
                Some(Event::Start(name, attributes)) => (names.of_element(name), Self::read(events, attributes, names)),
                Some(Event::Text(text)) if is_blank(text) => continue,
                Some(Event::Text(text)) => (&*names.text_field, Self::of_text(text, names)),
                _ => break,
            };
            match members.iter_mut().find(|(known, _)| same_name(known, name)) {
                Some((_, all)) => all.push(child),
                None => members.push((name.to_owned(), vec![child])),
            }
        }
        let one = |mut all: Vec<Self>| if all.len() == 1 { all.remove(0) } else { Self(Content::Array(all)) };
        match members.as_slice() {
            [] => Self(Content::Leaf(Value::Null, DataType::Null)),
            [(name, _)] if *name == names.text_field => one(members.remove(0).1),
            _ => Self(Content::Object(members.into_iter().map(|(name, all)| (name, one(all))).collect())),
        }
    }
}
