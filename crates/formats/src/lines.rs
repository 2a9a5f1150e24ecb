//! Spark's format `text`: a row for each line of a file, or for the whole file.

use arrow::array::{ArrayBuilder, StringArray, StringBuilder};
use siltstone_rules::{Options, Result, Warnings};

use crate::rows::{BATCH_ROWS, BATCH_TEXT_BYTES};
use crate::text::TextWindow;
use crate::{Input, Profile, ReadOptions, TextFormat};

/// To Spark's reader, `compression` means nothing.
pub const LINE_OPTIONS: [&str; 4] = ["wholetext", "lineSep", "maxRecordBytes", "compression"];

#[derive(Clone, Debug)]
enum RowEnd {
    /// `\n`, `\r\n` or `\r`.
    LineBreak,
    Separator(String),
    EndOfFile,
}

#[derive(Clone, Debug)]
pub struct LineOptions {
    row_end: RowEnd,
    window: ReadOptions,
}

impl LineOptions {
    pub fn new(given: &Options, warnings: &Warnings) -> Result<Self> {
        given.review(&LINE_OPTIONS, &[], warnings)?;
        let row_end = match (given.flag("wholetext")?, line_separator(given)?) {
            (Some(true), _) => RowEnd::EndOfFile,
            (_, Some(separator)) => RowEnd::Separator(separator),
            (_, None) => RowEnd::LineBreak,
        };
        let limit = given.get("maxRecordBytes").map(|bytes| ("maxRecordBytes", bytes)).into_iter().collect();
        Ok(Self { row_end, window: ReadOptions::new(TextFormat::Csv, Profile::Spark, &limit, "UTC", warnings)? })
    }
}

pub(crate) fn line_separator(given: &Options) -> Result<Option<String>> {
    given.parsed("lineSep", "at least one character", |text| (!text.is_empty()).then(|| text.to_owned()))
}

/// Reads one file.
pub struct Lines {
    window: TextWindow,
    row_end: RowEnd,
}

impl Lines {
    pub fn new(input: &dyn Input, options: &LineOptions) -> Result<Self> {
        Ok(Self { window: TextWindow::open(input, &options.window)?, row_end: options.row_end.clone() })
    }

    /// Nothing at the end of the file.
    pub fn next_batch(&mut self) -> Result<Option<StringArray>> {
        let mut rows = StringBuilder::new();
        while rows.len() < BATCH_ROWS && rows.values_slice().len() < BATCH_TEXT_BYTES {
            let rest = self.window.rest();
            let (length, separator) = match self.find_row_end(rest) {
                Some(found) => found,
                None if !self.window.is_complete() => {
                    self.window.extend()?;
                    continue;
                }
                None if rest.is_empty() => break,
                None => (rest.len(), 0),
            };
            self.window.ensure_within_limit(length)?;
            rows.append_value(&rest[..length]);
            self.window.consume(length + separator);
        }
        Ok((!rows.is_empty()).then(|| rows.finish()))
    }

    /// The lengths of the first row and of its separator.
    fn find_row_end(&self, text: &str) -> Option<(usize, usize)> {
        match &self.row_end {
            RowEnd::EndOfFile => None,
            RowEnd::Separator(separator) => Some((text.find(separator)?, separator.len())),
            RowEnd::LineBreak => {
                let end = memchr::memchr2(b'\n', b'\r', text.as_bytes())?;
                let may_go_on = &text[end..] == "\r" && !self.window.is_complete();
                (!may_go_on).then_some((end, if text[end..].starts_with("\r\n") { 2 } else { 1 }))
            }
        }
    }
}
