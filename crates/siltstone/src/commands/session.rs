//! Statements that change at most the session: USE, temporary views and functions, and upkeep that only Spark needs.

use siltstone_plan::{CatalogCommand, DatabaseName, FunctionScope, PartitionValue, TableRef, ViewScope};
use siltstone_rules::alter::IfMissing;
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, Error, Result};

use super::{functions, partitions, show_functions, views};
use crate::catalog::{DEFAULT_DATABASE, DELTA};
use crate::resolve::{Named, Resolver, Target};
use crate::statement::SessionCore;

/// Whether a statement about a view or a function means a temporary one.
pub(super) fn is_about_temporary_object(session: &SessionCore, command: &CatalogCommand) -> bool {
    match command {
        CatalogCommand::CreateView(create) => create.scope != ViewScope::Catalog,
        CatalogCommand::CreateFunction(create) => create.scope == FunctionScope::Session,
        CatalogCommand::DropFunction { scope, .. } => *scope == FunctionScope::Session,
        CatalogCommand::AlterView(name, _) | CatalogCommand::DropView { name, .. } => views::exists(session, name),
        _ => false,
    }
}

pub(super) async fn run(session: &SessionCore, resolver: &Resolver, command: &CatalogCommand) -> Result<()> {
    match command {
        CatalogCommand::Use(DatabaseName { catalog: None, name })
            if resolver.catalogs.names().iter().any(|catalog| same_name(catalog, name)) =>
        {
            use_catalog(session, resolver, name)?
        }
        CatalogCommand::Use(name) => {
            let (catalog, database) = (resolver.catalog_of(name)?, resolver.database(name).await?);
            session.state().database =
                Some(DatabaseName::in_catalog(catalog.name().to_ascii_lowercase(), database.name));
        }
        CatalogCommand::UseCatalog(name) => use_catalog(session, resolver, name)?,
        CatalogCommand::CreateView(create) | CatalogCommand::CacheTable(_, Some(create)) => {
            views::create(session, resolver, create).await?
        }
        CatalogCommand::AlterView(name, change) => views::alter(session, resolver, name, change).await?,
        CatalogCommand::DropView { name, .. } => _ = views::remove(session, name),
        CatalogCommand::CreateFunction(create) => functions::create_temporary(session, resolver, create).await?,
        CatalogCommand::DropFunction { name, if_missing, .. } => {
            functions::drop_temporary(session, resolver, name, *if_missing)?
        }
        CatalogCommand::RefreshFunction(name) => {
            drop(resolver.find_function(name).await?.ok_or_else(|| show_functions::unresolved(name))?)
        }
        CatalogCommand::AnalyzeTables(database) => {
            drop(resolver.database(database.as_ref().unwrap_or(&resolver.database)).await?)
        }
        // Every statement looks for the latest version and lists the folders anyway, and none uses such statistics.
        CatalogCommand::RefreshTable(table)
        | CatalogCommand::CacheTable(table, None)
        | CatalogCommand::UncacheTable(table, IfMissing::Refuse) => drop(resolver.named(table).await?),
        CatalogCommand::ClearCache
        | CatalogCommand::RefreshPath
        | CatalogCommand::UncacheTable(_, IfMissing::Ignore) => {}
        CatalogCommand::AnalyzeTable(table, wanted, columns) => {
            let of_view = match resolver.named(table).await? {
                Named::TemporaryView(_) if columns.is_empty() => Some(Class::EXPECT_PERMANENT_VIEW_NOT_TEMP),
                Named::TemporaryView(_) | Named::View(_) => Some(Class::UNSUPPORTED_FEATURE__ANALYZE_VIEW),
                Named::Table(_) => None,
            };
            if let Some(class) = of_view {
                return Err(Error::new(class, format!("{table} is a view, and has no statistics")));
            }
            let target = plain_table(resolver, table, "ANALYZE TABLE").await?;
            let has_value = wanted.iter().any(|(_, value)| *value != PartitionValue::Dynamic);
            if !wanted.is_empty() && partitions::matching(resolver, target, wanted).await?.is_empty() && has_value {
                return Err(Error::new(Class::PARTITIONS_NOT_FOUND, format!("{table} has no such partition"))
                    .with_help("SHOW PARTITIONS lists them"));
            }
            let schema = resolver.schema_of(table).await?;
            if let Some(column) = columns.iter().find(|column| schema.field(column).is_none()) {
                return Err(Error::new(Class::COLUMN_NOT_FOUND, format!("{table} has no column {column}")));
            }
        }
        CatalogCommand::RepairTable(table) => ensure_repairable(&plain_table(resolver, table, "REPAIR TABLE").await?)?,
        _ => return Err(Error::internal("a statement that changes the catalog was run as a query")),
    }
    Ok(())
}

/// As in Spark, the current database stays if the catalog does.
fn use_catalog(session: &SessionCore, resolver: &Resolver, name: &str) -> Result<()> {
    let name = resolver.catalogs.named(name)?.name().to_ascii_lowercase();
    if resolver.database.catalog.as_ref() != Some(&name) {
        session.state().database = Some(DatabaseName::in_catalog(name, DEFAULT_DATABASE));
    }
    Ok(())
}

async fn plain_table(resolver: &Resolver, table: &TableRef, command: &str) -> Result<Target> {
    let target = resolver.described_target(table).await?;
    if target.format == DELTA {
        let message = format!("{command} is not for a Delta table, such as {}", target.label);
        return Err(Error::new(Class::NOT_SUPPORTED_COMMAND_FOR_V2_TABLE, message)
            .with_help("leave it out: the table's log has its partitions and its statistics"));
    }
    Ok(target)
}

pub(super) fn ensure_repairable(table: &Target) -> Result<()> {
    match table.entry.as_ref().is_some_and(|entry| !entry.described.partition_columns.is_empty()) {
        true => Ok(()),
        false => Err(Error::new(Class::NOT_A_PARTITIONED_TABLE, format!("{} has no partitions to find", table.label))),
    }
}
