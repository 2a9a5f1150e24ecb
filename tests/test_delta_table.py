"""Python's DeltaTable, and the commands that look after a table."""

import os
from pathlib import Path

import pytest

from siltstone import DeltaTable
from support import actions, files, refused, rows

NO_GUARD = "spark.databricks.delta.retentionDurationCheck.enabled"


@pytest.fixture(params=["true", "false"], ids=["vectors", "rewrites"])
def table(request, session):
    session.sql(
        f"CREATE TABLE delta.`t` (id BIGINT, v STRING) TBLPROPERTIES (delta.enableDeletionVectors = {request.param})"
    )
    session.sql("INSERT INTO delta.`t` VALUES (1, 'a'), (2, 'b')")
    session.sql("INSERT INTO delta.`t` VALUES (3, 'c')")
    return DeltaTable.forPath(session, "t")


def test_delete_update_and_restore(table, session):
    assert rows(table.delete("id = 1")) == [(1,)]
    table.alias("x").update("x.id = 2", {"v": "upper(x.v)"})
    assert rows(table.toDF()) == [(2, "B"), (3, "c")]
    assert [row.operation for row in table.history(2).collect()] == ["UPDATE", "DELETE"]
    table.restoreToVersion(2)
    assert (table.toDF().count(), table.detail().collect()[0].numFiles) == (3, 2)
    assert (DeltaTable.isDeltaTable(session, "t"), DeltaTable.isDeltaTable(session, ".")) == (True, False)


def test_the_merge_builder(table, session):
    source = session.createDataFrame([{"id": 1, "v": "x", "n": 5}, {"id": 9, "v": "y", "n": 6}]).alias("s")
    merge = table.alias("t").merge(source, "t.id = s.id").whenMatchedUpdate(set={"v": "t.v || s.v"})
    merge = merge.whenNotMatchedInsertAll().whenNotMatchedBySourceDelete("t.id = 3").withSchemaEvolution()
    assert rows(merge.execute()) == [(3, 1, 1, 1)]
    assert rows(table.toDF()) == [(1, "ax", None), (2, "b", None), (9, "y", 6)]


def test_the_duplicate_match_error_shows_the_key(table, session):
    source = session.createDataFrame([{"k": 3}, {"k": 3}])
    with refused("DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE", r"\b3\b"):
        table.merge(source, "id = k").whenMatchedUpdate(set={"v": "'z'"}).execute()


def test_a_merge_opens_only_the_files_of_its_keys(table, session):
    Path("t", dict(actions("t", 1))["add"]["path"]).unlink()
    merge = table.merge(session.createDataFrame([{"k": 3}]), "id = k").whenMatchedDelete()
    assert rows(merge.execute()) == [(1, 0, 1, 0)]


def test_a_dry_run_changes_nothing(table):
    before = files("t")
    assert table.dryRun().delete("id > 2").plan["removes"] == {"files": 1, "rows": 1, "exact": False}
    assert files("t") == before


def test_a_second_optimize_finds_nothing(table, session):
    session.sql("CREATE TABLE c CLUSTER BY (id) AS SELECT * FROM range(5)")
    session.sql("INSERT INTO c VALUES (9)")
    clustered = DeltaTable.forName(session, "c")
    for target, optimize in [
        (table, table.optimize().executeCompaction),
        (table, lambda: table.optimize().executeZOrderBy("id", "v")),
        (clustered, clustered.optimize().executeCompaction),
    ]:
        before, commits = rows(target.toDF()), target.history().count()
        optimize()
        optimize()
        assert (rows(target.toDF()), target.history().count()) == (before, commits + 1)


def test_vacuum_removes_only_what_no_retained_version_needs(table, session):
    table.delete("id = 1")
    table.optimize().executeCompaction()
    Path("t/orphan.parquet").write_text("left by a crash")
    Path("outside").mkdir()
    Path("outside/kept").write_text("no part of the table")
    Path("t/link").symlink_to("../outside")
    for path in [*Path("t").glob("*.*"), Path("outside/kept")]:
        os.utime(path, (0, 0))

    assert [Path(path).name for (path,) in rows(session.sql("VACUUM delta.`t` DRY RUN"))] == ["orphan.parquet"]
    table.vacuum()
    assert not Path("t/orphan.parquet").exists()
    assert [session.read.option("versionAsOf", n).load("t").toArrow().num_rows for n in (1, 2, 3)] == [2, 3, 2]
    with refused("DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT", NO_GUARD):
        table.vacuum(1)
    session.conf.set(NO_GUARD, False)
    table.vacuum(0)
    assert (len(list(Path("t").glob("*.*"))), Path("outside/kept").exists()) == (1, True)
    assert rows(table.toDF()) == [(2, "b"), (3, "c")]


def test_vacuum_of_a_clone_spares_its_source(table, session):
    before = files("t")
    session.sql("CREATE TABLE clone SHALLOW CLONE delta.`t`")
    session.sql("DELETE FROM clone")
    session.conf.set(NO_GUARD, False)
    session.sql("VACUUM clone RETAIN 0 HOURS")
    session.sql("DROP TABLE clone")
    assert files("t") == before


def test_expired_commits_are_cleaned_up(session):
    session.sql("CREATE TABLE delta.`t` (id INT) TBLPROPERTIES ('delta.checkpointInterval' = 2)")
    for number in range(1, 5):
        for path in Path("t/_delta_log").iterdir() if number == 4 else ():
            os.utime(path, (0, 1000 * int(path.name[:20].strip("_lastchekpoin") or 0)))
        session.sql("INSERT INTO delta.`t` VALUES (?)", [number])
    assert not Path(f"t/_delta_log/{1:020}.json").exists()
    assert type(session)().read.load("t").count() == 4
    assert [entry["version"] for entry in DeltaTable.forPath(session, "t").schemaLog()] in ([2], [4])
