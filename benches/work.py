"""The pieces of work, and how each result is checked. Run as a program, this does one piece on one engine."""

from __future__ import annotations

import json
import os
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import contenders
import fixtures
from contenders import Engine
from fixtures import MERGED, ROWS


@dataclass(frozen=True)
class Work:
    title: str
    table: str
    """The fixture that it gets a copy of."""
    do: Callable[[Engine, str], pa.Table | None]
    target: float
    rows: int
    """How many rows the table, or else the result, must have."""
    marked: int = 0
    """How many of them must have a negative quantity."""


SMALL = fixtures.rows(np.arange(100))


def small_appends(engine: Engine, table: str) -> None:
    for _ in range(200):
        engine.append_rows(table, SMALL)


def append(*partition_by: str, source: str = "source.parquet") -> Callable[[Engine, str], None]:
    return lambda engine, table: engine.append_file(table, str(Path(source).resolve()), list(partition_by))


def delete(engine: Engine, table: str) -> None:
    engine.delete(table, "id % 1000 = 7")


def update(engine: Engine, table: str) -> None:
    engine.update(table, "quantity", "-1", "id % 100 = 7")


def merge(engine: Engine, table: str) -> None:
    engine.merge(table, str(Path("changes.parquet").resolve()))


WORK = {
    "appends": Work("200 appends of 100 rows", "empty", small_appends, 8, 20_000),
    "append": Work("Append 6M rows from Parquet", "empty", append(), 1.3, ROWS),
    "small_groups": Work(
        "The same from row groups of 250,000", "empty", append(source="small_groups.parquet"), 1.3, ROWS
    ),
    "partitioned": Work("The same into 200 partitions", "partitioned", append("bucket"), 1.7, ROWS),
    "checked": Work("The same under two CHECK constraints", "checked", append(), 1.3, ROWS),
    "open": Work("Open 100,000 files cold, read one row", "many", lambda e, t: e.scan(t, "id = 0"), 4, 1),
    "add_column": Work("ADD COLUMN on that table, cold", "many", lambda e, t: e.add_column(t), 40, 1),
    "scan": Work("Full scan to Arrow", "full", lambda e, t: e.scan(t), 1.1, ROWS),
    "lookup": Work("Look up one id", "full", lambda e, t: e.scan(t, "id = 3456789"), 2.5, 1),
    "delete": Work("DELETE 0.1% from every file", "full", delete, 1.7, ROWS - ROWS // 1000),
    "delete_vectors": Work("The same with deletion vectors", "vectors", delete, 2.5, ROWS - ROWS // 1000),
    "update": Work("UPDATE one column in 1%", "full", update, 4, ROWS, ROWS // 100),
    "update_vectors": Work("The same with deletion vectors", "vectors", update, 2.5, ROWS, ROWS // 100),
    "merge": Work("MERGE 1%, half of it inserts", "full", merge, 2.5, ROWS + MERGED // 2),
    "merge_vectors": Work("The same with deletion vectors", "vectors", merge, 8, ROWS + MERGED // 2),
}


def check(name: str, table: str, result: pa.Table | None, engine: str) -> None:
    """Reads the table with another engine than the one that wrote it."""
    work = WORK[name]
    reader = contenders.start("siltstone" if engine == "deltalake" else "deltalake")
    if result is None:
        result = reader.scan(table, "id = 0" if work.table == "many" else None)
    found = (result.num_rows, pc.sum(pc.less(result["quantity"], 0)).as_py())
    is_right = found == (work.rows, work.marked) and (name == "add_column") == ("note" in result.column_names)
    if name.startswith("merge"):
        changes = fixtures.pq.read_table("changes.parquet")
        merged = result.select(["id", "amount"]).filter(pc.is_in(result["id"], changes["id"])).sort_by("id")
        is_right = is_right and merged["amount"].to_pylist() == changes["amount"].to_pylist()
    if not is_right:
        raise RuntimeError(f"{engine} gave a wrong result for {name}: {found}")


def peak_megabytes(process: int) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def is_enough(seconds: list[float], repeats: int) -> bool:
    """Short work varies most, so it is repeated more often. Work that has taken a minute is not repeated."""
    spent = sum(seconds)
    return spent >= 60 or len(seconds) >= (repeats if spent >= 3 else 5 * repeats)


def measure(name: str, engine_name: str, repeats: int) -> dict[str, float]:
    """Each repeat gets a table at a new path, so no engine has it in a cache."""
    work, engine, seconds = WORK[name], contenders.start(engine_name), []
    while not is_enough(seconds, repeats):
        table, result = Path(f"copies/{len(seconds)}").resolve(), None
        fixtures.copy(Path(work.table), table)
        started = time.perf_counter()
        result = work.do(engine, str(table))
        seconds.append(time.perf_counter() - started)
    peak = sum(map(peak_megabytes, engine.processes()))
    check(name, str(table), result, engine_name)
    written = sum(file.stat().st_size for file in table.rglob("*.parquet") if "_delta_log" not in file.parts)
    return {"seconds": float(np.median(seconds)), "peak": peak, "bytes": written}


if __name__ == "__main__":
    # Sail's client waits for its server at exit, so this process must not wind down in the usual way.
    try:
        print(json.dumps(measure(sys.argv[1], sys.argv[2], int(sys.argv[3]))), flush=True)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
