//! Calls: the registry says what kind of function a name is, and this gives each kind what it needs of the query.

use datafusion::logical_expr::Expr;
use siltstone_plan::{Call, Expression, SortKey};
use siltstone_rules::{Class, DataType, Error, Result};

use super::binder::Binder;
use crate::expression::Typed;
use crate::expression::kernel::may_fail;
use crate::functions::aggregates::{Aggregation, Lift, OrderKey};
use crate::functions::generators::{self, Generated};
use crate::functions::higher_order::Lambda;
use crate::functions::random::Draw;
use crate::functions::{self, Body, Function};

/// The name that a value has as a field of a struct, or as a column of VALUES.
pub(super) fn field_name(value: &Expression, position: usize) -> String {
    value.own_name().map_or_else(|| format!("col{}", position + 1), str::to_owned)
}

impl Binder<'_> {
    pub(super) fn call(&self, call: &Call) -> Result<Typed> {
        if let Some(code) = call.code.as_ref().or(self.surroundings.statement.functions.code(&call.name)) {
            return self.user_code(code, call);
        }
        if matches!(call.name.as_str(), "grouping" | "grouping_id") {
            return self.grouping(call);
        }
        if let Some(value) = self.input_file(call) {
            return Ok(value);
        }
        if self.surroundings.statement.functions.get(&call.name).is_none()
            && let Some(function) = self.surroundings.sql_function(call)?
        {
            return self.sql_function_call(function, call);
        }
        let (name, function) = (call.name.as_str(), self.surroundings.statement.functions.find(&call.name)?);
        let takes_order = matches!(function.body, Body::Aggregate(_)) && function.declared.over_window.is_none();
        if !call.within_group.is_empty() && !takes_order {
            return Err(Error::new(Class::INVALID_SQL_SYNTAX, format!("{name} takes no WITHIN GROUP")));
        }
        if let Some(over) = &call.over {
            return self.over_window(function, call, over);
        }
        if let Body::Aggregate(_) = function.body {
            return self.over_group(function, call);
        }
        if call.is_distinct || call.filter.is_some() || call.ignores_nulls.is_some() {
            if let Body::Window = function.body {
                return function.apply(self.builder, name, Vec::new(), None);
            }
            return Err(Error::new(
                Class::INVALID_SQL_SYNTAX,
                format!("{name} is no aggregate, and takes only its arguments"),
            ));
        }
        if let Body::HigherOrder(values, plan) = function.body {
            function.ensure_count(name, call.arguments.len())?;
            let (values, lambdas) = call.arguments.split_at(values);
            let lambdas = lambdas
                .iter()
                .map(|written| Box::new(|offered: &_, required| self.lambda(written, offered, required)) as Lambda);
            return plan(
                functions::Call::new(self.builder, name, self.bind_all(values)?),
                &lambdas.collect::<Vec<_>>(),
            );
        }
        if let Some(size) = self.size_over_window(call) {
            return size;
        }
        let fields = self.fields(&function.in_order(&call.arguments)?)?;
        match function.body {
            Body::Struct => Typed::structure(fields),
            Body::Named(plan) => {
                let names: Vec<_> = call.arguments.iter().map(Expression::own_name).collect();
                plan(function.call(self.builder, name, self.bind_all(&call.arguments)?)?, &names)
            }
            Body::OfDatabase(plan) => {
                function.ensure_count(name, fields.len()).and_then(|()| plan(self.surroundings.statement.database))
            }
            _ => function.apply(
                self.builder,
                name,
                fields.into_iter().map(|(_, value)| value).collect(),
                self.draw(call),
            ),
        }
    }

    /// Nothing inside a lambda, where each item needs a value of its own.
    fn draw(&self, call: &Call) -> Option<Draw> {
        let number = self.row_number.filter(|_| self.variables.borrow().is_empty())?;
        let keeps_seed = !self.surroundings.statement.is_for_cluster || number.0.scalar().is_some();
        Some(Draw { row_number: number.0.clone(), seed: keeps_seed.then(|| self.surroundings.seed(call.id)) })
    }

    /// The values, with each `*` expanded, under the names that they would have as fields.
    pub(super) fn fields(&self, written: &[Expression]) -> Result<Vec<(String, Typed)>> {
        let mut fields = Vec::new();
        for value in written {
            match value {
                _ if value.is_star() => {
                    fields.extend(self.items(value)?.into_iter().map(|item| (item.name, item.value)))
                }
                _ => fields.push((field_name(value, fields.len()), self.bind(value)?)),
            }
        }
        Ok(fields)
    }

    fn lambda(&self, written: &Expression, offered: &[DataType], required: usize) -> Result<(Typed, Vec<Typed>)> {
        let parameters: Vec<_> = offered.iter().map(|data_type| self.builder.parameter(data_type)).collect();
        let Expression::Lambda(names, body) = written else { return Ok((self.bind(written)?, parameters)) };
        if !(required..=offered.len()).contains(&names.len()) {
            let message = format!("the lambda {written} has {} parameters, and needs {required}", names.len());
            return Err(Error::new(Class::INVALID_LAMBDA_FUNCTION_CALL__NUM_ARGS_MISMATCH, message));
        }
        let outside = self.variables.borrow().len();
        self.variables.borrow_mut().extend(names.iter().cloned().zip(parameters.iter().cloned()));
        let body = self.bind(body);
        self.variables.borrow_mut().truncate(outside);
        Ok((body?, parameters))
    }

    fn over_group(&self, function: &Function, call: &Call) -> Result<Typed> {
        let Some(clause) = self.clause else { return self.over_outer_group(call) };
        if self.inside_aggregate.replace(true) {
            return Err(Error::new(
                Class::NESTED_AGGREGATE_FUNCTION,
                format!("{} stands inside another aggregate", call.name),
            ));
        }
        let lift = |call, data_type: &DataType| {
            Ok(self.lift(&clause.lifted.aggregates, Expr::AggregateFunction(call), data_type))
        };
        let planned = self.aggregate(function, call, &lift);
        self.inside_aggregate.set(false);
        planned
    }

    /// In a subquery's WHERE, an aggregate that reads only the outer query's columns is one of that query.
    fn over_outer_group(&self, call: &Call) -> Result<Typed> {
        let names: Vec<_> =
            call.arguments.iter().flat_map(Expression::descendants).filter(|it| it.name_parts().is_some()).collect();
        let is_outer = !names.is_empty() && names.iter().all(|name| matches!(self.column_of(name), Ok(None)));
        match self.surroundings.outer.filter(|_| is_outer).and_then(|outer| Some((outer, outer.aggregate?))) {
            Some((outer, aggregate)) => outer.seeing(aggregate(call)?, self.builder),
            None => Err(self.place.misplaced_aggregate(&call.name)),
        }
    }

    pub(super) fn aggregate(&self, function: &Function, call: &Call, lift: Lift) -> Result<Typed> {
        let Body::Aggregate(plan) = function.body else {
            return Err(Error::new(Class::UNSUPPORTED_EXPR_FOR_WINDOW, format!("{} is no window function", call.name)));
        };
        let arguments = match call.arguments.as_slice() {
            [all] if call.name == "count" && !call.is_distinct && all.is_whole_row() => {
                vec![Typed::literal(1_i64, DataType::Long)?]
            }
            written => self.fields(written)?.into_iter().map(|(_, value)| value).collect(),
        };
        let filter = call.filter.as_ref().map(|condition| self.predicate(condition)).transpose()?;
        // DataFusion computes an argument for the rows that the filter drops too.
        let guarded = |value: Typed| match &filter {
            Some(filter) if may_fail(&value.expr) => self.builder.choose(vec![(filter.clone(), value)], None),
            _ => Ok(value),
        };
        let arguments = arguments.into_iter().map(guarded).collect::<Result<Vec<_>>>()?;
        let planned = function.call(self.builder, &call.name, arguments)?;
        let filter = filter.map(|condition| condition.expr);
        let ignores_nulls = call.ignores_nulls == Some(true);
        let key = |key: &SortKey| {
            Ok(OrderKey {
                value: self.bind(&key.value)?,
                is_descending: !key.is_ascending,
                nulls_first: key.nulls_first,
            })
        };
        let order = call.within_group.iter().map(key).collect::<Result<_>>()?;
        plan(
            Aggregation {
                builder: self.builder,
                lift,
                distinct: call.is_distinct,
                ignores_nulls,
                is_over_window: call.over.is_some(),
                filter,
                order,
            },
            planned,
        )
    }

    /// The rows that the call gives, if it is of a generator.
    pub(super) fn generator(&self, call: &Call) -> Result<Option<Generated>> {
        match self.surroundings.statement.functions.get(&call.name) {
            Some(function @ Function { body: Body::Generator, .. }) => {
                let arguments = self.bind_all(function.in_order(&call.arguments)?.iter())?;
                generators::plan(function.call(self.builder, &call.name, arguments)?).map(Some)
            }
            _ => Ok(None),
        }
    }
}
