"""The fast ways to compute values, on many seeded rows, against Python's own answers."""

import decimal
import hashlib
import json
import random
import re
from decimal import Decimal

import pyarrow as pa
import pytest

from support import refused, rows

EXACT = decimal.Context(prec=120, rounding=decimal.ROUND_HALF_UP)


def computed(session, columns, expression):
    """The arrays are slices of longer ones, whose other values must not count."""
    padded = {name: pa.concat_arrays([values] * 3)[len(values) : 2 * len(values)] for name, values in columns.items()}
    result = session.createDataFrame(pa.table(padded)).selectExpr(expression)
    return [row[0] for row in result.collect()]


def texts(letters, longest, count=1500):
    draw = random.Random(letters)
    lengths = (draw.choice([None, *range(longest)]) for _ in range(count))
    return [None if length is None else "".join(draw.choices(letters, k=length)) for length in lengths]


def or_null(function, *columns):
    return [None if None in values else function(*values) for values in zip(*columns)]


@pytest.mark.parametrize("letters", ["aab -", "aé😀b -"])
@pytest.mark.parametrize(
    ("expression", "function"),
    [
        ("trim(s)", lambda s: s.strip(" ")),
        ("length(s)", len),
        ("substring(s, 3, 33)", lambda s: s[2:35]),
        ("substring(s, -4)", lambda s: s[-4:]),
        ("concat(s, '|', s)", lambda s: f"{s}|{s}"),
        ("concat_ws(s, 'x', NULL, s)", lambda s: f"x{s}{s}"),
        ("replace(s, 'aa', '<->')", lambda s: s.replace("aa", "<->")),
        ("replace(s, '-')", lambda s: s.replace("-", "")),
        ("replace(s, 'b ', s)", lambda s: s.replace("b ", s)),
        ("s LIKE '%aa%%b -%'", lambda s: bool(re.search("aa.*b -", s))),
        ("s LIKE '%ab%ba'", lambda s: bool(re.search("ab.*ba$", s))),
        ("split(s, ' ')[0]", lambda s: s.split(" ")[0]),
        ("try_element_at(split(s, 'a-'), -3)", lambda s: ([None] * 3 + s.split("a-"))[-3]),
        ("try_element_at(split('a,b,c', ','), length(s) % 4 + 1)", lambda s: [*"abc", None][len(s) % 4]),
        ("split(s, '-')", lambda s: s.split("-")),
        ("split(s, 'aa', 3)", lambda s: s.split("aa", 2)),
    ],
)
def test_text_is_cut_and_joined(session, letters, expression, function):
    values = texts(letters, 70)
    assert computed(session, {"s": pa.array(values)}, expression) == or_null(function, values)


def test_md5_of_any_length_beside_any_other(session):
    values = texts("abcé", 200, count=1003)
    wanted = or_null(lambda s: hashlib.md5(s.encode()).hexdigest(), values)
    assert computed(session, {"s": pa.array(values)}, "md5(s)") == wanted


def random_pattern(draw):
    def run():
        repeat = draw.choice(["", "", "+", "*", "?", "+?", "*?", "{2}", "{1,3}", "{0,2}?"])
        return draw.choice(["a", "b", "[ab]", "[^a]", ".", r"\d", r"\s", r"\w", "-"]) + repeat

    def runs(least):
        return "".join(run() for _ in range(draw.randint(least, 2)))

    return f"{draw.choice(['', '', '^'])}{runs(0)}({runs(1)}){runs(0)}{draw.choice(['', '', '$'])}"


@pytest.mark.parametrize("letters", ["aab1- \n", "ab1-é\n"])
def test_plain_patterns_match_as_a_backtracking_engine_does(session, letters):
    """Without a carriage return or a rarer line break, Python's `$` and `.` are Java's."""
    draw, values = random.Random(7), texts(letters, 12, count=60)
    for pattern in (random_pattern(draw) for _ in range(120)):
        compiled = re.compile(pattern, re.ASCII)

        def groups(text, compiled=compiled):
            found, start = [], 0
            while start <= len(text) and (match := compiled.search(text, start)):
                found.append(match[1])
                start = match.end() + (not match[0])
            return found

        extracted = computed(session, {"s": pa.array(values)}, f"regexp_extract_all(s, r'{pattern}', 1)")
        assert extracted == or_null(groups, values), pattern


def test_a_pattern_that_goes_back_often_or_ends_before_a_line_break(session):
    values = ["a" * 200, "a" * 200 + "b", " " * 200_000 + "x \n", "x \r\n", "x \u2028", "x \r\r\n"]
    columns = {"s": pa.array(values)}
    assert computed(session, columns, "length(regexp_extract(s, 'a*a*a*(a*)b', 0))") == [0, 201, 0, 0, 0, 0]
    trimmed = [*values[:2], " " * 200_000 + "x\n", "x\r\n", "x\u2028", values[-1]]
    assert computed(session, columns, "regexp_replace(s, ' +$', '')") == trimmed
    assert computed(session, columns, r"s RLIKE r'\s+$'") == [False, False, True, True, True, True]


def decimals(seed, digits, precision, scale, count=1200):
    draw = random.Random(seed)
    sizes = (draw.randrange(1, 10 ** draw.randint(1, digits)) * draw.choice([-1, 1]) for _ in range(count))
    values = [None if draw.random() < 0.1 else EXACT.scaleb(size, -scale) for size in sizes]
    return pa.array(values, pa.decimal128(precision, scale))


@pytest.mark.parametrize(("digits", "precision"), [(6, 12), (12, 12), (9, 30), (20, 30)])
@pytest.mark.parametrize(
    ("expression", "function", "scales"),
    [
        ("a + b", EXACT.add, (4, 4)),
        ("1.5 - b", lambda a, b: EXACT.subtract(Decimal("1.5"), b), (4, 4)),
        ("a * b", EXACT.multiply, (6, 6)),
        ("a * 0.12345 * 1.005", lambda a, b: EXACT.multiply(a, Decimal("0.12406725")), (10, 7)),
        ("a / b", EXACT.divide, (15, 6)),
        ("round(b, 1)", lambda a, b: b, (1, 1)),
        ("CAST(b AS DECIMAL(20, 0))", lambda a, b: b, (0, 0)),
        ("CAST(a AS DECIMAL(38, 9))", lambda a, b: a, (9, 9)),
    ],
)
def test_decimals_of_any_size(session, digits, precision, expression, function, scales):
    a, b = decimals(1, min(digits, 15), precision, 2), decimals(2, digits, precision, 4)
    unit = Decimal(10) ** -scales[precision == 30]
    wanted = or_null(lambda a, b: EXACT.quantize(function(a, b), unit), a.to_pylist(), b.to_pylist())
    assert computed(session, {"a": a, "b": b}, f"if(a IS NULL OR b IS NULL, NULL, {expression})") == wanted


@pytest.mark.parametrize("kind", ["SMALLINT", "BIGINT", "DECIMAL(6, 2)", "DECIMAL(20, 0)"])
def test_plain_digits_are_read_as_those_with_blanks_are(session, kind):
    columns = {"s": pa.array(texts("0123456789" * 3 + "-.", 22))}
    plain, padded = (computed(session, columns, f"try_cast({text} AS {kind})") for text in ("s", "s || ' '"))
    assert plain == padded
    assert len(set(plain)) > 100


def test_a_member_is_found_in_json_of_any_length(session):
    values = texts('abcdefgh é"\\\n', 40)
    documents = [
        json.dumps({"a": value, "b": [{"c": value}]}, indent=at % 3 or None) for at, value in enumerate(values)
    ]
    assert computed(session, {"s": pa.array(documents)}, "get_json_object(s, '$.b[0].c')") == values


def test_one_bad_decimal_among_many_is_refused_or_null(session):
    columns = {"a": pa.array([Decimal("1.25")] * 99 + [Decimal("99.95"), Decimal("0.00")], pa.decimal128(4, 2))}
    with refused("NUMERIC_VALUE_OUT_OF_RANGE"):
        computed(session, columns, "CAST(a AS DECIMAL(3, 1))")
    with refused("DIVIDE_BY_ZERO"):
        computed(session, columns, "1 / a")
    assert computed(session, columns, "try_cast(a AS DECIMAL(3, 1))")[-3:] == [Decimal("1.3"), None, 0]


@pytest.mark.parametrize(
    ("expression", "function"),
    [
        ("transform(a, (x, i) -> x * n + i)", lambda a, b, n: [x and x * n + i for i, x in enumerate(a)]),
        ("filter(a, x -> x > n)", lambda a, b, n: [x for x in a if x and x > n]),
        ("exists(a, x -> x > n)", lambda a, b, n: any(x and x > n for x in a) or (None if None in a else False)),
        ("aggregate(a, '', (s, x) -> s || nvl(x, n))", lambda a, b, n: "".join(str(x or n) for x in a)),
        (
            "zip_with(a, b, (x, y) -> concat_ws('/', x, y))",
            lambda a, b, n: [
                "/".join(str(v) for v in a[i : i + 1] + b[i : i + 1] if v) for i in range(max(len(a), len(b)))
            ],
        ),
    ],
)
def test_lambdas_over_many_rows(session, expression, function):
    draw = random.Random(3)

    def lists():
        return [
            draw.choices([None, *range(1, 9)], k=draw.randrange(6)) if draw.random() < 0.9 else None for _ in range(900)
        ]

    a, b, n = lists(), lists(), draw.choices(range(1, 9), k=900)
    wanted = or_null(function, a, b if "zip" in expression else a, n)
    assert computed(session, {"a": pa.array(a), "b": pa.array(b), "n": pa.array(n)}, expression) == wanted


def test_a_long_chain_is_planned_and_keeps_its_meaning(session):
    chain = " + ".join(["id"] * 400)
    assert rows(session.sql(f"SELECT {chain} FROM range(3)")) == [(0,), (400,), (800,)]
    key = " + ".join(["id % 2"] * 60)
    query = f"SELECT {key} + {' + '.join(f'max(id + {n})' for n in range(60))} FROM range(4) GROUP BY {key} ORDER BY 1"
    assert rows(session.sql(query)) == [(60 * 2 + 1770,), (60 + 60 * 3 + 1770,)]
    guarded = f"SELECT if(id = 0, -1, transform(array(id), x -> 6 DIV x{' + x' * 60})[0]) FROM range(3)"
    assert rows(session.sql(guarded)) == [(-1,), (123,), (66,)]


@pytest.mark.parametrize("kind", [pa.int64(), pa.int32(), pa.int8()], ids=str)
def test_remainder_by_a_constant(kind, session):
    draw, limit = random.Random(1), 1 << (kind.bit_width - 1)
    edges = [sign * (1 << bits) + step for bits in (0, 7, 31, 32, 63) for step in (-1, 0, 1) for sign in (1, -1)]
    numbers = [*edges, *(draw.getrandbits(draw.randrange(1, 40)) * draw.choice([1, 1, -1]) for _ in range(500))]
    numbers = [None, *(number for number in numbers if -limit <= number < limit)]
    column = {"n": pa.array(numbers, kind)}
    for divisor in (1, 2, 7, 1000, 2**31 - 1, 2**32 - 1, 2**32):
        literal = f"{divisor}Y" if divisor < 100 else divisor
        floored = [None if n is None else n % divisor for n in numbers]
        cut = [None if n is None else n % divisor if n >= 0 else -(-n % divisor) for n in numbers]
        assert computed(session, column, f"pmod(n, {literal})") == floored, divisor
        assert computed(session, column, f"n % {literal}") == cut, divisor
