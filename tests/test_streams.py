"""Streams through Siltstone's own API: what each batch of a Delta table or a folder has, and what stops a stream."""

import json
import os
import shutil
import signal
from contextlib import closing
from pathlib import Path

import pytest

import siltstone
from support import actions, files, refused, rows

MAPPED = "'delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true'"
FEED = "'delta.enableChangeDataFeed' = 'true'"
VECTORS = "'delta.enableDeletionVectors' = 'true'"


class Source:
    """The table `t`, and one stream from it."""

    def __init__(self, session, properties="'a' = 'b'", columns="id INT"):
        self.session, self.sql, self.folder = session, session.sql, Path("spark-warehouse/t")
        self.sql(f"CREATE TABLE t ({columns}) TBLPROPERTIES ({properties})")

    def add(self, *groups):
        """A commit of one file for each group of ids."""
        for ids in groups:
            self.sql(f"INSERT INTO t (id) SELECT explode(array({', '.join(map(str, ids))}))")

    def stream(self, **options):
        return self.session.readStream.options(**options).table("t")

    def run(self, **options):
        """The rows of each new batch."""
        with closing(self.stream(**options).batches("checkpoint")) as batches:
            return [rows(batch.rows) for batch in batches]

    def ids(self, **options):
        return [sorted(row[0] for row in batch) for batch in self.run(**options)]


def test_each_run_has_only_what_is_new(session):
    source = Source(session)
    source.add([1, 2], [3])
    assert source.ids() == [[1, 2, 3]]
    assert source.ids() == []
    source.add([4], [5])
    source.sql("OPTIMIZE t")
    source.add([6])
    assert source.ids() == [[4, 5, 6]]


def test_the_checkpoint_is_sparks(session):
    source = Source(session)
    source.add([1], [2])
    source.ids(maxFilesPerTrigger=1)
    table_id = dict(actions(source.folder, 0))["metaData"]["id"]
    offsets = [Path(f"checkpoint/offsets/{batch}").read_text().split("\n") for batch in (0, 1)]
    common = {"sourceVersion": 1, "reservoirId": table_id}
    assert [(version, json.loads(end)) for version, _, end in offsets] == [
        ("v1", {**common, "reservoirVersion": 2, "index": 0, "isStartingVersion": True}),
        ("v1", {**common, "reservoirVersion": 3, "index": -1, "isStartingVersion": False}),
    ]
    assert Path("checkpoint/commits/1").read_text() == 'v1\n{"nextBatchWatermarkMs":0}'


@pytest.mark.parametrize("start", [{}, {"startingVersion": 0}])
@pytest.mark.parametrize("limit", [{"maxFilesPerTrigger": 2}, {"maxBytesPerTrigger": "1b"}])
def test_a_batch_at_which_the_loop_is_left_comes_again_whatever_has_changed(session, start, limit):
    source = Source(session)
    session.sql("SELECT int(id) AS id FROM range(5)").write.option("maxRecordsPerFile", 1).insertInto("t")
    seen = []
    while True:
        batches = source.stream(**start, **limit).batches("checkpoint")
        first = next(batches, None)
        if first is None:
            break
        left = first.id, rows(first.rows)
        batches.close()
        if not seen:
            source.add([5], [6])
            source.sql("OPTIMIZE t")
        batches = source.stream(**start, maxFilesPerTrigger=1).batches("checkpoint")
        again = next(batches)
        assert (again.id, rows(again.rows)) == left
        assert len(left[1]) <= 2
        seen += left[1]
        next(batches, None)
        batches.close()
    assert sorted(seen) == [(id,) for id in range(7)]


def test_starting_points(session):
    source = Source(session, "'delta.enableInCommitTimestamps' = 'true'")
    source.add([1], [2], [3])
    (second,) = session.sql("DESCRIBE HISTORY t").filter("version = 2").selectExpr("string(timestamp)").first()
    for start in [{"startingVersion": 2}, {"startingTimestamp": second}]:
        assert [rows(batch.rows) for batch in source.stream(**start).batches()] == [[(2,), (3,)]]
    for condition, start in [
        ("DELTA_VERSION_NOT_FOUND", {"startingVersion": 4}),
        ("DELTA_TIMESTAMP_GREATER_THAN_COMMIT", {"startingTimestamp": "2999-01-01"}),
        ("DELTA_ILLEGAL_OPTION", {"startingVersion": -1}),
        ("DELTA_ILLEGAL_OPTION", {"maxFilesPerTrigger": 0}),
        ("DELTA_STARTING_VERSION_AND_TIMESTAMP_BOTH_SET", {"startingVersion": 1, "startingTimestamp": second}),
        ("SILTSTONE_MISSPELT_OPTION", {"startVersion": 1}),
        ("SILTSTONE_UNSUPPORTED", {"failOnDataLoss": False}),
    ]:
        with refused(condition):
            list(source.stream(**start).batches())


def test_latest_means_what_it_did_at_the_first_run(session):
    source = Source(session)
    source.add([1])
    assert source.ids(startingVersion="latest") == []
    source.add([2])
    assert source.ids(startingVersion="latest") == [[2]]


@pytest.mark.parametrize(
    ("statement", "option", "outcome"),
    [
        ("DELETE FROM t WHERE id < 3", "mergeSchema", "DELTA_SOURCE_IGNORE_DELETE"),
        ("DELETE FROM t WHERE id < 3", "ignoreDeletes", [9]),
        ("DELETE FROM t WHERE id = 1", "ignoreDeletes", "DELTA_SOURCE_TABLE_IGNORE_CHANGES"),
        ("INSERT OVERWRITE t VALUES (7)", "mergeSchema", "DELTA_SOURCE_TABLE_IGNORE_CHANGES"),
        ("UPDATE t SET id = 7 WHERE id = 1", "ignoreChanges", [2, 7, 9]),
        ("UPDATE t SET id = 7 WHERE id = 1", "skipChangeCommits", [9]),
    ],
)
def test_commits_that_take_rows_away(session, statement, option, outcome):
    source = Source(session)
    source.add([1, 2])
    source.ids()
    source.sql(statement)
    source.add([9])
    if isinstance(outcome, str):
        with refused(outcome, match="version 2"):
            source.ids(**{option: True})
    else:
        assert source.ids(**{option: True}) == [outcome]


@pytest.mark.parametrize("properties", [FEED, f"{FEED}, {VECTORS}"])
def test_the_change_data_feed_is_the_table_and_then_each_change(session, properties):
    source = Source(session, properties)
    source.add([1, 2, 3])
    assert [row[:3] for row in source.run(readChangeFeed=True)[0]] == [(id, "insert", 1) for id in (1, 2, 3)]
    source.sql("UPDATE t SET id = 7 WHERE id = 1")
    source.sql("DELETE FROM t WHERE id = 2")
    source.sql("OPTIMIZE t")
    source.add([4])
    source.sql("DELETE FROM t")
    batches = source.run(readChangeFeed=True, maxFilesPerTrigger=1)
    assert [row[:3] for row in batches[0]] == [(1, "update_preimage", 2), (7, "update_postimage", 2)]
    expected = rows(source.sql("SELECT id, _change_type, _commit_version FROM table_changes('t', 2)"))
    assert sorted((row[:3] for batch in batches for row in batch), key=repr) == expected

    source.sql("ALTER TABLE t SET TBLPROPERTIES ('delta.enableChangeDataFeed' = 'false')")
    for _ in range(3):
        with refused("DELTA_MISSING_CHANGE_DATA"):
            source.run(readChangeFeed=True)


def test_deleted_rows_are_not_in_the_first_batch(session):
    source = Source(session, VECTORS)
    source.add([1, 2, 3])
    source.sql("DELETE FROM t WHERE id = 2")
    assert source.ids() == [[1, 3]]


def test_an_added_column_stops_the_stream_and_a_restart_reads_it(session):
    source = Source(session)
    source.add([1])
    stream = source.stream()
    batches = stream.batches("checkpoint", follow=True)
    next(batches)
    source.add([2])
    source.sql("ALTER TABLE t ADD COLUMN note STRING")
    source.sql("INSERT INTO t VALUES (3, 'new')")
    with refused("DELTA_SCHEMA_CHANGED_WITH_VERSION", match="start the stream again"):
        next(batches)
    assert [rows(batch.rows) for batch in stream.batches("checkpoint")] == [[(2, None), (3, "new")]]


@pytest.mark.parametrize(
    ("change", "consent", "after"),
    [
        ("RENAME COLUMN n TO m", "allowSourceColumnRename", {"id": 3, "m": None}),
        ("DROP COLUMN n", "allowSourceColumnDrop", {"id": 3}),
        ("ALTER COLUMN n TYPE BIGINT", "allowSourceColumnTypeChange", {"id": 3, "n": None}),
    ],
)
@pytest.mark.parametrize("between", [[], [2]])
def test_other_changes_need_tracking_and_consent(session, change, consent, after, between):
    source = Source(session, MAPPED, "id INT, n INT")
    source.add([1])
    source.run()
    source.add(*[[id] for id in between])
    source.sql(f"ALTER TABLE t {change}")
    source.add([3])
    for _ in range(2):
        with refused("DELTA_STREAMING_INCOMPATIBLE_SCHEMA_CHANGE_USE_SCHEMA_LOG"):
            source.run()

    tracked, seen = {"schemaTrackingLocation": "checkpoint"}, []
    # It stops once for the schema at which it stands, and once for the change.
    for _ in range(2):
        with refused("DELTA_STREAMING_METADATA_EVOLUTION"):
            for batch in source.stream(**tracked).batches("checkpoint"):
                seen += [row.asDict() for row in batch.rows.collect()]
    assert seen == [{"id": id, "n": None} for id in between]
    version = 2 + len(between)
    for _ in range(3):
        with refused("DELTA_STREAMING_CANNOT_CONTINUE_PROCESSING_POST_SCHEMA_EVOLUTION", match=f"{consent}={version}"):
            source.run(**tracked, **{consent: version - 1})
    batches = source.stream(**tracked, **{consent: version}).batches("checkpoint")
    assert [row.asDict() for batch in batches for row in batch.rows.collect()] == [after]


def test_changes_with_no_rows_between_them_stop_a_tracking_stream_once(session):
    source = Source(session, MAPPED, "id INT, n INT")
    tracked = {"schemaTrackingLocation": "checkpoint/schema"}
    source.sql("INSERT INTO t VALUES (1, 10)")
    assert source.run(**tracked) == [[(1, 10)]]
    source.sql("ALTER TABLE t DROP COLUMN n")
    source.sql("ALTER TABLE t ADD COLUMN n STRING")
    source.sql("INSERT INTO t VALUES (2, 'text')")
    with refused("DELTA_STREAMING_METADATA_EVOLUTION"):
        source.run(**tracked)
    for _ in range(3):
        with refused("DELTA_STREAMING_CANNOT_CONTINUE_PROCESSING_POST_SCHEMA_EVOLUTION", match="n was dropped"):
            source.run(**tracked)
    session.conf.set("spark.databricks.delta.streaming.allowSourceColumnDrop", "always")
    assert source.run(**tracked) == [[(2, "text")]]
    with refused("DELTA_STREAMING_SCHEMA_LOCATION_NOT_UNDER_CHECKPOINT"):
        source.run(schemaTrackingLocation="elsewhere")


def made_again(source):
    source.sql("DROP TABLE t")
    Source(source.session).add([1], [2], [3], [4])


def retyped(source):
    source.sql("REPLACE TABLE t AS SELECT 'text' AS id")


def vacuumed(source):
    source.add([2], [3])
    source.sql("OPTIMIZE t")
    source.session.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", False)
    source.sql("VACUUM t RETAIN 0 HOURS")


def cleaned(source):
    source.add(*[[id] for id in range(2, 12)])
    for file in (source.folder / "_delta_log").glob("0*"):
        if int(file.name[:20]) < 10:
            file.unlink()


@pytest.mark.parametrize(
    ("fate", "condition"),
    [
        (made_again, "DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE"),
        (retyped, "DELTA_SCHEMA_CHANGED_WITH_VERSION"),
        (vacuumed, "FAILED_READ_FILE"),
        (cleaned, "DELTA_MISSING_FILES_UNEXPECTED_VERSION"),
    ],
)
@pytest.mark.parametrize("while_running", [False, True])
def test_a_gap_is_an_error(session, fate, condition, while_running):
    source = Source(session)
    source.add([1])
    running = source.stream().batches("checkpoint", follow=while_running)
    next(running)
    if not while_running:
        assert list(running) == []
    fate(source)
    with refused(condition):
        next(running).rows.collect() if while_running else source.run(skipChangeCommits=True)
    running.close()
    for _ in range(2):
        with refused(condition):
            source.run(skipChangeCommits=True)


def test_a_batch_lands_in_a_table_once(session, lake):
    session = siltstone.Session()
    session.sql("SELECT * FROM range(3)").write.save(f"{lake}/source")
    stream = session.readStream.load(f"{lake}/source")
    for _ in range(3):
        for batch in stream.batches(f"{lake}/checkpoint"):
            batch.save(f"{lake}/target")
            break
    assert [batch.id for batch in stream.batches(f"{lake}/checkpoint")] == [0]
    assert rows(session.read.load(f"{lake}/target")) == [(0,), (1,), (2,)]
    (commit,) = siltstone.DeltaTable.forPath(session, f"{lake}/target").history().collect()
    assert commit.operation == "STREAMING UPDATE"
    assert commit.operationParameters == {"outputMode": "Append", "queryId": batch.queryId, "epochId": "0"}


def test_a_second_run_is_refused_or_harmless(lake):
    session = siltstone.Session()
    session.sql("SELECT * FROM range(3)").write.option("maxRecordsPerFile", 1).save(f"{lake}/source")
    stream = session.readStream.option("maxFilesPerTrigger", 1).load(f"{lake}/source")
    first = stream.batches(f"{lake}/checkpoint")
    next(first).save(f"{lake}/target")
    if "://" in lake:
        second = stream.batches(f"{lake}/checkpoint")
        next(second).save(f"{lake}/target")
        next(first).save(f"{lake}/target")
        with refused("CONCURRENT_STREAM_LOG_UPDATE"):
            for batch in second:
                batch.save(f"{lake}/target")
    else:
        with refused("CONCURRENT_QUERY"):
            stream.batches(f"{lake}/checkpoint")
    for batch in first:
        batch.save(f"{lake}/target")
    assert rows(session.read.load(f"{lake}/target")) == [(0,), (1,), (2,)]


def without(*names):
    def remove():
        for name in names:
            shutil.rmtree(name) if os.path.isdir(name) else os.remove(name)

    return remove


@pytest.mark.parametrize(
    ("damage", "condition"),
    [
        (without("checkpoint/metadata"), "SILTSTONE_STREAM_CHECKPOINT_DAMAGED"),
        (without("checkpoint/offsets/1"), "SILTSTONE_STREAM_CHECKPOINT_DAMAGED"),
        (without("checkpoint/offsets/0", "checkpoint/commits/1"), "SILTSTONE_STREAM_CHECKPOINT_DAMAGED"),
        # Spark would take the next batches for those that the table has, and skip them.
        (without("checkpoint/offsets", "checkpoint/commits"), "SILTSTONE_CHECKPOINT_MISMATCH"),
        (without("checkpoint/offsets/1", "checkpoint/commits/1"), "SILTSTONE_CHECKPOINT_MISMATCH"),
        (lambda: Path("checkpoint/offsets/1").write_text(""), "SILTSTONE_STREAM_CHECKPOINT_DAMAGED"),
        (lambda: Path("checkpoint/offsets/1").write_text("v1\n{}\n{"), "DELTA_INVALID_SOURCE_OFFSET_FORMAT"),
        (lambda: Path("checkpoint/offsets/1").write_text("v1\n{}\n-\n-"), "SILTSTONE_CHECKPOINT_MISMATCH"),
        (lambda: Path("checkpoint/offsets/1").write_text("v9\n{}"), "SILTSTONE_UNSUPPORTED"),
        (lambda: Path("checkpoint/state/0/0").mkdir(parents=True), "SILTSTONE_UNSUPPORTED"),
    ],
)
def test_a_checkpoint_that_could_lose_or_repeat_rows_is_refused(session, damage, condition):
    source = Source(session)

    def copy():
        for batch in source.stream(maxFilesPerTrigger=1).batches("checkpoint"):
            batch.saveAsTable("target")

    source.add([1], [2])
    copy()
    source.add([3])
    damage()
    for _ in range(3):
        with refused(condition):
            copy()
    assert rows(session.table("target")) == [(1,), (2,)]


def test_a_checkpoint_does_not_grow(session):
    session.conf.set("spark.sql.streaming.minBatchesToRetain", 5)
    session.sql("SELECT * FROM range(45)").write.option("maxRecordsPerFile", 1).saveAsTable("t")
    assert len(list(session.readStream.option("maxFilesPerTrigger", 1).table("t").batches("checkpoint"))) == 45
    assert sorted(map(int, os.listdir("checkpoint/offsets"))) == list(range(36, 45))


def test_each_batch_has_its_own_random_values_and_keeps_its_time(session):
    source = Source(session)
    source.add([1], [2], [3])
    stream = source.stream(maxFilesPerTrigger=1).selectExpr("uuid() AS u", "current_timestamp() AS t")
    left = next(iter(stream.batches("checkpoint"))).rows.first()
    found = [batch.rows.first() for batch in stream.batches("checkpoint")]
    assert len({row.u for row in found}) == 3
    assert found[0].t == left.t


def test_a_stream_has_no_other_action_and_a_dry_run_writes_nothing(session):
    source = Source(session)
    source.add([1])
    source.stream().createOrReplaceTempView("s")
    assert session.sql("SELECT * FROM s").isStreaming and not session.table("t").isStreaming
    for action in [source.stream().count, lambda: session.sql("INSERT INTO t SELECT * FROM s")]:
        with refused("SILTSTONE_NOT_STREAMABLE", match="must be executed with writeStream.start"):
            action()
    with refused("WRITE_STREAM_NOT_ALLOWED"):
        session.table("t").batches()

    before = files(".")
    session.conf.set("siltstone.dryRun", True)
    (plan,) = [batch.saveAsTable("target") for batch in source.stream().batches("checkpoint", follow=True)]
    assert "STREAMING UPDATE" in str(plan) and files(".") == before


@pytest.mark.parametrize("format", ["json", "csv", "parquet"])
def test_each_file_of_a_folder_is_read_once(session, format):
    def arrive(*ids):
        for id in ids:
            session.sql(f"SELECT {id} AS id, '{id % 2} é,%' AS p").write.format(format).partitionBy("p").mode(
                "append"
            ).save("landing")

    def run():
        reader = session.readStream.format(format).schema("p STRING, id INT").option("maxFilesPerTrigger", 1)
        stream = reader.load("landing").selectExpr("id", "p", "_metadata.file_size > 0")
        return [row for batch in stream.batches("checkpoint") for row in rows(batch.rows)]

    os.mkdir("landing")
    assert run() == []
    arrive(*range(12))
    assert sorted(run()) == [(id, f"{id % 2} é,%", True) for id in range(12)]
    arrive(12)
    assert run() == [(12, "0 é,%", True)]
    assert run() == []
    assert "9.compact" in os.listdir("checkpoint/sources/0")


def test_files_that_were_taken_are_never_passed_over(session):
    os.mkdir("landing")
    Path("landing/a.json").write_text('{"id": 1}')
    with refused("UNABLE_TO_INFER_SCHEMA"):
        session.readStream.json("landing")
    stream = session.readStream.json("landing", "id INT")
    next(iter(stream.batches("checkpoint")))
    # As after a crash between taking the files and beginning their batch.
    os.remove("checkpoint/offsets/0")
    os.rename("landing/a.json", "moved")
    for _ in range(3):
        with refused("FAILED_READ_FILE", match="a.json"):
            list(stream.batches("checkpoint"))
    os.rename("moved", "landing/a.json")
    assert [rows(batch.rows) for batch in stream.batches("checkpoint")] == [[(1,)]]


def test_follow_prints_changes_as_they_land(session, cli):
    source = Source(session, FEED)
    source.add([1])
    with cli.start("follow", "t", "--output", "json", text=True) as following:
        try:
            assert "following the changes" in following.stderr.readline()
            source.sql("UPDATE t SET id = 2")
            changes = [json.loads(following.stdout.readline()) for _ in range(2)]
        finally:
            following.send_signal(signal.SIGINT)
            following.communicate()
    assert sorted((change["id"], change["_change_type"]) for change in changes) == [
        (1, "update_preimage"),
        (2, "update_postimage"),
    ]


def test_follow_goes_on_from_its_checkpoint(session, cli):
    source = Source(session)
    source.add([1], [2])
    command = ["follow", "t", "--available-now", "--checkpoint", "c", "--from-version", "0"]
    assert cli(*command, "--output", "csv", "--option", "maxFilesPerTrigger=1").stdout == "id\n1\n2\n"
    source.add([3])
    assert cli.json(*command) == [{"id": 3}]
    source.sql("DELETE FROM t")
    assert "--option skipChangeCommits=true" in cli(*command, status=1).stderr


def test_a_stream_between_tables_whose_commits_a_catalog_keeps(unity):
    session = unity.session()
    session.sql("CREATE TABLE source (id INT)")
    for id in (1, 2, 3):
        session.sql(f"INSERT INTO source VALUES ({id})")
        for batch in session.readStream.table("source").batches("checkpoint"):
            batch.saveAsTable("target")
        Path(f"checkpoint/commits/{id - 1}").unlink()
    assert rows(session.table("target")) == [(1,), (2,), (3,)]


def test_a_batch_is_of_the_callers_session(session):
    source = Source(session)
    source.add([1, 2])
    session.range(1).createOrReplaceTempView("new")
    for batch in source.stream().batches():
        batch.rows.createOrReplaceTempView("new")
    assert rows(session.table("new")) == [(1,), (2,)]


def test_a_stream_of_files_warns_of_rows_that_do_not_fit(session):
    Path("in").mkdir()
    Path("in/1.json").write_text('{"id": 1}\n{oops\n')
    with pytest.warns(siltstone.SiltstoneWarning, match="1.json"):
        assert [batch.rows.collect() for batch in session.readStream.schema("id INT").json("in").batches()]
