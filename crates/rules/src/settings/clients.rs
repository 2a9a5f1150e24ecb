//! The settings that PySpark's client reads from its server, and those by which a job sets up a JVM.

/// With Spark's defaults, but for the sizes of what is sent at once.
const READ_BY_CLIENT: &[(&str, &str)] = &[
    ("spark.connect.session.planCompression.defaultAlgorithm", "NONE"),
    ("spark.connect.session.planCompression.threshold", "-1"),
    ("spark.python.sql.dataFrameDebugging.enabled", "true"),
    ("spark.sql.connect.serverStacktrace.enabled", "true"),
    ("spark.sql.execution.arrow.maxRecordsPerBatch", "10000"),
    ("spark.sql.execution.arrow.pyspark.enabled", "false"),
    ("spark.sql.execution.arrow.pyspark.fallback.enabled", "true"),
    ("spark.sql.execution.arrow.pyspark.selfDestruct.enabled", "false"),
    ("spark.sql.execution.arrow.useLargeVarTypes", "false"),
    ("spark.sql.execution.pandas.convertToArrowArraySafely", "true"),
    ("spark.sql.execution.pandas.inferPandasDictAsMap", "false"),
    ("spark.sql.execution.pandas.structHandlingMode", "legacy"),
    ("spark.sql.execution.pyspark.binaryAsBytes", "true"),
    ("spark.sql.execution.pythonUDF.arrow.enabled", "false"),
    ("spark.sql.execution.pythonUDTF.arrow.enabled", "false"),
    ("spark.sql.pivotMaxValues", "10000"),
    ("spark.sql.pyspark.inferNestedDictAsStruct.enabled", "false"),
    ("spark.sql.pyspark.jvmStacktrace.enabled", "false"),
    ("spark.sql.pyspark.legacy.inferArrayTypeFromFirstElement.enabled", "false"),
    ("spark.sql.pyspark.legacy.inferMapTypeFromFirstPair.enabled", "false"),
    ("spark.sql.pyspark.plotting.max_rows", "1000"),
    ("spark.sql.repl.eagerEval.enabled", "false"),
    ("spark.sql.repl.eagerEval.maxNumRows", "20"),
    ("spark.sql.repl.eagerEval.truncate", "20"),
    ("spark.sql.session.localRelationBatchOfChunksSizeBytes", "268435456"),
    ("spark.sql.session.localRelationCacheThreshold", "1048576"),
    ("spark.sql.session.localRelationChunkSizeBytes", "16777216"),
    ("spark.sql.session.localRelationChunkSizeRows", "10000"),
    ("spark.sql.session.localRelationSizeLimit", "3221225472"),
    ("spark.sql.shuffle.partitions", "200"),
    ("spark.sql.transposeMaxValues", "500"),
];

/// Nearly every job gives these, so a warning would only hide those that matter.
const FOR_THE_JVM: [&str; 9] = [
    "spark.app.name",
    "spark.connect.execute.manager.detachedTimeout",
    "spark.connect.session.manager.defaultSessionTimeout",
    "spark.jars",
    "spark.jars.packages",
    "spark.master",
    "spark.sql.catalog.spark_catalog",
    "spark.sql.catalogImplementation",
    "spark.sql.extensions",
];

pub(super) fn default_of(key: &str) -> Option<&'static str> {
    READ_BY_CLIENT.iter().find(|(known, _)| *known == key).map(|(_, default)| *default)
}

pub(super) fn is_known(key: &str) -> bool {
    default_of(key).is_some() || FOR_THE_JVM.contains(&key)
}
