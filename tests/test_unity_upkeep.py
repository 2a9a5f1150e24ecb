"""The upkeep of a managed table, as far as its catalog allows it."""

import json
import os
from pathlib import Path

import pytest

from support import files, refused, rows
from unity_client import asks, failure
from unity_mock import UPKEEP

UNGUARDED = {"spark.databricks.delta.retentionDurationCheck.enabled": "false"}
REFUSED = "DELTA_UNSUPPORTED_CATALOG_MANAGED_TABLE_OPERATION"


@pytest.fixture
def session(unity):
    session = unity.session(UNGUARDED)
    session.sql("CREATE TABLE t TBLPROPERTIES ('delta.checkpointInterval' = '2') AS SELECT * FROM range(2)")
    session.sql("INSERT INTO t VALUES (2)")
    return session


def allow(unity, operations):
    """With `None` the answers are those of a server before 0.8."""

    def with_operations(request):
        if request.method == "GET" and request.path.endswith("/tables/t"):
            answer = json.loads(request.forward()[1])
            del answer["allowed-maintenance-operations"]
            return 200, json.dumps(
                answer | ({"allowed-maintenance-operations": operations} if operations else {})
            ).encode()

    unity.fault = with_operations


def data_files(unity):
    return list(Path(unity.folder("t")).glob("*.parquet"))


@pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")
def test_upkeep_counts_the_commits_that_are_not_published(unity, session):
    session.sql("DELETE FROM t WHERE id = 0")
    session.sql("ALTER TABLE t SET TBLPROPERTIES ('delta.checkpointInterval' = '100')")
    unity.fault = lambda request: failure(403) if asks(request, "set-latest-backfilled-version") else None
    for statement in ["REORG TABLE t APPLY (PURGE)", "OPTIMIZE t", "INSERT INTO t VALUES (3)"]:
        session.sql(statement)
    for commit in unity.load("t")["commits"]:
        Path(unity.folder("t"), f"_delta_log/{commit['version']:020}.json").unlink()
    unity.session(UNGUARDED).sql("VACUUM t RETAIN 0 HOURS")
    assert len(data_files(unity)) == 2 and rows(unity.session().table("t")) == [(1,), (2,), (3,)]


@pytest.mark.parametrize("older", [False, True], ids=["others", "none"])
def test_upkeep_that_the_catalog_does_not_name_is_refused(older, unity, session):
    before = files(unity.folder("t"))
    rearranging = session.table("t").write.mode("overwrite").option("dataChange", False)
    for operation, work in [
        ("DATA_CLEANUP", lambda: session.sql("VACUUM t RETAIN 0 HOURS")),
        ("DATA_REORGANIZATION", lambda: session.sql("OPTIMIZE t")),
        ("DATA_REORGANIZATION", lambda: session.sql("REORG TABLE t APPLY (PURGE)")),
        ("DATA_REORGANIZATION", lambda: rearranging.insertInto("t")),
    ]:
        allow(unity, None if older else [name for name in [*UPKEEP, "A_LATER_ONE"] if name != operation])
        with refused(REFUSED):
            work()
    assert files(unity.folder("t")) == before


@pytest.mark.filterwarnings("error::siltstone.SiltstoneWarning")
@pytest.mark.parametrize(("operations", "first"), [(["METADATA_CLEANUP"], 2), (["DATA_CLEANUP"], 0)])
def test_the_log_is_cleaned_up_only_where_that_is_allowed(operations, first, unity, session):
    allow(unity, operations)
    log = Path(unity.folder("t"), "_delta_log")
    session.sql("INSERT INTO t VALUES (3)")
    for file in log.rglob("*.*"):
        os.utime(file, (1e9, 1e9))
    later = unity.session()
    later.sql("INSERT INTO t VALUES (4)")
    later.sql("INSERT INTO t VALUES (5)")
    assert sorted(int(file.stem) for file in log.glob("?" * 20 + ".json")) == list(range(first, 5))
    assert sorted(int(file.name[:20]) for file in log.glob("_staged_commits/*")) == list(range(max(first, 1), 5))
    assert rows(unity.session().table("t")) == [(number,) for number in range(6)]
    assert unity.session().doctor("t")["damage"] == []
