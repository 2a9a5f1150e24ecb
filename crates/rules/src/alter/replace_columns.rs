//! REPLACE COLUMNS: a new list of columns, reached by the changes that the other commands allow.

use super::TableDraft;
use super::change_column::is_upcast;
use super::dependents::ColumnEdit;
use crate::char_varchar::declared_schema;
use crate::dependents::find_dependents;
use crate::error::{Error, Result};
use crate::identity::Identity;
use crate::names::ColumnPath;
use crate::types::{DataType, StructField, StructType, keys};
use crate::widening::{self, can_widen};
use crate::{CheckedBy, Class, MappingMode};

fn refusal(reason: String, help: &str) -> Error {
    Error::new(Class::DELTA_UNSUPPORTED_ALTER_TABLE_REPLACE_COL_OP, format!("REPLACE COLUMNS cannot {reason}"))
        .with_help(help)
}

impl TableDraft<'_> {
    pub(super) fn replace_columns(&mut self, columns: &[StructField]) -> Result<()> {
        if self.metadata.schema.fields.iter().any(|field| Identity::of(field).is_some()) {
            return Err(Error::new(
                Class::DELTA_IDENTITY_COLUMNS_REPLACE_COLUMN_NOT_SUPPORTED,
                "REPLACE COLUMNS does not work on a table with an identity column",
            )
            .with_help("use ADD, DROP and ALTER COLUMN"));
        }
        let (old, new) = (declared_schema(&self.metadata.schema), StructType::new(columns.to_vec()));
        crate::merge::ensure_no_duplicates(&new, CheckedBy::Spark)?;
        self.metadata.schema = self.replace_fields(&old, &new, &ColumnPath::default())?;
        self.ensure_data_column_stays()
    }

    fn replace_fields(&mut self, old: &StructType, new: &StructType, parent: &ColumnPath) -> Result<StructType> {
        let added = new.fields.iter().find(|field| old.field(&field.name).is_none());
        for dropped in old.fields.iter().filter(|field| new.field(&field.name).is_none()) {
            let path = parent.child(&dropped.name);
            if let Some(added) = added {
                return Err(refusal(
                    format!("tell whether {} is {path} under a new name", added.name),
                    "use RENAME COLUMN, or drop and add in two statements",
                ));
            }
            if self.metadata.mapping_mode() == MappingMode::None {
                return Err(refusal(
                    format!("drop {path} from a table without column mapping"),
                    "first set the table property delta.columnMapping.mode to name; that locks out readers that lack columnMapping",
                ));
            }
            // The check of the generated columns that are left has a class of its own.
            if !find_dependents(&path, &self.before.metadata, self.rules.expressions)?.constraints.is_empty() {
                let help = "drop them first, or use ALTER TABLE ... DROP COLUMN ... CASCADE";
                self.ensure_no_dependents(&path, ColumnEdit::Drop).map_err(|error| error.with_help(help))?;
            }
            self.forget(&path)?;
        }
        new.fields.iter().map(|field| self.replace_field(old.field(&field.name), field, parent)).collect()
    }

    fn replace_field(
        &mut self,
        old: Option<&StructField>,
        new: &StructField,
        parent: &ColumnPath,
    ) -> Result<StructField> {
        let path = parent.child(&new.name);
        if !new.nullable && old.is_none_or(|old| old.nullable) {
            return Err(refusal(
                format!("make {path} NOT NULL"),
                "ALTER COLUMN ... SET NOT NULL VALIDATE checks the rows first",
            ));
        }
        let Some(old) = old else { return Ok(new.clone()) };
        let mut field = StructField {
            nullable: new.nullable,
            ..old.with_type(self.replace_type(&old.data_type, &new.data_type, &path)?)
        };
        field.metadata.extend(new.comment().map(|comment| (keys::COMMENT.to_owned(), comment.into())));
        Ok(field)
    }

    fn replace_type(&mut self, old: &DataType, new: &DataType, path: &ColumnPath) -> Result<DataType> {
        use DataType::{Array, Map, Struct};
        let mut inside = |old, new, step: &str| self.replace_type(old, new, &path.child(step)).map(Box::new);
        Ok(match (old, new) {
            (Struct(old), Struct(new)) => Struct(self.replace_fields(old, new, path)?),
            (Array { element, contains_null }, Array { element: new, .. }) => {
                Array { element: inside(element, new, "element")?, contains_null: *contains_null }
            }
            (Map { key, value, value_contains_null }, Map { key: new_key, value: new, .. }) => Map {
                key: inside(key, new_key, "key")?,
                value: inside(value, new, "value")?,
                value_contains_null: *value_contains_null,
            },
            _ if old == new || (old.is_string() && new.is_string() && is_upcast(old, new)) => new.clone(),
            _ if can_widen(old, new) && widening::is_enabled(self.before) => {
                self.ensure_no_dependents(path, ColumnEdit::Retype).map(|()| new.clone())?
            }
            _ if can_widen(old, new) => {
                return Err(refusal(
                    format!("widen {path} from {old} to {new}"),
                    "first set the table property delta.enableTypeWidening to true",
                ));
            }
            _ => {
                return Err(refusal(
                    format!("change {path} from {old} to {new}"),
                    "write the table anew with CREATE OR REPLACE TABLE ... AS SELECT",
                ));
            }
        })
    }
}
