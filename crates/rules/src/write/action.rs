//! What a write means to do. The front end says it once, and everything below goes by that.

use super::SaveMode;

/// What a write means to do.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum WriteAction {
    /// `save` to a path, where a table may or may not be.
    Save(SaveMode),
    /// Defines a table that the catalog does not have.
    Create,
    /// The same, or nothing if the table exists. A format receives it as `Create`.
    CreateIfNotExists,
    /// `mode("append").saveAsTable(..)`. A format receives it as `Create` or as `Append`.
    CreateOrAppend,
    /// Defines an existing table anew.
    Replace,
    /// Defines a table anew, whether or not it exists.
    CreateOrReplace,
    /// `mode("overwrite").saveAsTable(..)`: replaces the rows and keeps the definition, or creates the table.
    ReplaceData,
    /// Adds rows to an existing table.
    Append,
    /// Replaces rows of an existing table.
    Overwrite(Overwritten),
}

/// The rows that an overwrite replaces.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overwritten {
    /// All of them.
    Everything,
    /// Those that match a predicate in SQL.
    Matching(String),
    /// Those in the partitions that get new rows.
    WrittenPartitions,
    /// INSERT OVERWRITE and `insertInto`: as the write, the table or the session chooses, and else those that
    /// match the predicate of a PARTITION clause, if there is one. A format receives one of the others.
    ByOptions(Option<String>),
}

impl WriteAction {
    /// What `saveAsTable` means by a mode.
    pub fn save_as_table(mode: SaveMode) -> Self {
        match mode {
            SaveMode::ErrorIfExists => Self::Create,
            SaveMode::Ignore => Self::CreateIfNotExists,
            SaveMode::Append => Self::CreateOrAppend,
            SaveMode::Overwrite => Self::ReplaceData,
        }
    }

    /// Whether every row that the table has stays.
    pub fn only_adds(&self) -> bool {
        match self {
            Self::Save(mode) => *mode != SaveMode::Overwrite,
            other => matches!(other, Self::Append | Self::CreateOrAppend),
        }
    }

    /// Whether nothing stays of the definition that the table had.
    pub fn defines_anew(&self) -> bool {
        matches!(self, Self::Create | Self::CreateIfNotExists | Self::Replace | Self::CreateOrReplace)
    }
}

impl Overwritten {
    /// The rows that meet a condition in SQL.
    pub fn matching(condition: &str) -> Self {
        if condition.trim().eq_ignore_ascii_case("true") {
            Self::Everything
        } else {
            Self::Matching(condition.to_owned())
        }
    }
}
