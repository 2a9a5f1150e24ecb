"""The `fs.s3a.*` settings that jobs carry, however they are given."""

import uuid
from pathlib import Path

import pytest

import siltstone
from cloud_mock import ROLE, hand_out_roles, key_of, keys, look
from servers import Server
from support import refused, rows

pytestmark = pytest.mark.filterwarnings("error::siltstone.SiltstoneWarning")


@pytest.fixture(autouse=True)
def _no_way_out(cloud, variables):
    """A request that missed the settings' endpoint would go to this proxy, and not to AWS."""
    variables(HTTPS_PROXY=cloud.url, no_grpc_proxy="localhost,127.0.0.1")


def s3a(settings):
    return {f"spark.hadoop.fs.s3a.{key}": value for key, value in settings.items()}


def reaching(store):
    login = {"access.key": store.KEY, "secret.key": store.SECRET, "path.style.access": "true"}
    return s3a(login | {"endpoint": store.endpoint.removeprefix("http://"), "connection.ssl.enabled": "false"})


@pytest.fixture
def job(cloud):
    return lambda more: siltstone.Session(
        conf=s3a({"endpoint": cloud.url, "access.key": "JOB", "secret.key": "0pen-sesame"} | more)
    )


def test_they_win_over_the_machine_and_a_buckets_own_over_them(cloud, job, variables):
    variables(AWS_ACCESS_KEY_ID="MACHINE", AWS_SECRET_ACCESS_KEY="secret", AWS_SESSION_TOKEN="of-the-machine")
    session = job({"bucket.pond.access.key": "POND", "bucket.pond.endpoint.region": "eu-west-1"})
    look(session, "s3a://lake/t")
    assert key_of(cloud.last) == "JOB" and "x-amz-security-token" not in cloud.last.headers
    look(session, "s3a://pond/t")
    assert key_of(cloud.last) == "POND" and "/eu-west-1/" in cloud.last.login
    session.sql("SET fs.s3a.access.key = LATER")
    look(session, "s3a://lake/t")
    assert key_of(cloud.last) == "LATER"


@pytest.mark.parametrize(
    ("provider", "key"),
    [
        ("org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider", "JOB"),
        ("org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider", ""),
        ("com.amazonaws.auth.EnvironmentVariableCredentialsProvider", "MACHINE"),
        ("com.amazonaws.auth.profile.ProfileCredentialsProvider", "PROFILE"),
        ("org.apache.hadoop.fs.s3a.auth.AssumedRoleCredentialProvider", "ROLE1"),
    ],
)
def test_the_provider_chooses_the_login(provider, key, cloud, job, variables, write):
    variables(AWS_ACCESS_KEY_ID="MACHINE", AWS_SECRET_ACCESS_KEY="secret")
    write(".aws/credentials", keys("default", "PROFILE"))
    hand_out_roles(cloud)
    look(job({"aws.credentials.provider": provider, "assumed.role.arn": ROLE}))
    assert key_of(cloud.last) == key
    assert [key_of(call) for call in cloud.service_calls] == ["JOB"] * (key == "ROLE1")


@pytest.mark.parametrize(("given", "missing"), [("access.key", "secret.key"), ("bucket.lake.secret.key", "access.key")])
@pytest.mark.parametrize("provider", ["", "SimpleAWSCredentialsProvider,EnvironmentVariableCredentialsProvider"])
def test_half_a_pair_of_keys_is_refused(given, missing, provider, cloud, variables):
    variables(AWS_ACCESS_KEY_ID="MACHINE", AWS_SECRET_ACCESS_KEY="secret")
    session = siltstone.Session(conf=s3a({"endpoint": cloud.url, given: "JOB", "aws.credentials.provider": provider}))
    with refused("SILTSTONE_STORAGE_OPTIONS", f"needs the setting fs.s3a.{missing}"):
        session.read.load("s3a://lake/t")
    assert not cloud.bucket_calls


def test_files_are_encrypted_as_asked(cloud, job):
    session = job({"server-side-encryption-algorithm": "SSE-KMS", "server-side-encryption.key": "alias/lake"})
    session.range(1).write.save("s3a://lake/t")
    puts = [call.headers for call in cloud.bucket_calls if call.method == "PUT"]
    assert {put["x-amz-server-side-encryption-aws-kms-key-id"] for put in puts} == {"alias/lake"}


@pytest.mark.parametrize(
    ("key", "value"), [("encryption.algorithm", "CSE-KMS"), ("aws.credentials.provider", "com.firm.Vault")]
)
def test_what_cannot_be_followed_is_refused(key, value, cloud, job):
    with refused("SILTSTONE_UNSUPPORTED", f"fs.s3a.{key}"):
        look(job({key: value}))
    assert cloud.bucket_calls == []


def test_an_endpoint_is_no_option_of_a_write(cloud, job):
    with refused("SILTSTONE_MISPLACED_OPTION", "fs.s3a.endpoint"):
        job({}).range(1).write.option("fs.s3a.endpoint", f"{cloud.url}/other").save("s3a://lake/t")


@pytest.mark.parametrize(
    "start",
    [
        "spark = SparkSession.builder.config(map=settings).getOrCreate()",
        "spark = SparkSession.builder.getOrCreate()\nfor pair in settings.items(): spark.conf.set(*pair)",
        "spark = SparkSession.builder.getOrCreate()\nhadoop = spark.sparkContext._jsc.hadoopConfiguration()\n"
        "for key, value in settings.items(): hadoop.set(key.removeprefix('spark.hadoop.'), value)",
    ],
    ids=["builder", "conf.set", "hadoopConfiguration"],
)
def test_a_submitted_job_reaches_its_warehouse(start, s3, cli):
    warehouse = f"s3a://lake/{uuid.uuid4()}"
    lines = ["from pyspark.sql import SparkSession", f"settings = {reaching(s3)}", start]
    Path("job.py").write_text("\n".join([*lines, "spark.range(2).write.format('delta').saveAsTable('t')"]))
    assert "no effect" not in cli("submit", "--warehouse", warehouse, "job.py").stderr
    assert rows(siltstone.Session(warehouse, reaching(s3)).table("t")) == [(0,), (1,)]


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_one_clients_login_is_not_anothers(s3, tmp_path):
    table = f"s3a://lake/{uuid.uuid4()}"
    with Server(tmp_path) as server:
        owner, other = server.connect(), server.connect()
        for key, value in reaching(s3).items():
            owner.conf.set(key, value)
        owner.range(2).write.format("delta").save(table)
        assert owner.read.format("delta").load(table).count() == 2
        other.conf.set("fs.s3a.endpoint", s3.endpoint)
        with pytest.raises(Exception, match="no credentials"):
            other.read.format("delta").load(table).count()
        owner.stop()
        other.stop()
