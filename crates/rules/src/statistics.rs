//! Which columns of a table get statistics in the log.

use std::collections::HashSet;

use crate::Class;
use crate::error::{Error, Result};
use crate::metadata::Metadata;
use crate::names::{ColumnPath, fold};
use crate::properties::{NUM_INDEXED_COLUMNS, STATS_COLUMNS};
use crate::types::{DataType, StructType};

/// Whether the log keeps a minimum and a maximum for a type.
pub fn has_bounds(kind: &DataType) -> bool {
    kind.is_numeric()
        || kind.is_string()
        || matches!(kind, DataType::Date | DataType::Timestamp | DataType::TimestampNtz)
}

/// The leaves that get statistics, in the schema's order. An array, a map or a user-defined type is one leaf.
pub fn indexed_columns(table: &Metadata) -> Vec<ColumnPath> {
    let mut leaves = Vec::new();
    collect_leaves(&table.data_schema(), &ColumnPath::default(), &mut leaves);
    match STATS_COLUMNS.get(table).and_then(ColumnPath::parse_list) {
        Some(listed) => leaves.retain(|leaf| listed.iter().any(|path| leaf.starts_with(path))),
        None => {
            leaves.truncate(NUM_INDEXED_COLUMNS.number(table).and_then(|n| n.try_into().ok()).unwrap_or(usize::MAX))
        }
    }
    leaves
}

fn collect_leaves(schema: &StructType, parent: &ColumnPath, leaves: &mut Vec<ColumnPath>) {
    for field in &schema.fields {
        match field.inner_columns() {
            Some(inner) => collect_leaves(inner, &parent.child(&field.name), leaves),
            None => leaves.push(parent.child(&field.name)),
        }
    }
}

/// Refuses a `delta.dataSkippingStatsColumns` that names anything but distinct data columns with bounds.
pub(crate) fn ensure_valid_stats_columns(table: &Metadata) -> Result<()> {
    let Some(text) = STATS_COLUMNS.get(table) else { return Ok(()) };
    let refuse = |class, fault: String| {
        Error::new(class, format!("the table property {} {fault}", STATS_COLUMNS.key))
            .with_help("list distinct data columns that hold numbers, text, dates or timestamps, separated by commas")
    };
    let listed = ColumnPath::parse_list(text)
        .ok_or_else(|| refuse(Class::PARSE_SYNTAX_ERROR, format!("is no list of columns: {text}")))?;
    let mut seen = HashSet::new();
    for path in listed {
        let top_level = path.parts().len() == 1;
        if top_level && table.is_partition_column(path.name()) {
            return Err(refuse(
                Class::DELTA_COLUMN_DATA_SKIPPING_NOT_SUPPORTED_PARTITIONED_COLUMN,
                format!("names the partition column {path}"),
            ));
        }
        let kind = (table.schema.type_at(&path)).ok_or_else(|| {
            refuse(Class::DELTA_COLUMN_NOT_FOUND_IN_SCHEMA, format!("names {path}, which the table lacks"))
        })?;
        let mut leaves = Vec::new();
        match kind {
            DataType::Struct(inner) => collect_leaves(inner, &path, &mut leaves),
            _ if has_bounds(kind) || *kind == DataType::Variant || !top_level => leaves.push(path),
            _ => {
                return Err(refuse(
                    Class::DELTA_COLUMN_DATA_SKIPPING_NOT_SUPPORTED_TYPE,
                    format!("names {path}, which is {kind}"),
                ));
            }
        }
        if let Some(twice) = leaves.iter().find(|leaf| !seen.insert(fold(&leaf.to_string()))) {
            return Err(refuse(Class::DELTA_DUPLICATE_DATA_SKIPPING_COLUMNS, format!("names {twice} twice")));
        }
    }
    Ok(())
}
