//! The operators after `|>` that are no clause of a SELECT.

use siltstone_plan::{Expression, KeySets, Literal, Pipe};
use siltstone_rules::{Class, DataType, Error, Result};

use super::Place;
use super::aggregation::as_select;
use super::rows::Rows;
use super::scope::{Attribute, ColumnId};
use super::statement::Surroundings;

impl Surroundings<'_> {
    pub(super) fn pipe(self, input: Rows, operator: &Pipe) -> Result<Rows> {
        match operator {
            Pipe::Select(select) => self.ensure_no_aggregate(&select.items).and_then(|()| self.select(input, select)),
            Pipe::Where(condition) => self.filter(input, [condition]),
            Pipe::Set(values) => values.iter().try_fold(input, |rows, (name, value)| self.piped_set(rows, name, value)),
            Pipe::Drop(names) => {
                names.iter().try_fold(input, |rows, name| Ok(replaced(column_id(&rows, name)?, rows, None)))
            }
            Pipe::Aggregate { keys, aggregates } => {
                if let Some(item) =
                    aggregates.iter().find(|item| !item.descendants().any(|part| self.is_aggregate(part)))
                {
                    let class = Class::PIPE_OPERATOR_AGGREGATE_EXPRESSION_CONTAINS_NO_AGGREGATE_FUNCTION;
                    return Err(Error::new(class, format!("{item} is no aggregate")).with_help("move it to GROUP BY"));
                }
                let keys = keys.iter().map(|key| key_at_position(&input, key)).collect::<Result<Vec<_>>>()?;
                self.select(input, &as_select(&keys, &KeySets::Whole, aggregates)?)
            }
        }
    }

    fn ensure_no_aggregate(self, items: &[Expression]) -> Result<()> {
        match items.iter().flat_map(Expression::descendants).find(|part| self.is_aggregate(part)) {
            Some(call) => {
                Err(Error::new(Class::PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION, format!("{call} is an aggregate"))
                    .with_help("use |> AGGREGATE"))
            }
            None => Ok(()),
        }
    }

    fn piped_set(self, input: Rows, name: &str, value: &Expression) -> Result<Rows> {
        self.ensure_no_aggregate(std::slice::from_ref(value))?;
        let old = column_id(&input, name)?;
        let rows = self.select_items(input, [Expression::STAR, value.clone().alias(name)])?;
        let new = rows.scope.visible().last().cloned();
        Ok(replaced(old, rows, new))
    }
}

fn column_id(rows: &Rows, name: &str) -> Result<ColumnId> {
    let found = rows.scope.find(&[name], Place::Anywhere)?;
    found.map(|(column, _)| column.id).ok_or_else(|| rows.scope.unresolved(&[name], Place::Anywhere))
}

/// With the new column, if any, in the place of the old.
fn replaced(old: ColumnId, rows: Rows, new: Option<Attribute>) -> Rows {
    rows.edit_columns(|column| match column.id {
        id if id == old => new.clone(),
        id => new.as_ref().is_none_or(|new| new.id != id).then(|| column.clone()),
    })
}

fn key_at_position(input: &Rows, key: &Expression) -> Result<Expression> {
    let Expression::Literal(Literal::Number { digits, data_type: DataType::Integer }) = key else {
        return Ok(key.clone());
    };
    let column = digits.parse::<usize>().ok().and_then(|number| input.scope.visible().nth(number.checked_sub(1)?));
    let column =
        column.ok_or_else(|| Error::new(Class::GROUP_BY_POS_OUT_OF_RANGE, format!("the rows have no column {key}")))?;
    Ok(Expression::column(column.qualifier.iter().chain([&column.field.name])))
}
