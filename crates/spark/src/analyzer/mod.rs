//! From an unresolved plan to DataFusion's: names become columns with ids, and Spark's casts are put in place.
//!
//! Analysis itself does not wait. When it meets a table that it has not seen, it stops; the table is fetched, and
//! analysis starts again. So only tables that a query really reads are opened, and each only once.

mod aggregation;
mod binder;
mod calls;
mod code;
mod collated;
mod correlation;
mod dataset;
mod declarations;
mod definitions;
mod dependent;
mod file_metadata;
mod frames;
mod from;
mod grouping;
mod grouping_sets;
mod items;
mod join;
mod joined_subquery;
mod lateral;
mod left_out;
mod literal;
mod literal_rows;
mod lookup;
mod missing;
mod naming;
mod order;
mod passage;
mod pipes;
mod pivot;
mod place;
mod range;
mod recursion;
mod relations;
mod reshape;
mod rows;
mod sample;
mod scope;
mod select;
mod sets;
mod sql_calls;
mod sql_functions;
mod statement;
mod statistics;
mod stored;
mod streamable;
mod streaming;
mod structs;
mod subquery;
mod subquery_keys;
mod time_windows;
mod window_frame;
mod windows;

use std::sync::Arc;

use binder::Binder;
use datafusion::catalog::TableProvider;
pub use dataset::{Dataset, View};
pub use definitions::{Definitions, Variable};
pub use file_metadata::FileScan;
use futures::future::BoxFuture;
pub use passage::{Passage, Supplies};
pub use place::Place;
pub use scope::Scope;
use siltstone_plan::{DatabaseName, Expression, Read, Relation, TableName};
use siltstone_rules::{Class, Error, Result};
pub use sql_functions::SqlFunction;
use statement::{Lookup, Statement, Surroundings};
pub use stored::Compiled;
pub use streaming::{BatchInputs, EventTimes, Extent, KeyExpiry, StatefulStep, StreamParts, StreamSource};

use crate::context::Context;
use crate::expression::{Constant, Typed};
use crate::frame::Frame;
use crate::functions::Registry;

/// Where a query's tables come from.
pub trait Tables: Sync {
    /// The database of a table that is named without one. It has its catalog.
    fn current_database(&self) -> &DatabaseName;

    fn table<'a>(&'a self, read: &'a Read) -> BoxFuture<'a, Result<Found>>;

    /// A table function, by its name in lower case, or nothing if there is none of that name.
    fn function<'a>(
        &'a self,
        name: &'a str,
        arguments: &'a [Constant],
        database: &'a DatabaseName,
    ) -> BoxFuture<'a, Result<Option<Frame>>>;

    /// The catalog's function of this name, which has a database.
    fn sql_function<'a>(&'a self, name: &'a TableName) -> BoxFuture<'a, Result<Option<SqlFunction>>>;

    /// Nothing unless the table reads files.
    fn file_scan(&self, table: &dyn TableProvider) -> Option<FileScan>;
}

/// What a name or a path stands for.
#[derive(Debug, Clone)]
pub enum Found {
    /// A DataFrame keeps these. Those of a Delta table follow its commits by themselves.
    Rows(Frame),
    /// Rows that a commit outdates, such as a table's changes. Each action asks for them again.
    RowsUntilNow(Frame),
    View(Arc<View>),
    /// Nothing if the catalog has none of that name.
    Function(Option<Arc<SqlFunction>>),
}

/// Analyses the plans of one statement, or of one action on a DataFrame.
#[derive(Clone, Copy)]
pub struct Analyzer<'a> {
    pub context: Context,
    pub functions: &'a Registry,
    pub definitions: &'a Arc<Definitions>,
    pub tables: &'a dyn Tables,
    /// On a cluster, a random function without a seed draws anew in each task. Numbered rows would have to stay here.
    pub is_for_cluster: bool,
}

impl Analyzer<'_> {
    /// The rows of a statement's own query.
    pub async fn query(&self, plan: &Relation) -> Result<Frame> {
        self.analyze(|surroundings| surroundings.relation(plan)?.into_frame()).await
    }

    /// An expression over single rows. Whether it may hold a subquery depends on its place.
    pub async fn expression(&self, expression: &Expression, scope: &Scope, place: Place) -> Result<Typed> {
        self.analyze(|surroundings| Binder::new(surroundings, scope).at(place).bind(expression)).await
    }

    /// A BOOLEAN over single rows, without subqueries.
    pub async fn condition(&self, expression: &Expression, scope: &Scope, place: Place) -> Result<Typed> {
        self.analyze(|surroundings| {
            surroundings.statement.allows_subqueries.set(false);
            Binder::new(surroundings, scope).at(place).predicate(expression)
        })
        .await
    }

    /// Like `condition`, for a writer's option. It reads no variable, and calls no SQL function.
    pub fn condition_at_hand(&self, expression: &Expression, scope: &Scope, place: Place) -> Result<Typed> {
        let statement = Statement::new(self.functions);
        Binder::new(Surroundings::new(&statement, self.context), scope).at(place).predicate(expression)
    }

    async fn analyze<T>(&self, attempt: impl Fn(Surroundings<'_>) -> Result<T>) -> Result<T> {
        let (mut fetched, mut shows_metadata) = (Vec::new(), false);
        loop {
            let source = {
                let statement = Statement::reading(self, &fetched, shows_metadata);
                let outcome = attempt(Surroundings::new(&statement, self.context));
                match statement.missing.take() {
                    Some(source) => source,
                    None if outcome.is_err() && statement.lacks_metadata.get() && !shows_metadata => {
                        shows_metadata = true;
                        continue;
                    }
                    None => return outcome,
                }
            };
            let found = match &source {
                Lookup::Read(read) => self.tables.table(read).await?,
                Lookup::SqlFunction(name) => Found::Function(self.tables.sql_function(name).await?.map(Arc::new)),
                Lookup::Function { name, arguments, database } => {
                    let no_such = || {
                        Error::new(
                            Class::UNRESOLVABLE_TABLE_VALUED_FUNCTION,
                            format!("there is no table function {name}"),
                        )
                    };
                    Found::RowsUntilNow(self.tables.function(name, arguments, database).await?.ok_or_else(no_such)?)
                }
            };
            fetched.push((source, found));
        }
    }
}

/// An expression over single rows that any engine could compute: it reads no table, and calls no user's function.
pub fn plan_expression(expression: &Expression, scope: &Scope, context: &Context) -> Result<Typed> {
    plan_at(expression, scope, Place::Anywhere, context)
}

fn plan_at(expression: &Expression, scope: &Scope, place: Place, context: &Context) -> Result<Typed> {
    let statement = Statement::new(Registry::built_in());
    Binder::new(Surroundings::new(&statement, *context), scope).at(place).bind(expression)
}

/// The value of an expression that names no columns.
pub fn constant(expression: &Expression, context: &Context) -> Result<Constant> {
    plan_expression(expression, &Scope::default(), context)?.evaluate()
}
