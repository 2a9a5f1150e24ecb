"""`spark.catalog`, through the unmodified client."""

from contextlib import contextmanager

import pytest
from pyspark.errors import PySparkException
from pyspark.sql.types import StructType

from support import rows


@contextmanager
def refused(condition):
    with pytest.raises(PySparkException) as caught:
        yield
    assert caught.value.getCondition().startswith(condition), caught.value


@pytest.fixture
def catalog(spark):
    spark.sql("CREATE TABLE t (id INT NOT NULL COMMENT 'key', p INT) USING delta PARTITIONED BY (p) COMMENT 'all'")
    spark.sql("CREATE VIEW v COMMENT 'some' TBLPROPERTIES (team = 'x') AS SELECT id FROM t")
    spark.range(1).createTempView("passing")
    return spark.catalog


def test_catalogs_and_databases(spark, server):
    catalog = spark.catalog
    catalog.setCurrentCatalog("spark_catalog")
    assert [tuple(it) for it in catalog.listCatalogs()] == [(catalog.currentCatalog(), None)]
    assert catalog.listCatalogs("hive*") == []
    with refused("CATALOG_NOT_FOUND"):
        catalog.setCurrentCatalog("hive")

    catalog.createDatabase("sales", properties={"comment": "money"})
    catalog.createDatabase("sales", ifNotExists=True)
    assert [it.name for it in catalog.listDatabases()] == ["default", "sales"]
    assert catalog.listDatabases("s*") == [catalog.getDatabase("spark_catalog.SALES")]
    assert catalog.getDatabase("sales")[:3] == ("sales", "spark_catalog", "money")
    assert catalog.getDatabase("sales").locationUri.endswith(f"{server.warehouse}/sales.db")

    catalog.setCurrentDatabase("sales")
    assert catalog.currentDatabase() == "sales"
    spark.sql("CREATE VIEW v AS SELECT 1 a")
    with refused("SCHEMA_NOT_EMPTY"):
        catalog.dropDatabase("sales")
    catalog.dropDatabase("sales", cascade=True)
    catalog.dropDatabase("sales", ifExists=True)
    assert catalog.databaseExists("default") and not catalog.databaseExists("sales")
    for call in [catalog.getDatabase, catalog.setCurrentDatabase, catalog.listTables, catalog.listFunctions]:
        with refused("SCHEMA_NOT_FOUND"):
            call("sales")


def test_tables_and_views_are_listed(catalog):
    listed = [
        ("t", "spark_catalog", ["default"], "all", "MANAGED", False),
        ("v", "spark_catalog", ["default"], "some", "VIEW", False),
        ("passing", None, [], None, "TEMPORARY", True),
    ]
    assert catalog.listTables() == catalog.listTables("spark_catalog.default") == listed
    assert catalog.listViews() == listed[1:]
    assert catalog.listTables(pattern="t|x*") == listed[:1]
    assert [catalog.getTable(name) for name in ["spark_catalog.default.T", "v", "passing"]] == listed
    with refused("TABLE_OR_VIEW_NOT_FOUND"):
        catalog.getTable("missing")


def test_what_exists(catalog, server, tmp_path):
    names = ["t", "default.v", "passing", f"delta.`{server.warehouse / 't'}`"]
    assert all(catalog.tableExists(name) for name in names)
    assert not any(catalog.tableExists(name) for name in ["u", "nowhere.t", "default.passing", f"delta.`{tmp_path}`"])
    with pytest.warns(FutureWarning):
        assert catalog.tableExists("t", "default")


def test_a_name_is_never_sql(catalog):
    with refused("PARSE_SYNTAX_ERROR"):
        catalog.dropTable("missing; DROP TABLE t", ifExists=True)
    assert catalog.listTables(pattern="' OR '") == []
    assert not catalog.databaseExists("default CASCADE")
    assert catalog.tableExists("t")


def test_columns_properties_and_statements(spark, catalog):
    assert catalog.listColumns("t") == [
        ("id", "key", "int", False, False, False, False),
        ("p", None, "int", True, True, False, False),
    ]
    spark.sql("CREATE TABLE c (a INT, b INT) USING delta CLUSTER BY (b)")
    assert [column.isCluster for column in catalog.listColumns("c")] == [False, True]
    assert [column.dataType for column in catalog.listColumns("passing")] == ["bigint"]
    assert catalog.getTableProperties("v") == {"team": "x"}
    assert catalog.getCreateTableString("v").startswith("CREATE VIEW default.v")


def test_a_stored_function_has_its_database(spark):
    spark.sql("CREATE DATABASE tools")
    spark.sql("CREATE FUNCTION tools.half(x INT) RETURN x / 2")
    [listed] = spark.catalog.listFunctions("tools", "half")
    assert (listed.name, listed.namespace, listed.isTemporary) == ("half", ["tools"], False)
    assert spark.catalog.getFunction("tools.half") == listed
    assert spark.catalog.functionExists("half", "tools") and not spark.catalog.functionExists("half")
    assert rows(spark.sql("SELECT tools.half(3)")) == [(1.5,)]
    spark.sql("DROP DATABASE tools CASCADE")


def test_functions(spark):
    catalog = spark.catalog
    spark.udf.register("twice", lambda n: 2 * n, "int")
    assert [it.name for it in catalog.listFunctions(pattern="abs|twice")] == ["abs", "twice"]
    assert rows(spark.sql("SHOW USER FUNCTIONS")) == [("twice",)]
    assert catalog.getFunction("ABS").name == "abs"
    assert catalog.functionExists("twice") and not catalog.functionExists("ab*")
    with refused("UNRESOLVED_ROUTINE"):
        catalog.getFunction("thrice")
    with refused("INVALID_TEMP_OBJ_REFERENCE"):
        spark.sql("CREATE VIEW v AS SELECT twice(1) n")


def test_create_table_gives_the_tables_dataframe(spark, tmp_path):
    made = spark.catalog.createTable("t", source="delta", schema=StructType().add("id", "integer"), description="all")
    spark.sql("INSERT INTO t VALUES (1), (2)")
    assert rows(made) == [(1,), (2,)] and made.filter("id > 1").count() == 1
    assert spark.catalog.getTable("t").description == "all"
    with refused("TABLE_OR_VIEW_ALREADY_EXISTS"):
        spark.catalog.createTable("t", source="delta", schema=made.schema)

    made.write.csv(str(tmp_path / "files"), header=True)
    outside = spark.catalog.createTable("outside", str(tmp_path / "files"), "csv", header="true")
    assert (outside.columns, rows(outside)) == (["id"], [("1",), ("2",)])
    assert spark.catalog.getTable("outside").tableType == "EXTERNAL"


def test_dropping_and_emptying(spark, catalog):
    spark.sql("INSERT INTO t VALUES (1, 1)")
    catalog.truncateTable("t")
    assert spark.table("t").count() == 0
    with refused("WRONG_COMMAND_FOR_OBJECT_TYPE"):
        catalog.dropTable("v")
    assert [catalog.dropTempView(name) for name in ["passing", "passing", "v"]] == [True, False, False]
    catalog.dropView("v")
    catalog.dropView("v", ifExists=True)
    catalog.dropTable("t")
    assert catalog.listTables() == []


def test_global_views_are_shared_by_the_sessions_of_a_server(spark, server):
    spark.range(2).createGlobalTempView("shared")
    with refused("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS"):
        spark.range(3).createGlobalTempView("shared")
    other = server.connect()
    try:
        assert other.table("global_temp.shared").count() == 2
        assert other.catalog.listTables("global_temp") == [("shared", None, ["global_temp"], None, "TEMPORARY", True)]
        assert other.catalog.dropGlobalTempView("shared")
    finally:
        other.stop()
    assert not spark.catalog.dropGlobalTempView("shared")


def test_a_cached_table_still_has_its_latest_rows(spark, catalog):
    catalog.cacheTable("t")
    spark.sql("CACHE TABLE passing")
    spark.sql("INSERT INTO t VALUES (1, 1)")
    assert catalog.isCached("default.t") and spark.table("t").count() == 1
    catalog.uncacheTable("t")
    assert not catalog.isCached("t") and catalog.isCached("passing")
    catalog.clearCache()
    assert not catalog.isCached("passing")
    for call in [catalog.isCached, catalog.cacheTable, catalog.uncacheTable, catalog.refreshTable]:
        with refused("TABLE_OR_VIEW_NOT_FOUND"):
            call("missing")


def test_upkeep_of_plain_files(spark, tmp_path):
    folder, catalog = str(tmp_path / "files"), spark.catalog
    spark.sql("SELECT 1 id, 'a' p").write.partitionBy("p").saveAsTable("q", path=folder)
    kept = spark.read.parquet(folder).cache()
    assert kept.count() == 1
    (tmp_path / "files" / "p=b").mkdir()
    (part,) = (tmp_path / "files" / "p=a").iterdir()
    (tmp_path / "files" / "p=b" / part.name).write_bytes(part.read_bytes())
    catalog.recoverPartitions("q")
    catalog.analyzeTable("q", noScan=True)
    assert [it.partition for it in catalog.listPartitions("q")] == ["p=a", "p=b"]
    catalog.refreshByPath(folder)
    assert kept.count() == 2


def test_a_cached_view_keeps_its_values_until_its_table_changes(spark, catalog):
    spark.sql("INSERT INTO t VALUES (1, 1)")
    spark.sql("CACHE TABLE k AS SELECT id, uuid() u, now() at FROM t")
    first = rows(spark.table("k"))
    assert rows(spark.sql("SELECT * FROM k")) == first
    spark.sql("INSERT INTO t VALUES (2, 1)")
    second = rows(spark.table("k"))
    assert [row[0] for row in second] == [1, 2]
    catalog.uncacheTable("k")
    assert spark.table("k").first().at > second[0][2]
