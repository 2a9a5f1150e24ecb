"""What stands in for `sparkContext._jsc`, through which jobs give Hadoop a store's address and keys."""

from __future__ import annotations

from typing import TYPE_CHECKING, NoReturn

from siltstone.spark._refusals import no_jvm

if TYPE_CHECKING:
    from siltstone.spark._application import Application

_PREFIX = "spark.hadoop."


class HadoopConfiguration:
    """Each key is the setting `spark.hadoop.<key>` of all the application's sessions."""

    def __init__(self, application: Application) -> None:
        self._application = application

    def set(self, name: str, value: str) -> None:
        self._application.set_everywhere(_PREFIX + name, value)

    def setBoolean(self, name: str, value: bool) -> None:
        self.set(name, "true" if value else "false")

    def setInt(self, name: str, value: int) -> None:
        self.set(name, str(value))

    def get(self, name: str, default: str | None = None) -> str | None:
        return self._application.settings.get(_PREFIX + name, default)

    def __getattr__(self, name: str) -> NoReturn:
        raise no_jvm(f"hadoopConfiguration().{name}")


class JavaContext:
    def __init__(self, application: Application) -> None:
        self._application = application

    def hadoopConfiguration(self) -> HadoopConfiguration:
        return HadoopConfiguration(self._application)

    def __getattr__(self, name: str) -> NoReturn:
        raise no_jvm(f"sparkContext._jsc.{name}")
