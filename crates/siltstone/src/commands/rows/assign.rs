//! From the SET and INSERT lists of a command to a value for each column.

use siltstone_plan::Assignment;
use siltstone_rules::identity::Identity;
use siltstone_rules::names::{did_you_mean, same_name};
use siltstone_rules::{Class, ColumnPath, DataType, Error, Result, StructField, StructType};
use siltstone_spark::{MissingFields, Place, Scope, Typed};

use crate::resolve::Resolver;
use crate::write::default_value;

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
fn target<'a>(schema: &'a StructType, path: &ColumnPath, place: Place) -> Result<&'a StructField> {
    let mut found: Option<&StructField> = None;
    for name in path.parts() {
        let siblings = found.map_or(Some(schema), |parent| parent.data_type.as_struct());
        let siblings = siblings.ok_or_else(|| {
            Error::new(
                Class::DELTA_UNSUPPORTED_NESTED_FIELD_IN_UPDATE,
                format!("{path} lies in an array or a map, or has no parent struct"),
            )
        })?;
        let missing = || {
            let message = format!("the table has no column {path}{}", did_you_mean(name, siblings.names()));
            match found {
                Some(_) => Error::new(place.missing_field(), message),
                None => place.missing_column(message, siblings.names()),
            }
        };
        found = Some(siblings.field(name).ok_or_else(missing)?);
    }
    found.ok_or_else(|| Error::internal("an assignment has no column"))
}

/// Values for some columns and fields, each already in its type.
pub(super) struct Assigned(pub Vec<(ColumnPath, Typed)>);

impl Assigned {
    /// `if_repeated` is the class of a column that is given twice.
    pub async fn plan(
        resolver: &Resolver,
        written: &[Assignment],
        table: &StructType,
        qualifier: &[String],
        scope: &Scope,
        place: Place,
        if_repeated: Class,
    ) -> Result<Self> {
        let missing =
            if place == (Place::MergeValue { evolves: true }) { MissingFields::Null } else { MissingFields::Refused };
        let mut values: Vec<(ColumnPath, Typed)> = Vec::new();
        for Assignment { column, value } in written {
            let path = unqualified(column, qualifier, |name| table.field(name).is_some());
            let field = target(table, &path, place)?;
            if values.iter().any(|(earlier, _)| earlier.overlaps(&path)) {
                return Err(Error::new(if_repeated, format!("{path} is given a value more than once")));
            }
            let value = match value.expr.is_default() && path.parts().len() == 1 && table.field("default").is_none() {
                true => default_value(field, &resolver.env.spark)?
                    .map_or_else(|| Typed::null(DataType::Null), |default| Ok(default.typed()))?,
                false => resolver.analyzer().expression(&value.expr, scope, place).await?,
            };
            values.push((path, value.assigned(field, missing, &resolver.env.spark)?));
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
            return Err(Error::new(
                Class::DELTA_IDENTITY_COLUMNS_UPDATE_NOT_SUPPORTED,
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
