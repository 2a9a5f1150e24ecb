"""Rows of text laid out as Spark's `show` lays them out."""

from __future__ import annotations

import unicodedata


def layout(names: list[str], rows: list[list[str]], most: int, vertical: bool) -> str:
    """`most` is the length at which a value is cut. With 0, values are whole and aligned to the left."""
    rows = [[_cut(cell, most) for cell in row] for row in rows]
    return _records(names, rows) if vertical else _grid(names, rows, to_right=most > 0)


def _cut(text: str, most: int) -> str:
    if most <= 0 or len(text) <= most:
        return text
    return text[:most] if most < 4 else text[: most - 3] + "..."


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def _pad(text: str, width: int, to_right: bool = False) -> str:
    space = " " * (width - _width(text))
    return space + text if to_right else text + space


def _grid(names: list[str], rows: list[list[str]], to_right: bool) -> str:
    widths = [max(3, *map(_width, column)) for column in zip(names, *rows)]
    rule = "+" + "+".join("-" * width for width in widths) + "+"
    header, *lines = (
        "|" + "|".join(_pad(cell, width, to_right) for cell, width in zip(row, widths)) + "|" for row in [names, *rows]
    )
    return "\n".join([rule, header, rule, *lines, rule])


def _records(names: list[str], rows: list[list[str]]) -> str:
    left = max([3, *map(_width, names)])
    right = max([3, *(_width(cell) for row in rows for cell in row)])
    lines = []
    for number, row in enumerate(rows):
        lines.append(f"-RECORD {number}".ljust(left + right + 5, "-"))
        lines += (f" {_pad(name, left)} | {_pad(cell, right)} " for name, cell in zip(names, row))
    return "\n".join(lines) or "(0 rows)"
