//! From the SET and INSERT lists of a command to a value for each column.

use std::sync::Arc;

use siltstone_rules::identity::Identity;
use siltstone_rules::names::same_name;
use siltstone_rules::{ColumnPath, DataType, Error, Metadata, Result, StructField, StructType};
use siltstone_spark::{CastMode, Frame, MissingFields, Scope, Typed};
use siltstone_sql::{Assignment, is_default};

use crate::run::Run;
use crate::scan::RowColumn;
use crate::write::{Change, Identities, Intake, NewRows, Step, default_value};

/// The path without the table's name or alias before it.
pub(super) fn unqualified(path: &ColumnPath, qualifier: &[String], is_column: impl Fn(&str) -> bool) -> ColumnPath {
    let fits = |length: &usize| {
        let (prefix, rest) = path.parts().split_at(*length);
        prefix.iter().rev().zip(qualifier.iter().rev()).all(|(a, b)| same_name(a, b))
            && rest.first().is_some_and(|name| is_column(name))
    };
    ColumnPath::new(&path.parts()[(1..=qualifier.len().min(path.parts().len())).rev().find(fits).unwrap_or(0)..])
}

/// The field that an assignment names. Only structs can be stepped into.
fn target<'a>(schema: &'a StructType, path: &ColumnPath) -> Result<&'a StructField> {
    let mut found: Option<&StructField> = None;
    for name in path.parts() {
        let siblings = found.map_or(Some(schema), |parent| parent.data_type.as_struct());
        let siblings = siblings.ok_or_else(|| {
            Error::refused(
                "DELTA_UNSUPPORTED_NESTED_FIELD_IN_UPDATE",
                format!("{path} lies in an array or a map, or has no parent struct"),
            )
        })?;
        let class = if found.is_some() { "FIELD_NOT_FOUND" } else { "UNRESOLVED_COLUMN.WITH_SUGGESTION" };
        let hint = siltstone_rules::names::did_you_mean(name, siblings.names());
        found = Some(
            siblings
                .field(name)
                .ok_or_else(|| Error::refused(class, format!("the table has no column {path}{hint}")))?,
        );
    }
    found.ok_or_else(|| Error::internal("an assignment has no column"))
}

/// Values for some columns and fields, each already in its type.
pub(super) struct Assigned(pub Vec<(ColumnPath, Typed)>);

impl Assigned {
    pub async fn plan(
        run: &Run,
        written: &[Assignment],
        table: &StructType,
        qualifier: &[String],
        scope: &Scope,
        missing: MissingFields,
    ) -> Result<Self> {
        let mut values: Vec<(ColumnPath, Typed)> = Vec::new();
        for Assignment { column, value } in written {
            let path = unqualified(column, qualifier, |name| table.field(name).is_some());
            let field = target(table, &path)?;
            if values.iter().any(|(earlier, _)| earlier.overlaps(&path)) {
                return Err(Error::refused(
                    "DELTA_CONFLICT_SET_COLUMN",
                    format!("{path} is given a value more than once"),
                ));
            }
            let value = match is_default(&value.expr) && path.parts().len() == 1 && table.field("default").is_none() {
                true => default_value(field, run.spark())?
                    .map_or_else(|| Typed::null(DataType::Null), |default| Ok(default.typed()))?,
                false => run.planner().expression(&value.expr, scope).await?,
            };
            values.push((path, value.assigned(field, missing, run.spark())?));
        }
        Ok(Self(values))
    }

    /// The positions of the columns in which an updated row may differ from the old one.
    pub fn changed_columns(&self, table: &StructType) -> Vec<usize> {
        let may_change = |column: &StructField| self.sets(column) || column.generation_expression().is_some();
        (0..table.fields.len()).filter(|at| may_change(&table.fields[*at])).collect()
    }

    fn sets(&self, column: &StructField) -> bool {
        self.0.iter().any(|(path, _)| same_name(&path.parts()[0], &column.name))
    }

    /// The columns of an updated row. A generated column that is not set is left out, to be computed anew.
    pub fn updating(&self, table: &StructType, old: impl Fn(&StructField) -> Typed) -> Result<Vec<(String, Typed)>> {
        if let Some(column) = table.fields.iter().find(|column| Identity::of(column).is_some() && self.sets(column)) {
            return Err(Error::refused(
                "DELTA_IDENTITY_COLUMNS_UPDATE_NOT_SUPPORTED",
                format!("the identity column {} cannot be updated", column.name),
            ));
        }
        let kept = table.fields.iter().filter(|column| column.generation_expression().is_none() || self.sets(column));
        kept.map(|column| Ok((column.name.clone(), self.value(&ColumnPath::column(&column.name), old(column))?)))
            .collect()
    }

    /// A struct of which a field is set is made anew, so it is no longer NULL.
    fn value(&self, path: &ColumnPath, old: Typed) -> Result<Typed> {
        match (self.0.iter().find(|(set, _)| set.starts_with(path)), old.data_type.as_struct()) {
            (Some((set, value)), _) if set.same(path) => Ok(value.clone()),
            (Some(_), Some(shape)) => {
                let field = |field: &StructField| {
                    Ok((field.name.clone(), self.value(&path.child(&field.name), old.clone().field(&field.name)?)?))
                };
                Typed::structure(shape.fields.iter().map(field).collect::<Result<_>>()?)
            }
            _ => Ok(old),
        }
    }
}

/// The values of one clause, and the write path that completes and checks them.
pub(super) struct NewValues {
    columns: Vec<(String, Typed)>,
    pub rows: Arc<NewRows>,
}

impl NewValues {
    pub fn new(run: &Run, columns: Vec<(String, Typed)>, table: &Metadata, identities: &Identities) -> Result<Self> {
        let columns = columns.into_iter().map(|(name, value)| {
            let stored = table
                .schema
                .field(&name)
                .map_or_else(|| value.data_type.clone(), |column| column.data_type.as_nullable());
            Ok((name, value.cast(&stored, CastMode::Assignment, run.spark())?))
        });
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let given: StructType =
            columns.iter().map(|(name, value)| StructField::new(name, value.data_type.clone())).collect();
        let intake = Intake { input: given.clone(), assigned: given, within: None, context: *run.spark() };
        Ok(Self { rows: Arc::new(NewRows::new(intake, table, identities)?), columns })
    }

    pub fn step(&self, change: Change) -> Step {
        Step::Add(self.rows.clone(), change)
    }

    /// The values for each of these rows, followed by the row's id and position if the rows have them.
    pub fn of(&self, rows: &Frame) -> Result<Frame> {
        let kept =
            |column: RowColumn| Some((column.name().to_owned(), rows.column(rows.schema.index_of(column.name())?)));
        let kept = [RowColumn::RowId, RowColumn::RowIndex].into_iter().filter_map(kept);
        rows.project(self.columns.iter().cloned().chain(kept).collect())
    }
}
