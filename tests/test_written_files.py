"""How the writer encodes columns and keeps to a memory limit, seen through independent readers."""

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
        "nested": [{"kind": "same", "numbers": [n % 5]} for n in ids],
    }
    table = tmp_path / "table"
    session.createDataFrame(pa.table(columns)).write.format("delta").partitionBy(*partitioning).save(str(table))

    groups = [pq.read_metadata(file).row_group(0) for file in table.rglob("part-*.parquet")]
    chunks = [group.column(leaf) for group in groups for leaf in range(group.num_columns)]
    assert {chunk.path_in_schema for chunk in chunks if not chunk.has_dictionary_page} == {"id", "name"}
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
