"""A stream stops at a source that was put back from a copy, and goes on from a faithful copy."""

import json
import shutil
from pathlib import Path

import pytest

from support import refused, rows

MISMATCH = "SILTSTONE_CHECKPOINT_MISMATCH"


class Restorable:
    """The table in the folder `t`: version 1 has the id 1 and is in a backup, and version 2 has the id 2."""

    def __init__(self, session):
        self.session = session
        session.sql("CREATE TABLE delta.`t` (id INT) TBLPROPERTIES ('delta.checkpointInterval' = 3)")
        self.add(1)
        shutil.copytree("t", "backup")
        self.add(2)

    def add(self, *ids):
        for id in ids:
            self.session.sql(f"INSERT INTO delta.`t` VALUES ({id})")

    def put_back(self, *ids):
        shutil.rmtree("t")
        shutil.copytree("backup", "t")
        self.add(*ids)

    def batches(self, follow=False, **options):
        return self.session.readStream.options(**options).load("t").batches("checkpoint", follow=follow)

    def run(self, **options):
        return [id for batch in self.batches(**options) for (id,) in rows(batch.rows)]


@pytest.fixture
def table(session):
    return Restorable(session)


def as_sparks(batch):
    """Spark writes its own settings with a batch's offsets."""
    file = Path(f"checkpoint/offsets/{batch}")
    version, facts, end = file.read_text().split("\n")
    file.write_text("\n".join([version, json.dumps(json.loads(facts) | {"conf": {}}), end]))


@pytest.mark.parametrize("since", [[], [7], [7, 8]], ids=["behind", "level", "ahead"])
@pytest.mark.parametrize("start", [{}, {"startingVersion": 1}, {"startingVersion": "latest"}], ids=str)
def test_a_restart_is_refused(table, start, since):
    table.run(**start)
    table.put_back(*since)
    for _ in range(3):
        with refused(MISMATCH, match="put back from an older copy"):
            table.run(**start)


@pytest.mark.parametrize("since", [[], [7], [7, 8]], ids=["behind", "level", "ahead"])
@pytest.mark.parametrize("limit", [1, 2], ids=["in_the_snapshot", "after_it"])
def test_a_running_stream_stops(table, limit, since):
    running = table.batches(follow=True, maxFilesPerTrigger=limit)
    next(running)
    table.put_back(*since)
    with refused(MISMATCH, match="version 2"):
        next(running)


def test_an_unfinished_batch_is_not_repeated_with_other_rows(table):
    next(table.batches())
    table.put_back(7)
    for _ in range(3):
        with refused(MISMATCH):
            table.run()


def test_follow_is_refused(table, cli):
    command = ["follow", "./t", "--available-now", "--checkpoint", "checkpoint", "--from-version", "0"]
    assert len(cli.json(*command)) == 2
    table.put_back(7, 8)
    assert MISMATCH in cli(*command, status=1).stderr


def test_a_copy_that_has_all_that_was_read_goes_on(table):
    first = table.batches(startingVersion=1, maxFilesPerTrigger=1)
    next(first), next(first)
    first.close()
    Path("checkpoint/offsets/1").unlink()
    table.put_back(7, 8)
    assert table.run(startingVersion=1) == [7, 8]


def test_a_copy_of_table_and_checkpoint_goes_on_in_another_place(table, session):
    table.run()
    table.add(3)
    for folder in ("t", "checkpoint"):
        shutil.copytree(folder, f"moved/{folder}", copy_function=shutil.copyfile)
    assert [rows(batch.rows) for batch in session.readStream.load("moved/t").batches("moved/checkpoint")] == [[(3,)]]


def test_the_last_commit_that_was_read_may_be_cleaned_from_the_log(table):
    table.run()
    table.add(3)
    for file in Path("t/_delta_log").glob("0*"):
        if int(file.name[:20]) < 3:
            file.unlink()
    assert table.run() == [3]


def test_batches_of_sparks_do_not_hide_it(table):
    table.run()
    for batch, id in [(1, 3), (2, 4)]:
        table.add(id)
        assert table.run() == [id]
        as_sparks(batch)
    table.put_back(6, 7, 8, 9)
    for _ in range(3):
        with refused(MISMATCH, match="version 2"):
            table.run()
