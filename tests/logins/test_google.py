"""Google's application default credentials, and tables in a mock of GCS."""

import base64
import json
import shutil
import subprocess
import time

import pytest

import siltstone
from cloud_mock import in_seconds, look
from support import refused, rows

TABLE = "gs://lake/t"
STORED = ".config/gcloud/application_default_credentials.json"


@pytest.fixture(autouse=True)
def _endpoint(cloud, variables):
    # A request that missed the mock's address would go to this proxy, and not to Google.
    variables(GOOGLE_BASE_URL=cloud.url, HTTPS_PROXY=cloud.url)
    cloud.services["/token"] = lambda call: {"access_token": f"access-{len(cloud.service_calls)}", "expires_in": 3600}


@pytest.fixture
def person(cloud):
    secrets = {"client_id": "gcloud", "client_secret": "of-gcloud", "refresh_token": "0pen-sesame"}
    return {"type": "authorized_user", "token_uri": f"{cloud.url}/token"} | secrets


def test_the_life_of_a_table_with_the_login_of_gcloud(cloud, write, person):
    write(STORED, json.dumps(person))
    session = siltstone.Session("gs://lake/warehouse")
    session.sql("CREATE TABLE t AS SELECT * FROM range(3)")
    session.sql("DELETE FROM t WHERE id = 1")
    assert rows(session.table("t")) == [(0,), (2,)]
    session.sql("DROP TABLE t")
    assert not any(key.startswith("warehouse/t/") for key in cloud.objects)
    assert [call.form["refresh_token"] for call in cloud.service_calls] == ["0pen-sesame"]
    assert {call.login for call in cloud.bucket_calls} == {"Bearer access-1"}


def test_a_token_is_renewed_and_a_revoked_login_is_named(cloud, write, person):
    write(STORED, json.dumps(person))
    cloud.services["/token"] = lambda call: {"access_token": "short-lived", "expires_in": 1}
    session = siltstone.Session()
    look(session, TABLE)
    cloud.services["/token"] = lambda call: (400, {"error_description": "0pen-sesame was revoked"})
    time.sleep(1.1)
    with refused("SILTSTONE_NO_CREDENTIALS", r"\*\*\* was revoked"):
        look(session, TABLE)


def test_a_renewal_may_fail_while_the_old_token_holds(cloud, write, person):
    write(STORED, json.dumps(person))
    cloud.services["/token"] = lambda call: {"access_token": "first", "expires_in": 6}
    session = siltstone.Session()
    look(session, TABLE)
    cloud.services["/token"] = lambda call: (400, {})
    while len(cloud.service_calls) == 1:
        time.sleep(0.2)
        look(session, TABLE)
    assert cloud.last.login == "Bearer first"


@pytest.mark.skipif(not shutil.which("openssl"), reason="it makes the key")
def test_the_key_of_a_service_account_and_its_successor(cloud, write, variables):
    key = subprocess.run(["openssl", "genrsa", "2048"], capture_output=True, text=True, check=True).stdout
    session = siltstone.Session()
    for name in ("old", "newer"):
        account = {"type": "service_account", "private_key": key, "private_key_id": "1", "client_email": name}
        variables(GOOGLE_APPLICATION_CREDENTIALS=write("key.json", json.dumps(account)))
        look(session, TABLE)
        assert json.loads(base64.urlsafe_b64decode(cloud.last.login.split(".")[1] + "=="))["iss"] == name


@pytest.mark.parametrize("kind", ["impersonated_service_account", "external_account"])
def test_acting_as_a_service_account(kind, cloud, write, variables, person):
    cloud.services["/iam"] = lambda call: {"accessToken": "of-the-account", "expireTime": in_seconds(3600)}
    federation = {"audience": "pool", "subject_token_type": "jwt", "token_url": f"{cloud.url}/token"}
    federation["credential_source"] = {"file": str(write("token", "from-elsewhere\n"))}
    login = federation if kind == "external_account" else {"source_credentials": person}
    login |= {"type": kind, "service_account_impersonation_url": f"{cloud.url}/iam"}
    variables(CLOUDSDK_CONFIG=write("sdk/application_default_credentials.json", json.dumps(login)).parent)
    look(siltstone.Session(), TABLE)
    first, second = cloud.service_calls
    assert first.form.get("subject_token") == ("from-elsewhere" if kind == "external_account" else None)
    assert (second.login, cloud.last.login) == ("Bearer access-1", "Bearer of-the-account")


def test_the_identity_of_the_machine_needs_an_opt_in(cloud):
    cloud.services["/computeMetadata"] = lambda call: {"access_token": "own", "expires_in": 3600}
    with refused("SILTSTONE_NO_CREDENTIALS", "gcloud auth"):
        look(siltstone.Session(), TABLE)
    assert cloud.service_calls == []
    look(siltstone.Session(storage_options={"instance_credentials": True}), TABLE)
    assert cloud.last.login == "Bearer own"


@pytest.mark.parametrize("text", ["0pen-sesame", '{"type": "other"}', '{"type": "external_account"}', "{}"])
def test_a_file_that_is_no_login_is_refused(text, write):
    write(STORED, text)
    with refused("SILTSTONE_STORAGE_OPTIONS") as caught:
        look(siltstone.Session(), TABLE)
    assert "sesame" not in str(caught.value)


def test_an_emulator_gets_no_login_of_the_machine(cloud, write, person, monkeypatch):
    write(STORED, json.dumps(person))
    monkeypatch.delenv("GOOGLE_BASE_URL")
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", cloud.host)
    look(siltstone.Session(), TABLE)
    assert (cloud.last.login, cloud.service_calls) == ("", [])


@pytest.mark.parametrize("family", ["fs.gs", "google.cloud"])
def test_the_key_file_of_a_job(family, cloud, write, person, monkeypatch):
    monkeypatch.delenv("GOOGLE_BASE_URL")
    conf = {f"spark.hadoop.{family}.auth.service.account.json.keyfile": str(write("key.json", json.dumps(person)))}
    look(siltstone.Session(conf=conf | {"spark.hadoop.fs.gs.storage.root.url": f"{cloud.url}/"}), TABLE)
    assert cloud.last.login == "Bearer access-1"
