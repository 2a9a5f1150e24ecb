"""Work that does not fit the memory limit spills and gives the same rows, or is refused with the setting's name."""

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
    ],
)
def test_what_cannot_spill_names_the_setting(query, folder):
    with refused("SILTSTONE_OUT_OF_MEMORY", "siltstone.memoryLimit"):
        limited(folder).sql(query).collect()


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


@pytest.fixture(scope="module")
def wide_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide")
    siltstone.Session(warehouse=folder).sql(f"CREATE TABLE wide AS SELECT * FROM {WIDE}")
    return folder
