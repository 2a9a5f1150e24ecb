//! DESCRIBE of a table, a column, a query and a database, in Spark's rows.

use siltstone_plan::{DatabaseName, Expression, TableRef, Verbosity};
use siltstone_rules::names::quote;
use siltstone_rules::{ColumnPath, Metadata, Protocol, Result, StructField, StructType, alter, secrets};
use siltstone_spark::Frame;

use crate::catalog::{DELTA, Ownership, ViewDefinition, ViewEntry};
use crate::resolve::{Named, Resolver, Target};
use crate::results::of_text;

/// The definition of a table of any format, or of a view, as it may be shown: its secrets are redacted.
pub(crate) struct Described {
    /// Nothing for a view.
    pub target: Option<Target>,
    pub view: Option<ViewEntry>,
    pub metadata: Metadata,
    pub protocol: Option<Protocol>,
    pub clustering: Option<Vec<ColumnPath>>,
}

impl Described {
    pub async fn of(resolver: &Resolver, table: &TableRef) -> Result<Self> {
        let target = match resolver.named(table).await? {
            Named::Table(mut target) => {
                resolver.discover_columns(target.entry.as_mut()).await.map(|()| Some(*target))?
            }
            Named::TemporaryView(_) => None,
            Named::View(view) => {
                let ViewDefinition { schema, comment, properties, .. } = view.definition.clone();
                let metadata = Metadata {
                    description: comment,
                    configuration: secrets::redacted(&properties),
                    ..Metadata::new(schema)
                };
                return Ok(Self { target: None, view: Some(*view), metadata, protocol: None, clustering: None });
            }
        };
        if let Some(delta) = target.clone().filter(|target| target.format == DELTA) {
            let snapshot = resolver.open_target(delta, "DESCRIBE").await?.snapshot;
            let clustering = snapshot.clustering_columns().await?;
            let configuration = secrets::redacted(&snapshot.metadata().configuration);
            return Ok(Self {
                target,
                view: None,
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
        Ok(Self { target, view: None, metadata, protocol: None, clustering: None })
    }

    /// The lines below the columns in DESCRIBE EXTENDED. A temporary view has none.
    pub(super) fn details(&self) -> Result<Vec<(&'static str, String)>> {
        let mut lines = Vec::new();
        let comment = self.metadata.description.clone().map(|comment| ("Comment", comment));
        if let Some(ViewEntry { id, definition, .. }) = &self.view {
            lines.extend([
                ("Catalog", id.catalog.clone()),
                ("Database", id.database.clone()),
                ("Table", id.name.clone()),
            ]);
            lines.extend([("Type", "VIEW".to_owned())].into_iter().chain(comment));
            let columns: Vec<_> = definition.query_columns.iter().map(|name| quote(name)).collect();
            lines.extend([
                ("View Text", definition.text.clone()),
                ("View Original Text", definition.text.clone()),
                ("View Schema Mode", "COMPENSATION".to_owned()),
                ("View Catalog and Namespace", {
                    let database = id.stored_database(&definition.database);
                    format!("{}.{}", database.catalog.unwrap_or_default(), database.name)
                }),
                ("View Query Output Columns", format!("[{}]", columns.join(", "))),
            ]);
        } else if let Some(target) = &self.target {
            let kind = if target.ownership == Ownership::Managed { "MANAGED" } else { "EXTERNAL" };
            lines.extend([("Name", target.label.clone()), ("Type", kind.to_owned())].into_iter().chain(comment));
            lines.extend([("Location", target.location.url()), ("Provider", target.format.clone())]);
        }
        let properties: Vec<_> =
            super::show::properties(self)?.iter().map(|(key, value)| format!("{key}={value}")).collect();
        if self.target.is_some() || !properties.is_empty() {
            lines.push(("Table Properties", format!("[{}]", properties.join(","))));
        }
        Ok(lines)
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
    let details = described.details()?;
    if verbosity == Verbosity::Extended && !details.is_empty() {
        rows.extend([line("", ""), line("# Detailed Table Information", "")]);
        rows.extend(details.iter().map(|(name, value)| line(name, value)));
    }
    of_text(HEADER, &rows)
}

pub(super) async fn database(resolver: &Resolver, name: &DatabaseName, verbosity: Verbosity) -> Result<Frame> {
    let database = resolver.database(name).await?;
    // No owner is stored. Spark's own catalog names whoever runs it.
    let user =
        resolver.analyzer().constant(&Expression::call("current_user", Vec::new()))?.text(&resolver.env.spark)?;
    let mut rows = vec![
        ("Catalog Name", resolver.catalog_of(name)?.name().to_owned()),
        ("Namespace Name", database.name.clone()),
        ("Comment", database.comment.clone().unwrap_or_default()),
        ("Location", database.location.url()),
        ("Owner", user.unwrap_or_default()),
    ];
    if verbosity == Verbosity::Extended {
        let pairs: Vec<_> =
            secrets::redacted(&database.properties).iter().map(|(key, value)| format!("({key},{value})")).collect();
        rows.push(("Properties", if pairs.is_empty() { String::new() } else { format!("({})", pairs.join(", ")) }));
    }
    let rows: Vec<_> = rows.into_iter().map(|(name, value)| [Some(name.to_owned()), Some(value)]).collect();
    of_text(["info_name", "info_value"], &rows)
}
