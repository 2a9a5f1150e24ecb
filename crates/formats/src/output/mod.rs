//! Record batches as text: CSV and JSON Lines that load back unchanged, and cells for a terminal.

mod cell;
mod json_text;
mod moments;

use std::borrow::Cow;
use std::io::Write;

use arrow::array::{Array, RecordBatch};
use arrow::datatypes::{DataType, Schema};
use siltstone_rules::Result;

pub(crate) use cell::{Cells, push_json_string};
pub use json_text::{is_json_text, json_texts};
pub use moments::moments_as_text;

use crate::errors;

/// Writes the line of column names that [`write_csv`]'s rows go under.
pub fn write_csv_header(schema: &Schema, out: &mut dyn Write) -> Result<()> {
    let mut line = String::new();
    for (position, field) in schema.fields().iter().enumerate() {
        if position > 0 {
            line.push(',');
        }
        push_csv_field(field.name(), &mut line);
    }
    write_line(&mut line, out)
}

/// Writes rows as CSV. NULL is an empty field, the empty string is `""`, binary is Base64 and nested values are JSON.
pub fn write_csv(batch: &RecordBatch, out: &mut dyn Write) -> Result<()> {
    let columns = columns_of(batch)?;
    // Bare commas are a blank row to a reader, so a row of NULLs quotes one field where `""` can only mean NULL.
    let quotable = batch.columns().iter().position(|column| !can_be_empty(column.data_type()));
    let (mut line, mut text) = (String::new(), String::new());
    for row in 0..batch.num_rows() {
        let all_null = columns.iter().all(|cells| cells.is_null(row));
        for (position, cells) in columns.iter().enumerate() {
            if position > 0 {
                line.push(',');
            }
            if !cells.is_null(row) {
                text.clear();
                cells.push_text(row, &mut text)?;
                push_csv_field(&text, &mut line);
            } else if all_null && quotable == Some(position) {
                line.push_str("\"\"");
            }
        }
        write_line(&mut line, out)?;
    }
    Ok(())
}

/// Writes one JSON object for each row. Decimals keep every digit; NaN and the infinities are strings.
pub fn write_json_lines(batch: &RecordBatch, out: &mut dyn Write) -> Result<()> {
    let rows = Cells::of_rows(batch)?;
    let mut line = String::new();
    for row in 0..batch.num_rows() {
        rows.push_json(row, &mut line)?;
        write_line(&mut line, out)?;
    }
    Ok(())
}

/// The text of each value of a column for a table on a terminal: `NULL` for NULL, and no control characters.
pub fn terminal_cells(column: &dyn Array) -> Result<Vec<String>> {
    let cells = Cells::new(column)?;
    let cell = |row| {
        if cells.is_null(row) {
            return Ok("NULL".to_owned());
        }
        let mut text = String::new();
        cells.push_text(row, &mut text)?;
        Ok(escape_controls(&text).into_owned())
    };
    (0..column.len()).map(cell).collect()
}

/// The same for a web page, which can show a line break, and tell NULL from text.
pub fn page_cells(column: &dyn Array) -> Result<Vec<Option<String>>> {
    let cells = Cells::new(column)?;
    let cell = |row: usize| -> Result<Option<String>> {
        if cells.is_null(row) {
            return Ok(None);
        }
        let mut text = String::new();
        cells.push_text(row, &mut text)?;
        Ok(Some(text.split('\n').map(escape_controls).collect::<Vec<_>>().join("\n")))
    };
    (0..column.len()).map(cell).collect()
}

/// Spells out the characters that would move a terminal's cursor, change its colours or reorder its text.
pub fn escape_controls(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_terminal) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if steers_terminal(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

fn steers_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn columns_of(batch: &RecordBatch) -> Result<Vec<Cells>> {
    batch.columns().iter().map(|column| Cells::new(column)).collect()
}

fn can_be_empty(data_type: &DataType) -> bool {
    use DataType::*;
    matches!(data_type, Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView | Dictionary(..))
}

/// Also quotes what could mislead a reader that detects separators, comments and padding.
fn push_csv_field(text: &str, line: &mut String) {
    let needs_quotes = text.is_empty()
        || text.contains([',', '"', '\r', '\n', ';', '\t', '|'])
        || text.starts_with(|first: char| first.is_whitespace() || first == '#' || first == '\u{feff}')
        || text.ends_with(char::is_whitespace);
    if needs_quotes {
        line.push('"');
        line.push_str(&text.replace('"', "\"\""));
        line.push('"');
    } else {
        line.push_str(text);
    }
}

fn write_line(line: &mut String, out: &mut dyn Write) -> Result<()> {
    line.push('\n');
    out.write_all(line.as_bytes()).map_err(errors::cannot_write)?;
    line.clear();
    Ok(())
}
