"""One Delta table, under the method names of delta-spark's `DeltaTable`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from siltstone import _native
from siltstone._arguments import Names, Path, flat, quote, sql_text
from siltstone.dataframe import DataFrame
from siltstone.report import Report

if TYPE_CHECKING:
    from siltstone.session import Session

_Values = Mapping[str, str]


def _optional(condition: str | None) -> str | None:
    return None if condition is None else sql_text(condition)


def _assignments(values: _Values | None, argument: str) -> list[tuple[str, str]]:
    if not isinstance(values, Mapping):
        raise TypeError(f'{argument} is a dict from columns to SQL expressions, such as {{"n": "n + 1"}}')
    return [(sql_text(column), sql_text(value)) for column, value in values.items()]


class DeltaTable:
    """A Delta table, with the methods of `delta.tables.DeltaTable`. Conditions and values are SQL strings.

    Each call works on the table's latest version. A call that changes the table returns the result of the same
    statement in SQL, such as the number of deleted rows.
    """

    def __init__(self, session: Session, native: _native.Table) -> None:
        self._session, self._native = session, native

    @classmethod
    def forPath(cls, sparkSession: Session, path: Path) -> DeltaTable:
        """Opens the Delta table in a folder or at a URL."""
        return cls.forName(sparkSession, f"delta.{quote(os.fspath(path))}")

    @classmethod
    def forName(cls, sparkSession: Session, tableOrViewName: str) -> DeltaTable:
        """Opens a Delta table by its name in the catalog."""
        return cls(sparkSession, sparkSession._native.delta_table(tableOrViewName))

    @classmethod
    def isDeltaTable(cls, sparkSession: Session, identifier: Path) -> bool:
        """Whether there is a Delta table at a path."""
        return sparkSession._native.is_delta_table(os.fspath(identifier))

    def _frame(self, native: _native.Frame) -> DataFrame:
        return DataFrame(self._session, native)

    def alias(self, aliasName: str) -> DeltaTable:
        """Names the table, so that conditions can say `alias.column`."""
        return DeltaTable(self._session, self._native.alias(aliasName))

    def dryRun(self) -> DeltaTable:
        """The same table, but calls on it write nothing. The `plan` of a call's result says what it would do."""
        return DeltaTable(self._session, self._native.dry_run())

    def toDF(self) -> DataFrame:
        """The table's rows."""
        return self._frame(self._native.rows())

    def delete(self, condition: str | None = None) -> DataFrame:
        """Deletes the rows that meet a condition, or all rows."""
        return self._frame(self._native.delete(_optional(condition)))

    def update(self, condition: str | None = None, set: _Values | None = None) -> DataFrame:
        """Updates the rows that meet a condition, or all rows. `set` maps columns to SQL, as in `{"n": "n + 1"}`."""
        return self._frame(self._native.update(_optional(condition), _assignments(set, "set")))

    def merge(self, source: DataFrame, condition: str) -> DeltaMergeBuilder:
        """Starts a MERGE (an upsert) of `source` into the table. Add clauses, and then call `execute`."""
        if not isinstance(source, DataFrame):
            raise TypeError("the source of a merge is a DataFrame: make one with session.createDataFrame(...)")
        return DeltaMergeBuilder(self, source, sql_text(condition), [], evolves=False)

    def history(self, limit: int | None = None) -> DataFrame:
        """The commits, newest first, as DESCRIBE HISTORY gives them."""
        return self._frame(self._native.history(limit))

    def detail(self) -> DataFrame:
        """One row with the table's location, size, partition columns, properties and protocol."""
        return self._frame(self._native.detail())

    def schemaLog(self) -> list[Report]:
        """Each version that changed the columns, the partitioning, the constraints or the protocol."""
        return [Report(*version) for version in self._native.schema_log()]

    def optimize(self) -> DeltaOptimizeBuilder:
        """Starts an OPTIMIZE. Finish it with `executeCompaction` or `executeZOrderBy`."""
        return DeltaOptimizeBuilder(self, [])

    def vacuum(self, retentionHours: float | None = None) -> DataFrame:
        """Deletes the files that no version within the retention period needs. That is a week by default."""
        return self._frame(self._native.vacuum(retentionHours))

    def generate(self, mode: str) -> DataFrame:
        """Writes the table's symlink manifests. The only mode is `symlink_format_manifest`."""
        return self._frame(self._native.generate(mode))

    def restoreToVersion(self, version: int) -> DataFrame:
        """Makes a new commit that has the rows and the schema of an earlier version."""
        return self._frame(self._native.restore_to_version(version))

    def restoreToTimestamp(self, timestamp: str) -> DataFrame:
        """Restores the version that was current at a time, such as `"2026-01-31 12:00:00"`."""
        return self._frame(self._native.restore_to_timestamp(sql_text(timestamp)))


class DeltaMergeBuilder:
    """What `DeltaTable.merge` gives. Of each kind of clause, the first whose `condition` holds applies to a row."""

    def __init__(
        self, table: DeltaTable, source: DataFrame, condition: str, clauses: list[_native._Clause], evolves: bool
    ) -> None:
        self._table, self._source, self._condition = table, source, condition
        self._clauses, self._evolves = clauses, evolves

    def _clause(self, name: str, condition: str | None, values: list[tuple[str, str]]) -> DeltaMergeBuilder:
        clauses = [*self._clauses, (name, _optional(condition), values)]
        return DeltaMergeBuilder(self._table, self._source, self._condition, clauses, self._evolves)

    def whenMatchedUpdate(self, condition: str | None = None, set: _Values | None = None) -> DeltaMergeBuilder:
        """Updates matched rows. `set` maps columns to SQL expressions."""
        return self._clause("update", condition, _assignments(set, "set"))

    def whenMatchedUpdateAll(self, condition: str | None = None) -> DeltaMergeBuilder:
        """Updates each column of matched rows from the source column of the same name."""
        return self._clause("updateAll", condition, [])

    def whenMatchedDelete(self, condition: str | None = None) -> DeltaMergeBuilder:
        """Deletes matched rows."""
        return self._clause("delete", condition, [])

    def whenNotMatchedInsert(self, condition: str | None = None, values: _Values | None = None) -> DeltaMergeBuilder:
        """Inserts a row for each source row without a match. `values` maps columns to SQL expressions."""
        return self._clause("insert", condition, _assignments(values, "values"))

    def whenNotMatchedInsertAll(self, condition: str | None = None) -> DeltaMergeBuilder:
        """Inserts the source rows that have no match, taking columns by name."""
        return self._clause("insertAll", condition, [])

    def whenNotMatchedBySourceUpdate(
        self, condition: str | None = None, set: _Values | None = None
    ) -> DeltaMergeBuilder:
        """Updates the table's rows that no source row matches."""
        return self._clause("bySourceUpdate", condition, _assignments(set, "set"))

    def whenNotMatchedBySourceDelete(self, condition: str | None = None) -> DeltaMergeBuilder:
        """Deletes the table's rows that no source row matches."""
        return self._clause("bySourceDelete", condition, [])

    def withSchemaEvolution(self) -> DeltaMergeBuilder:
        """Lets the MERGE add the source's new columns to the table."""
        return DeltaMergeBuilder(self._table, self._source, self._condition, self._clauses, evolves=True)

    def execute(self) -> DataFrame:
        """Runs the MERGE as one commit, and returns the numbers of affected, updated, deleted and inserted rows."""
        table = self._table
        return table._frame(table._native.merge(self._source._native, self._condition, self._clauses, self._evolves))


class DeltaOptimizeBuilder:
    """What `DeltaTable.optimize` gives."""

    def __init__(self, table: DeltaTable, conditions: list[str]) -> None:
        self._table, self._conditions = table, conditions

    def where(self, partitionFilter: str) -> DeltaOptimizeBuilder:
        """Restricts the OPTIMIZE to the partitions that meet a condition."""
        return DeltaOptimizeBuilder(self._table, [*self._conditions, sql_text(partitionFilter)])

    def executeCompaction(self) -> DataFrame:
        """Compacts small files into larger ones."""
        return self._table._frame(self._table._native.optimize(self._conditions, []))

    def executeZOrderBy(self, *cols: Names) -> DataFrame:
        """Rewrites the files in Z-order, so that filters on these columns skip more files."""
        if not (columns := flat(cols)):
            raise TypeError("executeZOrderBy takes at least one column")
        return self._table._frame(self._table._native.optimize(self._conditions, columns))
