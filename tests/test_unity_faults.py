"""A Unity Catalog that is down, slow or refuses, answers that are lost, and logins that run out."""

import base64
import json
import re
import threading
import time
import uuid

import pytest

from store_servers import free_port
from support import files, refused, rows
from unity_client import HangUp, asks, failure

UNKNOWN, UNAVAILABLE = "SILTSTONE_COMMIT_OUTCOME_UNKNOWN", "SILTSTONE_CATALOG_UNAVAILABLE"
DENIED = "SILTSTONE_CATALOG_ACCESS_DENIED"
IMPATIENT = {"siltstone.catalogTimeout": "1"}


@pytest.fixture
def session(unity):
    session = unity.session()
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    return session


def ids(unity, table="t"):
    unity.fault = None
    return [row[0] for row in rows(unity.session().table(table))]


def once(applies, fault):
    """Brings the fault on the first request that it applies to."""
    turns = iter([fault])
    return lambda request: next(turns, lambda _: None)(request) if applies(request) else None


def is_commit(request):
    return asks(request, "add-commit")


def lose_answer(request):
    request.forward()
    raise HangUp


def lose_request(request):
    raise HangUp


def test_a_catalog_that_is_down_is_named(unity):
    session = unity.session({"spark.sql.catalog.lake.uri": f"http://127.0.0.1:{free_port()}"})
    with refused(UNAVAILABLE, "the catalog lake at http://127.0.0.1.* cannot be reached: .*refused"):
        session.sql("CREATE TABLE t AS SELECT 1 AS id")


def test_a_slow_catalog_is_given_up_on(unity):
    released = threading.Event()
    unity.fault = lambda request: released.wait() and failure(500)
    with refused(UNAVAILABLE, "catalog lake .* did not answer within 1 s"):
        unity.session(IMPATIENT).sql("SHOW TABLES")
    released.set()


@pytest.mark.parametrize(
    ("status", "condition"), [(401, DENIED), (403, DENIED), (429, UNAVAILABLE), (500, UNAVAILABLE)]
)
def test_a_refusal_has_its_cause_and_no_token(status, condition, unity):
    unity.fault = lambda request: failure(status, f"no to {request.headers['authorization']}")
    with refused(condition, rf"catalog lake .* answered {status}: no to Bearer \*\*\*") as caught:
        unity.session().sql("DROP TABLE IF EXISTS t")
    assert unity.TOKEN not in str(caught.value)


@pytest.mark.parametrize(
    "answer", [(200, b"<html>Welcome</html>"), (404, b"Not here"), (302, b"", [("location", "/")])]
)
def test_another_kind_of_server_is_not_taken_for_an_empty_catalog(answer, unity):
    unity.fault = lambda request: answer
    with refused(UNAVAILABLE, "catalog lake"):
        unity.session().sql("DROP TABLE IF EXISTS t")


def test_a_catalog_that_asks_for_a_long_wait_is_not_asked_again(unity):
    unity.fault = lambda request: (*failure(429), [("Retry-After", "3600")])
    with refused(UNAVAILABLE, "answered 429"):
        unity.session().sql("SHOW DATABASES")
    assert len(unity.requests) == 1


@pytest.mark.parametrize("fault", [lambda _: failure(429), lambda _: failure(503), lose_request, lose_answer])
def test_a_passing_fault_of_any_request_changes_nothing(fault, unity, session):
    unity.requests = []
    session.sql("INSERT INTO t VALUES (2)")
    count = len(unity.requests)
    for number in range(count):
        turns = iter(range(1000))
        unity.fault = lambda request, number=number, turns=turns: fault(request) if next(turns) == number else None
        session.sql(f"INSERT INTO t VALUES ({3 + number})")
    assert ids(unity) == list(range(1, 3 + count))
    assert unity.load("t")["latest-table-version"] == 1 + count


@pytest.mark.parametrize(
    ("status", "condition"), [(400, "SILTSTONE_CATALOG_REFUSED"), (403, DENIED), (429, UNAVAILABLE)]
)
def test_a_commit_that_is_turned_down_leaves_no_file(status, condition, unity, session):
    before = files(unity.folder("t"))
    unity.fault = lambda request: failure(status) if is_commit(request) else None
    with refused(condition, f"answered {status}"):
        session.sql("INSERT INTO t VALUES (2)")
    assert files(unity.folder("t")) == before and ids(unity) == [1]


def carried_out_and_then(status):
    return lambda request: request.forward() and failure(status)


@pytest.mark.parametrize("status", [400, 401, 403, 429])
def test_a_refusal_of_what_was_carried_out_is_seen_through(status, unity, session):
    for statement, applies in [
        ("INSERT INTO t VALUES (2)", is_commit),
        ("ALTER TABLE t RENAME TO u", lambda request: request.path.endswith("/rename")),
        ("CREATE TABLE t AS SELECT * FROM u", is_creation),
        ("DROP TABLE u", lambda request: request.method == "DELETE"),
    ]:
        unity.fault = once(applies, carried_out_and_then(status))
        session.sql(statement)
    assert ids(unity) == [1, 2] and session.sql("SHOW TABLES").count() == 1


@pytest.mark.parametrize("status", [403, pytest.param(429, marks=pytest.mark.long)])
@pytest.mark.parametrize(
    ("statement", "table", "left"),
    [("INSERT INTO t VALUES (2)", "t", [1, 2]), ("CREATE TABLE u AS SELECT 7 AS id", "u", [7])],
)
def test_a_refusal_that_cannot_be_checked_deletes_nothing(statement, table, left, status, unity, session):
    def shut(request):
        unity.fault = lambda _: failure(status)
        return carried_out_and_then(status)(request)

    unity.fault = once(lambda request: is_commit(request) or is_creation(request), shut)
    with refused(UNKNOWN, f"answered {status}"):
        session.sql(statement)
    assert ids(unity, table) == left


@pytest.mark.parametrize("answer", [failure(409), failure(500), (200, b"OK")], ids=["409", "500", "garbled"])
def test_our_commit_is_known_after_others_have_published_it_and_gone_on(answer, unity, session):
    def overtake(request):
        request.forward()
        unity.session().sql("INSERT INTO t VALUES (3)")
        return answer

    unity.fault = once(is_commit, overtake)
    session.sql("INSERT INTO t VALUES (2)")
    assert rows(session.sql("SELECT * FROM t VERSION AS OF 1")) == [(1,), (2,)]
    assert ids(unity) == [1, 2, 3]


def test_a_lost_request_whose_version_another_took_is_committed_after_that(unity, session):
    held = []

    def overtake(request):
        held.append(request)
        unity.session().sql("INSERT INTO t VALUES (3)")
        raise HangUp

    unity.fault = once(is_commit, overtake)
    session.sql("INSERT INTO t VALUES (2)")
    assert rows(session.sql("SELECT * FROM t VERSION AS OF 1")) == [(1,), (3,)]
    assert held[0].forward()[0] != 200
    assert ids(unity) == [1, 2, 3]


def test_a_commit_whose_fate_cannot_be_learnt_keeps_its_files(unity, session):
    held = []

    def hold(request):
        if is_commit(request):
            held.append(request)
            return failure(500)

    unity.fault = hold
    with refused(UNKNOWN, "version 1 .* catalog lake .* 500"):
        session.sql("INSERT INTO t VALUES (2)")
    assert ids(unity) == [1]
    assert held[0].forward()[0] == 200
    assert ids(unity) == [1, 2]


def test_a_commit_to_a_table_that_was_made_again_meanwhile_goes_to_the_new_one_or_none(unity, session):
    def replace(request):
        for statement in ["DROP TABLE t", "CREATE TABLE t AS SELECT 7 AS id"]:
            unity.session().sql(statement)

    unity.fault = once(is_commit, replace)
    session.sql("INSERT INTO t VALUES (2)")
    assert ids(unity) == [2, 7]


@pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")
def test_a_writer_publishes_what_fills_the_catalog(unity, session):
    unity.fault = lambda request: failure(403) if asks(request, "set-latest-backfilled-version") else None
    for _ in range(10):
        session.sql("INSERT INTO t VALUES (2)")
    assert len(unity.load("t")["commits"]) == 10
    unity.fault = None
    unity.session().sql("INSERT INTO t VALUES (3)")
    assert ids(unity) == [1, *[2] * 10, 3] and unity.load("t")["commits"] == []


@pytest.mark.parametrize(
    ("action", "arrives", "left"),
    [("add-commit", False, [1]), ("add-commit", True, [1, 2]), ("set-latest-backfilled-version", False, [1, 2])],
    ids=["staged", "ratified", "published"],
)
def test_a_killed_writer_leaves_a_whole_table(action, arrives, left, unity, session, cli):
    def kill(request):
        if arrives:
            request.forward()
        writer.kill()
        writer.wait()
        raise HangUp

    unity.fault = once(lambda request: asks(request, action), kill)
    writer = cli.start("sql", "INSERT INTO t VALUES (2)", "--conf", "spark.sql.defaultCatalog=lake", *unity.arguments)
    writer.communicate()
    assert writer.returncode < 0 and ids(unity) == left
    session.sql("INSERT INTO t VALUES (3)")
    assert ids(unity) == [*left, 3] and unity.load("t")["commits"] == []
    assert session.doctor("t")["damage"] == []


def is_creation(request):
    return request.method == "POST" and request.path.endswith("/tables")


@pytest.mark.parametrize("location", ["", "LOCATION 'outside'"], ids=["managed", "external"])
def test_a_creation_is_taken_back_or_found_again(location, unity, tmp_path):
    create = f"CREATE TABLE t {location} AS SELECT 1 AS id"
    unity.fault = lambda request: failure(403) if is_creation(request) else None
    with refused(DENIED):
        unity.session().sql(create)
    assert files(tmp_path) == {}
    unity.fault = once(is_creation, lose_answer)
    unity.session().sql(create)
    assert ids(unity) == [1]


def test_a_creation_that_loses_its_name_leaves_the_winners_table(unity):
    unity.fault = once(is_creation, lambda _: unity.session().sql("CREATE TABLE t AS SELECT 7 AS id") and None)
    with refused("TABLE_OR_VIEW_ALREADY_EXISTS"):
        unity.session().sql("CREATE TABLE t LOCATION 'outside' AS SELECT 1 AS id")
    assert ids(unity) == [7] and files("outside") == {}


def test_a_drop_is_repeated_for_a_busy_catalog_only_while_it_has_the_table(unity, session):
    def recreate(request):
        request.forward()
        unity.session().sql("CREATE TABLE t AS SELECT 7 AS id")
        return failure(429)

    unity.fault = once(lambda request: request.method == "DELETE", recreate)
    session.sql("DROP TABLE t")
    assert ids(unity) == [7]
    unity.fault = once(lambda request: request.method == "DELETE", lambda _: failure(429))
    session.sql("DROP TABLE t")
    assert session.sql("SHOW TABLES").count() == 0


def test_a_drop_whose_answer_is_lost_spares_the_next_table_of_that_name(unity, session):
    def recreate(request):
        request.forward()
        unity.session().sql("CREATE TABLE t AS SELECT 7 AS id")
        raise HangUp

    unity.fault = once(lambda request: request.method == "DELETE", recreate)
    session.sql("DROP TABLE t")
    assert ids(unity) == [7]
    unity.fault = once(lambda request: request.method == "DELETE", lose_request)
    with refused(UNKNOWN):
        session.sql("DROP TABLE t")


class OAuth:
    """A fault that gives tokens at /token, and lets only the newest pass."""

    def __init__(self, unity):
        self.tokens, self.lifetime = [], 3600
        options = {"auth.type": "oauth", "auth.oauth.uri": f"{unity.uri}/token", "token": ""}
        options |= {"auth.oauth.clientId": "job", "auth.oauth.clientSecret": "the-client-secret"}
        self.conf = {f"spark.sql.catalog.lake.{key}": value for key, value in options.items()}

    def __call__(self, request):
        given = request.headers.get("authorization")
        if request.path != "/token":
            return None if given == f"Bearer {self.tokens[-1]}" else failure(401, f"{given} has expired")
        if given != "Basic " + base64.b64encode(b"job:the-client-secret").decode():
            return 401, json.dumps({"error": "invalid_client"}).encode()
        assert request.body == b"grant_type=client_credentials&scope=all-apis"
        self.tokens.append(f"granted-{len(self.tokens)}")
        return 200, json.dumps({"access_token": self.tokens[-1], "expires_in": self.lifetime}).encode()


def test_oauth_tokens_are_kept_and_renewed(unity):
    unity.fault = oauth = OAuth(unity)
    session = unity.session(oauth.conf)
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    assert len(oauth.tokens) == 1
    oauth.tokens.append("revokes-the-first")
    oauth.lifetime = 0
    session.sql("INSERT INTO t VALUES (2)")
    assert len(oauth.tokens) > 3
    wrong = oauth.conf | {"spark.sql.catalog.lake.auth.oauth.clientSecret": "a-wrong-secret"}
    with refused(DENIED, "no token for the catalog lake.* invalid_client") as caught:
        unity.session(wrong).sql("SHOW TABLES")
    assert "a-wrong-secret" not in str(caught.value)
    assert "the-client-secret" not in str(rows(session.sql("SET")))


def key_of(request):
    return re.search("Credential=([^/]+)/", request.headers["authorization"])[1]


def test_each_table_is_reached_with_keys_of_its_own(unity_on_s3):
    unity, outside = unity_on_s3, f"s3://lake/{uuid.uuid4()}"
    session = unity.session()
    session.sql("CREATE TABLE a AS SELECT * FROM range(4)")
    session.sql(f"CREATE TABLE b LOCATION '{outside}' AS SELECT * FROM a WHERE id > 1")
    session.sql("MERGE INTO a USING b ON a.id = b.id WHEN MATCHED THEN DELETE")
    session.sql("DROP TABLE b")
    session.sql(f"CREATE TABLE c LOCATION '{outside}'")
    assert (ids(unity, "a"), ids(unity, "c")) == ([0, 1], [2, 3])
    session.sql("DROP TABLE a")
    with refused("SILTSTONE_NO_CREDENTIALS"):
        session.sql(f"SELECT * FROM delta.`{outside}`")


def test_a_table_of_plain_files_is_reached_with_its_keys(unity_on_s3):
    session = unity_on_s3.session()
    session.sql(f"CREATE TABLE t (id INT) USING parquet LOCATION 's3://lake/{uuid.uuid4()}'")
    assert ids(unity_on_s3) == []
    session.sql("INSERT INTO t VALUES (1)")
    session.sql("INSERT OVERWRITE t VALUES (2)")
    assert ids(unity_on_s3) == [2]


def test_a_reader_gets_the_keys_that_it_may_have(unity_on_s3):
    unity = unity_on_s3
    unity.session().sql("CREATE TABLE t AS SELECT 1 AS id")
    unity.fault = lambda request: failure(403) if "operation=READ_WRITE" in request.path else None
    assert rows(unity.session().table("t")) == [(1,)]
    unity.fault = lambda request: failure(403) if "operation=READ" in request.path else None
    with refused(DENIED, "no keys for s3://lake"):
        unity.session().table("t").collect()


def test_keys_are_renewed_in_the_middle_of_a_write(unity_on_s3):
    unity, ends = unity_on_s3, {}
    unity.session().sql("CREATE TABLE t AS SELECT 1 AS id")

    def shorten(request):
        if "/credentials" in request.path:
            answer = json.loads(request.forward()[1])
            keys = answer["storage-credentials"][0]
            ends[keys["config"]["s3.access-key-id"]] = end = time.time() + 1
            keys["expiration-time-ms"] = int(end * 1000)
            return 200, json.dumps(answer).encode()

    def outlast(request):
        time.sleep(max(0, ends[key_of(request)] - time.time()))

    unity.fault, unity.bucket.requests = shorten, []
    unity.bucket.fault = once(lambda request: request.path.endswith(".parquet"), outlast)
    unity.session().sql("INSERT INTO t VALUES (2)")
    data, commit = (
        next(key_of(request) for request in unity.bucket.requests if part in request.path and request.method == "PUT")
        for part in (".parquet", "_staged_commits")
    )
    assert data != commit and ids(unity) == [1, 2]


def test_a_stores_error_shows_no_vended_key(unity_on_s3):
    unity, tokens = unity_on_s3, []
    unity.session().sql("CREATE TABLE t AS SELECT 1 AS id")

    def repeat_token(request):
        tokens.append(request.headers["x-amz-security-token"])
        return 400, f"<Error><Code>ExpiredToken</Code><Token-0>{tokens[-1]}</Token-0></Error>".encode()

    unity.bucket.fault = repeat_token
    with refused("SILTSTONE_STORAGE_FAILED", "ExpiredToken") as caught:
        unity.session().table("t").collect()
    assert tokens[0][:40] not in str(caught.value)
