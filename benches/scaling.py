"""How Siltstone's time grows with its input, and whether its memory does."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

import contenders
import fixtures
from work import is_enough


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def median_on_copies(table: Path | None, action: Callable[[contenders.Engine, str], object]) -> float:
    def once() -> float:
        shutil.rmtree("copy", ignore_errors=True)
        if table:
            fixtures.copy(table, Path("copy"))
        return timed(partial(action, contenders.start("siltstone"), "copy"))

    seconds: list[float] = []
    while not is_enough(seconds, 3):
        seconds.append(once())
    return statistics.median(seconds)


def by_rows(count: int) -> float:
    fixtures.write_source(Path("rows.parquet"), count)
    return median_on_copies(None, lambda engine, table: engine.append_file(table, "rows.parquet", []))


def by_files(count: int) -> float:
    fixtures.write_many_files(Path(f"files{count}"), count)
    return median_on_copies(Path(f"files{count}"), lambda engine, table: engine.scan(table, "id = 0"))


def by_columns(count: int) -> float:
    rows = pa.table({f"c{number}": np.arange(1000) for number in range(count)})
    return median_on_copies(None, lambda engine, table: (engine.append_rows(table, rows), engine.scan(table)))


def growth() -> None:
    print("| Growth | Ratio | Limit |\n| --- | --- | --- |")
    append = partial(contenders.start("siltstone").append_rows, "grown", fixtures.rows(np.arange(100)))
    times = [timed(append) for _ in range(2010)]
    for title, average in {"median": statistics.median, "mean, with checkpoints": statistics.mean}.items():
        ratio = average(times[1990:]) / average(times[10:30])
        print(f"| The 20 appends around the 2,000th, against those around the 20th ({title}) | {ratio:.1f} | 2 |")
    for title, cost, small in [("rows", by_rows, 600_000), ("files", by_files, 10_000), ("columns", by_columns, 500)]:
        print(f"| {10 * small:,} {title} against {small:,} | {cost(10 * small) / cost(small):.1f} | 12 |")
    command("sql", "CREATE TABLE delta.`small` AS SELECT 1 AS id")
    seconds = statistics.median(timed(partial(command, "schema", "./small")) for _ in range(21))
    print(f"\n`siltstone schema` on a small table takes {1000 * seconds:.0f} ms as a whole process.\n")


def command(*arguments: str) -> str:
    return subprocess.run(["siltstone", *arguments], check=True, capture_output=True, text=True).stdout


def peak_of(statement: str) -> float:
    """The peak resident memory in MB. It is polled, because a child's own count starts from that of its parent."""
    arguments = ["siltstone", "sql", statement, "--conf", "siltstone.memoryLimit=512m"]
    peak = 0.0
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
            peak = max(peak, int(status[0]) / 1024) if status else peak
            time.sleep(0.01)
    if process.returncode:
        raise RuntimeError(f"this failed: {statement}")
    return peak


def peaks(written: int, merged: int) -> list[float]:
    for table in ("wide", "target"):
        shutil.rmtree(table, ignore_errors=True)
    fixtures.write_source(Path("big.parquet"), written, partitions=2000)
    fixtures.write_changes(Path("delta.parquet"), merged)
    command("sql", f"CREATE TABLE delta.`target` AS SELECT * FROM parquet.`big.parquet` WHERE id < {merged}")
    found = [
        peak_of("CREATE TABLE delta.`wide` PARTITIONED BY (bucket) AS SELECT * FROM parquet.`big.parquet`"),
        peak_of(contenders.MERGE.format(table="target").replace("source", "parquet.`delta.parquet`")),
        peak_of("OPTIMIZE delta.`target` ZORDER BY (quantity, amount)"),
    ]
    reader = contenders.Deltalake()
    counts = [reader.query(table, "SELECT count(amount) FROM t")[0][0].as_py() for table in ("wide", "target")]
    if counts != [written, merged + merged // 200]:
        raise RuntimeError(f"the tables have {counts} rows")
    os.unlink("big.parquet")
    return found


def memory() -> None:
    print("| Peak memory with a limit of 512 MB | A tenth of the input | All of it |\n| --- | --- | --- |")
    titles = ["Write 32M rows (2 GB as Arrow) into 2,000 partitions", "MERGE 1% into 20M rows", "Z-order 20M rows"]
    for title, small, large in zip(titles, peaks(3_200_000, 2_000_000), peaks(32_000_000, 20_000_000)):
        print(f"| {title} | {small:.0f} MB | {large:.0f} MB |")
