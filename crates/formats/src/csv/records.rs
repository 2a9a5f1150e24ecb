//! Finds the records of a CSV file, passing over comments.

use siltstone_rules::{Error, Result};

use super::fields::{Dialect, Field, Flaw, Span};
use super::runs::RunSplitter;
use crate::ahead::{Carry, Records};
use crate::options::ReadOptions;
use crate::run::Run;
use crate::text::{Boundary, TextWindow, first_line};

pub(crate) struct CsvRecord<'a> {
    pub(crate) line: u64,
    pub(crate) text: &'a str,
    /// What is wrong with the record's quotes.
    pub(crate) problem: Option<&'static str>,
    spans: &'a [Span],
    dialect: &'a Dialect,
}

impl<'a> CsvRecord<'a> {
    pub(crate) fn fields(&self) -> impl ExactSizeIterator<Item = Field<'a>> + use<'a> {
        let (dialect, text) = (self.dialect, self.text);
        self.spans.iter().map(move |span| dialect.field(text, *span))
    }
}

pub(crate) struct CsvRecords {
    window: TextWindow,
    dialect: Dialect,
    spans: Vec<Span>,
    /// The length of the record that was handed out last and of its line break, which the window still holds.
    lent: usize,
    /// Its furthest line is where a record of several lines showed a flaw. A quote that leaves an earlier line ends there too.
    carry: Carry,
    run: Run,
}

impl CsvRecords {
    /// Starts at `first_line`, whatever stands above it.
    pub(crate) fn new(mut window: TextWindow, dialect: Dialect, first_line: u64) -> Result<Self> {
        window.skip_to_line(first_line)?;
        Ok(Self::over(window, dialect))
    }

    fn over(window: TextWindow, dialect: Dialect) -> Self {
        Self { window, dialect, spans: Vec::new(), lent: 0, carry: Carry::default(), run: Run::default() }
    }

    /// The regular records of `width` fields that come next, if there are any, and their text.
    pub(crate) fn next_run(&mut self, width: usize, most_rows: usize, options: &ReadOptions) -> Option<(&str, &Run)> {
        let line = self.between_records().line();
        let splitter = RunSplitter::new(self.window.rest(), &self.dialect, options.csv.null_value.as_deref())?;
        self.run.restart(width);
        let length = splitter.split(&mut self.run, line, most_rows, self.window.max_record_bytes());
        let next_line = self.run.records.last()?.line + 1;
        Some((self.window.consume_to_line(length, next_line), &self.run))
    }

    /// Makes the record that was handed out last the next one again.
    pub(crate) fn repeat(&mut self) {
        self.lent = 0;
    }

    pub(crate) fn next(&mut self) -> Result<Option<CsvRecord<'_>>> {
        let (length, flaw) = loop {
            if self.between_records().is_at_end_of_piece() {
                return Ok(None);
            }
            let rest = self.window.rest();
            let is_comment = self.dialect.comment.is_some_and(|mark| rest.starts_with(mark));
            let (end, flaw) = if is_comment {
                (first_line(rest), None)
            } else {
                let reach = if self.window.line() < self.carry.furthest_line { first_line(rest) } else { rest.len() };
                let split = self.dialect.split(&rest[..reach], &mut self.spans);
                (split.end, split.flaw)
            };
            if matches!(&rest[end..], "" | "\r") && !self.window.is_complete() {
                self.window.extend()?;
                continue;
            }
            if rest.is_empty() {
                return Ok(None);
            }
            // A stray quote must not take the lines below it along.
            let length = if flaw.is_some() { first_line(rest) } else { end };
            if length < end {
                self.carry.furthest_line = self.window.line_at(end);
                self.dialect.split(&rest[..length], &mut self.spans);
            }
            self.lent = rest.len().min(length + if rest[length..].starts_with("\r\n") { 2 } else { 1 });
            let line_end = &rest[length..self.lent];
            if self.dialect.line_end.is_some_and(|wanted| !line_end.is_empty() && line_end != wanted) {
                let place = format!("{}, line {}", self.window.name(), self.window.line());
                return Err(Error::unsupported(format!(
                    "{place}: a line break that is not the lineSep stands outside quotes"
                ))
                .with_help(
                    "leave lineSep out if every line break ends a record, or quote such values and set multiLine=true",
                ));
            }
            if !is_comment && (self.dialect.has_empty_records || rest[..length].bytes().any(|byte| byte != b' ')) {
                break (length, flaw);
            }
        };
        self.window.ensure_within_limit(length)?;
        let problem = flaw.map(|flaw| match flaw {
            Flaw::OpenQuote if self.dialect.multi_line => {
                "a quote is never closed; if quotes are plain characters, set quote= (nothing)"
            }
            Flaw::OpenQuote => "a quote is not closed on its line; for values that span lines, set multiLine=true",
            Flaw::TextAfterQuote => {
                "text follows a closing quote; if quotes are plain characters, set quote= (nothing), \
                 and if they are written as \\\", set escape=\\"
            }
        });
        let text = &self.window.rest()[..length];
        Ok(Some(CsvRecord { line: self.window.line(), text, problem, spans: &self.spans, dialect: &self.dialect }))
    }
}

impl Records for CsvRecords {
    fn between_records(&mut self) -> &mut TextWindow {
        self.window.consume(std::mem::take(&mut self.lent));
        &mut self.window
    }

    fn boundary(&self) -> Boundary {
        self.dialect.quote.filter(|_| self.dialect.multi_line).map_or(Boundary::Line, Boundary::LineOutsideQuotes)
    }

    fn carry(&mut self) -> &mut Carry {
        &mut self.carry
    }

    fn fork(&self, window: TextWindow) -> Self {
        Self::over(window, self.dialect.clone())
    }
}
