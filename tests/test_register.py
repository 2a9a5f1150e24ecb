"""`register`: the tables in a warehouse that Spark made get their names."""

import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import siltstone
from support import files, refused, rows


def put(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)


def statuses(reports):
    return {report["table"]: report["status"] for report in reports}


@pytest.fixture(params=["its own", "another"])
def folder(request, session, warehouse, tmp_path):
    """Spark's warehouse, which may be the session's too."""
    folder = warehouse if request.param == "its own" else tmp_path / "Spark's"
    session.range(2).write.save(folder / "events")
    session.sql(f"DELETE FROM delta.`{folder / 'events'}` WHERE id = 0")
    session.range(1).write.save(folder / "sales.db" / "orders")
    put(folder / "sales.db/months/y=2020/m=01/part-0.parquet", id=[1])
    put(folder / "sales.db/months/y=2021/m=12/part-0.parquet", id=[2], added=["x"])
    (folder / "sales.db/months/_SUCCESS").touch()
    return folder


NAMES = ["default.events", "sales.months", "sales.orders"]


def test_it_shows_first_and_then_registers(folder, session, cli):
    before = files(folder)
    shown = cli("register", folder)
    assert "new         parquet  sales.months  PARTITIONED BY (y INT, m STRING)" in shown.stdout
    assert "--apply" in shown.stderr
    assert (files(folder), rows(session.sql("SHOW DATABASES"))) == (before, [("default",)])

    assert statuses(cli.json("register", folder, "--apply")) == dict.fromkeys(NAMES, "registered")
    assert rows(session.table("events")) == [(1,)]
    assert rows(session.table("sales.months")) == [(1, None, 2020, "01"), (2, "x", 2021, "12")]
    assert statuses(session.register(folder, apply=True)) == dict.fromkeys(NAMES, "known")

    session.sql("DROP TABLE events")
    session.sql("DROP DATABASE sales CASCADE")
    assert {path: facts for path, facts in files(folder).items() if not path.startswith("_siltstone")} == before


def test_a_dry_run_registers_nothing(folder, warehouse):
    session = siltstone.Session(warehouse, {"siltstone.dryRun": True})
    assert statuses(session.register(folder, apply=True)) == dict.fromkeys(NAMES, "new")
    assert rows(session.sql("SHOW TABLES")) == []


def test_what_is_no_readable_table_is_skipped_with_the_reason(session):
    session.sql("CREATE TABLE taken (a INT)")
    for name in ("taken", "fine", "odd-name", "hudi", "mixed", "named"):
        put(f"old/{name}/part-0.parquet", id=[1])
    session.sql(f"CREATE TABLE renamed USING parquet LOCATION '{Path('old/named').resolve()}'")
    put("old/nested/data/part-0.parquet", id=[1])
    put("old/Fine/part-0.parquet", id=[1])
    for path in ("hudi/.hoodie/1.commit", "mixed/part-1.orc", "cut/part-0.parquet", "empty/_SUCCESS"):
        Path("old", path).parent.mkdir(exist_ok=True)
        Path("old", path).write_text("text")
    reasons = {Path(found["location"]).name: found["reason"] for found in session.register("old", apply=True)}
    assert reasons.pop("Fine") is None
    words = {"taken": "another table", "fine": "case", "odd-name": "odd-name", "hudi": ".hoodie", "mixed": "orc"}
    words |= {"named": "renamed", "nested": "no partition", "cut": "Parquet", "empty": "no data files"}
    assert {name: words[name] in reason for name, reason in reasons.items()} == dict.fromkeys(words, True)
    assert [row.tableName for row in session.sql("SHOW TABLES").collect()] == ["fine", "renamed", "taken"]


def test_a_folder_that_is_no_warehouse_is_refused(session):
    with refused("PATH_NOT_FOUND"):
        session.register("absent")
    session.range(1).write.save("one")
    with refused("SILTSTONE_INVALID_CALL", "one Delta table"):
        session.register("one")


def test_a_warehouse_in_a_bucket(bucket, warehouse):
    session, folder = siltstone.Session(warehouse, storage_options=bucket.options), f"{bucket.ROOT}/{uuid.uuid4()}"
    session.range(1).write.save(f"{folder}/sales.db/orders")
    session.range(2).write.parquet(f"{folder}/plain")
    assert set(statuses(session.register(folder, apply=True)).values()) == {"registered"}
    assert (session.table("sales.orders").count(), session.table("plain").count()) == (1, 2)
