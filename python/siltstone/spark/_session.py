"""The Connect client's session, with what jobs written for Spark on the JVM expect of one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyspark.sql import SparkSession as ClassicSession
from pyspark.sql.connect.readwriter import DataFrameReader as ConnectReader
from pyspark.sql.connect.session import SparkSession as ConnectSession

from siltstone.spark._channel import LoopbackChannel
from siltstone.spark._rdd import RDD
from siltstone.spark._refusals import JVM_ATTRIBUTES, no_jvm, no_rdds

if TYPE_CHECKING:
    from siltstone.spark._application import Application
    from siltstone.spark._context import SparkContext


class SparkSession(ConnectSession, ClassicSession):  # type: ignore[misc]
    """The second base class is there for `isinstance` and `with`: every call goes to the first."""

    _application: Application

    def __new__(cls, *_: object) -> SparkSession:
        return object.__new__(cls)

    def __init__(self, address: object, *_: object, **__: object) -> None:
        # `SparkSession(sc)` gives the running session, which Python then initialises again.
        if isinstance(address, str):
            ConnectSession.__init__(self, LoopbackChannel(address))
            # Reattaching costs a call for each response, and a connection inside one process is never lost.
            self.client.disable_reattachable_execute()

    @property
    def sparkContext(self) -> SparkContext:
        return self._application.context

    _sc = sparkContext

    @property
    def builder(self) -> Any:
        return ClassicSession.builder

    @property
    def read(self) -> DataFrameReader:
        return DataFrameReader(self)

    def newSession(self) -> SparkSession:
        return self._application.new_session()

    def createDataFrame(self, data: Any, *arguments: Any, **options: Any) -> Any:
        return super().createDataFrame(data._local_rows() if isinstance(data, RDD) else data, *arguments, **options)

    def stop(self) -> None:
        """Stops the server too, unless this session came from `newSession` or `create`."""
        if self is self._application.first_session:
            self._application.stop()
        else:
            super().stop()

    def _repr_html_(self) -> str:
        return "<p><b>SparkSession</b> on Siltstone</p>"

    def __getattr__(self, name: str) -> Any:
        if name == "_jsc":
            return self.sparkContext._jsc
        if name in JVM_ATTRIBUTES:
            raise no_jvm(f"spark.{name}")
        return super().__getattr__(name)


class DataFrameReader(ConnectReader):  # type: ignore[misc]
    def json(self, path: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(path, RDD):
            raise no_rdds("read.json(rdd)", "make a DataFrame of the strings, and use from_json")
        return super().json(path, *arguments, **options)

    def csv(self, path: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(path, RDD):
            raise no_rdds("read.csv(rdd)", "make a DataFrame of the strings, and use from_csv")
        return super().csv(path, *arguments, **options)
