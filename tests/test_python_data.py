"""Data as Python users hold it."""

from datetime import UTC, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import siltstone
from support import refused, rows


def stored(session, data, *partitions):
    session.createDataFrame(data).write.partitionBy(*partitions).save("t")
    return session.read.load("t")


def test_unsigned_integers_widen(session):
    table = stored(session, pa.table({"a": pa.array([200], pa.uint8()), "b": pa.array([2**64 - 1], pa.uint64())}))
    assert table.dtypes == [("a", "smallint"), ("b", "decimal(20,0)")]
    assert rows(table) == [(200, Decimal(2**64 - 1))]


@pytest.mark.parametrize("kind", [pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())])
def test_other_encodings_act_as_their_plain_type(kind, session):
    texts = pa.array(["a", None]).cast(kind)
    table = stored(session, pa.table({"v": texts, "p": texts}), "p")
    assert (table.dtypes, rows(table)) == ([("v", "string"), ("p", "string")], [("a", "a"), (None, None)])


def test_a_null_column_fits_any_nullable_column(session):
    session.sql("SELECT 1L AS id, array('x') AS tags").write.save("t")
    session.createDataFrame(pa.table({"id": [2], "tags": pa.nulls(1)})).write.mode("append").save("t")
    assert rows(session.read.load("t")) == [(1, ["x"]), (2, None)]


def test_lost_nanoseconds_are_warned_of(session):
    with pytest.warns(siltstone.SiltstoneWarning, match="at"):
        table = stored(session, pa.table({"at": pa.array([1_000_001_999], pa.timestamp("ns", "Europe/Vienna"))}))
    assert table.toArrow()["at"].to_pylist() == [datetime(1970, 1, 1, 0, 0, 1, 1, UTC)]


def test_a_pandas_index_is_no_column(session):
    frame = pd.DataFrame({"id": [1, 2], "kind": pd.Categorical(["a", "b"])}, index=[7, 9])
    assert stored(session, frame).toPandas().to_dict("list") == {"id": [1, 2], "kind": ["a", "b"]}


def test_polars_round_trips(session):
    frame = pl.DataFrame({"id": [1], "tags": [["a"]], "point": [{"x": 1.5}]})
    assert stored(session, frame).toPolars().equals(frame)


def test_a_list_of_dicts_takes_every_key(session):
    assert rows(stored(session, [{"a": 1}, {"a": 2, "b": "x"}])) == [(1, None), (2, "x")]


def test_a_stream_that_fails_commits_nothing(session):
    def batches():
        yield pa.record_batch({"id": [1]})
        raise OSError("the source broke")

    session.range(1).write.save("t")
    stream = pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches())
    with pytest.raises(siltstone.SiltstoneError, match="the source broke"):
        session.createDataFrame(stream).write.mode("append").save("t")
    assert rows(session.read.load("t")) == [(0,)]


def test_parameters_stay_values(session):
    text = "'); DROP TABLE t; -- \\"
    assert rows(session.sql("SELECT :text, :n + 1", {"text": text, "n": 1})) == [(text, 2)]


def test_each_step_of_a_chain_is_applied(session):
    frame = session.range(1)
    for _ in range(4):
        frame = frame.withColumn("id", "id + 1")
    assert rows(frame.selectExpr("CAST(id / 3 AS INT)", "CAST(id / 3 AS DECIMAL(3,2))")) == [(1, Decimal("1.33"))]


def test_binary_partition_values_must_be_text(session):
    with pytest.raises(siltstone.SiltstoneError, match="UTF-8"):
        stored(session, [{"id": 1, "p": b"\xff"}], "p")


def test_options_are_checked(session):
    with pytest.warns(siltstone.SiltstoneWarning, match="did you mean mergeSchema"):
        session.range(1).write.option("mergeSchma", "true").save("t")
    with refused("DELTA_UNKNOWN_CONFIGURATION"):
        session.range(1).write.option("delta.apendOnly", "true").save("u")
