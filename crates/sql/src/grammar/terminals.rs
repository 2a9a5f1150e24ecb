//! The smallest pieces of a statement: names, strings, numbers and parameter markers.

use std::str::FromStr;

use siltstone_plan::{DatabaseName, Expression, Identifier, Literal, SqlExpression, TableRef};
use siltstone_rules::alter::IfMissing;
use siltstone_rules::{Class, ColumnPath, Result};

use super::{Grammar, MAX_DEPTH};
use crate::lexer::Token;
use crate::names::{database_name, table_ref};
use crate::parameters::{Parameter, Parameters};
use crate::place::{SYNTAX_ERROR, excerpt};

impl Grammar<'_> {
    pub(super) fn identifier(&mut self) -> Result<Identifier> {
        let Token::Word(word) = self.peek() else { return Err(self.expected("a name")) };
        if !word.is_quoted && !word.value.is_ascii() {
            return Err(self.needs_backticks(self.place_ahead(0)));
        }
        // A name from an IDENTIFIER clause is not spelled in the text.
        let place = Some(self.place_ahead(0)).filter(|place| !self.bound.contains_key(&place.start));
        let identifier = Identifier { value: word.value.clone(), is_quoted: word.is_quoted, place };
        self.skip(1);
        Ok(identifier)
    }

    /// A name where no expression can stand, so that `my-table` is a mistake and no subtraction.
    pub(super) fn name(&mut self) -> Result<String> {
        let start = self.start();
        let name = self.single_identifier()?;
        self.ensure_no_hyphen(start)?;
        Ok(name.value)
    }

    /// Refuses an IDENTIFIER clause of several parts, whose tokens all have one place.
    pub(super) fn single_identifier(&mut self) -> Result<Identifier> {
        let (start, name) = (self.start(), self.identifier()?);
        if self.is(0, ".") && self.start() == start {
            return Err(self.error_since(start, Class::IDENTIFIER_TOO_MANY_NAME_PARTS, "this name must have one part"));
        }
        Ok(name)
    }

    fn ensure_no_hyphen(&self, start: usize) -> Result<()> {
        match self.is(0, "-") && self.word_ahead(1).is_some() {
            true => Err(self.needs_backticks(start..self.place_ahead(1).end)),
            false => Ok(()),
        }
    }

    fn needs_backticks(&self, place: std::ops::Range<usize>) -> siltstone_rules::Error {
        let name = excerpt(self.written(place.clone()));
        self.error(place, Class::INVALID_IDENTIFIER, &format!("the name {name} needs backticks"))
            .with_help("a name without backticks holds only ASCII letters, digits and underscores")
    }

    /// `a.b.c`
    pub(super) fn name_parts(&mut self) -> Result<Vec<Identifier>> {
        let start = self.start();
        let parts = self.dotted_name()?;
        self.ensure_no_hyphen(start)?;
        Ok(parts)
    }

    pub(super) fn dotted_name(&mut self) -> Result<Vec<Identifier>> {
        let mut parts = vec![self.identifier()?];
        while self.is(0, ".") && !self.is(1, "*") {
            self.skip(1);
            parts.push(self.identifier()?);
            if parts.len() > MAX_DEPTH {
                return Err(self.too_deep());
            }
        }
        Ok(parts)
    }

    pub(crate) fn column_path(&mut self) -> Result<ColumnPath> {
        Ok(ColumnPath::new(self.name_parts()?.into_iter().map(|part| part.value)))
    }

    pub(crate) fn table(&mut self) -> Result<TableRef> {
        table_ref(&self.table_name_parts()?)
    }

    pub(super) fn table_name_parts(&mut self) -> Result<Vec<Identifier>> {
        match self.peek() {
            Token::Word(_) => self.name_parts(),
            _ => Err(self.expected("a table").with_help("name a table as table, database.table or delta.`path`")),
        }
    }

    /// Delta's own statements also take a path in quotes.
    pub(super) fn table_or_path(&mut self) -> Result<TableRef> {
        if self.is_text(0) { self.string().map(TableRef::delta_path) } else { self.table() }
    }

    pub(crate) fn database(&mut self) -> Result<DatabaseName> {
        database_name(&self.name_parts()?)
    }

    pub(super) fn if_exists(&mut self) -> IfMissing {
        if self.eat("IF EXISTS") { IfMissing::Ignore } else { IfMissing::Refuse }
    }

    pub(super) fn is_marker(&self, distance: usize) -> bool {
        match self.ahead(distance) {
            Token::Symbol(":") => matches!(self.ahead(distance + 1), Token::Word(_)),
            other => matches!(other, Token::Placeholder(_)),
        }
    }

    /// Whether a string stands there, or a marker that may give one.
    pub(super) fn is_text(&self, distance: usize) -> bool {
        matches!(self.ahead(distance), Token::Text(_)) || self.is_marker(distance)
    }

    /// The literal for the marker that comes next.
    pub(super) fn parameter(&mut self) -> Result<Expression> {
        let start = self.start();
        let value: Option<&Parameter> = match (self.peek(), self.ahead(1), self.parameters) {
            (Token::Symbol(":"), Token::Word(name), Parameters::Named(values)) => values.get(&name.value),
            (Token::Placeholder(number), _, Parameters::Positional(values)) => values.get(*number),
            _ => None,
        };
        self.skip(if self.is(0, ":") { 2 } else { 1 });
        let Some(value) = value else {
            let message = format!("the parameter {} has no value", excerpt(self.written(self.since(start))));
            return Err(self
                .error_since(start, Class::UNBOUND_SQL_PARAMETER, &message)
                .with_help("give values by name for :name markers, or a list with a value for each ?"));
        };
        self.nested(value.depth(MAX_DEPTH), |_| Ok(()))?;
        let literal = value.literal()?;
        self.bound.insert(start, (self.since(start).end, literal.to_string()));
        Ok(literal)
    }

    /// One or more string literals in a row, or a parameter that holds a string.
    pub(super) fn string(&mut self) -> Result<String> {
        let start = self.start();
        if self.is_marker(0) {
            return match self.parameter()? {
                Expression::Literal(Literal::String(text)) => Ok(text),
                _ => Err(self.error_since(start, SYNTAX_ERROR, "this parameter must hold a string")),
            };
        }
        let mut joined: Option<String> = None;
        while let Token::Text(text) = self.peek() {
            joined.get_or_insert_default().push_str(text);
            self.skip(1);
        }
        joined.ok_or_else(|| self.expected("a string in quotes"))
    }

    /// A number with its sign and suffix, as text.
    pub(super) fn signed_number(&mut self) -> Result<String> {
        let start = self.start();
        if self.is_marker(0) {
            return match self.parameter()? {
                Expression::Literal(Literal::Number { digits: text, .. }) => Ok(text),
                _ => Err(self.error_since(start, SYNTAX_ERROR, "this parameter must hold a number")),
            };
        }
        let sign = if self.take("-") { "-" } else { "" };
        let Token::Number(digits) = self.peek() else { return Err(self.expected("a number")) };
        let number = format!("{sign}{digits}");
        self.skip(1);
        Ok(number)
    }

    /// A number that fits `T`, whatever its suffix. `wanted` describes it.
    pub(super) fn number<T: FromStr>(&mut self, wanted: &str) -> Result<T> {
        let start = self.start();
        let text = self.signed_number()?;
        let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic()).parse();
        number
            .map_err(|_| self.error_since(start, SYNTAX_ERROR, &format!("expected {wanted}, found {}", excerpt(&text))))
    }

    /// An expression with its text, in which each parameter is spelled as a literal.
    pub(super) fn sql_expression(&mut self) -> Result<SqlExpression> {
        let start = self.start();
        let expr = self.expression()?;
        Ok(SqlExpression { text: self.text_with_values(start), expr })
    }

    /// All that was taken since `start`, with a literal for each parameter.
    pub(super) fn text_with_values(&self, start: usize) -> String {
        let place = self.since(start);
        let (mut text, mut copied) = (String::new(), start);
        for (marker, (end, literal)) in self.bound.range(place.clone()) {
            text += self.written(copied..*marker);
            // Without a space, `1-?` and -1 would make a comment, and `r?` a raw string.
            if !text.is_empty() && !text.ends_with([' ', '(']) {
                text.push(' ');
            }
            text += literal;
            if *end < place.end && !self.written(*end..place.end).starts_with([' ', ',', ')']) {
                text.push(' ');
            }
            copied = *end;
        }
        text + self.written(copied..place.end)
    }
}
