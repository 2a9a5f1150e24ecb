//! Collects records into batches, and applies the policy for those that do not fit: fail, rescue, drop or set aside.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{BooleanArray, RecordBatch, RecordBatchOptions, StringBuilder};
use arrow::compute::filter_record_batch;
use arrow::datatypes::SchemaRef;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_rules::{Class, DataType, Error, Result, StructType};

use crate::columns::{Fault, Findings, Members, Misfit};
use crate::errors::{self, BadRecord};
use crate::json::{JsonRecord, JsonRun};
use crate::options::{BadRecords, Profile, ReadOptions, TextFormat};
use crate::output::push_json_string;
use crate::run::{Fitting, Run};

pub(crate) const BATCH_ROWS: usize = 8192;
pub(crate) const BATCH_TEXT_BYTES: usize = 8 << 20;
/// A missing field takes room too, so a batch of very wide rows is shorter.
const BATCH_CELLS: usize = 2 << 20;
/// The key under which rescued values name their file, as in Databricks.
const FILE_KEY: &str = "_file_path";

/// Some rows of one file.
pub struct Decoded {
    pub batch: RecordBatch,
    /// The line on which each row starts.
    pub lines: Vec<u64>,
    /// The bad records between the rows, under [`BadRecords::SetAside`].
    pub rejected: Vec<BadRecord>,
}

/// A record's place and text, and what is wrong with its syntax.
pub(crate) struct Record<'a> {
    pub(crate) line: u64,
    pub(crate) text: &'a str,
    pub(crate) problem: Option<&'a str>,
}

/// A column that holds what is said about a record, not a field of it.
struct Remarks {
    position: usize,
    texts: StringBuilder,
}

pub(crate) struct Rows {
    file: String,
    options: Arc<ReadOptions>,
    schema: SchemaRef,
    /// The columns that come from the records' fields.
    pub(crate) members: Members,
    rescued: Option<Remarks>,
    corrupt: Option<Remarks>,
    /// Each appended row's line, or `None` if it is to be left out.
    lines: Vec<Option<u64>>,
    rejected: Vec<BadRecord>,
    text_bytes: usize,
    /// How much text the batch will probably have.
    expected_bytes: usize,
    batch_rows: usize,
    has_warned: bool,
}

impl Rows {
    pub(crate) fn new(file: &str, schema: &StructType, options: Arc<ReadOptions>) -> Result<Self> {
        let schema = schema.as_nullable();
        // To Spark it is no field of the records in any mode.
        let corrupt_column = (options.profile == Profile::Spark).then_some(&options.corrupt_column);
        let (rescued, corrupt) =
            (remarks(&schema, options.rescued_column.as_ref())?, remarks(&schema, corrupt_column)?);
        let is_data = |at: &usize| [&rescued, &corrupt].into_iter().flatten().all(|remarks| remarks.position != *at);
        let data = StructType::new((0..schema.fields.len()).filter(is_data).map(|at| schema.fields[at].clone()));
        Ok(Self {
            file: file.to_owned(),
            schema: to_arrow_schema(&schema),
            members: Members::new(&data)?,
            options,
            rescued,
            corrupt,
            lines: Vec::new(),
            rejected: Vec::new(),
            text_bytes: 0,
            expected_bytes: 0,
            batch_rows: (BATCH_CELLS / schema.all_fields().len().max(1)).clamp(1, BATCH_ROWS),
            has_warned: false,
        })
    }

    /// How many records have been pushed since the last batch.
    pub(crate) fn len(&self) -> usize {
        self.lines.len()
    }

    /// How many more records the batch takes.
    pub(crate) fn room(&self) -> usize {
        if self.text_bytes < BATCH_TEXT_BYTES { self.batch_rows.saturating_sub(self.len()) } else { 0 }
    }

    /// Says how much text is to come, so that the columns need not grow in steps.
    pub(crate) fn anticipate(&mut self, text_bytes: usize) {
        self.expected_bytes = text_bytes.min(BATCH_TEXT_BYTES);
    }

    pub(crate) fn options(&self) -> &ReadOptions {
        &self.options
    }

    /// Takes one record, and says whether it is kept. `fill` appends exactly one value to each column.
    pub(crate) fn push(
        &mut self,
        record: Record<'_>,
        fill: impl FnOnce(&mut Members, &mut Findings<'_>),
    ) -> Result<bool> {
        let mut findings = Findings::new(&self.options);
        fill(&mut self.members, &mut findings);
        let misfits = findings.misfits;
        self.admit(record, misfits)
    }

    pub(crate) fn push_json(&mut self, found: &JsonRecord<'_>) -> Result<bool> {
        let problem = found.object.as_ref().err().map(String::as_str);
        self.push(Record { line: found.line, text: found.text, problem }, |members, findings| match &found.object {
            Ok(object) => members.push_object(*object, findings),
            Err(_) => members.push_nulls(),
        })
    }

    pub(crate) fn push_objects(&mut self, found: &JsonRun<'_>) -> Result<Fitting> {
        self.push_run(found.text, found.run, |members, findings| members.push_objects(found, findings))
    }

    /// Takes a run of records. `fill` appends one value for each to each column, and places its misfits.
    pub(crate) fn push_run(
        &mut self,
        text: &str,
        run: &Run,
        fill: impl FnOnce(&mut Members, &mut Findings<'_>) -> Fitting,
    ) -> Result<Fitting> {
        let mut findings = Findings::new(&self.options);
        let fitting = fill(&mut self.members, &mut findings);
        let mut misfits: Vec<_> = findings.places.into_iter().zip(findings.misfits).collect();
        self.reserve(self.len() + run.records.len(), self.text_bytes + text.len())?;
        if misfits.is_empty() {
            let remarks = self.rescued.iter_mut().chain(&mut self.corrupt);
            remarks.for_each(|remarks| remarks.texts.append_nulls(run.records.len()));
            self.lines.extend(run.records.iter().map(|record| Some(record.line)));
            self.text_bytes += text.len();
            return Ok(fitting);
        }
        misfits.sort_by_key(|(place, _)| *place);
        let mut misfits = misfits.into_iter().peekable();
        for (row, record) in run.records.iter().enumerate() {
            let own = std::iter::from_fn(|| misfits.next_if(|(place, _)| place.0 == row)).map(|(_, misfit)| misfit);
            self.admit(Record { line: record.line, text: &text[record.text.clone()], problem: None }, own.collect())?;
        }
        Ok(fitting)
    }

    /// Sizes the columns once for each batch, by its first rows and their text.
    fn reserve(&mut self, rows: usize, text_bytes: usize) -> Result<()> {
        let by_text = std::mem::take(&mut self.expected_bytes) as f64 / text_bytes as f64;
        // The first rows of a file are often a little longer or shorter than the others.
        let growth = (by_text * 1.05).min(self.batch_rows as f64 / rows as f64);
        if growth > 2.0 { self.members.reserve(growth).map_err(Error::wrap) } else { Ok(()) }
    }

    /// Settles what becomes of a record whose values have been appended.
    fn admit(&mut self, record: Record<'_>, mut misfits: Vec<Misfit>) -> Result<bool> {
        misfits.retain(|misfit| !self.options.is_unselected(&misfit.path));
        self.text_bytes += record.text.len();
        let bad = self.judge(&record, &misfits)?;
        if let Some(rescued) = &mut self.rescued {
            rescued.texts.append_option((!misfits.is_empty()).then(|| rescued_json(&misfits, &self.file)));
        }
        if let Some(corrupt) = &mut self.corrupt {
            corrupt.texts.append_option(bad.as_ref().map(|_| record.text));
        }
        let is_kept = bad.is_none() || self.options.bad_records == BadRecords::Null;
        self.lines.push(is_kept.then_some(record.line));
        bad.map_or(Ok(()), |bad| self.apply_policy(bad)).map(|()| is_kept)
    }

    pub(crate) fn take(&mut self) -> Result<Decoded> {
        let mut columns = self.members.finish().map_err(Error::wrap)?;
        let mut remarks: Vec<&mut Remarks> = self.rescued.iter_mut().chain(&mut self.corrupt).collect();
        remarks.sort_by_key(|remarks| remarks.position);
        for remarks in remarks {
            columns.insert(remarks.position, Arc::new(remarks.texts.finish()));
        }
        let lines = std::mem::take(&mut self.lines);
        let options = RecordBatchOptions::new().with_row_count(Some(lines.len()));
        let mut batch =
            RecordBatch::try_new_with_options(self.schema.clone(), columns, &options).map_err(Error::wrap)?;
        if lines.contains(&None) {
            let kept: BooleanArray = lines.iter().map(|line| Some(line.is_some())).collect();
            batch = filter_record_batch(&batch, &kept).map_err(Error::wrap)?;
        }
        let text_bytes = std::mem::take(&mut self.text_bytes);
        self.anticipate(if lines.len() == self.batch_rows || text_bytes >= BATCH_TEXT_BYTES { text_bytes } else { 0 });
        Ok(Decoded {
            batch,
            lines: lines.into_iter().flatten().collect(),
            rejected: std::mem::take(&mut self.rejected),
        })
    }

    /// The record as a bad one, unless it fits or its misfits are rescued.
    fn judge(&self, record: &Record<'_>, misfits: &[Misfit]) -> Result<Option<BadRecord>> {
        let bad = |problem| BadRecord::unparsed(&self.file, record.line, problem, record.text);
        if let Some(problem) = record.problem {
            return Ok(Some(bad(problem)));
        }
        let bad_cell = |misfit: &Misfit| BadRecord {
            cell: Some((misfit.path.clone(), misfit.json.clone())),
            ..BadRecord::unparsed(&self.file, record.line, &misfit.fault.describe(), record.text)
        };
        for misfit in misfits {
            if let Fault::Ambiguous(ambiguity, _) = misfit.fault {
                return Err(errors::ambiguous(bad_cell(misfit).to_string(), ambiguity.help));
            }
        }
        let surplus = misfits.iter().find(|misfit| matches!(misfit.fault, Fault::Surplus));
        Ok(surplus.or(misfits.first()).filter(|_| self.rescued.is_none()).map(bad_cell))
    }

    fn apply_policy(&mut self, bad: BadRecord) -> Result<()> {
        let outcome = match self.options.bad_records {
            BadRecords::Fail => return Err(refusal(&bad, &self.options)),
            BadRecords::SetAside => {
                self.rejected.push(bad);
                return Ok(());
            }
            BadRecords::Drop => "malformed records are dropped",
            BadRecords::Null => "what is malformed is read as NULL (mode=FAILFAST refuses it)",
        };
        self.warn_once(|file| format!("{file}, first on line {}: {outcome}: {}", bad.line, bad.reason()));
        Ok(())
    }

    /// `message` is given the file's name.
    pub(crate) fn warn_once(&mut self, message: impl FnOnce(&str) -> String) {
        if !std::mem::replace(&mut self.has_warned, true) {
            self.options.warnings.warn(message(&self.file));
        }
    }
}

/// The error for a bad record that no policy takes.
pub(crate) fn refusal(bad: &BadRecord, options: &ReadOptions) -> Error {
    bad.to_error().with_help(match (options.profile, &bad.cell) {
        (Profile::Spark, _) => "mend the record, or read past it with mode=PERMISSIVE or mode=DROPMALFORMED",
        (Profile::Load, _) if options.csv.header == Some(false) && bad.line <= 2 => {
            "with header=false every line is a row, and its values go to the columns by position: set header=true if \
             the first line has names, or skipRows=N for a title; quarantineTable=NAME sets bad records aside"
        }
        (Profile::Load, None) => "mend the record, or set such records aside with the option quarantineTable=NAME",
        (Profile::Load, Some(_)) if bad.problem.starts_with(errors::INEXACT) => {
            "change the column's type: ALTER TABLE ... ALTER COLUMN ... TYPE widens it, as from BIGINT to DECIMAL(22,2), \
             and CREATE OR REPLACE TABLE ... AS SELECT with a CAST gives it any other; or keep such values with the \
             option rescuedDataColumn=_rescued, or set their records aside with quarantineTable=NAME"
        }
        (Profile::Load, Some(_)) if options.format == TextFormat::Json => {
            "keep such values with the option rescuedDataColumn=_rescued, or set their records aside with \
             quarantineTable=NAME; the source option dateFormat says how dates are spelt"
        }
        (Profile::Load, Some(_)) => {
            "keep such values with the option rescuedDataColumn=_rescued, or set their records aside with \
             quarantineTable=NAME; the source options dateFormat, decimalSeparator and nullValue say how values are spelt"
        }
    })
}

fn remarks(schema: &StructType, name: Option<&String>) -> Result<Option<Remarks>> {
    let Some(position) = name.and_then(|name| schema.index_of(name)) else { return Ok(None) };
    let field = &schema.fields[position];
    if field.data_type != DataType::String {
        let message = format!("the column {} takes text, so it must be STRING, not {}", field.name, field.data_type);
        return Err(Error::new(Class::INVALID_CORRUPT_RECORD_TYPE, message));
    }
    Ok(Some(Remarks { position, texts: StringBuilder::new() }))
}

fn rescued_json(misfits: &[Misfit], file: &str) -> String {
    let mut json = String::from("{");
    let mut keys = HashSet::from([FILE_KEY.to_owned()]);
    for (position, misfit) in misfits.iter().enumerate() {
        // A reader of JSON keeps only one of two values with the same key.
        let is_first = keys.insert(misfit.path.clone());
        push_json_string(
            &if is_first { misfit.path.clone() } else { format!("{}#{position}", misfit.path) },
            &mut json,
        );
        json.extend([":", &misfit.json, ","]);
    }
    push_json_string(FILE_KEY, &mut json);
    json.push(':');
    push_json_string(file, &mut json);
    json + "}"
}
