"""One streaming job runs on Spark and on Siltstone: each takes over the other's checkpoint, and both agree."""

import re
import shutil
from pathlib import Path

import pytest
from pyspark.errors import PySparkException
from pyspark.sql.connect.session import SparkSession as ConnectSession

import siltstone
from servers import Server
from support import rows

MAPPED = "'delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true'"
# Spark names only the write that the error has failed.
RAISED = ("USER_RAISED_EXCEPTION", "TASK_WRITE_FAILED")
FEED = "'delta.enableChangeDataFeed' = 'true', 'delta.enableDeletionVectors' = 'true'"


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        session = ConnectSession(server.address)
        yield session
        session.stop()


@pytest.fixture(params=["spark_first", "siltstone_first"])
def turns(request, spark, ours):
    """The two engines, by turns."""
    return iter(([spark, ours] if request.param == "spark_first" else [ours, spark]) * 10)


class Job:
    """A stream from `source` to `target` in a folder. Siltstone's own API makes and changes both."""

    def __init__(self, folder, properties="'a' = 'b'"):
        self.folder, self.session = folder, siltstone.Session()
        self.sql(f"CREATE TABLE {{source}} (id INT, n INT) TBLPROPERTIES ({properties})")

    def sql(self, statement):
        return self.session.sql(statement.format(**{it: f"delta.`{self.folder / it}`" for it in ("source", "target")}))

    def add(self, ids):
        """One commit, with a file for each row."""
        frame = self.session.createDataFrame([(id,) for id in ids], "id INT")
        frame.write.mode("append").option("maxRecordsPerFile", 1).save(self.folder / "source")

    def read(self, engine, **options):
        return engine.readStream.format("delta").options(**options).load(str(self.folder / "source"))

    def run(self, stream, **options):
        """The class of the error that ended it, if any."""
        writer = stream.writeStream.format("delta").trigger(availableNow=True)
        try:
            options["checkpointLocation"] = str(self.folder / "checkpoint")
            writer.start(str(self.folder / "target"), **options).awaitTermination()
        except PySparkException as error:
            classes = re.findall(r"\[([A-Z][A-Z_]+)[\].]", str(error))
            return next((name for name in classes if name != "STREAM_FAILED"), str(error))
        return None

    def target(self, columns="id"):
        return rows(self.sql(f"SELECT {columns} FROM {{target}}"))


def failing_at(stream, id):
    """It ends with the batch of that row begun, and not done."""
    return stream.filter(f"assert_true(id <> {id}) IS NULL")


@pytest.mark.parametrize("start", [{}, {"startingVersion": 0}, {"readChangeFeed": True}], ids=str)
def test_a_job_goes_on_in_the_middle_of_a_version(turns, tmp_path, start):
    job = Job(tmp_path, FEED)

    def run(until):
        return job.run(failing_at(job.read(next(turns), maxFilesPerTrigger=2, **start).select("id"), until))

    job.add(range(5))
    assert run(until=3) in RAISED
    job.add(range(5, 10))
    job.sql("OPTIMIZE {source}")
    assert run(until=8) in RAISED
    assert 0 < len(job.target()) < 10
    assert run(until=-1) is None
    job.add([10])
    assert run(until=-1) is None
    assert sorted(job.target()) == [(id,) for id in range(11)]


def test_a_first_batch_that_the_table_has_is_not_written_again(turns, tmp_path):
    job = Job(tmp_path)
    job.add(range(3))
    assert job.run(job.read(next(turns))) is None
    for file in Path(tmp_path, "checkpoint/commits").iterdir():
        file.unlink()
    job.add([3])
    assert job.run(job.read(next(turns))) is None
    assert job.target() == [(id,) for id in range(4)]


def test_a_source_that_was_put_back_is_noticed_after_sparks_batches(spark, ours, tmp_path):
    job = Job(tmp_path)
    shutil.copytree(tmp_path / "source", tmp_path / "backup")
    for id, engine in enumerate([ours, spark]):
        job.add([id])
        assert job.run(job.read(engine)) is None
    shutil.rmtree(tmp_path / "source")
    (tmp_path / "backup").rename(tmp_path / "source")
    for id in range(2, 5):
        job.add([id])
    assert job.run(job.read(ours)) == "SILTSTONE_CHECKPOINT_MISMATCH"


def test_a_job_over_changes_goes_on(turns, tmp_path):
    job = Job(tmp_path, FEED)
    job.add(range(3))
    for statement in ["UPDATE {source} SET n = 1", "DELETE FROM {source} WHERE id = 1", "DELETE FROM {source}"]:
        job.sql(statement)
        stream = job.read(next(turns), readChangeFeed=True, startingVersion=0, maxFilesPerTrigger=2)
        assert job.run(stream.selectExpr("id", "_change_type AS kind", "_commit_version AS version")) is None
    changes = f"SELECT id, _change_type, _commit_version FROM table_changes_by_path('{tmp_path}/source', 0)"
    assert job.target("*") == rows(job.sql(changes))


def test_a_job_over_files_goes_on(turns, tmp_path):
    job, landing, count = Job(tmp_path), tmp_path / "landing", 0
    landing.mkdir()
    for new in (3, 8, 1, 1):
        for id in range(count, count + new):
            (landing / f"{id} é,%(+)'#.json").write_text(f'{{"id": {id}}}')
        count += new
        reader = next(turns).readStream.schema("id INT").option("maxFilesPerTrigger", 1 if new > 3 else 5)
        assert job.run(reader.json(str(landing))) is None
    assert sorted(job.target()) == [(id,) for id in range(count)]


def test_a_job_that_tracks_its_schema_goes_on(turns, tmp_path):
    job = Job(tmp_path, MAPPED)

    def run(**consent):
        stream = job.read(next(turns), schemaTrackingLocation=str(tmp_path / "checkpoint"), **consent)
        return job.run(stream, mergeSchema=True)

    job.add([1])
    assert run() is None
    job.sql("INSERT INTO {source} VALUES (2, 20)")
    job.sql("ALTER TABLE {source} RENAME COLUMN n TO m")
    job.sql("INSERT INTO {source} VALUES (3, 30)")
    assert run() == "DELTA_STREAMING_METADATA_EVOLUTION"
    assert run() == "DELTA_STREAMING_CANNOT_CONTINUE_PROCESSING_POST_SCHEMA_EVOLUTION"
    assert run(allowSourceColumnRename=3) is None
    job.sql("INSERT INTO {source} VALUES (4, 40)")
    assert run(allowSourceColumnRename=3) is None
    assert job.target("*") == [(1, None, None), (2, 20, None), (3, None, 30), (4, None, 40)]


@pytest.mark.parametrize(
    ("properties", "change"),
    [
        (MAPPED, "ALTER TABLE {source} ADD COLUMN more INT"),
        (MAPPED, "ALTER TABLE {source} RENAME COLUMN n TO m"),
        (MAPPED, "ALTER TABLE {source} DROP COLUMN n"),
        (MAPPED, "ALTER TABLE {source} ALTER COLUMN n TYPE BIGINT"),
        (FEED, "REPLACE TABLE {source} AS SELECT 'text' AS id"),
        (FEED, "DELETE FROM {source}"),
        (FEED, "UPDATE {source} SET n = 1"),
    ],
)
def test_both_stop_for_the_same_reason(spark, ours, tmp_path, properties, change):
    def outcome(engine, name):
        job = Job(tmp_path / name, properties)
        job.add([1])
        assert job.run(job.read(engine)) is None
        job.sql(change)
        return job.run(job.read(engine), mergeSchema=True), job.target("*")

    # Without it, Spark lets a restart pass a wider type.
    spark.conf.set("spark.databricks.delta.typeWidening.enableStreamingSchemaTracking", "true")
    assert outcome(ours, "ours") == outcome(spark, "sparks")


WITH_STATE = {
    "windows": "SELECT window.start, n, count(*) AS c FROM events GROUP BY window(ts, '10 seconds', '5 seconds'), n",
    "times": "SELECT ts, avg(n) AS mean FROM events GROUP BY ts",
    "distinct": lambda events: events.dropDuplicates(["n", "ts"]),
    "first": lambda events: events.dropDuplicates(["n"]),
    "first_without_time": lambda events: events.dropDuplicates(["n"]).select("n"),
    "recent": lambda events: events.dropDuplicatesWithinWatermark(["n"]).select("n"),
}


@pytest.mark.parametrize("name", WITH_STATE)
def test_both_close_windows_and_drop_late_rows_alike(spark, ours, tmp_path, name):
    def query(job, engine):
        events = job.read(engine, maxFilesPerTrigger=1, startingVersion=0).selectExpr("timestamp(id) AS ts", "n")
        events = events.withWatermark("ts", "5 seconds")
        events.createOrReplaceTempView("events")
        return engine.sql(WITH_STATE[name]) if isinstance(WITH_STATE[name], str) else WITH_STATE[name](events)

    def outcome(engine, folder):
        job, seen = Job(tmp_path / folder), []
        for commits in [
            ["(101, 1), (115, 2)", "(104, 1), (110, 3), (115, 2)"],
            ["(110, 4), (111, 1), (130, 1)", "(131, 2)"],
        ]:
            for values in commits:
                job.sql(f"INSERT INTO {{source}} VALUES {values}")
            seen.append((job.run(query(job, engine)), job.target("*")))
        return job, seen

    (_, found), (job, expected) = outcome(ours, "ours"), outcome(spark, "sparks")
    assert found == expected and expected[-1][1]
    assert job.run(query(job, ours)) == "SILTSTONE_UNSUPPORTED"
