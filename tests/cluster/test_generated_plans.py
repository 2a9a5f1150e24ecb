"""Seeded stacks of relational operators give the same rows on the cluster, whatever stages Ballista cuts them into."""

import random

import pytest

import siltstone
from support import rows

pytestmark = pytest.mark.filterwarnings("error::siltstone.SiltstoneWarning")

TABLES = ["many", "many", "few", "none", "(SELECT * FROM VALUES (1L, 2L), (3L, NULL), (3L, 5L) AS v(a, b))"]
JOINS = ["INNER", "LEFT", "RIGHT", "FULL"]
# Each takes and gives the columns a and b.
FORMS = [
    "SELECT * FROM {x} WHERE a % 3 > 0 OR b IS NULL",
    "SELECT * FROM {x} WHERE a = b",
    "SELECT DISTINCT b AS a, a % 4 AS b FROM {x}",
    "SELECT b AS a, count(*) AS b FROM {x} GROUP BY b",
    "SELECT max(a) AS a, count(DISTINCT b) AS b FROM {x}",
    "SELECT * FROM {x} ORDER BY b DESC, a LIMIT 40",
    "SELECT * FROM {x} ORDER BY a, b LIMIT 9 OFFSET 2",
    "SELECT 1L AS a, count(*) AS b FROM (SELECT * FROM {x} LIMIT 150)",
    "SELECT * FROM (SELECT 1L AS a, 2L AS b FROM {x} LIMIT 5)",
    "SELECT a, sum(a) OVER (PARTITION BY b ORDER BY a) % 7 AS b FROM {x}",
    "SELECT CAST(dense_rank() OVER (ORDER BY a DESC) AS BIGINT) AS a, b FROM {x}",
    "SELECT * FROM {x} UNION ALL SELECT * FROM {y}",
    "SELECT * FROM {x} UNION SELECT * FROM {y}",
    "SELECT * FROM {x} EXCEPT SELECT * FROM {y}",
    "SELECT x.a, y.b FROM {x} x {join} JOIN {y} y ON x.a = y.a",
    "SELECT x.a, y.a AS b FROM {x} x JOIN {y} y ON x.a = y.a AND x.b = y.b",
    "SELECT y.a, x.b FROM {x} x {join} JOIN {y} y ON x.a = y.a + 1 AND x.b <= y.b",
    "SELECT x.a, y.b FROM {x} x {join} JOIN few y ON x.a < y.a - y.b",
    "SELECT y.a, x.b FROM few x {join} JOIN {x} y ON y.a < x.b",
    "SELECT x.a, y.b FROM {x} x CROSS JOIN (SELECT max(b) AS b FROM {y}) y",
    "SELECT * FROM {x} WHERE a IN (SELECT b FROM {y})",
    "SELECT * FROM {x} WHERE b NOT IN (SELECT a FROM {y})",
    "SELECT * FROM {x} x WHERE NOT EXISTS (SELECT 1 FROM few y WHERE y.a > x.a)",
    "SELECT * FROM {x} WHERE a >= (SELECT min(b) FROM {y})",
]


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    """`many` has enough files to be read by several tasks."""
    folder = tmp_path_factory.mktemp("plans")
    session = siltstone.Session(folder, {"siltstone.fsync": False})
    many = session.sql("SELECT id AS a, nullif(id % 9, 4) AS b FROM range(200)")
    many.write.option("maxRecordsPerFile", 1).saveAsTable("many")
    session.sql("CREATE TABLE few AS SELECT id * 2 AS a, id AS b FROM range(5)")
    session.sql("CREATE TABLE none (a BIGINT, b BIGINT)")
    return folder


def relation(draw, depth):
    if depth == 0:
        return draw.choice(TABLES)
    inputs = {"x": relation(draw, depth - 1), "y": relation(draw, draw.randrange(depth))}
    return f"({draw.choice(FORMS).format(join=draw.choice(JOINS), **inputs)})"


def check(query, remote, session, table=None):
    want = rows(session.sql(query))
    if table:
        remote.sql(f"CREATE TABLE {table} AS {query}")
    assert rows(session.table(table) if table else remote.sql(query)) == want, query


@pytest.mark.parametrize("seed", range(150))
def test_plan(seed, remote, session):
    check(f"SELECT * FROM {relation(random.Random(seed), 3)}", remote, session, None if seed % 2 else f"made{seed}")


TEMPTING = {
    "join_of_single_partitions": """
        SELECT y.a, x.b FROM (SELECT * FROM many ORDER BY a LIMIT 9) x RIGHT JOIN (SELECT 3L AS a) y ON x.a = y.a
        UNION ALL SELECT * FROM many""",
    "limit_over_a_window": """
        SELECT dense_rank() OVER (ORDER BY a DESC) AS n, b FROM (SELECT * FROM many UNION ALL SELECT 1, 2)
        ORDER BY b DESC, n LIMIT 40""",
    "equal_by_a_filter": """
        SELECT x.b, count(*) AS n FROM (SELECT * FROM many WHERE a = b) x JOIN many y ON x.a = y.b GROUP BY x.b""",
    "equal_by_a_join": """
        SELECT y.b, w.a FROM many x JOIN many y ON x.a = y.a AND x.b = y.b JOIN few z ON x.b = z.b
        JOIN many w ON y.b = w.b""",
}


@pytest.mark.parametrize("name", TEMPTING)
def test_plan_that_tempts_the_scheduler_to_shuffle_inside_a_task(name, remote, session):
    check(TEMPTING[name], remote, session)
    check(TEMPTING[name], remote, session, name)
