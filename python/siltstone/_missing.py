"""The errors for what PySpark's API has and Siltstone's own lacks."""

from __future__ import annotations

from difflib import get_close_matches

WHOLE_API = "get PySpark's whole API from siltstone.spark.session()"

_IN_SQL = "Say it in SQL, with createOrReplaceTempView() and session.sql()"
_QUERIES = """
    agg approxQuantile colRegex corr cov crossJoin crosstab cube describe distinct dropDuplicates drop_duplicates dropna
    exceptAll explain fillna freqItems groupBy groupby groupingSets intersect intersectAll join lateralJoin melt na
    offset orderBy randomSplit replace rollup sample sampleBy sort stat subtract summary tail to transpose union
    unionAll unionByName unpivot withColumns
"""
_OTHERS = """
    cache checkpoint coalesce createGlobalTempView createOrReplaceGlobalTempView createTempView foreach foreachPartition
    hint inputFiles localCheckpoint mapInArrow mapInPandas mergeInto observe persist repartition repartitionByRange
    sortWithinPartitions toJSON toLocalIterator transform unpersist withMetadata withWatermark writeStream
"""
# For each class, PySpark's names and what does their job here, if anything does.
_INSTEAD = {
    "DataFrame": dict.fromkeys(_QUERIES.split(), _IN_SQL) | dict.fromkeys(_OTHERS.split(), ""),
    "Session": {"catalog": "Use SHOW TABLES, DESCRIBE and the like in session.sql()"}
    | dict.fromkeys(["builder", "newSession"], "Make one with siltstone.Session()")
    | dict.fromkeys(["streams", "tvf", "udf", "udtf", "version"], ""),
}
_BUCKETS = ("bucketBy", "sortBy")


def attribute(kind: type, name: str) -> AttributeError:
    """Advice for a name of PySpark's, and for any other the nearest that the class has."""
    message = f"Siltstone's own {kind.__name__} has no {name!r}"
    if kind.__name__ == "DataFrameWriter" and name in _BUCKETS:
        return AttributeError(f"{message}. Delta tables have no buckets: use clusterBy() or partitionBy()")
    instead = _INSTEAD.get(kind.__name__, {}).get(name)
    if instead is None:
        near = get_close_matches(name, [own for own in dir(kind) if not own.startswith("_")], n=1, cutoff=0.75)
        return AttributeError(f"{message}. Did you mean {near[0]!r}?" if near else message)
    return AttributeError(f"{message}. {instead}, or {WHOLE_API}" if instead else f"{message}; {WHOLE_API}")


def column(name: str) -> str:
    return (
        f"Siltstone's own DataFrame has no Column objects. Name columns in strings, as in select({name!r}) and "
        f"filter('id > 1'), or {WHOLE_API}"
    )
