"""with_servers.py CLASSPATH_FILE COMMAND...: runs the command beside a Unity Catalog server and MinIO."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import parse_qs

from faults import Proxy
from store_servers import S3Server
from unity_client import assume_role, call

PORT = 8080
DATABASE = """
hibernate.connection.driver_class=org.h2.Driver
hibernate.connection.url=jdbc:h2:mem:unity;DB_CLOSE_DELAY=-1
hibernate.hbm2ddl.auto=update
"""


def without_kms(request):
    """MinIO's STS refuses the part of the server's policy that is about KMS, so it is asked again without that."""
    policy = json.loads(parse_qs(request.body.decode())["Policy"][0])
    statements = [statement for statement in policy["Statement"] if "kms:" not in json.dumps(statement)]
    return 200, assume_role(request.port, statements)


def start_unity(folder, classpath, s3, sts):
    """It gets the keys that it vends from MinIO's STS, each confined to one table's folder."""
    settings = {
        "server.env": "dev",
        "server.authorization": "disable",
        "server.external-local-roots": Path(tempfile.gettempdir()).resolve().as_uri(),
        "s3.bucketPath.0": s3.ROOT,
        "s3.region.0": "us-east-1",
        "s3.awsRoleArn.0": "arn:aws:iam::000000000000:role/unity",
        "s3.accessKey.0": s3.KEY,
        "s3.secretKey.0": s3.SECRET,
    }
    (conf := folder / "etc/conf").mkdir(parents=True)
    (conf / "server.properties").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    (conf / "hibernate.properties").write_text(DATABASE)
    java = ["java", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classpath]
    command = [*java, "io.unitycatalog.server.UnityCatalogServer", "--port", str(PORT)]
    environment = os.environ | s3.environment | {"AWS_EC2_METADATA_DISABLED": "true"}
    environment["AWS_ENDPOINT_URL_STS"] = f"http://127.0.0.1:{sts.server_port}"
    with open(folder / "log", "w") as log:
        return subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)


def await_answer(server, log):
    deadline = time.monotonic() + 300
    while server.poll() is None and time.monotonic() < deadline:
        try:
            if call(PORT, "GET", "catalogs")[0] == 200:
                return
        except OSError:
            pass
        time.sleep(0.5)
    sys.exit(f"the Unity Catalog server did not start:\n{log.read_text()}")


def main(classpath_file, *command):
    if any(name != "lo" for _, name in socket.if_nameindex()):
        sys.exit("the server listens on every interface: run this under `unshare --net`, as scripts/test-unity does")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with tempfile.TemporaryDirectory() as scratch, S3Server(Path(scratch, "s3")) as s3, Proxy(s3) as sts:
        sts.fault = without_kms
        server = start_unity(Path(scratch), Path(classpath_file).read_text(), s3, sts)
        try:
            await_answer(server, Path(scratch, "log"))
            return subprocess.call(command, env=os.environ | {"UNITY_PORT": str(PORT), "UNITY_S3_PORT": str(s3.port)})
        finally:
            server.kill()
            server.wait()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
