//! What goes to standard output: rows and reports, as a table, as CSV or as JSON.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, StringArray};
use arrow::datatypes::SchemaRef;
use comfy_table::{CellAlignment, ContentArrangement, Table};
use futures::TryStreamExt;
use serde::Serialize;
use serde_json::Value;
use siltstone::{DataFrame, Error, Result};
use siltstone_formats::output::{escape_controls, terminal_cells, write_csv, write_csv_header, write_json_lines};

use crate::args::Format;
use crate::messages::{self, Progress};
use crate::summaries::fitted;

/// A table's widths come from its rows, so a long result is printed as several, each of about this many rows.
const ROWS_IN_TABLE: usize = 10_000;
/// Rather than wrap its columns to less than this, a table is printed with one value to a line.
const NARROWEST_COLUMN: u16 = 12;
/// comfy-table's notation for: no frame, a rule below the header, and a space between columns.
const BORDERS: &str = "     -             ";

/// Whether anyone still reads the output. A closed pipe is no error: `siltstone show t | head` is ordinary use.
#[derive(PartialEq, Eq)]
pub enum OutputReader {
    Reading,
    Gone,
}

pub fn print(bytes: &[u8]) -> Result<OutputReader> {
    Progress::clear();
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Ok(()) => Ok(OutputReader::Reading),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(OutputReader::Gone),
        Err(error) => Err(Error::wrap(error).context("cannot write the output")),
    }
}

/// CSV and JSON are exact in a file or a pipe. On a terminal, their control characters are escaped.
fn print_data(write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<OutputReader> {
    let mut bytes = Vec::new();
    write(&mut bytes)?;
    if io::stdout().is_terminal() && !bytes.is_empty() {
        bytes = (messages::escaped(&String::from_utf8_lossy(&bytes)) + "\n").into_bytes();
    }
    print(&bytes)
}

/// Text for people, with its diff lines coloured on a terminal.
pub fn print_text(text: &str) -> Result<()> {
    let plain = anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never;
    let text = if plain { messages::escaped(text) } else { messages::coloured(text) };
    print((text + "\n").as_bytes()).map(drop)
}

/// Reports as their text, or one to a line as JSON or CSV.
pub fn print_reports<T: Display + Serialize>(reports: &[T], format: Format) -> Result<()> {
    let objects = reports.iter().map(|report| serde_json::to_value(report).map_err(Error::wrap));
    let objects = objects.collect::<Result<Vec<_>>>()?;
    match format {
        Format::Table => reports.iter().try_for_each(|report| print_text(&report.to_string())),
        Format::Json => {
            let lines = |out: &mut Vec<u8>| objects.iter().try_for_each(|object| writeln!(out, "{object}"));
            print_data(|out| lines(out).map_err(Error::wrap)).map(drop)
        }
        Format::Csv => print_objects_as_csv(&objects),
    }
}

fn print_objects_as_csv(objects: &[Value]) -> Result<()> {
    let Some(Value::Object(first)) = objects.first() else { return Ok(()) };
    let cell = |value: &Value| match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    };
    let column = |key: &str| Arc::new(objects.iter().map(|object| cell(&object[key])).collect::<StringArray>());
    let batch = RecordBatch::try_from_iter(first.keys().map(|key| (key, column(key) as ArrayRef)));
    let batch = batch.map_err(Error::wrap)?;
    print_data(|out| write_csv_header(&batch.schema(), out).and_then(|()| write_csv(&batch, out))).map(drop)
}

/// Prints rows as they are computed, and returns how many there were.
pub async fn print_rows(frame: &DataFrame, format: Format) -> Result<usize> {
    let mut printer = RowPrinter::new(format);
    printer.print(frame).await?;
    if format == Format::Table && printer.rows == 0 {
        Page::new(&frame.arrow_schema()).print()?;
    }
    Ok(printer.rows)
}

/// Prints DataFrames of the same columns as one result.
pub struct RowPrinter {
    format: Format,
    has_begun: bool,
    rows: usize,
}

impl RowPrinter {
    pub fn new(format: Format) -> Self {
        Self { format, has_begun: false, rows: 0 }
    }

    pub async fn print(&mut self, frame: &DataFrame) -> Result<OutputReader> {
        let schema = frame.arrow_schema();
        let mut stream = frame.stream().await?;
        // The first batch is awaited before the header, so that a query that fails at once prints nothing.
        let mut next = stream.try_next().await?;
        if self.format == Format::Csv && !self.has_begun {
            print_data(|out| write_csv_header(&schema, out))?;
        }
        self.has_begun = true;
        let mut page = Page::new(&schema);
        while let Some(batch) = next {
            let batch = frame.printable(batch)?;
            self.rows += batch.num_rows();
            let reader = match self.format {
                Format::Csv => print_data(|out| write_csv(&batch, out))?,
                Format::Json => print_data(|out| write_json_lines(&batch, out))?,
                Format::Table => page.add(&batch)?,
            };
            if reader == OutputReader::Gone {
                return Ok(reader);
            }
            next = stream.try_next().await?;
        }
        if page.rows.is_empty() { Ok(OutputReader::Reading) } else { page.print() }
    }
}

/// The values of a string column, without its NULLs.
pub async fn text_column(frame: &DataFrame, name: &str) -> Result<Vec<String>> {
    let batches = frame.collect().await?;
    let columns = batches.iter().filter_map(|batch| batch.column_by_name(name)?.as_string_opt::<i32>());
    Ok(columns.flatten().flatten().map(str::to_owned).collect())
}

struct Page {
    schema: SchemaRef,
    rows: Vec<Vec<String>>,
}

impl Page {
    fn new(schema: &SchemaRef) -> Self {
        Self { schema: schema.clone(), rows: Vec::new() }
    }

    fn add(&mut self, batch: &RecordBatch) -> Result<OutputReader> {
        let columns = batch.columns().iter().map(|column| terminal_cells(column)).collect::<Result<Vec<_>>>()?;
        self.rows.extend((0..batch.num_rows()).map(|row| columns.iter().map(|cells| cells[row].clone()).collect()));
        if self.rows.len() < ROWS_IN_TABLE { Ok(OutputReader::Reading) } else { self.print() }
    }

    fn print(&mut self) -> Result<OutputReader> {
        let fields = self.schema.fields();
        let mut table = plain_table();
        // A terminal that was never given a size reports a width of 0.
        let window = table.width().filter(|width| *width > 0);
        let names: Vec<String> = fields.iter().map(|field| escape_controls(field.name()).into_owned()).collect();
        let rows = std::mem::take(&mut self.rows);
        table.set_header(&names).add_rows(&rows);
        if let Some(window) = window {
            let widths = table.column_max_content_widths();
            let least: usize = widths.into_iter().map(|width| usize::from(width.min(NARROWEST_COLUMN)) + 1).sum();
            if least > usize::from(window) {
                return print_vertically(&names, rows);
            }
            table.set_content_arrangement(ContentArrangement::Dynamic);
        }
        for (column, _) in table.column_iter_mut().zip(fields).filter(|(_, field)| field.data_type().is_numeric()) {
            column.set_cell_alignment(CellAlignment::Right);
        }
        print_table(table)
    }
}

/// An empty line parts the rows. Without any, it lists the columns.
fn print_vertically(names: &[String], rows: Vec<Vec<String>>) -> Result<OutputReader> {
    let rows = if rows.is_empty() { vec![vec![String::new(); names.len()]] } else { rows };
    let lines = rows.into_iter().flat_map(|row| {
        let values = names.iter().zip(row).map(|(name, value)| vec![name.clone(), value]);
        std::iter::once(vec![String::new(); 2]).chain(values)
    });
    print_table(fitted(&["name", "value"], lines.skip(1)))
}

pub fn plain_table() -> Table {
    let mut table = Table::new();
    table.load_preset(BORDERS);
    table
}

pub fn print_table(mut table: Table) -> Result<OutputReader> {
    for column in table.column_iter_mut() {
        column.set_padding((0, 1));
    }
    let lines = table.lines().map(|line| line.strip_prefix(' ').unwrap_or(&line).trim_end().to_owned() + "\n");
    print(lines.collect::<String>().as_bytes())
}
