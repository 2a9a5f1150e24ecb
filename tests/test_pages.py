"""Flat columns are encoded and decoded by our own code. Arrow's C++ library is the judge of both directions."""

import random
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import siltstone
from support import actions, read_with_deltalake, rows

COUNT = 60_000


@pytest.fixture(scope="module")
def data():
    chance, ids = np.random.default_rng(3), np.arange(COUNT)
    few, many = chance.integers(-20, 20, COUNT), chance.integers(-(1 << 62), 1 << 62, COUNT)
    # It repeats at first, so it gets a dictionary, which then fills.
    growing = np.where(ids < 21_000, few, many)
    gaps = (chance.random(COUNT) < 0.2) | ((ids > 20_000) & (ids < 52_000))
    words = np.array(["", "a", "a\0", "seven77", "eight888", "é" * 16, "z" * 33, "\U0010ffff" * 20, "y" * 70])
    return pa.table(
        {
            "id": ids,
            "tiny": pa.array(few, pa.int8(), mask=ids % 7 == 0),
            "small": pa.array(few * 1000, pa.int16()),
            "runs": pa.array(ids // 13 - 99, pa.int32()),
            "growing": pa.array(growing, mask=ids % 1000 == 1),
            "gaps": pa.array(many, mask=gaps),
            "one": pa.array(np.full(COUNT, 5), pa.int32()),
            "none": pa.nulls(COUNT, pa.string()),
            "single": pa.array(few / 4, pa.float32(), mask=gaps),
            "double": chance.random(COUNT),
            "cents": pa.array([Decimal(int(number)) / 100 for number in few], pa.decimal128(5, 2)),
            "money": pa.array([Decimal(int(number) >> 8) / 100 for number in many], pa.decimal128(18, 2), mask=gaps),
            "day": pa.array(few.astype(np.int32) * 500, pa.date32()),
            "seen": pa.array(many >> 12, pa.timestamp("us", "UTC")),
            "word": pa.array([str(word) for word in words[few % len(words)]], mask=ids % 5 == 0),
            "text": pa.array([f"{'x' * (number % 40)}{number}" for number in growing], mask=ids % 11 == 0),
            "bytes": pa.array([bytes([255, number % 256]) for number in few]),
            "flag": few > 0,
            "list": pa.array([[int(number)] * (number % 3) for number in few], pa.list_(pa.int64())),
        }
    )


@pytest.mark.parametrize("codec", ["snappy", "zstd", "none"])
def test_what_we_write_is_read_by_others_with_its_statistics(codec, data, session, tmp_path):
    session.createDataFrame(data).write.option("compression", codec).save("t")
    (add,) = [body for kind, body in actions("t") if kind == "add"]
    file = pq.ParquetFile(tmp_path / "t" / add["path"])
    assert file.read().cast(data.schema) == data
    assert session.read.load("t").toArrow().cast(data.schema) == data
    group = file.metadata.row_group(0)
    for at, name in enumerate(data.column_names[:-3]):
        found, bounds = group.column(at).statistics, pc.min_max(data[name]).as_py()
        if pa.types.is_floating(data[name].type):
            assert found is None
            continue
        assert found.null_count == data[name].null_count, name
        assert (found.min, found.max) == (bounds["min"], bounds["max"]), name


def test_rising_numbers_come_back_and_take_no_more_room(session, tmp_path):
    ids = np.arange(COUNT)
    steps = np.random.default_rng(4).integers(1, 1 << 20, COUNT)
    rising = pa.table(
        {
            "across_zero": ids - 30_000,
            "times": pa.array(1_700_000_000_000_000 + ids * 1_000_003, mask=ids % 9 == 0),
            "uneven": steps.cumsum(),
            "leaps": ids + (ids // 10_000 << 33),
            "round": ids << 16,
        }
    )
    session.createDataFrame(rising).write.save("t")
    (file,) = (tmp_path / "t").glob("*.parquet")
    assert pq.read_table(file) == rising
    assert session.read.load("t").toArrow() == rising

    pq.write_table(rising, "theirs.parquet", use_dictionary=False)
    ours, theirs = (pq.read_metadata(path).row_group(0) for path in (file, "theirs.parquet"))
    for at, name in enumerate(rising.column_names):
        assert ours.column(at).total_compressed_size < 1.05 * theirs.column(at).total_compressed_size, name


def test_the_page_index_that_we_write_leads_another_reader_to_each_row(data, session):
    import deltalake

    session.createDataFrame(data).write.save("t")
    query = deltalake.QueryBuilder().register("t", deltalake.DeltaTable("t"))
    for name in ("runs", "growing", "gaps", "text"):
        for value in data[name].drop_null().take([0, 16_000, 20_000]).to_pylist():
            found = pa.table(query.execute(f"SELECT id FROM t WHERE {name} = {value!r} ORDER BY id").read_all())
            assert found["id"] == data.filter(pc.equal(data[name], value))["id"], (name, value)


LAYOUTS = {
    "usual": {},
    "small pages": {"data_page_size": 2000, "write_page_index": True, "dictionary_pagesize_limit": 3000},
    "second version": {"data_page_version": "2.0", "data_page_size": 5000, "row_group_size": 17_000},
    "plain": {"use_dictionary": False, "store_decimal_as_integer": True, "compression": "zstd"},
    "keyed decimals": {"store_decimal_as_integer": True, "version": "1.0", "compression": "none"},
    "delta encoding": {"use_dictionary": False, "column_encoding": {"id": "DELTA_BINARY_PACKED"}},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_chosen_rows_of_what_others_write(layout, data, session):
    required = data.cast(data.schema.set(3, data.schema.field(3).with_nullable(False)))
    pq.write_table(required, "t.parquet", **LAYOUTS[layout])
    table = session.read.parquet("t.parquet")
    assert table.toArrow().cast(data.schema) == data
    conditions = {
        "tiny = 3": pc.field("tiny") == 3,
        "id IN (0, 8191, 8192, 41000, 59999)": pc.field("id").isin([0, 8191, 8192, 41_000, 59_999]),
        "gaps > 0 AND word = 'a' AND flag": (pc.field("gaps") > 0) & (pc.field("word") == "a") & pc.field("flag"),
        "text IS NULL AND double < 0.01": pc.field("text").is_null() & (pc.field("double") < 0.01),
        "runs > 4000 OR runs < -90": (pc.field("runs") > 4000) | (pc.field("runs") < -90),
    }
    for text, test in conditions.items():
        assert table.filter(text).toArrow().cast(data.schema) == data.filter(test), text


@pytest.mark.parametrize("codec", ["none", "snappy"])
def test_a_damaged_page_is_an_error_or_gives_as_many_rows(codec, data, session, tmp_path):
    part = data.slice(19_000, 3000).select(["id", "growing", "gaps", "word", "text"])
    pq.write_table(part, "whole.parquet", compression=codec, data_page_size=500, dictionary_pagesize_limit=2000)
    content, chance, refusals = (tmp_path / "whole.parquet").read_bytes(), random.Random(5), 0
    for number in range(75):
        damaged = bytearray(content)
        for _ in range(4):
            damaged[chance.randrange(4, len(content) - 3000)] = chance.choice([0, 1, 127, 255])
        (tmp_path / f"{number}.parquet").write_bytes(damaged)
        try:
            assert session.read.parquet(f"{number}.parquet").toArrow().num_rows == part.num_rows
        except siltstone.SiltstoneError as error:
            assert f"{number}.parquet" in str(error)
            refusals += 1
    assert refusals > 10


@pytest.mark.parametrize("group_rows", [10_000, 90_000, 250_000])
def test_a_file_that_is_split_between_threads_gives_each_row_once_and_in_order(group_rows, warehouse):
    chance, count = np.random.default_rng(4), 250_000
    noise = pa.FixedSizeBinaryArray.from_buffers(pa.binary(90), count, [None, pa.py_buffer(chance.bytes(90 * count))])
    data = pa.table({"id": np.arange(count), "noise": noise.cast(pa.binary()), "odd": np.arange(count) % 2 == 1})
    pq.write_table(data, "t.parquet", row_group_size=group_rows, write_page_index=group_rows == 90_000)
    table = siltstone.Session(warehouse=warehouse, conf={"siltstone.threads": "3"}).read.parquet("t.parquet")
    assert table.toArrow().cast(data.schema) == data
    assert rows(table.selectExpr("count(*)", "count_if(id = _metadata.row_index)")) == [(count, count)]
    table.write.save("copy")
    assert [kind for kind, _ in actions("copy")].count("add") == 3
    assert read_with_deltalake("copy").cast(data.schema).sort_by("id") == data
