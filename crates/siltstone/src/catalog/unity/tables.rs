//! The server's calls about one table. Its Delta API has the Delta tables, and its older one has all.

use reqwest::{Method, Url};
use serde::Deserialize;
use serde_json::{Value, json};
use siltstone_log::Location;
use siltstone_rules::{Error, ErrorKind, Properties, Result, StructType};

use super::definition::TableState;
use super::server::{Server, outcome_unknown};
use crate::catalog::{DELTA, Description, Ownership, TableEntry, TableId};

/// A Delta table.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Loaded {
    pub metadata: LoadedMetadata,
    pub commits: Option<Vec<LoadedCommit>>,
    pub latest_table_version: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct LoadedMetadata {
    pub etag: String,
    pub table_type: String,
    pub table_uuid: String,
    pub location: String,
    pub columns: Value,
    pub properties: Option<Properties>,
    pub last_commit_version: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct LoadedCommit {
    pub version: i64,
    pub file_name: String,
}

/// A table of any format, or a view.
#[derive(Deserialize)]
struct TableInfo {
    table_id: String,
    table_type: String,
    data_source_format: Option<String>,
    storage_location: Option<String>,
    columns: Option<Vec<ColumnInfo>>,
    comment: Option<String>,
    properties: Option<Properties>,
}

#[derive(Deserialize)]
struct ColumnInfo {
    /// The whole field, as Spark's JSON.
    type_json: String,
    position: Option<i64>,
    partition_index: Option<i64>,
}

/// The id and the folder that the server has set aside for a managed table. No name stands for it yet.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct StagingTable {
    pub table_id: String,
    pub location: String,
    pub required_protocol: Value,
    /// A property without a value may have any.
    pub required_properties: std::collections::BTreeMap<String, Option<String>>,
}

impl Server {
    /// In the Delta API.
    pub fn schema_url(&self, database: &str, path: &[&str], query: &[(&str, &str)]) -> Url {
        let schema = ["delta", "v1", "catalogs", self.catalog(), "schemas", database];
        self.url(&[schema.as_slice(), path].concat(), query)
    }

    pub fn table_url(&self, id: &TableId) -> Url {
        self.schema_url(&id.database, &["tables", id.name.as_str()], &[])
    }

    /// In the older API.
    pub fn any_table_url(&self, id: &TableId) -> Url {
        let name = format!("{}.{}.{}", self.catalog(), id.database, id.name);
        self.url(&["tables", name.as_str()], &[])
    }

    pub async fn load(&self, id: &TableId) -> Result<Option<Loaded>> {
        self.find(&self.table_url(id)).await
    }

    /// The table of exactly this name, with the catalog's copy of its properties. Its revision is its id.
    pub async fn entry(&self, id: &TableId) -> Result<Option<(TableEntry, Properties)>> {
        let entry = |uuid: String, kind: &str, format: String, location: &str, described: Description| {
            let ownership = if kind == "EXTERNAL" { Ownership::External } else { Ownership::Managed };
            let (id, revision) = (id.clone(), Some(uuid));
            Location::from_uri(location).map(|location| TableEntry {
                id,
                revision,
                format,
                location,
                ownership,
                described,
            })
        };
        let reply = self.ask(Method::GET, &self.table_url(id), None).await?;
        if reply.status == 404 && reply.body["error"].is_object() {
            return Ok(None);
        }
        // Those are the answers for another format, and of a server that has no Delta API.
        if ![400, 404].contains(&reply.status) {
            let table = self.content::<Loaded>(&reply)?.metadata;
            let entry =
                entry(table.table_uuid, &table.table_type, DELTA.to_owned(), &table.location, Description::default())?;
            return Ok(Some((entry, table.properties.unwrap_or_default())));
        }
        let Some(table) = self.find::<TableInfo>(&self.any_table_url(id)).await? else { return Ok(None) };
        let (Some(format), Some(location), "MANAGED" | "EXTERNAL") =
            (&table.data_source_format, &table.storage_location, table.table_type.as_str())
        else {
            let message =
                format!("{id} is a {} of Unity Catalog, and Siltstone reads only its tables", table.table_type);
            return Err(Error::unsupported(message).with_help("read the tables that it is made of"));
        };
        let format = format.to_ascii_lowercase();
        let described = if format == DELTA { Description::default() } else { table.description()? };
        let entry = entry(table.table_id.clone(), &table.table_type, format, location, described)?;
        Ok(Some((entry, table.properties.unwrap_or_default())))
    }

    pub async fn stage_table(&self, id: &TableId) -> Result<StagingTable> {
        let (url, body) = (self.schema_url(&id.database, &["staging-tables"], &[]), json!({"name": id.name}));
        let reply = self.ask(Method::POST, &url, Some(&body)).await?;
        if reply.says_name_is_taken() {
            return Err(crate::catalog::changed(format!("the table {id} was created")));
        }
        self.content(&reply)
    }

    /// Gives the name to the Delta table at this location. `false` if it is another table's.
    pub async fn register(&self, id: &TableId, location: &str, kind: &str, table: &TableState<'_>) -> Result<bool> {
        let (url, body) = (self.schema_url(&id.database, &["tables"], &[]), table.creation(&id.name, location, kind));
        let answer = match self.change(Method::POST, &url, Some(&body)).await {
            Ok(reply) if reply.is_success() && reply.body["metadata"].is_object() => return Ok(true),
            Ok(reply) if reply.is_success() => Err(outcome_unknown(&self.garbled("no table in its answer"))),
            Err(error) if error.kind() != ErrorKind::OutcomeUnknown => return Err(error),
            answer => answer,
        };
        // Also a refusal can be the answer to a request that a proxy has repeated.
        match (self.entry(id).await, answer) {
            (Ok(Some((found, _))), _) => Ok(found.location.real() == Location::from_uri(location)?.real()),
            (Ok(None), Ok(reply)) => Err(self.refusal(&reply)),
            (Err(_), Ok(reply)) if [401, 403].contains(&reply.status) => Err(self.refusal(&reply)),
            (Err(error), Ok(_)) => Err(outcome_unknown(&error)),
            (_, Err(unknown)) => Err(unknown),
        }
    }
}

impl TableInfo {
    fn description(&self) -> Result<Description> {
        let mut columns: Vec<_> = self.columns.iter().flatten().collect();
        columns.sort_by_key(|column| (column.partition_index, column.position));
        let fields: Vec<_> = columns.iter().map(|column| column.type_json.as_str()).collect();
        let schema = StructType::from_json(&format!(r#"{{"type":"struct","fields":[{}]}}"#, fields.join(",")))?;
        let data = columns.iter().filter(|column| column.partition_index.is_none()).count();
        let partition_columns = schema.names().skip(data).map(str::to_owned).collect();
        // Spark's connector keeps a reader's options among the properties.
        let all = self.properties.clone().unwrap_or_default();
        let option = |(key, value): (&String, &String)| Some((key.strip_prefix("option.")?.to_owned(), value.clone()));
        let options = all.iter().filter_map(option).collect();
        Ok(Description { schema, partition_columns, comment: self.comment.clone(), properties: all, options })
    }
}
