"""What Spark's recorded answers cannot show of the functions."""

import re

import pytest

import function_manual
import siltstone
from recorded import read
from support import ROOT

# Spark 4.1's SQL does not know these.
UNRECORDED = {
    "charindex": ("SELECT charindex('b', s) FROM VALUES ('éb'), (NULL) t(s)", [2, None]),
    "iff": ("SELECT iff(b, 1, 2) FROM VALUES (true), (NULL) t(b)", [1, 2]),
    "is_valid_variant": ("SELECT is_valid_variant(parse_json(s)) FROM VALUES ('[1]'), (NULL) t(s)", [True, None]),
    "product": (
        "SELECT product(DISTINCT x) FROM VALUES (1, 1.5), (1, -4), (1, -4), (1, NULL), (2, NULL) t(g, x)"
        " GROUP BY g ORDER BY g",
        [-6.0, None],
    ),
    "time_bucket": (
        "SELECT concat_ws('/', time_bucket(INTERVAL 15 MINUTES, t), time_bucket(INTERVAL 3 MONTHS, t, '2000-02-10'))"
        " FROM VALUES (TIMESTAMP'2024-05-09 11:29:59'), (TIMESTAMP'1969-12-31 23:59:59'), (NULL) t(t)",
        ["2024-05-09 11:15:00/2024-02-10 00:00:00", "1969-12-31 23:45:00/1969-11-10 00:00:00", ""],
    ),
}
for unit, count in {"seconds": 61, "millis": 61_000, "micros": 61_000_000}.items():
    UNRECORDED[f"time_from_{unit}"] = (f"SELECT string(time_from_{unit}({count}))", ["00:01:01"])
    UNRECORDED[f"time_to_{unit}"] = (f"SELECT time_to_{unit}(TIME'00:01:01')", [count])

# These need a statement, a file or a setting of their own, so their cases lie outside function_edges.yaml.
ELSEWHERE = re.compile(
    r"cast|grouping.*|input_file_.*|.*window.*|range|table_changes.*|collations|sql_keywords|.*user|version"
    r"|curdate|current_date|current_time.*|localtimestamp|now|time|time_.*|.*_time"
)


@pytest.fixture
def session(tmp_path):
    return siltstone.Session(warehouse=str(tmp_path))


def column(session, query):
    return [row[0] for row in session.sql(query).collect()]


def called_in(steps):
    return set(re.findall(r"`?([^\s`(]+)`?(?=\()", " ".join(str(next(iter(step.values()))) for step in steps).lower()))


def steps_of(pattern):
    return [
        step
        for path in ROOT.glob(f"tests/conformance/cases/{pattern}")
        for case in read(path)
        for step in case["steps"]
    ]


def test_every_function_has_recorded_cases(session):
    """Of its result's name and type, of its values for a column of edges, and of a call that is refused."""
    wanted = set(function_manual.names(session)) - set(UNRECORDED)
    assert wanted - called_in(steps_of("*.yaml")) == set()
    wanted = {name for name in wanted if not ELSEWHERE.fullmatch(name)}
    edges = [step for step in steps_of("function_edges.yaml") if "query" in step]
    described = [step for step in edges if step["query"].startswith("DESCRIBE") and "expect" in step]
    assert wanted - called_in(described) == set()
    assert wanted - called_in(step for step in edges if "expect" in step and step not in described) == {"raise_error"}
    assert wanted - called_in(step for step in edges if "error" in step) == set()


def test_the_manual_lists_every_function(session):
    written = function_manual.MANUAL.read_text(encoding="utf-8")
    assert written == function_manual.current(session), "run scripts/list-functions"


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
        "format_string('%2000000000d', id)",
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


def test_the_values_of_the_greatest_keys(session):
    rows = "VALUES (1, 'a', 5), (1, 'b', 9), (1, NULL, 7), (1, 'd', NULL), (2, 'e', NULL) t(g, v, k)"
    found = session.sql(f"SELECT max_by(v, k, 2), min_by(v, k, 9) FROM {rows} GROUP BY g ORDER BY g").collect()
    assert [tuple(row) for row in found] == [(["b", None], ["a", None, "b"]), (None, None)]


def test_a_bucket_of_days_follows_the_clocks(session):
    session.sql("SET TIME ZONE 'Europe/Paris'")
    query = "SELECT string(time_bucket(INTERVAL 1 DAY, TIMESTAMP'2024-07-01 00:30:00'))"
    assert column(session, query) == ["2024-07-01 00:00:00"]


def test_estimates_of_many_rows_in_parts(session):
    estimates = "array(percentile_approx(id * 7919 % 300007, 0.25, 1000), approx_count_distinct(id))"
    (quartile, count), (_, in_one_part) = (
        column(session, f"SELECT {estimates} FROM range(0, 300007, 1, {parts})")[0] for parts in (3, 1)
    )
    assert abs(quartile - 75002) <= 301
    assert count == in_one_part


@pytest.mark.parametrize(
    "query",
    [
        "SELECT s COLLATE UTF8_LCASE FROM t",
        "SELECT count(*) FROM t GROUP BY s COLLATE UTF8_LCASE",
        "SELECT trim(s COLLATE UTF8_LCASE) = 'A' FROM t",
        "SELECT s COLLATE UTF8_LCASE LIKE 'A' FROM t",
        "SELECT s COLLATE UTF8_LCASE IN (SELECT 'A') FROM t",
        "SELECT max(s COLLATE UTF8_LCASE) FROM t",
        "SELECT s COLLATE UNICODE_CI = 'A' FROM t",
        "SELECT xpath_string('<!DOCTYPE a [<!ENTITY e \"x\">]><a>&e;</a>', 'a') FROM t",
    ],
)
def test_what_would_be_answered_wrongly_is_refused(session, query):
    with pytest.raises(siltstone.SiltstoneError, match="SILTSTONE_UNSUPPORTED"):
        column(session, f"WITH t(s) AS (VALUES ('a')) {query}")


def test_a_lambda_reads_a_long_array_without_a_copy_for_each_item(session):
    # Long and short rows in turn. The copies of the longest would take 30 GB.
    arrays = "SELECT id, sequence(1, if(id % 2 = 0, 60000 - id, id)) a FROM range(4)"
    sizes = "size(filter(a, x -> x < size(a))), element_at(transform(a, (x, i) -> if(i > 0, a[i - 1], 0) + id), -1)"
    found = column(session, f"SELECT array({sizes}) FROM ({arrays}) ORDER BY id")
    assert found == [[59999, 59999], [0, 1], [59997, 59999], [2, 5]]


@pytest.mark.parametrize(
    "call",
    [
        "get_json_object(j, '$[0]')",
        "json_array_length(j)",
        "json_tuple(j, 'a')",
        "from_json(j, 'ARRAY<STRING>')",
        "try_parse_json(j)",
    ],
)
def test_json_that_nests_too_deeply_is_an_error_and_not_null(session, call):
    with pytest.raises(siltstone.SiltstoneError, match="256 levels"):
        column(session, f"SELECT {call} FROM (SELECT repeat('[', 257 + id) || repeat(']', 257 + id) j FROM range(1))")


def test_a_last_day_that_is_not_whole_adds_no_month(session):
    query = "SELECT timestampdiff(MONTH, TIMESTAMP_NTZ'1969-12-31 23:59:59.5', TIMESTAMP_NTZ'2100-07-01 00:00:00')"
    assert column(session, query) == [1565]


def test_a_set_of_maps_is_refused(session):
    with pytest.raises(siltstone.SiltstoneError, match="DATATYPE_MISMATCH"):
        column(session, "SELECT collect_set(map(1, id)) FROM range(2)")
