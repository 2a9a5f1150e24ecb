//! Finds the ALTERs that take a table from its definition to a declared one.
//!
//! Each step is tried on the table as the steps before it left it, so a migration obeys the rules of ALTER TABLE.

mod columns;
mod renames;
mod rewrite;

use std::collections::BTreeMap;

use crate::alter::{Alteration, Altered, IfMissing};
use crate::definition::Rules;
use crate::error::Result;
use crate::names::{ColumnPath, fold};
use crate::properties::{
    COLUMN_MAPPING_MODE, FEATURE_PREFIX, MIN_READER_VERSION, MIN_WRITER_VERSION, constraint_name, is_kept_by_delta,
    is_protocol_property,
};
use crate::{Metadata, Properties};

/// A table as a file declares it.
pub struct Target<'a> {
    /// The table's name, as SQL.
    pub name: &'a str,
    /// With the constraints among its properties.
    pub metadata: Metadata,
    pub cluster_by: &'a [ColumnPath],
    /// Each renamed column's path in the declared schema, and its former name.
    pub renames: &'a [(ColumnPath, String)],
}

/// One ALTER of a migration.
#[derive(Debug, Clone)]
pub struct Step {
    pub alteration: Alteration,
    /// Whether it takes away a column, a constraint or a property for good.
    pub drops: bool,
}

struct MigrationPlanner<'a> {
    target: &'a Target<'a>,
    rules: &'a Rules<'a>,
    now: Altered,
    steps: Vec<Step>,
}

/// The steps, and the table after them.
pub fn plan(table: Altered, target: &Target, rules: &Rules) -> Result<(Vec<Step>, Altered)> {
    let mut planner = MigrationPlanner { target, rules, now: table, steps: Vec::new() };
    // Properties come first, because they may switch on the column mapping or the type widening that the rest needs.
    planner.set_properties()?;
    planner.rename_columns()?;
    planner.ensure_same_partitioning()?;
    planner.drop_constraints()?;
    planner.change_columns()?;
    planner.add_constraints()?;
    planner.set_comment()?;
    planner.unset_properties()?;
    Ok((planner.steps, planner.now))
}

fn constraints(table: &Metadata) -> BTreeMap<String, String> {
    table.check_constraints().map(|(name, text)| (fold(name), text.to_owned())).collect()
}

impl MigrationPlanner<'_> {
    fn table(&self) -> &Metadata {
        &self.now.table.metadata
    }

    fn take(&mut self, alteration: Alteration, drops: bool) -> Result<()> {
        self.now = self.now.clone().apply(&alteration, self.rules)?;
        self.steps.push(Step { alteration, drops });
        Ok(())
    }

    fn same_expression(&self, left: Option<&str>, right: Option<&str>) -> bool {
        match (left, right) {
            (Some(left), Some(right)) => left == right || self.rules.expressions.same(left, right),
            _ => left == right,
        }
    }

    fn has_property(&self, key: &str, value: &str) -> bool {
        let protocol = &self.now.table.protocol;
        let reaches = |version: u32| value.parse().is_ok_and(|wanted: u32| wanted <= version);
        match key.strip_prefix(FEATURE_PREFIX) {
            Some(name) => protocol.features().iter().any(|feature| feature.name().eq_ignore_ascii_case(name)),
            None if key == MIN_READER_VERSION.key => reaches(protocol.min_reader_version),
            None if key == MIN_WRITER_VERSION.key => reaches(protocol.min_writer_version),
            None => is_protocol_property(key) || self.table().configuration.get(key).is_some_and(|set| set == value),
        }
    }

    fn set_properties(&mut self) -> Result<()> {
        let mut wanted: Properties = self.target.metadata.configuration.clone();
        wanted.retain(|key, value| {
            constraint_name(key).is_none() && !is_kept_by_delta(key) && !self.has_property(key, value)
        });
        if wanted.is_empty() { Ok(()) } else { self.take(Alteration::SetProperties(wanted), false) }
    }

    fn unset_properties(&mut self) -> Result<()> {
        // Switching column mapping off rewrites every file, so leaving its property out does not ask for that.
        let is_unwanted = |key: &&String| {
            !self.target.metadata.configuration.contains_key(*key)
                && *key != COLUMN_MAPPING_MODE.key
                && constraint_name(key).is_none()
                && !is_kept_by_delta(key)
                && !crate::catalog_managed::must_keep(self.table(), key)
        };
        let keys: Vec<_> = self.table().configuration.keys().filter(is_unwanted).cloned().collect();
        if keys.is_empty() {
            return Ok(());
        }
        self.take(Alteration::UnsetProperties { keys, if_missing: IfMissing::Refuse }, true)
    }

    fn drop_constraints(&mut self) -> Result<()> {
        let wanted = constraints(&self.target.metadata);
        for (name, text) in constraints(self.table()) {
            let successor = wanted.get(&name).map(String::as_str);
            if !self.same_expression(Some(&text), successor) {
                self.take(Alteration::DropConstraint { name, if_missing: IfMissing::Refuse }, successor.is_none())?;
            }
        }
        Ok(())
    }

    /// Takes a constraint away while a column that it reads changes its type. It is added again afterwards.
    fn lift_constraints_on(&mut self, column: &ColumnPath) -> Result<()> {
        for (name, text) in constraints(self.table()) {
            if self.rules.expressions.references(&text, &self.table().schema)?.iter().any(|read| read.overlaps(column))
            {
                self.take(Alteration::DropConstraint { name, if_missing: IfMissing::Refuse }, false)?;
            }
        }
        Ok(())
    }

    fn add_constraints(&mut self) -> Result<()> {
        let present = constraints(self.table());
        let missing = constraints(&self.target.metadata).into_iter().filter(|(name, _)| !present.contains_key(name));
        missing
            .into_iter()
            .try_for_each(|(name, expression)| self.take(Alteration::AddConstraint { name, expression }, false))
    }

    fn set_clustering(&mut self) -> Result<()> {
        let (present, wanted) = (self.now.clustering.as_deref().unwrap_or_default(), self.target.cluster_by);
        if ColumnPath::all_same(present, wanted) {
            return Ok(());
        }
        self.take(Alteration::ClusterBy(wanted.to_vec()), false)
    }

    fn set_comment(&mut self) -> Result<()> {
        let wanted = self.target.metadata.description.clone();
        if self.table().description.as_deref().unwrap_or_default() == wanted.as_deref().unwrap_or_default() {
            return Ok(());
        }
        self.take(Alteration::SetComment(wanted), false)
    }
}
