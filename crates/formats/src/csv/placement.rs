//! Which column each field of a CSV record goes into.

use siltstone_rules::names::same_name;
use siltstone_rules::{Class, Error, Result};

use super::{CsvLayout, CsvRecord, unnamed};
use crate::columns::{Fault, Findings, Members};
use crate::errors::excerpt;
use crate::options::{Profile, ReadOptions};
use crate::rows::{Record, Rows};
use crate::run::{Fitting, Run};
use crate::shape::NameIndex;
use crate::values::Notation;

pub(crate) struct Placement {
    layout: CsvLayout,
    targets: Vec<Option<usize>>,
    required_width: usize,
    /// The columns that the file lacks.
    absent: Vec<usize>,
}

impl Placement {
    /// A load goes by name, and Spark by position among `all` the columns, of which the members may be only some.
    pub(crate) fn new(
        layout: CsvLayout,
        members: &Members,
        all: Option<&NameIndex>,
        file: &str,
        options: &ReadOptions,
    ) -> Result<Self> {
        let width = members.columns.len();
        let mut is_taken = vec![false; width];
        let mut take =
            |name: &String| members.names.find(name, 0).filter(|at| !std::mem::replace(&mut is_taken[*at], true));
        if options.profile == Profile::Spark {
            check_header(&layout, all.unwrap_or(&members.names), file, options)?;
            let targets: Vec<Option<usize>> = match all {
                Some(all) => all.as_slice().iter().map(&mut take).collect(),
                None => (0..width).map(Some).collect(),
            };
            return Ok(Self { layout, required_width: targets.len(), targets, absent: vec![] });
        }
        let targets = layout.names.iter().map(&mut take).collect();
        let absent = (0..width).filter(|at| !is_taken[*at]).collect();
        Ok(Self { required_width: layout.required_width, layout, targets, absent })
    }

    /// How many fields a regular record has.
    pub(crate) fn width(&self) -> usize {
        self.targets.len()
    }

    /// Passes over a blank row.
    pub(crate) fn push(&self, found: &CsvRecord<'_>, rows: &mut Rows) -> Result<()> {
        if !self.layout.is_blank(found, rows.options()) {
            let problem = CsvLayout::problem(found, self.required_width);
            let record = Record { line: found.line, text: found.text, problem: problem.as_deref() };
            rows.push(record, |members, findings| self.fill(found, members, findings))?;
        }
        Ok(())
    }

    pub(crate) fn push_run(&self, text: &str, run: &Run, rows: &mut Rows) -> Result<Fitting> {
        rows.push_run(text, run, |members, findings| self.fill_run(text, run, members, findings))
    }

    fn fill(&self, record: &CsvRecord<'_>, members: &mut Members, findings: &mut Findings<'_>) {
        let options = findings.options;
        let mut fields = record.fields();
        for position in 0..self.targets.len() {
            let field = fields.next().and_then(|field| self.layout.value(field, options));
            self.fill_field(position, field.as_deref(), members, findings);
        }
        self.absent.iter().for_each(|at| members.columns[*at].push_null());
        for (position, field) in (self.targets.len()..).zip(fields) {
            if options.profile == Profile::Spark || !field.text.trim().is_empty() {
                findings.note_text(&unnamed(position), &field.text, Fault::Surplus);
            }
        }
    }

    fn fill_run(&self, text: &str, run: &Run, members: &mut Members, findings: &mut Findings<'_>) -> Fitting {
        let (options, mut fitting) = (findings.options, Vec::with_capacity(self.targets.len()));
        for (position, target) in self.targets.iter().enumerate() {
            let (mut tokens, notation) = (run.column(position), self.notation(position, options));
            let mut fits = target.is_some_and(|at| !members.columns[at].takes_any_text());
            while let Some((row, token)) = match *target {
                Some(at) => members.columns[at].push_plain(text, &mut tokens, notation, options),
                None if options.profile == Profile::Spark => None,
                None => tokens.find(|(_, token)| !token.is_null()),
            } {
                self.fill_field(position, self.layout.value_at(text, token, options).as_deref(), members, findings);
                findings.place(row, token);
                fits = false;
            }
            fitting.push(fits);
        }
        self.absent.iter().for_each(|at| members.columns[*at].push_nulls(run.records.len()));
        Fitting(fitting)
    }

    fn notation(&self, position: usize, options: &ReadOptions) -> Notation {
        self.layout.notations.get(position).copied().unwrap_or(options.notation)
    }

    fn fill_field(&self, position: usize, field: Option<&str>, members: &mut Members, findings: &mut Findings<'_>) {
        let notation = self.notation(position, findings.options);
        match (self.targets[position], field) {
            (Some(at), Some(field)) => findings.within(
                || members.names.as_slice()[at].clone(),
                |findings| members.columns[at].push_cell(field, notation, findings),
            ),
            (Some(at), None) => members.columns[at].push_null(),
            (None, Some(field)) if findings.options.profile == Profile::Load && !field.trim().is_empty() => {
                findings.note_text(&self.layout.names[position], field, Fault::Unexpected);
            }
            (None, _) => {}
        }
    }
}

/// Spark fills columns by position, whatever a file's header says. That may rename a column, but must not swap two.
fn check_header(layout: &CsvLayout, columns: &NameIndex, file: &str, options: &ReadOptions) -> Result<()> {
    let is_wrong = |(name, column): &(&String, &String)| {
        let is_checked = options.ignores_header.map_or_else(|| columns.find(name, 0).is_some(), |ignores| !ignores);
        layout.has_header && is_checked && !same_name(name, column)
    };
    let Some((name, column)) = layout.names.iter().zip(columns.as_slice()).find(is_wrong) else { return Ok(()) };
    let message = format!("{file}: the header has {} where the schema has {}", excerpt(name), excerpt(column));
    Err(Error::new(Class::FAILED_READ_FILE, message)
        .with_help("COPY INTO matches columns by name; the option enforceSchema=true reads them by position"))
}
