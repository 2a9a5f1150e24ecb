"""Spark and Siltstone write, alter and checkpoint one table in turn."""

import pytest

import run

FEATURES = {
    "plain": "",
    "vectors_and_feed": ", 'delta.enableDeletionVectors' = 'true', 'delta.enableChangeDataFeed' = 'true'",
    "tracking_and_v2": ", 'delta.enableRowTracking' = 'true', 'delta.enableDeletionVectors' = 'true',"
    " 'delta.checkpointPolicy' = 'v2', 'delta.enableInCommitTimestamps' = 'true'",
}
STATEMENTS = [
    "INSERT INTO {t} SELECT id, named_struct('x', CAST(id AS INT)), CAST(id % 3 AS STRING) FROM range(30)",
    "ALTER TABLE {t} ADD COLUMNS (s.y STRING FIRST, d DECIMAL(20,2))",
    "UPDATE {t} SET d = 1234567890123456.78, s.y = 'é' WHERE id % 4 = 0",
    "DELETE FROM {t} WHERE id % 5 = 0",
    "ALTER TABLE {t} RENAME COLUMN s TO `the struct`",
    "ALTER TABLE {t} ADD CONSTRAINT small CHECK (id < 1000)",
    "DELETE FROM {t} WHERE id % 7 = 0",
    "MERGE INTO {t} t USING (SELECT * FROM range(25, 35)) s ON t.id = s.id"
    " WHEN MATCHED THEN UPDATE SET p = 'a/b=c%20 é' WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)",
    "ALTER TABLE {t} ALTER COLUMN `the struct`.x TYPE BIGINT",
    "OPTIMIZE {t}",
    "ALTER TABLE {t} DROP COLUMN d",
    "ALTER TABLE {t} ADD COLUMN d INT",
    "INSERT INTO {t} REPLACE WHERE p = '1' VALUES (500, named_struct('y', 'n', 'x', 5000000000), '1', 1)",
    "RESTORE TABLE {t} VERSION AS OF 10",
]


def create(engine, table, properties):
    engine.sql(
        f"CREATE TABLE {table} (id BIGINT, s STRUCT<x: INT>, p STRING) USING delta PARTITIONED BY (p) TBLPROPERTIES ("
        "'delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.checkpointInterval' = '3'"
        f"{properties})"
    )


@pytest.mark.parametrize("first", [0, 1], ids=["siltstone_first", "spark_first"])
@pytest.mark.parametrize("features", FEATURES)
def test_turns_give_the_table_of_one_writer(features, first, session, spark, tmp_path):
    shared, alone = (f"delta.`{tmp_path / name}`" for name in ("shared", "alone"))
    engines = [session, spark]
    create(engines[first], shared, FEATURES[features])
    create(session, alone, FEATURES[features])
    for turn, statement in enumerate(STATEMENTS, first + 1):
        engines[turn % 2].sql(statement.format(t=shared)).collect()
        session.sql(statement.format(t=alone))
        other = engines[(turn + 1) % 2]
        assert run.rows_of(other.sql(f"SELECT * FROM {shared}")) == run.rows_of(session.sql(f"SELECT * FROM {alone}"))
    assert session.doctor(shared)["damage"] == []


def test_spark_reads_our_vectors_feed_and_clones(session, spark, tmp_path):
    table, clone = (f"delta.`{tmp_path / name}`" for name in ("t", "clone"))
    create(session, table, FEATURES["vectors_and_feed"])
    for statement in STATEMENTS[:4] + STATEMENTS[6:8]:
        session.sql(statement.format(t=table))
    session.sql(f"CREATE TABLE {clone} SHALLOW CLONE {table}")
    assert list((tmp_path / "t").rglob("deletion_vector_*"))
    feed = f"SELECT id, d, p, _change_type, _commit_version FROM table_changes('{table}', 1)"
    for query in (feed, f"SELECT * FROM {clone}"):
        ours = run.rows_of(session.sql(query))
        assert len(ours) > 20
        assert run.rows_of(spark.sql(query)) == ours


def test_rows_keep_their_ids(session, spark, tmp_path):
    table = f"delta.`{tmp_path / 't'}`"
    create(session, table, ", 'delta.enableRowTracking' = 'true'")
    session.sql(STATEMENTS[0].format(t=table))

    def ids():
        return dict(run.rows_of(spark.sql(f"SELECT id, _metadata.row_id FROM {table}")))

    before = ids()
    for statement in STATEMENTS[1:4] + STATEMENTS[7:8] + STATEMENTS[9:10]:
        session.sql(statement.format(t=table))
    after = ids()
    assert len(set(after.values())) == len(after)
    survivors = [key for key in before if key % 5]
    assert [after[key] for key in survivors] == [before[key] for key in survivors]


def test_spark_writes_to_what_it_cannot_alter_itself(session, spark_engine, spark, tmp_path):
    table = f"delta.`{tmp_path / 't'}`"
    session.sql(
        f"CREATE TABLE {table} (a INT, twice INT GENERATED ALWAYS AS (a * 2), CONSTRAINT c CHECK (nvl(a, 1) > 0))"
        " TBLPROPERTIES ('delta.columnMapping.mode' = 'name')"
    )
    session.sql(f"ALTER TABLE {table} RENAME COLUMN a TO `b c` CASCADE")
    session.sql(f"ALTER TABLE {table} ALTER COLUMN `b c` SET NOT NULL VALIDATE")
    spark.sql(f"INSERT INTO {table} (`b c`) VALUES (4)")
    for value, error in [
        ("-1", "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES"),
        ("CAST(NULL AS INT)", "DELTA_NOT_NULL_CONSTRAINT_VIOLATED"),
    ]:
        step = {"sql": f"INSERT INTO {table} (`b c`) VALUES ({value})"}
        assert run.answer(spark_engine, spark, step, tmp_path)[0] == {"error": error}
    assert run.rows_of(session.sql(f"SELECT * FROM {table}")) == [[4, 8]]


def test_loaded_files_are_remembered_through_sparks_checkpoint(session, spark, tmp_path):
    table = f"delta.`{tmp_path / 't'}`"
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.json").write_text('{"id": 1}\n')
    session.sql(f"CREATE TABLE {table} (id BIGINT) TBLPROPERTIES ('delta.checkpointInterval' = '2')")
    session.sql(f"COPY INTO {table} FROM 'in' FILEFORMAT = JSON")
    spark.sql(f"INSERT INTO {table} VALUES (2)")
    for checksum in (tmp_path / "t").glob("_delta_log/*.crc"):
        checksum.unlink()
    type(session)().sql(f"COPY INTO {table} FROM 'in' FILEFORMAT = JSON")
    assert run.rows_of(spark.sql(f"SELECT * FROM {table}")) == [[1], [2]]


def test_spark_reads_its_own_columns_after_we_copied_them(session, spark, tmp_path):
    table = f"delta.`{tmp_path / 't'}`"
    values = """id, id % 9 AS n, sha2(CAST(id AS STRING), 512) AS noise, timestamp_seconds(id) AS seen,
        CAST(id / 7 AS DECIMAL(12, 3)) AS price, if(id = 5, double('NaN'), id) AS ratio,
        named_struct('a', array(id), 'm', map(id, date_from_unix_date(CAST(id AS INT)))) AS s"""
    properties = "'delta.columnMapping.mode' = 'id', 'delta.enableRowTracking' = 'true'"
    spark.sql(f"CREATE TABLE {table} USING delta TBLPROPERTIES ({properties}) AS SELECT {values} FROM range(50000)")
    summary = "SELECT count(*), sum(hash(id, {}, noise, seen, price, ratio, CAST(s AS STRING), _metadata.row_id)) FROM "
    want = run.rows_of(spark.sql(summary.format("if(id % 100 = 7, -1, n)") + table))
    session.sql(f"UPDATE {table} SET n = -1 WHERE id % 100 = 7")
    assert session.sql(f"DESCRIBE DETAIL {table}").collect()[0]["numFiles"] == 1
    assert run.rows_of(spark.sql(summary.format("n") + table)) == want
    for condition, count in [("n < 0", 500), ("price = 1000", 1), ("ratio > 1e9", 1), ("id = 49999", 1)]:
        assert spark.sql(f"SELECT * FROM {table} WHERE {condition}").count() == count, condition
