"""Changes PySpark's ways of starting Spark, so that each leads to the embedded server.

Classes are changed in place, because a notebook may have imported them already.
"""

import functools
import os
import sys
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

import pyspark
from pyspark.sql import HiveContext, SparkSession, SQLContext

from siltstone.spark import _application, _client, _context, _delta, _eager, _foreach_batch
from siltstone.spark._broadcast import Broadcast
from siltstone.spark._launch import Launch
from siltstone.spark._rdd import RDD
from siltstone.spark._refusals import unsupported


def install(launch: Launch) -> None:
    _application.launch_with(launch)
    # Without it, the functions of the full PySpark look for a JVM.
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    _patch_once()


@functools.cache
def _patch_once() -> None:
    builder = SparkSession.Builder
    builder.getOrCreate = _embedded(builder.getOrCreate, _application.get_or_create)
    builder.create = _embedded(builder.create, _application.create)
    # It refuses `master` when the environment names a server.
    builder._validate_startup_urls = lambda _: None
    SparkSession.__new__ = lambda _, context, *__, **___: context._application.first_session

    for context in (SQLContext, HiveContext):
        _redirect(context, _context.SQLContext, _context.SQLContext)
    if hasattr(pyspark, "SparkContext"):
        _redirect(pyspark.SparkContext, _context.SparkContext, _context.SparkContext.getOrCreate)
    else:
        _add_what_the_small_client_lacks()
    _client.patch()
    _eager.patch()
    _delta.patch()
    _foreach_batch.patch()


def _embedded(original: Callable[[Any], Any], ours: Callable[[Mapping[str, str]], Any]) -> Callable[[Any], Any]:
    @functools.wraps(original)
    def build(builder: Any) -> Any:
        options = {key: str(value) for key, value in builder._options.items() if value is not None}
        if not options.get("spark.remote", "").startswith("sc://"):
            return ours(options)
        if _application.is_dry_run():
            raise unsupported(
                "a dry run cannot hold back the writes of another server", "take `remote` off the builder"
            )
        return original(builder)

    return build


def _redirect(theirs: Any, make: Callable[..., object], get_or_create: Callable[..., object]) -> None:
    theirs.__new__ = lambda _, *arguments, **options: make(*arguments, **options)
    theirs.getOrCreate = staticmethod(get_or_create)


def _add_what_the_small_client_lacks() -> None:
    """`pyspark-client` has none of these names, and jobs import them even where they only annotate with them."""
    for module_name, member in {"context": _context.SparkContext, "rdd": RDD, "broadcast": Broadcast}.items():
        module = sys.modules[f"pyspark.{module_name}"] = ModuleType(f"pyspark.{module_name}")
        setattr(module, member.__name__, member)
        setattr(pyspark, member.__name__, member)
        setattr(pyspark, module_name, module)
    sys.modules["pyspark.context"].__dict__["SparkConf"] = pyspark.SparkConf
    pyspark.SQLContext, pyspark.HiveContext = SQLContext, HiveContext
    pyspark.__all__ = [name for name in pyspark.__all__ if hasattr(pyspark, name)]
