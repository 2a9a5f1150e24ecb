"""A DataFrame or a view holds an unresolved plan: what it keeps, what it sees anew, and how its planning grows."""

import pytest

import siltstone
from support import refused, rows


@pytest.fixture
def many_files(session):
    session.sql("CREATE TABLE t (id BIGINT, p BIGINT) PARTITIONED BY (p)")
    session.sql("INSERT INTO t SELECT id, id % 12 FROM range(30000)")
    return session.table("t")


@pytest.mark.parametrize("call", ["uuid()", "rand()", "rand(42)", "randn()", "monotonically_increasing_id()"])
def test_each_row_keeps_its_random_value_in_every_use(call, many_files, session):
    frame = many_files.withColumn("r", call)
    whole = rows(frame)
    assert len({row[2] for row in whole}) == 30000
    assert rows(frame) == whole
    assert rows(frame.filter("p = 3 AND id > 100")) == [row for row in whole if row[1] == 3 and row[0] > 100]
    frame.write.saveAsTable("copy")
    assert rows(session.table("copy")) == whole
    frame.createOrReplaceTempView("v")
    assert rows(session.sql("SELECT * FROM v ORDER BY id DESC")) == whole


def test_a_sample_stays_the_same_under_later_filters(many_files):
    sample = many_files.filter("rand() < 0.5")
    whole = rows(sample)
    assert 14000 < len(whole) < 16000
    assert rows(sample.filter("id < 999")) == [row for row in whole if row[0] < 999]


def test_rows_are_numbered_in_the_order_of_their_query(many_files, session):
    numbered = session.sql("SELECT id FROM t ORDER BY id DESC").withColumn("n", "monotonically_increasing_id()")
    assert [tuple(row) for row in numbered.collect()] == [(29999 - n, n) for n in range(30000)]


@pytest.mark.parametrize(
    ("query", "distinct"),
    [
        ("SELECT uuid() AS u FROM t UNION ALL SELECT uuid() FROM t", 60000),
        ("SELECT uuid() AS u FROM t GROUP BY p", 12),
        ("SELECT uuid() AS u, explode(array(1, 2)) FROM t", 60000),
        ("SELECT explode(transform(array(1, 2), x -> uuid())) AS u FROM t", 60000),
        ("SELECT floor(rand() * 3) AS u, count(*) FROM t GROUP BY 1", 3),
        ("SELECT row_number() OVER (ORDER BY rand()) AS u FROM t", 30000),
        ("SELECT * FROM VALUES (uuid()), (uuid()) AS v(u)", 2),
        ("SELECT u FROM fresh UNION ALL SELECT u FROM fresh", 60000),
    ],
)
def test_random_values_do_not_repeat(query, distinct, many_files, session):
    session.sql("CREATE TEMPORARY VIEW fresh AS SELECT uuid() AS u FROM t")
    assert len({row.u for row in session.sql(query).collect()}) == distinct


def test_statements_that_are_written_alike_draw_their_own_values(many_files, session):
    session.sql("CREATE TABLE keys (p BIGINT, u STRING) PARTITIONED BY (p)")
    for _ in range(2):
        session.sql("INSERT INTO keys SELECT p, uuid() FROM t")
    assert rows(session.sql("SELECT count(DISTINCT u) FROM keys")) == [(60000,)]
    session.sql("UPDATE keys SET u = uuid()")
    assert rows(session.sql("SELECT count(DISTINCT u) FROM keys")) == [(60000,)]


def test_a_random_operand_is_drawn_once_in_a_row_change(many_files, session):
    session.sql("UPDATE t SET id = CASE int(rand() * 2) WHEN 0 THEN 0 WHEN 1 THEN 1 ELSE -1 END")
    assert rows(session.sql("SELECT DISTINCT id FROM t")) == [(0,), (1,)]


def test_a_dataframe_keeps_the_tables_and_views_that_it_named(session):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    session.sql("SELECT 10 AS n").createOrReplaceTempView("v")
    frame = session.sql("SELECT id + n AS n FROM t, v")
    frame.createOrReplaceTempView("v")
    session.sql("CREATE TEMPORARY VIEW by_sql AS SELECT * FROM t")
    session.sql("INSERT INTO t VALUES (2)")
    session.sql("CREATE DATABASE other")
    session.sql("USE other")
    session.sql("CREATE TABLE t AS SELECT 100 AS id")
    session.sql("CREATE TEMPORARY VIEW t AS SELECT 200 AS id")
    assert rows(frame) == rows(session.table("v")) == [(11,), (12,)]
    assert rows(session.table("by_sql")) == [(1,), (2,)]


def test_each_action_tells_its_own_time(session):
    frame = session.sql("SELECT current_timestamp()")
    assert frame.collect()[0][0] < frame.collect()[0][0]


def test_a_view_keeps_its_time_zone(session):
    session.sql("CREATE TEMPORARY VIEW v AS SELECT hour(timestamp_seconds(0))")
    session.sql("SET TIME ZONE 'Asia/Tokyo'")
    assert rows(session.table("v")) == [(0,)]


@pytest.mark.parametrize(
    ("columns", "condition"),
    [("1 AS other", "INCOMPATIBLE_VIEW_SCHEMA_CHANGE"), ("1.5 AS id", "CANNOT_UP_CAST_DATATYPE")],
)
def test_a_view_refuses_a_table_that_no_longer_fits(columns, condition, session):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    session.sql("CREATE TEMPORARY VIEW v (renamed) AS SELECT * FROM t")
    session.sql(f"REPLACE TABLE t AS SELECT {columns}")
    with refused(condition):
        session.table("v").collect()


def test_a_view_cannot_read_itself(session):
    session.sql("CREATE TEMPORARY VIEW a AS SELECT 1 AS x")
    session.sql("CREATE TEMPORARY VIEW b AS SELECT x FROM a")
    with refused("RECURSIVE_VIEW"):
        session.sql("CREATE OR REPLACE TEMPORARY VIEW a AS SELECT x FROM b")
    assert rows(session.table("b")) == [(1,)]


@pytest.mark.parametrize("query", ["* FROM t WHERE id = 1", "id + 1 AS id FROM t", "* FROM t LIMIT 1"])
def test_only_a_view_of_a_whole_table_can_be_changed(query, session):
    session.sql("CREATE TABLE t AS SELECT id FROM range(3)")
    session.sql(f"CREATE TEMPORARY VIEW v AS SELECT {query}")
    with refused("EXPECT_TABLE_NOT_VIEW"):
        session.sql("DELETE FROM v")
    assert session.table("t").count() == 3


def test_a_change_feed_without_an_end_sees_later_commits(session):
    session.sql("CREATE TABLE t (id INT) TBLPROPERTIES (delta.enableChangeDataFeed = true)")
    session.sql("INSERT INTO t VALUES (1)")
    by_reader = session.read.option("readChangeFeed", "true").option("startingVersion", 1).table("t")
    by_sql = session.sql("SELECT * FROM table_changes('t', 1)")
    session.sql("INSERT INTO t VALUES (2)")
    session.sql("CREATE DATABASE other")
    session.sql("USE other")
    assert rows(by_reader.select("id")) == rows(by_sql.select("id")) == [(1,), (2,)]


def test_an_alias_lasts_through_select(session):
    session.sql("CREATE TABLE t AS SELECT 1 AS id, 1 AS v")
    source = session.sql("SELECT 1 AS id, 5 AS v").alias("s").filter("id > 0").select("id", "v")
    assert rows(source.select("s.v")) == [(5,)]
    siltstone.DeltaTable.forName(session, "t").alias("t").merge(source, "t.id = s.id").whenMatchedUpdateAll().execute()
    assert rows(session.table("t")) == [(1, 5)]


def test_columns_are_told_apart_by_identity(session):
    frame = session.sql("SELECT 1 AS a, 2 AS b")
    assert rows(frame.select("a", "a").select("a")) == [(1,)]
    with refused("AMBIGUOUS_REFERENCE"):
        frame.selectExpr("a", "b AS a").select("a")
    twice = "SELECT * FROM (SELECT id AS k, id AS other FROM range(1)) JOIN (SELECT 0 AS k) USING (k)"
    assert session.sql(twice).columns == ["k", "other"]


# Each of the following would never end if a step could double the plan.
@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("nullif(@, 7)", [0, 1, 2]),
        ("int(@ BETWEEN 0 AND 5)", [1, 1, 1]),
        ("CASE @ WHEN 1 THEN 2 WHEN 2 THEN 1 ELSE 0 END", [0, 1, 2]),
        ("coalesce(@, 1 DIV id)", [0, 1, 2]),
        ("int(string(@) LIKE ANY ('0', '1'))", [1, 1, 1]),
        ("int(if(@ > 0, id > 0, id > 1))", [0, 1, 1]),
        ("if(id < 5, @, 0) + 1", [40, 41, 42]),
    ],
)
def test_nested_operands(template, expected, session):
    text = "id"
    for _ in range(40):
        text = template.replace("@", text)
    assert [row[0] for row in session.sql(f"SELECT {text} FROM range(3)").collect()] == expected


def test_columns_that_read_the_one_before_twice(many_files, session):
    frame = many_files
    for _ in range(60):
        frame = frame.withColumn("id", "CASE WHEN id > 5 THEN id - 1 ELSE id END")
    assert frame.filter("id = 5 AND p = 0").count() == 5
    for _ in range(60):
        frame = frame.withColumn("id", "CASE WHEN p < 99 THEN id ELSE 0 END + 1")
    assert frame.filter("id = 65 AND p = 0").count() == 5
    doubled = ", ".join(f"c{n} + c{n} AS c{n + 1}" for n in range(60))
    assert session.sql(f"SELECT id AS c0, {doubled} FROM range(1, 2)").collect()[0][-1] == 2**60


def test_a_key_is_found_inside_an_operand_that_is_computed_for_some_groups_only(session):
    query = "SELECT id % 3 > 0 AND 2 / (id % 3) > 1 FROM range(9) GROUP BY id % 3"
    assert rows(session.sql(query)) == [(False,), (False,), (True,)]


def test_a_long_chain_of_filters(session):
    frame = session.range(3)
    for unwanted in range(2, 10000):
        frame = frame.filter(f"id <> {unwanted}")
    assert rows(frame.filter("id > 0").filter("1 / id > 0")) == [(1,)]


@pytest.mark.long
def test_too_many_steps_are_refused(session):
    frame = session.range(1)
    for _ in range(1990):
        frame = frame.selectExpr("id + 1 AS id")
    assert rows(frame) == [(1990,)]
    with refused("FAILED_TO_PARSE_TOO_COMPLEX", match="limit of 2000"):
        for _ in range(20):
            frame = frame.selectExpr("id + 1 AS id")


def test_a_deep_struct(session):
    session.sql(f"CREATE TABLE t (c {'STRUCT<a:' * 60}INT{'>' * 60})")
    session.sql("INSERT INTO t VALUES (NULL)")
    assert rows(session.table("t")) == [(None,)]


def test_only_row_changes_go_through_a_view(session):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    session.sql("CREATE TEMPORARY VIEW v AS SELECT * FROM t")
    with refused("EXPECT_TABLE_NOT_VIEW"):
        session.sql("TRUNCATE TABLE v")
    session.sql("MERGE INTO v USING (SELECT 2 AS id) s ON v.id = s.id WHEN NOT MATCHED THEN INSERT *")
    assert rows(session.table("t")) == [(1,), (2,)]


def test_a_replaced_column_is_not_taken_for_the_old_one(session):
    frame = session.range(1).alias("a")
    assert rows(frame.select("id", "id").withColumn("id", "5")) == [(5, 5)]
    with refused("UNRESOLVED_COLUMN"):
        frame.withColumn("id", "id + 10").filter("a.id = 0")


def test_a_lambda_does_not_capture_a_renamed_column(session):
    session.sql("CREATE TABLE t (a INT, items ARRAY<INT>) TBLPROPERTIES ('delta.columnMapping.mode' = 'name')")
    session.sql("ALTER TABLE t ADD CONSTRAINT small CHECK (forall(items, x -> x <= a))")
    with refused("SILTSTONE_UNSUPPORTED", match="parameter of a lambda"):
        session.sql("ALTER TABLE t RENAME COLUMN a TO x CASCADE")


def test_a_wide_table(session):
    session.sql(f"CREATE TABLE t AS SELECT id, {', '.join(f'id + {n} AS c{n}' for n in range(300))} FROM range(3)")
    joined = session.sql("SELECT * FROM t JOIN t u USING (id) ORDER BY id DESC")
    assert [tuple(row) for row in joined.collect()] == [(n, *[*range(n, n + 300)] * 2) for n in (2, 1, 0)]
    assert joined.count() == 3
    backwards = ", ".join([*(f"c{n}" for n in reversed(range(300))), "id"])
    session.sql(f"INSERT INTO t ({backwards}) SELECT {backwards} FROM t WHERE id = 1")
    session.sql(
        f"MERGE INTO t USING (SELECT {backwards} FROM t WHERE id = 2) s ON t.id = s.id WHEN MATCHED THEN DELETE"
    )
    assert rows(session.table("t")) == [(n, *range(n, n + 300)) for n in (0, 1, 1)]


@pytest.mark.parametrize(
    "rest",
    [
        "t WHERE i <> 0",
        "(SELECT * FROM t ORDER BY i DESC LIMIT 1)",
        "(SELECT * FROM t WHERE i <> 0 UNION ALL SELECT * FROM t WHERE i < 0)",
    ],
)
def test_a_value_is_not_computed_for_rows_that_are_dropped(session, rest):
    session.sql("CREATE TABLE t AS SELECT * FROM VALUES (1, 1, 0), (1, 2, 3) v(n, m, i)")
    assert rows(session.sql(f"SELECT i, (n + m) / i FROM {rest}")) == [(3, 1.0)]


def test_a_window_over_few_rows_whose_key_is_constant(session):
    session.range(200).write.option("maxRecordsPerFile", 1).saveAsTable("many")
    session.sql("CREATE TABLE none (a BIGINT, b BIGINT)")
    total = "(SELECT max(a) a, count(DISTINCT b) b FROM none) WHERE a IN (SELECT id FROM many)"
    assert rows(session.sql(f"SELECT a, sum(a) OVER (PARTITION BY b ORDER BY a) FROM {total}")) == []
