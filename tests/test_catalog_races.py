"""Statements of the catalog race each other and writers, on disk and in buckets, with default settings."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import siltstone
from support import rows

ROUNDS = int(os.environ.get("RACE_ROUNDS", 3))
FORMATS = pytest.mark.parametrize("format", ["delta", "parquet"])

pytestmark = pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")


@pytest.fixture
def session(lake):
    return siltstone.Session(lake)


@pytest.fixture
def together(lake):
    """Runs statements, or functions of a session, at the same moment. Gives each one's error class, or its result."""
    sessions = [siltstone.Session(lake) for _ in range(4)]

    def run(*works):
        gate = threading.Barrier(len(works))

        def one(own, work):
            gate.wait()
            return outcome(own, work)

        with ThreadPoolExecutor(len(works)) as pool:
            return list(pool.map(one, sessions, works))

    return run


def outcome(session, work):
    try:
        return work(session) if callable(work) else session.sql(work) and None
    except siltstone.SiltstoneError as error:
        return error.getCondition()


def names(session, database="default"):
    return [row[1] for row in rows(session.sql(f"SHOW TABLES IN {database}"))]


@FORMATS
def test_no_acknowledged_insert_is_lost_to_a_rename(format, session, together):
    for n in range(ROUNDS):
        session.sql(f"CREATE TABLE a{n} (x INT) USING {format}")
        begun = threading.Event()

        def insert(own, n=n, begun=begun):
            count = 0
            while (error := outcome(own, f"INSERT INTO a{n} VALUES (1)")) is None:
                count += 1
                begun.set()
            begun.set()
            assert error == "TABLE_OR_VIEW_NOT_FOUND"
            return count

        def rename(own, n=n, begun=begun):
            begun.wait()
            own.sql(f"ALTER TABLE a{n} RENAME TO b{n}")

        *counts, renamed = together(insert, insert, insert, rename)
        assert (renamed, session.table(f"b{n}").count()) == (None, sum(counts))
        session.sql(f"CREATE TABLE a{n} USING {format} AS SELECT 2 AS x")
        assert (rows(session.table(f"a{n}")), session.table(f"b{n}").count()) == ([(2,)], sum(counts))


@FORMATS
def test_one_of_two_renames_wins(format, session, together):
    for n in range(ROUNDS):
        session.sql(f"CREATE TABLE a{n} USING {format} AS SELECT 1 AS x")
        seen = together(*(f"ALTER TABLE a{n} RENAME TO {name}{n}" for name in "bc"))
        assert sorted(seen, key=str) == [None, "TABLE_OR_VIEW_NOT_FOUND"]
        assert rows(session.table(f"{'bc'[seen.index(None)]}{n}")) == [(1,)]
    assert len(names(session)) == ROUNDS


@FORMATS
def test_one_of_the_rivals_for_a_name_wins(format, session, together):
    for n in range(ROUNDS):
        session.sql(f"CREATE TABLE a{n} AS SELECT 0 AS x")
        creators = [f"CREATE TABLE t{n} USING {kind} AS SELECT {x} AS x" for x, kind in enumerate([format] * 2, 1)]
        seen = together(f"ALTER TABLE a{n} RENAME TO t{n}", *creators, f"CREATE TABLE t{n} AS SELECT 3 AS x")
        assert sorted(seen, key=str) == [None, *["TABLE_OR_VIEW_ALREADY_EXISTS"] * 3]
        assert rows(session.table(f"t{n}")) == [(seen.index(None),)]


@FORMATS
def test_all_who_accept_an_existing_table_succeed(format, session, together, lake):
    for n in range(ROUNDS):
        assert together(*[f"CREATE TABLE IF NOT EXISTS t{n} USING {format} AS SELECT 1 AS x"] * 4) == [None] * 4

        def append(own, n=n):
            own.range(3).write.format(format).mode("append").saveAsTable(f"u{n}")
            own.range(3).write.format(format).mode("append").save(f"{lake}/by_path{n}")

        assert together(*[append] * 4) == [None] * 4
        found = [session.read.format(format).load(f"{lake}/{name}{n}").count() for name in ("t", "u", "by_path")]
        assert found == [1, 12, 12]


@FORMATS
def test_a_table_and_the_drop_of_its_database_do_not_both_succeed(format, session, together):
    for n in range(ROUNDS):
        session.sql(f"CREATE DATABASE d{n}")
        seen = together(f"CREATE TABLE d{n}.t USING {format} AS SELECT 1 AS x", f"DROP DATABASE d{n}")
        assert seen in ([None, "SCHEMA_NOT_EMPTY"], ["SCHEMA_NOT_FOUND", None])
        session.sql(f"CREATE DATABASE IF NOT EXISTS d{n}")
        session.sql(f"CREATE TABLE IF NOT EXISTS d{n}.t AS SELECT 2 AS x")
        assert rows(session.table(f"d{n}.t")) == [(1 if seen[0] is None else 2,)]


@FORMATS
def test_a_name_is_free_after_a_drop_among_writers(format, session, together):
    for n in range(ROUNDS):
        session.sql(f"CREATE TABLE t{n} USING {format} AS SELECT 1 AS x")
        seen = together(f"DROP TABLE t{n}", f"DROP TABLE IF EXISTS t{n}", *[f"INSERT INTO t{n} VALUES (2)"] * 2)
        assert set(seen) <= {None, "TABLE_OR_VIEW_NOT_FOUND"}
        session.sql(f"CREATE TABLE t{n} AS SELECT 3 AS x")
        assert rows(session.table(f"t{n}")) == [(3,)]


def test_parquet_overwrites_end_with_the_rows_of_one(session, together):
    session.sql("CREATE TABLE t USING parquet PARTITIONED BY (p) AS SELECT 0 AS x, id AS p FROM range(4)")
    for _ in range(ROUNDS):
        assert together(*(f"INSERT OVERWRITE t SELECT {x}, id FROM range(4)" for x in range(3))) == [None] * 3
        assert rows(session.sql("SELECT count(*), count(DISTINCT x) FROM t")) == [(4, 1)]


def test_no_insert_is_lost_to_a_conversion(session, together):
    for n in range(ROUNDS):
        session.sql(f"CREATE TABLE t{n} USING parquet AS SELECT 0 AS x")
        assert together(f"CONVERT TO DELTA t{n}", *[f"INSERT INTO t{n} VALUES (1)"] * 2) == [None] * 3
        assert session.table(f"t{n}").count() == 3


def test_concurrent_changes_of_an_entry_are_all_kept(session, together):
    session.sql("CREATE TABLE t (x INT) USING parquet")
    for n in range(ROUNDS):
        assert together(*(f"ALTER TABLE t SET TBLPROPERTIES ('{key}{n}' = '1')" for key in "abcd")) == [None] * 4
    assert session.sql("SHOW TBLPROPERTIES t").count() == 4 * ROUNDS
