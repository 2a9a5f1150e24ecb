"""Named Parquet tables: the columns that their files give them, and the rows that an overwrite keeps."""

from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import files, refused, rows

ROWS = "SELECT id, id % 3 AS p FROM range(6)"
KEPT = [(0, 0), (2, 2), (3, 0), (5, 2), (9, 1)]
MODE = "partitionOverwriteMode"


def put(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)


@pytest.fixture(params=["stored", "not stored"])
def found(request, session):
    """A table without a list of columns. If its folder was empty at first, its entry has none, as those of 0.1.0."""
    create = "CREATE TABLE t USING parquet LOCATION 'data'"
    if request.param == "not stored":
        session.sql(create)
    put("data/p=1/a.parquet", id=[1], amount=[100])
    put("data/p=2/a.parquet", id=[2], amount=[200])
    if request.param == "stored":
        session.sql(create)


def test_an_insert_takes_the_columns_of_the_files(found, session):
    session.sql("INSERT INTO t SELECT 3 AS amount, 300 AS id, 1")
    session.sql("SELECT 4, 400, 2").write.insertInto("t")
    session.sql("SELECT 2 AS p, 500 AS amount, 5 AS id").write.mode("append").saveAsTable("t")
    assert session.table("t").columns == ["id", "amount", "p"]
    assert rows(session.table("t")) == [(1, 100, 1), (2, 200, 2), (3, 300, 1), (4, 400, 2), (5, 500, 2)]
    with refused("DELTA_INSERT_COLUMN_ARITY_MISMATCH"):
        session.sql("INSERT OVERWRITE t SELECT 1")


def test_an_overwrite_keeps_the_partitioning_of_the_folders(found, session):
    session.sql("INSERT OVERWRITE t PARTITION (p = 1) VALUES (3, 300)")
    session.sql("SELECT 4 AS id, 400 AS amount, 3 AS p").writeTo("t").overwritePartitions()
    assert rows(session.table("t")) == [(2, 200, 2), (3, 300, 1), (4, 400, 3)]
    session.sql("INSERT OVERWRITE t VALUES (5, 500, 7)")
    assert [path.parent.name for path in Path("data").rglob("*.parquet")] == ["p=7"]


@pytest.mark.parametrize(("statement", "name"), [("CONVERT TO DELTA t", "t"), ("CREATE TABLE c SHALLOW CLONE t", "c")])
def test_a_delta_table_gets_the_partitioning_of_the_folders(statement, name, found, session):
    session.sql(statement)
    assert session.sql(f"DESCRIBE DETAIL {name}").collect()[0].partitionColumns == ["p"]
    assert rows(session.table(name)) == [(1, 100, 1), (2, 200, 2)]


def test_the_columns_outlive_the_files(session):
    put("data/p=1/a.parquet", id=[1])
    session.sql("CREATE TABLE t USING parquet LOCATION 'data'")
    Path("data/p=1/a.parquet").unlink()
    assert session.table("t").columns == ["id", "p"]


def test_a_file_that_is_not_parquet_is_named_by_convert(session):
    put("data/a.parquet", id=[1])
    Path("data/README.md").write_text("About these files.")
    with refused("DELTA_CONVERT_NON_PARQUET_TABLE", "README.md") as caught:
        session.sql("CONVERT TO DELTA parquet.`./data`")
    assert "doctor" not in str(caught.value)


@pytest.fixture
def writer(session):
    session.sql(f"CREATE TABLE t USING parquet PARTITIONED BY (p) AS {ROWS}")
    return session.sql("SELECT 9L AS id, 1L AS p").write.mode("overwrite")


@pytest.mark.parametrize("format", ["parquet", "delta"])
@pytest.mark.parametrize(("key", "value"), [("replaceWhere", "p = 1"), ("replaceUsing", "p"), ("replaceOn", "p = 1")])
def test_an_overwrite_of_some_rows_is_refused(format, key, value, writer, warehouse):
    before = files(warehouse)
    with refused("DELTA_ILLEGAL_USAGE" if format == "delta" else "SILTSTONE_UNSUPPORTED"):
        writer.format(format).option(key, value).saveAsTable("t")
    assert files(warehouse) == before


@pytest.mark.parametrize("by_option", [True, False])
def test_save_as_table_overwrites_dynamically(by_option, writer, session):
    if by_option:
        writer = writer.option(MODE, "dynamic")
    else:
        session.conf.set(f"spark.sql.sources.{MODE}", "dynamic")
    writer.saveAsTable("t")
    assert rows(session.table("t")) == KEPT
    with refused("DELTA_ILLEGAL_USAGE", "CONVERT"):
        writer.format("delta").saveAsTable("t")


def test_the_tables_own_mode_counts_unless_the_write_has_one(session):
    session.sql(f"CREATE TABLE t USING parquet PARTITIONED BY (p) OPTIONS ({MODE} 'dynamic') AS {ROWS}")
    session.sql("INSERT OVERWRITE t VALUES (9, 1)")
    assert rows(session.table("t")) == KEPT
    session.sql("SELECT 9, 1").write.mode("overwrite").option(MODE, "static").insertInto("t")
    assert rows(session.table("t")) == [(9, 1)]


@pytest.mark.parametrize("format", ["parquet", "delta"])
def test_a_replace_is_not_dynamic(format, session):
    session.sql(f"CREATE TABLE t USING {format} PARTITIONED BY (p) AS {ROWS}")
    with refused("DELTA_ILLEGAL_USAGE", MODE):
        session.sql(f"CREATE OR REPLACE TABLE t PARTITIONED BY (p) OPTIONS ({MODE} 'dynamic') AS {ROWS} LIMIT 1")
    assert session.table("t").count() == 6


@pytest.mark.parametrize(
    ("spelling", "other", "value"),
    [
        ("New%20York", "York", "New York"),
        ("02", "20", 2),
        ("2025-01-02%2003%3A04%3A05.000000", "2025-01-02 03%3A04%3A06", datetime(2025, 1, 2, 3, 4, 5)),
    ],
)
def test_a_dynamic_overwrite_knows_a_partition_by_its_value(spelling, other, value, session):
    put(f"data/p={spelling}/a.parquet", v=["old"])
    put(f"data/p={other}/a.parquet", v=["other"])
    writer = session.createDataFrame([("new", value)], ["v", "p"]).write.mode("overwrite").partitionBy("p")
    writer.option(MODE, "dynamic").parquet("data")
    assert rows(session.read.parquet("data").select("v")) == [("new",), ("other",)]
