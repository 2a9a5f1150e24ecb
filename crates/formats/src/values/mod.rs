//! How numbers, dates and times are spelt in text, and which of the spellings can be read in two ways.

pub(crate) mod date_orders;
pub(crate) mod number;
pub(crate) mod plain;
pub(crate) mod time;
pub(crate) mod witness;

/// What is known about the way that one column of one file spells its values.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Notation {
    pub(crate) decimal_mark: Option<number::DecimalMark>,
    pub(crate) date_order: Option<time::DateOrder>,
    /// A value that would have decided one of these, had there been enough like it.
    pub(crate) stray: Option<witness::Witness>,
}

impl Notation {
    /// As programs write.
    pub(crate) const PLAIN: Self =
        Self { decimal_mark: Some(number::DecimalMark::Point), date_order: None, stray: None };
}

/// The other words that Spark casts to a boolean. They fit a BOOLEAN column, and never suggest one.
pub(crate) fn yes_or_no(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "t" | "y" | "yes" | "1" => Some(true),
        "f" | "n" | "no" | "0" => Some(false),
        _ => None,
    }
}

pub(crate) fn boolean(text: &str) -> Option<bool> {
    [("true", true), ("false", false)].into_iter().find(|(word, _)| text.eq_ignore_ascii_case(word)).map(|pair| pair.1)
}
