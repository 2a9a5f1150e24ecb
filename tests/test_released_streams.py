"""A stream goes on from the checkpoint that an earlier version left."""

import shutil

import pytest

from support import ROOT, refused, rows

QUERY = """
SELECT k, count(*), sum(v), avg(v), max(v), sort_array(collect_set(v))
FROM (SELECT DISTINCT k, v FROM s) GROUP BY k
"""


@pytest.fixture(autouse=True)
def _sample(tmp_path):
    """`source` has (a, 1), (a, 2) and (b, 3) in version 0, and (a, 2) and (b, 5) in version 1."""
    shutil.copytree(ROOT / "tests/released/streams", tmp_path, dirs_exist_ok=True)


def run(session, checkpoint):
    session.readStream.load("source").createOrReplaceTempView("s")
    return [(batch.id, rows(batch.rows)) for batch in session.sql(QUERY).batches(checkpoint, outputMode="complete")]


@pytest.mark.parametrize("checkpoint", ["unmarked", "marked"])
def test_the_state_is_carried_on(session, checkpoint):
    assert run(session, checkpoint) == []
    session.sql("INSERT INTO delta.`source` VALUES ('a', 1), ('a', 6), ('b', 5)")
    assert run(session, checkpoint) == [(1, [("a", 3, 9, 3.0, 6, [1, 2, 6]), ("b", 2, 8, 4.0, 5, [3, 5])])]


def test_the_mark_still_tells_a_table_that_was_put_back(session, tmp_path):
    for file in tmp_path.glob(f"source/_delta_log/{1:020}.*"):
        file.unlink()
    session.sql("INSERT INTO delta.`source` VALUES ('c', 7)")
    with refused("SILTSTONE_CHECKPOINT_MISMATCH"):
        run(session, "marked")
