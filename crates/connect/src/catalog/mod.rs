//! `spark.catalog`. A call that changes something is one of SQL's commands, and the others ask the session.

mod caches;
mod listings;

use std::collections::HashMap;

pub(crate) use caches::follow_cache_command;
use serde_json::json;
use siltstone::{DataFrame, Listed};
use siltstone_plan::{
    CatalogCommand, Command, CreateDatabase, CreateMode, CreateTable, DatabaseName, DatabaseTables, Show, TableName,
    TableRef, ViewScope,
};
use siltstone_rules::alter::IfMissing;
use siltstone_rules::{Class, Options, Result};
use siltstone_sql::{parse_database, parse_table_ref};

use crate::errors::{invalid, locked, required, unsupported};
use crate::proto::catalog::CatType;
use crate::session::ClientSession;
use crate::{proto, types};

async fn run(session: &ClientSession, call: &proto::Catalog) -> Result<DataFrame> {
    let (engine, call) = (&session.engine, required(call.cat_type.as_ref(), "the call on the catalog")?);
    let text = |value: String| engine.rows_of_json("value STRING", &[json!({"value": value})]);
    let flag = |value: bool| engine.rows_of_json("value BOOLEAN", &[json!({"value": value})]);
    match call {
        CatType::CurrentCatalog(_) => text(engine.current_database().catalog.unwrap_or_default()),
        CatType::CurrentDatabase(_) => text(engine.current_database().name),
        CatType::ListCatalogs(it) => listings::catalogs(engine, it.pattern.clone()).await,
        CatType::ListDatabases(it) => listings::databases(engine, it.pattern.clone()).await,
        CatType::GetDatabase(it) => listings::these_databases(engine, &[database(&it.db_name)]).await,
        CatType::DatabaseExists(it) => {
            flag(is_found(engine.database(&database(&it.db_name)).await, Class::SCHEMA_NOT_FOUND)?)
        }
        CatType::ListTables(it) => listings::tables(engine, Listed::TablesAndViews, &it.db_name, &it.pattern).await,
        CatType::ListViews(it) => listings::tables(engine, Listed::Views, &it.db_name, &it.pattern).await,
        CatType::GetTable(it) => listings::table(engine, &table(&it.table_name, &it.db_name)?).await,
        CatType::TableExists(it) => flag(engine.listing(&table(&it.table_name, &it.db_name)?).await?.is_some()),
        CatType::ListColumns(it) => listings::columns(engine, &table(&it.table_name, &it.db_name)?).await,
        CatType::ListFunctions(it) => listings::functions(engine, &it.db_name, it.pattern.clone()).await,
        CatType::GetFunction(it) => listings::function(engine, &it.function_name, &it.db_name).await,
        CatType::FunctionExists(it) => {
            flag(is_found(listings::function(engine, &it.function_name, &it.db_name).await, Class::UNRESOLVED_ROUTINE)?)
        }
        CatType::DropTempView(it) => flag(caches::drop_view(session, &it.view_name, ViewScope::Session)),
        CatType::DropGlobalTempView(it) => flag(caches::drop_view(session, &it.view_name, ViewScope::Global)),
        CatType::IsCached(it) => flag(caches::is_cached(session, &parse_table_ref(&it.table_name)?).await?),
        CatType::RefreshByPath(_) => {
            session.pins.refresh_files();
            engine.rows_of_json("value STRING", &[])
        }
        _ => session.run(command(call)?).await,
    }
}

/// The table that the call creates. The client takes such a call for that table's DataFrame.
pub(crate) fn created_table(call: &proto::Catalog) -> Option<&str> {
    match call.cat_type.as_ref()? {
        CatType::CreateTable(it) => Some(&it.table_name),
        CatType::CreateExternalTable(it) => Some(&it.table_name),
        _ => None,
    }
}

/// Runs a call that is the root of a plan. Nothing, where that is an action on a table which it has already created.
pub(crate) async fn run_once(
    session: &ClientSession,
    call: &proto::Catalog,
    id: Option<i64>,
) -> Result<Option<DataFrame>> {
    let id = id.filter(|_| created_table(call).is_some());
    if id.is_some_and(|id| locked(&session.holdings).created_tables.contains(&id)) {
        return Ok(None);
    }
    let result = run(session, call).await?;
    locked(&session.holdings).created_tables.extend(id);
    Ok(Some(result))
}

fn command(call: &CatType) -> Result<Command> {
    let if_missing = |ignores| if ignores { IfMissing::Ignore } else { IfMissing::Refuse };
    Ok(Command::Catalog(match call {
        CatType::CreateTable(it) => {
            let create = definition(&it.table_name, &it.path, &it.source, &it.schema, &it.options)?;
            let comment = it.description.clone().filter(|text| !text.is_empty());
            return Ok(Command::CreateTable(Box::new(CreateTable { comment, ..create })));
        }
        CatType::CreateExternalTable(it) => {
            let create = definition(&it.table_name, &it.path, &it.source, &it.schema, &it.options)?;
            return Ok(Command::CreateTable(Box::new(create)));
        }
        CatType::ListPartitions(it) => {
            return Ok(Command::Show(Show::Partitions(parse_table_ref(&it.table_name)?, Vec::new())));
        }
        CatType::GetTableProperties(it) => {
            return Ok(Command::Show(Show::Properties { table: parse_table_ref(&it.table_name)?, key: None }));
        }
        CatType::GetCreateTableString(it) if it.as_serde => return Err(unsupported("asSerde, which is for Hive")),
        CatType::GetCreateTableString(it) => return parse_table_ref(&it.table_name).map(Command::ShowCreateTable),
        CatType::SetCurrentCatalog(it) => CatalogCommand::UseCatalog(it.catalog_name.clone()),
        CatType::SetCurrentDatabase(it) => CatalogCommand::Use(database(&it.db_name)),
        CatType::CreateDatabase(it) => CatalogCommand::CreateDatabase(CreateDatabase {
            name: database(&it.db_name),
            mode: if it.if_not_exists { CreateMode::CreateIfNotExists } else { CreateMode::Create },
            comment: it.properties.get("comment").cloned(),
            location: it.properties.get("location").cloned(),
            properties: it
                .properties
                .clone()
                .into_iter()
                .filter(|(key, _)| key != "comment" && key != "location")
                .collect(),
        }),
        CatType::DropDatabase(it) => CatalogCommand::DropDatabase {
            name: database(&it.db_name),
            if_missing: if_missing(it.if_exists),
            tables: if it.cascade { DatabaseTables::Cascade } else { DatabaseTables::Restrict },
        },
        CatType::DropTable(it) => {
            CatalogCommand::DropTable { table: parse_table_ref(&it.table_name)?, if_missing: if_missing(it.if_exists) }
        }
        CatType::DropView(it) => match parse_table_ref(&it.view_name)? {
            TableRef::Name(name) => CatalogCommand::DropView { name, if_missing: if_missing(it.if_exists) },
            TableRef::Path { .. } => return Err(invalid("a view has a name, and no path")),
        },
        CatType::TruncateTable(it) => CatalogCommand::TruncateTable(parse_table_ref(&it.table_name)?),
        CatType::AnalyzeTable(it) => {
            CatalogCommand::AnalyzeTable(parse_table_ref(&it.table_name)?, Vec::new(), Vec::new())
        }
        CatType::RecoverPartitions(it) => CatalogCommand::RepairTable(parse_table_ref(&it.table_name)?),
        CatType::RefreshTable(it) => CatalogCommand::RefreshTable(parse_table_ref(&it.table_name)?),
        CatType::CacheTable(it) => CatalogCommand::CacheTable(parse_table_ref(&it.table_name)?, None),
        CatType::UncacheTable(it) => CatalogCommand::UncacheTable(parse_table_ref(&it.table_name)?, IfMissing::Refuse),
        CatType::ClearCache(_) => CatalogCommand::ClearCache,
        _ => return Err(siltstone_rules::Error::internal("a question to the catalog was taken for a command")),
    }))
}

fn definition(
    name: &str,
    path: &Option<String>,
    format: &Option<String>,
    schema: &Option<proto::DataType>,
    options: &HashMap<String, String>,
) -> Result<CreateTable> {
    let mut options: Options = options.iter().collect();
    let listed_path = options.remove("path");
    Ok(CreateTable {
        schema: schema.as_ref().map(types::schema_from_proto).transpose()?.unwrap_or_default(),
        format: format.as_deref().map(str::to_lowercase),
        location: path.clone().or(listed_path),
        options: options.iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
        ..CreateTable::new(parse_table_ref(name)?, CreateMode::Create)
    })
}

/// A name that is no identifier is taken as it stands, and so is not found.
fn database(name: &str) -> DatabaseName {
    parse_database(name).unwrap_or_else(|_| DatabaseName::new(name))
}

fn table(name: &str, in_database: &Option<String>) -> Result<TableRef> {
    match in_database {
        Some(given) => Ok(TableRef::Name(TableName { database: Some(database(given)), name: name.to_owned() })),
        None => parse_table_ref(name),
    }
}

fn is_found<T>(found: Result<T>, missing: Class) -> Result<bool> {
    found.map(|_| true).or_else(|error| if error.condition() == missing { Ok(false) } else { Err(error) })
}
