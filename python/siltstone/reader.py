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
    """Collects a format, options and a schema, and then opens a path or a table. The default format is `delta`."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._format: str | None = None
        self._schema: str | None = None
        self._options: dict[str, str] = {}

    def format(self, source: str) -> DataFrameReader:
        """One of `delta`, `parquet`, `json` and `csv`."""
        self._format = source
        return self

    def schema(self, schema: Schema) -> DataFrameReader:
        """Reads files by this schema, and infers none."""
        self._schema = type_json(schema)
        return self

    def option(self, key: str, value: OptionValue) -> DataFrameReader:
        set_options(self._options, {key: value})
        return self

    def options(self, **options: OptionValue) -> DataFrameReader:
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
        return self.load(path, "json", schema, **options)

    def csv(self, path: Path | Iterable[Path], schema: Schema | None = None, **options: OptionValue) -> DataFrame:
        return self.load(path, "csv", schema, **options)

    def parquet(self, *paths: Path, **options: OptionValue) -> DataFrame:
        return self.load(paths, "parquet", None, **options)

    def text(self, paths: Path | Iterable[Path], wholetext: bool = False, **options: OptionValue) -> DataFrame:
        """Reads a row for each line, or for each file, into the column `value`."""
        return self.load(paths, "text", None, wholetext=wholetext or None, **options)
