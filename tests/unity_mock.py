"""A small Unity Catalog on loopback. scripts/test-unity runs the same tests against the real one."""

import json
import re
import shutil
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from unity_client import API, assume_role

PAGE, MOST_UNPUBLISHED = 2, 10
FEATURES = ["catalogManaged", "v2Checkpoint", "vacuumProtocolCheck", "deletionVectors", "inCommitTimestamp"]
REQUIRED = {
    "delta.checkpoint.writeStatsAsJson": "true",
    "delta.checkpoint.writeStatsAsStruct": "true",
    "delta.checkpointPolicy": "v2",
    "delta.enableDeletionVectors": "true",
    "delta.enableInCommitTimestamps": "true",
}
UPKEEP = ["DATA_REORGANIZATION", "DATA_CLEANUP", "METADATA_CLEANUP"]
SCHEMA = "delta/v1/catalogs/lake/schemas/([^/]+)"
ROUTES = []


class Refusal(Exception):
    """A status, and the reason."""


def route(method, pattern):
    return lambda function: ROUTES.append((method, re.compile(pattern), function)) or function


class MockUnity(ThreadingHTTPServer):
    """It has the one catalog `lake`. `s3_port` is that of the S3 server whose keys it vends."""

    # With the usual five, a crowd of clients waits for the kernel to try their connections again, up to a minute.
    daemon_threads, request_queue_size = True, 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.port, self.options, self.s3_port, self.lock = self.server_port, {}, None, threading.Lock()
        self.root, self.schemas, self.tables, self.staging = None, {}, {}, {}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    def schema(self, name):
        if name not in self.schemas:
            raise Refusal(404, f"Schema not found: {name}")
        return self.schemas[name]

    def table(self, schema, name):
        if (schema, name) not in self.tables:
            raise Refusal(404, f"Table not found: {name}")
        return self.tables[schema, name]

    def ensure_free(self, schema, name):
        self.schema(schema)
        if (schema, name) in self.tables:
            raise Refusal(409, f"Table already exists: {name}")

    @route("POST", "catalogs")
    def create_catalog(self, given):
        self.root = given["storage_root"]

    @route("POST", "schemas")
    def create_schema(self, given):
        if given["name"] in self.schemas:
            raise Refusal(409, "Schema already exists")
        ensure_known_scheme(given.get("storage_root") or self.root)
        self.schemas[given["name"]] = given | {"storage_location": given.get("storage_root")}

    @route("GET", r"schemas/lake\.(.+)")
    def get_schema(self, given, name):
        return self.schema(name)

    @route("DELETE", r"schemas/lake\.(.+)")
    def drop_schema(self, given, name):
        del self.schemas[self.schema(name)["name"]]

    @route("GET", "(schemas|tables)")
    def list_names(self, given, kind):
        if given["catalog_name"] != "lake":
            raise Refusal(404, f"Catalog not found: {given['catalog_name']}")
        names = self.schemas if kind == "schemas" else [it for at, it in self.tables if at == given["schema_name"]]
        page = [name for name in sorted(names) if name > given.get("page_token", "")][:PAGE]
        items = [listed(self.table(given["schema_name"], name)) if kind == "tables" else {} for name in page]
        items = [item | {"name": name} for item, name in zip(items, page, strict=True)]
        return {kind: items, "next_page_token": page[-1] if len(page) == PAGE else None}

    @route("POST", "tables")
    def create_plain_table(self, given):
        ensure_known_scheme(given["storage_location"])
        self.tables[given["schema_name"], given["name"]] = table = given | {"table_id": str(uuid.uuid4())}
        return table

    @route("GET", r"tables/lake\.(.+)\.(.+)")
    def get_plain_table(self, given, schema, name):
        return self.table(schema, name)

    @route("DELETE", r"tables/lake\.(.+)\.(.+)")
    def drop_table(self, given, schema, name):
        metadata = self.table(schema, name).get("metadata", {})
        del self.tables[schema, name]
        if metadata.get("table-type") == "MANAGED" and metadata["location"].startswith("file://"):
            shutil.rmtree(metadata["location"].removeprefix("file://"), ignore_errors=True)

    @route("POST", f"{SCHEMA}/staging-tables")
    def stage(self, given, schema):
        self.ensure_free(schema, given["name"])
        table_id = str(uuid.uuid4())
        self.staging[table_id] = location = f"{self.root}/tables/{table_id}"
        required = {"required-properties": REQUIRED | {"io.unitycatalog.tableId": table_id}}
        return {
            "table-id": table_id,
            "location": location,
            "required-protocol": {"writer-features": FEATURES},
        } | required

    @route("POST", f"{SCHEMA}/tables")
    def create(self, given, schema):
        self.ensure_free(schema, given["name"])
        ensure_known_scheme(given["location"])
        if not given["columns"]["fields"]:
            raise Refusal(400, "A table needs at least one column")
        table_id = given["properties"].get("io.unitycatalog.tableId", str(uuid.uuid4()))
        table = {"metadata": given | {"table-uuid": table_id, "etag": "0"}, "commits": [], "latest-table-version": 0}
        set_protocol(table["metadata"], given["protocol"])
        self.tables[schema, given["name"]] = table
        return table

    @route("GET", f"{SCHEMA}/tables/([^/]+)")
    def load(self, given, schema, name):
        if "metadata" not in self.table(schema, name):
            raise Refusal(400, "Table is not a Delta table")
        return self.table(schema, name) | {"allowed-maintenance-operations": UPKEEP}

    @route("POST", f"{SCHEMA}/tables/([^/]+)/rename")
    def rename(self, given, schema, name):
        self.ensure_free(schema, given["new-name"])
        self.tables[schema, given["new-name"]] = self.table(schema, name)
        del self.tables[schema, name]

    @route("POST", f"{SCHEMA}/tables/([^/]+)")
    def update(self, given, schema, name):
        table = json.loads(json.dumps(self.table(schema, name)))
        if given["requirements"][0]["uuid"] != table["metadata"]["table-uuid"]:
            raise Refusal(409, "assert-table-uuid failed")
        for update in given["updates"]:
            if update["action"] == "set-columns":
                ensure_one_step(table["metadata"], update["columns"]["fields"])
        for update in sorted(given["updates"], key=lambda update: update["action"] == "set-protocol"):
            apply(table, update)
        self.tables[schema, name] = table
        return table

    @route("GET", f"{SCHEMA}/tables/([^/]+)/credentials")
    def table_keys(self, given, schema, name):
        return self.keys(self.table(schema, name)["metadata"]["location"], given["operation"])

    @route("GET", "delta/v1/staging-tables/(.+)/credentials")
    def staging_keys(self, given, table_id):
        return self.keys(self.staging[table_id], "READ_WRITE")

    @route("POST", "temporary-table-credentials")
    def plain_table_keys(self, given):
        (table,) = (table for table in self.tables.values() if table.get("table_id") == given["table_id"])
        return self.path_keys(given | {"url": table["storage_location"]})

    @route("POST", "temporary-path-credentials")
    def path_keys(self, given):
        keys = self.keys(given["url"], given["operation"].removeprefix("PATH_"))["storage-credentials"][0]["config"]
        return {"aws_temp_credentials": {name[3:].replace("-", "_"): value for name, value in keys.items()}}

    def keys(self, location, operation):
        ensure_known_scheme(location)
        bucket, path = location.removeprefix("s3://").split("/", 1)
        actions = ["s3:GetObject"] if operation == "READ" else ["s3:*"]
        in_folder = {"Condition": {"StringLike": {"s3:prefix": [path, f"{path}/*"]}}}
        statements = [
            {"Effect": "Allow", "Action": actions, "Resource": [f"arn:aws:s3:::{bucket}/{path}/*"]},
            {"Effect": "Allow", "Action": ["s3:ListBucket"], "Resource": [f"arn:aws:s3:::{bucket}"], **in_folder},
        ]
        answer = assume_role(self.s3_port, statements).decode()
        tags = {"access-key-id": "AccessKeyId", "secret-access-key": "SecretAccessKey", "session-token": "SessionToken"}
        config = {f"s3.{name}": re.search(f"<{tag}>(.*?)<", answer)[1] for name, tag in tags.items()}
        ends = int(time.time() + 3600) * 1000
        return {"storage-credentials": [{"prefix": location, "config": config, "expiration-time-ms": ends}]}


def ensure_known_scheme(location):
    if (scheme := urlsplit(location).scheme) not in ("file", "s3", "gs", "abfs", "abfss"):
        raise Refusal(400, f"Unsupported URI scheme: {scheme}")


def listed(table):
    if not (delta := table.get("metadata")):
        return table
    return {"data_source_format": "DELTA", "table_type": delta["table-type"], "storage_location": delta["location"]}


def ensure_one_step(metadata, fields):
    """The real server's limits on what one request does to the top-level columns."""
    mode = metadata["properties"].get("delta.columnMapping.mode", "none")
    key = "delta.columnMapping." + ("id" if mode == "id" else "physicalName")
    identity = {field["name"]: field["metadata"].get(key) for field in fields}
    had = {field["name"]: field["metadata"].get(key) for field in metadata["columns"]["fields"]}
    if mode == "none" or not any(had.values()):
        if any(former != name and former in had for name, former in identity.items()):
            raise Refusal(400, "set-columns: renaming a column while enabling column mapping is not supported")
    elif not all(identity.values()):
        raise Refusal(400, "set-columns dropped column mapping metadata")
    elif sum(had.get(name) != it and it in had.values() for name, it in identity.items()) > 1:
        raise Refusal(400, "Only a single top-level column rename is supported per request")


def set_protocol(metadata, protocol):
    properties = {key: value for key, value in metadata["properties"].items() if not key.startswith("delta.feature.")}
    if metadata["table-type"] == "MANAGED" and not (
        properties.items() >= REQUIRED.items() and set(protocol["writer-features"]) >= set(FEATURES)
    ):
        raise Refusal(400, "MANAGED table required property or feature is missing")
    metadata["properties"] = properties | {f"delta.feature.{name}": "supported" for name in protocol["writer-features"]}


def apply(table, update):
    metadata, commits = table["metadata"], table["commits"]
    match update["action"]:
        case "add-commit":
            if update["commit"]["version"] != table["latest-table-version"] + 1:
                raise Refusal(409, "Commit version already accepted")
            if len(commits) == MOST_UNPUBLISHED:
                raise Refusal(429, "Max number of commits per table reached")
            commits.insert(0, update["commit"])
            table["latest-table-version"] += 1
        case "set-latest-backfilled-version":
            table["commits"] = [commit for commit in commits if commit["version"] > update["latest-published-version"]]
        case "set-protocol":
            set_protocol(metadata, update["protocol"])
        case "set-properties":
            metadata["properties"] |= update["updates"]
        case "remove-properties":
            for key in update["removals"]:
                metadata["properties"].pop(key, None)
        case _:
            metadata |= update


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def answer(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        given = dict(parse_qsl(url.query)) | json.loads(body or "{}")
        with self.server.lock:
            try:
                status, answer = 200, self.routed(url.path.removeprefix(API), given) or {}
            except Refusal as refusal:
                status, answer = refusal.args[0], {"error": {"message": refusal.args[1]}}
            text = json.dumps(answer).encode()
        self.send_response_only(status)
        self.send_header("Content-Length", len(text))
        self.end_headers()
        self.wfile.write(text)

    def routed(self, path, given):
        for method, pattern, function in ROUTES:
            if method == self.command and (found := pattern.fullmatch(path)):
                return function(self.server, given, *map(unquote, found.groups()))
        raise Refusal(404, "Not found")

    do_GET = do_POST = do_DELETE = answer
