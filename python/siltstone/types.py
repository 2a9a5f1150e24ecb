"""Spark's data types, under the names of `pyspark.sql.types`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

from siltstone import _native
from siltstone.row import Row

__all__ = [
    "ArrayType",
    "BinaryType",
    "BooleanType",
    "ByteType",
    "CharType",
    "DataType",
    "DateType",
    "DecimalType",
    "DoubleType",
    "FloatType",
    "IntegerType",
    "IntervalType",
    "LongType",
    "MapType",
    "NullType",
    "Row",
    "ShortType",
    "StringType",
    "StructField",
    "StructType",
    "TimeType",
    "TimestampNTZType",
    "TimestampType",
    "VarcharType",
    "VariantType",
]


class DataType:
    """The base of all types."""

    _name = ""
    _sql_name = ""

    @classmethod
    def typeName(cls) -> str:
        """The type's name without its arguments, such as `decimal`."""
        return cls._name

    @staticmethod
    def fromDDL(ddl: str) -> DataType:
        """Reads a type such as `ARRAY<INT>`, or a column list such as `id INT, name STRING`."""
        return _from_json(json.loads(_native.parse_type(ddl)))

    def simpleString(self) -> str:
        """The type as DESCRIBE TABLE prints it, such as `array<int>`."""
        return self._sql_name or str(self.jsonValue())

    def jsonValue(self) -> Any:
        """The type in Spark's JSON form, as strings and dictionaries."""
        arguments = ",".join(map(str, vars(self).values()))
        return f"{self._name}({arguments})" if arguments else self._name

    def json(self) -> str:
        """The type in Spark's JSON form, as text."""
        return json.dumps(self.jsonValue(), separators=(",", ":"), sort_keys=True)

    def _children(self) -> list[tuple[str, DataType, str]]:
        """The name, type and note of each line below this type's in `treeString`."""
        return []

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(self.simpleString())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, vars(self).values()))})"


class NullType(DataType):
    """VOID, the type of a bare NULL."""

    _name = "void"


class BooleanType(DataType):
    """BOOLEAN."""

    _name = "boolean"


class ByteType(DataType):
    """TINYINT, an integer of 8 bits."""

    _name, _sql_name = "byte", "tinyint"


class ShortType(DataType):
    """SMALLINT, an integer of 16 bits."""

    _name, _sql_name = "short", "smallint"


class IntegerType(DataType):
    """INT, an integer of 32 bits."""

    _name, _sql_name = "integer", "int"


class LongType(DataType):
    """BIGINT, an integer of 64 bits."""

    _name, _sql_name = "long", "bigint"


class FloatType(DataType):
    """FLOAT, a floating-point number of 32 bits."""

    _name = "float"


class DoubleType(DataType):
    """DOUBLE, a floating-point number of 64 bits."""

    _name = "double"


class StringType(DataType):
    """STRING, text in UTF-8."""

    _name = "string"


class BinaryType(DataType):
    """BINARY, a sequence of bytes."""

    _name = "binary"


class DateType(DataType):
    """DATE, a day without a time."""

    _name = "date"


class TimestampType(DataType):
    """TIMESTAMP, an instant in microseconds. It is shown in the session's time zone."""

    _name = "timestamp"


class TimestampNTZType(DataType):
    """TIMESTAMP_NTZ, a date and a time without a time zone."""

    _name = "timestamp_ntz"


class TimeType(DataType):
    """TIME, a time of day. Queries can use it, and tables cannot store it."""

    _name = "time"

    def __init__(self, precision: int = 6) -> None:
        self.precision = precision


class VariantType(DataType):
    """VARIANT, a semi-structured value, such as `parse_json` gives."""

    _name = "variant"


class DecimalType(DataType):
    """DECIMAL, an exact number of `precision` digits, of which `scale` follow the point."""

    _name = "decimal"

    def __init__(self, precision: int = 10, scale: int = 0) -> None:
        self.precision, self.scale = precision, scale


class CharType(DataType):
    """CHAR, text that is padded with spaces to `length` characters."""

    _name = "char"

    def __init__(self, length: int) -> None:
        self.length = length


class VarcharType(DataType):
    """VARCHAR, text of at most `length` characters."""

    _name = "varchar"

    def __init__(self, length: int) -> None:
        self.length = length


class IntervalType(DataType):
    """INTERVAL, with units such as `day to second`. Queries can use it, and tables cannot store it."""

    _name = "interval"

    def __init__(self, units: str = "") -> None:
        self.units = units

    def jsonValue(self) -> Any:
        return f"interval {self.units}".strip()


class ArrayType(DataType):
    """ARRAY, a list of values of one type."""

    _name = "array"

    def __init__(self, elementType: DataType, containsNull: bool = True) -> None:
        self.elementType, self.containsNull = elementType, containsNull

    def simpleString(self) -> str:
        return f"array<{self.elementType.simpleString()}>"

    def jsonValue(self) -> Any:
        return {"type": "array", "elementType": self.elementType.jsonValue(), "containsNull": self.containsNull}

    def _children(self) -> list[tuple[str, DataType, str]]:
        return [("element", self.elementType, _note("containsNull", self.containsNull))]


class MapType(DataType):
    """MAP, from keys of one type to values of another."""

    _name = "map"

    def __init__(self, keyType: DataType, valueType: DataType, valueContainsNull: bool = True) -> None:
        self.keyType, self.valueType, self.valueContainsNull = keyType, valueType, valueContainsNull

    def simpleString(self) -> str:
        return f"map<{self.keyType.simpleString()},{self.valueType.simpleString()}>"

    def jsonValue(self) -> Any:
        types = {"keyType": self.keyType.jsonValue(), "valueType": self.valueType.jsonValue()}
        return {"type": "map", **types, "valueContainsNull": self.valueContainsNull}

    def _children(self) -> list[tuple[str, DataType, str]]:
        note = _note("valueContainsNull", self.valueContainsNull)
        return [("key", self.keyType, ""), ("value", self.valueType, note)]


class StructField(DataType):
    """A column, or a field of a struct."""

    def __init__(
        self, name: str, dataType: DataType, nullable: bool = True, metadata: dict[str, Any] | None = None
    ) -> None:
        self.name, self.dataType, self.nullable, self.metadata = name, dataType, nullable, metadata or {}

    @classmethod
    def fromJson(cls, value: dict[str, Any]) -> StructField:
        """Reads what `jsonValue` gives."""
        return cls(value["name"], _from_json(value["type"]), value.get("nullable", True), value.get("metadata"))

    def simpleString(self) -> str:
        return f"{self.name}:{self.dataType.simpleString()}"

    def jsonValue(self) -> Any:
        kind = self.dataType.jsonValue()
        return {"name": self.name, "type": kind, "nullable": self.nullable, "metadata": self.metadata}

    def __repr__(self) -> str:
        return f"StructField({self.name!r}, {self.dataType!r}, {self.nullable})"


class StructType(DataType):
    """A schema, or the type of a struct. It is a sequence of fields, which `schema["id"]` also finds by name."""

    _name = "struct"

    def __init__(self, fields: Iterable[StructField] | None = None) -> None:
        self.fields = list(fields or ())

    @classmethod
    def fromJson(cls, value: dict[str, Any]) -> StructType:
        """Reads what `jsonValue` gives."""
        return cls(map(StructField.fromJson, value["fields"]))

    @property
    def names(self) -> list[str]:
        """The names of the fields."""
        return [field.name for field in self.fields]

    def fieldNames(self) -> list[str]:
        """The same as `names`."""
        return self.names

    def add(
        self,
        field: str | StructField,
        data_type: str | DataType | None = None,
        nullable: bool = True,
        metadata: dict[str, Any] | None = None,
    ) -> StructType:
        """Appends a field, and returns this schema."""
        if isinstance(field, str):
            if data_type is None:
                raise TypeError(f"the field {field!r} needs a type")
            kind = DataType.fromDDL(data_type) if isinstance(data_type, str) else data_type
            field = StructField(field, kind, nullable, metadata)
        self.fields.append(field)
        return self

    def simpleString(self) -> str:
        return f"struct<{','.join(field.simpleString() for field in self.fields)}>"

    def jsonValue(self) -> Any:
        return {"type": "struct", "fields": [field.jsonValue() for field in self.fields]}

    def toDDL(self) -> str:
        """The column list as SQL."""
        return _native.schema_sql(self.json())

    def treeString(self, maxDepth: int | None = None) -> str:
        """What `printSchema` prints."""
        return "".join(["root\n", *_tree(self, " |", maxDepth if maxDepth and maxDepth > 0 else -1)])

    def _children(self) -> list[tuple[str, DataType, str]]:
        return [(field.name, field.dataType, _note("nullable", field.nullable)) for field in self.fields]

    def __iter__(self) -> Iterator[StructField]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __getitem__(self, key: str | int) -> StructField:
        if isinstance(key, int):
            return self.fields[key]
        for field in self.fields:
            if field.name == key:
                return field
        raise KeyError(f"the schema has no field {key!r}; it has {self.names}")


def _note(name: str, value: bool) -> str:
    return f" ({name} = {str(value).lower()})"


def _tree(parent: DataType, indent: str, levels: int) -> Iterator[str]:
    for name, kind, note in parent._children() if levels else []:
        spelling = kind.jsonValue()
        yield f"{indent}-- {name}: {spelling if isinstance(spelling, str) else kind.typeName()}{note}\n"
        yield from _tree(kind, f"{indent}    |", levels - 1)


_BY_NAME = {kind._name: kind for kind in DataType.__subclasses__()}


def _from_json(value: Any) -> DataType:
    if isinstance(value, str):
        if value.startswith("interval"):
            return IntervalType(value.removeprefix("interval").strip())
        name, _, arguments = value.rstrip(")").partition("(")
        return _BY_NAME[name](*(int(argument) for argument in arguments.split(",") if argument))
    if value["type"] == "array":
        return ArrayType(_from_json(value["elementType"]), value["containsNull"])
    if value["type"] == "map":
        return MapType(_from_json(value["keyType"]), _from_json(value["valueType"]), value["valueContainsNull"])
    return StructType.fromJson(value)
