//! DROP TABLE, and the statements that create and drop databases.

use siltstone_log::Location;
use siltstone_rules::alter::IfMissing;
use siltstone_rules::{Error, Result, secrets};
use siltstone_sql::{CatalogCommand, CreateDatabase, CreateMode, DatabaseTables, TableRef};

use crate::catalog::{DEFAULT_DATABASE, DatabaseEntry, Ownership, TableEntry, TableId, database_name};
use crate::outcome::Outcome;
use crate::ownership;
use crate::plan::Plan;
use crate::run::Run;

pub(super) async fn run(run: Run, command: &CatalogCommand) -> Result<Outcome> {
    match command {
        CatalogCommand::DropTable { table, if_missing } => drop_table(&run, table, *if_missing).await,
        CatalogCommand::CreateDatabase(create) => create_database(&run, create).await,
        CatalogCommand::DropDatabase { name, if_missing, tables } => {
            drop_database(&run, name, *if_missing, *tables).await
        }
        _ => Err(Error::internal("a statement about the session was run as a change")),
    }
}

async fn drop_table(run: &Run, table: &TableRef, if_missing: IfMissing) -> Result<Outcome> {
    const OPERATION: &str = "DROP TABLE";
    let TableRef::Name(name) = table else {
        return Err(Error::unsupported("DROP TABLE takes a name, since a path is in no catalog")
            .with_help("delete the folder to delete the table"));
    };
    if run.find_view(table).is_some() {
        if !run.is_dry() {
            super::views::remove(run.session(), &name.name);
        }
        return Ok(Outcome::skipped(
            run,
            &name.to_string(),
            OPERATION,
            "only the temporary view of this name is dropped",
        ));
    }
    if let (Ok(id), false) = (run.table_id(name), run.is_dry()) {
        run.catalog().finish_pending(&id).await?;
    }
    match (run.find_table(name).await?, if_missing) {
        (Some(entry), _) => remove(run, Plan::new(&entry.id.to_string(), OPERATION), &[entry], None).await,
        (None, IfMissing::Ignore) => Ok(Outcome::skipped(run, &name.to_string(), OPERATION, "there is no such table")),
        (None, IfMissing::Refuse) => Err(run.no_such_table(name).await),
    }
}

/// Drops the tables, and with them their database if one is named.
async fn remove(run: &Run, mut plan: Plan, tables: &[TableEntry], database: Option<&DatabaseEntry>) -> Result<Outcome> {
    let (mut dropped, folder) = (Vec::new(), database.map(|it| &it.location));
    for table in tables {
        let neighbours = match table.ownership {
            Ownership::Managed => ownership::ensure_may_take_away(run, table, "dropped", tables, folder).await?,
            Ownership::External => None,
        };
        plan = plan.with_effect(match neighbours {
            Some(_) => format!("the table {} is dropped, and its folder {} is deleted", table.id, table.location),
            None => format!("the table {} is dropped, and its files stay at {}", table.id, table.location),
        });
        dropped.push((table.clone(), neighbours));
    }
    if run.is_dry() {
        return Ok(plan.into());
    }
    if let Some(problem) =
        run.catalog().drop_tables(&dropped, database.map(|it| it.name.as_str()), run.durability()).await?
    {
        run.warnings().warn(format!("{} is dropped, but not all its files are deleted; {problem}", plan.table));
    }
    Ok(Outcome::new(&plan.table, &plan.operation))
}

async fn create_database(run: &Run, create: &CreateDatabase) -> Result<Outcome> {
    const OPERATION: &str = "CREATE DATABASE";
    secrets::ensure_none_is_stored(&create.properties)?;
    let name = database_name(&create.name)?;
    let location =
        create.location.as_deref().map_or_else(|| run.catalog().database_location(&name), Location::parse)?;
    let entry = DatabaseEntry {
        name: name.clone(),
        location,
        comment: create.comment.clone(),
        properties: create.properties.clone(),
    };
    let is_new = match run.is_dry() {
        true => run.catalog().database(&name).await?.is_none(),
        false => run.catalog().create_database(&entry, run.durability()).await?,
    };
    match (is_new, create.mode) {
        (true, _) if run.is_dry() => {
            Ok(Plan::new(&name, OPERATION).with_effect(format!("the database is created at {}", entry.location)).into())
        }
        (true, _) => Ok(Outcome::new(&name, OPERATION)),
        (false, CreateMode::CreateIfNotExists) => Ok(Outcome::skipped(run, &name, OPERATION, "the database exists")),
        (false, _) => Err(Error::refused("SCHEMA_ALREADY_EXISTS", format!("the database {name} already exists"))
            .with_help("add IF NOT EXISTS to ignore that")),
    }
}

async fn drop_database(run: &Run, name: &str, if_missing: IfMissing, tables: DatabaseTables) -> Result<Outcome> {
    const OPERATION: &str = "DROP DATABASE";
    let database = match run.database(name).await {
        Err(error) if if_missing == IfMissing::Ignore && error.class() == "SCHEMA_NOT_FOUND" => {
            return Ok(Outcome::skipped(run, name, OPERATION, "there is no such database"));
        }
        found => found?,
    };
    if database.name == DEFAULT_DATABASE {
        return Err(Error::refused("UNSUPPORTED_FEATURE.DROP_DATABASE", "the default database cannot be dropped"));
    }
    let names = run.catalog().tables(&database.name).await?;
    if !names.is_empty() && tables == DatabaseTables::Restrict {
        return Err(Error::refused(
            "SCHEMA_NOT_EMPTY",
            format!("the database {name} still has tables: {}", names.join(", ")),
        )
        .with_help("add CASCADE to drop them too"));
    }
    let mut entries = Vec::new();
    for table in &names {
        entries.extend(run.look_up(&TableId::new(&database.name, table)?).await?);
    }
    let plan = Plan::new(name, OPERATION).with_effect("the database is dropped");
    let outcome = remove(run, plan, &entries, Some(&database)).await?;
    // Anything else in the folder is not ours to delete, so this succeeds only if it is empty.
    database.location.local_path().filter(|_| !run.is_dry()).into_iter().for_each(|it| drop(std::fs::remove_dir(it)));
    Ok(outcome)
}
