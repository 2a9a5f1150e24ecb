//! The calls about one table in the server's Delta API.

use reqwest::{Method, Url};
use serde::Deserialize;
use serde_json::{Value, json};
use siltstone_log::Location;
use siltstone_rules::{ErrorKind, Properties, Result};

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
    /// An older server leaves it out, and allows none.
    pub allowed_maintenance_operations: Option<Vec<String>>,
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
        let reply = self.ask(Method::GET, &self.table_url(id), None).await?;
        if reply.status == 404 && reply.body["error"].is_object() {
            return Ok(None);
        }
        // Those are the answers for another format, and of a server that has no Delta API.
        if ![400, 404].contains(&reply.status) {
            let table = self.content::<Loaded>(&reply)?.metadata;
            let entry = TableEntry {
                id: id.clone(),
                revision: Some(table.table_uuid),
                format: DELTA.to_owned(),
                location: Location::from_uri(&table.location)?,
                ownership: ownership(&table.table_type),
                described: Description::default(),
            };
            return Ok(Some((entry, table.properties.unwrap_or_default())));
        }
        self.any_entry(id).await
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
        self.create_table(id, &Location::from_uri(location)?, &url, &body).await
    }

    /// For either API. `false` if the name is that of a table in another folder.
    pub async fn create_table(&self, id: &TableId, location: &Location, url: &Url, body: &Value) -> Result<bool> {
        let answer = match self.change(Method::POST, url, Some(body)).await {
            Ok(reply) if reply.is_success() && reply.body.is_object() => return Ok(true),
            Ok(reply) if reply.is_success() => Err(outcome_unknown(&self.garbled("no table in its answer"))),
            Err(error) if error.kind() != ErrorKind::OutcomeUnknown => return Err(error),
            answer => answer,
        };
        // Also a refusal can be the answer to a request that a proxy has repeated.
        match (self.entry(id).await, answer) {
            (Ok(Some((found, _))), _) => Ok(found.location.real() == location.real()),
            (Ok(None), Ok(reply)) => Err(self.refusal(&reply)),
            (Err(error), Ok(_)) => Err(outcome_unknown(&error)),
            (_, Err(unknown)) => Err(unknown),
        }
    }
}

pub(super) fn ownership(table_type: &str) -> Ownership {
    if table_type == "EXTERNAL" { Ownership::External } else { Ownership::Managed }
}
