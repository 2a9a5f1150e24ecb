//! The second pass over a file: its records, parsed by a schema, as batches.

use std::sync::Arc;

use siltstone_rules::names::same_name;
use siltstone_rules::{Class, Error, Result, StructType};

use crate::columns::{Fault, Findings, Members};
use crate::csv::{CsvLayout, CsvRecord, CsvRecords, unnamed};
use crate::errors::excerpt;
use crate::json::JsonRecords;
use crate::options::{Profile, ReadOptions, TextFormat};
use crate::rows::{Decoded, Record, Rows};
use crate::shape::NameIndex;
use crate::text::TextWindow;
use crate::{Input, Layout};

const BATCH_ROWS: usize = 8192;
const BATCH_TEXT_BYTES: usize = 8 << 20;
/// A missing field takes room too, so a batch of very wide rows is shorter.
const BATCH_CELLS: usize = 2 << 20;

/// Reads one file. It ends after its first error.
pub struct Reader {
    source: Option<Records>,
    rows: Rows,
    batch_rows: usize,
    options: Arc<ReadOptions>,
}

enum Records {
    Json(JsonRecords),
    Csv(CsvRecords, Placement),
}

impl Reader {
    pub fn new(input: &dyn Input, layout: &Layout, schema: &StructType, options: Arc<ReadOptions>) -> Result<Self> {
        let mut rows = Rows::new(input.name(), schema, options.clone())?;
        let window = TextWindow::open(input, &options)?;
        layout.dated.iter().for_each(|seen| rows.members.settle_dates(seen, seen.date_orders()));
        let source = match options.format {
            TextFormat::Json => Records::Json(JsonRecords::new(window, &options)),
            TextFormat::Csv => {
                let (layout, records) = match &layout.csv {
                    Some(layout) => (layout.clone(), layout.rows(window)?),
                    None => CsvLayout::read(window, &options, None)?,
                };
                Records::Csv(records, Placement::new(layout, &rows.members, input.name(), &options)?)
            }
        };
        let batch_rows = (BATCH_CELLS / schema.all_fields().len().max(1)).clamp(1, BATCH_ROWS);
        Ok(Self { source: Some(source), rows, batch_rows, options })
    }

    fn read_batch(&mut self) -> Result<Option<Decoded>> {
        let Some(mut source) = self.source.take() else { return Ok(None) };
        let mut has_more = true;
        while has_more && self.rows.len() < self.batch_rows && self.rows.text_bytes < BATCH_TEXT_BYTES {
            has_more = source.read_record(&mut self.rows, &self.options)?;
        }
        let decoded = (self.rows.len() > 0).then(|| self.rows.take()).transpose()?;
        self.source = has_more.then_some(source);
        Ok(decoded)
    }
}

impl Iterator for Reader {
    type Item = Result<Decoded>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_batch().transpose()
    }
}

impl Records {
    /// Returns whether there was a record.
    fn read_record(&mut self, rows: &mut Rows, options: &ReadOptions) -> Result<bool> {
        match self {
            Self::Json(records) => {
                let Some(found) = records.next()? else { return Ok(false) };
                let record = Record {
                    line: found.line,
                    text: found.text,
                    problem: found.object.as_ref().err().map(String::as_str),
                };
                rows.push(record, |members, findings| match &found.object {
                    Ok(object) => members.push_object(*object, findings),
                    Err(_) => members.push_nulls(),
                })?;
            }
            Self::Csv(records, placement) => {
                let Some(found) = records.next()? else { return Ok(false) };
                if placement.layout.is_blank(&found, options) {
                    return Ok(true);
                }
                let problem = CsvLayout::problem(&found, placement.required_width);
                let record = Record { line: found.line, text: found.text, problem: problem.as_deref() };
                rows.push(record, |members, findings| placement.fill(&found, members, findings))?;
            }
        }
        Ok(true)
    }
}

/// Which column each field of a CSV record goes into.
struct Placement {
    layout: CsvLayout,
    targets: Vec<Option<usize>>,
    required_width: usize,
    /// The columns that the file lacks.
    absent: Vec<usize>,
}

impl Placement {
    /// A load goes by name, and Spark by position.
    fn new(layout: CsvLayout, members: &Members, file: &str, options: &ReadOptions) -> Result<Self> {
        let width = members.columns.len();
        if options.profile == Profile::Spark {
            check_header(&layout, &members.names, file, options)?;
            return Ok(Self { layout, targets: (0..width).map(Some).collect(), required_width: width, absent: vec![] });
        }
        let mut is_taken = vec![false; width];
        let mut take =
            |name: &String| members.names.find(name, 0).filter(|at| !std::mem::replace(&mut is_taken[*at], true));
        let targets = layout.names.iter().map(&mut take).collect();
        let absent = (0..width).filter(|at| !is_taken[*at]).collect();
        Ok(Self { required_width: layout.required_width, layout, targets, absent })
    }

    fn fill(&self, record: &CsvRecord<'_>, members: &mut Members, findings: &mut Findings<'_>) {
        let options = findings.options;
        let mut fields = record.fields();
        for (position, target) in self.targets.iter().enumerate() {
            let field = fields.next().and_then(|field| self.layout.value(field, options));
            let notation = self.layout.notations.get(position).copied().unwrap_or(options.notation);
            match (*target, field) {
                (Some(at), Some(field)) => findings.within(
                    || members.names.as_slice()[at].clone(),
                    |findings| members.columns[at].push_cell(&field, notation, findings),
                ),
                (Some(at), None) => members.columns[at].push_null(),
                (None, Some(field)) if !field.trim().is_empty() => {
                    findings.note_text(&self.layout.names[position], &field, Fault::Unexpected);
                }
                (None, _) => {}
            }
        }
        self.absent.iter().for_each(|at| members.columns[*at].push_null());
        for (position, field) in (self.targets.len()..).zip(fields) {
            if options.profile == Profile::Spark || !field.text.trim().is_empty() {
                findings.note_text(&unnamed(position), &field.text, Fault::Surplus);
            }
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
