"""The AWS logins of a machine, their renewal, and the region of a bucket."""

import hashlib
import json
import shutil
import time

import pytest

import siltstone
from cloud_mock import ROLE, hand_out_roles, in_seconds, key_of, keys, look, temporary
from store_servers import S3Server
from support import refused, rows


@pytest.fixture(autouse=True)
def _endpoint(cloud, variables):
    variables(AWS_ENDPOINT_URL=cloud.url, AWS_ALLOW_HTTP="true")


@pytest.fixture
def role_profile(write):
    write(".aws/credentials", keys("person", "PERSON"))
    write(".aws/config", f"[default]\nrole_arn = {ROLE}\nsource_profile = person\nexternal_id = team\n")


def test_the_order_of_the_logins(cloud, write, variables):
    write(".aws/credentials", keys("default", "DEFAULT") + keys("work", "WORK") + keys("other", "OTHER"))
    write(".aws/config", "[profile work]\nregion = eu-west-1\n")
    look(siltstone.Session())
    assert key_of(cloud.last) == "DEFAULT"
    variables(AWS_PROFILE="work")
    look(siltstone.Session())
    assert key_of(cloud.last) == "WORK" and "/eu-west-1/s3/" in cloud.last.login
    variables(AWS_ACCESS_KEY_ID="VARIABLE", AWS_SECRET_ACCESS_KEY="secret")
    look(siltstone.Session())
    assert key_of(cloud.last) == "VARIABLE"
    look(siltstone.Session(storage_options={"aws_profile": "other"}))
    assert key_of(cloud.last) == "OTHER"


@pytest.mark.parametrize("setting", ["endpoint_url = {}", "services = own\n[services own]\ns3 =\n  endpoint_url = {}"])
def test_a_profile_may_name_the_endpoint(setting, cloud, write, monkeypatch):
    # Were the profile's endpoint missed, the request would go to this proxy, and not to AWS.
    monkeypatch.setenv("HTTPS_PROXY", cloud.url)
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.delenv("AWS_ALLOW_HTTP")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(write("elsewhere", keys("default", "OWN") + setting.format(cloud.url))))
    look(siltstone.Session())
    assert key_of(cloud.last) == "OWN"


def test_a_role_is_assumed_once(cloud, role_profile):
    hand_out_roles(cloud)
    session = siltstone.Session()
    look(session)
    look(session)
    [call] = cloud.service_calls
    assert (key_of(call), call.form["RoleArn"], call.form["ExternalId"]) == ("PERSON", ROLE, "team")
    assert (key_of(cloud.last), cloud.last.headers["x-amz-security-token"]) == ("ROLE1", "token-of-ROLE1")


def test_a_role_is_assumed_again_before_it_ends(cloud, role_profile):
    hand_out_roles(cloud, seconds=2)
    session = siltstone.Session()
    look(session)
    first = key_of(cloud.last)
    time.sleep(1.1)
    look(session)
    assert key_of(cloud.last) == f"ROLE{len(cloud.service_calls)}" != first


def test_a_refused_role_is_named(cloud, role_profile):
    denial = "<ErrorResponse><Error><Code>AccessDenied</Code><Message>not for PERSON</Message></Error></ErrorResponse>"
    cloud.services["/sts"] = lambda call: (403, denial)
    with refused("SILTSTONE_NO_CREDENTIALS", "profile default.*AccessDenied") as caught:
        look(siltstone.Session())
    assert "secret-of" not in str(caught.value)
    assert cloud.bucket_calls == []


def test_a_web_identity(cloud, write, variables):
    hand_out_roles(cloud)
    write(".aws/credentials", keys("default", "DEFAULT"))
    variables(AWS_WEB_IDENTITY_TOKEN_FILE=write("token", "from-kubernetes"), AWS_ROLE_ARN=ROLE)
    look(siltstone.Session())
    assert cloud.service_calls[0].form["WebIdentityToken"] == "from-kubernetes"
    assert key_of(cloud.last) == "ROLE1"


def test_single_sign_on(cloud, write):
    profile = "[default]\nsso_session = firm\nsso_account_id = 123456789012\nsso_role_name = writer\n"
    write(".aws/config", f"{profile}[sso-session firm]\nsso_region = eu-west-1\nsso_start_url = {cloud.url}/start\n")
    given = {"accessKeyId": "SSO", "secretAccessKey": "secret", "sessionToken": "token"}
    cloud.services["/sso"] = lambda call: {"roleCredentials": given | {"expiration": int(time.time() + 3600) * 1000}}
    session = siltstone.Session()
    with refused("SILTSTONE_NO_CREDENTIALS", "aws sso login"):
        look(session)

    signed_on = {"accessToken": "from-the-browser", "expiresAt": in_seconds(3600)}
    write(f".aws/sso/cache/{hashlib.sha1(b'firm').hexdigest()}.json", json.dumps(signed_on))
    look(session)
    assert cloud.service_calls[0].headers["x-amz-sso_bearer_token"] == "from-the-browser"
    assert key_of(cloud.last) == "SSO"


def test_a_program_of_the_profile(cloud, write):
    printed = write("keys.json", json.dumps({"Version": 1} | temporary("PROGRAM")))
    write(".aws/config", f"[default]\ncredential_process = cat {printed}\n")
    look(siltstone.Session())
    assert key_of(cloud.last) == "PROGRAM"

    write("keys.json", json.dumps({"Version": 1} | temporary("TWO\nLINES")))
    with refused("SILTSTONE_NO_CREDENTIALS", "line break"):
        look(siltstone.Session())


def test_the_role_of_a_container(cloud, variables):
    cloud.services["/task"] = lambda call: temporary("TASK")
    variables(AWS_CONTAINER_CREDENTIALS_FULL_URI=f"{cloud.url}/task", AWS_CONTAINER_AUTHORIZATION_TOKEN="of-the-task")
    look(siltstone.Session())
    assert (cloud.service_calls[0].login, key_of(cloud.last)) == ("of-the-task", "TASK")


def test_the_role_of_the_instance_needs_an_opt_in(cloud, variables, monkeypatch):
    answer = cloud.answer
    monkeypatch.setattr(
        cloud, "answer", lambda call: (*answer(call)[:2], {"x-aws-ec2-metadata-token-ttl-seconds": 21600})
    )
    cloud.services["/latest/api/token"] = lambda call: "pass"
    cloud.services["/latest/meta-data"] = lambda call: "writer" if call.path.endswith("/") else temporary("INSTANCE")
    variables(AWS_EC2_METADATA_DISABLED="false")
    with refused("SILTSTONE_NO_CREDENTIALS", "instance_credentials"):
        look(siltstone.Session())
    assert cloud.service_calls == cloud.bucket_calls == []

    look(siltstone.Session(storage_options={"instance_credentials": True}))
    assert key_of(cloud.last) == "INSTANCE"


def test_a_profile_that_is_missing_or_damaged_is_refused(write, variables):
    write(".aws/credentials", keys("default", "DEFAULT"))
    variables(AWS_PROFILE="wrok")
    with refused("SILTSTONE_STORAGE_OPTIONS", "no AWS profile wrok"):
        look(siltstone.Session())
    write(".aws/credentials", "[wrok]\naws_secret_access_key 0pen-sesame\n")
    with refused("SILTSTONE_STORAGE_OPTIONS", "credentials on line 2") as caught:
        look(siltstone.Session())
    assert "sesame" not in str(caught.value)


def test_a_session_follows_new_keys_also_for_its_warehouse(cloud, write, variables):
    write(".aws/credentials", keys("default", "OLD"))
    session = siltstone.Session("s3://lake/warehouse")
    for change, key in [
        (lambda: None, "OLD"),
        (lambda: write(".aws/credentials", keys("default", "NEWER")), "NEWER"),
        (lambda: variables(AWS_ACCESS_KEY_ID="FIRST", AWS_SECRET_ACCESS_KEY="secret"), "FIRST"),
        (lambda: variables(AWS_ACCESS_KEY_ID="SECOND"), "SECOND"),
        # These are for another store, and the session's paths stay with its own.
        (lambda: variables(AWS_ACCESS_KEY_ID="THIRD", AWS_ENDPOINT_URL=f"{cloud.url}/other"), "SECOND"),
    ]:
        change()
        cloud.bucket_calls.clear()
        session.sql("SHOW TABLES").collect()
        assert {(key_of(call), call.path.split("/")[1]) for call in cloud.bucket_calls} == {(key, "lake")}


def test_a_fetched_token_stays_out_of_errors(cloud, role_profile):
    hand_out_roles(cloud)
    cloud.services["/lake"] = lambda call: (400, f"<Error>expired: {call.headers['x-amz-security-token']}</Error>")
    with refused("SILTSTONE_STORAGE_FAILED", "expired") as caught:
        look(siltstone.Session())
    assert "token-of" not in str(caught.value)


@pytest.mark.skipif(not shutil.which("minio"), reason="moto checks no signature")
def test_the_region_of_a_bucket_is_found(tmp_path):
    class Elsewhere(S3Server):
        REGION = "eu-north-1"

    with Elsewhere(tmp_path / "store") as store:
        assert store.options["aws_region"] == "us-east-1"
        session = siltstone.Session(storage_options=store.options)
        session.sql("SELECT id, concat('a b+', id) AS p FROM range(3)").write.partitionBy("p").save("s3://lake/t")
        session.sql("DELETE FROM delta.`s3://lake/t` WHERE id = 1")
        again = siltstone.Session(storage_options=store.options)
        assert rows(again.read.load("s3://lake/t")) == [(0, "a b+0"), (2, "a b+2")]
