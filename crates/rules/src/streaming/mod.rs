//! The rules of streams: what a batch hands to its sink, Delta's offsets, and which changes of a source stop a stream.

mod offset;
mod schema;

use std::fmt;
use std::str::FromStr;

pub use offset::DeltaOffset;
pub use schema::{Consent, ensure_consent, ensure_streamable, is_tracked_change};

use crate::{Class, Error, Result};

/// The metadata of a column that holds event times: by how many milliseconds its watermark lags behind them.
pub const WATERMARK_DELAY: &str = "spark.watermarkDelayMs";

/// Which rows of its result a stream hands to its sink in each batch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OutputMode {
    /// Each row once, when it can no longer change.
    #[default]
    Append,
    /// The rows that the batch has changed.
    Update,
    /// All of them. Only an aggregation has this mode.
    Complete,
}

impl FromStr for OutputMode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_meant = |mode: &Self| mode.to_string().eq_ignore_ascii_case(text);
        [Self::Append, Self::Update, Self::Complete].into_iter().find(is_meant).ok_or_else(|| {
            Error::new(Class::STREAMING_OUTPUT_MODE__INVALID, format!("there is no output mode '{text}'"))
                .with_help("use append, update or complete")
        })
    }
}

/// As a table's history spells it.
impl fmt::Display for OutputMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
