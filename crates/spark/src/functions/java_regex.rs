//! Java's regular expressions in the syntax of our two engines. What they would read differently is refused.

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

#[derive(Default)]
pub(super) struct Translated {
    pub pattern: String,
    /// For each group but the whole match. The pattern itself only numbers them.
    pub group_names: Vec<Option<String>>,
    /// Whether it has something that the linear engine lacks.
    pub needs_backtracking: bool,
    /// Whether it has `$` or `\Z`, which in Java also match before a last line break.
    pub has_end_anchor: bool,
    /// Whether it has `^` or `$` in multi-line mode.
    pub has_line_anchor: bool,
}

/// As members of a class.
const LINE_BREAKS: &str = r"\n\r\x85\u2028\u2029";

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

struct Translator<'a> {
    source: &'a str,
    rest: Peekable<Chars<'a>>,
    engine: Engine,
    /// Between `\Q` and `\E`.
    is_quoting: bool,
    flags: Flags,
    /// The flags outside each open group.
    outer_flags: Vec<Flags>,
    done: Translated,
}

pub(super) fn translate(source: &str, engine: Engine) -> Result<Translated> {
    let (rest, (flags, outer_flags, done)) = (source.chars().peekable(), Default::default());
    let mut translator = Translator { source, rest, engine, is_quoting: false, flags, outer_flags, done };
    while let Some(next) = translator.next() {
        let part = translator.part(next)?;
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
        Ok(match first {
            _ if self.is_quoting => self.literal(first),
            '.' if flags.dot_all => "(?s:.)".to_owned(),
            '.' => format!("[^{}]", self.line_breaks()),
            '^' | '$' if flags.multi_line => self.line_anchor(first),
            '$' => self.end_anchor(),
            '\\' if self.take('Z') => self.end_anchor(),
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
            return Ok(format!("(?{behind}{kind}"));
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

    /// After an opening bracket, up to its closing one.
    fn class(&mut self) -> Result<String> {
        let (mut class, mut depth, mut is_first) = (self.opening(), 1, true);
        while depth > 0 {
            let Some(next) = self.next() else { break };
            class += &match next {
                _ if self.is_quoting => self.range(next, next),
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
            is_first = next == '[' && !self.is_quoting;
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
        // fancy-regex drops the backslash before these, and doubled they are operators.
        match [low, high].map(|end| "-&~".contains(end).then_some(end as u8)) {
            [Some(_), _] if low == high => return format!("[{low}]"),
            [Some(code), _] if low < high => return format!("[{low}]{}", self.range((code + 1).into(), high)),
            [_, Some(code)] if low < high => return format!("{}[{high}]", self.range(low, (code - 1).into())),
            _ => {}
        }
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
            '0' => {
                let mut code = 0;
                for _ in 0..3 {
                    let digit = self.rest.next_if(|digit| code < 0o40 && digit.is_digit(8));
                    code = digit.map_or(code, |digit| code * 8 + (digit as u8 - b'0'));
                }
                Atom::Literal(code.into())
            }
            'c' if let Some(letter) = self.rest.next_if(char::is_ascii) => Atom::Literal((letter as u8 ^ 0x40).into()),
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
