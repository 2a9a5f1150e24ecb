//! DESCRIBE of a table, a column, a query and a database, in Spark's rows.

use siltstone_plan::{TableRef, Verbosity};
use siltstone_rules::{ColumnPath, Metadata, Protocol, Result, StructField, StructType, alter, secrets};
use siltstone_spark::Frame;

use crate::catalog::{DELTA, DatabaseEntry, Ownership};
use crate::resolve::{Resolver, Target};
use crate::results::of_text;

/// The definition of a table of any format, or of a view, as it may be shown: its secrets are redacted.
pub(crate) struct Described {
    /// Nothing for a view.
    pub target: Option<Target>,
    pub metadata: Metadata,
    pub protocol: Option<Protocol>,
    pub clustering: Option<Vec<ColumnPath>>,
}

impl Described {
    pub async fn of(resolver: &Resolver, table: &TableRef) -> Result<Self> {
        let target =
            if resolver.find_view(table).is_some() { None } else { Some(resolver.described_target(table).await?) };
        if let Some(delta) = target.clone().filter(|target| target.format == DELTA) {
            let snapshot = resolver.open_target(delta, "DESCRIBE").await?.snapshot;
            let clustering = snapshot.clustering_columns().await?;
            let configuration = secrets::redacted(&snapshot.metadata().configuration);
            return Ok(Self {
                target,
                metadata: Metadata { configuration, ..snapshot.metadata().clone() },
                protocol: Some(snapshot.protocol().clone()),
                clustering,
            });
        }
        let stored =
            target.as_ref().and_then(|target| target.entry.clone()).map(|entry| entry.described).unwrap_or_default();
        let schema = if stored.schema.fields.is_empty() { resolver.schema_of(table).await? } else { stored.schema };
        let metadata = Metadata {
            partition_columns: stored.partition_columns,
            description: stored.comment,
            configuration: secrets::redacted(&stored.properties),
            ..Metadata::new(schema)
        };
        Ok(Self { target, metadata, protocol: None, clustering: None })
    }
}

const HEADER: [&str; 3] = ["col_name", "data_type", "comment"];

fn row(name: impl Into<String>, field: &StructField) -> [Option<String>; 3] {
    [Some(name.into()), Some(field.data_type.catalog_string()), field.comment().map(str::to_owned)]
}

fn line(name: &str, value: &str) -> [Option<String>; 3] {
    [name, value, ""].map(|text| Some(text.to_owned()))
}

pub(super) fn columns(schema: &StructType) -> Result<Frame> {
    of_text(HEADER, &schema.fields.iter().map(|field| row(&field.name, field)).collect::<Vec<_>>())
}

pub(super) async fn table(
    resolver: &Resolver,
    table: &TableRef,
    column: Option<&ColumnPath>,
    verbosity: Verbosity,
) -> Result<Frame> {
    let described = Described::of(resolver, table).await?;
    let (metadata, schema) = (&described.metadata, &described.metadata.schema);
    if let Some(field) =
        column.map(|column| alter::locate(schema, column)).transpose()?.and_then(|path| schema.field_at(&path))
    {
        let values =
            [field.name.clone(), field.data_type.catalog_string(), field.comment().unwrap_or("NULL").to_owned()];
        return of_text(
            ["info_name", "info_value"],
            &HEADER
                .into_iter()
                .zip(values)
                .map(|(name, value)| [Some(name.to_owned()), Some(value)])
                .collect::<Vec<_>>(),
        );
    }
    let mut rows: Vec<_> = schema.fields.iter().map(|field| row(&field.name, field)).collect();
    let partitioning = metadata.partition_columns.iter().map(ColumnPath::column).collect();
    for (title, paths) in [
        ("# Partition Information", partitioning),
        ("# Clustering Information", described.clustering.clone().unwrap_or_default()),
    ] {
        if !paths.is_empty() {
            rows.extend([line(title, ""), ["# col_name", "data_type", "comment"].map(|text| Some(text.to_owned()))]);
            rows.extend(paths.iter().filter_map(|path| Some(row(path.to_string(), schema.field_at(path)?))));
        }
    }
    if let Some(target) = described.target.as_ref().filter(|_| verbosity == Verbosity::Extended) {
        let properties: Vec<_> =
            super::show::properties(&described)?.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let kind = if target.ownership == Ownership::Managed { "MANAGED" } else { "EXTERNAL" };
        rows.extend([
            line("", ""),
            line("# Detailed Table Information", ""),
            line("Name", &target.label),
            line("Type", kind),
        ]);
        rows.extend(metadata.description.iter().map(|comment| line("Comment", comment)));
        rows.extend([
            line("Location", &target.location.url()),
            line("Provider", &target.format),
            line("Table Properties", &format!("[{}]", properties.join(","))),
        ]);
    }
    of_text(HEADER, &rows)
}

pub(super) fn database(catalog: &str, database: &DatabaseEntry) -> Result<Frame> {
    let rows = [
        ("Catalog Name", catalog.to_owned()),
        ("Namespace Name", database.name.clone()),
        ("Comment", database.comment.clone().unwrap_or_default()),
        ("Location", database.location.url()),
    ];
    of_text(["info_name", "info_value"], &rows.map(|(name, value)| [Some(name.to_owned()), Some(value)]))
}
