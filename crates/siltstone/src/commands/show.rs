//! SHOW: the names in the catalog, and a table's columns, partitions and properties.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::array::{BooleanArray, StringArray};
use siltstone_log::partition;
use siltstone_plan::{Show, TableRef};
use siltstone_rules::properties::{FEATURE_PREFIX, MIN_READER_VERSION, MIN_WRITER_VERSION};
use siltstone_rules::{Class, Error, Properties, Result};
use siltstone_spark::Frame;

use super::describe::{self, Described};
use super::maintenance;
use crate::resolve::Resolver;
use crate::results::{of_columns, of_text};

pub(super) async fn run(resolver: &Resolver, show: &Show) -> Result<Frame> {
    match show {
        Show::Tables { database, pattern } => {
            let database = resolver.database(database.as_deref().unwrap_or(&resolver.database)).await?.name;
            let tables = resolver.catalog.tables(&database).await?.into_iter().map(|name| (database.as_str(), name));
            relations("tableName", tables.chain(views(resolver)), pattern.as_deref())
        }
        Show::Views { pattern } => relations("viewName", views(resolver), pattern.as_deref()),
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

fn views(resolver: &Resolver) -> impl Iterator<Item = (&str, String)> {
    resolver.views.keys().map(|name| ("", name.clone()))
}

fn list(column: &str, values: impl Iterator<Item = String>) -> Result<Frame> {
    of_text([column], &values.map(|value| [Some(value)]).collect::<Vec<_>>())
}

fn relations<'a>(column: &str, all: impl Iterator<Item = (&'a str, String)>, pattern: Option<&str>) -> Result<Frame> {
    let (databases, names): (Vec<_>, Vec<_>) = all.filter(|(_, name)| matches(pattern, name)).unzip();
    let temporary: BooleanArray = databases.iter().map(|database| Some(database.is_empty())).collect();
    of_columns(vec![
        ("namespace", Arc::new(StringArray::from(databases))),
        (column, Arc::new(StringArray::from(names))),
        ("isTemporary", Arc::new(temporary)),
    ])
}

/// `*` matches anything, and `|` separates choices.
fn matches(pattern: Option<&str>, name: &str) -> bool {
    let fits = |choice: &str| {
        let glob = choice.trim().split('*').map(globset::escape).collect::<Vec<_>>().join("*");
        globset::GlobBuilder::new(&glob)
            .case_insensitive(true)
            .build()
            .is_ok_and(|glob| glob.compile_matcher().is_match(name))
    };
    pattern.is_none_or(|pattern| pattern.split('|').any(fits))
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
    let snapshot = resolver.open_delta(table, "SHOW PARTITIONS").await?.snapshot;
    let (columns, mapping) = (snapshot.metadata().partition_schema(), snapshot.metadata().mapping_mode());
    if columns.fields.is_empty() {
        return Err(Error::new(
            Class::INVALID_PARTITION_OPERATION__PARTITION_SCHEMA_IS_EMPTY,
            format!("{table} is not partitioned"),
        ));
    }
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
