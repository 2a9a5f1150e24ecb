"""Mends the Connect client where it fails on what works in PySpark on the JVM."""

import functools
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from pyspark.sql.connect.client import reattach
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.readwriter import DataFrameWriter

from siltstone.spark._rdd import RDD, DataFrameRows, JsonLines
from siltstone.spark._session import SparkSession


def patch() -> None:
    DataFrame.rdd = property(_rdd)
    DataFrame.toJSON = _as_lines(DataFrame.toJSON)
    DataFrameWriter.mode = _with_synonyms(DataFrameWriter.mode)
    reattach.ThreadPoolExecutor = _PoolThatOutlivesMain


def _rdd(frame: Any) -> RDD:
    if not isinstance(frame.sparkSession, SparkSession):
        # Python now asks the client's `__getattr__`, which refuses in its own words.
        raise AttributeError("rdd")
    return DataFrameRows(frame)


def _as_lines(to_json: Callable[[Any], Any]) -> Callable[..., Any]:
    def toJSON(frame: Any, use_unicode: bool = True) -> Any:
        return JsonLines(frame) if isinstance(frame.sparkSession, SparkSession) else to_json(frame)

    return toJSON


def _with_synonyms(set_mode: Callable[[Any, str | None], Any]) -> Callable[[Any, str | None], Any]:
    @functools.wraps(set_mode)
    def mode(writer: Any, saveMode: str | None) -> Any:
        return set_mode(writer, "error" if str(saveMode).lower() in ("errorifexists", "default") else saveMode)

    return mode


class _PoolThatOutlivesMain(ThreadPoolExecutor):
    """Python closes pools when the main thread ends. A job's other threads and exit handlers still run queries then."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        try:
            return super().submit(function, *arguments, **options)
        except RuntimeError:
            done: Future[Any] = Future()
            done.set_result(function(*arguments, **options))
            return done
