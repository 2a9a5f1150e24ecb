"""Reads that infer their types: the rows that are kept for the first action, and Spark's answers at the edges."""

import os
import time
import zlib
from datetime import date, datetime
from pathlib import Path

import pytest

import siltstone
from support import refused, rows

# Rows are kept of a file of 1 MB or more.
RECORDS = 10_000
PAD = "x" * 100


def lines(format, values):
    line = "{0},{1}\n" if format == "csv" else '{{"_c0":{0},"_c1":"{1}"}}\n'
    return "".join(line.format(value, PAD) for value in values).encode()


def settled(path, content):
    """The rows of a file that has only just been written are not kept."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)
    time.sleep(0.05)
    return path


def read(session, path, format):
    return session.read.load(path, format, **({"inferSchema": True} if format == "csv" else {}))


def first_column(frame):
    return frame.toArrow()["_c0"].to_pylist()


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="it counts what the process reads")
@pytest.mark.parametrize("format", ["csv", "json"])
@pytest.mark.parametrize(("limit", "passes"), [("1g", [0, 1]), ("8m", [1, 1])])
def test_the_first_action_takes_the_rows_if_there_is_memory_for_them(format, limit, passes):
    content = lines(format, range(RECORDS))
    session = siltstone.Session(conf={"siltstone.memoryLimit": limit, "siltstone.threads": 2})
    session.sql("SELECT 1").toArrow()
    frame = read(session, settled("in", content), format)
    for expected in passes:
        before = bytes_read()
        assert first_column(frame) == list(range(RECORDS))
        assert round((bytes_read() - before) / len(content)) == expected


@pytest.mark.parametrize("format", ["csv", "json"])
def test_a_file_that_changes_after_its_types_were_inferred_is_refused(session, format):
    frame = read(session, settled("in", lines(format, [1] * RECORDS)), format)
    times = os.stat("in")
    settled("in", lines(format, [2] * RECORDS))
    os.utime("in", ns=(times.st_atime_ns, times.st_mtime_ns))
    with refused("SILTSTONE_SOURCE_CHANGED"):
        first_column(frame)


def test_so_is_one_in_a_bucket(s3):
    def put(value):
        with s3.client().open_output_stream("lake/inferred.csv") as file:
            file.write(lines("csv", [value] * RECORDS))

    put(1)
    session = siltstone.Session(storage_options=s3.options)
    kept, stale = (read(session, f"{s3.ROOT}/inferred.csv", "csv") for _ in range(2))
    assert set(first_column(kept)) == {1}
    put(2)
    with refused("SILTSTONE_SOURCE_CHANGED"):
        first_column(stale)


@pytest.mark.parametrize("format", ["csv", "json"])
def test_another_file_can_widen_the_type(session, format):
    settled("in/p=1/a", lines(format, [1] * RECORDS))
    settled("in/p=2/b", lines(format, [0.5] * RECORDS))
    totals = read(session, "in", format).selectExpr("typeof(min(_c0))", "sum(_c0 * p)")
    assert rows(totals) == [("double", 2 * RECORDS)]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["2025-03-04", "03/04/2025 10:00"], {"timestampFormat": "MM/dd/yyyy HH:mm"}, None),
        (["04/03/2025", "2025-03-04 10:00:00"], {"dateFormat": "dd/MM/yyyy"}, None),
        (["04/03/2025"], {"dateFormat": "dd/MM/yyyy", "preferDate": False}, None),
        (["04/03/2025"], {"dateFormat": "dd/MM/yyyy"}, [date(2025, 3, 4)]),
        (["04/03/2025"], {"timestampFormat": "dd/MM/yyyy"}, [datetime(2025, 3, 4)]),
        (["2025-03-04 10:00:00"], {"dateFormat": "dd/MM/yyyy"}, [datetime(2025, 3, 4, 10)]),
        (["20250304"], {"dateFormat": "yyyyMMdd"}, [20250304]),
    ],
)
def test_patterns_give_a_type_that_reads_every_value(session, cells, options, expected):
    """In one file, and with each value in a file of its own. Nothing expected means text."""
    Path("all.csv").write_text("\n".join(cells))
    Path("each").mkdir()
    for number, cell in enumerate(cells):
        Path(f"each/{number}.csv").write_text(cell)
    for path in ("all.csv", "each"):
        found = session.read.csv(path, inferSchema=True, **options).collect()
        assert sorted(value for (value,) in found) == sorted(expected or cells)


@pytest.mark.parametrize("mode", ["DROPMALFORMED", "FAILFAST"])
def test_the_column_of_corrupt_records_takes_no_field_in_any_mode(session, mode):
    Path("in.csv").write_text("1,2\n")
    assert rows(session.read.csv("in.csv", "a INT, b INT, _corrupt_record STRING", mode=mode)) == [(1, 2, None)]
    with refused("SILTSTONE_INVALID_OPTION", "column of corrupt records"):
        session.read.csv("in.csv", rescuedDataColumn="_corrupt_record")


@pytest.mark.parametrize("header", ["a,a,a1", "_c1,,b"])
def test_a_made_up_name_must_not_be_another_columns(session, header):
    Path("in.csv").write_text(f"{header}\n1,2,3\n")
    with refused("COLUMN_ALREADY_EXISTS", "in.csv"):
        session.read.csv("in.csv", header=True)


def test_deflated_files_that_were_joined_are_read_whole(session):
    Path("in.csv.deflate").write_bytes(zlib.compress(b"a\n") + zlib.compress(b"") + zlib.compress(b"b\n"))
    assert first_column(session.read.csv("in.csv.deflate")) == ["a", "b"]


def test_utf16_in_the_other_byte_order_is_refused(session):
    Path("in.csv").write_bytes("a,b\n1,2\n".encode("utf-16-be"))
    with refused("SILTSTONE_UNDECODABLE_TEXT", "not UTF-16LE"):
        session.read.csv("in.csv", encoding="UTF-16")


@pytest.mark.parametrize(
    ("kind", "value", "words"),
    [
        ("MAP<INT, STRING>", '{"1": "a", "01": "b"}', "second value"),
        ("MAP<DATE, STRING>", '{"2025-03-04": "a", "2025-3-4": "b"}', "second value"),
        ("DATE", '"-14/02/2024"', "not a value of type DATE"),
    ],
)
def test_a_load_refuses_what_would_become_another_value(session, kind, value, words):
    Path("in.json").write_text(f'{{"v": {value}}}')
    session.sql(f"CREATE TABLE t (v {kind})")
    with refused("MALFORMED_RECORD_IN_PARSING", words):
        session.sql("COPY INTO t FROM 'in.json' FILEFORMAT = JSON")
