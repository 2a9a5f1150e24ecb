"""The frames between a server and its worker: a tag byte, a little-endian u64 length, and the payload."""

import os
import select
import struct
import sys
import threading
from collections.abc import Iterator
from enum import Enum

_HEADER = struct.Struct("<cQ")


class Tag(bytes, Enum):
    # From the server: a task's description as JSON, then its pickled function, or nothing for the previous one.
    TASK = b"T"
    FUNCTION = b"P"
    # The worker asks for input, and gets a batch or the end. It sends batches of output whenever it has them.
    NEXT = b"N"
    BATCH = b"B"
    END = b"E"
    # From the worker, to end the task.
    DONE = b"D"
    FAILED = b"X"


class Channel:
    """Takes over standard input and output. The user's code reads nothing, and prints to standard error."""

    def __init__(self) -> None:
        self._reader, self._writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        threading.Thread(target=self._exit_when_closed, daemon=True).start()

    def _exit_when_closed(self) -> None:
        """The main thread may be deep in the user's function, and not read for hours."""
        watched = select.poll()
        watched.register(self._reader, select.POLLHUP)
        watched.poll()
        os._exit(0)

    def receive(self, *expected: Tag) -> tuple[Tag, bytes]:
        tag, length = _HEADER.unpack(self._read(_HEADER.size))
        if tag not in expected:
            sys.exit(f"the server sent the frame {tag!r} out of turn")
        return Tag(tag), self._read(length)

    def _read(self, length: int) -> bytes:
        data = self._reader.read(length)
        if len(data) < length:
            os._exit(0)
        return data

    def send(self, tag: Tag, payload: bytes | memoryview = b"") -> None:
        try:
            self._writer.write(_HEADER.pack(tag.value, len(payload)))
            self._writer.write(payload)
            self._writer.flush()
        except BrokenPipeError:
            os._exit(0)

    def inputs(self) -> Iterator[bytes]:
        """The task's input batches, each asked for when it is needed."""
        while True:
            self.send(Tag.NEXT)
            tag, payload = self.receive(Tag.BATCH, Tag.END)
            if tag is Tag.END:
                return
            yield payload
