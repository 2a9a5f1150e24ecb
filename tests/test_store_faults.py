"""A store that loses answers, refuses half-way, or lacks what a commit needs."""

import errno
import multiprocessing
import os
import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import siltstone
from faults import DENIED, Proxy, compile_preload, needs_preload
from support import refused, rows

NO_RETENTION = {"spark.databricks.delta.retentionDurationCheck.enabled": False}
SERVER_ERROR = (500, b"<Error><Code>InternalError</Code></Error>")


@pytest.fixture
def proxy(s3):
    with Proxy(s3) as proxy:
        yield proxy


@pytest.fixture
def lake(s3):
    return f"{s3.ROOT}/{uuid.uuid4()}"


@pytest.fixture
def session(lake, proxy):
    return siltstone.Session(lake, NO_RETENTION, storage_options=proxy.options)


@pytest.fixture
def rival(lake, s3):
    return siltstone.Session(lake, NO_RETENTION, storage_options=s3.options)


def is_commit(request):
    return request.method == "PUT" and "_delta_log" in request.path and request.path.endswith(".json")


def once_before(proxy, is_moment, work):
    def fault(request):
        if is_moment(request):
            proxy.fault = None
            work()

    proxy.fault = fault


@pytest.mark.parametrize("reads_work", [True, False])
def test_a_refusal_after_a_lost_answer_deletes_nothing(reads_work, session, rival, proxy):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    landed = []

    def fault(request):
        if is_commit(request) and not landed:
            landed.append(request.path)
            return request.forward() and SERVER_ERROR
        return DENIED if request.path in landed and not (reads_work and request.method == "GET") else None

    proxy.fault = fault
    if reads_work:
        session.sql("INSERT INTO t VALUES (2)")
    else:
        with pytest.raises(siltstone.OutcomeUnknownException):
            session.sql("INSERT INTO t VALUES (2)")
    assert rows(rival.table("t")) == [(1,), (2,)]


def test_a_plain_refusal_is_a_failure(session, rival, proxy):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    proxy.fault = lambda request: DENIED if is_commit(request) else None
    with refused("SILTSTONE_STORAGE_FAILED"):
        session.sql("INSERT INTO t VALUES (2)")
    assert rival.sql("VACUUM t RETAIN 0 HOURS DRY RUN").count() == 0


@needs_preload
@pytest.mark.parametrize("error", [errno.EEXIST, errno.EIO, errno.ESTALE])
def test_a_link_that_is_made_and_reports_an_error(error, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("LD_PRELOAD", compile_preload("disk_faults", tmp_path))
    monkeypatch.setenv("LINK_ERROR", str(error))
    cli("sql", "CREATE TABLE t AS SELECT 1 AS id; INSERT INTO t VALUES (2)")
    assert cli.json("sql", "SELECT * FROM t ORDER BY id") == [{"id": 1}, {"id": 2}]


def test_a_store_that_overwrites_despite_the_condition_is_not_written_to(session, rival, proxy):
    rival.sql("CREATE TABLE t AS SELECT 1 AS id")
    proxy.fault = lambda request: (200, b"", [("ETag", '"1"')]) if "if-none-match" in request.headers else None
    for statement in ("INSERT INTO t VALUES (2)", "CREATE DATABASE d"):
        with refused("SILTSTONE_STORE_LACKS_PUT_IF_ABSENT"):
            session.sql(statement)
    assert rows(session.table("t")) == [(1,)]


def test_a_store_is_probed_once(session, proxy):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    session.sql("INSERT INTO t VALUES (2)")
    assert len({request.path for request in proxy.requests if request.path.endswith(".tmp")}) == 1


@pytest.mark.parametrize("place", ["conf", "storage_options", "environment"])
def test_a_dynamodb_lock_stops_writes_and_no_reads(place, rival, lake, s3, monkeypatch, tmp_path):
    rival.sql("CREATE TABLE t AS SELECT 1 AS id")
    conf = {"spark.delta.logStore.s3a.impl": "io.delta.storage.S3DynamoDBLogStore"} if place == "conf" else {}
    options = {"aws_s3_locking_provider": "dynamodb"} if place == "storage_options" else {}
    if place == "environment":
        monkeypatch.setenv("AWS_S3_LOCKING_PROVIDER", "dynamodb")
    session = siltstone.Session(lake, conf, storage_options=s3.options | options)
    with refused("SILTSTONE_DYNAMODB_LOCK"):
        session.sql("INSERT INTO t VALUES (2)")
    session.table("t").write.save(tmp_path / "copy")
    assert rows(session.read.load(tmp_path / "copy")) == [(1,)]


@pytest.mark.parametrize("failing", ["partNumber=1", "partNumber=2", "row"])
def test_a_failed_upload_is_aborted(failing, session, proxy):
    proxy.fault = lambda request: DENIED if failing in request.path else None
    last = "1 div (id - 119999)" if failing == "row" else "0"
    source = session.range(120_000).selectExpr("repeat(sha2(string(id), 512), 2) AS text", f"{last} AS last")
    session.conf.set("siltstone.threads", 1)
    session.conf.set("siltstone.memoryLimit", "32m")
    with refused("DIVIDE_BY_ZERO" if failing == "row" else "SILTSTONE_STORAGE_FAILED"):
        source.write.option("compression", "none").saveAsTable("t")
    begun = [request for request in proxy.requests if request.method == "POST" and "uploads" in request.path]
    aborted = {request.path for request in proxy.requests if request.method == "DELETE" and "uploadId" in request.path}
    assert len(aborted) == len(begun) > 0


def test_a_large_checkpoint_goes_up_in_parts(session, rival, proxy):
    rival.sql("CREATE TABLE t (id INT) TBLPROPERTIES ('delta.checkpointInterval' = '2')")
    rival.sql("ALTER TABLE t SET TBLPROPERTIES ('k' = 'v')")
    session.conf.set("spark.databricks.delta.write.txnAppId", "".join(uuid.uuid4().hex for _ in range(400_000)))
    session.conf.set("spark.databricks.delta.write.txnVersion", 1)
    session.sql("INSERT INTO t VALUES (1)")
    sent = [len(request.body) for request in proxy.requests if ".checkpoint.parquet" in request.path]
    assert max(sent) <= 10 << 20 < sum(sent)
    assert rival.doctor("t")["damage"] == []


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_uses_its_parents_session(session, proxy):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    child = multiprocessing.get_context("fork").Process(target=session.sql, args=("INSERT INTO t VALUES (2)",))
    child.start()
    child.join(25)
    child.kill()
    assert child.exitcode == 0
    assert rows(session.table("t")) == [(1,), (2,)]


def test_a_key_that_is_no_path_stops_only_what_needs_it(session, proxy, lake):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    session.range(1).write.parquet(f"{lake}/p")
    prefix = lake.rpartition("/")[2]

    def fault(request):
        folder = next((name for name in "tp" if request.path.endswith(f"prefix={prefix}%2F{name}%2F")), None)
        if folder and "delimiter" not in request.path:
            status, body, headers = request.forward()
            key = f"<Key>{prefix}/{folder}/notes//a.parquet</Key><Size>1</Size>"
            entry = f"<Contents>{key}<LastModified>2020-01-01T00:00:00.000Z</LastModified></Contents><Contents>"
            return status, body.replace(b"<Contents>", entry.encode(), 1), headers

    proxy.fault = fault
    assert session.sql("VACUUM t DRY RUN").count() == 0
    with pytest.warns(siltstone.SiltstoneWarning, match="not read"):
        assert rows(session.read.parquet(f"{lake}/p")) == [(0,)]
    with refused("SILTSTONE_INVALID_LOCATION", match="empty part"):
        session.read.option("recursiveFileLookup", True).parquet(f"{lake}/p")


@pytest.fixture
def overwritten(rival):
    rival.sql("CREATE TABLE t AS SELECT 1 AS id")
    rival.sql("INSERT OVERWRITE t VALUES (2)")


@pytest.mark.usefixtures("overwritten")
class TestRestoreAndVacuum:
    RESTORE, VACUUM = "RESTORE TABLE t TO VERSION AS OF 0", "VACUUM t RETAIN 0 HOURS"

    def test_a_restore_before_the_start_keeps_its_files(self, session, rival, proxy):
        once_before(proxy, is_commit, lambda: rival.sql(self.RESTORE))
        session.sql(self.VACUUM)
        assert rows(rival.table("t")) == [(1,)]

    def test_a_restore_across_the_start_conflicts(self, session, rival, proxy):
        once_before(proxy, is_commit, lambda: rival.sql(self.VACUUM))
        with refused("DELTA_CONCURRENT_DELETE_READ"):
            session.sql(self.RESTORE)
        assert rows(rival.table("t")) == [(2,)]

    def test_a_restore_after_the_start_is_refused(self, session, rival, proxy):
        seen = []

        def restore():
            with refused("DELTA_CONCURRENT_DELETE_READ") as caught:
                rival.sql(self.RESTORE)
            seen.append(caught)

        once_before(proxy, lambda request: request.method == "POST" and b".parquet" in request.body, restore)
        session.sql(self.VACUUM)
        assert (len(seen), rows(rival.table("t"))) == (1, [(2,)])


def test_a_commit_that_arrives_after_a_drop_is_taken_back(session, rival, proxy, lake):
    rival.sql("CREATE TABLE t AS SELECT 1 AS id")
    once_before(proxy, is_commit, lambda: (rival.sql("DROP TABLE t"), rival.sql("CREATE TABLE t AS SELECT 'a' AS s")))
    session.sql("INSERT INTO t VALUES (2)")
    assert rows(siltstone.Session(lake, storage_options=proxy.store.options).table("t")) == [("2",), ("a",)]
    assert rival.doctor("t")["damage"] == []


@pytest.mark.filterwarnings("ignore:.*earlier table of that name")
def test_a_slow_drop_does_not_delete_the_next_table(session, rival, proxy):
    rival.sql("CREATE TABLE t AS SELECT 1 AS id")
    is_deletion = lambda request: request.method == "POST" and b"_delta_log" in request.body  # noqa: E731
    once_before(proxy, is_deletion, lambda: rival.sql("CREATE TABLE t AS SELECT 2 AS id"))
    session.sql("DROP TABLE t")
    assert rows(session.table("t")) == [(2,)]


@pytest.mark.parametrize("rivals", ["DROP DATABASE d", "CREATE TABLE d.t USING parquet AS SELECT 2 AS id"])
def test_a_creation_that_loses_its_name_is_taken_back(rivals, session, rival, proxy, lake):
    rival.sql("CREATE DATABASE d")
    once_before(proxy, is_commit, lambda: rival.sql(rivals))
    with refused("SCHEMA_NOT_FOUND" if "DROP" in rivals else "TABLE_OR_VIEW_ALREADY_EXISTS"):
        session.sql("CREATE TABLE d.t AS SELECT 1 AS id")
    rival.sql("CREATE DATABASE IF NOT EXISTS d")
    rival.sql("CREATE TABLE IF NOT EXISTS d.t AS SELECT 2 AS id")
    assert rows(rival.table("d.t")) == [(2,)]


def grow(path):
    with path.open("a") as file:
        file.write("2\n")


def replace_unseen(path):
    was = path.stat()
    Path("next").write_text("id\n2\ny\n")
    os.utime("next", ns=(was.st_atime_ns, was.st_mtime_ns))
    Path("next").replace(path)


@pytest.mark.parametrize("change", [grow, replace_unseen, Path.unlink])
def test_a_source_that_changes_during_its_load_commits_nothing(change, session, proxy):
    source = Path("a.csv")
    source.write_text("id\n1\nx\n")
    session.sql("CREATE TABLE t (id INT)")
    once_before(proxy, lambda request: request.method == "PUT" and ".parquet" in request.path, lambda: change(source))
    with refused("SILTSTONE_SOURCE_CHANGED", "a.csv"):
        session.sql("COPY INTO t FROM 'a.csv' FILEFORMAT = CSV COPY_OPTIONS ('quarantineTable' = 'bad')")
    assert (session.table("t").count(), session.sql("SHOW TABLES").count()) == (0, 1)


def test_a_parquet_source_that_vanishes_is_not_called_a_tables_file(session, proxy, lake):
    pq.write_table(pa.table({"id": [1]}), "a.parquet")
    session.sql("CREATE TABLE t (id INT)")
    once_before(proxy, lambda request: "rejected" in request.path, Path("a.parquet").unlink)
    options = f"COPY_OPTIONS ('quarantineTable' = '{lake}/rejected')"
    with refused("SILTSTONE_SOURCE_CHANGED", "a.parquet was deleted"):
        session.sql(f"COPY INTO t FROM 'a.parquet' FILEFORMAT = PARQUET {options}")


def test_a_clone_that_the_catalog_cannot_note_is_refused(session, proxy, lake):
    session.range(1).write.save(f"{lake}/source")
    proxy.fault = lambda request: request.method == "PUT" and "_siltstone.catalog" in request.path and DENIED
    with refused("SILTSTONE_STORAGE_FAILED", "cannot note the clone"):
        session.sql(f"CREATE TABLE delta.`{lake}/clone` SHALLOW CLONE delta.`{lake}/source`")


@pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")
@pytest.mark.parametrize("by_path", [False, True])
@pytest.mark.parametrize(("late", "want"), [("01.json", [2, 5, 6]), ("01.crc", [5, 6])])
def test_a_late_write_does_not_reach_the_next_table(late, want, by_path, session, rival, proxy, lake):
    rival.sql("CREATE TABLE t AS SELECT 1 AS id")

    def fault(request):
        if request.method != "PUT" or "_delta_log" not in request.path or not request.path.endswith(late):
            return None
        proxy.fault = None
        rival.sql("DROP TABLE t")
        rival.sql("CREATE TABLE t AS SELECT 5 AS id")
        answer = request.forward()
        rival.sql("INSERT INTO t VALUES (6)")
        return answer

    proxy.fault = fault
    if by_path and late.endswith("json"):
        want = [5, 6]
        with pytest.raises(siltstone.SiltstoneError, match="dropped"):
            session.sql(f"INSERT INTO delta.`{lake}/t` VALUES (2)")
    else:
        session.sql(f"INSERT INTO {f'delta.`{lake}/t`' if by_path else 't'} VALUES (2)")
    assert rows(rival.table("t")) == [(id,) for id in want]
    assert rival.doctor("t")["damage"] == []


def test_a_table_that_nobody_writes_leaves_its_place_to_the_next(session):
    for _ in range(2):
        session.sql("CREATE TABLE t AS SELECT 1 AS id")
        session.sql("INSERT INTO t VALUES (2)")
        assert session.sql("DESCRIBE DETAIL t").collect()[0].location.endswith("/t")
        session.sql("DROP TABLE t")


def test_a_late_commit_stays_once_another_has_built_on_it(s3, proxy, lake, rival):
    table = f"delta.`{lake}/t`"
    rival.sql("CREATE TABLE t AS SELECT 1 AS id")

    def fault(request):
        if not is_commit(request):
            return None
        proxy.fault = None
        rival.sql("DROP TABLE t")
        rival.sql("CREATE TABLE t AS SELECT 5 AS id")
        answer = request.forward()
        rival.sql("INSERT INTO t VALUES (6)")
        return answer

    proxy.fault = fault
    with pytest.raises(siltstone.OutcomeUnknownException, match="RESTORE it to version 0"):
        siltstone.Session(storage_options=proxy.options).sql(f"INSERT INTO {table} VALUES (2)")
    rival.sql("RESTORE t TO VERSION AS OF 0")
    assert rows(rival.table("t")) == [(5,)]


def is_catalog_commit(request):
    return request.method == "PUT" and "commits.v2" in request.path and request.path.endswith(".json")


def test_a_clone_that_an_overwrite_overtakes_runs_again(session, rival, proxy):
    rival.sql("CREATE TABLE t USING parquet AS SELECT 1 AS id")
    once_before(proxy, is_catalog_commit, lambda: rival.sql("INSERT OVERWRITE t VALUES (5)"))
    session.sql("CREATE TABLE c SHALLOW CLONE t")
    assert rows(rival.table("c")) == [(5,)]


def test_an_overwrite_that_a_clone_overtakes_is_refused(session, rival, proxy):
    rival.sql("CREATE TABLE t USING parquet AS SELECT 1 AS id")
    once_before(proxy, lambda it: it.method == "PUT", lambda: rival.sql("CREATE TABLE c SHALLOW CLONE t"))
    with refused("SILTSTONE_FOLDER_IN_USE"):
        session.sql("INSERT OVERWRITE t VALUES (5)")
    assert rows(rival.table("c")) == [(1,)]


@pytest.mark.parametrize("statement", ["INSERT OVERWRITE t VALUES (5)", "DROP TABLE t"])
def test_a_clone_that_is_being_made_keeps_its_files(statement, session, rival, proxy):
    rival.sql("CREATE TABLE t USING parquet AS SELECT 1 AS id")
    errors = []

    def try_to_delete():
        try:
            rival.sql(statement)
        except siltstone.SiltstoneError as error:
            errors.append(error.getCondition())

    once_before(proxy, is_commit, try_to_delete)
    session.sql("CREATE TABLE c SHALLOW CLONE t")
    assert errors == ["SILTSTONE_FOLDER_IN_USE"]
    assert rows(rival.table("c")) == [(1,)]


def test_a_database_is_dropped_with_a_clone_that_is_being_made(session, rival, proxy):
    rival.sql("CREATE DATABASE d")
    rival.sql("CREATE TABLE d.t AS SELECT 1 AS id")
    once_before(proxy, is_commit, lambda: rival.sql("DROP DATABASE d CASCADE"))
    with pytest.raises(siltstone.SiltstoneError, match="the table or view d.t cannot be found"):
        session.sql("CREATE TABLE d.c SHALLOW CLONE d.t")
    assert rows(rival.sql("SHOW DATABASES")) == [("default",)]


@pytest.mark.parametrize("moment", ["start", "deletion", "end"])
def test_a_clone_of_an_old_version_is_whole_or_refused_beside_vacuum(moment, session, rival, proxy):
    rival.sql("CREATE TABLE t AS SELECT 1 AS id")
    rival.sql("INSERT OVERWRITE t VALUES (3)")
    answers = []

    def clone():
        try:
            rival.sql("CREATE TABLE c SHALLOW CLONE t VERSION AS OF 0")
        except siltstone.SiltstoneError as error:
            answers.append(error.getCondition())

    if moment != "end":
        once_before(proxy, is_commit if moment == "start" else lambda it: b".parquet" in it.body, clone)
    session.sql("VACUUM t RETAIN 0 HOURS")
    if moment == "end":
        clone()
    want = {"start": [], "deletion": ["DELTA_CONCURRENT_DELETE_READ"], "end": ["SILTSTONE_VERSION_VACUUMED"]}
    assert answers == want[moment]
    assert answers or rows(rival.table("c")) == [(1,)]
