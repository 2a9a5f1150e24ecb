"""Rows and reports as the tables that a notebook shows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from siltstone.dataframe import DataFrame

_CELL = "text-align: left; white-space: pre-wrap"
_LONGEST_VALUE = 1000
# The results of EXPLAIN and SHOW CREATE TABLE, which are one long text.
_WHOLE = (["plan"], ["createtab_stmt"])
_COLUMNS_OF_HISTORY = 15
_OF_COMMITS = {
    "version",
    "timestamp",
    "operation",
    "operationParameters",
    "operationMetrics",
    "readVersion",
    "engineInfo",
}


def table(header: Sequence[str], rows: Iterable[Sequence[str | None]], caption: str = "") -> str:
    title = f'<caption style="{_CELL}">{escape(caption)}</caption>' if caption else ""
    head = f"<thead>{_row('th', header)}</thead>" if header else ""
    # The classes keep a notebook from reading the text between two dollar signs as a formula.
    body = "".join(_row("td", row if header in _WHOLE else map(_cut, row)) for row in rows)
    return f'<table class="tex2jax_ignore mathjax_ignore">{title}{head}<tbody>{body}</tbody></table>'


def report(text: str) -> str:
    """The first line is the caption. Each other line is a row, with its mark in a column of its own."""
    caption, *lines = text.splitlines() or [""]
    return table([], (_marked(line.strip()) for line in lines if line.strip()), caption)


def _marked(line: str) -> tuple[str, str]:
    return (line[0], line[2:]) if line[:2] in ("+ ", "- ", "~ ", "? ") else ("", line)


def is_history(frame: DataFrame) -> bool:
    """Not if the user has chosen or added columns."""
    return len(frame.columns) == _COLUMNS_OF_HISTORY and set(frame.columns) >= _OF_COMMITS


def history(commits: DataFrame) -> tuple[list[str], list[list[str | None]]]:
    """The columns that the command prints. Parameters and metrics that say nothing are left out."""
    time = "date_format(timestamp, 'yyyy-MM-dd HH:mm:ss')"
    rows: list[list[str | None]] = []
    for row in commits.selectExpr("version", time, "operation", "operationParameters", "operationMetrics").collect():
        version, timestamp, operation, parameters, metrics = row
        facts = [*(parameters or {}).items(), *(fact for fact in (metrics or {}).items() if fact[1] != "0")]
        details = " ".join(f"{name}={value}" for name, value in facts if value not in (None, "", "[]", "{}"))
        rows.append([str(version), timestamp, operation, details])
    return ["version", "timestamp", "operation", "details"], rows


def _cut(cell: str | None) -> str | None:
    return cell if cell is None or len(cell) <= _LONGEST_VALUE else cell[:_LONGEST_VALUE] + "..."


def _row(tag: str, cells: Iterable[str | None]) -> str:
    return "<tr>" + "".join(_cell(tag, cell) for cell in cells) + "</tr>"


def _cell(tag: str, text: str | None) -> str:
    if text is None:
        return f'<{tag} style="{_CELL}; opacity: 0.5"><i>NULL</i></{tag}>'
    return f'<{tag} style="{_CELL}">{escape(text)}</{tag}>'
