"""Joins in the order that their sizes suggest, with scans narrowed by their keys, give the rows that DuckDB gives."""

import os
import re
from random import Random

import duckdb
import pytest

import siltstone
from support import rows

ROUNDS = int(os.environ.get("DIFFERENTIAL_ROUNDS", "2"))
# The tables share their columns' names. Each key has NULLs and repeats, and `far` is too sparse for a bitmap.
COLUMNS = """id, nullif(id * {step} % 1999, 7) k, CAST(id % 701 AS INT) j, id % 997 * 1000000007 - 99000000000 far,
    'n' || nullif(id % 1301, 3) s, CAST(id % 811 AS DECIMAL(9, 2)) d,
    DATE '2020-01-01' + CAST(id % 907 AS INT) AS day"""
TABLES = {"large": (6000, 1), "middle": (2500, 3), "other": (1500, 11), "small": (40, 50)}
KEYS = ["id", "id", "k", "j", "far", "s", "d", "day"]


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    session, reference = siltstone.Session(warehouse=tmp_path_factory.mktemp("joins")), duckdb.connect()
    for name, (count, step) in TABLES.items():
        select = f"SELECT {COLUMNS.format(step=step)} FROM range"
        for run in (session.sql, reference.sql):
            run(f"CREATE TABLE {name} AS {select}({count // 2}) t(id)")
            run(f"INSERT INTO {name} {select}({count // 2}, {count}) t(id)")
    return session, reference


def draw_source(random):
    table, key = random.choice(list(TABLES)), random.choice(KEYS)
    least = ", ".join(name if name == key else f"min({name}) AS {name}" for name in dict.fromkeys(KEYS))
    return random.choice(
        [
            table,
            table,
            f"(SELECT * FROM {table} WHERE id % 37 = {random.randrange(37)})",
            f"(SELECT * FROM {table} WHERE id < {random.choice([0, 30, 300])})",
            f"(SELECT {least} FROM {table} GROUP BY {key})",
            f"(SELECT * FROM {table} ORDER BY id DESC LIMIT 1200)",
            f"(SELECT * FROM {table} UNION ALL SELECT * FROM small)",
        ]
    )


def draw_query(random):
    text, visible = f"{draw_source(random)} t0", ["t0"]
    for number in range(1, random.randint(2, 5)):
        kind, own = random.choice(["INNER"] * 8 + ["LEFT", "RIGHT", "FULL", "SEMI", "ANTI"]), f"t{number}"
        conditions = [f"{own}.{key} = {random.choice(visible)}.{key}" for key in random.sample(KEYS, 2)]
        extras = [conditions[1], f"{own}.id >= {random.choice(visible)}.j", f"{own}.k = {random.choice(visible)}.id"]
        on = " AND ".join([conditions[0], *random.sample(extras, random.choice([0, 0, 1, 2]))])
        text += f" {kind} JOIN {draw_source(random)} {own} ON {on}"
        visible += [] if kind in ("SEMI", "ANTI") else [own]
    ids = [f"{name}.id" for name in random.sample(visible, random.randint(1, len(visible)))]
    if random.random() < 0.3:
        return f"SELECT {', '.join(ids)} FROM {text} ORDER BY {' NULLS LAST, '.join(ids[::-1])} NULLS LAST LIMIT 5"
    return f"SELECT count(*), {', '.join(f'sum({it}), count(DISTINCT {it})' for it in ids)} FROM {text}"


@pytest.mark.parametrize("seed", range(ROUNDS * 3))
def test_random_joins(seed, engines):
    (session, reference), random = engines, Random(seed)
    for _ in range(15):
        query = draw_query(random)
        assert [tuple(row) for row in session.sql(query).collect()] == reference.sql(query).fetchall(), query


def plan_of(session, query):
    return session.sql(f"EXPLAIN {query}").collect()[0][0]


def test_the_join_that_gives_fewest_rows_runs_first_and_holds_its_smaller_side(engines):
    query = """SELECT count(*) FROM (SELECT j a_j FROM large) JOIN (SELECT j b_j, id b_id FROM middle) ON a_j = b_j
        JOIN (SELECT k FROM small) ON k = b_id"""
    keys = re.findall(r"on=\[\((\w+)@\d+, (\w+)@\d+\)\]", plan_of(engines[0], query))
    assert keys == [("j", "j"), ("k", "id")]


def test_a_join_does_not_read_the_files_that_lack_its_keys(session, tmp_path):
    session.sql(f"CREATE TABLE facts LOCATION '{tmp_path}/facts' AS SELECT id FROM range(5000)")
    [unwanted] = (tmp_path / "facts").glob("*.parquet")
    session.sql("INSERT INTO facts SELECT id FROM range(5000, 10000)")
    session.sql("CREATE TABLE wanted AS SELECT id FROM range(7000, 7200)")
    unwanted.unlink()
    assert rows(session.sql("SELECT count(*) FROM facts JOIN wanted USING (id)")) == [(200,)]
    grouped = "SELECT sum(n) FROM (SELECT id, count(*) n FROM facts GROUP BY id) JOIN wanted USING (id)"
    assert rows(session.sql(grouped)) == [(200,)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        # The first join drops the row whose id is 0.
        (
            """SELECT count(*) FROM large a JOIN (SELECT id FROM middle WHERE id > 0) b ON a.id = b.id
            JOIN small c ON c.id = a.j AND 5000 DIV (a.id + c.id) >= 0""",
            159,
        ),
        ("SELECT count(*) FROM small a JOIN (SELECT 6000 DIV id q FROM large WHERE id > 0) b ON a.id = b.q", 5849),
        ("SELECT count(DISTINCT j) + sum(10 DIV j) FILTER (WHERE j > 0) FROM small", 67),
        ("SELECT sum(10 DIV j) FILTER (WHERE j > 0) FROM small GROUP BY id < 0", 27),
    ],
)
def test_nothing_is_computed_for_rows_that_the_query_drops_before(query, expected, engines):
    assert rows(engines[0].sql(query)) == [(expected,)]


@pytest.mark.parametrize("sign", ["=", "<=>"])
@pytest.mark.parametrize(
    "key",
    [
        "struct(id, NULL, s)",
        "array(id, k)",
        "struct(id, if(id % 2 = 0, double('NaN'), 0d * {sign}1))",
        "array(struct(id))",
    ],
)
def test_a_join_on_structs_or_arrays_hashes_them(key, sign, engines):
    sides = [f"(SELECT if(id = 5, NULL, {key.format(sign=it)}) x FROM other)" for it in "+-"]
    query = f"SELECT count(*) FROM {sides[0]} a JOIN {sides[1]} b ON a.x {sign} b.x"
    assert "HashJoinExec" in plan_of(engines[0], query)
    assert rows(engines[0].sql(query)) == [(1499 if sign == "=" else 1500,)]


@pytest.mark.parametrize("grouping", ["", "GROUP BY j % 3", "GROUP BY ROLLUP (j % 3)"])
@pytest.mark.parametrize("condition", ["id >= 0", "id % 2 > 5"])
@pytest.mark.parametrize(
    "calls",
    [
        "count(DISTINCT s)",
        "count(DISTINCT s), count(DISTINCT k), count(DISTINCT k) FILTER (WHERE id < 99)",
        "count(*), count(DISTINCT d), sum(d), avg(id), max(s), max(CAST(k AS DOUBLE)), bool_or(k > 5), sum(DISTINCT j)",
    ],
)
def test_distinct_counts_beside_other_aggregates(calls, condition, grouping, engines):
    query = f"SELECT {calls} FROM large WHERE {condition} {grouping}"
    # Unlike DuckDB, Spark gives no total of no rows.
    expected = [] if "ROLLUP" in grouping and "%" in condition else engines[1].sql(query).fetchall()
    assert rows(engines[0].sql(query)) == sorted(expected, key=repr)


@pytest.mark.parametrize("source", ["list", "csv", "range"])
def test_a_small_source_that_is_no_table_is_the_side_that_is_held(source, engines, tmp_path):
    session = engines[0]
    (tmp_path / "few.csv").write_text("3\n4\n")
    few = {
        "list": lambda: session.createDataFrame([(3,), (4,)], "wanted BIGINT"),
        "csv": lambda: session.read.schema("wanted BIGINT").csv(str(tmp_path / "few.csv")),
        "range": lambda: session.sql("SELECT * FROM range(5998, 8000) t(wanted)"),
    }
    few[source]().createOrReplaceTempView("few")
    query = "SELECT count(*) FROM large JOIN few ON id = wanted"
    assert re.search(r"StreamingTableExec.*\n.*DataSourceExec.*dynamic_filters=1", plan_of(session, query))
    assert rows(session.sql(query)) == [(2,)]
