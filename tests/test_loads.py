"""Files as people save them, through `siltstone write` and COPY INTO."""

import gzip
import json
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import files, refused, rows

RECORDS = [{"code": "007", "name": "Zoë", "price": 1.5}, {"code": "120", "name": "Al", "price": 12.25}]
CSV = "code,name,price\n007,Zoë,1.5\n120,Al,12.25\n"
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
FORMS = {
    "lines.jsonl": LINES.encode(),
    "array.json": json.dumps(RECORDS).encode(),
    "pretty.json": "\n".join(json.dumps(record, indent=2) for record in RECORDS).encode(),
    "bom.json": LINES.encode("utf-8-sig"),
    "lines.json.gz": gzip.compress(LINES.encode()),
    "plain.csv": CSV.encode(),
    "plain.csv.zst": pa.compress(CSV.encode(), "zstd", asbytes=True),
    "tabs.tsv": CSV.replace(",", "\t").encode(),
    "pipes.csv": CSV.replace(",", "|").encode(),
    "decimal_commas.csv": CSV.replace(",", ";").replace(".", ",").encode(),
    "bom_crlf.csv": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf16.csv": CSV.encode("utf-16"),
    "blank_rows.csv": CSV.replace("\n", "\n\n,,\n").encode(),
    "title.csv": f"Price list\n\n{CSV}".encode(),
    "spaced_header.csv": CSV.replace("code,name,", " code , name ,").encode(),
}
pytestmark = pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_table(name, cli):
    Path(name).write_bytes(FORMS[name])
    cli("write", name, "t")
    assert cli.json("show", "t") == RECORDS


@pytest.mark.parametrize(("encoding", "name"), [("cp1250", "Wałęsa"), ("cp1252", "Zoë"), ("mac_roman", "Köln")])
def test_a_code_page_must_be_named(encoding, name, cli):
    Path("a.csv").write_bytes(f"id,name\n1,{name}\n".encode(encoding))
    error = cli("write", "a.csv", "t", status=1).stderr
    assert ("line 2" in error, "encoding=" in error) == (True, True)
    cli("write", "a.csv", "t", "--source-option", f"encoding={encoding}")
    assert cli.json("show", "t") == [{"id": 1, "name": name}]


def test_the_help_for_a_name_with_a_space_can_be_typed(cli):
    Path("a.csv").write_text("Order Id\n1\n")
    help = cli("write", "a.csv", "t", status=1).stderr.split()
    cli("write", "a.csv", "t", *help[help.index("--option") :][:2])
    assert cli.json("show", "t") == [{"Order Id": 1}]


def test_a_field_takes_its_type_from_its_first_value(cli):
    Path("a.json").write_text('{"id": 1, "c": null, "tags": []}')
    Path("b.json").write_text('{"id": 2, "c": {"k": 1}, "tags": [5]}')
    assert "tags has no value" in cli("write", "a.json", "t").stderr
    cli("write", "a.json", "t", "--mode", "append")
    cli("write", "b.json", "t", "--mode", "append", "--merge-schema")
    assert cli.json("sql", "SELECT * FROM t WHERE id = 2") == [{"id": 2, "c": {"k": 1}, "tags": [5]}]


def test_a_folders_value_replaces_no_other(cli):
    Path("in/day=1").mkdir(parents=True)
    Path("in/day=1/a.csv").write_text("id,day\n1,1\n2,\n")
    cli("write", "in", "t")
    assert cli.json("show", "t") == [{"id": 1, "day": 1}, {"id": 2, "day": 1}]
    Path("in/day=1/b.csv").write_text("id,day\n3,2\n")
    assert "b.csv" in cli("write", "in", "u", status=1).stderr


def test_sparks_reader_mixes_no_columns_of_different_files(session):
    Path("a.csv").write_text("id,price\n1,2\n")
    Path("b.csv").write_text("id,weight\n3,4\n")
    with refused("FAILED_READ_FILE", "weight"):
        session.read.csv(["a.csv", "b.csv"], header=True).collect()


def test_folders_globs_parquet_and_standard_input(cli):
    Path("in").mkdir()
    Path("in/a.csv").write_text(CSV.replace("code,name,price", "CODE,Name,Price"))
    pq.write_table(pa.Table.from_pylist(RECORDS), "b.parquet")
    cli("write", "b.parquet", "t")
    for source in ("in", "in/*.csv", "-"):
        cli("write", source, "t", "--mode", "append", stdin=LINES)
    assert sorted(cli.json("show", "t"), key=str) == sorted(RECORDS * 4, key=str)


@pytest.mark.parametrize(
    ("kind", "text", "option", "value"),
    [("DATE", "03/04/2025", "dateFormat=dd/MM/yyyy", "2025-04-03"), ("DOUBLE", "1,234", "decimalSeparator=,", 1.234)],
)
def test_what_is_ambiguous_needs_an_option(kind, text, option, value, cli):
    cli("sql", f"CREATE TABLE t (id INT, v {kind})")
    Path("a.csv").write_text(f"id;v\n1;{text}\n")
    write = ("write", "a.csv", "t", "--mode", "append")
    assert option.split("=")[0] in cli(*write, status=1).stderr
    cli(*write, "--source-option", option)
    assert cli.json("show", "t") == [{"id": 1, "v": value}]


def test_inference_reads_all_the_input(cli):
    Path("a.csv").write_text("late,id\n" + "1,12345678901234567890123\n" * 30_000 + "x,1\n")
    cli("write", "a.csv", "t")
    assert cli.json("schema", "t")[0]["type"] == "string"
    assert cli.json("sql", "SELECT CAST(max(id) AS STRING) AS id FROM t") == [{"id": "12345678901234567890123"}]


def test_a_bad_record_is_placed_and_nothing_is_committed(cli, warehouse):
    cli("sql", "CREATE TABLE t (id INT, amount INT)")
    Path("a.csv").write_text("id,amount\n1,2\n3,many\n")
    before, error = files(warehouse), cli("write", "a.csv", "t", "--mode", "append", status=1).stderr
    assert [part in error for part in ("a.csv", "line 3", "amount", "many")] == [True] * 4
    assert files(warehouse) == before


def test_quarantine_neither_loses_nor_doubles_a_row(session, warehouse):
    session.sql("CREATE TABLE t (id INT, CONSTRAINT positive CHECK (id > 0))")
    Path("a.json").write_text('{"id": 1}\n{"id": -2}\n{"id": "three"}\n{"id": \n')
    load = "COPY INTO t FROM 'a.json' FILEFORMAT = JSON COPY_OPTIONS ('quarantineTable' = 'bad')"
    with refused("MALFORMED_RECORD_IN_PARSING"):
        session.sql(load.split(" COPY_OPTIONS")[0])
    [summary] = session.sql(load).collect()
    assert (summary.num_inserted_rows, summary.num_quarantined_rows) == (1, 3)
    # Taking the table's commit away leaves what a crash between the two commits would.
    for path in (warehouse / "t" / "_delta_log").glob(f"{1:020}.*"):
        path.unlink()
    again = type(session)()
    again.sql(load)
    assert rows(again.table("t")) == [(1,)]
    reasons = dict(rows(again.sql("SELECT line, reason FROM bad")))
    assert (again.table("bad").count(), "positive" in reasons[2], "three" in reasons[3]) == (3, True, True)


@pytest.mark.parametrize("format", ["csv", "json"])
def test_our_output_loads_back(format, cli, session):
    session.sql(
        "CREATE TABLE t AS SELECT * FROM VALUES ('a,\"b\"\\n', 1.50, TIMESTAMP'2024-01-02 03:04:05.000006', X'00FF',"
        " array(named_struct('x', double('NaN'))), map('k', DATE'2024-01-02')), ('', NULL, NULL, NULL, NULL, NULL),"
        " (NULL, 0.00, NULL, NULL, array(), map())"
    )
    session.sql("CREATE TABLE copy LIKE t")
    Path(f"out.{format}").write_text(cli("show", "t", "--output", format).stdout)
    cli("write", f"out.{format}", "copy", "--mode", "append")
    assert repr(rows(session.table("copy"))) == repr(rows(session.table("t")))


def test_a_touched_file_is_quarantined_once_and_a_new_one_again(cli, session):
    session.sql("CREATE TABLE t (id INT)")
    for text, modified, count in [("id\n1\nx\n", 1, 1), ("id\n1\nx\n", 2, 1), ("id\n2\nx\n", 2, 2)]:
        Path("a.csv").write_text(text)
        os.utime("a.csv", (modified, modified))
        cli("write", "a.csv", "t", "--mode", "append", "--option", "quarantineTable=bad")
        assert session.table("bad").count() == count


@pytest.mark.parametrize("line", ["-1,x", "3,"])
def test_a_row_that_breaks_a_constraint_is_placed(line, cli):
    cli("sql", "CREATE TABLE t (id INT, name STRING NOT NULL, CONSTRAINT positive CHECK (id > 0))")
    Path("a.csv").write_text(f"id,name\n1,a\n{line}\n")
    assert "a.csv, line 3" in cli("write", "a.csv", "t", "--mode", "append", status=1).stderr


@pytest.mark.parametrize("day", ["date_add(DATE'1970-01-01', 2147483647)", "timestamp_micros(9223372036854775807)"])
@pytest.mark.parametrize("output", ["table", "csv", "json"])
def test_the_last_day_and_the_last_time_are_shown(day, output, cli):
    shown = cli("sql", f"SELECT {day} AS v", "--output", output).stdout
    assert ("+5881580-07-11" if "date" in day else "+294247-01-10") in shown
