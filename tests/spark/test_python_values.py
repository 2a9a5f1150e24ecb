"""Python values mean here what they mean in PySpark, with the process and the session in different time zones."""

import time
from collections import namedtuple
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal

import pandas as pd
import pytest
from pyspark.sql.functions import lit

Point = namedtuple("Point", "y x")
NAIVE = datetime(2024, 7, 1, 22, 30, 0, 5)


@dataclass
class Item:
    name: str
    id: int


DATA = {
    "times": ([(NAIVE, NAIVE.replace(tzinfo=UTC), date(2024, 1, 2), [NAIVE])], ["a", "b", "c", "d"]),
    "naive_and_aware": ([(NAIVE,), (NAIVE.replace(tzinfo=UTC),)], None),
    "times_by_schema": ([(NAIVE, NAIVE)], "a TIMESTAMP, b TIMESTAMP_NTZ"),
    "scalars": ([(1, 1.5, True, "a", b"b", Decimal("1.5"))], None),
    "maps": ([({"k": 1}, {1: [1.5]}, {"k": {"j": NAIVE}}, [{"k": "v"}]), ({}, None, None, [])], None),
    "map_of_mixed_values": ([({"a": "x", "b": 1, "c": True, "d": 1.5},)], None),
    "structs": ([(Point(1, 2), (1, "a"), Item("x", 1))], None),
    "dataclass_rows": ([Item("x", 1)], None),
    "dict_rows": ([{"name": "x", "id": 1}, {"id": 2, "age": 3}], None),
    "dict_rows_with_names": ([{"name": "x", "id": 1}], ["id", "name"]),
    "dict_rows_renamed": ([{"name": "x", "id": 1}], ["a", "b"]),
    "dict_rows_with_schema": ([{"name": "x", "s": {"k": 1}}], "s STRUCT<k: INT>, id INT, name STRING"),
    "pandas": (pd.DataFrame({"aware": [NAIVE.replace(tzinfo=UTC)], "m": [{"k": 1}]}), None),
    "pandas_with_schema": (pd.DataFrame({"at": [NAIVE], "m": [{"k": 1}]}), "at TIMESTAMP, m MAP<STRING, INT>"),
}


@pytest.fixture
def engines(session, spark, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        for engine in (session, spark):
            engine.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
        yield session, spark
    time.tzset()


def seen(frame):
    """The types, what `collect` gives, and the stored values as text."""
    texts = frame.selectExpr(*(f"CAST({name} AS STRING)" for name, kind in frame.dtypes if "timestamp" in kind), "1")
    return frame.dtypes, [row.asDict(True) for row in frame.collect()], [tuple(row) for row in texts.collect()]


@pytest.mark.parametrize("name", DATA)
def test_a_dataframe_has_pysparks_types_and_values(name, engines):
    ours, sparks = (seen(engine.createDataFrame(*DATA[name])) for engine in engines)
    assert ours == sparks


def test_a_parameter_is_pysparks_literal(engines):
    session, spark = engines
    assert seen(session.sql("SELECT :at AS at", {"at": NAIVE})) == seen(spark.range(1).select(lit(NAIVE).alias("at")))


def test_naive_times_of_pandas_are_read_as_through_arrow(engines):
    """Without Arrow and without a schema, PySpark takes them in the zone of the process."""
    engines[1].conf.set("spark.sql.execution.arrow.pyspark.enabled", "true")
    ours, sparks = (seen(engine.createDataFrame(pd.DataFrame({"at": [NAIVE]}))) for engine in engines)
    assert ours == sparks


def test_pandas_gets_pysparks_times(engines):
    query = "SELECT TIMESTAMP '2024-01-02 22:00:00.000005' AS a, TIMESTAMP_NTZ '2024-01-02 22:00:00' AS b"
    ours, sparks = (engine.sql(query).toPandas().to_dict("records") for engine in engines)
    assert ours == sparks
