"""Executors and schedulers that die, and statements that fail or are stopped, leave a table whole."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from processes import Cluster, wait_for

import siltstone
from store_servers import free_port
from support import read_with_deltalake, refused, rows

COUNT = 360_000
COPY = "INSERT INTO target SELECT id, sha2(text, 256) FROM source"
SHUFFLE = "INSERT INTO target SELECT id, sha2(max(text), 256) FROM source GROUP BY id"
TWO_SHUFFLES = """INSERT INTO target SELECT id, text
    FROM (SELECT id, sha2(max(text), 256) AS text FROM source GROUP BY id)
    JOIN (SELECT max(text) AS most, -id AS negative FROM source GROUP BY id) ON -negative * 2 = id * 2"""
# The new rows of a smaller source would all be written by one task.
MERGE = """MERGE INTO target t USING (SELECT id, repeat(text, 16) AS text FROM source) s ON t.id = s.id
    WHEN NOT MATCHED THEN INSERT (id, text) VALUES (s.id, sha2(s.text, 256))"""
SMALL_FILES = {"spark.sql.files.maxRecordsPerFile": 10_000, "siltstone.clusterPartitions": 6}
SMALL_FILES_FLAGS = [part for key, value in SMALL_FILES.items() for part in ("--conf", f"{key}={value}")]


@pytest.fixture(autouse=True)
def _tables(session):
    source = session.sql(f"SELECT id, md5(CAST(id AS STRING)) AS text FROM range({COUNT})")
    source.write.option("maxRecordsPerFile", 30_000).saveAsTable("source")
    session.sql("CREATE TABLE target (id BIGINT, text STRING)")


def data_files(warehouse, table="target"):
    return {path.name for path in (warehouse / table).glob("*") if path.is_file()}


def vacuum(session):
    session.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", "false")
    session.sql("VACUUM target RETAIN 0 HOURS")


@pytest.mark.parametrize(
    ("statement", "sign"),
    [(COPY, "wrote"), (SHUFFLE, "wrote"), (MERGE, "wrote"), (TWO_SHUFFLES, r"Finished task .*/2\.0/")],
    ids=["copy", "shuffle", "merge", "between shuffles"],
)
def test_executor_killed_in_the_middle_of_a_write(statement, sign, session, warehouse, tmp_path):
    with ThreadPoolExecutor(1) as background, Cluster(tmp_path, timeout=5) as cluster:
        running = background.submit(siltstone.Session(warehouse, SMALL_FILES, cluster=cluster.address).sql, statement)
        victim = cluster.executors[0]
        wait_for(lambda: re.search(sign, victim.log()) or running.done(), "the first finished task")
        assert not running.done()
        victim.kill()
        running.result(timeout=120)

    assert len(session.sql("DESCRIBE HISTORY target").collect()) == 2
    live = session.sql("DESCRIBE DETAIL target").collect()[0]["numFiles"]
    assert len(data_files(warehouse)) > live or sign != "wrote"
    vacuum(session)
    assert len(data_files(warehouse)) == live
    assert sorted(read_with_deltalake(warehouse / "target")["id"].to_pylist()) == list(range(COUNT))


def test_executor_killed_before_its_finished_work_is_fetched(cli, session, warehouse, tmp_path):
    def finished_tasks():
        return sum(executor.log().count("Finished task") for executor in cluster.executors)

    with (
        Cluster(tmp_path, timeout=5) as cluster,
        cli.start("sql", COPY, "--cluster", cluster.address, *SMALL_FILES_FLAGS) as command,
    ):
        wait_for(lambda: data_files(warehouse), "the first file")
        command.send_signal(signal.SIGSTOP)
        try:
            wait_for(lambda: finished_tasks() == 6, "the end of the job")
            # By the end of another job, the scheduler has heard of this one's.
            cli.json("sql", "SELECT max(id) FROM source", "--cluster", cluster.address)
            cluster.executors[0].kill()
        finally:
            command.send_signal(signal.SIGCONT)
        assert command.wait(120) == 0

    assert len(session.sql("DESCRIBE HISTORY target").collect()) == 2
    vacuum(session)
    assert len(data_files(warehouse)) == session.sql("DESCRIBE DETAIL target").collect()[0]["numFiles"]
    assert sorted(read_with_deltalake(warehouse / "target")["id"].to_pylist()) == list(range(COUNT))


@pytest.mark.parametrize("lost", ["executors", "scheduler"])
def test_cluster_lost_in_the_middle_of_a_write(lost, session, warehouse, tmp_path):
    with ThreadPoolExecutor(1) as background, Cluster(tmp_path, timeout=5) as cluster:
        running = background.submit(siltstone.Session(warehouse, SMALL_FILES, cluster=cluster.address).sql, COPY)
        wait_for(lambda: data_files(warehouse), "the first file")
        for process in cluster.executors if lost == "executors" else [cluster.scheduler]:
            process.kill()
        with refused("SILTSTONE_CLUSTER_FAILED"):
            running.result(timeout=120)

    assert len(session.sql("DESCRIBE HISTORY target").collect()) == 1
    vacuum(session)
    assert data_files(warehouse) == set()


def test_a_bad_row_in_the_last_task_leaves_nothing(remote, session, warehouse):
    statement = "CREATE TABLE made AS SELECT id, text, 1 / (id - {}) AS part FROM source"
    with refused("DIVIDE_BY_ZERO"):
        remote.sql(statement.format(COUNT - 1))
    wait_for(lambda: not data_files(warehouse, "made"), "the other tasks' files to go")
    remote.sql(statement.format(COUNT))
    assert session.table("made").count() == COUNT


def test_failed_jobs_give_their_cores_back(warehouse, tmp_path):
    with ThreadPoolExecutor(1) as background, Cluster(tmp_path) as cluster:
        remote = siltstone.Session(warehouse, cluster=cluster.address)
        for _ in range(3):
            # The first task fails at once, while the other executor is at work.
            with refused("DIVIDE_BY_ZERO"):
                background.submit(remote.sql, f"{COPY} WHERE 1 / id > 0").result(timeout=120)
        background.submit(remote.sql, COPY).result(timeout=120)
        assert all("wrote" in executor.log() for executor in cluster.executors)


def test_an_error_keeps_its_values_and_its_help(remote, session):
    session.sql("ALTER TABLE target ADD CONSTRAINT c CHECK (id <> 77)")
    errors = []
    for engine in (session, remote):
        with refused("DELTA_VIOLATE_CONSTRAINT_WITH_VALUES", "id : 77") as caught:
            engine.sql("INSERT INTO target SELECT * FROM source")
        errors.append((type(caught.value), str(caught.value)))
    assert errors[0] == errors[1]


def test_interrupt_commits_nothing_and_cancels_the_job(cli, session, warehouse, tmp_path):
    with Cluster(tmp_path, executors=1) as cluster:
        with cli.start("sql", COPY, "--cluster", cluster.address, *SMALL_FILES_FLAGS) as command:
            wait_for(lambda: data_files(warehouse), "the first file")
            command.send_signal(signal.SIGINT)
            assert command.wait(60) == 130
        # The one executor would first finish all six tasks of a job that was still running.
        assert cli.json("sql", "SELECT max(id) AS last FROM source", "--cluster", cluster.address) == [
            {"last": COUNT - 1}
        ]
        assert cluster.executors[0].log().count("wrote") < 3
    assert rows(session.table("target")) == []


def test_no_scheduler(warehouse):
    address = f"127.0.0.1:{free_port()}"
    with refused("SILTSTONE_CLUSTER_UNREACHABLE", address):
        siltstone.Session(warehouse, cluster=address).sql(COPY)


def test_no_executor(warehouse, tmp_path):
    with Cluster(tmp_path, executors=0) as cluster, refused("SILTSTONE_CLUSTER_UNREACHABLE", "no executor"):
        siltstone.Session(warehouse, cluster=cluster.address).sql(COPY)


@pytest.mark.parametrize(
    "address", ["", "host:port", "user:hidden@127.0.0.1:1", "https://127.0.0.1:1", "127.0.0.1:1/x"]
)
def test_wrong_address(address):
    with refused("SILTSTONE_INVALID_CLUSTER_ADDRESS") as caught:
        siltstone.Session(cluster=address)
    assert "hidden" not in str(caught.value)
