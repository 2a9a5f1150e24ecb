//! What the session and a writer's options say about files, settled before any is written.

use serde::{Deserialize, Serialize};
use siltstone_rules::settings::{COLLECT_STATS, FSYNC, MAX_RECORDS_PER_FILE, PARQUET_COMPRESSION, TARGET_FILE_SIZE};
use siltstone_rules::{Options, Result, Settings};

use super::Spellings;
use crate::limits::Limits;

/// This goes to executors in place of the settings, which may hold secrets.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FileOptions {
    pub codec: String,
    /// Whether the writer named it. The session's gives way to a table's own.
    pub is_codec_asked_for: bool,
    pub most_rows: usize,
    pub target_size: usize,
    pub collects_statistics: bool,
    /// Whether the commit waits for the disk.
    pub is_synced: bool,
    pub time_zone: String,
    pub spellings: Spellings,
    pub limits: Limits,
}

impl FileOptions {
    pub fn new(settings: &Settings, options: &Options) -> Result<Self> {
        let most_rows =
            options.parsed("maxRecordsPerFile", "a whole number", |text| text.trim().parse::<i64>().ok())?;
        let most_rows = most_rows.map(|rows| rows.max(0).cast_unsigned()).or(settings.number(&MAX_RECORDS_PER_FILE));
        Ok(Self {
            codec: options.get("compression").or(settings.text(&PARQUET_COMPRESSION)).unwrap_or_default().to_owned(),
            is_codec_asked_for: options.get("compression").is_some(),
            most_rows: most_rows.filter(|rows| *rows > 0).map_or(usize::MAX, |rows| rows as usize),
            target_size: settings.number(&TARGET_FILE_SIZE).map_or(usize::MAX, |size| size as usize),
            collects_statistics: settings.is_on(&COLLECT_STATS),
            is_synced: settings.is_on(&FSYNC),
            time_zone: settings.time_zone().to_owned(),
            spellings: Spellings::default(),
            limits: Limits::of(settings),
        })
    }
}
