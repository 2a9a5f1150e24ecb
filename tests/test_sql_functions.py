"""Variables and SQL functions: what Spark cannot record. tests/conformance/cases has the rest."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import siltstone
from support import files, refused, rows


def test_a_stored_function_means_the_same_in_every_session(session, warehouse):
    session.sql("CREATE TABLE rates AS SELECT 2 AS rate")
    session.sql("SET TIME ZONE 'Asia/Tokyo'")
    declaration = "f(x DECIMAL(5, 1), pause INTERVAL DAY DEFAULT INTERVAL 1 DAY) COMMENT 'it\\'s'"
    body = "x * (SELECT rate FROM rates) + hour(timestamp_seconds(:start) + pause)"
    session.sql(f"CREATE FUNCTION {declaration} RETURN {body}", {"start": 0})
    other = siltstone.Session(warehouse)
    other.sql("CREATE DATABASE elsewhere")
    other.sql("USE elsewhere")
    other.sql("CREATE TEMP VIEW rates AS SELECT 100 AS rate")
    assert rows(other.sql("SELECT default.f(1.5)")) == [(12,)]
    name, _, usage, body = (row[0] for row in other.sql("DESCRIBE FUNCTION EXTENDED default.f").collect())
    assert name == "Function: spark_catalog.default.f"
    assert "(x DECIMAL(5,1), pause INTERVAL DAY DEFAULT INTERVAL 1 DAY) RETURNS DECIMAL" in usage
    assert body.endswith("hour(timestamp_seconds(0) + pause)")


def test_only_a_commit_with_functions_has_their_format(session, warehouse):
    def formats():
        commits = sorted((warehouse / "_siltstone.catalog" / "commits.v2").glob("*.json"))
        return [json.loads(commit.read_text())["formatVersion"] for commit in commits]

    session.sql("CREATE TEMP FUNCTION g() RETURN 1")
    session.sql("CREATE VIEW v AS SELECT 1 AS a")
    session.sql("CREATE FUNCTION v() RETURN 2")
    for number in range(40):
        session.sql(f"CREATE DATABASE d{number}")
    # The last is the checkpoint.
    assert formats() == [3, 4] + [2] * 40 + [4]
    assert rows(siltstone.Session(warehouse).sql("SELECT a, v() FROM v")) == [(1, 2)]


@pytest.mark.parametrize(
    ("statement", "effect"),
    [
        ("CREATE FUNCTION g() RETURN 1", "the function is created"),
        ("CREATE OR REPLACE FUNCTION d.f() RETURN 2", "the function is replaced"),
        ("DROP FUNCTION d.f", "the function is dropped"),
        ("DROP DATABASE d CASCADE", "the function d.f is dropped"),
    ],
)
def test_a_dry_run_changes_nothing(statement, effect, session, warehouse):
    session.sql("CREATE DATABASE d")
    session.sql("CREATE FUNCTION d.f() RETURN 1")
    before = files(warehouse)
    assert effect in session.sql(f"EXPLAIN {statement}").first()[0]
    assert files(warehouse) == before


def test_one_of_several_gets_the_name(session, warehouse):
    def create(number):
        try:
            siltstone.Session(warehouse).sql(f"CREATE FUNCTION f() RETURN {number}")
        except siltstone.SiltstoneError as error:
            return error.getCondition()
        return number

    with ThreadPoolExecutor(6) as pool:
        outcomes = list(pool.map(create, range(6)))
    [winner] = [outcome for outcome in outcomes if outcome != "ROUTINE_ALREADY_EXISTS"]
    assert rows(session.sql("SELECT f()")) == [(winner,)]


def test_a_circle_through_a_view_is_refused(session):
    session.sql("CREATE FUNCTION f() RETURN 1")
    session.sql("CREATE VIEW v AS SELECT f() AS a")
    with refused("CYCLIC_FUNCTION_REFERENCE"):
        session.sql("CREATE OR REPLACE FUNCTION f() RETURN SELECT max(a) FROM v")
    assert rows(session.table("v")) == [(1,)]


def test_functions_that_double_at_each_level_are_refused(session):
    session.sql("CREATE TEMP FUNCTION f0() RETURN 1")
    with refused("FAILED_TO_PARSE_TOO_COMPLEX"):
        for level in range(1, 30):
            session.sql(f"CREATE TEMP FUNCTION f{level}() RETURN f{level - 1}() + f{level - 1}()")


def test_a_dataframe_keeps_the_values_and_functions_that_it_was_made_with(session):
    session.sql("DECLARE n = 1")
    session.sql("CREATE TEMP FUNCTION f(x INT) RETURN x * 10")
    session.sql("CREATE FUNCTION g(x INT) RETURN x * 100")
    early = session.sql("SELECT n AS a, f(n) AS b, g(n) AS c")
    session.sql("SET VAR n = 2")
    later = early.selectExpr("*", "n")
    session.sql("DROP TEMPORARY VARIABLE n")
    session.sql("CREATE OR REPLACE TEMP FUNCTION f(x INT) RETURN 0")
    session.sql("DROP FUNCTION g")
    assert rows(early) == [(1, 10, 100)]
    assert rows(later) == [(1, 10, 100, 2)]


def test_a_variable_is_the_sessions_own(session, warehouse):
    session.sql("DECLARE n = 1")
    with refused("UNRESOLVED_COLUMN"):
        siltstone.Session(warehouse).sql("SELECT n")


@pytest.mark.parametrize(
    "value",
    [
        "'it\\'s :a ? --'",
        "array(named_struct('a b', 1.50, 'c', CAST(NULL AS DATE)))",
        "map(1, array(double('NaN'), -0.0D, 1e300))",
        "X'00FF'",
        "TIMESTAMP '2030-10-27 02:30:00+01:00'",
        "TIMESTAMP_NTZ '2030-03-31 02:30:00'",
        "INTERVAL '-1-2' YEAR TO MONTH",
        "parse_json('{\"a\": [1.5, null]}')",
        "-128Y",
    ],
)
def test_an_argument_of_execute_immediate_keeps_its_value(value, session):
    session.sql("SET TIME ZONE 'Europe/Oslo'")
    session.sql(f"DECLARE v = {value}")
    query = "SELECT typeof({0}), to_json(array({0}))"
    given = session.sql(f"EXECUTE IMMEDIATE '{query.format(':v')}' USING v")
    assert rows(given) == rows(session.sql(query.format("v")))


def test_identifier_takes_parameters_as_names_and_never_as_sql(session):
    session.sql("CREATE TABLE IDENTIFIER(:db '.' :name) AS SELECT 1 AS a", {"db": "default", "name": "t"})
    session.sql("CREATE VIEW v AS SELECT IDENTIFIER(?) FROM IDENTIFIER(lower(?))", ["`a`", "T"])
    assert rows(session.table("v")) == [(1,)]
    with refused("PARSE_SYNTAX_ERROR", "IDENTIFIER"):
        session.sql("SELECT * FROM IDENTIFIER(:name)", {"name": "t UNION ALL SELECT 2"})
