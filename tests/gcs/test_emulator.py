"""Tables in fake-gcs-server. It takes no upload by the XML API, so they are written on disk and only read there."""

import socket
import subprocess
import time
from contextlib import contextmanager

import siltstone
from store_servers import free_port
from support import rows


@contextmanager
def emulator(folder):
    """Serves each folder in this one as a bucket."""
    port = free_port()
    address = ["-scheme", "http", "-host", "127.0.0.1", "-port", str(port), "-public-host", f"127.0.0.1:{port}"]
    command = ["fake-gcs-server", *address, "-backend", "memory", "-data", folder]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert process.poll() is None
                time.sleep(0.1)
            yield f"127.0.0.1:{port}"
        finally:
            process.kill()


def test_a_warehouse_is_read_and_registered(tmp_path, monkeypatch):
    writer = siltstone.Session(tmp_path / "buckets/lake/warehouse")
    writer.sql("""CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES ('delta.enableDeletionVectors' = true,
        'delta.checkpointInterval' = 2) AS SELECT id, concat('a b', id % 2) AS p FROM range(100000)""")
    for most in (1000, 100, 3):
        writer.sql(f"DELETE FROM t WHERE id >= {most}")
    writer.sql("CREATE TABLE plain USING parquet AS SELECT 1 AS a")
    with emulator(tmp_path / "buckets") as host:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", host)
        session = siltstone.Session("gs://lake/warehouse")
        assert rows(session.table("t")) == [(0, "a b0"), (1, "a b1"), (2, "a b0")]
        assert rows(session.sql("SELECT count(*) FROM t VERSION AS OF 1")) == [(1000,)]
        assert session.doctor("t")["damage"] == []

        local = siltstone.Session(tmp_path / "own")
        assert [found["status"] for found in local.register("gs://lake/warehouse", apply=True)] == ["registered"] * 2
        assert rows(local.table("plain")) == [(1,)]
