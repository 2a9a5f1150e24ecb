//! Lists of keys with values: TBLPROPERTIES and the kinds of OPTIONS.

use siltstone_plan::{Expression, Literal};
use siltstone_rules::{Class, Properties, Result};

use super::Grammar;
use crate::lexer::Token;
use crate::place::{SYNTAX_ERROR, excerpt};

/// Properties that Spark keeps for itself, each with the way to get what it would set.
const RESERVED: [(&str, &str); 4] = [
    ("provider", "choose the format with USING"),
    ("location", "use the LOCATION clause, or ALTER TABLE ... SET LOCATION"),
    ("owner", "use another key"),
    ("external", "a table with a LOCATION is external"),
];

impl Grammar<'_> {
    /// `(key = value, ...)`. The equals signs may be left out.
    pub(super) fn properties(&mut self) -> Result<Properties> {
        self.properties_with(Self::property_key)
    }

    pub(super) fn table_properties(&mut self) -> Result<Properties> {
        self.properties_with(Self::table_property_key)
    }

    fn properties_with(&mut self, key: fn(&mut Self) -> Result<String>) -> Result<Properties> {
        let mut properties = Properties::new();
        self.parenthesized_list(|grammar| {
            let start = grammar.start();
            let key = key(grammar)?;
            grammar.take("=");
            let repeated = format!("the key {} is given twice", excerpt(&key));
            match properties.insert(key, grammar.constant()?) {
                Some(_) => Err(grammar.error_since(start, Class::DUPLICATE_KEY, &repeated)),
                None => Ok(()),
            }
        })?;
        Ok(properties)
    }

    pub(super) fn property_key(&mut self) -> Result<String> {
        // One literal only: in `('key' 'value')` the next is the value.
        if let Token::Text(key) = self.peek().clone()
            && !self.is(2, "=")
        {
            self.skip(1);
            return Ok(key);
        }
        if self.is_text(0) {
            return self.string();
        }
        Ok(self.dotted_name()?.into_iter().map(|part| part.value).collect::<Vec<_>>().join("."))
    }

    pub(super) fn table_property_key(&mut self) -> Result<String> {
        let start = self.start();
        let key = self.property_key()?;
        match RESERVED.iter().find(|(reserved, _)| *reserved == key) {
            Some((_, help)) => Err(self
                .error_since(
                    start,
                    Class::UNSUPPORTED_FEATURE__SET_TABLE_PROPERTY,
                    &format!("the property {key} is reserved"),
                )
                .with_help(*help)),
            None => Ok(key),
        }
    }

    /// A string, a number, TRUE or FALSE, as text.
    pub(super) fn constant(&mut self) -> Result<String> {
        let start = self.start();
        if let Some(word) = self.eat_any(&["true", "false"]) {
            return Ok(word.to_owned());
        }
        match self.peek() {
            Token::Text(_) => self.string(),
            Token::Number(..) | Token::Symbol("-") => self.signed_number(),
            _ if self.is_marker(0) => constant_text(self.parameter()?)
                .ok_or_else(|| self.error_since(start, SYNTAX_ERROR, "this parameter must hold one plain value")),
            _ => Err(self.expected("a string in quotes, a number, TRUE or FALSE")),
        }
    }
}

/// A literal other than NULL as the text that casts back to it.
pub(super) fn constant_text(literal: Expression) -> Option<String> {
    let Expression::Literal(literal) = literal else { return None };
    match literal {
        Literal::String(text) | Literal::Datetime(_, text) => Some(text),
        Literal::Boolean(value) => Some(value.to_string()),
        Literal::Number { digits, .. } if digits.contains('E') => Some(format!("{:?}", digits.parse::<f64>().ok()?)),
        Literal::Number { digits, .. } => Some(digits),
        _ => None,
    }
}
