"""Reading only what is new: `session.readStream`, and the batches of such a DataFrame."""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import TYPE_CHECKING

from siltstone import _native
from siltstone._arguments import OptionValue, Path, quote, set_options
from siltstone.dataframe import DataFrame
from siltstone.reader import DataFrameReader
from siltstone.report import Report

if TYPE_CHECKING:
    from siltstone.session import Session


class DataStreamReader(DataFrameReader):
    """What `Session.readStream` gives. It opens a Delta table or a folder as a stream, for `DataFrame.batches`."""

    def _open_paths(self, paths: list[str]) -> _native.Frame:
        if len(paths) > 1:
            raise ValueError(f"a stream reads one path, and is given {len(paths)}")
        return self._session._native.read_stream(self._format, self._options, self._schema, "".join(paths), False)

    def _open_table(self, name: str) -> _native.Frame:
        return self._session._native.read_stream(self._format, self._options, self._schema, name, True)


class Batch:
    """One micro-batch of a stream. After a failure it comes again, with the same `id` and the same input.

    `rows` is its DataFrame, `id` counts the batches from 0, and `queryId` is the id in the stream's checkpoint.
    """

    def __init__(self, session: Session, native: _native.Batch) -> None:
        self._native = native
        self.id: int = native.id
        self.queryId: str = native.query_id
        self.rows = DataFrame(session, native.rows())

    def save(self, path: Path, **options: OptionValue) -> Report | None:
        """Writes the rows to the Delta table at a path, exactly once: a batch that the table has is skipped."""
        return self.saveAsTable(f"delta.{quote(os.fspath(path))}", **options)

    def saveAsTable(self, name: str, **options: OptionValue) -> Report | None:
        """Writes the rows to a named Delta table, exactly once. Under `siltstone.dryRun` it returns the plan."""
        texts: dict[str, str] = {}
        set_options(texts, options)
        plan = self._native.write_to(name, texts)
        return None if plan is None else Report(*plan)

    def __repr__(self) -> str:
        return f"Batch({self.id}, {self.rows!r})"


def batches_of(rows: DataFrame, checkpoint: Path | None, mode: str, follow: bool) -> Generator[Batch, None, None]:
    native = _native.Batches(rows._native, None if checkpoint is None else os.fspath(checkpoint), mode, follow)

    def each() -> Generator[Batch, None, None]:
        try:
            while (batch := native.advance()) is not None:
                yield Batch(rows.sparkSession, batch)
        finally:
            native.close()

    return each()
