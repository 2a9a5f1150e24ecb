"""Partitions that depend on a time zone keep their meaning, whichever zones their writers and readers have."""

from pathlib import Path

import pytest

import siltstone
from support import rows

TABLE = "delta.`t`"
ZONES = ["UTC", "America/New_York", "Asia/Kolkata"]


def in_zone(zone):
    session = siltstone.Session(warehouse="warehouse")
    session.conf.set("spark.sql.session.timeZone", zone)
    return session


def as_an_older_writer(version):
    commit = Path(f"t/_delta_log/{version:020}.json")
    commit.write_text(commit.read_text().replace("T00:00:00.000000Z", " 00:00:00"))


@pytest.mark.parametrize("vectors", ["false", "true"])
@pytest.mark.parametrize("zone", ZONES[:2])
@pytest.mark.parametrize(
    "statement",
    [
        "OPTIMIZE {}",
        "OPTIMIZE {} ZORDER BY (id)",
        "DELETE FROM {} WHERE id % 2 = 0",
        "DELETE FROM {0} WHERE id % 2 = 0; REORG TABLE {0} APPLY (PURGE)",
        "UPDATE {} SET n = 1 WHERE id % 2 = 0",
        "MERGE INTO {} t USING range(0, 6, 2) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = 1",
        "INSERT INTO {} REPLACE WHERE id = 0 SELECT 0, 0, NULL WHERE false",
        "ALTER TABLE {} SET TBLPROPERTIES ('delta.columnMapping.mode' = 'none')",
    ],
)
def test_a_rewrite_shifts_no_partition_value_for_any_reader(statement, zone, vectors):
    writer = in_zone("UTC")
    writer.sql(
        f"CREATE TABLE {TABLE} (id BIGINT, n INT, at TIMESTAMP) PARTITIONED BY (at) TBLPROPERTIES ("
        f"'delta.enableDeletionVectors' = '{vectors}', 'delta.enableChangeDataFeed' = 'true',"
        " 'delta.columnMapping.mode' = 'name')"
    )
    for first in (0, 2, 4):
        writer.sql(
            f"INSERT INTO {TABLE} SELECT id, 0, TIMESTAMP '2024-01-01 00:00:00' FROM range({first}, {first + 2})"
        )
    as_an_older_writer(1)
    as_an_older_writer(2)

    def instants(source):
        return [set(rows(in_zone(reader).sql(f"SELECT id, unix_seconds(at) FROM {source}"))) for reader in ZONES]

    before = instants(TABLE)
    assert before[0] != before[1]
    for part in statement.format(TABLE).split(";"):
        in_zone(zone).sql(part)
    assert Path(f"t/_delta_log/{4:020}.json").exists()
    for old, new, changed in zip(before, instants(TABLE), instants("table_changes_by_path('t', 4)"), strict=True):
        assert len(new) >= 3
        assert new | changed <= old


@pytest.mark.parametrize("zone", ["-18:00", "America/New_York", "Pacific/Kiritimati", "+18:00"])
@pytest.mark.parametrize(
    "generated",
    [
        "DATE GENERATED ALWAYS AS (CAST(at AS DATE))",
        "DATE GENERATED ALWAYS AS (trunc(at, 'month'))",
        "INT GENERATED ALWAYS AS (year(at))",
        "STRING GENERATED ALWAYS AS (date_format(at, 'yyyy-MM-dd-HH'))",
        "TIMESTAMP GENERATED ALWAYS AS (date_trunc('day', at))",
    ],
)
def test_skipping_by_a_generated_partition_finds_the_rows_of_a_writer_in_any_zone(generated, zone):
    writer, reader, new_year = in_zone(zone), in_zone("Asia/Kolkata"), 1_704_067_200
    writer.sql(f"CREATE TABLE {TABLE} (at TIMESTAMP, part {generated}) PARTITIONED BY (part)")
    seconds = [new_year + hours * 3600 + step for hours in (-18, 0, 18) for step in (-1, 0)]
    values = ", ".join(f"(timestamp_seconds({second}))" for second in seconds)
    writer.sql(f"INSERT INTO {TABLE} (at) VALUES {values}")
    for second in seconds:
        assert reader.table(TABLE).filter(f"at = timestamp_seconds({second})").count() == 1
