"""Folders and tables of CSV, JSON and text files. tests/spark compares their bytes with Spark's."""

import bz2
import gzip
import re
import zlib
from pathlib import Path

import pytest

from support import files, refused, rows

FORMATS = ["csv", "json", "text"]
WORDS = "SELECT * FROM VALUES ('a', 1), ('b', 2), ('c', 2) AS t(value, p)"


def parts(folder):
    return sorted(path for path in Path(folder).rglob("part-*"))


def written(session, query, format, **options):
    session.sql(query).write.save("out", format, "overwrite", **options)
    (part,) = parts("out")
    return part.read_bytes()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, b'"#a","x,y",pad,,"","q\\"\\\\"\n'),
        ({"header": True, "sep": ";", "escape": '"'}, b'a;b;c;d;e;f\n"#a";x,y;pad;;"";"q""\\"\n'),
        ({"quoteAll": True, "lineSep": "\r\n"}, b'"#a","x,y","pad","","","q\\"\\\\"\r\n'),
        ({"nullValue": "NA", "emptyValue": "", "escapeQuotes": False}, b'"#a","x,y",pad,NA,,q"\\\n'),
        ({"ignoreLeadingWhiteSpace": False, "quote": "'"}, b"'#a','x,y', pad,,'',q\"\\\n"),
    ],
)
def test_csv_fields_are_quoted_and_trimmed(session, options, expected):
    query = r"""SELECT '#a' a, 'x,y' b, ' pad ' c, string(NULL) d, '' e, 'q"\\' f"""
    assert written(session, query, "csv", **options) == expected


def test_values_are_spelt_as_in_spark(session):
    query = "SELECT 1e10 d, 1.50 m, X'00ff' b, DATE'2024-01-02' day, TIMESTAMP'2024-01-02 03:04:05.6789' at"
    assert written(session, query, "csv") == b"1.0E10,1.50,[00 FF],2024-01-02,2024-01-02T03:04:05.678Z\n"
    options = {"dateFormat": "dd/MM/yyyy", "timestampFormat": "HH:mm", "timeZone": "Asia/Kolkata"}
    expected = b'{"d":1.0E10,"m":1.50,"b":"AP8=","day":"02/01/2024","at":"08:34"}\n'
    assert written(session, query, "json", **options) == expected


def test_json_leaves_null_fields_out_unless_told(session):
    query = "SELECT NULL n, array(1, NULL) a, named_struct('x', int(NULL)) s, map('k', int(NULL)) m"
    assert written(session, query, "json") == b'{"a":[1,null],"s":{},"m":{"k":null}}\n'
    assert written(session, query, "json", ignoreNullFields=False).startswith(b'{"n":null,"a":[1,null],"s":{"x":null}')


def test_csv_takes_two_columns_of_one_name(session):
    assert written(session, "SELECT 1 id, 'x' id", "csv", header=True) == b"id,id\n1,x\n"


def test_sorted_rows_make_one_sorted_file(session):
    lines = written(session, "SELECT id FROM range(50000) ORDER BY id DESC", "csv").split()
    assert [int(line) for line in lines] == list(reversed(range(50000)))
    assert re.fullmatch(r"part-00000-[0-9a-f-]{36}-c000\.csv", parts("out")[0].name)
    assert sorted(files("out")) == ["_SUCCESS", parts("out")[0].name]


def test_every_file_has_the_header(session):
    session.range(5).write.csv("out", header=True, maxRecordsPerFile=3)
    assert [part.read_text() for part in parts("out")] == ["id\n0\n1\n2\n", "id\n3\n4\n"]
    assert written(session, "SELECT 1 id WHERE false", "csv", header=True) == b"id\n"


@pytest.mark.parametrize(
    ("codec", "ending", "undo"),
    [("gzip", ".gz", gzip.decompress), ("bzip2", ".bz2", bz2.decompress), ("deflate", ".deflate", zlib.decompress)],
)
def test_compression(session, codec, ending, undo):
    query = "SELECT md5(string(id)) FROM range(30000) ORDER BY 1"
    plain = written(session, query, "text")
    assert undo(written(session, query, "text", compression=codec)) == plain
    assert parts("out")[0].name.endswith(".txt" + ending)
    assert session.read.text("out").count() == 30000


def test_a_character_that_the_encoding_lacks_refuses_the_write(session):
    assert written(session, "SELECT 'é'", "csv", encoding="ISO-8859-1") == b"\xe9\n"
    assert written(session, "SELECT 'é'", "csv", encoding="UTF-16") == b"\xfe\xff\0\xe9\0\n"
    with refused("MALFORMED_CHARACTER_CODING"):
        written(session, "SELECT '☃'", "csv", encoding="ISO-8859-1")


@pytest.mark.parametrize("format", FORMATS)
def test_modes_and_partitions(session, lake, format):
    def write(mode, query=WORDS, **options):
        session.sql(query).write.save(lake, format, mode, "p", **options)
        return rows(session.read.load(lake, format, "value STRING, p INT"))

    first = [("a", 1), ("b", 2), ("c", 2)]
    assert write("error") == write("ignore") == first
    with refused("PATH_ALREADY_EXISTS"):
        write("error")
    assert write("append") == sorted(first * 2)
    assert write("overwrite", "SELECT 'z' value, 2 p", partitionOverwriteMode="dynamic") == [("a", 1)] * 2 + [("z", 2)]
    assert write("overwrite", "SELECT 'y' value, int(NULL) p") == [("y", None)]


@pytest.mark.parametrize("format", FORMATS)
def test_a_failed_write_and_a_dry_run_leave_the_old_files(session, format):
    session.sql("SELECT 'old' value").write.save("out", format)
    before = files("out")
    failing = session.sql("SELECT string(1 / (id - 90000)) value FROM range(100000)")
    assert failing.write.dryRun().save("out", format, "overwrite")["removes"]["files"] == 1
    with refused("DIVIDE_BY_ZERO"):
        failing.write.save("out", format, "overwrite")
    assert files("out") == before


def test_a_folder_can_be_overwritten_with_what_is_read_from_it(session):
    session.range(3).write.json("out")
    session.read.json("out").filter("id > 0").write.json("out", "overwrite")
    assert rows(session.read.json("out")) == [(1,), (2,)]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("place", "condition"),
    [("lake/t", "DELTA_INVALID_FORMAT"), ("lake/t/p=1", "DELTA_INVALID_FORMAT"), ("lake", "SILTSTONE_FOLDER_IN_USE")],
)
def test_an_overwrite_never_takes_a_delta_table(session, format, place, condition):
    session.sql(WORDS).write.partitionBy("p").save("lake/t")
    before = files("lake")
    with refused(condition):
        session.sql("SELECT 'x' value").write.save(place, format, "overwrite")
    assert files("lake") == before


def test_an_overwrite_deletes_only_data_files(session):
    session.range(1).write.parquet("out")
    Path("out/input.csv").write_text("1\n")
    Path("out/notes.md").write_text("keep me")
    with refused("SILTSTONE_FOLDER_IN_USE", "notes.md"):
        session.range(2).write.csv("out", "overwrite")
    Path("out/notes.md").unlink()
    session.range(2).write.csv("out", "overwrite")
    assert sorted(Path(name).suffix for name in files("out")) == ["", ".csv"]


def test_a_file_in_the_folders_place_stays(session):
    Path("data.csv").write_text("1\n")
    with refused("PATH_ALREADY_EXISTS"):
        session.range(2).write.csv("data.csv")
    with refused("SILTSTONE_FOLDER_IN_USE"):
        session.range(2).write.csv("data.csv", "overwrite")
    assert Path("data.csv").read_text() == "1\n"


@pytest.mark.parametrize(
    ("query", "format", "options", "condition"),
    [
        ("SELECT array(1) a", "csv", {}, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"),
        ("SELECT NULL a", "csv", {}, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"),
        ("SELECT 1 a", "text", {}, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"),
        ("SELECT 'a' a, 'b' b", "text", {}, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"),
        ("SELECT 1 a, 2 A", "json", {}, "COLUMN_ALREADY_EXISTS"),
        ("SELECT 1 a", "json", {"pretty": True}, "SILTSTONE_UNSUPPORTED"),
        ("SELECT 1 a", "csv", {"locale": "de-DE"}, "SILTSTONE_UNSUPPORTED"),
        ("SELECT 1 a", "csv", {"replaceWhere": "a = 1"}, "SILTSTONE_UNSUPPORTED"),
        ("SELECT 1 a", "csv", {"headers": True}, "SILTSTONE_MISSPELT_OPTION"),
        ("SELECT 1 a", "csv", {"compression": "snappy"}, "CODEC_NOT_AVAILABLE"),
        ("SELECT 1 a", "csv", {"extension": "../x"}, "DELTA_ILLEGAL_OPTION"),
        ("SELECT 1 a", "csv", {"encoding": "windows-1252"}, "INVALID_PARAMETER_VALUE"),
    ],
)
def test_refusals_write_nothing(session, query, format, options, condition):
    with refused(condition):
        session.sql(query).write.save("out", format, **options)
    assert not Path("out").exists()


def test_a_named_table_keeps_its_options(session, warehouse):
    session.sql("CREATE TABLE t (id INT, name STRING) USING csv OPTIONS (header true, sep ';', quoteAll true)")
    session.sql("INSERT INTO t VALUES (1, 'a;b')")
    assert parts(warehouse / "t")[0].read_text() == '"id";"name"\n"1";"a;b"\n'
    session.sql("SELECT 'c' name, 2L id").write.saveAsTable("t", "csv", "append", sep=",")
    assert rows(session.table("t")) == [(1, "a;b"), (2, "c")]
    assert "'sep' = ';'" in session.sql("SHOW CREATE TABLE t").first()[0]
    session.sql("INSERT OVERWRITE t VALUES (3, NULL)")
    assert rows(session.table("t")) == [(3, None)]


def test_a_named_table_is_made_from_a_query_or_from_files(session, tmp_path):
    session.sql(WORDS).write.partitionBy("p").saveAsTable("words", "csv", header=True)
    assert rows(session.table("words")) == [("a", 1), ("b", 2), ("c", 2)]
    session.sql(WORDS).write.json("out", partitionBy="p")
    session.sql(f"CREATE TABLE outside USING json LOCATION '{tmp_path / 'out'}'")
    session.sql("MSCK REPAIR TABLE outside")
    session.sql("INSERT INTO outside VALUES ('d', 3)")
    session.sql("DROP TABLE outside")
    assert rows(session.read.json("out")) == [("a", 1), ("b", 2), ("c", 2), ("d", 3)]


@pytest.mark.parametrize(
    ("content", "options", "lines"),
    [
        (b"\xef\xbb\xbfa\r\nb\rc\n\nd", {}, ["a", "b", "c", "", "d"]),
        (b"a\nb\n", {"wholetext": True}, ["a\nb\n"]),
        (b"a||b\n||||", {"lineSep": "||"}, ["a", "b\n", ""]),
        (b"x" * 262143 + b"\r\ny", {}, ["x" * 262143, "y"]),
    ],
    ids=["line breaks", "whole", "separator", "a break across two blocks"],
)
def test_reading_lines(session, content, options, lines):
    Path("in.txt").write_bytes(content)
    assert [row.value for row in session.read.text("in.txt", **options).collect()] == lines


def test_csv_reader_options(session):
    Path("in.csv").write_bytes(b'"",n/a,\r\nx,1.5,y\r\n')
    options = {"emptyValue": "-", "nanValue": "n/a", "lineSep": "\r\n", "samplingRatio": 0.1, "maxCharsPerColumn": 4096}
    read = session.read.csv("in.csv", inferSchema=True, **options)
    assert rows(read.select("_c0", "isnan(_c1)", "_c2")) == [("-", True, None), ("x", False, "y")]
    Path("in.csv").write_bytes(b"a,b\nc\r\n")
    with refused("SILTSTONE_UNSUPPORTED", "lineSep"):
        session.read.csv("in.csv", lineSep="\r\n").collect()


@pytest.mark.parametrize("multi_line", [False, True])
@pytest.mark.parametrize(
    ("option", "text", "row"),
    [
        ("allowSingleQuotes", r"""{'a': 'it\'s "x"', "b": "'"}""", ('it\'s "x"', "'")),
        ("allowComments", '{"a": /* * / **/ "//", "b": 1} // end', ("//", 1)),
        ("allowUnquotedFieldNames", "{a: [true, null], b_2 : {c:1}}", ([True, None], (1,))),
        ("allowUnquotedControlChars", '{"a": "x\ty"}', ("x\ty",)),
        ("allowBackslashEscapingAnyCharacter", r'{"a": "\$\n"}', ("$\n",)),
        ("allowNumericLeadingZeros", '{"a": -007, "b": 00, "c": 00.05, "d": 100}', (-7, 0, 0.05, 100)),
    ],
)
def test_json_liberties(session, option, text, row, multi_line):
    Path("in.json").write_text(text + "\n")
    assert rows(session.read.json("in.json", multiLine=multi_line, **{option: True})) == [row]


@pytest.mark.parametrize("format", ["csv", "parquet"])
@pytest.mark.parametrize("layout", ["", "PARTITIONED BY (p)"])
def test_only_a_managed_table_is_truncated(session, tmp_path, format, layout):
    session.conf.set("spark.sql.sources.partitionOverwriteMode", "dynamic")
    session.sql(f"CREATE TABLE own USING {format} {layout} AS {WORDS}")
    session.sql(f"CREATE TABLE outside USING {format} {layout} LOCATION '{tmp_path / 'out'}' AS {WORDS}")
    session.sql("TRUNCATE TABLE own")
    with refused("UNSUPPORTED_FEATURE"):
        session.sql("TRUNCATE TABLE outside")
    assert (session.table("own").count(), session.table("outside").count()) == (0, 3)
