"""Structured Streaming through `siltstone serve`, with the unmodified client."""

import datetime as dt
import json
import shutil
import time

import pytest
from delta.connect.tables import DeltaTable
from pyspark.errors import AnalysisException, PySparkException, StreamingQueryException
from pyspark.sql.connect import functions as F

from support import rows

NOON = dt.datetime(2025, 1, 1, 12)


def at(minute):
    return NOON + dt.timedelta(minutes=minute)


@pytest.fixture
def events(spark):
    """Adds a commit of (key, minute) pairs to the table `events`."""
    spark.sql("CREATE TABLE events (k STRING, ts TIMESTAMP) USING delta")

    def add(*pairs):
        made = spark.createDataFrame([(key, at(minute)) for key, minute in pairs], "k STRING, ts TIMESTAMP")
        made.write.insertInto("events")

    return add


@pytest.fixture
def checkpoint(tmp_path):
    return str(tmp_path / "checkpoint")


def copy(stream, checkpoint, table="target", **options):
    """Runs the stream into a table until it has had all."""
    writer = stream.writeStream.format("delta").trigger(availableNow=True).option("checkpointLocation", checkpoint)
    query = writer.toTable(table, **options)
    query.awaitTermination()
    return query


def test_the_handle_of_a_running_stream(spark, events, tmp_path, checkpoint):
    events(("a", 1), ("b", 2))
    stream = spark.readStream.table("events")
    assert stream.isStreaming and stream.select("k").isStreaming and not spark.table("events").isStreaming
    writer = stream.select("k").writeStream.format("delta").queryName("keys").option("checkpointLocation", checkpoint)
    query = writer.start(str(tmp_path / "target"))
    query.processAllAvailable()
    events(("c", 3))
    query.processAllAvailable()
    assert rows(spark.read.format("delta").load(str(tmp_path / "target"))) == [("a",), ("b",), ("c",)]

    counted = [(it.batchId, it.numInputRows, it.sink.numOutputRows) for it in query.recentProgress if it.numInputRows]
    assert counted == [(0, 2, 2), (1, 1, 1)]
    assert json.loads(query.lastProgress.sources[0].endOffset)["reservoirVersion"] == 3
    assert query.status == {"message": "Waiting for data to arrive", "isDataAvailable": False, "isTriggerActive": False}
    assert [it.name for it in spark.streams.active] == ["keys"] and spark.streams.get(query.id).runId == query.runId
    assert query.awaitTermination(0.01) is False and spark.streams.awaitAnyTermination(0.01) is False
    with pytest.raises(AnalysisException, match="already active"):
        writer.start(str(tmp_path / "target"))

    query.stop()
    assert (query.isActive, query.exception(), spark.streams.active) == (False, None, [])
    assert spark.streams.awaitAnyTermination(60) is True
    spark.streams.resetTerminated()
    assert spark.streams.awaitAnyTermination(0.01) is False
    again = writer.start(str(tmp_path / "target"))
    assert again.id == query.id and again.runId != query.runId


def test_a_new_start_on_a_checkpoint_takes_over_in_its_session_and_is_refused_in_another(
    spark, server, events, checkpoint
):
    def start(session):
        return session.readStream.table("events").writeStream.format("noop").start(checkpointLocation=checkpoint)

    first, second, other = start(spark), start(spark), server.connect()
    assert not first.isActive and second.isActive
    with pytest.raises(PySparkException, match="CONCURRENT_QUERY"):
        start(other)
    other.stop()


@pytest.mark.parametrize(("trigger", "batches"), [({"once": True}, 1), ({"availableNow": True}, 3)])
def test_triggers_that_end(spark, events, trigger, batches):
    for minute in range(3):
        events(("a", minute))
    stream = spark.readStream.option("maxFilesPerTrigger", 1).table("events")
    query = stream.writeStream.format("memory").queryName("seen").trigger(**trigger).start()
    query.awaitTermination()
    assert spark.table("seen").count() == 3
    assert len([it for it in query.recentProgress if it.numInputRows]) == batches


def test_rate_counts_without_a_gap(spark):
    stream = spark.readStream.format("rate").option("rowsPerSecond", 5).load()
    query = stream.writeStream.format("memory").queryName("seen").trigger(processingTime="100 milliseconds").start()
    while query.isActive and spark.table("seen").isEmpty():
        time.sleep(0.1)
    query.stop()
    found = spark.table("seen").orderBy("value").collect()
    assert [row.value for row in found] == list(range(len(found))) and len(found) % 5 == 0
    assert found[1].timestamp - found[0].timestamp == dt.timedelta(milliseconds=200)


def test_steps_without_state(spark, events, checkpoint):
    events(("a", 1), ("b", 2))
    spark.sql("CREATE TABLE names USING delta AS SELECT 'a' AS k, 'Ann' AS name")
    stream, names = spark.readStream.table("events"), spark.table("names")
    named = stream.join(F.broadcast(names), stream.k == names.k, "left").select(stream.k, names.name)
    shouted = named.withColumn("k", F.udf(lambda key: key.upper())("k")).mapInArrow(lambda it: it, named.schema).cache()
    both = shouted.unionByName(spark.readStream.table("names"))
    copy(both, checkpoint)
    spark.sql("INSERT INTO names VALUES ('b', 'Bob')")
    events(("b", 3))
    copy(both, checkpoint)
    assert rows(spark.table("target")) == [("A", "Ann"), ("B", "Bob"), ("B", None), ("a", "Ann"), ("b", "Bob")]


def test_no_two_batches_draw_the_same_values(spark, events, checkpoint):
    stream = spark.readStream.table("events").select(F.uuid().alias("u"), F.rand().alias("r"), F.rand(7).alias("s"))
    for minute in range(2):
        events(("a", minute))
        copy(stream, checkpoint)
    assert all(first != second for first, second in zip(*rows(spark.table("target")), strict=True))


def test_a_function_over_groups_gets_those_of_each_batch(spark, events, checkpoint):
    def sizes(stream):
        return stream.groupBy("k").applyInArrow(lambda group: group.group_by("k").aggregate([("k", "count")]), columns)

    columns, stream = "k STRING, k_count BIGINT", spark.readStream.table("events")
    for pairs in ([("a", 1), ("a", 2)], [("a", 2), ("a", 3), ("b", 3)]):
        events(*pairs)
        copy(sizes(stream.dropDuplicates()), checkpoint)
    assert rows(spark.table("target")) == [("a", 1), ("a", 2), ("b", 1)]


@pytest.mark.parametrize("format", ["json", "parquet"])
def test_progress_counts_the_rows_of_files(spark, tmp_path, checkpoint, format):
    spark.range(7).select(F.timestamp_seconds("id").alias("ts")).write.save(str(tmp_path / "landing"), format)
    stream = spark.readStream.load(str(tmp_path / "landing"), format, "ts TIMESTAMP").withWatermark("ts", "1 month")
    progress = copy(stream.filter("second(ts) < 2"), checkpoint).lastProgress
    assert (progress.numInputRows, progress.sink.numOutputRows) == (7, 2)


def test_the_sink_keeps_its_tables_rules(spark, events, checkpoint):
    spark.sql("CREATE TABLE target (k STRING, n BIGINT) USING delta")
    spark.sql("ALTER TABLE target ADD CONSTRAINT known CHECK (k < 'x')")
    events(("a", 1))
    stream = spark.readStream.table("events").withColumn("n", F.minute("ts"))
    with pytest.raises(StreamingQueryException, match="DELTA_METADATA_MISMATCH") as raised:
        copy(stream, checkpoint)
    assert raised.value.getCondition() == "STREAM_FAILED"
    with pytest.raises(StreamingQueryException, match="DELTA_METADATA_MISMATCH"):
        spark.streams.awaitAnyTermination()
    copy(stream, checkpoint, mergeSchema=True)
    events(("z", 2))
    query = stream.writeStream.option("checkpointLocation", checkpoint).toTable("target")
    with pytest.raises(StreamingQueryException, match="DELTA_VIOLATE_CONSTRAINT"):
        query.processAllAvailable()
    assert "DELTA_VIOLATE_CONSTRAINT" in str(query.exception()) and not query.isActive
    assert rows(spark.table("target")) == [("a", 1, at(1))]


def test_a_named_table_is_there_before_its_first_batch(spark, tmp_path, checkpoint):
    stream = spark.readStream.schema("id INT, p STRING").json(str(tmp_path / "*.json"))
    copy(stream, checkpoint, partitionBy="p")
    assert spark.sql("DESCRIBE DETAIL target").first().partitionColumns == ["p"]


def test_a_window_is_appended_once_the_watermark_has_passed_it(spark, events, checkpoint):
    stream = spark.readStream.table("events").withWatermark("ts", "5 minutes")
    counts = stream.groupBy(F.window("ts", "10 minutes"), stream.k).count()
    counts = counts.select(F.minute("window.start").alias("start"), stream.k, "count")

    def after(*pairs):
        events(*pairs)
        return copy(counts, checkpoint), rows(spark.table("target"))

    assert after(("a", 1), ("a", 14), ("b", 2))[1] == []
    assert after(("a", 3), ("a", 15))[1] == [(0, "a", 2), (0, "b", 1)]
    query, found = after(("b", 9), ("a", 26))
    assert found == [(0, "a", 2), (0, "b", 1), (10, "a", 2)]
    states = [it.stateOperators[0] for it in query.recentProgress if it.stateOperators]
    assert [(it.numRowsDroppedByWatermark, it.numRowsTotal) for it in states] == [(1, 2), (0, 1)]
    assert query.lastProgress.eventTime == {"watermark": "2025-01-01T12:21:00.000Z"}


def test_complete_mode_replaces_the_tables_rows(spark, events, checkpoint):
    counts = spark.readStream.table("events").groupBy("k").count().orderBy(F.desc("count"))
    for pairs in ([("a", 1), ("b", 1)], [("a", 2)]):
        events(*pairs)
        copy(counts, checkpoint, outputMode="complete")
    assert rows(spark.table("target")) == [("a", 2), ("b", 1)]


@pytest.mark.parametrize(
    ("distinct", "kept", "state"),
    [
        (lambda stream: stream.dropDuplicates(["k"]), [("a", 1), ("b", 30)], 2),
        (lambda stream: stream.dropDuplicates(["k", "ts"]), [("a", 1), ("a", 2), ("a", 40), ("b", 30)], 1),
        (lambda stream: stream.dropDuplicatesWithinWatermark(["k"]), [("a", 1), ("a", 40), ("b", 30)], 1),
    ],
)
def test_duplicates_and_late_rows_are_dropped(spark, events, checkpoint, distinct, kept, state):
    stream = distinct(spark.readStream.table("events").withWatermark("ts", "5 minutes"))
    for pairs in ([("a", 1), ("a", 1)], [("a", 1), ("a", 2), ("b", 30)], [("b", 30)], [("late", 3), ("a", 40)]):
        events(*pairs)
        query = copy(stream, checkpoint)
    assert rows(spark.table("target").select("k", F.minute("ts"))) == kept
    assert query.lastProgress.stateOperators[0].numRowsTotal == state
    assert spark.table("target").schema["ts"].metadata == {}


@pytest.mark.parametrize("lacking", [0, 1], ids=["deleted", "put_back"])
def test_a_sink_that_has_lost_batches_is_refused(spark, events, checkpoint, tmp_path, lacking):
    target, backup = tmp_path / "target", tmp_path / "backup"

    def run():
        events(("a", 1))
        writer = spark.readStream.table("events").writeStream.format("delta").trigger(availableNow=True)
        writer.start(str(target), checkpointLocation=checkpoint).awaitTermination()

    run()
    shutil.copytree(target, backup)
    run()
    shutil.rmtree(target)
    if lacking:
        backup.rename(target)
    with pytest.raises(StreamingQueryException, match=f"lacks its batch {lacking}"):
        run()


def test_a_union_goes_by_its_earliest_watermark(spark, events, checkpoint):
    events(("a", 1), ("a", 11), ("a", 35))
    soon, late = (spark.readStream.table("events").withWatermark("ts", f"{it} minutes") for it in (5, 20))
    copy(soon.unionByName(late).groupBy(F.window("ts", "10 minutes")).count(), checkpoint)
    assert rows(spark.table("target").select(F.minute("window.start"), "count")) == [(0, 2)]


def test_no_row_is_late_for_a_deduplication_whose_time_nothing_reads(spark, events, checkpoint):
    stream = spark.readStream.table("events").withWatermark("ts", "5 minutes").dropDuplicates(["k"]).select("k")
    for pair in [("a", 30), ("a", 40), ("late", 3)]:
        events(pair)
        copy(stream, checkpoint)
    assert rows(spark.table("target")) == [("a",), ("late",)]


def test_foreach_batch_runs_in_a_copy_of_the_session_and_is_repeated_after_a_failure(spark, events, checkpoint):
    spark.sql("CREATE TABLE latest (k STRING, ts TIMESTAMP, batch BIGINT) USING delta")
    # The worker's DataFrames must not be taken for those that this client has cached.
    cached = [spark.range(3).cache() for _ in range(3)]
    latest = DeltaTable.forName(spark, "latest")

    def upsert(batch, batch_id):
        assert not batch.isStreaming
        if batch_id == 1 and spark.conf.get("fails") == "yes":
            raise ValueError("not today")
        batch.sparkSession.conf.set("own", "set")
        source = batch.withColumn("batch", F.lit(batch_id)).alias("s")
        latest.alias("t").merge(source, "t.k = s.k").whenMatchedUpdateAll().whenNotMatchedInsertAll().execute()

    def run():
        stream = spark.readStream.option("maxFilesPerTrigger", 1).table("events")
        writer = stream.writeStream.foreachBatch(upsert).trigger(availableNow=True)
        writer.start(checkpointLocation=checkpoint).awaitTermination()

    events(("a", 1), ("b", 1))
    events(("a", 2))
    spark.conf.set("fails", "yes")
    with pytest.raises(StreamingQueryException, match="(?s)FOREACH_BATCH_USER_FUNCTION_ERROR.*ValueError: not today"):
        run()
    spark.conf.set("fails", "no")
    run()
    assert rows(spark.table("latest")) == [("a", at(2), 1), ("b", at(1), 0)]
    assert cached[0].count() == 3
    assert spark.conf.get("own", None) is None


@pytest.mark.parametrize(
    ("start", "words"),
    [
        (lambda stream, _: stream.collect(), "must be executed with writeStream.start"),
        (lambda stream, path: stream.write.save(path), "must be executed with writeStream.start"),
        (lambda stream, _: stream.join(stream, "k").writeStream.format("noop").start(), "a join of two streams"),
        (lambda stream, path: stream.writeStream.format("delta").start(path), "checkpointLocation must be specified"),
        (lambda stream, path: stream.writeStream.start(path, "delta", "update"), "DELTA_UNSUPPORTED_OUTPUT_MODE"),
        (lambda stream, path: stream.writeStream.start(path), "does not write a stream as parquet"),
        (lambda stream, path: stream.writeStream.format("noop").start(checkpointLocaton=path), "did you mean"),
        (lambda stream, _: stream.writeStream.format("memory").start(), "queryName must be specified"),
        (lambda stream, _: stream.writeStream.trigger(continuous="1 second").start(), "continuous"),
        (lambda stream, _: stream.writeStream.foreach(lambda row: None).start(), r"foreach\(\)"),
        (lambda stream, _: stream.withWatermark("k", "1 hour").schema, "EVENT_TIME_IS_NOT_ON_TIMESTAMP_TYPE"),
        (lambda stream, _: stream.withWatermark("ts", "-1 hour").schema, "cannot be negative"),
        (lambda stream, _: stream.dropDuplicatesWithinWatermark().schema, "call withWatermark first"),
        (
            lambda stream, _: (
                stream.groupBy("k")
                .applyInPandasWithState(lambda *_: None, "a INT", "b INT", "update", "NoTimeout")
                .schema
            ),
            "applyInPandasWithState",
        ),
    ],
)
def test_refusals_say_what_is_refused(spark, events, tmp_path, start, words):
    with pytest.raises(PySparkException, match=words):
        start(spark.readStream.table("events"), str(tmp_path / "target"))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("folder", "problem"), [("checkpoint", "does not know of"), ("sink", "lacks its batch 1")])
def test_a_sink_out_of_step_is_refused_at_each_start(spark, events, tmp_path, checkpoint, folder, problem):
    def run():
        writer = spark.readStream.table("events").writeStream.format("delta").trigger(availableNow=True)
        writer.start(str(tmp_path / "sink"), checkpointLocation=checkpoint).awaitTermination()

    events(("a", 1))
    run()
    shutil.copytree(tmp_path / folder, tmp_path / "backup")
    events(("b", 2))
    run()
    shutil.rmtree(tmp_path / folder)
    shutil.copytree(tmp_path / "backup", tmp_path / folder)
    before = sorted((tmp_path / "checkpoint/offsets").iterdir())
    for minute in range(3):
        with pytest.raises(StreamingQueryException, match=f"(?s)SILTSTONE_CHECKPOINT_MISMATCH.*{problem}"):
            run()
        events(("c", minute))
    assert sorted((tmp_path / "checkpoint/offsets").iterdir()) == before
