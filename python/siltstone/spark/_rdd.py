"""What stands in for an RDD: the few calls that DataFrame jobs make, and the DataFrame way for the others."""

from __future__ import annotations

from collections.abc import Iterator
from types import GenericAlias
from typing import Any, NoReturn

from pyspark.sql.connect.plan import Repartition, RepartitionByExpression

from siltstone.spark._refusals import no_rdds

_SAME_ON_DATAFRAMES = (
    "cache checkpoint coalesce collect count distinct filter first foreach foreachPartition join persist "
    "randomSplit repartition sample subtract take toLocalIterator union unpersist"
)
_ADVICE = {name: f"use df.{name}(..)" for name in _SAME_ON_DATAFRAMES.split()} | {
    name: advice
    for names, advice in {
        "map mapValues keyBy keys values": "use df.select(..) or df.withColumn(..), with a udf for Python code",
        "flatMap flatMapValues": "use explode(..), or df.collect() and a list comprehension",
        "mapPartitions mapPartitionsWithIndex": "use df.mapInPandas(..) or df.mapInArrow(..)",
        "aggregate fold max mean min reduce stats sum": "use df.agg(..)",
        "aggregateByKey combineByKey foldByKey groupBy groupByKey reduceByKey": "use df.groupBy(..).agg(..)",
        "countByKey countByValue": "use df.groupBy(..).count()",
        "collectAsMap": "use dict(df.collect())",
        "sortBy sortByKey takeOrdered top": "use df.orderBy(..)",
        "zipWithIndex zipWithUniqueId": "use row_number() over a window, or monotonically_increasing_id()",
        "glom": "use df.groupBy(spark_partition_id())",
        "saveAsTextFile": "use df.write.text(..)",
    }.items()
    for name in names.split()
}


class RDD:
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]
    # How to get the `df` that the advice speaks of.
    _first_step = ""

    def _local_rows(self) -> list[Any]:
        raise no_rdds("making a DataFrame of df.rdd", "use df.toDF(*names) for new names, or df.to(schema)")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)

        def refuse(*_: object, **__: object) -> NoReturn:
            raise no_rdds(f"rdd.{name}", self._first_step + _ADVICE.get(name, "use the DataFrame's own methods"))

        return refuse


class Parallelized(RDD):
    """Rows in the driver's memory, on their way to a DataFrame."""

    _first_step = "make a DataFrame with toDF(..), and "

    def __init__(self, session: Any, rows: list[Any], partitions: int) -> None:
        self._session, self._rows, self._partitions = session, rows, partitions

    def _local_rows(self) -> list[Any]:
        return self._rows

    def toDF(self, schema: Any = None, sampleRatio: float | None = None) -> Any:
        return self._session.createDataFrame(self._rows, schema)

    def isEmpty(self) -> bool:
        return not self._rows

    def getNumPartitions(self) -> int:
        return self._partitions


class DataFrameRows(RDD):
    """`df.rdd`."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def toDF(self, *_: object, **__: object) -> Any:
        return self._local_rows()

    def isEmpty(self) -> bool:
        return bool(self._frame.isEmpty())

    def getNumPartitions(self) -> int:
        """What a `repartition` has just asked for, or else the default: the engine splits its work by itself."""
        plan = self._frame._plan
        if isinstance(plan, RepartitionByExpression) and plan.num_partitions:
            return int(plan.num_partitions)
        default = int(self._frame.sparkSession.sparkContext.defaultParallelism)
        if isinstance(plan, Repartition):
            return int(plan._num_partitions if plan._shuffle else min(plan._num_partitions, default))
        return default


class JsonLines(RDD):
    """`df.toJSON()`."""

    _first_step = "select to_json(struct('*')), and "

    def __init__(self, frame: Any) -> None:
        self._lines = frame.selectExpr("to_json(struct(*))")

    def collect(self) -> list[str]:
        return [line for (line,) in self._lines.collect()]

    def take(self, num: int) -> list[str]:
        return [line for (line,) in self._lines.take(num)]

    def first(self) -> str:
        if lines := self.take(1):
            return lines[0]
        raise ValueError("the DataFrame is empty")

    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[str]:
        return (line for (line,) in self._lines.toLocalIterator())
