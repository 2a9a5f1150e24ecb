//! The options of a write to a Delta table, checked and typed.

use super::{Overwritten, ReplaceBy, WriteAction};
use crate::Class;
use crate::error::{Error, Result};
use crate::metadata::Properties;
use crate::near_miss;
use crate::options::{Options, ensure_no_near_miss};
use crate::settings::{self, Settings};
use crate::warnings::Warnings;

/// The option by which Spark tells a source that a replace came from `mode("overwrite").saveAsTable(...)`.
pub const V1_OVERWRITE_MARKER: &str = "__v1_save_as_table_overwrite";

const IMPLEMENTED: [&str; 16] = [
    "mergeSchema",
    "overwriteSchema",
    "replaceWhere",
    "replaceOn",
    "replaceUsing",
    "targetAlias",
    "partitionOverwriteMode",
    "userMetadata",
    "txnAppId",
    "txnVersion",
    "dataChange",
    "maxRecordsPerFile",
    "compression",
    "optimizeWrite",
    "path",
    V1_OVERWRITE_MARKER,
];
const LACKING: [&str; 6] = [
    "useNullIntolerantEqualityWithDPO",
    "writePartitionColumns",
    "parquet.writer.version",
    "spark.sql.parquet.outputTimestampType",
    "versionAsOf",
    "timestampAsOf",
];

/// Whether a key is one that writes know or a misspelling of one, so that a write has to follow or to refuse it.
pub fn is_write_option(key: &str) -> bool {
    near_miss::meant(key, IMPLEMENTED.into_iter().chain(LACKING)).is_some()
}

/// Whether a key is one by which an overwrite keeps some rows, or a misspelling of one. Ignoring it would lose them.
pub fn chooses_rows(key: &str) -> bool {
    near_miss::meant(key, ["replaceWhere", "replaceOn", "replaceUsing", "partitionOverwriteMode"]).is_some()
}

/// What a write does when its table already exists.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SaveMode {
    /// Refuses the write.
    #[default]
    ErrorIfExists,
    /// Adds the rows.
    Append,
    /// Replaces the table's rows.
    Overwrite,
    /// Does nothing.
    Ignore,
}

impl std::str::FromStr for SaveMode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_lowercase().as_str() {
            "error" | "errorifexists" | "default" => Ok(Self::ErrorIfExists),
            "append" => Ok(Self::Append),
            "overwrite" => Ok(Self::Overwrite),
            "ignore" => Ok(Self::Ignore),
            _ => Err(Error::new(Class::INVALID_SAVE_MODE, format!("there is no save mode '{text}'"))
                .with_help("use error, append, overwrite or ignore")),
        }
    }
}

/// Makes a repeated write a no-op: the table remembers the highest version that each application wrote.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Idempotence {
    pub app_id: String,
    pub version: i64,
}

impl Idempotence {
    /// From the write's options, or else from the session's settings.
    pub fn find(options: &Options, settings: &Settings) -> Result<Option<Self>> {
        let count = |text: &str| text.trim().parse::<i64>().ok().filter(|version| *version >= 0);
        let given =
            (options.get("txnAppId"), options.parsed("txnVersion", "a whole number that is not negative", count)?);
        let in_session =
            || (settings.text(&settings::TXN_APP_ID), settings.text(&settings::TXN_VERSION).and_then(count));
        match if given == (None, None) { in_session() } else { given } {
            (None, None) => Ok(None),
            (Some(app_id), Some(version)) => Ok(Some(Self { app_id: app_id.to_owned(), version })),
            _ => Err(Error::new(
                Class::DELTA_INVALID_IDEMPOTENT_WRITES_OPTIONS,
                "only one of txnAppId and txnVersion is given",
            )
            .with_help("give both, or neither")),
        }
    }
}

#[derive(Debug, Clone)]
pub struct WriteOptions {
    pub merge_schema: bool,
    pub overwrite_schema: Option<bool>,
    pub replace_where: Option<String>,
    pub replace_by: Option<ReplaceBy>,
    /// False where the write only rearranges rows.
    pub data_change: bool,
    pub idempotence: Option<Idempotence>,
    pub user_metadata: Option<String>,
    pub marked_v1_overwrite: bool,
    /// The `delta.*` options, which become properties where the write defines the table.
    pub table_properties: Properties,
    overwrite_mode_option: Option<bool>,
    dynamic_in_session: bool,
    dynamic_allowed: bool,
}

impl WriteOptions {
    pub fn parse(given: &Options, settings: &Settings, warnings: &Warnings) -> Result<Self> {
        let is_property = |key: &str| key.to_lowercase().starts_with("delta.");
        let options: Options = given.iter().filter(|(key, _)| !is_property(key)).collect();
        options.review(&IMPLEMENTED, &LACKING, warnings)?;
        options.flag("optimizeWrite")?;
        let properties = given.iter().filter(|(key, _)| is_property(key));
        // A write to an existing table would not look at `delta.replaceWhere`.
        properties.clone().try_for_each(|(key, _)| ensure_no_near_miss(key, &IMPLEMENTED))?;
        Ok(Self {
            merge_schema: options.flag("mergeSchema")?.unwrap_or_else(|| settings.is_on(&settings::AUTO_MERGE)),
            overwrite_schema: options.flag("overwriteSchema")?,
            replace_where: options.get("replaceWhere").map(str::to_owned),
            replace_by: ReplaceBy::find(&options)?,
            data_change: options.flag("dataChange")?.unwrap_or(true),
            idempotence: Idempotence::find(&options, settings)?,
            user_metadata: options.get("userMetadata").map(str::to_owned),
            marked_v1_overwrite: options.flag(V1_OVERWRITE_MARKER)?.unwrap_or(false),
            table_properties: properties.map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
            overwrite_mode_option: options.parsed("partitionOverwriteMode", "static or dynamic", is_dynamic_mode)?,
            dynamic_in_session: settings.text(&settings::PARTITION_OVERWRITE_MODE).and_then(is_dynamic_mode)
                == Some(true),
            dynamic_allowed: settings.is_on(&settings::DYNAMIC_PARTITION_OVERWRITE),
        })
    }

    /// Where the call itself says which rows it replaces, that counts in place of the option for it.
    #[must_use]
    pub fn for_action(mut self, action: &WriteAction) -> Self {
        match action {
            WriteAction::Overwrite(Overwritten::Matching(predicate)) => self.replace_where = Some(predicate.clone()),
            WriteAction::Overwrite(rows) => self.overwrite_mode_option = Some(*rows == Overwritten::WrittenPartitions),
            _ => {}
        }
        self
    }

    /// Whether a write of data defines its table anew. As in Spark, the user's marker makes a replace a V1 overwrite.
    pub fn defines_anew(&self, action: &WriteAction) -> bool {
        action.defines_anew() && !self.marked_v1_overwrite
    }

    /// Whether an overwrite replaces only the partitions that get new rows, by the option or else by the session.
    pub fn is_dynamic(&self) -> Result<bool> {
        let dynamic = self.overwrite_mode_option.unwrap_or(self.dynamic_in_session);
        if dynamic && !self.dynamic_allowed {
            return Err(Error::new(
                Class::DELTA_DYNAMIC_PARTITION_OVERWRITE_DISABLED,
                "dynamic partition overwrite is switched off",
            )
            .with_help(format!("set {} to true", settings::DYNAMIC_PARTITION_OVERWRITE.key)));
        }
        Ok(dynamic)
    }

    pub(super) fn dynamic_by_option(&self) -> Result<bool> {
        Ok(self.overwrite_mode_option.is_some() && self.is_dynamic()?)
    }
}

fn is_dynamic_mode(text: &str) -> Option<bool> {
    ["static", "dynamic"].iter().position(|mode| mode.eq_ignore_ascii_case(text.trim())).map(|at| at == 1)
}
