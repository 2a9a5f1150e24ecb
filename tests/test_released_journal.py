"""A released catalog of formats 2 to 4 opens whole, and so does version 2 of COPY INTO's record."""

import pytest

import siltstone
from releases import copy_of_release
from support import files, refused, rows

ORDERS = [(1, "a"), (2, "b")]
# The view and the functions were defined in Tokyo's time zone, with ANSI off, and in the database `sales`.
ANSWERS = {
    "SELECT * FROM sales.orders": ORDERS,
    "SELECT * FROM cloned": ORDERS,
    "SELECT * FROM plain": [(5, "mon")],
    "SELECT number, hour, bad FROM sales.later": [(2, 9, None)],
    "SELECT sales.hour_of(3600), sales.hour_of(0, extra => 1)": [(110, 10)],
    "SELECT id FROM sales.named('b')": [(2,)],
    "SHOW VIEWS IN sales": [("sales", "later", False)],
    "SHOW USER FUNCTIONS IN sales": [("spark_catalog.sales.hour_of",), ("spark_catalog.sales.named",)],
}


@pytest.fixture
def warehouse(tmp_path):
    return copy_of_release("5ada46d", tmp_path) / "warehouse"


def answers(session):
    return {query: rows(session.sql(query)) for query in ANSWERS}


def test_everything_opens_and_no_file_changes(session, warehouse):
    before = files(warehouse)
    assert answers(session) == ANSWERS
    assert files(warehouse) == before


@pytest.mark.parametrize(
    ("statement", "parts"),
    [
        ("DESCRIBE DATABASE EXTENDED sales", ["of the shop", "(team,north)"]),
        ("SHOW CREATE TABLE plain", ["PARTITIONED BY (day)", "no log", "south"]),
        ("DESCRIBE EXTENDED sales.later", ["of the order", "the later ones", "team=east"]),
        ("DESCRIBE FUNCTION EXTENDED sales.hour_of", ["DEFAULT 100", "is added", "in Tokyo"]),
    ],
)
def test_comments_and_properties_are_kept(session, statement, parts):
    described = str(session.sql(statement).collect())
    assert [part for part in parts if part not in described] == []


def test_the_entries_outlast_a_change_and_can_be_dropped(session, warehouse):
    session.sql("CREATE VIEW fresh AS SELECT 8 AS id")
    later = siltstone.Session(warehouse)
    assert answers(later) == ANSWERS
    with refused("SILTSTONE_FOLDER_IN_USE", match="cloned"):
        later.sql("DROP TABLE sales.orders")
    later.sql("DROP TABLE cloned")
    later.sql("DROP DATABASE sales CASCADE")
    assert rows(session.sql("SHOW DATABASES")) == [("default",)]


def test_loaded_files_are_known_by_their_bytes(session, tmp_path):
    load = f"COPY INTO sales.orders FROM '{tmp_path / 'landing'}' FILEFORMAT = JSON"
    assert session.sql(load).first().num_skipped_files == 2
    (tmp_path / "landing" / "2.json").write_text('{"id": 3, "name": "c"}\n')
    with refused("SILTSTONE_LOADED_FILE_CHANGED", match="2.json"):
        session.sql(load)
    assert rows(session.table("sales.orders")) == ORDERS
