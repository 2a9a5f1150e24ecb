//! Java's regular expressions in the regex crate's syntax. What that would read differently is refused.

use std::iter::Peekable;
use std::str::Chars;

use siltstone_rules::{Error, Result};

use crate::errors::{not_supported, shortened};

/// What `$` becomes outside multi-line mode. Java's also matches before a last line break.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dollar {
    EndOnly,
    /// This takes the line break into the match, which Java does not.
    WithLastBreak,
}

pub(super) struct Translated {
    pub pattern: String,
    /// Whether it has `^` or `$` in multi-line mode, where only `\r` and `\n` end a line here.
    pub has_line_anchor: bool,
    /// Whether it has `^` in multi-line mode, which Java never matches at the end of the text.
    pub has_line_start: bool,
}

const ASCII_CLASSES: [&str; 13] = [
    "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl", "XDigit",
    "Space",
];

#[derive(Clone, Copy, Default)]
struct Flags {
    ignores_case: bool,
    unicode_case: bool,
    unicode_classes: bool,
    multi_line: bool,
    dot_all: bool,
    comments: bool,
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

struct Translator<'a> {
    source: &'a str,
    rest: Peekable<Chars<'a>>,
    flags: Flags,
    /// The flags outside each open group.
    outer_flags: Vec<Flags>,
    done: Translated,
}

pub(super) fn translate(source: &str, dollar: Dollar) -> Result<Translated> {
    let done = Translated { pattern: String::new(), has_line_anchor: false, has_line_start: false };
    let mut translator =
        Translator { source, rest: source.chars().peekable(), flags: Flags::default(), outer_flags: Vec::new(), done };
    while let Some(next) = translator.next() {
        let part = translator.part(next, dollar)?;
        translator.done.pattern += &part;
    }
    Ok(translator.done)
}

impl Translator<'_> {
    fn lacking(&self, what: &str) -> Error {
        not_supported(format!("{what} in the pattern '{}'", shortened(self.source)))
    }

    fn next(&mut self) -> Option<char> {
        loop {
            match self.rest.next()? {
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

    fn part(&mut self, first: char, dollar: Dollar) -> Result<String> {
        let flags = self.flags;
        Ok(match first {
            '.' if flags.dot_all => "(?s:.)".to_owned(),
            '.' => r"[^\n\r\x85\u2028\u2029]".to_owned(),
            '^' | '$' if flags.multi_line => {
                self.done.has_line_anchor = true;
                self.done.has_line_start |= first == '^';
                format!("(?mR:{first})")
            }
            '$' if dollar == Dollar::WithLastBreak => r"(?:(?:\r\n|[\n\r\x85\u2028\u2029])?$)".to_owned(),
            '(' => self.group()?,
            ')' => {
                self.flags = self.outer_flags.pop().unwrap_or(flags);
                ")".to_owned()
            }
            '[' => self.class()?,
            '*' | '+' | '?' | '{' => {
                let counts = if first == '{' { self.until('}') + "}" } else { String::new() };
                if self.take('+') {
                    return Err(self.lacking("a possessive quantifier"));
                }
                format!("{first}{counts}")
            }
            '^' | '$' | '|' => first.to_string(),
            _ => match self.atom(first)? {
                Atom::Literal(letter) if letter.is_ascii_alphabetic() && flags.folds_ascii() => {
                    format!("[{}]", self.range(letter, letter))
                }
                Atom::Literal(literal) => escaped(literal),
                Atom::Other(text) => text,
            },
        })
    }

    /// After an opening parenthesis. Flags last to the end of the group that they stand in.
    fn group(&mut self) -> Result<String> {
        let before = self.flags;
        if !self.take('?') {
            self.outer_flags.push(before);
            return Ok("(".to_owned());
        }
        if self.take('<') && self.rest.peek().is_some_and(char::is_ascii_alphabetic) {
            self.outer_flags.push(before);
            return Ok(format!("(?<{}>", self.until('>')));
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
                Some(end @ (':' | ')')) => {
                    self.outer_flags.extend((end == ':').then_some(before));
                    let folds = self.flags.ignores_case && self.flags.unicode_case;
                    return Ok(format!("(?{}i{end}", if folds { "" } else { "-" }));
                }
                _ => return Err(self.lacking("look-around, or that kind of group,")),
            }
        }
    }

    /// After an opening bracket, up to its closing one.
    fn class(&mut self) -> Result<String> {
        let (mut class, mut depth, mut is_first) = (self.opening(), 1, true);
        while depth > 0 {
            let Some(next) = self.next() else { break };
            class += &match next {
                '[' => {
                    depth += 1;
                    self.opening()
                }
                ']' if !is_first => {
                    depth -= 1;
                    "]".to_owned()
                }
                '&' if self.take('&') => "&&".to_owned(),
                _ => self.member(next)?,
            };
            is_first = next == '[';
        }
        Ok(class)
    }

    fn opening(&mut self) -> String {
        if self.take('^') { "[^" } else { "[" }.to_owned()
    }

    fn member(&mut self, first: char) -> Result<String> {
        let low = match self.atom(first)? {
            Atom::Literal(low) => low,
            Atom::Other(class) => return Ok(class),
        };
        let mut ahead = self.rest.clone();
        let Some(last) = ahead.next_if_eq(&'-').and_then(|_| ahead.next_if(|next| !matches!(next, '[' | ']'))) else {
            return Ok(self.range(low, low));
        };
        self.rest = ahead;
        match self.atom(last)? {
            Atom::Literal(high) => Ok(self.range(low, high)),
            Atom::Other(_) => Err(self.lacking("a range that ends in a class")),
        }
    }

    /// As members of a class.
    fn range(&self, low: char, high: char) -> String {
        let letters = ('A'..='z').filter(|letter| self.flags.folds_ascii() && (low..=high).contains(letter));
        let both_cases =
            letters.filter(char::is_ascii_alphabetic).flat_map(|it| [it.to_ascii_lowercase(), it.to_ascii_uppercase()]);
        format!("{}-{}{}", escaped(low), escaped(high), both_cases.collect::<String>())
    }

    fn atom(&mut self, first: char) -> Result<Atom> {
        if first != '\\' {
            return Ok(Atom::Literal(first));
        }
        let Some(sign) = self.rest.next() else { return Ok(Atom::Other(first.to_string())) };
        let class = |members: &str| Atom::Other(format!("[{}{members}]", if sign.is_uppercase() { "^" } else { "" }));
        Ok(match sign {
            'd' | 'D' | 'w' | 'W' | 's' | 'S' if self.flags.unicode_classes => Atom::Other(format!(r"\{sign}")),
            'd' | 'D' => class("0-9"),
            'w' | 'W' => class("0-9A-Za-z_"),
            's' | 'S' => class(r" \t-\r"),
            'h' | 'H' => class(r"\t\u180e\p{Zs}"),
            'v' | 'V' => class(r"\n-\r\x85\u2028\u2029"),
            'p' | 'P' => class(&self.named_class()?),
            'A' | 'z' | 'b' | 'B' => Atom::Other(format!(r"\{sign}")),
            'x' | 'u' => {
                let width = if sign == 'x' { 2 } else { 4 };
                let digits: String =
                    if self.take('{') { self.until('}') } else { self.rest.by_ref().take(width).collect() };
                let code = u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32);
                Atom::Literal(code.ok_or_else(|| self.lacking("that character code"))?)
            }
            't' => Atom::Literal('\t'),
            'n' => Atom::Literal('\n'),
            'r' => Atom::Literal('\r'),
            'f' => Atom::Literal('\x0c'),
            'a' => Atom::Literal('\x07'),
            'e' => Atom::Literal('\x1b'),
            _ if sign.is_ascii_alphanumeric() => return Err(self.lacking(&format!(r"the escape \{sign}"))),
            _ => Atom::Literal(sign),
        })
    }

    /// After `\p`, as members of a class.
    fn named_class(&mut self) -> Result<String> {
        let name: String = if self.take('{') { self.until('}') } else { self.rest.next().into_iter().collect() };
        Ok(match name.as_str() {
            name if ASCII_CLASSES.contains(&name) && self.flags.unicode_classes => {
                return Err(self.lacking("a POSIX class under the flag U"));
            }
            "Lower" | "Upper" if self.flags.ignores_case => "[:alpha:]".to_owned(),
            "Ll" | "Lu" | "Lt" if self.flags.ignores_case => r"\p{LC}".to_owned(),
            name if ASCII_CLASSES.contains(&name) => format!("[:{}:]", name.to_lowercase()),
            name => format!(r"\p{{{name}}}"),
        })
    }
}

fn escaped(literal: char) -> String {
    regex::escape(literal.encode_utf8(&mut [0; 4]))
}
