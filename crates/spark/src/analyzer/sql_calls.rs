//! A call of an SQL function in an expression, and the arguments of any call of one.

use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::Expr;
use siltstone_plan::{Call, Expression, Returns};
use siltstone_rules::names::did_you_mean;
use siltstone_rules::{Class, Error, Result, StructField};

use super::Place;
use super::binder::Binder;
use super::definitions::Definitions;
use super::scope::Scope;
use super::sql_functions::{Invocation, SqlFunction, random_argument};
use super::statement::Surroundings;
use crate::errors::unsupported_subquery;
use crate::expression::Typed;
use crate::expression::once::may_be_copied;

impl Binder<'_> {
    pub(super) fn sql_function_call(&self, function: &SqlFunction, call: &Call) -> Result<Typed> {
        if let Returns::Table(_) = function.declaration.returns {
            return Err(Error::new(Class::UNRESOLVED_ROUTINE, format!("{function} gives a table, and no value"))
                .with_help("call it after FROM"));
        }
        if self.place != Place::Anywhere {
            return Err(Error::new(
                Class::UNSUPPORTED_SQL_UDF_USAGE,
                format!("DELETE, UPDATE and MERGE cannot call the SQL function {function} themselves"),
            )
            .with_help("call it in the source of a MERGE"));
        }
        if call.is_distinct
            || call.filter.is_some()
            || call.ignores_nulls.is_some()
            || call.over.is_some()
            || !call.within_group.is_empty()
        {
            return Err(Error::new(Class::INVALID_SQL_SYNTAX, format!("{function} takes only its arguments")));
        }
        let (arguments, subqueries) = (self.arguments_for(function, call)?, &self.surroundings.statement.subqueries);
        let before = subqueries.get();
        let over_copies = self.body_over(function, call, &arguments)?;
        if subqueries.get() != before {
            return self.with_subquery(function, call, &arguments, over_copies);
        }
        match arguments.iter().all(|argument| may_be_copied(&argument.expr)) {
            true => Ok(over_copies),
            false => self.body_over_each_once(function, call, &arguments, Vec::new()),
        }
    }

    #[recursive::recursive]
    fn body_over_each_once(
        &self,
        function: &SqlFunction,
        call: &Call,
        all: &[Typed],
        mut done: Vec<Typed>,
    ) -> Result<Typed> {
        let Some(next) = all.get(done.len()) else { return self.body_over(function, call, &done) };
        self.builder.once(next.clone(), |value| {
            done.push(value);
            self.body_over_each_once(function, call, all, done)
        })
    }

    fn body_over(&self, function: &SqlFunction, call: &Call, arguments: &[Typed]) -> Result<Typed> {
        let invocation = Invocation { function, arguments, caller: self.surroundings.invocation };
        let (inside, no_columns) =
            (self.surroundings.inside(&invocation, self.surroundings.seed(call.id))?, Scope::default());
        let row_number = self.row_number.filter(|_| self.variables.borrow().is_empty());
        let binder = Binder {
            joined: self.joined,
            is_filter: self.is_filter,
            joins_correlated: self.must_join_correlated().into(),
            ..Binder::new(inside, &no_columns)
        };

        let value = binder.numbering(row_number).bind(function.value())?.computed();
        match &function.declaration.returns {
            Returns::Value(Some(declared)) => value.converted(declared, &inside.context),
            _ => Ok(value),
        }
    }

    /// The call of a function that has a subquery, which computes its own copy of each argument from the outer rows.
    fn with_subquery(&self, function: &SqlFunction, call: &Call, arguments: &[Typed], value: Typed) -> Result<Typed> {
        if !arguments.iter().all(Typed::is_deterministic) {
            return Err(random_argument(function));
        }
        if !self.variables.borrow().is_empty() {
            return Err(unsupported_subquery(&format!("in {function}, inside a lambda,")));
        }
        let is_correlated = |part: &Expr| {
            Ok(match part {
                Expr::ScalarSubquery(query) => !query.outer_ref_columns.is_empty(),
                Expr::Column(_) => self.joined.is_some_and(|joined| joined.are_read_by(part)),
                _ => matches!(part, Expr::Exists(_) | Expr::InSubquery(_)),
            })
        };
        if !arguments.iter().any(|argument| argument.expr.exists(is_correlated).unwrap_or(true)) {
            return Ok(value);
        }
        if self.joined.is_none() {
            return Err(unsupported_subquery(&format!("in {function}, over another subquery,")));
        }
        // One subquery can read another only as a column, so both are joined.
        if self.must_join_correlated() {
            return Ok(value);
        }
        self.joins_correlated.set(true);
        let joined =
            self.arguments_for(function, call).and_then(|arguments| self.body_over(function, call, &arguments));
        self.joins_correlated.set(false);
        joined
    }

    /// A value of its type for each parameter.
    pub(super) fn arguments_for(&self, function: &SqlFunction, call: &Call) -> Result<Vec<Typed>> {
        let parameters = &function.declaration.parameters;
        let has_names = call.arguments.iter().any(|argument| matches!(argument, Expression::Named(..)));
        let wrong_count = || {
            let message = format!("{function} takes ({parameters}), and got {} arguments", call.arguments.len());
            Error::new(Class::WRONG_NUM_ARGS__WITHOUT_SUGGESTION, message)
        };
        let (mut given, mut is_after_name) = (vec![None; parameters.fields.len()], false);
        for (position, argument) in call.arguments.iter().enumerate() {
            let (position, value) = match argument {
                Expression::Named(name, value) => {
                    is_after_name = true;
                    let message =
                        || format!("{function} has no parameter {name}{}", did_you_mean(name, parameters.names()));
                    let unknown = || Error::new(Class::UNRECOGNIZED_PARAMETER_NAME, message());
                    (parameters.index_of(name).ok_or_else(unknown)?, &**value)
                }
                _ if is_after_name => {
                    let message = format!("the argument {argument} follows one with a name, so it needs one too");
                    return Err(Error::new(Class::UNEXPECTED_POSITIONAL_ARGUMENT, message));
                }
                _ => (position, argument),
            };
            if given.get_mut(position).ok_or_else(wrong_count)?.replace(value).is_some() {
                let message =
                    format!("the parameter {} of {function} is given twice", parameters.fields[position].name);
                return Err(Error::new(Class::DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT, message));
            }
        }
        let value = |(given, parameter): (Option<&Expression>, &StructField)| {
            let value = match (given, parameter.default_expression()) {
                (Some(written), _) => self.bind(written)?,
                (None, Some(text)) => self.default_of(function, call, text)?,
                (None, None) if has_names => {
                    let message = format!("{function} needs a value for {}", parameter.name);
                    return Err(Error::new(Class::REQUIRED_PARAMETER_NOT_FOUND, message));
                }
                (None, None) => return Err(wrong_count()),
            };
            value.computed().converted(&parameter.data_type, &self.builder.context.under_settings_of(function.made_in))
        };
        given.into_iter().zip(&parameters.fields).map(value).collect()
    }

    /// A default reads neither the query nor the session.
    fn default_of(&self, function: &SqlFunction, call: &Call, text: &str) -> Result<Typed> {
        let invocation = Invocation { function, arguments: &[], caller: self.surroundings.invocation };
        let inside = self.surroundings.inside(&invocation, self.surroundings.seed(call.id))?;
        let inside = Surroundings { definitions: Definitions::none(), ..inside };
        Binder::new(inside, &Scope::default()).bind(&siltstone_sql::parse_expression(text)?)
    }
}
