"""The server as a gRPC peer: tokens, limits, repeated and lost requests, interrupts, and clients that vanish."""

import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path

import grpc
import pyarrow as pa
import pytest
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.connect import proto
from pyspark.sql.connect.proto import base_pb2_grpc

from servers import Server

ENDLESS = "SELECT count(*) FROM range(1000000000000000) WHERE id % 7 = 9"
CONNECT = """
import os, sys, time
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
"""


class Raw:
    """A client without PySpark's retries."""

    def __init__(self, server):
        self.host, token = server.address.removeprefix("sc://").split("/;token=")
        self.channel = grpc.insecure_channel(self.host, options=[("grpc.max_receive_message_length", -1)])
        self.stub = base_pb2_grpc.SparkConnectServiceStub(self.channel)
        self.metadata = [("authorization", f"Bearer {token}")]
        self.session_id = str(uuid.uuid4())

    def request(self, text, as_command=False):
        relation = proto.Relation(sql=proto.SQL(query=text))
        command = proto.Command(sql_command=proto.SqlCommand(input=relation))
        request = proto.ExecutePlanRequest(
            session_id=self.session_id,
            operation_id=str(uuid.uuid4()),
            plan=proto.Plan(command=command) if as_command else proto.Plan(root=relation),
        )
        request.request_options.add().reattach_options.reattachable = True
        return request

    def execute(self, request):
        return self.stub.ExecutePlan(request, metadata=self.metadata)

    def reattach(self, request, after=None):
        again = proto.ReattachExecuteRequest(
            session_id=self.session_id, operation_id=request.operation_id, last_response_id=after
        )
        return self.stub.ReattachExecute(again, metadata=self.metadata)

    def release(self, request):
        done = proto.ReleaseExecuteRequest(session_id=self.session_id, operation_id=request.operation_id)
        done.release_all.SetInParent()
        self.stub.ReleaseExecute(done, metadata=self.metadata)

    def operations(self):
        request = proto.GetStatusRequest(session_id=self.session_id)
        request.operation_status.SetInParent()
        return self.stub.GetStatus(request, metadata=self.metadata).operation_statuses


def refusal(responses):
    with pytest.raises(grpc.RpcError) as raised:
        list(responses)
    return raised.value


def ids_in(responses):
    batches = [response.arrow_batch.data for response in responses if response.HasField("arrow_batch")]
    return pa.concat_tables(pa.ipc.open_stream(data).read_all() for data in batches)["id"]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.mark.parametrize("header", [[], [("authorization", "Bearer wrong")], [("authorization", "Bearer ")]])
def test_a_call_without_the_token_is_refused(server, header):
    raw = Raw(server)
    error = refusal(raw.stub.ExecutePlan(raw.request("SELECT 1"), metadata=header))
    assert error.code() == grpc.StatusCode.UNAUTHENTICATED


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--host", "0.0.0.0"], "without TLS"), (["--token", "a;b"], "letters, digits"), (["--token", ""], "letters")],
)
def test_an_unsafe_server_does_not_start(tmp_path, flags, cause):
    done = subprocess.run(["siltstone", "serve", "--port", "0", *flags], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr


def test_tls(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    with Server(tmp_path, "--tls-cert", str(certificate), "--tls-key", str(key)) as server:
        job = tmp_path / "job.py"
        job.write_text(CONNECT + "print(spark.range(3).count())")
        environment = os.environ | {"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH": str(certificate)}
        done = subprocess.run([sys.executable, job, server.address], env=environment, capture_output=True)
        assert ";use_ssl=true;" in server.address
        assert done.stdout == b"3\n", done.stderr.decode()


def test_a_repeated_write_runs_once(server, spark):
    spark.sql("CREATE TABLE t (id INT) USING delta")
    raw = Raw(server)
    request = raw.request("INSERT INTO t VALUES (1)", as_command=True)
    first, second = list(raw.execute(request)), list(raw.execute(request))
    assert first == second
    raw.release(request)
    assert "OPERATION_ALREADY_EXISTS" in refusal(raw.execute(request)).details()
    # The client would answer OPERATION_NOT_FOUND by sending the write again.
    assert "OPERATION_ABANDONED" in refusal(raw.reattach(request)).details()
    assert spark.table("t").count() == 1


def test_a_request_for_an_earlier_server_is_not_run(server):
    raw = Raw(server)
    request = raw.request("SELECT 1")
    request.client_observed_server_side_session_id = str(uuid.uuid4())
    assert "SESSION_CHANGED" in refusal(raw.execute(request)).details()


def test_a_result_goes_on_where_the_connection_broke(server):
    raw = Raw(server)
    request = raw.request("SELECT id FROM range(3000000)")
    stream = raw.execute(request)
    received = [next(stream) for _ in range(3)]
    stream.cancel()
    received += raw.reattach(request, received[-1].response_id)
    assert ids_in(received).combine_chunks().equals(pa.array(range(3_000_000)))
    assert received[-1].HasField("result_complete")


def test_work_waits_for_a_slow_client_and_ends_with_one_that_is_gone(tmp_path):
    with Server(tmp_path, "--conf", "spark.connect.execute.manager.detachedTimeout=100ms") as server:
        raw = Raw(server)
        request = raw.request("SELECT id FROM range(1000000000000000)")
        stream = raw.execute(request)
        assert len(ids_in([next(stream)])) > 0
        assert len(raw.operations()) == 1
        stream.cancel()
        eventually(lambda: not raw.operations())
        assert "OPERATION_ABANDONED" in refusal(raw.reattach(request)).details()


def test_an_idle_session_ends_with_its_files(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with Server(tmp_path, "--conf", "spark.connect.session.manager.defaultSessionTimeout=3s") as server:
        spark = server.connect()
        spark.createDataFrame(pa.table({"id": range(1_000_000)}))
        assert list(scratch.iterdir())
        eventually(lambda: not list(scratch.iterdir()))
        with pytest.raises(PySparkException, match="SESSION_CLOSED"):
            spark.range(1).collect()
        spark.stop()


def test_an_interrupt_stops_only_what_it_names(spark):
    failures = []

    def run(tag):
        spark.addTag(tag)
        with pytest.raises(PySparkException) as raised:
            spark.sql(ENDLESS).collect()
        failures.append((tag, raised.value.getCondition()))

    threads = {tag: threading.Thread(target=run, args=[tag]) for tag in "ab"}
    for thread in threads.values():
        thread.start()
    eventually(lambda: spark.interruptTag("a"))
    threads["a"].join()
    assert failures == [("a", "OPERATION_CANCELED")]
    eventually(spark.interruptAll)
    threads["b"].join()
    assert failures[1:] == [("b", "OPERATION_CANCELED")]


def test_a_killed_client_leaves_no_worker_and_no_commit(tmp_path):
    hanging_write = """
marker, table = sys.argv[2:]
def hang(value):
    with open(marker + ".new", "w") as file:
        file.write(str(os.getpid()))
    os.rename(marker + ".new", marker)
    time.sleep(1000)
spark.range(1).select(F.udf(hang)("id").alias("v")).write.format("delta").save(table)
"""
    job, marker, table = tmp_path / "job.py", tmp_path / "worker", tmp_path / "table"
    job.write_text(CONNECT + hanging_write)
    with Server(tmp_path, "--conf", "spark.connect.execute.manager.detachedTimeout=100ms") as server:
        with subprocess.Popen([sys.executable, job, server.address, marker, table]) as client:
            eventually(lambda: marker.exists() or client.poll() is not None)
            client.send_signal(signal.SIGKILL)
        eventually(lambda: not is_running(int(marker.read_text())))
        assert not list(Path(table).rglob("*.json"))


def test_a_long_chain_runs_and_an_endless_one_is_refused(server, spark):
    rows = spark.range(1)
    for _ in range(300):
        rows = rows.withColumn("id", F.col("id") + 1)
    assert rows.first().id == 300

    def wrapped(field, inner):
        length, prefix = len(inner), b""
        while length > 127:
            prefix, length = prefix + bytes([length & 127 | 128]), length >> 7
        return bytes([field << 3 | 2]) + prefix + bytes([length]) + inner

    plan = b""
    for _ in range(20_000):
        plan = wrapped(4, wrapped(1, plan))
    raw = Raw(server)
    call = raw.channel.unary_stream("/spark.connect.SparkConnectService/ExecutePlan")
    assert "levels deep" in refusal(call(wrapped(3, wrapped(1, plan)), metadata=raw.metadata)).details()
    assert refusal(call(wrapped(1, bytes(129 << 20)), metadata=raw.metadata)).code() == grpc.StatusCode.OUT_OF_RANGE
    assert spark.range(2).count() == 2


def test_an_artifact_stays_in_its_folder(server):
    raw = Raw(server)
    for name in ["../outside.py", "pyfiles/../../outside.py", "/outside.py"]:
        request = proto.AddArtifactsRequest(session_id=raw.session_id)
        request.batch.artifacts.add(name=name).data.SetInParent()
        with pytest.raises(grpc.RpcError, match="does not support the artifact"):
            raw.stub.AddArtifacts(iter([request]), metadata=raw.metadata)


def test_sessions_have_their_own_settings_and_views(server, spark):
    other = server.connect()
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    spark.range(1).createOrReplaceTempView("v")
    assert other.conf.get("spark.sql.session.timeZone") == "UTC"
    with pytest.raises(PySparkException, match="TABLE_OR_VIEW_NOT_FOUND"):
        other.table("v").collect()
    assert spark.cloneSession().table("v").count() == 1
    spark.sql("RESET")
    assert spark.conf.get("spark.sql.sources.default") == "parquet"
    other.stop()


@pytest.mark.filterwarnings("ignore:.*caseSensitive")
def test_a_setting_that_the_builder_could_not_set_stops_the_job(server):
    spark = SparkSession.builder.remote(server.address).config("spark.sql.caseSensitive", "true").create()
    with pytest.raises(PySparkException, match="spark.sql.caseSensitive"):
        spark.range(1).collect()
    spark.conf.unset("spark.sql.caseSensitive")
    assert spark.range(1).count() == 1
    spark.stop()


def test_a_long_error_arrives_whole(spark):
    with pytest.raises(PySparkException, match="é" * 5000) as raised:
        spark.range(1).select(F.raise_error(F.lit("é" * 5000))).collect()
    assert raised.value.getCondition() == "USER_RAISED_EXCEPTION"


@pytest.mark.parametrize(
    "join",
    ["CROSS JOIN t b", "JOIN t b ON a.id + b.id = -1", "JOIN t b ON a.id % 1 = b.id % 1 AND a.id + b.id < 0"],
)
def test_an_interrupt_reaches_into_a_join(server, spark, join):
    spark.range(1_000_000).write.format("delta").saveAsTable("t")
    raw = Raw(server)
    # Ending a session waits until its work has stopped.
    stream = raw.execute(raw.request(f"SELECT sum(a.id - b.id) FROM t a {join}"))
    eventually(raw.operations)
    time.sleep(1)
    raw.stub.ReleaseSession(proto.ReleaseSessionRequest(session_id=raw.session_id), metadata=raw.metadata, timeout=60)
    assert "OPERATION_CANCELED" in refusal(stream).details()
