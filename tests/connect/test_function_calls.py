"""Functions that the client calls otherwise than SQL does: with seeds, schemas as JSON, options and lambdas."""

from datetime import datetime

from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, LongType, StringType, StructType


def values(frame):
    return sorted(tuple(row) for row in frame.collect())


def test_from_json_takes_a_type_and_options(spark):
    schema = StructType().add("id", LongType(), nullable=False).add("tags", ArrayType(StringType()))
    texts = spark.createDataFrame([(1, '{id: 7, "tags": ["é"]}'), (2, "{")], "n INT, text STRING")
    parsed = texts.select("n", F.from_json("text", schema, {"allowUnquotedFieldNames": True}).alias("record"))
    assert values(parsed.select("n", "record.*")) == [(1, 7, ["é"]), (2, None, None)]
    written = parsed.select("n", F.to_json("record", {}))
    assert values(written) == [(1, '{"id":7,"tags":["é"]}'), (2, "{}")]


def test_windows_of_time(spark):
    rows = [(datetime(2024, 1, 1, 0, minute), amount) for minute, amount in [(1, 1), (6, 2), (30, 4)]]
    events = spark.createDataFrame([*rows, (None, 8)], "at TIMESTAMP_NTZ, amount INT")

    def totals(key, name):
        grouped = events.groupBy(key).agg(F.sum("amount").alias("total"))
        assert grouped.columns == [name, "total"]
        return values(grouped.select(F.minute(f"{name}.end"), "total"))

    assert totals(F.window("at", "10 minutes"), "window") == [(10, 3), (40, 4)]
    sliding = F.window("at", "10 minutes", "5 minutes").alias("w")
    assert totals(sliding, "w") == [(5, 1), (10, 3), (15, 2), (35, 4), (40, 4)]
    assert totals(F.session_window("at", "5 minutes"), "session_window") == [(11, 3), (35, 4)]
    with_window = events.withColumn("w", F.window("at", "1 hour"))
    assert (with_window.columns, with_window.count()) == (["at", "amount", "w"], 3)


def test_random_values_stay_with_their_rows(spark):
    drawn = spark.range(20).select("id", F.rand(), F.randn(), F.uuid(), F.shuffle(F.sequence("id", F.lit(30))))
    first = values(drawn)
    assert first == values(drawn)
    assert [len({str(row[column]) for row in first}) for column in (1, 2, 3)] == [20, 20, 20]


def test_aggregates_with_the_clients_defaults(spark):
    measures = [
        F.percentile("id", [0.5, 1.0]),
        F.percentile_approx("id", 0.5),
        F.approx_count_distinct("id", 0.1),
        F.mode(F.least("id", F.lit(3))),
        F.product("id"),
    ]
    assert values(spark.range(1, 5).agg(*measures)) == [([2.5, 4.0], 2, 4, 3, 24.0)]


def test_lambdas_of_two_and_three_parameters(spark):
    row = spark.sql("SELECT array(1, 3, 2) a, map('x', 1) m").select(
        F.array_sort("a", lambda left, right: right - left),
        F.map_zip_with("m", "m", lambda key, left, right: left + right),
    )
    assert values(row) == [([3, 2, 1], {"x": 2})]
