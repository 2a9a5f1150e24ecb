"""The keys that a catalog vends for GCS and for Azure."""

import json

import pytest

from support import refused, rows


@pytest.fixture
def connect(cloud, variables):
    variables(GOOGLE_BASE_URL=cloud.url, HTTPS_PROXY=cloud.url)
    variables(AZURE_STORAGE_ENDPOINT=cloud.url, AZURE_ALLOW_HTTP="true")

    def to(unity, prefix, config, older):
        answer = {"storage-credentials": [{"prefix": prefix, "config": config}]}
        vended = {"temporary-path-credentials": older, "credentials": answer}

        def vend(request):
            name = request.path.partition("?")[0].rpartition("/")[2]
            return (200, json.dumps(vended[name]).encode()) if name in vended else None

        unity.fault = vend
        return unity.session()

    return to


def test_a_token_for_gcs(cloud, unity, connect):
    older = {"gcp_oauth_token": {"oauth_token": "for-the-path"}}
    session = connect(unity, "gs://lake/t", {"gcs.oauth-token": "for-the-table"}, older)
    session.sql("CREATE TABLE t LOCATION 'gs://lake/t' AS SELECT 1 AS id")
    session.sql("INSERT INTO t VALUES (2)")
    assert rows(session.table("t")) == [(1,), (2,)]
    assert {call.login for call in cloud.bucket_calls} == {"Bearer for-the-path", "Bearer for-the-table"}


def test_a_signature_for_azure_goes_only_to_its_account(cloud, unity, connect):
    folder, older = "abfss://lake@{}.dfs.core.windows.net/t", {"azure_user_delegation_sas": {"sas_token": "sig=a%2Bb"}}
    session = connect(unity, folder.format("other"), {"azure.sas-token": "sig=elsewhere"}, older)
    session.sql(f"CREATE TABLE t (id INT) LOCATION '{folder.format('own')}'")
    with refused("SILTSTONE_NO_CREDENTIALS", "not for abfss://lake@own"):
        session.table("t").collect()
    assert {call.query.get("sig") for call in cloud.bucket_calls} == {"a+b"}
