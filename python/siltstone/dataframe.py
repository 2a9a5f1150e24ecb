"""A lazy table of rows."""

from __future__ import annotations

import json
from collections.abc import Generator, Mapping
from typing import TYPE_CHECKING, Any, overload

from siltstone import _missing, _native, _notebook
from siltstone._arguments import Names, Path, flat, optional_module, quote, sql_text
from siltstone._layout import layout
from siltstone.report import Report
from siltstone.row import Row
from siltstone.types import StructType
from siltstone.writer import DataFrameWriter, DataFrameWriterV2

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

    from siltstone.session import Session
    from siltstone.streams import Batch

_ROWS_IN_NOTEBOOK = 20


class DataFrame:
    """A lazy query: its rows are read only when they are counted, shown, collected or written.

    Expressions are SQL strings, such as `"amount * 2"`. For joins and aggregates, call `createOrReplaceTempView` and
    use `Session.sql`. For PySpark's whole API, use `siltstone.spark.session`.
    """

    def __init__(self, session: Session, native: _native.Frame, alias: str | None = None) -> None:
        self._session, self._native, self._alias = session, native, alias

    def _with(self, native: _native.Frame) -> DataFrame:
        return DataFrame(self._session, native, self._alias)

    @property
    def sparkSession(self) -> Session:
        """The session that made this DataFrame."""
        return self._session

    @property
    def schema(self) -> StructType:
        """The columns and their types."""
        return StructType.fromJson(json.loads(self._native.schema_json()))

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return self._native.columns()

    @property
    def dtypes(self) -> list[tuple[str, str]]:
        """Each column's name and type, as in `("id", "bigint")`."""
        return [(field.name, field.dataType.simpleString()) for field in self.schema]

    @property
    def plan(self) -> Report | None:
        """What the statement would do, if this is the result of EXPLAIN or of a dry run. Otherwise `None`."""
        plan = self._native.plan()
        return None if plan is None else Report(*plan)

    def printSchema(self, level: int | None = None) -> None:
        """Prints the schema as a tree, at most `level` levels deep."""
        print(self.schema.treeString(level))

    def select(self, *cols: Names) -> DataFrame:
        """Selects columns by name, which needs no quoting. Any other string is read as a SQL expression."""
        known = {name.lower() for name in self.columns}
        return self.selectExpr(quote(col) if col.lower() in known else col for col in flat(cols))

    def selectExpr(self, *expr: Names) -> DataFrame:
        """Selects SQL expressions, such as `"amount * 2 AS doubled"`."""
        return self._with(self._native.select(flat(expr)))

    def filter(self, condition: str) -> DataFrame:
        """Keeps the rows that meet a SQL condition."""
        return self._with(self._native.filter(sql_text(condition)))

    where = filter

    def drop(self, *cols: Names) -> DataFrame:
        """Removes columns. As in Spark, a name that is not a column is ignored."""
        return self._with(self._native.drop(flat(cols)))

    def withColumn(self, colName: str, col: str) -> DataFrame:
        """Adds a column computed by a SQL expression, or replaces the column of that name."""
        return self._with(self._native.with_column(colName, sql_text(col)))

    def withColumnRenamed(self, existing: str, new: str) -> DataFrame:
        """Renames a column. As in Spark, it does nothing if there is no such column."""
        return self._with(self._native.rename(existing, new))

    def withColumnsRenamed(self, colsMap: Mapping[str, str]) -> DataFrame:
        """Renames several columns, one after the other. The keys are the old names."""
        frame = self
        for existing, new in colsMap.items():
            frame = frame.withColumnRenamed(existing, new)
        return frame

    def toDF(self, *cols: Names) -> DataFrame:
        """Renames all columns, by position."""
        return DataFrame(self._session, self._native.to_df(flat(cols)))

    def limit(self, num: int) -> DataFrame:
        """Keeps at most `num` rows."""
        if num < 0:
            raise ValueError(f"a limit cannot be {num}")
        return self._with(self._native.limit(num))

    def alias(self, alias: str) -> DataFrame:
        """Names the DataFrame, so that expressions and merges can say `alias.column`."""
        return DataFrame(self._session, self._native.alias(alias), alias)

    def count(self) -> int:
        """The number of rows."""
        return self._native.count()

    def isEmpty(self) -> bool:
        """Whether there are no rows."""
        return self.first() is None

    def collect(self) -> list[Row]:
        """All rows, in memory. A TIMESTAMP is a naive `datetime` in the time zone of the process, as in PySpark."""
        return self._native.collect()

    def take(self, num: int) -> list[Row]:
        """The first `num` rows."""
        return self.limit(num).collect()

    def first(self) -> Row | None:
        """The first row, or `None` if there is none."""
        return next(iter(self.take(1)), None)

    @overload
    def head(self) -> Row | None: ...
    @overload
    def head(self, n: int) -> list[Row]: ...
    def head(self, n: int | None = None) -> Row | list[Row] | None:
        """The first row or, as in PySpark, a list of the first `n`."""
        return self.first() if n is None else self.take(n)

    def show(self, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> None:
        """Prints the first `n` rows. `truncate` is the most characters of a value; True means 20."""
        n = max(n, 0)
        lines = self.limit(n + 1)._native.text_rows()
        print(layout(lines[0], lines[1 : n + 1], 20 if truncate is True else int(truncate), vertical))
        if len(lines) > n + 1:
            print(f"only showing top {n} row{'' if n == 1 else 's'}")

    def toArrow(self) -> pyarrow.Table:
        """All rows as an Arrow table, with TIMESTAMPs in UTC. It needs `pyarrow`."""
        return optional_module("pyarrow", "pyarrow").table(self._native.fetch())

    def toPandas(self) -> pandas.DataFrame:
        """All rows as a pandas DataFrame. It needs `pandas` and `pyarrow`.

        As in PySpark, TIMESTAMPs are naive, in the session's time zone. Unlike in PySpark, an integer column with
        NULLs becomes one of pandas' nullable integer types, and not floats.
        """
        pandas = optional_module("pandas", "pandas")
        rows = self._session._native.as_clock_readings(self._native.fetch())
        table = optional_module("pyarrow", "pyarrow").table(rows)
        frame = table.to_pandas(maps_as_pydicts="strict")
        for position, column in enumerate(table.columns):
            if column.null_count and str(column.type) in ("int8", "int16", "int32", "int64"):
                exact = {column.type: pandas.api.types.pandas_dtype(str(column.type).capitalize())}
                frame.isetitem(position, column.to_pandas(types_mapper=exact.get))
        return frame

    def toPolars(self) -> polars.DataFrame:
        """All rows as a Polars DataFrame, with TIMESTAMPs in UTC. It needs `polars`."""
        return optional_module("polars", "polars").DataFrame(self._native.fetch())

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> Any:
        """Streams the rows to any Arrow library, a batch at a time."""
        return self._native.stream()

    def createOrReplaceTempView(self, name: str) -> None:
        """Lets this session's SQL read the DataFrame under a name."""
        self._native.create_view(name)

    @property
    def isStreaming(self) -> bool:
        """Whether the rows come from `Session.readStream`."""
        return self._native.is_streaming()

    def batches(
        self, checkpoint: Path | None = None, *, outputMode: str = "append", follow: bool = False
    ) -> Generator[Batch, None, None]:
        """Iterates over a stream's micro-batches: the rows that are new since the `checkpoint` folder was last used.

        It ends when it has caught up, or with `follow` waits for more. A batch is marked as done when the loop asks
        for the next, so after a `break` or an exception the next run gets the same batch again.
        """
        from siltstone.streams import batches_of

        return batches_of(self, checkpoint, outputMode, follow)

    @property
    def write(self) -> DataFrameWriter[None]:
        """A writer with save modes, for a path or a named table."""
        return DataFrameWriter(self._native)

    def writeTo(self, table: str) -> DataFrameWriterV2[None]:
        """A writer that creates, replaces, appends to or overwrites a named table."""
        return DataFrameWriterV2(self._native, table)

    def __repr__(self) -> str:
        return f"DataFrame[{', '.join(f'{name}: {kind}' for name, kind in self.dtypes)}]"

    def _repr_html_(self) -> str | None:
        if plan := self.plan:
            return plan._repr_html_()
        if not self.columns:
            return None
        first = self.limit(_ROWS_IN_NOTEBOOK + 1)
        if _notebook.is_history(self):
            names, rows = _notebook.history(first)
        else:
            names, rows = self.columns, first._native.page_rows()
        caption = f"The first {_ROWS_IN_NOTEBOOK} rows" if len(rows) > _ROWS_IN_NOTEBOOK else ""
        return _notebook.table(names, rows[:_ROWS_IN_NOTEBOOK], caption)

    if not TYPE_CHECKING:
        # Or else __getitem__ would make it look iterable.
        __iter__ = None

        def __getattr__(self, name: str) -> Any:
            if not name.startswith("_") and name in self.columns:
                raise AttributeError(_missing.column(name))
            raise _missing.attribute(DataFrame, name)

        def __getitem__(self, item: object) -> Any:
            raise TypeError(_missing.column(item if isinstance(item, str) else "id"))
