"""One loopback server that stands for a cloud: its buckets, and whichever token services a test adds."""

import hashlib
import json
import re
import threading
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.etree.ElementTree import XML
from xml.sax.saxutils import escape

import siltstone

ROLE = "arn:aws:iam::123456789012:role/writer"
SMALLEST_PART = 5 << 20


@dataclass
class Call:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))

    @property
    def login(self):
        return self.headers.get("Authorization", "")


def in_seconds(seconds):
    return (datetime.now(timezone.utc) + timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")


def keys(profile, key):
    return f"[{profile}]\naws_access_key_id = {key}\naws_secret_access_key = secret-of-{key}\n"


def key_of(call):
    return call.login.partition("Credential=")[2].split("/")[0]


def temporary(key, seconds=3600):
    names = {"AccessKeyId": key, "SecretAccessKey": f"secret-of-{key}", "Expiration": in_seconds(seconds)}
    return names | {"Token": f"token-of-{key}", "SessionToken": f"token-of-{key}"}


def hand_out_roles(cloud, seconds=3600):
    def assume(call):
        action, given = call.form["Action"], temporary(f"ROLE{len(cloud.service_calls)}", seconds)
        fields = "".join(f"<{name}>{value}</{name}>" for name, value in given.items())
        result = f"<{action}Result><Credentials>{fields}</Credentials></{action}Result>"
        return f"<{action}Response>{result}</{action}Response>"

    cloud.services["/sts"] = assume


def look(session, table="s3://lake/t"):
    """Sends the bucket one listing."""
    assert not siltstone.DeltaTable.isDeltaTable(session, table)


class Cloud(ThreadingHTTPServer):
    """`services` maps the start of a path to a function of the call. It gives a body, or a status and a body.

    Every other call goes to the bucket `lake`, which speaks enough of S3's and Google's XML API for tables.
    `fault(call)` may give that bucket's answer in its place.
    """

    daemon_threads, request_queue_size = True, 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.services, self.service_calls, self.bucket_calls, self.objects = {}, [], [], {}
        self.uploads, self.fault, self.lock = {}, lambda call: None, threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    @property
    def last(self):
        return self.bucket_calls[-1]

    def answer(self, call):
        for start, service in self.services.items():
            if call.path.startswith(start):
                self.service_calls.append(call)
                answer = service(call)
                status, body = answer if isinstance(answer, tuple) else (200, answer)
                return status, (body if isinstance(body, str) else json.dumps(body)).encode(), {}
        self.bucket_calls.append(call)
        return self.fault(call) or self.of_bucket(call)

    def of_bucket(self, call):
        key = call.path.partition("/lake/")[2]
        if "uploads" in call.query or "uploadId" in call.query:
            return self.of_upload(call, key)
        if "comp" in call.query:
            return 200, b"<EnumerationResults><Blobs/></EnumerationResults>", {}
        if "list-type" in call.query:
            return 200, self.listing(call.query).encode(), {}
        if call.method == "POST":
            gone = re.findall("<Key>(.*?)</Key>", call.body.decode())
            self.objects = {key: content for key, content in self.objects.items() if key not in gone}
            entries = "".join(f"<Deleted><Key>{key}</Key></Deleted>" for key in gone)
            return 200, f"<DeleteResult>{entries}</DeleteResult>".encode(), {}
        if call.method == "PUT":
            is_googles = not key_of(call) and "x-ms-version" not in call.headers
            name, value = ("x-goog-if-generation-match", "0") if is_googles else ("If-None-Match", "*")
            if key in self.objects and call.headers[name] == value:
                return 412, b"<Error><Code>PreconditionFailed</Code></Error>", {}
            self.objects[key] = call.body
            return 200, b"", self.facts(key)
        if key not in self.objects:
            return 404, b"", {}
        if call.method == "DELETE":
            del self.objects[key]
            return 204, b"", {}
        content = self.objects[key]
        if "Range" not in call.headers:
            return 200, content, self.facts(key)
        first, last = call.headers["Range"].removeprefix("bytes=").split("-")
        start = int(first) if first else max(len(content) - int(last), 0)
        part = content[start : int(last) + 1 if first and last else None]
        return 206, part, self.facts(key) | {"Content-Range": f"bytes {start}-{start + len(part) - 1}/{len(content)}"}

    def of_upload(self, call, key):
        if "uploads" in call.query:
            self.uploads[upload := f"{key}-{len(self.bucket_calls)}"] = {}
            return 200, f"<Result><UploadId>{escape(upload)}</UploadId></Result>".encode(), {}
        if (parts := self.uploads.get(call.query["uploadId"])) is None:
            return 404, b"<Error><Code>NoSuchUpload</Code></Error>", {}
        if call.method == "PUT":
            parts[call.query["partNumber"], tag := hashlib.md5(call.body).hexdigest()] = call.body
            return 200, b"", {"ETag": f'"{tag}"'}
        del self.uploads[call.query["uploadId"]]
        if call.method == "DELETE":
            return 204, b"", {}
        named = [(it.findtext("PartNumber"), it.findtext("ETag").strip('"')) for it in XML(call.body)]
        if any(len(parts[name]) < SMALLEST_PART for name in named[:-1]):
            return 400, b"<Error><Code>EntityTooSmall</Code></Error>", {}
        self.objects[key] = b"".join(parts[name] for name in named)
        return 200, f"<Result><ETag>{self.facts(key)['ETag']}</ETag></Result>".encode(), {"x-goog-generation": "1"}

    def facts(self, key):
        tag = f'"{hashlib.md5(self.objects[key]).hexdigest()}"'
        return {"ETag": tag, "Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT", "x-goog-generation": "1"}

    def listing(self, query):
        prefix, entries = query.get("prefix", ""), {}
        for key in sorted(self.objects):
            if not key.startswith(prefix) or key <= query.get("start-after", ""):
                continue
            folder, is_below, _ = key.removeprefix(prefix).partition("/")
            if is_below and "delimiter" in query:
                entries[folder] = f"<CommonPrefixes><Prefix>{escape(prefix + folder)}/</Prefix></CommonPrefixes>"
            else:
                facts = f"<Size>{len(self.objects[key])}</Size><ETag>{self.facts(key)['ETag']}</ETag>"
                time = "<LastModified>2026-01-01T00:00:00Z</LastModified>"
                entries[key] = f"<Contents><Key>{escape(key)}</Key>{facts}{time}</Contents>"
        return f"<ListBucketResult>{''.join(sorted(entries.values()))}</ListBucketResult>"


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def serve(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        call = Call(self.command, unquote(url.path), dict(parse_qsl(url.query, True)), self.headers, body)
        with self.server.lock:
            status, body, headers = self.server.answer(call)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve

    def log_message(self, *arguments):
        pass
