"""`delta.tables` and `mergeInto` through the real client."""

import pytest
from delta.connect.plan import DeleteFromTable
from delta.connect.tables import DeltaTable
from delta.tables import IdentityGenerator
from pyspark.errors import AnalysisException, IllegalArgumentException
from pyspark.sql import functions as F
from pyspark.sql.connect.dataframe import DataFrame


@pytest.fixture
def table(spark):
    spark.createDataFrame([(1, "a"), (2, "b")], "id int, v string").write.format("delta").saveAsTable("t")
    return DeltaTable.forName(spark, "t")


def rows_of(table):
    return sorted(map(tuple, table.toDF().collect()))


def test_columns_are_named_by_their_dataframes(spark, table):
    old, new = table.toDF(), spark.createDataFrame([(2, "B"), (3, "C")], "id int, v string")
    merge = table.merge(new, old.id == new.id).whenMatchedUpdate(set={"v": F.concat(old.v, new["v"])})
    assert merge.whenNotMatchedInsertAll().execute().first().num_affected_rows == 2
    table.update(old.id == 1, {"v": F.udf(str.upper)(old.v)})
    table.delete(old.id > 2)
    assert rows_of(table) == [(1, "A"), (2, "bB")]


def test_a_column_of_another_dataframe_is_not_taken_for_its_namesake(spark, table):
    first = spark.createDataFrame([(1, "x")], "id int, v string")
    merge = table.alias("t").merge(first.withColumn("v", F.lit("y")).alias("s"), "t.id = s.id")
    with pytest.raises(AnalysisException):
        merge.whenMatchedUpdate(set={"v": first.v}).execute()
    with pytest.raises(AnalysisException, match="CANNOT_RESOLVE_DATAFRAME_COLUMN"):
        table.delete(first.id == 1)
    assert table.history().count() == 1


def test_asking_about_a_delete_does_not_run_it(spark, table):
    delete = DataFrame(DeleteFromTable(table._plan, None), spark)
    assert delete.columns == ["num_affected_rows"]
    delete.explain()
    assert len(rows_of(table)) == 2


def test_merge_into(spark, table):
    new = spark.createDataFrame([(2, "B", 5), (3, "C", 6)], "id int, v string, n int").alias("s")
    merge = new.mergeInto("t", F.expr("t.id = s.id")).whenMatched().updateAll().whenNotMatched().insertAll()
    merge.whenNotMatchedBySource().delete().withSchemaEvolution().merge()
    assert rows_of(table) == [(2, "B", 5), (3, "C", 6)]


def test_a_change_that_was_made_before_gives_a_result(spark, table):
    spark.conf.set("spark.databricks.delta.write.txnAppId", "job")
    spark.conf.set("spark.databricks.delta.write.txnVersion", "1")
    assert [table.delete(f"id = {id}").first().num_affected_rows for id in (1, 2)] == [1, 0]


def test_the_builder(spark):
    builder = DeltaTable.createIfNotExists(spark).tableName("b").comment("made").property("delta.appendOnly", "true")
    builder = builder.addColumn("id", "bigint", generatedAlwaysAs=IdentityGenerator(10, 5))
    builder = builder.addColumn("at", "timestamp", nullable=False, comment="when")
    built = builder.addColumn("day", "date", generatedAlwaysAs="CAST(at AS DATE)").partitionedBy("day").execute()
    spark.sql("INSERT INTO b (at) VALUES (TIMESTAMP '2031-03-04 05:06:07')")
    assert built.toDF().selectExpr("id", "string(day)").first() == (10, "2031-03-04")
    detail = built.detail().first()
    assert (detail.description, detail.partitionColumns) == ("made", ["day"])


def test_upkeep(spark, table, tmp_path):
    spark.sql("INSERT INTO t VALUES (3, 'c')")
    assert table.optimize().executeCompaction().first().metrics.numFilesRemoved == 2
    table.restoreToVersion(0)
    table.generate("symlink_format_manifest")
    table.addFeatureSupport("deletionVectors")
    table.dropFeatureSupport("deletionVectors")
    with pytest.raises(IllegalArgumentException, match="RETENTION"):
        table.vacuum(0)
    with pytest.raises(IllegalArgumentException, match="DEEP_CLONE"):
        table.clone("copy")
    assert len(rows_of(table.cloneAtVersion(1, "copy", isShallow=True))) == 3
    folder = str(tmp_path / "plain")
    table.toDF().write.partitionBy("v").parquet(folder)
    assert not DeltaTable.isDeltaTable(spark, folder)
    assert rows_of(DeltaTable.convertToDelta(spark, f"parquet.`{folder}`", "v string")) == [(1, "a"), (2, "b")]
