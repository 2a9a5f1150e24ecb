"""Draws the README's chart from the tables that scripts/bench prints: `chart.py FIGURES.md > docs/speed.svg`."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

Row = dict[str, str]
COLOURS = {"Sail": "#0072b2", "deltalake": "#e69f00", "DuckDB": "#009e73", "Polars": "#cc79a7"}
# The first heading of a table of jobs, or the title of a row of the table of tables, and what the chart calls it.
JOBS = {"Loads": "Load CSV and JSON", "Cleaning": "Clean text", "TPC-H": "TPC-H"}
TABLES = {
    "200 appends of 100 rows": "Small appends",
    "Append 6M rows from Parquet": "Bulk append",
    "DELETE 0.1% from every file": "DELETE",
    "UPDATE one column in 1%": "UPDATE",
    "MERGE 1%, half of it inserts": "MERGE",
}
# In pixels.
WIDTH, TOP, LEFT, LONGEST_BAR, BAR, GAP = 740, 52, 155, 470, 14, 9


def rows(markdown: str) -> Iterator[Row]:
    for table in re.findall(r"(?:^\|.*\n)+", markdown, re.MULTILINE):
        headings, _, *lines = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
        yield from (dict(zip(headings, cells)) for cells in lines)


def milliseconds(cell: str) -> float:
    return float(cell.split(" ms")[0].replace(",", ""))


def ratios(markdown: str) -> dict[str, dict[str, float]]:
    """Each peer's time over ours, for each kind of work."""
    found, every = {}, list(rows(markdown))
    for heading, label in JOBS.items():
        (row,) = (row for row in every if row.get(heading) == "Geometric mean")
        found[label] = {peer: float(row[f"Against {peer}"]) for peer in COLOURS if f"Against {peer}" in row}
    for title, label in TABLES.items():
        (row,) = (row for row in every if row.get("Work") == title and "deltalake" in row)
        ours = milliseconds(row["Siltstone"])
        found[label] = {peer: milliseconds(row[peer]) / ours for peer in COLOURS if " ms" in row.get(peer, "")}
    return found


def draw(markdown: str) -> str:
    shapes, y, work = [], TOP, ratios(markdown)
    unit = LONGEST_BAR / max(ratio for peers in work.values() for ratio in peers.values())
    level = LEFT + round(unit)
    for label, peers in work.items():
        shapes.append(f'<text x="{LEFT - 10}" y="{y + BAR * len(peers) // 2 + 4}" text-anchor="end">{label}</text>')
        for peer, ratio in peers.items():
            length = round(ratio * unit)
            shapes.append(f'<rect x="{LEFT}" y="{y}" width="{length}" height="{BAR - 2}" fill="{COLOURS[peer]}"/>')
            after = max(LEFT + length, level) + 6
            shapes.append(f'<text x="{after}" y="{y + 10}" font-size="11">{ratio:.1f}× {peer}</text>')
            y += BAR
        y += GAP
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 24}" font-family="sans-serif" '
            'font-size="13" fill="#1f2328">',
            '<rect width="100%" height="100%" fill="#fff"/>',
            '<text x="16" y="22" font-size="15" font-weight="bold">How many times as fast Siltstone is</text>',
            '<text x="16" y="40" font-size="12">The other engine\'s time over ours, with the default settings</text>',
            *shapes,
            f'<path d="M{level} {TOP - 4}V{y}" stroke="#1f2328" stroke-dasharray="3"/>',
            f'<text x="{level}" y="{y + 14}" font-size="11" text-anchor="middle">equally fast</text>',
            "</svg>\n",
        ]
    )


if __name__ == "__main__":
    sys.stdout.buffer.write(draw(Path(sys.argv[1]).read_text(encoding="utf-8")).encode())
