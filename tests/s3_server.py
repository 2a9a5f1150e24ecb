"""A real S3 server on loopback, with fixed keys: MinIO if it is installed, and else moto."""

import os
import shutil
import socket
import subprocess
import time

from pyarrow.fs import S3FileSystem


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class S3Server:
    BUCKET, KEY, SECRET = "lake", "test-access-key", "test-secret-value"

    def __init__(self, folder):
        self.port = free_port()
        self.folder, self.endpoint = folder, f"http://127.0.0.1:{self.port}"
        self.environment = {
            "AWS_ACCESS_KEY_ID": self.KEY,
            "AWS_SECRET_ACCESS_KEY": self.SECRET,
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_REGION": "us-east-1",
            "AWS_ALLOW_HTTP": "true",
        }

    def __enter__(self):
        command = ["moto_server", "--host", "127.0.0.1", "--port", str(self.port)]
        if shutil.which("minio"):
            command = ["minio", "server", "--quiet", "--address", f"127.0.0.1:{self.port}", self.folder]
        settings = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CI_CD": "on"}
        settings |= {"MINIO_ROOT_USER": self.KEY, "MINIO_ROOT_PASSWORD": self.SECRET}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, env=os.environ | settings, **quiet)
        try:
            self.make_bucket()
        except BaseException:
            self.__exit__()
            raise
        return self

    def make_bucket(self):
        # The AWS client would otherwise ask the instance-metadata address about itself.
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        keys = {"access_key": self.KEY, "secret_key": self.SECRET, "region": "us-east-1"}
        client = S3FileSystem(endpoint_override=self.endpoint, allow_bucket_creation=True, **keys)
        deadline = time.monotonic() + 120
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
