//! `IDENTIFIER(text)`. Before a statement is parsed, the name that each such clause holds is put in its place.
//!
//! The name's parts count as quoted, so the text can never be a keyword or more of the statement.

use siltstone_plan::{Expression, Identifier, Literal};
use siltstone_rules::names::quote;
use siltstone_rules::{Class, ErrorKind, Result};

use super::{Grammar, parse_tokens};
use crate::lexer::{Token, Word};
use crate::names::is_path;
use crate::parameters::Parameters;
use crate::place::SYNTAX_ERROR;

/// Gives the text of a constant expression, with the session's variables.
pub type TextOfConstant<'a> = &'a (dyn Fn(&Expression) -> Result<String> + Sync);

impl Grammar<'_> {
    /// From the last clause to the first, so that one inside another is replaced before that is read.
    pub(super) fn replace_identifier_clauses(&mut self, text_of: Option<TextOfConstant>) -> Result<()> {
        for first in (0..self.tokens.len()).rev() {
            self.next = first;
            if !self.is(1, "(") || !self.at("IDENTIFIER") {
                continue;
            }
            let start = self.start();
            self.skip(1);
            let argument = self.parenthesized(Self::identifier_argument);
            (self.depth, self.height) = (0, 0);
            let text = match (argument, text_of) {
                // A table that is called so, with its columns.
                (Err(error), _) if error.condition() == SYNTAX_ERROR => continue,
                (Err(error), _) => return Err(error),
                (Ok(argument), _) if let Some(text) = joined_literals(&argument) => text,
                (Ok(argument), Some(text_of)) => {
                    self.varying_names
                        .extend(argument.descendants().any(|part| part.name_parts().is_some()).then_some(start));
                    text_of(&argument)?
                }
                (Ok(_), None) => {
                    return Err(self.error_since(
                        start,
                        Class::NOT_A_CONSTANT_STRING,
                        "IDENTIFIER takes a string here",
                    ));
                }
            };
            self.put_name(first, start, &name_in(&text)?);
        }
        self.next = 0;
        Ok(())
    }

    /// The text of a view or a function, which cannot follow a variable to another table or column.
    pub(super) fn lasting_text(&self, start: usize) -> Result<String> {
        if self.varying_names.iter().any(|clause| self.since(start).contains(clause)) {
            let message = "in a view or a function, IDENTIFIER cannot read a variable";
            return Err(self
                .error_since(start, Class::INVALID_TEMP_OBJ_REFERENCE, message)
                .with_help("build the statement as a text, and run it with EXECUTE IMMEDIATE"));
        }
        Ok(self.text_with_values(start))
    }

    /// Strings and markers that follow each other are one string.
    fn identifier_argument(&mut self) -> Result<Expression> {
        let mut end = 0;
        while self.is_text(end) {
            end += if self.is(end, ":") { 2 } else { 1 };
        }
        if end <= 1 + usize::from(self.is(0, ":")) || !self.is(end, ")") {
            return self.expression();
        }
        let mut text = String::new();
        while !self.is(0, ")") {
            text += &self.string()?;
        }
        Ok(Expression::string(text))
    }

    /// Replaces the tokens from `first` to the last that was taken.
    fn put_name(&mut self, first: usize, start: usize, parts: &[Identifier]) {
        let place = self.since(start);
        let names_format = matches!(parts, [format, path] if is_path(format, path));
        let words = parts
            .iter()
            .enumerate()
            .map(|(at, part)| Word { value: part.value.clone(), is_quoted: !(names_format && at == 0) });
        let spelled = words.clone().map(|word| if word.is_quoted { quote(&word.value) } else { word.value });
        self.bound.retain(|marker, _| !place.contains(marker));
        self.bound.insert(start, (place.end, spelled.collect::<Vec<_>>().join(".")));
        let tokens = words.flat_map(|word| [Token::Symbol("."), Token::Word(word)]).skip(1);
        self.tokens.splice(first..self.next, tokens.map(|token| (token, place.clone())));
    }
}

fn name_in(text: &str) -> Result<Vec<Identifier>> {
    parse_tokens(text, &Parameters::None, |grammar| grammar.name_parts()).map_err(|error| match error.kind() {
        ErrorKind::Syntax => error.context("the text of IDENTIFIER"),
        _ => error,
    })
}

#[recursive::recursive]
fn joined_literals(written: &Expression) -> Option<String> {
    match written {
        Expression::Literal(Literal::String(text)) => Some(text.clone()),
        Expression::Call(call) if call.name == "concat" => call.arguments.iter().map(joined_literals).collect(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::{parse_expression, parse_statement};

    #[test]
    fn the_text_is_a_name_and_never_more() {
        let same =
            |clause: &str, plain: &str| assert_eq!(parse_expression(clause).unwrap(), parse_expression(plain).unwrap());
        same("IDENTIFIER('s' || '.x').y + IDENTIFIER('a' 'bs')(1)", "s.x.y + abs(1)");
        same("IDENTIFIER('null')", "`null`");
        assert!(parse_expression("IDENTIFIER('a + 1')").is_err());
        assert!(parse_statement("SELECT 1 IDENTIFIER('FROM') t").is_err());
        assert!(parse_statement("CREATE TABLE identifier (a INT)").is_ok());
    }
}
