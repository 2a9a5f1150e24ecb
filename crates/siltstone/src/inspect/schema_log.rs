//! The versions at which a table's definition changed.

use std::fmt;

use serde::Serialize;
use siltstone_log::actions::Action;
use siltstone_log::{DeltaLog, Snapshot};
use siltstone_rules::diff::{DefinitionChange, DefinitionDiff};
use siltstone_rules::{Definition, ErrorKind, Result};

use crate::delta_table::DeltaTable;

/// Commits are read this many at a time, so that a long log is never in memory whole.
const COMMITS_AT_ONCE: i64 = 64;

/// A version that changed the columns, the partitioning, the constraints or the protocol.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SchemaVersion {
    /// The table's version.
    pub version: i64,
    /// The time of the commit, in RFC 3339 and UTC.
    pub timestamp: String,
    /// The operation, as in the table's history.
    pub operation: Option<String>,
    /// All that the version changed in the definition. The oldest version that can be read adds everything.
    pub changes: Vec<DefinitionChange>,
}

impl DeltaTable {
    /// Each version that changed the table's definition, oldest first. Columns are followed through renames.
    pub async fn schema_log(&self) -> Result<Vec<SchemaVersion>> {
        let (_, table) = self.latest().await?;
        let oldest = oldest_readable(&table.log, &table.snapshot).await?;
        let (mut versions, mut known) = (Vec::new(), None::<Definition>);
        let (mut first, last) = (oldest.version(), table.snapshot.version());
        while first <= last {
            for commit in table.log.commits(first..=last.min(first + COMMITS_AT_ONCE - 1)).await? {
                let (mut next, mut operation) = (known.as_ref().unwrap_or(oldest.definition()).clone(), None);
                for action in commit.actions {
                    match action {
                        Action::Metadata(metadata) => next.metadata = metadata,
                        Action::Protocol(protocol) => next.protocol = protocol,
                        Action::CommitInfo(info) => operation = info.operation,
                        _ => {}
                    }
                }
                let changes = DefinitionDiff::between(known.as_ref(), &next).0;
                if changes.iter().any(|change| {
                    !matches!(change, DefinitionChange::Property { .. } | DefinitionChange::Comment { .. })
                }) {
                    let time = chrono::DateTime::from_timestamp_millis(commit.timestamp).unwrap_or_default();
                    let timestamp = time.to_rfc3339_opts(chrono::SecondsFormat::Millis, true);
                    versions.push(SchemaVersion { version: commit.version, timestamp, operation, changes });
                }
                known = Some(next);
            }
            first += COMMITS_AT_ONCE;
        }
        Ok(versions)
    }
}

/// Log clean-up can leave commits that are older than the oldest checkpoint.
async fn oldest_readable(log: &DeltaLog, latest: &Snapshot) -> Result<Snapshot> {
    for version in log.earliest_commit().await?.unwrap_or(latest.version())..latest.version() {
        match log.snapshot_at(version).await {
            Err(error) if error.kind() == ErrorKind::Refused => {}
            opened => return opened,
        }
    }
    Ok(latest.clone())
}

impl fmt::Display for SchemaVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "version {}  {}  {}", self.version, self.timestamp, self.operation.as_deref().unwrap_or_default())?;
        self.changes.iter().try_for_each(|change| write!(f, "\n  {change}"))
    }
}
