//! PIVOT, which turns values into columns, and UNPIVOT, which turns columns into values.

use std::collections::HashSet;

use datafusion::logical_expr::utils::disjunction;
use siltstone_plan::{Binary, Call, Connective, Expression, KeySets, UnpivotClause};
use siltstone_rules::{Class, DataType, Error, Result};

use super::aggregation::as_select;
use super::binder::Binder;
use super::rows::{Item, Rows};
use super::scope::{Attribute, Scope};
use super::statement::Surroundings;
use crate::cast::can_cast;
use crate::coercion::{common_type, is_orderable, mixes_text};
use crate::context::Context;
use crate::expression::Typed;
use crate::functions;

/// One row of an unpivot for each row of its input: a name, and a value for each of the new columns.
type Unpivoted = (String, Vec<Item>);

impl Surroundings<'_> {
    pub(super) fn pivot(
        self,
        input: Rows,
        keys: &[Expression],
        column: &Expression,
        values: &[Expression],
        aggregates: &[Expression],
    ) -> Result<Rows> {
        let grouped =
            |input, keys: &[_], aggregates: &[_]| self.select(input, &as_select(keys, &KeySets::Whole, aggregates)?);
        let cells = grouped(input.clone(), &[keys, std::slice::from_ref(column)].concat(), aggregates)?;
        let fields: Vec<_> = cells.scope.visible().map(|column| column.field.clone()).collect();
        let Some((key_fields, [pivoted, results @ ..])) = fields.split_at_checked(keys.len()) else {
            return Err(Error::internal("a pivot has lost its column"));
        };
        let mut names: Vec<_> = key_fields.iter().map(|field| field.name.clone()).collect();
        let mut constants = Vec::new();
        for value in values {
            let label = self.pivot_label(value, &pivoted.data_type)?;
            names.extend(
                results
                    .iter()
                    .map(|it| if results.len() == 1 { label.clone() } else { format!("{label}_{}", it.name) }),
            );
            constants.push(value.unaliased().clone().cast(pivoted.data_type.clone()));
        }
        let is_value =
            |column: &Expression, value: &Expression| column.clone().binary(Binary::NullSafeEqual, value.clone());
        // In Spark, a cell without rows is NULL if all the results are such, and else is the aggregate of no rows.
        let rows = if results.iter().all(|it| it.data_type.is_numeric() || it.data_type == DataType::Boolean) {
            let cell = |value, at| {
                let filter = Some(is_value(&numbered(keys.len()), value));
                Expression::Call(Box::new(Call { filter, ..Call::new("max", vec![numbered(at)]) }))
            };
            let picked =
                constants.iter().flat_map(|value| (keys.len() + 1..fields.len()).map(move |at| cell(value, at)));
            let originals: Vec<_> = cells.scope.visible().take(keys.len()).cloned().collect();
            let rows = grouped(
                cells.with_numbers_as_names(),
                &(0..keys.len()).map(numbered).collect::<Vec<_>>(),
                &picked.collect::<Vec<_>>(),
            )?;
            let mut originals = originals.into_iter();
            rows.map_columns(|new| {
                Some(
                    originals.next().map_or_else(|| new.clone(), |key| Attribute { column: new.column.clone(), ..key }),
                )
            })
        } else {
            let cell = |value: &Expression, aggregate: &Expression| {
                let mut aggregate = aggregate.clone();
                self.restrict(&mut aggregate, &is_value(column, value));
                aggregate.alias("")
            };
            let picked =
                constants.iter().flat_map(|value| aggregates.iter().map(move |aggregate| cell(value, aggregate)));
            grouped(input, keys, &picked.collect::<Vec<_>>())?
        };
        let mut names = names.into_iter();
        Ok(rows.map_columns(|column| {
            let mut column = column.clone();
            column.field.name = names.next()?;
            Some(column)
        }))
    }

    /// SQL's PIVOT groups by all columns that it does not read.
    pub(super) fn pivot_clause(
        self,
        input: Rows,
        column: &Expression,
        values: &[Expression],
        aggregates: &[Expression],
    ) -> Result<Rows> {
        let binder = Binder::new(self, &input.scope);
        let mut read = HashSet::new();
        for part in aggregates.iter().chain([column]).flat_map(Expression::descendants) {
            read.extend(binder.column_of(part)?.map(|(column, _)| column.id));
        }
        let keys = input.scope.visible().filter(|key| !read.contains(&key.id));
        let keys: Vec<_> = keys.map(|key| Expression::column(key.qualifier.iter().chain([&key.field.name]))).collect();
        self.pivot(input, &keys, column, values, aggregates)
    }

    fn pivot_label(self, written: &Expression, column: &DataType) -> Result<String> {
        if !is_orderable(column) {
            return Err(Error::new(
                Class::INCOMPARABLE_PIVOT_COLUMN,
                format!("a pivot cannot compare values of {column}"),
            ));
        }
        if written.descendants().any(|part| part.name_parts().is_some()) {
            return Err(Error::new(
                Class::NON_LITERAL_PIVOT_VALUES,
                format!("the pivot's value {written} is no constant"),
            ));
        }
        let value = Binder::new(self, &Scope::default()).bind(written)?.evaluate()?;
        if !can_cast(&value.data_type, column) {
            let message = format!("the pivot's value {written} is {}, and its column is {column}", value.data_type);
            return Err(Error::new(Class::PIVOT_VALUE_DATA_TYPE_MISMATCH, message));
        }
        match written {
            Expression::Alias(..) => Ok(written.result_name()),
            _ => Ok(value.text(&self.context)?.unwrap_or_else(|| "null".to_owned())),
        }
    }

    /// Lets each aggregate in the expression see only the rows that meet the condition.
    #[recursive::recursive]
    fn restrict(self, written: &mut Expression, condition: &Expression) {
        match (self.is_aggregate(written), written) {
            (true, Expression::Call(call)) => {
                let conditions = [condition.clone()].into_iter().chain(call.filter.take());
                call.filter = Some(Expression::Chain(Connective::And, conditions.collect()));
                if matches!(call.name.as_str(), "first" | "first_value" | "last" | "last_value") {
                    call.ignores_nulls = Some(true);
                }
            }
            (_, other) => other.operands_mut().into_iter().for_each(|operand| self.restrict(operand, condition)),
        }
    }

    pub(super) fn unpivot(
        self,
        input: Rows,
        ids: &[Expression],
        values: Option<&[Expression]>,
        name_column: &str,
        value_column: &str,
    ) -> Result<Rows> {
        let binder = Binder::new(self, &input.scope);
        let items = |written: &[Expression]| {
            Ok::<_, Error>(written.iter().map(|it| binder.items(it)).collect::<Result<Vec<_>>>()?.concat())
        };
        let ids = items(ids)?;
        let values = values.map_or_else(|| Ok(all_but(&input, &ids)), items)?;
        let rows = values.into_iter().map(|value| (value.name.clone(), vec![value])).collect();
        self.unpivot_into(input, ids, rows, name_column, &[value_column.to_owned()])
    }

    /// SQL's UNPIVOT keeps all columns that it does not list.
    pub(super) fn unpivot_clause(self, input: Rows, clause: &UnpivotClause) -> Result<Rows> {
        let binder = Binder::new(self, &input.scope);
        let row = |(label, columns): &(Option<String>, Vec<Expression>)| {
            let items = columns.iter().map(|column| binder.items(column)).collect::<Result<Vec<_>>>()?.concat();
            let names = || items.iter().map(|item| item.name.as_str()).collect::<Vec<_>>().join("_");
            Ok((label.clone().unwrap_or_else(names), items))
        };
        let rows = clause.rows.iter().map(row).collect::<Result<Vec<Unpivoted>>>()?;
        let ids = all_but(&input, rows.iter().flat_map(|(_, items)| items));
        let values_start = ids.len() + 1;
        let rows = self.unpivot_into(input, ids, rows, &clause.name_column, &clause.value_columns)?;
        let present = rows.scope.visible().skip(values_start).map(|column| column.typed().expr.is_not_null());
        disjunction(present).filter(|_| !clause.keeps_nulls).into_iter().try_fold(rows, Rows::filter)
    }

    fn unpivot_into(
        self,
        input: Rows,
        ids: Vec<Item>,
        rows: Vec<Unpivoted>,
        name_column: &str,
        value_columns: &[String],
    ) -> Result<Rows> {
        if rows.is_empty() {
            return Err(Error::new(Class::UNPIVOT_REQUIRES_VALUE_COLUMNS, "there is no column to unpivot"));
        }
        if let Some((name, _)) = rows.iter().find(|(_, values)| values.len() != value_columns.len()) {
            let message = format!("{name} must list {} columns, one for each new one", value_columns.len());
            return Err(Error::new(Class::UNPIVOT_VALUE_SIZE_MISMATCH, message));
        }
        let mut columns = Vec::new();
        for (at, name) in value_columns.iter().enumerate() {
            let values = || rows.iter().map(|(_, values)| &values[at]);
            columns.push((name, unpivoted_type(values(), &self.context)?, values().any(|item| item.value.nullable)));
        }
        let row = |(label, values): &Unpivoted| {
            let mut fields = vec![(name_column.to_owned(), Typed::string(label))];
            for (item, (name, common, _)) in values.iter().zip(&columns) {
                fields.push(((*name).clone(), item.value.clone().computed().converted(common, &self.context)?));
            }
            Typed::structure(fields)
        };
        let listed = functions::apply(self.builder(), "array", rows.iter().map(row).collect::<Result<_>>()?)?;
        let mut nullable = [false].into_iter().chain(columns.iter().map(|(.., nullable)| *nullable));
        let (count, list) = (ids.len(), self.builder().fresh_name("rows"));
        let rows = input.project(ids.into_iter().chain([Item::new(&list, listed)]).collect(), self.builder())?;
        let (rows, mut new) = self.exploded(rows, "inline", Expression::column([list]))?;
        new.iter_mut().for_each(|column| column.field.nullable = nullable.next().unwrap_or(true));
        Ok(Rows { scope: rows.scope.visible().take(count).cloned().chain(new).collect(), ..rows })
    }
}

/// The columns that are none of these items.
fn all_but<'a>(input: &Rows, items: impl IntoIterator<Item = &'a Item>) -> Vec<Item> {
    let taken: HashSet<_> = items.into_iter().map(|item| item.id).collect();
    input.items().into_iter().filter(|column| !taken.contains(&column.id)).collect()
}

/// Unlike in a union, text is not read as a value of the other type.
fn unpivoted_type<'a>(mut values: impl Iterator<Item = &'a Item>, context: &Context) -> Result<DataType> {
    values.try_fold(DataType::Null, |common, Item { name, value: Typed { data_type: next, .. }, .. }| {
        common_type(&common, next, context).filter(|_| !mixes_text(&common, next)).ok_or_else(|| {
            Error::new(
                Class::UNPIVOT_VALUE_DATA_TYPE_MISMATCH,
                format!("{name} is {next}, and the columns before it are {common}"),
            )
            .with_help("cast them to one type")
        })
    })
}

/// The column at a position, after [`Rows::with_numbers_as_names`].
pub(super) fn numbered(position: usize) -> Expression {
    Expression::column([position.to_string()])
}
