"""The entry point: a warehouse, its settings, and the ways to get a DataFrame."""

from __future__ import annotations

import dataclasses
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from typing import TYPE_CHECKING, Any

from siltstone import _missing, _native
from siltstone._arguments import OptionValue, Path, Schema, as_text, optional_module, type_json
from siltstone.dataframe import DataFrame
from siltstone.errors import AnalysisException
from siltstone.reader import DataFrameReader
from siltstone.report import Report
from siltstone.streams import DataStreamReader

_NO_DEFAULT: Any = object()


class RuntimeConfig:
    """What `Session.conf` is: the settings, under Spark's and Delta's names. Siltstone's start with `siltstone.`."""

    def __init__(self, native: _native.Session) -> None:
        self._native = native

    def set(self, key: str, value: str | int | bool) -> None:
        """Changes a setting for this session."""
        self._native.set_conf(key, as_text(value))

    def get(self, key: str, default: str | None = _NO_DEFAULT) -> str | None:
        """The value as set, else `default`, else the setting's own default."""
        if default is not _NO_DEFAULT and key not in self.getAll:
            return default
        value = self._native.get_conf(key)
        if value is None:
            raise AnalysisException("SQL_CONF_NOT_FOUND", f"the setting {key} has no value", None, "pass a default")
        return value

    def unset(self, key: str) -> None:
        """Puts a setting back to its default."""
        self._native.unset_conf(key)

    @property
    def getAll(self) -> dict[str, str]:
        """All settings that have been set. Secrets are redacted."""
        return {row[0]: row[1] for row in self._native.sql("SET", None, None).collect()}


class Session:
    """The entry point, like a `SparkSession`. It starts no server, is cheap to make, and threads may share one.

    - `warehouse` is the folder or URL of the named tables, by default `spark-warehouse`.
    - `conf` has the initial settings; the attribute `conf`, a `RuntimeConfig`, changes them later.
    - `storage_options` configure S3, GCS and Azure, under the names of their environment variables in lower case.
    - `cluster` is the address of a `siltstone-cluster` scheduler, whose executors then read and write the rows.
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
        """A reader for Delta tables and for Parquet, CSV, JSON and text files."""
        return DataFrameReader(self)

    @property
    def readStream(self) -> DataStreamReader:
        """A reader for streams, which give only the rows that are new."""
        return DataStreamReader(self)

    def table(self, tableName: str) -> DataFrame:
        """Opens a table or a view by its name."""
        return self.read.table(tableName)

    def sql(self, sqlQuery: str, args: Mapping[str, Any] | Sequence[Any] | None = None) -> DataFrame:
        """Runs one statement. A command runs at once, and a query when its rows are asked for.

        `args` holds the parameters: a dict for `:name` markers, or a list for `?` markers.
        """
        if isinstance(args, str | bytes):
            raise TypeError("args is a list of values for ? markers, or a dict of values for :name markers")
        if isinstance(args, Mapping):
            return DataFrame(self, self._native.sql(sqlQuery, dict(args), None))
        return DataFrame(self, self._native.sql(sqlQuery, None, None if args is None else list(args)))

    def range(self, start: int, end: int | None = None, step: int = 1) -> DataFrame:
        """A DataFrame with one column, `id`, that has the values of Python's `range`."""
        start, end = (0, start) if end is None else (start, end)
        return self.sql("SELECT * FROM range(?, ?, ?)", [start, end, step])

    def createDataFrame(self, data: Any, schema: Schema | Sequence[str] | None = None) -> DataFrame:
        """Takes an Arrow table or stream, a pandas or Polars frame, or a list of dicts, tuples or Rows.

        `schema` is a column list such as `"id INT, name STRING"`, a StructType, an Arrow schema, or just the names.
        """
        names = list(schema) if isinstance(schema, list | tuple) else None
        typed = None if schema is None or names is not None else type_json(schema)  # type: ignore[arg-type]
        pandas = sys.modules.get("pandas")
        fields = json.loads(typed).get("fields") if typed and typed.startswith("{") else None
        width = len(fields or names or ())
        if isinstance(data, DataFrame) and typed is None:
            frame = data
        elif pandas and isinstance(data, pandas.DataFrame):
            frame = self._from_pandas(data, typed, fields, width)
        elif (stream := _as_arrow(data, width)) is not None:
            # What knows its length is in memory and can be read many times. Anything else is streamed, once.
            in_memory = isinstance(stream, Sized)
            frame = DataFrame(self, self._native.read_arrow(stream.__arrow_c_stream__(), typed, in_memory, False))
        else:
            rows = _as_rows(data)
            frame = self._from_rows(rows, typed)
            if names and any(isinstance(row, Mapping) or dataclasses.is_dataclass(row) for row in rows):
                frame = frame.select(_in_order_of(names, frame.columns))
        return frame if names is None else frame.toDF(names + frame.columns[len(names) :])

    def _from_pandas(self, data: Any, typed: str | None, fields: list[Any] | None, width: int) -> DataFrame:
        pyarrow = optional_module("pyarrow", "pyarrow")
        # A schema that is only as long as the columns says that the index is not wanted.
        if not 0 < width <= len(data.columns):
            data = _with_index_as_columns(data)
        columns = []
        for position in range(len(data.columns)):
            values = data.iloc[:, position]
            if _holds_objects(values):
                # Arrow would make a struct of a dict, and give all values the type of the first.
                field = fields[position : position + 1] if fields else None
                kind = json.dumps({"type": "struct", "fields": field}) if field else None
                name = field[0]["name"] if field else str(data.columns[position])
                rows = ({name: value} for value in values.astype(object).where(values.notna(), None))
                columns.append(DataFrame(self, self._native.read_rows(rows, kind, True)).toArrow().column(0))
            else:
                columns.append(pyarrow.array(values, from_pandas=True))
        table = pyarrow.table(columns, names=list(map(str, data.columns)))
        return DataFrame(self, self._native.read_arrow(table.__arrow_c_stream__(), typed, True, True))

    def _from_rows(self, rows: Iterable[Any], typed: str | None) -> DataFrame:
        kind = json.loads(typed) if typed else None
        if kind and (isinstance(kind, str) or kind["type"] != "struct"):
            field = {"name": "value", "type": kind, "nullable": True, "metadata": {}}
            rows, typed = ((value,) for value in rows), json.dumps({"type": "struct", "fields": [field]})
        return DataFrame(self, self._native.read_rows(rows, typed, False))

    def migrate(self, declarations: str, apply: bool = False, allowDrop: bool = False) -> list[Report]:
        """Compares CREATE TABLE statements with the live tables, and reports the statements that each table needs.

        `apply` runs them, in one commit for each table unless its catalog needs more. Nothing is dropped without
        `allowDrop`.
        """
        return [Report(*table) for table in self._native.migrate(declarations, apply, allowDrop)]

    def register(self, folder: Path, apply: bool = False) -> list[Report]:
        """Lists the tables in a warehouse folder that Spark made, with a report for each.

        `apply` adds its Delta and Parquet tables to the catalog, as external tables. None of their files is changed.
        """
        return [Report(*table) for table in self._native.register(os.fspath(folder), apply)]

    def doctor(self, tableName: str) -> Report:
        """Checks a table's whole log and its data files. The report's `damage` is empty if all is well."""
        return Report(*self._native.doctor(tableName))

    def stop(self) -> None:
        """Does nothing, because a session holds nothing open. Jobs written for Spark call it."""

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            raise _missing.attribute(Session, name)


def _pairs(given: Mapping[str, OptionValue] | None) -> list[tuple[str, str]]:
    return [(key, as_text(value)) for key, value in (given or {}).items() if value is not None]


def _as_arrow(data: Any, width: int) -> Any:
    """The data as something that exports an Arrow stream, or None for plain rows. `width` is that of a given schema."""
    polars, pyarrow = sys.modules.get("polars"), sys.modules.get("pyarrow")
    if pyarrow and isinstance(data, pyarrow.RecordBatchReader):
        return pyarrow.RecordBatchReader.from_batches(data.schema, _checked_batches(data))
    if pyarrow and isinstance(data, pyarrow.Table | pyarrow.RecordBatch) and not 0 < width <= data.num_columns:
        return _with_range_index(data)
    if polars and isinstance(data, polars.LazyFrame):
        return data.collect()
    return data if hasattr(data, "__arrow_c_stream__") else None


def _checked_batches(reader: Any) -> Iterator[Any]:
    """Arrow's stream interface sends no types with a batch, so one of other types would be misread."""
    for number, batch in enumerate(reader, 1):
        if (batch.schema.names, batch.schema.types) != (reader.schema.names, reader.schema.types):
            own, expected = (", ".join(f"{it.name} {it.type}" for it in of.schema) for of in (batch, reader))
            raise TypeError(f"batch {number} has ({own}), and its reader's schema is ({expected})")
        yield batch


def _with_range_index(table: Any) -> Any:
    """pandas leaves an index that counts up evenly in the metadata alone. A named one becomes the last column."""
    for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"] is not None and str(index["name"]) not in table.schema.names:
            values = range(index["start"], index["stop"], index["step"])
            if len(values) == table.num_rows:
                return table.append_column(str(index["name"]), sys.modules["pyarrow"].array(values, "int64"))
    return table


def _as_rows(data: Any) -> list[Any]:
    if isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable):
        raise TypeError(
            f"a DataFrame cannot be made from a {type(data).__name__}: "
            "give a list of dicts or tuples, an Arrow table or stream, or a pandas or Polars frame"
        )
    return list(data)


def _in_order_of(names: list[str], keys: list[str]) -> list[str]:
    """The keys of dict rows in the order of `names`. Names that are no keys rename the other keys, as sorted."""
    spelt = {key.lower(): key for key in keys} | {key: key for key in keys}
    matched = [spelt.get(name) or spelt.get(name.lower()) for name in names]
    others = [key for key in keys if key not in matched]
    return [key or others.pop(0) for key in matched if key or others] + others


def _with_index_as_columns(frame: Any) -> Any:
    """The named levels of a pandas index become the first columns, unless a column already has their values."""

    def is_kept(name: Any) -> bool:
        return name in frame.columns and frame[name].array.equals(frame.index.get_level_values(name).array)

    levels = [name for name in frame.index.names if name is not None and not is_kept(name)]
    return frame.reset_index(levels, allow_duplicates=True) if levels else frame


def _holds_objects(column: Any) -> bool:
    """Whether a pandas column has Python values whose types can differ."""
    values = column.cat.categories if column.dtype == "category" else column
    kind = sys.modules["pandas"].api.types.infer_dtype(values)
    if values.dtype != object or kind in ("empty", "string", "bytes"):
        return bool(kind == "period")
    array = sys.modules["numpy"].ndarray
    kinds = {value.dtype.str if isinstance(value, array) else "|O" for value in values.dropna()}
    return len(kinds) > 1 or "|O" in kinds
