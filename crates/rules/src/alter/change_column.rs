//! ALTER COLUMN: a column's type, comment, position, nullability, default and identity.

use super::columns::place;
use super::dependents::ColumnEdit;
use super::paths::{field_mut, fields_mut, locate, type_mut};
use super::{ColumnChange, Position, Proof, TableDraft};
use crate::Class;
use crate::error::{Error, Result};
use crate::identity::Identity;
use crate::names::{ColumnPath, same_name};
use crate::properties::ENABLE_TYPE_WIDENING;
use crate::types::{DataType, StructField, keys};
use crate::widening::{self, can_widen};

const NOT_IN_DELTA: Class = Class::DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP;

impl TableDraft<'_> {
    pub(super) fn change_columns(&mut self, changes: &[(ColumnPath, ColumnChange)]) -> Result<()> {
        let paths =
            changes.iter().map(|(column, _)| locate(&self.metadata.schema, column)).collect::<Result<Vec<_>>>()?;
        if let Some((_, path)) =
            paths.iter().enumerate().find(|(at, path)| paths[..*at].iter().any(|earlier| earlier.overlaps(path)))
        {
            return Err(Error::new(
                Class::NOT_SUPPORTED_CHANGE_SAME_COLUMN,
                format!("the statement changes {path} more than once"),
            )
            .with_help("use one statement for each change"));
        }
        paths.iter().zip(changes).try_for_each(|(path, (_, change))| self.change_column(path, change))
    }

    fn change_column(&mut self, path: &ColumnPath, change: &ColumnChange) -> Result<()> {
        let field = self.metadata.schema.field_at(path).cloned();
        let is_harmless =
            matches!(change, ColumnChange::Comment(_) | ColumnChange::Move(_) | ColumnChange::Restate { .. });
        if field.as_ref().and_then(Identity::of).is_some()
            && !is_harmless
            && *change != ColumnChange::Type(DataType::Long)
        {
            let message =
                format!("only the comment, the name and the position of the identity column {path} can change");
            return Err(Error::new(Class::DELTA_IDENTITY_COLUMNS_ALTER_COLUMN_NOT_SUPPORTED, message));
        }
        match (change, field) {
            (ColumnChange::Type(to), _) => self.retype(path, to),
            (ColumnChange::Restate { data_type, comment, position }, _) => {
                let is_same = *type_mut(&mut self.metadata.schema, path)? == *data_type;
                let changes = [
                    (!is_same).then(|| ColumnChange::Type(data_type.clone())),
                    comment.clone().map(ColumnChange::Comment),
                    position.clone().map(ColumnChange::Move),
                ];
                changes.iter().flatten().try_for_each(|change| self.change_column(path, change))
            }
            (ColumnChange::Comment(_), None) => Err(Error::new(
                Class::DELTA_UNSUPPORTED_COMMENT_MAP_ARRAY,
                format!("{path} is a part of an array or a map, and has no comment"),
            )),
            (_, None) => self.change_part(path, change),
            (ColumnChange::Comment(text), _) => {
                self.edit(path, |field| drop(field.metadata.insert(keys::COMMENT.to_owned(), text.as_str().into())))
            }
            (ColumnChange::Move(position), _) => self.reposition(path, position),
            (ColumnChange::DropNotNull, _) => self.edit(path, |field| field.nullable = true),
            (ColumnChange::SetNotNull | ColumnChange::ValidateNotNull, Some(field)) if !field.nullable => Ok(()),
            (ColumnChange::SetNotNull, _) => Err(Error::new(
                NOT_IN_DELTA,
                format!("column {path} may hold NULL, so it cannot simply be made NOT NULL"),
            )
            .with_help("SET NOT NULL VALIDATE checks the rows first")),
            (ColumnChange::ValidateNotNull, _) => {
                self.proofs.push(Proof::NotNull(path.clone()));
                self.edit(path, |field| field.nullable = false)
            }
            (ColumnChange::SetDefault(text), _) => self.edit(path, |field| {
                drop(field.metadata.insert(keys::CURRENT_DEFAULT.to_owned(), text.as_str().into()))
            }),
            (ColumnChange::DropDefault, _) => {
                self.edit(path, |field| drop(field.metadata.shift_remove(keys::CURRENT_DEFAULT)))
            }
        }
    }

    /// An array's element, or a map's key or value, has neither a position nor a default. Spark lets those pass.
    fn change_part(&mut self, path: &ColumnPath, change: &ColumnChange) -> Result<()> {
        let may_be_null = match type_mut(&mut self.metadata.schema, &path.parent())? {
            DataType::Array { contains_null, .. } => Some(contains_null),
            DataType::Map { value_contains_null, .. } if path.name() == "value" => Some(value_contains_null),
            _ => None,
        };
        match (change, may_be_null) {
            (ColumnChange::DropNotNull, Some(may_be_null)) => *may_be_null = true,
            (ColumnChange::DropNotNull, None)
            | (ColumnChange::SetNotNull | ColumnChange::ValidateNotNull, Some(true)) => {
                let message =
                    format!("{path} is a part of an array or a map, and whether it may be NULL cannot change");
                return Err(Error::new(NOT_IN_DELTA, message));
            }
            _ => {}
        }
        Ok(())
    }

    fn edit(&mut self, path: &ColumnPath, edit: impl FnOnce(&mut StructField)) -> Result<()> {
        field_mut(&mut self.metadata.schema, path).map(edit)
    }

    fn reposition(&mut self, path: &ColumnPath, position: &Position) -> Result<()> {
        let siblings = fields_mut(&mut self.metadata.schema, &path.parent())?;
        let stays = matches!(position, Position::After(name) if same_name(name, path.name()));
        let Some(from) = siblings.index_of(path.name()).filter(|_| !stays) else { return Ok(()) };
        let field = siblings.fields.remove(from);
        siblings.fields.insert(place(siblings, position, Class::UNRESOLVED_COLUMN__WITH_SUGGESTION)?, field);
        Ok(())
    }

    fn retype(&mut self, path: &ColumnPath, to: &DataType) -> Result<()> {
        let from = type_mut(&mut self.metadata.schema, path)?.clone();
        if from == *to {
            return Ok(());
        }
        if to.is_nested() {
            let inner = if to.as_struct().is_some() {
                "name"
            } else if to.child("element").is_some() {
                "element"
            } else {
                "value"
            };
            return Err(Error::new(
                Class::CANNOT_UPDATE_FIELD,
                format!("the type of {path} cannot be replaced as a whole"),
            )
            .with_help(format!("change a part of it, as in ALTER COLUMN {path}.{inner} TYPE ...")));
        }
        let refusal = |class| Error::new(class, format!("column {path} cannot change from {from} to {to}"));
        let rewrite = "to change it anyway, write the table anew with CREATE OR REPLACE TABLE ... AS SELECT and a CAST";
        if !is_upcast(&from, to) {
            return Err(refusal(Class::NOT_SUPPORTED_CHANGE_COLUMN).with_help(rewrite));
        }
        if !(from.is_string() && to.is_string()) {
            if !can_widen(&from, to) {
                return Err(refusal(NOT_IN_DELTA).with_help(rewrite));
            }
            if !widening::is_enabled(self.before) {
                return Err(refusal(NOT_IN_DELTA)
                    .with_help(format!("first set the table property {} to true", ENABLE_TYPE_WIDENING.key)));
            }
            self.ensure_no_dependents(path, ColumnEdit::Retype)?;
        }
        *type_mut(&mut self.metadata.schema, path)? = to.clone();
        Ok(())
    }
}

/// The changes of type that Spark lets a table format decide on.
pub(super) fn is_upcast(from: &DataType, to: &DataType) -> bool {
    use DataType::{
        Byte, Char, Date, Decimal, Double, Float, Integer, Long, Null, Short, String, Timestamp, TimestampNtz, Varchar,
    };
    let rank = |kind: &DataType| [Byte, Short, Integer, Long, Float, Double].iter().position(|known| known == kind);
    let digits = |kind: &DataType| match kind {
        Decimal { precision, scale } => Some((precision - scale, *scale)),
        _ => [(3, 0), (5, 0), (10, 0), (20, 0)].get(rank(kind)?).copied(),
    };
    match (from, to) {
        _ if from == to => true,
        (Char(old) | Varchar(old), Varchar(new)) => old <= new,
        (Null, _)
        | (Date | Timestamp | TimestampNtz, Timestamp | TimestampNtz)
        | (Timestamp, Long)
        | (Long, Timestamp) => true,
        (_, String) => !from.is_nested(),
        (Decimal { .. }, _) | (_, Decimal { .. }) => {
            digits(from).zip(digits(to)).is_some_and(|(old, new)| old.0 <= new.0 && old.1 <= new.1)
        }
        _ => rank(from).zip(rank(to)).is_some_and(|(old, new)| old < new),
    }
}
