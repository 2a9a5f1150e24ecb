"""Footers that say too little, or say it in an old way."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import refused, rows

# The writer's zone, the microseconds that Spark 4.1.1 stored in LEGACY mode, and the instant that it was given.
LEGACY_INSTANTS = [
    ("Europe/Berlin", -62135773200000000, -62135600008000000),
    ("Europe/Berlin", -5364666000000000, -5364665608000000),
    ("America/Los_Angeles", -12219264001000000, -12220128423000000),
    ("Asia/Kolkata", -2209006800000000, -2209006270000000),
    ("Europe/Moscow", -2209172400000000, -2209170617000000),
    ("Pacific/Apia", -2209208400000000, -2209120384000000),
    ("+05:30", -30604713600000000, -30605145600000000),
    ("America/Caracas", -2511417600000000, -2511415940000000),
    ("Europe/Amsterdam", -2209165200000000, -2209161600000000),
]


def write_legacy(zone, micros):
    notes = {"version": "3.5.0", "legacyDateTime": "", "timeZone": zone}
    table = pa.table({"at": pa.array([micros, None], pa.timestamp("us", "UTC"))})
    notes = {f"org.apache.spark.{key}": value for key, value in notes.items()}
    pq.write_table(table.replace_schema_metadata(notes), "a.parquet")


def write_without_count(path):
    """Three rows, under a footer that counts none."""
    pq.write_table(pa.table({"n": [1, 2, 3]}), path)
    three_rows_in_one_group = b"\x16\x06\x19\x1c"
    data = Path(path).read_bytes()
    assert data.count(three_rows_in_one_group) == 1
    Path(path).write_bytes(data.replace(three_rows_in_one_group, b"\x16\x00\x19\x1c"))


@pytest.mark.parametrize(("zone", "stored", "meant"), LEGACY_INSTANTS)
def test_an_early_timestamp_in_the_legacy_calendar_is_read_as_spark_meant_it(session, zone, stored, meant):
    write_legacy(zone, stored)
    assert rows(session.sql("SELECT unix_micros(at) FROM parquet.`a.parquet`")) == [(meant,), (None,)]


def test_a_zone_on_which_writers_of_the_legacy_calendar_disagree_is_refused(session):
    write_legacy("Asia/Almaty", LEGACY_INSTANTS[0][1])
    with refused("SILTSTONE_UNSUPPORTED", match="legacy calendar"):
        session.read.parquet("a.parquet").collect()


def test_our_files_tell_spark_their_calendar(session):
    session.sql("CREATE TABLE delta.`t` AS SELECT DATE '0001-01-01' AS day")
    (path,) = Path("t").glob("*.parquet")
    assert pq.read_metadata(path).metadata == {b"org.apache.spark.version": b"4.1.1"}
    assert rows(session.sql("SELECT string(day) FROM delta.`t`")) == [("0001-01-01",)]


@pytest.mark.parametrize("logged_count", [None, 0])
def test_row_groups_count_where_the_footer_counts_no_rows(session, logged_count):
    Path("t").mkdir()
    for name in "ab":
        write_without_count(f"t/{name}.parquet")
    assert session.read.parquet("t").count() == 6
    session.sql("CONVERT TO DELTA parquet.`t` NO STATISTICS")
    if logged_count is not None:
        commit = Path(f"t/_delta_log/{0:020}.json")
        lines = [json.loads(line) for line in commit.read_text().splitlines()]
        for add in (line["add"] for line in lines if "add" in line):
            add["stats"] = json.dumps({"numRecords": logged_count, "nullCount": {"n": 0}})
        commit.write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert session.table("delta.`t`").count() == 6
    assert session.sql("DELETE FROM delta.`t` WHERE n = 2").first()[0] == 2
    session.sql("OPTIMIZE delta.`t`")
    assert rows(session.table("delta.`t`")) == [(1,), (1,), (3,), (3,)]


def test_nanoseconds_in_a_plain_file_are_read_only_if_none_is_lost(session):
    for name, nanos in (("whole", 2000), ("finer", 2001)):
        pq.write_table(pa.table({"at": pa.array([nanos], pa.timestamp("ns", "UTC"))}), f"{name}.parquet")
    assert rows(session.sql("SELECT unix_micros(at) FROM parquet.`whole.parquet`")) == [(2,)]
    with refused("PARQUET_TYPE_ILLEGAL", match="nanoseconds"):
        session.read.parquet("finer.parquet").collect()
