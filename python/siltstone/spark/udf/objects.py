"""The values of a UDF that is called once for each row: Python objects from Arrow, and back.

Where Spark's plain UDF would make NULL of a result, or let it overflow, it is refused.
"""

import array
import datetime
import decimal
import math
from collections.abc import Callable
from typing import Any

import pyarrow as pa
from pyspark.sql import types
from pyspark.sql.conversion import ArrowTableToRowsConversion, LocalDataToArrowConversion

from siltstone.spark.udf.task import Task, arrow_type, unchunked

Convert = Callable[[Any], Any]

_CONVERSION_ERRORS = (pa.ArrowException, ArithmeticError, AssertionError, TypeError, ValueError)
# Arrow takes a value of just this class as it is.
_NATIVE: dict[type, type] = {
    **dict.fromkeys([types.ByteType, types.ShortType, types.IntegerType, types.LongType], int),
    **dict.fromkeys([types.FloatType, types.DoubleType], float),
    types.BooleanType: bool,
    types.StringType: str,
    types.BinaryType: bytes,
    types.DateType: datetime.date,
    types.TimeType: datetime.time,
    types.DayTimeIntervalType: datetime.timedelta,
}


def from_arrow(task: Task, column: pa.Array, spark_type: Any) -> list[Any]:
    as_bytes = task.is_on("spark.sql.execution.pyspark.binaryAsBytes", True)
    convert = ArrowTableToRowsConversion._create_converter(spark_type, none_on_identity=True, binary_as_bytes=as_bytes)
    values: list[Any] = column.to_pylist()
    return values if convert is None else [convert(value) for value in values]


def plain_to_arrow(task: Task, values: list[Any]) -> pa.Array:
    kind = arrow_type(task.result_type)
    convert = None if _are_native(task, values) else _plain(task, task.result_type, nullable=True)
    return _naming_the_value(task, values, lambda some: pa.array([convert(v) for v in some] if convert else some, kind))


def coerced_to_arrow(task: Task, values: list[Any]) -> pa.Array:
    """For a UDF with `useArrow`, whose results Spark casts to the declared type."""
    if _are_native(task, values):
        return plain_to_arrow(task, values)
    convert = LocalDataToArrowConversion._create_converter(
        task.result_type, int_to_decimal_coercion_enabled=task.takes_int_for_decimal
    )
    kind = arrow_type(task.result_type)
    return _naming_the_value(task, values, lambda some: cast(task, [convert(value) for value in some], kind))


def cast(task: Task, values: Any, kind: pa.DataType, **options: Any) -> pa.Array:
    """A list or a pandas Series as an array of this type, directly or else by a cast."""
    try:
        made = unchunked(pa.array(values, kind, safe=task.casts_safely, **options))
    except pa.ArrowInvalid:
        return unchunked(pa.array(values, **options)).cast(kind, safe=task.casts_safely)
    # Arrow cuts the fraction off a Python object without a word, also when it is told to be safe.
    if task.casts_safely and pa.types.is_integer(kind) and getattr(values, "dtype", "object") == "object":
        for value, whole in zip(values, made.to_pylist()):
            if whole is not None and isinstance(value, float | decimal.Decimal) and value != whole:
                raise pa.ArrowInvalid(f"{value} is not a whole number")
    return made


def _are_native(task: Task, values: list[Any]) -> bool:
    return set(map(type, values)) <= {_NATIVE.get(type(task.result_type)), type(None)}


def _naming_the_value(task: Task, values: list[Any], to_array: Callable[[list[Any]], pa.Array]) -> pa.Array:
    try:
        return unchunked(to_array(values))
    except _CONVERSION_ERRORS:
        pass
    # Either one value is at fault, or the values are of mixed classes that can each be cast.
    arrays = []
    for value in values:
        try:
            arrays.append(to_array([value]))
        except _CONVERSION_ERRORS:
            raise task.wrong_value(value, task.result_type) from None
    return pa.concat_arrays(arrays)


def _plain(task: Task, declared: Any, nullable: bool) -> Convert:
    accepted, convert = _rule(task, declared)

    def checked(value: Any) -> Any:
        if value is None and nullable:
            return None
        if value is None or not isinstance(value, accepted):
            raise task.wrong_value(value, declared)
        return convert(value)

    return checked


def _rule(task: Task, declared: Any) -> tuple[type | tuple[type, ...], Convert]:
    """The classes that a plain UDF may return for a type, and how Arrow gets a value of them."""
    match declared:
        case types.StringType():
            return object, _as_text
        case types.BinaryType():
            return (bytes, bytearray, str), lambda value: value.encode() if isinstance(value, str) else bytes(value)
        case types.DateType():
            return datetime.date, declared.toInternal
        case types.TimestampType() | types.TimestampNTZType():
            return datetime.datetime, declared.toInternal
        case types.DecimalType():
            unit, context = decimal.Decimal(1).scaleb(-declared.scale), decimal.Context(declared.precision)
            return decimal.Decimal, lambda value: value.quantize(unit, decimal.ROUND_HALF_UP, context)
        case types.ArrayType():
            element = _plain(task, declared.elementType, declared.containsNull)
            return (list, tuple, array.array), lambda values: [element(value) for value in values]
        case types.MapType():
            key = _plain(task, declared.keyType, nullable=False)
            item = _plain(task, declared.valueType, declared.valueContainsNull)
            return dict, lambda entries: [(key(name), item(value)) for name, value in entries.items()]
        case types.StructType():
            return object, _struct(task, declared)
    if native := _NATIVE.get(type(declared)):
        return native, lambda value: value
    return object, LocalDataToArrowConversion._create_converter(declared)


def _struct(task: Task, declared: Any) -> Convert:
    fields = [_plain(task, field.dataType, field.nullable) for field in declared]

    def convert(value: Any) -> tuple[Any, ...]:
        if not isinstance(value, tuple | list):
            members = value if isinstance(value, dict) else vars(value)
            value = [members.get(name) for name in declared.names]
        return tuple(field(member) for field, member in zip(fields, value, strict=True))

    return convert


def _as_text(value: Any) -> str:
    """The text that Spark makes of a value, which is Java's."""
    match value:
        case str():
            return value
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case float():
            return _java_double(value)
        case list():
            return "[" + ", ".join(map(_as_text, value)) + "]"
        case dict():
            return "{" + ", ".join(f"{_as_text(key)}={_as_text(item)}" for key, item in value.items()) + "}"
    # For a date, a tuple or bytes Spark gives the insides of a Java object, which no job can want.
    return str(value)


def _java_double(value: float) -> str:
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    shortest = float.__repr__(value)
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return shortest
    mantissa, exponent = f"{decimal.Decimal(shortest).normalize():E}".split("E")
    return f"{mantissa if '.' in mantissa else mantissa + '.0'}E{int(exponent)}"
