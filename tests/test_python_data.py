"""Data as Python users hold it."""

import time
from datetime import UTC, date, datetime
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


def test_nanoseconds_are_not_cut(session):
    moment = pd.Timestamp(1_000_001_999, tz="UTC")
    naive = pd.DataFrame({"at": [moment.tz_localize(None)]})
    for data in (pa.table({"at": pa.array([moment.value], pa.timestamp("ns", "UTC"))}), naive, [(moment,)]):
        with pytest.raises(siltstone.SiltstoneError, match="nanoseconds"):
            stored(session, data)
    table = stored(session, pd.DataFrame({"at": [moment.floor("us")]}))
    assert table.toArrow()["at"].to_pylist() == [datetime(1970, 1, 1, 0, 0, 1, 1, UTC)]


def test_an_unnamed_pandas_index_is_no_column(session):
    frame = pd.DataFrame({"id": [1, 2], "kind": pd.Categorical(["a", "b"])}, index=[7, 9])
    assert stored(session, frame).toPandas().to_dict("list") == {"id": [1, 2], "kind": ["a", "b"]}


def test_a_named_pandas_index_becomes_columns(session):
    frame = pd.DataFrame({"shop": ["a", "a"], "day": [1, 1], "v": [1, 2]})
    totals = frame.groupby(["shop", "day"]).sum()
    assert session.createDataFrame(totals).first().asDict() == {"shop": "a", "day": 1, "v": 3}
    assert session.createDataFrame(frame.set_index("shop", drop=False)).columns == ["shop", "day", "v"]
    assert session.createDataFrame(frame.set_index("shop", append=True)).columns == ["shop", "day", "v"]
    assert session.createDataFrame(totals, ["total"]).first().asDict() == {"total": 3}


@pytest.fixture
def in_new_york(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.usefixtures("in_new_york")
def test_naive_datetimes_are_in_the_zone_of_the_process(session):
    session.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    moments = [datetime(2024, 11, 3, 1, 30, 0, 5), datetime(2024, 11, 3, 1, 30, 0, 5, fold=1), datetime.max]
    frame = session.createDataFrame([(moment,) for moment in moments], ["at"])
    assert frame.dtypes == [("at", "timestamp")]
    assert [(row.at, row.at.fold) for row in frame.collect()] == [(moment, moment.fold) for moment in moments]
    assert [moment.hour for moment in frame.limit(2).toArrow()["at"].to_pylist()] == [5, 6]
    assert frame.limit(1).toPandas()["at"][0] == pd.Timestamp("2024-11-03 14:30:00.000005")
    assert session.sql("SELECT typeof(:at), :at", {"at": moments[0]}).first() == ("timestamp", moments[0])


@pytest.mark.parametrize("schema", [None, "at TIMESTAMP, all ARRAY<TIMESTAMP>"])
def test_pandas_times_are_in_the_zone_of_the_session(schema, session):
    session.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    moment = datetime(2024, 1, 1, 9)
    frame = session.createDataFrame(pd.DataFrame({"at": [moment], "all": [[moment]]}), schema)
    instant = datetime(2024, 1, 1, tzinfo=UTC)
    assert frame.toArrow().to_pylist() == [{"at": instant, "all": [instant]}]
    assert pd.Timestamp(frame.toPandas()["all"][0][0]) == moment


def test_a_dict_is_a_map_and_a_row_is_a_struct(session):
    for data in ([({"k": 1}, [{"k": 1}])], pd.DataFrame({"_1": [{"k": 1}], "_2": [[{"k": 1}]]})):
        kinds = [kind for _, kind in session.createDataFrame(data).dtypes]
        assert kinds == ["map<string,bigint>", "array<map<string,bigint>>"]
    assert session.createDataFrame([(siltstone.Row(k=1),)]).dtypes == [("_1", "struct<k:bigint>")]
    assert session.createDataFrame([({"k": 1},)], "s STRUCT<k: INT>").first().s.k == 1


@pytest.mark.parametrize("schema", [["id", "name"], ["name", "id"], ["name"], "name STRING, id INT"])
def test_dict_rows_are_matched_by_key(schema, session):
    assert session.createDataFrame([{"name": "x", "id": 2}], schema).first().asDict() == {"id": 2, "name": "x"}


def test_rows_whose_fields_differ_in_order_are_not_swapped(session):
    with refused("FIELD_STRUCT_LENGTH_MISMATCH", "another place"):
        session.createDataFrame([siltstone.Row(a=1, b=2), siltstone.Row(b=3, a=4)])


def test_slices_of_nested_structs_keep_their_values(session):
    records = [{"r": {"deep": {"s": n} if n % 3 else None}, "all": [{"deep": {"s": n}}] * 2} for n in range(10)]
    table = pa.Table.from_pylist(records)
    fixed = table.set_column(1, "all", table["all"].cast(pa.list_(table["all"].type.value_type, 2)))
    for data in (table.slice(5, 4), fixed.slice(5, 4), table.slice(5, 4).to_reader(max_chunksize=3)):
        assert session.createDataFrame(data).toArrow().to_pylist() == records[5:9]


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
    with refused("SILTSTONE_MISSPELT_OPTION", "did you mean mergeSchema"):
        session.range(1).write.option("mergeSchma", "true").save("t")
    with refused("DELTA_UNKNOWN_CONFIGURATION"):
        session.range(1).write.option("delta.apendOnly", "true").save("u")


@pytest.mark.parametrize("later", [{"id": [1.5]}, {"other": [1]}, {"id": [1], "more": [2]}])
def test_each_batch_of_a_stream_must_have_its_schema(later, session):
    first = pa.record_batch({"id": [1]})
    with pytest.raises(siltstone.SiltstoneError, match="batch 2"):
        stored(session, pa.RecordBatchReader.from_batches(first.schema, [first, pa.record_batch(later)]))


@pytest.mark.parametrize(
    "values",
    [
        [date(2024, 1, 1), datetime(2024, 1, 1, 10)],
        [datetime(2024, 1, 1), 5],
        [1.5, True],
        ["a", b"b"],
        [0.5, 2**53 + 1],
        [[0.5], [2**53 + 1]],
        [pd.Timestamp(1)],
        [pd.Period("2024-01")],
    ],
)
def test_a_pandas_column_of_objects_is_refused_as_a_list_is(values, session):
    with pytest.raises(siltstone.SiltstoneError) as caught:
        session.createDataFrame([(value,) for value in values])
    with refused(caught.value.getCondition()):
        session.createDataFrame(pd.DataFrame({"v": pd.Series(values, dtype=object)}))


def test_a_pandas_column_of_objects_keeps_its_values(session):
    columns = {"n": [1, None], "d": [date(2024, 1, 1), None], "big": [2**70, None], "none": [None, None]}
    assert session.createDataFrame(pd.DataFrame(columns, dtype=object)).toArrow().to_pydict() == columns
    with refused("CANNOT_MERGE_TYPE", "time zone"):
        session.createDataFrame(pd.DataFrame({"v": [datetime(2024, 1, 1), datetime(2024, 1, 1, tzinfo=UTC)]}))


def test_a_period_is_not_stored_as_its_ordinal(session):
    frame = pd.DataFrame({"v": pd.period_range("2024-01", periods=1, freq="M")})
    for data in (frame, frame.astype("category"), frame.set_index("v"), pa.table(frame)):
        for schema in (None, "v BIGINT"):
            with pytest.raises(siltstone.SiltstoneError, match="Period"):
                session.createDataFrame(data, schema)


def test_a_named_range_index_is_kept(session):
    frame = pd.DataFrame({"v": ["a", "b"]}, pd.RangeIndex(5, 7, name="id"))
    for data in (frame, pa.table(frame)):
        assert rows(session.createDataFrame(data).select("id", "v")) == [(5, "a"), (6, "b")]


def test_a_row_of_another_length_is_named(session):
    with refused("FIELD_STRUCT_LENGTH_MISMATCH", "row 3 has 1 value"):
        session.createDataFrame([(1, 2), (3, 4), (5,)], ["a", "b"])
