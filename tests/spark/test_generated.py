"""Both engines get 1,000 generated statements, and must answer alike. A disagreement becomes a recorded case."""

import random
import shutil

import pytest

import run
from engines import Siltstone
from generator import Generator

# docs/spark-differences.md lists two differences in the order of evaluation. Where two parts of an expression fail,
# either may be reported. And Spark does not compute an operand beside a NULL, so it does not see that one fail.
VALUE_ERRORS = {
    "ARITHMETIC_OVERFLOW",
    "CAST_INVALID_INPUT",
    "CAST_OVERFLOW",
    "DIVIDE_BY_ZERO",
    "NUMERIC_VALUE_OUT_OF_RANGE",
    "REMAINDER_BY_ZERO",
}


@pytest.fixture
def compare(spark_engine, spark, tmp_path):
    engine = Siltstone()
    session = engine.open()

    def compare(step, row_by_row=()):
        want, _ = run.answer(spark_engine, spark, step, tmp_path)
        got, message = run.answer(engine, session, step, tmp_path)
        if {want.get("error"), got.get("error")} <= VALUE_ERRORS:
            return None
        if got.get("error") in VALUE_ERRORS and any(None in row for row in want.get("expect", [])):
            # Only the rows for which Spark gives NULL are excused.
            return next(filter(None, (compare({"query": query}) for query in row_by_row)), None)
        problem = run.difference(step | want, got, strict=True)
        return problem and f"{step}\n{problem} {message}"

    compare.session = session
    yield compare
    shutil.rmtree(engine.warehouse)


@pytest.mark.parametrize("seed", range(7))
def test_expressions(seed, compare):
    generator = Generator(random.Random(seed))
    drawn = [generator.queries() for _ in range(100)]
    problems = [problem for query, *row_by_row in drawn if (problem := compare({"query": query}, row_by_row))]
    assert not problems, "\n\n".join(problems)


@pytest.mark.parametrize("seed", range(12))
def test_statements(seed, compare):
    generator = Generator(random.Random(seed))
    assert compare({"sql": generator.create()}) is None
    for number in range(1, 25):
        columns = {name: kind.upper() for name, kind in compare.session.table("t").dtypes}
        problem = compare({"sql": generator.statement(columns)})
        assert problem is None, problem
        if number % 4 == 0:
            # How many files a command leaves decides whether the next OPTIMIZE commits.
            problem = compare({"table": "t", "ignore": ["version", "operation"]})
            assert problem is None, problem
