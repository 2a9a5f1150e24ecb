"""What people look at: tables in a notebook, and the command's histories, dry runs and completions."""

import re
import subprocess
import warnings
from pathlib import Path
from xml.etree import ElementTree

import pytest

import siltstone
from support import rows


def cells(shown):
    table = ElementTree.fromstring(shown._repr_html_())
    return table.findtext("caption"), [["".join(cell.itertext()) for cell in row] for row in table.iter("tr")]


def test_a_notebook_shows_values_as_text(session):
    frame = session.sql("SELECT '<script>&' AS `<b>`, NULL AS nothing")
    assert cells(frame) == (None, [["<b>", "nothing"], ["<script>&", "NULL"]])
    caption, lines = cells(session.range(1000))
    assert (caption, len(lines)) == ("The first 20 rows", 21)


def test_a_notebook_shows_plans_and_histories(session):
    assert session.sql("CREATE TABLE t (id INT)")._repr_html_() is None
    caption, lines = cells(session.sql("EXPLAIN ALTER TABLE t ADD COLUMN day DATE"))
    assert "nothing was written" in caption and lines == [["+", "column day DATE"]]
    _, (header, commit) = cells(siltstone.DeltaTable.forName(session, "t").history())
    assert (header, commit[2]) == (["version", "timestamp", "operation", "details"], "CREATE TABLE")


def test_a_notebook_shows_line_breaks_and_tells_null_from_text(session):
    assert cells(session.sql(r"SELECT 'a\nb' AS broken, r'a\nb' AS spelt"))[1][1] == ["a\nb", r"a\nb"]
    plan = session.sql(f"EXPLAIN SELECT {', '.join(f'id + {n} AS c{n}' for n in range(80))} FROM range(3)")
    assert cells(plan)[1][1] == [plan.first()[0]]
    null, text = (session.sql(f"SELECT {value} AS v")._repr_html_() for value in ("NULL", "'NULL'"))
    assert "<i>NULL</i>" in null and "<i>" not in text


def test_head_and_what_the_dataframe_lacks(session):
    frame = session.range(3)
    assert (frame.head(), frame.head(2), frame.limit(0).head()) == ((0,), [(0,), (1,)], None)
    with pytest.raises(AttributeError, match=r"no 'groupBy'.*session.sql\(\).*siltstone.spark.session\(\)"):
        frame.groupBy("id")


@pytest.mark.parametrize(
    ("use", "advice"),
    [
        (lambda session: session.range(1).colect, "Did you mean 'collect'"),
        (lambda session: session.range(1).nonsense, "no 'nonsense'$"),
        (lambda session: session.range(1).id, r"select\('id'\)"),
        (lambda session: session.range(1)["id"], r"select\('id'\)"),
        (lambda session: session.catalog, "SHOW TABLES"),
        (lambda session: session.range(1).write.bucketBy, "clusterBy"),
    ],
)
def test_what_is_missing_gets_its_own_advice(session, use, advice):
    with pytest.raises((AttributeError, TypeError), match=advice):
        use(session)


@pytest.mark.parametrize("format", ["delta", "parquet"])
def test_the_dry_run_of_a_load_says_what_it_adds_and_leaves_unchecked(cli, format):
    Path("a.csv").write_text("id,qty\n1,2\n")
    Path("b.csv").write_text("id,qty\n1,2.5\n")
    cli("write", "a.csv", "t", "--format", format)
    plan = cli("write", "b.csv", "t", "--mode", "append", "--dry-run").stdout
    assert re.search(r"the rows of 1 file are added: .*b\.csv\n  \? not checked.* fits its column", plan)
    assert "ALTER COLUMN" in cli("write", "b.csv", "t", "--mode", "append", "--merge-schema", status=1).stderr


def test_copy_into_names_its_files_and_a_pattern_that_matches_none(session):
    session.sql("CREATE TABLE t (id INT)")
    Path("in").mkdir()
    copy = "COPY INTO t FROM 'in' FILEFORMAT = JSON"
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        session.sql(f"{copy} PATTERN = '*.csv'")
    for number in range(7):
        Path(f"in/{number}.json").write_text('{"id": 1}')
    assert re.search(r"7 files are added: .*\.json and 2 more", str(session.sql(f"EXPLAIN {copy}").plan))
    with pytest.warns(siltstone.SiltstoneWarning, match=r"PATTERN \*\.csv matches none"):
        session.sql(f"{copy} PATTERN = '*.csv'")


@pytest.mark.parametrize("later", ["INSERT INTO x VALUES (1)", "SELECT * FROM x"])
def test_a_dry_run_says_that_it_did_not_make_the_table(cli, later):
    printed = cli("sql", "--dry-run", f"CREATE TABLE x (a INT); {later}", status=1)
    assert "help: the dry run did not carry out CREATE TABLE on x" in printed.stdout + printed.stderr


def test_history_and_optimize_fit_a_window(session, cli):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    session.sql("MERGE INTO t USING (SELECT 2 AS id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *")
    optimized = cli("sql", "OPTIMIZE t").stdout.splitlines()
    assert ["metrics.numFilesRemoved", "2"] in map(str.split, optimized)
    history = cli("history", "t").stdout
    assert "numTargetRowsInserted=1" in history and "numTargetRowsDeleted" not in history
    assert cli("sql", "DESCRIBE HISTORY t").stdout == history
    assert max(map(len, optimized + history.splitlines())) <= 100


def test_no_statement_of_a_dry_run_writes(session, cli):
    session.sql("CREATE TABLE t AS SELECT 1 AS id")
    printed = cli("sql", "--dry-run", "SET siltstone.dryRun=false; DELETE FROM t; DROP TABLE t; SELECT 41 + id FROM t")
    assert printed.stdout.count("dry run of") == 2 and "42" in printed.stdout
    printed = cli("migrate", "-", "--apply", "--dry-run", stdin="CREATE TABLE t (id INT, day DATE)")
    assert "ADD COLUMNS" in printed.stdout
    assert rows(session.table("t")) == [(1,)]


@pytest.mark.parametrize(
    ("setting", "lacking"),
    [
        ("'delta.columnMapping.mode' = 'name'", "columnMapping"),
        ("'delta.enableDeletionVectors' = 'true'", "deletionVectors"),
        ("'delta.enableChangeDataFeed' = 'true'", ""),
    ],
)
def test_a_dry_run_names_the_readers_that_it_locks_out(session, setting, lacking):
    assert "locks out" not in str(session.sql(f"EXPLAIN CREATE TABLE t (id INT) TBLPROPERTIES ({setting})").plan)
    session.sql("CREATE TABLE t (id INT)")
    plan = str(session.sql(f"EXPLAIN ALTER TABLE t SET TBLPROPERTIES ({setting})").plan)
    assert plan.partition("locks out readers that lack ")[2].split("\n")[0] == lacking


def test_bash_completes_the_command(cli):
    ask = 'COMP_WORDS=(siltstone mig); COMP_CWORD=1; _siltstone siltstone mig siltstone; echo "${COMPREPLY[@]}"'
    script = cli("completions", "bash").stdout + ask
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout == "migrate\n"
