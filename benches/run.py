"""Runs Siltstone and its peers in turn, each in a process of its own, and prints the figures as Markdown."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cluster
import connect
import contenders
import fixtures
import jobs
import scaling
import streams
from work import WORK

Figures = dict[str, float]


def measure(name: str, engine: str, repeats: int) -> Figures | None:
    """Nothing where a peer refuses the work or gets it wrong. For Siltstone, that ends the benchmark."""
    python = os.environ["SPARK_PYTHON"] if engine == "spark" else sys.executable
    command = [python, str(Path(__file__).with_name("work.py")), name, engine, str(repeats)]
    start = partial(
        subprocess.run, command, capture_output=True, text=True, env=os.environ | contenders.SAME_COMPRESSION
    )
    try:
        done = start(timeout=10 + 15 * repeats if engine == "sail" else None)
    except subprocess.TimeoutExpired:
        # Sail's process now and then hangs.
        done = start(timeout=60 * repeats)
    if done.returncode == 0:
        return dict(json.loads(done.stdout.splitlines()[-1]))
    if engine in contenders.OURS:
        sys.exit(done.stderr)
    print(f"{engine} failed on {name}: {done.stderr.strip().splitlines()[-1][:200]}", file=sys.stderr)
    return None


def cell(figures: Figures | None) -> str:
    return "failed" if figures is None else f"{1000 * figures['seconds']:,.0f} ms, {figures['peak']:,.0f} MB"


def speed(names: list[str], repeats: int, with_spark: bool) -> None:
    engines = (contenders.SPARK if with_spark else {}) | contenders.PEERS | contenders.OURS
    print(f"| Work | {' | '.join(engines.values())} | Ratio | Ratio without fsync | Target | File size |")
    print("| --- " * (len(engines) + 5) + "|")
    for name in names:
        results = {engine: measure(name, engine, repeats) for engine in engines}
        peers, ours = [figures for peer in contenders.PEERS if (figures := results[peer])], results["siltstone"]
        ratios, size = " | ", ""
        if peers and ours and (unsynced := results["unsynced"]):
            fastest = min(peer["seconds"] for peer in peers)
            ratios = f"{fastest / ours['seconds']:.2f} | {fastest / unsynced['seconds']:.2f}"
            if name in ("append", "partitioned"):
                size = f"{ours['bytes'] / min(peer['bytes'] for peer in peers):.2f}"
        cells = " | ".join(map(cell, results.values()))
        print(f"| {WORK[name].title} | {cells} | {ratios} | {WORK[name].target} | {size} |", flush=True)
    print()


def main() -> None:
    parts = [*WORK, *jobs.PARTS, "connect", "streams", "growth", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--cluster", action="store_true", help="compare with a cluster on this machine instead")
    parser.add_argument("--spark", action="store_true", help="add a column for Delta Spark, which needs Java")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="siltstone-bench-") as folder:
        os.chdir(folder)
        if arguments.cluster:
            fixtures.prepare(Path.cwd())
            return cluster.overhead(arguments.repeats)
        if names := [name for name in arguments.only if name in WORK]:
            fixtures.prepare(Path.cwd())
            speed(names, arguments.repeats, arguments.spark)
        for name in filter(jobs.PARTS.__contains__, arguments.only):
            jobs.PARTS[name](arguments.repeats)
        if "connect" in arguments.only:
            connect.submit(arguments.repeats)
            connect.round_trips(arguments.repeats)
        if "streams" in arguments.only:
            streams.small_batches(arguments.repeats, arguments.spark)
            streams.many_batches()
        if "growth" in arguments.only:
            scaling.growth()
        if "memory" in arguments.only:
            scaling.memory()


if __name__ == "__main__":
    main()
