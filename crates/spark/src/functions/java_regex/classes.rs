//! The parts of a Java pattern that match one character: classes in brackets, and escapes.

use siltstone_rules::Result;
use unicode_blocks::find_unicode_block;

use super::{Atom, Translator, escaped};

const ASCII_CLASSES: [&str; 13] = [
    "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl", "XDigit",
    "Space",
];

/// What the POSIX classes are under the flag U, and the tests of Java's `Character`.
const UNICODE_CLASSES: [(&str, &str); 27] = [
    ("Lower", r"\p{Lowercase}"),
    ("Upper", r"\p{Uppercase}"),
    ("ASCII", r"\x00-\x7F"),
    ("Alpha", r"\p{Alphabetic}"),
    ("Digit", r"\p{Nd}"),
    ("Alnum", r"\p{Alphabetic}\p{Nd}"),
    ("Punct", r"\p{P}"),
    ("Graph", r"[^\p{Z}\p{Cc}\p{Cn}]"),
    ("Print", r"[^\p{Zl}\p{Zp}\p{Cc}\p{Cn}]"),
    ("Blank", r"\t\p{Zs}"),
    ("Cntrl", r"\p{Cc}"),
    ("XDigit", r"\p{Nd}\p{Hex_Digit}"),
    ("Space", r"\p{White_Space}"),
    ("javaLowerCase", r"\p{Lowercase}"),
    ("javaUpperCase", r"\p{Uppercase}"),
    ("javaTitleCase", r"\p{Lt}"),
    ("javaAlphabetic", r"\p{Alphabetic}"),
    ("javaIdeographic", r"\p{Ideographic}"),
    ("javaLetter", r"\p{L}"),
    ("javaDigit", r"\p{Nd}"),
    ("javaLetterOrDigit", r"\p{L}\p{Nd}"),
    ("javaDefined", r"\P{Cn}"),
    ("javaSpaceChar", r"\p{Z}"),
    ("javaWhitespace", r"\t-\r\x1C-\x20\u1680\u2000-\u2006\u2008-\u200A\u2028\u2029\u205F\u3000"),
    ("javaISOControl", r"\p{Cc}"),
    ("javaMirrored", r"\p{Bidi_Mirrored}"),
    ("all", r"\p{Any}"),
];

impl Translator<'_> {
    /// After an opening bracket, up to its closing one.
    pub(super) fn class(&mut self) -> Result<String> {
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
    pub(super) fn range(&self, low: char, high: char) -> String {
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

    pub(super) fn atom(&mut self, first: char) -> Result<Atom> {
        if first != '\\' {
            return Ok(Atom::Literal(first));
        }
        let Some(sign) = self.rest.next() else { return Ok(Atom::Other(first.to_string())) };
        self.done.has_other_end_anchor |= sign == 'z';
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
        let is_ascii = ASCII_CLASSES.contains(&name.as_str()) && !self.flags.unicode_classes;
        let block = ["In", "blk=", "block="].iter().find_map(|prefix| name.strip_prefix(prefix));
        // With `Is`, a POSIX class is that of Unicode.
        let bare = name.strip_prefix("Is").unwrap_or(&name);
        Ok(match bare {
            "Lower" | "Upper" if self.flags.ignores_case && is_ascii => "[:alpha:]".to_owned(),
            _ if is_ascii => format!("[:{}:]", name.to_lowercase()),
            "Ll" | "Lu" | "Lt" if self.flags.ignores_case => r"\p{LC}".to_owned(),
            "Lower" | "Upper" | "Lowercase" | "Uppercase" | "javaLowerCase" | "javaUpperCase" | "javaTitleCase"
                if self.flags.ignores_case =>
            {
                r"\p{Cased}".to_owned()
            }
            _ if let Some((_, members)) = UNICODE_CLASSES.iter().find(|(known, _)| *known == bare) => {
                (*members).to_owned()
            }
            _ if let Some(block) = block => block_members(block).ok_or_else(|| self.lacking("that block"))?,
            _ => format!(r"\p{{{name}}}"),
        })
    }
}

/// A block of Unicode, whose name may be in any case, and with or without its spaces.
fn block_members(name: &str) -> Option<String> {
    let plain = |name: &str| name.replace([' ', '_', '-'], "").to_lowercase();
    let wanted = match plain(name).as_str() {
        "greek" => "greekandcoptic".to_owned(),
        "cyrillicsupplementary" => "cyrillicsupplement".to_owned(),
        "combiningmarksforsymbols" => "combiningdiacriticalmarksforsymbols".to_owned(),
        other => other.to_owned(),
    };
    // Each starts at a multiple of 16.
    let starts = (0..=u32::from(char::MAX)).step_by(16).filter_map(char::from_u32);
    let mut blocks = starts.filter_map(|at| find_unicode_block(at).filter(|block| block.start() == u32::from(at)));
    let block = blocks.find(|block| plain(block.name()) == wanted)?;
    Some(format!(r"\x{{{:X}}}-\x{{{:X}}}", block.start(), block.end()))
}
