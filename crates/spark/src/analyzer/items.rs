//! The columns that one item of a SELECT stands for: several for a star or a pattern, and else one.

use siltstone_plan::{Expression, Identifier};
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, Error, Result};

use super::binder::{Binder, texts};
use super::rows::Item;
use super::scope::Attribute;
use crate::expression::Typed;

impl Binder<'_> {
    pub(super) fn items(&self, written: &Expression) -> Result<Vec<Item>> {
        match written {
            Expression::Star { qualifier, except } => {
                except.iter().try_for_each(|name| self.name(std::slice::from_ref(name)).map(drop))?;
                let is_kept = |item: &Item| !except.iter().any(|name| same_name(&name.value, &item.name));
                Ok(self.star(qualifier)?.into_iter().filter(is_kept).collect())
            }
            Expression::OfFrame(frame, star) if written.is_star() => match &**star {
                Expression::Star { qualifier, .. } if qualifier.is_empty() => {
                    Ok(self.columns_of_frame(*frame, star)?.into_iter().map(|column| self.passing_on(column)).collect())
                }
                other => self.items(other),
            },
            Expression::Matching(pattern) => self.matching(pattern),
            _ => Ok(vec![match self.whole_column(written)? {
                Some(column) => Item { name: written.result_name(), ..self.passing_on(column) },
                None => self.bind(written).map(|value| Item::new(self.result_name(written), value))?,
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
        let keys = self.scope.attributes().iter().filter(|column| column.hidden && !parts.is_empty());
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

    fn matching(&self, pattern: &str) -> Result<Vec<Item>> {
        let (whole, mut items) = (Typed::string(&format!(r"(?i)\A(?:{pattern})\z")), Vec::new());
        for column in self.scope.visible() {
            let matches = self.apply("rlike", vec![Typed::string(&column.field.name), whole.clone()])?.evaluate()?;
            items.extend((matches.value == true.into()).then(|| self.passing_on(column)));
        }
        Ok(items)
    }
}
