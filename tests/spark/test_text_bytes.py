"""Our CSV, JSON and text files are Spark's byte for byte, and Spark reads them."""

from pathlib import Path

import pytest

STRINGS = r"""SELECT * FROM VALUES ('a', 1), ('', 2), (NULL, 3), (' x ', 4), ('a,b', 5), ('a"b', 6), ('"a', 7),
    ('a\\b', 8), ('a\\"b', 9), ('a\nb', 10), ('#c', 11), ('é☃😀\t\u0001/', 12), ('  ', 13), ('a\rb', 14), ('a||b', 15),
    ('a\r\nb', 16)"""
TYPES = """SELECT true b, 1Y y, 1.5F f, 1e10 d, double('NaN') nan, 1.50 m, CAST(0 AS DECIMAL(20, 10)) zero,
    X'00ff41' bin, DATE'0001-01-02' day, TIMESTAMP'2024-01-02 03:04:05.678912' at,
    TIMESTAMP_NTZ'2024-01-02 03:04:05' ntz, INTERVAL 3 DAY i"""
NESTED = """SELECT array(1, NULL) a, named_struct('x', int(NULL), 'y', DATE'2024-01-02') s, map(1.5D, int(NULL)) m,
    NULL n, parse_json('{"a": [1, null]}') v"""
ONE_COLUMN = r"SELECT * FROM VALUES ('a'), (''), (NULL), ('#x'), ('b\nc')"
PATTERNS = {"dateFormat": "dd/MM/yyyy", "timestampFormat": "yyyy HH:mm", "timeZone": "Asia/Kolkata"}
CSV_OPTIONS = [
    {},
    {"header": True, "quoteAll": True},
    {"escapeQuotes": False, "sep": "||"},
    {"escape": '"', "sep": "\\t"},
    {"nullValue": " N,A ", "emptyValue": "E"},
    {"ignoreLeadingWhiteSpace": False, "ignoreTrailingWhiteSpace": False},
    {"quote": "", "escape": ""},
    {"comment": "a", "charToEscapeQuoteEscaping": "#"},
    {"encoding": "UTF-16", "header": True},
    {"encoding": "UTF-32"},
]
WRITES = [
    *(("csv", STRINGS, options) for options in CSV_OPTIONS),
    *((format, TYPES, options) for format in ("csv", "json") for options in ({}, PATTERNS)),
    *((format, ONE_COLUMN, {"lineSep": end}) for format in ("csv", "json", "text") for end in ("\n", "\r\n", "|")),
    ("json", STRINGS, {}),
    ("json", STRINGS, {"writeNonAsciiCharacterAsCodePoint": True}),
    ("json", NESTED, {}),
    ("json", NESTED, {"ignoreNullFields": False}),
]


@pytest.mark.parametrize(("format", "query", "options"), WRITES, ids=range(len(WRITES)))
def test_same_bytes(spark, session, tmp_path, format, query, options):
    session.sql(query).write.save("ours", format, **options)
    spark.sql(query).coalesce(1).write.save(str(tmp_path / "theirs"), format, **options)
    ours, theirs = ([part.read_bytes() for part in Path(folder).glob("part-*")] for folder in ("ours", "theirs"))
    assert ours == theirs


@pytest.mark.parametrize("format", ["csv", "json", "text"])
@pytest.mark.parametrize("compression", ["gzip", "bzip2", "deflate"])
def test_each_reads_the_others_folders(spark, session, tmp_path, format, compression):
    query, schema = "SELECT string(id) value, concat('a/', id % 2) p FROM range(4)", "value STRING, p STRING"
    for name, writer, reader in [("ours", session, spark), ("theirs", spark, session)]:
        folder = str(tmp_path / name)
        writer.sql(query).write.save(folder, format, partitionBy="p", compression=compression)
        found = sorted(map(tuple, reader.read.load(folder, format, schema).collect()))
        assert found == [("0", "a/0"), ("1", "a/1"), ("2", "a/0"), ("3", "a/1")]
