"""Processes that race and die on a managed table in a bucket, and an independent reader of what they leave."""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from pyarrow import fs

from faults import DENIED
from store_servers import S3Server
from support import rows

READER = Path(__file__).with_name("reader") / "ReadTable.java"
WRITER = """
import json, sys, siltstone
session, writer = siltstone.Session(conf=json.loads(sys.argv[1])), sys.argv[2]
for number in range(int(sys.argv[3])):
    session.sql(f"INSERT INTO lake.default.t VALUES ({writer}, {number})")
    print(number, flush=True)
"""


def start(unity, writer, commits):
    command = [sys.executable, "-c", WRITER, json.dumps(unity.conf), str(writer), str(commits)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def read_with_kernel(unity):
    """Delta Kernel's rows. It gets a plain copy of the table's folder, and what the catalog says of the commits."""
    store, table = S3Server(None), unity.load("t")
    store.endpoint, copy = f"http://127.0.0.1:{unity.bucket.store.port}", tempfile.mkdtemp(dir=Path.cwd())
    fs.copy_files(unity.folder("t").removeprefix("s3://"), copy, source_filesystem=store.client())
    java = ["java", "-XX:TieredStopAtLevel=1", "-cp", os.environ["KERNEL_JARS"], READER]
    staged = sorted(commit["file-name"] for commit in table.get("commits") or [])
    done = subprocess.run([*java, copy, str(table["latest-table-version"]), *staged], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return sorted(tuple(json.loads(line)) for line in done.stdout.splitlines())


def test_eight_writers_make_200_commits_and_lose_or_double_none(unity_on_s3):
    unity = unity_on_s3
    unity.session().sql("CREATE TABLE t (writer INT, n INT)")
    # The proxies are one Python process, and would make the writers take turns.
    unity.conf["spark.sql.catalog.lake.uri"] = f"http://127.0.0.1:{unity.store.port}"
    unity.conf["spark.hadoop.fs.s3a.endpoint"] = f"http://127.0.0.1:{unity.bucket.store.port}"
    writers = [start(unity, writer, 25) for writer in range(8)]
    assert [len(writer.communicate()[0].split()) for writer in writers] == [25] * 8
    assert unity.load("t")["latest-table-version"] == 200
    expected = [(writer, number) for writer in range(8) for number in range(25)]
    assert sorted(rows(unity.session().table("t"))) == expected == read_with_kernel(unity)

    session = unity.session({"spark.databricks.delta.retentionDurationCheck.enabled": "false"})
    for statement in ["OPTIMIZE t", "VACUUM t RETAIN 0 HOURS", "DELETE FROM t WHERE n > 0"]:
        session.sql(statement)
    assert unity.load("t")["commits"] == [] and read_with_kernel(unity) == [(writer, 0) for writer in range(8)]


@pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")
def test_the_independent_reader_follows_commits_that_are_only_staged(unity_on_s3):
    unity = unity_on_s3
    unity.session().sql("CREATE TABLE t (writer INT, n INT) TBLPROPERTIES ('delta.columnMapping.mode' = 'name')")
    unity.bucket.fault = lambda it: DENIED if it.method == "PUT" and re.search(r"/\d+\.json", it.path) else None
    for statement in ["INSERT INTO t VALUES (1, 1), (2, 2)", "UPDATE t SET n = 3 WHERE writer = 2"]:
        unity.session().sql(statement)
    assert len(unity.load("t")["commits"]) == 2 and read_with_kernel(unity) == [(1, 1), (2, 3)]


def test_writers_that_are_killed_at_any_request_leave_a_whole_table(unity_on_s3):
    unity, dice, expected = unity_on_s3, random.Random(23), []
    unity.session().sql("CREATE TABLE t (writer INT, n INT) TBLPROPERTIES ('delta.checkpointInterval' = '3')")
    for writer in range(24):
        countdown, arrives, victims = iter(range(dice.randrange(8, 50), -1000, -1)), dice.random() < 0.5, []

        def kill(request, countdown=countdown, arrives=arrives, victims=victims):
            if next(countdown) == 0:
                answer = request.forward() if arrives else (500, b"")
                victims[0].kill()
                return answer

        unity.fault = unity.bucket.fault = kill
        victims.append(start(unity, writer, 100))
        confirmed = len(victims[0].communicate()[0].split())
        unity.fault = unity.bucket.fault = None
        own = sorted(rows(unity.session().sql(f"SELECT * FROM t WHERE writer = {writer}")))
        assert own in ([(writer, number) for number in range(count)] for count in (confirmed, confirmed + 1))
        expected += own
    unity.session().sql("INSERT INTO t VALUES (99, 0)")
    assert sorted(rows(unity.session().table("t"))) == [*expected, (99, 0)] == read_with_kernel(unity)
    assert unity.session().doctor("t")["damage"] == []
