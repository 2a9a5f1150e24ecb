"""Makes each DataFrame call take effect when it is made, as on the JVM.

The Connect client only notes a call, and reads its arguments at the next action. Jobs count on more: they try a
column or a table to see whether it exists, and they change a list or a loop's variable after passing it.
"""

import functools
import inspect
import os
import pickle
import threading
from collections.abc import Callable
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.errors.exceptions.connect import SparkConnectGrpcException
from pyspark.serializers import CloudPickleSerializer
from pyspark.sql.connect.column import Column
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.group import GroupedData, PandasCogroupedOps
from pyspark.sql.connect.readwriter import DataFrameReader
from pyspark.sql.connect.streaming.readwriter import DataStreamReader
from pyspark.sql.connect.udf import UserDefinedFunction

from siltstone.spark._session import SparkSession

_thread = threading.local()
_has_outer_columns = False


def patch() -> None:
    for owner in (DataFrame, DataFrameReader, DataStreamReader, GroupedData, PandasCogroupedOps):
        for name, method in list(vars(owner).items()):
            # `transform` runs the job's own code, whose calls each count.
            if inspect.isfunction(method) and not name.startswith("_") and name != "transform":
                setattr(owner, name, _settling(method))
    # PySpark 4.2 checks `df["name"]` and `df.name` only with this.
    os.environ.setdefault("PYSPARK_VALIDATE_COLUMN_NAME_LEGACY", "1")
    Column.outer = _noting_outer(Column.outer)
    UserDefinedFunction._build_common_inline_user_defined_function = _pickling(
        UserDefinedFunction._build_common_inline_user_defined_function
    )


def _settling(method: Callable[..., Any]) -> Callable[..., Any]:
    """The steps that the client takes inside a call cost no round trips of their own."""

    @functools.wraps(method)
    def call(*arguments: Any, **options: Any) -> Any:
        if getattr(_thread, "is_in_call", False):
            return method(*arguments, **options)
        _thread.is_in_call = True
        try:
            result = method(*arguments, **options)
            for frame in result if isinstance(result, list) and method.__name__ == "randomSplit" else [result]:
                if isinstance(frame, DataFrame) and isinstance(frame.sparkSession, SparkSession):
                    _settle(frame)
            return result
        finally:
            _thread.is_in_call = False

    return call


def _settle(frame: Any) -> None:
    """Fixes the plan's message as it is now, and has the server analyse it."""
    if "plan" in vars(frame._plan):
        return
    message = frame._plan.plan(frame.sparkSession.client)
    frame._plan.plan = lambda _: message
    known_schema, frame._cached_schema = frame._cached_schema, None
    try:
        _ = frame._schema
    except SparkConnectGrpcException as error:
        # What the engine merely lacks is refused by the action, if one ever comes.
        is_waiting_for_outer = _has_outer_columns and "RESOLVE" in (error.getCondition() or "")
        if isinstance(error, AnalysisException) and not is_waiting_for_outer:
            raise
        frame._cached_schema = known_schema


def _noting_outer(outer: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A subquery's outer column resolves only in the whole query, and the client does not mark which column it is."""

    @functools.wraps(outer)
    def noted(column: Any) -> Any:
        global _has_outer_columns
        _has_outer_columns = True
        return outer(column)

    return noted


class _Pickled:
    """Is unpickled as the function was when this was made."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._pickle = CloudPickleSerializer().dumps(function)

    def __reduce__(self) -> tuple[Callable[[bytes], Any], tuple[bytes]]:
        return pickle.loads, (self._pickle,)


def _pickling(build: Callable[..., Any]) -> Callable[..., Any]:
    """As on the JVM, a UDF keeps the values that its variables had when it was first applied."""

    @functools.wraps(build)
    def built(udf: Any, /, *arguments: Any, **named: Any) -> Any:
        call = build(udf, *arguments, **named)
        if not hasattr(udf, "_pickled"):
            udf._pickled = _Pickled(udf.func)
        call._function._func = udf._pickled
        return call

    return built
