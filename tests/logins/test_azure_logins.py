"""Connection strings, applications, `az login` and managed identities."""

import base64
import json
import os
import time

import pytest

import siltstone
from cloud_mock import look
from support import refused

TABLE = "abfss://lake@firm.dfs.core.windows.net/t"
KEY = base64.b64encode(b"an-account-key").decode()


@pytest.fixture
def endpoint(cloud, variables):
    variables(AZURE_STORAGE_ENDPOINT=f"{cloud.url}/firm", AZURE_ALLOW_HTTP="true")


@pytest.fixture(autouse=True)
def _no_way_out(cloud, variables):
    """A request that missed the mock's endpoint would go to this proxy, and not to Azure."""
    variables(HTTPS_PROXY=cloud.url)


@pytest.mark.parametrize("table", [TABLE, "az://lake/t"])
def test_a_connection_string(table, cloud, variables):
    variables(AZURE_STORAGE_CONNECTION_STRING=f"AccountName=firm;AccountKey={KEY};BlobEndpoint={cloud.url}/firm;")
    session = siltstone.Session()
    look(session, table)
    assert cloud.last.login.startswith("SharedKey firm:")

    variables(AZURE_STORAGE_CONNECTION_STRING=f"BlobEndpoint={cloud.url}/firm;SharedAccessSignature=sv=1&sig=renewed")
    look(session, table)
    assert (cloud.last.login, cloud.last.query["sig"]) == ("", "renewed")


def test_the_string_of_another_account_is_not_used(cloud):
    text = f"AccountName=other;AccountKey={KEY};BlobEndpoint={cloud.url}/other"
    with refused("SILTSTONE_NO_CREDENTIALS"):
        look(siltstone.Session(storage_options={"azure_storage_connection_string": text}), TABLE)
    with refused("SILTSTONE_STORAGE_OPTIONS", "AccountName") as caught:
        look(siltstone.Session(storage_options={"azure_storage_connection_string": f"AccountKey={KEY}"}), TABLE)
    assert KEY not in str(caught.value)
    assert cloud.bucket_calls == []


def test_the_variables_of_the_az_command(cloud, endpoint, variables):
    variables(AZURE_STORAGE_ACCOUNT="firm", AZURE_STORAGE_KEY=KEY)
    look(siltstone.Session(), "az://lake/t")
    assert cloud.last.login.startswith("SharedKey firm:")


def test_az_login(cloud, endpoint, write, variables):
    token = {"accessToken": "of-a-person", "tokenType": "Bearer", "expiresOn": "2200-01-01 00:00:00.000000"}
    program = write("bin/az", f"#!/bin/sh\necho '{json.dumps(token)}'\n")
    program.chmod(0o755)
    variables(PATH=f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    with refused("SILTSTONE_NO_CREDENTIALS", "az login"):
        look(siltstone.Session(), TABLE)
    write(".azure/azureProfile.json", "{}")
    look(siltstone.Session(), TABLE)
    assert cloud.last.login == "Bearer of-a-person"


def test_the_managed_identity_needs_an_opt_in(cloud, endpoint):
    cloud.services["/identity"] = lambda call: {"access_token": "own", "expires_on": str(int(time.time() + 3600))}
    with refused("SILTSTONE_NO_CREDENTIALS"):
        look(siltstone.Session(), TABLE)
    assert cloud.service_calls == []
    look(siltstone.Session(storage_options={"instance_credentials": True}), TABLE)
    assert cloud.last.login == "Bearer own"


def of_account(settings):
    return {f"spark.hadoop.fs.azure.{key}.firm.dfs.core.windows.net": value for key, value in settings.items()}


def test_the_key_and_the_signature_of_a_job(cloud, endpoint, variables):
    variables(AZURE_STORAGE_TOKEN="of-the-machine")
    session = siltstone.Session(conf=of_account({"account.key": KEY}))
    look(session, TABLE)
    assert cloud.last.login.startswith("SharedKey firm:")
    look(session, "abfss://lake@other.dfs.core.windows.net/t")
    assert cloud.last.login == "Bearer of-the-machine"
    look(siltstone.Session(conf=of_account({"account.auth.type": "SAS", "sas.fixed.token": "sv=1&sig=fixed"})), TABLE)
    assert cloud.last.query["sig"] == "fixed"


def test_the_application_of_a_job(cloud, endpoint):
    cloud.services["/entra"] = lambda call: {"access_token": "of-the-application", "expires_in": 3600}
    settings = {
        "account.auth.type": "OAuth",
        "account.oauth.provider.type": "org.apache.hadoop.fs.azurebfs.oauth2.ClientCredsTokenProvider",
        "account.oauth2.client.id": "loader",
        "account.oauth2.client.secret": "0pen-sesame",
        "account.oauth2.client.endpoint": f"{cloud.url}/entra/tenant/oauth2/token",
    }
    look(siltstone.Session(conf=of_account(settings)), TABLE)
    [call] = cloud.service_calls
    assert (call.path, call.form["client_secret"]) == ("/entra/tenant/oauth2/v2.0/token", "0pen-sesame")
    assert cloud.last.login == "Bearer of-the-application"

    with refused("SILTSTONE_UNSUPPORTED", "fs.azure.account.oauth.provider.type"):
        look(siltstone.Session(conf=of_account(settings | {"account.oauth.provider.type": "com.firm.Own"})), TABLE)
