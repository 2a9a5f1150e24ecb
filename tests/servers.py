"""`siltstone serve` as a process that a test starts and ends."""

import shutil
import subprocess

from support import PROGRAM


class Server:
    """Serves a warehouse in `folder`, on a free port. `arguments` go to the command, and `options` to Popen."""

    def __init__(self, folder, *arguments, **options):
        self.warehouse = folder / "warehouse"
        self.warehouse.mkdir(exist_ok=True)
        self.log = folder / "server.log"
        self.log_offset = 0
        command = [*PROGRAM, "serve", "--port", "0", "--warehouse", self.warehouse, *map(str, arguments)]
        with self.log.open("wb") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": log}
            self.process = subprocess.Popen(command, cwd=folder, text=True, **streams, **options)
        self.address = self.process.stdout.readline().strip()
        if not self.address.startswith("sc://"):
            self.stop()
            raise AssertionError(f"the server printed no address: {self.address}\n{self.new_errors()}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def connect(self):
        """A new session. Stop it before the server."""
        from pyspark.sql import SparkSession
        from pyspark.sql.connect.client.retries import DefaultPolicy

        session = SparkSession.builder.remote(self.address).create()
        # By default the client waits ten minutes for a server that has died.
        session.client.set_retry_policies([DefaultPolicy(max_retries=2)])
        return session

    def empty_warehouse(self):
        shutil.rmtree(self.warehouse)
        self.warehouse.mkdir()

    def new_errors(self):
        """What the server has written to standard error since the last call."""
        with self.log.open("rb") as log:
            log.seek(self.log_offset)
            written = log.read()
        self.log_offset += len(written)
        return written.decode(errors="replace")

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(60)
        finally:
            self.process.kill()
            self.process.stdout.close()
