//! Lists of keys with values: TBLPROPERTIES and the kinds of OPTIONS.

use siltstone_rules::{Class, Properties, Result};
use sqlparser::ast::{Expr, Value};
use sqlparser::tokenizer::Token;

use super::Grammar;
use crate::place::{SYNTAX_ERROR, excerpt};

/// Properties that Spark keeps for itself, each with the way to get what it would set.
const RESERVED: [(&str, &str); 4] = [
    ("provider", "choose the format with USING"),
    ("location", "use the LOCATION clause, or ALTER TABLE ... SET LOCATION"),
    ("owner", "use another key"),
    ("external", "a table with a LOCATION is external"),
];

impl Grammar<'_, '_> {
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
            grammar.take(&Token::Eq);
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
        if let Token::SingleQuotedString(key) = self.peek().clone()
            && self.ahead(2) != &Token::Eq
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
            Token::SingleQuotedString(_) => self.string(),
            Token::Number(..) | Token::Minus => self.signed_number(),
            _ if self.is_marker(0) => constant_text(self.parameter()?)
                .ok_or_else(|| self.error_since(start, SYNTAX_ERROR, "this parameter must hold one plain value")),
            _ => Err(self.expected("a string in quotes, a number, TRUE or FALSE")),
        }
    }
}

/// A literal other than NULL as the text that casts back to it.
pub(super) fn constant_text(literal: Expr) -> Option<String> {
    let value = match literal {
        Expr::Value(literal) => literal.value,
        Expr::TypedString(typed) => typed.value.value,
        _ => return None,
    };
    match value {
        Value::SingleQuotedString(text) => Some(text),
        Value::Boolean(value) => Some(value.to_string()),
        Value::Number(text, _) => {
            let digits = crate::number_literal(&text).ok()?.digits;
            Some(if digits.contains('E') { format!("{:?}", digits.parse::<f64>().ok()?) } else { digits })
        }
        _ => None,
    }
}
