"""Mends the Connect client where it fails on what works in PySpark on the JVM."""

import functools
import uuid
from collections.abc import Callable
from typing import Any

from pyspark import SparkConf
from pyspark.sql.connect.client import SparkConnectClient
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.readwriter import DataFrameWriter

from siltstone import _native
from siltstone.spark._rdd import RDD, DataFrameRows, JsonLines
from siltstone.spark._session import SparkSession


def patch() -> None:
    SparkConf.toDebugString = _without_secrets
    DataFrame.rdd = property(_rdd)
    DataFrame.toJSON = _as_lines(DataFrame.toJSON)
    DataFrameWriter.mode = _with_synonyms(DataFrameWriter.mode)
    new_request = SparkConnectClient._execute_plan_request_with_metadata
    SparkConnectClient._execute_plan_request_with_metadata = _with_id(new_request)


def _without_secrets(conf: Any) -> str:
    """Jobs log this text."""
    return "\n".join(f"{key}={_native.shown_setting(key, value)}" for key, value in sorted(conf.getAll()))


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


def _with_id(new_request: Callable[..., Any]) -> Callable[..., Any]:
    """By its id, Ctrl-C stops a request and the server runs it only once. The client gives one only to reattach."""

    @functools.wraps(new_request)
    def request(*arguments: Any, **options: Any) -> Any:
        made = new_request(*arguments, **options)
        made.operation_id = made.operation_id or str(uuid.uuid4())
        return made

    return request
