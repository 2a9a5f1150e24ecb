//! The actions about data files: `add`, `remove` and `cdc`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::null_as_default;
use crate::stats;

/// Partition values by physical column name. `None` and the empty string both mean NULL.
pub type PartitionValues = BTreeMap<String, Option<String>>;

pub type Tags = BTreeMap<String, Option<String>>;

/// Whether a file action changes the table's rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DataChange {
    Rows,
    /// The same rows in other files, as after OPTIMIZE.
    LayoutOnly,
}

/// A data file that belongs to the table.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Add {
    /// A URI, relative to the table's folder or absolute. See `escape_path` and `Storage::resolve`.
    pub path: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub partition_values: PartitionValues,
    pub size: u64,
    #[serde(default, deserialize_with = "null_as_default")]
    pub modification_time: i64,
    #[serde(default, deserialize_with = "null_as_default")]
    pub data_change: bool,
    /// Statistics as JSON text, by physical column name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stats: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tags: Option<Tags>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deletion_vector: Option<DeletionVectorDescriptor>,
    /// Under row tracking, the commit fills this in where it is missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_row_id: Option<i64>,
    /// Under row tracking, the commit fills this in where it is missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default_row_commit_version: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clustering_provider: Option<String>,
}

impl Add {
    /// The rows in the file, deleted ones included, if the statistics say.
    pub fn num_records(&self) -> Option<u64> {
        stats::num_records(self.stats.as_deref()?)
    }

    /// The rows that the deletion vector hides.
    pub fn num_deleted(&self) -> u64 {
        self.deletion_vector.as_ref().map_or(0, |vector| vector.cardinality)
    }

    /// The rows that a reader sees, if the statistics say.
    pub fn num_live_records(&self) -> Option<u64> {
        self.num_records()?.checked_sub(self.num_deleted())
    }

    /// The value of a partition column, by its physical name.
    pub fn partition_value(&self, column: &str) -> Option<&str> {
        let other_case = || self.partition_values.iter().find(|(name, _)| name.eq_ignore_ascii_case(column));
        let value = self.partition_values.get(column).or_else(|| Some(other_case()?.1))?;
        value.as_deref().filter(|text| !text.is_empty())
    }

    pub fn tag(&self, name: &str) -> Option<&str> {
        self.tags.as_ref()?.get(name)?.as_deref()
    }

    /// The action that takes this file out of the table now.
    pub fn remove(&self, change: DataChange) -> Remove {
        Remove {
            path: self.path.clone(),
            deletion_timestamp: Some(crate::now_millis()),
            data_change: change == DataChange::Rows,
            extended_file_metadata: Some(true),
            partition_values: Some(self.partition_values.clone()),
            size: Some(self.size),
            tags: self.tags.clone(),
            deletion_vector: self.deletion_vector.clone(),
            base_row_id: self.base_row_id,
            default_row_commit_version: self.default_row_commit_version,
            stats: self.stats.clone(),
        }
    }

    /// The same file with other deleted rows. `num_records` counts all its rows; its bounds are marked as loose.
    #[must_use]
    pub fn with_deletion_vector(&self, vector: DeletionVectorDescriptor, num_records: u64) -> Self {
        let stats = Some(stats::with_loose_bounds(self.stats.as_deref(), num_records));
        Self { deletion_vector: Some(vector), stats, data_change: true, ..self.clone() }
    }

    pub fn key(&self) -> FileKey<'_> {
        FileKey::new(&self.path, self.deletion_vector.as_ref())
    }
}

/// A data file that has left the table. It stays on storage until VACUUM.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Remove {
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deletion_timestamp: Option<i64>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub data_change: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extended_file_metadata: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition_values: Option<PartitionValues>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tags: Option<Tags>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deletion_vector: Option<DeletionVectorDescriptor>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_row_id: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default_row_commit_version: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stats: Option<String>,
}

impl Remove {
    pub fn key(&self) -> FileKey<'_> {
        FileKey::new(&self.path, self.deletion_vector.as_ref())
    }
}

/// A file of the change data feed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cdc {
    pub path: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub partition_values: PartitionValues,
    pub size: u64,
    /// Always false.
    #[serde(default, deserialize_with = "null_as_default")]
    pub data_change: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tags: Option<Tags>,
}

/// Where the deleted rows of a data file are listed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeletionVectorDescriptor {
    /// `u` for a file in the table's folder, `p` for an absolute path, `i` for inline.
    pub storage_type: String,
    pub path_or_inline_dv: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset: Option<u32>,
    pub size_in_bytes: u32,
    pub cardinality: u64,
}

/// What makes a logical file distinct: its path, however it is escaped, and its deletion vector.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FileKey<'a> {
    pub path: Cow<'a, str>,
    vector: Option<(&'a str, Option<u32>)>,
}

impl<'a> FileKey<'a> {
    fn new(path: &'a str, vector: Option<&'a DeletionVectorDescriptor>) -> Self {
        // `/a`, `file:/a` and `file:///a` name one file.
        let path = path.strip_prefix("file://").or_else(|| path.strip_prefix("file:")).unwrap_or(path);
        let path = match path.contains('%') {
            true => percent_decode_str(path).decode_utf8().unwrap_or(Cow::Borrowed(path)),
            false => Cow::Borrowed(path),
        };
        Self { path, vector: vector.map(|vector| (vector.path_or_inline_dv.as_str(), vector.offset)) }
    }
}
