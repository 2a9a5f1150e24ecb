"""Talks to a Unity Catalog on loopback without Siltstone, and stands before it to bring in faults."""

import hashlib
import hmac
import http.client
import json
import time
from urllib.parse import quote, urlencode

import siltstone
from faults import Proxy, Request
from store_servers import S3Server

API = "/api/2.1/unity-catalog/"
UNITY = "io.unitycatalog.spark.UCSingleCatalog"


def call(port, method, path, body=None):
    """The status, and the answer if it is JSON."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(method, API + path, body and json.dumps(body), {"Content-Type": "application/json"})
        answer = connection.getresponse()
        text = answer.read()
        return answer.status, json.loads(text) if text.startswith(b"{") else None
    finally:
        connection.close()


def assume_role(port, statements):
    """The XML in which the S3 server on this port gives temporary keys that may do no more than the statements say."""
    form = {"Action": "AssumeRole", "Version": "2011-06-15", "DurationSeconds": 3600, "RoleSessionName": "unity"}
    form["RoleArn"] = "arn:aws:iam::000000000000:role/unity"
    body = urlencode(form | {"Policy": json.dumps({"Version": "2012-10-17", "Statement": statements})}).encode()
    now, host = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), f"127.0.0.1:{port}"
    scope = f"{now[:8]}/us-east-1/sts/aws4_request"
    request = f"POST\n/\n\nhost:{host}\nx-amz-date:{now}\n\nhost;x-amz-date\n{hashlib.sha256(body).hexdigest()}"
    signature = f"AWS4{S3Server.SECRET}".encode()
    for part in [
        *scope.split("/"),
        f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{hashlib.sha256(request.encode()).hexdigest()}",
    ]:
        signature = hmac.digest(signature, part.encode(), "sha256")
    signed = f"Credential={S3Server.KEY}/{scope}, SignedHeaders=host;x-amz-date, Signature={signature.hex()}"
    headers = {"Host": host, "X-Amz-Date": now, "Authorization": f"AWS4-HMAC-SHA256 {signed}"}
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    status, answer, _ = Request("POST", "/", headers, body, port).forward()
    assert status == 200, answer
    return answer


class HangUp(Exception):
    """Raised by a fault, it closes the connection without an answer."""


class Lake(Proxy):
    """The catalog `lake`, empty but for the database `default`, behind a proxy that takes a `fault`."""

    TOKEN = "the-catalog-token"

    def __init__(self, server, root):
        super().__init__(server)
        self.root, self.uri = root, f"http://127.0.0.1:{self.server_port}"
        prefix = "spark.sql.catalog.lake"
        self.conf = {prefix: UNITY, f"{prefix}.uri": self.uri, f"{prefix}.token": self.TOKEN}
        call(server.port, "DELETE", "catalogs/lake?force=true")
        self.call("POST", "catalogs", {"name": "lake", "storage_root": root})
        self.call("POST", "schemas", {"name": "default", "catalog_name": "lake"})

    def handle_error(self, request, client_address):
        """A hang-up is a test's doing, and so is a client that has stopped waiting."""

    @property
    def arguments(self):
        return [part for key, value in self.conf.items() for part in ("--conf", f"{key}={value}")]

    def session(self, conf=None):
        """Its current catalog is `lake`."""
        return siltstone.Session(conf=self.conf | {"spark.sql.defaultCatalog": "lake"} | (conf or {}))

    def call(self, method, path, body=None):
        status, answer = call(self.store.port, method, path, body)
        assert status < 300, answer
        return answer

    def load(self, name, database="default"):
        """What the catalog has of a Delta table."""
        return self.call("GET", f"delta/v1/catalogs/lake/schemas/{quote(database)}/tables/{quote(name)}")

    def folder(self, name, database="default"):
        return self.load(name, database)["metadata"]["location"].removeprefix("file://")

    def columns(self, name):
        return [(field["name"], field["type"]) for field in self.load(name)["metadata"]["columns"]["fields"]]


def asks(request, action):
    """Whether the request updates a table with this action, such as `add-commit`."""
    return f'"action":"{action}"'.encode() in request.body


def failure(status, message="the test says so"):
    return status, json.dumps({"error": {"message": message, "type": "Exception", "code": status}}).encode()
