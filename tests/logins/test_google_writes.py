"""Commits, races and uploads in parts, against a mock that has the conditions of Google's XML API."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import siltstone
from support import refused, rows

pytestmark = pytest.mark.filterwarnings("error::siltstone.SiltstoneWarning")
CONDITION = "x-goog-if-generation-match"


@pytest.fixture
def connect(cloud, variables):
    # A request that missed the mock's address would go to this proxy, and not to Google.
    variables(GOOGLE_BASE_URL=cloud.url, HTTPS_PROXY=cloud.url, GOOGLE_STORAGE_TOKEN="a-token")
    return lambda: siltstone.Session("gs://lake/warehouse")


@pytest.fixture
def session(connect):
    session = connect()
    session.sql("CREATE TABLE t (id INT)")
    return session


def is_commit(call):
    return call.method == "PUT" and "/_delta_log/" in call.path and call.path.endswith(".json")


def test_racing_writers_lose_and_double_nothing(cloud, connect, session):
    def write(writer):
        own = connect()
        for number in range(3):
            own.sql(f"INSERT INTO t VALUES ({3 * writer + number})")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, range(3)))
    assert rows(session.table("t")) == [(number,) for number in range(9)]
    assert {call.headers[CONDITION] for call in cloud.bucket_calls if is_commit(call)} == {"0"}


def test_a_commit_whose_version_was_taken_goes_to_the_next(cloud, session):
    theirs, first = b'{"commitInfo":{"timestamp":1,"operation":"WRITE"}}\n', f"warehouse/t/_delta_log/{1:020}.json"
    cloud.fault = lambda call: is_commit(call) and cloud.objects.setdefault(first, theirs) and None
    session.sql("INSERT INTO t VALUES (1)")
    assert cloud.objects[first] == theirs
    assert rows(session.sql("SELECT * FROM t VERSION AS OF 2")) == [(1,)]


def test_a_commit_whose_answer_was_lost_counts_once(cloud, session):
    statuses = iter([503])
    cloud.fault = lambda call: is_commit(call) and (next(statuses, cloud.of_bucket(call)[0]), b"", {})
    session.sql("INSERT INTO t VALUES (1)")
    assert rows(session.table("t")) == [(1,)] and len(session.sql("DESCRIBE HISTORY t").collect()) == 2


def test_a_store_that_ignores_the_condition_is_not_written_to(cloud, connect, session):
    cloud.fault = lambda call: call.headers.__delitem__(CONDITION)
    with refused("SILTSTONE_STORE_LACKS_PUT_IF_ABSENT"):
        connect().sql("INSERT INTO t VALUES (1)")
    assert rows(session.table("t")) == []


def write_large_file(session):
    session.conf.set("siltstone.threads", 1)
    texts = session.range(240).selectExpr("id", "repeat(lpad(id, 10, '0'), 10000) AS text")
    texts.write.option("compression", "none").saveAsTable("large")


@pytest.mark.long
def test_a_large_file_goes_up_in_parts(cloud, connect):
    write_large_file(connect())
    assert len([call for call in cloud.bucket_calls if "partNumber" in call.query]) == 3 and cloud.uploads == {}
    whole = "SELECT count(DISTINCT id) FROM large WHERE text = repeat(lpad(id, 10, '0'), 10000)"
    assert rows(connect().sql(whole)) == [(240,)]


@pytest.mark.long
def test_a_failed_upload_is_aborted(cloud, connect):
    cloud.fault = lambda call: call.query.get("partNumber") == "2" and (403, b"", {})
    with refused("SILTSTONE_STORAGE_FAILED", "403"):
        write_large_file(connect())
    assert cloud.uploads == {} and not any(key.endswith(".parquet") for key in cloud.objects)
