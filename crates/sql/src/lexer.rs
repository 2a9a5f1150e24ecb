//! Spark's lexical rules: text to sqlparser's tokens.
//!
//! sqlparser's tokenizer has no dialect with Spark's escapes, raw strings, number suffixes and names that start with
//! a digit. Here a token's span holds byte offsets in its columns, and `>` is always a token of its own, so that
//! `ARRAY<ARRAY<INT>>` needs no special case.

use std::ops::Range;

use siltstone_rules::{Class, Result};
use sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan};

use crate::literals::unescape;
use crate::place::{SYNTAX_ERROR, error_at};

/// Longer symbols come before those that they start with.
const SYMBOLS: [(&str, Token); 33] = [
    (",", Token::Comma),
    ("(", Token::LParen),
    (")", Token::RParen),
    ("<=>", Token::Spaceship),
    ("<=", Token::LtEq),
    ("!>", Token::LtEq),
    (">=", Token::GtEq),
    ("!<", Token::GtEq),
    ("<>", Token::Neq),
    ("!=", Token::Neq),
    ("<<", Token::ShiftLeft),
    ("==", Token::DoubleEq),
    ("=>", Token::RArrow),
    ("->", Token::Arrow),
    ("||", Token::StringConcat),
    ("::", Token::DoubleColon),
    ("=", Token::Eq),
    ("<", Token::Lt),
    (">", Token::Gt),
    ("+", Token::Plus),
    ("-", Token::Minus),
    ("*", Token::Mul),
    ("/", Token::Div),
    ("%", Token::Mod),
    (".", Token::Period),
    (":", Token::Colon),
    (";", Token::SemiColon),
    ("[", Token::LBracket),
    ("]", Token::RBracket),
    ("&", Token::Ampersand),
    ("|", Token::Pipe),
    ("^", Token::Caret),
    ("~", Token::Tilde),
];

/// The bytes of the text that a span covers.
pub(crate) fn range(span: Span) -> Range<usize> {
    span.start.column as usize..span.end.column as usize
}

pub(crate) fn tokenize(text: &str) -> Result<Vec<TokenWithSpan>> {
    Lexer::new(text).collect()
}

/// The tokens as written, with one space between them.
pub(crate) fn spaced(text: &str) -> Result<String> {
    let mut spaced = String::new();
    let mut end_of_angle = None;
    for token in tokenize(text)? {
        let place = range(token.span);
        let continues_shift = token.token == Token::Gt && end_of_angle == Some(place.start);
        if !spaced.is_empty() && !continues_shift {
            spaced.push(' ');
        }
        end_of_angle = (token.token == Token::Gt).then_some(place.end);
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
            [b'\'' | b'"', ..] => return Ok(Token::SingleQuotedString(unescape(self.quoted("string")?, first))),
            [b'`', ..] => return Ok(Token::make_word(&self.quoted("name")?.replace("``", "`"), Some('`'))),
            [b'r' | b'R', quote @ (b'\'' | b'"'), body @ ..] => {
                let length = body.iter().position(|byte| byte == quote);
                let length = length.ok_or_else(|| self.unclosed(SYNTAX_ERROR, "string"))?;
                let body = self.take(length + 3).get(2..length + 2).unwrap_or_default();
                return Ok(Token::SingleQuotedString(body.to_owned()));
            }
            _ => {}
        }
        if let Some(length) = number_length(self.rest) {
            return Ok(Token::Number(self.take(length).to_ascii_uppercase(), false));
        }
        if is_word_part(first) {
            let word = self.take(self.rest.find(|c| !is_word_part(c)).unwrap_or(self.rest.len()));
            let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
            return Ok(if is_number { Token::Number(word.to_owned(), false) } else { Token::make_word(word, None) });
        }
        if let Some((symbol, token)) = SYMBOLS.iter().find(|(symbol, _)| self.rest.starts_with(symbol)) {
            self.take(symbol.len());
            return Ok(token.clone());
        }
        self.take(first.len_utf8());
        Ok(match first {
            '?' => {
                self.question_marks += 1;
                Token::Placeholder(self.question_marks.to_string())
            }
            '!' => Token::ExclamationMark,
            '@' => Token::AtSign,
            other => Token::Char(other),
        })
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
    type Item = Result<TokenWithSpan>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Err(error) = self.skip_blanks() {
            return Some(Err(error));
        }
        let location = |offset: usize| Location::new(1, offset as u64);
        let start = location(self.offset());
        let token = self.token(self.rest.chars().next()?);
        Some(token.map(|token| TokenWithSpan::new(token, Span::new(start, location(self.offset())))))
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
