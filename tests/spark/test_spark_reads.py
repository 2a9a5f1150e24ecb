"""Spark reads the tables that Siltstone leaves behind."""

import pytest

import run
from recorded import CASES, final_tables

pytestmark = pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")


@pytest.mark.parametrize("case", [case for case in CASES if any("table" in step for step in case.values[0]["steps"])])
def test_final_tables(case, spark, tmp_path):
    for folder, rows in final_tables(case, tmp_path):
        assert run.same(run.rows_of(spark.read.format("delta").load(str(folder))), rows)
