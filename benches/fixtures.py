"""The benchmark's data and tables. `deltalake` writes the tables, so none is laid out in our favour."""

from __future__ import annotations

import json
import os
import shutil
from pathlib import Path

import deltalake
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

ROWS, FILES, MANY_FILES = 6_000_000, 6, 100_000
MERGED = ROWS // 100
CHECKS = {"known_id": "id >= 0", "sane_amount": "amount < 1000000"}


def rows(ids: np.ndarray, partitions: int = 200) -> pa.Table:
    random = np.random.default_rng(int(ids[0]))
    users = pa.array(random.integers(0, 1 << 40, len(ids))).cast(pa.string())
    return pa.table(
        {
            "id": pa.array(ids, pa.int64()),
            "bucket": random.integers(0, partitions, len(ids), dtype=np.int32),
            "quantity": random.integers(0, 100_000, len(ids), dtype=np.int32),
            "kind": pa.array([f"kind-{number}" for number in range(20)]).take(random.integers(0, 20, len(ids))),
            "customer": pc.binary_join_element_wise("customer-", users, ""),
            "amount": random.random(len(ids)) * 1000,
            "seen": pa.array(1_700_000_000_000_000 + ids * 1_000_003, pa.timestamp("us", "UTC")),
        }
    )


def write_source(path: Path, count: int, partitions: int = 200) -> None:
    with pq.ParquetWriter(path, rows(np.arange(1)).schema) as writer:
        for start in range(0, count, 1_000_000):
            writer.write_table(rows(np.arange(start, min(count, start + 1_000_000)), partitions))


def write_changes(path: Path, count: int) -> None:
    """One row for each hundred of the table: half of them update rows in every file, and half are new."""
    pq.write_table(rows(np.concatenate([np.arange(7, count, 200), np.arange(count, count + count // 200)])), path)


def write_many_files(table: Path, count: int) -> None:
    """A checkpointed table of one-row files. Only the file with id 0 is on disk, since no other need be opened."""
    deltalake.write_deltalake(table, rows(np.arange(1)))
    lines = (table / f"_delta_log/{0:020}.json").read_text().splitlines()
    add = next(action["add"] for action in map(json.loads, lines) if "add" in action)
    stats = json.loads(add["stats"])
    with (table / f"_delta_log/{1:020}.json").open("w") as commit:
        for number in range(1, count):
            stats["minValues"]["id"] = stats["maxValues"]["id"] = number
            print(json.dumps({"add": add | {"path": f"{number}.parquet", "stats": json.dumps(stats)}}), file=commit)
    deltalake.DeltaTable(table).create_checkpoint()


def prepare(folder: Path) -> None:
    write_source(folder / "source.parquet", ROWS)
    write_changes(folder / "changes.parquet", ROWS)
    source = pq.read_table(folder / "source.parquet")
    pq.write_table(source, folder / "small_groups.parquet", row_group_size=250_000)
    for name, configuration in {"full": None, "vectors": {"delta.enableDeletionVectors": "true"}}.items():
        for part in range(FILES):
            rows_of_file = source.slice(part * ROWS // FILES, ROWS // FILES)
            deltalake.write_deltalake(folder / name, rows_of_file, mode="append", configuration=configuration)
    deltalake.DeltaTable.create(folder / "empty", source.schema)
    deltalake.DeltaTable.create(folder / "partitioned", source.schema, partition_by=["bucket"])
    deltalake.DeltaTable.create(folder / "checked", source.schema).alter.add_constraint(CHECKS)
    write_many_files(folder / "many", MANY_FILES)


def copy(table: Path, to: Path) -> None:
    """Data files never change, so links will do for them."""
    shutil.rmtree(to, ignore_errors=True)
    shutil.copytree(table, to, copy_function=lambda a, b: (shutil.copy2 if "_delta_log" in a else os.link)(a, b))
