"""The entry point: a warehouse, its settings, and the ways to get a DataFrame."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any

from siltstone import _native
from siltstone._arguments import OptionValue, Path, Schema, as_text, optional_module, type_json
from siltstone.dataframe import DataFrame
from siltstone.errors import AnalysisException
from siltstone.reader import DataFrameReader
from siltstone.report import Report

_NO_DEFAULT: Any = object()


class RuntimeConfig:
    """A session's settings, under Spark's and Delta's names. Ours start with `siltstone.`."""

    def __init__(self, native: _native.Session) -> None:
        self._native = native

    def set(self, key: str, value: str | int | bool) -> None:
        self._native.set_conf(key, as_text(value))

    def get(self, key: str, default: str | None = _NO_DEFAULT) -> str | None:
        """The value as set, else `default`, else the setting's own default."""
        if default is not _NO_DEFAULT:
            return self.getAll.get(key, default)
        value = self._native.get_conf(key)
        if value is None:
            raise AnalysisException("SQL_CONF_NOT_FOUND", f"the setting {key} has no value", None, "pass a default")
        return value

    def unset(self, key: str) -> None:
        self._native.unset_conf(key)

    @property
    def getAll(self) -> dict[str, str]:
        """What has been set."""
        return {row[0]: row[1] for row in self._native.sql("SET", None, None).collect()}


class Session:
    """Siltstone's `SparkSession`. It is cheap to make, and threads may share one.

    `warehouse` is the folder or URL of the named tables, by default `spark-warehouse`.
    `storage_options` configure S3, GCS and Azure.
    `cluster` is the address of a `siltstone-cluster` scheduler, whose executors then read and write the rows.
    """

    def __init__(
        self,
        warehouse: Path | None = None,
        conf: Mapping[str, OptionValue] | None = None,
        storage_options: Mapping[str, OptionValue] | None = None,
        cluster: str | None = None,
    ) -> None:
        location = None if warehouse is None else os.fspath(warehouse)
        self._native = _native.Session(location, _pairs(conf), _pairs(storage_options), cluster)
        self.conf = RuntimeConfig(self._native)

    @property
    def read(self) -> DataFrameReader:
        return DataFrameReader(self)

    def table(self, tableName: str) -> DataFrame:
        return self.read.table(tableName)

    def sql(self, sqlQuery: str, args: Mapping[str, Any] | Sequence[Any] | None = None) -> DataFrame:
        """Runs a command at once, or plans a query. `args` are the values of its `:name` or `?` markers."""
        if isinstance(args, str | bytes):
            raise TypeError("args is a list of values for ? markers, or a dict of values for :name markers")
        if isinstance(args, Mapping):
            return DataFrame(self, self._native.sql(sqlQuery, dict(args), None))
        return DataFrame(self, self._native.sql(sqlQuery, None, None if args is None else list(args)))

    def range(self, start: int, end: int | None = None, step: int = 1) -> DataFrame:
        """The column `id`, with the values of Python's `range`."""
        start, end = (0, start) if end is None else (start, end)
        return self.sql("SELECT * FROM range(?, ?, ?)", [start, end, step])

    def createDataFrame(self, data: Any, schema: Schema | Sequence[str] | None = None) -> DataFrame:
        """Takes an Arrow table or stream, a pandas or Polars frame, or a list of dicts, tuples or Rows.

        `schema` is a column list such as `"id INT, name STRING"`, a StructType, an Arrow schema, or just the names.
        """
        names = list(schema) if isinstance(schema, list | tuple) else None
        typed = None if schema is None or names is not None else type_json(schema)  # type: ignore[arg-type]
        if isinstance(data, DataFrame) and typed is None:
            frame = data
        elif (stream := _as_arrow(data)) is not None:
            # What knows its length is in memory and can be read many times. Anything else is streamed, once.
            in_memory = isinstance(stream, Sized)
            frame = DataFrame(self, self._native.read_arrow(stream.__arrow_c_stream__(), typed, in_memory))
        else:
            frame = self._from_rows(data, typed)
        return frame if names is None else frame.toDF(names + frame.columns[len(names) :])

    def _from_rows(self, rows: Any, typed: str | None) -> DataFrame:
        if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
            raise TypeError(
                f"a DataFrame cannot be made from a {type(rows).__name__}: "
                "give a list of dicts or tuples, an Arrow table or stream, or a pandas or Polars frame"
            )
        kind = json.loads(typed) if typed else None
        if kind and (isinstance(kind, str) or kind["type"] != "struct"):
            field = {"name": "value", "type": kind, "nullable": True, "metadata": {}}
            rows, typed = ((value,) for value in rows), json.dumps({"type": "struct", "fields": [field]})
        return DataFrame(self, self._native.read_rows(rows, typed))

    def migrate(self, declarations: str, apply: bool = False, allowDrop: bool = False) -> list[Report]:
        """Compares CREATE TABLE statements with the live tables, and reports the statements that each table needs.

        `apply` runs them, in one commit for each table. Nothing is dropped without `allowDrop`.
        """
        return [Report(*table) for table in self._native.migrate(declarations, apply, allowDrop)]

    def doctor(self, tableName: str) -> Report:
        """Reads a table's whole log and its data. The report's `damage` is empty if all is well."""
        return Report(*self._native.doctor(tableName))

    def stop(self) -> None:
        """Does nothing, because a session holds nothing open. Jobs written for Spark call it."""

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()


def _pairs(given: Mapping[str, OptionValue] | None) -> list[tuple[str, str]]:
    return [(key, as_text(value)) for key, value in (given or {}).items() if value is not None]


def _as_arrow(data: Any) -> Any:
    """The data as something that exports an Arrow stream, or None for plain rows."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(data, pandas.DataFrame):
        return optional_module("pyarrow", "pyarrow").Table.from_pandas(data, preserve_index=False)
    if polars and isinstance(data, polars.LazyFrame):
        return data.collect()
    return data if hasattr(data, "__arrow_c_stream__") else None
