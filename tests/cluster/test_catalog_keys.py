"""Tables of a Unity Catalog in a bucket that only its keys open. Each executor asks for those itself."""

import json
import re
import shutil
import subprocess
import time
import uuid
from contextlib import contextmanager

import pytest
from processes import Cluster, tapped

import siltstone
from support import refused, rows
from unity_client import failure

pytestmark = [
    pytest.mark.skipif(not shutil.which("minio"), reason="moto checks no keys"),
    pytest.mark.filterwarnings("error::siltstone.SiltstoneWarning"),
]
LAKE, ENDPOINT, OWN_TOKEN = "spark.sql.catalog.lake", "spark.hadoop.fs.s3a.endpoint", "the-executors-token"


@pytest.fixture
def unity(unity_on_s3):
    return unity_on_s3


@pytest.fixture
def start(unity, tmp_path):
    """Starts a cluster whose executors have these settings, and else the catalog's with a token of their own."""

    @contextmanager
    def started(conf=None, executors=1):
        conf = unity.conf | {f"{LAKE}.token": OWN_TOKEN} if conf is None else conf
        (tmp_path / "conf").write_text("# Theirs\n\n" + "".join(f"{key}  {value}\n" for key, value in conf.items()))
        with Cluster(tmp_path, executors, arguments=["--properties-file", tmp_path / "conf"]) as cluster:
            yield cluster

    return started


def session_on(address, unity, conf=None):
    own = {"spark.sql.defaultCatalog": "lake", "siltstone.clusterPartitions": 4}
    return siltstone.Session(conf=unity.conf | own | (conf or {}), cluster=address)


def is_executors(request):
    return request.headers.get("authorization") == f"Bearer {OWN_TOKEN}"


def test_every_change_works_and_no_secret_travels(unity, start):
    outside = f"s3://lake/{uuid.uuid4()}"
    with start(executors=2) as cluster, tapped(cluster.port) as (address, sent):
        session = session_on(address, unity)
        for statement in [
            "CREATE TABLE a AS SELECT id, 0 AS n FROM range(200000)",
            f"CREATE TABLE b LOCATION '{outside}' AS SELECT id, 1 AS n FROM a WHERE id >= 1000",
            "INSERT INTO b VALUES (-1, 5)",
            "MERGE INTO a USING b ON a.id = b.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
            "DELETE FROM a WHERE id BETWEEN 0 AND 9",
            "UPDATE b SET n = 2 WHERE id = 1000",
            "OPTIMIZE b",
        ]:
            session.sql(statement)
        unity.session().sql(f"CREATE TABLE c USING parquet LOCATION '{outside}-plain' AS SELECT 7L AS id, 7 AS n")
        totals = " UNION ALL ".join(f"SELECT count(*), sum(n) FROM {table}" for table in "abc")
        expected = [(1, 7), (199_001, 199_006), (199_991, 199_005)]
        assert rows(session.sql(totals)) == rows(unity.session().sql(totals)) == expected
    logs = "".join(process.log() for process in [cluster.scheduler, *cluster.executors])
    assert "files of s3://lake" in logs and b"s3://lake/" in sent
    assert all("credentials" in it.path or "lake.default.c" in it.path for it in filter(is_executors, unity.requests))

    signed = [request.headers for request in unity.bucket.requests]
    keys = {re.search("Credential=([^/]+)/", headers["authorization"])[1] for headers in signed}
    for secret in {unity.TOKEN, OWN_TOKEN, *keys, *(headers["x-amz-security-token"] for headers in signed)}:
        assert secret.encode() not in sent and secret not in logs
    assert unity.uri.encode() not in sent and unity.conf[ENDPOINT].encode() not in sent


def test_an_executor_has_its_own_privileges_and_asks_for_no_more_than_it_needs(unity, start):
    unity.session().sql("CREATE TABLE t AS SELECT 1 AS id")
    unity.fault = lambda it: failure(403, f"not {OWN_TOKEN}") if is_executors(it) and "WRITE" in it.path else None
    with start() as cluster:
        session = session_on(cluster.address, unity)
        assert rows(session.table("t")) == rows(session.table("t")) == [(1,)]
        assert [it.path.rpartition("?")[2] for it in filter(is_executors, unity.requests)] == ["operation=READ"]
        with refused("SILTSTONE_CATALOG_ACCESS_DENIED", r"on an executor.* catalog lake .* 403: not \*\*\*"):
            session.sql("INSERT INTO t VALUES (2)")
    assert unity.load("t")["latest-table-version"] == 0


def test_an_executor_renews_its_keys_in_the_middle_of_a_task(unity, start):
    unity.session().sql("CREATE TABLE t AS SELECT 1 AS id")
    own = []

    def shorten(request):
        if is_executors(request):
            answer = json.loads(request.forward()[1])
            (keys,) = answer["storage-credentials"]
            keys["expiration-time-ms"] = int(time.time() * 1000)
            own.append(keys["config"]["s3.access-key-id"])
            return 200, json.dumps(answer).encode()

    unity.fault = shorten
    with start() as cluster:
        session_on(cluster.address, unity).sql("INSERT INTO t SELECT id + 1 FROM t")
        session_on(cluster.address, unity, {"spark.sql.files.maxRecordsPerFile": 1}).sql("INSERT INTO t TABLE t")
    puts = [it.headers["authorization"] for it in unity.bucket.requests if it.method == "PUT"]
    assert [sum(key in put for put in puts) for key in own if any(key in put for put in puts)] == [1, 1, 1]
    assert rows(unity.session().table("t")) == [(1,), (1,), (2,), (2,)]


def test_an_executor_without_the_catalog_names_the_setting_and_uses_no_other(unity, start):
    unity.session().sql("CREATE TABLE t AS SELECT 1 AS id")
    other = {key.replace("lake", "pond"): value for key, value in (unity.conf | {f"{LAKE}.token": OWN_TOKEN}).items()}
    with start(other) as cluster:
        for statement in ("SELECT * FROM t", "INSERT INTO t VALUES (2)"):
            with refused("SILTSTONE_NO_CREDENTIALS", f"(?s)on an executor.*{LAKE}.uri is missing.*--conf"):
                session_on(cluster.address, unity).sql(statement).collect()
    assert not any(map(is_executors, unity.requests))


def test_an_executors_token_goes_only_to_its_own_address_of_the_catalog(unity, start):
    unity.session().sql("CREATE TABLE t AS SELECT 1 AS id")
    with start(unity.conf | {f"{LAKE}.token": OWN_TOKEN, f"{LAKE}.uri": f"http://127.0.0.1:{unity.store.port}"}) as it:
        assert rows(session_on(it.address, unity).table("t")) == [(1,)]
    assert not any(map(is_executors, unity.requests))


def test_an_executors_keys_go_only_to_the_bucket_that_its_catalog_names(unity, start):
    unity.session().sql("CREATE TABLE t AS SELECT 1 AS id")
    unity.fault = lambda it: is_executors(it) and (200, it.forward()[1].replace(b"s3://lake", b"s3://pond"))
    with start() as cluster, refused("SILTSTONE_NO_CREDENTIALS", "not for s3://lake"):
        session_on(cluster.address, unity).table("t").collect()


def test_an_executor_has_hadoop_settings_of_its_own(s3, tmp_path):
    conf = {ENDPOINT: s3.endpoint, "fs.s3a.access.key": s3.KEY, "fs.s3a.secret.key": s3.SECRET}
    arguments = [part for key, value in conf.items() for part in ("--conf", f"{key}={value}")]
    with Cluster(tmp_path, 1, arguments=arguments) as cluster:
        session = siltstone.Session(f"s3://lake/{uuid.uuid4()}", conf, cluster=cluster.address)
        session.sql("CREATE TABLE t AS SELECT 1 AS id")
        session.conf.set("spark.hadoop.fs.s3a.encryption.algorithm", "AES256")
        with refused("SILTSTONE_STORAGE_OPTIONS", "on an executor.* encrypted by AES256"):
            session.sql("INSERT INTO t VALUES (2)")
        assert rows(session.table("t")) == [(1,)]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (f"{LAKE}.uri = http://127.0.0.1\nhid.den==", "line 2 of conf is no setting"),
        (f"{LAKE}.token=hid.den", f"{LAKE}.uri is missing"),
        (f"{LAKE}.uri=http://127.0.0.1\n{LAKE}.tokn=hid.den", "did you mean token"),
        (None, "cannot read conf"),
    ],
)
def test_an_executor_with_wrong_settings_does_not_start(lines, words, cluster, tmp_path):
    if lines:
        (tmp_path / "conf").write_text(lines)
    command = ["siltstone-cluster", "executor", "--scheduler", cluster.address, "--properties-file", "conf"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and words in done.stderr and "hid.den" not in done.stderr
