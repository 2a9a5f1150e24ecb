//! What a scan reads: its columns, where each one's values come from, and which rows of which files.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use serde::{Deserialize, Serialize};
use siltstone_log::Location;
use siltstone_log::actions::Add;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_rules::char_varchar::declared_type;
use siltstone_rules::names::same_name;
use siltstone_rules::{DataType, MappingMode, Settings, StructField, StructType};

use super::{Bitmap, FileFact};

/// A fact about a row that commands and `_metadata` read beside the table's columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum RowColumn {
    /// The position of the row's file among the files of the scan.
    FileIndex,
    /// The row's position in its file, deleted rows included.
    RowIndex,
    /// The id under row tracking, which stays the same when the row moves to another file.
    RowId,
    /// The version that last changed the row, under row tracking.
    RowCommitVersion,
    /// What the log says of the row's file, under row tracking.
    BaseRowId,
    DefaultRowCommitVersion,
    File(FileFact),
}

impl RowColumn {
    pub fn name(self) -> &'static str {
        match self {
            Self::FileIndex => "__siltstone_file_index",
            Self::RowIndex => "__siltstone_row_index",
            Self::RowId => "__siltstone_row_id",
            Self::RowCommitVersion => "__siltstone_row_commit_version",
            Self::BaseRowId => "__siltstone_base_row_id",
            Self::DefaultRowCommitVersion => "__siltstone_default_row_commit_version",
            Self::File(fact) => fact.name(),
        }
    }

    pub fn field(self) -> StructField {
        if let Self::File(fact) = self { fact.field() } else { StructField::new(self.name(), DataType::Long) }
    }
}

/// Which rows of a file to read, by position.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub enum Rows {
    /// Those that its deletion vector leaves.
    #[default]
    Live,
    /// These, whatever its deletion vector says.
    Only(Arc<Bitmap>),
    /// The live rows but these, which are all live.
    Except(Arc<Bitmap>),
}

/// A file, and the rows to read from it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ChosenFile {
    #[serde(serialize_with = "without_statistics")]
    pub add: Arc<Add>,
    pub rows: Rows,
}

/// They are most of a file's description, and an executor has no use for them.
fn without_statistics<S: serde::Serializer>(add: &Add, serializer: S) -> Result<S::Ok, S::Error> {
    Add { stats: None, tags: None, ..add.clone() }.serialize(serializer)
}

/// How many rows the log says that a file has. A count of 0 may come from a footer that hides its row groups.
pub fn logged_rows(file: &Add) -> Option<u64> {
    file.num_records().filter(|rows| *rows > 0)
}

impl ChosenFile {
    /// How many rows it gives, if the log says.
    pub fn row_count(&self) -> Option<u64> {
        let live = || logged_rows(&self.add).and(self.add.num_live_records());
        match &self.rows {
            Rows::Live => live(),
            Rows::Only(rows) => Some(rows.len()),
            Rows::Except(rows) => live()?.checked_sub(rows.len()),
        }
    }
}

impl From<Arc<Add>> for ChosenFile {
    fn from(add: Arc<Add>) -> Self {
        Self { add, rows: Rows::Live }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Origin {
    Data,
    Partition,
    Row(RowColumn),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Column {
    /// With CHAR where it was declared, since those values are padded as they are read.
    pub field: StructField,
    pub origin: Origin,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Layout {
    pub columns: Vec<Column>,
    pub mapping: MappingMode,
    /// For partition values and old files that name no zone.
    pub time_zone: String,
    /// Whether statistics may be used to leave out files, row groups and pages.
    pub uses_statistics: bool,
    /// Whether writers had to keep generated columns in step with their sources.
    pub trusts_generated_columns: bool,
    /// Where deletion vectors are found.
    pub table_folder: Option<Location>,
    /// The hidden columns in which rewritten rows keep their ids and commit versions.
    pub stored_row_ids: Option<String>,
    pub stored_commit_versions: Option<String>,
    /// The file that gave each column its type, by folded name. Only a folder of plain files has them.
    pub type_origins: HashMap<String, String>,
}

impl Layout {
    pub fn new(schema: &StructType, partition_columns: &[String], settings: &Settings) -> Self {
        let column = |field: &StructField| {
            let is_partition = partition_columns.iter().any(|name| same_name(name, &field.name));
            let origin = if is_partition { Origin::Partition } else { Origin::Data };
            Column { field: field.with_type(declared_type(field)), origin }
        };
        Self {
            columns: schema.fields.iter().map(column).collect(),
            mapping: MappingMode::None,
            time_zone: settings.time_zone().to_owned(),
            uses_statistics: settings.is_on(&siltstone_rules::settings::DATA_SKIPPING),
            trusts_generated_columns: false,
            table_folder: None,
            stored_row_ids: None,
            stored_commit_versions: None,
            type_origins: HashMap::new(),
        }
    }

    /// Adds those of the columns that it lacks, and gives their fields.
    pub fn add_row_columns(&mut self, columns: &[RowColumn]) -> Vec<StructField> {
        let is_new = |column: &&RowColumn| self.columns.iter().all(|own| own.origin != Origin::Row(**column));
        let new: Vec<_> =
            columns.iter().filter(is_new).map(|it| Column { field: it.field(), origin: Origin::Row(*it) }).collect();
        self.columns.extend(new.iter().cloned());
        new.into_iter().map(|column| column.field).collect()
    }

    pub fn arrow_schema(&self) -> SchemaRef {
        to_arrow_schema(&self.columns.iter().map(|column| column.field.clone()).collect())
    }

    /// The position of the column that DataFusion knows by this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.field.name == name)
    }

    /// A partition column's value in a file, as the log's text.
    pub fn partition_text<'a>(&self, field: &StructField, file: &'a Add) -> Option<&'a str> {
        file.partition_value(field.physical_name(self.mapping))
    }
}
