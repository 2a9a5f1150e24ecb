"""Statements that race for one name in a Unity Catalog."""

import glob
import json
import os
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import siltstone
from support import rows
from unity_client import asks

ROUNDS = int(os.environ.get("RACE_ROUNDS", 10))
MARK = "spark.databricks.delta.commitInfo.userMetadata"
STATEMENTS = {
    "insert": "INSERT INTO t VALUES ({})",
    "replace": "REPLACE TABLE t AS SELECT {} AS id",
    "create": "CREATE OR REPLACE TABLE t AS SELECT {} AS id",
    "drop": "DROP TABLE IF EXISTS t",
}
LOST_RACE = (
    "TABLE_OR_VIEW_NOT_FOUND",
    "DELTA_CANNOT_REPLACE_MISSING_TABLE",
    "DELTA_METADATA_CHANGED",
    "DELTA_CONCURRENT",
)


class Ledger:
    """A fault that notes the mark of each commit that the catalog takes, by the table's id and the version."""

    def __init__(self, folder):
        self.folder, self.marks = folder, {}

    def __call__(self, request):
        if asks(request, "add-commit"):
            body = json.loads(request.body)
            table, commit = body["requirements"][0]["uuid"], body["updates"][-1]["commit"]
            version, file = commit["version"], f"_staged_commits/{commit['file-name']}"
        elif request.method == "POST" and request.path.endswith("/tables"):
            table, version, file = json.loads(request.body)["properties"]["io.unitycatalog.tableId"], 0, f"{0:020}.json"
        else:
            return None
        try:
            (path,) = glob.glob(f"{self.folder}/**/{table}/_delta_log/{file}", recursive=True)
            mark = int(json.loads(Path(path).read_text().splitlines()[0])["commitInfo"]["userMetadata"])
        except (OSError, ValueError):
            mark = None  # The table was dropped with its files.
        answer = request.forward()
        if answer[0] == 200:
            self.marks[table, version] = mark
        return answer

    def of(self, table):
        return [mark for (at, _), mark in sorted(self.marks.items()) if at == table]


@pytest.mark.long
@pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")
def test_each_statement_of_a_race_for_one_name_commits_once_or_fails(unity, tmp_path):
    unity.fault = ledger = Ledger(tmp_path)
    dice, sessions, kinds, acknowledged = random.Random(23), [unity.session() for _ in range(5)], {}, []

    def run(session, mark, gate):
        session.conf.set(MARK, mark)
        gate.wait()
        try:
            session.sql(STATEMENTS[kinds[mark]].format(mark))
            acknowledged.extend([mark] if kinds[mark] != "drop" else [])
        except siltstone.SiltstoneError as error:
            assert error.getCondition().startswith(LOST_RACE), (kinds[mark], error)

    def race(*racers):
        marks, gate, unity.requests = range(len(kinds), len(kinds) + len(racers)), threading.Barrier(len(racers)), []
        kinds.update(zip(marks, racers))
        list(pool.map(run, sessions, marks, [gate] * len(racers), timeout=300))
        assert len(unity.requests) < 60 * len(racers), "a statement goes round in circles"

    with ThreadPoolExecutor(len(sessions)) as pool:
        for _ in range(ROUNDS):
            if not rows(sessions[0].sql("SHOW TABLES")):
                race("create")
            # The real server can give one name to two CREATEs, so there is only one.
            race("insert", "insert", "create", *dice.choices(["insert", "replace", "drop"], k=2))
            assert sorted(ledger.marks.values()) == sorted(acknowledged)
            if rows(sessions[0].sql("SHOW TABLES")):
                marks = ledger.of(unity.load("t")["metadata"]["table-uuid"])
                anew = max(at for at, mark in enumerate(marks) if kinds[mark] != "insert")
                assert sorted(row[0] for row in sessions[0].table("t").collect()) == sorted(marks[anew:])


@pytest.mark.filterwarnings("error::siltstone.SiltstoneWarning")
@pytest.mark.parametrize("statement", ["ALTER TABLE t RENAME TO u", "DROP TABLE t"])
def test_a_write_whose_table_loses_its_name_right_after_the_commit_is_done(statement, unity):
    unity.session().sql("CREATE TABLE t TBLPROPERTIES ('delta.checkpointInterval' = '1') AS SELECT 1 AS id")

    def overtake(request):
        if asks(request, "add-commit"):
            unity.fault, answer = None, request.forward()
            unity.session().sql(statement)
            return answer

    unity.fault = overtake
    unity.session().sql("INSERT INTO t VALUES (2)")
    if "RENAME" in statement:
        unity.session().sql("INSERT INTO u VALUES (3)")
        assert rows(unity.session().table("u")) == [(1,), (2,), (3,)] and unity.load("u")["commits"] == []
