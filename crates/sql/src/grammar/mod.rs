//! Spark's grammar, as methods of [`Grammar`]. This file holds the cursor; each other file holds one topic.
//!
//! Nothing is parsed twice, so the time is linear and an error's place is where the text went wrong.

mod alter;
mod calls;
mod catalog;
mod create;
mod functions;
mod grouping;
mod identifier_clause;
mod maintenance;
mod operators;
mod ordering;
mod pipes;
mod pivot;
mod primary;
mod properties;
mod query;
mod relations;
mod rows;
mod statement;
mod terminals;
mod types;
mod variables;
mod views;
mod windows;

use std::collections::BTreeMap;
use std::ops::Range;

pub use identifier_clause::TextOfConstant;
use siltstone_rules::{Class, Error, Result};

use crate::lexer::{Placed, Token, tokenize};
use crate::parameters::Parameters;
use crate::place::{SYNTAX_ERROR, error_at, excerpt};

/// The highest tree that a text may make. A subquery counts as five levels. Chains of `||` and UNION ALL are
/// balanced, and lists and chains of AND or OR are flat, so their length hardly counts.
pub const MAX_DEPTH: usize = 500;

/// Runs one rule, which must use up the text.
pub(crate) fn parse<T>(text: &str, parameters: &Parameters, rule: impl FnOnce(&mut Grammar) -> Result<T>) -> Result<T> {
    parse_with_constants(text, parameters, None, rule)
}

pub(crate) fn parse_with_constants<T>(
    text: &str,
    parameters: &Parameters,
    text_of: Option<TextOfConstant>,
    rule: impl FnOnce(&mut Grammar) -> Result<T>,
) -> Result<T> {
    parse_tokens(text, parameters, |grammar| grammar.replace_identifier_clauses(text_of).and_then(|()| rule(grammar)))
}

fn parse_tokens<T>(text: &str, parameters: &Parameters, rule: impl FnOnce(&mut Grammar) -> Result<T>) -> Result<T> {
    let (tokens, bound) = (tokenize(text)?, BTreeMap::new());
    let mut grammar = Grammar {
        text,
        tokens,
        next: 0,
        parameters,
        bound,
        varying_names: Vec::new(),
        depth: 0,
        height: 0,
        accepts_renames: false,
    };
    let parsed = rule(&mut grammar)?;
    match grammar.peek() {
        Token::End => Ok(parsed),
        _ => Err(grammar.expected("nothing more")),
    }
}

pub(crate) struct Grammar<'t> {
    text: &'t str,
    tokens: Vec<Placed>,
    next: usize,
    parameters: &'t Parameters,
    /// For each marker that was bound and each IDENTIFIER clause, by its start: its end, and its value as SQL.
    bound: BTreeMap<usize, (usize, String)>,
    /// The starts of the IDENTIFIER clauses that read a variable.
    varying_names: Vec<usize>,
    /// The levels above the node that is being parsed.
    depth: usize,
    /// The height of the highest finished node at this level.
    height: usize,
    /// Only the columns of a CREATE TABLE may say RENAMED FROM.
    accepts_renames: bool,
}

impl Grammar<'_> {
    fn peek(&self) -> &Token {
        self.ahead(0)
    }

    fn ahead(&self, distance: usize) -> &Token {
        self.tokens.get(self.next + distance).map_or(&Token::End, |(token, _)| token)
    }

    fn last_taken(&self) -> Option<&Placed> {
        self.tokens.get(self.next.checked_sub(1)?)
    }

    fn place_ahead(&self, distance: usize) -> Range<usize> {
        let at_the_end = || self.text.trim_end().len()..self.text.len();
        self.tokens.get(self.next + distance).map_or_else(at_the_end, |(_, place)| place.clone())
    }

    /// Where the next token starts.
    fn start(&self) -> usize {
        self.place_ahead(0).start
    }

    /// From `start` to the end of the last token that was taken.
    fn since(&self, start: usize) -> Range<usize> {
        start..self.last_taken().map_or(start, |(_, place)| place.end.max(start))
    }

    fn written(&self, place: Range<usize>) -> &str {
        self.text.get(place).unwrap_or_default()
    }

    fn skip(&mut self, count: usize) {
        self.next = self.tokens.len().min(self.next + count);
    }

    /// The word at a distance, unless it is in backticks. No word is reserved, so each rule decides what it means.
    fn word_ahead(&self, distance: usize) -> Option<&str> {
        match self.ahead(distance) {
            Token::Word(word) if !word.is_quoted => Some(&word.value),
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

    /// Whether the symbol stands at a distance.
    fn is(&self, distance: usize, symbol: &str) -> bool {
        matches!(self.ahead(distance), Token::Symbol(found) if *found == symbol)
    }

    fn take(&mut self, symbol: &str) -> bool {
        let found = self.is(0, symbol);
        self.skip(found.into());
        found
    }

    fn require(&mut self, symbol: &str) -> Result<()> {
        if self.take(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    /// Runs a rule if the phrase comes next.
    fn after<T>(&mut self, phrase: &str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.eat(phrase) { rule(self).map(Some) } else { Ok(None) }
    }

    /// One or more, with commas between.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.take(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.require("(")?;
        let parsed = inside(self)?;
        self.require(")")?;
        Ok(parsed)
    }

    fn parenthesized_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.parenthesized(|grammar| grammar.list(item))
    }

    /// A list whose parentheses may be left out.
    fn loose_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.is(0, "(") { self.parenthesized_list(item) } else { self.list(item) }
    }

    /// Runs a rule whose node stands `levels` above the nodes inside it.
    #[recursive::recursive]
    fn nested<T>(&mut self, levels: usize, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let siblings = std::mem::take(&mut self.height);
        self.depth += levels;
        if self.depth > MAX_DEPTH {
            return Err(self.too_deep());
        }
        let parsed = rule(self)?;
        self.depth -= levels;
        self.grow(levels)?;
        self.height = self.height.max(siblings);
        Ok(parsed)
    }

    /// Notes that what was just parsed was put under more nodes, as each `+` of a long sum does.
    fn grow(&mut self, levels: usize) -> Result<()> {
        self.height += levels;
        if self.depth + self.height > MAX_DEPTH { Err(self.too_deep()) } else { Ok(()) }
    }

    /// Joins the operands of an associative operator in their order, where each join is `levels` high.
    ///
    /// A long chain becomes a balanced tree: copying, printing and dropping a tree all recurse.
    fn balanced<T>(&mut self, mut first: T, mut rest: Vec<T>, levels: usize, join: &dyn Fn(T, T) -> T) -> Result<T> {
        const LONGEST_KEPT_AS_WRITTEN: usize = 8;
        while rest.len() >= LONGEST_KEPT_AS_WRITTEN {
            let mut operands = std::mem::take(&mut rest).into_iter();
            first = operands.next().into_iter().fold(first, join);
            while let Some(left) = operands.next() {
                rest.push(operands.next().into_iter().fold(left, join));
            }
            self.grow(levels)?;
        }
        self.grow(levels * rest.len())?;
        Ok(rest.into_iter().fold(first, join))
    }

    fn too_deep(&self) -> Error {
        let message = format!("the text nests deeper than the limit of {MAX_DEPTH} levels");
        self.error(self.place_ahead(0), Class::FAILED_TO_PARSE_TOO_COMPLEX, &message)
            .with_help("drop needless parentheses, group a long sum into parts, or move a subquery into WITH")
    }

    fn error(&self, place: Range<usize>, class: Class, message: &str) -> Error {
        error_at(self.text, place, class, message)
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
            Token::End => "the end of the text".to_owned(),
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
