"""How the writer encodes columns and keeps to a memory limit, seen through independent readers."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import read_with_deltalake

COUNT = 90_000


@pytest.mark.parametrize("partitioning", [[], ["part"]])
def test_only_columns_that_repeat_get_a_dictionary(partitioning, session, tmp_path):
    ids = range(COUNT)
    columns = {
        "id": ids,
        "part": [n % 3 for n in ids],
        "name": [f"name-{n}" for n in ids],
        "store": [f"store-{n % 10_000}" for n in ids],
        "sparse": [None if n % 2 else n for n in ids],
        "too_few_to_tell": [None if n % 10 else n for n in ids],
        "nested": [{"kind": "same", "numbers": [n % 5]} for n in ids],
    }
    table = tmp_path / "table"
    session.createDataFrame(pa.table(columns)).write.format("delta").partitionBy(*partitioning).save(str(table))

    groups = [pq.read_metadata(file).row_group(0) for file in table.rglob("part-*.parquet")]
    chunks = [group.column(leaf) for group in groups for leaf in range(group.num_columns)]
    assert {chunk.path_in_schema for chunk in chunks if not chunk.has_dictionary_page} == {"id", "name", "sparse"}
    assert sorted(read_with_deltalake(table).to_pylist(), key=lambda row: row["id"]) == pa.table(columns).to_pylist()


@pytest.mark.parametrize("limit", ["32m", "2g"])
def test_rewrites_under_a_memory_limit_keep_every_row(limit, session, warehouse):
    session.conf.set("siltstone.memoryLimit", limit)
    session.sql("CREATE TABLE t (id BIGINT, part BIGINT, text STRING) PARTITIONED BY (part)")
    for start in (0, 200_000):
        session.sql(f"INSERT INTO t SELECT id, id % 2, md5(CAST(id AS STRING)) FROM range({start}, {start + 200_000})")
    session.sql("OPTIMIZE t")
    session.sql("""MERGE INTO t USING (SELECT id * 1001 AS id FROM range(500)) s ON t.id = s.id
        WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id, part) VALUES (s.id, 2)""")

    expected = set(range(400_000)) ^ {n * 1001 for n in range(500)}
    assert sorted(read_with_deltalake(warehouse / "t")["id"].to_pylist()) == sorted(expected)


def wide_rows(count, columns):
    return pa.table({f"c{column}": range(column, column + count) for column in range(columns)})


def stream_into(table, session, rows, batch_rows):
    session.conf.set("siltstone.threads", "1")
    session.createDataFrame(rows.to_reader(max_chunksize=batch_rows)).write.format("delta").save(str(table))
    return [pq.read_metadata(file) for file in table.glob("part-*.parquet")]


def test_a_wide_table_is_not_cut_into_small_row_groups(session, tmp_path):
    rows = wide_rows(1200, 2000)
    footers = stream_into(tmp_path / "table", session, rows, 300)

    assert [footer.num_row_groups for footer in footers] == [1]
    assert pq.read_table(next(tmp_path.glob("table/part-*.parquet"))).equals(rows)


def test_a_local_row_group_ends_at_some_megabytes(session, tmp_path):
    numbers = np.random.default_rng(1).random((4, 400_000))
    rows = pa.table({f"c{at}": column for at, column in enumerate(numbers)})
    session.conf.set("spark.sql.parquet.compression.codec", "none")
    [footer] = stream_into(tmp_path / "table", session, rows, 10_000)

    assert footer.num_row_groups == 2
    assert pq.read_table(next(tmp_path.glob("table/part-*.parquet"))).equals(rows)


def test_a_wide_table_keeps_to_the_target_file_size(session, tmp_path):
    session.conf.set("siltstone.targetFileSize", "1m")
    footers = stream_into(tmp_path / "table", session, wide_rows(1200, 2000), 300)

    assert [footer.num_rows for footer in footers] == [300] * 4


def test_a_table_too_wide_for_the_memory_limit_is_written_and_updated(session, tmp_path):
    session.conf.set("siltstone.memoryLimit", "32m")
    table, ids = tmp_path / "table", range(6000)
    rows = wide_rows(len(ids), 200)
    rows = rows.add_column(50, "nested", pa.array({"name": f"n{n}", "numbers": [n] * (n % 3)} for n in ids))
    rows = rows.add_column(150, "text", pa.array(None if n % 7 == 0 else f"t{n}" for n in ids))
    [footer] = stream_into(table, session, rows, 500)
    assert footer.num_row_groups > 1

    session.sql(f"UPDATE delta.`{table}` SET nested.name = 'new', c100 = -1 WHERE c0 % 1000 = 7")
    expected = rows.to_pylist()
    for row in expected[7::1000]:
        row["nested"]["name"], row["c100"] = "new", -1
    assert sorted(read_with_deltalake(table).to_pylist(), key=lambda row: row["c0"]) == expected
