"""Both engines get 1,000 generated statements, and must answer alike. A disagreement becomes a recorded case."""

import random
import shutil

import pytest

import run
from engines import Siltstone
from generator import Generator, query_of

# These promise not to compute some of their operands, whatever the others are.
LAZY = ("if(", "coalesce(")


class Engines:
    """docs/spark-differences.md lists two differences in the order of evaluation. Spark must bear out each."""

    def __init__(self, spark_engine, spark, folder, seed):
        self.engine, self.generator = Siltstone(), Generator(random.Random(seed))
        self.session = self.engine.open()
        self.spark = lambda step: run.answer(spark_engine, spark, step, folder)[0]
        self.siltstone = lambda step: run.answer(self.engine, self.session, step, folder)

    def fails_with(self, error, expression, source):
        return self.spark({"query": query_of(expression, source)}).get("error") == error

    def another_part_fails(self, error, text, source):
        """Where two parts fail, either may be reported."""
        return any(self.fails_with(error, part, source) for part in self.generator.parts(text))

    def fails_beside_null(self, error, text, row):
        """Spark does not compute an operand beside a NULL, so it does not see that one fail."""

        def is_null(operand):
            return self.spark({"query": f"SELECT ({operand}) IS NULL FROM {row}"}).get("expect") == [[True]]

        strict = (self.generator.operands[part] for part in self.generator.parts(text) if not part.startswith(LAZY))
        return any(any(map(is_null, them)) and any(self.fails_with(error, it, row) for it in them) for them in strict)

    def problem(self, step, source, rows=()):
        """`source` has the rows that the step's expressions are computed over, and `rows` has each of them alone."""
        text, want, (got, message) = next(iter(step.values())), self.spark(step), self.siltstone(step)
        if (problem := run.difference(step | want, got, strict=True)) is None:
            return None
        if (error := got.get("error")) and error != run.INTERNAL_ERROR:
            if "error" in want and self.another_part_fails(error, text, source):
                return None
            if "error" not in want and rows:
                alone = {row: {"query": text.replace(source, row)} for row in rows}
                differing = [row for row, query in alone.items() if self.siltstone(query)[0] != self.spark(query)]
                if differing and all(self.fails_beside_null(error, text, row) for row in differing):
                    return None
        return f"{step}\n{problem} {message}"


@pytest.fixture
def engines(spark_engine, spark, tmp_path, seed):
    both = Engines(spark_engine, spark, tmp_path, seed)
    yield both
    shutil.rmtree(both.engine.warehouse)


@pytest.mark.parametrize("seed", range(7))
def test_expressions(engines):
    drawn = [engines.generator.expression_and_sources() for _ in range(100)]
    problems = [engines.problem({"query": query_of(text, source)}, source, rows) for text, (source, *rows) in drawn]
    assert not any(problems), "\n\n".join(filter(None, problems))


@pytest.mark.parametrize("seed", range(12))
def test_statements(engines):
    assert engines.problem({"sql": engines.generator.create()}, "t") is None
    for number in range(1, 25):
        columns = {name: kind.upper() for name, kind in engines.session.table("t").dtypes}
        assert engines.problem({"sql": engines.generator.statement(columns)}, "t") is None
        if number % 4 == 0:
            # How many files a command leaves decides whether the next OPTIMIZE commits.
            assert engines.problem({"table": "t", "ignore": ["version", "operation"]}, "t") is None
