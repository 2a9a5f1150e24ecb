//! The ways into the planner.
//!
//! Planning itself does not wait. When it meets a table that it has not seen, it stops; the table is fetched, and
//! planning starts again. So only tables that a query really reads are opened, and each only once.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use async_trait::async_trait;
use datafusion::logical_expr::Expr;
use siltstone_rules::{Class, DataType, Error, Result};
use siltstone_sql::{TableRef, TimeTravel};
use sqlparser::ast;

use crate::context::Context;
use crate::expression::Binder;
use crate::frame::Frame;
use crate::query::{Environment, Relation};
use crate::scope::Scope;
use crate::typed::{Constant, Typed};

/// Where a query's tables come from.
#[async_trait]
pub trait Tables: Sync {
    /// A table, a view or files.
    async fn table(&self, table: &TableRef, at: Option<&TimeTravel>) -> Result<Frame>;

    /// A table function, by its name in lower case, or nothing if there is none of that name.
    async fn function(&self, name: &str, arguments: &[Constant]) -> Result<Option<Frame>>;
}

/// Something that only the engine can supply.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Source {
    Table(TableRef, Option<TimeTravel>),
    Function(String, Vec<Constant>),
}

/// The state of one attempt at planning a statement.
pub(crate) struct Statement<'a> {
    pub context: Context,
    /// Nothing where no table may be read.
    fetched: Option<&'a [(Source, Frame)]>,
    missing: RefCell<Option<Source>>,
    names_used: Cell<usize>,
    /// The types of the values that no scope lists: results of aggregates and windows, and parameters of lambdas.
    hidden_types: RefCell<HashMap<Expr, DataType>>,
}

impl<'a> Statement<'a> {
    pub fn without_tables(context: &Context) -> Self {
        let (missing, names_used, hidden_types) = Default::default();
        Self { context: *context, fetched: None, missing, names_used, hidden_types }
    }

    pub fn reads_tables(&self) -> bool {
        self.fetched.is_some()
    }

    pub fn frame(&self, source: Source) -> Result<&'a Frame> {
        let found = self.fetched.unwrap_or_default().iter().find(|(known, _)| *known == source);
        found.map(|(_, frame)| frame).ok_or_else(|| {
            self.missing.replace(Some(source));
            Error::internal("a table was not fetched")
        })
    }

    /// Makes a value an input of any deferred expression that holds it.
    pub fn note_opaque(&self, value: &Typed) {
        self.hidden_types.borrow_mut().insert(value.expr.clone(), value.data_type.clone());
    }

    pub fn noted_type(&self, expr: &Expr) -> Option<DataType> {
        let noted = self.hidden_types.borrow();
        if noted.is_empty() { None } else { noted.get(expr).cloned() }
    }

    /// A name for DataFusion that nothing else in the statement has.
    pub fn fresh_name(&self, hint: &str) -> String {
        let number = self.names_used.replace(self.names_used.get() + 1);
        format!("{}#{number}", crate::errors::shortened(hint))
    }
}

/// Plans queries, and the verbs of a DataFrame.
pub struct Planner<'a> {
    context: Context,
    tables: &'a dyn Tables,
}

impl<'a> Planner<'a> {
    pub fn new(context: &Context, tables: &'a dyn Tables) -> Self {
        Self { context: *context, tables }
    }

    pub async fn query(&self, query: &ast::Query) -> Result<Frame> {
        self.plan(|environment| environment.query(query)?.into_frame()).await
    }

    pub async fn select(&self, frame: &Frame, items: &[ast::SelectItem]) -> Result<Frame> {
        self.plan(|environment| {
            environment.select_items(Relation::of(frame, environment.statement)?, items)?.into_frame()
        })
        .await
    }

    pub async fn filter(&self, frame: &Frame, condition: &ast::Expr) -> Result<Frame> {
        let filtered = self.plan(|environment| {
            environment.filter(Relation::of(frame, environment.statement)?, condition)?.into_frame()
        });
        Ok(filtered.await?.qualified(frame.qualifier()))
    }

    /// Replaces the column of this name, or else adds one at the end.
    pub async fn with_column(&self, frame: &Frame, name: &str, value: &ast::Expr) -> Result<Frame> {
        let extended = self.plan(|environment| {
            environment.with_column(Relation::of(frame, environment.statement)?, name, value)?.into_frame()
        });
        Ok(extended.await?.qualified(frame.qualifier()))
    }

    /// An expression over single rows that may hold subqueries.
    pub async fn expression(&self, expression: &ast::Expr, scope: &Scope) -> Result<Typed> {
        self.plan(|environment| Binder::new(environment, scope).bind(expression)).await
    }

    async fn plan<T>(&self, attempt: impl Fn(Environment<'_>) -> Result<T>) -> Result<T> {
        let mut fetched = Vec::new();
        loop {
            let source = {
                let statement = Statement { fetched: Some(&fetched), ..Statement::without_tables(&self.context) };
                let outcome = attempt(Environment::new(&statement));
                match statement.missing.take() {
                    Some(source) => source,
                    None => return outcome,
                }
            };
            let frame = match &source {
                Source::Table(table, at) => self.tables.table(table, at.as_ref()).await?,
                Source::Function(name, arguments) => self.tables.function(name, arguments).await?.ok_or_else(|| {
                    Error::new(Class::UNRESOLVABLE_TABLE_VALUED_FUNCTION, format!("there is no table function {name}"))
                })?,
            };
            fetched.push((source, frame));
        }
    }
}

/// An expression over single rows. Subqueries, aggregates and windows are refused.
pub fn plan_expression(expression: &ast::Expr, scope: &Scope, context: &Context) -> Result<Typed> {
    Binder::new(Environment::new(&Statement::without_tables(context)), scope).bind(expression)
}

/// Like [`plan_expression`], for one that must be a BOOLEAN.
pub fn plan_predicate(expression: &ast::Expr, scope: &Scope, context: &Context) -> Result<Typed> {
    Binder::new(Environment::new(&Statement::without_tables(context)), scope).predicate(expression)
}

/// The value of an expression that names no columns.
pub fn constant(expression: &ast::Expr, context: &Context) -> Result<Constant> {
    plan_expression(expression, &Scope::default(), context)?.evaluate()
}
