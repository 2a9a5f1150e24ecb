"""Rows and reports as the tables that a notebook shows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

_CELL = "text-align: left; white-space: pre-wrap"
_LONGEST_VALUE = 1000


def table(header: Sequence[str], rows: Iterable[Sequence[str]], caption: str = "") -> str:
    title = f'<caption style="{_CELL}">{escape(caption)}</caption>' if caption else ""
    head = f"<thead>{_row('th', header)}</thead>" if header else ""
    # The classes keep a notebook from reading the text between two dollar signs as a formula.
    body = "".join(_row("td", row) for row in rows)
    return f'<table class="tex2jax_ignore mathjax_ignore">{title}{head}<tbody>{body}</tbody></table>'


def report(text: str) -> str:
    """The first line is the caption. Each other line is a row, with its mark in a column of its own."""
    caption, *lines = text.splitlines() or [""]
    return table([], (_marked(line.strip()) for line in lines if line.strip()), caption)


def _marked(line: str) -> tuple[str, str]:
    return (line[0], line[2:]) if line[:2] in ("+ ", "- ", "~ ", "? ") else ("", line)


def _row(tag: str, cells: Sequence[str]) -> str:
    cut = (cell if len(cell) <= _LONGEST_VALUE else cell[:_LONGEST_VALUE] + "..." for cell in cells)
    return "<tr>" + "".join(f'<{tag} style="{_CELL}">{escape(cell)}</{tag}>' for cell in cut) + "</tr>"
