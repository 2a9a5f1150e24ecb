"""A lazy table of rows."""

from __future__ import annotations

import json
from collections.abc import Generator, Mapping
from typing import TYPE_CHECKING, Any, overload

from siltstone import _native, _notebook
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
    """Rows that are read only when they are counted, shown, collected or written. Expressions are SQL strings."""

    def __init__(self, session: Session, native: _native.Frame, alias: str | None = None) -> None:
        self._session, self._native, self._alias = session, native, alias

    def _with(self, native: _native.Frame) -> DataFrame:
        return DataFrame(self._session, native, self._alias)

    @property
    def sparkSession(self) -> Session:
        return self._session

    @property
    def schema(self) -> StructType:
        return StructType.fromJson(json.loads(self._native.schema_json()))

    @property
    def columns(self) -> list[str]:
        return self._native.columns()

    @property
    def dtypes(self) -> list[tuple[str, str]]:
        return [(field.name, field.dataType.simpleString()) for field in self.schema]

    @property
    def plan(self) -> Report | None:
        """What the statement would do, if this is the result of its EXPLAIN."""
        plan = self._native.plan()
        return None if plan is None else Report(*plan)

    def printSchema(self, level: int | None = None) -> None:
        print(self.schema.treeString(level))

    def select(self, *cols: Names) -> DataFrame:
        """Takes columns by name, whatever characters the name has. Anything else is read as an expression."""
        known = {name.lower() for name in self.columns}
        return self.selectExpr(quote(col) if col.lower() in known else col for col in flat(cols))

    def selectExpr(self, *expr: Names) -> DataFrame:
        return self._with(self._native.select(flat(expr)))

    def filter(self, condition: str) -> DataFrame:
        return self._with(self._native.filter(sql_text(condition)))

    where = filter

    def drop(self, *cols: Names) -> DataFrame:
        """Leaves columns out. As in Spark, a name that is not there is passed over."""
        return self._with(self._native.drop(flat(cols)))

    def withColumn(self, colName: str, col: str) -> DataFrame:
        """Adds a column computed by a SQL expression, or replaces the column of that name."""
        return self._with(self._native.with_column(colName, sql_text(col)))

    def withColumnRenamed(self, existing: str, new: str) -> DataFrame:
        return self._with(self._native.rename(existing, new))

    def withColumnsRenamed(self, colsMap: Mapping[str, str]) -> DataFrame:
        frame = self
        for existing, new in colsMap.items():
            frame = frame.withColumnRenamed(existing, new)
        return frame

    def toDF(self, *cols: Names) -> DataFrame:
        """Renames all columns, by position."""
        return DataFrame(self._session, self._native.to_df(flat(cols)))

    def limit(self, num: int) -> DataFrame:
        if num < 0:
            raise ValueError(f"a limit cannot be {num}")
        return self._with(self._native.limit(num))

    def alias(self, alias: str) -> DataFrame:
        """Names the DataFrame, so that expressions and merges can say `alias.column`."""
        return DataFrame(self._session, self._native.alias(alias), alias)

    def count(self) -> int:
        return self._native.count()

    def isEmpty(self) -> bool:
        return self.first() is None

    def collect(self) -> list[Row]:
        return self._native.collect()

    def take(self, num: int) -> list[Row]:
        return self.limit(num).collect()

    def first(self) -> Row | None:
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
        return optional_module("pyarrow", "pyarrow").table(self._native.fetch())

    def toPandas(self) -> pandas.DataFrame:
        """As PySpark's: times are those of the session's zone, without a zone.

        Unlike there, an integer column with NULLs stays exact, as one of pandas' nullable types.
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
        return optional_module("polars", "polars").DataFrame(self._native.fetch())

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> Any:
        """Streams the rows to any Arrow library, a batch at a time."""
        return self._native.stream()

    def createOrReplaceTempView(self, name: str) -> None:
        """Lets this session's SQL read the DataFrame under a name."""
        self._native.create_view(name)

    @property
    def isStreaming(self) -> bool:
        return self._native.is_streaming()

    def batches(
        self, checkpoint: Path | None = None, *, outputMode: str = "append", follow: bool = False
    ) -> Generator[Batch, None, None]:
        """A stream's batches: what is new since the checkpoint, and with `follow` all that is still to come.

        A batch counts as done when the next is asked for. So one at which the loop is left comes again.
        """
        from siltstone.streams import batches_of

        return batches_of(self, checkpoint, outputMode, follow)

    @property
    def write(self) -> DataFrameWriter[None]:
        return DataFrameWriter(self._native)

    def writeTo(self, table: str) -> DataFrameWriterV2[None]:
        return DataFrameWriterV2(self._native, table)

    def __repr__(self) -> str:
        return f"DataFrame[{', '.join(f'{name}: {kind}' for name, kind in self.dtypes)}]"

    def _repr_html_(self) -> str | None:
        if plan := self.plan:
            return plan._repr_html_()
        if not self.columns:
            return None
        names, *rows = self.limit(_ROWS_IN_NOTEBOOK + 1)._native.text_rows()
        caption = f"The first {_ROWS_IN_NOTEBOOK} rows" if len(rows) > _ROWS_IN_NOTEBOOK else ""
        return _notebook.table(names, rows[:_ROWS_IN_NOTEBOOK], caption)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            raise AttributeError(
                f"Siltstone's own DataFrame has no {name!r}. Say it in SQL, with createOrReplaceTempView() and "
                "session.sql(), or get PySpark's whole API from siltstone.spark.session()"
            )
