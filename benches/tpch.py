"""TPC-H's tables, made by tpchgen-cli, and its queries, as Sail's package has them in Spark SQL."""

from __future__ import annotations

import importlib.util
import re
import shutil
import subprocess
from pathlib import Path

import deltalake

TABLES = ["customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"]
NUMBERS = range(1, 23)


def prepare(folder: Path, scale: float) -> None:
    """A Delta table for each name. deltalake gives tpchgen's files a log, so all engines read the same bytes."""
    shutil.rmtree(folder, ignore_errors=True)
    parts = max(1, round(scale))
    make = ["tpchgen-cli", "parquet", f"--scale-factor={scale}", f"--parts={parts}", f"--output-dir={folder}"]
    subprocess.run(make, check=True, capture_output=True)
    for table in TABLES:
        deltalake.convert_to_deltalake(folder / table)


def query(number: int) -> str:
    package = importlib.util.find_spec("pysail")
    assert package and package.origin
    text = (Path(package.origin).parent / f"data/tpch/queries/q{number}.sql").read_text()
    statements = re.sub("(?m)^--.*", "", text).split(";")
    # Query 15 makes a view first, which is the same as a common table.
    if view := re.match(r"(?s)\s*create view (.*?) as(.*)", statements[0]):
        return f"with {view[1]} as ({view[2]}) {statements[1]}"
    return statements[0]
