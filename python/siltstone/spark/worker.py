"""The process in which a server runs Python UDFs, one task after another: `python -m siltstone.spark.worker`."""

import importlib
import json
import os
import pickle
import signal
import sys
from collections.abc import Callable
from typing import Any

from siltstone.spark._launch import DRIVER_PATH_VARIABLE, import_client
from siltstone.spark._tracebacks import without_our_frames
from siltstone.spark.udf.channel import Channel, Tag


class Functions:
    """Unpickles a task's function, and keeps it for the next task that has the same."""

    def __init__(self) -> None:
        self._command = b""
        self._function: Callable[..., Any] | None = None
        self._path: list[str] = []

    def expect(self, command: bytes, path: list[str]) -> None:
        if command:
            self._command, self._function = command, None
        if path != self._path:
            self._forget([entry for entry in self._path if entry not in path])
            sys.path[:] = path + [entry for entry in sys.path if entry not in self._path]
            self._path, self._function = path, None

    def load(self) -> Callable[..., Any]:
        if self._function is None:
            importlib.invalidate_caches()
            loaded = pickle.loads(self._command)
            # A UDF comes with its type.
            self._function = loaded[0] if isinstance(loaded, tuple) else loaded
        return self._function

    @staticmethod
    def _forget(entries: list[str]) -> None:
        """Another session may bring other modules of the same names."""
        folders = tuple(os.path.join(entry, "") for entry in entries)
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(folders):
                del sys.modules[name]


def ensure_same_python(client: str) -> None:
    ours = f"{sys.version_info.major}.{sys.version_info.minor}"
    if client != ours:
        raise RuntimeError(
            f"[PYTHON_VERSION_MISMATCH] the function comes from Python {client}, and the server runs UDFs in "
            f"Python {ours} ({sys.executable})\nhelp: start the server with a Python {client} that has PySpark"
        )


def run_task(description: dict[str, Any], functions: Functions, channel: Channel) -> None:
    ensure_same_python(description["pythonVersion"])
    # Imported here, so that a Python without them is the task's failure, which the user gets to see.
    try:
        if "batch" in description:
            import_client()
        from siltstone.spark.udf import kinds, task
    except ImportError as error:
        raise ImportError(
            f"the server runs UDFs in {sys.executable}, which lacks a package: {error}\n"
            "help: pip install 'pyspark[connect]' there"
        ) from None

    if "batch" in description:
        return run_batch(description["batch"], functions)
    current = task.Task(description, functions.load())
    for batch in kinds.evaluate(current, map(task.decode, channel.inputs())):
        channel.send(Tag.BATCH, task.encode(batch))


def run_batch(batch: dict[str, Any], functions: Functions) -> None:
    """One call of a function of `foreachBatch`."""
    from siltstone.spark._batch_rows import batch_rows, joined_session

    session = joined_session(**batch["client"])
    functions.load()(batch_rows(session, batch["rows"]), batch["id"])


def main() -> None:
    # Ctrl-C reaches the whole process group, and it is the server that decides what ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    channel = Channel()
    driver_path = json.loads(os.environ.get(DRIVER_PATH_VARIABLE, "[]"))
    sys.path[:] = dict.fromkeys([*driver_path, *sys.path])
    functions = Functions()
    while True:
        description = json.loads(channel.receive(Tag.TASK)[1])
        functions.expect(channel.receive(Tag.FUNCTION)[1], description["path"])
        try:
            run_task(description, functions, channel)
        except BaseException as error:
            channel.send(Tag.FAILED, without_our_frames(error).encode(errors="backslashreplace"))
        else:
            channel.send(Tag.DONE)


if __name__ == "__main__":
    main()
