"""Work that does not fit the memory limit spills and gives the same rows, or is refused with the setting's name."""

import re
import subprocess
import sys

import duckdb
import pytest

import siltstone
from support import refused, rows

# A tenth of the keys are NULL, a tenth are 7, and the rest come twice.
KEY = "CASE id % 10 WHEN 0 THEN NULL WHEN 1 THEN 7 ELSE id % 15000 END"
TABLES = [
    f"CREATE TABLE a AS SELECT id, {KEY} k, repeat('x', 300) || id s FROM range(30000) t(id)",
    "CREATE TABLE b AS SELECT id, nullif(id % 12000 * 2 + 1, 5) k, repeat('x', 300) || id s FROM range(30000) t(id)",
]
SUMS = "count(*), count(a.id), count(b.id), sum(a.id), sum(b.id), sum(length(a.s) * length(b.s))"
LEFT_SUMS = "count(*), sum(id), sum(length(s))"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("memory")
    for statement in TABLES:
        siltstone.Session(warehouse=folder).sql(statement)
    return folder


@pytest.fixture(scope="module")
def reference():
    other = duckdb.connect()
    for statement in TABLES:
        other.sql(statement)
    return other


def limited(folder, threads=2):
    """A join's left side takes 20 MB."""
    return siltstone.Session(warehouse=folder, conf={"siltstone.memoryLimit": "12m", "siltstone.threads": threads})


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "query",
    [
        *(f"SELECT {SUMS} FROM a {kind} JOIN b ON a.k = b.k" for kind in ["INNER", "LEFT", "RIGHT", "FULL"]),
        f"SELECT {SUMS} FROM a FULL JOIN b ON a.k = b.k AND a.id < b.id",
        f"SELECT {SUMS} FROM a JOIN b ON a.k IS NOT DISTINCT FROM b.k",
        f"SELECT {SUMS} FROM a LEFT JOIN b ON a.id - a.id + 3 = b.k",
        f"SELECT {LEFT_SUMS} FROM a WHERE s IN (SELECT s FROM b WHERE k > 100)",
        f"SELECT {LEFT_SUMS} FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE b.k = a.k AND b.s > a.s)",
        f"SELECT {LEFT_SUMS} FROM a WHERE k NOT IN (SELECT k FROM b WHERE k > 100)",
        f"SELECT {LEFT_SUMS} FROM a WHERE k NOT IN (SELECT k FROM b)",
        f"SELECT {LEFT_SUMS} FROM a WHERE id < 9 OR EXISTS (SELECT 1 FROM b WHERE b.s = a.s AND b.k > 100)",
        "SELECT count(s) FROM (SELECT s FROM a JOIN b USING (s) LIMIT 9000)",
        "SELECT count(DISTINCT s || s), count(DISTINCT id), count(*) FROM a",
        "SELECT count(DISTINCT s || s), max(id) FROM a GROUP BY id < 0",
        "SELECT sum(n * id), sum(length(s)) FROM (SELECT id, s, count(*) OVER (PARTITION BY id % 70) n FROM a)",
    ],
)
def test_same_answer_within_the_limit(query, threads, folder, reference):
    assert rows(limited(folder, threads).sql(query)) == reference.sql(query).fetchall()


def test_a_join_that_spills_keeps_the_order_that_the_plan_counts_on(folder):
    query = "SELECT b.id, a.s FROM a JOIN (SELECT id, s FROM b ORDER BY id LIMIT 30000) b ON a.s = b.s ORDER BY b.id"
    assert [row[0] for row in limited(folder, 1).sql(query).collect()] == list(range(30000))


def test_a_merge_whose_source_does_not_fit(folder):
    session = limited(folder)
    session.sql("CREATE TABLE target AS SELECT id, '' s FROM range(20000, 40000)")
    session.sql(
        "MERGE INTO target t USING a ON t.id = a.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
    )
    assert rows(session.sql("SELECT count(*), count_if(s = repeat('x', 300) || id) FROM target")) == [(40000, 30000)]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT size(collect_set(s || s)) FROM a",
        "SELECT max(s || n) FROM (SELECT s, count(*) OVER () n FROM a)",
        "SELECT max(length(repeat('x', int(id * 9)))) FROM range(8000)",
        "SELECT id FROM range(8000) WHERE length(repeat('x', int(id * 9))) < 0",
    ],
)
def test_what_cannot_spill_names_the_setting(query, folder):
    with refused("SILTSTONE_OUT_OF_MEMORY", "siltstone.memoryLimit") as caught:
        limited(folder).sql(query).collect()
    units = {"B": 1, "KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30}
    *uses, limit = (float(size) * units[unit] for size, unit in re.findall(r"([\d.]+) ([KMG]?B)", str(caught.value)))
    assert sum(uses) > 0.99 * limit, "the figures must show why it does not fit"


def test_memory_does_not_follow_a_limit_clause_or_a_number_of_threads(folder):
    query = "SELECT DISTINCT id FROM a WHERE id < 2 ORDER BY id LIMIT 2147483647"
    assert rows(limited(folder).sql(query)) == [(0,), (1,)]
    assert rows(siltstone.Session(warehouse=folder, conf={"siltstone.threads": 2**62}).sql("SELECT 1")) == [(1,)]


@pytest.mark.parametrize("grouping", ["", "GROUP BY id < 0"])
def test_a_buffer_that_many_values_share_does_not_end_a_statement(cli, grouping):
    query = f"SELECT count(*), count(DISTINCT id + 1, id) FROM range(20000) {grouping}"
    assert cli("sql", query, "--conf", "siltstone.memoryLimit=1g").stdout.split()[-2:] == ["20000", "20000"]


# 200 MB in all, of which one batch of 8,192 rows would hold everything.
WIDE = "(SELECT id, repeat('x', 100000) || id s FROM range(2000))"
# Nothing in the first rows tells that the last 3,000 have 300 MB.
LATE = "if(id < 9000, 1, 20000)"
MEASURED = """
import resource, sys, siltstone
session = siltstone.Session(warehouse=sys.argv[1], conf={"siltstone.memoryLimit": "64m", "siltstone.threads": 2})
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
session.sql("SELECT count(*) FROM range(9) a JOIN range(9) b USING (id)").collect()
before = peak()
print(session.sql(sys.argv[2]).collect()[0][0], peak() - before)
"""


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT count_if(s LIKE '%7') FROM wide WHERE id % 100 > 0", 200),
        ("SELECT count_if(s LIKE '%7') FROM range(2000) r JOIN wide USING (id)", 200),
        ("SELECT count_if(s LIKE '%7') FROM (SELECT s FROM wide WHERE id = 7) CROSS JOIN range(9000)", 9000),
        (
            "SELECT count_if(s LIKE '%7') FROM (SELECT s, id FROM wide WHERE id = 7) JOIN range(9000) t(n) ON id < n",
            8992,
        ),
        (
            "SELECT count_if(n = 1 AND s LIKE '%7') FROM (SELECT s, count(*) OVER (PARTITION BY id) n FROM wide)",
            200,
        ),
        ("SELECT count_if(s LIKE '%7') FROM (SELECT s, id FROM wide CLUSTER BY id)", 200),
        ("SELECT count_if(s > id || 'x') FROM (SELECT id, repeat('x', 300000) s FROM range(900) SORT BY -id)", 900),
        ("SELECT length(max(repeat('x', 300000))) FROM range(9000)", 300000),
        ("SELECT count(DISTINCT s) FROM wide", 2000),
        (
            f"SELECT count_if(s LIKE '%7') FROM (SELECT first(repeat(id, {LATE})) s FROM range(12000) GROUP BY id)",
            1200,
        ),
        (f"SELECT count_if(s LIKE '%7') FROM (SELECT repeat(id, {LATE}) s FROM range(12000))", 1200),
        ("SELECT count_if(s LIKE '%7') FROM (SELECT s FROM wide ORDER BY -id LIMIT 20000)", 200),
        (
            "SELECT max(size(a) + x) FROM (SELECT a, explode(a) x FROM (SELECT sequence(1L, 8000) a FROM range(1)))",
            16000,
        ),
    ],
)
def test_batches_of_wide_rows_are_short(query, expected, wide_folder):
    done = subprocess.run([sys.executable, "-c", MEASURED, wide_folder, query], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    answer, megabytes = map(int, done.stdout.split())
    assert answer == expected
    assert megabytes < 190


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("length(repeat('x', n))", "n"),
        ("try_cast(repeat('0', n) || '7' AS INT)", "7"),
        ("size(sequence(1, n))", "n"),
        ("length(transform(array(n), x -> repeat('x', x))[0])", "n"),
        ("length(format_string('%' || n || 'd', 1))", "n"),
    ],
)
def test_a_batch_that_is_begun_again_gives_each_row_once(value, expected, folder):
    source = "(SELECT id, int(if(id % 3000 < 2700, 1, 2500)) n FROM range(6000))"
    found = rows(limited(folder).sql(f"SELECT id, {value} = {expected}, monotonically_increasing_id() FROM {source}"))
    assert sorted(found) == [(id, True, id) for id in range(6000)]


@pytest.fixture(scope="module")
def wide_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide")
    siltstone.Session(warehouse=folder).sql(f"CREATE TABLE wide AS SELECT * FROM {WIDE}")
    return folder


# Each of these took more than 500 MB while all of a partition's rows got their arrays at once.
@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("percentile_approx(id, 1.0) OVER (PARTITION BY id % 2)", 11999),
        ("size(collect_set(id) OVER (PARTITION BY id % 2))", 6000),
        ("size(collect_set(id) OVER (ORDER BY id))", 12000),
        ("element_at(collect_list(id * 0 + 7) OVER (PARTITION BY id % 2), -1)", 7),
        ("length(max(if(id < 2, repeat('x', 50000), '')) OVER (PARTITION BY id % 2))", 50000),
        ("length(max(if(id = 0, repeat('x', 50000), '')) OVER (ORDER BY id))", 50000),
    ],
)
def test_a_window_does_not_hold_a_large_value_for_each_row(value, expected, tmp_path):
    query = f"SELECT max(x) FROM (SELECT {value} x FROM range(12000))"
    done = subprocess.run([sys.executable, "-c", MEASURED, tmp_path, query], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    answer, megabytes = map(int, done.stdout.split())
    assert answer == expected
    assert megabytes < 190


@pytest.mark.parametrize(
    "value",
    [
        "collect_list(id) OVER (ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)[0]",
        "length(first(if(id = 0, repeat('x', 50000), '')) OVER (PARTITION BY id < 0))",
    ],
)
def test_results_of_a_window_that_cannot_fit_are_refused(value, folder):
    with refused("SILTSTONE_OUT_OF_MEMORY", "siltstone.memoryLimit"):
        limited(folder).sql(f"SELECT max(x) FROM (SELECT {value} x FROM range(5000))").collect()


@pytest.mark.parametrize(
    "frame",
    [
        "PARTITION BY id % 3",
        "PARTITION BY id DIV 7",
        "PARTITION BY id % 3 ORDER BY id",
        "ORDER BY id ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING",
    ],
)
def test_sizes_and_percentiles_over_a_window_are_those_of_its_values(frame, folder):
    query = f"""
        SELECT size(collect_set(v) OVER w), size(collect_list(v) OVER w), percentile_approx(v, 0.5) OVER w,
            percentile_approx(v, array(0, 1)) OVER w, collect_list(v) OVER w
        FROM (SELECT id, if(id % 3 = 0 OR id % 5 = 0, NULL, id * 7919 % 101) v FROM range(1200)) WINDOW w AS ({frame})
    """
    found = limited(folder).sql(query).collect()
    assert len(found) == 1200
    for distinct, count, middle, ends, values in found:
        values = sorted(values)
        assert (distinct, count) == (len(set(values)), len(values))
        assert (middle, ends) == ((values[(count - 1) // 2], [values[0], values[-1]]) if values else (None, None))


@pytest.mark.parametrize(
    ("call", "ahead", "default"), [("lead(n)", 1, None), ("lead(n, 2, -1)", 2, -1), ("lag(n, -1)", 1, None)]
)
def test_looking_ahead_past_nulls(call, ahead, default, folder):
    query = f"""
        SELECT {call} IGNORE NULLS OVER (PARTITION BY id % 2 ORDER BY id)
        FROM (SELECT id, if(id % 4001 = 1, id, NULL) n FROM range(20000)) ORDER BY id
    """
    later = ([n for n in range(1, 20000, 4001) if n > at and n % 2 == at % 2] for at in range(20000))
    found = [row[0] for row in limited(folder).sql(query).collect()]
    assert found == [[*values, default, default][ahead - 1] for values in later]
