"""No statement takes over, empties or deletes what is another's, or reads rows that a folder's own log leaves out."""

import json
import os
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import siltstone
from releases import copy_of_release
from support import files, refused, rows

IN_USE = "SILTSTONE_FOLDER_IN_USE"
NON_EMPTY = "DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION"
VACUUM = "VACUUM {} RETAIN 0 HOURS"


@pytest.fixture
def session(warehouse):
    return siltstone.Session(warehouse, {"spark.databricks.delta.retentionDurationCheck.enabled": False})


def parquet_file(path, *ids):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"id": ids}), path)


def set_property(table, key, value):
    """As another writer could, which checks nothing."""
    commit = Path(table, "_delta_log", f"{0:020}.json")
    commit.write_text(commit.read_text().replace('"configuration":{', f'"configuration":{{"{key}":"{value}",'))
    for checksum in commit.parent.glob("*.crc"):
        checksum.unlink()


@pytest.mark.parametrize("mode", ["error", "append", "overwrite", "ignore"])
@pytest.mark.parametrize("there", ["old.parquet", "2023/old.parquet", "_spark_metadata/0"])
def test_a_save_takes_over_no_used_folder(mode, there, session):
    parquet_file(f"t/{there}", 1)
    before = files("t")
    with refused(NON_EMPTY):
        session.range(1).write.mode(mode).save("t")
    assert files("t") == before


def test_a_save_is_not_stopped_by_hidden_files(session):
    parquet_file("t/_checkpoint/offsets", 1)
    Path("t/.DS_Store").write_text("icons")
    session.range(1).write.save("t")
    session.sql(VACUUM.format("delta.`t`"))
    assert {"_checkpoint/offsets", ".DS_Store"} <= files("t").keys()


def test_a_link_counts_as_content(session, warehouse):
    parquet_file("archive/old.parquet", 1)
    (warehouse / "t").mkdir(parents=True)
    (warehouse / "t" / "old").symlink_to(Path("archive").resolve())
    with refused(NON_EMPTY):
        session.sql("CREATE TABLE t (id INT)")


@pytest.mark.parametrize("format", ["delta", "parquet"])
@pytest.mark.parametrize("replace", ["REPLACE", "CREATE OR REPLACE"])
def test_naming_a_location_empties_nothing(format, replace, session):
    session.range(2).write.format(format).save("there")
    before = files("there")
    statement = f"{replace} TABLE t (id BIGINT) USING {format} LOCATION 'there'"
    if (format, replace) == ("delta", "CREATE OR REPLACE"):
        session.sql(statement)
        assert session.table("t").count() == 2
    else:
        with refused("TABLE_OR_VIEW_NOT_FOUND" if replace == "REPLACE" else "UNSUPPORTED_FEATURE"):
            session.sql(statement)
    assert files("there") == before


def test_the_property_location_places_the_table(session):
    session.range(1).writeTo("t").tableProperty("location", "outside").create()
    session.sql("DROP TABLE t")
    assert rows(session.read.load("outside")) == [(0,)]


TENANTS = {
    "named": "CREATE TABLE other LOCATION '{}/inner' AS SELECT 2 AS id",
    "named_parquet": "CREATE TABLE other USING parquet LOCATION '{}/_inner' AS SELECT 2 AS id",
    "unnamed": "CREATE TABLE delta.`{}/deep/inner` AS SELECT 2 AS id",
    "second_name": "CREATE TABLE other LOCATION '{}'",
    "second_name_by_a_link": "CREATE TABLE other LOCATION 'link/t'",
    "database": "CREATE DATABASE d LOCATION '{}/d'",
    "clone": "CREATE TABLE other SHALLOW CLONE t",
    "clone_by_path": "CREATE TABLE delta.`elsewhere` SHALLOW CLONE delta.`link/t`",
}


@pytest.mark.parametrize("statement", ["DROP TABLE t", "ALTER TABLE t RENAME TO u"])
@pytest.mark.parametrize("tenant", TENANTS)
def test_a_folder_that_others_need_stays(statement, tenant, session, warehouse):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    Path("link").symlink_to(warehouse)
    session.sql(TENANTS[tenant].format(warehouse / "t"))
    before = files(warehouse / "t")
    assert session.sql(f"EXPLAIN {statement}").plan["refusal"]["class"] == IN_USE
    with refused(IN_USE):
        session.sql(statement)
    assert (files(warehouse / "t"), rows(session.table("t"))) == (before, [(1,)])


def test_a_source_is_free_once_its_clones_need_it_no_more(session):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    for clone in ("dropped", "rewritten", "delta.`deleted`"):
        session.sql(f"CREATE TABLE {clone} SHALLOW CLONE t")
    session.sql("ALTER TABLE rewritten RENAME TO renamed")
    session.sql("DROP TABLE dropped")
    shutil.rmtree("deleted")
    with refused(IN_USE, match="renamed"):
        session.sql("DROP TABLE t")
    session.sql("UPDATE renamed SET id = 2")
    session.sql("DROP TABLE t")
    assert rows(session.table("renamed")) == [(2,)]


def test_a_clone_of_the_released_version_is_known(tmp_path):
    session = siltstone.Session(copy_of_release("346da6c", tmp_path) / "warehouse")
    for _ in range(2):
        with refused(IN_USE, match="cloned"):
            session.sql("DROP TABLE managed")


def test_a_database_goes_with_its_clones(session, warehouse):
    for statement in ("CREATE DATABASE d", "CREATE TABLE d.t AS SELECT 1 AS id", "CREATE TABLE d.c SHALLOW CLONE d.t"):
        session.sql(statement)
    session.sql("DROP DATABASE d CASCADE")
    assert not (warehouse / "d.db").exists()


def test_a_drop_follows_no_link(session, warehouse):
    parquet_file("archive/old.parquet", 1)
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    (warehouse / "t" / "old").symlink_to(Path("archive").resolve())
    session.sql("DROP TABLE t")
    assert (os.listdir("archive"), (warehouse / "t").exists()) == (["old.parquet"], False)


@pytest.mark.parametrize(
    "statements",
    [
        ["CREATE DATABASE d LOCATION '{}/t'", "CREATE TABLE t (id INT)"],
        ["CREATE TABLE p (id INT) USING parquet", "CREATE TABLE t LOCATION '{}/p' AS SELECT 1 AS id"],
        ["CREATE TABLE p (id INT) USING parquet LOCATION '{}/t'", "CREATE TABLE t USING parquet AS SELECT 1 AS id"],
    ],
)
def test_an_empty_folder_may_still_be_anothers(statements, session, warehouse):
    session.sql(statements[0].format(warehouse))
    with refused(IN_USE):
        session.sql(statements[1].format(warehouse))


def test_the_next_table_of_a_name_has_its_own_folder_in_a_bucket(bucket):
    session = siltstone.Session(f"{bucket.ROOT}/swapped", storage_options=bucket.options)
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    session.sql("ALTER TABLE t RENAME TO old")
    with pytest.warns(siltstone.SiltstoneWarning, match="swapped/t-2"):
        session.sql("CREATE TABLE t AS SELECT 2 AS id")
    session.sql("DROP TABLE old")
    assert rows(session.table("t")) == [(2,)]


@pytest.mark.parametrize("mode", ["append", "overwrite"])
@pytest.mark.parametrize("folder", ["t", "t/p=1", "t/p=9", "t/exports"])
def test_no_parquet_files_are_written_into_a_delta_table(mode, folder, session, lake):
    session.sql("SELECT 1 AS id, 1 AS p").write.partitionBy("p").save(f"{lake}/t")
    with refused("DELTA_INVALID_FORMAT"):
        session.range(1).write.parquet(f"{lake}/{folder}", mode=mode)
    assert rows(session.read.load(f"{lake}/t")) == [(1, 1)]


OTHERS = {
    "delta_table": lambda session: session.range(1).write.save("out/env=prod"),
    "named_table": lambda session: session.sql("CREATE TABLE p USING parquet LOCATION 'out/k=1' AS SELECT 1 AS id"),
    "plain_folder": lambda _: parquet_file("out/2023/old.parquet", 1),
    "text": lambda _: Path("out/notes.txt").write_text("mine"),
    "link": lambda _: (parquet_file("archive/old.parquet", 1), Path("out/p=0").symlink_to(Path("archive").resolve())),
    "stream": lambda _: parquet_file("out/_spark_metadata/0", 1),
    "clone": lambda session: session.sql("CREATE TABLE c SHALLOW CLONE parquet.`out`"),
}


@pytest.mark.parametrize("other", OTHERS)
def test_a_parquet_overwrite_deletes_only_its_own_files(other, session):
    session.range(1).write.parquet("out")
    OTHERS[other](session)
    before = files("out")
    with refused(IN_USE):
        session.range(1).write.parquet("out", mode="overwrite")
    assert files("out") == before


def test_a_parquet_overwrite_replaces_files_of_any_name_and_leaves_nothing_else(session):
    parquet_file("out/000000_0", 5)
    session.range(1).write.parquet("out", mode="overwrite")
    assert [name.endswith(".parquet") for name in os.listdir("out") if name != "_SUCCESS"] == [True]


@pytest.mark.parametrize("columns", ["'a._COPYING_' AS p", "1 AS `.p`"])
def test_no_rows_go_where_readers_do_not_look(columns, session):
    data = session.sql(f"SELECT 1 AS id, {columns}")
    with refused("SILTSTONE_HIDDEN_PARTITION"):
        data.write.parquet("out", partitionBy=data.columns[1])
    assert not Path("out").exists()


@pytest.mark.parametrize("path", ["in/t", "in/t/p=1", "in/t/*/*.parquet", "in/*", "in/t/p=*"])
def test_a_delta_tables_files_are_not_read_as_parquet(path, session, lake, cli):
    session.sql("SELECT id, 1 AS p FROM range(2)").write.partitionBy("p").save(f"{lake}/in/t")
    session.sql("CREATE TABLE loaded (id BIGINT, p INT)")
    with refused("DELTA_INVALID_FORMAT"):
        session.read.parquet(f"{lake}/{path}")
    with refused("DELTA_INVALID_FORMAT"):
        session.sql(f"COPY INTO loaded FROM '{lake}/{path}' FILEFORMAT = PARQUET")
    assert "DELTA_INVALID_FORMAT" in cli("write", f"{lake}/{path}", "copy", status=1).stderr


@pytest.mark.parametrize("path", ["in/t/p=1", "in", "link"])
def test_a_delta_tables_files_are_not_converted(path, session):
    session.sql("SELECT id, 1 AS p FROM range(2)").write.partitionBy("p").save("in/t")
    Path("link").symlink_to("in/t/p=1")
    with refused("DELTA_INVALID_FORMAT"):
        session.sql(f"CONVERT TO DELTA parquet.`{path}`")


def test_one_file_and_the_log_of_a_delta_table_can_be_looked_at(session):
    session.range(1).write.save("t")
    assert session.read.parquet(str(next(Path("t").glob("*.parquet")))).count() == 1
    assert session.read.json("t/_delta_log/*.json").count() == 4


def test_a_conversion_takes_the_files_of_every_folder(session):
    parquet_file("t/a.parquet", 1)
    parquet_file("t/2023/b.parquet", 2)
    session.sql("CONVERT TO DELTA parquet.`t`")
    session.sql(VACUUM.format("delta.`t`"))
    assert rows(session.read.load("t")) == [(1,), (2,)]


def test_nanoseconds_are_not_converted(session):
    Path("t").mkdir()
    pq.write_table(pa.table({"at": pa.array([[1]], pa.list_(pa.timestamp("ns", "UTC")))}), "t/a.parquet")
    with refused("PARQUET_TYPE_ILLEGAL", match="nanoseconds"):
        session.sql("CONVERT TO DELTA parquet.`t`")


def test_only_the_batches_that_a_stream_committed_count(session):
    Path("t/_spark_metadata").mkdir(parents=True)
    for number in range(4):
        parquet_file(f"t/p=a b/part-{number}.parquet", number)
    for batch, numbers in {"8": [0], "9.compact": [0, 1], "10": [2]}.items():
        entries = [{"path": f"file:///moved/p=a%20b/part-{number}.parquet", "action": "add"} for number in numbers]
        Path("t/_spark_metadata", batch).write_text("\n".join(["v1", *map(json.dumps, entries)]))
    for path in ("t", "t/p=a b", "t/*/*.parquet"):
        assert rows(session.read.parquet(path).select("id")) == [(0,), (1,), (2,)]
    with refused(IN_USE):
        session.sql("SELECT 9L AS id, 'c' AS p").write.parquet("t", mode="append", partitionBy="p")
    session.sql("CONVERT TO DELTA parquet.`t` PARTITIONED BY (p STRING)")
    assert session.read.load("t").count() == 3


def test_vacuum_leaves_what_others_have_or_read(session, warehouse):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    session.sql("CREATE TABLE c SHALLOW CLONE t")
    session.sql(f"CREATE TABLE inner LOCATION '{warehouse}/t/inner' AS SELECT 2 AS id")
    session.sql("INSERT OVERWRITE t VALUES (3)")
    parquet_file(warehouse / "t" / "stray.parquet", 4)
    session.sql(VACUUM.format("t"))
    assert [rows(session.table(name)) for name in ("c", "inner", "t")] == [[(1,)], [(2,)], [(3,)]]
    assert not (warehouse / "t" / "stray.parquet").exists()


@pytest.mark.parametrize("linked", ["folder", "file"])
def test_vacuum_leaves_a_file_that_the_table_reaches_through_a_link(linked, session):
    session.sql("SELECT 1 AS id, 1 AS p").write.partitionBy("p").save("t")
    place = Path("t/p=1") if linked == "folder" else next(Path("t/p=1").iterdir())
    place.symlink_to(place.rename("t/cold").resolve())
    session.sql(VACUUM.format("delta.`t`"))
    assert rows(session.read.load("t")) == [(1, 1)]


@pytest.mark.parametrize(
    ("key", "value", "statement"),
    [
        ("delta.deletedFileRetentionDuration", "interval 6 months", "VACUUM delta.`t`"),
        ("delta.deletedFileRetentionDuration", "forever", VACUUM.format("delta.`t`")),
        ("delta.appendOnly", "yes", "DELETE FROM delta.`t`"),
    ],
)
def test_a_property_that_cannot_be_read_does_not_become_the_default(key, value, statement, session):
    session.range(1).write.option("delta.checkpointInterval", 5).save("t")
    set_property("t", key, value)
    session = siltstone.Session(conf={"spark.databricks.delta.retentionDurationCheck.enabled": False})
    with refused("SILTSTONE_INVALID_PROPERTY_VALUE", match=value):
        session.sql(statement)
    session.sql(f"ALTER TABLE delta.`t` UNSET TBLPROPERTIES ('{key}')")
    session.sql(statement)


@pytest.mark.parametrize(("key", "value"), [("logRetentionDuration", "1 year"), ("enableExpiredLogCleanup", "no")])
def test_a_log_whose_retention_cannot_be_read_is_kept(key, value, session):
    session.range(1).write.option("delta.checkpointInterval", 1).save("t")
    set_property("t", f"delta.{key}", value)
    session = siltstone.Session()
    for _ in range(2):
        for file in Path("t/_delta_log").iterdir():
            os.utime(file, (1e9, 1e9))
        with pytest.warns(siltstone.SiltstoneWarning, match="cleaning up the log failed"):
            session.sql("INSERT INTO delta.`t` VALUES (1)")
    assert session.read.option("versionAsOf", 0).load("t").count() == 1


def test_hadoops_checksum_goes_with_the_file_that_it_was_of(session):
    session.range(1).write.option("delta.checkpointInterval", 1).save("t")
    checksum = Path("t/_delta_log/._last_checkpoint.crc")
    checksum.write_bytes(b"crc")
    session.sql("INSERT INTO delta.`t` VALUES (1)")
    assert not checksum.exists()


def test_the_refused_drop_of_a_folder_with_two_names_says_to_drop_the_other(session, warehouse):
    session.sql("CREATE TABLE own AS SELECT 1 AS id")
    session.sql(f"CREATE TABLE second LOCATION '{warehouse}/own'")
    with refused("SILTSTONE_FOLDER_IN_USE", "run DROP TABLE second first, which deletes no file"):
        session.sql("DROP TABLE own")
