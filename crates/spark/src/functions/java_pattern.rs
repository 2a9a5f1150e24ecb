//! A Java pattern that is ready to match: in linear time where that gives Java's answer, and else by backtracking.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use memchr::memmem::Finder;
use regex::CaptureLocations;
use siltstone_rules::{Class, Error, Result};

use super::java_regex::{Continuation, Engine, Translated, as_literal, translate};
use super::run_pattern::{Effort, GaveUp, RunPattern};
use crate::errors::{bad_parameter, not_supported, shortened};

/// How often one search may go back, so that no pattern hangs a query.
const MOST_BACKTRACKING: usize = 10_000_000;

/// In a longer text, the linear engine's search for a likely start pays.
const LONGEST_SHORT_TEXT: usize = 256;

/// The line breaks that Java knows besides `\r` and `\n`.
const RARE_BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];

/// A copy shares what was compiled, and has working memory of its own.
#[derive(Clone)]
pub(super) struct JavaPattern {
    compiled: Arc<Compiled>,
    linear: Option<(regex::Regex, CaptureLocations)>,
    /// The groups of the last match that backtracking found.
    groups: Vec<Option<Range<usize>>>,
    /// Where each group of the last match by runs starts and ends.
    marks: Vec<usize>,
}

struct Compiled {
    written: String,
    translated: Translated,
    /// For a pattern that is plain text, as most separators are.
    literal: Option<Finder<'static>>,
    runs: Option<RunPattern>,
    /// Most patterns never need these. The second does not match where the search starts.
    backtracking: [OnceLock<fancy_regex::Regex>; 2],
}

/// What is wanted of each match. Finding the groups takes longer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Whole,
    Groups,
}

fn unusable(written: &str, error: impl ToString) -> Error {
    bad_parameter("the pattern", format!("'{}' cannot be used", shortened(written))).with_details(error.to_string())
}

impl Compiled {
    fn backtracking(&self, must_move_on: bool) -> Result<&fancy_regex::Regex> {
        let slot = &self.backtracking[usize::from(must_move_on)];
        if let Some(compiled) = slot.get() {
            return Ok(compiled);
        }
        let pattern = translate(&self.written, Engine::Backtracking)?.pattern;
        let pattern = if must_move_on { format!(r"(?!\G)(?:{pattern})") } else { pattern };
        let compiled = fancy_regex::RegexBuilder::new(&pattern).backtrack_limit(MOST_BACKTRACKING).build();
        let compiled = compiled.map_err(|error| match error {
            fancy_regex::Error::CompileError(fancy_regex::CompileError::LookBehindNotConst) => {
                not_supported(format!("a look-behind of so many lengths, in '{}',", shortened(&self.written)))
                    .with_help(r"bound its repeats, as in \s{0,9}, or match that text and take a group after it")
            }
            other => unusable(&self.written, other),
        })?;
        Ok(slot.get_or_init(|| compiled))
    }

    /// Whether the linear engine's anchors match where Java's do in this text.
    fn anchors_agree(&self, text: &str) -> bool {
        let ends_in_break = || text.ends_with(['\n', '\r']) || text.ends_with(RARE_BREAKS);
        let differ = (self.translated.has_end_anchor && ends_in_break())
            || (self.translated.has_line_anchor && (text.is_empty() || ends_in_break() || text.contains(RARE_BREAKS)));
        !differ
    }

    fn gave_up(&self) -> Error {
        let message = format!("the pattern '{}' goes back too often in one text", shortened(&self.written));
        Error::new(Class::SILTSTONE_PATTERN_TOO_SLOW, message)
            .with_help("avoid repeats inside repeats, or do without look-around")
    }
}

impl JavaPattern {
    pub fn new(written: &str) -> Result<Self> {
        let translated = translate(written, Engine::Linear)?;
        let literal = as_literal(written).map(|literal| Finder::new(&literal).into_owned());
        let linear =
            (literal.is_none() && !translated.needs_backtracking).then(|| regex::Regex::new(&translated.pattern));
        let linear = linear.transpose().map_err(|error| unusable(written, error))?;
        let runs = (linear.is_some() && !translated.has_other_end_anchor).then(|| RunPattern::of(&translated.pattern));
        let (runs, marks) = (runs.flatten(), vec![0; 2 * translated.group_names.len() + 2]);
        let compiled =
            Compiled { written: written.to_owned(), translated, literal, runs, backtracking: Default::default() };
        if compiled.translated.needs_backtracking {
            compiled.backtracking(false)?;
        }
        let linear = linear.map(|linear| (linear.clone(), linear.capture_locations()));
        Ok(Self { compiled: Arc::new(compiled), linear, groups: Vec::new(), marks })
    }

    pub fn is_empty(&self) -> bool {
        self.compiled.written.is_empty()
    }

    /// Not counting the whole match.
    pub fn group_count(&self) -> usize {
        self.compiled.translated.group_names.len()
    }

    pub fn group_named(&self, name: &str) -> Option<usize> {
        Some(self.compiled.translated.group_names.iter().position(|known| known.as_deref() == Some(name))? + 1)
    }

    pub fn is_match(&mut self, text: &str) -> Result<bool> {
        match (&self.compiled.literal, &self.linear) {
            (Some(literal), _) => Ok(literal.find(text.as_bytes()).is_some()),
            (_, Some((linear, _))) if self.compiled.anchors_agree(text) => Ok(linear.is_match(text)),
            _ if self.compiled.runs.is_some() => Ok(self.search(text, Wanted::Whole).next_match()?.is_some()),
            _ => self.compiled.backtracking(false)?.is_match(text).map_err(|_| self.compiled.gave_up()),
        }
    }

    #[inline]
    pub fn search<'t>(&mut self, text: &'t str, wanted: Wanted) -> Search<'_, 't> {
        let is_linear = self.linear.is_some() && self.compiled.anchors_agree(text);
        let runs = self.compiled.runs.as_ref().filter(|_| text.len() <= LONGEST_SHORT_TEXT || !is_linear);
        let effort = runs.and_then(|runs| runs.effort_for(text));
        Search { pattern: self, text, wanted, is_linear, effort, last: None }
    }
}

/// Goes through the matches in one text.
pub(super) struct Search<'p, 't> {
    pub pattern: &'p mut JavaPattern,
    text: &'t str,
    wanted: Wanted,
    is_linear: bool,
    /// While the search goes by runs.
    effort: Option<Effort>,
    last: Option<Range<usize>>,
}

impl<'t> Search<'_, 't> {
    /// Where the next match lies. As in Java, an empty match may directly follow another match.
    #[inline]
    pub fn next_match(&mut self) -> Result<Option<Range<usize>>> {
        let (text, end) = (self.text, self.last.as_ref().map_or(0, |last| last.end));
        let start = match self.last.as_ref().is_some_and(Range::is_empty) {
            true if end == text.len() => return Ok(None),
            true => text.ceil_char_boundary(end + 1),
            false => end,
        };
        let found = match self.by_runs(start) {
            Ok(found) => found,
            Err(GaveUp) => self.by_engine(end, start)?,
        };
        self.last = found.clone().or(Some(text.len()..text.len()));
        Ok(found)
    }

    #[inline]
    fn by_runs(&mut self, start: usize) -> Result<Option<Range<usize>>, GaveUp> {
        let JavaPattern { compiled, marks, .. } = &mut *self.pattern;
        let (Some(runs), Some(effort)) = (&compiled.runs, &mut self.effort) else { return Err(GaveUp) };
        runs.find(self.text.as_bytes(), start, marks, effort)
    }

    fn by_engine(&mut self, end: usize, start: usize) -> Result<Option<Range<usize>>> {
        let text = self.text;
        self.effort = None;
        Ok(match (&self.pattern.compiled.literal, &mut self.pattern.linear) {
            (Some(literal), _) => {
                literal.find(&text.as_bytes()[start..]).map(|at| start + at..start + at + literal.needle().len())
            }
            (_, Some((linear, groups))) if self.is_linear => match self.wanted {
                Wanted::Whole => linear.find_at(text, start).map(|found| found.range()),
                Wanted::Groups => linear.captures_read_at(groups, text, start).map(|found| found.range()),
            },
            _ => self.backtrack(end, start)?,
        })
    }

    fn backtrack(&mut self, last_end: usize, start: usize) -> Result<Option<Range<usize>>> {
        let JavaPattern { compiled, groups, .. } = &mut *self.pattern;
        // For fancy-regex, `\G` is where the search starts and any place before. So that place is the start of the text.
        let (hidden, start, must_move_on) = match compiled.translated.continues {
            Continuation::None => (0, start, false),
            Continuation::Ahead => (0, last_end, start > last_end),
            Continuation::Behind => (last_end, 0, start > last_end),
        };
        let found = compiled.backtracking(must_move_on)?.captures_from_pos(&self.text[hidden..], start);
        let Some(found) = found.map_err(|_| compiled.gave_up())? else { return Ok(None) };
        groups.clear();
        groups.extend(found.iter().map(|group| group.map(|group| hidden + group.start()..hidden + group.end())));
        Ok(groups.first().cloned().flatten())
    }

    /// A group of the last match. One that took no part is empty.
    #[inline]
    pub fn group(&self, number: usize) -> &'t str {
        let place = match &self.pattern.linear {
            _ if number == 0 => self.last.clone(),
            _ if self.effort.is_some() => self.pattern.marks.get(2 * number..2 * number + 2).map(|at| at[0]..at[1]),
            Some((_, groups)) if self.is_linear => groups.get(number).map(|(start, end)| start..end),
            _ => self.pattern.groups.get(number).cloned().flatten(),
        };
        place.map_or("", |place| &self.text[place])
    }
}

#[cfg(test)]
mod tests {
    use super::JavaPattern;

    #[test]
    fn both_engines_read_a_class_alike() {
        for class in [r"[a\-z]", r"[+--]", r"[%-&~&]", r"[^\--/&&[^a]]", r"(?i)[\]^-a]", r"[\Q-^\E\d]"] {
            let (mut linear, mut backtracking) =
                (JavaPattern::new(class).unwrap(), JavaPattern::new(&format!("(?=.){class}")).unwrap());
            for text in (' '..='~').map(String::from) {
                assert_eq!(linear.is_match(&text).unwrap(), backtracking.is_match(&text).unwrap(), "{class} {text}");
            }
        }
    }

    #[test]
    fn a_look_behind_that_cannot_be_spelt_out_is_refused() {
        for pattern in [r"(?<=a\s*)b", r"(?<=x(a{1,2}))b", r"(?<=xa{0,20}b{0,20})c", r"(?<=\G.)\b"] {
            assert_eq!(JavaPattern::new(pattern).err().unwrap().class(), "SILTSTONE_UNSUPPORTED", "{pattern}");
        }
    }

    #[test]
    fn backtracking_has_a_bound() {
        let error = JavaPattern::new(r"^(a+)+\1b").unwrap().is_match(&"a".repeat(64)).unwrap_err();
        assert_eq!(error.class(), "SILTSTONE_PATTERN_TOO_SLOW");
    }
}
