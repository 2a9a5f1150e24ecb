"""The engines under test, behind one interface. All write Snappy."""

from __future__ import annotations

import os
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds

# Sail reads its settings from the environment, and would otherwise write another codec than the others.
SAME_COMPRESSION = {"SAIL_PARQUET__COMPRESSION": "snappy"}
MERGE = (
    "MERGE INTO delta.`{table}` t USING source s ON t.id = s.id"
    " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
)


class Contender:
    def processes(self) -> list[int]:
        """The processes whose memory counts as the engine's."""
        return [os.getpid()]


class SparkLike(Contender):
    """An engine that speaks PySpark's API."""

    session: Any

    def append_rows(self, table: str, rows: pa.Table) -> None:
        self.session.createDataFrame(rows).write.format("delta").mode("append").save(table)

    def append_file(self, table: str, source: str, partition_by: list[str]) -> None:
        writer = self.session.read.parquet(source).write.format("delta").mode("append")
        (writer.partitionBy(*partition_by) if partition_by else writer).save(table)

    def scan(self, table: str, condition: str | None = None) -> pa.Table:
        rows = self.session.read.format("delta").load(table)
        return (rows.filter(condition) if condition else rows).toArrow()

    def add_column(self, table: str) -> None:
        self.session.sql(f"ALTER TABLE delta.`{table}` ADD COLUMNS (note STRING)").collect()

    def delete(self, table: str, condition: str) -> None:
        self.session.sql(f"DELETE FROM delta.`{table}` WHERE {condition}").collect()

    def update(self, table: str, column: str, value: str, condition: str) -> None:
        self.session.sql(f"UPDATE delta.`{table}` SET {column} = {value} WHERE {condition}").collect()

    def merge(self, table: str, source: str) -> None:
        self.session.read.parquet(source).createOrReplaceTempView("source")
        self.session.sql(MERGE.format(table=table)).collect()


class Siltstone(SparkLike):
    def __init__(self, conf: dict[str, str], cluster: str | None = None) -> None:
        import siltstone

        self.session = siltstone.Session(conf=conf, cluster=cluster)


class Sail(SparkLike):
    def __init__(self) -> None:
        from pysail.spark import SparkConnectServer
        from pyspark.sql import SparkSession

        self.server = SparkConnectServer(ip="127.0.0.1")
        self.server.start()
        self.session = SparkSession.builder.remote(f"sc://127.0.0.1:{self.server.listening_address[1]}").create()
        self.session.sql("SELECT 1").collect()


class Spark(SparkLike):
    def __init__(self) -> None:
        from pyspark.sql import SparkSession

        cores = os.cpu_count()
        settings = {
            "spark.driver.extraClassPath": os.environ["DELTA_JARS"].replace(",", os.pathsep),
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.memory": "6g",
            "spark.driver.maxResultSize": "0",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
            "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
            "spark.sql.session.timeZone": "UTC",
            # The defaults, 200 and 50, suit a cluster.
            "spark.sql.shuffle.partitions": cores,
            "spark.databricks.delta.snapshotPartitions": cores,
        }
        self.session = SparkSession.builder.master(f"local[{cores}]").config(map=settings).getOrCreate()
        self.session.sql("SELECT 1").collect()

    def processes(self) -> list[int]:
        return [*super().processes(), self.session._jvm.ProcessHandle.current().pid()]


class Deltalake(Contender):
    def __init__(self) -> None:
        import deltalake

        self.api = deltalake
        self.open_tables: dict[str, Any] = {}

    def append_rows(self, table: str, rows: pa.Table) -> None:
        # An open table is its fastest way to append again and again.
        if table not in self.open_tables:
            self.open_tables[table] = self.api.DeltaTable(table)
        self.api.write_deltalake(self.open_tables[table], rows, mode="append")

    def append_file(self, table: str, source: str, partition_by: list[str]) -> None:
        rows = ds.dataset(source).scanner().to_reader()
        self.api.write_deltalake(table, rows, mode="append", partition_by=partition_by or None)

    def scan(self, table: str, condition: str | None = None) -> pa.Table:
        return self.query(table, f"SELECT * FROM t WHERE {condition}" if condition else "SELECT * FROM t")

    def query(self, table: str, text: str) -> pa.Table:
        return pa.table(self.api.QueryBuilder().register("t", self.api.DeltaTable(table)).execute(text).read_all())

    def add_column(self, table: str) -> None:
        self.api.DeltaTable(table).alter.add_columns([self.api.Field("note", "string")])

    def delete(self, table: str, condition: str) -> None:
        self.api.DeltaTable(table).delete(condition)

    def update(self, table: str, column: str, value: str, condition: str) -> None:
        self.api.DeltaTable(table).update({column: value}, predicate=condition)

    def merge(self, table: str, source: str) -> None:
        rows = ds.dataset(source).to_table()
        merge = self.api.DeltaTable(table).merge(rows, "t.id = s.id", source_alias="s", target_alias="t")
        merge.when_matched_update_all().when_not_matched_insert_all().execute()


Engine = SparkLike | Deltalake
SPARK = {"spark": "Delta Spark"}
PEERS = {"deltalake": "deltalake", "sail": "Sail"}
# The peers never sync to disk. Siltstone does by default.
OURS = {"siltstone": "Siltstone", "unsynced": "Without fsync"}


def start(name: str) -> Engine:
    if other := {"deltalake": Deltalake, "sail": Sail, "spark": Spark}.get(name):
        return other()
    return Siltstone({"siltstone.fsync": "false"} if name == "unsynced" else {})
