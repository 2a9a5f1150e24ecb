//! A document as a list of events. quick-xml splits the text, and what it leaves unchecked is checked here.

use quick_xml::Reader;
use quick_xml::escape::{resolve_xml_entity, unescape};
use quick_xml::events::{BytesRef, BytesStart, Event as Token};
use siltstone_rules::{Class, Error, Result};

use super::{is_allowed, is_blank, is_name, is_space};
use crate::values::json::MAX_DEPTH;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Event {
    /// With the names and values of the attributes.
    Start(String, Vec<(String, String)>),
    End(String),
    /// All the text between two other events, CDATA too.
    Text(String),
    Comment(String),
    /// A processing instruction's target and data.
    Instruction(String, String),
    /// A `&` that stands for no character. The events end with it.
    BrokenReference,
}

#[derive(Default)]
pub(super) struct Document {
    /// Up to the first fault.
    pub events: Vec<Event>,
    pub has_whole_root: bool,
    pub is_well_formed: bool,
    /// Whether its DOCTYPE declares anything, such as an entity.
    pub has_declarations: bool,
    depth: usize,
}

impl Document {
    pub fn read(text: &str) -> Result<Self> {
        let mut document = Self::default();
        document.is_well_formed = document.fill(text).is_some() && document.has_whole_root;
        if document.depth > MAX_DEPTH {
            let message = format!("the XML nests more than {MAX_DEPTH} levels deep");
            return Err(Error::new(Class::SILTSTONE_LIMIT_EXCEEDED, message));
        }
        Ok(document)
    }

    /// Without comments and processing instructions, from the root's start on.
    pub fn content(self) -> Vec<Event> {
        self.events.into_iter().filter(|event| !matches!(event, Event::Comment(_) | Event::Instruction(..))).collect()
    }

    fn fill(&mut self, text: &str) -> Option<()> {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().check_comments = true;
        reader.config_mut().allow_dangling_amp = true;
        (!text.starts_with('\u{FEFF}')).then_some(())?;
        let mut is_first = true;
        loop {
            match reader.read_event().ok()? {
                Token::Start(tag) if !self.has_whole_root => {
                    self.depth += 1;
                    (self.depth <= MAX_DEPTH).then_some(())?;
                    self.events.push(start(&tag)?);
                }
                Token::End(tag) => {
                    self.depth = self.depth.checked_sub(1)?;
                    self.has_whole_root = self.depth == 0;
                    self.events.push(Event::End(utf8(tag.name().0)?.to_owned()));
                }
                Token::Text(text) if text.starts_with(b"&") => return self.break_off(),
                Token::Text(text) if self.depth == 0 => is_blank(utf8(&text)?).then_some(())?,
                Token::Text(text) => self.add_text(&text.xml10_content().ok().filter(|it| !it.contains("]]>"))?)?,
                Token::CData(text) => self.add_text(&text.xml10_content().ok()?)?,
                Token::GeneralRef(reference) => match meaning(&reference) {
                    Some(text) => self.add_text(&text)?,
                    None => return self.break_off(),
                },
                Token::Comment(text) => self.events.push(Event::Comment(text.xml10_content().ok()?.into_owned())),
                Token::PI(it) => {
                    let (target, data) = (utf8(it.target())?, utf8(it.content())?.trim_start_matches(is_space));
                    self.events.push(Event::Instruction(target.to_owned(), data.to_owned()));
                }
                Token::Decl(declaration) if is_first => drop(declaration.version().ok()?),
                Token::DocType(text) if self.depth == 0 && !self.has_whole_root => {
                    self.has_declarations = text.contains(&b'[');
                }
                Token::Eof => return Some(()),
                _ => return None,
            }
            is_first = false;
        }
    }

    fn break_off(&mut self) -> Option<()> {
        self.events.push(Event::BrokenReference);
        None
    }

    fn add_text(&mut self, more: &str) -> Option<()> {
        (self.depth > 0 && more.chars().all(is_allowed)).then_some(())?;
        match self.events.last_mut() {
            Some(Event::Text(text)) => text.push_str(more),
            _ if more.is_empty() => {}
            _ => self.events.push(Event::Text(more.to_owned())),
        }
        Some(())
    }
}

fn utf8(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok()
}

fn meaning(reference: &BytesRef) -> Option<String> {
    match reference.resolve_char_ref().ok()? {
        Some(letter) => is_allowed(letter).then(|| letter.to_string()),
        None => resolve_xml_entity(utf8(reference)?).map(str::to_owned),
    }
}

fn start(tag: &BytesStart) -> Option<Event> {
    let name = |bytes: &[u8]| utf8(bytes).filter(|name| is_name(name)).map(str::to_owned);
    let attributes = tag.attributes().map(|attribute| {
        let attribute = attribute.ok()?;
        let written = utf8(&attribute.value).filter(|value| !value.contains('<'))?;
        let value = unescape(&written.replace("\r\n", " ").replace(is_space, " ")).ok()?.into_owned();
        value.chars().all(is_allowed).then_some((name(attribute.key.0)?, value))
    });
    Some(Event::Start(name(tag.name().0)?, attributes.collect::<Option<_>>()?))
}

#[cfg(test)]
mod tests {
    use super::{Document, Event};

    #[test]
    fn adjacent_texts_are_one() {
        let events = Document::read("<a>x&amp;<![CDATA[<]]>&#xe9;\r\n</a>").unwrap().events;
        assert_eq!(events[1], Event::Text("x&<é\n".to_owned()));
    }

    #[test]
    fn a_declared_entity_is_never_expanded() {
        let document = Document::read("<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>").unwrap();
        assert!(document.has_declarations && !document.has_whole_root);
    }

    #[test]
    fn depth_is_bounded() {
        assert!(Document::read(&"<a>".repeat(100_000)).is_err());
    }
}
