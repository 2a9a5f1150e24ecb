//! What becomes of each column of the table that the input leaves out or gives in another type.

use std::fmt;

use serde::Serialize;

use super::{Matching, WritePlan};
use crate::Class;
use crate::dependents::Expressions;
use crate::error::{Error, Result};
use crate::identity::Identity;
use crate::metadata::Metadata;
use crate::names::{ColumnPath, fold};
use crate::types::{DataType, StructField, StructType};

/// What a write does to a column besides copying its values. It serialises as a flat JSON object.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "value", rename_all = "camelCase")]
#[non_exhaustive]
pub enum ColumnFate {
    Null { column: String },
    Default { column: String, expression: String },
    Generated { column: String, expression: String },
    Identity { column: String },
    Cast { column: String, from: String, to: String },
}

impl fmt::Display for ColumnFate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null { column } => write!(f, "{column} is filled with NULL"),
            Self::Default { column, expression } => write!(f, "{column} is filled with its default, {expression}"),
            Self::Generated { column, expression } => write!(f, "{column} is computed as {expression}"),
            Self::Identity { column } => write!(f, "{column} gets new identity values"),
            Self::Cast { column, from, to } => write!(f, "{column} is cast from {from} to {to}"),
        }
    }
}

impl WritePlan {
    /// The columns and fields that are filled in or cast, for the input that the plan was made from.
    pub fn column_fates(&self, input: &StructType) -> Vec<ColumnFate> {
        let mut fates = Vec::new();
        field_fates(input, &self.assigned, &self.table.metadata.schema, &ColumnPath::default(), &mut fates);
        fates
    }
}

fn field_fates(
    input: &StructType,
    assigned: &StructType,
    table: &StructType,
    parent: &ColumnPath,
    fates: &mut Vec<ColumnFate>,
) {
    let positions = assigned.positions();
    for field in &table.fields {
        let path = parent.child(&field.name);
        match positions.get(&fold(&field.name)).and_then(|&at| input.fields.get(at).zip(assigned.fields.get(at))) {
            Some((given, assigned)) => {
                type_fates(&given.data_type, &assigned.data_type, &field.data_type, &path, fates)
            }
            None if parent.is_empty() => fates.push(filling(field, path.to_string())),
            None => fates.push(ColumnFate::Null { column: path.to_string() }),
        }
    }
}

fn type_fates(
    given: &DataType,
    assigned: &DataType,
    stored: &DataType,
    path: &ColumnPath,
    fates: &mut Vec<ColumnFate>,
) {
    match (given, assigned, stored) {
        (DataType::Struct(given), DataType::Struct(assigned), DataType::Struct(stored)) => {
            field_fates(given, assigned, stored, path, fates)
        }
        (DataType::Array { .. }, _, DataType::Array { .. }) | (DataType::Map { .. }, _, DataType::Map { .. }) => {
            for step in ["element", "key", "value"] {
                if let (Some(given), Some(assigned), Some(stored)) =
                    (given.child(step), assigned.child(step), stored.child(step))
                {
                    type_fates(given, assigned, stored, &path.child(step), fates);
                }
            }
        }
        _ if given == stored || *given == DataType::Null => {}
        _ => fates.push(ColumnFate::Cast { column: path.to_string(), from: given.to_string(), to: stored.to_string() }),
    }
}

fn filling(field: &StructField, column: String) -> ColumnFate {
    match (field.generation_expression(), field.default_expression()) {
        (Some(text), _) => ColumnFate::Generated { column, expression: text.to_owned() },
        _ if Identity::of(field).is_some() => ColumnFate::Identity { column },
        (_, Some(text)) => ColumnFate::Default { column, expression: text.to_owned() },
        (None, None) => ColumnFate::Null { column },
    }
}

fn has_own_value(field: &StructField) -> bool {
    field.generation_expression().or(field.default_expression()).is_some() || Identity::of(field).is_some()
}

fn omitted<'a>(input: &StructType, table: &'a StructType) -> impl Iterator<Item = &'a StructField> + use<'a> {
    let given = input.positions();
    table.fields.iter().filter(move |field| !given.contains_key(&fold(&field.name)))
}

/// INSERT may leave out only what is nullable or has a value of its own.
pub(super) fn ensure_omissions_can_be_filled(input: &StructType, table: &StructType) -> Result<()> {
    match omitted(input, table).find(|field| !field.nullable && !has_own_value(field)) {
        Some(field) => Err(missing_not_null(Class::DELTA_INSERT_COLUMN_MISMATCH, &ColumnPath::column(&field.name))),
        None => Ok(()),
    }
}

/// Refuses an input that lacks something which the write cannot do without.
pub(super) fn ensure_complete(
    input: &StructType,
    table: &Metadata,
    matching: Matching,
    expressions: &dyn Expressions,
) -> Result<()> {
    input.fields.iter().try_for_each(|field| ensure_typed(field, &ColumnPath::default()))?;
    let unfilled: StructType = omitted(input, &table.schema).filter(|field| !has_own_value(field)).cloned().collect();
    // Only the calls that cast put NULL in place of a missing column early enough for these to use it.
    if matching == Matching::Exact {
        ensure_sources_given(input, &unfilled, table, expressions)?;
        if let Some(name) = table.partition_columns.iter().find(|name| unfilled.field(name).is_some()) {
            return Err(Error::new(
                Class::DELTA_PARTITION_COLUMN_NOT_FOUND,
                format!("the data lacks the table's partition column {name}"),
            )
            .with_help("add the column to the data"));
        }
        let is_data =
            |field: &StructField| !table.is_partition_column(&field.name) && field.data_type != DataType::Null;
        if !table.partition_columns.is_empty()
            && !table.schema.fields.iter().any(|field| is_data(field) && unfilled.field(&field.name).is_none())
        {
            return Err(Error::new(Class::DELTA_NON_PARTITION_COLUMN_ABSENT, "the data has partition columns alone")
                .with_help("add at least one other column"));
        }
    }
    if let Some(field) = unfilled.fields.iter().find(|field| !field.nullable) {
        return Err(missing_not_null(Class::DELTA_MISSING_NOT_NULL_COLUMN_VALUE, &ColumnPath::column(&field.name)));
    }
    for (path, _) in table.schema.all_fields().into_iter().filter(|(_, field)| !field.nullable) {
        match input.type_at(&path) {
            Some(DataType::Null) => return Err(missing_not_null(Class::DELTA_MISSING_NOT_NULL_COLUMN_VALUE, &path)),
            None if input.type_at(&path.parent()).is_some_and(|parent| parent.as_struct().is_some()) => {
                let class = match matching {
                    Matching::CastByName => Class::DELTA_MISSING_NOT_NULL_COLUMN_VALUE,
                    _ => Class::DELTA_NOT_NULL_COLUMN_NOT_FOUND_IN_STRUCT,
                };
                return Err(missing_not_null(class, &path));
            }
            _ => {}
        }
    }
    Ok(())
}

fn ensure_sources_given(
    input: &StructType,
    unfilled: &StructType,
    table: &Metadata,
    expressions: &dyn Expressions,
) -> Result<()> {
    for (field, text) in omitted(input, &table.schema).filter_map(|field| Some((field, field.generation_expression()?)))
    {
        let references = expressions.references(text, &table.schema)?;
        if let Some(source) = references.iter().find_map(|path| unfilled.field(path.parts().first()?)) {
            let message =
                format!("the data lacks {}, from which the generated column {} is computed", source.name, field.name);
            return Err(Error::new(Class::UNRESOLVED_COLUMN, message).with_help("add the column to the data"));
        }
    }
    Ok(())
}

/// Files leave out void columns and fields, which an array or a map cannot do.
fn ensure_typed(field: &StructField, parent: &ColumnPath) -> Result<()> {
    let path = parent.child(&field.name);
    match &field.data_type {
        DataType::Struct(inner) => inner.fields.iter().try_for_each(|field| ensure_typed(field, &path)),
        kind if kind.is_nested() && kind.contains(&|inner| *inner == DataType::Null) => Err(Error::new(
            Class::DELTA_COMPLEX_TYPE_COLUMN_CONTAINS_NULL_TYPE,
            format!("column {path} is {kind}: it holds only NULL or nothing, so its type is not known"),
        )
        .with_help("cast it to the type that it should have")),
        _ => Ok(()),
    }
}

fn missing_not_null(class: Class, path: &ColumnPath) -> Error {
    Error::new(class, format!("column {path} is NOT NULL, and the data gives it no values"))
        .with_help("add the column to the data")
}
