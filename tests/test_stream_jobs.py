"""Streaming jobs under `siltstone submit`, and jobs that are killed while their source grows and is compacted."""

import os
import random
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from support import PROGRAM, ensure_no_fault, files, rows

KILLS = int(os.environ.get("STREAM_KILLS", "4"))

START = """
from pyspark.sql import SparkSession

spark = SparkSession.builder.master("local[*]").getOrCreate()
"""


def test_foreach_batch_sees_the_jobs_own_variables(session, cli):
    session.sql("SELECT * FROM range(3)").write.option("maxRecordsPerFile", 1).saveAsTable("t")
    Path("job.py").write_text(
        START
        + """
import threading

seen, lock = [], threading.Lock()

def note(batch, batch_id):
    batch.createOrReplaceTempView("updates")
    with lock:
        seen.append((batch_id, batch.sparkSession.sql("SELECT count(*) FROM updates").first()[0]))

stream = spark.readStream.option("maxFilesPerTrigger", 2).table("t")
stream.writeStream.foreachBatch(note).trigger(availableNow=True).start().awaitTermination()
print(seen, flush=True)
stream.filter("id = 1").writeStream.format("console").trigger(once=True).start().awaitTermination()
try:
    stream.writeStream.foreachBatch(lambda *_: 1 / 0).start().awaitTermination()
except Exception as error:
    print(type(error).__name__, "ZeroDivisionError" in str(error))
# A stream that is still running does not keep the job from ending.
stream.writeStream.foreachBatch(note).start()
"""
    )
    rule = "-" * 43
    assert cli("submit", "job.py").stdout == (
        f"[(0, 2), (1, 1)]\n{rule}\nBatch: 0\n{rule}\n+---+\n| id|\n+---+\n|  1|\n+---+\n\n"
        "StreamingQueryException True\n"
    )


def test_what_foreach_batch_sets_stays_in_its_own_session(session, cli):
    session.sql("CREATE TABLE t AS SELECT * FROM range(3)")
    Path("job.py").write_text(
        START
        + """
spark.range(2).createOrReplaceTempView("v")
static = spark.table("v").localCheckpoint()

def write(batch, batch_id):
    batch.createOrReplaceTempView("v")
    batch.sparkSession.conf.set("spark.databricks.delta.write.txnAppId", "app")
    batch.sparkSession.conf.set("spark.databricks.delta.write.txnVersion", batch_id)
    print(batch.join(static, "id").count(), static.join(batch.localCheckpoint(), "id").count())
    for _ in range(2):
        batch.write.format("delta").mode("append").saveAsTable("target")

spark.readStream.table("t").writeStream.foreachBatch(write).trigger(once=True).start().awaitTermination()
static.write.format("delta").mode("append").saveAsTable("target")
print(spark.table("target").count(), spark.table("v").count())
"""
    )
    assert cli("submit", "job.py").stdout == "2 2\n5 2\n"


@pytest.mark.long
def test_a_write_that_is_skipped_warns_unless_its_batch_is_repeated(session, cli):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    Path("job.py").write_text(
        START
        + """
import os
import sys

def write(batch, batch_id):
    batch.write.format("delta").mode("append").options(txnAppId="app", txnVersion=batch_id).save("target")

def run(checkpoint):
    writer = spark.readStream.table("t").writeStream.foreachBatch(write).trigger(availableNow=True)
    writer.start(checkpointLocation=checkpoint).awaitTermination()

run("first")
os.remove("first/commits/0")
run("first")
print("anew", file=sys.stderr, flush=True)
run("second")
"""
    )
    repeated, anew = cli("submit", "job.py").stderr.split("anew")
    assert "skipped" not in repeated and "batch 0 is new" in anew
    assert rows(session.read.load("target")) == [(1,)]


@pytest.mark.long
def test_running_streams_between_tables_whose_commits_and_keys_a_catalog_keeps(unity_on_s3, cli):
    Path("job.py").write_text(
        START
        + """
spark.sql("CREATE TABLE lake.default.source (id INT) USING delta")
stream = spark.readStream.table("lake.default.source")
for first in (0, 2):
    queries = [
        rows.writeStream.toTable(f"lake.default.{name}", "delta", mode, checkpointLocation=name)
        for rows, name, mode in [(stream, "copy", "append"), (stream.groupBy().count(), "total", "complete")]
    ]
    for id in (first, first + 1):
        spark.sql(f"INSERT INTO lake.default.source VALUES ({id})")
        for query in queries:
            query.processAllAvailable()
    for query in queries:
        query.stop()
"""
    )
    cli("submit", *unity_on_s3.arguments, "job.py")
    session = unity_on_s3.session()
    assert (rows(session.table("copy")), rows(session.table("total"))) == ([(0,), (1,), (2,), (3,)], [(4,)])
    assert dict(rows(session.sql("SHOW TBLPROPERTIES copy")))["delta.feature.catalogManaged"] == "supported"


def test_a_dry_run_plans_one_batch_and_writes_nothing(session, cli):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    Path("job.py").write_text(
        START + 'spark.readStream.table("t").writeStream.format("delta").option("checkpointLocation", "checkpoint")'
        '.toTable("target").awaitTermination()'
    )
    before = files(".")
    done = cli("submit", "--dry-run", "job.py")
    assert "STREAMING UPDATE" in done.stdout + done.stderr and files(".") == before


# Each says when it runs, and ends by itself only if it is given an argument.
SPARK_JOB = (
    START
    + """
import sys

def start(stream, name, mode):
    writer = stream.writeStream.format("delta").outputMode(mode).option("checkpointLocation", f"checkpoints/{name}")
    return (writer.trigger(availableNow=True) if sys.argv[1:] else writer).start(name)

stream = spark.readStream.format("delta").option("maxFilesPerTrigger", 2).load("source")
queries = [start(stream, "target", "append"), start(stream.selectExpr("count(*) AS n"), "total", "complete")]
print("running", flush=True)
for query in queries:
    query.awaitTermination()
"""
)
OWN_JOB = """
import sys
import siltstone

session = siltstone.Session()
session.readStream.option("maxFilesPerTrigger", 2).load("source").createOrReplaceTempView("s")
batches = session.sql("SELECT DISTINCT id FROM s").batches("checkpoints/target", follow=not sys.argv[1:])
print("running", flush=True)
for batch in batches:
    batch.save("target")
"""


@pytest.mark.parametrize(
    ("job", "command"), [(SPARK_JOB, [*PROGRAM, "submit"]), (OWN_JOB, [sys.executable])], ids=["submit", "iterator"]
)
def test_a_job_that_is_killed_leaves_each_row_once(session, job, command):
    Path("job.py").write_text(job)
    chance, written, has_ended = random.Random(24), 0, threading.Event()

    def append():
        nonlocal written
        ids = session.sql(f"SELECT * FROM range({written}, {written + 5})")
        ids.write.mode("append").option("maxRecordsPerFile", 2).save("source")
        written += 5

    def again_and_again(work, pause):
        while not has_ended.wait(pause):
            work()

    append()
    racers = [
        threading.Thread(target=again_and_again, args=work)
        for work in [(append, 0.3), (lambda: session.sql("OPTIMIZE delta.`source`"), 0.7)]
    ]
    for racer in racers:
        racer.start()
    try:
        for _ in range(KILLS):
            streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            with subprocess.Popen([*command, "job.py"], **streams) as running:
                try:
                    assert running.stdout.readline() == "running\n", running.stderr.read()
                    time.sleep(chance.uniform(0, 0.5))
                    assert running.poll() is None, running.stderr.read()
                finally:
                    running.kill()
                ensure_no_fault(running.stderr.read())
        assert all(racer.is_alive() for racer in racers)
    finally:
        has_ended.set()
        for racer in racers:
            racer.join()

    subprocess.run([*command, "job.py", "to the end"], check=True, capture_output=True)
    assert sorted(rows(session.read.load("target"))) == [(id,) for id in range(written)]
    if job is SPARK_JOB:
        assert rows(session.read.load("total")) == [(written,)]
