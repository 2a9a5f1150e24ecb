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


@pytest.mark.parametrize("seed", range(150))
def test_plan(seed, remote, session):
    query = f"SELECT * FROM {relation(random.Random(seed), 3)}"
    want = rows(session.sql(query))
    if seed % 2:
        assert rows(remote.sql(query)) == want, query
    else:
        remote.sql(f"CREATE TABLE made{seed} AS {query}")
        assert rows(session.table(f"made{seed}")) == want, query
