"""A scan drops rows for the filters, joins and limited sorts above it, and no answer changes."""

from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pytest

import siltstone
from support import actions, rows

FILE_ROWS = 12_000


def part(number):
    chance, ids = np.random.default_rng(number), np.arange(number * FILE_ROWS, (number + 1) * FILE_ROWS)
    return pa.table(
        {
            "id": ids,
            "old": pa.array(chance.integers(0, 500, FILE_ROWS), pa.int32(), mask=ids % 97 == 0),
            "other": chance.permutation(ids),
            "name": [f"n{number}" for number in chance.integers(0, 300, FILE_ROWS)],
            "ratio": pa.array(np.where(ids % 5000 == 3, np.nan, chance.random(FILE_ROWS)), mask=ids % 7001 == 0),
            "p": np.full(FILE_ROWS, number),
        }
    )


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    """The same rows in a table with every feature that changes how a file is read, and in DuckDB."""
    session, duck = siltstone.Session(warehouse=tmp_path_factory.mktemp("warehouse")), duckdb.connect()
    features = {"columnMapping.mode": "name", "enableDeletionVectors": "true", "enableTypeWidening": "true"}
    everything = pa.concat_tables(map(part, range(3)))
    writer = session.createDataFrame(everything).write.partitionBy("p")
    writer.options(**{f"delta.{key}": value for key, value in features.items()}).saveAsTable("t")
    duck.register("everything", everything)
    duck.sql("CREATE TABLE t AS FROM everything")
    for statement in (
        "DELETE FROM t WHERE id % 13 = 0",
        "ALTER TABLE t RENAME COLUMN old TO n",
        "ALTER TABLE t ALTER COLUMN n TYPE BIGINT",
        "ALTER TABLE t ADD COLUMN late INT",
    ):
        session.sql(statement)
        duck.sql(statement)
    return session, duck


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM t WHERE n = 7 AND name LIKE 'n1%' AND p > 0 ORDER BY id",
        "SELECT id, name FROM t WHERE late IS NULL AND n IS NULL ORDER BY id",
        "SELECT id, n FROM t WHERE ratio > 0.999 ORDER BY id",
        "SELECT id, name FROM t WHERE n < 3 OR p = 5 ORDER BY id",
        "SELECT id FROM t ORDER BY ratio DESC NULLS LAST, id LIMIT 12",
        "SELECT id FROM t ORDER BY n NULLS FIRST, other DESC LIMIT 400",
        "SELECT id FROM t ORDER BY n NULLS LAST, n % 7, id LIMIT 100",
        "SELECT id FROM t ORDER BY name DESC, id DESC LIMIT 5 OFFSET 3",
        "SELECT id FROM t ORDER BY p, other LIMIT 5",
        "SELECT a.id, b.id FROM t a JOIN t b ON a.other = b.id ORDER BY b.other LIMIT 7",
        "SELECT a.id, b.id FROM t a JOIN t b ON a.other = b.id ORDER BY a.other LIMIT 7",
        "SELECT a.id FROM t a LEFT JOIN t b ON a.other = b.id ORDER BY b.n NULLS FIRST, a.id LIMIT 900",
        "SELECT x FROM (SELECT id x, other FROM t UNION ALL SELECT other + 1, id FROM t) ORDER BY x LIMIT 9",
        "SELECT b.id, b.name FROM t a JOIN t b ON a.other = b.id WHERE a.n = 7 ORDER BY 1",
        "SELECT a.id, b.name FROM t a LEFT JOIN t b ON a.id = b.other WHERE a.n = 7 ORDER BY 1",
        "SELECT id FROM t WHERE name IN (SELECT name FROM t WHERE id < 4) AND n < 50 ORDER BY id",
        "SELECT s.* FROM t JOIN (SELECT n, count(*) c FROM t GROUP BY n) s USING (n) WHERE id < 6 ORDER BY 1",
    ],
)
def test_answers(query, engines):
    session, duck = engines
    assert [tuple(row) for row in session.sql(query).collect()] == duck.sql(query).fetchall()


def test_rows_keep_their_positions(engines):
    found = rows(engines[0].sql("SELECT id, _metadata.row_index FROM t WHERE name = 'n5'"))
    assert found and all(position == id % FILE_ROWS for id, position in found)


def test_the_plan_shows_what_the_scan_was_told(engines):
    (plan,) = (
        engines[0].sql("EXPLAIN SELECT * FROM t WHERE n > 1 AND n < 9 AND name = 'n5' ORDER BY id LIMIT 1").first()
    )
    assert "row_filters=2, dynamic_filters=1" in plan


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("SELECT id FROM t ORDER BY id LIMIT 2", [0, 1]),
        ("SELECT t.id FROM t JOIN keys ON t.id = keys.id", [3, 4]),
        ("SELECT min(t.id) id FROM t JOIN keys ON t.p = keys.id", [3 * FILE_ROWS]),
    ],
)
def test_files_that_a_join_or_a_sort_cannot_use_are_not_opened(query, ids, warehouse):
    session = siltstone.Session(warehouse=warehouse, conf={"siltstone.threads": "1"})
    session.createDataFrame(pa.concat_tables(map(part, range(8)))).write.partitionBy("p").saveAsTable("t")
    session.range(3, 5).write.saveAsTable("keys")
    (last,) = [add["path"] for kind, add in actions(warehouse / "t") if kind == "add" and "p=7" in add["path"]]
    Path(warehouse / "t" / last).unlink()
    assert sorted({row.id for row in session.sql(query).collect()}) == ids
