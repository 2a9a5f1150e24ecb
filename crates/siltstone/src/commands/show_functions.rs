//! SHOW FUNCTIONS and DESCRIBE FUNCTION.

use siltstone_plan::{DatabaseName, FunctionDeclaration, FunctionKind, Returns, TableName, Verbosity};
use siltstone_rules::names::{fold, quote_if_needed, string_literal};
use siltstone_rules::{Class, Error, Result, StructField, StructType};
use siltstone_spark::Registry;

use super::listing::matches;
use crate::resolve::Resolver;

/// Sorted. A function of the catalog has all three parts of its name, of which the pattern is for the last.
pub(super) async fn names(
    resolver: &Resolver,
    kind: FunctionKind,
    database: Option<&DatabaseName>,
    pattern: Option<&str>,
) -> Result<Vec<String>> {
    let built_in = Registry::default();
    let built_in = built_in.names();
    let is_wanted = |name: &str, own| [FunctionKind::All, own].contains(&kind) && matches(pattern, name);
    let of_session =
        resolver.env.functions.names().into_iter().chain(resolver.env.definitions.functions.keys().map(String::as_str));
    let kind_of = |name| if built_in.contains(&name) { FunctionKind::System } else { FunctionKind::User };
    let mut names: Vec<_> = of_session.filter(|name| is_wanted(name, kind_of(*name))).map(str::to_owned).collect();
    let database = database.unwrap_or(&resolver.database);
    let (catalog, database) = (resolver.catalog_of(database)?, resolver.database(database).await?.name);
    let stored = catalog.functions(&database).await?.into_iter().filter(|name| is_wanted(name, FunctionKind::User));
    names.extend(stored.map(|name| format!("{}.{database}.{name}", catalog.name())));
    names.sort();
    names.dedup();
    Ok(names)
}

pub(super) async fn description(resolver: &Resolver, name: &TableName, verbosity: Verbosity) -> Result<Vec<String>> {
    let key = Some(fold(&name.name)).filter(|_| name.database.is_none());
    let of_sql = |name: String, function: &FunctionDeclaration| {
        let usage = format!("{name}{}", signature(function));
        (name, "sqlFunction.", usage, format!("RETURN {}", function.body.text))
    };
    let (name, class, usage, more) = if let Some(key) = &key
        && let Some(described) = resolver.env.functions.describe(key)
    {
        (key.clone(), "N/A.", described.usage, format!("Topic: {}", described.topic))
    } else if let Some(function) = key.and_then(|key| resolver.env.definitions.functions.get(&key)) {
        of_sql(function.to_string(), &function.declaration)
    } else {
        let stored = resolver.find_function(name).await?.ok_or_else(|| unresolved(name))?;
        of_sql(stored.id.parts().join("."), &stored.definition.declaration()?)
    };
    let extended = (verbosity == Verbosity::Extended).then(|| format!("Extended Usage:\n    {more}"));
    Ok([format!("Function: {name}"), format!("Class: {class}"), format!("Usage: {usage}")]
        .into_iter()
        .chain(extended)
        .collect())
}

pub(super) fn unresolved(name: &TableName) -> Error {
    Error::new(Class::UNRESOLVED_ROUTINE, format!("there is no function {name}")).with_help("SHOW FUNCTIONS lists them")
}

/// What CREATE FUNCTION says between the name and the body.
fn signature(function: &FunctionDeclaration) -> String {
    let comment =
        |text: Option<&str>| text.map(|text| format!(" COMMENT {}", string_literal(text))).unwrap_or_default();
    let field = |field: &StructField| {
        let default = field.default_expression().map(|text| format!(" DEFAULT {text}")).unwrap_or_default();
        format!("{} {}{default}{}", quote_if_needed(&field.name), field.data_type, comment(field.comment()))
    };
    let list = |fields: &StructType| fields.fields.iter().map(field).collect::<Vec<_>>().join(", ");
    let result: String = match &function.returns {
        Returns::Value(result) => result.iter().map(ToString::to_string).collect(),
        Returns::Table(columns) => columns.iter().map(|columns| format!("TABLE ({})", list(columns))).collect(),
    };
    format!("({}) RETURNS {result}{}", list(&function.parameters), comment(function.comment.as_deref()))
}
