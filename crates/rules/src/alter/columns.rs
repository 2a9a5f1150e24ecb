//! ADD COLUMNS, RENAME COLUMN and DROP COLUMNS.

use super::dependents::ColumnEdit;
use super::paths::{field_mut, fields_mut, locate};
use super::{Dependents, IfMissing, NewColumn, Position, TableDraft};
use crate::error::{Error, Result};
use crate::identity::Identity;
use crate::names::{ColumnPath, did_you_mean};
use crate::types::{DataType, StructField, StructType};
use crate::{Class, MappingMode};

const ENABLE_MAPPING: &str = "first run ALTER TABLE ... SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name'); \
    that locks out readers that lack columnMapping, and CREATE OR REPLACE TABLE ... AS SELECT does not";

impl TableDraft<'_> {
    pub(super) fn add_columns(&mut self, columns: &[NewColumn]) -> Result<()> {
        for NewColumn { parent, field, position } in columns {
            let parent = locate(&self.before.metadata.schema, parent)?;
            let path = parent.child(&field.name);
            let siblings = fields_mut(&mut self.metadata.schema, &parent)?;
            if siblings.field(&field.name).is_some() {
                let is_old = self.before.metadata.schema.field_at(&path).is_some();
                return Err(if is_old {
                    taken(&path)
                } else {
                    Error::new(Class::COLUMN_ALREADY_EXISTS, format!("the statement adds {path} twice"))
                });
            }
            let place = place(siblings, position, Class::FIELD_NOT_FOUND)?;
            ensure_addable(field, &path)?;
            siblings.fields.insert(place, field.clone());
        }
        Ok(())
    }

    pub(super) fn rename_column(&mut self, column: &ColumnPath, to: &str, dependents: Dependents) -> Result<()> {
        let column = locate(&self.metadata.schema, column)?;
        let renamed = column.parent().child(to);
        if fields_mut(&mut self.metadata.schema, &column.parent())?.field(to).is_some() {
            return Err(taken(&renamed));
        }
        match dependents {
            Dependents::Restrict => self.ensure_no_dependents(&column, ColumnEdit::Rename)?,
            Dependents::Cascade => self.rename_in_dependents(&column, to)?,
        }
        if self.metadata.mapping_mode() == MappingMode::None {
            let message = format!("column {column} cannot be renamed, because the table's files know it by its name");
            return Err(Error::new(Class::DELTA_UNSUPPORTED_RENAME_COLUMN, message).with_help(ENABLE_MAPPING));
        }
        to.clone_into(&mut field_mut(&mut self.metadata.schema, &column)?.name);
        self.move_in_lists(&column, Some(&renamed));
        if dependents == Dependents::Cascade { self.ensure_constraints_still_resolve() } else { Ok(()) }
    }

    pub(super) fn drop_columns(
        &mut self,
        columns: &[ColumnPath],
        if_missing: IfMissing,
        dependents: Dependents,
    ) -> Result<()> {
        let mut dropped = Vec::new();
        for column in columns {
            match locate(&self.metadata.schema, column) {
                Err(_) if if_missing == IfMissing::Ignore => {}
                found => dropped.push(found?),
            }
        }
        if let Some(column) = dropped.first().filter(|_| self.metadata.mapping_mode() == MappingMode::None) {
            let message = format!(
                "column {column} cannot be dropped, because a new column of its name would get its values back"
            );
            return Err(Error::new(Class::DELTA_UNSUPPORTED_DROP_COLUMN, message).with_help(ENABLE_MAPPING));
        }
        if let Some((_, twice)) = dropped
            .iter()
            .enumerate()
            .find(|(at, column)| dropped[..*at].iter().any(|earlier| column.starts_with(earlier)))
        {
            return Err(Error::new(
                Class::DELTA_COLUMN_NOT_FOUND_IN_SCHEMA,
                format!("the statement drops {twice} twice"),
            ));
        }
        let mut next = 0;
        while let Some(column) = dropped.get(next).cloned() {
            next += 1;
            if self.metadata.schema.type_at(&column).is_none() {
                continue;
            }
            if dependents == Dependents::Cascade {
                dropped.extend(self.drop_dependents(&column)?);
            }
            self.remove(&column)?;
        }
        if dependents == Dependents::Restrict {
            dropped.iter().try_for_each(|column| self.ensure_no_dependents(column, ColumnEdit::Drop))?;
        }
        self.ensure_data_column_stays()
    }

    fn remove(&mut self, column: &ColumnPath) -> Result<()> {
        let siblings = fields_mut(&mut self.metadata.schema, &column.parent()).map_err(|_| {
            Error::new(
                Class::DELTA_UNSUPPORTED_DROP_NESTED_COLUMN_FROM_NON_STRUCT_TYPE,
                format!("{column} is a part of an array or a map, and no field"),
            )
        })?;
        if siblings.fields.len() == 1 {
            return Err(Error::new(
                Class::DELTA_DROP_COLUMN_ON_SINGLE_FIELD_SCHEMA,
                format!("{column} is the only column there, and cannot be dropped"),
            )
            .with_help("drop what holds it, or add another first"));
        }
        siblings.fields.retain(|field| field.name != column.name());
        self.forget(column)
    }

    /// Takes a dropped column out of the lists that name it, unless the table is laid out by it.
    pub(super) fn forget(&mut self, column: &ColumnPath) -> Result<()> {
        if column.parts().len() == 1 && self.metadata.is_partition_column(column.name()) {
            return Err(Error::new(
                Class::DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN,
                format!("the table is partitioned by {column}"),
            )
            .with_help("write the table anew with CREATE OR REPLACE TABLE ... AS SELECT"));
        }
        if self.clustering.iter().flatten().any(|clustered| clustered.starts_with(column)) {
            return Err(Error::new(
                Class::DELTA_UNSUPPORTED_DROP_CLUSTERING_COLUMN,
                format!("the table is clustered by {column}"),
            )
            .with_help("first change that with ALTER TABLE ... CLUSTER BY"));
        }
        self.move_in_lists(column, None);
        Ok(())
    }

    pub(super) fn ensure_data_column_stays(&self) -> Result<()> {
        if self.metadata.partition_columns.is_empty() || !self.metadata.data_schema().fields.is_empty() {
            return Ok(());
        }
        Err(Error::new(
            Class::DELTA_CANNOT_USE_ALL_COLUMNS_FOR_PARTITION,
            "only partition columns would be left, and no row could be written",
        )
        .with_help("add another column first"))
    }
}

fn taken(path: &ColumnPath) -> Error {
    Error::new(Class::FIELD_ALREADY_EXISTS, format!("the table already has a column {path}"))
        .with_help("names that differ only in case are the same name")
}

/// The position among its siblings that a column is put at.
pub(super) fn place(siblings: &StructType, position: &Position, class: Class) -> Result<usize> {
    match position {
        Position::First => Ok(0),
        Position::Last => Ok(siblings.fields.len()),
        Position::After(name) => siblings.index_of(name).map(|at| at + 1).ok_or_else(|| {
            Error::new(
                class,
                format!("there is no column {name} there to come after{}", did_you_mean(name, siblings.names())),
            )
        }),
    }
}

/// The rows that the table has read NULL in a new column, so nothing else can be promised of it.
fn ensure_addable(field: &StructField, path: &ColumnPath) -> Result<()> {
    let whole = StructType::new([field.clone()]);
    if whole.all_fields().iter().any(|(_, inner)| !inner.nullable) {
        return Err(Error::new(
            Class::DELTA_OPERATION_NOT_ALLOWED,
            format!("the new column {path} cannot have NOT NULL: the table's rows have no value for it"),
        )
        .with_help("add it without, fill it in, and run ALTER COLUMN ... SET NOT NULL VALIDATE"));
    }
    if field.default_expression().is_some() {
        return Err(Error::new(
            Class::WRONG_COLUMN_DEFAULTS_FOR_DELTA_ALTER_TABLE_ADD_COLUMN_NOT_SUPPORTED,
            format!("the new column {path} cannot have a DEFAULT"),
        )
        .with_help("add it without, then run ALTER COLUMN ... SET DEFAULT"));
    }
    if field.generation_expression().is_some() || Identity::of(field).is_some() {
        return Err(Error::unsupported(format!(
            "the new column {path} cannot be generated: the table's rows have no value for it"
        ))
        .with_help("declare it in CREATE OR REPLACE TABLE, and insert the rows again"));
    }
    if field.data_type.contains(&|kind| *kind == DataType::Null) && field.data_type != DataType::Null {
        return Err(Error::new(
            Class::DELTA_COMPLEX_TYPE_COLUMN_CONTAINS_NULL_TYPE,
            format!("the new column {path} has VOID inside it"),
        ));
    }
    Ok(())
}
