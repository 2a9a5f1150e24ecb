"""What a cluster on one machine costs, beside the embedded engine."""

from __future__ import annotations

import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import contenders
import fixtures
import work
from scaling import timed

sys.path += [str(Path(__file__).parent.parent / folder) for folder in ("tests", "tests/cluster")]

PIECES = ["append", "partitioned", "scan", "lookup", "delete", "delete_vectors", "update", "merge", "merge_vectors"]


def median_seconds(name: str, engine: contenders.Engine, repeats: int) -> float:
    def once(repeat: int) -> float:
        table, results = Path(f"copies/{repeat}").resolve(), []
        fixtures.copy(Path(piece.table), table)
        seconds = timed(lambda: results.append(piece.do(engine, str(table))))
        work.check(name, str(table), results[0], "siltstone")
        return seconds

    piece = work.WORK[name]
    return statistics.median(map(once, range(repeats)))


def small_append(engine: contenders.Engine) -> float:
    return statistics.median(timed(partial(engine.append_rows, "small", work.SMALL)) for _ in range(50))


def overhead(repeats: int) -> None:
    from processes import Cluster

    measures: dict[str, Callable[[contenders.Engine], float]] = {"Append 100 rows": small_append}
    for name in PIECES:
        title = work.WORK[name].title
        title = f"{name.split('_')[0].upper()} with deletion vectors" if name.endswith("_vectors") else title
        measures[title] = partial(median_seconds, name, repeats=repeats)
    print("| Work | Embedded | On the cluster | Times as long |\n| --- | --- | --- | --- |")
    with Cluster(Path.cwd()) as cluster:
        conf = {"siltstone.fsync": "false", "siltstone.clusterPartitions": "2"}
        engines = [contenders.Siltstone(conf), contenders.Siltstone(conf, cluster.address)]
        for title, measure in measures.items():
            here, there = map(measure, engines)
            print(f"| {title} | {1000 * here:,.0f} ms | {1000 * there:,.0f} ms | {there / here:.1f} |", flush=True)
