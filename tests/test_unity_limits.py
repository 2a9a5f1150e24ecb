"""What a Unity Catalog server does not take is done another way, or else refused when it is planned."""

import uuid

import pytest

from support import files, refused, rows

pytestmark = pytest.mark.filterwarnings("error::siltstone.SiltstoneWarning")
MAPPED = "TBLPROPERTIES ('delta.columnMapping.mode' = 'name')"
REFUSED = "SILTSTONE_CATALOG_REFUSED"


@pytest.fixture
def sql(unity):
    session = unity.session()
    return lambda text: rows(session.sql(text))


def names(unity):
    return [name for name, _ in unity.columns("t")]


def outside(unity):
    """A folder in the bucket, without its scheme and outside the catalog's own."""
    return f"{unity.root.removeprefix('s3://').split('/')[0]}/{uuid.uuid4()}"


def test_the_spellings_of_s3_are_one_place(unity_on_s3):
    session, folder = unity_on_s3.session(), outside(unity_on_s3)
    session.sql(f"CREATE TABLE t LOCATION 's3a://{folder}/t' AS SELECT 1 AS id")
    session.sql(f"REPLACE TABLE t LOCATION 's3n://{folder}/t' AS SELECT 2 AS id")
    session.sql(f"CREATE TABLE again LOCATION 's3a://{folder}/t'")
    session.sql(f"CREATE TABLE p USING parquet LOCATION 's3a://{folder}/p' AS SELECT 3 AS id")
    session.sql(f"CREATE DATABASE d LOCATION 's3a://{folder}/d'")
    assert unity_on_s3.folder("t") == unity_on_s3.folder("again") == f"s3://{folder}/t"
    assert rows(session.sql("SELECT * FROM again UNION ALL SELECT * FROM p")) == [(2,), (3,)]
    (table,) = session.migrate(f"CREATE TABLE t (id INT) LOCATION 's3a://{folder}/t'")
    assert "up to date" in str(table)
    with refused("DELTA_TABLE_LOCATION_MISMATCH"):
        session.sql(f"REPLACE TABLE t LOCATION 's3a://{folder}/u' AS SELECT 2 AS id")


def test_a_warehouse_at_s3a_is_registered(unity_on_s3, cli):
    store, folder = unity_on_s3.bucket.store, outside(unity_on_s3)
    unity_on_s3.conf |= {"fs.s3a.access.key": store.KEY, "fs.s3a.secret.key": store.SECRET}
    session = unity_on_s3.session()
    session.range(2).write.format("delta").save(f"s3a://{folder}/sales.db/t")
    cli("register", f"s3a://{folder}", "--apply", "--conf", "spark.sql.defaultCatalog=lake", *unity_on_s3.arguments)
    assert rows(session.table("sales.t")) == [(0,), (1,)]


def test_a_new_table_keeps_out_of_those_that_its_keys_cannot_see(unity_on_s3):
    session, folder = unity_on_s3.session(), f"s3://{outside(unity_on_s3)}"

    def create(name, format, place):
        session.sql(f"CREATE TABLE {name} USING {format} LOCATION '{folder}/{place}' AS SELECT 1 AS id")

    create("t", "delta", "t")
    create("p", "parquet", "p")
    with refused("DELTA_INVALID_FORMAT", "part of the Delta table"):
        create("u", "parquet", "t/inner")
    with refused("SILTSTONE_FOLDER_IN_USE", "lake.default.p"):
        create("u", "delta", "p/inner")
    create("u", "delta", "t/inner")
    session.sql("SET spark.databricks.delta.retentionDurationCheck.enabled = false")
    session.sql("VACUUM t RETAIN 0 HOURS")
    assert rows(session.table("u")) == [(1,)]


@pytest.mark.parametrize(
    ("location", "columns", "expected", "commits"),
    [
        ("", "x INT RENAMED FROM a, y INT RENAMED FROM b, d INT", {"x": 1, "y": 2, "d": None}, 3),
        ("", "a INT, b INT", {"a": 1, "b": 2}, 1),
        ("LOCATION 'outside'", "x INT RENAMED FROM a, y INT RENAMED FROM b", {"x": 1, "y": 2}, 1),
    ],
    ids=["renames", "drop", "external"],
)
def test_a_migration_makes_as_many_commits_as_the_catalog_needs(location, columns, expected, commits, unity, sql):
    sql(f"CREATE TABLE t {location} AS SELECT 1 AS a, 2 AS b, 3 AS c")
    session, declared = unity.session(), f"CREATE TABLE t ({columns}) {MAPPED}"
    assert str(session.migrate(declared)[0]).count("a new commit begins here") == commits - 1
    assert f"as version {commits}" in str(session.migrate(declared, apply=True, allowDrop=True)[0])
    assert sql("SELECT * FROM t") == [tuple(expected.values())] and names(unity) == list(expected)
    assert unity.load("t")["metadata"]["properties"]["delta.columnMapping.mode"] == "name"
    assert "up to date" in str(session.migrate(declared)[0])


@pytest.mark.parametrize(
    ("statement", "columns", "mode"),
    [
        ("REPLACE TABLE t AS SELECT 1 AS x, 2 AS z", ["x", "z"], "none"),
        ("ALTER TABLE t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'none')", ["x", "y"], "none"),
        ("RESTORE t TO VERSION AS OF 0", ["a", "b"], "none"),
        ("RESTORE t TO VERSION AS OF 1", ["a", "b"], "name"),
    ],
)
def test_an_external_tables_copy_follows_any_change_of_mapping(statement, columns, mode, unity, sql):
    sql("CREATE TABLE t PARTITIONED BY (b) LOCATION 'outside' AS SELECT 1 AS a, 2 AS b")
    for change in [f"SET {MAPPED}", "RENAME COLUMN a TO x", "RENAME COLUMN b TO y"]:
        sql(f"ALTER TABLE t {change}")
    sql(statement)
    copy = unity.load("t")["metadata"]
    assert names(unity) == columns and copy["properties"].get("delta.columnMapping.mode", "none") == mode
    assert ("physicalName" in str(copy["columns"])) == (mode == "name")
    sql("ALTER TABLE t ADD COLUMN more INT")
    assert names(unity) == [*columns, "more"]


def test_a_dry_run_foresees_what_the_catalog_refuses(unity, sql, tmp_path):
    sql("CREATE TABLE t AS SELECT 1 AS a, 2 AS b")
    for change in [f"SET {MAPPED}", "RENAME COLUMN a TO x", "RENAME COLUMN b TO y"]:
        sql(f"ALTER TABLE t {change}")
    before, dry = files(tmp_path), unity.session({"siltstone.dryRun": "true"})
    for statement, reason in [
        ("RESTORE t TO VERSION AS OF 0", "(?s)lose its column mapping.*CREATE OR REPLACE"),
        ("RESTORE t TO VERSION AS OF 1", r"several columns of lake.default.t \(x to a, y to b\)"),
        ("CREATE TABLE u", "without columns"),
        ("CREATE TABLE u (id INT) LOCATION 'az://lake/u'", "abfss://"),
    ]:
        assert REFUSED in str(dry.sql(statement).plan), statement
        with refused(REFUSED, reason):
            sql(statement)
    assert files(tmp_path) == before
    sql("ALTER TABLE t RENAME COLUMN x TO a")
    sql("RESTORE t TO VERSION AS OF 1")
    sql("CREATE OR REPLACE TABLE t AS SELECT * FROM t VERSION AS OF 0")
    assert sql("SELECT a, b FROM t") == [(1, 2)]


def test_the_uri_may_have_the_path_of_the_api(unity):
    session = unity.session({"spark.sql.catalog.lake.uri": f"{unity.uri}/api/2.1/unity-catalog/"})
    assert rows(session.sql("SHOW DATABASES")) == [("default",)]


def test_a_reader_of_a_managed_tables_files_is_sent_to_its_name(unity, sql):
    sql("CREATE TABLE t AS SELECT 1 AS id")
    with refused("DELTA_INVALID_FORMAT", "the table's name"):
        sql(f"SELECT * FROM parquet.`{unity.folder('t')}`")
