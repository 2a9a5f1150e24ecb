//! Finds the records of a JSON file: one a line, the items of an array, or pretty-printed objects one after another.

use siltstone_rules::Result;

use super::runs::{Keys, RunLimits};
use super::tape::CUT_SHORT;
use super::{JsonRun, Kind, Tape, Value};
use crate::ahead::{Carry, Records};
use crate::run::Run;
use crate::text::{Boundary, TextWindow, first_line, has_line_break};
use crate::{BadRecord, Profile, ReadOptions, errors};

const NO_OBJECT: &str = "a record must be a JSON object";
const LEAVES_LINE: &str = "the line ends inside a value; for records that span lines, set multiLine=true";
/// Each line of a run of unclosed records reads on to the run's end. After this many, a line is judged by itself.
const MOST_REREADS: u32 = 8;

pub(crate) struct JsonRecord<'a> {
    pub(crate) line: u64,
    pub(crate) text: &'a str,
    /// The object, or why the text is none.
    pub(crate) object: Result<Value<'a>, String>,
}

pub(crate) struct JsonRecords {
    window: TextWindow,
    tape: Tape,
    /// The length of the record that was handed out last, which the window still holds.
    lent: usize,
    /// Spark takes each line by itself unless it is told `multiLine`.
    line_by_line: bool,
    profile: Profile,
    carry: Carry,
    keys: Keys,
    run: Run,
}

impl JsonRecords {
    pub(crate) fn new(window: TextWindow, options: &ReadOptions) -> Self {
        Self::over(window, !options.multi_line, options.profile)
    }

    fn over(window: TextWindow, line_by_line: bool, profile: Profile) -> Self {
        let (tape, carry, keys, run) = Default::default();
        Self { window, tape, lent: 0, line_by_line, profile, carry, keys, run }
    }

    /// The regular records that come next, if there are any. Only [`Self::next`] takes a record with a new key.
    pub(crate) fn next_run(&mut self, most_rows: usize) -> Option<JsonRun<'_>> {
        let line = self.between_records().line();
        if line < self.carry.furthest_line {
            return None;
        }
        let limits = RunLimits { rows: most_rows, record_bytes: self.window.max_record_bytes() };
        let (length, line) = self.keys.split(self.window.rest(), line, limits, (&mut self.run, &mut self.tape));
        let text = self.window.consume_to_line(length, line);
        (length > 0).then_some(JsonRun { text, run: &self.run, names: &self.keys.names, tape: &self.tape })
    }

    pub(crate) fn next(&mut self) -> Result<Option<JsonRecord<'_>>> {
        if !self.seek_record()? {
            return match self.carry.array_line.filter(|_| self.window.is_complete()) {
                Some(line) => Err(self.fatal(line, "the array that opens here is never closed", "[")),
                None => Ok(None),
            };
        }
        let problem = self.parse_record()?;
        self.window.ensure_within_limit(self.lent)?;
        let text = &self.window.rest()[..self.lent];
        let object = match problem {
            Some(problem) => Err(problem),
            None if self.tape.root(text).kind() == Kind::Object => Ok(self.tape.root(text)),
            None => Err(NO_OBJECT.to_owned()),
        };
        if let Ok(object) = &object {
            self.keys.learn(*object);
        }
        Ok(Some(JsonRecord { line: self.window.line(), text, object }))
    }

    /// Passes what lies between records. Returns whether one follows.
    fn seek_record(&mut self) -> Result<bool> {
        loop {
            let next = self.between_records().rest().bytes().next();
            match next {
                None if self.window.is_complete() || self.window.is_at_end_of_piece() => return Ok(false),
                None => self.window.extend()?,
                Some(b'[') if self.carry.array_line.is_none() && self.opens_array_of_records()? => {
                    self.carry.array_line = Some(self.window.line());
                    self.window.consume(1);
                }
                Some(b']') if self.carry.array_line.take().is_some() => self.window.consume(1),
                Some(_) => return Ok(true),
            }
        }
    }

    /// A line such as `[INFO] started` among JSON Lines is a bad record, not the start of an array.
    fn opens_array_of_records(&mut self) -> Result<bool> {
        if self.line_by_line {
            let end = self.line_end()?;
            return Ok(self.tape.parse(&self.window.rest()[..end]).is_ok());
        }
        loop {
            match self.window.rest()[1..].trim_start().chars().next() {
                None if !self.window.is_complete() => self.window.extend()?,
                next => return Ok(matches!(next, None | Some('{' | ']'))),
            }
        }
    }

    /// Sets `lent` to the next record's length, and returns what is wrong with its syntax.
    fn parse_record(&mut self) -> Result<Option<String>> {
        if self.window.line() >= self.carry.furthest_line {
            self.carry.rereads = 0;
        } else if self.carry.rereads >= MOST_REREADS && self.is_open_at_line_end() {
            self.lent = self.line_end()?;
            return match self.line_by_line {
                true => Ok(Some(LEAVES_LINE.to_owned())),
                false => self.give_up_line(self.lent + 1, CUT_SHORT.to_owned()),
            };
        }
        loop {
            let rest = self.window.rest();
            let outcome = self.tape.parse(rest);
            let reach = outcome.as_ref().map_or_else(|error| error.offset, |end| *end);
            let leaves_line = has_line_break(&rest.as_bytes()[..reach]);
            // A line by itself is judged once the window shows something of the next one.
            let is_judged = || self.line_by_line && first_line(rest) + 2 < rest.len();
            if reach == rest.len() && !self.window.is_complete() && !is_judged() {
                self.window.extend()?;
                continue;
            }
            if leaves_line {
                self.carry.rereads += u32::from(self.window.line() < self.carry.furthest_line);
                self.carry.furthest_line = self.carry.furthest_line.max(self.window.line_at(reach));
            }
            if self.line_by_line && leaves_line {
                self.lent = self.line_end()?;
                return Ok(Some(LEAVES_LINE.to_owned()));
            }
            return match outcome {
                Ok(end) if rest.starts_with('{') || self.carry.array_line.is_some() => {
                    self.carry.spans_lines |= leaves_line;
                    self.lent = end;
                    Ok(None)
                }
                Ok(_) => self.give_up_line(0, NO_OBJECT.to_owned()),
                Err(error) => self.give_up_line(error.offset, error.problem),
            };
        }
    }

    /// It reads in growing steps, since one line can hold many records.
    fn is_open_at_line_end(&mut self) -> bool {
        let (rest, mut length) = (self.window.rest(), 256);
        loop {
            let part = &rest[..rest.floor_char_boundary(length)];
            let line = part.find(['\n', '\r']).map(|end| &part[..=end]);
            let text = line.unwrap_or(part);
            let is_open = self.tape.parse(text).is_err_and(|error| error.offset == text.len());
            if !is_open || line.is_some() || length >= rest.len() {
                return is_open && line.is_some();
            }
            length *= 2;
        }
    }

    /// In JSON Lines the next line starts afresh. Elsewhere nothing shows where the next record starts.
    fn give_up_line(&mut self, offset: usize, problem: String) -> Result<Option<String>> {
        self.lent = self.line_end()?;
        let rest = self.window.rest();
        let continues = rest[self.lent..].trim_start_matches(['\r', '\n']).starts_with([' ', '\t', '"', '}']);
        let is_laid_out =
            self.carry.spans_lines || self.carry.array_line.is_some() || (offset > self.lent && continues);
        if rest.as_bytes().get(offset) == Some(&b'\'') && self.profile == Profile::Spark {
            // Spark reads these, so NULL in their place would be a wrong result.
            return Err(self
                .fatal(self.window.line_at(offset), "JSON needs double quotes", &rest[..self.lent])
                .with_help("set the option allowSingleQuotes=true"));
        }
        if self.line_by_line || (self.profile == Profile::Load && !is_laid_out) {
            return Ok(Some(problem));
        }
        // The message shows the line of the fault, wherever the window ends.
        self.line_end_after(offset)?;
        let rest = self.window.rest();
        let before = rest.get(..offset).unwrap_or_default();
        let line_start = before.rfind(['\r', '\n']).map_or(0, |at| at + 1);
        Err(self.fatal(self.window.line_at(offset), &problem, rest[line_start..].lines().next().unwrap_or_default()))
    }

    fn line_end(&mut self) -> Result<usize> {
        self.line_end_after(0)
    }

    fn line_end_after(&mut self, offset: usize) -> Result<usize> {
        loop {
            match memchr::memchr2(b'\n', b'\r', self.window.rest().as_bytes().get(offset..).unwrap_or_default()) {
                Some(end) => return Ok(offset + end),
                None if self.window.is_complete() => return Ok(self.window.rest().len()),
                None => self.window.extend()?,
            }
        }
    }

    fn fatal(&self, line: u64, problem: &str, text: &str) -> siltstone_rules::Error {
        errors::unrecoverable(&BadRecord::unparsed(self.window.name(), line, problem, text))
    }
}

impl Records for JsonRecords {
    /// It also passes the blanks and commas after the record.
    fn between_records(&mut self) -> &mut TextWindow {
        let (rest, lent) = (self.window.rest(), std::mem::take(&mut self.lent));
        let passed = rest.len() - rest[lent..].trim_start_matches([' ', '\t', '\r', '\n', '\u{feff}', ',']).len();
        self.window.consume(passed);
        &mut self.window
    }

    fn boundary(&self) -> Boundary {
        if self.line_by_line { Boundary::Line } else { Boundary::Object }
    }

    fn carry(&mut self) -> &mut Carry {
        &mut self.carry
    }

    fn fork(&self, window: TextWindow) -> Self {
        Self::over(window, self.line_by_line, self.profile)
    }
}
