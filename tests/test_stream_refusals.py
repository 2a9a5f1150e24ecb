"""A stream that is refused stays refused, and a crash, a hand-over or another spelling of a folder is not refused."""

import json
import os
import shutil
from pathlib import Path

import pytest

import siltstone
from support import actions, refused, rows

MISMATCH = "SILTSTONE_CHECKPOINT_MISMATCH"


class Pipeline:
    """A stream from the table or the files in `source` to the table in `sink`."""

    def __init__(self, session, format="delta"):
        self.session, self.format = session, format

    def add(self, id):
        self.session.sql(f"SELECT {id} AS id").write.format(self.format).mode("append").save("source")

    def batches(self, path="source"):
        reader = self.session.readStream.format(self.format)
        return (reader if self.format == "delta" else reader.schema("id INT")).load(path).batches("checkpoint")

    def run(self, *ids, path="source"):
        for id in ids:
            self.add(id)
        for batch in self.batches(path):
            batch.save("sink")
        return self.ids()

    def ids(self):
        return [id for (id,) in rows(self.session.read.load("sink"))]

    def lose_a_run(self, *folders):
        """Batch 0 has the id 1, and batch 1 the id 2. The folders are put back as they were in between."""
        self.run(1)
        for folder in folders:
            shutil.copytree(folder, f"backup/{folder}")
        self.run(2)
        for folder in folders:
            shutil.rmtree(folder)
            shutil.copytree(f"backup/{folder}", folder)

    def stays_refused(self, match, **how):
        before = self.ids()
        for _ in range(3):
            with refused(MISMATCH, match=match):
                self.run(**how)
        assert self.ids() == before


def as_sparks(version):
    """Spark's commit to a sink has no stamp."""
    kept = [{kind: body} for kind, body in actions("sink", version) if "siltstone." not in body.get("appId", "")]
    assert len(kept) == len(actions("sink", version)) - 1
    Path(f"sink/_delta_log/{version:020}.json").write_text("\n".join(map(json.dumps, kept)))
    Path(f"sink/_delta_log/{version:020}.crc").unlink(missing_ok=True)


@pytest.mark.parametrize("format", ["delta", "json"])
@pytest.mark.parametrize("folders", [["checkpoint"], ["checkpoint", "source"]], ids="+".join)
def test_a_checkpoint_that_is_behind_its_sink(session, format, folders):
    pipeline = Pipeline(session, format)
    pipeline.lose_a_run(*folders)
    pipeline.add(3)
    pipeline.stays_refused("has a batch 1 that it does not know of")


def test_a_checkpoint_that_is_behind_a_batch_of_sparks(session):
    Pipeline(session).lose_a_run("checkpoint")
    as_sparks(1)
    pipeline = Pipeline(siltstone.Session())
    pipeline.add(3)
    pipeline.stays_refused("has a batch 1 that it does not know of")


def test_passing_over_the_refused_batch_does_not_help(session):
    pipeline = Pipeline(session)
    pipeline.lose_a_run("checkpoint")
    pipeline.add(3)
    list(pipeline.batches())
    pipeline.add(4)
    pipeline.stays_refused("has a batch 1 that it does not know of")


def test_a_sink_that_lacks_a_saved_batch(session):
    pipeline = Pipeline(session)
    pipeline.lose_a_run("sink")
    pipeline.add(3)
    pipeline.stays_refused("lacks its batch 1")


@pytest.mark.parametrize("folders", [["checkpoint", "sink"], ["checkpoint", "sink", "source"]], ids="+".join)
def test_a_sink_and_a_checkpoint_of_one_time_go_on(session, folders):
    pipeline = Pipeline(session)
    pipeline.lose_a_run(*folders)
    assert pipeline.run(3) == ([1, 3] if "source" in folders else [1, 2, 3])


def test_an_iterator_may_leave_batches_out(session):
    pipeline = Pipeline(session)
    pipeline.run(1)
    pipeline.add(2)
    list(pipeline.batches())
    assert pipeline.run(3) == [1, 3]


@pytest.mark.parametrize("format", ["delta", "json"])
@pytest.mark.parametrize("after", ["offsets", "sink", "sparks_sink", "note"])
def test_a_crash_is_no_mismatch(session, format, after):
    pipeline = Pipeline(session, format)
    pipeline.run(1)
    pipeline.add(2)
    (note,) = Path("checkpoint/siltstone_saved").iterdir()
    noted, batch = note.read_text(), next(pipeline.batches())
    if after != "offsets":
        batch.save("sink")
    if after != "note":
        note.write_text(noted)
    if after == "sparks_sink":
        as_sparks(1)
    assert Pipeline(siltstone.Session(), format).run(3) == [1, 2, 3]


@pytest.mark.parametrize("path", ["source", "source/*.json", "sour*/part-*"])
def test_a_copy_of_a_folder_of_files_is_not_read_again(session, monkeypatch, path):
    os.mkdir("first")
    monkeypatch.chdir("first")
    Pipeline(session, "json").run(1, path=path)
    shutil.copytree(".", "../second")
    monkeypatch.chdir("../second")
    pipeline = Pipeline(session, "json")
    pipeline.stays_refused("has read no file in .*second", path=path)
    # The way on that the help names.
    shutil.rmtree("../first")
    os.symlink("second", "../first")
    assert pipeline.run(2, path=path) == [1, 2]


def test_a_folder_of_files_may_be_spelled_in_other_ways(session):
    pipeline = Pipeline(session, "json")
    os.symlink("source", "link")
    spellings = ["link", "source", Path("source").absolute().as_uri(), "link/*.json", "./sou*"]
    for id, path in enumerate(spellings):
        assert pipeline.run(id, path=path) == list(range(id + 1))


def test_files_that_were_read_may_be_deleted(session):
    pipeline = Pipeline(session, "json")
    pipeline.run(1)
    shutil.rmtree("source")
    assert pipeline.run(2) == [1, 2]
