"""A scheduler and its executors, as real processes on loopback."""

import os
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

from store_servers import free_port


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.01)
    return found


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def tapped(port):
    """A relay to a loopback port. Yields its address, and all that clients have sent through it."""
    sent = bytearray()

    def pump(source, sink, kept):
        with suppress(OSError):
            while chunk := source.recv(65536):
                kept += chunk
                sink.sendall(chunk)
            sink.shutdown(socket.SHUT_WR)

    def serve():
        with suppress(OSError):
            while True:
                client, server = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for ends in [(client, server, sent), (server, client, bytearray())]:
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}", sent


class Process:
    """`siltstone-cluster` with its log in a file. It inherits no cloud credentials."""

    def __init__(self, log, arguments, environment=None):
        self.log_file = log
        inherited = {name: os.environ[name] for name in ("PATH", "TMPDIR") if name in os.environ}
        logging = {"RUST_LOG": "error,siltstone=debug,ballista_executor::executor_server=info"}
        with log.open("w") as output:
            self.process = subprocess.Popen(
                ["siltstone-cluster", *map(str, arguments)],
                env=inherited | logging | (environment or {}),
                cwd=log.parent,
                stdout=output,
                stderr=output,
            )

    def log(self):
        return self.log_file.read_text()

    def wait_until(self, condition):
        wait_for(lambda: condition() or self.process.poll() is not None, f"{self.log_file} to start")
        assert self.process.poll() is None, self.log()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Cluster:
    """`environment` and `arguments` are the executors' alone, and `token` is everyone's."""

    def __init__(self, folder, executors=2, environment=None, timeout=30, token="", arguments=()):
        shared = {"SILTSTONE_CLUSTER_TOKEN": token}
        self.folder, self.port, self.executors = folder, free_port(), []
        self.environment, self.arguments = shared | (environment or {}), arguments
        self.address, self.wanted = f"127.0.0.1:{self.port}", executors
        arguments = ["scheduler", "--port", self.port, "--executor-timeout", timeout]
        self.scheduler = Process(folder / "scheduler.log", arguments, shared)

    def __enter__(self):
        try:
            self.scheduler.wait_until(lambda: is_listening(self.port))
            for _ in range(self.wanted):
                self.add_executor()
        except BaseException:
            self.__exit__()
            raise
        return self

    def add_executor(self):
        name = f"executor-{len(self.executors)}"
        port = free_port()
        ports = ["--port", port, "--task-port", free_port()]
        arguments = ["executor", "--scheduler", self.address, *ports, "--tasks", 1, "--work-dir", self.folder / name]
        executor = Process(self.folder / f"{name}.log", [*arguments, *self.arguments], self.environment)
        executor.port = port
        self.executors.append(executor)
        executor.wait_until(lambda: "registration succeed" in executor.log())

    def __exit__(self, *error):
        for process in [*self.executors, self.scheduler]:
            process.kill()
