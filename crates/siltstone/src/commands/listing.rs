//! The tables and views of a database, as SHOW lists them.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, StringArray};
use siltstone_plan::{DatabaseName, TableName, TableRef};
use siltstone_rules::names::same_name;
use siltstone_rules::{DataType, ErrorKind, Result, StructType};
use siltstone_spark::Frame;

use super::describe::Described;
use crate::catalog::{GLOBAL_DATABASE, Ownership};
use crate::resolve::{Named, Resolver};
use crate::results::of_columns;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listed {
    TablesAndViews,
    Views,
}

/// Those of the database that match, and then the session's temporary views.
pub(crate) async fn names(
    resolver: &Resolver,
    listed: Listed,
    database: Option<&DatabaseName>,
    pattern: Option<&str>,
) -> Result<Vec<TableName>> {
    let asked = database.unwrap_or(&resolver.database);
    let (database, stored): (_, Vec<String>) = match resolver.database(asked).await {
        Err(_) if same_name(&asked.name, GLOBAL_DATABASE) => {
            (DatabaseName::new(GLOBAL_DATABASE), resolver.global_views.keys().cloned().collect())
        }
        Err(error) => return Err(error),
        Ok(found) => {
            let database = DatabaseName { name: found.name, ..asked.beside(&resolver.database) };
            let stored = match listed {
                Listed::Views => resolver.catalog_of(&database)?.views(&database.name).await?,
                Listed::TablesAndViews => resolver.names_in(&database).await?,
            };
            (database, stored)
        }
    };
    let stored = stored.into_iter().map(|name| TableName { database: Some(database.clone()), name });
    let temporary = resolver.views.keys().map(|name| TableName { database: None, name: name.clone() });
    Ok(stored.chain(temporary).filter(|table| matches(pattern, &table.name)).collect())
}

pub(super) async fn tables(
    resolver: &Resolver,
    database: Option<&DatabaseName>,
    pattern: Option<&str>,
) -> Result<Frame> {
    of_columns(columns(resolver, "tableName", &names(resolver, Listed::TablesAndViews, database, pattern).await?))
}

pub(super) async fn views(
    resolver: &Resolver,
    database: Option<&DatabaseName>,
    pattern: Option<&str>,
) -> Result<Frame> {
    of_columns(columns(resolver, "viewName", &names(resolver, Listed::Views, database, pattern).await?))
}

pub(super) async fn extended(resolver: &Resolver, database: Option<&DatabaseName>, pattern: &str) -> Result<Frame> {
    let (mut found, mut texts) = (Vec::new(), Vec::new());
    for name in names(resolver, Listed::TablesAndViews, database, Some(pattern)).await? {
        if let Some(text) = information(resolver, &name).await? {
            found.push(name);
            texts.push(text);
        }
    }
    let mut columns = columns(resolver, "tableName", &found);
    columns.push(("information", Arc::new(StringArray::from(texts))));
    of_columns(columns)
}

fn columns(resolver: &Resolver, title: &'static str, names: &[TableName]) -> Vec<(&'static str, ArrayRef)> {
    let databases = names.iter().map(|name| name.database.as_ref().map_or("", |database| database.name.as_str()));
    let is_temporary = |name: &TableName| Some(resolver.find_view(&TableRef::Name(name.clone())).is_some());
    vec![
        ("namespace", Arc::new(StringArray::from_iter_values(databases))),
        (title, Arc::new(StringArray::from_iter_values(names.iter().map(|name| &name.name)))),
        ("isTemporary", Arc::new(names.iter().map(is_temporary).collect::<BooleanArray>())),
    ]
}

/// The definition, or nothing if it cannot be had. One broken table must not hide the others from a listing.
pub(crate) async fn described_if_whole(resolver: &Resolver, table: &TableRef) -> Result<Option<Described>> {
    match Described::of(resolver, table).await {
        Err(error) if matches!(error.kind(), ErrorKind::Refused | ErrorKind::Unsupported | ErrorKind::Damaged) => {
            Ok(None)
        }
        described => described.map(Some),
    }
}

/// In Spark's lines, which dbt parses. Nothing for a name that has gone since it was listed.
async fn information(resolver: &Resolver, name: &TableName) -> Result<Option<String>> {
    let (table, mut lines) = (TableRef::Name(name.clone()), Vec::new());
    let described = described_if_whole(resolver, &table).await?;
    if resolver.find_view(&table).is_some() {
        lines.extend([("Table", name.name.clone()), ("Type", "VIEW".to_owned())]);
    } else {
        match resolver.find_in_catalog(name).await? {
            None => return Ok(None),
            Some(Named::Table(target)) => {
                let kind = if target.ownership == Ownership::Managed { "MANAGED" } else { "EXTERNAL" };
                let id = resolver.table_id(name)?;
                lines.extend([
                    ("Catalog", id.catalog),
                    ("Database", id.database),
                    ("Table", name.name.clone()),
                    ("Type", kind.to_owned()),
                    ("Provider", target.format),
                ]);
                lines.extend(described.iter().filter_map(|it| Some(("Comment", it.metadata.description.clone()?))));
                lines.push(("Location", target.location.url()));
            }
            Some(_) => lines = described.as_ref().map(Described::details).transpose()?.unwrap_or_default(),
        }
    }
    let mut text: String = lines.iter().flat_map(|(key, value)| [key, ": ", value, "\n"]).collect();
    if let Some(described) = described {
        text += "Schema: root\n";
        push_fields(&described.metadata.schema, " |", &mut text);
    }
    Ok(Some(text))
}

/// Spark's tree of a schema.
fn push_fields(fields: &StructType, indent: &str, text: &mut String) {
    for field in &fields.fields {
        push_node(&field.name, &field.data_type, &format!(" (nullable = {})", field.nullable), indent, text);
    }
}

fn push_node(name: &str, data_type: &DataType, remark: &str, indent: &str, text: &mut String) {
    text.extend([indent, "-- ", name, ": ", &data_type.type_name(), remark, "\n"]);
    let indent = &format!("{indent}    |");
    match data_type {
        DataType::Struct(fields) => push_fields(fields, indent, text),
        DataType::Array { element, contains_null } => {
            push_node("element", element, &format!(" (containsNull = {contains_null})"), indent, text);
        }
        DataType::Map { key, value, value_contains_null } => {
            push_node("key", key, "", indent, text);
            push_node("value", value, &format!(" (valueContainsNull = {value_contains_null})"), indent, text);
        }
        _ => {}
    }
}

/// `*` matches anything, and `|` separates choices.
pub(crate) fn matches(pattern: Option<&str>, name: &str) -> bool {
    let fits = |choice: &str| {
        let glob = choice.trim().split('*').map(globset::escape).collect::<Vec<_>>().join("*");
        globset::GlobBuilder::new(&glob)
            .case_insensitive(true)
            .build()
            .is_ok_and(|glob| glob.compile_matcher().is_match(name))
    };
    pattern.is_none_or(|pattern| pattern.split('|').any(fits))
}
