//! Spark's lexical rules: text to tokens.
//!
//! `>` is always a token of its own, so that `ARRAY<ARRAY<INT>>` needs no special case.

use std::ops::Range;

use siltstone_rules::{Class, Result};

use crate::literals::unescape;
use crate::place::{SYNTAX_ERROR, error_at};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Token {
    Word(Word),
    /// With its suffix, in upper case.
    Number(String),
    /// A string, with its escapes decoded.
    Text(String),
    /// A `?`, and how many stand before it.
    Placeholder(usize),
    Symbol(&'static str),
    /// A character that no rule takes.
    Stray,
    End,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Word {
    pub value: String,
    pub is_quoted: bool,
}

/// A token, and the bytes of the text that it covers.
pub(crate) type Placed = (Token, Range<usize>);

/// Longer symbols come before those that they start with.
const SYMBOLS: &str = ", ( ) <=> <= !> >= !< <> != << == => -> || |> :: = < > + - * / % . : ; [ ] & | ^ ~ ! @";

pub(crate) fn tokenize(text: &str) -> Result<Vec<Placed>> {
    Lexer::new(text).collect()
}

/// The tokens as written, with one space between them.
pub(crate) fn spaced(text: &str) -> Result<String> {
    let mut spaced = String::new();
    let mut end_of_angle = None;
    for (token, place) in tokenize(text)? {
        let continues_shift = token == Token::Symbol(">") && end_of_angle == Some(place.start);
        if !spaced.is_empty() && !continues_shift {
            spaced.push(' ');
        }
        end_of_angle = (token == Token::Symbol(">")).then_some(place.end);
        spaced.push_str(text.get(place).unwrap_or_default());
    }
    Ok(spaced)
}

/// The tokens of a text. It fails only for a quote or a comment that is never closed, and ends there.
pub(crate) struct Lexer<'t> {
    text: &'t str,
    rest: &'t str,
    question_marks: usize,
}

impl<'t> Lexer<'t> {
    pub(crate) fn new(text: &'t str) -> Self {
        Self { text, rest: text.trim_start_matches('\u{feff}'), question_marks: 0 }
    }

    fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn take(&mut self, bytes: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at_checked(bytes).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    fn unclosed(&mut self, class: Class, what: &str) -> siltstone_rules::Error {
        let start = self.offset();
        self.rest = "";
        error_at(self.text, start..start + 1, class, &format!("this {what} is never closed"))
    }

    fn skip_blanks(&mut self) -> Result<()> {
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.starts_with("--") {
                self.take(self.rest.find(['\n', '\r']).unwrap_or(self.rest.len()));
            } else if self.rest.starts_with("/*") {
                let length = comment_length(self.rest.as_bytes());
                let length = length.ok_or_else(|| self.unclosed(Class::UNCLOSED_BRACKETED_COMMENT, "comment"))?;
                self.take(length);
            } else {
                return Ok(());
            }
        }
    }

    fn token(&mut self, first: char) -> Result<Token> {
        match self.rest.as_bytes() {
            [b'\'' | b'"', ..] => return Ok(Token::Text(unescape(self.quoted("string")?, first))),
            [b'`', ..] => {
                return Ok(Token::Word(Word { value: self.quoted("name")?.replace("``", "`"), is_quoted: true }));
            }
            [b'r' | b'R', quote @ (b'\'' | b'"'), body @ ..] => {
                let length = body.iter().position(|byte| byte == quote);
                let length = length.ok_or_else(|| self.unclosed(SYNTAX_ERROR, "string"))?;
                let body = self.take(length + 3).get(2..length + 2).unwrap_or_default();
                return Ok(Token::Text(body.to_owned()));
            }
            _ => {}
        }
        if let Some(length) = number_length(self.rest) {
            return Ok(Token::Number(self.take(length).to_ascii_uppercase()));
        }
        if is_word_part(first) {
            let word = self.take(self.rest.find(|c| !is_word_part(c)).unwrap_or(self.rest.len()));
            let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
            let value = word.to_owned();
            return Ok(if is_number { Token::Number(value) } else { Token::Word(Word { value, is_quoted: false }) });
        }
        if let Some(symbol) = SYMBOLS.split(' ').find(|symbol| self.rest.starts_with(symbol)) {
            self.take(symbol.len());
            return Ok(Token::Symbol(symbol));
        }
        if self.take(first.len_utf8()) != "?" {
            return Ok(Token::Stray);
        }
        self.question_marks += 1;
        Ok(Token::Placeholder(self.question_marks - 1))
    }

    /// What stands between the quote at the start and its partner, with its escapes as written.
    fn quoted(&mut self, what: &str) -> Result<&'t str> {
        let bytes = self.rest.as_bytes();
        let quote = bytes.first();
        let mut at = 1;
        loop {
            match bytes.get(at) {
                None => return Err(self.unclosed(SYNTAX_ERROR, what)),
                Some(b'\\') if quote != Some(&b'`') => at += 2,
                found if found == quote && bytes.get(at + 1) == quote => at += 2,
                found if found == quote => return Ok(self.take(at + 1).get(1..at).unwrap_or_default()),
                Some(_) => at += 1,
            }
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Result<Placed>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Err(error) = self.skip_blanks() {
            return Some(Err(error));
        }
        let start = self.offset();
        let token = self.token(self.rest.chars().next()?);
        Some(token.map(|token| (token, start..self.offset())))
    }
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Comments nest.
fn comment_length(bytes: &[u8]) -> Option<usize> {
    let (mut depth, mut at) = (0_usize, 0);
    loop {
        match bytes.get(at..at + 2)? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" if depth <= 1 => return Some(at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
}

/// The length of the number that the text starts with. `2nd` and the `.1st` of `t.1st` are no numbers.
fn number_length(text: &str) -> Option<usize> {
    fn after_digits(text: &str) -> &str {
        text.trim_start_matches(|c: char| c.is_ascii_digit())
    }
    let starts_with_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    if !starts_with_digit(text.strip_prefix('.').unwrap_or(text)) {
        return None;
    }
    let after_whole = after_digits(text);
    let mut rest = after_whole.strip_prefix('.').map_or(after_whole, after_digits);
    let exponent = rest.strip_prefix(['e', 'E']).map(|signed| signed.strip_prefix(['+', '-']).unwrap_or(signed));
    if let Some(digits) = exponent.filter(|digits| starts_with_digit(digits)) {
        rest = after_digits(digits);
    }
    let suffix = rest.split(|c| !is_word_part(c)).next().unwrap_or_default();
    let is_whole = rest.len() == after_whole.len();
    let allowed: &[&str] = if is_whole { &["", "L", "S", "Y", "F", "D", "BD"] } else { &["", "F", "D", "BD"] };
    allowed.iter().any(|known| known.eq_ignore_ascii_case(suffix)).then(|| text.len() - rest.len() + suffix.len())
}
