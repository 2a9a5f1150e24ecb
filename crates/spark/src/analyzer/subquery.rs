//! Subqueries inside expressions. They may read the columns of the query around them.

use std::cell::RefCell;
use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::expr::{Exists, InSubquery};
use datafusion::logical_expr::utils::{conjunction, split_conjunction_owned};
use datafusion::logical_expr::{BinaryExpr, Expr, Filter, LogicalPlan, Operator, Subquery, binary_expr, lit, when};
use siltstone_plan::{Expression, Relation};
use siltstone_rules::{Class, DataType, Error, Result};

use super::binder::Binder;
use super::correlation::Total;
use super::rows::{Item, Rows};
use super::statement::{Outer, Surroundings};
use crate::errors::Planned;
use crate::expression::conditions::{maybe_null, needs_join, not_if};
use crate::expression::{Typed, comparison};

impl Binder<'_> {
    fn subquery(&self, query: &Relation) -> Result<(Rows, Vec<Expr>)> {
        if self.surroundings.statement.fetched.is_none() {
            return Err(self.place.misplaced_subquery());
        }
        let outer = Outer { scope: self.scope, references: RefCell::default() };
        let relation = Surroundings { outer: Some(&outer), ..self.surroundings }.relation(query)?;
        Ok((relation, outer.references.into_inner()))
    }

    pub(super) fn scalar_subquery(&self, query: &Relation) -> Result<Typed> {
        let (rows, references) = self.subquery(query)?;
        let value = only_column(&rows, Class::INVALID_SUBQUERY_EXPRESSION)?;
        let data_type = value.data_type.clone();
        let rows = subquery(rows.project_exactly(vec![Item::new("", value)], self.builder)?.plan, references);
        match Total::of(&rows.subquery, self.builder)? {
            Some(total) => self.value_of(&total, &rows, data_type),
            None => Ok(maybe_null(Typed::new(Expr::ScalarSubquery(rows), data_type))),
        }
    }

    fn value_of(&self, total: &Total, rows: &Subquery, data_type: DataType) -> Result<Typed> {
        let value = Expr::Column(rows.subquery.schema().qualified_field(0).into());
        let value =
            if total.is_kept == lit(true) { value } else { when(total.is_kept.clone(), value).end().planned()? };
        Ok(maybe_null(Typed::new(Expr::ScalarSubquery(rows.with_plan(total.giving(value, self.builder)?)), data_type)))
    }

    fn has_its_row(&self, total: &Total, rows: &Subquery) -> Result<Expr> {
        if total.is_kept == lit(true) {
            return Ok(lit(true));
        }
        let is_kept = Expr::ScalarSubquery(rows.with_plan(total.giving(total.is_kept.clone(), self.builder)?));
        Ok(maybe_null(Typed::new(is_kept, DataType::Boolean)).expr.is_true())
    }

    pub(super) fn exists(&self, query: &Relation, negated: bool) -> Result<Typed> {
        let (rows, references) = self.subquery(query)?;
        let items = rows.items();
        let rows = subquery(rows.project_exactly(items, self.builder)?.plan, references);
        Ok(match Total::of(&rows.subquery, self.builder)? {
            Some(total) => not_if(negated, Typed::condition(self.has_its_row(&total, &rows)?, false)),
            None => Typed::condition(Expr::Exists(Exists::new(rows, negated)), false),
        })
    }

    pub(super) fn in_subquery(&self, subject: &Expression, query: &Relation, negated: bool) -> Result<Typed> {
        let (rows, references) = self.subquery(query)?;
        let value = only_column(&rows, Class::DATATYPE_MISMATCH__IN_SUBQUERY_LENGTH_MISMATCH)?;
        let (subject, value) = comparison::meet(self.bind(subject)?, value, "IN", &self.builder.context)?;
        let data_type = value.data_type.clone();
        let rows = subquery(rows.project_exactly(vec![Item::new("", value)], self.builder)?.plan, references);
        if let Some(total) = Total::of(&rows.subquery, self.builder)? {
            let is_member =
                self.has_its_row(&total, &rows)?.and(subject.expr.eq(self.value_of(&total, &rows, data_type)?.expr));
            return Ok(not_if(negated, Typed::condition(is_member, true)));
        }
        Ok(Typed::condition(Expr::InSubquery(InSubquery::new(Box::new(subject.expr), rows, negated)), true))
    }
}

/// A filter's condition in which `IN (subquery)` is NULL where SQL says so.
///
/// DataFusion knows of NULL only in an uncorrelated conjunct that tests a column.
/// Elsewhere it gives false, which NOT makes true.
pub(super) fn with_unknown_memberships(condition: Expr) -> EngineResult<Expr> {
    if !needs_join(&condition) {
        return Ok(condition);
    }
    let is_uncorrelated = |test: &Expr| matches!(test, Expr::InSubquery(it) if it.subquery.outer_ref_columns.is_empty() && it.expr.any_column_refs());
    let conjunct = |part: Expr| match &part {
        Expr::Not(inner) if is_uncorrelated(inner) => Ok(part),
        other if is_uncorrelated(other) => Ok(part),
        _ => where_true(part),
    };
    let parts = split_conjunction_owned(condition).into_iter().map(conjunct).collect::<EngineResult<Vec<_>>>()?;
    Ok(conjunction(parts).unwrap_or(lit(true)))
}

/// For a condition whose NULL counts as false.
#[recursive::recursive]
fn where_true(condition: Expr) -> EngineResult<Expr> {
    let exact = |expr| match expr {
        Expr::InSubquery(test) => three_valued(test).map(Transformed::yes),
        other => Ok(Transformed::no(other)),
    };
    match condition {
        Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::And | Operator::Or), right }) => {
            Ok(binary_expr(where_true(*left)?, op, where_true(*right)?))
        }
        Expr::InSubquery(InSubquery { negated: false, .. }) => Ok(condition),
        other => Ok(other.transform_up(exact)?.data),
    }
}

fn three_valued(test: InSubquery) -> EngineResult<Expr> {
    let rows = &test.subquery.subquery;
    let value = Expr::Column(rows.schema().qualified_field(0).into());
    let nulls = LogicalPlan::Filter(Filter::try_new(value.is_null(), rows.clone())?);
    let any = |rows| Expr::Exists(Exists::new(test.subquery.with_plan(rows), false));
    let is_unknown = any(Arc::new(nulls)).or(test.expr.clone().is_null().and(any(rows.clone())));
    let is_member = Expr::InSubquery(InSubquery { negated: false, ..test.clone() });
    when(is_member, lit(!test.negated)).when(is_unknown, lit(ScalarValue::Boolean(None))).otherwise(lit(test.negated))
}

fn subquery(plan: LogicalPlan, outer_ref_columns: Vec<Expr>) -> Subquery {
    Subquery { subquery: Arc::new(plan), outer_ref_columns, spans: Default::default() }
}

fn only_column(relation: &Rows, class: Class) -> Result<Typed> {
    match relation.scope.visible().collect::<Vec<_>>().as_slice() {
        [only] => Ok(only.typed()),
        several => Err(Error::new(class, format!("this subquery must give one column, and gives {}", several.len()))
            .with_help("compare several columns with EXISTS or with a join")),
    }
}
