"""A stream on a cluster has the batches that it has in one process."""

import re

import pytest

from support import rows

pytestmark = pytest.mark.filterwarnings("ignore:.*runs on this machine")

QUERIES = {
    "joined": ("SELECT id, name FROM s JOIN VALUES (1, 'one'), (2, 'two') AS names(k, name) USING (k)", "append"),
    "distinct": ("SELECT DISTINCT k, id % 5 AS rest FROM s", "append"),
    "summed": ("SELECT k, count(*) AS n, avg(id) AS mean FROM s GROUP BY k", "complete"),
    "windows": ("SELECT window.start, count(*) AS n FROM s GROUP BY window(timestamp(id), '1 minute')", "complete"),
    "changes": ("SELECT id, _change_type AS kind FROM feed", "append"),
}


@pytest.mark.parametrize("name", QUERIES)
def test_a_stream_goes_on_from_its_checkpoint(session, remote, cluster, warehouse, name):
    query, mode = QUERIES[name]
    session.sql("CREATE TABLE t (id BIGINT, k BIGINT) TBLPROPERTIES ('delta.enableChangeDataFeed' = true)")
    for first in (0, 1000):
        session.sql(f"INSERT INTO t SELECT id, id % {3 + first // 1000} FROM range({first}, {first + 1000})")
        for engine, target in [(session, "here"), (remote, "there")]:
            engine.readStream.table("t").createOrReplaceTempView("s")
            engine.readStream.option("readChangeFeed", True).table("t").createOrReplaceTempView("feed")
            for batch in engine.sql(query).batches(target, outputMode=mode):
                batch.saveAsTable(target)
    assert rows(session.table("there")) == rows(session.table("here")) != []
    if name == "joined":
        logs = "".join(executor.log() for executor in cluster.executors)
        assert re.search(rf"wrote [1-9]\d* rows into \d+ files of {warehouse}/there\n", logs)
