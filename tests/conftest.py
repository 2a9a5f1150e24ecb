"""Fixtures for every test. Each test runs in an empty folder of its own."""

import uuid

import pytest

import siltstone
from s3_server import S3Server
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


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(params=["local", "s3"])
def lake(request, tmp_path, monkeypatch):
    """An empty folder on disk, or in a bucket. The environment has the keys, so child processes reach it too."""
    if request.param == "local":
        return str(tmp_path / "lake")
    server = request.getfixturevalue("s3")
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    return f"s3://{server.BUCKET}/{uuid.uuid4()}"
