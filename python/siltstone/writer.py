"""Writing a DataFrame: `frame.write` and `frame.writeTo(table)`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from siltstone import _missing, _native
from siltstone._arguments import Names, OptionValue, Path, as_text, flat, given_only, set_options, sql_text
from siltstone.report import Report

#: What a writer's final call returns: None, or the plan after `dryRun()`.
Outcome = TypeVar("Outcome", bound=Report | None)


class _Request:
    """What a writer has been told. The engine reads these attributes."""

    def __init__(self) -> None:
        self.format: str | None = None
        self.mode = "error"
        self.options: dict[str, str] = {}
        self.properties: dict[str, str] = {}
        self.partition_by: list[str] = []
        self.cluster_by: list[str] = []
        self.dry_run = False


class DataFrameWriter(Generic[Outcome]):
    """What `DataFrame.write` gives. An overwrite replaces a table's rows, and keeps its schema and properties.

    The call that writes returns `None`, or a `Report` after `dryRun()`.
    """

    def __init__(self, frame: _native.Frame) -> None:
        self._frame, self._request = frame, _Request()

    def format(self, source: str) -> DataFrameWriter[Outcome]:
        """Sets the format: `delta`, the default, `parquet`, `json`, `csv` or `text`."""
        self._request.format = source
        return self

    def mode(self, saveMode: str | None) -> DataFrameWriter[Outcome]:
        """What to do if the table exists: `error`, the default, `append`, `overwrite` or `ignore`."""
        if saveMode is not None:
            self._request.mode = saveMode
        return self

    def option(self, key: str, value: OptionValue) -> DataFrameWriter[Outcome]:
        """Sets an option, such as `mergeSchema`. Case does not count in its name, and `None` unsets it."""
        set_options(self._request.options, {key: value})
        return self

    def options(self, **options: OptionValue) -> DataFrameWriter[Outcome]:
        """Sets several options."""
        set_options(self._request.options, options)
        return self

    def partitionBy(self, *cols: Names) -> DataFrameWriter[Outcome]:
        """Sets the partition columns."""
        self._request.partition_by = flat(cols)
        return self

    def clusterBy(self, *cols: Names) -> DataFrameWriter[Outcome]:
        """Sets the columns for liquid clustering, which OPTIMIZE then carries out."""
        self._request.cluster_by = flat(cols)
        return self

    def dryRun(self) -> DataFrameWriter[Report]:
        """Makes the final call write nothing and return its plan."""
        self._request.dry_run = True
        return cast("DataFrameWriter[Report]", self)

    def save(
        self,
        path: Path | None = None,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Names | None = None,
        **options: OptionValue,
    ) -> Outcome:
        """Writes to a path, matching columns by name. A column of another type is refused, not cast."""
        self._take(format, mode, partitionBy, options)
        return self._finish("save", "" if path is None else os.fspath(path))

    def saveAsTable(
        self,
        name: str,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Names | None = None,
        **options: OptionValue,
    ) -> Outcome:
        """Writes to a named table, matching columns by name."""
        self._take(format, mode, partitionBy, options)
        return self._finish("saveAsTable", name)

    def insertInto(self, tableName: str, overwrite: bool | None = None) -> Outcome:
        """Writes to an existing table, matching columns by position."""
        if overwrite is not None:
            self.mode("overwrite" if overwrite else "append")
        return self._finish("insertInto", tableName)

    def parquet(
        self, path: Path, mode: str | None = None, partitionBy: Names | None = None, compression: str | None = None
    ) -> Outcome:
        """Writes a plain Parquet folder."""
        return self.save(path, "parquet", mode, partitionBy, compression=compression)

    def csv(
        self, path: Path, mode: str | None = None, partitionBy: Names | None = None, **options: OptionValue
    ) -> Outcome:
        """Writes a folder of CSV files."""
        return self.save(path, "csv", mode, partitionBy, **options)

    def json(
        self, path: Path, mode: str | None = None, partitionBy: Names | None = None, **options: OptionValue
    ) -> Outcome:
        """Writes a folder of JSON Lines."""
        return self.save(path, "json", mode, partitionBy, **options)

    def text(self, path: Path, compression: str | None = None, lineSep: str | None = None) -> Outcome:
        """Writes one STRING column, as a line for each row."""
        return self.save(path, "text", compression=compression, lineSep=lineSep)

    def _take(
        self, format: str | None, mode: str | None, partitionBy: Names | None, options: dict[str, OptionValue]
    ) -> None:
        self.mode(mode).options(**given_only(options))
        if format is not None:
            self.format(format)
        if partitionBy is not None:
            self.partitionBy(partitionBy)

    def _finish(self, call: str, target: str) -> Outcome:
        plan = self._frame.write(self._request, call, target)
        return cast("Outcome", plan and Report(*plan))

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            raise _missing.attribute(DataFrameWriter, name)


class DataFrameWriterV2(Generic[Outcome]):
    """What `DataFrame.writeTo` gives. A replace redefines the table from the new data, properties included.

    The call that writes returns `None`, or a `Report` after `dryRun()`.
    """

    def __init__(self, frame: _native.Frame, table: str) -> None:
        self._frame, self._table, self._request = frame, table, _Request()

    def using(self, provider: str) -> DataFrameWriterV2[Outcome]:
        """Sets the format of a new table. The default is `delta`."""
        self._request.format = provider
        return self

    def option(self, key: str, value: OptionValue) -> DataFrameWriterV2[Outcome]:
        """Sets an option, such as `mergeSchema`. Case does not count in its name, and `None` unsets it."""
        set_options(self._request.options, {key: value})
        return self

    def options(self, **options: OptionValue) -> DataFrameWriterV2[Outcome]:
        """Sets several options."""
        set_options(self._request.options, options)
        return self

    def tableProperty(self, property: str, value: str | bool | int) -> DataFrameWriterV2[Outcome]:
        """Sets a property of the table that is created or replaced, such as `delta.enableChangeDataFeed`."""
        self._request.properties[property] = as_text(value)
        return self

    def partitionedBy(self, col: Names, *cols: Names) -> DataFrameWriterV2[Outcome]:
        """Sets the partition columns."""
        self._request.partition_by = flat([col, *cols])
        return self

    def clusterBy(self, col: Names, *cols: Names) -> DataFrameWriterV2[Outcome]:
        """Sets the columns for liquid clustering, which OPTIMIZE then carries out."""
        self._request.cluster_by = flat([col, *cols])
        return self

    def dryRun(self) -> DataFrameWriterV2[Report]:
        """Makes the final call write nothing and return its plan."""
        self._request.dry_run = True
        return cast("DataFrameWriterV2[Report]", self)

    def create(self) -> Outcome:
        """Creates the table, which must not exist."""
        return self._finish("create")

    def replace(self) -> Outcome:
        """Redefines the table, which must exist, in one commit that keeps its history."""
        return self._finish("replace")

    def createOrReplace(self) -> Outcome:
        """Creates the table, or replaces it if it exists."""
        return self._finish("createOrReplace")

    def append(self) -> Outcome:
        """Adds the rows, matching columns by name."""
        return self._finish("append")

    def overwrite(self, condition: str) -> Outcome:
        """Replaces the rows that meet a SQL condition."""
        return self._finish("overwrite", sql_text(condition))

    def overwritePartitions(self) -> Outcome:
        """Replaces the partitions that get new rows."""
        return self._finish("overwritePartitions")

    def _finish(self, call: str, condition: str = "") -> Outcome:
        plan = self._frame.write_to(self._request, call, self._table, condition)
        return cast("Outcome", plan and Report(*plan))
