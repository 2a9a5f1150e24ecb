//! How one CSV file is laid out: its dialect, where its rows start, and what its columns are called.

use std::borrow::Cow;
use std::collections::HashMap;

use siltstone_rules::names::fold;
use siltstone_rules::{Class, Error, Result, StructType};

use super::detect::{Detected, detect};
use super::fields::{Dialect, Field};
use super::{CsvRecord, CsvRecords};
use crate::errors::{self, BadRecord, excerpt};
use crate::options::{Profile, ReadOptions};
use crate::run::{Form, Token};
use crate::text::TextWindow;
use crate::values::Notation;

#[derive(Clone, Debug)]
pub(crate) struct CsvLayout {
    pub(super) dialect: Dialect,
    first_line: u64,
    pub(crate) has_header: bool,
    quoted_empty_is_null: bool,
    pub(crate) names: Vec<String>,
    /// The columns up to the last one that has a name. Spreadsheets add empty ones on the right.
    pub(crate) required_width: usize,
    pub(crate) notations: Vec<Notation>,
}

impl CsvLayout {
    /// Reads the top of the file, and returns its records from the first row on.
    pub(crate) fn read(
        mut window: TextWindow,
        options: &ReadOptions,
        table: Option<&StructType>,
    ) -> Result<(Self, CsvRecords)> {
        let (csv, is_load) = (&options.csv, options.profile == Profile::Load);
        let dialect = Dialect {
            separator: csv.separator.clone().unwrap_or_else(|| ",".to_owned()),
            quote: csv.quote.unwrap_or(Some(b'"')),
            escape: csv.escape,
            comment: csv.comment,
            multi_line: options.multi_line,
            line_end: csv.line_end,
            has_empty_records: is_load,
            trim_start: csv.trim_start.unwrap_or(false),
            trim_end: csv.trim_end.unwrap_or(false),
        };
        let Detected { dialect, first_line, quotes_all } = match options.profile {
            Profile::Load => detect(&mut window, dialect, options, table)?,
            Profile::Spark => Detected { dialect, first_line: csv.skip_rows.unwrap_or(0) + 1, quotes_all: true },
        };
        let mut layout = Self {
            dialect,
            first_line,
            has_header: csv.header.unwrap_or(is_load),
            quoted_empty_is_null: quotes_all && csv.null_value.is_none(),
            names: Vec::new(),
            required_width: 0,
            notations: Vec::new(),
        };
        let file = window.name().to_owned();
        let mut records = CsvRecords::new(window, layout.dialect.clone(), first_line)?;
        if let Some(first) = records.next()? {
            layout.name_columns(&first, &file, options, table)?;
        }
        if !layout.has_header {
            records.repeat();
        }
        Ok((layout, records))
    }

    /// The records of the file that this layout was read from, from the first row on.
    pub(crate) fn rows(&self, window: TextWindow) -> Result<CsvRecords> {
        let mut records = CsvRecords::new(window, self.dialect.clone(), self.first_line)?;
        if self.has_header {
            records.next()?;
        }
        Ok(records)
    }

    /// Nothing for NULL.
    pub(crate) fn value<'a>(&self, field: Field<'a>, options: &'a ReadOptions) -> Option<Cow<'a, str>> {
        let is_null = |text: &str| options.csv.null_value.as_deref() == Some(text);
        match (field.text.as_ref(), &options.csv.empty_value) {
            ("", Some(empty)) if field.quoted => (!is_null(empty)).then(|| empty.into()),
            ("", _) => (field.quoted && !self.quoted_empty_is_null).then_some(field.text),
            (text, _) => (!is_null(text)).then_some(field.text),
        }
    }

    /// The same for a token of a run.
    pub(super) fn value_at<'a>(&self, text: &'a str, token: Token, options: &'a ReadOptions) -> Option<Cow<'a, str>> {
        let content = &text[token.range()];
        match token.form {
            Form::Cell => Some(content.into()),
            Form::Quoted => self.value(Field { text: self.dialect.unescape(content).into(), quoted: true }, options),
            _ => None,
        }
    }

    /// Many programs write tabs and pipes without any quoting.
    pub(super) fn may_lack_quoting(&self, options: &ReadOptions) -> bool {
        let is_open = options.profile == Profile::Load && options.csv.quote.is_none();
        is_open && ["\t", "|"].contains(&self.dialect.separator.as_str())
    }

    /// Whether a record is an empty line, or nothing but separators, as a spreadsheet saves an empty row.
    pub(crate) fn is_blank(&self, record: &CsvRecord<'_>, options: &ReadOptions) -> bool {
        let is_empty = |field: Field<'_>| field.text.trim().is_empty() && (!field.quoted || self.quoted_empty_is_null);
        options.csv.skips_blank_rows && record.fields().all(is_empty)
    }

    /// What keeps a record from being a row of `width` fields. Fields beyond those are for the caller to judge.
    pub(crate) fn problem(record: &CsvRecord<'_>, width: usize) -> Option<String> {
        let count = record.fields().len();
        let too_few = || {
            (count < width && !record.text.trim().is_empty())
                .then(|| format!("the record has {count} of {width} fields"))
        };
        record.problem.map(str::to_owned).or_else(too_few)
    }

    fn name_columns(
        &mut self,
        first: &CsvRecord<'_>,
        file: &str,
        options: &ReadOptions,
        table: Option<&StructType>,
    ) -> Result<()> {
        let is_load = options.profile == Profile::Load;
        if first.fields().len() > options.max_columns {
            return Err(errors::too_many_fields(options.max_columns).context(file));
        }
        if let Some(problem) = first.problem.filter(|_| is_load && self.has_header) {
            return Err(errors::unrecoverable(&BadRecord::unparsed(file, first.line, problem, first.text)));
        }
        let table = table.filter(|_| options.unselected.is_none());
        let name = |(position, field): (usize, Field<'_>)| match (self.has_header, is_load) {
            (true, true) => field.text.trim().to_owned(),
            (true, false) => field.text.into_owned(),
            (false, _) => table.and_then(|table| table.fields.get(position)).map_or(String::new(), |f| f.name.clone()),
        };
        let given: Vec<String> = first.fields().enumerate().map(name).collect();
        let last_named = given.iter().rposition(|name| !name.is_empty()).filter(|_| is_load && self.has_header);
        self.required_width = last_named.map_or(given.len(), |last| last + 1);
        let mut uses = HashMap::<String, usize>::new();
        given.iter().for_each(|name| *uses.entry(fold(name)).or_default() += 1);
        for (position, name) in given.into_iter().enumerate() {
            self.names.push(match uses.get(&fold(&name)) {
                _ if name.is_empty() => unnamed(position),
                Some(1) => name,
                _ if is_load => return Err(repeated_name(file, first.line, &name)),
                _ => format!("{name}{position}"),
            });
        }
        Ok(())
    }
}

/// Spark's name for a column that has none.
pub(crate) fn unnamed(position: usize) -> String {
    format!("_c{position}")
}

fn repeated_name(file: &str, line: u64, name: &str) -> Error {
    Error::new(Class::COLUMN_ALREADY_EXISTS, format!("{file}, line {line}: two columns are called {}", excerpt(name)))
        .with_help("rename one of them; names that differ only in letter case are the same name")
}
