"""Aggregation and deduplication over a stream give what they give over the whole table, also across restarts."""

import random
import shutil

import pytest

from support import refused, rows

AGGREGATES = [
    "count(*), count(v), sum(v), avg(v), min(v), max(v), count_if(v > 3), sum(v) FILTER (WHERE v > 2)",
    "sum(d), avg(d), min(s), max(s), bool_or(v > 8), bit_xor(v), max_by(s, id), min_by(s, id)",
    "round(stddev(v), 6), round(variance(v), 6), round(corr(v, id), 6), round(skewness(v), 6)",
    "sort_array(collect_list(v)), sort_array(collect_set(s)), approx_count_distinct(s), median(v), sum(v) + 1",
    "first(id), last(id), first(v, true), percentile_approx(v, 0.5), try_sum(v), max(struct(v, s))",
]
QUERIES = [
    *(f"SELECT k, {calls} FROM {{}} GROUP BY k" for calls in AGGREGATES),
    *(f"SELECT {calls} FROM {{}}" for calls in AGGREGATES),
    "SELECT k % 2 AS odd, s, count(*) AS n FROM {} GROUP BY 1, s HAVING n > 1 ORDER BY n DESC, 1, 2 LIMIT 3",
    "SELECT k, s, sum(v), grouping(s) FROM {} GROUP BY ROLLUP (k, s)",
    "WITH c AS (SELECT DISTINCT k, s FROM {}) SELECT k, count(*) FROM c GROUP BY ALL",
    "SELECT name, count(*) FROM {} JOIN VALUES (1, 'one'), (2, 'two') AS names(k, name) USING (k) GROUP BY name",
    "SELECT k, count(*) FROM {} WHERE v IN (SELECT id FROM range(4)) GROUP BY k",
    "SELECT k FROM {} GROUP BY k",
]


@pytest.fixture
def grow(session):
    """Adds a commit to the table `t`, which the view `s` reads as a stream."""
    session.sql("CREATE TABLE t (id INT, k INT, v INT, d DECIMAL(9, 2), s STRING)")
    session.readStream.table("t").createOrReplaceTempView("s")
    chance, ids = random.Random(24), iter(range(1000))

    def add(count):
        made = [
            (next(ids), chance.choice([None, 1, 2, 3]), chance.choice([None, *range(10)]), chance.choice("abcé"))
            for _ in range(count)
        ]
        frame = session.createDataFrame(made, "id INT, k INT, v INT, s STRING")
        frame.selectExpr("id", "k", "v", "v / 4", "s").write.insertInto("t")

    return add


@pytest.mark.parametrize("query", QUERIES)
def test_a_complete_result_is_that_of_the_whole_table(session, grow, query):
    for count in (0, 7, 1, 20):
        grow(count)
        (batch,) = [rows(batch.rows) for batch in session.sql(query.format("s")).batches("c", outputMode="complete")]
        assert batch == rows(session.sql(query.format("t")))


def test_a_batch_that_is_repeated_counts_once(session, grow):
    counts = session.sql("SELECT count(*) FROM s")
    for total in (5, 10):
        grow(5)
        for _ in range(2):
            assert rows(next(iter(counts.batches("c", outputMode="complete"))).rows) == [(total,)]
        for batch in counts.batches("c", outputMode="complete"):
            batch.saveAsTable("totals", **{"delta.columnMapping.mode": "name"})
        assert rows(session.table("totals")) == [(total,)]


def test_an_update_has_the_groups_that_changed(session, grow):
    counts = session.sql("SELECT k, count(*) FROM s GROUP BY k")
    for keys, changed in [("1, 1, NULL", [(1, 2), (None, 1)]), ("2, NULL", [(2, 1), (None, 2)])]:
        session.sql(f"INSERT INTO t (k) SELECT explode(array({keys}))")
        assert [rows(batch.rows) for batch in counts.batches("c", outputMode="update")] == [changed]


def test_distinct_rows_come_once(session, grow):
    seen = []
    for count in (6, 6, 30):
        grow(count)
        seen += [row for batch in session.sql("SELECT DISTINCT k, s FROM s").batches("c") for row in rows(batch.rows)]
    assert sorted(seen, key=repr) == rows(session.sql("SELECT DISTINCT k, s FROM t"))


@pytest.mark.parametrize(
    "changed",
    [
        "SELECT k, max(v) FROM s GROUP BY k",
        "SELECT s, min(v) FROM s GROUP BY s",
        "SELECT k, min(v), count(*) FROM s GROUP BY k",
        "SELECT DISTINCT k FROM s",
        "SELECT k FROM s",
    ],
)
def test_the_state_of_another_query_is_refused(session, grow, changed):
    grow(5)
    list(session.sql("SELECT k, min(v) FROM s GROUP BY k").batches("c", outputMode="update"))
    grow(5)
    for _ in range(3):
        with refused("SILTSTONE_CHECKPOINT_MISMATCH"):
            list(session.sql(changed).batches("c", outputMode="update"))


@pytest.mark.parametrize(
    ("query", "mode", "condition"),
    [
        ("SELECT count(*) FROM s", "append", "STREAMING_OUTPUT_MODE"),
        ("SELECT * FROM s", "complete", "STREAMING_OUTPUT_MODE"),
        ("SELECT * FROM s", "upsert", "STREAMING_OUTPUT_MODE"),
        ("SELECT * FROM s ORDER BY id", "append", "SILTSTONE_NOT_STREAMABLE"),
        ("SELECT k, count(*) FROM s GROUP BY k ORDER BY 2", "update", "SILTSTONE_NOT_STREAMABLE"),
        ("SELECT count(DISTINCT k) FROM s", "complete", "SILTSTONE_NOT_STREAMABLE"),
        ("SELECT * FROM t LEFT JOIN s USING (id)", "append", "SILTSTONE_NOT_STREAMABLE"),
        ("SELECT * FROM s FULL JOIN t USING (id)", "append", "SILTSTONE_NOT_STREAMABLE"),
        ("SELECT * FROM t ANTI JOIN s USING (id)", "append", "SILTSTONE_NOT_STREAMABLE"),
        ("SELECT * FROM t WHERE id IN (SELECT id FROM s)", "append", "SILTSTONE_NOT_STREAMABLE"),
        ("WITH c AS (FROM s) SELECT id, (SELECT max(id) FROM c) FROM c", "update", "SILTSTONE_NOT_STREAMABLE"),
        ("SELECT * FROM s UNION ALL SELECT * FROM t", "append", "SILTSTONE_NOT_STREAMABLE"),
        ("SELECT * FROM s EXCEPT SELECT * FROM t", "append", "SILTSTONE_NOT_STREAMABLE"),
        ("SELECT monotonically_increasing_id() FROM s", "append", "SILTSTONE_NOT_STREAMABLE"),
        ("SELECT * FROM s TABLESAMPLE (50 PERCENT)", "append", "SILTSTONE_NOT_STREAMABLE"),
        ("SELECT row_number() OVER (ORDER BY id) FROM s", "append", "NON_TIME_WINDOW_NOT_SUPPORTED_IN_STREAMING"),
        ("SELECT * FROM s a JOIN s b USING (id)", "append", "SILTSTONE_UNSUPPORTED"),
        ("SELECT * FROM s UNION SELECT * FROM s", "append", "SILTSTONE_UNSUPPORTED"),
        ("SELECT * FROM s LIMIT 3", "append", "SILTSTONE_UNSUPPORTED"),
        ("SELECT max(n) FROM (SELECT count(*) AS n FROM s GROUP BY k)", "complete", "SILTSTONE_UNSUPPORTED"),
        (
            "SELECT count(*) FROM s GROUP BY session_window(timestamp(id), '1 hour')",
            "complete",
            "SILTSTONE_UNSUPPORTED",
        ),
    ],
)
def test_what_a_batch_alone_would_get_wrong_is_refused(session, grow, query, mode, condition):
    with refused(condition):
        session.sql(query).batches("c", outputMode=mode)


@pytest.mark.parametrize(
    "changed", ["SELECT a, b, sum(y), sum(x) FROM s GROUP BY a, b", "SELECT a, b, sum(x), sum(y) FROM s GROUP BY b, a"]
)
def test_state_is_not_taken_for_that_of_other_columns_of_its_types(session, changed):
    def run(query):
        session.sql("INSERT INTO pairs VALUES (1, 2, 10, 1000)")
        return [rows(batch.rows) for batch in session.sql(query).batches("c", outputMode="update")]

    session.sql("CREATE TABLE pairs (a INT, b INT, x INT, y INT)")
    session.readStream.table("pairs").createOrReplaceTempView("s")
    run("SELECT a, b, sum(x), sum(y) FROM s GROUP BY a, b")
    assert run("SELECT a, b, -sum(x) AS other, sum(y) FROM s GROUP BY a, b") == [[(1, 2, -20, 2000)]]
    for _ in range(3):
        with refused("SILTSTONE_CHECKPOINT_MISMATCH"):
            run(changed)


def test_lost_state_is_named(session, grow):
    grow(5)
    query = session.sql("SELECT k, min(v) FROM s GROUP BY k")
    list(query.batches("c", outputMode="update"))
    shutil.rmtree("c/siltstone_state")
    for _ in range(3):
        with refused("SILTSTONE_CHECKPOINT_MISMATCH", "was lost"):
            query.batches("c", outputMode="update")
