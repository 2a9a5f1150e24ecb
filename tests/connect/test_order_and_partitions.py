"""What a few rows cannot show: an order over many batches and files, the files of a write, samples and long chains."""

import pyarrow.parquet
import pytest
from pyspark.sql import functions as F

ROWS = 40_000
KEYS = 7


@pytest.fixture
def events(spark, tmp_path):
    """In four files, in which `at` has no order."""
    for part in range(4):
        rows = spark.range(part, ROWS, 4).selectExpr("id", f"id % {KEYS} AS key", f"id * 7919 % {ROWS} AS at")
        rows.write.format("delta").mode("append").save(str(tmp_path / "events"))
    return spark.read.format("delta").load(str(tmp_path / "events"))


def latest_first(key=None):
    return sorted((id for id in range(ROWS) if key in (None, id % KEYS)), key=lambda id: -(id * 7919 % ROWS))


def written(frame, folder, column, **options):
    """The column's values in each file."""
    frame.write.save(str(folder), **options)
    return [pyarrow.parquet.ParquetFile(file).read()[column].to_pylist() for file in sorted(folder.rglob("part-*"))]


def test_an_order_outlives_its_key(events):
    ordered = events.orderBy(F.desc("at")).select("id").withColumn("twice", F.col("id") * 2).where("twice >= 0")
    assert [row.id for row in ordered.collect()] == latest_first()
    numbered = ordered.select("id", F.monotonically_increasing_id())
    assert [tuple(row) for row in numbered.collect()] == [(id, at) for at, id in enumerate(latest_first())]
    assert [row.col for row in ordered.select(F.explode(F.array("id"))).collect()] == latest_first()


@pytest.mark.parametrize("sort", ["orderBy", "sortWithinPartitions"])
def test_an_order_reaches_the_groups(events, sort):
    ordered = getattr(events.repartition("key"), sort)(F.desc("at")).drop("at")
    assert {row.key: row.id for row in ordered.dropDuplicates(["key"]).collect()} == {
        key: latest_first(key)[0] for key in range(KEYS)
    }
    groups = ordered.groupBy("key").agg(F.first("id"), F.last("id"), F.collect_list("id")).collect()
    assert len(groups) == KEYS
    for key, first, last, ids in groups:
        assert ids == latest_first(key)
        assert (first, last) == (ids[0], ids[-1])


@pytest.mark.parametrize("format", ["delta", "parquet"])
@pytest.mark.parametrize(("call", "count"), [("coalesce", 1), ("repartition", 1), ("repartition", 5)])
def test_a_write_makes_a_file_of_each_partition(events, tmp_path, format, call, count):
    files = written(getattr(events, call)(count), tmp_path / "out", "id", format=format)
    assert len(files) == count
    assert sorted(id for ids in files for id in ids) == list(range(ROWS))


def test_one_partition_makes_one_file_in_each_folder(events, tmp_path):
    joined = events.join(events.select("id"), "id")
    assert len(written(joined.coalesce(1), tmp_path / "out", "id", partitionBy="key")) == KEYS


def test_equal_keys_share_a_file_which_is_sorted(events, tmp_path):
    files = written(
        events.repartition(3, "key").sortWithinPartitions(F.desc("at")).select("id"), tmp_path / "out", "id"
    )
    assert sum(len({id % KEYS for id in ids}) for ids in files) == KEYS
    for ids in files:
        assert ids == sorted(ids, key=lambda id: -(id * 7919 % ROWS))


def test_a_sorted_frame_stays_sorted_in_its_one_file(events, tmp_path):
    assert written(events.orderBy(F.desc("at")).select("id").coalesce(1), tmp_path / "out", "id") == [latest_first()]


@pytest.mark.parametrize("shuffled", [False, True])
def test_the_parts_of_a_split_hold_each_row_once(events, shuffled):
    rows = events.groupBy("id").count() if shuffled else events
    small, large = ([row.id for row in part.collect()] for part in rows.randomSplit([1.0, 3.0], seed=5))
    assert sorted(small + large) == list(range(ROWS))
    assert len(small) == pytest.approx(ROWS / 4, rel=0.05)


def test_a_sample_with_replacement_repeats_rows(events):
    count, distinct = events.sample(True, 2.0, 1).agg(F.count("id"), F.countDistinct("id")).first()
    assert count == pytest.approx(2 * ROWS, rel=0.03)
    assert distinct == pytest.approx(0.865 * ROWS, rel=0.03)


def test_long_chains(spark):
    wide = narrow = spark.range(3)
    for step in range(300):
        wide = wide.withColumn(f"c{step}", F.col("id") + step)
        narrow = narrow.where(F.col("id") != step + 2)
    assert tuple(wide.first()) == (0, *range(300))
    assert narrow.count() == 2


def test_zip_with_index_counts_in_order(events):
    indexed = events.orderBy(F.desc("at")).select("id").zipWithIndex()
    assert sorted((index, id) for id, index in indexed.collect()) == list(enumerate(latest_first()))
