"""What a released version stored opens whole, and can be changed."""

import json

import pytest

import siltstone
from releases import copy_of_release
from support import files, rows

TABLES = {
    "managed": [(1, "mon"), (3, "tue")],
    "cloned": [(1, "mon"), (3, "tue")],
    "external": [(4,)],
    "plain": [(5, "mon"), (6, "tue")],
    "unfilled": [],
    "sales.orders": [(7,)],
    "loaded": [(1, "a"), (3, "c")],
}


@pytest.fixture
def warehouse(tmp_path):
    return copy_of_release("346da6c", tmp_path) / "warehouse"


def contents(session):
    return {name: rows(session.table(name)) for name in TABLES}


def test_every_table_opens(session):
    assert contents(session) == TABLES
    assert rows(session.table("rejected").select("line")) == [(2,)]
    assert ("team", "sales") in rows(session.sql("SHOW TBLPROPERTIES plain"))


def test_the_tables_outlast_a_change_of_the_catalog(session, warehouse):
    session.sql("CREATE TABLE fresh AS SELECT 8 AS id")
    later = siltstone.Session(warehouse)
    assert contents(later) == TABLES
    assert rows(later.sql("SHOW DATABASES")) == [("default",), ("sales",)]


def test_the_tables_are_renamed_and_dropped(session, warehouse, tmp_path):
    session.sql("ALTER TABLE plain RENAME TO flat")
    session.sql("DROP TABLE external")
    session.sql("DROP DATABASE sales CASCADE")
    assert rows(session.read.parquet(str(warehouse / "flat"))) == TABLES["plain"]
    assert rows(session.read.load(tmp_path / "outside")) == TABLES["external"]
    assert not (warehouse / "sales.db").exists()


def test_loaded_files_stay_loaded(session, tmp_path):
    (tmp_path / "landing" / "3.json").write_text('{"id": 9, "name": "z"}\n')
    session.sql(f"COPY INTO loaded FROM '{tmp_path / 'landing'}' FILEFORMAT = JSON")
    assert rows(session.table("loaded")) == [*TABLES["loaded"], (9, "z")]


def test_reading_changes_no_file(session, warehouse):
    before = files(warehouse)
    assert contents(session) == TABLES
    assert files(warehouse) == before


def test_the_old_entries_are_retired_with_the_first_change(session, warehouse):
    session.sql("CREATE DATABASE fresh")
    catalog = warehouse / "_siltstone.catalog"
    entries = [path for path in catalog.rglob("*.json") if path.parent.name != "commits.v2"]
    assert [json.loads(path.read_text())["formatVersion"] for path in entries] == [2] * 9


def test_an_option_that_was_ignored_and_is_refused_now_does_not_close_its_table(session, warehouse):
    entry = warehouse / "_siltstone.catalog" / "default" / "plain.json"
    entry.write_text(entry.read_text().replace('"options": {}', '"options": {"merge_schema": "true"}'))
    assert rows(session.table("plain")) == TABLES["plain"]
