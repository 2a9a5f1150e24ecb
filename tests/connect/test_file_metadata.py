"""`_metadata` and `input_file_name` on DataFrames, through the unmodified client."""

import os
from datetime import datetime

import pytest
from pyspark.errors import AnalysisException
from pyspark.sql import functions as F

from support import rows


@pytest.fixture
def landing(tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    (folder / "a b+é[1].json").write_text('{"id": 1}\n{"id": 2}\n')
    (folder / "c.json").write_text('{"id": 3}\n')
    os.utime(folder / "c.json", (0, 1_900_000_000.5))
    return folder


def test_the_facts_are_the_files(spark, landing):
    read = spark.read.json(str(landing))
    assert read.columns == ["id"]
    last = read.where("id = 3").select("_metadata").first()[0]
    assert tuple(last) == (f"file:{landing}/c.json", "c.json", 10, 0, 10, datetime(2030, 3, 17, 17, 46, 40, 500_000))
    first = read.where("id = 1").select("_metadata.file_name", F.input_file_name()).first()
    assert tuple(first) == ("a%20b+é%5B1%5D.json", f"file://{landing}/a%20b+é%5B1%5D.json")


def test_both_reach_through_the_steps_of_a_job(spark, landing):
    read = spark.read.json(str(landing))
    steps = read.withColumn("twice", F.col("id") * 2).drop("id").where("twice > 2").withColumnRenamed("twice", "n")
    steps = steps.withColumn("size", F.col("_metadata.file_size")).withColumn("bytes", F.input_file_block_length())
    assert rows(steps) == [(4, 20, 20), (6, 10, 10)]
    assert rows(read.alias("r").where(F.col("r._metadata.file_name") == "c.json")) == [(3,)]
    assert rows(read.groupBy(F.input_file_name()).count().select("count")) == [(1,), (2,)]
    assert rows(read.orderBy(read["_metadata"].file_size, "id").limit(1)) == [(3,)]


def test_metadata_column_says_whose_it_is(spark, landing, tmp_path):
    spark.sql("SELECT 3 AS id, 'own' AS _metadata").write.parquet(str(tmp_path / "p"))
    json, parquet = spark.read.json(str(landing)), spark.read.parquet(str(tmp_path / "p"))
    joined = json.join(parquet, json.id == parquet.id)
    facts = json.metadataColumn("_metadata").file_name, parquet.metadataColumn("_metadata").row_index
    assert rows(joined.select(parquet["_metadata"], *facts)) == [("own", "c.json", 0)]
    with pytest.raises(AnalysisException, match="UNRESOLVED_COLUMN"):
        json.select(json.metadataColumn("id")).collect()


def test_a_delta_table_gives_the_files_that_it_has_at_each_action(spark, tmp_path):
    path = str(tmp_path / "t")
    spark.range(2).coalesce(1).write.format("delta").save(path)
    names = spark.read.format("delta").load(path).select("_metadata.file_name").distinct()
    spark.range(2).coalesce(1).write.format("delta").mode("append").save(path)
    paths = spark.read.format("delta").load(path).select(F.input_file_name(), "_metadata.file_path").first()
    assert paths[0] == paths[1] and paths[0].startswith(f"file:{path}/")
    assert rows(names) == sorted((file.name,) for file in (tmp_path / "t").glob("*.parquet"))
