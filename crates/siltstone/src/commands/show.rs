//! SHOW: the names in the catalog, and a table's columns, partitions and properties.

use std::collections::BTreeSet;

use siltstone_log::partition;
use siltstone_plan::{FunctionKind, Show, TableRef};
use siltstone_rules::properties::{FEATURE_PREFIX, MIN_READER_VERSION, MIN_WRITER_VERSION};
use siltstone_rules::{Class, Error, Properties, Result};
use siltstone_spark::{Frame, Registry};

use super::describe::{self, Described};
use super::listing::{self, matches};
use super::maintenance;
use crate::catalog::has_plain_files;
use crate::resolve::Resolver;
use crate::results::of_text;

pub(super) async fn run(resolver: &Resolver, show: &Show) -> Result<Frame> {
    match show {
        Show::Tables { database, pattern } => listing::tables(resolver, database.as_deref(), pattern.as_deref()).await,
        Show::TablesExtended { database, pattern } => listing::extended(resolver, database.as_deref(), pattern).await,
        Show::Views { database, pattern } => listing::views(resolver, database.as_deref(), pattern.as_deref()).await,
        Show::Catalogs { pattern } => list(
            "catalog",
            [resolver.catalog.name().to_owned()].into_iter().filter(|name| matches(pattern.as_deref(), name)),
        ),
        Show::Functions { kind, pattern } => {
            let built_in = Registry::default();
            let built_in = built_in.names();
            let is_wanted = |name: &&str| {
                let own = if built_in.binary_search(name).is_ok() { FunctionKind::System } else { FunctionKind::User };
                [FunctionKind::All, own].contains(kind) && matches(pattern.as_deref(), name)
            };
            list("function", resolver.env.functions.names().into_iter().filter(is_wanted).map(str::to_owned))
        }
        Show::Databases { pattern } => list(
            "namespace",
            resolver.catalog.databases().await?.into_iter().filter(|name| matches(pattern.as_deref(), name)),
        ),
        Show::CurrentDatabase => of_text(
            ["catalog", "namespace"],
            &[[Some(resolver.catalog.name().to_owned()), Some(resolver.database.clone())]],
        ),
        Show::Columns(table) => {
            list("col_name", Described::of(resolver, table).await?.metadata.schema.names().map(str::to_owned))
        }
        Show::Partitions(table) => partitions(resolver, table).await,
        Show::Properties { table, key } => {
            let all = properties(&Described::of(resolver, table).await?)?;
            let one = |key: &String| {
                [
                    Some(key.clone()),
                    all.get(key).cloned().or_else(|| Some(format!("Table {table} does not have property: {key}"))),
                ]
            };
            of_text(["key", "value"], &key.as_ref().map_or_else(|| all.keys().map(one).collect(), |key| vec![one(key)]))
        }
        Show::DescribeTable { table, column, verbosity } => {
            describe::table(resolver, table, column.as_ref(), *verbosity).await
        }
        Show::DescribeQuery(query) => describe::columns(&resolver.analyzer().query(query).await?.schema),
        Show::DescribeDatabase(name) => describe::database(resolver.catalog.name(), &resolver.database(name).await?),
        Show::DescribeDetail(table) => maintenance::detail(resolver, table).await,
    }
}

fn list(column: &str, values: impl Iterator<Item = String>) -> Result<Frame> {
    of_text([column], &values.map(|value| [Some(value)]).collect::<Vec<_>>())
}

/// With the protocol and the clustering columns, as Spark shows them.
pub(super) fn properties(table: &Described) -> Result<Properties> {
    let mut all = table.metadata.configuration.clone();
    if let Some(protocol) = &table.protocol {
        all.insert(MIN_READER_VERSION.key.to_owned(), protocol.min_reader_version.to_string());
        all.insert(MIN_WRITER_VERSION.key.to_owned(), protocol.min_writer_version.to_string());
        all.extend(
            protocol
                .writer_features
                .iter()
                .flatten()
                .map(|name| (format!("{FEATURE_PREFIX}{name}"), "supported".to_owned())),
        );
    }
    if let Some(columns) = &table.clustering {
        let parts: Vec<_> = columns.iter().map(|column| column.parts()).collect();
        all.insert("clusteringColumns".to_owned(), serde_json::to_string(&parts).map_err(Error::wrap)?);
    }
    Ok(all)
}

async fn partitions(resolver: &Resolver, table: &TableRef) -> Result<Frame> {
    let ensure_partitioned = |columns: &[String]| match columns {
        [] => Err(Error::new(
            Class::INVALID_PARTITION_OPERATION__PARTITION_SCHEMA_IS_EMPTY,
            format!("{table} is not partitioned"),
        )),
        _ => Ok(()),
    };
    let target = resolver.described_target(table).await?;
    if let Some(entry) = target.entry.as_ref().filter(|entry| has_plain_files(&entry.format)) {
        ensure_partitioned(&entry.described.partition_columns)?;
        let files = resolver.files_of(entry).await?.1.files;
        let folders = files.iter().map(|file| {
            partition::folder(file.partition.iter().map(|(name, value)| (name.as_str(), value.as_deref())))
        });
        return list("partition", folders.collect::<BTreeSet<_>>().into_iter());
    }
    let snapshot = resolver.open_target(target, "SHOW PARTITIONS").await?.snapshot;
    let (columns, mapping) = (snapshot.metadata().partition_schema(), snapshot.metadata().mapping_mode());
    ensure_partitioned(&snapshot.metadata().partition_columns)?;
    let folders = snapshot.files().await?.iter().map(|file| {
        partition::folder(
            columns
                .fields
                .iter()
                .map(|column| (column.name.as_str(), file.partition_value(column.physical_name(mapping)))),
        )
    });
    list("partition", folders.collect::<BTreeSet<_>>().into_iter())
}
