//! What else in a table's definition names a column: constraints, generated columns, statistics and clustering.

use super::TableDraft;
use crate::Class;
use crate::dependents::{self, Dependent, find_dependents, invariant};
use crate::error::{Error, Result};
use crate::names::ColumnPath;
use crate::properties::{STATS_COLUMNS, constraint_name};
use crate::settings::CHECK_DEPENDENT_EXPRESSIONS;
use crate::types::keys;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ColumnEdit {
    Rename,
    Drop,
    Retype,
}

impl TableDraft<'_> {
    /// A column that a constraint or a generated column reads cannot be renamed, dropped or retyped.
    pub(super) fn ensure_no_dependents(&self, column: &ColumnPath, edit: ColumnEdit) -> Result<()> {
        if !self.rules.settings.is_on(&CHECK_DEPENDENT_EXPRESSIONS) {
            return Ok(());
        }
        let mut found = find_dependents(column, &self.before.metadata, self.rules.expressions)?;
        found.constraints.extend(self.invariants_reading(column, edit)?);
        let (class, kind, readers) = match (found.constraints.is_empty(), found.generated_columns.is_empty()) {
            (false, _) => (Class::DELTA_CONSTRAINT_DEPENDENT_COLUMN_CHANGE, "check constraint(s)", found.constraints),
            (_, false) => {
                (Class::DELTA_GENERATED_COLUMNS_DEPENDENT_COLUMN_CHANGE, "generated column(s)", found.generated_columns)
            }
            _ => return Ok(()),
        };
        let (verb, help) = match edit {
            ColumnEdit::Rename => ("rename", "add CASCADE to rewrite them for the new name"),
            ColumnEdit::Drop => ("drop", "add CASCADE to drop them too"),
            ColumnEdit::Retype => ("alter", "drop them first, and add them again afterwards"),
        };
        let message =
            format!("Cannot {verb} column {column} because this column is referenced by the following {kind}:");
        Err(Error::new(class, message).with_details(dependents::list(&readers)).with_help(help))
    }

    /// An invariant that lies inside a dropped column goes with it.
    fn invariants_reading(&self, column: &ColumnPath, edit: ColumnEdit) -> Result<Vec<Dependent>> {
        let (schema, mut found) = (&self.before.metadata.schema, Vec::new());
        for (path, field) in
            schema.all_fields().into_iter().filter(|(path, _)| edit != ColumnEdit::Drop || !path.starts_with(column))
        {
            let Some(expression) = invariant(field)? else { continue };
            if self.rules.expressions.references(&expression, schema)?.iter().any(|read| read.overlaps(column)) {
                found.push(Dependent { name: format!("the invariant of {path}"), expression });
            }
        }
        Ok(found)
    }

    /// Gives a column its new name in every expression that reads it.
    pub(super) fn rename_in_dependents(&mut self, column: &ColumnPath, to: &str) -> Result<()> {
        let (schema, expressions) = (&self.before.metadata.schema, self.rules.expressions);
        let mut rewritten = Vec::new();
        let mut rewrite = |owner: String, text: &str| {
            let new = expressions.renamed(text, schema, column, to)?;
            rewritten.extend((new != text).then(|| (owner, new.clone())));
            Ok::<_, Error>(new)
        };
        for (key, text) in &mut self.metadata.configuration {
            if let Some(name) = constraint_name(key) {
                *text = rewrite(format!("constraint {name}"), text)?;
            }
        }
        for field in &mut self.metadata.schema.fields {
            if let Some(text) = field.generation_expression() {
                let new = rewrite(format!("generated column {}", field.name), text)?;
                field.metadata.insert(keys::GENERATION.to_owned(), new.into());
            }
        }
        self.cascaded.extend(rewritten.into_iter().map(|(owner, text)| format!("the {owner} is now {text}")));
        match self.invariants_reading(column, ColumnEdit::Rename)?.first() {
            Some(Dependent { name, .. }) => Err(Error::unsupported(format!("CASCADE cannot rewrite {name}"))),
            None => Ok(()),
        }
    }

    /// After a rename, every constraint must still be a condition over the table. A name in a string, as in
    /// `address['town']`, is not rewritten.
    pub(super) fn ensure_constraints_still_resolve(&self) -> Result<()> {
        let resolves = |text: &str, schema| self.rules.expressions.constraint_type(text, schema);
        let old = self.before.metadata.check_constraints();
        for ((name, text), (_, before)) in self.metadata.check_constraints().zip(old) {
            if resolves(before, &self.before.metadata.schema).is_ok() {
                let stored = crate::char_varchar::stored_schema(&self.metadata.schema);
                self.rules.expressions.constraint_type(text, &stored).map_err(|error| {
                    error
                        .context(format!("CASCADE cannot rewrite the constraint {name}"))
                        .with_help("drop it, and add it again after the rename")
                })?;
            }
        }
        Ok(())
    }

    /// Drops the constraints that read a column, and returns the generated columns that do.
    pub(super) fn drop_dependents(&mut self, column: &ColumnPath) -> Result<Vec<ColumnPath>> {
        let found = find_dependents(column, &self.metadata, self.rules.expressions)?;
        if let Some(Dependent { name, .. }) = self.invariants_reading(column, ColumnEdit::Drop)?.first() {
            return Err(Error::unsupported(format!("CASCADE cannot drop {name}")));
        }
        for Dependent { name, expression } in found.constraints {
            self.metadata.configuration.retain(|key, _| constraint_name(key) != Some(&name));
            self.cascaded.push(format!("the constraint {name} ({expression}) is dropped"));
        }
        let dropped = |one: &Dependent| format!("the generated column {} ({}) is dropped", one.name, one.expression);
        self.cascaded.extend(found.generated_columns.iter().map(dropped));
        Ok(found.generated_columns.into_iter().map(|one| ColumnPath::column(one.name)).collect())
    }

    /// Follows a column in the lists that name it: to its new path, or out of them.
    pub(super) fn move_in_lists(&mut self, column: &ColumnPath, to: Option<&ColumnPath>) {
        let moved = |path: &ColumnPath| match path.starts_with(column) {
            true => Some(ColumnPath::new(to?.parts().iter().chain(&path.parts()[column.parts().len()..]))),
            false => Some(path.clone()),
        };
        if let Some(listed) = STATS_COLUMNS.get(&self.metadata).and_then(ColumnPath::parse_list) {
            let text = listed.iter().filter_map(moved).map(|path| path.to_string()).collect::<Vec<_>>().join(",");
            self.metadata.configuration.insert(STATS_COLUMNS.key.to_owned(), text);
        }
        if let Some(columns) = self.clustering {
            *columns = columns.iter().filter_map(moved).collect();
        }
        for name in &mut self.metadata.partition_columns {
            *name = moved(&ColumnPath::column(&*name)).map_or_else(|| name.clone(), |path| path.name().to_owned());
        }
    }
}
