"""The connection to the server inside this process."""

from __future__ import annotations

from typing import Any

import grpc
from pyspark.sql.connect.client import DefaultChannelBuilder


class LoopbackChannel(DefaultChannelBuilder):  # type: ignore[misc]
    """Sends the token as a plain header. As a call credential it starts a Python thread for every call.

    gRPC's local credentials still refuse any peer that is not on this machine.
    """

    def metadata(self) -> list[tuple[str, str]]:
        return [*super().metadata(), ("authorization", f"Bearer {self.token}")]

    def toChannel(self) -> Any:
        return self._secure_channel(self.endpoint, grpc.local_channel_credentials())
