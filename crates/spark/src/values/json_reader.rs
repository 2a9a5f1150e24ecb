//! Reads JSON as leniently as Spark's functions do. Text that strict JSON has no reading of is rewritten and read again.

use siltstone_formats::json::{Kind, Tape, Value};
use siltstone_rules::{Options, Result};

use super::json::{MAX_DEPTH, too_deep};
use super::json_scanner::JsonScanner;

/// What is allowed beyond JSON's grammar.
#[derive(Debug, Clone, Copy, Default)]
pub struct Leniency {
    single_quotes: bool,
    control_characters: bool,
    comments: bool,
    bare_names: bool,
    leading_zeros: bool,
    any_escape: bool,
    pub non_finite: bool,
}

impl Leniency {
    /// Of the functions that take no options.
    pub fn usual() -> Self {
        Self { single_quotes: true, control_characters: true, ..Self::default() }
    }

    pub fn of(options: &Options) -> Result<Self> {
        let flag = |key, usual| Ok::<_, siltstone_rules::Error>(options.flag(key)?.unwrap_or(usual));
        Ok(Self {
            single_quotes: flag("allowSingleQuotes", true)?,
            control_characters: flag("allowUnquotedControlChars", false)?,
            comments: flag("allowComments", false)?,
            bare_names: flag("allowUnquotedFieldNames", false)?,
            leading_zeros: flag("allowNumericLeadingZeros", false)?,
            any_escape: flag("allowBackslashEscapingAnyCharacter", false)?,
            non_finite: flag("allowNonNumericNumbers", true)?,
        })
    }

    /// The text in JSON's own grammar, as far as it is allowed.
    fn rewritten(self, text: &str) -> String {
        let (mut strict, mut rest) = (String::with_capacity(text.len()), text);
        let is_in_word = |letter: char| letter.is_alphanumeric() || "_$@#*+-.".contains(letter);
        while let Some(next) = rest.chars().next() {
            rest = match next {
                '"' => self.push_string(&rest[1..], next, &mut strict),
                '\'' if self.single_quotes => self.push_string(&rest[1..], next, &mut strict),
                '/' if self.comments
                    && let Some(after) = after_comment(rest) =>
                {
                    strict.push(' ');
                    after
                }
                _ if is_in_word(next) => {
                    let (word, after) = rest.split_at(rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len()));
                    self.push_word(word, after.trim_start().starts_with(':'), &mut strict);
                    after
                }
                _ => {
                    strict.push(next);
                    &rest[next.len_utf8()..]
                }
            };
        }
        strict
    }

    fn push_word(self, word: &str, is_name: bool, strict: &mut String) {
        let (sign, mut digits) = word.split_at(usize::from(word.starts_with('-')));
        while self.leading_zeros
            && digits.starts_with('0')
            && digits[1..].starts_with(|next: char| next.is_ascii_digit())
        {
            digits = &digits[1..];
        }
        match word {
            _ if is_name && self.bare_names && !word.contains('.') => strict.extend(["\"", word, "\""]),
            "+INF" | "+Infinity" | "-INF" if self.non_finite => strict.extend([sign, "Infinity"]),
            _ => strict.extend([sign, digits]),
        }
    }

    /// Takes what follows an opening quote, and returns what follows the closing one.
    fn push_string<'t>(self, text: &'t str, quote: char, strict: &mut String) -> &'t str {
        let mut rest = text.chars();
        strict.push('"');
        while let Some(next) = rest.next() {
            let literal = match (next, rest.as_str().chars().next()) {
                _ if next == quote => {
                    strict.push('"');
                    break;
                }
                ('\\', Some(sign)) if r#""\/bfnrtu"#.contains(sign) => {
                    strict.extend(['\\'].into_iter().chain(rest.next()));
                    continue;
                }
                ('\\', Some(sign)) if self.any_escape || (sign == '\'' && self.single_quotes) => rest.next(),
                ('"', _) => Some(next),
                (..' ', _) if self.control_characters => Some(next),
                _ => None,
            };
            match literal.filter(|literal| literal.is_ascii()) {
                Some(literal) => strict.push_str(&format!("\\u{:04x}", u32::from(literal))),
                None => strict.push(literal.unwrap_or(next)),
            }
        }
        rest.as_str()
    }
}

fn after_comment(text: &str) -> Option<&str> {
    match text.strip_prefix("//") {
        Some(line) => Some(line.split_once(['\n', '\r']).map_or("", |(_, after)| after)),
        None => Some(text.strip_prefix("/*")?.split_once("*/")?.1),
    }
}

/// Keeps its buffers from one text to the next.
pub struct JsonReader {
    leniency: Leniency,
    strict: Tape,
    /// It also reads a bare NaN or Infinity.
    wide: Tape,
    has_met_too_deep: bool,
}

impl JsonReader {
    pub fn new(leniency: Leniency) -> Self {
        Self { leniency, strict: Tape::strict(MAX_DEPTH), wide: Tape::default(), has_met_too_deep: false }
    }

    /// The results of its readings, unless a text nested too deeply: that is no reason for NULL.
    pub fn finish<T>(self, results: Result<T>) -> Result<T> {
        if self.has_met_too_deep { Err(too_deep()) } else { results }
    }

    /// What `take` makes of the first value in the text. Nothing if the text does not start with one.
    pub fn read<T>(&mut self, text: &str, take: impl FnOnce(Value) -> T) -> Option<T> {
        let text = text.trim_start_matches(BLANKS);
        if let Some(json) = first(&mut self.strict, text) {
            return Some(take(json));
        }
        let text = self.leniency.rewritten(text);
        self.has_met_too_deep |= text.len() > MAX_DEPTH && JsonScanner::is_too_deep(&text);
        let wide = self.leniency.non_finite.then_some(&mut self.wide);
        first(&mut self.strict, &text).or_else(|| first(wide?, &text)).map(take)
    }
}

pub const BLANKS: [char; 4] = [' ', '\t', '\r', '\n'];

/// Text may follow a value, but `2024-01-01` is not the number 2024.
fn first<'a>(tape: &'a mut Tape, text: &'a str) -> Option<Value<'a>> {
    let (json, rest) = tape.parse_first(text)?;
    let is_delimited = match json.kind() {
        Kind::Number => rest.is_empty() || rest.starts_with(BLANKS),
        Kind::Boolean | Kind::Null => !rest.starts_with(|next: char| next.is_alphanumeric() || next == '_'),
        _ => true,
    };
    is_delimited.then_some(json)
}

#[cfg(test)]
mod tests {
    use super::Leniency;

    #[test]
    fn only_what_is_allowed_is_rewritten() {
        let text = r#"{k: '"', "//": -007} // end"#;
        assert_eq!(Leniency::default().rewritten("{k: 'a', \"b\": 01}"), "{k: 'a', \"b\": 01}");
        let all = Leniency { comments: true, bare_names: true, leading_zeros: true, ..Leniency::usual() };
        assert_eq!(all.rewritten(text), r#"{"k": "\u0022", "//": -7}  "#);
    }
}
