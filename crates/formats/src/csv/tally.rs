//! Gathers the evidence of each column from a CSV file's records, and hands them on to a draft.

use std::sync::Arc;

use arrow::array::RecordBatch;
use siltstone_rules::{Error, Result};

use super::evidence::Evidence;
use super::{CsvLayout, CsvRecord, CsvRecords, Placement};
use crate::draft::Draft;
use crate::errors::{self, BadRecord};
use crate::options::{BadRecords, Profile, ReadOptions};
use crate::rows;

pub(super) struct Tally {
    pub(super) columns: Vec<Evidence>,
    pub(super) blank_rows: u64,
    pub(super) draft: Draft,
    /// Where the fields go in the draft.
    placement: Option<Arc<Placement>>,
}

pub(super) struct PieceTally {
    pub(super) columns: Vec<Evidence>,
    blank_rows: u64,
    batches: Vec<RecordBatch>,
}

impl Tally {
    pub(super) fn new(layout: &CsvLayout) -> Self {
        let columns = vec![Evidence::default(); layout.names.len()];
        Self { columns, blank_rows: 0, draft: Draft::default(), placement: None }
    }

    pub(super) fn drafting(self, draft: Draft, placement: Option<Arc<Placement>>) -> Self {
        Self { draft, placement, ..self }
    }

    /// A flaw that may change how the whole file is read is left to the reader of the whole file.
    pub(super) fn observe_piece(
        mut self,
        piece: &mut CsvRecords,
        file: &str,
        layout: &CsvLayout,
        options: &ReadOptions,
    ) -> Result<PieceTally> {
        loop {
            while self.observe_run(piece, layout, options) {}
            let Some(record) = piece.next()? else { break };
            if record.problem.is_some() && layout.may_lack_quoting(options) {
                return Err(Error::internal("the file may lack quoting"));
            }
            self.observe(&record, file, layout, options)?;
        }
        Ok(PieceTally { columns: self.columns, blank_rows: self.blank_rows, batches: self.draft.into_piece() })
    }

    pub(super) fn merge(&mut self, later: PieceTally) {
        self.columns.iter_mut().zip(later.columns).for_each(|(column, later)| column.merge(later));
        self.blank_rows += later.blank_rows;
        self.draft.append(later.batches);
    }

    /// Takes the regular records that come next. Returns whether there were any.
    pub(super) fn observe_run(&mut self, records: &mut CsvRecords, layout: &CsvLayout, options: &ReadOptions) -> bool {
        let Some((text, run)) = records.next_run(self.columns.len(), self.draft.room(), options) else { return false };
        let push = |placement: &Arc<Placement>| self.draft.add(|rows| placement.push_run(text, run, rows));
        let fitting = self.placement.as_ref().and_then(push).unwrap_or_default();
        for (position, column) in self.columns.iter_mut().enumerate() {
            if column.is_settled(options) || fitting.has(position) {
                continue;
            }
            let mut tokens = run.column(position);
            while let Some((row, token)) = column.observe_plain(text, &mut tokens, options) {
                if let Some(value) = layout.value_at(text, token, options) {
                    column.observe(&value, run.records[row].line, options);
                }
                if column.is_settled(options) {
                    break;
                }
            }
        }
        true
    }

    pub(super) fn observe(
        &mut self,
        record: &CsvRecord<'_>,
        file: &str,
        layout: &CsvLayout,
        options: &ReadOptions,
    ) -> Result<()> {
        if layout.is_blank(record, options) {
            self.blank_rows += 1;
            return Ok(());
        }
        if let Some(placement) = &self.placement {
            self.draft.add(|rows| placement.push(record, rows));
        }
        let (is_load, width) = (options.profile == Profile::Load, layout.required_width);
        if layout.may_lack_quoting(options) && could_be_rows(record, &layout.dialect.separator, width) {
            return Err(errors::ambiguous(
                format!(
                    "{file}, line {}: a quote could be plain text, or make one value of the next rows",
                    record.line
                ),
                "set the source option quote= (nothing) if quotes are plain characters, or quote=\" if they enclose values",
            ));
        }
        match CsvLayout::problem(record, width).filter(|_| is_load) {
            Some(problem) if options.bad_records == BadRecords::Fail => {
                return Err(rows::refusal(&BadRecord::unparsed(file, record.line, &problem, record.text), options));
            }
            Some(_) => return Ok(()),
            // A record that is too long may have its values in the wrong columns.
            None if is_load && record.fields().skip(self.columns.len()).any(|field| !field.text.trim().is_empty()) => {
                return Ok(());
            }
            None => {}
        }
        for (column, field) in self.columns.iter_mut().zip(record.fields()) {
            if let Some(text) = layout.value(field, options).filter(|_| !column.is_settled(options)) {
                column.observe(&text, record.line, options);
            }
        }
        Ok(())
    }
}

/// Whether a record of several lines starts with a whole row and holds another, if quotes mean nothing.
fn could_be_rows(record: &CsvRecord<'_>, separator: &str, width: usize) -> bool {
    let mut are_rows = record.text.split(['\r', '\n']).map(|line| line.split(separator).count() >= width);
    record.text.contains('"') && are_rows.next() == Some(true) && are_rows.any(|is_row| is_row)
}
