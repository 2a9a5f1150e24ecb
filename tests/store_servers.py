"""Real object stores on loopback, with fixed keys."""

import base64
import os
import shutil
import socket
import subprocess
import time

from pyarrow import fs


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class StoreServer:
    """A process with one empty bucket. `environment` has the variables that lead Siltstone to it."""

    BUCKET = "lake"

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"

    @property
    def options(self):
        return {name.lower(): value for name, value in self.environment.items()}

    def __enter__(self):
        command, settings = self.command()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, env=os.environ | settings, **quiet)
        try:
            self.make_bucket()
        except BaseException:
            self.__exit__()
            raise
        return self

    def make_bucket(self):
        client, deadline = self.client(), time.monotonic() + 120
        while True:
            try:
                return client.create_dir(self.BUCKET)
            except OSError:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise
                time.sleep(0.2)

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()


class S3Server(StoreServer):
    """MinIO if it is installed, and else moto."""

    ROOT, KEY, SECRET = "s3://lake", "test-access-key", "test-secret-value"
    SECRET_OPTION = "aws_secret_access_key"
    # MinIO takes requests for any region until it is given one.
    REGION = None

    @property
    def environment(self):
        return {
            "AWS_ACCESS_KEY_ID": self.KEY,
            "AWS_SECRET_ACCESS_KEY": self.SECRET,
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_REGION": "us-east-1",
            "AWS_ALLOW_HTTP": "true",
        }

    def command(self):
        if not shutil.which("minio"):
            return ["moto_server", "--host", "127.0.0.1", "--port", str(self.port)], {}
        settings = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CI_CD": "on"}
        settings |= {"MINIO_ROOT_USER": self.KEY, "MINIO_ROOT_PASSWORD": self.SECRET}
        settings |= {"MINIO_SITE_REGION": self.REGION} if self.REGION else {}
        return ["minio", "server", "--quiet", "--address", f"127.0.0.1:{self.port}", self.folder], settings

    def client(self):
        # The AWS client would otherwise ask the instance-metadata address about itself.
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        keys = {"access_key": self.KEY, "secret_key": self.SECRET, "region": self.REGION or "us-east-1"}
        return fs.S3FileSystem(endpoint_override=self.endpoint, allow_bucket_creation=True, **keys)


class AzureServer(StoreServer):
    """Azurite, Microsoft's emulator. scripts/test-azure installs it."""

    ROOT, KEY = "abfss://lake@tests.dfs.core.windows.net", base64.b64encode(b"test-account-key").decode()
    SECRET_OPTION = "azure_storage_account_key"
    PROGRAM = shutil.which("azurite-blob")

    @property
    def environment(self):
        return {
            "AZURE_STORAGE_ACCOUNT_NAME": "tests",
            "AZURE_STORAGE_ACCOUNT_KEY": self.KEY,
            "AZURE_STORAGE_ENDPOINT": f"{self.endpoint}/tests",
            "AZURE_ALLOW_HTTP": "true",
        }

    def command(self):
        options = ["--silent", "--disableTelemetry", "--inMemoryPersistence", "--skipApiVersionCheck"]
        address = ["--blobHost", "127.0.0.1", "--blobPort", str(self.port)]
        return [self.PROGRAM, *options, *address], {"AZURITE_ACCOUNTS": f"tests:{self.KEY}"}

    def client(self):
        address = f"127.0.0.1:{self.port}"
        places = {"blob_storage_authority": address, "dfs_storage_authority": address}
        schemes = {"blob_storage_scheme": "http", "dfs_storage_scheme": "http"}
        return fs.AzureFileSystem("tests", account_key=self.KEY, **places, **schemes)


BUCKETS = ["s3", "azure"] if AzureServer.PROGRAM else ["s3"]
