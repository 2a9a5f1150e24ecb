"""Fixtures for every test. Each test runs in an empty folder of its own."""

import os
import sys
import time
import uuid
from types import SimpleNamespace

import pytest

import siltstone
from faults import Proxy
from store_servers import BUCKETS, AzureServer, S3Server
from support import Command
from unity_client import Lake
from unity_mock import MockUnity

# A session takes the machine's time zone, and the expected values are UTC's. Child processes inherit this.
os.environ["TZ"] = "UTC"
time.tzset()
LOGIN_PLACES = ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG")
# PySpark takes a main module without a file, such as a pytest-xdist worker's, for a doctest, and looks for a JVM.
vars(sys.modules["__main__"]).setdefault("__file__", __file__)


def pytest_configure():
    """No test may use the logins of whoever runs it, or ask a metadata address for the machine's.

    It is no part of the import, which a test's child processes repeat after the test has given them keys.
    """
    clouds = ("AWS_", "AZURE_", "GOOGLE_", "IDENTITY_", "STORAGE_EMULATOR", "SILTSTONE_INSTANCE")
    for name in [name for name in os.environ if name.upper().startswith(clouds)]:
        del os.environ[name]
    os.environ.update(dict.fromkeys(LOGIN_PLACES, os.devnull), AWS_EC2_METADATA_DISABLED="true")


@pytest.fixture(autouse=True)
def _no_internal_error(monkeypatch):
    """A fault of ours fails the test that met it, even where the test expects an error or catches it."""
    faults, initialise = [], siltstone.SiltstoneError.__init__

    def noting(error, condition, *parts):
        initialise(error, condition, *parts)
        if condition.startswith("INTERNAL_ERROR"):
            faults.append(str(error))

    monkeypatch.setattr(siltstone.SiltstoneError, "__init__", noting)
    yield
    assert faults == []


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder, in which the clouds' logins are looked for."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in LOGIN_PLACES:
        monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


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


@pytest.fixture(scope="session")
def azure(tmp_path_factory):
    with AzureServer(tmp_path_factory.mktemp("azure")) as server:
        yield server


@pytest.fixture(params=BUCKETS)
def bucket(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["local", *BUCKETS])
def lake(request, tmp_path, monkeypatch):
    """An empty folder on disk, or in a bucket. The environment has the keys, so child processes reach it too."""
    if request.param == "local":
        return str(tmp_path / "lake")
    server = request.getfixturevalue(request.param)
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    return f"{server.ROOT}/{uuid.uuid4()}"


@pytest.fixture
def unity_server():
    """The real one under scripts/test-unity, and else a mock."""
    if port := os.environ.get("UNITY_PORT"):
        yield SimpleNamespace(port=int(port), options={})
    else:
        with MockUnity() as server:
            yield server


@pytest.fixture
def unity(unity_server, tmp_path):
    """A Unity Catalog whose managed tables are on disk."""
    with Lake(unity_server, (tmp_path / "managed").as_uri()) as lake:
        yield lake


@pytest.fixture
def unity_on_s3(unity_server, request):
    """One whose tables are in a bucket, for which only the catalog has keys. `bucket` is a proxy before that."""
    store = S3Server(None) if "UNITY_S3_PORT" in os.environ else request.getfixturevalue("s3")
    store.port = unity_server.s3_port = int(os.environ.get("UNITY_S3_PORT", store.port))
    with Lake(unity_server, f"{store.ROOT}/{uuid.uuid4()}") as lake, Proxy(store) as lake.bucket:
        lake.conf["spark.hadoop.fs.s3a.endpoint"] = f"http://127.0.0.1:{lake.bucket.server_port}"
        yield lake
