"""Spark's recorded answers, with their error classes, through the PySpark client and `siltstone serve`."""

import pytest
from pyspark.errors.exceptions.connect import SparkConnectGrpcException

from engines import Engine, Spark
from recorded import CASES, check_case


class Connect(Engine):
    refusals = (SparkConnectGrpcException,)

    def __init__(self, warehouse):
        self.warehouse = warehouse

    def build(self, session, table):
        """With Delta's table builder, as the answers were recorded. It refuses some columns by itself."""
        try:
            Spark.build(self, session, table)
        except ValueError as error:
            raise SparkConnectGrpcException(str(error)) from error


def in_the_clients_words(step):
    """The client knows the mode `errorifexists` only by its other name."""
    if step.get("write", {}).get("mode") == "errorifexists":
        return step | {"write": step["write"] | {"mode": "error"}}
    return step


@pytest.mark.parametrize("case", CASES)
def test_case(case, server, spark, tmp_path):
    steps = [in_the_clients_words(step) for step in case["steps"]]
    check_case({"steps": steps}, Connect(server.warehouse), spark, tmp_path)
    if "differs" in case:
        pytest.xfail(case["differs"])
