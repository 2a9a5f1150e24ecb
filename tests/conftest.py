"""Fixtures for every test. Each test runs in an empty folder of its own."""

import pytest

import siltstone
from support import Command


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def warehouse(tmp_path):
    return tmp_path / "spark-warehouse"


@pytest.fixture
def session(warehouse):
    return siltstone.Session(warehouse=warehouse)


@pytest.fixture
def cli(tmp_path):
    """The command, as a real process in the test's folder. It shares the `session` fixture's warehouse."""
    return Command(tmp_path)
