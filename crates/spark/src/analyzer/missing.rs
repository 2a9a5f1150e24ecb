//! `DataFrame.na`: filling, dropping and replacing values. Here NaN is missing too.

use datafusion::logical_expr::{Expr, Operator, cast, lit};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_plan::{Connective, Expression};
use siltstone_rules::{Class, ColumnPath, DataType, Error, Result};

use super::binder::Binder;
use super::reshape::column_at;
use super::rows::{Item, Rows};
use super::scope::ColumnId;
use super::statement::Surroundings;
use crate::expression::Typed;
use crate::expression::comparison::compare;
use crate::expression::conditions::{balanced, is_not_null, not_if};
use crate::functions;

impl Surroundings<'_> {
    pub(super) fn fill_nulls(self, input: Rows, columns: &[ColumnPath], values: &[Expression]) -> Result<Rows> {
        let values = Binder::new(self, &input.scope).bind_all(values)?;
        if values.len() != 1 && values.len() != columns.len() {
            return Err(Error::new(Class::INVALID_PARAMETER_VALUE, "fillna takes one value, or one for each column"));
        }
        let named = self.named(&input, columns)?;
        self.changing(input, |column| {
            let place = named.iter().position(|id| *id == Some(column.id));
            let value = match (values.as_slice(), place) {
                ([only], _) if (place.is_some() || columns.is_empty()) && fits(only, &column.value) => only,
                ([_, _, ..], Some(place)) => &values[place],
                _ => return Ok(None),
            };
            let (mut old, kind) = (column.value.clone(), &column.value.data_type);
            if kind.is_floating() {
                old = old.clone().null_where(self.is_nan(old)?.expr)?;
            }
            functions::apply(self.builder(), "coalesce", vec![old, value.clone().converted(kind, &self.context)?])
                .map(Some)
        })
    }

    pub(super) fn drop_nulls(self, input: Rows, columns: &[ColumnPath], least_present: Option<usize>) -> Result<Rows> {
        let binder = Binder::new(self, &input.scope);
        let values = match columns {
            [] => binder.items(&Expression::STAR)?.into_iter().map(|item| item.value).collect(),
            _ => binder.bind_all(&columns.iter().map(column_at).collect::<Vec<_>>())?,
        };
        let is_present = |value: Typed| match value.data_type.is_floating() {
            true => self
                .builder()
                .connect(vec![is_not_null(value.clone()), not_if(true, self.is_nan(value)?)], Connective::And),
            false => Ok(is_not_null(value)),
        };
        let present = values.into_iter().map(is_present).collect::<Result<Vec<_>>>()?;
        let condition = match least_present.filter(|least| *least != present.len()) {
            None => self.builder().connect(present, Connective::And)?.expr,
            Some(least) => {
                let ones = present.into_iter().map(|test| cast(test.expr, to_arrow_type(&DataType::Long))).collect();
                let count: Expr = balanced(ones, |left, right| left + right).unwrap_or(lit(0_i64));
                count.gt_eq(lit(i64::try_from(least).unwrap_or(i64::MAX)))
            }
        };
        input.filter(condition)
    }

    pub(super) fn replace(
        self,
        input: Rows,
        columns: &[ColumnPath],
        pairs: &[(Expression, Expression)],
    ) -> Result<Rows> {
        let named = self.named(&input, columns)?;
        if let Some((path, _)) = columns.iter().zip(&named).find(|(_, id)| id.is_none()) {
            return Err(Error::new(
                Class::UNSUPPORTED_FEATURE__REPLACE_NESTED_COLUMN,
                format!("replace cannot change the field {path}"),
            )
            .with_help("use withField"));
        }
        let binder = Binder::new(self, &input.scope);
        let pairs =
            pairs.iter().map(|(old, new)| Ok((binder.bind(old)?, binder.bind(new)?))).collect::<Result<Vec<_>>>()?;
        self.changing(input, |Item { id, value, .. }| {
            let is_named = columns.is_empty() || named.contains(&Some(*id));
            if !is_named || !pairs.first().is_some_and(|(old, _)| fits(old, value)) {
                return Ok(None);
            }
            let arm = |(old, new): &(Typed, Typed)| {
                let is_old = compare(value.clone(), Operator::Eq, old.clone(), &self.context)?;
                Ok((is_old, new.clone().converted(&value.data_type, &self.context)?))
            };
            self.builder().choose(pairs.iter().map(arm).collect::<Result<_>>()?, Some(value.clone())).map(Some)
        })
    }

    /// The column that each path names, or nothing for a field.
    fn named(self, input: &Rows, paths: &[ColumnPath]) -> Result<Vec<Option<ColumnId>>> {
        let binder = Binder::new(self, &input.scope);
        let id =
            |name: Expression| binder.bind(&name).and_then(|_| Ok(binder.whole_column(&name)?.map(|column| column.id)));
        paths.iter().map(column_at).map(id).collect()
    }

    /// With a new value in each column for which there is one.
    fn changing(self, input: Rows, new: impl Fn(&Item) -> Result<Option<Typed>>) -> Result<Rows> {
        let item = |column: Item| {
            let column = Item { value: self.builder().input(column.value), ..column };
            let value = if column.hidden { None } else { new(&column)? };
            Ok(value.map_or_else(|| column.clone(), |value| Item::new(&column.name, value)))
        };
        let items = input.scope.attributes().iter().map(Item::passing_on).map(item).collect::<Result<_>>()?;
        input.project(items, self.builder())
    }

    fn is_nan(self, value: Typed) -> Result<Typed> {
        functions::apply(self.builder(), "isnan", vec![value])
    }
}

/// Whether a constant is meant for this column: numbers are for all numeric ones.
fn fits(constant: &Typed, column: &Typed) -> bool {
    let (constant, column) = (&constant.data_type, &column.data_type);
    constant == column || (constant.is_numeric() && column.is_numeric()) || (constant.is_string() && column.is_string())
}
