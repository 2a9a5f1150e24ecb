//! Session settings: each declared once, beside its default and the values that it takes.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::names::did_you_mean;
use crate::options::parse_bool;
use crate::warnings::Warnings;

/// `<prefix>x` gives every new table the property `delta.x`.
pub const PROPERTY_DEFAULTS_PREFIX: &str = "spark.databricks.delta.properties.defaults.";

#[derive(Debug, Clone, Copy)]
pub struct Setting {
    pub key: &'static str,
    /// Empty where there is none.
    pub default: &'static str,
    values: Values,
}

#[derive(Debug, Clone, Copy)]
enum Values {
    Flag,
    Count,
    /// Bytes, with an optional unit: `512m`, `1g`.
    Size,
    OneOf(&'static [&'static str]),
    Text,
    /// Spark has other values, and Siltstone implements the default alone.
    DefaultOnly,
}

macro_rules! settings {
    ($($(#[$doc:meta])* $name:ident = $key:literal, $default:literal, $values:expr;)*) => {
        $($(#[$doc])* pub const $name: Setting = Setting { key: $key, default: $default, values: $values };)*
        pub const ALL: &[Setting] = &[$($name),*];
    };
}

use Values::{Count, DefaultOnly, Flag, OneOf, Size, Text};

settings! {
    /// The memory that one command may use for sorting, joining and buffering.
    MEMORY_LIMIT = "siltstone.memoryLimit", "", Size;
    /// How many cores one command uses. All of them by default.
    THREADS = "siltstone.threads", "", Count;
    /// Whether local commits are synced to disk.
    FSYNC = "siltstone.fsync", "true", Flag;
    /// How often a statement is run again after a conflict.
    CONFLICT_RETRIES = "siltstone.conflictRetries", "0", Count;
    /// Into how many tasks a cluster splits each step of a statement.
    CLUSTER_PARTITIONS = "siltstone.clusterPartitions", "16", Count;
    /// The size at which a data file is closed and the next begun.
    TARGET_FILE_SIZE = "siltstone.targetFileSize", "256m", Size;

    WAREHOUSE = "spark.sql.warehouse.dir", "", Text;
    TIME_ZONE = "spark.sql.session.timeZone", "UTC", Text;
    PARTITION_OVERWRITE_MODE = "spark.sql.sources.partitionOverwriteMode", "STATIC", OneOf(&["STATIC", "DYNAMIC"]);
    MAX_RECORDS_PER_FILE = "spark.sql.files.maxRecordsPerFile", "0", Count;
    PARQUET_COMPRESSION = "spark.sql.parquet.compression.codec", "snappy", Text;
    PARQUET_MERGE_SCHEMA = "spark.sql.parquet.mergeSchema", "", Flag;
    DEFAULT_FORMAT = "spark.sql.sources.default", "delta", Text;
    ANSI = "spark.sql.ansi.enabled", "true", DefaultOnly;
    CASE_SENSITIVE = "spark.sql.caseSensitive", "false", DefaultOnly;
    STORE_ASSIGNMENT = "spark.sql.storeAssignmentPolicy", "ANSI", DefaultOnly;
    TIMESTAMP_TYPE = "spark.sql.timestampType", "TIMESTAMP_LTZ", DefaultOnly;

    AUTO_MERGE = "spark.databricks.delta.schema.autoMerge.enabled", "false", Flag;
    ALLOW_ARBITRARY_PROPERTIES = "spark.databricks.delta.allowArbitraryProperties.enabled", "false", Flag;
    BYPASS_LOCATION_SCHEMA_CHECK = "spark.databricks.delta.alterLocation.bypassSchemaCheck", "false", Flag;
    CHECK_DEPENDENT_EXPRESSIONS = "spark.databricks.delta.alterTable.changeColumn.checkExpressions", "true", Flag;
    ALLOW_UNENFORCED_NOT_NULL = "spark.databricks.delta.constraints.allowUnenforcedNotNull.enabled", "false", Flag;
    RETENTION_CHECK = "spark.databricks.delta.retentionDurationCheck.enabled", "true", Flag;
    RETENTION_COMPATIBILITY_CHECK = "spark.databricks.delta.vacuum.enforceDeletedFileAndLogRetentionDurationCompatibility", "true", Flag;
    USER_METADATA = "spark.databricks.delta.commitInfo.userMetadata", "", Text;
    TXN_APP_ID = "spark.databricks.delta.write.txnAppId", "", Text;
    TXN_VERSION = "spark.databricks.delta.write.txnVersion", "", Count;
    REPLACE_WHERE_CHECK = "spark.databricks.delta.replaceWhere.constraintCheck.enabled", "true", Flag;
    REPLACE_WHERE_DATA_COLUMNS = "spark.databricks.delta.replaceWhere.dataColumns.enabled", "true", Flag;
    DYNAMIC_PARTITION_OVERWRITE = "spark.databricks.delta.dynamicPartitionOverwrite.enabled", "true", Flag;
    SKIP_EMPTY_COMMITS = "spark.databricks.delta.skipRecordingEmptyCommits", "true", Flag;
    COLLECT_STATS = "spark.databricks.delta.stats.collect", "true", Flag;
    DATA_SKIPPING = "spark.databricks.delta.stats.skipping", "true", Flag;
    OPTIMIZE_MIN_FILE_SIZE = "spark.databricks.delta.optimize.minFileSize", "1g", Size;
    OPTIMIZE_MAX_FILE_SIZE = "spark.databricks.delta.optimize.maxFileSize", "1g", Size;
    DELETE_WITH_VECTORS = "spark.databricks.delta.delete.deletionVectors.persistent", "true", Flag;
    UPDATE_WITH_VECTORS = "spark.databricks.delta.update.deletionVectors.persistent", "true", Flag;
    MERGE_WITH_VECTORS = "spark.databricks.delta.merge.deletionVectors.persistent", "true", Flag;
    RESTORE_DOWNGRADES_PROTOCOL = "spark.databricks.delta.restore.protocolDowngradeAllowed", "false", Flag;
    CHANGE_FEED_OUT_OF_RANGE = "spark.databricks.delta.changeDataFeed.timestampOutOfRange.enabled", "false", Flag;
}

/// The settings of a session. Every stored value of a known setting is valid.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Settings(BTreeMap<String, String>);

impl Settings {
    /// Stores a value. A wrong one is refused, and an unknown key of Siltstone or Delta gets a warning.
    pub fn set(&mut self, key: &str, value: &str, warnings: &Warnings) -> Result<()> {
        match find(key) {
            Some(setting) => setting.ensure_takes(value)?,
            None if key.starts_with(PROPERTY_DEFAULTS_PREFIX) => {}
            None if key.starts_with("siltstone.") || key.starts_with("spark.") => {
                let hint = did_you_mean(key, ALL.iter().map(|setting| setting.key).filter(|known| is_typo(key, known)));
                warnings.warn(format!("the setting {key} has no effect in Siltstone{hint}"));
            }
            None => {}
        }
        self.0.insert(key.to_owned(), value.to_owned());
        Ok(())
    }

    pub fn unset(&mut self, key: &str) {
        self.0.remove(key);
    }

    /// The value of any key: as set, else its default.
    pub fn get(&self, key: &str) -> Option<&str> {
        let default = || find(key).map(|setting| setting.default).filter(|default| !default.is_empty());
        self.0.get(key).map(String::as_str).or_else(default)
    }

    /// What was set, by key.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// What was set under a prefix, by the rest of the key.
    pub fn with_prefix<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.iter().filter_map(move |(key, value)| Some((key.strip_prefix(prefix)?, value)))
    }

    pub fn text(&self, setting: &Setting) -> Option<&str> {
        self.0.get(setting.key).map(String::as_str).or((!setting.default.is_empty()).then_some(setting.default))
    }

    pub fn is_on(&self, setting: &Setting) -> bool {
        self.text(setting).and_then(|text| parse_bool(text.trim())).unwrap_or(false)
    }

    /// A count, or a size in bytes.
    pub fn number(&self, setting: &Setting) -> Option<u64> {
        self.text(setting).and_then(parse_size)
    }

    pub fn time_zone(&self) -> &str {
        self.text(&TIME_ZONE).unwrap_or(TIME_ZONE.default)
    }
}

fn find(key: &str) -> Option<&'static Setting> {
    ALL.iter().find(|setting| setting.key == key)
}

/// Keys share long prefixes, so only a few wrong letters make one a likely misspelling of another.
fn is_typo(key: &str, known: &str) -> bool {
    strsim::damerau_levenshtein(&key.to_lowercase(), &known.to_lowercase()) <= 4
}

fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim().to_lowercase();
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.trim() {
        "" | "b" => 0,
        "k" | "kb" | "kib" => 10,
        "m" | "mb" | "mib" => 20,
        "g" | "gb" | "gib" => 30,
        "t" | "tb" | "tib" => 40,
        _ => return None,
    };
    digits.parse::<u64>().ok()?.checked_mul(1 << shift)
}

impl Setting {
    fn ensure_takes(&self, value: &str) -> Result<()> {
        let trimmed = value.trim();
        let (fits, wanted) = match self.values {
            Text => return Ok(()),
            DefaultOnly if trimmed.eq_ignore_ascii_case(self.default) => return Ok(()),
            DefaultOnly => {
                return Err(Error::unsupported(format!("Siltstone implements {} = {} alone", self.key, self.default))
                    .with_help("leave the setting out"));
            }
            Flag => (parse_bool(trimmed).is_some(), "true or false".to_owned()),
            Count => (trimmed.parse::<u64>().is_ok(), "a whole number that is not negative".to_owned()),
            Size => (parse_size(trimmed).is_some_and(|size| size > 0), "a size such as 512m or 2g".to_owned()),
            OneOf(choices) => (choices.iter().any(|choice| choice.eq_ignore_ascii_case(trimmed)), choices.join(" or ")),
        };
        if fits {
            return Ok(());
        }
        Err(Error::refused("INVALID_CONF_VALUE", format!("the setting {} cannot be '{value}'", self.key))
            .with_help(format!("give it {wanted}")))
    }
}
