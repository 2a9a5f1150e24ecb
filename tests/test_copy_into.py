"""COPY INTO: which files it takes, and its SELECT."""

import json
import os
import shutil
from datetime import date, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import siltstone
from support import files, refused, rows

LOAD = "COPY INTO t FROM 'in' FILEFORMAT = CSV"


@pytest.fixture(autouse=True)
def _landing(_in_own_folder):
    Path("in").mkdir()


@pytest.fixture
def loaded(session):
    """A file that the table `t` has loaded."""
    session.sql("CREATE TABLE t (id INT)")
    Path("in/daily.csv").write_text("id\n1\n")
    session.sql(LOAD)
    return Path("in/daily.csv")


def test_each_file_is_loaded_once(session):
    session.sql("CREATE TABLE t (id INT) TBLPROPERTIES ('delta.checkpointInterval' = 2)")
    Path("in/notes.txt").write_text("no data")
    load = f"{LOAD} PATTERN = '*.csv' FORMAT_OPTIONS ('header' = 'true')"
    for number in range(4):
        Path(f"in/{number}.csv").write_text(f"id\n{number}\n")
        assert [type(session)().sql(load).collect()[0].num_inserted_rows for _ in range(2)] == [1, 0]
    assert rows(session.table("t")) == [(0,), (1,), (2,), (3,)]
    assert session.sql(f"{load} COPY_OPTIONS ('force' = 'true')").collect()[0].num_inserted_rows == 4


@pytest.mark.parametrize("text", ["id\n2\n", "id\n2\n3\n"])
def test_a_changed_file_fails_the_load(text, loaded, session, warehouse):
    was, before = loaded.stat(), files(warehouse)
    loaded.write_text(text)
    os.utime(loaded, ns=(was.st_atime_ns, was.st_mtime_ns))
    Path("in/new.csv").write_text("id\n9\n")
    with refused("SILTSTONE_LOADED_FILE_CHANGED", "daily.csv"):
        session.sql(LOAD)
    assert files(warehouse) == before


def test_an_option_skips_or_loads_a_changed_file(loaded, session):
    loaded.write_text("id\n2\n")
    Path("in/new.csv").write_text("id\n9\n")
    with pytest.warns(siltstone.SiltstoneWarning, match="daily.csv"):
        session.sql(f"{LOAD} COPY_OPTIONS ('changedFiles' = 'skip')")
    assert rows(session.table("t")) == [(1,), (9,)]
    session.sql(f"{LOAD} COPY_OPTIONS ('changedFiles' = 'load')")
    session.sql(LOAD)
    assert rows(session.table("t")) == [(1,), (2,), (9,)]
    session.sql("RESTORE TABLE t VERSION AS OF 2")
    with refused("SILTSTONE_LOADED_FILE_CHANGED"):
        session.sql(LOAD)
    session.sql("CREATE OR REPLACE TABLE t (id INT)")
    assert session.sql(LOAD).first().num_inserted_rows == 2


def test_a_touched_or_copied_file_has_not_changed(loaded, session, warehouse):
    before = files(warehouse)
    os.utime(loaded, (1, 1))
    assert session.sql(LOAD).first().num_skipped_files == 1
    Path(shutil.copy(loaded, "copy.csv")).replace(loaded)
    assert session.sql(LOAD).first().num_skipped_files == 1
    assert files(warehouse) == before


def test_a_record_of_version_1_stays_valid_and_is_completed(loaded, session, warehouse):
    commit = warehouse / "t" / "_delta_log" / f"{1:020}.json"
    commit.write_text("".join(line for line in commit.read_text().splitlines(True) if "copyInto.v2" not in line))
    commit.with_suffix(".crc").unlink()
    later = type(session)()
    assert later.sql(LOAD).first().num_skipped_files == 1
    loaded.write_text("id\n1\n2\n")
    with refused("SILTSTONE_LOADED_FILE_CHANGED"):
        later.sql(LOAD)
    loaded.write_text("id\n1\n")
    Path("in/new.csv").write_text("id\n9\n")
    assert later.sql(LOAD).first().num_inserted_rows == 1
    loaded.write_text("id\n2\n")
    with refused("SILTSTONE_LOADED_FILE_CHANGED"):
        later.sql(LOAD)


def test_files_on_any_store_are_remembered(lake, session):
    def put(number):
        session.sql(f"SELECT {number} AS id").write.format("parquet").save(f"{lake}/in{number}")
        return session.sql(f"COPY INTO t FROM '{lake}' FILEFORMAT = PARQUET").first()

    session.sql("CREATE TABLE t (id INT)")
    assert [(summary.num_loaded_files, summary.num_skipped_files) for summary in map(put, (1, 2))] == [(1, 0), (1, 1)]


def copy(session, items, format="CSV", rest=""):
    return session.sql(f"COPY INTO t FROM (SELECT {items} FROM 'in') FILEFORMAT = {format} {rest}").first()


@pytest.mark.parametrize("format", ["csv", "json", "parquet"])
def test_a_select_adds_the_files_name_and_the_time(format, session):
    for name in "ab":
        path, record = Path(f"in/{name}.{format}"), {"code": "007"}
        path.write_text("code\n007\n" if format == "csv" else json.dumps(record))
        if format == "parquet":
            pq.write_table(pa.Table.from_pylist([record]), path)
    session.sql("CREATE TABLE t (code STRING, file_name STRING, path STRING, at TIMESTAMP)")
    items, start = "*, _metadata.file_name, input_file_name() AS path, current_timestamp() AS at", datetime.now()
    assert [copy(session, items, format).num_inserted_rows for _ in range(2)] == [2, 0]
    first, second = rows(session.table("t"))
    assert first[:3] == ("007", f"a.{format}", Path(f"in/a.{format}").resolve().as_uri())
    assert (second[1], start <= first[3] == second[3] <= datetime.now()) == (f"b.{format}", True)


def test_only_what_a_select_passes_on_is_parsed_by_the_tables_types(session):
    Path("in/a.csv").write_text("no,price,day,unused,empty\n1.50,$3,04MAR25,03/04/2025,\n")
    session.sql("CREATE TABLE t (code STRING, price INT, day DATE, empty INT)")
    copy(session, "no AS code, substr(price, 2) AS price, to_date(day, 'ddMMMyy') AS day, nvl(empty, 0) AS empty")
    assert rows(session.table("t")) == [("1.50", 3, date(2025, 3, 4), 0)]


def test_a_select_names_the_columns_of_a_file_without_a_header(session):
    Path("in/a.csv").write_text("1,2\n")
    session.sql("CREATE TABLE t (a INT, b STRING)")
    with refused("UNRESOLVED_COLUMN", "_c0, _c1"):
        copy(session, "a", rest="FORMAT_OPTIONS ('header' = 'false')")
    copy(session, "_c1 AS a, _c0 AS b", rest="FORMAT_OPTIONS ('header' = 'false')")
    assert rows(session.table("t")) == [(2, "1")]


def test_a_selects_results_must_fit_exactly(session):
    Path("in/a.csv").write_text("n\n4\n3\n")
    session.sql("CREATE TABLE t (n INT)")
    with refused("MALFORMED_RECORD_IN_PARSING", "line 3"):
        copy(session, "* EXCEPT (n), n / 2 AS n")
    copy(session, "n / 2 AS n", rest="COPY_OPTIONS ('quarantineTable' = 'bad')")
    assert (rows(session.table("t")), rows(session.sql("SELECT line FROM bad"))) == ([(2,)], [(3,)])


def test_a_select_keeps_the_rescued_values(session):
    Path("in/a.json").write_text('{"id": "x", "new": 1, "name": "al"}')
    session.sql("CREATE TABLE t (id INT, upper STRING)")
    rescuing = "COPY_OPTIONS ('rescuedDataColumn' = '_r')"
    with refused("DELTA_METADATA_MISMATCH", "other"):
        copy(session, "*, 1 AS other", "JSON", rescuing)
    assert copy(session, "*, upper(name) AS upper", "JSON", rescuing).num_rescued_rows == 1
    [(id, upper, rescued)] = rows(session.table("t"))
    assert (id, upper, list(json.loads(rescued))) == (None, "AL", ["id", "new", "_file_path"])


@pytest.mark.parametrize("items", ["id + 1", "sum(id) AS id", "nope AS id", "id, id", "DISTINCT id"])
def test_a_select_that_is_no_mapping_of_rows_is_refused(items, session):
    Path("in/a.csv").write_text("id\n1\n")
    session.sql("CREATE TABLE t (id INT)")
    with pytest.raises(siltstone.SiltstoneError) as caught:
        copy(session, items)
    assert "INTERNAL" not in caught.value.getCondition()


@pytest.mark.parametrize("value", ["trim(v)", "CAST(v AS STRING)", "coalesce(v, '')", "v || ''", "if(true, v, '')"])
@pytest.mark.parametrize("format", ["csv", "json"])
def test_a_select_sees_text_as_it_is_written(format, value, session):
    Path(f"in/a.{format}").write_text("v,n\n1.10,1.5\n" if format == "csv" else '{"v": 1.10, "n": 1.5}')
    session.sql("CREATE TABLE t (version STRING, size STRING)")
    copy(session, f"{value} AS version, if(n > 1, 'large', 'small') AS size", format)
    assert rows(session.table("t")) == [("1.10", "large")]


@pytest.mark.parametrize("user", [{"name": "al"}, {"city": None}, None])
@pytest.mark.parametrize("format", ["json", "parquet"])
def test_a_field_that_the_table_has_and_the_files_lack_is_null(format, user, session):
    Path(f"in/a.{format}").write_text(json.dumps({"id": 1, "u": user}))
    if format == "parquet":
        pq.write_table(pa.Table.from_pylist([{"id": 1, "u": user}]), "in/a.parquet")
    session.sql("CREATE TABLE t (id INT, city STRING, u STRUCT<name: STRING, zip: INT>, code INT)")
    with refused("UNRESOLVED_COLUMN"):
        copy(session, "id, misspelt.city", format)
    copy(session, "id, u.city, u.zip AS code", format)
    assert rows(session.table("t")) == [(1, None, None, None)]


def test_a_file_with_two_names_is_loaded_once(session):
    Path("in/march").mkdir()
    Path("in/march/a.csv").write_text("id\n1\n")
    Path("in/latest").symlink_to("march")
    Path("in/last.csv").symlink_to("march/a.csv")
    session.sql("CREATE TABLE t (path STRING)")
    copy(session, "_metadata.file_path AS path")
    assert rows(session.table("t")) == [(Path("in/march/a.csv").resolve().as_uri(),)]


def test_a_load_that_appends_takes_no_option_of_overwrites(loaded, session):
    with refused("DELTA_ILLEGAL_USAGE", "replaces no rows"):
        session.sql(f"{LOAD} COPY_OPTIONS ('force' = 'true', 'replaceWhere' = 'id = 1')")


@pytest.mark.parametrize("sources", [("latest", "day1"), ("day1", "latest")])
def test_a_file_is_loaded_once_whichever_link_names_it(sources, session):
    for day in (1, 2):
        Path(f"day{day}").mkdir()
        Path(f"day{day}/a.csv").write_text(f"day\n{day}\n")
    Path("latest").symlink_to("day1")
    session.sql("CREATE TABLE days (day INT)")
    for source in sources:
        session.sql(f"COPY INTO days FROM '{source}' FILEFORMAT = CSV")
    Path("latest").unlink()
    Path("latest").symlink_to("day2")
    session.sql("COPY INTO days FROM 'latest' FILEFORMAT = CSV")
    assert rows(session.table("days")) == [(1,), (2,)]
