"""Files that are written to while they are read give one whole version, or an error."""

import io
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import siltstone
from support import refused

LINES = {"csv": "{}\n", "json": '{{"_c0":{}}}\n', "text": "{}\n"}
# A bucket gives a Parquet file of this many rows in several parts.
MANY = 20_000


def content(format, values):
    if format != "parquet":
        return "".join(map(LINES[format].format, values)).encode()
    stored = io.BytesIO()
    pq.write_table(pa.table({"_c0": values}), stored, compression="none", use_dictionary=False)
    return stored.getvalue()


def values_of(frame):
    return [int(value) for value in frame.toArrow().column(0).to_pylist()]


def changed():
    return refused("SILTSTONE_SOURCE_CHANGED", "it changed while it was read")


@pytest.fixture(params=["in place", "renamed", "bucket"])
def place(request):
    """A session, a path, and what writes the file there."""
    if request.param == "bucket":
        s3 = request.getfixturevalue("s3")

        def put(data):
            with s3.client().open_output_stream("lake/changing") as file:
                file.write(data)

        return siltstone.Session(storage_options=s3.options), f"{s3.ROOT}/changing", put

    def write(data):
        target = Path("in" if request.param == "in place" else "next")
        target.write_bytes(data)
        target.replace("in")

    return request.getfixturevalue("session"), "in", write


@pytest.mark.parametrize("format", LINES)
@pytest.mark.parametrize("later", [[1], [3, 4], [333, 444], [3, 4, 5]])
def test_a_file_that_was_read_and_is_written_anew_is_refused(place, format, later):
    session, path, write = place
    write(content(format, [1, 2]))
    frame = session.read.load(path, format)
    assert values_of(frame) == [1, 2]
    write(content(format, later))
    with changed():
        frame.toArrow()
    assert values_of(session.read.load(path, format)) == later


@pytest.mark.parametrize("format", LINES)
def test_the_first_pass_reads_the_file_as_it_finds_it_and_a_log_may_then_grow(place, format):
    session, path, write = place
    write(content(format, [1, 2]))
    frame = session.read.schema("_c0 STRING").load(path, format)
    write(content(format, [333, 444, 555]))
    assert values_of(frame) == [333, 444, 555]
    write(content(format, [333, 444, 555, 6]))
    assert values_of(frame) == [333, 444, 555]


@pytest.mark.parametrize("count", [MANY - 1, MANY, MANY + 1])
def test_a_parquet_file_must_be_the_one_that_was_listed(place, count):
    session, path, write = place
    write(content("parquet", [1] * MANY))
    frame = session.read.parquet(path)
    assert values_of(frame) == [1] * MANY
    write(content("parquet", [2] * count))
    with changed():
        frame.toArrow()


@pytest.mark.long
def test_a_file_that_is_written_over_during_a_pass_is_refused():
    Path("in").write_text(("1" * 999 + "\n") * 60_000)
    os.utime("in", (0, 0))
    session = siltstone.Session(conf={"siltstone.threads": 1})
    batches = pa.RecordBatchReader.from_stream(session.read.text("in"))
    batches.read_next_batch()
    with open("in", "r+") as file:
        file.write("2")
    with pytest.raises(Exception, match="it changed while it was read"):
        batches.read_all()
