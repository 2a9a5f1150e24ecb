"""Spark reads on in a table of its own after Siltstone has changed it."""

from pathlib import Path

from pyspark.ml.functions import array_to_vector

import siltstone


def test_vectors_stay_vectors(session, spark, tmp_path):
    table = f"delta.`{tmp_path / 't'}`"
    vectors = spark.range(1).selectExpr("id", "array(1D, 2D) AS a").select("id", array_to_vector("a").alias("v"))
    vectors.write.format("delta").option("delta.checkpointInterval", "3").save(str(tmp_path / "t"))
    for statement in [
        "INSERT INTO {} (id) VALUES (1)",
        "ALTER TABLE {} SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')",
        "ALTER TABLE {} RENAME COLUMN v TO w",
        "ALTER TABLE {} ALTER COLUMN id COMMENT '\x1f'",
        "OPTIMIZE {}",
    ]:
        session.sql(statement.format(table))
        found = spark.sql(f"SELECT * FROM {table} ORDER BY id").collect()
        assert [row[1] and list(row[1]) for row in found] == [[1.0, 2.0], None], statement


def test_early_dates_are_the_same_in_every_rebase_mode(session, spark, tmp_path):
    table = f"delta.`{tmp_path / 't'}`"
    session.sql(f"CREATE TABLE {table} AS SELECT DATE '0001-01-01' AS day")
    for mode in ("EXCEPTION", "LEGACY"):
        spark.conf.set("spark.sql.parquet.datetimeRebaseModeInRead", mode)
        assert spark.sql(f"SELECT string(day) FROM {table}").first()[0] == "0001-01-01"


def test_lists_in_the_legacy_layout_are_read(session, spark, tmp_path):
    spark.conf.set("spark.sql.parquet.writeLegacyFormat", "true")
    values = "array(map('a', id)), array(array(array(id, 7))), array(struct(array(id))), array(array(map(1, NULL + 1)))"
    written = spark.sql(f"SELECT {values} FROM range(2)").toDF("a", "b", "c", "d")
    written.write.parquet(str(tmp_path / "p"))
    texts = [f"string({column})" for column in written.columns]
    ours = session.read.parquet(str(tmp_path / "p")).selectExpr(*texts).collect()
    assert list(map(tuple, ours)) == list(map(tuple, written.selectExpr(*texts).collect()))


def test_manifests_are_those_that_spark_generates(session, spark, tmp_path):
    folder = tmp_path / "a table"
    values = "(1, 'a b/%é', TIMESTAMP '2020-01-01 00:00:00'), (2, NULL, NULL)"
    session.sql(
        f"CREATE TABLE delta.`{folder}` PARTITIONED BY (p, at) AS SELECT * FROM VALUES {values} AS v(id, p, at)"
    )

    def manifests():
        return {path: path.read_text() for path in Path(folder, "_symlink_format_manifest").rglob("manifest")}

    siltstone.DeltaTable.forPath(session, str(folder)).generate("symlink_format_manifest")
    ours = manifests()
    spark.sql(f"GENERATE symlink_format_manifest FOR TABLE delta.`{folder}`")
    assert len(ours) == 2
    assert manifests() == ours


def test_shredded_variants_are_shared(session, spark, tmp_path):
    table = f"delta.`{tmp_path / 't'}`"
    spark.conf.set("spark.sql.variant.forceShreddingSchemaForTest", "a BIGINT, c ARRAY<STRING>, d DECIMAL(9, 3)")
    documents = """VALUES (1, '{"":0,"a":1,"c":["x",2],"d":1.5}'), (2, '{"a":"x"}'), (3, '[]'), (4, NULL) AS t(id, j)"""
    spark.sql(f"""CREATE TABLE {table} USING delta TBLPROPERTIES ('delta.enableVariantShredding' = true)
        AS SELECT id, parse_json(j) AS v FROM {documents}""")
    query = f"SELECT to_json(v), schema_of_variant(v), variant_get(v, '$.d', 'double') FROM {table} ORDER BY id"
    want = list(map(tuple, spark.sql(query).collect()))
    assert list(map(tuple, session.sql(query).collect())) == want
    session.sql(f"UPDATE {table} SET id = id + 10")
    assert list(map(tuple, spark.sql(query).collect())) == want
