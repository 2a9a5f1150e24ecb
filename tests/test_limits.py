"""Large input works, and input past a limit is refused. Each runs in a process, so that a crash would show."""

import json
from pathlib import Path

import pytest

from support import actions, rows

DEEP = "(" * 5000 + "id > 0" + ")" * 5000


@pytest.mark.long
@pytest.mark.parametrize(
    "condition",
    [
        " OR ".join(f"id = {2 * number}" for number in range(20_000)),
        f"id IN ({', '.join(str(2 * number) for number in range(100_000))})",
    ],
    ids=["or", "in"],
)
def test_long_conditions_work(condition, cli):
    script = f"CREATE TABLE t AS SELECT * FROM range(10); DELETE FROM t WHERE {condition} AND id > -1;"
    printed = cli.json("sql", "-f", "-", stdin=f"{script} SELECT count(*) AS n FROM range(10) WHERE {condition}")
    assert printed == [{"num_affected_rows": 5}, {"n": 5}]


def test_ten_thousand_columns_work(session):
    session.createDataFrame([{f"c{number:04}": number for number in range(10_000)}]).write.saveAsTable("t")
    session.sql("ALTER TABLE t ADD COLUMN last INT")
    assert rows(session.table("t")) == [(*range(10_000), None)]


@pytest.mark.parametrize(
    "statement",
    [
        f"SELECT {DEEP} FROM range(1)",
        "SELECT " + "NOT " * 50_000 + "true",
        "SELECT " + " + ".join(["id"] * 50_000) + " FROM range(1)",
        "SELECT * FROM " + "(SELECT * FROM " * 5000 + "range(1)" + ")" * 5000,
        "CREATE TABLE t (a " + "ARRAY<" * 5000 + "INT" + ">" * 5000 + ")",
    ],
    ids=["parentheses", "not", "sum", "subqueries", "type"],
)
def test_deep_statements_are_refused(statement, cli):
    assert "deep" in cli("sql", "-f", "-", stdin=statement, status=1).stderr


@pytest.mark.parametrize(
    "change",
    [
        {"configuration": {"delta.constraints.c": DEEP}},
        {"schemaString": '{"type":"array","elementType":' * 50_000 + '"long"' + "}" * 50_000},
    ],
    ids=["constraint", "schema"],
)
def test_deep_text_in_a_log_is_refused(change, session, cli):
    session.range(1).write.save("t")
    Path(f"t/_delta_log/{1:020}.json").write_text(json.dumps({"metaData": dict(actions("t"))["metaData"] | change}))
    assert "deep" in cli("sql", "INSERT INTO delta.`t` VALUES (1)", status=1).stderr


def test_deep_and_huge_records_are_refused(cli):
    Path("deep.json").write_text('{"a":' * 5000 + "1" + "}" * 5000)
    assert "deep" in cli("write", "deep.json", "t", status=1).stderr
    Path("huge.json").write_text(json.dumps({"a": "x" * 3_000_000}))
    refusal = cli("write", "huge.json", "t", "--source-option", "maxRecordBytes=1000000", status=1)
    assert "maxRecordBytes" in refusal.stderr
