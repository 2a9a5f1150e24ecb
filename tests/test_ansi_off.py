"""`siltstone.expectsAnsiOff`: each answer is that of Spark with ANSI off, or an error."""

import pytest

import siltstone
from ansi_off import ANSWERS, REFUSALS
from support import refused, rows


@pytest.fixture
def session(warehouse):
    return siltstone.Session(warehouse, conf={"siltstone.expectsAnsiOff": "true"})


@pytest.mark.parametrize(("expression", "answer"), ANSWERS)
def test_answers(session, expression, answer):
    assert session.sql(f"SELECT {expression}").first()[0] == answer


@pytest.mark.parametrize(("expression", "condition"), REFUSALS)
def test_refusals(session, expression, condition):
    with refused(condition):
        session.sql(f"SELECT {expression}").collect()


def test_a_view_keeps_the_mode_that_it_was_made_in(session, warehouse):
    strict = siltstone.Session(warehouse)
    session.sql("CREATE VIEW old AS SELECT size(CAST(NULL AS ARRAY<INT>)) n, CAST('x' AS DATE) d")
    strict.sql("CREATE VIEW new AS SELECT size(CAST(NULL AS ARRAY<INT>)) n, coalesce('1', 2) c")
    assert rows(strict.table("old")) == [(-1, None)]
    assert rows(session.table("new")) == [(None, 1)]
