"""CSV and JSON files that are large enough to be parsed in pieces, and the values that take the short way."""

import csv
import gzip
import json
import random
import struct
import warnings
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import pytest

import siltstone
from support import refused

# A piece has 8,192 lines.
RECORDS = 30_000
TEXTS = ["", " x ", "a,b", 'say "hi"', "Zoë", "two\nlines", '1,"2"\n3,4\n', "C:\\dir", '{"id": 0}\n{']
FLAWED_LINES = {
    "csv": ['1,"open,2', '1,"a"b,2', "1", "1,x,2,3", "", ",,", "x,x,x", '1,5" disk,2', '1,"a\r2",3'],
    "json": [
        '{"id": 1',
        '{"id": "x"}',
        '{"id": 1, "ID": 2}',
        "[INFO] up",
        '{"late": [{"a": 1}]}',
        '{"note": "open',
        "",
    ],
}


def records(seed):
    chance = random.Random(seed)
    return [
        {"id": number, "note": chance.choice(TEXTS) + str(number), "price": chance.randrange(10**6) / 100}
        for number in range(RECORDS)
    ]


def as_csv(rows, **style):
    with Path("rows.tmp").open("w+", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), **style)
        writer.writeheader()
        writer.writerows(rows)
        file.seek(0)
        return file.read()


FORMS = {
    "plain.csv": lambda rows: as_csv(rows, lineterminator="\n").encode(),
    "quoted.csv": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "utf16.csv.gz": lambda rows: gzip.compress(as_csv(rows, delimiter=";").encode("utf-16"), 0),
    "lines.json": lambda rows: "\r\n".join(map(json.dumps, rows)).encode(),
    "one_line.json": lambda rows: json.dumps([row | {"pad": "x" * 150} for row in rows]).encode(),
    "pretty.json": lambda rows: json.dumps([row | {"pad": [{"id": 1}]} for row in rows], indent=1).encode(),
}


def on(threads):
    return siltstone.Session(warehouse=f"on{threads}", conf={"siltstone.threads": threads})


@pytest.mark.parametrize("name", FORMS)
def test_every_record_arrives_once_and_in_order(name):
    expected = records(1)
    Path(name).write_bytes(FORMS[name](expected))
    options = {"header": True, "inferSchema": True, "escape": '"', "sep": ";" if "16" in name else ","}
    read = on(4).read.option("multiLine", True)
    found = read.json(name) if name.endswith("json") else read.csv(name, **options)
    assert found.toArrow().select(["id", "note", "price"]).to_pylist() == expected


def flawed_file(format, seed):
    """Now and then a run of bad lines, of which some stand where a piece ends."""
    chance = random.Random(seed)
    lines = ["id,note,price"] if format == "csv" else []
    while len(lines) < RECORDS:
        row = {"id": len(lines), "note": f"n{chance.random()}", "price": chance.randrange(10**4) / 4}
        lines.append(json.dumps(row) if format == "json" else ",".join(map(str, row.values())))
        if len(lines) > 300 and (chance.random() < 0.001 or len(lines) % 8192 > 8186):
            lines += chance.choices(FLAWED_LINES[format], k=3)
    Path(f"in.{format}").write_bytes("\n".join(lines).encode())
    return f"in.{format}"


def outcome(read):
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        try:
            result = read()
        except siltstone.SiltstoneError as error:
            result = str(error)
    return result, [str(warning.message) for warning in heard]


@pytest.mark.parametrize("format", FLAWED_LINES)
@pytest.mark.parametrize(
    "options",
    [{}, {"mode": "DROPMALFORMED"}, {"mode": "FAILFAST"}, {"multiLine": True}, {"rescuedDataColumn": "rescued"}],
    ids=str,
)
def test_bad_records_are_read_as_by_one_thread(format, options):
    path = flawed_file(format, 2)
    options = options | ({"header": True, "inferSchema": True} if format == "csv" else {})
    alone, shared = (outcome(lambda n=n: on(n).read.load(path, format, **options).toArrow()) for n in (1, 4))
    assert shared == alone


@pytest.mark.parametrize("format", FLAWED_LINES)
def test_a_load_sets_aside_the_same_lines_as_on_one_thread(format):
    path = flawed_file(format, 3)

    def load(session):
        session.sql("CREATE TABLE t (id INT, note STRING, price DECIMAL(9, 2))")
        session.sql(
            f"COPY INTO t FROM '{path}' FILEFORMAT = {format} FORMAT_OPTIONS ('multiLine' = 'false') "
            "COPY_OPTIONS ('quarantineTable' = 'bad', 'mergeSchema' = 'true')"
        )
        return session.table("t").toArrow(), session.sql("SELECT line, reason, record FROM bad ORDER BY 1").toArrow()

    (alone, _), (shared, _) = outcome(lambda: load(on(1))), outcome(lambda: load(on(4)))
    assert shared == alone
    assert shared[0].num_rows > RECORDS * 0.9
    assert shared[1].num_rows > 20


@pytest.mark.parametrize(
    ("last", "condition", "words"),
    [
        (b'x,"a"', "MALFORMED_RECORD_IN_PARSING", "line 60002, column id"),
        (b'1,"\xff"', "SILTSTONE_UNDECODABLE_TEXT", "line 60002"),
    ],
)
def test_an_error_far_down_has_its_line(last, condition, words):
    Path("in.csv").write_bytes(b"id,note\r\n" + b'123456,"first\rsecond"\r\n' * 30_000 + last + b"\r\n1,a" * 20_000)
    session = on(4)
    session.sql("CREATE TABLE t (id INT, note STRING)")
    with refused(condition, words):
        session.sql("COPY INTO t FROM 'in.csv' FILEFORMAT = CSV")


def test_one_value_far_down_decides_the_type():
    plain = ["1234567,1234567,1234567,2025-03-04,true,"] * 15_000
    lines = ["a,b,c,d,e,f", *plain, "2147483648,0.5,x,2025-03-04 10:00:00,1,7", *plain]
    Path("in.csv").write_text("\n".join(lines))
    found = on(4).read.csv("in.csv", header=True, inferSchema=True)
    assert [kind for _, kind in found.dtypes] == ["bigint", "double", "string", "timestamp", "string", "int"]


def test_only_the_columns_that_are_asked_for_are_parsed(session):
    Path("in.csv").write_text("1,x,3\n4,y,6\n")
    found = session.read.csv("in.csv", "a INT, b INT, c INT")
    assert outcome(lambda: found.select("c", "a").collect()) == ([(3, 1), (6, 4)], [])
    assert "line 1" in outcome(found.collect)[1][0]


def test_batches_of_wide_rows_are_short():
    Path("in.json").write_text(f'{{"text": "{"x" * 2**20}"}}\n' * 40)
    found = on(4).read.json("in.json").toArrow()
    assert found.num_rows == 40
    assert max(batch.num_rows for batch in found.to_batches()) <= 9


def read_cells(session, cells, kind):
    Path("in.csv").write_text("".join(f"{cell}\n" for cell in cells))
    return session.read.csv("in.csv", f"v {kind}").toArrow()["v"].to_pylist()


@pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")
def test_numbers_of_every_length_are_exact(session):
    chance = random.Random(4)
    wholes = [str(chance.randrange(10**length)) for length in range(1, 22) for _ in range(20)]
    wholes += [str(2**bits + step) for bits in (7, 15, 24, 31, 53, 63, 64) for step in (-1, 0, 1)]
    wholes += [f"-{whole}" for whole in wholes]
    for kind, bits in [("TINYINT", 7), ("SMALLINT", 15), ("INT", 31), ("BIGINT", 63)]:
        expected = [int(whole) if -(2**bits) <= int(whole) < 2**bits else None for whole in wholes]
        assert read_cells(session, wholes, kind) == expected
    reals = wholes + [f"{whole}.{str(chance.random())[2 : chance.randrange(3, 15)]}" for whole in wholes]
    assert read_cells(session, reals, "DOUBLE") == [float(real) for real in reals]
    assert read_cells(session, reals, "DECIMAL(38, 14)") == [Decimal(real) for real in reals]
    short = [real for real in reals if len(real) < 10]
    assert read_cells(session, short, "FLOAT") == [struct.unpack("f", struct.pack("f", float(it)))[0] for it in short]
    near = ["-", "1-2", "1.2.3", "--1", "1:2", "1/2", "12345678.9.0", "123456789x", "1é", "."]
    assert read_cells(session, near, "DOUBLE") == [None] * len(near)


@pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")
def test_dates_and_times_are_exact(session):
    chance = random.Random(5)
    zones = [timezone(timedelta(minutes=minutes)) for minutes in (0, 330, -480, -210)]
    start = datetime(1600, 1, 1, tzinfo=timezone.utc)
    moments = [
        (start + timedelta(seconds=chance.uniform(0, 3e10))).astimezone(chance.choice(zones)) for _ in range(400)
    ]
    texts = [it.isoformat(chance.choice("T "), chance.choice(["seconds", "milliseconds", "auto"])) for it in moments]
    assert read_cells(session, texts, "TIMESTAMP") == [datetime.fromisoformat(text) for text in texts]
    local = [text[:-6] for text in texts]
    assert read_cells(session, local, "TIMESTAMP_NTZ") == [datetime.fromisoformat(text) for text in local]
    assert read_cells(session, [text[:10] for text in texts], "DATE") == [date.fromisoformat(it[:10]) for it in texts]
    near = ["2025-02-29", "2025-13-01", "2025-00-01", "2025,03-04", "2025-03/04", "2025-03-04 24:00:00"]
    near += ["2025-03-04 10:60:00", "2025-03-04 10:00:60", "2025-03-04 10;00:00", "2025-03-04 10:00:00+19:00"]
    assert read_cells(session, near, "TIMESTAMP") == [None] * len(near)
