//! The facts about a file that `_metadata` and `input_file_name` give each of its rows.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, StringArray, TimestampMicrosecondArray};
use serde::{Deserialize, Serialize};
use siltstone_log::Location;
use siltstone_rules::{DataType, StructField};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileFact {
    Path,
    Name,
    Size,
    /// Each file counts as one block, so that no answer depends on the number of threads.
    BlockStart,
    BlockLength,
    Modified,
    /// The path as `input_file_name` spells it for plain files.
    InputName,
}

impl FileFact {
    pub const ALL: [Self; 7] =
        [Self::Path, Self::Name, Self::Size, Self::BlockStart, Self::BlockLength, Self::Modified, Self::InputName];

    pub fn name(self) -> &'static str {
        match self {
            Self::Path => "__siltstone_file_path",
            Self::Name => "__siltstone_file_name",
            Self::Size => "__siltstone_file_size",
            Self::BlockStart => "__siltstone_file_block_start",
            Self::BlockLength => "__siltstone_file_block_length",
            Self::Modified => "__siltstone_file_modification_time",
            Self::InputName => "__siltstone_input_file_name",
        }
    }

    pub fn field(self) -> StructField {
        let data_type = match self {
            Self::Path | Self::Name | Self::InputName => DataType::String,
            Self::Size | Self::BlockStart | Self::BlockLength => DataType::Long,
            Self::Modified => DataType::Timestamp,
        };
        StructField::new(self.name(), data_type)
    }

    /// Its value for so many rows. `modified` is in milliseconds since 1970.
    pub fn repeated(self, location: &Location, size: u64, modified: i64, rows: usize) -> ArrayRef {
        let text = |text: &str| Arc::new(StringArray::from_iter_values(std::iter::repeat_n(text, rows))) as ArrayRef;
        let url = java_uri(location);
        match self {
            Self::Path => text(&url.strip_prefix("file://").map_or_else(|| url.clone(), |path| format!("file:{path}"))),
            Self::Name => text(url.rsplit('/').next().unwrap_or_default()),
            Self::InputName => text(&url),
            Self::BlockStart => Arc::new(Int64Array::from_value(0, rows)),
            Self::Size | Self::BlockLength => Arc::new(Int64Array::from_value(size.cast_signed(), rows)),
            Self::Modified => Arc::new(
                TimestampMicrosecondArray::from_value(modified.saturating_mul(1000), rows).with_timezone("UTC"),
            ),
        }
    }
}

/// Unlike the log's form of a path, Java's leaves letters outside ASCII as they are.
fn java_uri(location: &Location) -> String {
    let mut uri = format!("{}/", location.origin());
    for letter in location.path().as_ref().chars() {
        if letter.is_control() || letter.is_whitespace() || "\"#%<>?[\\]^`{|}".contains(letter) {
            uri.extend(letter.encode_utf8(&mut [0; 4]).bytes().map(percent_encoding::percent_encode_byte));
        } else {
            uri.push(letter);
        }
    }
    uri
}
