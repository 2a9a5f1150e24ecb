"""Both sides of a join repeat a key. Their pairs are too many to visit, and the answer does not need them."""

import duckdb
import pytest

import siltstone
from support import refused, rows

EACH = 100_000
# A third each of 0, 1 and NULL.
OURS = f"(SELECT id, nullif(id % 3, 2) k FROM range({3 * EACH}))"


def theirs(count, other="5"):
    return f"(SELECT id, if(id % 2 = 0, 0, {other}) k FROM range({count}))"


@pytest.mark.parametrize("count", [EACH, 9 * EACH], ids=["fewer", "more"])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SEMI JOIN {b} b ON a.k = b.k", EACH),
        ("ANTI JOIN {b} b ON a.k = b.k", 2 * EACH),
        ("SEMI JOIN {nulls} b ON a.k <=> b.k", 2 * EACH),
        ("SEMI JOIN {b} b ON string(a.k) = string(b.k) AND a.id % 2 = b.id % 2", EACH // 2),
        ("SEMI JOIN {b} b ON array(a.k) = array(b.k)", EACH),
        ("WHERE k NOT IN (SELECT k FROM {b})", EACH),
        ("WHERE k NOT IN (SELECT k FROM {nulls})", 0),
        ("WHERE id = 1 OR k IN (SELECT k FROM {b})", EACH + 1),
        ("WHERE id = 0 OR k NOT IN (SELECT k FROM {b})", EACH + 1),
        ("WHERE id = 0 OR k NOT IN (SELECT k FROM {nulls})", 1),
        ("WHERE id = 0 OR EXISTS (SELECT 1 FROM {b} WHERE k = 5)", 3 * EACH),
        ("WHERE id = 0 OR EXISTS (SELECT 1 FROM {b} WHERE k = 6)", 1),
    ],
)
def test_a_join_that_asks_whether_there_is_a_match(query, expected, count, session):
    query = query.format(b=theirs(count), nulls=theirs(count, "NULL"))
    assert rows(session.sql(f"SELECT count(*) FROM {OURS} a {query}")) == [(expected,)]


@pytest.mark.parametrize("count", [EACH, 9 * EACH], ids=["fewer", "more"])
def test_rare_keys_beside_a_repeated_one_in_a_join_that_spills(count, warehouse):
    session = siltstone.Session(warehouse=warehouse, conf={"siltstone.memoryLimit": "8m", "siltstone.threads": 2})
    query = f"SELECT count(*) FROM {theirs(3 * EACH, 'id')} a SEMI JOIN {theirs(count, 'id')} b ON a.k = b.k"
    assert rows(session.sql(query)) == [(3 * EACH // 2 + min(count, 3 * EACH) // 2,)]


def test_a_further_condition_sees_every_row_of_a_key(session):
    query = f"SELECT count(*) FROM {theirs(1000)} a SEMI JOIN {theirs(1000)} b ON a.k = b.k AND a.id < b.id"
    assert rows(session.sql(query)) == [(998,)]


@pytest.mark.parametrize("count", [EACH, 4 * EACH], ids=["fewer", "more"])
def test_the_latest_row_of_a_key_by_not_exists(count, session):
    later = f"SELECT 1 FROM {theirs(count)} b WHERE b.k = a.k AND b.id > a.id"
    expected = 2 * EACH + len([id for id in range(0, 3 * EACH, 3) if id >= count - 2])
    assert rows(session.sql(f"SELECT count(*) FROM {OURS} a WHERE NOT EXISTS ({later})")) == [(expected,)]


@pytest.mark.parametrize(
    "condition",
    [
        "a.v < b.v",
        "b.v - 3 <= a.v - 90",
        "a.v <> b.v",
        "a.v > b.v AND a.w <> b.w",
        "b.v > a.v AND b.v < a.v + 2",
        "a.v > b.v + 50 OR a.w < b.w",
        "a.v + b.v > 180",
        "a.s < b.s AND a.w = b.w + a.k",
        "CASE WHEN a.w = 0 THEN a.v < b.v END",
    ],
)
def test_further_conditions_on_repeated_keys(condition, session):
    """Key 1 has one value of `v`, key 2 has only NULL, and the last keys are rare."""
    key = "if(id < 900, nullif(id % 5, 4), id % 50)"
    value = f"CASE {key} WHEN 1 THEN 40 WHEN 2 THEN NULL ELSE nullif(id * {{step}} % 101, 9) END"
    side = f"(SELECT id, {key} k, {value} v, id % 3 w, 'n' || id * {{step}} % 97 s FROM range({{count}}) t(id))"
    for count in (800, 1500):
        a, b = side.format(step=37, count=1000), side.format(step=11, count=count)
        exists = f"EXISTS (SELECT 1 FROM {b} b WHERE a.k = b.k AND ({condition}))"
        for test in (exists, f"NOT {exists}", f"id < 3 OR {exists}"):
            query = f"SELECT id FROM {a} a WHERE {test}"
            assert sorted(rows(session.sql(query))) == sorted(duckdb.sql(query).fetchall()), query


@pytest.fixture
def merge(session):
    session.sql(f"CREATE TABLE t AS SELECT * FROM {OURS}")
    return lambda clauses: rows(session.sql(f"MERGE INTO t USING {theirs(2 * EACH)} s ON t.k = s.k {clauses}"))


def test_a_merge_stops_at_a_second_match(merge):
    with refused("DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE"):
        merge("WHEN MATCHED THEN UPDATE SET *")


@pytest.mark.parametrize(
    ("clauses", "counts"),
    [
        ("WHEN MATCHED THEN DELETE", {1: EACH, None: EACH}),
        ("WHEN NOT MATCHED THEN INSERT *", {0: EACH, 1: EACH, 5: EACH, None: EACH}),
        ("WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE THEN DELETE", {5: EACH}),
    ],
)
def test_a_merge_that_allows_many_matches(clauses, counts, merge, session):
    merge(clauses)
    assert dict(rows(session.sql("SELECT k, count(*) FROM t GROUP BY k"))) == counts
