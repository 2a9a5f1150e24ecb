//! XML as Spark's functions read and write it. Namespaces mean nothing, no entity is declared, and nothing is fetched.

mod events;
pub mod inferred;
pub mod path;
pub mod typed;
mod variant;
pub mod writer;

use siltstone_rules::{Class, Error, Options, Result};

use crate::errors::not_supported;

/// How elements, attributes and text are matched with the fields of a struct.
#[derive(Clone)]
pub struct XmlNames {
    attribute_prefix: String,
    /// The field for an element's own text.
    text_field: String,
    null_text: Option<String>,
    trims: bool,
    drops_attributes: bool,
    drops_prefixes: bool,
}

impl XmlNames {
    pub fn new(options: &Options) -> Result<Self> {
        if options.get("rowValidationXSDPath").is_some() {
            return Err(not_supported("the option rowValidationXSDPath"));
        }
        let names = Self {
            attribute_prefix: options.get("attributePrefix").unwrap_or("_").to_owned(),
            text_field: options.get("valueTag").unwrap_or("_VALUE").to_owned(),
            null_text: options.get("nullValue").map(str::to_owned),
            trims: options.flag("ignoreSurroundingSpaces")? != Some(false),
            drops_attributes: options.flag("excludeAttribute")? == Some(true),
            drops_prefixes: options.flag("ignoreNamespace")? == Some(true),
        };
        if names.text_field.is_empty() || names.text_field == names.attribute_prefix {
            let message = "the option valueTag must not be empty, and must differ from attributePrefix";
            return Err(Error::new(Class::INVALID_PARAMETER_VALUE, message));
        }
        Ok(names)
    }

    fn of_element<'n>(&self, name: &'n str) -> &'n str {
        if self.drops_prefixes { without_prefix(name) } else { name }
    }

    /// The attributes that count, under the names of their fields.
    fn of_attributes<'e>(&self, attributes: &'e [(String, String)]) -> Vec<(String, &'e str)> {
        let kept = attributes.iter().filter(|_| !self.drops_attributes);
        kept.map(|(name, value)| (format!("{}{}", self.attribute_prefix, self.of_element(name)), &**value)).collect()
    }

    /// Nothing for the text that stands for NULL.
    fn content<'t>(&self, text: &'t str) -> Option<&'t str> {
        let text = if self.trims { text.trim_matches(|letter| letter <= ' ') } else { text };
        (self.null_text.as_deref() != Some(text)).then_some(text)
    }
}

fn without_prefix(name: &str) -> &str {
    name.rsplit_once(':').map_or(name, |(_, local)| local)
}

fn is_space(letter: char) -> bool {
    matches!(letter, ' ' | '\t' | '\r' | '\n')
}

fn is_blank(text: &str) -> bool {
    text.chars().all(is_space)
}

/// Whether XML 1.0 can hold the character at all.
fn is_allowed(letter: char) -> bool {
    is_space(letter) || !matches!(letter, ..' ' | '\u{FFFE}' | '\u{FFFF}')
}

fn starts_name(letter: char) -> bool {
    letter.is_alphabetic() || letter == '_'
}

fn continues_name(letter: char) -> bool {
    starts_name(letter) || matches!(letter, '0'..='9' | '-' | '.' | '·') || (letter > 'ÿ' && !letter.is_whitespace())
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first| starts_name(first) || first == ':')
        && text.chars().all(|it| continues_name(it) || it == ':')
}

/// What Java reads as a `double`, but for its hexadecimal form.
fn java_double(text: &str) -> Option<f64> {
    let text = text.trim_matches(|letter| letter <= ' ');
    let size = text.strip_prefix(['+', '-']).unwrap_or(text);
    match size {
        "NaN" | "Infinity" => text.parse().ok(),
        _ if size.starts_with(char::is_alphabetic) => None,
        _ => text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text).parse().ok(),
    }
}
