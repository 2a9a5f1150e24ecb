"""What stands in for SparkContext and SQLContext: the calls that DataFrame jobs make of them."""

from __future__ import annotations

import getpass
import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from pyspark import SparkConf

from siltstone.spark._broadcast import Broadcast
from siltstone.spark._hadoop import JavaContext
from siltstone.spark._rdd import Parallelized
from siltstone.spark._refusals import JVM_ATTRIBUTES, no_jvm, no_rdds, unsupported

if TYPE_CHECKING:
    from siltstone.spark._application import Application

T = TypeVar("T")

_ADVICE = {
    "accumulator": "count with df.agg(..) or df.observe(..)",
    "addFile": "open the file by its path: UDFs run on the same machine",
    "binaryFiles": "read the files with Python, and use spark.createDataFrame(..)",
    "range": "use spark.range(..)",
    "textFile": "use spark.read.text(..)",
    "union": "use df.union(..)",
    "wholeTextFiles": "use spark.read.text(.., wholetext=True)",
}


def importable(py_file: str) -> str:
    """The entry of `sys.path` under which a module's file or an archive can be imported."""
    return os.path.dirname(py_file) if py_file.endswith(".py") else py_file


class SparkContext:
    """Each application has one. `SparkContext(..)` and `getOrCreate` find it, or start the application."""

    _application: Application
    _properties: dict[str, str | None]
    _checkpoint_dir: str | None = None
    uiWebUrl = None
    pythonVer = f"{sys.version_info.major}.{sys.version_info.minor}"

    @classmethod
    def _of(cls, application: Application) -> SparkContext:
        context = object.__new__(cls)
        context._application, context._properties = application, {}
        return context

    def __new__(
        cls,
        master: str | None = None,
        appName: str | None = None,
        sparkHome: str | None = None,
        pyFiles: Iterable[str] | None = None,
        *,
        conf: Any = None,
    ) -> SparkContext:
        from pyspark.sql import SparkSession

        named = {"spark.master": master, "spark.app.name": appName}
        builder = SparkSession.builder.config(conf=conf or SparkConf()).config(map=named if master or appName else {})
        context: SparkContext = builder.getOrCreate().sparkContext
        for path in pyFiles or ():
            context.addPyFile(path)
        return context

    @classmethod
    def getOrCreate(cls, conf: Any = None) -> SparkContext:
        return cls(conf=conf)

    def stop(self) -> None:
        self._application.stop()

    def __enter__(self) -> SparkContext:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<SparkContext master={self.master} appName={self.appName}>"

    def __reduce__(self) -> NoReturn:
        raise unsupported("a UDF cannot use the SparkContext", "read what it needs into a variable first")

    @property
    def master(self) -> str:
        return self._application.settings["spark.master"]

    @property
    def appName(self) -> str:
        return self._application.settings.get("spark.app.name", os.path.basename(sys.argv[0]))

    @property
    def version(self) -> str:
        return str(self._application.first_session.version)

    @property
    def startTime(self) -> int:
        return int(self._application.started_at * 1000)

    @property
    def applicationId(self) -> str:
        return f"local-{self.startTime}"

    @property
    def defaultParallelism(self) -> int:
        return int(self._application.settings.get("spark.default.parallelism") or os.cpu_count() or 1)

    @property
    def defaultMinPartitions(self) -> int:
        return min(self.defaultParallelism, 2)

    @property
    def _jsc(self) -> JavaContext:
        return JavaContext(self._application)

    def sparkUser(self) -> str:
        return getpass.getuser()

    def getConf(self) -> Any:
        known = {"spark.app.name": self.appName, "spark.app.id": self.applicationId}
        return SparkConf().setAll(list((known | self._application.settings).items()))

    _conf = property(getConf)

    def parallelize(self, c: Iterable[Any], numSlices: int | None = None) -> Parallelized:
        return Parallelized(self._application.first_session, list(c), numSlices or self.defaultParallelism)

    def emptyRDD(self) -> Parallelized:
        return Parallelized(self._application.first_session, [], 0)

    def broadcast(self, value: T) -> Broadcast[T]:
        return Broadcast(value)

    def addPyFile(self, path: str) -> None:
        path = os.path.abspath(path.removeprefix("file://"))
        self._application.add_py_file(path)
        sys.path.insert(1, importable(path))

    def setCheckpointDir(self, dirName: str) -> None:
        """Only kept for `getCheckpointDir`: the server has its own place for checkpoints."""
        self._checkpoint_dir = dirName

    def getCheckpointDir(self) -> str | None:
        return self._checkpoint_dir

    def setLogLevel(self, logLevel: str) -> None:
        """Does nothing: the engine has no log but its warnings."""

    def setLocalProperty(self, key: str, value: str | None) -> None:
        self._properties[key] = value

    def getLocalProperty(self, key: str) -> str | None:
        return self._properties.get(key)

    def setJobDescription(self, value: str | None) -> None:
        self.setLocalProperty("spark.job.description", value)

    def setJobGroup(self, groupId: str, description: str, interruptOnCancel: bool = False) -> None:
        self.setLocalProperty("spark.jobGroup.id", groupId)
        self.setJobDescription(description)

    def cancelAllJobs(self) -> None:
        self._application.first_session.interruptAll()

    def __getattr__(self, name: str) -> Any:
        if name in JVM_ATTRIBUTES:
            raise no_jvm(f"sparkContext.{name}")
        if name.startswith("_"):
            raise AttributeError(name)

        def refuse(*_: object, **__: object) -> NoReturn:
            raise no_rdds(f"sparkContext.{name}", _ADVICE.get(name, "use the SparkSession and its DataFrames"))

        return refuse


class SQLContext:
    """The session under its names of Spark 1."""

    def __init__(self, sparkContext: Any, sparkSession: Any = None) -> None:
        # Jobs pass a session in place of the context too.
        context = sparkContext if isinstance(sparkContext, SparkContext) else sparkContext.sparkContext
        self.sparkSession = sparkSession or context._application.first_session

    def setConf(self, key: str, value: str | int | bool) -> None:
        self.sparkSession.conf.set(key, value)

    def getConf(self, key: str, *default: str | None) -> Any:
        return self.sparkSession.conf.get(key, *default)

    def registerFunction(self, name: str, f: Any, returnType: Any = None) -> Any:
        return self.sparkSession.udf.register(name, f, returnType)

    def registerDataFrameAsTable(self, df: Any, tableName: str) -> None:
        df.createOrReplaceTempView(tableName)

    def dropTempTable(self, tableName: str) -> None:
        self.sparkSession.catalog.dropTempView(tableName)

    def tableNames(self, dbName: str | None = None) -> list[str]:
        return [table.name for table in self.sparkSession.catalog.listTables(dbName)]

    def __getattr__(self, name: str) -> Any:
        is_catalogs = name in ("cacheTable", "clearCache", "createExternalTable", "refreshTable", "uncacheTable")
        return getattr(self.sparkSession.catalog if is_catalogs else self.sparkSession, name)
