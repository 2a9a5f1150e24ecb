//! The ALTER TABLE family as pure functions: from a table's definition and a change to its next definition.

mod alteration;
mod change_column;
mod columns;
mod constraints;
mod dependents;
mod drop_feature;
mod paths;
mod replace_columns;
mod table_properties;

pub use alteration::{Alteration, ColumnChange, Dependents, FeatureHistory, IfMissing, NewColumn, Position};
pub use constraints::ensure_constraints_hold_types;
pub use drop_feature::{FeatureDrop, plan_feature_drop};
pub use paths::locate;
pub use table_properties::{ensure_clustering_is_not_asked_by_property, ensure_no_reserved_keys};

use crate::definition::{Definition, MetadataChange, Rules, find_invalid_name, update_metadata};
use crate::error::{Error, Result};
use crate::names::ColumnPath;
use crate::properties::{FEATURE_PREFIX, MAX_COLUMN_ID};
use crate::types::keys;
use crate::{Class, MappingMode, Metadata, clustering};

/// What the table's rows must be shown to satisfy before a change is committed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Proof {
    Constraint { name: String, expression: String },
    NotNull(ColumnPath),
}

/// A table on its way through one or more alterations.
#[derive(Debug, Clone)]
pub struct Altered {
    pub table: Definition,
    /// Nothing for a table that was never clustered.
    pub clustering: Option<Vec<ColumnPath>>,
    pub proofs: Vec<Proof>,
    /// What CASCADE did, in words.
    pub cascaded: Vec<String>,
}

/// The parts of a table that one alteration edits.
struct TableDraft<'a> {
    metadata: Metadata,
    before: &'a Definition,
    clustering: &'a mut Option<Vec<ColumnPath>>,
    proofs: &'a mut Vec<Proof>,
    cascaded: &'a mut Vec<String>,
    rules: &'a Rules<'a>,
}

impl Altered {
    pub fn new(table: Definition, clustering: Option<Vec<ColumnPath>>) -> Self {
        Self { table, clustering, proofs: Vec::new(), cascaded: Vec::new() }
    }

    pub fn apply(mut self, alteration: &Alteration, rules: &Rules) -> Result<Self> {
        let Self { table, clustering, proofs, cascaded } = &mut self;
        let mut draft =
            TableDraft { metadata: table.metadata.clone(), before: table, clustering, proofs, cascaded, rules };
        match alteration {
            Alteration::AddColumns(columns) => draft.add_columns(columns)?,
            Alteration::ChangeColumns(changes) => draft.change_columns(changes)?,
            Alteration::RenameColumn { column, to, dependents } => draft.rename_column(column, to, *dependents)?,
            Alteration::DropColumns { columns, if_missing, dependents } => {
                draft.drop_columns(columns, *if_missing, *dependents)?
            }
            Alteration::ReplaceColumns(columns) => draft.replace_columns(columns)?,
            Alteration::AddConstraint { name, expression } => draft.add_constraint(name, expression)?,
            Alteration::DropConstraint { name, if_missing } => draft.drop_constraint(name, *if_missing)?,
            Alteration::SetProperties(properties) => draft.set_properties(properties)?,
            Alteration::UnsetProperties { keys, .. } => draft.unset_properties(keys)?,
            Alteration::ClusterBy(columns) => draft.cluster_by(columns)?,
            Alteration::SetComment(comment) => draft.metadata.description = Some(comment.clone().unwrap_or_default()),
        }
        let mut metadata = draft.metadata;
        if table.metadata.mapping_mode() != MappingMode::None && metadata.mapping_mode() == MappingMode::None {
            remove_mapping(&mut metadata)?;
        }
        let table = update_metadata(Some(table), metadata, MetadataChange::Alter, rules)?;
        self.clustering.iter().try_for_each(|columns| clustering::configuration(&table.metadata, columns).map(drop))?;
        Ok(Self { table, ..self })
    }
}

/// The files must be written again under the logical names, which the engine does in the same commit.
fn remove_mapping(table: &mut Metadata) -> Result<()> {
    if let Some(path) = find_invalid_name(&table.schema) {
        let message = format!("the column name {path} needs column mapping: it has a space or one of ,;{{}}()=");
        return Err(Error::new(Class::DELTA_INVALID_COLUMN_NAMES_WHEN_REMOVING_COLUMN_MAPPING, message)
            .with_help("rename the column first"));
    }
    table.schema = table.schema.without_metadata(&keys::MAPPING);
    table.configuration.remove(MAX_COLUMN_ID.key);
    Ok(())
}

impl TableDraft<'_> {
    fn cluster_by(&mut self, columns: &[ColumnPath]) -> Result<()> {
        if columns.is_empty() && self.clustering.is_none() {
            return Ok(());
        }
        if !self.metadata.partition_columns.is_empty() {
            return Err(Error::new(
                Class::DELTA_ALTER_TABLE_CLUSTER_BY_ON_PARTITIONED_TABLE_NOT_ALLOWED,
                "a partitioned table cannot be clustered",
            )
            .with_help("make a clustered copy with CREATE OR REPLACE TABLE ... CLUSTER BY (...) AS SELECT"));
        }
        *self.clustering =
            Some(clustering::columns(&self.metadata, &clustering::configuration(&self.metadata, columns)?)?);
        self.metadata.configuration.insert(format!("{FEATURE_PREFIX}clustering"), "supported".to_owned());
        Ok(())
    }
}

#[cfg(test)]
mod tests;
