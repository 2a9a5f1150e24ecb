"""The cluster gives exactly the embedded engine's rows, on tables large enough to be split between tasks."""

import random
import re
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import siltstone
from generator import Generator, query_of
from support import actions, read_with_deltalake, refused, rows

# Every note that something ran locally fails these tests.
pytestmark = pytest.mark.filterwarnings("error::siltstone.SiltstoneWarning")

COUNT = 240_000
FEATURES = (
    "'delta.enableDeletionVectors' = true, 'delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = true"
)
UP, DOWN = "OVER (ORDER BY name)", "OVER (ORDER BY name DESC)"
SUMMARY = "SELECT count(*), count(DISTINCT id), sum(xxhash64(*) % 1000003) FROM {}"


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """`t` has deletion vectors, renamed and dropped columns, and files from before and after a widening."""
    folder = tmp_path_factory.mktemp("prepared")
    session = siltstone.Session(folder)
    values = "CAST(id AS INT), id % 7, md5(CAST(id AS STRING)), id, named_struct('x', CAST(id % 100 AS SMALLINT))"
    session.sql(
        f"CREATE TABLE t (id INT, k INT, old STRING, gone INT, s STRUCT<x: SMALLINT>) TBLPROPERTIES ({FEATURES})"
    )
    for part in range(6):
        session.sql(f"INSERT INTO t SELECT {values} FROM range({part * COUNT // 6}, {(part + 1) * COUNT // 6})")
        if part == 2:
            session.sql("ALTER TABLE t ALTER COLUMN id TYPE BIGINT")
            session.sql("ALTER TABLE t ALTER COLUMN s.x TYPE INT")
    session.sql("ALTER TABLE t RENAME COLUMN old TO text")
    session.sql("ALTER TABLE t DROP COLUMN gone")
    session.sql("DELETE FROM t WHERE id % 11 = 0")
    session.sql("CREATE TABLE small AS SELECT nullif(id, 5) AS k, concat('n', id) AS name FROM range(3, 10)")
    return folder


@pytest.fixture
def warehouse(prepared, tmp_path):
    return shutil.copytree(prepared, tmp_path / "spark-warehouse")


def test_both_executors_read_and_write(remote, cluster, warehouse):
    remote.sql("CREATE TABLE copy AS SELECT * FROM t")
    for executor in cluster.executors:
        assert f"reading {warehouse}/t/" in executor.log()
        assert re.search(rf"wrote [1-9]\d* rows into 1 files of {warehouse}/copy\n", executor.log())
    assert [path.name for path in (warehouse / "copy/_delta_log").glob("*.json")] == [f"{0:020}.json"]
    assert sorted(read_with_deltalake(warehouse / "copy")["id"].to_pylist()) == [n for n in range(COUNT) if n % 11]


def test_vectors_mapping_and_widened_types(remote, session):
    assert remote.table("t").toArrow().sort_by("id") == session.table("t").toArrow().sort_by("id")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM t WHERE id BETWEEN 100000 AND 100050",
        "SELECT * FROM t VERSION AS OF 2 WHERE id < 30",
        "SELECT count(*) FROM t",
        "SELECT * FROM VALUES (1), (1), (1) LIMIT 2",
        "SELECT k, count(*), sum(id), avg(CAST(id AS DECIMAL(12, 2))), max(s), count(DISTINCT s.x) FROM t GROUP BY k",
        "SELECT k, sort_array(collect_set(s.x)), median(id), max_by(text, id) FROM t GROUP BY k",
        "SELECT count(*) FROM (SELECT * FROM t LIMIT 70000)",
        "SELECT id FROM t ORDER BY text LIMIT 7 OFFSET 3",
        "SELECT name, count(id) FROM t JOIN small USING (k) GROUP BY name",
        "SELECT name, count(id), count(*) FROM t FULL JOIN small ON t.k = small.k GROUP BY name",
        "SELECT name, count(id), count(*) FROM small LEFT JOIN t ON t.id + 1 < small.k - 2 GROUP BY name",
        "SELECT name, count(id), count(*) FROM t FULL JOIN small ON t.id * 2 < small.k GROUP BY name",
        "SELECT name, count(*) FROM t RIGHT JOIN small ON t.id > 239990 + small.k GROUP BY name",
        "SELECT count(*), sum(id) FROM t CROSS JOIN small",
        "SELECT count(*), sum(id) FROM small, t WHERE t.k < small.k",
        "SELECT * FROM small WHERE EXISTS (SELECT 1 FROM t WHERE t.k > small.k)",
        "SELECT * FROM small WHERE NOT EXISTS (SELECT 1 FROM t WHERE t.id - 239992 > small.k)",
        "SELECT * FROM small WHERE k NOT IN (SELECT k FROM t)",
        "SELECT count(*) FROM t WHERE k NOT IN (SELECT k FROM small)",
        "SELECT count(*) FROM t WHERE k NOT IN (SELECT k FROM small WHERE k IS NOT NULL)",
        "SELECT count(*) FROM t WHERE id < 10 OR k IN (SELECT k FROM small)",
        "SELECT count(*) FROM t WHERE id > (SELECT max(id) - (SELECT count(*) FROM small) FROM t)",
        "SELECT name, (SELECT max(id) FROM t WHERE t.k = small.k), (SELECT id FROM t WHERE id < 0) FROM small",
        "SELECT k, count(*) FROM (SELECT k FROM t UNION ALL SELECT max(k) FROM t UNION ALL SELECT 1) GROUP BY k",
        "SELECT k FROM t INTERSECT SELECT k FROM small",
        "SELECT k FROM small EXCEPT SELECT k FROM t",
        "SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY k ORDER BY text) AS n FROM t) WHERE n < 3",
        "SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY k ORDER BY text) AS n FROM t) WHERE n = 1",
        f"SELECT percentile(k, array(0.2, 1)) {UP}, mode(k % 2) {UP}, k{' + k' * 60} FROM small",
        "SELECT sum(CAST(id AS DECIMAL(30, 2))), max(split(text, 'a')[0]) FROM t WHERE text LIKE '%a%b%' GROUP BY k",
        f"SELECT k, lag(k) IGNORE NULLS {UP}, lead(k, 2, -1) {DOWN}, first(k) IGNORE NULLS {DOWN} FROM small",
        f"SELECT k, nth_value(name, 2) {UP}, last(k) {DOWN}, sum(k) {UP}, count(*) {DOWN} FROM small",
        f"SELECT k, count_if(k > 4) {UP}, collect_list(k) {UP}, min(k / 2) {DOWN} FROM small",
        "SELECT k, avg(k / 2) OVER (ORDER BY k ROWS 2 PRECEDING) FROM small",
        f"SELECT k, lead(k) IGNORE NULLS {UP}, size(collect_set(k) {UP}) FROM small",
        "SELECT k, percentile_approx(k, array(0.2, 0.5)) OVER (PARTITION BY k % 2) FROM small",
        "SELECT count(*) FILTER (WHERE k = 2), sum(DISTINCT k), max(id / 2) FILTER (WHERE id < 9) FROM t",
        "SELECT k, explode_outer(filter(array(k, 1), v -> v > 6)) FROM small",
        "SELECT count(*) FROM small a JOIN small b ON a.k <=> b.k",
        "SELECT _metadata.file_path, input_file_name(), sum(_metadata.row_index * k) FROM t GROUP BY ALL",
        "SELECT count(*) FROM t WHERE s IN (SELECT s FROM t WHERE id < 3)",
        "SELECT sum(id * n) FROM (SELECT id, rank() OVER (ORDER BY text) AS n FROM t)",
        "SELECT k, sum(x) FROM t LATERAL VIEW explode(transform(array(1, 2), v -> v * s.x)) e AS x GROUP BY k",
        "SELECT count(*) FROM t a JOIN t b ON a.id = b.id + 1 AND a.text < b.text",
        "SELECT count(DISTINCT u), count(id) FROM (SELECT uuid() AS u) CROSS JOIN t",
        "SELECT count(DISTINCT u) FROM (SELECT uuid() AS u FROM t)",
    ],
)
def test_query(query, remote, session):
    assert rows(remote.sql(query)) == rows(session.sql(query))


def test_order_is_kept(remote, session):
    query = "SELECT id FROM t ORDER BY text DESC"
    assert remote.sql(query).toArrow() == session.sql(query).toArrow()
    remote.sql(f"CREATE TABLE ordered AS {query}")
    assert session.table("ordered").toArrow() == session.sql(query).toArrow()


UPSERT = "WHEN MATCHED THEN UPDATE SET text = u.text WHEN NOT MATCHED THEN INSERT *"
FEW = "(SELECT id + 9 AS id, k, 'u' AS text, s FROM t WHERE id % 999 = 1) u ON x.id = u.id"
SHIFTED = "(SELECT id * 3 AS id, k, upper(text) AS text, s FROM t) u ON x.id = u.id"


@pytest.mark.parametrize("vectors", [True, False], ids=["vectors", "rewrite"])
@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO {} SELECT id + 1000000, k, text, s FROM t",
        "INSERT INTO {} REPLACE WHERE k = 3 SELECT -id, k, text, s FROM t WHERE k = 3",
        "DELETE FROM {} WHERE text < '2'",
        "UPDATE {} SET s.x = s.x + 1, text = reverse(text) WHERE id % 3 > 0",
        f"MERGE INTO {{}} x USING {SHIFTED} {UPSERT} WHEN NOT MATCHED BY SOURCE AND x.k = 1 THEN DELETE",
        f"MERGE INTO {{}} x USING (SELECT * FROM t WHERE id < 0) u ON x.id = u.id {UPSERT}",
        f"MERGE INTO {{}} x USING {FEW} {UPSERT}",
        "OPTIMIZE {}",
        "OPTIMIZE {} ZORDER BY (k, text)",
    ],
)
def test_change(statement, vectors, remote, session):
    properties = f"'delta.enableDeletionVectors' = {vectors}, 'delta.enableChangeDataFeed' = true"
    results = []
    for name, engine in [("here", session), ("there", remote)]:
        session.sql(f"CREATE TABLE {name} SHALLOW CLONE t")
        session.sql(f"ALTER TABLE {name} SET TBLPROPERTIES ({properties})")
        printed = engine.sql(statement.format(name)).collect()
        feed = f"(SELECT id, k, text, s, _change_type FROM table_changes('{name}', 1))"
        summaries = [rows(session.sql(SUMMARY.format(source))) for source in (name, feed)]
        versions = len(session.sql(f"DESCRIBE HISTORY {name}").collect())
        results.append((summaries, versions, None if "OPTIMIZE" in statement else printed))
    assert results[0] == results[1]


def test_merge_of_a_source_too_large_for_a_hash_table(remote, session, warehouse):
    remote.conf.set("siltstone.memoryLimit", "16m")
    for name, engine in [("here", session), ("there", remote)]:
        session.sql(f"CREATE TABLE {name} SHALLOW CLONE t")
        engine.sql(f"MERGE INTO {name} x USING {SHIFTED} {UPSERT}")
    assert rows(session.sql(SUMMARY.format("there"))) == rows(session.sql(SUMMARY.format("here")))
    assert list(warehouse.rglob("*.arrow")) == []


def test_identity_values_are_never_repeated(remote, session):
    session.sql("CREATE TABLE n (id BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 5 INCREMENT BY -3), text STRING)")
    remote.sql("INSERT INTO n (text) SELECT text FROM t")
    inserts = (
        "WHEN NOT MATCHED AND k < 3 THEN INSERT (text) VALUES (t.text) WHEN NOT MATCHED THEN INSERT (text) VALUES ('')"
    )
    remote.sql(f"MERGE INTO n USING t ON n.text = upper(t.text) || '-' {inserts}")
    session.sql("INSERT INTO n (text) VALUES ('last')")
    total = 2 * session.table("t").count() + 1
    facts = "count(*), count(DISTINCT id), max(id), max(pmod(id - 5, 3)), min_by(text, id)"
    assert rows(session.sql(f"SELECT {facts} FROM n")) == [(total, total, 5, 0, "last")]


def test_dataframe_from_the_client(remote, cluster, warehouse):
    numbers = pa.table({"id": pa.array(range(3_000_000), pa.int64())})
    frame = remote.createDataFrame(pa.RecordBatchReader.from_batches(numbers.schema, numbers.to_batches(50_000)))
    frame.withColumn("k", "id % 2").write.partitionBy("k").saveAsTable("sent")
    assert all(f"files of {warehouse}/sent\n" in executor.log() for executor in cluster.executors)
    assert read_with_deltalake(warehouse / "sent").select(["id"]).sort_by("id") == numbers
    assert list(warehouse.rglob("*.arrow")) == []


def test_new_constraint_is_proved_by_the_executors(remote, cluster, warehouse):
    with refused("DELTA_NEW_CHECK_CONSTRAINT_VIOLATION", "1 row of the table"):
        remote.sql("ALTER TABLE t ADD CONSTRAINT c CHECK (text || id <> md5('200001') || 200001)")
    assert all(f"reading {warehouse}/t/" in executor.log() for executor in cluster.executors)
    remote.sql("ALTER TABLE t ADD CONSTRAINT c CHECK (length(text) = 32)")
    assert "delta.constraints.c" in dict(actions(warehouse / "t"))["metaData"]["configuration"]


def test_subquery_of_two_rows_is_refused(remote):
    with refused("SCALAR_SUBQUERY_TOO_MANY_ROWS"):
        remote.sql("SELECT id, (SELECT k FROM small) FROM t").collect()


def answer(session, statement):
    try:
        return rows(session.sql(statement))
    except siltstone.SiltstoneError as error:
        return error.getCondition()


@pytest.mark.parametrize("seed", range(3))
def test_generated_expressions(seed, remote, session):
    generator = Generator(random.Random(seed))
    for expression, (source, *_) in (generator.expression_and_sources() for _ in range(100)):
        query = query_of(expression, source)
        assert answer(remote, query) == answer(session, query), query


def test_a_split_file_is_read_once_and_its_whole_row_groups_are_copied(remote, session, tmp_path):
    chance, table = random.Random(1), tmp_path / "large"
    table.mkdir()
    data = pa.table({"id": range(30_000), "noise": [chance.randbytes(400) for _ in range(30_000)]})
    pq.write_table(data, table / "old.parquet", row_group_size=10_000, write_page_index=True)
    session.sql(f"CONVERT TO DELTA parquet.`{table}`")
    remote.sql(f"DELETE FROM delta.`{table}` WHERE id % 100 = 7 AND id < 10000")
    staying = data.filter([id % 100 != 7 or id >= 10_000 for id in range(30_000)])
    assert remote.read.load(str(table)).toArrow().sort_by("id") == staying
    footer = pq.read_metadata(table / dict(actions(table))["add"]["path"])
    assert [footer.row_group(at).num_rows for at in range(footer.num_row_groups)] == [9900, 10_000, 10_000]
