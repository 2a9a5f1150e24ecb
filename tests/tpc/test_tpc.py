"""The 22 queries of TPC-H and the 99 of TPC-DS on Delta tables, compared with DuckDB.

DuckDB's extensions supply the data and the queries when the suite runs. TPC_SCALE sets the scale factor.
"""

import importlib.resources
import math
import os
from decimal import Decimal

import duckdb
import pytest

import siltstone

SCALE = float(os.environ.get("TPC_SCALE", "0.05"))
GENERATORS = {"tpch": "dbgen", "tpcds": "dsdgen"}
QUERIES = [("tpch", number) for number in range(1, 23)] + [("tpcds", number) for number in range(1, 100)]


class Benchmark:
    """The same tables in both engines."""

    def __init__(self, name, folder):
        self.reference = duckdb.connect(config={"autoinstall_known_extensions": False})
        [extension] = importlib.resources.files(f"duckdb_extension_{name}").rglob(f"{name}.duckdb_extension")
        self.reference.load_extension(str(extension))
        self.reference.execute(f"CALL {GENERATORS[name]}(sf = {SCALE})")
        self.reference.execute("SET default_null_order = 'nulls_first_on_asc_last_on_desc'")
        self.queries = dict(self.reference.execute(f"SELECT query_nr, query FROM {name}_queries()").fetchall())
        self.session = siltstone.Session(warehouse=folder / "warehouse")
        for (table,) in self.reference.execute("SHOW TABLES").fetchall():
            self.reference.table(table).write_parquet(str(folder / f"{table}.parquet"))
            self.session.read.parquet(str(folder / f"{table}.parquet")).write.format("delta").saveAsTable(table)


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    made = {}

    def get(name):
        if name not in made:
            made[name] = Benchmark(name, tmp_path_factory.mktemp(name))
        return made[name]

    return get


def agree(ours, theirs):
    """A quotient of decimals is a DECIMAL in Spark, rounded to its scale, and a DOUBLE in DuckDB."""
    if isinstance(ours, Decimal) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=10 ** ours.as_tuple().exponent)
    if isinstance(ours, float) and theirs is not None:
        return math.isclose(ours, theirs, rel_tol=1e-9)
    return ours == theirs


def without_partner(ours, theirs):
    """Our rows for which no row of theirs is left. Rows that tie may come in any order."""
    left, lonely = list(theirs), []
    for row in ours:
        partners = (at for at, other in enumerate(left) if all(agree(*pair) for pair in zip(row, other, strict=True)))
        if (at := next(partners, None)) is None:
            lonely.append(row)
        else:
            del left[at]
    return lonely


@pytest.mark.parametrize(("name", "number"), QUERIES)
def test_query(name, number, benchmark):
    tables = benchmark(name)
    query = tables.queries[number]
    theirs = tables.reference.execute(query).fetchall()
    # In Spark SQL, double quotes hold a string and backticks a name.
    ours = [tuple(row) for row in tables.session.sql(query.replace('"', "`")).collect()]
    assert len(ours) == len(theirs)
    assert without_partner(ours, theirs) == []
