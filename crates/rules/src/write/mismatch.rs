//! Refusals of data that does not fit its table, with the two schemas shown as a diff.

use super::WriteAction;
use crate::Class;
use crate::error::Error;
use crate::names::{ColumnPath, fold};
use crate::types::{DataType, StructType};

const CLASS: Class = Class::DELTA_METADATA_MISMATCH;
/// A wider table shows only the lines that differ.
const MOST_LINES: usize = 40;

pub(super) fn other_schema(table: &StructType, data: &StructType, action: &WriteAction) -> Error {
    let overwrite = match action.only_adds() {
        true => "",
        false => ", replace the schema with overwriteSchema (--overwrite-schema)",
    };
    let help =
        format!("add the change to the table with mergeSchema (--merge-schema){overwrite}, or make the data fit");
    with_diff(Error::new(CLASS, "the data does not fit the table's schema").with_help(help), table, data)
}

pub(super) fn other_partitioning(table: &[String], asked: &[String]) -> Error {
    let message =
        format!("the table is partitioned by ({}), and the write asks for ({})", table.join(", "), asked.join(", "));
    Error::new(CLASS, message).with_help(
        "leave the partitioning out of the write, or overwrite the table with overwriteSchema (--overwrite-schema)",
    )
}

pub(super) fn with_diff(error: Error, table: &StructType, data: &StructType) -> Error {
    let mut lines = Vec::new();
    compare_fields(table, data, &ColumnPath::default(), &mut lines);
    if lines.len() > MOST_LINES {
        lines.retain(|line| matches!(line.sign, '+' | '~'));
    }
    let width = |cell: fn(&DiffLine) -> &str| lines.iter().map(|line| cell(line).chars().count()).max().unwrap_or(0);
    let (names, types) = (width(|line| &line.name), width(|line| &line.kind));
    let text = |line: &DiffLine| {
        format!("  {} {:names$}  {:types$}    {}", line.sign, line.name, line.kind, line.note).trim_end().to_owned()
    };
    error.with_details(lines.iter().map(text).collect::<Vec<_>>().join("\n"))
}

struct DiffLine {
    sign: char,
    name: String,
    kind: String,
    note: String,
}

impl DiffLine {
    fn new(sign: char, path: &ColumnPath, kind: &DataType, note: impl Into<String>) -> Self {
        Self { sign, name: path.to_string(), kind: kind.to_string(), note: note.into() }
    }
}

fn compare_fields(table: &StructType, data: &StructType, parent: &ColumnPath, lines: &mut Vec<DiffLine>) {
    let (in_table, in_data) = (table.positions(), data.positions());
    for field in &table.fields {
        let path = parent.child(&field.name);
        match in_data.get(&fold(&field.name)) {
            Some(&at) => compare_types(&field.data_type, &data.fields[at].data_type, &path, lines),
            None => lines.push(DiffLine::new('-', &path, &field.data_type, "not in the data")),
        }
    }
    for field in data.fields.iter().filter(|field| !in_table.contains_key(&fold(&field.name))) {
        lines.push(DiffLine::new('+', &parent.child(&field.name), &field.data_type, "not in the table"));
    }
}

fn compare_types(table: &DataType, data: &DataType, path: &ColumnPath, lines: &mut Vec<DiffLine>) {
    match (table, data) {
        _ if table.same_type(data) || *data == DataType::Null => lines.push(DiffLine::new(' ', path, table, "")),
        (DataType::Struct(table), DataType::Struct(data)) => compare_fields(table, data, path, lines),
        (DataType::Array { element, .. }, DataType::Array { element: given, .. }) => {
            compare_types(element, given, &path.child("element"), lines)
        }
        (DataType::Map { key, value, .. }, DataType::Map { key: given_key, value: given, .. }) => {
            compare_types(key, given_key, &path.child("key"), lines);
            compare_types(value, given, &path.child("value"), lines);
        }
        _ => lines.push(DiffLine::new('~', path, table, format!("{data} in the data"))),
    }
}
