//! Matches the input's columns to the table's, and decides which are cast.
//!
//! The result has the input's shape, so one cast by position turns the input into it.

use super::{WriteOptions, columns};
use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::merge::ensure_no_duplicates;
use crate::names::{ColumnPath, did_you_mean, fold};
use crate::types::{DataType, StructField, StructType};
use crate::widening::{self, can_widen};
use crate::{CheckedBy, Class};

/// How a call matches the input to the table. Spark casts on some calls and refuses on others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Matching {
    /// By name, without casts: `save`, and `saveAsTable` when it overwrites.
    Exact,
    /// By name at every depth, with casts: `saveAsTable` when it appends, and `writeTo`.
    CastByName,
    /// By position, with casts: INSERT and `insertInto`.
    InsertByPosition,
    /// Columns by name and struct fields by position, with casts: INSERT BY NAME.
    InsertByName,
    /// The same after a struct's fields have taken the names of the table's, in order: INSERT with a column list.
    InsertIntoListed,
}

pub(super) fn assign(
    input: &StructType,
    table: &Definition,
    matching: Matching,
    options: &WriteOptions,
) -> Result<StructType> {
    let target = &table.metadata.schema;
    let casts = Casts { widen: options.merge_schema && widening::is_enabled(table) };
    match matching {
        Matching::Exact => Ok(input.clone()),
        Matching::CastByName if options.overwrite_schema == Some(true) => Ok(input.clone()),
        Matching::CastByName => Ok(casts.fields_by_name(input, target)),
        Matching::InsertByPosition => casts.insert_by_position(input, target),
        Matching::InsertByName => casts.insert_by_name(input, target, options.merge_schema),
        Matching::InsertIntoListed => {
            let named = |given: &StructField| {
                target.field(&given.name).map_or_else(|| given.clone(), |column| named_as(given, column))
            };
            casts.insert_by_name(&input.fields.iter().map(named).collect(), target, options.merge_schema)
        }
    }
}

/// Spark renames through structs of the same size, and not inside an array or a map.
fn named_as(given: &StructField, stored: &StructField) -> StructField {
    let kind = match (&given.data_type, &stored.data_type) {
        (DataType::Struct(given), DataType::Struct(stored)) if given.fields.len() == stored.fields.len() => {
            DataType::Struct(
                given.fields.iter().zip(&stored.fields).map(|(given, stored)| named_as(given, stored)).collect(),
            )
        }
        (other, _) => other.clone(),
    };
    StructField { name: stored.name.clone(), ..given.with_type(kind) }
}

#[derive(Clone, Copy)]
struct Casts {
    /// A wider input type is kept, and widens the table's.
    widen: bool,
}

impl Casts {
    fn insert_by_position(self, input: &StructType, table: &StructType) -> Result<StructType> {
        ensure_enough(input, table, "the table")?;
        let pairs = || input.fields.iter().zip(&table.fields);
        // Spark leaves an input alone that already has the table's names and types, and so matches its structs by name.
        if pairs().all(|(given, column)| given.name == column.name && self.fits(&given.data_type, &column.data_type)) {
            return Ok(input.clone());
        }
        let matched = pairs().map(|(given, column)| self.column_by_position(given, column));
        matched.chain(input.fields[table.fields.len()..].iter().cloned().map(Ok)).collect()
    }

    fn insert_by_name(self, input: &StructType, table: &StructType, evolving: bool) -> Result<StructType> {
        ensure_no_duplicates(input, CheckedBy::Delta)?;
        if evolving || input.fields.len() < table.fields.len() {
            columns::ensure_omissions_can_be_filled(input, table)?;
        }
        let positions = table.positions();
        let column = |given: &StructField| positions.get(&fold(&given.name)).map(|&at| &table.fields[at]);
        let fits = |given| column(given).is_none_or(|column| self.field_fits(given, column));
        if input.fields.iter().all(fits) {
            return Ok(input.clone());
        }
        if !evolving && input.fields.len() > table.fields.len() {
            let message =
                format!("the table has {} columns, and the data has {}", table.fields.len(), input.fields.len());
            return Err(
                Error::new(Class::INSERT_COLUMN_ARITY_MISMATCH__TOO_MANY_DATA_COLUMNS, message).with_help(EVOLVE)
            );
        }
        let matched = |given: &StructField| match column(given) {
            Some(column) => self.column_by_position(given, column),
            None if evolving => Ok(given.clone()),
            None => {
                let message =
                    format!("the table has no column {}{}", given.name, did_you_mean(&given.name, table.names()));
                Err(Error::new(Class::DELTA_MISSING_COLUMN, message).with_help(EVOLVE))
            }
        };
        input.fields.iter().map(matched).collect()
    }

    /// Whether a value needs no cast: it has every field of the table's type, under the same name and type.
    fn fits(self, given: &DataType, stored: &DataType) -> bool {
        match (given, stored) {
            (DataType::Struct(given), DataType::Struct(stored)) => stored
                .fields
                .iter()
                .all(|field| given.field(&field.name).is_some_and(|given| self.field_fits(given, field))),
            (DataType::Array { element: given, .. }, DataType::Array { element, .. }) => self.fits(given, element),
            (DataType::Map { key: given_key, value: given, .. }, DataType::Map { key, value, .. }) => {
                self.fits(given_key, key) && self.fits(given, value)
            }
            _ => given == stored || self.widens(given, stored),
        }
    }

    fn field_fits(self, given: &StructField, stored: &StructField) -> bool {
        given.name == stored.name && self.fits(&given.data_type, &stored.data_type)
    }

    fn widens(self, given: &DataType, stored: &DataType) -> bool {
        self.widen && can_widen(stored, given)
    }

    fn column_by_position(self, given: &StructField, column: &StructField) -> Result<StructField> {
        Ok(StructField::new(&column.name, self.by_position(&given.data_type, &column.data_type, &column.name)?))
    }

    fn by_position(self, given: &DataType, stored: &DataType, column: &str) -> Result<DataType> {
        use DataType::{Array, Map, Struct};
        Ok(match (given, stored) {
            (Struct(given), Struct(stored)) => Struct(self.fields_by_position(given, stored, column)?),
            (Array { element: given, .. }, Array { element, .. })
                if given.as_struct().and(element.as_struct()).is_some() =>
            {
                DataType::array(self.by_position(given, element, column)?)
            }
            (Map { key: given_key, value: given, .. }, Map { key, value, .. }) => {
                DataType::map(self.by_position(given_key, key, column)?, self.by_position(given, value, column)?)
            }
            _ => self.leaf(given, stored),
        })
    }

    fn fields_by_position(self, given: &StructType, stored: &StructType, column: &str) -> Result<StructType> {
        ensure_enough(given, stored, &format!("column {column}"))?;
        let matched = given.fields.iter().zip(&stored.fields).map(|(given, field)| {
            let path = format!("{column}.{}", field.name);
            let kind = match (&given.data_type, &field.data_type) {
                (DataType::Struct(given), DataType::Struct(stored)) => {
                    DataType::Struct(self.fields_by_position(given, stored, &path)?)
                }
                (DataType::Struct(_), stored) => {
                    let message = format!("field {path} is {stored}, and the data has a struct in its place");
                    return Err(Error::new(Class::DELTA_COLUMN_STRUCT_TYPE_MISMATCH, message)
                        .with_help("check the order of the struct's fields"));
                }
                (given, stored) => self.leaf(given, stored),
            };
            Ok(StructField::new(&field.name, kind))
        });
        matched.chain(given.fields[stored.fields.len()..].iter().cloned().map(Ok)).collect()
    }

    fn fields_by_name(self, given: &StructType, stored: &StructType) -> StructType {
        let positions = stored.positions();
        let matched = |field: &StructField| match positions.get(&fold(&field.name)) {
            Some(&at) => field.with_type(self.by_name(&field.data_type, &stored.fields[at].data_type)),
            None => field.clone(),
        };
        given.fields.iter().map(matched).collect()
    }

    fn by_name(self, given: &DataType, stored: &DataType) -> DataType {
        use DataType::{Array, Map, Null, Struct};
        match (given, stored) {
            (Struct(given), Struct(stored)) => Struct(self.fields_by_name(given, stored)),
            (Array { element: given, .. }, Array { element, .. }) => DataType::array(self.by_name(given, element)),
            (Map { key: given_key, value: given, .. }, Map { key, value, .. }) => {
                DataType::map(self.by_name(given_key, key), self.by_name(given, value))
            }
            (_, Null) => given.clone(),
            _ => self.leaf(given, stored),
        }
    }

    fn leaf(self, given: &DataType, stored: &DataType) -> DataType {
        if self.widens(given, stored) { given.clone() } else { stored.as_nullable() }
    }
}

const EVOLVE: &str =
    "drop the extra columns, or add them by setting spark.databricks.delta.schema.autoMerge.enabled to true";

fn ensure_enough(given: &StructType, stored: &StructType, what: &str) -> Result<()> {
    if given.fields.len() >= stored.fields.len() {
        return Ok(());
    }
    let names = stored.names().collect::<Vec<_>>().join(", ");
    let message =
        format!("{what} takes {} values ({names}), and the data gives {}", stored.fields.len(), given.fields.len());
    Err(Error::new(Class::DELTA_INSERT_COLUMN_ARITY_MISMATCH, message)
        .with_help("give a value for each, or name the columns that you give"))
}

/// Each place where both schemas have a type, the types differ, and they are not the same kind of container.
pub(super) fn differing_leaves<'a>(
    table: &'a StructType,
    data: &'a StructType,
) -> Vec<(ColumnPath, &'a DataType, &'a DataType)> {
    let mut found = Vec::new();
    let positions = data.positions();
    let mut pending: Vec<_> = (table.fields.iter().rev())
        .filter_map(|field| {
            Some((
                ColumnPath::column(&field.name),
                &field.data_type,
                &data.fields[*positions.get(&fold(&field.name))?].data_type,
            ))
        })
        .collect();
    while let Some((path, stored, given)) = pending.pop() {
        let steps: Vec<&str> = match (stored, given) {
            (DataType::Struct(stored), DataType::Struct(_)) => stored.names().collect(),
            (DataType::Array { .. }, DataType::Array { .. }) => vec!["element"],
            (DataType::Map { .. }, DataType::Map { .. }) => vec!["key", "value"],
            _ => {
                found.extend((stored != given).then_some((path, stored, given)));
                continue;
            }
        };
        pending.extend(
            steps
                .into_iter()
                .rev()
                .filter_map(|step| Some((path.child(step), stored.child(step)?, given.child(step)?))),
        );
    }
    found
}

#[cfg(test)]
mod tests;
