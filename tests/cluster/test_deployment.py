"""Where the processes listen, whose credentials they use, and what stays on the client."""

import subprocess
import uuid
from contextlib import suppress
from pathlib import Path

import pytest
from processes import Cluster, tapped

import siltstone
from store_servers import S3Server
from support import refused, rows


def bucket_session(server, address):
    options = {name.lower(): value for name, value in server.environment.items()}
    conf = {"fs.s3a.access.key": server.KEY, "fs.s3a.secret.key": server.SECRET}
    return siltstone.Session(f"s3://{server.BUCKET}/{uuid.uuid4()}", conf, options, cluster=address)


def test_bucket_with_each_executors_own_credentials(s3, tmp_path):
    with Cluster(tmp_path, environment=s3.environment) as cluster, tapped(cluster.port) as (address, sent):
        session = bucket_session(s3, address)
        session.sql(
            "CREATE TABLE t TBLPROPERTIES ('delta.enableDeletionVectors' = true) AS SELECT id FROM range(400000)"
        )
        session.sql("DELETE FROM t WHERE id % 2 = 1")
        session.sql("MERGE INTO t USING range(400000) s ON t.id = s.id WHEN NOT MATCHED AND s.id < 9 THEN INSERT *")
        assert rows(session.sql("SELECT count(*) FROM t")) == [(200_004,)]
    assert f"s3://{s3.BUCKET}/".encode() in sent
    logs = "".join(process.log() for process in [cluster.scheduler, *cluster.executors])
    for secret in (s3.KEY, s3.SECRET):
        assert secret.encode() not in sent
        assert secret not in logs


def test_the_clients_credentials_do_not_help_an_executor(s3, tmp_path):
    with Cluster(tmp_path, 1, s3.environment | {"AWS_SECRET_ACCESS_KEY": "another-secret"}) as cluster:
        session = bucket_session(s3, cluster.address)
        session.sql("CREATE TABLE t (id INT)")
        with refused("SILTSTONE_STORAGE_FAILED"):
            session.sql("INSERT INTO t VALUES (1)")


def test_executor_that_sees_other_storage_commits_nothing(s3, tmp_path):
    (tmp_path / "other").mkdir()
    with S3Server(tmp_path / "other") as other, Cluster(tmp_path, 1, other.environment) as cluster:
        session = bucket_session(s3, cluster.address)
        session.sql("CREATE TABLE t (id INT)")
        with refused("SILTSTONE_CLUSTER_STORAGE_NOT_SHARED"):
            session.sql("INSERT INTO t VALUES (1)")
        assert len(session.sql("DESCRIBE HISTORY t").collect()) == 1


def test_only_loopback_is_listened_on(cluster):
    """Linux lists each process's sockets."""
    for server, count in [(cluster.scheduler, 1), *((executor, 2) for executor in cluster.executors)]:
        folder = Path(f"/proc/{server.process.pid}")
        own = set()
        for link in (folder / "fd").iterdir():
            with suppress(FileNotFoundError):
                own.add(link.readlink().name)
        lines = [line.split() for name in ("tcp", "tcp6") for line in (folder / "net" / name).read_text().splitlines()]
        listening = [line[1].split(":")[0] for line in lines if line[3] == "0A" and f"socket:[{line[9]}]" in own]
        assert listening == ["0100007F"] * count


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York"])
def test_executors_use_the_clients_time_zone(zone, warehouse, tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", zone)
    with Cluster(tmp_path, 1, {"TZ": "Pacific/Honolulu"}) as cluster:
        session = siltstone.Session(warehouse, cluster=cluster.address)
        session.sql("CREATE TABLE t (at TIMESTAMP, h INT GENERATED ALWAYS AS (hour(at))) PARTITIONED BY (h)")
        session.sql("INSERT INTO t (at) VALUES (TIMESTAMP '2024-01-01 22:00:00')")
        found = rows(session.sql("SELECT h, hour(at), CAST(at AS STRING) FROM t"))
    assert found == [(22, 22, "2024-01-01 22:00:00")]
    assert "wrote 1 rows" in cluster.executors[0].log()


def test_a_taken_port_is_an_error(cluster):
    done = subprocess.run(
        ["siltstone-cluster", "scheduler", "--port", str(cluster.port)], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "--port is free" in done.stderr


@pytest.mark.parametrize(
    ("statement", "note", "expected"),
    [
        ("SELECT _c0 FROM csv.`in.csv`", "reading CSV and JSON files", [("7",), ("id",)]),
        ("SELECT id FROM table_changes('t', 0)", "reading the change data feed", [(1,), (2,)]),
        ("SELECT monotonically_increasing_id() FROM t", "numbered by one process", [(0,), (1,)]),
        ("SELECT count(*) FROM t WHERE rand(1) < 2", "numbered by one process", [(2,)]),
        ("SELECT max(id) FROM range(5000000)", "more of this process's rows", [(4_999_999,)]),
        (
            f"{'SELECT max(id) + 0 * count(*) AS id FROM (' * 40}TABLE t{') GROUP BY id' * 40}",
            "nests too deeply",
            [(1,), (2,)],
        ),
        (
            "WITH RECURSIVE r AS (TABLE t UNION ALL SELECT 2 FROM r WHERE id < 2) TABLE r",
            "the recursive part",
            [(1,), (2,), (2,)],
        ),
        ("COPY INTO t FROM 'in.csv' FILEFORMAT = CSV", "loading files", None),
        ("CREATE TABLE p USING parquet AS SELECT * FROM t", "writing a folder of Parquet files", None),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_runs_locally_says_so(statement, note, expected, remote, session, tmp_path):
    session.sql("CREATE TABLE t TBLPROPERTIES ('delta.enableChangeDataFeed' = true) AS SELECT id FROM range(1, 3)")
    (tmp_path / "in.csv").write_text("id\n7\n")
    with pytest.warns(siltstone.SiltstoneWarning, match=f"{note}.* runs on this machine, not on the cluster"):
        result = rows(remote.sql(statement))
    assert expected in (None, result)


def test_command_line(cli, cluster):
    script = "CREATE TABLE t AS SELECT id FROM range(5); UPDATE t SET id = 9 WHERE id = 0"
    assert "runs on this machine" not in cli("sql", script, "--cluster", cluster.address).stderr
    assert cli.json("sql", "SELECT sum(id) AS total FROM t", "--cluster", cluster.address) == [{"total": 19}]
    assert any(f"files of {cli.folder}/spark-warehouse/t" in executor.log() for executor in cluster.executors)
