"""Named tables, and folders of plain Parquet."""

import shutil
from decimal import Decimal
from pathlib import Path

import pytest

import siltstone
from support import actions, refused, rows


def test_the_catalog_lasts_between_processes(cli, session, warehouse):
    cli("sql", "CREATE DATABASE Sales; CREATE TABLE Sales.Orders AS SELECT 1 AS id")
    assert rows(session.table("sales.ORDERS")) == [(1,)]
    assert (warehouse / "sales.db" / "orders" / "_delta_log").is_dir()


def test_only_a_managed_table_takes_its_files_along(session, warehouse, tmp_path):
    session.sql("CREATE TABLE managed AS SELECT 1 AS id")
    session.range(1).write.option("path", tmp_path / "outside").saveAsTable("external")
    session.sql("DROP TABLE managed")
    session.sql("DROP TABLE external")
    assert not (warehouse / "managed").exists()
    assert rows(session.read.load(tmp_path / "outside")) == [(0,)]


@pytest.mark.parametrize("statement", ["CREATE TABLE `{}` (id INT)", "CREATE DATABASE `{}`"])
@pytest.mark.parametrize("name", ["..", "../out", "a/b", "_siltstone.catalog", "a.db"])
def test_no_name_leaves_its_place(statement, name, session, tmp_path):
    with refused("INVALID_SCHEMA_OR_RELATION_NAME"):
        session.sql(statement.format(name))
    assert not list(tmp_path.rglob("_delta_log"))


def test_a_replace_keeps_the_id_and_the_history(session, warehouse):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    session.sql("SELECT 'x' AS name").writeTo("t").option("userMetadata", "why").createOrReplace()
    first, second = (dict(actions(warehouse / "t", version)) for version in (0, 1))
    assert first["metaData"]["id"] == second["metaData"]["id"]
    assert second["commitInfo"]["userMetadata"] == "why"
    assert rows(session.sql("SELECT * FROM t VERSION AS OF 0")) == [(1,)]


def test_a_rename_moves_the_folder(session, warehouse):
    session.sql("CREATE TABLE a AS SELECT 1 AS id")
    session.sql("ALTER TABLE a RENAME TO b")
    assert ((warehouse / "a").exists(), rows(session.read.load(warehouse / "b"))) == (False, [(1,)])


@pytest.mark.parametrize("format", ["delta", "parquet"])
def test_partition_values_round_trip(format, session):
    data = session.sql("SELECT * FROM VALUES (1, 'a/b=c%20 é', -0.50), (2, '', NULL) AS v(id, s, d)")
    data.write.format(format).partitionBy("s", "d").saveAsTable("t")
    assert rows(session.table("t")) == [(1, "a/b=c%20 é", Decimal("-0.50")), (2, None, None)]


def test_clashing_parquet_files_are_both_named(session):
    session.sql("SELECT 1 AS id, 1 AS v").write.parquet("p")
    with pytest.warns(siltstone.SiltstoneWarning, match="v as STRING"):
        session.sql("SELECT 2 AS id, 'x' AS v").write.mode("append").parquet("p")
    assert rows(session.read.parquet("p").select("id")) == [(1,), (2,)]
    with pytest.raises(siltstone.SiltstoneError) as caught:
        session.read.parquet("p").collect()
    assert [path.name in str(caught.value) for path in Path("p").glob("*.parquet")] == [True, True]


def test_a_failed_parquet_overwrite_keeps_the_old_files(session):
    session.range(3).write.parquet("p")
    with refused("DIVIDE_BY_ZERO"):
        session.range(50_000).selectExpr("1 div (id - 40000) AS id").write.mode("overwrite").parquet("p")
    assert rows(session.read.parquet("p")) == [(0,), (1,), (2,)]


def test_one_partition_of_a_parquet_table_is_overwritten(session):
    session.sql("CREATE TABLE p (id INT, k STRING) USING parquet PARTITIONED BY (k)")
    session.sql("INSERT INTO p VALUES (1, 'a'), (2, 'b')")
    session.sql("INSERT OVERWRITE p PARTITION (k = 'a') VALUES (3)")
    with refused("DELTA_REPLACE_WHERE_MISMATCH"):
        session.sql("INSERT INTO p REPLACE WHERE k = 'a' VALUES (4, 'b')")
    assert rows(session.table("p")) == [(2, "b"), (3, "a")]


def test_a_delta_folder_is_no_parquet_folder(session):
    session.range(1).write.save("t")
    with refused("DELTA_INVALID_FORMAT"):
        session.read.parquet("t")
    with refused("DELTA_INVALID_FORMAT"):
        session.range(1).write.mode("overwrite").parquet("t")


def test_set_location_to_other_columns_needs_its_setting(session, tmp_path):
    session.sql("CREATE TABLE t (id INT)")
    session.sql(f"CREATE TABLE delta.`{tmp_path / 'other'}` AS SELECT 'a' AS name")
    statement = f"ALTER TABLE t SET LOCATION '{tmp_path / 'other'}'"
    with refused("DELTA_SET_LOCATION_SCHEMA_MISMATCH"):
        session.sql(statement)
    session.conf.set("spark.databricks.delta.alterLocation.bypassSchemaCheck", True)
    session.sql(statement)
    assert rows(session.table("t")) == [("a",)]


def test_a_catalog_with_many_commits_opens_with_and_without_its_checkpoint(session, warehouse):
    for number in range(40):
        session.sql(f"CREATE DATABASE d{number}")
    checkpoint = warehouse / "_siltstone.catalog" / "commits.v2" / "checkpoint.json"
    for content in (checkpoint.read_bytes(), b"{"):
        checkpoint.write_bytes(content)
        assert siltstone.Session(warehouse).sql("SHOW DATABASES").count() == 41


@pytest.mark.parametrize(
    ("content", "condition"),
    [
        (None, "SILTSTONE_CATALOG_DAMAGED"),
        ("{", "SILTSTONE_CATALOG_DAMAGED"),
        ('{"formatVersion": 5}', "SILTSTONE_UNSUPPORTED"),
    ],
)
def test_a_commit_of_the_catalog_that_cannot_be_read_is_not_passed_over(content, condition, session, warehouse):
    for name in "abc":
        session.sql(f"CREATE DATABASE {name}")
    commit = warehouse / "_siltstone.catalog" / "commits.v2" / f"{1:020}.json"
    commit.write_text(content) if content else commit.unlink()
    with refused(condition, match=commit.name):
        siltstone.Session(warehouse).sql("SHOW DATABASES")


def test_a_session_notices_a_warehouse_made_anew(session, warehouse, cli):
    session.sql("CREATE TABLE a (id INT)")
    shutil.rmtree(warehouse)
    cli("sql", "CREATE TABLE b (id INT); CREATE TABLE c (id INT)")
    assert [row[1] for row in rows(session.sql("SHOW TABLES"))] == ["b", "c"]


def test_a_warehouse_can_be_moved(session, warehouse):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    assert rows(siltstone.Session(warehouse.rename("moved")).table("t")) == [(1,)]
