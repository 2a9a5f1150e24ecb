"""One row of a result."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any


class Row(tuple[Any, ...]):
    """A tuple whose values can also be read by name: `row.id`, `row["id"]` and `row[0]`.

    `Row(id=1, name="a")` makes one. `Row("id", "name")` makes a template that is called with the values.
    """

    __fields__: Sequence[str]

    def __new__(cls, *values: Any, **named: Any) -> Row:
        if values and named:
            raise TypeError("a Row takes its values by position or by name, not both")
        return _named_row(list(named), named.values()) if named else tuple.__new__(cls, values)

    def asDict(self, recursive: bool = False) -> dict[str, Any]:
        """The values by name. With `recursive`, nested rows become dictionaries too."""
        if "__fields__" not in self.__dict__:
            raise TypeError("this Row has no names")
        return dict(zip(self.__fields__, map(_without_rows, self) if recursive else self))

    def __call__(self, *values: Any) -> Row:
        if len(values) != len(self):
            raise ValueError(f"{self!r} takes {len(self)} values, not {len(values)}")
        return _named_row(list(self), values)

    def __contains__(self, item: object) -> bool:
        return item in self.__fields__ if "__fields__" in self.__dict__ else super().__contains__(item)

    def __getitem__(self, item: Any) -> Any:
        if not isinstance(item, str):
            return super().__getitem__(item)
        names = self.__dict__.get("__fields__", ())
        if item not in names:
            raise KeyError(f"the row has no field {item!r}; it has {list(names)}")
        return super().__getitem__(names.index(item))

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("a Row cannot be changed")

    def __reduce__(self) -> tuple[Any, ...]:
        return (_named_row, (self.__fields__, tuple(self))) if "__fields__" in self.__dict__ else (Row, tuple(self))

    def __repr__(self) -> str:
        if "__fields__" not in self.__dict__:
            return f"<Row({', '.join(map(repr, self))})>"
        return f"Row({', '.join(f'{name}={value!r}' for name, value in zip(self.__fields__, self))})"


def _named_row(names: Sequence[str], values: Iterable[Any]) -> Row:
    row = tuple.__new__(Row, values)
    row.__dict__["__fields__"] = names
    return row


def _of_dataclass(value: Any) -> Row:
    """PySpark sorts an object's attributes by name."""
    names = sorted(field.name for field in dataclasses.fields(value))
    return _named_row(names, (getattr(value, name) for name in names))


def _without_rows(value: Any) -> Any:
    if isinstance(value, Row):
        return value.asDict(recursive=True)
    if isinstance(value, list):
        return [_without_rows(item) for item in value]
    if isinstance(value, dict):
        return {key: _without_rows(item) for key, item in value.items()}
    return value
