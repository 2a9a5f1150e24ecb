//! DECLARE, SET VAR, DROP TEMPORARY VARIABLE, and the statement that EXECUTE IMMEDIATE stands for.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::common::ScalarValue;
use futures::TryStreamExt;
use siltstone_plan::{Command, CreateMode, ExecuteImmediate, Expression, Relation, Step, VariableCommand};
use siltstone_rules::alter::IfMissing;
use siltstone_rules::names::{did_you_mean, fold};
use siltstone_rules::{Class, DataType, Error, Result};
use siltstone_spark::{CastMode, Constant, Variable, engine_error};
use siltstone_sql::{Parameter, Parameters};

use crate::resolve::Resolver;
use crate::statement::SessionCore;

pub(super) async fn run(session: &SessionCore, resolver: &Resolver, command: &VariableCommand) -> Result<()> {
    match command {
        VariableCommand::Declare { names, mode, data_type, default } => {
            ensure_distinct(names, Class::DUPLICATE_VARIABLE_NAME_INSIDE_DECLARE)?;
            let variable =
                declared(resolver, data_type.as_ref(), default.as_ref().unwrap_or(&Expression::NULL)).await?;
            let mut state = session.state();
            let variables = &mut Arc::make_mut(&mut state.definitions).variables;
            if let Some(name) =
                names.iter().find(|name| *mode == CreateMode::Create && variables.contains_key(&fold(name)))
            {
                return Err(Error::new(Class::VARIABLE_ALREADY_EXISTS, format!("there is a variable {name} already"))
                    .with_help("use DECLARE OR REPLACE, or SET VAR to give it another value"));
            }
            variables.extend(names.iter().map(|name| (fold(name), variable.clone())));
            Ok(())
        }
        VariableCommand::Assign(values) => {
            let value = |(name, value): &(String, Expression)| {
                // As in Spark, a later value reads the new one under this name.
                Ok(if value.is_default() { &find(resolver, name)?.default } else { value }
                    .clone()
                    .alias("")
                    .alias(name))
            };
            let row = Relation::from(Step::OneRow).select(values.iter().map(value).collect::<Result<_>>()?);
            assign(session, resolver, &values.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>(), &row).await
        }
        VariableCommand::AssignRow(names, query) => assign(session, resolver, names, query).await,
        VariableCommand::Drop(name, if_missing) => {
            match Arc::make_mut(&mut session.state().definitions).variables.remove(&fold(name)) {
                None if *if_missing == IfMissing::Refuse => {
                    Err(Error::new(Class::VARIABLE_NOT_FOUND, format!("there is no variable {name}"))
                        .with_help("add IF EXISTS"))
                }
                _ => Ok(()),
            }
        }
    }
}

async fn declared(resolver: &Resolver, data_type: Option<&DataType>, default: &Expression) -> Result<Variable> {
    if default.has_subquery() {
        return Err(Error::new(
            Class::INVALID_DEFAULT_VALUE__SUBQUERY_EXPRESSION,
            "a variable's default cannot have a subquery",
        )
        .with_help("declare the variable, and then use SET VAR"));
    }
    let value = first_row(resolver, &one_row(vec![default.clone()])).await?.pop();
    let value = value.ok_or_else(|| Error::internal("a default has no value"))?;
    let data_type = data_type.unwrap_or(&value.data_type).as_nullable();
    Ok(Variable { value: value.cast(&data_type, CastMode::Explicit, &resolver.env.spark)?, default: default.clone() })
}

/// Either all the variables get their values, or none does.
async fn assign(session: &SessionCore, resolver: &Resolver, names: &[String], query: &Relation) -> Result<()> {
    ensure_distinct(names, Class::DUPLICATE_ASSIGNMENTS)?;
    let variables = names.iter().map(|name| find(resolver, name)).collect::<Result<Vec<_>>>()?;
    let values = first_row(resolver, query).await?;
    if values.len() != names.len() {
        let message = format!("{} variables are given {} values", names.len(), values.len());
        return Err(Error::new(Class::ASSIGNMENT_ARITY_MISMATCH, message));
    }
    let assigned = |((name, old), value): ((&String, &Variable), Constant)| {
        let value = value.cast(&old.value.data_type, CastMode::Explicit, &resolver.env.spark)?;
        Ok((fold(name), Variable { value, default: old.default.clone() }))
    };
    let new = names.iter().zip(variables).zip(values).map(assigned).collect::<Result<Vec<_>>>()?;
    Arc::make_mut(&mut session.state().definitions).variables.extend(new);
    Ok(())
}

/// The values of the query's only row, which are NULL if it has none.
async fn first_row(resolver: &Resolver, query: &Relation) -> Result<Vec<Constant>> {
    let rows = resolver.analyzer().query(query).await?.limit(2)?;
    let batches: Vec<RecordBatch> = resolver.executor.stream(&rows.plan).await?.try_collect().await?;
    if batches.iter().map(RecordBatch::num_rows).sum::<usize>() > 1 {
        return Err(Error::new(
            Class::ROW_SUBQUERY_TOO_MANY_ROWS,
            "the query for the variables gave more than one row",
        ));
    }
    let row = batches.iter().find(|batch| batch.num_rows() == 1);
    let value = |at: usize| match row {
        Some(row) => ScalarValue::try_from_array(row.column(at), 0),
        None => ScalarValue::try_from(rows.plan.schema().field(at).data_type()),
    };
    let fields = rows.schema.fields.iter().enumerate();
    fields
        .map(|(at, field)| Ok(Constant { value: value(at).map_err(engine_error)?, data_type: field.data_type.clone() }))
        .collect()
}

fn one_row(values: Vec<Expression>) -> Relation {
    // Under two aliases, a generator is refused as it is inside any expression.
    Relation::from(Step::OneRow).select(values.into_iter().map(|value| value.alias("").alias("")).collect())
}

fn find<'r>(resolver: &'r Resolver, name: &str) -> Result<&'r Variable> {
    let variables = &resolver.env.definitions.variables;
    variables.get(&fold(name)).ok_or_else(|| {
        let hint = did_you_mean(name, variables.keys().map(String::as_str));
        Error::new(Class::UNRESOLVED_VARIABLE, format!("there is no variable {name}{hint}"))
            .with_help("DECLARE makes one")
    })
}

fn ensure_distinct(names: &[String], class: Class) -> Result<()> {
    let mut seen = HashSet::new();
    let repeated = names.iter().find(|name| !seen.insert(fold(name)));
    repeated.map_or(Ok(()), |name| Err(Error::new(class, format!("the name {name} is given twice"))))
}

/// The statement that runs in the end. The text may be another EXECUTE IMMEDIATE.
pub(super) async fn immediate_statement(session: &SessionCore, mut written: ExecuteImmediate) -> Result<Command> {
    const MOST_NESTED: usize = 100;
    for _ in 0..MOST_NESTED {
        match statement_in(session, &written).await? {
            Command::ExecuteImmediate(inner) => written = *inner,
            statement => return Ok(statement),
        }
    }
    Err(Error::new(Class::NESTED_EXECUTE_IMMEDIATE, format!("EXECUTE IMMEDIATE nests more than {MOST_NESTED} deep")))
}

async fn statement_in(session: &SessionCore, written: &ExecuteImmediate) -> Result<Command> {
    let ExecuteImmediate { text, into, arguments } = written;
    let resolver = &session.resolver()?;
    if let Some(part) = arguments.iter().chain([text]).find(|part| part.has_subquery()) {
        return Err(Error::new(
            Class::UNSUPPORTED_EXPR_FOR_PARAMETER,
            format!("EXECUTE IMMEDIATE takes no subquery, as in {part}"),
        )
        .with_help("put its value in a variable with SET VAR"));
    }
    let mut values = first_row(resolver, &one_row(arguments.iter().chain([text]).cloned().collect())).await?;
    let text = match values.pop().filter(|text| text.data_type.is_string()) {
        Some(text) => text.text(&resolver.env.spark)?.ok_or_else(|| {
            Error::new(Class::NULL_QUERY_STRING_EXECUTE_IMMEDIATE, "the statement of EXECUTE IMMEDIATE is NULL")
        })?,
        None => {
            return Err(Error::new(
                Class::INVALID_EXPR_TYPE_FOR_QUERY_EXECUTE_IMMEDIATE,
                format!("{text} is no STRING"),
            ));
        }
    };
    let values = values.iter().map(|value| value.written(&resolver.env.spark).map(Parameter::Built));
    let parameters = parameters_for(&text, arguments, values.collect::<Result<_>>()?)?;
    match super::parse(session, &text, &parameters)? {
        statement if into.is_empty() => Ok(statement),
        Command::Query(query) => Ok(Command::Variable(Box::new(VariableCommand::AssignRow(into.clone(), query)))),
        _ => Err(Error::new(Class::INVALID_STATEMENT_FOR_EXECUTE_INTO, "INTO needs a query")),
    }
}

/// An argument's name is its alias, or else that of the variable that it is.
fn parameters_for(text: &str, written: &[Expression], values: Vec<Parameter>) -> Result<Parameters> {
    if siltstone_sql::has_positional_marker(text) {
        return Ok(Parameters::Positional(values));
    }
    let named =
        written.iter().zip(values).filter_map(|(argument, value)| Some((argument.own_name()?.to_owned(), value)));
    let named: Vec<_> = named.collect();
    let names: Vec<_> = named.iter().map(|(name, _)| name.clone()).collect();
    ensure_distinct(&names, Class::EXEC_IMMEDIATE_DUPLICATE_ARGUMENT_ALIASES)?;
    Ok(Parameters::Named(BTreeMap::from_iter(named)))
}
