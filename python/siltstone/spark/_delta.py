"""Makes the `delta` package behave over Spark Connect as it does on the JVM, where jobs depend on that."""

import functools
import importlib.util
import json
from collections.abc import Callable
from typing import Any

from pyspark.errors.exceptions.connect import SparkConnectGrpcException
from pyspark.sql.connect.client import core

from siltstone.spark._session import SparkSession

_EXCEPTIONS_PACKAGE = "io.delta.exceptions."


def patch() -> None:
    found = importlib.util.find_spec("delta")
    # A job's own module or folder may have the name too.
    if not (found and found.submodule_search_locations and importlib.util.find_spec("delta.connect")):
        return
    from delta.tables import DeltaTable

    DeltaTable.forPath = staticmethod(_checked(DeltaTable.forPath))
    DeltaTable.forName = staticmethod(_checked(DeltaTable.forName))
    DeltaTable.isDeltaTable = staticmethod(_as_bool(DeltaTable.isDeltaTable))
    core.convert_exception = _with_delta_classes(core.convert_exception)


def _checked(find: Callable[..., Any]) -> Callable[..., Any]:
    """Jobs create a table when `forPath` or `forName` fails, and Delta Connect's never do."""

    @functools.wraps(find)
    def checked(sparkSession: Any, *arguments: Any, **options: Any) -> Any:
        table = find(sparkSession, *arguments, **options)
        if isinstance(sparkSession, SparkSession):
            _ = table.toDF().schema
        return table

    return checked


def _as_bool(test: Callable[..., Any]) -> Callable[..., bool]:
    """Delta Connect answers with NumPy's bool, which `is True` and `json.dumps` do not know."""
    return functools.wraps(test)(lambda *arguments, **options: bool(test(*arguments, **options)))


def _with_delta_classes(convert: Callable[..., Any]) -> Callable[..., Any]:
    """Delta Connect has classes for a conflict, but nothing that raises them."""

    @functools.wraps(convert)
    def converted(info: Any, *arguments: Any, **options: Any) -> Any:
        error = convert(info, *arguments, **options)
        for name in json.loads(info.metadata.get("classes") or "[]"):
            if name.startswith(_EXCEPTIONS_PACKAGE) and (kind := _conflict(name.removeprefix(_EXCEPTIONS_PACKAGE))):
                error.__class__ = kind
                break
        return error

    return converted


@functools.cache
def _conflict(name: str) -> type | None:
    """A class that is caught by this name and as any conflict, and that keeps the client's error condition."""
    from delta.connect import exceptions

    if not hasattr(exceptions, name):
        return None
    bases = dict.fromkeys([getattr(exceptions, name), exceptions.DeltaConcurrentModificationException])
    return type(name, (*bases, SparkConnectGrpcException), {"__module__": "delta.exceptions"})
