//! A Java pattern that is ready to match: in linear time where that gives Java's answer, and else by backtracking.

use std::ops::Range;
use std::sync::OnceLock;

use siltstone_rules::{Class, Error, Result};

use super::java_regex::{Engine, Translated, translate};
use crate::errors::{bad_parameter, shortened};

/// How often one search may go back, so that no pattern hangs a query.
const MOST_BACKTRACKING: usize = 10_000_000;

/// The line breaks that Java knows besides `\r` and `\n`.
const RARE_BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];

pub(super) struct JavaPattern {
    pub written: String,
    translated: Translated,
    linear: Option<regex::Regex>,
    /// Most patterns never need it.
    backtracking: OnceLock<fancy_regex::Regex>,
}

/// Where a match lies, and its groups if they were asked for.
pub(super) struct Found {
    pub whole: Range<usize>,
    groups: Vec<Option<Range<usize>>>,
}

impl Found {
    /// A group that took no part is empty.
    pub fn group(&self, number: usize) -> Range<usize> {
        if number == 0 { self.whole.clone() } else { self.groups.get(number).cloned().flatten().unwrap_or(0..0) }
    }
}

pub(super) fn unusable(written: &str, error: impl ToString) -> Error {
    bad_parameter("the pattern", format!("'{}' cannot be used", shortened(written))).with_details(error.to_string())
}

impl JavaPattern {
    pub fn new(written: &str) -> Result<Self> {
        let translated = translate(written, Engine::Linear)?;
        let linear = (!translated.needs_backtracking).then(|| regex::Regex::new(&translated.pattern));
        let linear = linear.transpose().map_err(|error| unusable(written, error))?;
        let pattern = Self { written: written.to_owned(), translated, linear, backtracking: OnceLock::new() };
        if pattern.linear.is_none() {
            pattern.backtracking()?;
        }
        Ok(pattern)
    }

    /// Not counting the whole match.
    pub fn group_count(&self) -> usize {
        self.translated.group_names.len()
    }

    pub fn group_named(&self, name: &str) -> Option<usize> {
        Some(self.translated.group_names.iter().position(|known| known.as_deref() == Some(name))? + 1)
    }

    fn backtracking(&self) -> Result<&fancy_regex::Regex> {
        if let Some(compiled) = self.backtracking.get() {
            return Ok(compiled);
        }
        let pattern = translate(&self.written, Engine::Backtracking)?.pattern;
        let compiled = fancy_regex::RegexBuilder::new(&pattern).backtrack_limit(MOST_BACKTRACKING).build();
        let compiled = compiled.map_err(|error| unusable(&self.written, error))?;
        Ok(self.backtracking.get_or_init(|| compiled))
    }

    /// The linear engine, if its anchors match where Java's do in this text.
    fn linear_for(&self, text: &str) -> Option<&regex::Regex> {
        let ends_in_break = || text.ends_with(['\n', '\r']) || text.ends_with(RARE_BREAKS);
        let differs = (self.translated.has_end_anchor && ends_in_break())
            || (self.translated.has_line_anchor && (text.is_empty() || ends_in_break() || text.contains(RARE_BREAKS)));
        self.linear.as_ref().filter(|_| !differs)
    }

    fn gave_up(&self) -> Error {
        let message = format!("the pattern '{}' goes back too often in one text", shortened(&self.written));
        Error::new(Class::SILTSTONE_PATTERN_TOO_SLOW, message)
            .with_help("avoid repeats inside repeats, or do without look-around")
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        match self.linear_for(text) {
            Some(linear) => Ok(linear.is_match(text)),
            None => self.backtracking()?.is_match(text).map_err(|_| self.gave_up()),
        }
    }

    /// As in Java, an empty match may directly follow another match. Finding the groups takes longer.
    pub fn matches(&self, text: &str, wants_groups: bool) -> impl Iterator<Item = Result<Found>> {
        let (linear, mut next_start) = (self.linear_for(text), Some(0));
        std::iter::from_fn(move || {
            let start = next_start.take()?;
            let found = match linear {
                Some(linear) if !wants_groups => {
                    Ok(Found { whole: linear.find_at(text, start)?.range(), groups: Vec::new() })
                }
                Some(linear) => {
                    Ok(with_groups(linear.captures_at(text, start)?.iter().map(|group| Some(group?.range()))))
                }
                None => self.backtrack(text, start).transpose()?,
            };
            next_start = found.as_ref().ok().and_then(|Found { whole, .. }| match whole.is_empty() {
                true => text[whole.end..].chars().next().map(|next| whole.end + next.len_utf8()),
                false => Some(whole.end),
            });
            Some(found)
        })
    }

    fn backtrack(&self, text: &str, start: usize) -> Result<Option<Found>> {
        let found = self.backtracking()?.captures_from_pos(text, start).map_err(|_| self.gave_up())?;
        Ok(found.map(|found| with_groups(found.iter().map(|group| Some(group?.range())))))
    }
}

fn with_groups(groups: impl Iterator<Item = Option<Range<usize>>>) -> Found {
    let groups: Vec<_> = groups.collect();
    Found { whole: groups.first().cloned().flatten().unwrap_or(0..0), groups }
}

#[cfg(test)]
mod tests {
    use super::JavaPattern;

    #[test]
    fn both_engines_read_a_class_alike() {
        for class in [r"[a\-z]", r"[+--]", r"[%-&~&]", r"[^\--/&&[^a]]", r"(?i)[\]^-a]", r"[\Q-^\E\d]"] {
            let (linear, backtracking) =
                (JavaPattern::new(class).unwrap(), JavaPattern::new(&format!("(?=.){class}")).unwrap());
            for text in (' '..='~').map(String::from) {
                assert_eq!(linear.is_match(&text).unwrap(), backtracking.is_match(&text).unwrap(), "{class} {text}");
            }
        }
    }

    #[test]
    fn backtracking_has_a_bound() {
        let error = JavaPattern::new(r"^(a+)+\1b").unwrap().is_match(&"a".repeat(64)).unwrap_err();
        assert_eq!(error.class(), "SILTSTONE_PATTERN_TOO_SLOW");
    }
}
