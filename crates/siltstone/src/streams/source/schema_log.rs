//! `schemaTrackingLocation`: the definitions by which a stream has read a Delta table, as Delta Spark records them.

use serde::{Deserialize, Serialize};
use siltstone_log::actions::{Action, parse_actions};
use siltstone_log::{Commit, Location};
use siltstone_rules::streaming::{Consent, ensure_consent};
use siltstone_rules::{Class, Definition, Error, Metadata, Properties, Result, Settings, StructType};

use super::delta_options::DeltaOptions;
use crate::resolve::OpenTable;
use crate::streams::journal::Journal;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SchemaEntry {
    table_id: String,
    delta_commit_version: i64,
    data_schema_json: String,
    partition_schema_json: String,
    source_metadata_path: String,
    #[serde(default)]
    table_configurations: Option<Properties>,
    #[serde(default)]
    protocol_json: Option<String>,
    /// Where the entry takes the place of the one before it: which one it follows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    previous_metadata_seq_num: Option<i64>,
}

impl SchemaEntry {
    /// What an old entry does not say is as it is `today`.
    fn definition(&self, today: &Definition) -> Result<Definition> {
        let metadata = Metadata {
            schema: StructType::from_json(&self.data_schema_json)?,
            partition_columns: StructType::from_json(&self.partition_schema_json)?.names().map(str::to_owned).collect(),
            configuration: self.table_configurations.as_ref().unwrap_or(&today.metadata.configuration).clone(),
            ..today.metadata.clone()
        };
        let actions = self.protocol_json.as_ref().and_then(|text| parse_actions(text.as_bytes()).ok());
        let protocol = actions.iter().flatten().find_map(Action::as_protocol).unwrap_or(&today.protocol).clone();
        Ok(Definition { metadata, protocol })
    }
}

/// The definition after a commit, if that has metadata or a protocol.
pub(super) fn redefined(before: &Definition, commit: &Commit) -> Option<Definition> {
    let metadata = commit.actions.iter().find_map(Action::as_metadata);
    let protocol = commit.actions.iter().find_map(Action::as_protocol);
    (metadata.is_some() || protocol.is_some()).then(|| Definition {
        metadata: metadata.unwrap_or(&before.metadata).clone(),
        protocol: protocol.unwrap_or(&before.protocol).clone(),
    })
}

pub(super) struct SchemaLog {
    journal: Journal,
    /// The latest entry and its number.
    latest: Option<(i64, SchemaEntry)>,
    /// The source's folder in the checkpoint, as Spark spells it.
    source_folder: String,
}

impl SchemaLog {
    /// The folder of one source's entries.
    pub fn folder(options: &DeltaOptions, table: &OpenTable) -> Result<Option<Location>> {
        let Some(root) = &options.schema_location else { return Ok(None) };
        let suffix = options.given.get("streamingSourceTrackingId").map(|id| format!("_{id}")).unwrap_or_default();
        let name = format!("_schema_log_{}{suffix}", table.snapshot.metadata().id);
        if name.contains('/') {
            return Err(Error::new(Class::DELTA_ILLEGAL_OPTION, "streamingSourceTrackingId cannot hold a slash"));
        }
        root.join(&name).map(Some)
    }

    /// `source_folder` is nothing where the log is only looked at.
    pub async fn open(journal: Journal, source_folder: Option<&Location>) -> Result<Self> {
        let latest = match journal.latest().await? {
            Some(number) => Some((number, entry_at(&journal, number).await?)),
            None => None,
        };
        let spelled = |folder: &Location| match folder.local_path() {
            Some(_) => format!("file:{folder}"),
            None => folder.to_string(),
        };
        let mut own = source_folder.map(spelled).unwrap_or_default();
        if let (Some((_, entry)), Some(folder)) = (&latest, source_folder) {
            let theirs = &entry.source_metadata_path;
            if *theirs != own && Location::parse(theirs).ok().as_ref() != Some(folder) {
                let message = format!("{} tracks the schema of another source, {theirs}", journal.shown(""));
                return Err(Error::new(Class::DELTA_STREAMING_SCHEMA_LOCATION_CONFLICT, message)
                    .with_help("give each source its own schemaTrackingLocation or streamingSourceTrackingId"));
            }
            own.clone_from(theirs);
        }
        Ok(Self { journal, latest, source_folder: own })
    }

    /// The definition that the stream reads by, and its version.
    pub fn tracked(&self, today: &Definition) -> Result<Option<(i64, Definition)>> {
        let Some((_, entry)) = &self.latest else { return Ok(None) };
        Ok(Some((entry.delta_commit_version, entry.definition(today)?)))
    }

    fn previous_number(&self) -> Option<i64> {
        let (number, entry) = self.latest.as_ref()?;
        Some(entry.previous_metadata_seq_num.unwrap_or(number - 1)).filter(|number| *number >= 0)
    }

    /// Takes changes that follow the latest with no rows between them as part of it, so the stream stops once for all.
    pub async fn take_up_following(&mut self, table: &OpenTable) -> Result<()> {
        let (Some(previous), Some((first, mut definition))) =
            (self.previous_number(), self.tracked(table.snapshot.definition())?)
        else {
            return Ok(());
        };
        let mut last = first;
        for version in first..=table.snapshot.version() {
            let Some(commit) = table.log.commit(version).await? else { break };
            let has_files =
                commit.actions.iter().any(|it| matches!(it, Action::Add(_) | Action::Remove(_) | Action::Cdc(_)));
            let Some(next) = redefined(&definition, &commit).filter(|_| !has_files) else { break };
            (last, definition) = (version, next);
        }
        if last > first { self.append(last, &definition, Some(previous)).await } else { Ok(()) }
    }

    pub async fn ensure_consent(&self, table: &OpenTable, options: &DeltaOptions, settings: &Settings) -> Result<()> {
        let today = table.snapshot.definition();
        let (Some(previous), Some((version, new))) = (self.previous_number(), self.tracked(today)?) else {
            return Ok(());
        };
        let old = entry_at(&self.journal, previous).await?.definition(today)?;
        let consent = Consent { options: &options.given, settings, source_folder: &self.source_folder };
        ensure_consent(&old.metadata, &new.metadata, version, &consent)
    }

    pub async fn record(&mut self, version: i64, definition: &Definition) -> Result<()> {
        self.append(version, definition, None).await
    }

    async fn append(&mut self, version: i64, definition: &Definition, follows: Option<i64>) -> Result<()> {
        let Definition { metadata, protocol } = definition;
        let entry = SchemaEntry {
            table_id: metadata.id.clone(),
            delta_commit_version: version,
            data_schema_json: metadata.schema.to_log_json(),
            partition_schema_json: metadata.partition_schema().to_log_json(),
            source_metadata_path: self.source_folder.clone(),
            table_configurations: Some(metadata.configuration.clone()),
            protocol_json: Some(serde_json::json!({ "protocol": protocol }).to_string()),
            previous_metadata_seq_num: follows,
        };
        let number = self.latest.as_ref().map_or(0, |(number, _)| number + 1);
        self.journal.add(&number.to_string(), &[serde_json::to_string(&entry).map_err(Error::wrap)?]).await?;
        self.latest = Some((number, entry));
        Ok(())
    }
}

async fn entry_at(journal: &Journal, number: i64) -> Result<SchemaEntry> {
    let name = number.to_string();
    journal.parsed(&name, journal.required_lines(&name).await?.first())
}

/// How a stream ends that has recorded another definition than the one which its query was made for.
pub(super) fn evolved(table: &str, version: i64, definition: &Definition) -> Error {
    let message =
        format!("the stream has recorded the schema, properties and protocol of {table} at version {version}");
    Error::new(Class::DELTA_STREAMING_METADATA_EVOLUTION, message)
        .with_details(format!("  its columns: {}", definition.metadata.schema))
        .with_help("start the stream again, and it goes on with those")
}
