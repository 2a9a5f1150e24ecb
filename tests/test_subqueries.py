"""Subqueries that an optimizer easily gets wrong. Each has DuckDB's answer, or is refused."""

import duckdb
import pytest

from support import refused, rows

TABLES = [
    "CREATE TABLE e (id INT, d INT, sal INT)",
    "INSERT INTO e VALUES (1, 10, 100), (2, 10, 200), (3, 20, 200), (4, 20, NULL), (5, NULL, 50)",
    "CREATE TABLE o (id INT, d INT, amt INT)",
    "INSERT INTO o VALUES (1, 10, 5), (1, 10, 7), (2, 20, 1), (9, 40, 3), (NULL, NULL, 4)",
]
MINE = "FROM o WHERE o.id = e.id"


@pytest.fixture(autouse=True)
def reference(session):
    other = duckdb.connect()
    for statement in TABLES:
        session.sql(statement)
        other.sql(statement)
    return other


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM (SELECT 'e' t, count(*) n FROM e UNION ALL SELECT 'o', count(*) FROM o) WHERE t = 'o'",
        "SELECT * FROM (SELECT 'e' t, sum(sal) n FROM e) WHERE t = 'o'",
        "SELECT * FROM (SELECT count(*) n FROM e) WHERE (SELECT max(id) FROM o) = 1",
        "SELECT count(*) FROM e HAVING 1 = 0",
        "SELECT id FROM e WHERE 5 NOT IN (SELECT d FROM o)",
        "SELECT id FROM e WHERE 5 NOT IN (SELECT amt + 10 FROM o)",
        "SELECT id FROM e WHERE 10 IN (SELECT d FROM o)",
        "SELECT id FROM e WHERE CAST(NULL AS INT) NOT IN (SELECT amt FROM o)",
        "SELECT (SELECT 'a' FROM e WHERE id = 99) IS NULL",
        "SELECT id, (SELECT 1 FROM o WHERE o.id = 99) FROM e",
        "SELECT id FROM e WHERE (SELECT 1 FROM o WHERE amt = 99) IS NOT NULL",
        f"SELECT id FROM e WHERE EXISTS (SELECT max(amt) {MINE})",
        f"SELECT id FROM e WHERE EXISTS (SELECT max(amt) {MINE} HAVING max(amt) IS NULL)",
        f"SELECT id FROM e WHERE NOT EXISTS (SELECT count(*) {MINE} HAVING count(*) > 1)",
        f"SELECT id FROM e WHERE EXISTS (SELECT 1 FROM (SELECT count(*) c {MINE}) WHERE c = 0)",
        f"SELECT id FROM e WHERE EXISTS (SELECT 1 {MINE} LIMIT 1)",
        f"SELECT id FROM e WHERE 0 IN (SELECT count(*) {MINE})",
        f"SELECT id FROM e WHERE id NOT IN (SELECT count(*) {MINE} HAVING count(*) <> 2)",
        f"SELECT id, (SELECT count(*) {MINE}) FROM e",
        f"SELECT id, (SELECT count(*) + 1 {MINE} HAVING count(*) < 2) FROM e",
        f"SELECT id, (SELECT coalesce(sum(amt), -1) {MINE}) FROM e",
        f"SELECT id, (SELECT max(amt) {MINE} HAVING count(*) = 1) FROM e",
        "SELECT d, (SELECT max(amt) FROM o WHERE o.d = e.d) FROM e GROUP BY d",
        "SELECT d, sum(sal) sal FROM e GROUP BY d HAVING sal > 200",
        "SELECT -d AS d FROM e GROUP BY d HAVING d > 10",
        f"SELECT (SELECT max(r) FROM (SELECT count(*) OVER () r {MINE})) FROM e",
        f"SELECT (SELECT sum(c) FROM (SELECT count(*) c {MINE})) FROM e",
        f"SELECT id FROM e WHERE EXISTS (SELECT 1 FROM (SELECT rank() OVER (ORDER BY amt) r {MINE}) WHERE r = 1)",
        f"SELECT id FROM e WHERE EXISTS (SELECT 1 {MINE} OFFSET 1)",
        f"SELECT id FROM e WHERE EXISTS (SELECT 1 FROM (SELECT amt {MINE} ORDER BY amt LIMIT 1) WHERE amt = 7)",
        f"SELECT id FROM e WHERE EXISTS (SELECT count(*) {MINE} HAVING count(*) < e.d)",
        f"SELECT id FROM e WHERE EXISTS (SELECT d {MINE} EXCEPT SELECT 10)",
        f"SELECT id FROM e WHERE EXISTS (SELECT 1 FROM o a LEFT JOIN (SELECT * {MINE}) b ON a.d = b.d)",
        f"SELECT EXISTS (SELECT 1 {MINE}) FROM e",
        "SELECT id, (SELECT count(*) FROM o WHERE o.d > e.d OR o.id = e.id) FROM e",
        "SELECT id, if(d IN (SELECT d FROM o WHERE o.id <= e.id), 1, 0), if(d NOT IN (SELECT d FROM o), 1, 0) FROM e",
        f"SELECT id FROM e WHERE d IN (SELECT d {MINE} ORDER BY amt LIMIT 1)",
        f"SELECT id, sum((SELECT count(*) {MINE})) FROM e GROUP BY id",
        f"SELECT CASE WHEN EXISTS (SELECT 1 {MINE}) THEN 1 ELSE 0 END, count(*) FROM e GROUP BY 1",
        "SELECT e.id, amt FROM e JOIN o ON o.id = e.id AND amt = (SELECT max(amt) FROM o p WHERE p.id = e.id)",
        "SELECT k, count(*) FROM (SELECT (sal > 100) IS TRUE k FROM e) GROUP BY k",
        "SELECT count(*) FROM e GROUP BY ()",
        "SELECT * FROM e a JOIN e b ON a.d IS NOT DISTINCT FROM b.d WHERE a.sal = b.sal",
        "SELECT * FROM e a JOIN e b ON a.d IS NOT DISTINCT FROM b.d JOIN e c ON b.sal = c.sal",
        "SELECT * FROM e a JOIN e b ON a.sal = b.sal JOIN o ON b.d IS NOT DISTINCT FROM o.d",
        "SELECT * FROM e a FULL JOIN e b ON a.id = b.id AND nullif(a.d, 20) IS NOT DISTINCT FROM b.d - 10",
        "SELECT * FROM e a LEFT JOIN e b ON a.d IS NOT DISTINCT FROM b.d WHERE a.sal = b.sal",
        "SELECT a.* FROM e a JOIN e b ON a.sal = b.sal WHERE 0 < (SELECT count(*) FROM o WHERE coalesce(a.d, 0) < o.d)",
        "SELECT d, (SELECT count(*) FROM o WHERE o.d < e.d) FROM e GROUP BY d",
        f"SELECT id FROM e WHERE EXISTS (SELECT 1 {MINE} AND amt > (SELECT avg(amt) FROM o p WHERE p.d >= o.d))",
        f"SELECT id, t.* FROM e, LATERAL (SELECT DISTINCT o.d + sal x {MINE} UNION ALL SELECT sal) t",
    ],
)
def test_same_answer(query, session, reference):
    assert rows(session.sql(query)) == sorted(reference.sql(query).fetchall(), key=repr)


def test_a_list_of_no_rows_is_empty(session):
    sizes = session.sql(f"SELECT id, size((SELECT collect_list(amt) {MINE})) FROM e WHERE id < 4")
    assert rows(sizes) == [(1, 2), (2, 1), (3, 0)]


def test_refused_in_an_update(session):
    with refused("SILTSTONE_UNSUPPORTED"):
        session.sql("UPDATE o SET amt = (SELECT max(sal) FROM e WHERE e.id = o.id)")


def test_outer_rows_that_differ_each_time_are_refused(session):
    drawn = "SELECT transform(array(id), x -> rand())[0] r FROM e"
    with refused("SILTSTONE_UNSUPPORTED", "differ each time"):
        session.sql(f"SELECT (SELECT count(*) FROM o WHERE o.amt < e.r) FROM ({drawn}) e").collect()


@pytest.mark.parametrize("clause", ["ORDER BY :n, id", "GROUP BY :n, id ORDER BY id"])
def test_a_parameter_is_no_position(clause, session):
    assert [row[0] for row in session.sql(f"SELECT -id FROM e {clause}", {"n": 1}).collect()] == [-1, -2, -3, -4, -5]


def test_a_long_chain_of_lateral_joins_is_refused(session):
    with refused("FAILED_TO_PARSE_TOO_COMPLEX"):
        session.sql("SELECT 1 FROM e" + f", LATERAL (SELECT amt {MINE} LIMIT 1)" * 30)


@pytest.mark.parametrize("word", ["IN", "NOT IN"])
@pytest.mark.parametrize("known", ["('x', 1)", "('x', 1), (NULL, 1)"])
@pytest.mark.parametrize(("subject", "columns"), [("h", "h"), ("(h, 1)", "h, n")])
def test_a_membership_that_is_unknown_stays_so_as_a_column(subject, columns, known, word, session):
    test = f"{subject} {word} (SELECT {columns} FROM VALUES {known} AS k(h, n))"
    flags = session.sql(f"SELECT id, {test} AS flag FROM VALUES (1, 'x'), (2, NULL), (3, 'y') AS s(id, h)")
    expected = [(1, word == "IN"), (2, None), (3, None if "NULL" in known else word != "IN")]
    assert rows(flags) == expected
    assert rows(flags.where("NOT flag")) == [row for row in expected if row[1] is False]
