"""Views that the catalog stores. tests/conformance/cases/views.yaml has what Spark answers too."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import siltstone
from support import files, refused, rows


@pytest.fixture(autouse=True)
def _table(session):
    session.sql("CREATE TABLE t (id INT COMMENT 'key', tags ARRAY<STRING>) USING delta COMMENT 'all'")
    session.sql("INSERT INTO t VALUES (1, NULL), (2, NULL)")


def test_a_view_means_the_same_in_every_session(session, warehouse):
    session.sql("SET TIME ZONE 'Asia/Tokyo'")
    session.sql("CREATE VIEW v AS SELECT id, hour(timestamp_seconds(0)) h FROM t WHERE id > :least", {"least": 1})
    other = siltstone.Session(warehouse)
    other.sql("CREATE DATABASE elsewhere")
    other.sql("USE elsewhere")
    other.sql("CREATE TEMP VIEW t AS SELECT 100 id")
    view = other.table("default.v")
    assert rows(view) == [(2, 9)]
    session.sql("INSERT INTO t VALUES (3, NULL)")
    assert rows(view) == [(2, 9), (3, 9)]


def test_a_temporary_view_keeps_to_the_stored_one_under_it(session):
    session.sql("CREATE VIEW v AS SELECT id FROM t")
    session.sql("CREATE TEMP VIEW v AS SELECT id + 10 id FROM v")
    assert rows(session.table("v")) == [(11,), (12,)]
    session.sql("DROP VIEW v")
    assert rows(session.table("v")) == [(1,), (2,)]


def test_show_create_table_makes_the_view_again(session):
    session.sql("CREATE VIEW v (`a b` COMMENT 'it\\'s') COMMENT 'c' TBLPROPERTIES (k = 'x') AS SELECT id FROM t -- end")
    statement, described = session.sql("SHOW CREATE TABLE v").first()[0], rows(session.sql("DESCRIBE EXTENDED v"))
    session.sql("DROP VIEW v")
    session.sql(statement)
    assert rows(session.sql("DESCRIBE EXTENDED v")) == described
    assert {("a b", "int", "it's"), ("Type", "VIEW", ""), ("Table Properties", "[k=x]", "")} <= set(described)


@pytest.mark.parametrize(
    ("statement", "effect"),
    [
        ("CREATE VIEW d.w AS SELECT 1 a", "is created"),
        ("CREATE OR REPLACE VIEW d.v AS SELECT 1 a", "is replaced"),
        ("ALTER VIEW d.v RENAME TO w", "is called d.w"),
        ("DROP VIEW d.v", "is dropped"),
        ("DROP DATABASE d CASCADE", "the view d.v is dropped"),
        ("DROP VIEW t", "WRONG_COMMAND_FOR_OBJECT_TYPE"),
    ],
)
def test_dry_runs(session, warehouse, statement, effect):
    session.sql("CREATE DATABASE d")
    session.sql("CREATE VIEW d.v AS SELECT id FROM t")
    before = files(warehouse)
    assert effect in session.sql(f"EXPLAIN {statement}").first()[0]
    assert files(warehouse) == before


def test_only_a_commit_with_views_has_the_newer_format(session, warehouse):
    def formats():
        commits = sorted((warehouse / "_siltstone.catalog" / "commits.v2").glob("*.json"))
        return [json.loads(commit.read_text())["formatVersion"] for commit in commits]

    assert set(formats()) == {2}
    session.sql("CREATE VIEW v AS SELECT id FROM t")
    for number in range(40):
        session.sql(f"CREATE DATABASE d{number}")
    # The last is the checkpoint.
    assert formats().count(3) == 2 and formats()[-1] == 3
    assert rows(siltstone.Session(warehouse).table("v")) == [(1,), (2,)]


def test_a_view_and_a_table_race_for_a_name(session, warehouse):
    def attempt(statement):
        try:
            siltstone.Session(warehouse).sql(statement)
        except siltstone.SiltstoneError as error:
            return error.getCondition()
        return "made"

    for name in [f"n{number}" for number in range(8)]:
        with ThreadPoolExecutor() as pool:
            kinds = ["VIEW", "TABLE", "VIEW"]
            outcomes = list(
                pool.map(attempt, [f"CREATE {kind} {name} AS SELECT {n} n" for n, kind in enumerate(kinds)])
            )
        assert sorted(outcomes) == ["TABLE_OR_VIEW_ALREADY_EXISTS"] * 2 + ["made"]
        assert rows(session.table(name)) == [(outcomes.index("made"),)]


def test_a_circle_that_a_rename_closes_is_found_on_reading(session):
    session.sql("CREATE VIEW a AS SELECT 1 n")
    session.sql("CREATE VIEW b AS SELECT n FROM a")
    session.sql("DROP VIEW a")
    session.sql("ALTER VIEW b RENAME TO a")
    with refused("RECURSIVE_VIEW", "a -> a"):
        session.table("a")


def test_views_nest_a_hundred_deep(session):
    session.sql("CREATE VIEW v0 AS SELECT 0 n")
    # From the top down, so that making each is cheap.
    for depth in range(1, 101):
        session.sql(f"CREATE VIEW v{depth} AS SELECT 0 n")
    for depth in range(100, 0, -1):
        session.sql(f"ALTER VIEW v{depth} AS SELECT n FROM v{depth - 1}")
    assert rows(session.table("v99")) == [(0,)]
    with refused("VIEW_EXCEED_MAX_NESTED_DEPTH"):
        session.table("v100")


def test_a_secret_is_no_property_of_a_view(session):
    with refused("SILTSTONE_SECRET_NOT_STORED"):
        session.sql("CREATE VIEW v TBLPROPERTIES ('fs.s3a.secret.key' = 'x') AS SELECT 1 a")


def test_show_table_extended_lists_what_is_broken_too(session, warehouse):
    session.sql("CREATE TABLE gone AS SELECT 1 a")
    session.sql("CREATE VIEW v AS SELECT a FROM gone")
    (warehouse / "gone").rename(warehouse / "moved")
    listed = {row.tableName: row.information for row in session.sql("SHOW TABLE EXTENDED LIKE '*'").collect()}
    assert "Provider: delta\n" in listed["gone"] and "Type: VIEW\n" in listed["v"]
    assert listed["t"].endswith(
        "Schema: root\n |-- id: integer (nullable = true)\n |-- tags: array (nullable = true)\n"
        " |    |-- element: string (containsNull = true)\n"
    )


def test_a_merges_source_is_named_in_full(session):
    session.sql("CREATE VIEW v AS SELECT 2 id")
    session.sql("MERGE INTO t USING v ON default.t.id = spark_catalog.default.v.id WHEN MATCHED THEN DELETE")
    assert rows(session.table("t")) == [(1, None)]
