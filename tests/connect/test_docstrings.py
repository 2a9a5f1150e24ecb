"""PySpark's docstrings, run as doctests over Connect. They are read from the installed client."""

import doctest
import importlib
import io
from pathlib import Path

import pytest
import yaml

from servers import Server
from support import ensure_no_fault

MODULES = ["functions.builtin", "dataframe", "column", "group", "window", "readwriter", "catalog", "merge", "udf"]
# As in PySpark's own runs.
COMPARISON = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.IGNORE_EXCEPTION_DETAIL
REASONS = yaml.safe_load(Path(__file__).with_name("failing_docstrings.yaml").read_text(encoding="utf-8"))
FAILING = {name: reason for reason, names in REASONS.items() for name in names}
# It shows the rows of two files, which are read in the order of their random names.
BY_CHANCE = {"readwriter.DataFrameWriter.mode"}


def short_name(docstring):
    return docstring.name.removeprefix("pyspark.sql.").removeprefix("functions.builtin.")


DOCSTRINGS = {
    short_name(docstring): docstring
    for module in MODULES
    for docstring in doctest.DocTestFinder().find(importlib.import_module(f"pyspark.sql.{module}"))
    if not all(example.options.get(doctest.SKIP) for example in docstring.examples)
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The examples were written for four threads."""
    with Server(tmp_path_factory.mktemp("server"), "--conf", "siltstone.threads=4") as running:
        yield running


def with_expectation(name):
    return pytest.param(
        name, marks=pytest.mark.xfail(reason=FAILING[name], raises=AssertionError) if name in FAILING else ()
    )


@pytest.mark.parametrize("name", [with_expectation(name) for name in DOCSTRINGS if name not in BY_CHANCE])
def test_docstring(spark, name, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    docstring, report = DOCSTRINGS[name], io.StringIO()
    docstring.globs["spark"] = spark
    failed, _ = doctest.DocTestRunner(optionflags=COMPARISON).run(docstring, out=report.write)
    try:
        ensure_no_fault(report.getvalue())
    except AssertionError as fault:
        raise RuntimeError("a fault is never an expected failure") from fault
    assert not failed, report.getvalue()


def test_at_least_85_percent_are_expected_to_pass():
    assert FAILING.keys() <= DOCSTRINGS.keys()
    assert len(FAILING) + len(BY_CHANCE) <= 0.15 * len(DOCSTRINGS)
