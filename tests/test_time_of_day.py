"""The type TIME in Python, Arrow, files and on the terminal. Its SQL is in conformance/cases/time_of_day.yaml."""

from datetime import UTC, time
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from siltstone.types import ArrayType, TimeType
from support import files, refused, rows

LAST = time(23, 59, 59, 999999)
UNITS = [pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns")]


def test_python_values_come_back(session):
    given = [(LAST, [time(0), None]), (None, None)]
    frame = session.createDataFrame(given, ["at", "all"])
    assert [field.dataType for field in frame.schema] == [TimeType(), ArrayType(TimeType())]
    assert [tuple(row) for row in frame.collect()] == given
    assert frame.toArrow().schema.field("at").type == pa.time64("ns")
    assert session.createDataFrame(pd.DataFrame({"at": [LAST]})).toPandas()["at"].tolist() == [LAST]
    assert rows(session.sql("SELECT :at - INTERVAL 1 HOUR", {"at": LAST})) == [(LAST.replace(hour=22),)]


def test_a_value_that_would_change_is_refused(session):
    assert rows(session.createDataFrame([(time(9, 30),)], "at TIME(0)")) == [(time(9, 30),)]
    with refused("FIELD_DATA_TYPE_UNACCEPTABLE", "23:59:59.999999"):
        session.createDataFrame([(LAST,)], "at TIME(3)")
    with refused("UNSUPPORTED_DATA_TYPE", "time zone"):
        session.createDataFrame([(time(9, tzinfo=UTC),)])


@pytest.mark.parametrize("unit", UNITS, ids=str)
def test_arrow_and_parquet_of_any_unit_are_read(session, unit):
    table = pa.table({"at": pa.array([time(9, 30, 5), time(23), None], unit)})
    pq.write_table(table, "a.parquet")
    for frame in session.createDataFrame(table), session.read.parquet("a.parquet"):
        assert rows(frame.filter("at < TIME'10:00'")) == [(time(9, 30, 5),)]
        assert rows(frame.filter("at = '23:00'").selectExpr("string(at)")) == [("23:00:00",)]


@pytest.mark.parametrize("count", [-1, 86_400_000_000, 2**62])
def test_a_count_outside_the_day_is_refused(session, count):
    table = pa.table({"at": pa.array([count], pa.time64("us"))})
    with refused("SILTSTONE_INPUT_FAILED", "outside 00:00:00"):
        session.createDataFrame(table).collect()


def test_counts_since_midnight(session):
    made = "time_from_seconds(s), time_from_seconds(double(s)), time_from_millis(bigint(s * 1000)), time_from_micros(m)"
    given = "VALUES (86399.999999, 86399999999), (0.3, 0), (NULL, NULL) AS v(s, m)"
    early = time(0, 0, 0, 300000)
    assert [tuple(row) for row in session.sql(f"SELECT {made} FROM {given}").collect()] == [
        (LAST, LAST, LAST.replace(microsecond=999000), LAST),
        (early, early, early, time(0)),
        (None, None, None, None),
    ]
    counts = session.sql("SELECT time_to_seconds(:t), time_to_millis(:t), time_to_micros(:t)", {"t": LAST})
    assert rows(counts) == [(Decimal("86399.999999"), 86399999, 86399999999)]


@pytest.mark.parametrize(
    ("call", "condition"),
    [
        ("time_from_seconds(86400)", "DATETIME_FIELD_OUT_OF_BOUNDS"),
        ("time_from_seconds(-0.5)", "DATETIME_FIELD_OUT_OF_BOUNDS"),
        ("time_from_seconds(double('NaN'))", "DATETIME_FIELD_OUT_OF_BOUNDS"),
        ("time_from_millis(9223372036854775807)", "DATETIME_FIELD_OUT_OF_BOUNDS"),
        ("time_from_micros(1.5)", "DATATYPE_MISMATCH"),
        ("time_to_micros('9:30')", "DATATYPE_MISMATCH"),
        ("CAST(TIME'9:30' AS VARIANT)", "DATATYPE_MISMATCH"),
        ("to_variant_object(array(TIME'9:30'))", "DATATYPE_MISMATCH"),
    ],
)
def test_bad_arguments(session, call, condition):
    with refused(condition):
        session.sql(f"SELECT {call}").collect()


def test_json_and_csv_hold_it_as_text(session):
    written = session.sql("SELECT to_json(r) j, to_csv(r) c FROM (SELECT struct(TIME'9:30:00.5' AS at) r)")
    assert rows(written) == [('{"at":"09:30:00.5"}', "09:30:00.5")]
    read = written.selectExpr("from_json(j, 'at TIME').at", "from_csv(c, 'at TIME').at")
    assert rows(read) == [(time(9, 30, 0, 500000),) * 2]


@pytest.mark.parametrize(
    ("statement", "condition"),
    [
        ("CREATE TABLE u (at TIME) USING parquet", "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"),
        ("CREATE TABLE u USING parquet AS SELECT array(TIME'9:30') AS at", "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"),
        (
            "CREATE TABLE u USING csv PARTITIONED BY (at) AS SELECT 1 AS id, TIME'9:30' AS at",
            "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
        ),
        ("ALTER TABLE p ADD COLUMN at TIME", "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"),
        ("CREATE TABLE u PARTITIONED BY (at) AS SELECT 1 AS id, TIME'9:30' AS at", "DELTA_UNSUPPORTED_DATA_TYPES"),
        ("CREATE TABLE u AS SELECT * FROM parquet.`files`", "DELTA_UNSUPPORTED_DATA_TYPES"),
        ("CONVERT TO DELTA parquet.`files`", "DELTA_UNSUPPORTED_DATA_TYPES"),
        ("ALTER TABLE t REPLACE COLUMNS (id INT, at TIME)", "DELTA_UNSUPPORTED_DATA_TYPES"),
    ],
)
def test_nothing_is_stored(session, tmp_path, statement, condition):
    (tmp_path / "files").mkdir()
    pq.write_table(pa.table({"r": [{"at": LAST}]}), "files/a.parquet")
    session.sql("CREATE TABLE t (id INT) TBLPROPERTIES ('delta.columnMapping.mode' = 'name')")
    session.sql("CREATE TABLE p (id INT) USING parquet")
    before = files(tmp_path)
    with refused(condition, "TIME"):
        session.sql(statement)
    assert files(tmp_path) == before


def test_the_terminal_shows_it(cli):
    query = "SELECT TIME'9:30' AS at, array(TIME'23:59:59.999999') AS all_times"
    assert cli.json("sql", query) == [{"at": "09:30:00", "all_times": ["23:59:59.999999"]}]
    assert "09:30:00" in cli("sql", query).stdout
