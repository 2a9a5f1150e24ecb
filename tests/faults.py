"""Faults on the way to storage: a library that is preloaded for the disk, and a proxy in front of a bucket."""

import http.client
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

needs_preload = pytest.mark.skipif(
    not shutil.which("cc") or sys.platform != "linux", reason="needs a C compiler and LD_PRELOAD"
)
DENIED = (403, b"<Error><Code>AccessDenied</Code></Error>")


def compile_preload(name, folder):
    """The path for LD_PRELOAD of one of the C files beside this one."""
    library = Path(folder, f"{name}.so").resolve()
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name(f"{name}.c")], check=True)
    return str(library)


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes
    port: int

    def forward(self):
        """The store's own status, body and headers."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        try:
            connection.request(self.method, self.path, self.body, self.headers)
            answer = connection.getresponse()
            return answer.status, answer.read(), answer.getheaders()
        finally:
            connection.close()


class Proxy(ThreadingHTTPServer):
    """Stands on loopback before an S3 server. `fault(request)` may give a status and a body in place of the store's."""

    daemon_threads, request_queue_size = True, 128

    def __init__(self, store):
        super().__init__(("127.0.0.1", 0), Relay)
        self.store, self.fault, self.requests = store, None, []
        self.options = store.options | {"aws_endpoint_url": f"http://127.0.0.1:{self.server_port}"}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)


class Relay(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, dict(self.headers), body, self.server.store.port)
        self.server.requests.append(request)
        fault = self.server.fault
        status, body, *headers = (fault and fault(request)) or request.forward()
        headers = {name.lower(): value for name, value in (headers[0] if headers else [])}
        headers.pop("transfer-encoding", None)
        if self.command != "HEAD" or "content-length" not in headers:
            headers["content-length"] = len(body)
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay
