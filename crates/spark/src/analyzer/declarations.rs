//! The checks of an SQL function's declaration, which also give the types that it leaves out.

use std::collections::HashSet;

use datafusion::logical_expr::out_ref_col;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_plan::{Call, Expression, FunctionDeclaration, Returns, Step};
use siltstone_rules::names::fold;
use siltstone_rules::{Class, Error, Result, StructField, StructType};

use super::Analyzer;
use super::binder::Binder;
use super::dataset::Bindings;
use super::joined_subquery::JoinedSubqueries;
use super::scope::Scope;
use super::sql_functions::{Invocation, SqlFunction};
use super::statement::{Lookup, Surroundings};
use crate::expression::Typed;
use crate::functions::Body;

impl Analyzer<'_> {
    /// A temporary function looks its tables up at each use. One of the catalog keeps those that are found now.
    pub async fn function(&self, name: Vec<String>, declaration: &FunctionDeclaration) -> Result<SqlFunction> {
        let function =
            SqlFunction { name, declaration: declaration.clone(), bindings: Bindings::new(), made_in: self.context };
        ensure_valid_parameters(&function)?;
        let checked = self.analyze(|surroundings| {
            let (returns, statement) = (surroundings.result_of(&function)?, surroundings.statement);
            let reads_tables =
                statement.fetched.unwrap_or_default().iter().any(|(it, _)| matches!(it, Lookup::Read(_)));
            Ok((returns, reads_tables, statement.resolved.take()))
        });
        let (returns, reads_tables, bindings) = checked.await?;
        if reads_tables && declaration.reads_tables == Some(false) {
            return Err(Error::new(Class::INVALID_SQL_FUNCTION_DATA_ACCESS, format!("{function} reads a table"))
                .with_help("say READS SQL DATA in place of CONTAINS SQL"));
        }
        let reads_tables = declaration.reads_tables.or(Some(reads_tables));
        let bindings = if function.is_stored() { bindings } else { self.looked_up_at_each_use(&bindings) };
        Ok(SqlFunction {
            declaration: FunctionDeclaration { returns, reads_tables, ..function.declaration },
            bindings,
            ..function
        })
    }

    /// Whether the function's body reads a variable or calls a temporary function.
    pub async fn reads_definitions(&self, declaration: &FunctionDeclaration) -> Result<bool> {
        let (name, declaration) = (vec![String::new()], declaration.clone());
        let temporary = SqlFunction { name, declaration, bindings: Bindings::new(), made_in: self.context };
        self.analyze(|it| it.result_of(&temporary).map(|_| it.statement.reads_definitions.get())).await
    }
}

impl Surroundings<'_> {
    fn result_of(self, function: &SqlFunction) -> Result<Returns> {
        let FunctionDeclaration { parameters, returns, .. } = &function.declaration;
        let required =
            parameters.fields.iter().filter(|it| it.default_expression().is_none()).map(|_| Expression::NULL);
        Binder::new(self, &Scope::default()).arguments_for(function, &Call::new("", required.collect()))?;
        let unknown = |parameter: &StructField| {
            let value = self.builder().parameter(&parameter.data_type);
            match (returns, value.expr.try_as_col()) {
                (Returns::Table(_), Some(column)) => {
                    Typed { expr: out_ref_col(to_arrow_type(&value.data_type), column.clone()), ..value }
                }
                _ => value,
            }
        };
        let arguments: Vec<_> = parameters.fields.iter().map(unknown).collect();
        let invocation = Invocation { function, arguments: &arguments, caller: None };
        // The body's names are the statement's own here, so what they stand for is noted.
        let inside = Surroundings { steps_outside: 0, ..self.inside(&invocation, 0)? };
        match returns {
            Returns::Table(declared) => {
                inside.columns_of(function, declared.as_ref()).map(|it| Returns::Table(Some(it)))
            }
            Returns::Value(declared) => {
                inside.ensure_is_of_one_row(function)?;
                let (joined, no_columns) = (JoinedSubqueries::default(), Scope::default());
                let value =
                    Binder { joined: Some(&joined), ..Binder::new(inside, &no_columns) }.bind(function.value())?;
                let result = declared.clone().unwrap_or_else(|| value.data_type.as_nullable());
                value.converted(&result, &self.context).map(|_| Returns::Value(Some(result)))
            }
        }
    }

    fn columns_of(self, function: &SqlFunction, declared: Option<&StructType>) -> Result<StructType> {
        let rows = self.table_body(function)?;
        let is_named = |item: &Expression| item.is_star() || item.own_name().is_some();
        if declared.is_none()
            && matches!(function.query()?.step(), Step::Select(_, select) if !select.items.iter().all(is_named))
        {
            return Err(Error::new(Class::USER_DEFINED_FUNCTIONS, format!("a column of {function} has no name"))
                .with_help("name it with AS, or list the columns after RETURNS TABLE"));
        }
        let given = rows.scope.visible().map(|it| StructField::new(&it.field.name, it.field.data_type.as_nullable()));
        let columns = declared.cloned().unwrap_or_else(|| given.collect());
        ensure_named_once(function, &columns, Class::DUPLICATE_ROUTINE_RETURNS_COLUMNS)?;
        self.as_declared(function, rows, &columns.fields).map(|_| columns)
    }

    fn ensure_is_of_one_row(self, function: &SqlFunction) -> Result<()> {
        let is_generator =
            |name| self.statement.functions.get(name).is_some_and(|it| matches!(it.body, Body::Generator));
        let needs_more = |part| {
            self.is_aggregate(part)
                || matches!(part, Expression::Call(call) if call.over.is_some() || is_generator(&call.name))
        };
        match function.value().descendants().any(needs_more) {
            true => Err(Error::new(
                Class::USER_DEFINED_FUNCTIONS,
                format!("{function} gives one value for each row, so it cannot aggregate, have a window or give rows"),
            )
            .with_help("put that in a query after RETURN")),
            false => Ok(()),
        }
    }
}

fn ensure_valid_parameters(function: &SqlFunction) -> Result<()> {
    let parameters = &function.declaration.parameters;
    ensure_named_once(function, parameters, Class::DUPLICATE_ROUTINE_PARAMETER_NAMES)?;
    for parameter in parameters.fields.iter().skip_while(|it| it.default_expression().is_none()) {
        let fault = match parameter.default_expression().map(siltstone_sql::parse_expression).transpose()? {
            None => "follows one with a default, so it needs one too",
            Some(default) if default.has_subquery() => "cannot have a subquery as its default",
            Some(_) => continue,
        };
        return Err(Error::new(Class::USER_DEFINED_FUNCTIONS, format!("the parameter {} {fault}", parameter.name)));
    }
    Ok(())
}

fn ensure_named_once(function: &SqlFunction, fields: &StructType, class: Class) -> Result<()> {
    let mut seen = HashSet::new();
    let repeated = fields.names().find(|name| !seen.insert(fold(name)));
    repeated.map_or(Ok(()), |name| Err(Error::new(class, format!("{function} has the name {name} twice"))))
}
