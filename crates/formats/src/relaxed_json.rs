//! Rewrites as strict JSON the liberties that Spark's `allow..` options permit. Anything else stays, for the parser to judge.

use siltstone_rules::{Options, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Liberties {
    single_quotes: bool,
    comments: bool,
    bare_names: bool,
    control_characters: bool,
    any_escape: bool,
    leading_zeros: bool,
}

impl Liberties {
    pub(crate) fn new(given: &Options) -> Result<Self> {
        let is_on = |key| given.flag(key).map(|flag| flag == Some(true));
        Ok(Self {
            single_quotes: is_on("allowSingleQuotes")?,
            comments: is_on("allowComments")?,
            bare_names: is_on("allowUnquotedFieldNames")?,
            control_characters: is_on("allowUnquotedControlChars")?,
            any_escape: is_on("allowBackslashEscapingAnyCharacter")?,
            leading_zeros: is_on("allowNumericLeadingZeros")?,
        })
    }
}

/// Where the text so far has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    BetweenValues,
    /// With the quote that opened it.
    InString(char),
    AfterBackslash(char),
    InBareName,
    /// After the zeros that a number starts with, which are held back.
    AfterZeros,
    InNumber,
    AfterSlash,
    InLineComment,
    InBlockComment,
    AfterStar,
}

/// Takes a text in pieces of any size.
pub(crate) struct Relaxed {
    liberties: Liberties,
    /// Whether each line starts afresh, so that a stray quote spoils no other.
    is_line_by_line: bool,
    place: Place,
    /// The brackets that are open.
    open: Vec<char>,
    expects_name: bool,
}

impl Relaxed {
    pub(crate) fn new(liberties: Liberties, is_line_by_line: bool) -> Option<Self> {
        let (place, open) = (Place::BetweenValues, Vec::new());
        (liberties != Liberties::default()).then_some(Self {
            liberties,
            is_line_by_line,
            place,
            open,
            expects_name: false,
        })
    }

    pub(crate) fn rewrite(&mut self, piece: &str, is_last: bool, out: &mut String) {
        for next in piece.chars() {
            if self.is_line_by_line && matches!(next, '\n' | '\r') {
                self.start_afresh(out);
            }
            self.place = self.after(next, out);
        }
        if is_last {
            self.start_afresh(out);
        }
    }

    /// Writes what was held back, and the start of a comment that is never closed, so that the parser refuses it.
    fn start_afresh(&mut self, out: &mut String) {
        out.push_str(match self.place {
            Place::AfterZeros => "0",
            Place::AfterSlash => "/",
            Place::InBlockComment | Place::AfterStar => "/*",
            _ => "",
        });
        (self.place, self.expects_name) = (Place::BetweenValues, false);
        self.open.clear();
    }

    fn after(&mut self, next: char, out: &mut String) -> Place {
        let mut then = |text: &[char], place| {
            out.extend(text);
            place
        };
        match (self.place, next) {
            (Place::InString(quote), '\\') => Place::AfterBackslash(quote),
            (Place::InString(quote), _) if next == quote => then(&['"'], Place::BetweenValues),
            (Place::InString(_), '"') => then(&['\\', '"'], self.place),
            (Place::InString(_), ..' ') if self.liberties.control_characters => {
                out.push_str(&format!("\\u{:04x}", u32::from(next)));
                self.place
            }
            (Place::AfterBackslash(quote), _) => {
                let is_allowed = self.liberties.any_escape || (next == '\'' && self.liberties.single_quotes);
                let is_needless = is_allowed && !"\"\\/bfnrtu".contains(next);
                then(&['\\', next][usize::from(is_needless)..], Place::InString(quote))
            }
            (Place::InString(_), _) | (Place::InNumber, '0'..='9' | '.' | 'e' | 'E' | '+' | '-') => {
                then(&[next], self.place)
            }
            (Place::InBareName, _) if is_in_name(next) => then(&[next], self.place),
            (Place::AfterZeros, '0') | (Place::InBlockComment, '/') => self.place,
            (Place::AfterZeros, '1'..='9') => then(&[next], Place::InNumber),
            (Place::AfterZeros, '.' | 'e' | 'E') => then(&['0', next], Place::InNumber),
            (Place::AfterSlash, '/') => Place::InLineComment,
            (Place::AfterSlash, '*') => then(&[' '], Place::InBlockComment),
            (Place::AfterStar, '/') => Place::BetweenValues,
            (Place::InBlockComment | Place::AfterStar, '*') => Place::AfterStar,
            // Lines keep their numbers.
            (Place::InBlockComment | Place::AfterStar, '\n' | '\r') => then(&[next], Place::InBlockComment),
            (Place::InBlockComment | Place::AfterStar, _) => Place::InBlockComment,
            (Place::InLineComment, _) if !matches!(next, '\n' | '\r') => self.place,
            (ended, _) => {
                out.push_str(match ended {
                    Place::InBareName => "\"",
                    Place::AfterZeros => "0",
                    Place::AfterSlash => "/",
                    _ => "",
                });
                self.between_values(next, out)
            }
        }
    }

    fn between_values(&mut self, next: char, out: &mut String) -> Place {
        let (written, place): (&[char], _) = match next {
            '"' => (&['"'], Place::InString(next)),
            '\'' if self.liberties.single_quotes => (&['"'], Place::InString(next)),
            '/' if self.liberties.comments => (&[], Place::AfterSlash),
            _ if self.liberties.bare_names && self.expects_name && is_in_name(next) => {
                (&['"', next], Place::InBareName)
            }
            '0' if self.liberties.leading_zeros => (&[], Place::AfterZeros),
            '0'..='9' => (&[next], Place::InNumber),
            _ => (&[next], Place::BetweenValues),
        };
        out.extend(written);
        match next {
            '{' | '[' => self.open.push(next),
            '}' | ']' => _ = self.open.pop(),
            _ => {}
        }
        if !next.is_whitespace() && next != '/' {
            self.expects_name = matches!(next, '{' | ',') && self.open.last() == Some(&'{');
        }
        place
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || "_$@#*+-".contains(character)
}
