"""The table properties of Delta 4.4 that say how files are written."""

import pyarrow.parquet as pq
import pytest

from support import read_with_deltalake, refused, rows


def codecs(files):
    return {pq.read_metadata(file).row_group(0).column(0).compression for file in files}


@pytest.mark.parametrize(("codec", "stored"), [("ZSTD", "ZSTD"), ("gzip", "GZIP"), ("none", "UNCOMPRESSED")])
def test_the_codec_of_the_table_wins_over_the_sessions(codec, stored, session, warehouse):
    session.conf.set("spark.sql.parquet.compression.codec", "lz4_raw")
    session.sql(f"""CREATE TABLE t TBLPROPERTIES ('delta.parquet.compression.codec' = '{codec}',
        'delta.checkpointInterval' = 1, 'delta.enableChangeDataFeed' = true) AS SELECT * FROM range(3)""")
    session.sql("DELETE FROM t WHERE id = 0")
    written = set((warehouse / "t").rglob("*.parquet"))
    assert {file.parent.name for file in written} == {"t", "_delta_log", "_change_data"}
    assert codecs(written) == {stored}
    session.range(1).write.mode("append").option("compression", "snappy").saveAsTable("t")
    assert codecs(set((warehouse / "t").glob("*.parquet")) - written) == {"SNAPPY"}


def test_hadoops_lz4_and_a_codec_that_there_is_not(session, warehouse):
    session.sql("CREATE TABLE t TBLPROPERTIES ('delta.parquet.compression.codec' = 'lz4') AS SELECT 1 AS a")
    assert [pq.read_table(file).to_pylist() for file in warehouse.glob("t/*.lz4hadoop.parquet")] == [[{"a": 1}]]
    with refused("SILTSTONE_INVALID_PROPERTY_VALUE"):
        session.sql("ALTER TABLE t SET TBLPROPERTIES ('delta.parquet.compression.codec' = 'zip')")


@pytest.mark.parametrize("first", [True, False])
def test_partition_columns_are_in_the_files_if_the_table_says_so(first, session, warehouse):
    """Files of both kinds are then updated, which copies the columns that stay."""
    key = "'delta.writePartitionColumnsToParquet'"
    session.sql(f"""CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES ({key} = {first})
        AS SELECT id, 0 AS n, string(id % 2) AS p FROM range(200000)""")
    before = set(warehouse.glob("t/p=*/*.parquet"))
    assert {"p" in pq.read_schema(file).names for file in before} == {first}
    session.sql("UPDATE t SET n = 1 WHERE id < 10")
    before = set(warehouse.glob("t/p=*/*.parquet"))
    session.sql(f"ALTER TABLE t SET TBLPROPERTIES ({key} = {not first})")
    session.sql("UPDATE t SET n = 2 WHERE id < 4")
    session.sql("UPDATE t SET p = 'moved' WHERE id = 0")
    assert {"p" in pq.read_schema(file).names for file in set(warehouse.glob("t/p=*/*.parquet")) - before} == {
        not first
    }
    want = [("0", 99999, 5), ("1", 100000, 7), ("moved", 1, 2)]
    assert rows(session.sql("SELECT p, count(*), sum(n) FROM t GROUP BY p")) == want
    assert read_with_deltalake(warehouse / "t")["p"].null_count == 0
