"""What a vectorised function takes and returns: pandas objects or Arrow's, to and from the worker's arrays.

A table crosses as an array of structs.
"""

from typing import Any, Protocol

import pyarrow as pa
from pyspark.sql import types
from pyspark.sql.pandas.types import _create_converter_from_pandas, _create_converter_to_pandas, from_arrow_type

from siltstone.spark.udf import objects
from siltstone.spark.udf.task import Task, arrow_type, unchunked


class Containers(Protocol):
    def column(self, array: pa.Array, spark_type: Any) -> Any:
        """One argument of a function."""

    def table(self, rows: pa.Array, struct: Any, is_whole: bool) -> Any:
        """A whole group, or one batch of rows."""

    def key(self, keys: pa.Array, struct: Any) -> tuple[Any, ...]:
        """A group's key, from an array of one struct."""

    def from_column(self, result: Any) -> pa.Array: ...

    def from_table(self, result: Any, is_group: bool) -> pa.Array: ...

    def from_value(self, result: Any) -> pa.Array:
        """An aggregate's result, as an array of one."""


class Pandas:
    def __init__(self, task: Task) -> None:
        import pandas

        self._task, self._pandas = task, pandas

    def column(self, array: pa.Array, spark_type: Any) -> Any:
        if isinstance(spark_type, types.StructType):
            return self.table(array, spark_type, is_whole=False)
        return self._series(array, spark_type)

    def table(self, rows: pa.Array, struct: Any, is_whole: bool) -> Any:
        columns = [self._series(array, field.dataType) for array, field in zip(rows.flatten(), struct)]
        frame = self._pandas.DataFrame(dict(enumerate(columns)), index=self._pandas.RangeIndex(len(rows)))
        frame.columns = struct.names
        return frame

    def key(self, keys: pa.Array, struct: Any) -> tuple[Any, ...]:
        return tuple(self._series(array, field.dataType).iloc[0] for array, field in zip(keys.flatten(), struct))

    def from_column(self, result: Any) -> pa.Array:
        if isinstance(self._task.result_type, types.StructType):
            return self.from_table(result, is_group=False)
        if not isinstance(result, self._pandas.Series):
            raise self._task.wrong_container(result, "pandas.Series")
        return self._array(result, self._task.result_type, "values")

    def from_table(self, result: Any, is_group: bool) -> pa.Array:
        task, declared = self._task, self._task.result_type
        if not isinstance(result, self._pandas.DataFrame):
            raise task.wrong_container(result, "pandas.DataFrame")
        if result.shape == (0, 0):
            return pa.array([], arrow_type(declared))
        if not is_group:
            # As in Spark, only a group's result may not have further columns at its end.
            result = result.iloc[:, : len(declared)]
        if task.assigns_by_name and any(isinstance(name, str) for name in result.columns):
            task.ensure_columns(list(result.columns), declared)
            result = result[declared.names]
        task.ensure_width(len(result.columns), declared)
        columns = [
            self._array(series, field.dataType, field.name) for (_, series), field in zip(result.items(), declared)
        ]
        return task.struct_of(columns, declared, len(result))

    def from_value(self, result: Any) -> pa.Array:
        return self._array(self._pandas.Series([result]), self._task.result_type, "a value")

    def _series(self, array: pa.Array, spark_type: Any) -> Any:
        convert = _create_converter_to_pandas(spark_type, timezone=self._task.time_zone, struct_in_pandas="dict")
        return convert(array.to_pandas(date_as_object=True, coerce_temporal_nanoseconds=True))

    def _array(self, series: Any, declared: Any, label: str) -> pa.Array:
        kind = arrow_type(declared)
        if series.isna().all():
            # pandas gives a column without values any type.
            return pa.nulls(len(series), kind)
        if isinstance(series.dtype, self._pandas.CategoricalDtype):
            series = series.astype(object)
        if isinstance(declared, types.DecimalType) and self._task.takes_int_for_decimal and series.dtype.kind in "iu":
            series = series.astype(object)
        try:
            converted = _create_converter_from_pandas(declared, timezone=self._task.time_zone)(series)
            return objects.cast(self._task, converted, kind, from_pandas=True).cast(kind)
        except (pa.ArrowException, ArithmeticError, TypeError, ValueError) as error:
            problem = f"returned {label} of dtype {series.dtype} for {declared.simpleString()}: {error}"
            raise self._task.refusal("UDF_RETURN_TYPE", problem) from None


class Arrow:
    def __init__(self, task: Task) -> None:
        self._task = task

    def column(self, array: pa.Array, spark_type: Any) -> Any:
        return array

    def table(self, rows: pa.Array, struct: Any, is_whole: bool) -> Any:
        batch = pa.RecordBatch.from_struct_array(rows)
        return pa.Table.from_batches([batch]) if is_whole else batch

    def key(self, keys: pa.Array, struct: Any) -> tuple[Any, ...]:
        return tuple(array[0] for array in keys.flatten())

    def from_column(self, result: Any) -> pa.Array:
        if not isinstance(result, pa.Array | pa.ChunkedArray):
            raise self._task.wrong_container(result, "pyarrow.Array")
        return self._cast(result, self._task.result_type)

    def from_table(self, result: Any, is_group: bool) -> pa.Array:
        task, declared = self._task, self._task.result_type
        if not isinstance(result, pa.Table | pa.RecordBatch):
            raise task.wrong_container(result, "pyarrow.Table" if is_group else "pyarrow.RecordBatch")
        if result.shape == (0, 0):
            return pa.array([], arrow_type(declared))
        names = result.schema.names
        task.ensure_width(len(names), declared)
        if is_group and task.assigns_by_name:
            task.ensure_columns(names, declared)
            result = result.select(declared.names)
        elif not is_group and names != declared.names and sorted(names) == sorted(declared.names):
            # Spark would go by position, and so swap them.
            raise task.refusal("RESULT_COLUMN_NAMES_MISMATCH", f"returned {names} in another order than it declared")
        for column, field in zip(result.columns, declared):
            if _sql_name(column.type) != _sql_name(arrow_type(field.dataType)):
                problem = f"returned {column.type} for {field.simpleString()}"
                raise task.refusal("RESULT_COLUMN_TYPES_MISMATCH", problem)
        columns = [self._cast(column, field.dataType) for column, field in zip(result.columns, declared)]
        return task.struct_of(columns, declared, result.num_rows)

    def from_value(self, result: Any) -> pa.Array:
        return self._cast(pa.array([result]), self._task.result_type)

    def _cast(self, array: pa.Array | pa.ChunkedArray, declared: Any) -> pa.Array:
        try:
            return unchunked(array).cast(arrow_type(declared))
        except (pa.ArrowException, ValueError) as error:
            problem = f"returned {array.type} for {declared.simpleString()}: {error}"
            raise self._task.refusal("UDF_RETURN_TYPE", problem) from None


def _sql_name(kind: pa.DataType) -> str:
    """The same for Arrow types that differ only in their layout or in where they allow NULL."""
    return str(from_arrow_type(kind, prefer_timestamp_ntz=True).simpleString())
