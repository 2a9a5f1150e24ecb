"""Whole jobs against Sail, DuckDB and Polars: loads, cleaning and TPC-H. Every answer must equal DuckDB's."""

from __future__ import annotations

import json
import math
import os
import signal
import statistics
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import events
import job_work
import tpch
from contenders import SAME_COMPRESSION
from job_engines import LIMIT

PEERS = {"duckdb": "DuckDB", "polars": "Polars", "sail": "Sail"}
OURS = {"siltstone": "Siltstone", "served": "Through Connect"}
# A peer that takes longer for one piece of work is stopped.
PATIENCE_SECONDS = 10
Results = dict[str, dict[str, Any]]


def run(engine: str, names: list[str], repeats: int, patience: float | None = None) -> Results:
    """What the engine has finished. It gets a process group, so that no server outlives it."""
    command = [sys.executable, job_work.__file__, engine, str(repeats), *names]
    start = partial(subprocess.Popen, command, env=os.environ | SAME_COMPRESSION, preexec_fn=os.setpgrp)
    with open("figures.jsonl", "w+") as lines, start(stdout=lines) as worker:
        try:
            with suppress(subprocess.TimeoutExpired):
                worker.wait(patience and patience * repeats * len(names))
        finally:
            with suppress(ProcessLookupError):
                os.killpg(worker.pid, signal.SIGKILL)
        lines.seek(0)
        return {name: figures for line in lines for name, figures in json.loads(line).items()}


def agree(rows: list[list[Any]], expected: list[list[Any]]) -> bool:
    """Rows may come in any order. A quotient of decimals has six places in Spark, and is a DOUBLE in DuckDB."""

    def is_same(value: Any, other: Any) -> bool:
        are_numbers = isinstance(value, int | float) and isinstance(other, int | float)
        return math.isclose(value, other, rel_tol=1e-12, abs_tol=1e-6) if are_numbers else bool(value == other)

    pairs = zip(sorted(rows), sorted(expected))
    return len(rows) == len(expected) and all(all(map(is_same, *pair)) for pair in pairs)


def right_times(engine: str, results: Results, reference: Results) -> dict[str, float]:
    """Leaves out what a peer refuses or gets wrong. For Siltstone, that ends the benchmark."""
    times = {}
    for name, expected in reference.items():
        figures = results.get(name, {"error": "it did not finish"})
        if "rows" in figures and agree(figures["rows"], expected["rows"]):
            times[name] = figures["seconds"]
            continue
        fault = f"{engine} failed on {name}: {figures.get('error') or figures['rows'][:1]}"
        if engine not in PEERS:
            sys.exit(fault)
        print(fault[:200], file=sys.stderr)
    return times


def ratio(theirs: dict[str, float], ours: dict[str, float], names: Iterable[str]) -> str:
    """The geometric mean over the work that the peer got right."""
    ratios = [theirs[name] / ours[name] for name in names if name in theirs]
    return f"{statistics.geometric_mean(ratios):.2f}" if ratios else ""


def compare(title: str, names: Iterable[str], repeats: int) -> None:
    names, engines = list(names), PEERS | OURS
    results = {engine: run(engine, names, repeats, PATIENCE_SECONDS if engine in PEERS else None) for engine in engines}
    times = {engine: right_times(engine, results[engine], results["duckdb"]) for engine in engines}
    pairs = [*((peer, "siltstone") for peer in PEERS), ("sail", "served")]
    ratios = [*(f"Against {peer}" for peer in PEERS.values()), "Against Sail, through Connect"]
    headings = [title, *engines.values(), *ratios]
    print(f"| {' | '.join(headings)} |\n" + "| --- " * len(headings) + "|")
    for name in names:
        cells = [f"{1000 * times[engine][name]:,.0f} ms" if name in times[engine] else "failed" for engine in engines]
        cells += [ratio(times[peer], times[ours], [name]) for peer, ours in pairs]
        print(f"| {job_work.ALL[name][0]} | {' | '.join(cells)} |")
    means = " | ".join(ratio(times[peer], times[ours], names) for peer, ours in pairs)
    print(f"| Geometric mean |{' |' * len(engines)} {means} |\n", flush=True)


def loads(repeats: int) -> None:
    prepare_events()
    compare("Loads", job_work.LOADS, repeats)


def cleaning(repeats: int) -> None:
    prepare_events()
    compare("Cleaning", job_work.CLEANING, repeats)


def prepare_events() -> None:
    if not Path("events").exists():
        events.prepare(Path.cwd())


def queries(repeats: int) -> None:
    tpch.prepare(Path("tpch"), 1)
    compare("TPC-H", job_work.TPCH, repeats)


def queries_within_limit(_repeats: int) -> None:
    """Each query runs once."""
    print(f"| TPC-H with a limit of {LIMIT} | All 22 queries | Peak memory |\n| --- | --- | --- |")
    totals = []
    for scale in (1, 10):
        tpch.prepare(Path("tpch"), scale)
        results = run("limited", [*job_work.TPCH], 1)
        totals.append(sum(right_times("limited", results, run("duckdb", [*job_work.TPCH], 1)).values()))
        peak = max(figures["peak"] for figures in results.values())
        print(f"| Scale {scale} | {totals[-1]:.1f} s | {peak:,.0f} MB |", flush=True)
    print(f"\nTen times the input takes {totals[1] / totals[0]:.1f} times as long.\n")


PARTS = {"loads": loads, "cleaning": cleaning, "tpch": queries, "tpch_limited": queries_within_limit}
