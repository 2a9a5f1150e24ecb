//! DROP TABLE, and the statements that create and drop databases.

use std::sync::Arc;

use siltstone_log::Location;
use siltstone_plan::{CatalogCommand, CreateDatabase, CreateMode, DatabaseName, DatabaseTables, TableRef};
use siltstone_rules::alter::IfMissing;
use siltstone_rules::{Class, Error, Result, secrets};

use super::{functions, stored_views};
use crate::catalog::{
    Catalog, DEFAULT_DATABASE, DatabaseEntry, FunctionEntry, GLOBAL_DATABASE, Ownership, TableEntry, TableId, ViewEntry,
};
use crate::change::Change;
use crate::ownership;
use crate::plan::Plan;
use crate::resolve::Resolver;
use crate::statement::SessionCore;

pub(super) async fn plan(session: &Arc<SessionCore>, resolver: &Resolver, command: &CatalogCommand) -> Result<Change> {
    match command {
        CatalogCommand::DropTable { table, if_missing } => drop_table(session, resolver, table, *if_missing).await,
        CatalogCommand::CreateDatabase(create) => create_database(resolver, create).await,
        CatalogCommand::DropDatabase { name, if_missing, tables } => {
            drop_database(resolver, name, *if_missing, *tables).await
        }
        CatalogCommand::CreateView(create) => stored_views::create(resolver, create).await,
        CatalogCommand::AlterView(name, change) => stored_views::alter(resolver, name, change).await,
        CatalogCommand::DropView { name, if_missing } => stored_views::drop(resolver, name, *if_missing).await,
        CatalogCommand::CreateFunction(create) => functions::plan_create(resolver, create).await,
        CatalogCommand::DropFunction { name, if_missing, .. } => {
            functions::plan_drop(resolver, name, *if_missing).await
        }
        _ => Err(Error::internal("a statement about the session was run as a change")),
    }
}

/// A drop that was cut off has left a folder and no name. Dropping that name again deletes the folder.
pub(super) async fn finish_earlier_drop(resolver: &Resolver, table: &TableRef) -> Result<()> {
    match table {
        TableRef::Name(name)
            if resolver.find_view(table).is_none()
                && let Ok(id) = resolver.table_id(name) =>
        {
            resolver.catalogs.of(&id)?.finish_pending(&id).await
        }
        _ => Ok(()),
    }
}

async fn drop_table(
    session: &Arc<SessionCore>,
    resolver: &Resolver,
    table: &TableRef,
    if_missing: IfMissing,
) -> Result<Change> {
    const OPERATION: &str = "DROP TABLE";
    let TableRef::Name(name) = table else {
        return Err(Error::unsupported("DROP TABLE takes a name, since a path is in no catalog")
            .with_help("delete the folder to delete the table"));
    };
    if resolver.find_view(table).is_some() {
        let plan =
            Plan::new(&name.to_string(), OPERATION).without_commit("only the temporary view of this name is dropped");
        let (session, view) = (session.clone(), name.clone());
        return Ok(Change::without_version(plan, move |_| async move {
            super::views::remove(&session, &view);
            Ok(())
        }));
    }
    if let Ok(id) = resolver.table_id(name)
        && resolver.catalogs.of(&id)?.view(&id).await?.is_some()
    {
        return Err(Error::new(Class::WRONG_COMMAND_FOR_OBJECT_TYPE, format!("{name} is a view, not a table"))
            .with_help("use DROP VIEW"));
    }
    match (resolver.find_table(name).await?, if_missing) {
        (Some(entry), _) => {
            let (catalog, plan) = (resolver.catalogs.of(&entry.id)?, Plan::new(&entry.id.to_string(), OPERATION));
            remove(resolver, catalog, plan, &[entry], None).await
        }
        (None, IfMissing::Ignore) => Ok(Change::nothing(&name.to_string(), OPERATION, "there is no such table")),
        (None, IfMissing::Refuse) => Err(resolver.no_such_table(name).await),
    }
}

/// Drops the tables, and with them their database with its views and functions if one is named.
async fn remove(
    resolver: &Resolver,
    catalog: Arc<dyn Catalog>,
    mut plan: Plan,
    tables: &[TableEntry],
    database: Option<(DatabaseEntry, Vec<ViewEntry>, Vec<FunctionEntry>)>,
) -> Result<Change> {
    let (mut dropped, folder) = (Vec::new(), database.as_ref().map(|(it, ..)| &it.location));
    for table in tables {
        let neighbours = match table.ownership {
            Ownership::Managed => ownership::ensure_may_take_away(resolver, table, "dropped", tables, folder).await?,
            Ownership::External => None,
        };
        plan = plan.with_effect(match neighbours {
            Some(_) if !catalog.names_folders() => {
                format!("the table {} is dropped, and its catalog decides when {} is deleted", table.id, table.location)
            }
            Some(_) => format!("the table {} is dropped, and its folder {} is deleted", table.id, table.location),
            None => format!("the table {} is dropped, and its files stay at {}", table.id, table.location),
        });
        dropped.push((table.clone(), neighbours));
    }
    let label = plan.table.clone();
    Ok(Change::without_version(plan, move |commits| async move {
        let durability = commits.env.durability();
        let problem = match &database {
            Some((database, views, functions)) => {
                catalog.drop_database(&database.name, &dropped, views, functions, durability).await?
            }
            None => catalog.drop_tables(&dropped, None, durability).await?,
        };
        if let Some(problem) = problem {
            commits.env.warnings.warn(format!("{label} is dropped, but not all its files are deleted; {problem}"));
        }
        let database = database.filter(|_| catalog.names_folders());
        if let Some(folder) = database.and_then(|(database, ..)| database.location.local_path()) {
            // Anything else in the folder is not ours to delete, so this succeeds only if it is empty.
            drop(std::fs::remove_dir(folder));
        }
        Ok(())
    }))
}

async fn create_database(resolver: &Resolver, create: &CreateDatabase) -> Result<Change> {
    const OPERATION: &str = "CREATE DATABASE";
    secrets::ensure_none_is_stored(&create.properties)?;
    let catalog = resolver.catalog_of(&create.name)?;
    let name = catalog.valid_name(&create.name.name, "database")?;
    if name == GLOBAL_DATABASE {
        let message = format!("the name {name} is kept for the global temporary views");
        return Err(Error::new(Class::INVALID_SCHEMA_OR_RELATION_NAME, message).with_help("choose another name"));
    }
    let location = create.location.as_deref().map_or_else(|| catalog.database_location(&name), Location::parse)?;
    let entry = DatabaseEntry {
        name: name.clone(),
        location,
        comment: create.comment.clone(),
        properties: create.properties.clone(),
    };
    let if_taken = match create.mode {
        CreateMode::CreateIfNotExists => Ok(()),
        _ => Err(Error::new(Class::SCHEMA_ALREADY_EXISTS, format!("the database {name} already exists"))
            .with_help("add IF NOT EXISTS to ignore that")),
    };
    if catalog.database(&name).await?.is_some() {
        return if_taken.map(|()| Change::nothing(&name, OPERATION, "the database exists"));
    }
    let plan = Plan::new(&name, OPERATION).with_effect(format!("the database is created at {}", entry.location));
    Ok(Change::without_version(plan, move |commits| async move {
        if catalog.create_database(&entry, commits.env.durability()).await? { Ok(()) } else { if_taken }
    }))
}

async fn drop_database(
    resolver: &Resolver,
    name: &DatabaseName,
    if_missing: IfMissing,
    tables: DatabaseTables,
) -> Result<Change> {
    const OPERATION: &str = "DROP DATABASE";
    let (catalog, label) = (resolver.catalog_of(name)?, name.to_string());
    let database = match resolver.database(name).await {
        Err(error) if if_missing == IfMissing::Ignore && error.condition() == Class::SCHEMA_NOT_FOUND => {
            return Ok(Change::nothing(&label, OPERATION, "there is no such database"));
        }
        found => found?,
    };
    if database.name == DEFAULT_DATABASE && Arc::ptr_eq(&catalog, &resolver.catalogs.own) {
        return Err(Error::new(Class::UNSUPPORTED_FEATURE__DROP_DATABASE, "the default database cannot be dropped"));
    }
    let names = resolver.names_in(&DatabaseName::in_catalog(catalog.name(), &database.name)).await?;
    let id_of = |name: &String| TableId {
        catalog: catalog.name().to_ascii_lowercase(),
        database: database.name.clone(),
        name: name.clone(),
    };
    let function_names = catalog.functions(&database.name).await?;
    if !(names.is_empty() && function_names.is_empty()) && tables == DatabaseTables::Restrict {
        return Err(Error::new(
            Class::SCHEMA_NOT_EMPTY,
            format!(
                "the database {name} still has tables, views or functions:  {}",
                [names, function_names].concat().join(", ")
            ),
        )
        .with_help("add CASCADE to drop them too"));
    }
    let (mut entries, mut views) = (Vec::new(), Vec::new());
    for table in &names {
        let id = id_of(table);
        match resolver.look_up(&id).await? {
            Some(entry) => entries.push(entry),
            None => views.extend(catalog.view(&id).await?),
        }
    }
    let mut plan = Plan::new(&label, OPERATION).with_effect("the database is dropped");
    plan.effects.extend(views.iter().map(|view| format!("the view {} is dropped", view.id)));
    let mut functions = Vec::new();
    for function in &function_names {
        functions.extend(catalog.function(&id_of(function)).await?);
    }
    plan.effects.extend(functions.iter().map(|function| format!("the function {} is dropped", function.id)));
    remove(resolver, catalog, plan, &entries, Some((database, views, functions))).await
}
