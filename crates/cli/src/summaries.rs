//! The results of `history` and OPTIMIZE as tables for people. Their maps and structs are too wide for one line.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement};
use serde_json::Value;
use siltstone::{DataFrame, Error, Result};
use siltstone_formats::output::{escape_controls, write_json_lines};

use crate::results::{plain_table, print_table};

/// For output that goes to no window.
const USUAL_WIDTH: u16 = 100;

/// Each commit with its parameters and its metrics. Those that say nothing are left out.
pub async fn print_history(commits: &DataFrame) -> Result<()> {
    let time = "date_format(timestamp, 'yyyy-MM-dd HH:mm:ss') AS timestamp";
    let columns = ["version", time, "operation", "operationParameters", "operationMetrics"];
    let commits = objects(&commits.select(&columns).await?).await?;
    let line = |commit: &Value| {
        let metrics = leaves("", &commit["operationMetrics"]).into_iter().filter(|(_, count)| count != "0");
        let facts = leaves("", &commit["operationParameters"]).into_iter().chain(metrics);
        let details: Vec<_> = facts.map(|(name, value)| format!("{name}={value}")).collect();
        vec![text(&commit["version"]), text(&commit["timestamp"]), text(&commit["operation"]), details.join(" ")]
    };
    let mut table = fitted(&["version", "timestamp", "operation", "details"], commits.iter().map(line));
    table.column_iter_mut().take(1).for_each(|version| version.set_cell_alignment(CellAlignment::Right));
    print_table(table).map(drop)
}

/// One line for each value of the result, however deep it lies.
pub async fn print_record(result: &DataFrame) -> Result<()> {
    let lines = objects(result).await?.iter().flat_map(|row| leaves("", row)).collect::<Vec<_>>();
    print_table(fitted(&["name", "value"], lines.into_iter().map(|(name, value)| vec![name, value]))).map(drop)
}

/// Only the last column is wrapped.
pub fn fitted(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> comfy_table::Table {
    let mut table = plain_table();
    let width = table.width().filter(|width| *width > 0).unwrap_or(USUAL_WIDTH);
    table.set_width(width).set_content_arrangement(ContentArrangement::Dynamic).set_header(header).add_rows(rows);
    for column in table.column_iter_mut().take(header.len() - 1) {
        column.set_constraint(ColumnConstraint::ContentWidth);
    }
    table
}

async fn objects(rows: &DataFrame) -> Result<Vec<Value>> {
    let mut lines = Vec::new();
    rows.collect().await?.iter().try_for_each(|batch| write_json_lines(batch, &mut lines))?;
    serde_json::Deserializer::from_slice(&lines).into_iter().map(|row| row.map_err(Error::wrap)).collect()
}

/// The dotted name and the text of each value that is not empty.
fn leaves(name: &str, value: &Value) -> Vec<(String, String)> {
    match value {
        Value::Object(fields) => {
            let prefix = if name.is_empty() { String::new() } else { format!("{name}.") };
            fields.iter().flat_map(|(key, value)| leaves(&format!("{prefix}{}", escape_controls(key)), value)).collect()
        }
        Value::Null => Vec::new(),
        Value::String(text) if ["", "[]", "{}"].contains(&text.as_str()) => Vec::new(),
        _ => vec![(name.to_owned(), text(value))],
    }
}

fn text(value: &Value) -> String {
    escape_controls(&value.as_str().map_or_else(|| value.to_string(), str::to_owned)).into_owned()
}
