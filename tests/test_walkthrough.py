"""The examples run, and leave the tables that they say. The `deltalake` package reads those too."""

import json
import subprocess
import sys

import pytest

import siltstone
from support import ROOT, files, read_with_deltalake, refused

EXAMPLES = ROOT / "examples"
# For each version: its rows, its columns, and its rows that have an id.
VERSIONS = [
    (100_000, ["action", "date", "id"], 100_000),
    (200_000, ["action", "date", "id"], 100_000),
    (100_000, ["action", "date", "id"], 0),
    (100_000, ["action", "date"], None),
    (200_000, ["action", "date", "device"], None),
]


@pytest.fixture
def _events():
    subprocess.run([sys.executable, EXAMPLES / "events.py"], check=True)


@pytest.mark.usefixtures("_events")
@pytest.mark.parametrize(
    "command", [["bash", EXAMPLES / "walkthrough.sh", "."], [sys.executable, EXAMPLES / "walkthrough.py"]]
)
def test_every_version_reads_as_it_was(command, session):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "DELTA_METADATA_MISMATCH" in done.stdout + done.stderr
    assert session.sql("DESCRIBE HISTORY delta.`lake/events`").count() == len(VERSIONS)
    for version, (count, columns, with_id) in enumerate(VERSIONS):
        ours = session.read.option("versionAsOf", version).load("lake/events").toArrow()
        assert (ours.num_rows, ours.column_names) == (count, columns)
        assert with_id is None or count - ours["id"].null_count == with_id
        order = [(name, "ascending") for name in columns]
        theirs = read_with_deltalake("lake/events", version).cast(ours.schema)
        assert theirs.sort_by(order).equals(ours.sort_by(order))


@pytest.mark.usefixtures("_events")
def test_a_refused_write_leaves_the_folder_alone(cli, session):
    cli("write", "without_id.json", "lake/events")
    before = files("lake")
    assert "+ device" in cli("write", "with_device.json", "lake/events", "--mode", "append", status=1).stderr
    with refused("DELTA_METADATA_MISMATCH", "mergeSchema"):
        session.read.json("with_device.json").write.mode("append").save("lake/events")
    assert files("lake") == before


@pytest.mark.usefixtures("_events")
def test_the_parquet_twin(session):
    events = session.read.json("events.json")
    events.write.parquet("lake/events")
    with pytest.warns(siltstone.SiltstoneWarning, match="it lacks id"):
        events.drop("id").write.mode("append").parquet("lake/events")
    both = session.read.parquet("lake/events")
    assert (both.count(), both.filter("id IS NULL").count()) == (200_000, 100_000)
    events.drop("id").write.mode("overwrite").parquet("lake/events")
    last = session.read.parquet("lake/events")
    assert (last.count(), last.columns) == (100_000, ["action", "date"])


def test_six_drifting_batches_lose_no_value(cli):
    subprocess.run(["bash", EXAMPLES / "drift.sh", "."], check=True, capture_output=True)
    loaded = []
    for row in cli.json("show", "orders"):
        rescued = json.loads(row.pop("_rescued", None) or "{}")
        assert not rescued or rescued.pop("_file_path").endswith(".json")
        # As in Spark, an object that meets a STRING column is kept there as its JSON.
        if (row.get("item") or "").startswith("{"):
            row["item"] = json.loads(row["item"])
        loaded.append(without_nulls(without_nulls(row) | rescued))
    lines = [line for path in EXAMPLES.glob("drift/*.json") for line in path.read_text().splitlines()]
    given = [without_nulls(json.loads(line)) for line in lines]
    assert len(loaded) == len(given) == 12
    assert all(record in loaded for record in given), loaded


def without_nulls(value):
    if not isinstance(value, dict):
        return value
    return {key: without_nulls(item) for key, item in value.items() if item is not None}
