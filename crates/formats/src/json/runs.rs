//! Splits runs of regular JSON records, by guessing each key from the one before it.
//!
//! A regular record is a well-formed object on one line, with keys that earlier records had, and none of them twice.

use std::collections::{HashMap, HashSet};

use siltstone_rules::names::fold;
use wide::u8x16;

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

/// What last stood between some value, or a record's start, and the next value, such as `,"name":`.
#[derive(Clone, Copy, Default)]
struct Lead {
    bytes: [u8x16; 2],
    /// A bit for each of its bytes. With none, it matches nothing.
    mask: u32,
    length: usize,
    key: usize,
}

impl Lead {
    fn new(text: &[u8], key: usize) -> Self {
        let mut bytes = [[0; 16]; 2];
        let Some(start) = bytes.as_flattened_mut().get_mut(..text.len()) else { return Self::default() };
        start.copy_from_slice(text);
        Self { bytes: bytes.map(u8x16::new), mask: u32::MAX >> (32 - text.len()), length: text.len(), key }
    }

    #[inline(always)]
    fn starts(&self, text: &[u8]) -> bool {
        let [first, second, ..] = text.as_chunks::<16>().0 else { return false };
        let same = |found: &[u8; 16], half: usize| u8x16::new(*found).cmp_eq(self.bytes[half]).move_mask() as u32;
        self.mask != 0 && (same(first, 0) | (same(second, 1) << 16)) & self.mask == self.mask
    }
}

/// The keys that records have had. No two of them are the same name.
#[derive(Default)]
pub(super) struct Keys {
    pub(super) names: Vec<String>,
    positions: HashMap<String, usize>,
    folded: HashSet<String>,
    /// That of a record's start, and then that after each key's value.
    leads: Vec<Lead>,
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
            let name = key.text();
            let is_new = self.names.len() < MOST_KEYS && !self.positions.contains_key(&*name);
            if is_new && !key.raw().contains('\\') && self.folded.insert(fold(&name)) {
                self.positions.insert(name.to_string(), self.names.len());
                self.names.push(name.into_owned());
            }
        }
        self.leads.resize(self.names.len() + 1, Lead::default());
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
            let found = self.record(text, start, run.next_row(), tape);
            let Some(found) = found.filter(|found| found - start <= limits.record_bytes && *found < 1 << 31) else {
                break;
            };
            (end, line) = (found, line + lines);
            run.records.push(Extent { text: start..end, line });
        }
        (end, line)
    }

    /// Where the record ends. Inlined, it would have too few registers.
    #[inline(never)]
    fn record(&mut self, text: &str, mut at: usize, row: &mut [Token], tape: &mut Tape) -> Option<usize> {
        let (bytes, mut place) = (text.as_bytes(), 0);
        row.fill(Token::ABSENT);
        loop {
            let (lead, rest) = (&self.leads[place], bytes.get(at..)?);
            let (key, start) = if lead.starts(rest) {
                (lead.key, at + lead.length)
            } else if place > 0
                && let Some(end) = after(bytes, at, b'}')
            {
                return Some(end);
            } else {
                self.read_lead(text, at, place)?
            };
            let (token, end) = match scan::scalar(bytes, start) {
                Some(found) => found,
                None => other_value(text, start, tape)?,
            };
            if std::mem::replace(&mut row[key], token).form != Form::Absent {
                return None;
            }
            (at, place) = (end, key + 1);
        }
    }

    /// The key that comes next, and the position after its colon and spaces. It is the next record's guess.
    #[inline(never)]
    fn read_lead(&mut self, text: &str, at: usize, place: usize) -> Option<(usize, usize)> {
        let bytes = text.as_bytes();
        let start = after(bytes, after(bytes, at, if place == 0 { b'{' } else { b',' })?, b'"')?;
        let end = scan::plain_string_end(bytes, start)?;
        let name = &text[start..end];
        let is_in_order = self.names.get(place).is_some_and(|next| next == name);
        let key = if is_in_order { Some(place) } else { self.positions.get(name).copied() };
        self.has_missed |= key.is_none();
        let (key, value) = (key?, skip_spaces(bytes, after(bytes, end + 1, b':')?));
        self.leads[place] = Lead::new(&bytes[at..value], key);
        Some((key, value))
    }
}

#[derive(Clone, Copy)]
pub(super) struct RunLimits {
    pub(super) rows: usize,
    pub(super) record_bytes: usize,
}

/// The position after `wanted`, if only spaces stand before that.
#[inline]
fn after(text: &[u8], at: usize, wanted: u8) -> Option<usize> {
    let at = if text.get(at) == Some(&b' ') { skip_spaces(text, at) } else { at };
    (text.get(at) == Some(&wanted)).then_some(at + 1)
}

#[inline(never)]
fn skip_spaces(text: &[u8], at: usize) -> usize {
    at + text[at..].iter().take_while(|byte| **byte == b' ').count()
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

/// A value that is no plain scalar, or that has more spaces before it than the last one had.
#[inline(never)]
fn other_value(text: &str, at: usize, tape: &mut Tape) -> Option<(Token, usize)> {
    let at = skip_spaces(text.as_bytes(), at);
    let (node, end) = tape.push_field(text, at)?;
    (!has_line_break(&text.as_bytes()[at..end])).then(|| (Token::new(Form::Node, at, node), end))
}
