//! Finds the records of a JSON file: one a line, the items of an array, or pretty-printed objects one after another.

use siltstone_rules::Result;

use super::tape::CUT_SHORT;
use super::{Kind, Tape, Value};
use crate::text::TextWindow;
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
    /// The line on which the array opened whose items are being read.
    array_line: Option<u64>,
    /// Spark takes each line by itself unless it is told `multiLine`.
    line_by_line: bool,
    profile: Profile,
    /// Whether some record has spanned lines, so that the next line may not start a new one.
    spans_lines: bool,
    /// The furthest line that a parse has reached, and how many have since started above it and left their line.
    furthest_line: u64,
    rereads: u32,
}

impl JsonRecords {
    pub(crate) fn new(window: TextWindow, options: &ReadOptions) -> Self {
        Self {
            window,
            tape: Tape::default(),
            lent: 0,
            array_line: None,
            line_by_line: !options.multi_line,
            profile: options.profile,
            spans_lines: false,
            furthest_line: 0,
            rereads: 0,
        }
    }

    pub(crate) fn next(&mut self) -> Result<Option<JsonRecord<'_>>> {
        self.window.consume(std::mem::take(&mut self.lent));
        if !self.seek_record()? {
            return match self.array_line {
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
        Ok(Some(JsonRecord { line: self.window.line(), text, object }))
    }

    /// Passes what lies between records. Returns whether one follows.
    fn seek_record(&mut self) -> Result<bool> {
        loop {
            let rest = self.window.rest();
            let gap = rest.len() - rest.trim_start_matches([' ', '\t', '\r', '\n', '\u{feff}']).len();
            self.window.consume(gap);
            match self.window.rest().as_bytes().first().copied() {
                None if self.window.is_complete() => return Ok(false),
                None => self.window.extend()?,
                Some(b',') => self.window.consume(1),
                Some(b'[') if self.array_line.is_none() && self.opens_array_of_records()? => {
                    self.array_line = Some(self.window.line());
                    self.window.consume(1);
                }
                Some(b']') if self.array_line.take().is_some() => self.window.consume(1),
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
        if self.window.line() >= self.furthest_line {
            self.rereads = 0;
        } else if self.rereads >= MOST_REREADS && self.is_open_at_line_end() {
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
            let passed = &rest.as_bytes()[..reach];
            let leaves_line = passed.contains(&b'\n') || passed.contains(&b'\r');
            if leaves_line {
                self.rereads += u32::from(self.window.line() < self.furthest_line);
                self.furthest_line = self.furthest_line.max(self.window.line_at(reach));
            }
            if self.line_by_line && leaves_line {
                self.lent = self.line_end()?;
                return Ok(Some(LEAVES_LINE.to_owned()));
            }
            if reach == rest.len() && !self.window.is_complete() {
                self.window.extend()?;
                continue;
            }
            return match outcome {
                Ok(end) if rest.starts_with('{') || self.array_line.is_some() => {
                    self.spans_lines |= leaves_line;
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
        let is_laid_out = self.spans_lines || self.array_line.is_some() || (offset > self.lent && continues);
        if rest.as_bytes().get(offset) == Some(&b'\'') && self.profile == Profile::Spark {
            // Spark reads these, so NULL in their place would be a wrong result.
            return Err(self
                .fatal(self.window.line_at(offset), "JSON needs double quotes", &rest[..self.lent])
                .with_help("set the option allowSingleQuotes=true"));
        }
        if self.line_by_line || (self.profile == Profile::Load && !is_laid_out) {
            return Ok(Some(problem));
        }
        let before = rest.get(..offset).unwrap_or_default();
        let line_start = before.rfind(['\r', '\n']).map_or(0, |at| at + 1);
        Err(self.fatal(self.window.line_at(offset), &problem, rest[line_start..].lines().next().unwrap_or_default()))
    }

    fn line_end(&mut self) -> Result<usize> {
        loop {
            match self.window.rest().find(['\n', '\r']) {
                Some(end) => return Ok(end),
                None if self.window.is_complete() => return Ok(self.window.rest().len()),
                None => self.window.extend()?,
            }
        }
    }

    fn fatal(&self, line: u64, problem: &str, text: &str) -> siltstone_rules::Error {
        errors::unrecoverable(&BadRecord::unparsed(self.window.name(), line, problem, text))
    }
}
