"""Reading tables and files: `session.read`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from siltstone import _native
from siltstone._arguments import OptionValue, Path, Schema, given_only, set_options, type_json
from siltstone.dataframe import DataFrame

if TYPE_CHECKING:
    from siltstone.session import Session


class DataFrameReader:
    """What `Session.read` gives. Set a format, options and a schema, and then open a path or a table."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._format: str | None = None
        self._schema: str | None = None
        self._options: dict[str, str] = {}

    def format(self, source: str) -> DataFrameReader:
        """Sets the format: `delta`, the default, `parquet`, `json`, `csv` or `text`."""
        self._format = source
        return self

    def schema(self, schema: Schema) -> DataFrameReader:
        """Sets the schema of the files, as in `"id INT, name STRING"`, so that none is inferred."""
        self._schema = type_json(schema)
        return self

    def option(self, key: str, value: OptionValue) -> DataFrameReader:
        """Sets an option, such as `versionAsOf` or `header`. Case does not count in its name, and `None` unsets it."""
        set_options(self._options, {key: value})
        return self

    def options(self, **options: OptionValue) -> DataFrameReader:
        """Sets several options."""
        set_options(self._options, options)
        return self

    def load(
        self,
        path: Path | Iterable[Path] | None = None,
        format: str | None = None,
        schema: Schema | None = None,
        **options: OptionValue,
    ) -> DataFrame:
        """Opens a Delta table, or files, folders and globs."""
        self._format = format or self._format
        if schema is not None:
            self.schema(schema)
        set_options(self._options, given_only(options))
        paths = [] if path is None else [path] if isinstance(path, str | os.PathLike) else path
        return DataFrame(self._session, self._open_paths([os.fspath(path) for path in paths]))

    def table(self, tableName: str) -> DataFrame:
        """Opens a table by its name, with options such as `versionAsOf`."""
        return DataFrame(self._session, self._open_table(tableName))

    def _open_paths(self, paths: list[str]) -> _native.Frame:
        return self._session._native.load(self._format, self._options, self._schema, paths)

    def _open_table(self, name: str) -> _native.Frame:
        return self._session._native.table(self._format, self._options, self._schema, name)

    def json(self, path: Path | Iterable[Path], schema: Schema | None = None, **options: OptionValue) -> DataFrame:
        """Reads JSON Lines, or with `multiLine=True` whole JSON files. The options and their defaults are Spark's."""
        return self.load(path, "json", schema, **options)

    def csv(self, path: Path | Iterable[Path], schema: Schema | None = None, **options: OptionValue) -> DataFrame:
        """Reads CSV files. The defaults are Spark's: no `header`, and all columns STRING without `inferSchema`."""
        return self.load(path, "csv", schema, **options)

    def parquet(self, *paths: Path, **options: OptionValue) -> DataFrame:
        """Reads Parquet files. If their schemas differ, the result has the columns of all."""
        return self.load(paths, "parquet", None, **options)

    def text(self, paths: Path | Iterable[Path], wholetext: bool = False, **options: OptionValue) -> DataFrame:
        """Reads a row for each line, or for each file, into the column `value`."""
        return self.load(paths, "text", None, wholetext=wholetext or None, **options)
