"""Tables in a Unity Catalog: their names, the catalog's copy of them, and commits that go through the catalog."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import siltstone
from support import actions, files, refused, rows
from unity_client import UNITY, asks, failure

strict = pytest.mark.filterwarnings("error::siltstone.SiltstoneWarning")
BY_PATH = "DELTA_PATH_BASED_ACCESS_TO_CATALOG_MANAGED_TABLE_BLOCKED"


@pytest.fixture
def sql(unity):
    session = unity.session()
    return lambda text: rows(session.sql(text))


@strict
def test_names_have_three_parts_and_use_moves_between_catalogs(unity):
    session = siltstone.Session(conf=unity.conf)

    def sql(text):
        return rows(session.sql(text))

    sql("CREATE TABLE t AS SELECT 'warehouse' AS place")
    sql("CREATE DATABASE lake.sales COMMENT 'sold'")
    sql("CREATE TABLE lake.sales.t AS SELECT 'sales' AS place")
    sql("CREATE TABLE lake.default.t AS SELECT 'default' AS place")
    assert sql("SHOW CATALOGS") == [("lake",), ("spark_catalog",)]
    assert sql("SHOW DATABASES IN lake") == [("default",), ("sales",)]
    assert sql("SHOW TABLES IN lake.sales") == [("sales", "t", False)]
    assert sql("SELECT lake.sales.t.place FROM LAKE.Sales.T") == [("sales",)]
    assert {("Catalog Name", "lake"), ("Comment", "sold")} < set(sql("DESCRIBE DATABASE lake.sales"))
    assert ("Name", "lake.sales.t", "") in sql("DESCRIBE EXTENDED lake.sales.t")
    here = "SELECT current_catalog(), current_database(), place FROM t"
    early, table = session.table("t"), siltstone.DeltaTable.forName(session, "t")
    for statement, expected in [
        ("USE lake", ("lake", "default", "default")),
        ("USE sales", ("lake", "sales", "sales")),
        ("SET CATALOG lake", ("lake", "sales", "sales")),
        ("USE spark_catalog.default", ("spark_catalog", "default", "warehouse")),
        ("USE lake.sales", ("lake", "sales", "sales")),
    ]:
        sql(statement)
        assert sql(here) == [expected], statement
    assert rows(early) == rows(table.toDF()) == [("warehouse",)]

    # A stored view goes on meaning the catalog that was current when it was made.
    sql("CREATE VIEW spark_catalog.default.v AS SELECT * FROM t UNION ALL SELECT * FROM default.t")
    assert rows(siltstone.Session(conf=unity.conf).table("v")) == [("default",), ("sales",)]
    with refused("REQUIRES_SINGLE_PART_NAMESPACE", "did you mean lake"):
        sql("DROP TABLE IF EXISTS lakes.sales.t")
    with refused("SCHEMA_NOT_EMPTY"):
        sql("DROP DATABASE sales")
    sql("DROP DATABASE lake.sales CASCADE")
    assert sql("SHOW DATABASES") == [("default",)]


def test_names_that_another_client_made_are_found_whatever_their_case(unity, sql):
    unity.call("POST", "schemas", {"name": "My-Sales", "catalog_name": "lake"})
    sql("CREATE TABLE `my-sales`.`a-b` AS SELECT 1 AS id")
    unity.call("POST", "delta/v1/catalogs/lake/schemas/My-Sales/tables/a-b/rename", {"new-name": "Orders"})
    sql("INSERT INTO `MY-SALES`.orders VALUES (2)")
    assert sql("SELECT * FROM `my-sales`.ORDERS") == [(1,), (2,)]
    with refused("TABLE_OR_VIEW_ALREADY_EXISTS"):
        sql("CREATE TABLE `my-sales`.orders (id INT)")
    with refused("UNRESOLVED_COLUMN"):
        sql("DELETE FROM `my-sales`.orders WHERE nothing = 1")


def test_lists_have_all_their_pages(unity, sql):
    names = [f"d{number:03}" for number in range(105)]
    for name in names:
        unity.call("POST", "schemas", {"name": name, "catalog_name": "lake"})
    assert sql("SHOW DATABASES") == [(name,) for name in [*names, "default"]]
    assert any("page_token=" in request.path for request in unity.requests)


@pytest.mark.parametrize("location", ["", "LOCATION 'outside'"], ids=["managed", "external"])
@strict
def test_the_catalogs_copy_follows_the_definition(location, unity, sql):
    properties = "TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'team' = 'a')"
    sql(f"CREATE TABLE t (id INT, tags MAP<STRING, ARRAY<INT>>, day DATE) PARTITIONED BY (day) {location} {properties}")
    numbers = {"type": "array", "element-type": "integer", "contains-null": True}
    tags = {"type": "map", "key-type": "string", "value-type": numbers, "value-contains-null": True}
    assert unity.columns("t") == [("id", "integer"), ("tags", tags), ("day", "date")]
    sql("INSERT INTO t VALUES (1, NULL, NULL)")
    for change in [
        "DROP COLUMN tags",
        "RENAME COLUMN day TO sold",
        "ADD COLUMN price DECIMAL(9, 2)",
        "UNSET TBLPROPERTIES ('team')",
        "SET TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')",
        "RENAME TO u",
    ]:
        sql(f"ALTER TABLE t {change}")
    copy = unity.load("u")["metadata"]
    assert unity.columns("u") == [("id", "integer"), ("sold", "date"), ("price", "decimal(9,2)")]
    assert copy["partition-columns"] == ["sold"] and "team" not in copy["properties"]
    assert copy["properties"]["delta.enableChangeDataFeed"] == "true"
    assert sql("SELECT * FROM u") == [(1, None, None)]

    mapping = "TBLPROPERTIES ('delta.columnMapping.mode' = 'name')" if location else ""
    sql(f"REPLACE TABLE u {mapping} AS SELECT 'a' AS name")
    assert unity.columns("u") == [("name", "string")]
    assert unity.load("u")["metadata"]["table-uuid"] == copy["table-uuid"]
    assert sql("SELECT id FROM u VERSION AS OF 1") == [(1,)]
    folder = Path(unity.folder("u"))
    sql("DROP TABLE u")
    assert sql("SHOW TABLES") == [] and (folder.exists() or not location)


@strict
def test_an_external_table_is_named_and_its_copy_catches_up(unity, sql):
    path = f"delta.`{Path('outside').resolve()}`"
    sql(f"CREATE TABLE {path} AS SELECT 1 AS id")
    sql("CREATE TABLE t LOCATION 'outside'")
    sql(f"ALTER TABLE {path} ADD COLUMN note STRING")
    sql("INSERT INTO t VALUES (2, 'b')")
    assert unity.columns("t") == [("id", "integer"), ("note", "string")]
    sql("OPTIMIZE t")
    assert sql(f"SELECT * FROM {path}") == [(1, None), (2, "b")]
    with refused("SILTSTONE_UNSUPPORTED", "cannot change where a table is"):
        sql("ALTER TABLE t SET LOCATION 'outside'")


@pytest.mark.parametrize("using", ["parquet", "csv OPTIONS (sep '|', header 'true')"], ids=["parquet", "csv"])
def test_an_external_table_of_plain_files(using, unity, sql):
    query = "SELECT 'a' AS part, 1 AS id, 1.5 AS price"
    sql(f"CREATE TABLE t USING {using} PARTITIONED BY (part) LOCATION 'plain' AS {query}")
    sql("INSERT INTO t VALUES (2, 2.5, 'b')")
    assert rows(unity.session().sql("SELECT id, part FROM t")) == [(1, "a"), (2, "b")]
    columns = unity.call("GET", "tables/lake.default.t")["columns"]
    assert [column["type_name"] for column in columns] == ["INT", "DECIMAL", "STRING"]
    for statement in [
        "CONVERT TO DELTA t",
        "ALTER TABLE t ADD COLUMN note STRING",
        "CREATE TABLE u (id INT) USING parquet",
        "CREATE VIEW v AS SELECT 1",
    ]:
        with refused("SILTSTONE_UNSUPPORTED", "lake"):
            sql(statement)
    sql("DROP TABLE t")
    sql(f"CREATE TABLE u USING {using} LOCATION 'plain'")
    assert sql("SELECT count(id), max(part) FROM u") == [(2, "b")]


@strict
def test_every_change_of_rows_is_staged_ratified_and_published(unity, sql):
    properties = "'delta.enableRowTracking' = 'true', 'delta.checkpointInterval' = '3'"
    sql(f"CREATE TABLE t (id INT, n INT) CLUSTER BY (id) TBLPROPERTIES ({properties})")
    Path("more.csv").write_text("id,n\n9,9\n")
    for statement in [
        "INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)",
        "UPDATE t SET n = 1 WHERE id = 1",
        "DELETE FROM t WHERE id = 2",
        "MERGE INTO t USING (SELECT 4 AS id, 4 AS n) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *",
        "INSERT OVERWRITE t VALUES (0, 0)",
        "RESTORE t TO VERSION AS OF 4",
        "COPY INTO t FROM 'more.csv' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true')",
        "ALTER TABLE t CLUSTER BY (n)",
    ]:
        sql(statement)
    assert rows(unity.session().table("t")) == [(1, 1), (3, 0), (4, 4), (9, 9)]
    loaded, log = unity.load("t"), Path(unity.folder("t"), "_delta_log")
    assert (loaded["latest-table-version"], loaded["commits"]) == (8, [])
    staged = sorted(log.glob("_staged_commits/*.json"))
    assert [path.read_bytes() for path in staged] == [(log / f"{at:020}.json").read_bytes() for at in range(1, 9)]
    assert "catalogManaged" in dict(actions(log.parent, 0))["protocol"]["readerFeatures"]
    assert len(list(log.glob("*.checkpoint.*"))) == 2
    assert unity.session().doctor("t")["damage"] == []


@pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")
def test_only_the_catalog_says_which_commits_count(unity, sql):
    sql("CREATE TABLE t (id INT) TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')")
    unity.fault = lambda request: failure(403) if asks(request, "set-latest-backfilled-version") else None
    for number in (1, 2, 3):
        sql(f"INSERT INTO t VALUES ({number})")
    unity.fault, log = None, Path(unity.folder("t"), "_delta_log")
    # Version 3 is not published, 2 is published wrongly, and neither a staged nor a published 4 was ratified.
    rogue = json.dumps({"commitInfo": {"inCommitTimestamp": 1}}) + "\n" + json.dumps({"protocol": "none"})
    (log / f"{3:020}.json").unlink()
    for name in [
        f"{2:020}.json",
        f"{4:020}.json",
        f"_staged_commits/{3:020}.0.json",
        f"_staged_commits/{4:020}.0.json",
    ]:
        (log / name).write_text(rogue)

    session, before = unity.session(), files(log)
    history = session.sql("DESCRIBE HISTORY t").select("version", "timestamp").collect()
    assert [row.version for row in history] == [3, 2, 1, 0]
    assert rows(session.table("t")) == [(1,), (2,), (3,)]
    assert rows(session.sql("SELECT * FROM t VERSION AS OF 2")) == [(1,), (2,)]
    assert rows(session.sql(f"SELECT * FROM t TIMESTAMP AS OF '{history[1].timestamp}'")) == [(1,), (2,)]
    assert rows(session.sql("SELECT id, _commit_version FROM table_changes('t', 2)")) == [(2, 2), (3, 3)]
    with refused("DELTA_VERSION_NOT_FOUND"):
        session.sql("SELECT * FROM t VERSION AS OF 4").collect()
    assert files(log) == before

    session.sql("INSERT INTO t VALUES (4)")
    assert unity.load("t")["commits"] == []
    assert rows(unity.session().table("t")) == sql("SELECT * FROM t") == [(1,), (2,), (3,), (4,)]


@pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")
def test_a_ratified_commit_that_is_lost_is_damage_and_no_older_version(unity, sql):
    sql("CREATE TABLE t AS SELECT 1 AS id")
    early = unity.session()
    assert rows(early.table("t")) == [(1,)]
    sql("INSERT INTO t VALUES (2)")
    for path in Path(unity.folder("t")).rglob(f"{1:020}.*"):
        path.unlink()
    for session in (early, unity.session()):
        with refused("DELTA_VERSIONS_NOT_CONTIGUOUS"):
            session.table("t").collect()


def test_nothing_goes_around_the_catalog(unity, sql):
    sql("CREATE TABLE t AS SELECT 1 AS id")
    folder = unity.folder("t")
    path, before = f"delta.`{folder}`", files(folder)
    for statement in [
        f"SELECT * FROM {path}",
        f"SELECT * FROM {path} VERSION AS OF 0",
        f"INSERT INTO {path} VALUES (2)",
        f"INSERT INTO {path} SELECT * FROM t",
        f"DELETE FROM {path}",
        f"VACUUM {path}",
        f"CREATE OR REPLACE TABLE {path} (id INT)",
        f"CREATE TABLE spark_catalog.default.twin LOCATION '{folder}'",
    ]:
        with refused(BY_PATH):
            sql(statement)
    for statement in [
        "ALTER TABLE t SET TBLPROPERTIES ('delta.enableInCommitTimestamps' = 'false')",
        "ALTER TABLE t SET TBLPROPERTIES ('delta.checkpointPolicy' = 'classic')",
        "ALTER TABLE t DROP FEATURE deletionVectors",
        "ALTER TABLE t UNSET TBLPROPERTIES ('io.unitycatalog.tableId')",
        "CREATE TABLE u (id INT) TBLPROPERTIES ('delta.enableDeletionVectors' = 'false')",
    ]:
        with refused("DELTA_CANNOT_MODIFY_CATALOG_MANAGED_DEPENDENCIES"):
            sql(statement)
    forged = "'io.unitycatalog.tableId' = '1', 'delta.enableInCommitTimestamps' = 'true'"
    feature = "TBLPROPERTIES ('delta.feature.catalogManaged' = 'supported'"
    for statement in [
        f"CREATE TABLE u (id INT) LOCATION 'u' {feature})",
        f"CREATE TABLE delta.`u` (id INT) {feature}, {forged})",
        "CREATE TABLE u SHALLOW CLONE t",
    ]:
        with refused("DELTA_UNSUPPORTED_CATALOG_MANAGED_TABLE_CREATION"):
            sql(statement)
    with refused("DELTA_FEATURE_DROP_NONREMOVABLE_FEATURE"):
        sql("ALTER TABLE t DROP FEATURE catalogManaged")
    assert files(folder) == before and sql("SHOW TABLES") == [("default", "t", False)]


def test_a_table_that_is_modelled_on_a_managed_one_is_not_the_catalogs(unity, sql):
    sql("CREATE TABLE t AS SELECT 1 AS id")
    sql("CREATE TABLE spark_catalog.default.alike LIKE t")
    sql("CREATE TABLE delta.`clone` SHALLOW CLONE t")
    sql("CREATE TABLE alike LIKE t")
    for table in ["spark_catalog.default.alike", "delta.`clone`", "alike"]:
        sql(f"INSERT INTO {table} VALUES (2)")
    assert sql("SELECT * FROM delta.`clone`") == [(1,), (2,)]
    assert sql("SELECT * FROM t") == [(1,)]


def test_a_clone_that_its_keys_could_not_read_is_refused(unity_on_s3):
    session = unity_on_s3.session()
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    with refused("DELTA_UNSUPPORTED_CATALOG_MANAGED_TABLE_CREATION", "its own folder"):
        session.sql(f"CREATE TABLE u SHALLOW CLONE t LOCATION '{unity_on_s3.root}/clone'")
    assert "its catalog decides when" in str(session.sql("EXPLAIN DROP TABLE t").plan)


def test_a_dry_run_asks_the_catalog_for_no_change(unity, sql, tmp_path):
    sql("CREATE TABLE t AS SELECT 1 AS id")
    before, unity.requests = files(tmp_path), []
    assert "catalogManaged" in str(sql("EXPLAIN CREATE TABLE u AS SELECT 1 AS id"))
    for statement in ["INSERT INTO t VALUES (2)", "ALTER TABLE t RENAME TO u", "DROP TABLE t", "CREATE DATABASE d"]:
        assert "refused" not in str(sql(f"EXPLAIN {statement}")).lower()
    assert {request.method for request in unity.requests} == {"GET"} and files(tmp_path) == before


def test_a_frame_of_a_table_that_was_made_again_is_refused(unity, sql):
    sql("CREATE TABLE t AS SELECT 1 AS id")
    frame = unity.session().table("t")
    sql("INSERT INTO t VALUES (2)")
    assert rows(frame) == [(1,), (2,)]
    sql("DROP TABLE t")
    sql("CREATE TABLE t AS SELECT 3 AS id")
    with refused("DELTA_METADATA_CHANGED", "made again"):
        frame.collect()


@strict
def test_racing_writers_lose_and_double_nothing(unity):
    def write(writer):
        session = unity.session()
        for number in range(4):
            session.sql(f"INSERT INTO t VALUES ({writer}, {number})")

    unity.session().sql("CREATE TABLE t (writer INT, n INT)")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert rows(unity.session().table("t")) == [(writer, number) for writer in range(4) for number in range(4)]
    assert unity.load("t")["latest-table-version"] == 16


def test_the_command_loads_and_migrates(unity, cli):
    Path("rows.csv").write_text("id\n1\n")
    Path("schema.sql").write_text("CREATE TABLE lake.default.t (id BIGINT, note STRING) USING delta")
    cli("write", "rows.csv", "lake.default.t", *unity.arguments)
    cli("migrate", "schema.sql", "--apply", *unity.arguments)
    assert cli.json("sql", "SELECT * FROM lake.default.t", *unity.arguments) == [{"id": 1, "note": None}]
    assert unity.columns("t") == [("id", "long"), ("note", "string")]
    cli("migrate", "schema.sql", "--check", *unity.arguments)

    # What SHOW CREATE TABLE prints declares this table, and makes another like it.
    session = unity.session()
    ((shown,),) = rows(session.sql("SHOW CREATE TABLE t"))
    Path("schema.sql").write_text(shown)
    cli("migrate", "schema.sql", "--check", *unity.arguments)
    session.migrate(shown.replace("lake.default.t", "lake.default.u"), apply=True)
    assert unity.columns("u") == unity.columns("t") and unity.load("u")["metadata"]["table-type"] == "MANAGED"


JOB = """
from delta.tables import DeltaTable
from pyspark.sql import SparkSession

spark = SparkSession.builder.config(map=%r).config("spark.sql.defaultCatalog", "lake").getOrCreate()
spark.range(3).write.format("delta").saveAsTable("t")
DeltaTable.forName(spark, "lake.default.t").delete("id = 1")
spark.catalog.setCurrentCatalog("spark_catalog")
print([(it.catalog, it.namespace, it.name, it.tableType) for it in spark.catalog.listTables("lake.default")])
print(spark.catalog.getDatabase("lake.default").catalog, spark.catalog.tableExists("t"))
stream = spark.readStream.table("lake.default.t").writeStream.format("delta").option("checkpointLocation", "progress")
stream.trigger(availableNow=True).toTable("lake.default.copy").awaitTermination()
print(sorted(row.id for row in spark.table("lake.default.copy").collect()))
"""


def test_a_job_sets_its_catalog_on_its_builder(unity, cli):
    Path("job.py").write_text(JOB % unity.conf)
    done = cli("submit", "job.py")
    assert done.stdout.splitlines() == ["[('lake', ['default'], 't', 'MANAGED')]", "lake False", "[0, 2]"]
    assert "no effect" not in done.stderr


@pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")
@pytest.mark.parametrize(
    ("options", "condition", "words"),
    [
        ({"": "org.apache.iceberg.spark.SparkCatalog"}, "SILTSTONE_UNSUPPORTED", UNITY),
        ({".uri": ""}, "INVALID_CONF_VALUE", "lake.uri is missing"),
        ({".uri": "localhost:8080"}, "INVALID_CONF_VALUE", "no URL"),
        ({".uri": "http://me:hidden@127.0.0.1"}, "INVALID_CONF_VALUE", "cannot hold a login"),
        ({".token": "hidden\nX-Other: 1"}, "INVALID_CONF_VALUE", "line break"),
        ({".tokn": "hidden"}, "SILTSTONE_MISSPELT_OPTION", "did you mean token"),
        ({".auth.type": "oauth", ".token": ""}, "INVALID_CONF_VALUE", "auth.oauth.uri is missing"),
    ],
)
def test_wrong_settings_are_refused_before_any_request(options, condition, words, unity):
    session = unity.session({f"spark.sql.catalog.lake{key}": value for key, value in options.items()})
    with refused(condition, words) as caught:
        session.sql("SELECT * FROM lake.default.t")
    assert "hidden" not in str(caught.value) and unity.requests == []


def test_a_catalog_that_the_server_lacks_is_named(unity):
    conf = {key.replace("lake", "pond"): value for key, value in unity.conf.items()}
    with refused("SILTSTONE_CATALOG_REFUSED", "catalog pond .* 404"):
        siltstone.Session(conf=conf).sql("SELECT * FROM pond.default.t")
