"""The type TIME on its way to and from PySpark."""

from datetime import time, timedelta

import pandas as pd
import pytest
from pyspark.errors import AnalysisException
from pyspark.sql import Observation
from pyspark.sql import functions as F
from pyspark.sql.types import TimeType

LAST = time(23, 59, 59, 999999)


def test_rows_constants_and_types(spark):
    spark.conf.set("spark.sql.timeType.enabled", "false")
    frame = spark.createDataFrame([(LAST, [time(9, 30)]), (None, None)], ["at", "all"])
    assert frame.dtypes == [("at", "time(6)"), ("all", "array<time(6)>")]
    changed = frame.filter(F.col("at") == LAST).select(F.col("at").cast(TimeType(1)), F.col("all")[0] - time(9))
    assert changed.dtypes[0][1] == "time(1)"
    assert tuple(changed.first()) == (LAST.replace(microsecond=900000), timedelta(minutes=30))
    assert spark.createDataFrame(pd.DataFrame({"at": [LAST]})).toPandas()["at"].tolist() == [LAST]
    assert spark.sql("SELECT ?", [LAST]).first()[0] == LAST


def test_an_observed_metric(spark):
    seen = Observation()
    spark.createDataFrame([(LAST,), (time(1),)], "at time").observe(seen, F.max("at").alias("last")).collect()
    assert seen.get == {"last": LAST}


@pytest.mark.parametrize("uses_arrow", [False, True])
def test_a_udf_takes_and_gives_it(spark, uses_arrow):
    earlier = F.udf(lambda at: at.replace(hour=1), TimeType(), useArrow=uses_arrow)
    assert spark.range(1).select(earlier(F.lit(LAST))).first()[0] == LAST.replace(hour=1)


@pytest.mark.parametrize("kind", ["delta", "parquet", "csv", "json", "text"])
def test_no_writer_takes_it(spark, tmp_path, kind):
    with pytest.raises(AnalysisException, match="TIME"):
        spark.createDataFrame([(LAST,)], "at time").write.format(kind).save(str(tmp_path / "out"))
    assert not (tmp_path / "out").exists()
