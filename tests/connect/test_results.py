"""Rows on their way to and from the client, and what a session keeps of them."""

import datetime as dt
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from pyspark import StorageLevel
from pyspark.errors import AnalysisException, ArithmeticException, ParseException, UnsupportedOperationException
from pyspark.sql import Observation, Row
from pyspark.sql import functions as F

VALUES = {
    "boolean": True,
    "tinyint": -3,
    "bigint": 2**62,
    "double": float("inf"),
    "decimal(20,3)": Decimal("-12.500"),
    "string": "it's é\\",
    "binary": b"\x00\xff",
    "date": dt.date(1, 1, 1),
    "timestamp": dt.datetime(1969, 12, 31, 23, 59, 59, 999999),
    "timestamp_ntz": dt.datetime(2031, 3, 4, 5, 6, 7),
    "interval day to second": dt.timedelta(days=-2, microseconds=1),
    "array<int>": [1, None],
    "map<string,int>": {"a": 1},
    "struct<a:int,b:array<string>>": Row(a=1, b=["x"]),
}


@pytest.mark.parametrize(("kind", "value"), VALUES.items())
def test_a_value_comes_back_as_it_went(spark, kind, value):
    rows = spark.createDataFrame([(value,), (None,)], f"v {kind}")
    assert [row.v for row in rows.collect()] == [value, None]
    assert rows.dtypes == [("v", kind)]
    if not kind.startswith(("map", "struct")):
        assert rows.filter(F.col("v") == F.lit(value)).count() == 1
        assert spark.sql("SELECT :v AS v", {"v": value}).first().v == value


def test_large_inputs_and_results_keep_their_order(spark):
    table = pa.table({"id": range(1_500_000)})
    rows = spark.createDataFrame(table)
    assert rows.toArrow()["id"].combine_chunks().equals(table["id"].combine_chunks())
    assert [row.id for row in rows.tail(2)] == [1_499_998, 1_499_999]
    wide = spark.range(40).select(F.repeat(F.lit("x"), F.col("id").cast("int") + 4_000_000).alias("v"))
    assert [len(row.v) - 4_000_000 for row in wide.toLocalIterator()] == list(range(40))


def test_pandas_and_empty_frames(spark):
    given = pd.DataFrame({"n": [1, 2], "t": pd.to_timedelta([1, 2], unit="s"), "s": ["a", None]})
    assert spark.createDataFrame(given).collect() == [(1, dt.timedelta(0, 1), "a"), (2, dt.timedelta(0, 2), None)]
    assert spark.createDataFrame([], "a int").toPandas().shape == (0, 1)
    assert spark.range(2).drop("id").count() == 2


def test_show_and_print_schema(spark, capsys):
    rows = spark.sql("SELECT 1 AS n, '日本\n' || repeat('x', 30) AS s, array(NULL, X'0A') AS a FROM range(3)")
    rows.show(1)
    rows.select("n").show(1, vertical=True)
    rows.limit(1).select("n", "a").show(truncate=False)
    rows.select(F.struct("n").alias("s")).printSchema()
    assert capsys.readouterr().out == (
        "+---+----------------------+------------+\n"
        "|  n|                     s|           a|\n"
        "+---+----------------------+------------+\n"
        "|  1|日本\\nxxxxxxxxxxxxx...|[NULL, [0A]]|\n"
        "+---+----------------------+------------+\n"
        "only showing top 1 row\n"
        "-RECORD 0--\n n   | 1   \nonly showing top 1 row\n"
        "+---+------------+\n|n  |a           |\n+---+------------+\n|1  |[NULL, [0A]]|\n+---+------------+\n\n"
        "root\n |-- s: struct (nullable = false)\n |    |-- n: integer (nullable = false)\n\n"
    )


def test_a_cached_frame_is_computed_once_until_its_table_changes(spark):
    spark.range(2).write.format("delta").saveAsTable("t")
    table = spark.table("t")
    rows = table.alias("x").withColumn("at", F.current_timestamp()).cache()
    rows.createOrReplaceTempView("v")
    first = rows.collect()
    assert rows.collect() == spark.table("v").collect() == first
    assert rows.select(table["id"], "x.id").count() == 2
    assert rows.storageLevel == StorageLevel.MEMORY_AND_DISK_DESER
    spark.sql("INSERT INTO t VALUES (2)")
    assert rows.count() == spark.table("v").count() == 3
    assert rows.unpersist().collect() != rows.collect()


def test_a_cached_parquet_table_follows_its_writes(spark):
    spark.range(2).write.saveAsTable("t")
    rows = spark.table("t").cache()
    assert rows.count() == 2
    spark.range(1).write.mode("append").saveAsTable("t")
    assert rows.count() == 3


def test_a_checkpoint_outlives_its_table(spark):
    spark.range(6_000_000).write.format("delta").saveAsTable("t")
    kept = spark.table("t").localCheckpoint()
    spark.sql("DROP TABLE t")
    assert kept.agg(F.sum("id")).first()[0] == sum(range(6_000_000))


def test_a_write_is_observed_as_it_was_given(spark):
    spark.range(3).write.format("delta").saveAsTable("t")
    seen = Observation()
    rows = spark.table("t").observe(seen, F.count(F.lit(1)).alias("rows"), F.max("id").alias("top"))
    rows.write.format("delta").mode("append").saveAsTable("t")
    assert seen.get == {"rows": 3, "top": 2}


def test_a_frame_keeps_its_random_values_and_its_views(spark):
    for rows in (spark.sql("SELECT uuid() AS a, uuid() AS b"), spark.range(1).selectExpr("uuid() AS a", "uuid() AS b")):
        assert rows.collect() == rows.collect()
        assert rows.first().a != rows.first().b
    spark.range(3).createOrReplaceTempView("v")
    fewer = spark.sql("SELECT * FROM v WHERE id > 0")
    fewer.createOrReplaceTempView("v")
    spark.range(10).createOrReplaceTempView("v")
    assert fewer.count() == 2


def test_sql_names_dataframes(spark):
    spark.sql("CREATE TABLE t (id BIGINT) USING delta")
    spark.sql("INSERT INTO t SELECT * FROM {rows}", rows=spark.range(3))
    assert spark.sql("SELECT count(*) FROM t JOIN {rows} USING (id)", rows=spark.range(2)).first()[0] == 2
    assert [row.tableName for row in spark.sql("SHOW TABLES").collect()] == ["t"]


def test_a_dry_run_writes_nothing(spark, tmp_path):
    spark.conf.set("siltstone.dryRun", "true")
    spark.range(1).write.format("delta").save(str(tmp_path / "t"))
    assert "id" in spark.conf.get("siltstone.lastPlan")
    spark.sql("CREATE TABLE t (id INT) USING delta")
    assert not (tmp_path / "t").exists()
    assert spark.sql("SHOW TABLES").collect() == []


@pytest.mark.parametrize(
    ("action", "exception", "condition", "state"),
    [
        (lambda spark: spark.sql("SELEC 1"), ParseException, "PARSE_SYNTAX_ERROR", "42601"),
        (lambda spark: spark.table("no").columns, AnalysisException, "TABLE_OR_VIEW_NOT_FOUND", "42P01"),
        (lambda spark: spark.sql("SELECT 1 / id FROM range(1)").show(), ArithmeticException, "DIVIDE_BY_ZERO", "22012"),
        (
            lambda spark: spark.readStream.format("kafka").load().columns,
            UnsupportedOperationException,
            "SILTSTONE_UNSUPPORTED",
            "0A000",
        ),
    ],
)
def test_errors_are_pysparks(spark, action, exception, condition, state):
    with pytest.raises(exception) as raised:
        action(spark)
    assert (raised.value.getCondition(), raised.value.getSqlState()) == (condition, state)


def test_frames_and_views_follow_a_parquet_table(spark):
    spark.range(2).write.saveAsTable("t")
    spark.table("t").createOrReplaceTempView("v")
    readers = [spark.sql("SELECT * FROM t"), spark.table("t"), spark.table("v")]
    for statement, count in [("INSERT INTO t VALUES (5)", 3), ("INSERT OVERWRITE t VALUES (6)", 1)]:
        spark.sql(statement)
        assert [rows.count() for rows in readers] == [count] * 3


def test_a_name_that_is_used_again_changes_no_earlier_frame(spark):
    frames = []
    for number in range(2):
        spark.range(number, number + 1).createOrReplaceTempView("v")
        frames += [spark.sql("SELECT * FROM v"), spark.table("v")]
        assert frames[-1].columns == ["id"]
    spark.catalog.dropTempView("v")
    assert [rows.first().id for rows in frames] == [0, 0, 1, 1]


def test_a_frame_that_was_let_go_is_refused_only_if_its_view_has_changed(spark):
    for name in ("kept", "replaced"):
        spark.range(1).createOrReplaceTempView(name)
    kept, replaced = spark.sql("SELECT * FROM kept"), spark.sql("SELECT * FROM replaced")
    spark.range(2).createOrReplaceTempView("replaced")
    for _ in range(501):
        spark.sql("SELECT 1")
    assert kept.count() == 1
    with pytest.raises(AnalysisException, match="make it again"):
        replaced.count()


def test_caching_counts_for_a_view_that_was_made_before(spark):
    rows = spark.range(1).select(F.current_timestamp())
    rows.createOrReplaceTempView("v")
    assert rows.cache().collect() == spark.table("v").collect()
    assert rows.unpersist().collect() != spark.table("v").collect()


def test_mean_is_named_avg(spark):
    assert spark.range(3).agg({"id": "mean"}).first().asDict() == {"avg(id)": 1.0}


def test_null_structs_and_variants_reach_arrow(spark):
    query = "SELECT if(id = 0, NULL, struct(id)) s, if(id = 0, NULL, parse_json('1')) v FROM range(2)"
    table = spark.sql(query).toArrow()
    assert (table["s"].to_pylist(), table["v"].null_count) == ([None, {"id": 1}], 1)
    query = "SELECT map(1, array(if(id = 0, NULL, struct(struct(id) AS a, nullif(id, 1) AS b)))) m FROM range(2)"
    assert spark.sql(query).toArrow()["m"].to_pylist() == [[(1, [None])], [(1, [{"a": {"id": 1}, "b": None}])]]


def test_a_cache_keeps_the_order(spark):
    rows = spark.range(50_000).withColumn("k", F.col("id") % 2).orderBy(F.desc("id")).cache()
    assert sorted(row.id for row in rows.dropDuplicates(["k"]).collect()) == [49_998, 49_999]
    assert rows.first().id == 49_999


def test_transpose_keeps_repeated_names_and_reads_no_text_as_a_number(spark):
    rows = spark.createDataFrame([(10, 1, 0.5), (None, 2, 2.0), (9, 3, None), (9, 3, None)], "k INT, a INT, b DOUBLE")
    turned = rows.transpose()
    assert turned.columns == ["key", "9", "9", "10"]
    assert [tuple(row) for row in turned.collect()] == [("a", 3.0, 3.0, 1.0), ("b", None, None, 0.5)]
    with pytest.raises(Exception, match="TRANSPOSE_NO_LEAST_COMMON_TYPE"):
        spark.sql("SELECT 'k', 1 a, '2' b").transpose().collect()
    with pytest.raises(Exception, match="TRANSPOSE_EXCEED_ROW_LIMIT"):
        spark.range(501).selectExpr("id", "1 a").transpose().collect()
