//! Values as the XML of `to_xml`, laid out and escaped as Spark does it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use siltstone_rules::{Class, DataType, Error, Options, Result, StructField, StructType};

use super::{XmlNames, is_allowed, is_name};
use crate::errors::shortened;
use crate::time::Zone;
use crate::values::Value;
use crate::values::json::{key_text, leaf};
use crate::values::style::ValueStyle;
use crate::values::variant::{Content, Nested, Variant};

pub struct XmlWriter {
    names: XmlNames,
    style: ValueStyle,
    zone: Zone,
    row_tag: String,
    /// The name of the items of an array inside an array.
    item_tag: String,
    indent: String,
    checks_names: bool,
}

/// What an element holds so far.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Last {
    /// Its start tag is still open.
    Nothing,
    Text,
    Element,
}

/// An element that is being written.
struct Open<'o> {
    out: &'o mut String,
    /// How many elements lie around its children.
    depth: usize,
    last: Last,
}

impl Open<'_> {
    fn continue_with(&mut self, next: Last) {
        self.out.extend((self.last == Last::Nothing).then_some('>'));
        self.last = next;
    }
}

fn unwritable(message: String) -> Error {
    Error::new(Class::INVALID_PARAMETER_VALUE, format!("to_xml: {message}"))
}

impl XmlWriter {
    pub fn new(options: &Options, zone: Zone) -> Result<Self> {
        let text = |key, usual: &str| options.get(key).unwrap_or(usual).to_owned();
        let (names, row_tag) = (XmlNames::new(options)?, text("rowTag", "ROW"));
        if names.attribute_prefix.is_empty() || row_tag.is_empty() {
            return Err(unwritable("the options attributePrefix and rowTag must not be empty".to_owned()));
        }
        Ok(Self {
            names,
            style: ValueStyle::new(options, zone)?,
            zone,
            row_tag,
            item_tag: text("arrayElementName", "item"),
            indent: text("indent", "    "),
            checks_names: options.flag("validateName")? != Some(false),
        })
    }

    pub fn record(&self, value: &Value, data_type: &DataType) -> Result<String> {
        let mut out = String::new();
        self.element(&mut Open { out: &mut out, depth: 0, last: Last::Text }, &self.row_tag, value, data_type)?;
        out.extend(self.indent.is_empty().then_some('\n'));
        Ok(out)
    }

    fn element(&self, parent: &mut Open, name: &str, value: &Value, kind: &DataType) -> Result<()> {
        if value.is_null() && self.names.null_text.is_none() {
            return Ok(());
        }
        if name == self.names.text_field {
            return self.content(parent, value, kind);
        }
        if *kind == DataType::Variant && !value.is_null() {
            let elements = self.unpacked(name, Variant::of(value).content()?)?;
            return elements.iter().try_for_each(|(value, it)| self.element(parent, &it.name, value, &it.data_type));
        }
        let line =
            if self.indent.is_empty() { String::new() } else { format!("\n{}", self.indent.repeat(parent.depth)) };
        parent.continue_with(Last::Element);
        parent.out.extend([if parent.depth > 0 { &line } else { "" }, "<", self.checked(name)?]);
        let mut own = Open { out: parent.out, depth: parent.depth + 1, last: Last::Nothing };
        self.content(&mut own, value, kind)?;
        match own.last {
            Last::Nothing => own.out.push_str("/>"),
            Last::Text => own.out.extend(["</", name, ">"]),
            Last::Element => own.out.extend([&line, "</", name, ">"]),
        }
        Ok(())
    }

    fn content(&self, open: &mut Open, value: &Value, kind: &DataType) -> Result<()> {
        let items = value.items().iter();
        let members: Vec<(String, &Value, &DataType)> = match kind {
            _ if value.is_null() || !kind.is_nested() => {
                open.continue_with(Last::Text);
                return escape(&self.text(value, kind)?.unwrap_or_default(), false, open.out);
            }
            DataType::Array { element, .. } => items.map(|item| (self.item_tag.clone(), item, &**element)).collect(),
            DataType::Map { key, value, .. } => items
                .map(|pair| Ok((key_text(pair.item(0), key, self.zone)?, pair.item(1), &**value)))
                .collect::<Result<_>>()?,
            _ => {
                let fields = kind.as_struct().into_iter().flat_map(|shape| &shape.fields);
                items.zip(fields).map(|(item, field)| (field.name.clone(), item, &field.data_type)).collect()
            }
        };
        for (name, value, kind) in &members {
            if let Some(name) = self.attribute_name(name)
                && let Some(text) = self.attribute_text(value, kind)?
            {
                if open.last != Last::Nothing {
                    return Err(unwritable(format!("the attribute {name} comes after its element's content")));
                }
                open.out.extend([" ", self.checked(name)?, "=\""]);
                escape(&text, true, open.out)?;
                open.out.push('"');
            }
        }
        let mut children = members.iter().filter(|(name, ..)| self.attribute_name(name).is_none());
        children.try_for_each(|(name, value, kind)| self.member(open, name, value, kind))
    }

    /// An array is an element for each item.
    fn member(&self, parent: &mut Open, name: &str, value: &Value, kind: &DataType) -> Result<()> {
        match (value, kind) {
            (Value::List(items), DataType::Array { element, .. }) => {
                items.iter().try_for_each(|item| self.element(parent, name, item, element))
            }
            _ => self.element(parent, name, value, kind),
        }
    }

    /// The elements that a variant is written as: one, or one for each item. JSON's null is an empty one.
    fn unpacked(&self, name: &str, content: Content<Variant>) -> Result<Vec<(Value, StructField)>> {
        let (value, kind) = match content {
            Content::Leaf(Value::Null, _) if self.names.null_text.is_none() && self.attribute_name(name).is_none() => {
                (Value::List(Vec::new()), DataType::Struct(StructType::default()))
            }
            Content::Leaf(Value::Bytes(bytes), _) => (BASE64_STANDARD.encode(bytes).into(), DataType::String),
            Content::Leaf(value @ Value::Decimal(_), kind) => {
                (leaf(&value, &kind, self.zone)?.into(), DataType::String)
            }
            Content::Leaf(value, kind) => (value, kind),
            Content::Array(items) => {
                let elements = items.into_iter().map(|item| match item.content()? {
                    inner @ Content::Array(_) => self.unpacked(&self.item_tag, inner),
                    other => self.unpacked(name, other),
                });
                return Ok(elements.collect::<Result<Vec<_>>>()?.concat());
            }
            Content::Object(members) => {
                let parts = members.into_iter().map(|(name, member)| self.unpacked(&name, member.content()?));
                let (values, fields): (Vec<_>, Vec<_>) =
                    parts.collect::<Result<Vec<_>>>()?.into_iter().flatten().unzip();
                (Value::List(values), DataType::Struct(StructType::new(fields)))
            }
        };
        Ok(vec![(value, StructField::new(name, kind))])
    }

    fn attribute_name<'n>(&self, field: &'n str) -> Option<&'n str> {
        field.strip_prefix(&self.names.attribute_prefix).filter(|_| field != self.names.text_field)
    }

    /// As with the key of a map, Spark writes a date or a timestamp here as the number that it stores.
    fn attribute_text(&self, value: &Value, kind: &DataType) -> Result<Option<String>> {
        if let Value::Int(number) = value { Ok(Some(number.to_string())) } else { self.text(value, kind) }
    }

    fn text(&self, value: &Value, kind: &DataType) -> Result<Option<String>> {
        let is_known = matches!(kind, DataType::String | DataType::Boolean | DataType::Binary)
            || kind.is_numeric()
            || crate::coercion::is_datetime(kind);
        match value {
            Value::Null => Ok(self.names.null_text.clone()),
            _ if is_known => self.style.csv_text(value.clone(), kind),
            _ => Err(unwritable(format!("a {kind} cannot be written here")).with_help("cast it to STRING")),
        }
    }

    fn checked<'n>(&self, name: &'n str) -> Result<&'n str> {
        match !self.checks_names || is_name(name) {
            true => Ok(name),
            false => Err(unwritable(format!("'{}' is no name in XML", shortened(name))).with_help("rename the field")),
        }
    }
}

fn escape(text: &str, is_attribute: bool, out: &mut String) -> Result<()> {
    // In text, `>` is escaped only where it might end `]]>`.
    let mut before = ']';
    for letter in text.chars() {
        match letter {
            '<' => out.push_str("&lt;"),
            '&' => out.push_str("&amp;"),
            '>' if before == ']' && !is_attribute => out.push_str("&gt;"),
            '"' if is_attribute => out.push_str("&quot;"),
            '\n' | '\t' if !is_attribute => out.push(letter),
            '\n' | '\t' | '\r' => out.push_str(&format!("&#x{:x};", u32::from(letter))),
            _ if is_allowed(letter) => out.push(letter),
            _ => return Err(unwritable(format!("XML cannot hold the character {letter:?}"))),
        }
        before = letter;
    }
    Ok(())
}
