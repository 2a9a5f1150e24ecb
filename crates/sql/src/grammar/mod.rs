//! Spark's grammar, as methods of [`Grammar`]. This file holds the cursor; each other file holds one topic.
//!
//! sqlparser supplies the token stream, the tree, and the clauses that it reads as Spark does: GROUP BY, ORDER BY,
//! windows, join conditions and `* EXCEPT`. It calls back here for each expression inside them. Nothing is parsed
//! twice, so the time is linear and an error's place is where the text went wrong.

mod alter;
pub(crate) mod build;
mod calls;
mod catalog;
mod create;
mod maintenance;
mod operators;
mod primary;
mod properties;
mod query;
mod relations;
mod rows;
mod statement;
mod terminals;
mod types;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;

use siltstone_rules::{Class, Error, Result};
use sqlparser::ast::Expr;
use sqlparser::dialect::Dialect;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use crate::lexer::{range, tokenize};
use crate::parameters::Parameters;
use crate::place::{SYNTAX_ERROR, error_at, excerpt};

/// The highest tree that a text may make. A subquery counts as five levels. Chains of AND, OR, `||` and UNION ALL
/// are balanced, and lists are flat, so their length hardly counts.
pub const MAX_DEPTH: usize = 500;

/// Runs one rule, which must use up the text.
pub(crate) fn parse<T>(text: &str, parameters: &Parameters, rule: impl FnOnce(&mut Grammar) -> Result<T>) -> Result<T> {
    let source = Source { text: text.to_owned(), parameters: parameters.clone(), ..Source::default() };
    let mut tokens = Parser::new(&source).with_recursion_limit(MAX_DEPTH).with_tokens_with_locations(tokenize(text)?);
    let mut grammar = Grammar { tokens: &mut tokens, source: &source };
    let parsed = rule(&mut grammar)?;
    match grammar.peek() {
        Token::EOF => Ok(parsed),
        _ => Err(grammar.expected("nothing more")),
    }
}

/// The text, and what parsing has learnt of it. It is also the dialect through which sqlparser calls back.
#[derive(Debug, Default)]
struct Source {
    text: String,
    parameters: Parameters,
    /// For each marker that was bound, by its start: its end, and its value as SQL.
    bound: RefCell<BTreeMap<usize, (usize, String)>>,
    /// The levels above the node that is being parsed.
    depth: Cell<usize>,
    /// The height of the highest finished node at this level.
    height: Cell<usize>,
    /// Only the columns of a CREATE TABLE may say RENAMED FROM.
    accepts_renames: Cell<bool>,
    /// An error of ours on its way out through sqlparser.
    failure: RefCell<Option<Error>>,
}

impl Dialect for Source {
    fn is_identifier_start(&self, c: char) -> bool {
        self.is_identifier_part(c)
    }

    fn is_identifier_part(&self, c: char) -> bool {
        c.is_ascii_alphanumeric() || c == '_'
    }

    fn parse_prefix(&self, tokens: &mut Parser) -> Option<Result<Expr, ParserError>> {
        Some(Grammar { tokens, source: self }.expression().map_err(|error| {
            self.failure.replace(Some(error));
            // This is the one error after which sqlparser tries no other reading.
            ParserError::RecursionLimitExceeded
        }))
    }

    fn get_next_precedence(&self, _: &Parser) -> Option<Result<u8, ParserError>> {
        Some(Ok(0))
    }

    fn supports_group_by_expr(&self) -> bool {
        true
    }

    fn supports_group_by_with_modifier(&self) -> bool {
        true
    }

    fn supports_order_by_all(&self) -> bool {
        true
    }

    fn supports_select_wildcard_except(&self) -> bool {
        true
    }

    fn supports_window_clause_named_window_reference(&self) -> bool {
        true
    }
}

pub(crate) struct Grammar<'g, 'd> {
    tokens: &'g mut Parser<'d>,
    source: &'g Source,
}

impl<'d> Grammar<'_, 'd> {
    fn peek(&self) -> &Token {
        self.ahead(0)
    }

    fn ahead(&self, distance: usize) -> &Token {
        &self.tokens.token_at(self.tokens.index() + distance).token
    }

    fn place_ahead(&self, distance: usize) -> Range<usize> {
        match self.ahead(distance) {
            Token::EOF => self.source.text.trim_end().len()..self.source.text.len(),
            _ => range(self.tokens.token_at(self.tokens.index() + distance).span),
        }
    }

    /// Where the next token starts.
    fn start(&self) -> usize {
        self.place_ahead(0).start
    }

    /// From `start` to the end of the last token that was taken.
    fn since(&self, start: usize) -> Range<usize> {
        start..range(self.tokens.get_current_token().span).end.max(start)
    }

    fn written(&self, place: Range<usize>) -> &str {
        self.source.text.get(place).unwrap_or_default()
    }

    fn skip(&mut self, count: usize) {
        (0..count).for_each(|_| self.tokens.advance_token());
    }

    /// The word at a distance, unless it is in backticks. No word is reserved, so each rule decides what it means.
    fn word_ahead(&self, distance: usize) -> Option<&str> {
        match self.ahead(distance) {
            Token::Word(word) if word.quote_style.is_none() => Some(&word.value),
            _ => None,
        }
    }

    fn is_one_of(&self, distance: usize, words: &[&str]) -> bool {
        self.word_ahead(distance).is_some_and(|found| words.iter().any(|word| word.eq_ignore_ascii_case(found)))
    }

    /// Whether the words of a phrase come next.
    fn at(&self, phrase: &str) -> bool {
        self.word_ahead(0).is_some() && phrase.split(' ').enumerate().all(|(at, word)| self.is_one_of(at, &[word]))
    }

    fn eat(&mut self, phrase: &str) -> bool {
        let found = self.at(phrase);
        if found {
            self.skip(phrase.split(' ').count());
        }
        found
    }

    fn eat_any<'p>(&mut self, phrases: &[&'p str]) -> Option<&'p str> {
        phrases.iter().copied().find(|phrase| self.eat(phrase))
    }

    fn expect(&mut self, phrase: &str) -> Result<()> {
        phrase.split(' ').try_for_each(|word| if self.eat(word) { Ok(()) } else { Err(self.expected(word)) })
    }

    fn expect_any<'p>(&mut self, phrases: &[&'p str]) -> Result<&'p str> {
        self.eat_any(phrases).ok_or_else(|| self.expected_any(phrases))
    }

    fn take(&mut self, token: &Token) -> bool {
        self.tokens.consume_token(token)
    }

    fn require(&mut self, token: &Token) -> Result<()> {
        if self.take(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Runs a rule if the phrase comes next.
    fn after<T>(&mut self, phrase: &str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.eat(phrase) { rule(self).map(Some) } else { Ok(None) }
    }

    /// One or more, with commas between.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.take(&Token::Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.require(&Token::LParen)?;
        let parsed = inside(self)?;
        self.require(&Token::RParen)?;
        Ok(parsed)
    }

    fn parenthesized_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.parenthesized(|grammar| grammar.list(item))
    }

    /// A list whose parentheses may be left out.
    fn loose_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.peek() == &Token::LParen { self.parenthesized_list(item) } else { self.list(item) }
    }

    /// Leaves a clause to sqlparser.
    fn delegate<T>(&mut self, rule: impl FnOnce(&mut Parser<'d>) -> Result<T, ParserError>) -> Result<T> {
        rule(self.tokens).map_err(|error| match (self.source.failure.take(), error) {
            (Some(ours), _) => ours,
            (None, ParserError::RecursionLimitExceeded) => self.too_deep(),
            (None, ParserError::ParserError(message) | ParserError::TokenizerError(message)) => {
                let (message, offset) = message.rsplit_once(" at Line: 1, Column: ").unwrap_or((&message, ""));
                let start = offset.parse().unwrap_or_else(|_| self.start());
                let message = message.replacen("Expected:", "expected", 1).replacen("found:", "found", 1);
                self.error(start..start, SYNTAX_ERROR, &message.replace(char::is_control, " "))
            }
        })
    }

    /// Runs a rule whose node stands `levels` above the nodes inside it.
    #[recursive::recursive]
    fn nested<T>(&mut self, levels: usize, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let source = self.source;
        let (depth, siblings) = (source.depth.get(), source.height.replace(0));
        if depth + levels > MAX_DEPTH {
            return Err(self.too_deep());
        }
        source.depth.set(depth + levels);
        let parsed = rule(self)?;
        source.depth.set(depth);
        self.grow(levels)?;
        source.height.set(source.height.get().max(siblings));
        Ok(parsed)
    }

    /// Notes that what was just parsed was put under more nodes, as each `+` of a long sum does.
    fn grow(&self, levels: usize) -> Result<()> {
        let height = self.source.height.get() + levels;
        self.source.height.set(height);
        if self.source.depth.get() + height > MAX_DEPTH { Err(self.too_deep()) } else { Ok(()) }
    }

    fn too_deep(&self) -> Error {
        let message = format!("the text nests deeper than the limit of {MAX_DEPTH} levels");
        self.error(self.place_ahead(0), Class::FAILED_TO_PARSE_TOO_COMPLEX, &message)
            .with_help("drop needless parentheses, group a long sum into parts, or move a subquery into WITH")
    }

    fn error(&self, place: Range<usize>, class: Class, message: &str) -> Error {
        error_at(&self.source.text, place, class, message)
    }

    /// An error about all that was taken since `start`.
    fn error_since(&self, start: usize, class: Class, message: &str) -> Error {
        self.error(self.since(start), class, message)
    }

    /// The refusal of words that each parse, and that Spark does not allow together.
    fn not_allowed(&self, start: usize, message: &str) -> Error {
        self.error_since(start, Class::INVALID_STATEMENT_OR_CLAUSE, message)
    }

    fn expected(&self, wanted: &str) -> Error {
        let found = match self.peek() {
            Token::EOF => "the end of the text".to_owned(),
            _ => excerpt(self.written(self.place_ahead(0))),
        };
        self.error(self.place_ahead(0), SYNTAX_ERROR, &format!("expected {wanted}, found {found}"))
    }

    fn expected_any(&self, phrases: &[&str]) -> Error {
        match phrases.split_last() {
            Some((last, others)) if !others.is_empty() => self.expected(&format!("{} or {last}", others.join(", "))),
            _ => self.expected(&phrases.concat()),
        }
    }

    /// Refuses by name the first of these phrases that comes next: Spark has them, and Siltstone does not.
    fn refuse_any(&self, phrases: &[&str]) -> Result<()> {
        match phrases.iter().find(|phrase| self.at(phrase)) {
            Some(phrase) => Err(unsupported(phrase)),
            None => Ok(()),
        }
    }

    /// Fills a clause that a statement may have once.
    fn once<T>(&self, slot: &mut Option<T>, value: T, start: usize, clause: &str) -> Result<()> {
        match slot.replace(value) {
            Some(_) => Err(self.given_twice(start, clause)),
            None => Ok(()),
        }
    }

    fn given_twice(&self, start: usize, clause: &str) -> Error {
        self.error_since(start, Class::DUPLICATE_CLAUSES, &format!("{clause} is given twice"))
    }
}

fn unsupported(what: &str) -> Error {
    Error::unsupported(format!("Siltstone does not support {what}"))
}
