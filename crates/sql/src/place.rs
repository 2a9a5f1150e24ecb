//! Errors that point at a place in the text.

use std::ops::Range;

use siltstone_rules::{Class, Error, secrets};

/// How many characters of a long line are shown on each side of the place.
const CONTEXT: usize = 50;

pub(crate) const SYNTAX_ERROR: Class = Class::PARSE_SYNTAX_ERROR;

/// A syntax error that names the line and the column, and underlines `place`, which is a range of bytes.
pub(crate) fn error_at(text: &str, place: Range<usize>, class: Class, message: &str) -> Error {
    let (before, rest) = text.split_at_checked(place.start).unwrap_or((text, ""));
    let line = before.matches('\n').count() + 1;
    let left = before.rsplit('\n').next().unwrap_or_default();
    let column = left.chars().count() + 1;
    let quotable = secrets::quotable_part(text).unwrap_or(text.len());
    if place.end > quotable && quotable < text.len() {
        // Any other message may repeat a piece of the text.
        let wanted = message.split_once(", found ").filter(|_| message.starts_with("expected "));
        let message = wanted.map_or("the text is not valid here", |(wanted, _)| wanted);
        return Error::new(class, format!("{message} (line {line}, column {column})"))
            .with_details("    the text is not quoted, because it may hold a secret");
    }
    let right = rest.get(..quotable.saturating_sub(place.start)).unwrap_or(rest).lines().next().unwrap_or_default();

    let hidden = (column - 1).saturating_sub(CONTEXT);
    let lead = format!("{}{}", if hidden > 0 { "..." } else { "" }, printable(left.chars().skip(hidden)));
    let shown = printable(right.chars().take(CONTEXT));
    let more = if right.chars().nth(CONTEXT).is_some() { "..." } else { "" };
    let width = right.get(..place.len()).unwrap_or(right).chars().count().clamp(1, CONTEXT);
    let underline = " ".repeat(lead.chars().count()) + &"^".repeat(width);

    Error::new(class, format!("{message} (line {line}, column {column})"))
        .with_details(format!("    {lead}{shown}{more}\n    {underline}"))
}

/// A piece of the text, short and safe to print in a message.
pub(crate) fn excerpt(text: &str) -> String {
    printable(text.chars().take(CONTEXT)) + if text.chars().nth(CONTEXT).is_some() { "..." } else { "" }
}

fn printable(characters: impl Iterator<Item = char>) -> String {
    characters.map(|c| if c.is_control() { ' ' } else { c }).collect()
}
