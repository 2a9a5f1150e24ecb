"""Beyond loopback a port needs a token, and a port that has one serves nobody else."""

import subprocess

import pytest
from processes import Cluster, Process
from pyarrow import flight

import siltstone
from store_servers import free_port
from support import refused, rows

VARIABLE, TOKEN = "SILTSTONE_CLUSTER_TOKEN", "the-token-of-this-test"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("guarded"), token=TOKEN) as running:
        yield running


@pytest.mark.parametrize("token", ["", "too-short"])
@pytest.mark.parametrize("role", ["scheduler", "executor"])
def test_no_process_starts_beyond_loopback_without_one(role, token, monkeypatch):
    monkeypatch.setenv(VARIABLE, token)
    # An address for documentation: no machine has it, so nothing could listen even if the check were gone.
    command = ["siltstone-cluster", role, "--bind", "203.0.113.1"]
    command += ["--scheduler", f"127.0.0.1:{free_port()}"] * (role == "executor")
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert f"[{VARIABLE}]" in done.stderr


def test_with_the_token_rows_are_written_shuffled_and_fetched(guarded, warehouse, monkeypatch):
    monkeypatch.setenv(VARIABLE, TOKEN)
    session = siltstone.Session(warehouse, {"siltstone.clusterPartitions": 4}, cluster=guarded.address)
    session.sql("CREATE TABLE t AS SELECT id, id % 1000 AS k FROM range(600000)")
    assert rows(session.sql("SELECT count(*), sum(n) FROM (SELECT count(*) n FROM t GROUP BY k)")) == [(1000, 600_000)]
    assert len(session.table("t").toArrow()) == 600_000
    assert not any(TOKEN in process.log() for process in [guarded.scheduler, *guarded.executors])


@pytest.mark.parametrize("token", ["", TOKEN[:-1], TOKEN + "x", TOKEN.upper()])
def test_the_scheduler_refuses_another_client(token, guarded, session, warehouse, monkeypatch):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    monkeypatch.setenv(VARIABLE, token)
    with refused("SILTSTONE_CLUSTER_TOKEN", "missing or wrong"):
        siltstone.Session(warehouse, cluster=guarded.address).sql("INSERT INTO t VALUES (2)")
    assert rows(session.table("t")) == [(1,)]


def test_the_scheduler_refuses_another_executor(guarded, tmp_path):
    ports = ["--port", free_port(), "--task-port", free_port()]
    stranger = Process(tmp_path / "log", ["executor", "--scheduler", guarded.address, *ports])
    try:
        assert stranger.process.wait(60) == 1
    finally:
        stranger.kill()
    assert "missing or wrong" in stranger.log()


def test_an_executor_gives_no_rows_without_it(guarded):
    client = flight.connect(f"grpc://127.0.0.1:{guarded.executors[0].port}")
    with client, pytest.raises(flight.FlightUnauthenticatedError):
        client.do_get(flight.Ticket(b""))
