//! Subqueries inside expressions. They may read the columns of the query around them.

use std::cell::RefCell;
use std::sync::Arc;

use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::expr::{Exists, InSubquery};
use datafusion::logical_expr::{Expr, LogicalPlan, Subquery};
use siltstone_rules::{Error, Result};
use sqlparser::ast;

use super::{Binder, comparison};
use crate::query::{Environment, Outer, Relation};
use crate::typed::Typed;

/// Whether DataFusion must see the expression, to turn a subquery in it into a join.
pub(super) fn needs_join(expr: &Expr) -> bool {
    expr.exists(|expr| Ok(matches!(expr, Expr::Exists(_) | Expr::InSubquery(_) | Expr::ScalarSubquery(_))))
        .unwrap_or(true)
}

impl Binder<'_> {
    fn subquery(&self, query: &ast::Query) -> Result<(Relation, Vec<Expr>)> {
        if !self.environment.statement.reads_tables() {
            return Err(Error::refused("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY", "a subquery is not allowed here"));
        }
        let outer = Outer { scope: self.scope, references: RefCell::default() };
        let relation = Environment { outer: Some(&outer), ..self.environment }.query(query)?;
        Ok((relation, outer.references.into_inner()))
    }

    pub(super) fn scalar_subquery(&self, query: &ast::Query) -> Result<Typed> {
        let (relation, references) = self.subquery(query)?;
        let value = only_column(&relation, "INVALID_SUBQUERY_EXPRESSION")?;
        let data_type = value.data_type.clone();
        let plan = relation.project(vec![(String::new(), value)], self.environment.statement)?.plan;
        Ok(Typed::new(Expr::ScalarSubquery(subquery(plan, references)), data_type))
    }

    pub(super) fn exists(&self, query: &ast::Query, negated: bool) -> Result<Typed> {
        let (relation, references) = self.subquery(query)?;
        Ok(Typed::condition(Expr::Exists(Exists::new(subquery(relation.plan, references), negated)), false))
    }

    pub(super) fn in_subquery(&self, subject: &ast::Expr, query: &ast::Query, negated: bool) -> Result<Typed> {
        let (relation, references) = self.subquery(query)?;
        let value = only_column(&relation, "DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH")?;
        let (subject, value) = comparison::meet(self.bind(subject)?, value, "IN", self.context())?;
        let plan = relation.project(vec![(String::new(), value)], self.environment.statement)?.plan;
        let test = InSubquery::new(Box::new(subject.expr), subquery(plan, references), negated);
        Ok(Typed::condition(Expr::InSubquery(test), true))
    }
}

fn subquery(plan: LogicalPlan, outer_ref_columns: Vec<Expr>) -> Subquery {
    Subquery { subquery: Arc::new(plan), outer_ref_columns, spans: Default::default() }
}

fn only_column(relation: &Relation, class: &'static str) -> Result<Typed> {
    match relation.scope.visible().collect::<Vec<_>>().as_slice() {
        [only] => Ok(only.typed()),
        several => {
            Err(Error::refused(class, format!("this subquery must give one column, and gives {}", several.len()))
                .with_help("compare several columns with EXISTS or with a join"))
        }
    }
}
