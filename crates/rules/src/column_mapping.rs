//! Column mapping: the names and ids under which files store a table's columns.

use crate::metadata::Metadata;
use crate::properties::COLUMN_MAPPING_MODE;
use crate::types::{StructField, keys};

/// How a table's columns are found in its files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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
