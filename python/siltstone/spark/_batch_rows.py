"""The DataFrame that a function of `foreachBatch` is given, and the session of a worker that runs one."""

import functools
import os
import secrets
from typing import Any

from pyspark.sql.connect.client import DefaultChannelBuilder
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.plan import LogicalPlan
from pyspark.sql.connect.session import SparkSession


class _BatchRows(LogicalPlan):  # type: ignore[misc]
    """Unlike the client's own reference, it makes no call when it is dropped: the server lets go of the batch."""

    def __init__(self, rows_id: str) -> None:
        super().__init__(None)
        self._rows_id = rows_id

    def plan(self, _: object) -> Any:
        relation = self._create_proto_relation()
        relation.cached_remote_relation.relation_id = self._rows_id
        return relation


def batch_rows(session: Any, rows_id: str) -> Any:
    return DataFrame(_BatchRows(rows_id), session)


@functools.cache
def joined_session(address: str, user: str, session: str) -> Any:
    """The stream's copy of the session that started it. In a pickled function it stands for that session too."""
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    # The server knows a cached DataFrame by its number, and the session's own client counts from 0.
    LogicalPlan._nextPlanId = (1 + secrets.randbits(22)) << 40
    channel = DefaultChannelBuilder(address)
    channel.set(channel.PARAM_SESSION_ID, session)
    channel.set(channel.PARAM_USER_ID, user)
    joined = SparkSession(channel)
    joined.release_session_on_close = False
    SparkSession._set_default_and_active_session(joined)
    SparkSession._getActiveSessionIfMatches = lambda _: joined
    return joined
