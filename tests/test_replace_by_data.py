"""Overwrites that keep some of the table's rows, where the recorded cases cannot show the rule."""

import pytest

from support import files, refused, rows


@pytest.fixture(params=["false", "true"], ids=["rewriting", "vectors"])
def table(session, request):
    properties = f"'delta.enableDeletionVectors' = '{request.param}', 'delta.enableChangeDataFeed' = 'true'"
    values = "VALUES (1, 'a'), (2, 'b'), (3, NULL) AS v(id, p)"
    session.sql(f"CREATE TABLE t TBLPROPERTIES ({properties}) AS SELECT * FROM {values}")


@pytest.mark.usefixtures("table")
def test_replace_on_names_both_sides_by_their_aliases(session):
    data = session.sql("SELECT * FROM VALUES (4, NULL), (5, 'b'), (6, 'b') AS v(id, p)").alias("new")
    data.write.mode("overwrite").options(replaceOn="old.p <=> new.p", targetAlias="old").saveAsTable("t")
    assert rows(session.table("t")) == [(1, "a"), (4, None), (5, "b"), (6, "b")]
    changes = rows(session.sql("SELECT id, _change_type FROM table_changes('t', 1)"))
    assert changes == [(2, "delete"), (3, "delete"), (4, "insert"), (5, "insert"), (6, "insert")]


def test_the_rows_that_are_written_are_those_that_were_matched(session):
    session.sql("CREATE TABLE t AS SELECT id, 'old' AS p FROM range(100)")
    data = session.sql("SELECT id, 'new' AS p FROM range(100) WHERE uuid() < '8'")
    data.write.mode("overwrite").option("replaceUsing", "id").saveAsTable("t")
    assert rows(session.sql("SELECT count(*), count(DISTINCT id), count(DISTINCT p) FROM t")) == [(100, 100, 2)]


@pytest.mark.usefixtures("table")
@pytest.mark.parametrize("columns", ["2 AS id", "2 AS id, 5 AS p"], ids=["dropped", "retyped"])
def test_old_rows_are_not_kept_under_a_definition_that_does_not_fit_them(session, warehouse, columns):
    before = files(warehouse)
    with refused("DELTA_ILLEGAL_USAGE"):
        session.sql(f"SELECT {columns}").writeTo("t").option("replaceWhere", "id = 2").createOrReplace()
    assert files(warehouse) == before


def test_a_write_that_would_hide_old_columns_from_the_change_feed_is_refused(session):
    properties = "'delta.columnMapping.mode' = 'name', 'delta.enableChangeDataFeed' = 'true'"
    session.sql(f"CREATE TABLE t TBLPROPERTIES ({properties}) AS SELECT 1 AS id, 2 AS n")

    def overwrite(columns):
        session.sql(f"SELECT {columns}").write.mode("overwrite").option("overwriteSchema", "true").saveAsTable("t")

    with refused("DELTA_BLOCK_COLUMN_MAPPING_AND_CDC_OPERATION"):
        overwrite("1 AS id, 'x' AS n")
    overwrite("3 AS id, 4 AS n, 5 AS more")
    assert rows(session.sql("SELECT n, _change_type FROM table_changes('t', 1)")) == [(2, "delete"), (4, "insert")]
