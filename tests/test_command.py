"""The command's streams and exit status."""

import os
import pty
import subprocess
from pathlib import Path

import pytest

import siltstone
from support import PROGRAM, refused


@pytest.mark.parametrize("arguments", [["nonsense"], ["write", "a.json"], ["sql", "SELECT 1", "--conf", "novalue"]])
def test_wrong_usage_exits_with_two(arguments, cli):
    assert cli(*arguments, status=2).stdout == ""


def test_an_error_names_its_class_and_goes_to_standard_error(cli):
    cli("sql", "CREATE TABLE events (id INT)")
    done = cli("show", "evnts", status=1)
    assert (done.stdout, done.stderr.startswith("error[TABLE_OR_VIEW_NOT_FOUND]")) == ("", True)
    assert "did you mean events" in done.stderr


def test_a_script_stops_at_its_first_error(cli):
    Path("a.sql").write_text("CREATE TABLE t (s STRING); -- a comment;\nINSERT INTO t VALUES (';'); oops; DROP TABLE t")
    assert "statement 3 of 4" in cli("sql", "-f", "a.sql", status=1).stderr
    assert cli.json("show", "t") == [{"s": ";"}]


def test_write_takes_partitioning_and_a_predicate(cli):
    cli("write", "-", "lake/t", "--partition-by", "p", stdin='{"id": 1, "p": "a"}\n{"id": 2, "p": "b"}\n')
    cli("write", "-", "lake/t", "--mode", "overwrite", "--replace-where", "p = 'a'", stdin='{"id": 3, "p": "a"}')
    assert sorted(row["id"] for row in cli.json("show", "lake/t")) == [2, 3]
    assert [(row["version"], row["operation"]) for row in cli.json("history", "lake/t")] == [(1, "WRITE"), (0, "WRITE")]


def test_a_table_argument_is_only_a_name(cli):
    cli("sql", "CREATE TABLE t (id INT)")
    cli("history", "t; DROP TABLE t", status=1)
    assert cli.json("schema", "t") == [{"name": "id", "type": "int", "nullable": True, "comment": None}]


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    subprocess.run(
        [*PROGRAM, *arguments], stdout=theirs, check=True, env=os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    )
    printed = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    return printed


@pytest.mark.parametrize("format", ["table", "csv", "json"])
def test_control_characters_do_not_reach_a_terminal(format):
    printed = on_a_terminal("sql", "SELECT '\\u001b]0;title\\u0007\\u009b' AS `\x1b]x`", "--output", format)
    assert "title" in printed
    assert not any(code in printed for code in ("\x1b]", "\x07", "\x9b"))


def test_a_plan_is_coloured_only_on_a_terminal(cli):
    explain = ("sql", "EXPLAIN CREATE TABLE t (id INT)")
    assert ("\x1b[" in on_a_terminal(*explain), "\x1b[" in cli(*explain).stdout) == (True, False)


def test_cluster_without_its_feature_says_how_to_get_it(cli):
    assert "--features cluster" in cli("sql", "SELECT 1", "--cluster", "127.0.0.1:1", status=1).stderr
    with refused("SILTSTONE_UNSUPPORTED", "--features cluster"):
        siltstone.Session(cluster="127.0.0.1:1")
