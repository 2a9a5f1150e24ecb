//! The renames that a file asks for with RENAMED FROM. None is ever guessed.

use super::MigrationPlanner;
use crate::Class;
use crate::alter::{Alteration, Dependents};
use crate::error::{Error, Result};
use crate::names::{ColumnPath, same_name};

fn unclear(path: &ColumnPath, former: &ColumnPath, why: &str, help: &str) -> Error {
    let message = format!("the file says that {path} was renamed from {former}, but {why}");
    Error::new(Class::SILTSTONE_MIGRATION_UNCLEAR_RENAME, message).with_help(help)
}

impl MigrationPlanner<'_> {
    pub(super) fn rename_columns(&mut self) -> Result<()> {
        // One rename can free the name, or rename the parent, that another waits for.
        while let Some((path, former)) = self.target.renames.iter().find(|(path, former)| self.is_due(path, former)) {
            let rename = |dependents| Alteration::RenameColumn {
                column: path.parent().child(former),
                to: path.name().to_owned(),
                dependents,
            };
            self.take(rename(Dependents::Restrict), false)
                .or_else(|_| self.take(rename(Dependents::Cascade), false))?;
        }
        self.target.renames.iter().try_for_each(|(path, former)| self.ensure_settled(path, former))
    }

    fn has(&self, path: &ColumnPath) -> bool {
        self.table().schema.field_at(path).is_some()
    }

    fn is_due(&self, path: &ColumnPath, former: &str) -> bool {
        let is_done = self.steps.iter().any(|step| {
            matches!(&step.alteration, Alteration::RenameColumn { column, to, .. }
                if column.parent().child(to).same(&path.parent().child(former)))
        });
        !is_done && !self.has(path) && self.has(&path.parent().child(former))
    }

    fn ensure_settled(&self, path: &ColumnPath, former: &str) -> Result<()> {
        let old = path.parent().child(former);
        let is_new_struct = !path.parent().is_empty() && self.table().schema.type_at(&path.parent()).is_none();
        if !self.has(path) && !is_new_struct {
            let help = "correct the old name, or take RENAMED FROM out to add a new column";
            return Err(unclear(path, &old, "the table has no such column to rename", help));
        }
        if !self.has(&old) || same_name(former, path.name()) {
            return Ok(());
        }
        if self.target.metadata.schema.field_at(&old).is_none() {
            return Err(unclear(path, &old, "the table has both", "drop one of them, or take RENAMED FROM out"));
        }
        if self.is_in_a_circle(path) {
            let why = "names that swap look the same before and after";
            return Err(unclear(path, &old, why, "swap them with RENAME COLUMN, and take RENAMED FROM out"));
        }
        Ok(())
    }

    fn is_in_a_circle(&self, start: &ColumnPath) -> bool {
        let renames = self.target.renames;
        let former = |path: &ColumnPath| {
            renames.iter().find(|(new, _)| new.same(path)).map(|(new, former)| new.parent().child(former))
        };
        std::iter::successors(former(start), former).take(renames.len()).any(|path| path.same(start))
    }
}
