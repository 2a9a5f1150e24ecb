"""An option or a setting that would change the rows is followed or refused. One that only tunes Spark passes."""

from pathlib import Path

import pytest

import siltstone
from support import files, refused, rows

pytestmark = pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")
DELTA = "spark.databricks.delta."


@pytest.fixture
def table(session):
    session.sql("CREATE TABLE t PARTITIONED BY (p) AS SELECT id, id AS p FROM range(3)")
    return "spark-warehouse/t"


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("replace_where", "replaceWhere"),
        ("replaceWhere ", "replaceWhere"),
        ("replacWehre", "replaceWhere"),
        ("predicate", "replaceWhere"),
        ("delta.replaceWhere", "replaceWhere"),
        ("partitionOverwriteMod", "partitionOverwriteMode"),
        ("spark.sql.sources.partitionOverwriteMode", "partitionOverwriteMode"),
        ("overwrite-mode", "partitionOverwriteMode"),
        ("txn_app_id", "txnAppId"),
        ("replace_using", "replaceUsing"),
    ],
)
def test_no_way_to_overwrite_takes_a_near_miss(key, meant, table, session):
    new, before = session.sql("SELECT 9L AS id, 1L AS p"), files(table)
    for write in [
        lambda: new.write.mode("overwrite").option(key, "p = 1").save(table),
        lambda: new.write.mode("overwrite").option(key, "p = 1").saveAsTable("t"),
        lambda: new.write.mode("overwrite").option(key, "p = 1").insertInto("t"),
        lambda: new.writeTo("t").option(key, "p = 1").createOrReplace(),
    ]:
        with refused("SILTSTONE_MISSPELT_OPTION", f"did you mean {meant}"):
            write()
    assert files(table) == before


def test_a_near_miss_in_sql_and_for_parquet(table, session):
    with refused("SILTSTONE_MISSPELT_OPTION"):
        session.sql("CREATE OR REPLACE TABLE t OPTIONS (replace_where 'p = 1') AS SELECT 9L AS id, 1L AS p")
    with refused("SILTSTONE_MISSPELT_OPTION"):
        session.table("t").write.mode("overwrite").option("partition_overwrite_mode", "dynamic").parquet("folder")
    assert session.table("t").count() == 3


@pytest.mark.parametrize(
    ("format", "key"),
    [
        ("delta", "version"),
        ("delta", "version_as_of"),
        ("delta", "timestampAsOff"),
        ("delta", "readChangeDataFeed"),
        ("delta", "endVersion"),
        ("parquet", "path_glob_filter"),
        ("parquet", "modified_after"),
        ("csv", "headers"),
        ("csv", "separator"),
        ("csv", "recursiveFileLookups"),
        ("json", "date_format"),
    ],
)
def test_a_read_takes_no_near_miss(format, key, table, session):
    session.table("t").write.parquet("parquet")
    Path("csv").write_text("id\n1\n")
    Path("json").write_text('{"id": 1}\n')
    with refused("SILTSTONE_MISSPELT_OPTION", key):
        session.read.format(format).option(key, "0").load(table if format == "delta" else format)


@pytest.mark.parametrize("key", ["header", "checkpointLocation", "optimizeWrite.binSize", "parquet.block.size", "team"])
def test_an_option_that_spark_ignores_gets_a_warning(key, table, session):
    with pytest.warns(siltstone.SiltstoneWarning, match=key):
        session.read.option(key, "1").load(table).write.mode("append").option(key, "1").save(table)
    assert session.table("t").count() == 6


@pytest.mark.parametrize(
    "key",
    [
        "spark.sql.source.partitionOverwriteMode",
        "spark.sql.sources.partitionoverwritemode",
        "spark.sql.partitionOverwriteMode",
        "partitionOverwriteMode",
        "spark.sql.session.timezone",
        "spark.sql.ansi.enable",
        "spark.delta.write.txnAppId",
        "spark.delta.properties.defaults.appendOnly",
        f"{DELTA}schema.autoMerge",
        f"{DELTA}properties.defaults.enableChangeDatafeed",
        f"{DELTA}properties.defaults.delta.appendOnly",
        "siltstone.memory_limit",
    ],
)
def test_a_misspelt_setting_is_refused(key, session):
    with refused("SILTSTONE_MISSPELT_SETTING", "did you mean"):
        session.sql(f"SET {key} = true")
    assert session.conf.getAll == {}


@pytest.mark.parametrize(
    ("key", "value", "harmless"),
    [
        ("spark.sql.caseSensitive", "true", "FALSE"),
        ("spark.sql.legacy.timeParserPolicy", "LEGACY", "corrected"),
        ("spark.sql.legacy.castComplexTypesToString.enabled", "true", "false"),
        ("spark.sql.files.ignoreCorruptFiles", "true", "false"),
        ("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MILLIS", "TIMESTAMP_MICROS"),
        (f"{DELTA}write.txnVersion.autoReset.enabled", "true", "false"),
    ],
)
def test_a_setting_that_we_do_not_follow_is_refused(key, value, harmless):
    with refused("SILTSTONE_UNSUPPORTED", key):
        siltstone.Session(conf={key: value})
    assert siltstone.Session(conf={key: harmless}).conf.get(key) == harmless


def test_the_tuning_that_jobs_carry_passes():
    carried = {
        "spark.app.name": "nightly",
        "spark.executor.memory": "4g",
        "spark.jars.packages": "io.delta:delta-spark_2.13:4.0.0",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.sql.shuffle.partitions": "8",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.files.maxPartitionBytes": "64m",
        "spark.sql.legacy.createHiveTableByDefault": "true",
        "spark.delta.logStore.s3a.impl": "io.delta.storage.S3DynamoDBLogStore",
        f"{DELTA}optimizeWrite.enabled": "true",
        f"{DELTA}autoCompact.enabled": "true",
        f"{DELTA}properties.defaults.autoOptimize.optimizeWrite": "true",
        "default": "the job's own",
    }
    assert siltstone.Session(conf=carried).conf.getAll == carried


def test_a_misspelt_storage_option_is_refused():
    with refused("SILTSTONE_MISSPELT_OPTION", "aws_endpoint_url"):
        siltstone.Session(storage_options={"aws_endpoint_uri": "http://127.0.0.1:1"})


def test_an_aggregate_sees_the_order_of_its_subquery(session):
    ordered = "SELECT id FROM range(100000) ORDER BY id DESC"
    seen = session.sql(f"SELECT first(id), last(id), collect_list(id) FROM ({ordered}) WHERE id > 0")
    assert rows(seen) == [(99999, 1, list(range(99999, 0, -1)))]
    assert rows(session.sql(f"SELECT max(id) FROM ({ordered})")) == [(99999,)]
    assert rows(session.sql(f"SELECT collect_list(id) FROM ({ordered} LIMIT 3)")) == [([99999, 99998, 99997],)]


def test_an_append_says_that_it_replaces_nothing(session):
    session.range(1).write.save("t")
    with pytest.warns(siltstone.SiltstoneWarning, match="replaces no rows"):
        session.range(1).write.mode("append").option("replaceWhere", "id = 0").save("t")


def test_a_variable_is_not_stored_as_its_marker(session):
    session.sql("SET day = 2024-01-01")
    with refused("SILTSTONE_UNSUPPORTED", "parameter"):
        session.sql("CREATE TABLE t AS SELECT '${day}' AS day")
    with refused("SILTSTONE_UNSUPPORTED", "unset"):
        session.sql("SELECT '${unset}'")
    session.sql("SET spark.sql.variable.substitute = false")
    assert rows(session.sql("SELECT '${day}'")) == [("${day}",)]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--mode", "append", "--replace-where", "p = 1"], "--mode overwrite"),
        (["--mode", "append", "--option", "replacewhere=p = 1"], "--mode overwrite"),
        (["--mode", "append", "--option", "partitionOverwriteMode=dynamic"], "--mode overwrite"),
        (["--mode", "ignore", "--overwrite-schema"], "--mode overwrite"),
        (["--mode", "append", "--option", "dateFormat=dd/MM/yyyy"], "--source-option"),
    ],
)
def test_the_command_ignores_nothing_that_it_is_asked(arguments, advice, table, cli):
    before = files(table)
    assert advice in cli("write", "-", "t", *arguments, stdin='{"id": 1, "p": 1}', status=2).stderr
    assert files(table) == before


@pytest.mark.parametrize("key", ["spark.sql.sources.partitionOverwrite", "sparl.sql.sources.partitionOverwriteMode"])
def test_a_setting_with_a_slip_at_either_end_is_refused(key):
    with refused("SILTSTONE_MISSPELT_SETTING", "partitionOverwriteMode"):
        siltstone.Session(conf={key: "dynamic"})


def test_an_option_in_the_wrong_place_is_refused(table, session, cli):
    before, data = files(table), session.table("t").limit(1)
    data.write.parquet("source")
    for write in [
        lambda: data.write.mode("overwrite").option("dryRun", "true").saveAsTable("t"),
        lambda: data.writeTo("t").tableProperty("replaceWhere", "id = 0").createOrReplace(),
        lambda: session.sql("COPY INTO t FROM 'source' FILEFORMAT = PARQUET COPY_OPTIONS ('timeZone' = 'UTC')"),
        lambda: session.sql("COPY INTO t FROM 'source' FILEFORMAT = PARQUET FORMAT_OPTIONS ('force' = 'true')"),
    ]:
        with refused("SILTSTONE_MISPLACED_OPTION"):
            write()
    failed = cli("write", "source", "t", "--mode", "overwrite", "--source-option", "replaceWhere=id = 0", status=1)
    assert "SILTSTONE_MISPLACED_OPTION" in failed.stderr
    assert files(table) == before


def test_a_misspelt_overwrite_mode_is_not_taken_for_static(table, session):
    with refused("DELTA_ILLEGAL_OPTION"):
        session.table("t").write.mode("overwrite").option("partitionOverwriteMode", "dynamc").insertInto("t")


@pytest.mark.parametrize("options", [{}, {"replaceWhere": "id < 3"}])
def test_a_write_that_changes_no_data_keeps_the_count_of_rows(options, session):
    session.sql("CREATE TABLE n AS SELECT id FROM range(3)")
    for mode in ["overwrite", "append"][: 1 if options else 2]:
        with refused("DELTA_DATA_CHANGE_FALSE"):
            session.range(1).write.mode(mode).options(dataChange=False, **options).saveAsTable("n")
    session.table("n").write.mode("overwrite").options(dataChange=False, **options).saveAsTable("n")
    assert rows(session.table("n")) == [(0,), (1,), (2,)]


def test_a_format_that_we_lack_is_named_before_its_path_is_missed(session):
    for call in (session.read.format("jdbc").load, session.range(1).write.format("jdbc").save):
        with refused("DATA_SOURCE_NOT_FOUND", "jdbc"):
            call()
