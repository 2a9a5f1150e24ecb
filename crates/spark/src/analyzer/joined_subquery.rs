//! The subqueries that DataFusion cannot run where they stand. Each becomes a column, which a join adds to the input.

use std::cell::RefCell;
use std::sync::Arc;

use datafusion::common::Column;
use datafusion::functions_aggregate::expr_fn::{count, first_value};
use datafusion::logical_expr::{Aggregate, Expr, LogicalPlan, lit};
use siltstone_rules::{Class, DataType, Error, Result};

use super::dependent::{Applied, Dependent, extended, outer_columns};
use super::rows::Rows;
use crate::errors::{Planned, too_many_rows};
use crate::expression::conditions::failing_where;
use crate::expression::{Builder, Typed};

#[derive(Default)]
pub(super) struct JoinedSubqueries(RefCell<Vec<Joined>>);

struct Joined {
    stand_in: Column,
    rows: LogicalPlan,
    /// The type of its only column, where that is asked for, and not whether there is a row.
    value: Option<DataType>,
}

impl JoinedSubqueries {
    pub fn add(&self, rows: LogicalPlan, value: Option<DataType>, builder: Builder) -> Typed {
        let stand_in = Column::from_name(builder.fresh_name("subquery"));
        let result = Typed::new(stand_in.clone().into(), value.clone().unwrap_or(DataType::Boolean))
            .nullable_if(value.is_some());
        self.0.borrow_mut().push(Joined { stand_in, rows, value });
        builder.input(result)
    }

    pub fn are_read_by(&self, expr: &Expr) -> bool {
        let all = self.0.borrow();
        !all.is_empty() && expr.column_refs().into_iter().any(|column| all.iter().any(|one| one.stand_in == *column))
    }

    /// The rows with the subqueries that one of these reads.
    pub fn supply<'e>(
        &self,
        rows: Rows,
        readers: impl IntoIterator<Item = &'e Expr>,
        builder: Builder,
    ) -> Result<Rows> {
        let all = self.0.borrow();
        let mut read: Vec<_> =
            readers.into_iter().filter(|_| !all.is_empty()).flat_map(Expr::column_refs).cloned().collect();
        let mut missing = Vec::new();
        // One may read those before it, as the argument of an SQL function.
        for one in all.iter().rev().filter(|one| !rows.plan.schema().has_column(&one.stand_in)) {
            if read.contains(&one.stand_in) {
                let outer: Vec<_> = outer_columns(&one.rows)?.into_iter().map(|(column, _)| column).collect();
                missing.push((one, outer.iter().all(|column| rows.plan.schema().has_column(column))));
                read.extend(outer);
            }
        }
        let plan = missing.into_iter().rev().try_fold(rows.plan.clone(), |left, (one, reads_only_input)| {
            one.beside(left.clone(), if reads_only_input { &rows.plan } else { &left }, builder)
        })?;
        Ok(Rows { plan, ..rows })
    }

    /// The sides of a join, each with the subqueries that read it.
    pub fn supply_to_sides(&self, left: Rows, right: Rows, builder: Builder) -> Result<(Rows, Rows)> {
        let mut readers = [Vec::new(), Vec::new()];
        for one in self.0.borrow().iter() {
            let read = outer_columns(&one.rows)?;
            let side = [&left, &right]
                .iter()
                .position(|side| read.iter().all(|(column, _)| side.plan.schema().has_column(column)));
            let side = side.ok_or_else(|| {
                Error::new(
                    Class::UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY,
                    "a subquery can read only one side of an outer join",
                )
            })?;
            readers[side].push(Expr::Column(one.stand_in.clone()));
        }
        Ok((self.supply(left, &readers[0], builder)?, self.supply(right, &readers[1], builder)?))
    }
}

impl Joined {
    fn beside(&self, left: LogicalPlan, outer: &LogicalPlan, builder: Builder) -> Result<LogicalPlan> {
        let dependent = Dependent::new(outer, &self.rows, builder)?;
        let Applied { plan, arguments } = dependent.apply(&self.rows)?;
        let [rows, first] = ["rows", "first"].map(|hint| Column::from_name(builder.fresh_name(hint)));
        let value = self.rows.schema().columns().into_iter().next().filter(|_| self.value.is_some());
        let value = value.map(|value| first_value(value.into(), Vec::new()).alias(&first.name));
        let calls = [count(lit(1_i64)).alias(&rows.name)].into_iter().chain(value).collect();
        let totals = Aggregate::try_new(Arc::new(plan), arguments.iter().cloned().map(Expr::Column).collect(), calls);
        let columns = left.schema().columns();
        let (joined, _) =
            dependent.join(left, Applied { plan: LogicalPlan::Aggregate(totals.planned()?), arguments })?;
        let has_more_than = |count: i64| Expr::Column(rows.clone()).gt(lit(count)).is_true();
        let result = self.value.clone().map_or(has_more_than(0), |kind| {
            let class = Class::SCALAR_SUBQUERY_TOO_MANY_ROWS;
            failing_where(has_more_than(1), Typed::new(first.into(), kind), class, too_many_rows().message()).expr
        });
        extended(joined, &columns, result, &self.stand_in)
    }
}
