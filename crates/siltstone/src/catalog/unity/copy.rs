//! Keeps the catalog's copy of an external table's definition in step with the table's log, which is the truth.

use reqwest::Method;
use serde_json::{Value, json};
use siltstone_log::{Location, ProposedCommit};
use siltstone_rules::types::keys;
use siltstone_rules::{Definition, Metadata, Protocol, Result};

use super::commits::{TableCommits, state};
use super::definition::TableState;
use super::server::Reply;
use super::tables::{Loaded, LoadedMetadata};

const MAPPING_PROPERTIES: &str = "delta.columnMapping.";

/// Whether the server would not take mapping away, or rename so much, in one request.
fn is_too_big_a_step(reply: &Reply) -> bool {
    let said = reply.body["error"]["message"].as_str().unwrap_or_default();
    reply.status == 400 && (said.contains("column mapping") || said.contains("column rename"))
}

impl TableCommits {
    /// It also catches up on what was changed by the table's path, or was missed.
    pub(super) async fn copy_definition(&self, commit: &ProposedCommit<'_>) -> Result<()> {
        let Some(mut copy) = self.server.load(&self.id).await?.map(|loaded| loaded.metadata) else { return Ok(()) };
        let is_this_table = Location::from_uri(&copy.location)?.real() == self.folder.location().real();
        let is_ahead = commit.version > 0 && copy.last_commit_version > Some(commit.version);
        if !is_this_table || is_ahead || copy.table_type != "EXTERNAL" {
            return Ok(());
        }
        let mut updates = missing_from(&copy, commit);
        if updates.is_empty() {
            return Ok(());
        }
        updates.push(stamp(commit));
        let mut reply = self.update_copy(&copy, updates).await?;
        if is_too_big_a_step(&reply) {
            copy = self.unmap_copy(copy, commit).await?;
            let updates = missing_from(&copy, commit).into_iter().chain([stamp(commit)]).collect();
            reply = self.update_copy(&copy, updates).await?;
        }
        self.server.ensure_success(&reply)
    }

    /// A copy without column mapping may get any columns, so this one loses its mapping and gets the new names.
    /// If the writer dies on the way, the next commit catches up.
    async fn unmap_copy(&self, mut copy: LoadedMetadata, commit: &ProposedCommit<'_>) -> Result<LoadedMetadata> {
        let names = copy.properties.iter().flatten().map(|(key, _)| key.clone());
        let removals: Vec<String> = names.filter(|key| key.starts_with(MAPPING_PROPERTIES)).collect();
        if !removals.is_empty() {
            let updates = vec![json!({"action": "remove-properties", "removals": removals})];
            let reply = self.update_copy(&copy, updates).await?;
            copy = self.server.content::<Loaded>(&reply)?.metadata;
        }
        let mut unmapped = commit.metadata.clone();
        unmapped.schema = unmapped.schema.without_metadata(&keys::MAPPING);
        let updates = TableState { metadata: &unmapped, ..state(commit) }.column_updates();
        let reply = self.update_copy(&copy, updates).await?;
        Ok(self.server.content::<Loaded>(&reply)?.metadata)
    }

    /// It is refused if the copy has changed since it was read.
    async fn update_copy(&self, copy: &LoadedMetadata, updates: Vec<Value>) -> Result<Reply> {
        let body = json!({
            "requirements": [{"type": "assert-table-uuid", "uuid": copy.table_uuid}, {"type": "assert-etag", "etag": copy.etag}],
            "updates": updates,
        });
        self.server.ask(Method::POST, &self.server.table_url(&self.id), Some(&body)).await
    }
}

fn missing_from(copy: &LoadedMetadata, commit: &ProposedCommit<'_>) -> Vec<Value> {
    let (table, properties) = (state(commit), copy.properties.clone().unwrap_or_default());
    let unknown = Definition { metadata: Metadata::new(Default::default()), protocol: Protocol::legacy(0, 0) };
    let Definition { metadata: mut old, mut protocol } = commit.before.unwrap_or(&unknown).clone();
    if copy.columns != table.columns() {
        (old.schema, protocol) = (unknown.metadata.schema, unknown.protocol);
    }
    old.configuration
        .retain(|key, value| properties.get(key) == Some(&*value) || !commit.metadata.configuration.contains_key(key));
    table.updates_since(&old, &protocol)
}

fn stamp(commit: &ProposedCommit<'_>) -> Value {
    json!({
        "action": "update-metadata-snapshot-version",
        "last-commit-version": commit.version,
        "last-commit-timestamp-ms": commit.timestamp,
    })
}
