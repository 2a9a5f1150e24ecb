"""Fixtures for the tests that drive `siltstone serve` with the unmodified PySpark client."""

import pytest

from servers import Server
from support import ensure_no_fault


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for each test process. Its working folder is not the test's, so give it absolute paths."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def spark(server):
    """A new session, on an empty warehouse. A fault that the server printed fails the test."""
    server.empty_warehouse()
    session = server.connect()
    yield session
    session.stop()
    ensure_no_fault(server.new_errors())
