"""Runs a job's functions of `foreachBatch` in the job's own process, as on the JVM.

The Connect client would pickle them, and they would then see copies of the job's variables.
"""

from __future__ import annotations

import copy
import functools
import threading
import uuid
from collections.abc import Callable
from typing import Any

from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.session import SparkSession as ConnectSession
from pyspark.sql.connect.streaming.readwriter import DataStreamWriter

from siltstone import _native
from siltstone.spark._batch_rows import batch_rows
from siltstone.spark._session import SparkSession
from siltstone.spark._tracebacks import without_our_frames

# The server takes this in place of a version of Python to mean that it has been sent only a key.
_KEPT_BY_JOB = "kept"

BatchFunction = Callable[[Any, int], object]


class _StreamSession(SparkSession):
    """A stream's copy of a session, over that session's connection. The server opens and ends it."""

    def __init__(self, origin: SparkSession, session_id: str) -> None:
        self._client = copy.copy(origin.client)
        self._session_id = self._client._session_id = session_id
        self._client._server_session_id = None
        self._application = origin._application
        self.origin: SparkSession = _origin_of(origin)

    def stop(self) -> None:
        self.origin.stop()

    def __del__(self) -> None:
        """The client's own would close the connection."""


def _origin_of(session: Any) -> Any:
    return session.origin if isinstance(session, _StreamSession) else session


class BatchFunctions:
    """The functions that one server's streams call."""

    def __init__(self, server: _native.ConnectServer) -> None:
        self._server = server
        self._functions: dict[str, tuple[SparkSession, BatchFunction]] = {}
        self._listener = threading.Thread(target=self._listen, name="foreachBatch", daemon=True)
        self._lock = threading.Lock()

    def keep(self, session: SparkSession, function: BatchFunction) -> str:
        key = str(uuid.uuid4())
        with self._lock:
            if not self._functions:
                self._listener.start()
            self._functions[key] = session, function
        return key

    def close(self) -> None:
        """Once the server has stopped."""
        if self._listener.is_alive():
            self._listener.join()

    def _listen(self) -> None:
        while (call := self._server.next_call()) is not None:
            threading.Thread(target=self._answer, args=(call,), name="foreachBatch", daemon=True).start()
            del call

    def _answer(self, call: _native.BatchCall) -> None:
        try:
            origin, function = self._functions[call.function]
            session = _StreamSession(origin, call.session)
            ConnectSession._active_session.session = session
            function(batch_rows(session, call.rows), call.batch_id)
        except BaseException as error:
            call.finish(without_our_frames(error).encode(errors="backslashreplace").decode())
        else:
            call.finish(None)


def patch() -> None:
    pickling = DataStreamWriter.foreachBatch

    @functools.wraps(pickling)
    def foreachBatch(writer: Any, func: BatchFunction) -> Any:
        if not isinstance(writer._session, SparkSession):
            return pickling(writer, func)
        sent = writer._write_proto.foreach_batch.python_function
        sent.command = writer._session._application.batch_functions.keep(writer._session, func).encode()
        sent.python_ver = _KEPT_BY_JOB
        return writer

    DataStreamWriter.foreachBatch = foreachBatch
    strictly = DataFrame._check_same_session

    def check_same_session(frame: Any, other: Any) -> Any:
        """A batch may be joined with the job's DataFrames."""
        if isinstance(other, DataFrame) and _origin_of(frame._session) is _origin_of(other._session):
            return other
        return strictly(frame, other)

    DataFrame._check_same_session = check_same_session
