"""A rewrite of a large file copies the columns that an UPDATE does not set, and the row groups that lose no row."""

import json
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import actions, read_with_deltalake, refused, rows

COUNT = 40_000


@pytest.fixture(scope="module")
def data():
    """A little over 4 MB, however it is compressed."""
    random, ids = np.random.default_rng(1), np.arange(COUNT)
    return pa.table(
        {
            "id": ids,
            "n": pa.array(ids % 100, pa.int32(), mask=ids % 17 == 0),
            "noise": pa.array([random.bytes(110) for _ in ids]),
            "text": [f"row {number}" for number in ids],
            "ratio": np.where(ids == 5, np.nan, ids / 4),
            "s": [{"a": int(number), "b": [str(number)] * (number % 3)} for number in ids],
            "day": pa.array([date(2024, 1, 1)] * COUNT),
            "seen": pa.array(ids * 1000, pa.timestamp("us", "UTC")),
        }
    )


def expected(session, sets, condition):
    column = lambda name: f"if({condition}, {sets[name]}, {name}) AS {name}" if name in sets else name  # noqa: E731
    return session.table("t").selectExpr(*map(column, session.table("t").columns)).toArrow().sort_by("id")


def update(session, sets, condition):
    assignments = ", ".join(f"{name} = {value}" for name, value in sets.items())
    return session.sql(f"UPDATE t SET {assignments} WHERE {condition}").collect()[0][0]


def same(left, right):
    """Equality, with NaN equal to itself."""
    left = left.cast(right.schema).sort_by("id")
    floats = np.array_equal(left["ratio"].to_numpy(), right["ratio"].to_numpy(), equal_nan=True)
    return floats and left.drop_columns("ratio") == right.drop_columns("ratio")


def added(table, version=None):
    (add,) = [body for kind, body in actions(table, version) if kind == "add"]
    return add


def chunks(table, add, column):
    """The bytes of a column in each row group."""
    content, footer = (table / add["path"]).read_bytes(), pq.read_metadata(table / add["path"])
    groups = map(footer.row_group, range(footer.num_row_groups))
    found = [group.column(at) for group in groups for at in range(footer.num_columns)]
    found = [chunk for chunk in found if chunk.path_in_schema == column]
    return [
        content[chunk.dictionary_page_offset or chunk.data_page_offset :][: chunk.total_compressed_size]
        for chunk in found
    ]


@pytest.mark.parametrize(
    ("sets", "condition"),
    [
        ({"n": "n + 1000"}, "id % 100 = 7"),
        ({"text": "NULL", "s": "named_struct('a', -id, 'b', array('x'))"}, "id IN (0, 8191, 8192, 39999)"),
        ({"ratio": "-1D"}, "id > 4"),
    ],
)
@pytest.mark.parametrize(
    "properties", [{}, {"columnMapping.mode": "name", "enableChangeDataFeed": "true"}], ids=["plain", "mapped"]
)
def test_rows_statistics_and_feed(sets, condition, properties, data, session, warehouse):
    options = {f"delta.{key}": value for key, value in properties.items()}
    session.createDataFrame(data).write.options(**options).saveAsTable("t")
    want, matching = expected(session, sets, condition), session.table("t").filter(condition).count()
    assert update(session, sets, condition) == matching
    assert same(session.table("t").toArrow(), want)
    assert same(read_with_deltalake(warehouse / "t"), want)

    patched = json.loads(added(warehouse / "t")["stats"])
    session.table("t").write.mode("overwrite").saveAsTable("t")
    assert patched == json.loads(added(warehouse / "t")["stats"])
    if properties:
        feed = "SELECT _change_type, count(*) FROM table_changes('t', 1, 1) GROUP BY 1"
        assert rows(session.sql(feed)) == [("update_postimage", matching), ("update_preimage", matching)]


@pytest.mark.parametrize(
    ("written", "is_copied"),
    [
        ({"write_page_index": True}, True),
        ({"use_deprecated_int96_timestamps": True, "data_page_version": "2.0"}, True),
        ({"compression": "zstd"}, False),
    ],
    ids=["page index", "INT96", "another codec"],
)
def test_file_of_another_writer(written, is_copied, data, session, warehouse):
    table = warehouse / "t"
    table.mkdir(parents=True)
    pq.write_table(
        data, table / "old.parquet", row_group_size=15_000, data_page_size=4096, use_dictionary=False, **written
    )
    session.sql(f"CONVERT TO DELTA parquet.`{table}`")
    session.sql(f"CREATE TABLE t LOCATION '{table}'")
    session.sql("ALTER TABLE t SET TBLPROPERTIES ('delta.enableTypeWidening' = true)")
    session.sql("ALTER TABLE t ALTER COLUMN n TYPE BIGINT")
    session.sql("ALTER TABLE t ADD COLUMN late STRING AFTER id")
    sets, condition = {"ratio": "0D"}, "id BETWEEN 14990 AND 15010"
    want = expected(session, sets, condition)
    update(session, sets, condition)

    assert same(session.table("t").toArrow(), want)
    assert same(pq.read_table(table / added(table)["path"]), want)
    assert (chunks(table, added(table), "text") == chunks(table, added(table, 0), "text")) == is_copied
    assert rows(session.sql("SELECT text FROM t WHERE id = 31234")) == [("row 31234",)]
    assert not session.doctor("t")["damage"]


def test_generated_columns_constraints_and_row_ids(data, session, warehouse):
    session.sql(
        "CREATE TABLE t (id BIGINT, n INT, noise BINARY, twice INT GENERATED ALWAYS AS (n * 2), p INT)"
        " PARTITIONED BY (p) TBLPROPERTIES ('delta.enableRowTracking' = true)"
    )
    session.createDataFrame(data).selectExpr("id", "n", "noise", "1 AS p").write.mode("append").saveAsTable("t")
    session.sql("ALTER TABLE t ADD CONSTRAINT c CHECK (n IS NULL OR n < id + 100)")
    with refused("DELTA_VIOLATE_CONSTRAINT_WITH_VALUES"):
        session.sql("UPDATE t SET n = 50000 WHERE id = 39000")
    session.sql("UPDATE t SET n = -4 WHERE id = 39000")
    assert rows(session.sql("SELECT n, twice, p FROM t WHERE id IN (39000, 39001)")) == [(-4, -8, 1), (1, 2, 1)]

    stored = pq.ParquetFile(warehouse / "t" / added(warehouse / "t")["path"]).read()
    row_ids, versions = stored.columns[-2:]
    assert row_ids.to_pylist() == list(range(COUNT))
    assert versions.to_pylist() == [None if number == 39000 else 1 for number in range(COUNT)]

    session.sql("UPDATE t SET p = 2 WHERE id = 3")
    assert rows(session.sql("SELECT p, count(*) FROM t GROUP BY p")) == [(1, COUNT - 1), (2, 1)]


@pytest.mark.parametrize(
    ("columns", "clause", "want"),
    [
        ("total BIGINT GENERATED ALWAYS AS (id + n)", "", (39000, -4, "row 39000", 38996)),
        ("total BIGINT", "PARTITIONED BY (total)", (39000, -4, "row 39000", 7)),
    ],
    ids=["generated", "partition"],
)
def test_an_update_reads_the_unchanged_columns_that_it_needs(columns, clause, want, data, session):
    session.sql(f"CREATE TABLE t (id BIGINT, n INT, noise BINARY NOT NULL, text STRING, {columns}) {clause}")
    given = ["id", "n", "noise", "text", *(["7L AS total"] if clause else [])]
    session.createDataFrame(data).selectExpr(*given).write.mode("append").saveAsTable("t")
    session.sql("UPDATE t SET n = -4 WHERE id = 39000")
    assert rows(session.sql("SELECT id, n, text, total FROM t WHERE n = -4")) == [want]


@pytest.mark.parametrize("tracking", ["false", "true"])
@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM t WHERE id = 0 OR id BETWEEN 20000 AND 29999 OR id = 39999",
        "MERGE INTO t USING (SELECT id FROM range(40000) WHERE id IN (0, 39999) OR id DIV 10000 = 2) s ON t.id = s.id"
        " WHEN MATCHED THEN DELETE",
    ],
)
def test_a_row_group_that_loses_no_row_is_copied(statement, tracking, data, session, warehouse):
    table = warehouse / "t"
    table.mkdir(parents=True)
    layout = {"row_group_size": 10_000, "write_page_index": True, "use_dictionary": ["noise"]}
    pq.write_table(data, table / "old.parquet", **layout)
    session.sql(f"CONVERT TO DELTA parquet.`{table}`")
    session.sql(f"ALTER TABLE delta.`{table}` SET TBLPROPERTIES ('delta.enableRowTracking' = {tracking})")
    session.sql(statement.replace(" t ", f" delta.`{table}` t ", 1))
    want = pa.concat_tables([data.slice(1, 19_999), data.slice(30_000, 9999)])
    assert same(session.read.load(str(table)).toArrow(), want)
    assert same(read_with_deltalake(table), want)
    add = added(table)
    assert chunks(table, add, "noise")[1] == chunks(table, {"path": "old.parquet"}, "noise")[1]
    if tracking == "true":
        assert session.read.load(str(table)).filter("id <> _metadata.row_id").count() == 0
    session.read.load(str(table)).write.save("again")
    assert json.loads(add["stats"]) == json.loads(added("again")["stats"])
