"""Spark applications in this process: each is one embedded server and the sessions on it."""

from __future__ import annotations

import atexit
import json
import os
import sys
import threading
import time
import warnings
from collections.abc import Mapping
from weakref import WeakSet

from pyspark.sql.connect.session import SparkSession as ConnectSession

from siltstone import _native
from siltstone.errors import SiltstoneWarning
from siltstone.spark._context import SparkContext
from siltstone.spark._foreach_batch import BatchFunctions
from siltstone.spark._launch import DRIVER_PATH_VARIABLE, Launch
from siltstone.spark._session import SparkSession

WAREHOUSE = "spark.sql.warehouse.dir"
# These choose where Spark runs, which is already decided.
_PLACEMENT = ("spark.remote", "spark.api.mode")
_DEFAULTS = {
    "spark.master": "local[*]",
    # The client cannot vanish before the server does, and a notebook may be idle for days.
    "spark.connect.session.manager.defaultSessionTimeout": "100000h",
}

_lock = threading.RLock()
_launch = Launch()
_running: list[Application] = []
_refused_in_stopped = 0


class Application:
    def __init__(self, launch: Launch, options: Mapping[str, str]) -> None:
        """`options` are the first builder's. As in Spark, they win over the launcher's, and every session has them."""
        self.settings = {**_DEFAULTS, **launch.conf, **options}
        self.warehouse = self.settings.get(WAREHOUSE) or launch.warehouse
        if launch.warehouse not in (None, self.warehouse):
            _warn(f"the warehouse is {self.warehouse}, not {launch.warehouse}, because {WAREHOUSE} is set")
        self.started_at = time.time()
        self.py_files = list(launch.py_files)
        self.context = SparkContext._of(self)
        self._options = options
        self._sessions: WeakSet[SparkSession] = WeakSet()

        os.environ[DRIVER_PATH_VARIABLE] = json.dumps([os.path.abspath(entry) for entry in sys.path])
        conf = [(key, value) for key, value in _for_engine(_DEFAULTS | launch.conf).items() if key not in options]
        self._server = _native.ConnectServer(self.warehouse, conf, launch.cluster, launch.dry_run, sys.executable)
        self.batch_functions = BatchFunctions(self._server)
        try:
            self.first_session = self.new_session()
        except BaseException:
            self.stop()
            raise

    def new_session(self) -> SparkSession:
        session = SparkSession(self._server.address)
        session._application = self
        self._sessions.add(session)
        # At exit the client would call a server that has stopped, and wait minutes for it.
        if on_exit := getattr(session.client, "_on_exit", None):
            atexit.unregister(on_exit)
        self.configure(session, self._options)
        if self.py_files:
            session.addArtifacts(*self.py_files, pyfile=True)
        return session

    def configure(self, session: SparkSession, options: Mapping[str, str]) -> None:
        """Applies a builder's options. The client's own way would drop the ones that the engine refuses."""
        if options.get(WAREHOUSE, self.warehouse) != self.warehouse:
            _warn(f"{WAREHOUSE} has no effect, because the session has already started")
        if settings := _for_engine(options):
            session.conf._set_all(settings, silent=False)

    def set_everywhere(self, key: str, value: str) -> None:
        """In the open sessions, and in those to come."""
        for session in self._open_sessions():
            session.conf.set(key, value)
        self._options = {**self._options, key: value}
        self.settings[key] = value

    def add_py_file(self, path: str) -> None:
        if path not in self.py_files:
            for session in self._open_sessions():
                session.addArtifacts(path, pyfile=True)
            self.py_files.append(path)

    def stop(self) -> None:
        global _refused_in_stopped
        with _lock:
            if self in _running:
                _running.remove(self)
                _refused_in_stopped += self._server.refused_plans
        for session in self._open_sessions():
            # The server's end releases them all.
            session.release_session_on_close = False
            ConnectSession.stop(session)
        self._server.stop()
        self.batch_functions.close()

    def _open_sessions(self) -> list[SparkSession]:
        return [session for session in self._sessions if not session.is_stopped]


def launch_with(launch: Launch) -> None:
    """Says how applications start from now on."""
    global _launch
    _launch = launch


def is_dry_run() -> bool:
    return _launch.dry_run


def refused_plans() -> int:
    """How many writes of this dry run would have been refused."""
    with _lock:
        return _refused_in_stopped + sum(application._server.refused_plans for application in _running)


def start(options: Mapping[str, str]) -> Application:
    """Starts an application, whose first session becomes the one that PySpark finds."""
    with _lock:
        application = Application(_launch, options)
        _running.append(application)
        ConnectSession._default_session = ConnectSession._active_session.session = application.first_session
        return application


def get_or_create(options: Mapping[str, str]) -> SparkSession:
    with _lock:
        if not _running:
            return start(options).first_session
        active = ConnectSession.getActiveSession()
        session = active if isinstance(active, SparkSession) else _running[-1].first_session
        ConnectSession._set_default_and_active_session(session)
        session._application.configure(session, options)
        return session


def create(options: Mapping[str, str]) -> SparkSession:
    with _lock:
        if not _running:
            return start(options).first_session
        session = _running[-1].new_session()
        _running[-1].configure(session, options)
        return session


@atexit.register
def stop_all() -> None:
    for application in list(_running):
        application.stop()


def _for_engine(settings: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in settings.items() if key != WAREHOUSE and key not in _PLACEMENT}


def _warn(message: str) -> None:
    warnings.warn(message, SiltstoneWarning, stacklevel=2)


# A child of `multiprocessing` or `os.fork` has none of the server's threads, and must not clean up after its parent.
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_running.clear)
