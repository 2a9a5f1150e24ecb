"""Helpers for the tests: running the command, expecting a refusal, and looking at a table without Siltstone."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pytest

import siltstone

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = [found] if (found := shutil.which("siltstone")) else [sys.executable, "-m", "siltstone"]


def ensure_no_fault(printed):
    """A fault of ours ends the command with the same status as a refusal."""
    assert "INTERNAL_ERROR" not in printed and "panicked at" not in printed, printed


class Running(subprocess.Popen):
    def communicate(self, *arguments, **options):
        printed = super().communicate(*arguments, **options)
        ensure_no_fault(str(printed))
        return printed


class Command:
    """Runs `siltstone` in a folder."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, status=0, stdin=""):
        """Runs to the end, and checks the exit status."""
        command = [*PROGRAM, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, input=stdin, capture_output=True, text=True, timeout=300)
        assert done.returncode == status, f"exit status {done.returncode}\n{done.stdout}\n{done.stderr}"
        ensure_no_fault(done.stderr + done.stdout)
        return done

    def json(self, *arguments, **options):
        """The objects that the command prints with `--output json`."""
        printed = self(*arguments, "--output", "json", **options).stdout
        return [json.loads(line) for line in printed.split("\n") if line]

    def start(self, *arguments, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return Running([*PROGRAM, *map(str, arguments)], cwd=self.folder, **(pipes | options))


@contextmanager
def refused(condition, match=None):
    """Expects an error of this class, or of a subclass of it."""
    with pytest.raises(siltstone.SiltstoneError, match=match) as caught:
        yield caught
    assert f"{caught.value.getCondition()}.".startswith(f"{condition}."), caught.value


def rows(frame):
    """A DataFrame's rows as plain tuples, in the order of their text."""
    return sorted((tuple(row) for row in frame.collect()), key=repr)


def files(folder):
    """Every file under a folder, with its size and time: equal before and after if nothing was written."""
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): (path.stat().st_size, path.stat().st_mtime_ns) for path in found}


def actions(table, version=None):
    """The actions of one commit, by default the last, as (kind, body) pairs."""
    log = Path(table, "_delta_log")
    commit = max(log.glob("[0-9]" * 20 + ".json")) if version is None else log / f"{version:020}.json"
    return [next(iter(json.loads(line).items())) for line in commit.read_bytes().splitlines() if line]


def read_with_deltalake(table, version=None):
    """The table as the independent `deltalake` package reads it."""
    import deltalake

    opened = deltalake.DeltaTable(str(table), version=version)
    return pa.table(deltalake.QueryBuilder().register("t", opened).execute("SELECT * FROM t").read_all())
