"""PySpark's own API on a Spark Connect server that runs inside this process. It needs the extra `spark`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from siltstone.spark._launch import Launch, import_client

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

__all__ = ["session"]


def session(
    warehouse: str | os.PathLike[str] | None = None,
    conf: Mapping[str, str | int | bool] | None = None,
    cluster: str | None = None,
) -> SparkSession:
    """Starts a Spark Connect server in this process, and returns PySpark's own SparkSession on it.

    `warehouse`, `conf` and `cluster` are those of `Session`. Stopping the session stops the server.

    From then on `SparkSession.builder.getOrCreate()` finds this session, or, once it has stopped, starts another
    with the same arguments.
    """
    import_client()
    from siltstone.spark import _application, _patches

    settings = {
        key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in (conf or {}).items()
    }
    _patches.install(Launch(None if warehouse is None else os.fspath(warehouse), settings, cluster))
    return _application.start({}).first_session
