//! From a parsed query to a logical plan. Every column gets a name that no other in the statement has.

mod from;
mod grouping;
mod join;
mod literal_rows;
mod select;
mod sets;

use std::cell::RefCell;
use std::sync::Arc;

use datafusion::common::Column;
use datafusion::logical_expr::{Expr, Filter, LogicalPlan, LogicalPlanBuilder, Projection, SortExpr, SubqueryAlias};
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, Error, Result};
use sqlparser::ast::{self, LimitClause, OrderByKind, SetExpr};

use crate::errors::{Planned, not_supported};
use crate::expression::Binder;
use crate::expression::comparison::{comparable, ensure_orderable};
use crate::frame::Frame;
use crate::planner::Statement;
use crate::scope::{Attribute, Scope};
use crate::typed::Typed;

/// What the names in a query can stand for, besides its own tables.
#[derive(Clone, Copy)]
pub(crate) struct Environment<'a> {
    pub statement: &'a Statement<'a>,
    pub common_tables: &'a [(String, Frame)],
    pub outer: Option<&'a Outer<'a>>,
}

/// The query around a subquery, and the columns of it that the subquery reads.
pub(crate) struct Outer<'a> {
    pub scope: &'a Scope,
    pub references: RefCell<Vec<Expr>>,
}

/// Rows, with the names by which the rest of the query knows their columns.
#[derive(Clone)]
pub(crate) struct Relation {
    pub plan: LogicalPlan,
    pub scope: Scope,
}

impl Relation {
    pub fn of(frame: &Frame, statement: &Statement) -> Result<Self> {
        let alias = SubqueryAlias::try_new(
            Arc::new(frame.plan.clone()),
            datafusion::common::TableReference::bare(statement.fresh_name("rows")),
        );
        let plan = LogicalPlan::SubqueryAlias(alias.planned()?);
        let scope = frame
            .attributes()
            .zip(plan.schema().columns())
            .map(|(attribute, column)| Attribute { column, ..attribute });
        Ok(Self { scope: scope.collect(), plan })
    }

    pub fn into_frame(self) -> Result<Frame> {
        Frame::of_columns(self.plan, self.scope.visible().cloned().collect())
    }

    pub fn columns(&self) -> Vec<(String, Typed)> {
        self.scope.visible().map(|attribute| (attribute.field.name.clone(), attribute.typed())).collect()
    }

    pub fn project(self, items: Vec<(String, Typed)>, statement: &Statement) -> Result<Self> {
        Self { scope: Scope::default(), ..self }.extend(items, statement)
    }

    /// Adds columns to those in the scope.
    fn extend(mut self, items: Vec<(String, Typed)>, statement: &Statement) -> Result<Self> {
        let mut exprs: Vec<_> =
            self.scope.attributes().iter().map(|attribute| Expr::Column(attribute.column.clone())).collect();
        for (name, value) in items {
            let column = statement.fresh_name(&name);
            self.scope.push(Attribute::new(value.to_field(name), Column::from_name(&column)));
            exprs.push(value.expr.alias(column));
        }
        Ok(Self { plan: LogicalPlan::Projection(Projection::try_new(exprs, Arc::new(self.plan)).planned()?), ..self })
    }

    fn filter(self, condition: Expr) -> Result<Self> {
        let condition = crate::expression::subquery::with_unknown_memberships(condition).planned()?;
        Ok(Self { plan: LogicalPlan::Filter(Filter::try_new(condition, Arc::new(self.plan)).planned()?), ..self })
    }

    fn change(
        self,
        step: impl FnOnce(LogicalPlanBuilder) -> datafusion::error::Result<LogicalPlanBuilder>,
    ) -> Result<Self> {
        Ok(Self { plan: step(self.plan.into()).and_then(LogicalPlanBuilder::build).planned()?, ..self })
    }

    /// Under `name(columns)`. Without columns, they keep their names.
    fn named(self, name: &str, columns: &[String]) -> Result<Self> {
        let mut attributes: Vec<_> = self.scope.visible().cloned().collect();
        if !columns.is_empty() && columns.len() != attributes.len() {
            let message = format!("{name} names {} columns, and has {}", columns.len(), attributes.len());
            return Err(Error::new(Class::ASSIGNMENT_ARITY_MISMATCH, message));
        }
        attributes.iter_mut().zip(columns).for_each(|(attribute, name)| attribute.field.name.clone_from(name));
        let qualifier: Arc<[String]> = Arc::new([name.to_owned()]);
        let scope =
            attributes.into_iter().map(|attribute| Attribute { qualifier: qualifier.clone(), ..attribute }).collect();
        Ok(Self { scope, ..self })
    }

    fn aliased(self, alias: Option<&ast::TableAlias>) -> Result<Self> {
        let Some(alias) = alias else { return Ok(self) };
        self.named(&alias.name.value, &alias.columns.iter().map(|column| column.name.value.clone()).collect::<Vec<_>>())
    }
}

/// NULL is the least value, unless the query says otherwise.
pub(crate) fn sort_key(key: Typed, options: &ast::OrderByOptions) -> Result<Vec<SortExpr>> {
    ensure_orderable(&key.data_type, "ORDER BY")?;
    let ascending = options.asc != Some(false);
    let nulls_first = options.nulls_first.unwrap_or(ascending);
    if key.data_type.is_nested() && nulls_first != ascending {
        // NULLS FIRST and LAST move only the key itself. A NULL inside it is always the least.
        return Ok(vec![
            key.expr.clone().is_null().sort(!nulls_first, true),
            comparable(key).expr.sort(ascending, ascending),
        ]);
    }
    Ok(vec![comparable(key).expr.sort(ascending, nulls_first)])
}

impl<'a> Environment<'a> {
    pub fn new(statement: &'a Statement<'a>) -> Self {
        Self { statement, common_tables: &[], outer: None }
    }

    #[recursive::recursive]
    pub fn query(self, query: &ast::Query) -> Result<Relation> {
        let mut common_tables = self.common_tables.to_vec();
        if query.with.as_ref().is_some_and(|with| with.recursive) {
            return Err(not_supported("WITH RECURSIVE"));
        }
        for table in query.with.iter().flat_map(|with| &with.cte_tables) {
            let relation = Environment { common_tables: &common_tables, ..self }.query(&table.query)?;
            common_tables.push((table.alias.name.value.clone(), relation.aliased(Some(&table.alias))?.into_frame()?));
        }
        let inside = Environment { common_tables: &common_tables, ..self };
        let order = match query.order_by.as_ref().map(|order| &order.kind) {
            None => &[][..],
            Some(OrderByKind::Expressions(keys)) => keys,
            Some(OrderByKind::All(_)) => return Err(not_supported("ORDER BY ALL")),
        };
        let relation = match &*query.body {
            SetExpr::Select(select) => inside.select(select, order)?,
            other => inside.sorted(inside.set_expression(other)?, order)?,
        };
        let Some(LimitClause::LimitOffset { limit, offset, .. }) = &query.limit_clause else { return Ok(relation) };
        let skip = offset.as_ref().map_or(Ok(0), |offset| self.row_count(&offset.value))?;
        let fetch = limit.as_ref().map(|limit| self.row_count(limit)).transpose()?;
        relation.change(|plan| plan.limit(skip, fetch))
    }

    fn row_count(self, written: &ast::Expr) -> Result<usize> {
        let count = Binder::new(self, &Scope::default()).bind(written)?.evaluate()?.integer();
        count.and_then(|count| usize::try_from(count).ok()).ok_or_else(|| {
            Error::new(Class::INVALID_LIMIT_LIKE_EXPRESSION, format!("{written} is not a number of rows"))
        })
    }

    pub fn filter(self, relation: Relation, condition: &ast::Expr) -> Result<Relation> {
        let condition = Binder::new(self, &relation.scope).predicate(condition)?;
        relation.filter(condition.expr)
    }

    pub fn with_column(self, relation: Relation, name: &str, value: &ast::Expr) -> Result<Relation> {
        let new = ast::SelectItem::ExprWithAlias { expr: value.clone(), alias: ast::Ident::new(name) };
        let selected = self.select_items(relation, &[ast::SelectItem::Wildcard(Default::default()), new])?;
        let mut attributes = selected.scope.attributes().to_vec();
        let (Some(at), Some(new)) =
            (attributes.iter().position(|one| same_name(&one.field.name, name)), attributes.pop())
        else {
            return Ok(selected);
        };
        attributes.splice(at..attributes.len().min(at + 1), [new]);
        Ok(Relation { scope: attributes.into_iter().collect(), ..selected })
    }
}
