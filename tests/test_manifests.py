"""Symlink manifests list the files of the table's latest version, and no others."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import siltstone
from support import files, refused, rows

KEPT = "TBLPROPERTIES ('delta.compatibility.symlinkFormatManifest.enabled' = 'true')"
ROOT = Path("t/_symlink_format_manifest")
TABLE = "delta.`t`"
ROWS = "SELECT * FROM VALUES (1, 'a'), (2, 'a'), (3, 'b/c é'), (4, NULL) AS v(id, p)"


def ids_by_folder():
    """What a reader of the manifests finds."""

    def ids(manifest):
        paths = [line.removeprefix("file:") for line in manifest.read_text().splitlines()]
        return sorted(value for path in paths for value in pq.ParquetFile(path).read()["id"].to_pylist())

    return {str(manifest.parent.relative_to(ROOT)): ids(manifest) for manifest in ROOT.rglob("manifest")}


@pytest.mark.parametrize("partitioning", ["", "PARTITIONED BY (p)"])
def test_every_change_of_the_files_reaches_the_manifests(session, partitioning):
    for statement in [
        f"CREATE TABLE {{}} {partitioning} {KEPT} AS {ROWS}",
        "INSERT INTO {} VALUES (5, 'a')",
        "DELETE FROM {} WHERE id IN (1, 3)",
        "UPDATE {} SET p = 'z' WHERE id = 4",
        "OPTIMIZE {}",
        "RESTORE {} VERSION AS OF 1",
        "TRUNCATE TABLE {}",
        f"REPLACE TABLE {{}} {'' if partitioning else 'PARTITIONED BY (p)'} {KEPT} AS {ROWS}",
    ]:
        session.sql(statement.format(TABLE))
        listed = sorted(value for ids in ids_by_folder().values() for value in ids)
        assert listed == [row[0] for row in rows(session.table(TABLE))], statement


def test_generate_writes_a_manifest_for_each_partition_and_drops_those_that_are_gone(session):
    session.sql(f"CREATE TABLE {TABLE} PARTITIONED BY (p) AS {ROWS}")
    session.sql(f"EXPLAIN GENERATE symlink_format_manifest FOR TABLE {TABLE}")
    assert not ROOT.exists()
    session.sql(f"GENERATE symlink_format_manifest FOR TABLE {TABLE}")
    assert ids_by_folder() == {"p=a": [1, 2], "p=b%2Fc é": [3], "p=__HIVE_DEFAULT_PARTITION__": [4]}
    (ROOT / "p=a/.manifest.crc").write_text("of the old text")
    session.sql(f"DELETE FROM {TABLE} WHERE id > 1")
    siltstone.DeltaTable.forPath(session, "t").generate("symlink_format_manifest")
    assert ids_by_folder() == {"p=a": [1]}
    assert list(files(ROOT)) == ["p=a/manifest"]


def test_racing_writers_leave_the_manifest_of_the_last_version(session, warehouse):
    session.sql(f"CREATE TABLE {TABLE} (id INT) {KEPT}")

    def insert(value):
        siltstone.Session(warehouse=warehouse).sql(f"INSERT INTO {TABLE} VALUES ({value})")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(insert, range(16)))
    assert ids_by_folder() == {".": list(range(16))}


def test_a_manifest_that_cannot_be_written_is_an_error_and_the_commit_stands(session):
    session.sql(f"CREATE TABLE {TABLE} (id INT) {KEPT}")
    (ROOT / "manifest").unlink()
    (ROOT / "manifest/in_the_way").mkdir(parents=True)
    with refused("DELTA_POST_COMMIT_HOOK_FAILED", match="is committed"):
        session.sql(f"INSERT INTO {TABLE} VALUES (1)")
    assert rows(session.table(TABLE)) == [(1,)]


def test_the_manifests_follow_a_rename(session, warehouse):
    session.sql("CREATE TABLE a PARTITIONED BY (p) AS SELECT id, id AS p FROM range(3)")
    session.sql("GENERATE symlink_format_manifest FOR TABLE a")
    session.sql("ALTER TABLE a RENAME TO b")
    manifests = (warehouse / "b" / "_symlink_format_manifest").rglob("manifest")
    named = {line for manifest in manifests for line in manifest.read_text().splitlines()}
    assert named == {f"file:{path}" for path in (warehouse / "b").rglob("*.parquet")}
    assert len(named) == 3
