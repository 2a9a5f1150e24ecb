"""Aggregates and windows over many groups, in memory and beyond it, against DuckDB."""

import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import siltstone
from support import refused, rows

ROWS = 24_000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """`t` and `long` are unique, so no two rows tie. The latter's values differ only far from their start."""
    draw, folder = random.Random(5), tmp_path_factory.mktemp("groups")
    times = draw.sample(range(-ROWS, ROWS), ROWS)

    def sometimes(values):
        return [None if draw.random() < 0.1 else draw.choice(values) for _ in range(ROWS)]

    events = pa.table(
        {
            "t": times,
            "long": [f"{'x' * (time % 3 * 15)}{time}" for time in times],
            "few": sometimes("abcdefg"),
            "many": sometimes(range(ROWS // 2)),
            "n": sometimes(range(-9, 9)),
            "x": sometimes([number / 4 for number in range(-99, 99)]),
            "wide": [f"{time}" * 100 for time in times],
        }
    )
    (folder / "events").mkdir()
    for part in range(4):
        pq.write_table(
            events.slice(part * ROWS // 4, ROWS // 4), folder / f"events/{part}.parquet", row_group_size=2000
        )
    return folder


def both(folder, conf):
    session = siltstone.Session(warehouse=folder, conf=conf)
    session.read.parquet(str(folder / "events")).createOrReplaceTempView("events")
    reference = duckdb.connect()
    reference.read_parquet(str(folder / "events/*.parquet")).create_view("events")
    return session, reference


@pytest.fixture(params=[{"siltstone.threads": 3}, {"siltstone.threads": 2, "siltstone.memoryLimit": "12m"}], ids=str)
def engines(request, folder):
    return both(folder, request.param)


def assert_same(engines, ours, theirs=None):
    session, reference = engines
    assert rows(session.sql(ours)) == sorted(reference.sql(theirs or ours).fetchall(), key=repr)


@pytest.mark.parametrize(
    ("window", "condition"),
    [
        ("PARTITION BY many ORDER BY t DESC", "place = 1"),
        ("PARTITION BY few ORDER BY long", "2 > place"),
        ("PARTITION BY few, many % 900 ORDER BY n DESC NULLS FIRST, x NULLS LAST, long DESC", "place <= 1 AND n > 0"),
    ],
)
def test_the_first_row_of_each_key(engines, window, condition):
    numbered = f"SELECT *, row_number() OVER ({window}) place FROM events"
    query = f"SELECT t, wide, place FROM ({numbered}) WHERE {condition}"
    assert "SortExec" not in str(rows(engines[0].sql(f"EXPLAIN {query}")))
    assert_same(engines, query)


@pytest.mark.parametrize("condition", ["place = 1 OR n = 3", "place = 2", "place <= 2", "n = 1"])
def test_other_rows_than_the_first_are_still_numbered(folder, condition):
    numbered = "SELECT t, n, row_number() OVER (PARTITION BY x ORDER BY t) place FROM events"
    assert_same(both(folder, {}), f"SELECT * FROM ({numbered}) WHERE {condition}")


def test_keys_that_seldom_repeat_still_meet(session):
    numbered = (
        "SELECT id, row_number() OVER (PARTITION BY id % 440000 ORDER BY id DESC) place FROM range(0, 450000, 1, 1)"
    )
    assert rows(session.sql(f"SELECT count(*), min(id) FROM ({numbered}) WHERE place = 1")) == [(440_000, 10_000)]


@pytest.mark.parametrize("key", ["few", "many"])
def test_values_are_picked_and_collected(engines, key):
    picked = f"{key}, min(x), max(x) FILTER (WHERE n > 0), max_by(wide, t), min_by(t, long)"
    ours = "max(array(t % 3, t)), sort_array(collect_list(n)), sort_array(collect_set(x))"
    theirs = "max([t % 3, t]), list_sort(list_filter(list(n), lambda n: n NOTNULL)), list_sort(list_distinct(list(x)))"
    assert_same(engines, *(f"SELECT {picked}, {more} FROM events GROUP BY {key}" for more in (ours, theirs)))


@pytest.mark.parametrize("grouping", ["", "GROUP BY few", "GROUP BY many"])
def test_large_sums(engines, grouping):
    terms = (
        "sum(n * 10000000000), sum(t) FILTER (WHERE x > 0), sum(CAST(t AS DECIMAL(38, 0)) * 10000000000000000000000)"
    )
    assert_same(engines, f"SELECT {terms.replace('sum(CAST', 'CAST(sum(CAST')} AS STRING) FROM events {grouping}")


@pytest.mark.parametrize(("kind", "large"), [("BIGINT", 2**63 - 1), ("DECIMAL(38, 0)", 10**38 - 1)])
@pytest.mark.parametrize("grouping", ["", "GROUP BY id % 1"])
def test_a_sum_may_pass_its_limits_only_on_the_way(session, kind, large, grouping):
    def total(function, turn):
        term = f"CAST(if(id < {turn}, '{large}', '-{large}') AS {kind})"
        return rows(session.sql(f"SELECT {function}({term}) FROM range(0, 3001, 1, 3) {grouping}"))

    assert total("sum", 1500) == [(-large,)]
    assert total("try_sum", 1503) == [(None,)]
    with refused("ARITHMETIC_OVERFLOW"):
        total("sum", 1503)


@pytest.mark.parametrize("frame", ["", "ORDER BY t", "ORDER BY t ROWS BETWEEN 9 PRECEDING AND 2 PRECEDING"])
def test_percentiles_and_modes_of_frames(folder, frame):
    session, reference = both(folder, {})
    over = f"OVER (PARTITION BY few {frame})"
    values = f"percentile(x, array(0.25, 1)) {over}, mode(n, true) {over}, mode() WITHIN GROUP (ORDER BY n DESC) {over}"
    found = rows(session.sql(f"SELECT t, {values}, sum(n) {over} FROM events WHERE t % 16 = 0"))
    theirs = f"SELECT t, quantile_cont(x, [0.25, 1]) {over}, list(n) {over}, sum(n) {over} FROM events WHERE t % 16 = 0"
    wanted = []
    for time, quantiles, numbers, total in reference.sql(theirs).fetchall():
        present = sorted(number for number in numbers or [] if number is not None)
        modes = [
            max(order, key=present.count, default=None) for order in (sorted(set(present)), sorted(set(present))[::-1])
        ]
        wanted.append((time, quantiles, *modes, total))
    assert found == sorted(wanted, key=repr)


def test_a_long_running_percentile_does_not_copy_its_frames(session):
    running = "SELECT percentile(id, 0.5) OVER (ORDER BY id) middle FROM range(70000)"
    assert rows(session.sql(f"SELECT sum(middle) FROM ({running})")) == [(sum(range(70_000)) / 2,)]


def test_an_empty_window_may_end_a_parenthesis(tmp_path):
    query = "SELECT abs(sum(-id) OVER ()), (count(*) OVER ()), size(collect_set(id % 2) OVER ()) FROM range(3)"
    assert rows(siltstone.Session(warehouse=tmp_path).sql(query)) == [(3, 3, 2)] * 3


@pytest.mark.long
@pytest.mark.parametrize("limit", ["1g", "48m"])
@pytest.mark.parametrize(
    "key",
    ["id // 2", "nullif(id * 7919 % 600011, 5)", "if(id % 2 = 0, 0, id)", "'k' || id % 300007, id % 3 = 0"],
    ids=["in runs", "scattered", "one heavy", "two columns"],
)
def test_groups_that_are_split_into_buckets(key, limit, warehouse):
    session = siltstone.Session(warehouse=warehouse, conf={"siltstone.memoryLimit": limit, "siltstone.threads": 2})
    halves = " UNION ALL ".join(f"SELECT id FROM range({start}, {start + 2400000}) t(id)" for start in (0, 2400000))
    groups = f"SELECT count(*) n, sum(id) total, max(id) FILTER (WHERE id % 5 > 0) top FROM ({halves}) GROUP BY {key}"
    query = f"SELECT count(*), sum(n * n), sum(total % 1009), count(top), sum(top) FROM ({groups})"
    assert rows(session.sql(query.replace("//", "DIV"))) == duckdb.sql(query).fetchall()
