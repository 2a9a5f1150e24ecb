//! The actions that commits and checkpoints hold, and their form as lines of JSON.
//!
//! Fields and actions that a later protocol may add are ignored on reading.

mod commit_info;
mod file;

use serde::{Deserialize, Deserializer, Serialize};
use siltstone_rules::{Error, Metadata, Protocol, Result};

pub use commit_info::CommitInfo;
pub use file::{Add, Cdc, DataChange, DeletionVectorDescriptor, FileKey, PartitionValues, Remove, Tags};

/// One change to a table.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::large_enum_variant, reason = "most actions are adds, which are nearly as large")]
pub enum Action {
    CommitInfo(CommitInfo),
    #[serde(rename = "metaData")]
    Metadata(Metadata),
    Protocol(Protocol),
    Add(Add),
    Remove(Remove),
    Cdc(Cdc),
    #[serde(rename = "txn")]
    SetTransaction(SetTransaction),
    DomainMetadata(DomainMetadata),
    /// Only in a V2 checkpoint.
    Sidecar(Sidecar),
    /// Only in a V2 checkpoint.
    CheckpointMetadata(CheckpointMetadata),
}

/// The last version that an application has written, which makes its writes idempotent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SetTransaction {
    pub app_id: String,
    pub version: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_updated: Option<i64>,
}

/// The state of one named domain, such as `delta.clustering`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DomainMetadata {
    pub domain: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub configuration: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub removed: bool,
}

impl DomainMetadata {
    pub fn new(domain: impl Into<String>, configuration: impl Into<String>) -> Self {
        Self { domain: domain.into(), configuration: configuration.into(), removed: false }
    }
}

/// A file in `_delta_log/_sidecars` that holds a checkpoint's file actions.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sidecar {
    pub path: String,
    pub size_in_bytes: u64,
    #[serde(default)]
    pub modification_time: i64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckpointMetadata {
    pub version: i64,
}

/// A line of the log: an object with one of these keys.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    add: Option<Add>,
    remove: Option<Remove>,
    cdc: Option<Cdc>,
    commit_info: Option<serde_json::Value>,
    meta_data: Option<Metadata>,
    protocol: Option<Protocol>,
    txn: Option<SetTransaction>,
    domain_metadata: Option<DomainMetadata>,
    sidecar: Option<Sidecar>,
    checkpoint_metadata: Option<CheckpointMetadata>,
}

impl Line {
    fn move_into(self, actions: &mut Vec<Action>) {
        actions.extend(self.add.map(Action::Add));
        actions.extend(self.remove.map(Action::Remove));
        actions.extend(self.cdc.map(Action::Cdc));
        actions.extend(self.commit_info.map(|info| Action::CommitInfo(CommitInfo::from_json(info))));
        actions.extend(self.meta_data.map(Action::Metadata));
        actions.extend(self.protocol.map(Action::Protocol));
        actions.extend(self.txn.map(Action::SetTransaction));
        actions.extend(self.domain_metadata.map(Action::DomainMetadata));
        actions.extend(self.sidecar.map(Action::Sidecar));
        actions.extend(self.checkpoint_metadata.map(Action::CheckpointMetadata));
    }
}

/// Parses the text of a commit. The error says what is wrong, and on which line.
pub fn parse_actions(text: &[u8]) -> Result<Vec<Action>, serde_json::Error> {
    let mut actions = Vec::new();
    for line in serde_json::Deserializer::from_slice(text).into_iter::<Line>() {
        line?.move_into(&mut actions);
    }
    Ok(actions)
}

/// The text of a commit: one action a line.
pub fn write_actions<'a>(actions: impl IntoIterator<Item = &'a Action>) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    for action in actions {
        serde_json::to_writer(&mut text, action).map_err(Error::wrap)?;
        text.push(b'\n');
    }
    Ok(text)
}

/// Appends one line, for a writer that holds the action by reference.
pub(crate) fn write_line(text: &mut Vec<u8>, kind: &str, action: &impl Serialize) -> Result<()> {
    text.extend_from_slice(format!("{{\"{kind}\":").as_bytes());
    serde_json::to_writer(&mut *text, action).map_err(Error::wrap)?;
    text.extend_from_slice(b"}\n");
    Ok(())
}

fn null_as_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(reader: D) -> Result<T, D::Error> {
    Ok(Option::<T>::deserialize(reader)?.unwrap_or_default())
}

macro_rules! action_kinds {
    ($($kind:ident $getter:ident),*) => {$(
        impl From<$kind> for Action {
            fn from(action: $kind) -> Self {
                Self::$kind(action)
            }
        }

        impl Action {
            pub fn $getter(&self) -> Option<&$kind> {
                match self {
                    Self::$kind(action) => Some(action),
                    _ => None,
                }
            }
        }
    )*};
}

action_kinds!(
    Add as_add, Remove as_remove, Cdc as_cdc, CommitInfo as_commit_info, Metadata as_metadata, Protocol as_protocol,
    SetTransaction as_set_transaction, DomainMetadata as_domain_metadata, Sidecar as_sidecar,
    CheckpointMetadata as_checkpoint_metadata
);
