//! Functions that are written in SQL. A call is replaced by the function's body, over the call's arguments.

use std::fmt;
use std::sync::Arc;

use siltstone_plan::{Call, DatabaseName, Expression, FunctionDeclaration, Relation, Returns, Select, Step, TableName};
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, Error, Result, StructField};

use super::Found;
use super::binder::Binder;
use super::correlation::reads_rows;
use super::dataset::{Binding, Bindings};
use super::definitions::Definitions;
use super::rows::{Item, Rows};
use super::scope::Scope;
use super::statement::{Lookup, Outer, Surroundings};
use crate::context::Context;
use crate::errors::unsupported_subquery;
use crate::expression::Typed;

/// Where each function calls the next twice, the number of bodies doubles with each.
const MOST_BODIES: usize = 20_000;
const MOST_NESTED: usize = 100;

/// A function whose body has been found valid.
pub struct SqlFunction {
    /// One part for a temporary function, and three for one of the catalog.
    pub name: Vec<String>,
    /// With the types of its result.
    pub declaration: FunctionDeclaration,
    pub(super) bindings: Bindings,
    /// The settings under which CREATE FUNCTION was run.
    pub(super) made_in: Context,
}

impl SqlFunction {
    pub(super) fn is_stored(&self) -> bool {
        self.name.len() > 1
    }

    /// The query of a table function.
    pub(super) fn query(&self) -> Result<&Relation> {
        match &self.declaration.body.expr {
            Expression::ScalarSubquery(query) => Ok(query),
            _ => Err(Error::new(
                Class::USER_DEFINED_FUNCTIONS,
                format!("{self} gives a table, so it must RETURN a query"),
            )),
        }
    }

    /// The value of any other. A SELECT of one item without FROM is that item.
    pub(super) fn value(&self) -> &Expression {
        let body = &self.declaration.body.expr;
        let Expression::ScalarSubquery(query) = body else { return body };
        match query.step() {
            Step::Select(input, select)
                if let (Step::OneRow, [item]) = (input.step(), select.items.as_slice())
                    && **select == (Select { items: vec![item.clone()], ..Select::default() }) =>
            {
                item.unaliased()
            }
            _ => body,
        }
    }
}

impl fmt::Display for SqlFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name.join("."))
    }
}

impl fmt::Debug for SqlFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SqlFunction({self})")
    }
}

/// One call whose body is being analysed.
pub(super) struct Invocation<'a> {
    pub function: &'a SqlFunction,
    pub arguments: &'a [Typed],
    pub caller: Option<&'a Invocation<'a>>,
}

impl<'a> Surroundings<'a> {
    /// The SQL function of the call's name, if there is one.
    pub(super) fn sql_function(self, call: &Call) -> Result<Option<&'a Arc<SqlFunction>>> {
        let database = match self.bindings.get(&call.id.0) {
            Some(Binding::Function(function)) => return Ok(Some(function)),
            _ if let Some(function) = self.temporary_function(&call.name) => return Ok(Some(function)),
            Some(Binding::Database(database)) => database,
            _ => self.statement.database,
        };
        let (database, name) = match call.name.split('.').collect::<Vec<_>>()[..] {
            _ if self.statement.fetched.is_none() => return Ok(None),
            [name] => (database.clone(), name),
            [own, name] => (DatabaseName::new(own).beside(database), name),
            [catalog, own, name] => (DatabaseName::in_catalog(catalog, own), name),
            _ => return Ok(None),
        };
        let name = TableName { database: Some(database), name: name.to_owned() };
        let Found::Function(Some(function)) = self.statement.found(Lookup::SqlFunction(name))? else { return Ok(None) };
        self.note_binding(call.id, Binding::Function(function.clone()));
        Ok(Some(function))
    }

    /// What surrounds the body of a call. It sees nothing of the query but the arguments.
    pub(super) fn inside(self, invocation: &'a Invocation<'a>, salt: u64) -> Result<Self> {
        let (function, statement) = (invocation.function, self.statement);
        let callers: Vec<_> =
            std::iter::successors(invocation.caller, |call| call.caller).map(|call| call.function).collect();
        if callers.iter().any(|caller| caller.name == function.name) {
            let circle: Vec<_> = callers.into_iter().rev().chain([function]).map(ToString::to_string).collect();
            let message = format!("the function {function} would call itself: {}", circle.join(" -> "));
            return Err(Error::new(Class::CYCLIC_FUNCTION_REFERENCE, message));
        }
        if callers.len() >= MOST_NESTED || statement.bodies.replace(statement.bodies.get() + 1) >= MOST_BODIES {
            let message = format!(
                "SQL functions nest more than {MOST_NESTED} deep, or are called in more than {MOST_BODIES} places"
            );
            return Err(
                Error::new(Class::FAILED_TO_PARSE_TOO_COMPLEX, message).with_help("write fewer and larger ones")
            );
        }
        Ok(Self {
            definitions: if function.is_stored() { Definitions::none() } else { self.definitions },
            bindings: &function.bindings,
            invocation: Some(invocation),
            subquery_depth: Some(0),
            steps_outside: self.steps_outside + 1,
            salt,
            ..Self::new(statement, self.context.under_settings_of(function.made_in))
        })
    }

    /// The parameter that a dotted name starts with, and how many of its parts say so.
    pub(super) fn parameter(self, parts: &[&str]) -> Result<Option<(Typed, usize)>> {
        let (Some(Invocation { function, arguments, .. }), Some(depth)) = (self.invocation, self.subquery_depth) else {
            return Ok(None);
        };
        let is_qualified = function.name.last().zip(parts.first()).is_some_and(|(own, first)| same_name(own, first));
        let find =
            |at: usize| Some((arguments.get(function.declaration.parameters.index_of(parts.get(at)?)?)?, at + 1));
        let Some((value, used)) = find(1).filter(|_| is_qualified).or_else(|| find(0)) else { return Ok(None) };
        let value = match (depth, self.outer) {
            (0, _) => value.clone(),
            _ if !value.expr.any_column_refs() && !value.expr.contains_outer() => value.clone(),
            (1, Some(outer)) if !value.expr.contains_outer() => outer.seeing(value.clone(), self.builder())?,
            _ => return Err(unsupported_subquery("that reads a function's parameter from so far inside")),
        };
        Ok(Some((value, used)))
    }

    pub(super) fn sql_table_function(self, function: &SqlFunction, call: &Call) -> Result<Rows> {
        let Returns::Table(columns) = &function.declaration.returns else {
            return Err(Error::new(
                Class::UNRESOLVABLE_TABLE_VALUED_FUNCTION,
                format!("{function} gives a value, and no table"),
            )
            .with_help("call it in a SELECT"));
        };
        let arguments = Binder::new(self, &Scope::default()).arguments_for(function, call)?;
        // A random argument is drawn once.
        let fixed = |value: Typed| {
            let is_constant = !reads_rows(&value.expr);
            value.folded_if(is_constant)
        };
        let arguments: Vec<_> = arguments.into_iter().map(fixed).collect();
        if !arguments.iter().all(Typed::is_deterministic) {
            return Err(random_argument(function));
        }
        let invocation = Invocation { function, arguments: &arguments, caller: self.invocation };
        let inside = self.inside(&invocation, self.seed(call.id))?;
        let rows = inside.table_body(function)?;
        let rows = match columns {
            Some(columns) => inside.as_declared(function, rows, &columns.fields)?,
            None => rows,
        };
        Ok(rows.qualified(function.name.clone()))
    }

    pub(super) fn table_body(self, function: &SqlFunction) -> Result<Rows> {
        // An argument may be a column of a lateral join's left side.
        let no_columns = Scope::default();
        let outer = Outer::new(&no_columns);
        Surroundings { outer: Some(&outer), ..self }.whole(function.query()?)
    }

    pub(super) fn as_declared(self, function: &SqlFunction, rows: Rows, columns: &[StructField]) -> Result<Rows> {
        let given = rows.items();
        if given.len() != columns.len() {
            let message = format!("{function} declares {} columns, and its query gives {}", columns.len(), given.len());
            return Err(Error::new(Class::USER_DEFINED_FUNCTIONS, message));
        }
        let item = |(item, column): (Item, &StructField)| {
            Ok(Item::new(&column.name, item.value.computed().converted(&column.data_type, &self.context)?))
        };
        rows.project(given.into_iter().zip(columns).map(item).collect::<Result<_>>()?, self.builder())
    }
}

pub(super) fn random_argument(function: &SqlFunction) -> Error {
    Error::unsupported(format!("{function} has a query, which cannot take a random argument"))
        .with_help("compute the argument as a column first")
}
