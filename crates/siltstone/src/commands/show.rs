//! SHOW: the names in the catalog, and a table's columns, partitions and properties.

use siltstone_plan::Show;
use siltstone_rules::properties::{FEATURE_PREFIX, MIN_READER_VERSION, MIN_WRITER_VERSION};
use siltstone_rules::{Error, Properties, Result};
use siltstone_spark::Frame;

use super::describe::{self, Described};
use super::listing::{self, matches};
use super::{maintenance, partitions, show_functions};

use crate::resolve::Resolver;
use crate::results::of_text;

pub(super) async fn run(resolver: &Resolver, show: &Show) -> Result<Frame> {
    match show {
        Show::Tables { database, pattern } => listing::tables(resolver, database.as_ref(), pattern.as_deref()).await,
        Show::TablesExtended { database, pattern } => listing::extended(resolver, database.as_ref(), pattern).await,
        Show::Views { database, pattern } => listing::views(resolver, database.as_ref(), pattern.as_deref()).await,
        Show::Catalogs { pattern } => {
            list("catalog", resolver.catalogs.names().into_iter().filter(|name| matches(pattern.as_deref(), name)))
        }
        Show::Functions { kind, database, pattern } => list(
            "function",
            show_functions::names(resolver, *kind, database.as_ref(), pattern.as_deref()).await?.into_iter(),
        ),
        Show::DescribeFunction(name, verbosity) => {
            list("function_desc", show_functions::description(resolver, name, *verbosity).await?.into_iter())
        }
        Show::Databases { catalog, pattern } => {
            let catalog = match catalog {
                Some(name) => resolver.catalogs.named(name)?,
                None => resolver.catalog_of(&resolver.database)?,
            };
            list("namespace", catalog.databases().await?.into_iter().filter(|name| matches(pattern.as_deref(), name)))
        }
        Show::CurrentDatabase => of_text(
            ["catalog", "namespace"],
            &[[resolver.database.catalog.clone(), Some(resolver.database.name.clone())]],
        ),
        Show::Columns(table) => {
            list("col_name", Described::of(resolver, table).await?.metadata.schema.names().map(str::to_owned))
        }
        Show::Partitions(table, wanted) => list(
            "partition",
            partitions::matching(resolver, resolver.described_target(table).await?, wanted).await?.into_iter(),
        ),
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
        Show::DescribeDatabase(name, verbosity) => describe::database(resolver, name, *verbosity).await,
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
