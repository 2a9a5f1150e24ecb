//! How Spark's CSV writer trims, quotes and escapes a field. The `csv` crate has other rules for each of the three.

use siltstone_rules::{Options, Result};

use crate::lines::line_separator;
use crate::options::separator;

/// What Spark takes for a quote or an escape that is given as nothing.
const NO_CHARACTER: char = '\0';

#[derive(Clone, Debug)]
pub struct CsvStyle {
    separator: String,
    line_end: String,
    quote: char,
    escape: char,
    /// What stands before the escape character inside quotes.
    escape_of_escape: char,
    comment: char,
    quotes_all: bool,
    /// Whether a quote inside a value is a reason to quote it.
    escapes_quotes: bool,
    trims_start: bool,
    trims_end: bool,
    null_text: String,
    empty_text: Option<String>,
}

impl CsvStyle {
    pub const OPTIONS: [&str; 12] = [
        "sep",
        "delimiter",
        "quote",
        "escape",
        "charToEscapeQuoteEscaping",
        "comment",
        "quoteAll",
        "escapeQuotes",
        "ignoreLeadingWhiteSpace",
        "ignoreTrailingWhiteSpace",
        "nullValue",
        "emptyValue",
    ];

    pub fn new(given: &Options) -> Result<Self> {
        let character = |key| {
            given.parsed(key, "one character, or nothing", |text| {
                if text.is_empty() { Some(NO_CHARACTER) } else { text.parse().ok() }
            })
        };
        let escape = character("escape")?.unwrap_or('\\');
        Ok(Self {
            separator: separator(given)?.unwrap_or_else(|| ",".to_owned()),
            line_end: line_separator(given)?.unwrap_or_else(|| "\n".to_owned()),
            quote: character("quote")?.unwrap_or('"'),
            escape,
            escape_of_escape: character("charToEscapeQuoteEscaping")?.unwrap_or(escape),
            comment: character("comment")?.filter(|mark| *mark != NO_CHARACTER).unwrap_or('#'),
            quotes_all: given.flag("quoteAll")?.unwrap_or(false),
            escapes_quotes: given.flag("escapeQuotes")?.unwrap_or(true),
            trims_start: given.flag("ignoreLeadingWhiteSpace")?.unwrap_or(true),
            trims_end: given.flag("ignoreTrailingWhiteSpace")?.unwrap_or(true),
            null_text: given.get("nullValue").unwrap_or_default().to_owned(),
            empty_text: given.get("emptyValue").map(str::to_owned),
        })
    }

    /// Adds the field at this position, which is NULL if it has no text, to its line.
    pub fn push_field(&self, position: usize, text: Option<&str>, line: &mut String) {
        if position > 0 {
            line.push_str(&self.separator);
        }
        let value = match (text.map(|text| self.trimmed(text)), &self.empty_text) {
            (None, _) => self.trimmed(&self.null_text),
            (Some(""), Some(empty)) if empty != "\"\"" => self.trimmed(empty),
            (Some(""), _) if self.quote == NO_CHARACTER => return line.push_str("\"\""),
            (Some(""), _) => return self.push_quoted("", line),
            (Some(text), _) => text,
        };
        if self.needs_quotes(value, position) { self.push_quoted(value, line) } else { line.push_str(value) }
    }

    fn trimmed<'a>(&self, text: &'a str) -> &'a str {
        let is_blank = |character| character <= ' ';
        let text = if self.trims_start { text.trim_start_matches(is_blank) } else { text };
        if self.trims_end { text.trim_end_matches(is_blank) } else { text }
    }

    fn needs_quotes(&self, value: &str, position: usize) -> bool {
        self.quotes_all
            || value.starts_with(self.quote)
            || (position == 0 && value.starts_with(self.comment))
            || (self.escapes_quotes && value.contains(self.quote))
            || value.contains(['\n', '\r'])
            || value.contains(&self.separator)
            || value.contains(&self.line_end)
    }

    fn push_quoted(&self, value: &str, line: &mut String) {
        line.push(self.quote);
        for character in value.chars() {
            if character == self.quote {
                line.push(self.escape);
            } else if character == self.escape && self.escape_of_escape != NO_CHARACTER {
                line.push(self.escape_of_escape);
            } else if character == '\n' && self.line_end == "\r\n" && !line.ends_with('\r') {
                line.push('\r');
            }
            line.push(character);
        }
        line.push(self.quote);
    }
}
