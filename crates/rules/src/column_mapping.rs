//! Column mapping: the names and ids under which files store a table's columns.

use std::collections::HashSet;

use crate::Class;
use crate::error::{Error, Result};
use crate::metadata::Metadata;
use crate::names::ColumnPath;
use crate::properties::{COLUMN_MAPPING_MODE, MAX_COLUMN_ID};
use crate::types::{StructField, StructType, keys};
use serde::{Deserialize, Serialize};

/// How a table's columns are found in its files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum MappingMode {
    None,
    Name,
    Id,
}

impl Metadata {
    pub fn mapping_mode(&self) -> MappingMode {
        match COLUMN_MAPPING_MODE.text(self).to_lowercase().as_str() {
            "name" => MappingMode::Name,
            "id" => MappingMode::Id,
            _ => MappingMode::None,
        }
    }
}

impl StructField {
    /// The name in data files, statistics and partition values.
    pub fn physical_name(&self, mode: MappingMode) -> &str {
        match mode {
            MappingMode::None => &self.name,
            MappingMode::Name | MappingMode::Id => self.text(keys::PHYSICAL_NAME).unwrap_or(&self.name),
        }
    }
}

impl StructType {
    /// The path with each field under its physical name.
    pub fn physical_path(&self, path: &ColumnPath, mode: MappingMode) -> Option<ColumnPath> {
        let mut fields = Some(self);
        let mut physical = Vec::new();
        for name in path.parts() {
            let field = fields?.field(name)?;
            physical.push(field.physical_name(mode));
            fields = field.data_type.as_struct();
        }
        Some(ColumnPath::new(physical))
    }

    /// The inverse of [`StructType::physical_path`].
    pub fn logical_path(&self, physical: &ColumnPath, mode: MappingMode) -> Option<ColumnPath> {
        let mut fields = Some(self);
        let mut logical = Vec::new();
        for name in physical.parts() {
            let field = fields?.fields.iter().find(|field| field.physical_name(mode) == name)?;
            logical.push(field.name.as_str());
            fields = field.data_type.as_struct();
        }
        Some(ColumnPath::new(logical))
    }

    pub fn has_mapping_metadata(&self) -> bool {
        self.all_fields().iter().any(|(_, field)| keys::MAPPING.iter().any(|key| field.metadata.contains_key(*key)))
    }
}

/// Where a field without a physical name gets one.
#[derive(Debug, Clone, Copy)]
pub(crate) enum PhysicalNaming {
    /// A fresh name and id, so that a dropped column's values never come back.
    Fresh,
    /// Mapping is being switched on: the files hold the logical names.
    KeepNames,
    /// All rows are being replaced: a column of the same name and type keeps its name and id.
    ReuseSame,
}

/// Gives an id and a physical name to each field that lacks them.
pub(crate) fn assign(table: &mut Metadata, old: Option<&Metadata>, naming: PhysicalNaming) -> Result<()> {
    let in_schema = table.schema.all_fields().iter().filter_map(|(_, field)| highest_id(field)).max();
    let recorded = old.into_iter().chain([&*table]).filter_map(|table| MAX_COLUMN_ID.number(table)).max();
    let mut highest = in_schema.max(recorded).unwrap_or(0);
    table.schema.edit_fields(&mut |path, field| {
        let reused = match (naming, old) {
            (PhysicalNaming::ReuseSame, Some(old)) => {
                old.schema.field_at(path).filter(|was| was.data_type.same_type(&field.data_type))
            }
            _ => None,
        };
        if field.column_id().is_none() {
            let id = reused.and_then(StructField::column_id).unwrap_or_else(|| {
                highest = highest.saturating_add(1);
                highest
            });
            field.metadata.insert(keys::COLUMN_ID.to_owned(), id.into());
        }
        if field.text(keys::PHYSICAL_NAME).is_none() {
            let name = match (naming, reused.and_then(|was| was.text(keys::PHYSICAL_NAME))) {
                (PhysicalNaming::KeepNames, _) => field.name.clone(),
                (_, Some(name)) => name.to_owned(),
                (_, None) => format!("col-{}", uuid::Uuid::new_v4()),
            };
            field.metadata.insert(keys::PHYSICAL_NAME.to_owned(), name.into());
        }
    });
    table.configuration.insert(MAX_COLUMN_ID.key.to_owned(), highest.to_string());
    ensure_distinct(&table.schema)
}

fn highest_id(field: &StructField) -> Option<i64> {
    let nested = field.metadata.get(keys::NESTED_IDS).and_then(|ids| ids.as_object());
    nested.into_iter().flatten().filter_map(|(_, id)| id.as_i64()).chain(field.column_id()).max()
}

fn ensure_distinct(schema: &StructType) -> Result<()> {
    let (mut ids, mut names) = (HashSet::new(), HashSet::new());
    for (path, field) in schema.all_fields() {
        if !ids.insert(field.column_id()) || !names.insert(path.parent().child(field.physical_name(MappingMode::Name)))
        {
            let message = format!("column {path} has the mapping id or the physical name of another column");
            return Err(Error::new(Class::SILTSTONE_DUPLICATE_COLUMN_MAPPING, message)
                .with_help("leave the delta.columnMapping.* metadata out of the schema"));
        }
    }
    Ok(())
}
