"""What Spark's recorded answers cannot show of the functions."""

import re

import pytest

import siltstone
from support import ROOT

# Spark's SQL does not know these names.
UNRECORDED = {
    "charindex": ("SELECT charindex('b', s) FROM VALUES ('éb'), (NULL) t(s)", [2, None]),
    "iff": ("SELECT iff(b, 1, 2) FROM VALUES (true), (NULL) t(b)", [1, 2]),
    "product": (
        "SELECT product(x) FROM VALUES (1, 1.5), (1, -4), (1, NULL), (2, NULL) t(g, x) GROUP BY g ORDER BY g",
        [-6.0, None],
    ),
}


@pytest.fixture
def session(tmp_path):
    return siltstone.Session(warehouse=str(tmp_path))


def column(session, query):
    return [row[0] for row in session.sql(query).collect()]


def test_every_function_has_a_recorded_case():
    manual = (ROOT / "docs/sql.md").read_text(encoding="utf-8").split("## Functions")[1]
    listed = re.findall(r"`(\w+)`", "".join(line for line in manual.splitlines() if line.startswith("|")))
    cases = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/conformance/cases/*.yaml"))
    assert set(listed) - set(re.findall(r"(\w+)\(", cases.lower())) == set(UNRECORDED)


@pytest.mark.parametrize("name", UNRECORDED)
def test_functions_that_spark_sql_lacks(session, name):
    query, wanted = UNRECORDED[name]
    assert column(session, query) == wanted


def test_aggregates_merge_their_parts(session):
    parts = " UNION ALL ".join(f"SELECT id, id * id % 97 x FROM range({at}, {at + 9000})" for at in (0, 9000, 18000))
    measures = (
        "array(percentile(x, 0.3), percentile_approx(x, 0.9), mode(x), round(skewness(x), 9), round(kurtosis(x), 9))"
    )
    whole = "SELECT id, id * id % 97 x FROM range(0, 27000, 1, 1)"
    in_parts, at_once = (
        column(session, f"SELECT {measures} FROM ({rows}) GROUP BY id % 2 ORDER BY id % 2") for rows in (parts, whole)
    )
    assert in_parts == at_once
    assert in_parts[0][1] == sorted(id * id % 97 for id in range(0, 27000, 2))[12149]


def test_each_row_is_encrypted_with_a_vector_of_its_own(session):
    assert len(set(column(session, "SELECT hex(aes_encrypt('same', '0123456789abcdef')) FROM range(50)"))) == 50


def test_shuffle_gives_each_row_its_own_order(session):
    orders = column(session, "SELECT string(shuffle(array(1, 2, 3), 7)) FROM range(300)")
    assert len(set(orders)) == 6


def test_a_pattern_cannot_hang_a_query(session):
    with pytest.raises(siltstone.SiltstoneError, match="SILTSTONE_PATTERN_TOO_SLOW"):
        column(session, r"SELECT repeat('a', 60 + id) RLIKE r'^(a+)+\1b' FROM range(1)")


@pytest.mark.parametrize(
    "value",
    [
        "repeat(concat('xy', id), 2000000000)",
        "lpad(string(id), 2147483647, 'é')",
        "format_string('x%2147483647s', id)",
        "array_repeat(repeat(concat('x', id), 500000), 3000)",
        "struct(id, repeat('x', 4000000))",
    ],
)
def test_text_past_two_gigabytes_in_a_batch_is_refused(session, value):
    with pytest.raises(siltstone.SiltstoneError, match="COLLECTION_SIZE_LIMIT_EXCEEDED"):
        column(session, f"SELECT hash({value}) FROM range({4000 if 'struct' in value else 1})")


def test_long_arrays_are_compared_as_sets(session):
    # Comparing each item with each other one would take ten billion steps.
    sizes = ", ".join(f"size(array_{name}(a, b))" for name in ("except", "intersect", "union"))
    arrays = "SELECT sequence(id, 99999) a, sequence(id - 70000, 29999) b FROM range(1)"
    assert column(session, f"SELECT array({sizes}) FROM ({arrays})") == [[70000, 30000, 170000]]


def test_binary_is_reversed_by_its_bytes(session):
    assert column(session, "SELECT hex(reverse(b)) FROM VALUES (x'CAFE01'), (NULL) t(b)") == ["01FECA", None]
