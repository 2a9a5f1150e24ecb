//! Merges the schema of new data into a table's: the rule behind both enforcement and evolution.

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::names::{ColumnPath, fold};
use crate::types::{DataType, StructField, StructType};
use crate::widening::can_widen;
use crate::{CheckedBy, Class};

/// What happens where the table and the data give a column different types.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MergeRules {
    /// A wider type of the data becomes the table's.
    pub widen: bool,
    /// Any other clash keeps the table's type, and is not refused.
    pub keep_table_type: bool,
}

/// The table's schema with the data's new fields at the end of each struct. Names match without regard to case.
pub fn merge_schemas(table: &StructType, data: &StructType, rules: MergeRules) -> Result<StructType> {
    ensure_no_duplicates(data, CheckedBy::Delta)?;
    rules.merge_fields(table, data, &ColumnPath::default())
}

/// Refuses a schema in which two fields of one struct differ only in case, or not at all.
pub fn ensure_no_duplicates(schema: &StructType, by: CheckedBy) -> Result<()> {
    let mut seen = HashSet::new();
    let repeated =
        schema.all_fields().into_iter().map(|(path, _)| path).filter(|path| !seen.insert(fold(&path.to_string())));
    let repeated: Vec<String> = repeated.map(|path| path.to_string()).collect();
    if repeated.is_empty() {
        return Ok(());
    }
    Err(Error::new(
        by.class(Class::COLUMN_ALREADY_EXISTS, Class::DELTA_DUPLICATE_COLUMNS_FOUND),
        format!("more than one column is named {}", repeated.join(", ")),
    )
    .with_help("rename or drop one of them; names that differ only in case are the same name"))
}

impl MergeRules {
    fn merge_fields(self, table: &StructType, data: &StructType, parent: &ColumnPath) -> Result<StructType> {
        let (in_table, in_data) = (table.positions(), data.positions());
        let merged = |field: &StructField| match in_data.get(&fold(&field.name)) {
            Some(&at) => {
                let kind =
                    self.merge_types(&field.data_type, &data.fields[at].data_type, &parent.child(&field.name))?;
                Ok(field.with_type(kind))
            }
            None => Ok(field.clone()),
        };
        let added = data.fields.iter().filter(|field| !in_table.contains_key(&fold(&field.name)));
        table.fields.iter().map(merged).chain(added.cloned().map(Ok)).collect()
    }

    fn merge_types(self, table: &DataType, data: &DataType, path: &ColumnPath) -> Result<DataType> {
        use DataType::{Array, Byte, Integer, Map, Null, Short, Struct};
        let inside = |table, data, step: &str| self.merge_types(table, data, &path.child(step)).map(Box::new);
        Ok(match (table, data) {
            (Struct(table), Struct(data)) => Struct(self.merge_fields(table, data, path)?),
            (Array { element, contains_null }, Array { element: given, .. }) => {
                Array { element: inside(element, given, "element")?, contains_null: *contains_null }
            }
            (Map { key, value, value_contains_null }, Map { key: given_key, value: given_value, .. }) => Map {
                key: inside(key, given_key, "key")?,
                value: inside(value, given_value, "value")?,
                value_contains_null: *value_contains_null,
            },
            _ if self.widen && can_widen(table, data) => data.clone(),
            _ if table == data || (self.keep_table_type && (!table.is_nested() || *data == Null)) => table.clone(),
            // Parquet stores these three alike, so no feature is needed to move between them.
            (Byte, Short | Integer) | (Short, Integer) | (Null, _) => data.clone(),
            (Short | Integer, Byte) | (Integer, Short) | (_, Null) => table.clone(),
            _ => return Err(clash(path, table, data)),
        })
    }
}

fn clash(path: &ColumnPath, table: &DataType, data: &DataType) -> Error {
    let widening = match can_widen(table, data) {
        true => ", set the table property delta.enableTypeWidening and write with mergeSchema (--merge-schema)",
        false => "",
    };
    Error::new(
        Class::DELTA_FAILED_TO_MERGE_FIELDS,
        format!("column {path} is {table} in the table and {data} in the data"),
    )
    .with_help(format!(
        "cast it to {table}{widening}, or replace the table's rows and schema with overwriteSchema (--overwrite-schema)"
    ))
}

#[cfg(test)]
mod tests;
