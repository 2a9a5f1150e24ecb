//! How far a stream has read a Delta table, and the JSON that Spark's checkpoints hold of that.

use serde::{Deserialize, Serialize};

use crate::{Class, Error, Result};

/// The stream has read all versions before this one, and of this one the files up to `index`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DeltaOffset {
    pub version: i64,
    pub index: i64,
    /// Whether `index` counts all files that the table has at the version, and not those that its commit added.
    pub is_in_snapshot: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredOffset {
    source_version: i64,
    reservoir_id: String,
    reservoir_version: i64,
    index: i64,
    is_starting_version: bool,
}

impl DeltaOffset {
    /// Nothing of the version has been read.
    pub const START: i64 = -100;
    /// The stream has come to the version's change of metadata, and must stop to take it up.
    pub const AT_CHANGE: i64 = -20;
    /// Spark's second stop at such a change.
    const AFTER_CHANGE: i64 = -19;
    /// How the first format, which Spark still writes where it can, spells `START`.
    const STORED_START: i64 = -1;

    /// Just before the commit of this version.
    pub fn before(version: i64) -> Self {
        Self { version, index: Self::START, is_in_snapshot: false }
    }

    /// Just before the first file that the table has at this version.
    pub fn before_snapshot(version: i64) -> Self {
        Self { is_in_snapshot: true, ..Self::before(version) }
    }

    pub fn is_at_change(self) -> bool {
        matches!(self.index, Self::AT_CHANGE | Self::AFTER_CHANGE)
    }

    pub fn is_before(self, other: Self) -> bool {
        (self.version, self.index) < (other.version, other.index)
    }

    /// The latest version of which something has been read, or which is being read as a whole.
    pub fn last_version(self) -> i64 {
        if self.index == Self::START && !self.is_in_snapshot { self.version - 1 } else { self.version }
    }

    /// Where a stream without a starting version began, whose first batch ends here.
    pub fn start_of_first_batch(self) -> Self {
        Self::before_snapshot(if self.is_in_snapshot { self.version } else { self.version - 1 })
    }

    pub fn to_json(self, table_id: &str) -> Result<String> {
        let stored = StoredOffset {
            source_version: if self.is_at_change() { 3 } else { 1 },
            reservoir_id: table_id.to_owned(),
            reservoir_version: self.version,
            index: if self.index == Self::START { Self::STORED_START } else { self.index },
            is_starting_version: self.is_in_snapshot,
        };
        serde_json::to_string(&stored).map_err(Error::wrap)
    }

    /// Refuses the offset of another table than the one with this id.
    pub fn from_json(text: &str, table_id: &str) -> Result<Self> {
        let unreadable = || {
            Error::new(Class::DELTA_INVALID_SOURCE_OFFSET_FORMAT, format!("{text} is no offset of a Delta table"))
                .with_help("keep a query's sources and their order, or give it a new checkpoint")
        };
        let stored: StoredOffset = serde_json::from_str(text).map_err(|_| unreadable())?;
        if !matches!(stored.source_version, 1 | 3) {
            let message = format!("the checkpoint's offsets have the unknown format {}", stored.source_version);
            return Err(Error::new(Class::DELTA_INVALID_FORMAT_FROM_SOURCE_VERSION, message)
                .with_help("use a newer Siltstone, or the engine that wrote the checkpoint"));
        }
        Self::ensure_same_table(&stored.reservoir_id, table_id)?;
        let index = if stored.index == Self::STORED_START { Self::START } else { stored.index };
        let offset = Self { version: stored.reservoir_version, index, is_in_snapshot: stored.is_starting_version };
        let has_index = index >= 0 || index == Self::START || offset.is_at_change();
        if has_index && (0..i64::MAX / 2).contains(&offset.version) { Ok(offset) } else { Err(unreadable()) }
    }

    /// A table that was dropped and made again has another id, and its versions have nothing to do with the old ones.
    pub fn ensure_same_table(read_id: &str, found_id: &str) -> Result<()> {
        if read_id == found_id {
            return Ok(());
        }
        let message = format!("the stream has read the table with the id {read_id}, and now finds {found_id} there");
        Err(Error::new(Class::DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE, message)
            .with_help("give the stream a new checkpoint, which reads the new table from its start"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(format: i64, version: i64, index: i64) -> String {
        format!(
            r#"{{"sourceVersion":{format},"reservoirId":"t","reservoirVersion":{version},"index":{index},"isStartingVersion":false}}"#
        )
    }

    #[test]
    fn an_offset_is_stored_in_the_oldest_format_that_holds_it() {
        let at_change = DeltaOffset { index: DeltaOffset::AT_CHANGE, ..DeltaOffset::before(4) };
        for (offset, text) in [(DeltaOffset::before(4), stored(1, 4, -1)), (at_change, stored(3, 4, -20))] {
            assert_eq!(offset.to_json("t").unwrap(), text);
            assert_eq!(DeltaOffset::from_json(&text, "t").unwrap(), offset);
        }
    }

    #[test]
    fn an_offset_that_could_skip_rows_is_refused() {
        let class = |text: &str, id| DeltaOffset::from_json(text, id).unwrap_err().condition();
        assert_eq!(class(&stored(1, 4, 0), "other"), Class::DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE);
        assert_eq!(class(&stored(4, 4, 0), "t"), Class::DELTA_INVALID_FORMAT_FROM_SOURCE_VERSION);
        for text in [stored(1, -4, 0), stored(1, 4, -7), "17".to_owned()] {
            assert_eq!(class(&text, "t"), Class::DELTA_INVALID_SOURCE_OFFSET_FORMAT);
        }
    }
}
