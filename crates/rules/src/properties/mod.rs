//! Table properties: each `delta.*` key declared once, beside its default and the values that it takes.

mod interval;
mod validate;

use std::time::Duration;

pub use interval::parse_interval;
pub use validate::{canonical_key, meant_default, validate_properties, with_session_defaults};

use crate::Class;
use crate::error::{Error, Result};
use crate::metadata::Metadata;
pub use crate::names::{CONSTRAINT_PREFIX, constraint_name};
use crate::options::parse_bool;

pub const FEATURE_PREFIX: &str = "delta.feature.";
pub const MATERIALIZED_ROW_ID: &str = "delta.rowTracking.materializedRowIdColumnName";
pub const MATERIALIZED_ROW_COMMIT_VERSION: &str = "delta.rowTracking.materializedRowCommitVersionColumnName";
/// Which of its catalog's tables a catalog-managed table is.
pub const CATALOG_TABLE_ID: &str = "io.unitycatalog.tableId";
/// The features that the table's readers support. A change that needs another is refused.
pub const ALLOWED_FEATURES: &str = "siltstone.allowedFeatures";

/// A `delta.*` table property.
#[derive(Debug, Clone, Copy)]
pub struct Property {
    pub key: &'static str,
    /// Empty where there is none.
    pub default: &'static str,
    values: AllowedValues,
}

#[derive(Debug, Clone, Copy)]
enum AllowedValues {
    Flag,
    Between(i64, i64),
    Interval,
    OneOf(&'static [&'static str]),
    Text,
    /// Only Delta itself sets it.
    Fixed,
}

macro_rules! properties {
    ($($name:ident = $key:literal, $default:literal, $values:expr;)*) => {
        $(pub const $name: Property = Property { key: concat!("delta.", $key), default: $default, values: $values };)*
        const ALL: &[Property] = &[$($name),*];
    };
}

const INT_MAX: i64 = i32::MAX as i64;
use AllowedValues::{Between, Fixed, Flag, Interval, OneOf, Text};

properties! {
    MIN_READER_VERSION = "minReaderVersion", "", Between(1, 3);
    MIN_WRITER_VERSION = "minWriterVersion", "", Between(1, 7);
    IGNORE_PROTOCOL_DEFAULTS = "ignoreProtocolDefaults", "false", Flag;
    LOG_RETENTION = "logRetentionDuration", "interval 30 days", Interval;
    DELETED_FILE_RETENTION = "deletedFileRetentionDuration", "interval 1 week", Interval;
    SAMPLE_RETENTION = "sampleRetentionDuration", "interval 7 days", Interval;
    CHECKPOINT_RETENTION = "checkpointRetentionDuration", "interval 2 days", Interval;
    SET_TRANSACTION_RETENTION = "setTransactionRetentionDuration", "", Interval;
    TRUNCATE_HISTORY_RETENTION = "dropFeatureTruncateHistory.retentionDuration", "interval 24 hours", Interval;
    ENABLE_EXPIRED_LOG_CLEANUP = "enableExpiredLogCleanup", "true", Flag;
    ENABLE_FULL_RETENTION_ROLLBACK = "enableFullRetentionRollback", "true", Flag;
    CHECKPOINT_INTERVAL = "checkpointInterval", "10", Between(1, INT_MAX);
    CHECKPOINT_POLICY = "checkpointPolicy", "classic", OneOf(&["classic", "v2"]);
    WRITE_STATS_AS_JSON = "checkpoint.writeStatsAsJson", "true", Flag;
    WRITE_STATS_AS_STRUCT = "checkpoint.writeStatsAsStruct", "true", Flag;
    CHECKPOINT_PROTECTION_BEFORE = "requireCheckpointProtectionBeforeVersion", "0", Between(0, i64::MAX);
    RANDOMIZE_FILE_PREFIXES = "randomizeFilePrefixes", "false", Flag;
    RANDOM_PREFIX_LENGTH = "randomPrefixLength", "2", Between(1, INT_MAX);
    APPEND_ONLY = "appendOnly", "false", Flag;
    ISOLATION_LEVEL = "isolationLevel", "Serializable", OneOf(&["Serializable"]);
    ENABLE_DELETION_VECTORS = "enableDeletionVectors", "false", Flag;
    ENABLE_CHANGE_DATA_FEED = "enableChangeDataFeed", "false", Flag;
    ENABLE_CHANGE_DATA_CAPTURE = "enableChangeDataCapture", "false", Flag;
    ENABLE_TYPE_WIDENING = "enableTypeWidening", "false", Flag;
    ENABLE_ROW_TRACKING = "enableRowTracking", "false", Flag;
    ROW_TRACKING_SUSPENDED = "rowTrackingSuspended", "false", Flag;
    ENABLE_IN_COMMIT_TIMESTAMPS = "enableInCommitTimestamps", "false", Flag;
    IN_COMMIT_TIMESTAMP_VERSION = "inCommitTimestampEnablementVersion", "", Between(i64::MIN, i64::MAX);
    IN_COMMIT_TIMESTAMP_TIMESTAMP = "inCommitTimestampEnablementTimestamp", "", Between(i64::MIN, i64::MAX);
    ENABLE_VARIANT_SHREDDING = "enableVariantShredding", "false", Flag;
    MATERIALIZE_PARTITION_COLUMNS = "enableMaterializePartitionColumnsFeature", "false", Flag;
    COLUMN_MAPPING_MODE = "columnMapping.mode", "none", OneOf(&["none", "name", "id"]);
    MAX_COLUMN_ID = "columnMapping.maxColumnId", "0", Fixed;
    NUM_INDEXED_COLUMNS = "dataSkippingNumIndexedCols", "32", Between(-1, INT_MAX);
    STATS_COLUMNS = "dataSkippingStatsColumns", "", Text;
    STATS_STRING_PREFIX_LENGTH = "dataSkippingStringPrefixLength", "32", Between(0, INT_MAX);
    PARQUET_FORMAT_VERSION = "parquet.format.version", "1.0.0", OneOf(&["1.0.0", "2.12.0"]);
    PARQUET_CODEC = "parquet.compression.codec", "", OneOf(&["snappy", "zstd", "gzip", "lz4", "lz4_raw", "none", "uncompressed"]);
    WRITE_PARTITION_COLUMNS = "writePartitionColumnsToParquet", "false", Flag;
    AUTO_OPTIMIZE = "autoOptimize", "", Flag;
    OPTIMIZE_WRITE = "autoOptimize.optimizeWrite", "", Flag;
    AUTO_COMPACT = "autoOptimize.autoCompact", "", OneOf(&["true", "false"]);
    SYMLINK_MANIFEST = "compatibility.symlinkFormatManifest.enabled", "false", Flag;
    UNIVERSAL_FORMATS = "universalFormat.enabledFormats", "", Text;
    ICEBERG_COMPAT_V1 = "enableIcebergCompatV1", "false", Flag;
    ICEBERG_COMPAT_V2 = "enableIcebergCompatV2", "false", Flag;
    ICEBERG_COMPAT_V3 = "enableIcebergCompatV3", "false", Flag;
    ICEBERG_ATOMIC_CONVERSION = "universalFormat.iceberg.atomicConversion.supported", "false", Flag;
    CAST_ICEBERG_TIME_TYPE = "castIcebergTimeType", "false", Flag;
    IGNORE_ICEBERG_BUCKET_PARTITION = "ignoreIcebergBucketPartition", "false", Flag;
    COMMIT_COORDINATOR = "coordinatedCommits.commitCoordinator-preview", "", Text;
    COMMIT_COORDINATOR_CONF = "coordinatedCommits.commitCoordinatorConf-preview", "", Text;
    COMMIT_COORDINATOR_TABLE_CONF = "coordinatedCommits.tableConf-preview", "", Text;
}

impl Property {
    /// The table's value, if it has one.
    pub fn get<'a>(&self, table: &'a Metadata) -> Option<&'a str> {
        table.configuration.get(self.key).map(String::as_str)
    }

    /// The table's value, or the default.
    pub fn text<'a>(&self, table: &'a Metadata) -> &'a str {
        self.get(table).unwrap_or(self.default)
    }

    pub fn is_on(&self, table: &Metadata) -> bool {
        self.read(table, parse_bool).unwrap_or(false)
    }

    pub fn number(&self, table: &Metadata) -> Option<i64> {
        self.read(table, |text| text.parse().ok())
    }

    /// How long something is kept. What is deleted cannot come back, so a value that cannot be read is refused.
    pub fn retention(&self, table: &Metadata) -> Result<Option<Duration>> {
        self.ensure_readable(table).map(|()| parse_interval(self.text(table)))
    }

    /// Refuses a period or a switch that another writer stored wrongly.
    pub fn ensure_readable(&self, table: &Metadata) -> Result<()> {
        let (text, wanted) = match (self.get(table), self.values) {
            (Some(text), Interval) if parse_interval(text).is_none() => (text, "a period in weeks, days or hours"),
            (Some(text), Flag) if parse_bool(text).is_none() => (text, "true or false"),
            _ => return Ok(()),
        };
        let message = format!("the table's property {} is '{text}', which is not {wanted}", self.key);
        Err(Error::new(Class::SILTSTONE_INVALID_PROPERTY_VALUE, message)
            .with_help("correct it with ALTER TABLE ... SET TBLPROPERTIES"))
    }

    /// A value that another writer stored wrongly reads as the default.
    fn read<T>(&self, table: &Metadata, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        self.get(table).and_then(&parse).or_else(|| parse(self.default))
    }
}

impl Metadata {
    pub fn change_data_feed_enabled(&self) -> bool {
        match ENABLE_CHANGE_DATA_FEED.get(self) {
            Some(_) => ENABLE_CHANGE_DATA_FEED.is_on(self),
            None => ENABLE_CHANGE_DATA_CAPTURE.is_on(self),
        }
    }

    pub fn uses_v2_checkpoints(&self) -> bool {
        CHECKPOINT_POLICY.text(self).eq_ignore_ascii_case("v2")
    }

    /// Each check constraint's name and expression.
    pub fn check_constraints(&self) -> impl Iterator<Item = (&str, &str)> {
        self.configuration.iter().filter_map(|(key, text)| Some((constraint_name(key)?, text.as_str())))
    }
}

/// Whether a property only asks for a protocol, and so is never stored.
pub fn is_protocol_property(key: &str) -> bool {
    key.starts_with(FEATURE_PREFIX)
        || [MIN_READER_VERSION.key, MIN_WRITER_VERSION.key, IGNORE_PROTOCOL_DEFAULTS.key].contains(&key)
}

/// Whether a property records the table's own past, and is nothing that a user sets.
pub fn is_kept_by_delta(key: &str) -> bool {
    let counters =
        [MAX_COLUMN_ID, IN_COMMIT_TIMESTAMP_VERSION, IN_COMMIT_TIMESTAMP_TIMESTAMP, CHECKPOINT_PROTECTION_BEFORE];
    counters.iter().any(|property| property.key == key)
        || [MATERIALIZED_ROW_ID, MATERIALIZED_ROW_COMMIT_VERSION, CATALOG_TABLE_ID].contains(&key)
}
