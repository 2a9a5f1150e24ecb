"""A stream's small batches, beside Delta Spark's, and whether their time and memory grow with their number."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

ROWS = 100
# The JVM has compiled its code after the first half.
SMALL_BATCHES = 100
MANY_BATCHES = 10_000
SINKS = {"noop": "No sink", "delta": "Into a Delta table"}


def make_source(commits: int) -> None:
    import siltstone

    session = siltstone.Session(conf={"siltstone.fsync": "false"})
    shutil.rmtree("stream_source", ignore_errors=True)
    for first in range(0, commits * ROWS, ROWS):
        rows = session.range(first, first + ROWS).selectExpr("id", "string(id) AS name")
        rows.write.mode("append").save("stream_source")


def start(spark: Any, sink: str) -> Any:
    """A batch for each commit of the source."""
    for folder in ("stream_target", "stream_checkpoint"):
        shutil.rmtree(folder, ignore_errors=True)
    reader = spark.readStream.format("delta").option("startingVersion", 0).option("maxFilesPerTrigger", 1)
    rows = reader.load(os.path.abspath("stream_source")).selectExpr("id", "upper(name) AS name")
    writer = rows.writeStream.format(sink).trigger(availableNow=True)
    return writer.start(os.path.abspath("stream_target"), checkpointLocation=os.path.abspath("stream_checkpoint"))


def ensure_copied(commits: int) -> None:
    import deltalake
    import pyarrow.compute as pc

    ids = deltalake.DeltaTable("stream_target").to_pyarrow_table(columns=["id"])["id"]
    assert len(ids) == pc.count_distinct(ids).as_py() == commits * ROWS


def seconds_for_a_batch(spark: Any) -> float:
    """The mean of the later half, by the times at which their commits were written."""
    start(spark, "delta").awaitTermination()
    ensure_copied(SMALL_BATCHES)
    half, last = SMALL_BATCHES // 2 - 1, SMALL_BATCHES - 1
    began, ended = (Path(f"stream_checkpoint/commits/{batch}").stat().st_mtime for batch in (half, last))
    return (ended - began) / (last - half)


def small_batches(repeats: int, with_spark: bool) -> None:
    import siltstone.spark

    make_source(SMALL_BATCHES)
    with siltstone.spark.session() as spark:
        ours = statistics.median(seconds_for_a_batch(spark) for _ in range(repeats))
    theirs = "| |"
    if with_spark:
        # Our session has set this, and PySpark would then look for a server in place of a JVM.
        environment = {name: value for name, value in os.environ.items() if name != "SPARK_CONNECT_MODE_ENABLED"}
        command = [os.environ["SPARK_PYTHON"], __file__]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        seconds = float(done.stdout.split()[-1])
        theirs = f"{1000 * seconds:,.0f} ms | {seconds / ours:.0f} |"
    print("| Stream | Siltstone | Delta Spark | Ratio | Target |\n" + "| --- " * 5 + "|")
    print(f"| A batch of {ROWS} rows, from table to table | {1000 * ours:.1f} ms | {theirs} 20 |\n", flush=True)


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def many_batches(count: int = MANY_BATCHES) -> None:
    import siltstone.spark

    make_source(count)
    tenth = count // 10
    print(f"| {count:,} batches | Each of the second {tenth:,} | Of the last {tenth:,} | Memory then | At the end |")
    print("| --- " * 5 + "|")
    for sink, title in SINKS.items():
        with siltstone.spark.session() as spark:
            query, samples, has_ended = start(spark, sink), [], False
            while not has_ended:
                has_ended = query.awaitTermination(0.1)
                if progress := query.lastProgress:
                    samples.append((progress.batchId, time.perf_counter(), resident_megabytes()))
        if sink == "delta":
            ensure_copied(count)
        early, late = ([it for it in samples if first <= it[0] < first + tenth] for first in (tenth, count - tenth))
        times = [f"{1000 * (part[-1][1] - part[0][1]) / (part[-1][0] - part[0][0]):.1f} ms" for part in (early, late)]
        print(f"| {title} | {' | '.join(times)} | {early[-1][2]:.0f} MB | {late[-1][2]:.0f} MB |", flush=True)
    print()


if __name__ == "__main__":
    import contenders

    sys.stdout.write(f"\n{seconds_for_a_batch(contenders.Spark().session)}\n")
