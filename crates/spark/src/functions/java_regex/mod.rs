//! Java's regular expressions in the syntax of our two engines. What they would read differently is refused.

mod classes;
mod look_behind;

use std::iter::Peekable;
use std::str::Chars;

use siltstone_rules::{Error, Result};

use crate::errors::{not_supported, shortened};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Engine {
    /// The regex crate. It has no look-around, and so its anchors are Java's only in some texts.
    Linear,
    /// fancy-regex.
    Backtracking,
}

/// Where a pattern has `\G`, the end of the match before.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Continuation {
    #[default]
    None,
    Ahead,
    /// At the start of a look-behind.
    Behind,
}

#[derive(Clone, Default)]
pub(super) struct Translated {
    pub pattern: String,
    /// For each group but the whole match. The pattern itself only numbers them.
    pub group_names: Vec<Option<String>>,
    /// Whether it has something that the linear engine lacks.
    pub needs_backtracking: bool,
    /// Whether it has `$` or `\Z`, which in Java also match before a last line break.
    pub has_end_anchor: bool,
    /// Whether it has `\z`, or one of those where only `\n` ends a line.
    pub has_other_end_anchor: bool,
    /// Whether it has `^` or `$` in multi-line mode.
    pub has_line_anchor: bool,
    pub continues: Continuation,
}

/// As members of a class.
const LINE_BREAKS: &str = r"\n\r\x85\u2028\u2029";

#[derive(Clone, Copy, Default)]
struct Flags {
    ignores_case: bool,
    unicode_case: bool,
    unicode_classes: bool,
    multi_line: bool,
    dot_all: bool,
    comments: bool,
    /// Whether only `\n` ends a line.
    unix_lines: bool,
}

impl Flags {
    /// The crate folds all of Unicode or nothing, so ASCII alone is folded here, letter by letter.
    fn folds_ascii(self) -> bool {
        self.ignores_case && !self.unicode_case
    }
}

/// What a character or an escape stands for.
enum Atom {
    Literal(char),
    /// In the crate's syntax.
    Other(String),
}

#[derive(Clone)]
struct Translator<'a> {
    source: &'a str,
    rest: Peekable<Chars<'a>>,
    engine: Engine,
    /// Between `\Q` and `\E`.
    is_quoting: bool,
    flags: Flags,
    /// The flags outside each open group.
    outer_flags: Vec<Flags>,
    /// Whether something other than `\G` depends on the text before it.
    looks_back: bool,
    /// How many groups are open at the start of the outermost look-behind that is open.
    look_behind_depth: Option<usize>,
    done: Translated,
}

pub(super) fn translate(source: &str, engine: Engine) -> Result<Translated> {
    let (rest, (flags, outer_flags, done)) = (source.chars().peekable(), Default::default());
    let mut translator = Translator {
        source,
        rest,
        engine,
        is_quoting: false,
        flags,
        outer_flags,
        looks_back: false,
        look_behind_depth: None,
        done,
    };
    while let Some(next) = translator.next() {
        let part = translator.part(next)?;
        translator.done.pattern += &part;
    }
    if translator.done.continues == Continuation::Behind && translator.looks_back {
        return Err(translator.lacking(r"\G in a look-behind, beside ^, \b or another look-behind,"));
    }
    Ok(translator.done)
}

/// The text that a pattern matches, if that is one text and not empty.
pub(super) fn as_literal(source: &str) -> Option<String> {
    let mut rest = source.chars();
    let literal = std::iter::from_fn(|| match rest.next()? {
        '\\' => Some(rest.next().filter(char::is_ascii_punctuation)),
        plain => Some((!"^$.|?*+()[]{}".contains(plain)).then_some(plain)),
    });
    literal.collect::<Option<String>>().filter(|literal| !literal.is_empty())
}

impl Translator<'_> {
    fn lacking(&self, what: &str) -> Error {
        not_supported(format!("{what} in the pattern '{}'", shortened(self.source)))
    }

    fn next(&mut self) -> Option<char> {
        loop {
            let next = self.rest.next()?;
            if next == '\\' && self.take(if self.is_quoting { 'E' } else { 'Q' }) {
                self.is_quoting = !self.is_quoting;
                continue;
            }
            match next {
                _ if self.is_quoting => return Some(next),
                '#' if self.flags.comments => drop(self.until('\n')),
                ' ' | '\t'..='\r' if self.flags.comments => {}
                other => return Some(other),
            }
        }
    }

    fn take(&mut self, wanted: char) -> bool {
        self.rest.next_if_eq(&wanted).is_some()
    }

    fn until(&mut self, end: char) -> String {
        self.rest.by_ref().take_while(|next| *next != end).collect()
    }

    fn part(&mut self, first: char) -> Result<String> {
        let flags = self.flags;
        let is_boundary = first == '\\' && self.rest.peek().is_some_and(|sign| "AbB".contains(*sign));
        self.looks_back |= !self.is_quoting && (first == '^' || is_boundary);
        self.look_behind_depth = self.look_behind_depth.filter(|depth| *depth <= self.outer_flags.len());
        Ok(match first {
            _ if self.is_quoting => self.literal(first),
            '.' if flags.dot_all => "(?s:.)".to_owned(),
            '.' => format!("[^{}]", self.line_breaks()),
            '^' | '$' if flags.multi_line => self.line_anchor(first),
            '$' => self.end_anchor(),
            '\\' if self.take('Z') => self.end_anchor(),
            '\\' if self.take('G') => {
                self.done.needs_backtracking = true;
                self.done.continues = match (self.look_behind_depth, self.done.continues) {
                    (None, Continuation::None | Continuation::Ahead) => Continuation::Ahead,
                    _ => Continuation::Behind,
                };
                r"\G".to_owned()
            }
            '\\' if self.take('R') => format!(r"(?:\r\n|[\x0B\f{LINE_BREAKS}])"),
            '\\' if self.rest.peek().is_some_and(|sign| matches!(sign, '1'..='9' | 'k')) => self.back_reference()?,
            '(' => self.group()?,
            ')' => {
                self.flags = self.outer_flags.pop().unwrap_or(flags);
                ")".to_owned()
            }
            '[' => {
                let class = self.class()?;
                self.folded(class)
            }
            '*' | '+' | '?' | '{' => {
                let counts = if first == '{' { self.until('}') + "}" } else { String::new() };
                let manner = self.rest.next_if(|manner| matches!(manner, '+' | '?'));
                self.done.needs_backtracking |= manner == Some('+');
                format!("{first}{counts}{}", String::from_iter(manner))
            }
            '^' | '|' => first.to_string(),
            _ => match self.atom(first)? {
                Atom::Literal(literal) => self.literal(literal),
                Atom::Other(text) => text,
            },
        })
    }

    fn literal(&self, letter: char) -> String {
        match letter.is_ascii_alphabetic() && self.flags.folds_ascii() {
            true => format!("[{}]", self.range(letter, letter)),
            false => self.folded(escaped(letter)),
        }
    }

    fn folded(&self, atom: String) -> String {
        if self.flags.ignores_case && self.flags.unicode_case { format!("(?i:{atom})") } else { atom }
    }

    fn line_breaks(&self) -> &'static str {
        if self.flags.unix_lines { r"\n" } else { LINE_BREAKS }
    }

    /// Matches anywhere but between the two characters of one line break.
    fn outside_break(&self) -> &'static str {
        if self.flags.unix_lines { "" } else { r"(?!(?<=\r)\n)" }
    }

    fn end_anchor(&mut self) -> String {
        self.done.has_end_anchor = true;
        self.done.has_other_end_anchor |= self.flags.unix_lines;
        let pair = if self.flags.unix_lines { "" } else { r"\r\n|" };
        match self.engine {
            Engine::Linear => r"\z".to_owned(),
            Engine::Backtracking => format!(r"(?:{}(?=(?:{pair}[{}])?\z))", self.outside_break(), self.line_breaks()),
        }
    }

    /// Java's `^` never matches at the end of the text.
    fn line_anchor(&mut self, anchor: char) -> String {
        self.done.has_line_anchor = true;
        let (outside, breaks) = (self.outside_break(), self.line_breaks());
        match (self.engine, anchor) {
            (Engine::Linear, _) => format!("(?m{}:{anchor})", if self.flags.unix_lines { "" } else { "R" }),
            (Engine::Backtracking, '^') => format!(r"(?:(?<![^{breaks}]){outside}(?!\z))"),
            (Engine::Backtracking, _) => format!("(?:{outside}(?![^{breaks}]))"),
        }
    }

    /// After the backslash: `k<name>`, or as many digits as still name a group.
    fn back_reference(&mut self) -> Result<String> {
        self.done.needs_backtracking = true;
        let groups = self.done.group_names.len();
        let number = match self.rest.next().and_then(|sign| sign.to_digit(10)) {
            None if self.take('<') => {
                let name = Some(self.until('>'));
                self.done.group_names.iter().position(|known| *known == name).map(|at| at + 1)
            }
            first => first.map(|first| {
                let mut number = first as usize;
                while let Some(digit) = self.rest.peek().and_then(|digit| digit.to_digit(10))
                    && number * 10 + digit as usize <= groups
                {
                    (number, _) = (number * 10 + digit as usize, self.rest.next());
                }
                number
            }),
        };
        match number.filter(|number| *number <= groups) {
            Some(_) if self.flags.ignores_case => Err(self.lacking("a back-reference under the flag i")),
            Some(number) => Ok(format!(r"(?:\{number})")),
            None => Err(self.lacking("a back-reference to no earlier group")),
        }
    }

    /// After an opening parenthesis. Flags last to the end of the group that they stand in.
    fn group(&mut self) -> Result<String> {
        self.outer_flags.push(self.flags);
        if !self.take('?') {
            self.done.group_names.push(None);
            return Ok("(".to_owned());
        }
        let behind = if self.take('<') { "<" } else { "" };
        if let Some(kind) = self.rest.next_if(|kind| matches!(kind, '=' | '!' | '>')) {
            self.done.needs_backtracking = true;
            return if behind.is_empty() { Ok(format!("(?{kind}")) } else { self.look_behind(kind) };
        }
        if !behind.is_empty() {
            let name = self.until('>');
            self.done.group_names.push(Some(name));
            return Ok("(".to_owned());
        }
        let mut is_on = true;
        loop {
            match self.rest.next() {
                Some('-') => is_on = false,
                Some('i') => self.flags.ignores_case = is_on,
                Some('u') => self.flags.unicode_case = is_on,
                Some('U') => (self.flags.unicode_classes, self.flags.unicode_case) = (is_on, is_on),
                Some('m') => self.flags.multi_line = is_on,
                Some('s') => self.flags.dot_all = is_on,
                Some('x') => self.flags.comments = is_on,
                Some('d') => self.flags.unix_lines = is_on,
                Some(':') => return Ok("(?:".to_owned()),
                Some(')') => {
                    self.outer_flags.pop();
                    return Ok(String::new());
                }
                _ => return Err(self.lacking("that kind of group")),
            }
        }
    }
}

fn escaped(literal: char) -> String {
    regex::escape(literal.encode_utf8(&mut [0; 4]))
}
