//! The settings of Spark and Delta that change which rows or values come out, and that Siltstone does not follow.
//!
//! Each is listed with the values under which Spark does what Siltstone does. Any other value is refused.

use crate::error::{Error, Result};

macro_rules! unhonoured {
    ($($prefix:literal { $($key:literal = $($value:literal)|*;)* })*) => {
        &[$($((concat!($prefix, $key), &[$($value),*]),)*)*]
    };
}

const ALL: &[(&str, &[&str])] = unhonoured! {
    "spark.sql." {
        "ansi.doubleQuotedIdentifiers" = "false";
        "ansi.relationPrecedence" = "false";
        "caseSensitive" = "false";
        "catalog.spark_catalog.defaultDatabase" = "default";
        "charAsVarchar" = "false";
        "chunkBase64String.enabled" = "true";
        "columnNameOfCorruptRecord" = "_corrupt_record";
        "decimalOperations.allowPrecisionLoss" = "true";
        "defaultColumn.useNullsForMissingDefaultValues" = "true";
        "files.ignoreCorruptFiles" = "false";
        "files.ignoreInvalidPartitionPaths" = "false";
        "files.ignoreMissingFiles" = "false";
        "function.concatBinaryAsString" = "false";
        "function.eltOutputAsString" = "false";
        "groupByOrdinal" = "true";
        "json.enableExactStringParsing" = "true";
        "json.enablePartialResults" = "true";
        "jsonGenerator.ignoreNullFields" = "true";
        "orderByOrdinal" = "true";
        "parser.escapedStringLiterals" = "false";
        "parser.quotedRegexColumnNames" = "false";
        "preserveCharVarcharTypeInfo" = "false";
        "readSideCharPadding" = "true";
        "sources.partitionColumnTypeInference.enabled" = "true";
        "streaming.multipleWatermarkPolicy" = "min";
        "timestampType" = "TIMESTAMP_LTZ";
        "timeTravelTimestampKey" = "timestampAsOf";
        "timeTravelVersionKey" = "versionAsOf";
        "variant.allowDuplicateKeys" = "false";
    }
    "spark.sql.parquet." {
        "binaryAsString" = "false";
        "datetimeRebaseModeInRead" = "CORRECTED";
        "datetimeRebaseModeInWrite" = "CORRECTED";
        "fieldId.read.enabled" = "false";
        "inferTimestampNTZ.enabled" = "true";
        "int96AsTimestamp" = "true";
        "int96RebaseModeInRead" = "CORRECTED";
        "int96RebaseModeInWrite" = "CORRECTED";
        "int96TimestampConversion" = "false";
        "outputTimestampType" = "TIMESTAMP_MICROS" | "INT96";
    }
    // The others under this prefix are switches that are off by default.
    "spark.sql.legacy." {
        "ctePrecedencePolicy" = "CORRECTED";
        "followThreeValuedLogicInArrayExists" = "true";
        "literal.pickMinimumPrecision" = "true";
        "parquet.datetimeRebaseModeInRead" = "CORRECTED";
        "parquet.datetimeRebaseModeInWrite" = "CORRECTED";
        "parquet.int96RebaseModeInRead" = "CORRECTED";
        "parquet.int96RebaseModeInWrite" = "CORRECTED";
        "timeParserPolicy" = "CORRECTED";
    }
    "spark.databricks.delta." {
        "changeDataFeed.defaultSchemaModeForColumnMappingTable" = "endVersion";
        "changeDataFeed.unsafeBatchReadOnIncompatibleSchemaChanges.enabled" = "false";
        "convert.partitionValues.ignoreCastFailure" = "false";
        "convert.useCatalogSchema" = "true";
        "convert.useMetadataLog" = "true";
        "convertEmptyToNullForStringPartitionCol" = "true";
        "identityColumn.allowSyncIdentityToLowerHighWaterMark.enabled" = "false";
        "insert.byName.schemaEvolution.enabled" = "true";
        "insert.preserveNullSourceStructs" = "true";
        "merge.preserveNullSourceStructs" = "true";
        "merge.preserveNullSourceStructs.updateStar" = "true";
        "replaceWhere.dataColumnsWithCDF.enabled" = "true";
        "resolveMergeUpdateStructsByName.enabled" = "true";
        "typeWidening.allowAutomaticWidening" = "ALWAYS";
        "updateAndMergeCastingFollowsAnsiEnabledFlag" = "false";
        "write.txnVersion.autoReset.enabled" = "false";
    }
    "spark.hadoop." {
        "fs.defaultFS" = "file:///" | "file://" | "file:/";
        "mapreduce.input.pathFilter.class" = ;
        "parquet.crypto.factory.class" = ;
    }
};

const LEGACY: &str = "spark.sql.legacy.";
/// The legacy switches that concern what Siltstone lacks altogether.
const IDLE_LEGACY: [&str; 17] = [
    "addSingleFileInAddFile",
    "allowUntypedScalaUDF",
    "avro.",
    "bucketedTableScan.",
    "createHiveTableByDefault",
    "db2.",
    "execution.",
    "histogramNumericPropagateInputType",
    "mssqlserver.",
    "mysql.",
    "oracle.",
    "postgres.",
    "replaceDatabricksSparkAvro.",
    "setCommandRejectsSparkCoreConfs",
    "useLegacyXMLParser",
    "useV1Command",
    "viewSchema",
];

pub(super) fn keys() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|(key, _)| *key)
}

/// The values that the setting may have, if it is one of these.
pub(super) fn values_of(key: &str) -> Option<&'static [&'static str]> {
    let listed = ALL.iter().find(|(known, _)| *known == key).map(|(_, values)| *values);
    let is_switch = |name: &str| !IDLE_LEGACY.iter().any(|idle| name.starts_with(idle));
    listed.or(key.strip_prefix(LEGACY).is_some_and(is_switch).then_some(&["false"]))
}

pub(super) fn ensure_changes_nothing(key: &str, value: &str, harmless: &[&str]) -> Result<()> {
    if harmless.iter().any(|harmless| harmless.eq_ignore_ascii_case(value.trim())) {
        return Ok(());
    }
    let message = match harmless.first() {
        Some(only) => format!("Siltstone implements {key} = {only} alone, and another value would change results"),
        None => format!("Siltstone does not implement the setting {key}, which would change results"),
    };
    Err(Error::unsupported(message).with_help("leave the setting out if the result without it is what you want"))
}
