"""dbt-spark builds the project in ./shop twice, with other orders the second time."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import siltstone
from manual import follow
from servers import Server
from store_servers import free_port
from support import ROOT, ensure_no_fault, rows

# Order 1 has gone, 3 has changed, 4 and 5 are new, and so is the column `channel`.
LATER_ORDERS = """id,customer,amount,day,updated_at,channel
3,ada,6.0,2024-01-02,2024-01-03 10:00:00,web
4,cyd,1.5,2024-01-02,2024-01-03 11:00:00,web
5,cyd,2.0,2024-01-03,2024-01-03 12:00:00,shop
2,bob,,2024-01-01,2024-01-01 09:00:00,shop
"""


def test_the_manuals_project(monkeypatch):
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    port = str(free_port())
    follow(ROOT / "docs/dbt.md", {"15002": port, "localhost:15002": f"localhost:{port}"})


def test_two_builds_and_the_docs(tmp_path):
    project = shutil.copytree(Path(__file__).with_name("shop"), tmp_path / "shop")
    with Server(tmp_path) as server:
        session = siltstone.Session(server.warehouse)

        def dbt(*arguments):
            environment = os.environ | {"SPARK_REMOTE": server.address, "DO_NOT_TRACK": "1"}
            done = subprocess.run(["dbt", *arguments], cwd=project, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
            ensure_no_fault(server.new_errors())

        def found(columns, table):
            return rows(session.table(f"shop.{table}").selectExpr(*columns.split(", ")))

        dbt("build")
        assert found("*", "customers") == [("ada", 14.5)]
        assert found("id, amount", "merged") == found("id, amount", "appended") == [(1, 10.5), (2, None), (3, 4.0)]

        (project / "seeds" / "raw_orders.csv").write_text(LATER_ORDERS)
        dbt("build")
        assert found("*", "customers") == [("ada", 6.0), ("cyd", 3.5)]
        assert found("day(day)", "days") == [(1,), (2,), (3,)]
        assert found("id", "appended") == [(1,), (2,), (3,), (3,), (4,), (5,)]
        assert "channel" not in session.table("shop.appended").columns
        assert found("id, amount, channel", "merged") == [
            (1, 10.5, None),
            (2, None, "shop"),
            (3, 6.0, "web"),
            (4, 1.5, "web"),
            (5, 2.0, "shop"),
        ]
        for table in ["daily", "daily_parquet"]:
            assert found("day(day), orders", table) == [(1, 1), (2, 2), (3, 1)]
        later = [(2, None, True), (3, 4.0, False), (3, 6.0, True), (4, 1.5, True), (5, 2.0, True)]
        assert found("id, amount, dbt_valid_to IS NULL", "by_time") == [(1, 10.5, True), *later]
        assert found("id, amount, dbt_valid_to IS NULL", "by_value") == [(1, 10.5, False), *later]

        # A day that has no orders any more keeps its partition.
        (project / "seeds" / "raw_orders.csv").write_text("".join(LATER_ORDERS.splitlines(keepends=True)[:2]))
        dbt("build", "--select", "+daily", "+daily_parquet", "--exclude-resource-type", "test")
        for table in ["daily", "daily_parquet"]:
            assert found("day(day), orders", table) == [(1, 1), (2, 1), (3, 1)]

        dbt("docs", "generate")
        nodes = json.loads((project / "target" / "catalog.json").read_text())["nodes"]
        assert nodes["model.shop.orders"]["metadata"]["type"] == "view"
        assert list(nodes["model.shop.customers"]["columns"]) == ["customer", "spent"]
        assert "channel" in nodes["snapshot.shop.by_time"]["columns"]
        assert ("id", "bigint", "The order's number") in rows(session.sql("DESCRIBE shop.orders"))
        assert ("customer", "string", "Who paid") in rows(session.sql("DESCRIBE shop.customers"))
