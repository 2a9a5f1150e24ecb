"""What people look at: tables in a notebook, and the command's histories, dry runs and completions."""

import subprocess
from xml.etree import ElementTree

import pytest

import siltstone
from support import rows


def cells(shown):
    table = ElementTree.fromstring(shown._repr_html_())
    return table.findtext("caption"), [[cell.text or "" for cell in row] for row in table.iter("tr")]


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
    assert commit[header.index("operation")] == "CREATE TABLE"


def test_head_and_what_the_dataframe_lacks(session):
    frame = session.range(3)
    assert (frame.head(), frame.head(2), frame.limit(0).head()) == ((0,), [(0,), (1,)], None)
    with pytest.raises(AttributeError, match=r"no 'groupBy'.*session.sql\(\).*siltstone.spark.session\(\)"):
        frame.groupBy("id")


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
