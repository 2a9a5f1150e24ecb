"""A writer is killed, interrupted or runs out of room. The table keeps each acknowledged commit, and no part of one."""

import random
import resource
import signal
import subprocess
import sys
import time

import pytest

from faults import compile_preload, needs_preload
from support import PROGRAM, files, rows

WRITER = """
import itertools, siltstone, sys
session = siltstone.Session()
for batch in itertools.count(int(sys.argv[1])):
    session.sql("INSERT INTO t SELECT ?, id % 3 FROM range(300)", [batch])
    print(batch, flush=True)
"""
ENDLESS = "INSERT INTO t SELECT id, 0 FROM range(100000000000)"


@pytest.fixture(autouse=True)
def _table(session):
    session.sql("CREATE TABLE t (id BIGINT, p INT) PARTITIONED BY (p) TBLPROPERTIES ('delta.checkpointInterval' = '2')")


def test_sigkill_at_any_moment(session):
    chance, acknowledged = random.Random(7), set()
    for attempt in range(12):
        with subprocess.Popen([sys.executable, "-c", WRITER, str(1000 * attempt)], stdout=subprocess.PIPE) as writer:
            acknowledged.add(int(writer.stdout.readline()))
            time.sleep(chance.random() / 8)
            writer.kill()
            acknowledged.update(map(int, writer.stdout))
        counts = dict(rows(session.sql("SELECT id, count(*) FROM t GROUP BY id")))
        assert acknowledged <= counts.keys()
        assert set(counts.values()) == {300}
    assert session.doctor("t")["damage"] == []


@pytest.mark.parametrize(
    "command",
    [[*PROGRAM, "sql", ENDLESS], [sys.executable, "-c", f"import siltstone; siltstone.Session().sql({ENDLESS!r})"]],
    ids=["command", "python"],
)
def test_ctrl_c_stops_a_write(command, session, warehouse):
    before = files(warehouse)
    with subprocess.Popen(command, stderr=subprocess.PIPE) as writer:
        try:
            while files(warehouse).keys() == before.keys() and writer.poll() is None:
                time.sleep(0.05)
            writer.send_signal(signal.SIGINT)
            assert writer.wait(timeout=120) != 0
        finally:
            writer.kill()
    assert session.sql("DESCRIBE HISTORY t").count() == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("command", ["sql", "submit"])
def test_a_signal_leaves_no_spill_files(command, number, tmp_path, monkeypatch):
    query = "CREATE TABLE u USING delta AS SELECT id, repeat(string(id), 20) s FROM range(1000000000) ORDER BY hash(id)"
    job, spills = tmp_path / "job.py", tmp_path / "spills"
    job.write_text(f"from pyspark.sql import SparkSession\nSparkSession.builder.getOrCreate().sql({query!r})")
    spills.mkdir()
    monkeypatch.setenv("TMPDIR", str(spills))
    arguments = [command, "--conf", "siltstone.memoryLimit=100m", query if command == "sql" else job]
    with subprocess.Popen([*PROGRAM, *arguments], cwd=tmp_path) as running:
        try:
            while not any(spills.glob(".tmp*/*")) and running.poll() is None:
                time.sleep(0.05)
            running.send_signal(number)
            assert running.wait(timeout=120) == 128 + number
        finally:
            running.kill()
    assert list(spills.glob(".tmp*/*")) == []


@pytest.mark.parametrize("room", [300, 900, 20_000])
def test_a_write_that_runs_out_of_room_leaves_nothing(room, session, warehouse):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    # Many small files fill the commit, and one large file fills itself.
    source = "SELECT id, id FROM range(20)" if room < 1000 else "SELECT xxhash64(id), 0 FROM range(100000)"
    before = files(warehouse)
    done = subprocess.run([*PROGRAM, "sql", f"INSERT INTO t {source}"], preexec_fn=limit, capture_output=True)
    assert (done.returncode, b"too large" in done.stderr) == (1, True), done.stderr
    assert files(warehouse) == before
    session.sql("INSERT INTO t VALUES (1, 1)")
    assert rows(session.table("t")) == [(1, 1)]


@needs_preload
@pytest.mark.parametrize("slow", [".parquet", ".json"])
def test_a_commit_appears_after_its_files_are_synced_and_is_then_synced(slow, cli, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", compile_preload("sync_spy", "."))
    monkeypatch.setenv("SLOW_SYNC", slow)

    def steps(*options):
        lines = cli("sql", "INSERT INTO t VALUES (1, 1)", *options).stderr.splitlines()
        return [line for line in lines if line.startswith(("synced ", "linking "))]

    *before, link, folder = steps()
    assert (link.split()[0], link[-5:], folder[-10:]) == ("linking", ".json", "_delta_log")
    data = next(line for line in before if line.endswith(".parquet"))
    assert {data.rpartition("/")[0], folder.rpartition("/")[0]} <= set(before)
    assert any(".json" in line for line in before)
    assert [line.split()[0] for line in steps("--conf", "siltstone.fsync=false")] == ["linking"]
