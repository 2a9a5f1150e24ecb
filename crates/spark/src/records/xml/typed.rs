//! XML as values of a given type, by the rules of `from_xml`.
//!
//! Spark reads a stream, and after a value that does not fit it goes on from where that left off. Which fields of such
//! a record are filled follows from this, so the events are read here in the same way.

use std::iter::Peekable;
use std::slice::Iter;

use siltstone_rules::{DataType, Options, Result, StructType};

use super::events::{Document, Event};
use super::variant::Element;
use super::{XmlNames, is_blank, java_double};
use crate::records::time_reader::TimeReader;
use crate::time::Zone;
use crate::values::Value;
use crate::values::decimal::Exact;
use crate::values::variant::encode;

type Attributes = [(String, String)];

pub struct XmlTyper {
    names: XmlNames,
    times: TimeReader,
    /// The field that takes the elements which have none of their own.
    wildcard: String,
}

impl XmlTyper {
    pub fn new(options: &Options, zone: Zone) -> Result<Self> {
        let wildcard = options.get("wildcardColName").unwrap_or("xs_any").to_owned();
        Ok(Self {
            names: XmlNames::new(options)?,
            times: TimeReader::new(options, zone)?.with_date_pattern()?,
            wildcard,
        })
    }

    /// What could be read of the root, and whether that is all of it.
    pub fn record(&self, text: &str, wanted: &DataType) -> Result<(Option<Value>, bool)> {
        let document = Document::read(text)?;
        let has_start =
            document.events.last() == Some(&Event::BrokenReference) && !wanted.contains(&|it| *it == DataType::Variant);
        let events = if document.has_whole_root || has_start { document.content() } else { Vec::new() };
        let Some((Event::Start(_, attributes), rest)) = events.split_first() else { return Ok((None, false)) };
        let mut stream = Stream { typer: self, events: rest.iter().peekable() };
        let Some(shape) = wanted.as_struct() else { return Ok((stream.variant(attributes), true)) };
        Ok(stream
            .fields(shape, attributes)
            .map_or((None, false), |(fields, is_whole)| (Some(Value::List(fields)), is_whole)))
    }

    /// Nothing if the text is no value of the type.
    fn leaf(&self, text: &str, data_type: &DataType) -> Option<Value> {
        let Some(text) = self.names.content(text) else { return Some(Value::Null) };
        match data_type {
            DataType::String => Some(text.into()),
            DataType::Null => Some(Value::Null),
            DataType::Variant => encode(Element::of_text(text, &self.names)).ok(),
            DataType::Boolean => match text.to_lowercase().as_str() {
                "true" | "1" => Some(true.into()),
                "false" | "0" => Some(false.into()),
                _ => None,
            },
            DataType::Float | DataType::Double => java_double(text).or_else(|| leading_number(text)).map(Value::Float),
            DataType::Decimal { precision, scale } => {
                Exact::parse(&text.replace(',', ""))?.fit(*precision, *scale).map(Value::Decimal)
            }
            DataType::Date | DataType::Timestamp | DataType::TimestampNtz => {
                self.times.read(text, data_type).map(Value::Int)
            }
            _ if data_type.is_integral() => Value::integer(text.parse().ok()?, data_type),
            _ => None,
        }
    }
}

/// The number that a text such as `1,250.5 kg` starts with.
fn leading_number(text: &str) -> Option<f64> {
    let (sign, rest) = text.split_at(usize::from(text.starts_with(['+', '-'])));
    let (whole, rest) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit() && it != ',').unwrap_or(rest.len()));
    let fraction: String = rest.strip_prefix('.').unwrap_or("").chars().take_while(char::is_ascii_digit).collect();
    format!("{sign}{}.{fraction}", whole.replace(',', "")).parse().ok()
}

/// Each step starts after an element's start, and ends after its end unless it finds a fault and gives nothing.
struct Stream<'a> {
    typer: &'a XmlTyper,
    events: Peekable<Iter<'a, Event>>,
}

impl Stream<'_> {
    /// A value for each field, and whether all the children fitted.
    fn fields(&mut self, shape: &StructType, attributes: &Attributes) -> Option<(Vec<Value>, bool)> {
        let (typer, mut values, mut is_whole) = (self.typer, vec![Value::Null; shape.fields.len()], true);
        for (at, value) in self.attributes(shape, attributes)? {
            values[at] = value;
        }
        let exactly = |name: &str| shape.names().position(|known| known == name);
        loop {
            match self.events.next() {
                Some(Event::Start(name, attributes)) => {
                    match shape.index_of(typer.names.of_element(name)).or_else(|| exactly(&typer.wildcard)) {
                        Some(at) => {
                            let kind = &shape.fields[at].data_type;
                            let child = self.child(name, kind, attributes);
                            is_whole &= child.map(|child| store(&mut values[at], kind, child)).is_some();
                        }
                        None => is_whole &= self.markup().is_some(),
                    }
                }
                Some(Event::Text(text)) => {
                    if let Some(at) = exactly(&typer.names.text_field).filter(|_| !is_blank(text)) {
                        let kind = &shape.fields[at].data_type;
                        store(&mut values[at], kind, typer.leaf(text, item_type(kind))?);
                    }
                }
                Some(Event::BrokenReference) => return None,
                _ => return Some((values, is_whole)),
            }
        }
    }

    /// The values of those that have a field, with the field's position.
    fn attributes(&self, shape: &StructType, attributes: &Attributes) -> Option<Vec<(usize, Value)>> {
        let named = self.typer.names.of_attributes(attributes).into_iter();
        let placed = named.filter_map(|(name, text)| Some((shape.index_of(&name)?, text)));
        placed.map(|(at, text)| Some((at, self.typer.leaf(text, &shape.fields[at].data_type)?))).collect()
    }

    /// The value of a field, or one more item for it.
    fn child(&mut self, name: &str, kind: &DataType, attributes: &Attributes) -> Option<Value> {
        if *item_type(kind) == DataType::Variant {
            return self.variant(attributes);
        }
        let DataType::Struct(shape) = item_type(kind) else {
            return self.value(name, item_type(kind), if item_type(kind) == kind { attributes } else { &[] });
        };
        let given = self.attributes(shape, attributes)?;
        let (mut values, _) = self.fields(shape, &[]).filter(|(_, is_whole)| *is_whole)?;
        given.into_iter().for_each(|(at, value)| values[at] = value);
        Some(Value::List(values))
    }

    fn value(&mut self, name: &str, kind: &DataType, attributes: &Attributes) -> Option<Value> {
        match (*self.events.peek()?, kind) {
            (Event::End(_), _) => {
                self.end(name)?;
                let is_empty_text = kind.is_string() && self.typer.names.null_text.as_deref() != Some("");
                Some(is_empty_text.then_some("").into())
            }
            (_, DataType::Variant) => self.variant(attributes),
            (_, DataType::String) => {
                let text = self.markup()?;
                self.typer.leaf(&text, kind)
            }
            (_, DataType::Struct(shape)) => {
                self.fields(shape, &[]).and_then(|(values, is_whole)| is_whole.then_some(Value::List(values)))
            }
            (Event::Start(..), DataType::Map { value, .. }) => self.entries(value, attributes),
            (Event::Text(text), _) if is_blank(text) => {
                self.events.next();
                self.value(name, kind, attributes)
            }
            (Event::Text(text), _) => {
                let value = self.typer.leaf(text, kind)?;
                self.events.next();
                self.end(name).map(|()| value)
            }
            _ => None,
        }
    }

    fn variant(&mut self, attributes: &Attributes) -> Option<Value> {
        encode(Element::read(&mut self.events, attributes, &self.typer.names)).ok()
    }

    /// Of entries with one key, the last counts.
    fn entries(&mut self, kind: &DataType, attributes: &Attributes) -> Option<Value> {
        let (typer, mut entries) = (self.typer, indexmap::IndexMap::new());
        for (name, text) in attributes {
            entries.insert(format!("{}{name}", typer.names.attribute_prefix), typer.leaf(text, kind)?);
        }
        loop {
            match self.events.next() {
                Some(Event::Start(name, _)) => {
                    entries.insert(typer.names.of_element(name).to_owned(), self.value(name, kind, &[])?);
                }
                Some(Event::Text(text)) if is_blank(text) => {}
                Some(Event::Text(text)) => {
                    drop(entries.insert(typer.names.text_field.clone(), typer.leaf(text, kind)?))
                }
                Some(Event::BrokenReference) => return None,
                _ => return Some(entries.into_iter().map(|(key, value)| Value::pair(key.into(), value)).collect()),
            }
        }
    }

    /// All that is inside the element, with its tags and with nothing escaped.
    fn markup(&mut self) -> Option<String> {
        let (mut text, mut depth) = (String::new(), 0);
        for event in self.events.by_ref() {
            match event {
                Event::Start(name, attributes) => {
                    text.extend(["<", name]);
                    attributes.iter().for_each(|(name, value)| text.extend([" ", name, "=\"", value, "\""]));
                    text.push('>');
                    depth += 1;
                }
                Event::End(name) if depth > 0 => {
                    text.extend(["</", name, ">"]);
                    depth -= 1;
                }
                Event::Text(part) => text.push_str(part),
                Event::BrokenReference => return None,
                _ => break,
            }
        }
        Some(text)
    }

    fn end(&mut self, name: &str) -> Option<()> {
        let next = self.events.find(|event| !matches!(event, Event::Text(text) if is_blank(text)))?;
        matches!(next, Event::End(own) if own == name).then_some(())
    }
}

fn item_type(kind: &DataType) -> &DataType {
    if let DataType::Array { element, .. } = kind { element } else { kind }
}

/// An array gets one more item, and any other field is replaced.
fn store(field: &mut Value, kind: &DataType, value: Value) {
    match (kind, field) {
        (DataType::Array { .. }, Value::List(items)) => items.push(value),
        (DataType::Array { .. }, field) => *field = Value::List(vec![value]),
        (_, field) => *field = value,
    }
}
