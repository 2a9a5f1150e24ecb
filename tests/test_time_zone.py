"""A session that names no time zone has the machine's."""

import pytest

import siltstone
from support import rows

KEY = "spark.sql.session.timeZone"
HOUR = "SELECT hour(TIMESTAMP '2024-01-01 12:00:00Z')"


@pytest.mark.parametrize(
    ("variable", "hour"),
    [
        ("America/New_York", 7),
        (":Asia/Tokyo", 21),
        ("/usr/share/zoneinfo/Europe/Paris", 13),
        ("UTC0", 12),
        ("JST-9", 21),
    ],
)
def test_the_variable_tz_gives_the_zone(variable, hour, monkeypatch, cli):
    monkeypatch.setenv("TZ", variable)
    assert cli.json("sql", f"{HOUR} AS hour") == [{"hour": hour}]


def test_a_setting_hides_the_machines_zone_until_it_is_reset(monkeypatch):
    monkeypatch.setenv("TZ", "America/New_York")
    session = siltstone.Session(conf={KEY: "UTC"})
    assert rows(session.sql(HOUR)) == [(12,)]
    session.sql("SET TIME ZONE LOCAL")
    assert (session.conf.get(KEY), rows(session.sql(HOUR))) == ("America/New_York", [(7,)])


def test_a_generated_day_is_the_machines(monkeypatch, warehouse):
    monkeypatch.setenv("TZ", "America/New_York")
    session = siltstone.Session(warehouse)
    session.sql("CREATE TABLE t (at TIMESTAMP, day DATE GENERATED ALWAYS AS (CAST(at AS DATE))) PARTITIONED BY (day)")
    session.sql("INSERT INTO t (at) VALUES (TIMESTAMP '2024-01-02 03:00:00Z')")
    assert rows(session.sql("SHOW PARTITIONS t")) == [("day=2024-01-01",)]


def test_a_zone_without_a_name_is_not_guessed(monkeypatch, cli):
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    assert KEY in cli("sql", HOUR, status=1).stderr
    assert cli.json("sql", f"{HOUR} AS hour", "--conf", f"{KEY}=Europe/Paris") == [{"hour": 13}]
