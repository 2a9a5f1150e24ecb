"""One task: a function, its types and the session's settings. Also what all kinds of UDF need of Arrow."""

import inspect
import reprlib
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import _parse_datatype_json_value

# PySpark 4.2 has this parameter and needs it; 4.1 takes UTC by itself.
_IN_UTC = {"timezone": "UTC"} if "timezone" in inspect.signature(to_arrow_type).parameters else {}


class ResultError(Exception):
    """A function's result is not what it declared."""

    __module__ = "siltstone.spark"


class Task:
    def __init__(self, description: dict[str, Any], function: Callable[..., Any]) -> None:
        self.function = function
        self.name: str = description["name"]
        self.eval_type: int = description["evalType"]
        self.time_zone: str = description["timeZone"]
        self.result_type = _parse_datatype_json_value(description["resultType"])
        self.input_schema = _parse_datatype_json_value(description["schema"])
        self.input_types = [field.dataType for field in self.input_schema]
        self._keywords: list[str | None] = description["keywords"]
        self._settings: dict[str, str] = description["settings"]

    def is_on(self, key: str, default: bool) -> bool:
        return self._settings.get(key, str(default)).strip().lower() == "true"

    @property
    def casts_safely(self) -> bool:
        return self.is_on("spark.sql.execution.pandas.convertToArrowArraySafely", True)

    @property
    def takes_int_for_decimal(self) -> bool:
        return self.is_on("spark.sql.execution.pythonUDF.pandas.intToDecimalCoercionEnabled", False)

    @property
    def assigns_by_name(self) -> bool:
        return self.is_on("spark.sql.legacy.execution.pandas.groupedMap.assignColumnsByName", True)

    def by_position(self) -> Callable[..., Any]:
        """The function, taking by position also the arguments that its call gave by name."""
        if not any(self._keywords):
            return self.function

        def call(*values: Any) -> Any:
            arguments = list(zip(self._keywords, values))
            named = {keyword: value for keyword, value in arguments if keyword}
            return self.function(*(value for keyword, value in arguments if not keyword), **named)

        return call

    def refusal(self, condition: str, problem: str) -> ResultError:
        return ResultError(f"[{condition}] the function {self.name} {problem}")

    def wrong_value(self, value: object, declared: Any) -> ResultError:
        within = "" if declared is self.result_type else f" in {self.result_type.simpleString()}"
        return self.refusal(
            "UDF_RETURN_TYPE",
            f"returned the {type(value).__name__} {reprlib.repr(value)} for {declared.simpleString()}{within}\n"
            "help: convert the value in the function, or declare the type that it has",
        )

    def wrong_container(self, result: object, expected: str) -> ResultError:
        return self.refusal("UDF_RETURN_TYPE", f"must give a {expected}, and gave a {type(result).__name__}")

    def ensure_columns(self, names: Sequence[object], declared: Any) -> None:
        missing = [name for name in declared.names if name not in names]
        unexpected = [name for name in names if name not in declared.names]
        if missing or unexpected:
            raise self.refusal(
                "RESULT_COLUMN_NAMES_MISMATCH",
                f"returned other columns than it declared. Missing: {missing}. Unexpected: {unexpected}",
            )

    def ensure_width(self, width: int, declared: Any) -> None:
        if width != len(declared):
            problem = f"returned {width} columns for {declared.simpleString()}"
            raise self.refusal("RESULT_COLUMN_SCHEMA_MISMATCH", problem)

    def struct_of(self, columns: Sequence[pa.Array], declared: Any, rows: int) -> pa.Array:
        for column, field in zip(columns, declared):
            if column.null_count and not field.nullable:
                raise self.refusal("UDF_RETURN_TYPE", f"returned NULL for {field.name}, which it declared NOT NULL")
        kind = arrow_type(declared)
        return pa.StructArray.from_arrays(columns, fields=list(kind)) if columns else pa.array([{}] * rows, kind)


def arrow_type(spark_type: Any) -> pa.DataType:
    return to_arrow_type(spark_type, **_IN_UTC)


def unchunked(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def decode(payload: bytes) -> pa.RecordBatch:
    return pa.ipc.open_stream(payload).read_next_batch()


def encode(batch: pa.RecordBatch) -> memoryview:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return memoryview(sink.getvalue())
