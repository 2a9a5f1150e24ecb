"""A load of Parquet files changes no value, as one of CSV files does not."""

import json
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import refused, rows

pytestmark = pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")
LOAD = "COPY INTO t FROM 'a.parquet' FILEFORMAT = PARQUET"
NANOSECONDS = pa.timestamp("ns", "Europe/Vienna")
MISFITS = [
    ("INT", [1.9]),
    ("INT", [2**40]),
    ("INT", [True]),
    ("INT", ["007"]),
    ("BOOLEAN", [2]),
    ("FLOAT", [1.23456789012]),
    ("DOUBLE", [2**53 + 1]),
    ("DECIMAL(5,2)", [Decimal("1.239")]),
    ("DATE", [datetime(2024, 1, 1, 10)]),
    ("TIMESTAMP", [1709528767]),
    ("TIMESTAMP", pa.array([1], NANOSECONDS)),
    ("TIMESTAMP", pa.array([2**63 - 1], pa.timestamp("ms", "UTC"))),
    ("STRING", [b"\xff"]),
    ("ARRAY<STRING>", [[b"a", b"\xff"]]),
    ("TIMESTAMP_NTZ", [datetime(2024, 1, 1, tzinfo=UTC)]),
    ("BIGINT", [timedelta(seconds=90)]),
    ("ARRAY<INT>", [[1.5]]),
    ("STRUCT<x: INT>", [{"x": 1.5}]),
    ("STRUCT<x: TIMESTAMP>", pa.array([{"x": 1}], pa.struct({"x": NANOSECONDS}))),
]
FITS = [
    ("INT", [2.0], 2),
    ("BIGINT", pa.array([2], pa.int8()), 2),
    ("FLOAT", [0.5], 0.5),
    ("DOUBLE", pa.array([0.1], pa.float32()), 0.10000000149011612),
    ("DECIMAL(5,2)", [Decimal("1.230")], Decimal("1.23")),
    ("DATE", [datetime(2024, 1, 1)], date(2024, 1, 1)),
    ("TIMESTAMP", pa.array([-(10**18) * 3 - 1000], NANOSECONDS), datetime(1874, 12, 7, 18, 39, 59, 999999, UTC)),
    ("STRING", [b"text"], "text"),
    ("STRING", [timedelta(seconds=90)], "PT90S"),
    ("ARRAY<BINARY>", [["abcd"]], [b"abcd"]),
    ("ARRAY<INT>", [[]], []),
    ("STRUCT<a: INT, b: STRING>", [{"B": "x", "a": 1}], {"a": 1, "b": "x"}),
    ("MAP<INT, INT>", pa.array([[(1, 2.0)]], pa.map_(pa.int64(), pa.float64())), [(1, 2)]),
]


def prepare(session, kind, values):
    session.sql(f"CREATE TABLE t (v {kind})")
    pq.write_table(pa.table({"v": values}), "a.parquet")


@pytest.mark.parametrize(("kind", "values"), MISFITS)
def test_a_value_that_would_change_is_refused_rescued_or_quarantined(kind, values, session):
    prepare(session, kind, values)
    with refused("MALFORMED_RECORD_IN_PARSING", "a.parquet, line 1, column v"):
        session.sql(LOAD)
    summary = session.sql(f"{LOAD} COPY_OPTIONS ('quarantineTable' = 'bad')").first()
    assert (summary.num_inserted_rows, summary.num_quarantined_rows) == (0, 1)
    assert session.sql(f"{LOAD} COPY_OPTIONS ('rescuedDataColumn' = '_r', 'force' = 'true')").first().num_rescued_rows


@pytest.mark.parametrize(("kind", "values", "stored"), FITS)
def test_a_value_that_the_type_holds_is_loaded(kind, values, stored, session):
    prepare(session, kind, values)
    session.sql(LOAD)
    assert session.table("t").toArrow()["v"].to_pylist() == [stored]


def test_the_command_refuses_what_insert_casts(session, cli):
    prepare(session, "INT", [1.9])
    assert "1.9" in cli("write", "a.parquet", "t", "--mode", "append", status=1).stderr
    session.sql("INSERT INTO t SELECT * FROM parquet.`a.parquet`")
    assert rows(session.table("t")) == [(1,)]


def test_a_new_table_gets_text_for_what_delta_has_no_type_for(cli):
    columns = {"took": [[timedelta(milliseconds=1500)]], "at": [time(10, 30)], "none": [None], "tags": [[]]}
    pq.write_table(pa.table(columns | {"kind": pa.array(["a"]).dictionary_encode()}), "a.parquet")
    assert "tags has no value" in cli("write", "a.parquet", "t").stderr
    assert cli.json("show", "t") == [{"took": ["PT1.5S"], "at": "10:30:00", "kind": "a"}]


def test_nanoseconds_are_cut_only_on_request(cli):
    pq.write_table(pa.table({"at": pa.array([1000, None, 1999], NANOSECONDS)}), "a.parquet", row_group_size=2)
    assert "line 3" in cli("write", "a.parquet", "t", status=1).stderr
    cli("write", "a.parquet", "t", "--source-option", "truncateNanoseconds=true")
    assert [row["at"] for row in cli.json("show", "t")] == [moment := "1970-01-01T00:00:00.000001Z", None, moment]


def test_int96_keeps_its_range_and_hides_no_nanoseconds(cli):
    pq.write_table(pa.table({"at": [datetime(9999, 12, 31), None]}), "a.parquet", use_deprecated_int96_timestamps=True)
    cli("write", "a.parquet", "t")
    assert cli.json("show", "t") == [{"at": "9999-12-31T00:00:00Z"}, {"at": None}]
    nested = pa.table({"at": pa.array([[1000, 1]], pa.list_(NANOSECONDS))})
    pq.write_table(nested, "a.parquet", use_deprecated_int96_timestamps=True)
    assert "truncateNanoseconds" in cli("write", "a.parquet", "u", status=1).stderr
    cli("write", "a.parquet", "u", "--source-option", "truncateNanoseconds=true")


def test_each_file_is_fitted_by_its_own_types(session):
    Path("in").mkdir()
    pq.write_table(pa.table({"v": [1]}), "in/a.parquet")
    pq.write_table(pa.table({"v": [2.0, 2.5], "w": ["x", "y"]}), "in/b.parquet")
    session.sql("CREATE TABLE t (v INT, w STRING)")
    session.sql("COPY INTO t FROM 'in' FILEFORMAT = PARQUET COPY_OPTIONS ('quarantineTable' = 'bad')")
    assert rows(session.table("t")) == [(1, None), (2, "x")]
    assert json.loads(session.table("bad").first().record) == {"v": 2.5, "w": "y"}


def test_a_wider_type_widens_a_table_that_allows_it(session):
    prepare(session, "INT", [2**40])
    session.sql("ALTER TABLE t SET TBLPROPERTIES ('delta.enableTypeWidening' = 'true')")
    session.sql(f"{LOAD} COPY_OPTIONS ('mergeSchema' = 'true')")
    assert rows(session.table("t")) == [(2**40,)]


def test_a_uuid_is_text_unless_its_column_is_binary(session, cli):
    key = uuid.UUID(int=7)
    duckdb.sql(f"COPY (SELECT [1] AS l, '{key}'::UUID AS v, {{'k': v}} AS s) TO 'a.parquet'")
    cli("write", "a.parquet", "new")
    assert cli.json("show", "new") == [{"l": [1], "v": str(key), "s": {"k": str(key)}}]
    session.sql("CREATE TABLE t (l ARRAY<INT>, v BINARY, s STRUCT<k: STRING>)")
    session.sql(LOAD)
    assert rows(session.sql("SELECT v, s.k FROM t")) == [(key.bytes, str(key))]


def test_a_type_that_would_lose_its_meaning_is_refused(cli):
    duckdb.sql("COPY (SELECT INTERVAL '14 months 3 days' AS v) TO 'a.parquet'")
    assert "column v is a Parquet INTERVAL" in cli("write", "a.parquet", "t", status=1).stderr
    pd.DataFrame({"v": pd.period_range("2024-01", periods=1, freq="M")}).to_parquet("a.parquet")
    assert "to_timestamp" in cli("write", "a.parquet", "t", status=1).stderr


@pytest.mark.parametrize("values", [["a", "b", "c"], [timedelta(seconds=1)] * 3], ids=["scanned", "decoded"])
def test_a_named_index_in_the_footer_is_a_column(values, cli):
    frame = pd.DataFrame({"v": values}, pd.RangeIndex(10, 5, -2, name="id"))
    frame.to_parquet("a.parquet", row_group_size=2)
    cli("write", "a.parquet", "t")
    assert [row["id"] for row in cli.json("show", "t")] == [10, 8, 6]
    frame.rename_axis(None).to_parquet("a.parquet")
    cli("write", "a.parquet", "unnamed")
    assert list(cli.json("show", "unnamed")[0]) == ["v"]
