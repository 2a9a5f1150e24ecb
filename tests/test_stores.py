"""Tables, sources and the warehouse in buckets, and the credentials that lead there."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import siltstone
from support import refused, rows

WRONG_SECRET = base64.b64encode(b"a-wrong-secret!").decode()


@pytest.fixture
def doorman():
    """A server on loopback that refuses every request, and keeps its path."""

    class Refuse(BaseHTTPRequestHandler):
        def refuse(self):
            server.paths.append(self.path)
            self.send_error(403)

        do_GET = do_HEAD = do_PUT = do_POST = refuse

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Refuse) as server:
        server.paths, server.address = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_the_life_of_a_table(lake):
    session = siltstone.Session(lake, {"spark.databricks.delta.retentionDurationCheck.enabled": False})
    parts = ["a b", "50%", "x/y=z", "é+#?", None]
    session.sql("""CREATE TABLE t (id BIGINT, p STRING) PARTITIONED BY (p) TBLPROPERTIES (
        'delta.enableDeletionVectors' = true, 'delta.enableChangeDataFeed' = true, 'delta.checkpointInterval' = 3)""")
    for number, part in enumerate(parts):
        session.sql("INSERT INTO t VALUES (:id, :p), (:id + 10, :p)", {"id": number, "p": part})
    session.sql("DELETE FROM t WHERE id >= 10")
    session.sql("UPDATE t SET id = -id")
    session.sql("CREATE TABLE clone SHALLOW CLONE t")
    want = sorted(((-number, part) for number, part in enumerate(parts)), key=repr)
    assert rows(session.table("clone")) == want
    assert rows(session.sql("SELECT count(*) FROM table_changes('t', 6, 6)")) == [(5,)]

    session.sql("DROP TABLE clone")
    session.sql("OPTIMIZE t")
    assert session.sql("VACUUM t RETAIN 0 HOURS DRY RUN").count() > 0
    session.sql("VACUUM t RETAIN 0 HOURS")
    assert session.sql("VACUUM t RETAIN 0 HOURS DRY RUN").count() == 0
    fresh = siltstone.Session(lake)
    assert rows(fresh.table("t")) == want
    assert fresh.doctor("t")["damage"] == []


def test_a_file_of_several_parts(lake, session):
    text = "concat(sha2(string(id), 512), sha2(string(-id), 512))"
    source = session.range(100_000).selectExpr("id", f"{text} AS text")
    source.write.option("compression", "none").save(lake)
    assert session.sql(f"DESCRIBE DETAIL delta.`{lake}`").collect()[0].sizeInBytes > 24 << 20
    assert rows(session.sql(f"SELECT count_if(text = {text}) FROM delta.`{lake}`")) == [(100_000,)]


def test_sources_and_the_warehouse_may_lie_in_a_bucket(bucket):
    session = siltstone.Session(f"{bucket.ROOT}/warehouse", storage_options=bucket.options)
    session.range(3).write.parquet(f"{bucket.ROOT}/source")
    session.sql(f"CREATE TABLE a AS SELECT * FROM parquet.`{bucket.ROOT}/source`")
    session.sql("ALTER TABLE a RENAME TO b")
    assert rows(session.table("b")) == [(0,), (1,), (2,)]
    assert session.sql("DESCRIBE DETAIL b").collect()[0].location.endswith("/warehouse/a")


def test_secrets_stay_out_of_errors(bucket):
    session = siltstone.Session(storage_options=bucket.options | {bucket.SECRET_OPTION: WRONG_SECRET})
    with pytest.raises(siltstone.StorageException) as caught:
        session.range(1).write.save(f"{bucket.ROOT}/denied")
    assert WRONG_SECRET not in str(caught.value)
    assert bucket.KEY not in str(caught.value)


def test_the_login_of_the_options_hides_that_of_the_environment(bucket, monkeypatch):
    for name in ("AWS_SESSION_TOKEN", "AZURE_STORAGE_TOKEN"):
        monkeypatch.setenv(name, "a-token-for-another-account")
    session = siltstone.Session(storage_options=bucket.options)
    session.range(1).write.save(f"{bucket.ROOT}/login")
    assert rows(session.read.load(f"{bucket.ROOT}/login")) == [(0,)]


def test_a_google_key_of_the_options_hides_the_file_of_the_environment(doorman, monkeypatch):
    monkeypatch.setenv("GOOGLE_SERVICE_ACCOUNT", "another-account.json")
    key = {"private_key": WRONG_SECRET, "private_key_id": "1", "client_email": "tests"}
    key |= {"gcs_base_url": f"http://{doorman.address}", "disable_oauth": True}
    session = siltstone.Session(storage_options={"google_service_account_key": json.dumps(key), "allow_http": "true"})
    with pytest.raises(siltstone.StorageException, match="403") as caught:
        session.read.load("gs://lake/t").collect()
    assert WRONG_SECRET not in str(caught.value)
    assert doorman.paths[0].startswith("/lake")


@pytest.mark.parametrize(
    ("scheme", "key", "value"),
    [
        ("s3", "aws_endpoint_url", "{}"),
        ("s3", "aws_endpoint_url", "http://{} "),
        ("s3", "aws_access_key_id", f"{WRONG_SECRET}\n"),
        ("s3", "aws_session_token", f"{WRONG_SECRET}\n"),
        ("s3", "aws_region", "us-east-1\r"),
        ("az", "azure_storage_endpoint", "{}"),
        ("az", "azure_storage_account_name", "an account"),
        ("az", "azure_storage_token", f"{WRONG_SECRET}\n"),
        ("gs", "google_base_url", "http://{} "),
    ],
)
def test_a_setting_that_fits_no_request_is_refused_by_its_name(scheme, key, value, doorman):
    url = f"http://{doorman.address}"
    options = {
        "s3": {"aws_endpoint_url": url, "aws_access_key_id": "key", "aws_secret_access_key": WRONG_SECRET},
        "az": {"azure_storage_endpoint": url, "azure_storage_account_name": "a", "azure_storage_token": WRONG_SECRET},
        "gs": {"google_skip_signature": "true"},
    }[scheme] | {"allow_http": "true", key: value.format(doorman.address)}
    with refused("SILTSTONE_STORAGE_OPTIONS", key) as caught:
        siltstone.Session(storage_options=options).read.load(f"{scheme}://lake/t").collect()
    assert WRONG_SECRET not in str(caught.value)
    assert doorman.paths == []
