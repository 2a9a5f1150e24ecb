"""What an error says when a store turns a request down. The answers have the forms that the three clouds document."""

import base64

import pytest

import siltstone
from cloud_mock import look
from support import refused

TOKEN = "the-session-token"
WRONG, EXPIRED, CLOCK = ("is not accepted", "correct it"), ("has expired", "log in again"), ("clock", "NTP")
DENIED, NO_BUCKET = ("is not allowed", "bucket's owner"), ("no such bucket", "create it")
UNAUTHENTICATED = "Server failed to authenticate the request."


@pytest.fixture
def session(cloud, variables):
    variables(HTTPS_PROXY=cloud.url)
    options = {"aws_endpoint_url": cloud.url, "aws_access_key_id": "a-key", "aws_secret_access_key": "a-secret"}
    options |= {"azure_storage_endpoint": cloud.url, "azure_storage_account_name": "a", "azure_storage_token": TOKEN}
    options |= {"google_base_url": cloud.url, "google_storage_token": TOKEN}
    return siltstone.Session(storage_options=options | {"aws_session_token": TOKEN, "allow_http": "true"})


@pytest.mark.parametrize(
    ("scheme", "status", "code", "said", "detail", "expected"),
    [
        ("s3", 403, "SignatureDoesNotMatch", "The signature does not match.", "", WRONG),
        ("s3", 403, "InvalidAccessKeyId", "There is no such key.", "", WRONG),
        ("s3", 400, "ExpiredToken", "The provided token has expired.", "", EXPIRED),
        ("s3", 403, "RequestTimeTooSkewed", "The difference is too large.", "", CLOCK),
        ("s3", 403, "AccessDenied", "Not on arn:aws:s3:::lake/expired", "", DENIED),
        ("s3", 404, "NoSuchBucket", "The specified bucket does not exist", "", NO_BUCKET),
        ("az", 403, "AuthenticationFailed", UNAUTHENTICATED, "The MAC signature found is not the same", WRONG),
        (
            "az",
            403,
            "AuthenticationFailed",
            UNAUTHENTICATED,
            "Signature not valid in the specified time frame",
            EXPIRED,
        ),
        ("az", 401, "InvalidAuthenticationInfo", UNAUTHENTICATED, "The token is expired.", EXPIRED),
        ("az", 403, "AuthenticationFailed", UNAUTHENTICATED, "Request date header too old", CLOCK),
        ("az", 403, "AuthorizationPermissionMismatch", "This request is not authorized.", "", DENIED),
        ("az", 404, "ContainerNotFound", "The specified container does not exist.", "", NO_BUCKET),
        ("gs", 401, "AuthenticationRequired", "Authentication required.", "", WRONG),
        ("gs", 403, "AccessDenied", "Access denied.", "", DENIED),
        ("gs", 404, "NoSuchBucket", "The specified bucket does not exist.", "", NO_BUCKET),
    ],
)
def test_a_refusal_has_its_cause_and_the_next_step(scheme, status, code, said, detail, expected, cloud, session):
    echo = f"<CanonicalRequestBytes>{TOKEN.encode().hex(' ')}</CanonicalRequestBytes>"
    reason = f"<Message>{said}\nRequestId:1</Message><AuthenticationErrorDetail>{detail}</AuthenticationErrorDetail>"
    cloud.services["/"] = lambda call: (
        status,
        f"<?xml version='1.0'?><Error><Code>{code}</Code>{reason}{echo}</Error>",
    )
    with refused("SILTSTONE_STORAGE_FAILED", f"{expected[0]}.*{cloud.url} answered {status}.*{code}: {said}") as caught:
        look(session, f"{scheme}://lake/t")
    shown = str(caught.value)
    assert expected[1] in shown and "<" not in shown and TOKEN.encode().hex(" ") not in shown


def test_a_file_that_may_not_be_read_is_not_called_missing(cloud, session):
    cloud.fault = lambda call: call.method == "HEAD" and call.path.endswith("a.csv") and (403, b"", {})
    with refused("SILTSTONE_STORAGE_FAILED", "a.csv: the login is wrong, has expired, or is not allowed"):
        session.read.csv("s3://lake/a.csv")


def test_an_application_with_a_wrong_secret(cloud):
    cloud.services["/entra"] = lambda call: (401, {"error": "invalid_client", "error_description": "AADSTS7: 0pen"})
    login = {"azure_client_id": "a", "azure_tenant_id": "b", "azure_client_secret": "0pen", "allow_http": "true"}
    session = siltstone.Session(storage_options=login | {"azure_storage_endpoint": cloud.url, "account_name": "a"})
    with refused("SILTSTONE_STORAGE_FAILED", r"is not accepted.*invalid_client: AADSTS7: \*\*\*"):
        look(session, "az://lake/t")


def test_an_endpoint_without_tls_needs_its_option(cloud, variables):
    variables(AWS_ENDPOINT_URL=cloud.url, AWS_ACCESS_KEY_ID="a-key", AWS_SECRET_ACCESS_KEY="a-secret")
    with refused("SILTSTONE_STORAGE_FAILED", "allow_http=true"):
        look(siltstone.Session())


def test_a_real_store_has_these_answers(bucket):
    wrong = bucket.options | {bucket.SECRET_OPTION: base64.b64encode(b"a-wrong-secret").decode()}
    with refused("SILTSTONE_STORAGE_FAILED", NO_BUCKET[0]):
        look(siltstone.Session(storage_options=bucket.options), f"{bucket.ROOT.replace('lake', 'pond')}/t")
    if "moto_server" not in bucket.command()[0]:
        with refused("SILTSTONE_STORAGE_FAILED", WRONG[0]):
            look(siltstone.Session(storage_options=wrong), f"{bucket.ROOT}/t")
