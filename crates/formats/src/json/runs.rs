//! Splits runs of regular JSON records, by guessing each key from the one before it.
//!
//! A regular record is a well-formed object on one line, with keys that earlier records had, and none of them twice.

use std::collections::{HashMap, HashSet};

use siltstone_rules::names::fold;

use super::{Tape, Value, scan};
use crate::run::{Extent, Form, Run, Token};
use crate::text::has_line_break;

/// Each key takes room in each row of a run.
const MOST_KEYS: usize = 1024;

/// Records with a column of tokens for each key.
pub(crate) struct JsonRun<'a> {
    pub(crate) text: &'a str,
    pub(crate) run: &'a Run,
    pub(crate) names: &'a [String],
    pub(super) tape: &'a Tape,
}

impl JsonRun<'_> {
    /// `spare` holds the value, unless the run does.
    pub(crate) fn value<'s>(&'s self, token: Token, spare: &'s mut Tape) -> Value<'s> {
        match token.form {
            Form::Node => self.tape.value(self.text, token.range().end),
            _ => spare.of_token(self.text, token),
        }
    }
}

/// A key's name and closing quote, to be compared in one step if they are short.
#[derive(Clone, Copy)]
struct Spelling {
    head: u128,
    mask: u128,
    length: usize,
}

/// The keys that records have had. No two of them are the same name.
#[derive(Default)]
pub(super) struct Keys {
    pub(super) names: Vec<String>,
    spellings: Vec<Spelling>,
    positions: HashMap<String, usize>,
    folded: HashSet<String>,
    /// The key that a record started with last, and then the one that last followed each key.
    followers: Vec<usize>,
    /// Whether a run has stopped at a key that is not here.
    has_missed: bool,
}

impl Keys {
    /// Takes in a record that no run has taken.
    pub(super) fn learn(&mut self, object: Value<'_>) {
        if !std::mem::take(&mut self.has_missed) && !self.names.is_empty() {
            return;
        }
        for key in object.items().step_by(2) {
            let (name, spelt) = (key.text(), &key.raw().as_bytes()[1..]);
            let is_new = self.names.len() < MOST_KEYS && !self.positions.contains_key(&*name);
            if is_new && !spelt.contains(&b'\\') && self.folded.insert(fold(&name)) {
                let (mut head, shown) = ([0; 16], spelt.len().min(16));
                head[..shown].copy_from_slice(&spelt[..shown]);
                let mask = u128::MAX >> (128 - 8 * shown);
                self.spellings.push(Spelling { head: u128::from_le_bytes(head), mask, length: name.len() });
                self.positions.insert(name.to_string(), self.names.len());
                self.names.push(name.into_owned());
            }
        }
        let count = self.names.len();
        self.followers = (0..=count).map(|key| if key < count { key } else { 0 }).collect();
    }

    /// Adds the regular records at the start of the text to the run. Returns their length, and the last one's line.
    pub(super) fn split(
        &mut self,
        text: &str,
        line: u64,
        limits: RunLimits,
        into: (&mut Run, &mut Tape),
    ) -> (usize, u64) {
        let ((run, tape), bytes) = (into, text.as_bytes());
        run.restart(self.names.len());
        tape.clear();
        let (mut end, mut line) = (0, line);
        while run.width > 0 && run.has_room(limits.rows, end) {
            let (start, lines) = skip_gap(bytes, end);
            let first_token = run.tokens.len();
            run.tokens.resize(first_token + run.width, Token::ABSENT);
            let found = self.record(text, start, &mut run.tokens[first_token..], tape);
            let Some(found) = found.filter(|found| found - start <= limits.record_bytes && *found < 1 << 31) else {
                break;
            };
            (end, line) = (found, line + lines);
            run.records.push(Extent { text: start..end, line });
        }
        (end, line)
    }

    /// Where the record ends.
    #[inline(always)]
    fn record(&mut self, text: &str, mut at: usize, row: &mut [Token], tape: &mut Tape) -> Option<usize> {
        let (bytes, mut place) = (text.as_bytes(), 0);
        at = after(bytes, at, b'{')?;
        loop {
            at = after(bytes, at, b'"')?;
            let mut key = self.followers[place];
            if !self.stands_at(key, bytes, at) {
                key = self.look_up(text, at)?;
                self.followers[place] = key;
            }
            at = after(bytes, at + self.spellings[key].length + 1, b':')?;
            while bytes.get(at) == Some(&b' ') {
                at += 1;
            }
            let (token, end) = match scan::scalar(bytes, at) {
                Some(found) => found,
                None => push_node(text, at, tape)?,
            };
            if std::mem::replace(&mut row[key], token).form != Form::Absent {
                return None;
            }
            match after(bytes, end, b',') {
                Some(next) => (at, place) = (next, key + 1),
                None => return after(bytes, end, b'}'),
            }
        }
    }

    #[inline(always)]
    fn stands_at(&self, key: usize, text: &[u8], at: usize) -> bool {
        let (Spelling { head, mask, length }, text) = (self.spellings[key], &text[at..]);
        text.first_chunk::<16>().is_some_and(|found| u128::from_le_bytes(*found) & mask == head)
            && (length < 16 || text.starts_with(self.names[key].as_bytes()) && text.get(length) == Some(&b'"'))
    }

    fn look_up(&mut self, text: &str, at: usize) -> Option<usize> {
        let key = self.positions.get(&text[at..scan::plain_string_end(text.as_bytes(), at)?]).copied();
        self.has_missed |= key.is_none();
        key
    }
}

#[derive(Clone, Copy)]
pub(super) struct RunLimits {
    pub(super) rows: usize,
    pub(super) record_bytes: usize,
}

/// The position after `wanted`, if only spaces stand before that.
#[inline(always)]
fn after(text: &[u8], mut at: usize, wanted: u8) -> Option<usize> {
    loop {
        match *text.get(at)? {
            found if found == wanted => return Some(at + 1),
            b' ' => at += 1,
            _ => return None,
        }
    }
}

/// Passes what may lie between records, and counts its lines.
#[inline]
fn skip_gap(text: &[u8], mut at: usize) -> (usize, u64) {
    let mut lines = 0;
    loop {
        match text.get(at) {
            Some(b'\n') => lines += 1,
            Some(b'\r') => lines += u64::from(text.get(at + 1) != Some(&b'\n')),
            Some(b' ' | b'\t' | b',') => {}
            _ => return (at, lines),
        }
        at += 1;
    }
}

fn push_node(text: &str, at: usize, tape: &mut Tape) -> Option<(Token, usize)> {
    let (node, end) = tape.push_field(text, at)?;
    (!has_line_break(&text.as_bytes()[at..end])).then(|| (Token::new(Form::Node, at, node), end))
}
