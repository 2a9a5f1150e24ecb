//! Subqueries inside expressions. They may read the columns of the query around them.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::expr::{Exists, InSubquery};
use datafusion::logical_expr::utils::{conjunction, disjunction, split_conjunction_owned};
use datafusion::logical_expr::{BinaryExpr, Expr, Filter, LogicalPlan, Operator, Subquery, binary_expr, lit, when};
use siltstone_plan::{Call, Expression, Relation};
use siltstone_rules::{Class, DataType, Error, Result};

use super::binder::Binder;
use super::correlation::{Total, has_plain_conditions, is_correlated};
use super::dependent::seen_from;
use super::joined_subquery::JoinedSubqueries;
use super::rows::{Item, Rows};
use super::scope::Attribute;
use super::statement::Outer;
use crate::errors::{Planned, unsupported_subquery};
use crate::expression::conditions::{maybe_null, needs_join, not_if};
use crate::expression::{Typed, comparison};

impl Binder<'_> {
    fn subquery(&self, query: &Relation) -> Result<(Rows, Vec<Expr>)> {
        let statement = self.surroundings.statement;
        if !statement.allows_subqueries.get() {
            return Err(self.place.misplaced_subquery());
        }
        statement.subqueries.set(statement.subqueries.get() + 1);
        let aggregate = |call: &Call| self.call(call);
        let outer = Outer { aggregate: self.clause.map(|_| &aggregate as _), ..Outer::new(self.scope) };
        let relation = self.surroundings.within(&outer).relation(query)?;
        Ok((relation, outer.references.into_inner()))
    }

    /// Where the subquery goes if DataFusion cannot run it. Nothing if it can, or if nothing else could.
    fn joining_instead(&self, rows: &LogicalPlan, is_value: bool) -> Option<&JoinedSubqueries> {
        let is_native = match Total::of(rows, self.builder) {
            _ if !is_value && !self.is_filter => false,
            _ if self.must_join_correlated() => !is_correlated(rows),
            Ok(None) if is_value => !is_correlated(rows),
            shape => shape.is_ok() && has_plain_conditions(rows, false),
        };
        self.joined.filter(|_| !is_native)
    }

    pub(super) fn scalar_subquery(&self, query: &Relation) -> Result<Typed> {
        let (rows, references) = self.subquery(query)?;
        let value = only_column(&rows, Class::INVALID_SUBQUERY_EXPRESSION)?;
        let data_type = value.data_type.clone();
        let rows = rows.project_exactly(vec![Item::new("", value)], self.builder)?.plan;
        if let Some(joined) = self.joining_instead(&rows, true) {
            return Ok(joined.add(rows, Some(data_type), self.builder));
        }
        let rows = subquery(rows, references);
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
        let rows = rows.project_exactly(items, self.builder)?.plan;
        if let Some(joined) = self.joining_instead(&rows, false) {
            return Ok(not_if(negated, joined.add(rows, None, self.builder)));
        }
        let rows = subquery(rows, references);
        Ok(match Total::of(&rows.subquery, self.builder)? {
            Some(total) => not_if(negated, Typed::condition(self.has_its_row(&total, &rows)?, false)),
            None => Typed::condition(Expr::Exists(Exists::new(rows, negated)), false),
        })
    }

    pub(super) fn in_subquery(&self, subject: &Expression, query: &Relation, negated: bool) -> Result<Typed> {
        let (rows, references) = self.subquery(query)?;
        let subjects = match subject {
            Expression::Row(several) if several.len() > 1 && rows.scope.visible().count() > 1 => {
                self.bind_all(several)?
            }
            _ => vec![self.bind(subject)?],
        };
        if subjects.len() != rows.scope.visible().count() {
            let message =
                format!("IN compares {} values with {} columns", subjects.len(), rows.scope.visible().count());
            return Err(Error::new(Class::DATATYPE_MISMATCH__IN_SUBQUERY_LENGTH_MISMATCH, message));
        }
        let meet = |(subject, column): (Typed, &Attribute)| {
            comparison::meet(subject, column.typed(), "IN", &self.builder.context)
        };
        let mut pairs = subjects.into_iter().zip(rows.scope.visible()).map(meet).collect::<Result<Vec<_>>>()?;
        let joined = if pairs.len() > 1 { self.joined } else { self.joining_instead(&rows.plan, false) };
        if let Some(joined) = joined
            .filter(|_| !pairs.iter().any(|(subject, _)| subject.expr.contains_outer() || needs_join(&subject.expr)))
        {
            return self.membership(joined, &rows, pairs, negated);
        }
        let (Some((subject, value)), None) = (pairs.pop(), pairs.pop()) else {
            return Err(unsupported_subquery("after IN with several columns, in this place,"));
        };
        let data_type = value.data_type.clone();
        let rows = subquery(rows.project_exactly(vec![Item::new("", value)], self.builder)?.plan, references);
        if let Some(total) = Total::of(&rows.subquery, self.builder)? {
            let is_member =
                self.has_its_row(&total, &rows)?.and(subject.expr.eq(self.value_of(&total, &rows, data_type)?.expr));
            return Ok(not_if(negated, Typed::condition(is_member, true)));
        }
        Ok(Typed::condition(Expr::InSubquery(InSubquery::new(Box::new(subject.expr), rows, negated)), true))
    }

    /// IN needs an equal row, and NOT IN that each row differs in a value that is not NULL. Otherwise both are NULL.
    fn membership(
        &self,
        joined: &JoinedSubqueries,
        rows: &Rows,
        pairs: Vec<(Typed, Typed)>,
        negated: bool,
    ) -> Result<Typed> {
        let any_row = |conditions: Vec<Expr>| {
            let condition = conjunction(conditions).unwrap_or(lit(true));
            let matching = rows.clone().filter(seen_from(&rows.plan, condition, self.builder)?)?;
            Ok::<_, Error>(joined.add(matching.plan, None, self.builder).expr)
        };
        let equal = pairs.iter().map(|(subject, value)| subject.expr.clone().eq(value.expr.clone()));
        let is_member = any_row(equal.clone().collect())?;
        // Asked for each side alone, so that only its rows with a NULL are compared with all of the other.
        let (subjects, values): (Vec<_>, Vec<_>) = pairs.iter().cloned().unzip();
        let has_null =
            |side: Vec<Typed>| disjunction(side.into_iter().filter(|it| it.nullable).map(|it| it.expr.is_null()));
        let is_open = |has_null| any_row([has_null].into_iter().chain(equal.clone().map(Expr::is_not_false)).collect());
        let open = [subjects, values].into_iter().filter_map(has_null).map(is_open).collect::<Result<Vec<_>>>()?;
        Ok(match disjunction(open) {
            Some(is_unknown) => Typed::condition(membership_test(is_member, is_unknown, negated).planned()?, true),
            None => not_if(negated, Typed::condition(is_member, false)),
        })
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
    membership_test(is_member, is_unknown, test.negated)
}

fn membership_test(is_member: Expr, is_unknown: Expr, negated: bool) -> EngineResult<Expr> {
    when(is_member, lit(!negated)).when(is_unknown, lit(ScalarValue::Boolean(None))).otherwise(lit(negated))
}

/// A filter's condition without the joins that only tell an IN that is NULL from one that is false.
#[recursive::recursive]
pub(super) fn without_needless_unknowns(condition: Expr) -> Expr {
    match condition {
        Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::And | Operator::Or), right }) => {
            binary_expr(without_needless_unknowns(*left), op, without_needless_unknowns(*right))
        }
        Expr::Case(ref case)
            if let [(is_member, _), (is_unknown, _)] = case.when_then_expr.as_slice()
                && membership_test((**is_member).clone(), (**is_unknown).clone(), false)
                    .is_ok_and(|test| test == condition) =>
        {
            (**is_member).clone()
        }
        other => other,
    }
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
