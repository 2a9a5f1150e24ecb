"""Each test has an empty home folder, and a cloud on loopback that every service's address leads to."""

import os

import pytest

from cloud_mock import Cloud


@pytest.fixture(autouse=True)
def cloud(home, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with Cloud() as server:
        addresses = {
            "AWS_ENDPOINT_URL_STS": f"{server.url}/sts",
            "AWS_ENDPOINT_URL_SSO": f"{server.url}/sso",
            "AWS_ENDPOINT_URL_SSO_OIDC": f"{server.url}/oidc",
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": server.url,
            "AZURE_AUTHORITY_HOST": f"{server.url}/entra",
            "IDENTITY_ENDPOINT": f"{server.url}/identity",
            "GCE_METADATA_HOST": server.host,
            "GCE_METADATA_IP": server.host,
        }
        for name, value in addresses.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def variables(monkeypatch):
    def set_all(**given):
        for name, value in given.items():
            monkeypatch.setenv(name, str(value))

    return set_all


@pytest.fixture
def write(home):
    """Writes a file below the home folder."""

    def write_file(name, text):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
        return home / name

    return write_file
