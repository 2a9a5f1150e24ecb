"""The engines that run whole jobs, with their default settings. DuckDB and Polars read and write plain Parquet."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

import contenders
import events

Rows = list[tuple[Any, ...]]


class SparkLike:
    def __init__(self, session: Any, process: int | None = None) -> None:
        self.session, self.process = session, process or os.getpid()

    def register(self, table: Path) -> None:
        self.session.read.format("delta").load(str(table)).createOrReplaceTempView(table.name)

    def load(self, source: Path, target: Path) -> None:
        read = self.session.read
        rows = (
            read.csv(str(source), header=True, inferSchema=True) if source.suffix == ".csv" else read.json(str(source))
        )
        rows.write.format("delta").save(str(target))

    def query(self, text: str) -> Rows:
        return [tuple(row) for row in self.session.sql(text).collect()]

    def clean(self, step: events.Step) -> Rows:
        return self.query(events.summary(step.spark, step.is_text))

    def latest(self) -> Rows:
        return self.query(events.LATEST)


class DuckDB:
    def __init__(self) -> None:
        self.database, self.process = duckdb.connect(), os.getpid()
        self.database.execute("SET enable_progress_bar = false")

    def register(self, table: Path) -> None:
        self.database.read_parquet(str(table / "*.parquet")).create_view(table.name)

    def load(self, source: Path, target: Path) -> None:
        target.mkdir()
        read = self.database.read_csv if source.suffix == ".csv" else self.database.read_json
        read(str(source)).write_parquet(str(target / "rows.parquet"))

    def query(self, text: str) -> Rows:
        return self.database.sql(text).fetchall()

    def clean(self, step: events.Step) -> Rows:
        return self.query(events.summary(step.duckdb, step.is_text))

    def latest(self) -> Rows:
        return self.query(events.LATEST)


class Polars:
    def __init__(self) -> None:
        self.tables: dict[str, pl.LazyFrame] = {}
        self.process = os.getpid()

    def register(self, table: Path) -> None:
        self.tables[table.name] = pl.scan_parquet(table / "*.parquet")

    def load(self, source: Path, target: Path) -> None:
        rows = pl.scan_csv(source, try_parse_dates=True) if source.suffix == ".csv" else pl.scan_ndjson(source)
        rows.sink_parquet(target / "rows.parquet", compression="snappy", mkdir=True)

    def query(self, text: str) -> Rows:
        return pl.SQLContext(self.tables).execute(text).collect().rows()

    def clean(self, step: events.Step) -> Rows:
        if step.polars is None:
            raise NotImplementedError(f"Polars has no {step.title}")
        value = pl.col("v")
        total = (value.str.len_chars() if step.is_text else value).sum()
        values = self.tables["events"].select(v=step.polars)
        return values.select(total=total, least=value.min(), most=value.max()).collect().rows()

    def latest(self) -> Rows:
        latest = self.tables["events"].filter(pl.col("seen") == pl.col("seen").max().over("account"))
        return latest.select(pl.len(), pl.col("id").sum(), pl.col("email").str.len_chars().sum()).collect().rows()


def embedded(conf: dict[str, str] | None = None) -> SparkLike:
    return SparkLike(contenders.Siltstone(conf or {}).session)


def served() -> SparkLike:
    """The server ends with this process's group."""
    from pyspark.sql import SparkSession

    server = subprocess.Popen(
        ["siltstone", "serve", "--port", "0"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    assert server.stdout
    return SparkLike(SparkSession.builder.remote(server.stdout.readline().strip()).create(), server.pid)


def sail() -> SparkLike:
    contender = contenders.Sail()
    # The server stops when nothing holds it.
    contender.session.contender = contender
    return SparkLike(contender.session)


Engine = SparkLike | DuckDB | Polars
LIMIT = "2g"
START = {
    "duckdb": DuckDB,
    "polars": Polars,
    "sail": sail,
    "siltstone": embedded,
    "served": served,
    "limited": lambda: embedded({"siltstone.memoryLimit": LIMIT}),
}
