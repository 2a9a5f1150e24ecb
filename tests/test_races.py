"""Separate processes race on one table, on disk and in buckets, with default settings."""

import json
import multiprocessing
from pathlib import Path

import pytest

import siltstone
from support import refused, rows

ROUNDS = 10


def work(scripts, barrier, results, index, conf):
    session = siltstone.Session(conf=conf)
    outcomes = []
    for script in scripts:
        barrier.wait()
        for statement in script:
            try:
                session.sql(statement)
                outcomes.append(None)
            except siltstone.SiltstoneError as error:
                outcomes.append(error.getCondition())
    results.put((index, outcomes))


def race(*racers, conf=None):
    """Each racer is a list of scripts; all start their nth together. Gives each statement's error class, or None."""
    context = multiprocessing.get_context("spawn")
    barrier, results = context.Barrier(len(racers), timeout=300), context.Queue()
    arguments = [(scripts, barrier, results, index, conf) for index, scripts in enumerate(racers)]
    processes = [context.Process(target=work, args=given, daemon=True) for given in arguments]
    for process in processes:
        process.start()
    outcomes = [outcome for _, outcome in sorted(results.get(timeout=600) for _ in processes)]
    for process in processes:
        process.join()
    return outcomes


def duel(session, lake, setup, *statements):
    """Races the statements on ROUNDS fresh tables. Yields each table with the racers' outcomes."""
    tables = [f"delta.`{lake}/t{number}`" for number in range(ROUNDS)]
    for table in tables:
        for statement in setup:
            session.sql(statement.format(t=table))
    outcomes = race(*([[statement.format(t=table)] for table in tables] for statement in statements))
    return zip(tables, zip(*outcomes))


def test_two_hundred_appends_commit_once_each(lake, session):
    table = f"delta.`{lake}`"
    session.sql(f"CREATE TABLE {table} (id INT)")
    outcomes = race(*([[f"INSERT INTO {table} VALUES ({25 * writer + n})" for n in range(25)]] for writer in range(8)))
    assert outcomes == [[None] * 25] * 8
    assert sorted(rows(session.table(table))) == [(number,) for number in range(200)]
    assert session.doctor(table)["damage"] == []


def test_one_of_two_creators_wins(lake, session):
    creators = [f"CREATE TABLE {{t}} AS SELECT {number} AS id" for number in (0, 1)]
    for table, outcomes in duel(session, lake, [], *creators):
        assert outcomes.count(None) == 1
        assert rows(session.table(table)) == [(outcomes.index(None),)]


def test_one_of_two_creators_gets_the_name(lake):
    racers = ([[f"CREATE TABLE t{n} AS SELECT {racer} AS id"] for n in range(ROUNDS)] for racer in (0, 1))
    session = siltstone.Session(lake)
    for number, outcomes in enumerate(zip(*race(*racers, conf={"spark.sql.warehouse.dir": lake}))):
        assert outcomes.count(None) == 1
        assert rows(session.table(f"t{number}")) == [(outcomes.index(None),)]


def test_no_row_slips_past_a_new_constraint(lake, session):
    racers = ["INSERT INTO {t} VALUES (-1)", "ALTER TABLE {t} ADD CONSTRAINT c CHECK (id > 0)"]
    for table, (append, constraint) in duel(session, lake, ["CREATE TABLE {t} AS SELECT 1 AS id"], *racers):
        assert [append, constraint].count(None) == 1
        assert session.table(table).filter("id < 0").count() == (append is None)


def test_an_append_never_lands_in_another_type(lake, session):
    racers = ["INSERT INTO {t} VALUES (2)", "REPLACE TABLE {t} AS SELECT array('x') AS id"]
    for table, (_, replace) in duel(session, lake, ["CREATE TABLE {t} AS SELECT 1 AS id"], *racers):
        assert rows(session.table(table)) == ([(["x"],)] if replace is None else [(1,), (2,)])


@pytest.mark.parametrize("retries", [0, 100])
def test_merges_lose_no_update(retries, lake, session):
    table = f"delta.`{lake}`"
    session.sql(f"CREATE TABLE {table} AS SELECT 1 AS id, 0 AS n")
    merge = f"MERGE INTO {table} t USING (SELECT 1 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = n + 1"
    racers = race(*[[[merge] * 6]] * 3, conf={"siltstone.conflictRetries": retries})
    outcomes = [outcome for racer in racers for outcome in racer]
    assert all(outcome is None or (not retries and outcome.startswith("DELTA_CONCURRENT_")) for outcome in outcomes)
    assert rows(session.table(table)) == [(1, outcomes.count(None))]


def test_identity_values_never_repeat(lake, session):
    table = f"delta.`{lake}`"
    session.sql(f"CREATE TABLE {table} (id BIGINT GENERATED ALWAYS AS IDENTITY, v INT)")
    racers = race(*[[[f"INSERT INTO {table} (v) VALUES (1), (2)"] * 6]] * 3)
    written = 2 * sum(racer.count(None) for racer in racers)
    assert written >= 12
    assert rows(session.sql(f"SELECT count(*), count(DISTINCT id) FROM {table}")) == [(written, written)]


def test_disjoint_partitions_do_not_conflict(lake, session):
    table = f"delta.`{lake}`"
    session.sql(f"CREATE TABLE {table} PARTITIONED BY (p) AS SELECT 0 AS n, id AS p FROM range(3)")
    assert race(*([[f"UPDATE {table} SET n = n + 1 WHERE p = {p}"] * 6] for p in range(3))) == [[None] * 6] * 3
    assert rows(session.table(table)) == [(6, 0), (6, 1), (6, 2)]


@pytest.mark.parametrize("vectors", ["true", "false"])
def test_optimize_revives_no_row(vectors, lake, session):
    setup = [f"CREATE TABLE {{t}} (id INT) TBLPROPERTIES ('delta.enableDeletionVectors' = '{vectors}')"]
    setup += ["INSERT INTO {t} VALUES (1), (2)", "INSERT INTO {t} VALUES (3)"]
    for table, (delete, _) in duel(session, lake, setup, "DELETE FROM {t} WHERE id = 1", "OPTIMIZE {t}"):
        assert rows(session.table(table)) == [(1,), (2,), (3,)][delete is None :]


def test_concurrent_loads_take_each_file_once(lake, session):
    Path("in").mkdir()
    for number in range(5):
        Path(f"in/{number}.json").write_text(json.dumps({"id": number}))
    load = "COPY INTO {t} FROM 'in' FILEFORMAT = JSON"
    for table, outcomes in duel(session, lake, ["CREATE TABLE {t} (id INT)"], load, load):
        assert None in outcomes
        assert rows(session.table(table)) == [(number,) for number in range(5)]


def test_a_stale_session_notices_a_table_made_anew(session, cli):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    cli("sql", "DROP TABLE t; CREATE TABLE t AS SELECT array(1) AS tags")
    with refused("DATATYPE_MISMATCH"):
        session.sql("INSERT INTO t VALUES (2)")
    assert rows(session.table("t")) == [([1],)]
