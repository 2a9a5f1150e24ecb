"""The forms that PySpark's arguments take, brought to the one form that the engine takes."""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeAlias

from siltstone import _native

Path: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Iterable[str]
OptionValue: TypeAlias = str | bool | int | float | os.PathLike[str] | None


class SparkSchema(Protocol):
    """Our `StructType`, or PySpark's."""

    def json(self) -> str: ...


class ArrowSchema(Protocol):
    def __arrow_c_schema__(self) -> object: ...


Schema: TypeAlias = str | SparkSchema | ArrowSchema


def as_text(value: object) -> str:
    """An option's or a setting's value, as Spark spells it."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def set_options(options: dict[str, str], given: Mapping[str, OptionValue]) -> None:
    """The last spelling of a key wins, and None takes the option away."""
    for key, value in given.items():
        for same in [known for known in options if known.lower() == key.lower()]:
            del options[same]
        if value is not None:
            options[key] = as_text(value)


def given_only(options: Mapping[str, OptionValue]) -> dict[str, OptionValue]:
    """Keyword arguments without those left at None, which must not undo an earlier `option`."""
    return {key: value for key, value in options.items() if value is not None}


def flat(arguments: Iterable[Names]) -> list[str]:
    """`f("a", "b")` and `f(["a", "b"])` mean the same."""
    found: list[str] = []
    for argument in arguments:
        found += map(sql_text, argument) if _is_collection(argument) else [sql_text(argument)]
    return found


def _is_collection(value: object) -> bool:
    # PySpark's Column has an `__iter__` that raises.
    return isinstance(value, Iterable) and not isinstance(value, str) and type(value).__name__ != "Column"


def sql_text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f'columns and expressions are SQL strings such as "id + 1", not {type(value).__name__}')
    return value


def quote(name: str) -> str:
    """A name as SQL."""
    return "`" + name.replace("`", "``") + "`"


def literal(text: str) -> str:
    """Text as a SQL string."""
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def type_json(schema: Schema) -> str:
    """A schema, or the type of a single column, as Spark's JSON."""
    if isinstance(schema, str):
        return _native.parse_type(schema)
    if hasattr(schema, "__arrow_c_schema__"):
        return _native.arrow_schema_json(schema.__arrow_c_schema__())
    if hasattr(schema, "json"):
        return schema.json()
    raise TypeError(f'a schema is text such as "id INT", a StructType or an Arrow schema, not {type(schema).__name__}')


def optional_module(name: str, extra: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ImportError(f"this call needs {extra}: pip install {extra}") from error
