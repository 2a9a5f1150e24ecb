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
        return cls._name

    @staticmethod
    def fromDDL(ddl: str) -> DataType:
        """Reads a type such as `ARRAY<INT>`, or a column list such as `id INT, name STRING`."""
        return _from_json(json.loads(_native.parse_type(ddl)))

    def simpleString(self) -> str:
        """The spelling of DESCRIBE TABLE."""
        return self._sql_name or str(self.jsonValue())

    def jsonValue(self) -> Any:
        arguments = ",".join(map(str, vars(self).values()))
        return f"{self._name}({arguments})" if arguments else self._name

    def json(self) -> str:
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
    _name = "void"


class BooleanType(DataType):
    _name = "boolean"


class ByteType(DataType):
    _name, _sql_name = "byte", "tinyint"


class ShortType(DataType):
    _name, _sql_name = "short", "smallint"


class IntegerType(DataType):
    _name, _sql_name = "integer", "int"


class LongType(DataType):
    _name, _sql_name = "long", "bigint"


class FloatType(DataType):
    _name = "float"


class DoubleType(DataType):
    _name = "double"


class StringType(DataType):
    _name = "string"


class BinaryType(DataType):
    _name = "binary"


class DateType(DataType):
    _name = "date"


class TimestampType(DataType):
    _name = "timestamp"


class TimestampNTZType(DataType):
    _name = "timestamp_ntz"


class TimeType(DataType):
    """A time of day in a query. A table cannot store it."""

    _name = "time"

    def __init__(self, precision: int = 6) -> None:
        self.precision = precision


class VariantType(DataType):
    _name = "variant"


class DecimalType(DataType):
    _name = "decimal"

    def __init__(self, precision: int = 10, scale: int = 0) -> None:
        self.precision, self.scale = precision, scale


class CharType(DataType):
    _name = "char"

    def __init__(self, length: int) -> None:
        self.length = length


class VarcharType(DataType):
    _name = "varchar"

    def __init__(self, length: int) -> None:
        self.length = length


class IntervalType(DataType):
    """The type of an interval in a query, with units such as `day to second`. A table cannot store it."""

    _name = "interval"

    def __init__(self, units: str = "") -> None:
        self.units = units

    def jsonValue(self) -> Any:
        return f"interval {self.units}".strip()


class ArrayType(DataType):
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
        return cls(value["name"], _from_json(value["type"]), value.get("nullable", True), value.get("metadata"))

    def simpleString(self) -> str:
        return f"{self.name}:{self.dataType.simpleString()}"

    def jsonValue(self) -> Any:
        kind = self.dataType.jsonValue()
        return {"name": self.name, "type": kind, "nullable": self.nullable, "metadata": self.metadata}

    def __repr__(self) -> str:
        return f"StructField({self.name!r}, {self.dataType!r}, {self.nullable})"


class StructType(DataType):
    """A schema, or the type of a struct. It is a sequence of fields that also answers to their names."""

    _name = "struct"

    def __init__(self, fields: Iterable[StructField] | None = None) -> None:
        self.fields = list(fields or ())

    @classmethod
    def fromJson(cls, value: dict[str, Any]) -> StructType:
        return cls(map(StructField.fromJson, value["fields"]))

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    def fieldNames(self) -> list[str]:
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
