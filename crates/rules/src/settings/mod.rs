//! Session settings: each declared once, beside its default and the values that it takes.

mod clients;
mod machine;
mod stores;
mod unhonoured;

use std::collections::BTreeMap;
use std::fmt;

pub use machine::machine_zone_name;
pub use stores::{StoreOptions, StoreSettings, is_store_setting};

use crate::Class;
use crate::error::{Error, Result};
use crate::near_miss::{self, letters_of};
use crate::options::parse_bool;
use crate::properties::meant_default;
use crate::secrets;
use crate::warnings::Warnings;

/// `<prefix>x` gives every new table the property `delta.x`.
pub const PROPERTY_DEFAULTS_PREFIX: &str = "spark.databricks.delta.properties.defaults.";
/// `<prefix>lake` names the class of the catalog `lake`, and `<prefix>lake.x` is its option `x`.
pub const CATALOG_PREFIX: &str = "spark.sql.catalog.";
/// The settings that let a stream go on after a change of its source start with this, and end as the options do.
pub const CONSENT_SETTINGS: &str = "spark.databricks.delta.streaming.allowSourceColumn";
/// The one class of catalog that a setting can name.
pub const UNITY_CATALOG: &str = "io.unitycatalog.spark.UCSingleCatalog";
/// Besides the defaults, these name a lock that other writers commit under.
const READ_BY_PREFIX: [&str; 3] =
    [PROPERTY_DEFAULTS_PREFIX, "spark.delta.logStore.", "spark.io.delta.storage.S3DynamoDBLogStore."];
/// Many jobs choose their time zone by this option of the JVM.
const DRIVER_OPTIONS: &str = "spark.driver.extraJavaOptions";
const JAVA_ZONE_OPTION: &str = "-Duser.timezone=";

#[derive(Debug, Clone, Copy)]
pub struct Setting {
    pub key: &'static str,
    /// Empty where there is none.
    pub default: &'static str,
    values: SettingValues,
}

#[derive(Debug, Clone, Copy)]
enum SettingValues {
    Flag,
    Count,
    /// Bytes, with an optional unit: `512m`, `1g`.
    Size,
    OneOf(&'static [&'static str]),
    Text,
}

macro_rules! settings {
    ($($(#[$doc:meta])* $name:ident = $key:literal, $default:literal, $values:expr;)*) => {
        $($(#[$doc])* pub const $name: Setting = Setting { key: $key, default: $default, values: $values };)*
        pub const ALL: &[Setting] = &[$($name),*];
    };
}

use SettingValues::{Count, Flag, OneOf, Size, Text};

settings! {
    /// The memory for sorting, joining and buffering. Half of the machine's by default.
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
    /// How many seconds one request to a catalog's server may take.
    CATALOG_TIMEOUT = "siltstone.catalogTimeout", "30", Count;
    /// Whether every command that would change something only gives its plan.
    DRY_RUN = "siltstone.dryRun", "false", Flag;

    WAREHOUSE = "spark.sql.warehouse.dir", "", Text;
    /// The catalog that a session is in until USE names another.
    DEFAULT_CATALOG = "spark.sql.defaultCatalog", "spark_catalog", Text;
    /// Read it with [`Settings::time_zone`]: a session's default is the machine's zone.
    TIME_ZONE = "spark.sql.session.timeZone", "UTC", Text;
    /// Off, Spark 3's rules hold: bad values become NULL, integers wrap around, and text wins over other types.
    ANSI = "spark.sql.ansi.enabled", "true", Flag;
    /// How a value is cast to the type of the column that stores it, whatever [`ANSI`] says.
    STORE_ASSIGNMENT_POLICY = "spark.sql.storeAssignmentPolicy", "ANSI", OneOf(&["ANSI", "LEGACY", "STRICT"]);
    /// Whether `size(NULL)` is -1 while [`ANSI`] is off.
    SIZE_OF_NULL = "spark.sql.legacy.sizeOfNull", "true", Flag;
    /// What becomes of a key that a map is given twice.
    MAP_KEY_POLICY = "spark.sql.mapKeyDedupPolicy", "EXCEPTION", OneOf(&["EXCEPTION", "LAST_WIN"]);
    PARTITION_OVERWRITE_MODE = "spark.sql.sources.partitionOverwriteMode", "STATIC", OneOf(&["STATIC", "DYNAMIC"]);
    MAX_RECORDS_PER_FILE = "spark.sql.files.maxRecordsPerFile", "0", Count;
    PARQUET_COMPRESSION = "spark.sql.parquet.compression.codec", "snappy", Text;
    PARQUET_MERGE_SCHEMA = "spark.sql.parquet.mergeSchema", "", Flag;
    /// It changes nothing: the type TIME is always there.
    TIME_TYPE = "spark.sql.timeType.enabled", "true", Flag;
    VARIABLE_SUBSTITUTION = "spark.sql.variable.substitute", "true", Flag;
    DEFAULT_FORMAT = "spark.sql.sources.default", "delta", Text;

    /// The folder in which a stream without a `checkpointLocation` gets one, under its name.
    STREAM_CHECKPOINTS = "spark.sql.streaming.checkpointLocation", "", Text;
    /// Whether a stream over files may take its schema from those that are there.
    STREAM_SCHEMA_INFERENCE = "spark.sql.streaming.schemaInference", "false", Flag;
    /// Of how many batches a checkpoint keeps the offsets.
    STREAM_KEPT_BATCHES = "spark.sql.streaming.minBatchesToRetain", "100", Count;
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
#[derive(Clone, PartialEq, Eq)]
pub struct Settings {
    given: BTreeMap<String, String>,
    machine_zone: String,
}

/// No setting given, on a machine in UTC.
impl Default for Settings {
    fn default() -> Self {
        Self { given: BTreeMap::new(), machine_zone: TIME_ZONE.default.to_owned() }
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter().map(|(key, value)| (key, secrets::shown_setting(key, value)))).finish()
    }
}

impl Settings {
    /// These settings on a machine in this time zone, which counts where they name none.
    #[must_use]
    pub fn on_machine_in(self, zone: impl Into<String>) -> Self {
        Self { machine_zone: zone.into(), ..self }
    }

    /// Stores a value. A wrong value, a mistyped key, and a setting that we would have to follow and do not are refused.
    pub fn set(&mut self, key: &str, value: &str, warnings: &Warnings) -> Result<()> {
        if let Some(setting) = find(key) {
            setting.ensure_takes(value)?;
        } else if let Some(harmless) = unhonoured::values_of(key) {
            unhonoured::ensure_changes_nothing(key, value, harmless)?;
        } else if clients::is_known(key) || is_store_setting(key) {
            // It is only kept, for the client or for the time when a bucket is opened.
        } else if let Some(meant) = meant_setting(key) {
            return Err(Error::new(
                Class::SILTSTONE_MISSPELT_SETTING,
                format!("there is no setting {key}; did you mean {meant}?"),
            )
            .with_help("correct the key, whose case counts too"));
        } else if is_idle(key, value) {
            warnings.warn(format!("the setting {key} has no effect in Siltstone"));
        }
        self.given.insert(key.to_owned(), value.to_owned());
        Ok(())
    }

    /// Gives the key the value that it has in `initial`, or none.
    pub fn reset(&mut self, key: &str, initial: &Self) {
        self.given.remove(key);
        self.given.extend(initial.given.get(key).map(|value| (key.to_owned(), value.clone())));
    }

    /// The value of any key: as set, else its default.
    pub fn get(&self, key: &str) -> Option<&str> {
        let default = || match find(key) {
            Some(setting) if setting.key == TIME_ZONE.key => Some(self.time_zone()),
            Some(setting) => self.text(setting),
            None if let Some(default) = clients::default_of(key) => Some(default),
            None => {
                unhonoured::values_of(key).filter(|_| unhonoured::keys().any(|known| known == key))?.first().copied()
            }
        };
        self.given.get(key).map(String::as_str).or_else(default)
    }

    /// What was set, by key.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.given.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// What was set under a prefix, by the rest of the key.
    pub fn with_prefix<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.iter().filter_map(move |(key, value)| Some((key.strip_prefix(prefix)?, value)))
    }

    pub fn text(&self, setting: &Setting) -> Option<&str> {
        self.given.get(setting.key).map(String::as_str).or((!setting.default.is_empty()).then_some(setting.default))
    }

    pub fn is_on(&self, setting: &Setting) -> bool {
        self.text(setting).and_then(|text| parse_bool(text.trim())).unwrap_or(false)
    }

    /// A count, or a size in bytes.
    pub fn number(&self, setting: &Setting) -> Option<u64> {
        self.text(setting).and_then(parse_size)
    }

    pub fn time_zone(&self) -> &str {
        self.given_time_zone().unwrap_or(&self.machine_zone)
    }

    pub fn given_time_zone(&self) -> Option<&str> {
        let of_driver = || {
            let options = self.given.get(DRIVER_OPTIONS)?.split_whitespace();
            options.rev().find_map(|option| option.strip_prefix(JAVA_ZONE_OPTION))
        };
        self.given.get(TIME_ZONE.key).map(String::as_str).or_else(of_driver)
    }
}

fn find(key: &str) -> Option<&'static Setting> {
    ALL.iter().find(|setting| setting.key == key)
}

/// The setting that an unknown key is a near miss of.
fn meant_setting(key: &str) -> Option<String> {
    if let Some(name) = key.strip_prefix(PROPERTY_DEFAULTS_PREFIX) {
        return meant_default(name).map(|name| format!("{PROPERTY_DEFAULTS_PREFIX}{name}"));
    }
    if let Some((_, name)) = key.split_once("properties.defaults.").or(key.split_once("properties.default.")) {
        return Some(format!("{PROPERTY_DEFAULTS_PREFIX}{name}"));
    }
    let known = || ALL.iter().map(|setting| setting.key).chain(unhonoured::keys());
    // A short last word, such as `Mode`, is easily left off.
    let given = essence(key);
    let is_cut =
        |known: &&str| given.len() >= 12 && essence(known).strip_prefix(&given).is_some_and(|rest| rest.len() <= 5);
    let meant = near_miss::meant_by(essence, key, known()).or_else(|| near_miss::meant(key, known()));
    meant.or_else(|| known().find(is_cut)).map(str::to_owned)
}

/// A key without the words that are easily left out or mixed up, unless too little would be left to tell it by.
fn essence(key: &str) -> String {
    const FILLERS: [&str; 9] =
        ["spark", "sql", "databricks", "delta", "source", "sources", "session", "enable", "enabled"];
    let telling: String = key.split('.').map(letters_of).filter(|word| !FILLERS.contains(&word.as_str())).collect();
    if telling.len() < 8 { letters_of(key) } else { telling }
}

/// Whether an unknown key is meant for the engine, which does nothing with it. Other keys are the job's own.
fn is_idle(key: &str, value: &str) -> bool {
    let is_read = READ_BY_PREFIX.iter().any(|prefix| key.starts_with(prefix))
        || key.strip_prefix(CATALOG_PREFIX).is_some_and(|rest| rest.contains('.') || value == UNITY_CATALOG)
        || key.starts_with(CONSENT_SETTINGS)
        || (key == DRIVER_OPTIONS && value.contains(JAVA_ZONE_OPTION));
    !is_read && (key.starts_with("siltstone.") || key.starts_with("spark."))
}

/// Bytes, with an optional unit: `512m`, `1g`.
pub fn parse_size(text: &str) -> Option<u64> {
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
            Flag => (parse_bool(trimmed).is_some(), "true or false".to_owned()),
            Count => (trimmed.parse::<u64>().is_ok(), "a whole number that is not negative".to_owned()),
            Size => (parse_size(trimmed).is_some_and(|size| size > 0), "a size such as 512m or 2g".to_owned()),
            OneOf(choices) => (choices.iter().any(|choice| choice.eq_ignore_ascii_case(trimmed)), choices.join(" or ")),
        };
        if fits {
            return Ok(());
        }
        Err(Error::new(Class::INVALID_CONF_VALUE, format!("the setting {} cannot be '{value}'", self.key))
            .with_help(format!("give it {wanted}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(key: &str, value: &str) -> Option<Error> {
        Settings::default().set(key, value, &Warnings::default()).err()
    }

    #[test]
    fn no_known_key_is_refused_at_its_default() {
        for key in ALL.iter().map(|setting| setting.key).chain(unhonoured::keys()) {
            let refused = Settings::default().get(key).and_then(|default| refusal(key, default));
            assert!(refused.is_none(), "{refused:?}");
        }
    }

    #[test]
    fn the_zone_is_the_sessions_then_the_drivers_then_the_machines() -> Result<()> {
        let mut settings = Settings::default().on_machine_in("Asia/Tokyo");
        assert_eq!(settings.get(TIME_ZONE.key), Some("Asia/Tokyo"));
        settings.set(DRIVER_OPTIONS, "-Xmx1g -Duser.timezone=GMT -ea", &Warnings::default())?;
        assert_eq!(settings.time_zone(), "GMT");
        settings.set(TIME_ZONE.key, "+02:00", &Warnings::default())?;
        assert_eq!(settings.time_zone(), "+02:00");
        Ok(())
    }

    #[test]
    fn debugging_shows_no_secret() -> Result<()> {
        let mut settings = Settings::default();
        settings.set("fs.s3a.secret.key", "hidden-value", &Warnings::default())?;
        assert!(!format!("{settings:?}").contains("hidden-value"));
        Ok(())
    }
}
