//! What can be wrong with a file or with a record in it, and the words for it.

use std::fmt;
use std::io;

use siltstone_rules::{Class, Error};

use crate::output::escape_controls;

/// How the problem of a value starts that a wider type could hold.
pub(crate) const INEXACT: &str = "does not fit";

/// A record that cannot become a row.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BadRecord {
    pub file: String,
    /// The line on which the record starts; the row's number in a file without lines.
    pub line: u64,
    /// The column and the value at fault, unless it is the record's syntax.
    pub cell: Option<(String, String)>,
    pub problem: String,
    /// The record as it was written.
    pub text: String,
}

impl BadRecord {
    pub(crate) fn unparsed(file: &str, line: u64, problem: &str, text: &str) -> Self {
        Self { file: file.to_owned(), line, cell: None, problem: problem.to_owned(), text: text.to_owned() }
    }

    /// What is wrong, without where.
    pub fn reason(&self) -> String {
        match &self.cell {
            Some((column, value)) => format!("column {}: {} {}", excerpt(column), excerpt(value), self.problem),
            None => format!("{}: {}", self.problem, excerpt(&self.text)),
        }
    }

    pub(crate) fn to_error(&self) -> Error {
        Error::new(Class::MALFORMED_RECORD_IN_PARSING, self.to_string())
    }
}

impl fmt::Display for BadRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.cell.is_some() { "," } else { ":" };
        write!(f, "{}, line {}{separator} {}", self.file, self.line, self.reason())
    }
}

/// The start of a text from a file, fit for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(120) {
        Some((cut, _)) => format!("{}...", escape_controls(&text[..cut])),
        None => escape_controls(text).into_owned(),
    }
}

pub(crate) fn unrecoverable(record: &BadRecord) -> Error {
    record.to_error().with_help("mend the file: after this, nothing shows where the next record starts")
}

pub(crate) fn ambiguous(message: String, help: &str) -> Error {
    Error::new(Class::SILTSTONE_AMBIGUOUS_INPUT, message).with_help(help)
}

pub(crate) fn cannot_read(file: &str, error: io::Error) -> Error {
    use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    if matches!(error.kind(), InvalidData | InvalidInput | UnexpectedEof) {
        return Error::new(Class::FAILED_READ_FILE, format!("{file} is damaged or cut short: {error}"));
    }
    Error::wrap(error).context(format!("cannot read {file}"))
}

pub(crate) fn cannot_write(error: io::Error) -> Error {
    Error::new(Class::SILTSTONE_STORAGE_FAILED, format!("cannot write the output: {error}")).with_source(error)
}

pub(crate) fn undecodable(file: &str, line: u64, encoding: &str) -> Error {
    let message = format!("{file}, line {line}: the bytes are not {encoding} text");
    Error::new(Class::SILTSTONE_UNDECODABLE_TEXT, message).with_help(
        "name the encoding with a source option such as encoding=windows-1252, encoding=windows-1250, \
         encoding=macintosh or encoding=UTF-16LE; a compressed file needs the extension .gz or .zst, or \
         compression=gzip or zstd; save a workbook as CSV, and unpack any other archive",
    )
}

pub(crate) fn record_too_large(file: &str, line: u64, limit: usize) -> Error {
    Error::new(Class::SILTSTONE_RECORD_TOO_LARGE, format!("{file}, line {line}: a record is over {limit} bytes"))
        .with_help("look for a quote or bracket that is never closed, or raise the source option maxRecordBytes")
}

pub(crate) fn too_many_fields(limit: usize) -> Error {
    Error::new(Class::SILTSTONE_TOO_MANY_COLUMNS, format!("the data has more than {limit} different fields"))
        .with_help("if the names are data, declare a MAP column for them; otherwise raise the source option maxColumns")
}
