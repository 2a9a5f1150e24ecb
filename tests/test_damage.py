"""A damaged table reads whole with a warning, or fails with the file's name. The doctor finds each kind."""

import json
from pathlib import Path

import pytest

import siltstone
from support import rows

LOG = Path("t/_delta_log")
CHECKPOINT = LOG / f"{3:020}.checkpoint.parquet"
COMMIT = LOG / f"{4:020}.json"
COUNT = ("sql", "SELECT count(*) AS n, sum(id) AS total FROM delta.`t`")


@pytest.fixture(autouse=True)
def _table(session):
    session.sql(
        "CREATE TABLE delta.`t` (id INT, p INT) PARTITIONED BY (p) TBLPROPERTIES (delta.checkpointInterval = 3)"
    )
    for number in range(5):
        session.sql("INSERT INTO delta.`t` VALUES (?, 0), (10, 1)", [number])


def cut(path, keep):
    path.write_bytes(keep(path.read_bytes()))


def without_last_line(text):
    return b"".join(text.splitlines(keepends=True)[:-1])


def data_file():
    return min(Path("t").glob("p=0/*.parquet"))


def test_a_healthy_table_passes(cli):
    assert cli.json("doctor", "./t") == [{"table": "./t", "version": 5, "commits": 6, "files": 10, "damage": []}]


@pytest.mark.parametrize(
    "damage",
    [
        lambda: cut(CHECKPOINT, lambda text: text[: len(text) // 2]),
        lambda: cut(CHECKPOINT, lambda text: b""),
        CHECKPOINT.unlink,
        lambda: (LOG / "_last_checkpoint").write_text('{"version": 99, "size": 1}'),
        lambda: (LOG / "_last_checkpoint").write_text('{"vers'),
    ],
    ids=["cut_checkpoint", "empty_checkpoint", "no_checkpoint", "wrong_hint", "cut_hint"],
)
def test_what_the_commits_can_replace_is_stepped_around(damage, cli):
    damage()
    done = cli(*COUNT, "--output", "json")
    assert json.loads(done.stdout) == {"n": 10, "total": 60}
    assert "warning" in done.stderr
    assert "checkpoint" in cli("doctor", "./t", status=1).stdout


@pytest.mark.parametrize("commit", [COMMIT, LOG / f"{5:020}.json"], ids=["middle", "last"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda path: cut(path, lambda text: b""),
        lambda path: cut(path, lambda text: text[:-30]),
        lambda path: cut(path, without_last_line),
        Path.unlink,
    ],
    ids=["empty", "cut_in_a_line", "cut_after_a_line", "missing"],
)
def test_a_damaged_commit_is_named(damage, commit, cli):
    damage(commit)
    assert commit.name in cli(*COUNT, status=1).stderr
    assert commit.name in cli("doctor", "./t", status=1).stdout
    assert len(cli.json("show", "./t", "--version", 3)) == 6


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: cut(path, lambda text: text[:-9])], ids=["gone", "cut"])
def test_a_damaged_data_file_is_named(damage, cli):
    damage(file := data_file())
    assert file.name in cli(*COUNT, status=1).stderr
    [report] = cli.json("doctor", "./t", status=1)
    assert [file.name in finding["message"] for finding in report["damage"]] == [True]


def test_the_doctor_sees_damage_behind_a_checkpoint(cli):
    cut(old := LOG / f"{1:020}.json", without_last_line)
    assert cli.json(*COUNT) == [{"n": 10, "total": 60}]
    assert old.name in cli("doctor", "./t", status=1).stdout


@pytest.mark.parametrize(("right", "wrong"), [('{\\"id\\":10}', '{\\"id\\":77}'), ('Records\\":1', 'Records\\":2')])
def test_the_doctor_sees_wrong_statistics(right, wrong, cli):
    cut(COMMIT, lambda text: text.replace(right.encode(), wrong.encode()))
    assert "SILTSTONE_STATISTICS_WRONG" in cli("doctor", "./t", status=1).stdout


@pytest.mark.parametrize("made_again", [False, True])
def test_the_checksum_of_an_earlier_table_is_no_damage(made_again, session, warehouse):
    session.sql("CREATE TABLE a AS SELECT 1 AS id")
    session.sql("INSERT INTO a VALUES (2)")
    checksum = warehouse / "a" / "_delta_log" / f"{1:020}.crc"
    text = checksum.read_text()
    session.sql("DROP TABLE a")
    if made_again:
        session.sql("CREATE TABLE a AS SELECT 5 AS id")
    checksum.parent.mkdir(parents=True, exist_ok=True)
    checksum.write_text(text)
    fresh = siltstone.Session(warehouse)
    fresh.sql("CREATE TABLE IF NOT EXISTS a AS SELECT 5 AS id")
    assert rows(fresh.table("a")) == [(5,)]
    fresh.sql("INSERT INTO a VALUES (6)")
    assert rows(siltstone.Session(warehouse).table("a")) == [(5,), (6,)]
