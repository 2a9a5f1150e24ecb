"""The steps of whole jobs. Run as a program, this does some of them on one engine, and prints a line for each."""

from __future__ import annotations

import json
import os
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from operator import methodcaller
from pathlib import Path

import duckdb

import events
import tpch
from job_engines import START, Engine, Rows
from work import peak_megabytes

LOADED = """
SELECT count(*), sum(id), sum(quantity), round(sum(price)), sum(length(email || note)), count(DISTINCT seen),
       typeof(min(quantity)) LIKE '%INT%', typeof(min(price))
FROM read_parquet(?)
"""


def load(suffix: str, engine: Engine) -> Callable[[], Rows]:
    """Gives the call that reads the result back, which is not timed."""
    engine.load(Path(f"events.{suffix}").resolve(), Path("loaded").resolve())
    return lambda: duckdb.execute(LOADED, ["loaded/*.parquet"]).fetchall()


Work = Callable[[Engine], Rows | Callable[[], Rows]]
LOADS: dict[str, tuple[str, Work]] = {
    "csv": ("Load 2M rows of CSV", partial(load, "csv")),
    "json_lines": ("Load 2M rows of JSON", partial(load, "json")),
}
CLEANING: dict[str, tuple[str, Work]] = {
    **{name: (step.title, methodcaller("clean", step)) for name, step in events.STEPS.items()},
    "latest": ("The latest row for each key", methodcaller("latest")),
}
TPCH: dict[str, tuple[str, Work]] = {
    f"q{number}": (f"TPC-H {number}", methodcaller("query", tpch.query(number))) for number in tpch.NUMBERS
}
ALL = LOADS | CLEANING | TPCH


def measure(engine: Engine, work: Work, repeats: int) -> dict[str, object]:
    seconds = []
    for _ in range(repeats):
        shutil.rmtree("loaded", ignore_errors=True)
        started = time.perf_counter()
        result = work(engine)
        seconds.append(time.perf_counter() - started)
    peak = peak_megabytes(engine.process)
    return {"seconds": statistics.median(seconds), "peak": peak, "rows": result() if callable(result) else result}


def main(engine_name: str, repeats: str, *names: str) -> None:
    engine = START[engine_name]()
    tables = [Path("events")] if names[0] in CLEANING else Path("tpch").iterdir() if names[0] in TPCH else []
    for table in tables:
        engine.register(table.resolve())
    for name in names:
        try:
            figures = measure(engine, ALL[name][1], int(repeats))
        except Exception as error:
            figures = {"error": str(error)}
        line = json.dumps({name: figures}, default=lambda value: (float if isinstance(value, Decimal) else str)(value))
        print(line, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
    # Sail's client waits for its server at exit.
    os._exit(0)
