//! The columns that one item of a SELECT stands for: several for a star or a pattern, and else one.

use datafusion::common::Column;
use siltstone_plan::{Expression, Identifier};
use siltstone_rules::{Class, ColumnPath, DataType, Error, Result};

use super::binder::{Binder, texts};
use super::rows::Item;
use super::scope::{Attribute, ColumnId, Scope};
use crate::expression::Typed;

impl Binder<'_> {
    pub(super) fn items(&self, written: &Expression) -> Result<Vec<Item>> {
        match written {
            Expression::Star { qualifier, except } if except.is_empty() => self.star(qualifier),
            Expression::Star { qualifier, except } => self.without(self.star(qualifier)?, except),
            Expression::OfFrame(frame, star) if written.is_star() => match &**star {
                Expression::Star { qualifier, .. } if qualifier.is_empty() => {
                    Ok(self.columns_of_frame(*frame, star)?.into_iter().map(|column| self.passing_on(column)).collect())
                }
                other => self.items(other),
            },
            Expression::Matching(pattern) => self.matching(pattern),
            _ => Ok(vec![match self.whole_column(written)? {
                Some(column) => Item { name: written.result_name(), ..self.passing_on(column) },
                None => match (written, self.bind(written)?) {
                    (Expression::Call(call), value)
                        if call.name == "from_json" && matches!(value.data_type, DataType::Map { .. }) =>
                    {
                        Item::new("entries", value)
                    }
                    (_, value) => Item::new(self.result_name(written), value),
                },
            }]),
        }
    }

    fn passing_on(&self, column: &Attribute) -> Item {
        let item = Item::passing_on(column);
        Item { value: self.builder.input(item.value), hidden: false, ..item }
    }

    /// The columns of a relation, or the fields of a struct, that `qualifier.*` stands for.
    fn star(&self, qualifier: &[Identifier]) -> Result<Vec<Item>> {
        let parts = texts(qualifier);
        let keys = self
            .scope
            .attributes()
            .iter()
            .filter(|column| column.hidden && !column.is_file_metadata() && !parts.is_empty());
        let columns = keys.chain(self.scope.visible()).filter(|column| column.is_qualified_by(&parts));
        let columns: Vec<_> = columns.map(|column| self.passing_on(column)).collect();
        if !columns.is_empty() || parts.is_empty() {
            return Ok(columns);
        }
        let no_such =
            || Error::new(Class::CANNOT_RESOLVE_STAR_EXPAND, format!("{} is no table and no struct", parts.join(".")));
        let value = self.name(qualifier).map_err(|_| no_such())?;
        let fields = value.data_type.as_struct().ok_or_else(no_such)?.fields.iter().enumerate();
        Ok(fields.map(|(at, field)| Item::new(&field.name, value.clone().field_at(at, field))).collect())
    }

    /// The columns of a star without these, each of which is a column or a field at any depth.
    fn without(&self, items: Vec<Item>, names: &[Vec<Identifier>]) -> Result<Vec<Item>> {
        let column = |item: &Item| Attribute {
            id: item.id,
            qualifier: item.qualifier.clone(),
            ..Attribute::new(item.value.to_field(&item.name), Column::from_name(""))
        };
        let (scope, mut paths): (Scope, Vec<(ColumnId, ColumnPath)>) = (items.iter().map(column).collect(), Vec::new());
        for parts in names.iter().map(|name| texts(name)) {
            let (column, used) = scope.find(&parts, self.place)?.ok_or_else(|| scope.unresolved(&parts, self.place))?;
            let path = ColumnPath::new(parts[used..].iter().copied());
            if paths.iter().any(|(id, other)| *id == column.id && (other.starts_with(&path) || path.starts_with(other)))
            {
                return Err(Error::new(
                    Class::EXCEPT_OVERLAPPING_COLUMNS,
                    format!("EXCEPT leaves out {} twice", parts.join(".")),
                ));
            }
            parts[used..].iter().try_fold(column.typed(), |value, name| match value.data_type {
                DataType::Array { .. } | DataType::Map { .. } => Err(Error::new(
                    Class::EXCEPT_NESTED_COLUMN_INVALID_TYPE,
                    format!("EXCEPT cannot reach into {}", value.data_type),
                )),
                _ => value.field(name),
            })?;
            paths.push((column.id, path));
        }
        let is_kept = |item: &Item| !paths.iter().any(|(id, path)| *id == item.id && path.is_empty());
        let trimmed = |item: Item| {
            let own = item.id;
            let mut fields = paths.iter().filter(|(id, _)| *id == own);
            fields.try_fold(item, |item, (_, path)| {
                Ok(Item::new(item.name, self.with_field(item.value, path.parts(), None)?))
            })
        };
        items.into_iter().filter(is_kept).map(trimmed).collect()
    }

    fn matching(&self, pattern: &str) -> Result<Vec<Item>> {
        let (whole, mut items) = (Typed::string(&format!(r"(?i)\A(?:{pattern})\z")), Vec::new());
        for column in self.scope.visible() {
            let matches = self.apply("rlike", vec![Typed::string(&column.field.name), whole.clone()])?.evaluate()?;
            items.extend((matches.value == true.into()).then(|| self.passing_on(column)));
        }
        Ok(items)
    }
}
