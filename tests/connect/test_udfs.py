"""Every kind of Python UDF, and what happens when one fails."""

import datetime
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyspark import cloudpickle
from pyspark.errors import PySparkException, PythonException
from pyspark.sql import Row, Window
from pyspark.sql import functions as F

from servers import Server
from support import actions, rows

# A worker cannot import this module.
cloudpickle.register_pickle_by_value(sys.modules[__name__])

# More than one batch holds.
MANY = 25_000


@pytest.fixture
def sales(spark):
    return spark.createDataFrame([("a", 1), ("b", 10), ("a", 2), (None, 5), ("b", None)], "shop STRING, n INT")


def one_value(spark, function, declared, use_arrow=False):
    return spark.range(1).select(F.udf(function, declared, useArrow=use_arrow)("id")).first()[0]


@pytest.mark.parametrize("use_arrow", [False, True])
def test_every_type_comes_back_as_it_went(spark, use_arrow):
    columns = {
        "BOOLEAN": True,
        "TINYINT": -128,
        "BIGINT": 2**63 - 1,
        "FLOAT": 1.5,
        "DOUBLE": float("inf"),
        "DECIMAL(10,2)": Decimal("-1.25"),
        "STRING": "é",
        "BINARY": b"\x00\xff",
        "DATE": datetime.date(1500, 2, 28),
        "TIMESTAMP": datetime.datetime(2024, 5, 6, 7, 8, 9, 123456),
        "TIMESTAMP_NTZ": datetime.datetime(2024, 5, 6, 7, 8, 9),
        "ARRAY<INT>": [1, None],
        "MAP<STRING,ARRAY<DATE>>": {"k": [datetime.date(2024, 1, 1)], "none": None},
        "STRUCT<a:INT,b:STRUCT<c:STRING>>": Row(a=1, b=Row(c="x")),
    }
    schema = ", ".join(f"c{number} {kind}" for number, kind in enumerate(columns))
    given = [tuple(columns.values()), (None,) * len(columns)]
    frame = spark.createDataFrame(given, schema)
    same = [F.udf(lambda value: value, kind, useArrow=use_arrow)(f"c{number}") for number, kind in enumerate(columns)]
    assert [tuple(row) for row in frame.select(*same).collect()] == given


@pytest.mark.parametrize(
    ("value", "declared", "stored"),
    [
        (7, "string", "7"),
        (True, "string", "true"),
        (1e10, "string", "1.0E10"),
        ([1, None, "a"], "string", "[1, null, a]"),
        ({"a": 0.5}, "string", "{a=0.5}"),
        ("é", "binary", "é".encode()),
        (Decimal("0.125"), "decimal(5,2)", Decimal("0.13")),
        (datetime.datetime(2024, 1, 2, 3), "date", datetime.date(2024, 1, 2)),
        ((1, 2), "array<string>", ["1", "2"]),
        ({"b": 2}, "a int, b int", Row(a=None, b=2)),
    ],
)
def test_a_plain_result_is_converted_as_in_spark(spark, value, declared, stored):
    assert one_value(spark, lambda _: value, declared) == stored


@pytest.mark.parametrize(
    ("value", "declared", "use_arrow"),
    [
        (1, "double", False),
        ("1", "int", False),
        (True, "int", False),
        (2**31, "int", False),
        (1.5, "decimal(5,2)", False),
        (Decimal(1000), "decimal(5,2)", False),
        ("ab", "array<string>", False),
        ((1, 2, 3), "struct<a:int,b:int>", False),
        (1.5, "int", True),
        ("x", "int", True),
        (2**31, "int", True),
    ],
)
def test_a_result_that_would_be_lost_is_refused(spark, value, declared, use_arrow):
    def price(_):
        return value

    with pytest.raises(PythonException, match=f"price returned .*{re.escape(f'{value!r} for {declared}')}"):
        one_value(spark, price, declared, use_arrow)


def test_an_arrow_optimised_result_is_cast(spark):
    assert one_value(spark, lambda _: 1, "double", use_arrow=True) == 1.0
    assert one_value(spark, lambda _: "12", "int", use_arrow=True) == 12


def test_no_arguments_and_named_arguments(spark):
    seven = F.udf(lambda: 7, "int")
    less = F.udf(lambda a, b: a - b, "long")
    assert rows(spark.range(2).select(seven(), less(b=F.col("id"), a=F.lit(10)))) == [(7, 10), (7, 9)]


def test_a_registered_function_works_in_any_statement(spark):
    spark.udf.register("twice", lambda n: n * 2, "long")
    spark.sql("CREATE TABLE t USING delta AS SELECT twice(id) AS n FROM range(3)")
    spark.sql("UPDATE t SET n = twice(twice(n)) WHERE twice(n) > 4")
    assert rows(spark.table("t")) == [(0,), (16,), (2,)]


def test_scalar_functions_over_many_batches(spark):
    @F.pandas_udf("long")
    def series(a: pd.Series, b: pd.Series) -> pd.Series:
        return a + b

    @F.pandas_udf("long")
    def all_at_once(parts: Iterator[tuple[pd.Series, pd.Series]]) -> Iterator[pd.Series]:
        if sums := [a + b for a, b in parts]:
            yield pd.concat(sums)

    @F.arrow_udf("long")
    def arrays(a: pa.Array, b: pa.Array) -> pa.Array:
        return pc.add(a, b)

    @F.arrow_udf("long")
    def array_parts(parts: Iterator[tuple[pa.Array, pa.Array]]) -> Iterator[pa.Array]:
        return (pc.add(a, b) for a, b in parts)

    for add in (F.udf(lambda a, b: a + b, "long"), series, all_at_once, arrays, array_parts):
        assert spark.range(MANY).filter(add("id", F.lit(1)) == F.col("id") + 1).count() == MANY


def test_a_pandas_function_sees_structs_as_frames_and_the_sessions_clock(spark):
    @F.pandas_udf("hour INT, later TIMESTAMP")
    def shift(given: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"later": given["at"] + pd.Timedelta(hours=1), "hour": given["at"].dt.hour})

    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    shifted = spark.sql("SELECT named_struct('at', TIMESTAMP'2024-01-01 09:00:00') AS s").select(shift("s").alias("r"))
    assert rows(shifted.selectExpr("r.hour", "CAST(r.later AS STRING)")) == [(9, "2024-01-01 10:00:00")]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda ids: ids[:0], r"returned 0 rows for \d"),
        (lambda ids: ids + 0.5, "float64 for int"),
        (lambda ids: (ids + 0.5).astype(object), "object for int"),
        (lambda ids: ids + 2**40, "int64 for int"),
        (lambda ids: 1, "must give a pandas.Series"),
    ],
)
def test_a_wrong_series_is_refused(spark, function, message):
    with pytest.raises(PythonException, match=message):
        spark.range(3).select(F.pandas_udf(function, "int")("id")).collect()


def test_an_iterator_must_answer_every_row(spark):
    @F.pandas_udf("long")
    def nothing(parts: Iterator[pd.Series]) -> Iterator[pd.Series]:
        return iter([])

    with pytest.raises(PythonException, match="returned 0 rows for"):
        spark.range(3).select(nothing("id")).collect()


def test_aggregates(sales):
    @F.pandas_udf("double")
    def mean(values: pd.Series) -> float:
        return values.mean()

    @F.arrow_udf("long")
    def total(values: pa.Array, factors: pa.Array) -> int:
        return pc.sum(pc.multiply(values, factors))

    assert rows(sales.groupBy("shop").agg(mean("n"), total("n", F.lit(2)))) == [
        ("a", 1.5, 6),
        ("b", 10.0, 20),
        (None, 5.0, 10),
    ]
    assert rows(sales.agg(mean("n"))) == [(4.5,)]
    with pytest.raises(PySparkException, match="SILTSTONE_UNSUPPORTED.*over a window"):
        sales.select(mean("n").over(Window.partitionBy("shop"))).collect()
    assert rows(sales.filter("n > 99").agg(mean("n"))) == [(None,)]


def test_maps(spark):
    def evens(frames):
        return (frame[frame.id % 2 == 0].assign(text="x")[["text", "id"]] for frame in frames)

    def sizes(batches):
        return (pa.record_batch({"size": [batch.num_rows]}) for batch in batches)

    kept = spark.range(MANY).mapInPandas(evens, "id LONG, text STRING")
    assert rows(kept.agg(F.count("id"), F.max("id"), F.min("text"))) == [(MANY // 2, MANY - 2, "x")]
    assert rows(spark.range(MANY).mapInArrow(sizes, "size LONG").agg(F.sum("size"))) == [(MANY,)]
    with pytest.raises(PythonException, match="returned int64 for size:int"):
        spark.range(1).mapInArrow(sizes, "size INT").collect()


def test_groups(sales):
    def summed(key, frame):
        return pd.DataFrame({"total": [frame.n.sum()], "shop": [key[0]]})

    def counted(key, table):
        return pa.table({"shop": pa.array([key[0].as_py()], pa.string()), "size": [table.num_rows]})

    shops = sales.groupBy("shop")
    assert rows(shops.applyInPandas(summed, "shop STRING, total LONG")) == [("a", 3), ("b", 10), (None, 5)]
    assert rows(shops.applyInArrow(counted, "shop STRING, size LONG")) == [("a", 2), ("b", 2), (None, 1)]
    assert rows(shops.applyInPandas(lambda frame: pd.DataFrame(), "n INT")) == []
    assert rows(sales.groupBy().applyInPandas(lambda frame: pd.DataFrame([len(frame)]), "n INT")) == [(5,)]
    with pytest.raises(PythonException, match=r"Missing: \['m'\]. Unexpected: \['n'\]"):
        shops.applyInPandas(lambda frame: frame, "shop STRING, m INT").collect()


def test_a_group_is_whole_across_batches(spark):
    def in_parts(frames: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        yield pd.DataFrame([sum(map(len, frames))])

    halves = spark.range(MANY).groupBy(F.col("id") % 2)
    for function in (lambda frame: pd.DataFrame([len(frame)]), in_parts):
        assert rows(halves.applyInPandas(function, "size INT")) == [(MANY // 2,)] * 2


def test_cogroups(spark, sales):
    def sizes(key, left, right):
        return pd.DataFrame([(key[0], len(left), ",".join(right.town))])

    def widths(left, right):
        return pa.table({"width": [left.num_columns + right.num_columns]})

    towns = spark.createDataFrame([("a", "Oslo"), ("c", "Rome")], "shop STRING, town STRING")
    both = sales.groupBy("shop").cogroup(towns.groupBy("shop"))
    assert rows(both.applyInPandas(sizes, "shop STRING, size INT, town STRING")) == [
        ("a", 2, "Oslo"),
        ("b", 2, ""),
        ("c", 0, "Rome"),
        (None, 1, ""),
    ]
    assert rows(both.applyInArrow(widths, "width LONG")) == [(4,)] * 4


def test_foreach_sees_every_row(spark, tmp_path):
    spark.range(3).foreach(lambda row: (tmp_path / f"row{row.id}").touch())
    spark.range(3).foreachPartition(lambda part: [(tmp_path / f"part{row.id}").touch() for row in part])
    assert {path.name for path in tmp_path.iterdir()} == {f"{kind}{n}" for kind in ("row", "part") for n in range(3)}


def test_a_print_goes_to_the_servers_errors(server, spark):
    assert one_value(spark, lambda _: print("from Python") or os.write(1, b"from C\n"), "int") == 7
    assert "from Python\nfrom C\n" in server.new_errors()


def test_each_session_has_its_own_modules(server, spark, tmp_path):
    other = server.connect()
    for session, answer in ((spark, 1), (other, 2)):
        (tmp_path / "rates.py").write_text(f"RATE = {answer}")
        session.addArtifacts(str(tmp_path / "rates.py"), pyfile=True)
    found = [one_value(session, lambda _: __import__("rates").RATE, "int") for session in (spark, other, spark)]
    other.stop()
    assert found == [1, 2, 1]


def fail_late(number):
    if number == MANY - 1:
        raise ValueError(f"no price for {number}")
    return number


def die_late(number):
    return os.kill(os.getpid(), signal.SIGKILL) if number == MANY - 1 else number


@pytest.mark.parametrize(
    ("function", "kind", "message"),
    [
        (fail_late, PythonException, rf"(?s)test_udfs.py.*in fail_late.*ValueError: no price for {MANY - 1}"),
        (lambda _: sys.exit(3), PythonException, "SystemExit: 3"),
        (lambda _: next(iter([])), PythonException, "StopIteration"),
        (die_late, PySparkException, "die_late"),
    ],
)
def test_a_failure_reaches_the_user_and_commits_nothing(spark, tmp_path, function, kind, message):
    table = str(tmp_path / "t")
    spark.range(1).write.format("delta").save(table)
    before = actions(table)
    with pytest.raises(kind, match=message) as caught:
        failing = spark.range(MANY).select(F.udf(function, "long")("id").alias("id"))
        failing.write.format("delta").mode("append").save(table)
    assert "siltstone/spark" not in str(caught.value)
    assert actions(table) == before
    assert one_value(spark, lambda number: number + 1, "long") == 1


def test_a_function_of_another_python_is_refused(spark):
    call = F.udf(lambda number: number, "long")("id")
    call._expr._function._python_ver = "3.7"
    with pytest.raises(PythonException, match=r"PYTHON_VERSION_MISMATCH.*Python 3\.7"):
        spark.range(1).select(call).collect()


@pytest.mark.skipif(sys.platform != "linux", reason="it looks into /proc")
def test_a_busy_worker_ends_with_its_server(tmp_path):
    fifo = tmp_path / "pid"
    os.mkfifo(fifo)

    def forever(_):
        fifo.write_text(str(os.getpid()))
        threading.Event().wait()

    def run():
        with pytest.raises(PySparkException):
            one_value(spark, forever, "int")

    with Server(tmp_path) as server:
        spark = server.connect()
        query = threading.Thread(target=run)
        query.start()
        command_line = Path(f"/proc/{fifo.read_text()}/cmdline")
        server.process.kill()
        query.join()
        spark.stop()
    for _ in range(600):
        # A process that has ended and is not yet reaped has an empty one.
        if not command_line.exists() or not command_line.read_bytes():
            return
        time.sleep(0.1)
    pytest.fail("the worker is still running")
