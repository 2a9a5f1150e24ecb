"""Processes that race and die on a managed table in a bucket, and an independent reader of what they leave."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

from pyarrow import fs

from store_servers import S3Server
from support import read_with_deltalake, rows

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


def published_rows(unity):
    """deltalake refuses the feature catalogManaged, so it reads a copy of the published commits without it."""
    store = S3Server(None)
    store.endpoint = f"http://127.0.0.1:{unity.bucket.store.port}"
    fs.copy_files(
        unity.folder("t").removeprefix("s3://"), str(Path("copy").resolve()), source_filesystem=store.client()
    )
    for path in Path("copy/_delta_log").iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif not (path.suffix == ".json" and path.stem.isdigit()):
            path.unlink()
    first = Path(f"copy/_delta_log/{0:020}.json")
    first.write_text(first.read_text().replace(',"catalogManaged"', ""))
    return sorted((row["writer"], row["n"]) for row in read_with_deltalake("copy").to_pylist())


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
    assert sorted(rows(unity.session().table("t"))) == expected == published_rows(unity)

    unity.session().sql("DELETE FROM t WHERE n > 0")
    assert published_rows(unity) == [(writer, 0) for writer in range(8)]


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
    assert sorted(rows(unity.session().table("t"))) == [*expected, (99, 0)] == published_rows(unity)
    assert unity.session().doctor("t")["damage"] == []
