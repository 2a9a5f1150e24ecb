//! What the catalog has to do with a Delta table's commits: it learns of the first, ratifies a managed table's others,
//! and keeps a copy of an external table's definition.

use std::sync::Arc;

use async_trait::async_trait;
use reqwest::Method;
use serde_json::{Value, json};
use siltstone_log::storage::{Claim, FileInfo};
use siltstone_log::{Committer, DeltaLog, ProposedCommit, PutIfAbsent, Ratified, Ratifier, Storage, Upkeep, Verdict};
use siltstone_rules::{Class, Error, ErrorKind, Metadata, Result, Warnings};

use super::definition::TableState;
use super::limits;
use super::server::{Fault, Server};
use crate::catalog::TableId;

pub(super) struct TableCommits {
    pub server: Arc<Server>,
    pub id: TableId,
    pub folder: Storage,
    /// The catalog's id of a table whose commits it ratifies.
    pub managed: Option<String>,
    /// For a table that the catalog does not have yet: its location, as the catalog is to be told.
    pub new_at: Option<String>,
    pub warnings: Warnings,
}

pub(super) fn state<'a>(commit: &ProposedCommit<'a>) -> TableState<'a> {
    let (metadata, protocol, domains, timestamp) = (commit.metadata, commit.protocol, commit.domains, commit.timestamp);
    TableState { metadata, protocol, domains, timestamp }
}

fn upkeep_named(name: &str) -> Option<Upkeep> {
    match name {
        "DATA_REORGANIZATION" => Some(Upkeep::DataReorganization),
        "DATA_CLEANUP" => Some(Upkeep::DataCleanup),
        "METADATA_CLEANUP" => Some(Upkeep::MetadataCleanup),
        _ => None,
    }
}

fn update(uuid: &str, updates: Vec<Value>) -> Value {
    json!({"requirements": [{"type": "assert-table-uuid", "uuid": uuid}], "updates": updates})
}

#[async_trait]
impl Committer for TableCommits {
    async fn commit(&self, proposed: ProposedCommit<'_>) -> Result<Claim> {
        let claim = PutIfAbsent.commit(proposed.clone()).await?;
        if !matches!(claim, Claim::Ours(_)) {
            return Ok(claim);
        }
        if let Some(location) = self.new_at.as_ref().filter(|_| proposed.version == 0) {
            return Ok(if self.create(location, &proposed).await? { claim } else { Claim::Theirs });
        }
        if let Err(error) = self.copy_definition(&proposed).await {
            let (version, id, cause) = (proposed.version, &self.id, error.message());
            self.warnings.warn(format!(
                "version {version} of {id} is committed, but the catalog's copy of its definition may be behind: {cause}. \
                 The next commit tries again; DROP TABLE, which deletes no file, and CREATE TABLE .. LOCATION make a new copy"
            ));
        }
        Ok(claim)
    }

    fn ensure_takes(&self, before: Option<&Metadata>, after: &Metadata) -> Result<()> {
        if self.managed.is_some() || self.new_at.is_some() {
            limits::ensure_has_columns(&self.id, after)?;
        }
        match before {
            Some(before) if self.managed.is_some() => limits::ensure_one_step(&self.id, before, after),
            _ => Ok(()),
        }
    }

    fn ratifier(&self) -> Option<&dyn Ratifier> {
        if self.managed.is_some() { Some(self) } else { None }
    }
}

impl TableCommits {
    /// Names the table whose first commit this is, or else takes that commit back. `false` if the name is another's.
    async fn create(&self, location: &str, first: &ProposedCommit<'_>) -> Result<bool> {
        let kind = if self.managed.is_some() { "MANAGED" } else { "EXTERNAL" };
        let named = self.server.register(&self.id, location, kind, &state(first)).await;
        if named.as_ref().map_or_else(|error| error.kind() == ErrorKind::OutcomeUnknown, |is_ours| *is_ours) {
            return named;
        }
        let log = DeltaLog::new(self.folder.clone(), self.warnings.clone())?;
        // No name leads to a staging table's folder, so what stays there does no harm.
        if matches!(log.undo_creation(&first.metadata.id).await, Ok(true)) || self.managed.is_some() {
            return named;
        }
        let cause = named.map_or_else(|error| error.message().to_owned(), |_| "another table has it".to_owned());
        let message = format!("the table at {location} is created, but did not get the name {}: {cause}", self.id);
        Err(Error::new(Class::SILTSTONE_COMMIT_UNFINISHED, message)
            .with_help("give it a name with CREATE TABLE ... LOCATION, or delete its folder"))
    }

    fn uuid(&self) -> &str {
        self.managed.as_deref().unwrap_or_default()
    }
}

#[async_trait]
impl Ratifier for TableCommits {
    async fn ratified(&self) -> Result<Option<Ratified>> {
        let Some(table) = self.server.load(&self.id).await?.filter(|it| it.metadata.table_uuid == self.uuid()) else {
            let message = format!("the table {} was dropped, renamed or made again since it was read", self.id);
            let gone = Error::new(Class::DELTA_METADATA_CHANGED, message).with_help("read it again by its name");
            return if self.new_at.is_some() { Ok(None) } else { Err(gone) };
        };
        let latest = table.latest_table_version.filter(|latest| (0..i64::MAX / 2).contains(latest));
        let latest = latest.ok_or_else(|| self.server.garbled(&format!("no latest version of {}", self.id)))?;
        let commits = table.commits.unwrap_or_default();
        if commits.iter().any(|commit| commit.file_name.contains('/') || commit.version > latest) {
            return Err(self.server.garbled(&format!("a commit that {} cannot have", self.id)));
        }
        let staged = commits.into_iter().map(|it| (it.version, it.file_name)).collect();
        let allowed = table.allowed_maintenance_operations.unwrap_or_default();
        Ok(Some(Ratified { latest, staged, upkeep: allowed.iter().filter_map(|name| upkeep_named(name)).collect() }))
    }

    /// The catalog's copy of the definition changes in the same request.
    async fn ratify(&self, commit: &ProposedCommit<'_>, staged: &FileInfo) -> Result<Verdict> {
        let before = commit.before.ok_or_else(|| Error::internal("a first commit was proposed to a catalog"))?;
        let mut updates = state(commit).updates_since(&before.metadata, &before.protocol);
        updates.push(json!({"action": "add-commit", "commit": {
            "version": commit.version,
            "timestamp": commit.timestamp,
            "file-name": staged.path,
            "file-size": staged.size,
            "file-modification-timestamp": staged.modified,
        }}));
        let (server, url, body) = (&self.server, self.server.table_url(&self.id), update(self.uuid(), updates));
        Ok(match server.send(&Method::POST, &url, Some(&body)).await {
            Ok(reply) if reply.is_success() && reply.body["metadata"].is_object() => Verdict::Ratified,
            Ok(reply) if reply.is_success() => Verdict::Unknown(server.garbled("no table in its answer")),
            Ok(reply) if [404, 409].contains(&reply.status) => Verdict::Contested(server.refusal(&reply)),
            Ok(reply) if reply.is_busy() => {
                tokio::time::sleep(reply.wait.min(server.settings.timeout)).await;
                Verdict::Deferred(server.refusal(&reply))
            }
            Ok(reply) => return Err(server.refusal(&reply)),
            Err(Fault::Unsent(problem)) => Verdict::Unsent(problem),
            Err(Fault::Unknown(problem)) => Verdict::Unknown(problem),
            Err(Fault::Final(refusal)) => return Err(refusal),
        })
    }

    async fn note_published(&self, version: i64) -> Result<()> {
        let published = json!({"action": "set-latest-backfilled-version", "latest-published-version": version});
        let body = update(self.uuid(), vec![published]);
        let reply = self.server.ask(Method::POST, &self.server.table_url(&self.id), Some(&body)).await?;
        // The table is busy with another writer's commit, or has lost this name. Its next writer reports a later version.
        let is_overtaken = reply.status == 409 || (reply.status == 404 && !reply.body.is_null());
        if is_overtaken { Ok(()) } else { self.server.ensure_success(&reply) }
    }
}
