//! ADD CONSTRAINT and DROP CONSTRAINT.

use super::{IfMissing, Proof, TableDraft};
use crate::dependents::Expressions;
use crate::error::{Error, Result};
use crate::names::{did_you_mean, same_name};
use crate::properties::{CONSTRAINT_PREFIX, constraint_name};
use crate::types::{DataType, StructType};
use crate::{Class, Metadata};

impl TableDraft<'_> {
    pub(super) fn add_constraint(&mut self, name: &str, expression: &str) -> Result<()> {
        if name == "__CHAR_VARCHAR_STRING_LENGTH_CHECK__" {
            return Err(Error::new(
                Class::DELTA_INVALID_CONSTRAINT_NAME,
                format!("the name {name} is kept for Delta's own use"),
            ));
        }
        if let Some((_, old)) = self.metadata.check_constraints().find(|(known, _)| same_name(known, name)) {
            return Err(Error::new(
                Class::DELTA_CONSTRAINT_ALREADY_EXISTS,
                format!("the table already has a constraint {name}: {old}"),
            )
            .with_help("drop it first, or choose another name"));
        }
        ensure_condition(name, expression, &self.metadata.schema, self.rules.expressions)?;
        self.metadata
            .configuration
            .insert(format!("{CONSTRAINT_PREFIX}{}", name.to_lowercase()), expression.to_owned());
        self.proofs.push(Proof::Constraint { name: name.to_owned(), expression: expression.to_owned() });
        Ok(())
    }

    pub(super) fn drop_constraint(&mut self, name: &str, if_missing: IfMissing) -> Result<()> {
        let before = self.metadata.configuration.len();
        self.metadata.configuration.retain(|key, _| constraint_name(key).is_none_or(|known| !same_name(known, name)));
        if self.metadata.configuration.len() < before || if_missing == IfMissing::Ignore {
            return Ok(());
        }
        let hint = did_you_mean(name, self.metadata.check_constraints().map(|(known, _)| known));
        Err(Error::new(Class::DELTA_CONSTRAINT_DOES_NOT_EXIST, format!("the table has no constraint {name}{hint}"))
            .with_help("add IF EXISTS to ignore that"))
    }
}

fn ensure_condition(name: &str, expression: &str, schema: &StructType, expressions: &dyn Expressions) -> Result<()> {
    match expressions
        .constraint_type(expression, schema)
        .map_err(|error| error.context(format!("the constraint {name}")))?
    {
        DataType::Boolean => Ok(()),
        other => Err(Error::new(
            Class::DELTA_NON_BOOLEAN_CHECK_CONSTRAINT,
            format!("the constraint {name} ({expression}) is {other}, and must be BOOLEAN"),
        )),
    }
}

/// Each constraint of a table that is being defined must be a condition over its columns.
pub fn ensure_constraints_hold_types(table: &Metadata, expressions: &dyn Expressions) -> Result<()> {
    table
        .check_constraints()
        .try_for_each(|(name, expression)| ensure_condition(name, expression, &table.schema, expressions))
}
