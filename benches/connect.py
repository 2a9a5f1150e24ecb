"""What PySpark's users wait for: a whole job under `siltstone submit`, and a small query through the client."""

from __future__ import annotations

import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from scaling import timed

JOB = """
from pyspark.sql import SparkSession

spark = SparkSession.builder.master("local[*]").getOrCreate()
spark.createDataFrame([(1, "a")], "id INT, name STRING").write.format("delta").mode("append").save("submitted")
"""
SAIL_SERVER = """
import sys
from pysail.spark import SparkConnectServer

server = SparkConnectServer(ip="127.0.0.1")
server.start()
print(f"sc://localhost:{server.listening_address[1]}{sys.argv[1]}", flush=True)
sys.stdin.read()
"""
QUERIES: dict[str, tuple[Callable[[Any], Any], list[tuple[int]]]] = {
    "`SELECT 1`": (lambda spark: spark.sql("SELECT 1"), [(1,)]),
    "Filter and sum 100 numbers": (lambda spark: spark.range(100).filter("id < 10").selectExpr("sum(id)"), [(45,)]),
    "Read a Delta table of one row": (
        lambda spark: spark.read.format("delta").load(str(Path("one_row").resolve())),
        [(0,)],
    ),
}
ROUND_TRIPS = 40


def submit(repeats: int) -> None:
    import deltalake

    Path("job.py").write_text(JOB)
    run = partial(subprocess.run, ["siltstone", "submit", "job.py"], check=True)
    # The first run makes the table, and Python's byte code.
    run()
    seconds = statistics.median(timed(run) for _ in range(repeats))
    assert deltalake.DeltaTable("submitted").version() == repeats
    print("| Whole process | Time | Limit |\n| --- | --- | --- |")
    print(f"| `submit` of a job that appends one row | {1000 * seconds:,.0f} ms | 2,000 ms |\n", flush=True)


@contextmanager
def session_on(command: list[str]) -> Iterator[Any]:
    """A session on a server in a process of its own, which prints its address."""
    from pyspark.sql import SparkSession

    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            spark = SparkSession.builder.remote(server.stdout.readline().strip()).create()
            try:
                yield spark
            finally:
                spark.stop()
        finally:
            server.terminate()


def round_trips(repeats: int) -> None:
    import siltstone.spark

    titles = ["Sail", "`submit` and `session()`", "Ratio", "Sail with a token", "`serve`", "Ratio", "To Sail without"]
    print(f"| Round trip | {' | '.join(titles)} |\n" + "| --- " * 8 + "|")
    with (
        session_on([sys.executable, "-c", SAIL_SERVER, ""]) as sail,
        # With a token in its address, which `serve` requires, the client starts a thread for each call.
        session_on([sys.executable, "-c", SAIL_SERVER, "/;token=unused"]) as sail_with_token,
        session_on(["siltstone", "serve", "--port", "0"]) as served,
        siltstone.spark.session() as of_a_job,
    ):
        served.range(1).write.format("delta").save("one_row")
        for title, (query, answer) in QUERIES.items():

            def ask(spark: Any, query: Callable[[Any], Any] = query, answer: object = answer) -> None:
                assert query(spark).collect() == answer

            # In turns, so that a noisy moment falls on all. A call pays for the releases of the one before it, so
            # each session follows itself.
            def second_of_two(spark: Any, ask: Callable[[Any], None] = ask) -> float:
                ask(spark)
                return timed(partial(ask, spark))

            sessions = (sail, of_a_job, sail_with_token, served)
            turns = [[*map(second_of_two, sessions)] for _ in range(ROUND_TRIPS * repeats)]
            theirs, job, with_token, serve = (1000 * statistics.median(times) for times in zip(*turns))
            of_jobs = f"{theirs:.1f} ms | {job:.1f} ms | {theirs / job:.2f}"
            of_serve = f"{with_token:.1f} ms | {serve:.1f} ms | {with_token / serve:.2f} | {theirs / serve:.2f}"
            print(f"| {title} | {of_jobs} | {of_serve} |", flush=True)
    print()
